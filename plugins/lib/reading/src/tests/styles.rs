//! Any table, written in any style, reads back equal, and no bytes cause a panic.

use pozzolan_sdk::random::{self, Random, RngExt};
use serde_json::json;

use super::{outcome, read, workbooks};

#[derive(Clone)]
enum Cell {
    Missing,
    /// In hundredths, so that its spelling settles the decimal mark.
    Number(i64),
    Text(&'static str),
    /// A day of March 2026 that cannot be a month.
    Date(u32),
}

struct Sample {
    /// Names with their units.
    headings: Vec<(&'static str, &'static str)>,
    rows: Vec<Vec<Cell>>,
}

fn pick<T: Copy>(random: &mut Random, items: &[T]) -> T {
    items[random.random_range(0..items.len())]
}

impl Sample {
    /// Its first row is complete, and each row has a number in each of the first two columns of numbers.
    fn new(random: &mut Random) -> Self {
        let numeric =
            [("Load", "kN"), ("Höhe", "mm"), ("w/c", ""), ("Fly ash", "kg/m3"), ("Strength (Mean)", "MPa")];
        let mut headings = numeric[..random.random_range(2..=numeric.len())].to_vec();
        for extra in [("Mix", ""), ("Cast", "")] {
            if random.random() {
                headings.insert(random.random_range(0..=headings.len()), extra);
            }
        }
        let texts = ["A1", "Prüfkörper 2", "C30/37", "a, b", "x;y", "6\" cube"];
        let mut cell = |row: usize, name: &str| match name {
            "Load" | "Höhe" => Cell::Number(random.random_range(-500_000..500_000)),
            _ if row > 0 && random.random_range(0..6) == 0 => Cell::Missing,
            "Mix" => Cell::Text(pick(random, &texts)),
            "Cast" => Cell::Date(random.random_range(13..=31)),
            _ => Cell::Number(random.random_range(0..3000)),
        };
        let rows = (0..3 + headings.len() % 4 * 3)
            .map(|row| headings.iter().map(|(name, _)| cell(row, name)).collect())
            .collect();
        Self { headings, rows }
    }

    fn shown(&self) -> String {
        let heading = |(name, unit): &(&str, &str)| {
            if unit.is_empty() { name.to_string() } else { format!("{name} [{unit}]") }
        };
        let cell = |cell: &Cell| match cell {
            Cell::Missing => String::new(),
            Cell::Number(hundredths) => (*hundredths as f64 / 100.0).to_string(),
            Cell::Text(text) => format!("'{text}'"),
            Cell::Date(day) => format!("2026-03-{day}"),
        };
        let rows = self.rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().join(","));
        [self.headings.iter().map(heading).collect::<Vec<_>>().join(",")]
            .into_iter()
            .chain(rows)
            .collect::<Vec<_>>()
            .join("|")
    }

    /// The rows of a file in a random style.
    fn styled(&self, random: &mut Random) -> Vec<Vec<String>> {
        let (mark, thousands) =
            pick(random, &[(".", ""), (",", ""), (".", ","), (",", "."), (",", "\u{a0}")]);
        let (missing, dates, units) =
            (pick(random, &["", "-", "NaN", "n/a"]), random.random_range(0..5), random.random_range(0..4));
        let cell = |cell: &Cell| match *cell {
            Cell::Missing => missing.into(),
            Cell::Number(n) => {
                let (sign, whole) = (if n < 0 { "-" } else { "" }, n.abs() / 100);
                let whole = if whole < 1000 {
                    whole.to_string()
                } else {
                    format!("{}{thousands}{:03}", whole / 1000, whole % 1000)
                };
                format!("{sign}{whole}{mark}{:02}", n.abs() % 100)
            }
            Cell::Text(text) => text.into(),
            Cell::Date(d) => [
                format!("2026-03-{d}"),
                format!("{d}.03.2026"),
                format!("3/{d}/2026"),
                format!("{d}/03/26"),
                format!("{d} Mar 2026"),
            ][dates]
                .clone(),
        };
        let heading = |(name, unit): &(&str, &str)| match units {
            0 if !unit.is_empty() => format!("{name} [{unit}]"),
            1 if !unit.is_empty() => format!("{name} ({unit}) "),
            _ => name.to_string(),
        };
        let mut rows: Vec<Vec<String>> = vec![self.headings.iter().map(heading).collect()];
        if units >= 2 {
            let unit = |(_, unit): &(&str, &str)| {
                if units == 3 {
                    format!("[{}]", if unit.is_empty() { "-" } else { unit })
                } else {
                    unit.to_string()
                }
            };
            rows.push(self.headings.iter().map(unit).collect());
        }
        rows.extend(self.rows.iter().map(|row| row.iter().map(cell).collect()));
        if units == 0 && self.headings.len() < 5 && self.headings[0].0 == "Mix" && random.random() {
            return (0..self.headings.len())
                .map(|column| rows.iter().map(|row| row[column].clone()).collect())
                .collect();
        }
        let lines = |lines: &[&[&str]]| {
            lines
                .iter()
                .map(|line| line.iter().map(ToString::to_string).collect())
                .collect::<Vec<Vec<String>>>()
        };
        if random.random_range(0..3) == 0 {
            rows.insert(random.random_range(3..rows.len()), Vec::new());
        }
        let mean: Vec<&str> =
            (0..self.headings.len()).map(|column| if column == 0 { "Mean" } else { "12" }).collect();
        let above: [&[&[&str]]; 4] = [
            &[],
            &[&["Cube tests of March"]],
            &[&["Report"], &[]],
            &[&["Operator:", "XX"], &["Width", "150", "mm"], &["Cubes", "3"], &[]],
        ];
        let below: [&[&[&str]]; 4] = [&[], &[&[], &[]], &[&mean], &[&[], &["Measured on the old press"]]];
        [lines(pick(random, &above)), rows, lines(pick(random, &below))].concat()
    }
}

fn as_text(rows: &[Vec<String>], random: &mut Random) -> Vec<u8> {
    let (separator, end) = (pick(random, &[",", ";", "\t", "|", ", "]), pick(random, &["\n", "\r\n", "\r"]));
    let (quotes_all, is_padded): (bool, bool) = (random.random_range(0..4) == 0, random.random());
    let width = rows.iter().map(Vec::len).max().filter(|_| is_padded).unwrap_or(0);
    let quoted = |cell: &str| match quotes_all || cell.contains(['"', separator.chars().next().unwrap()]) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.into(),
    };
    let line = |row: &Vec<String>| {
        (0..row.len().max(width))
            .map(|i| quoted(row.get(i).map_or("", String::as_str)))
            .collect::<Vec<_>>()
            .join(separator)
            + end
    };
    let text: String = rows.iter().map(line).collect();
    match random.random_range(0..4) {
        0 => format!("\u{feff}{text}").into_bytes(),
        1 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
        _ => text.into_bytes(),
    }
}

fn as_workbook(rows: &[Vec<String>], random: &mut Random) -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    let (sheet, top, left) = (book.add_worksheet(), random.random_range(0..3), random.random_range(0..3));
    for (row, cells) in (top..).zip(rows) {
        for (column, cell) in (left..).zip(cells).filter(|(_, cell)| !cell.is_empty()) {
            match cell.parse::<f64>().ok().filter(|number| number.is_finite()) {
                Some(number) => sheet.write_number(row, column, number).unwrap(),
                None => sheet.write_string(row, column, cell).unwrap(),
            };
        }
    }
    book.save_to_buffer().unwrap()
}

#[test]
fn any_table_in_any_style_reads_back_equal() {
    let mut wrong = Vec::new();
    for seed in 0..3000 {
        let mut random = random::seeded(seed);
        let sample = Sample::new(&mut random);
        let rows = sample.styled(&mut random);
        let file = if seed % 10 == 0 { as_workbook(&rows, &mut random) } else { as_text(&rows, &mut random) };
        let found = outcome(&file, json!({}));
        if found != sample.shown() {
            let written = if seed % 10 == 0 {
                format!("{rows:?}")
            } else {
                format!("{:?}", String::from_utf8_lossy(&file).replace('\0', ""))
            };
            wrong.push(format!("seed {seed}: {written}\n  gave {found}\n  not  {}", sample.shown()));
        }
    }
    wrong.sort_by_key(String::len);
    assert!(
        wrong.is_empty(),
        "{} are wrong, such as\n{}",
        wrong.len(),
        wrong[..wrong.len().min(6)].join("\n")
    );
}

#[test]
fn no_bytes_cause_a_panic() {
    let pieces = [
        "1",
        "2,5",
        "1.234",
        "007",
        "a",
        "kN",
        "[mm]",
        "Mean",
        "-",
        "é",
        "03/04/2026",
        "10:30",
        " ",
        "  ",
        ",",
        ",",
        ";",
        "\t",
        "\n",
        "\n",
        "\n",
        "\r",
        "\"",
        "#",
        ":",
        "=",
        "%",
        "'",
        "{\"a\":",
        "}",
        "[text]",
        "\u{a0}",
        "\0",
        "x [m]",
    ];
    let settings = [
        json!({}),
        json!({ "preamble": true }),
        json!({ "transpose": true }),
        json!({ "header": 2, "footer": 1 }),
        json!({ "header": 0, "range": "B2:D9" }),
        json!({ "separator": "space", "units_row": true, "preamble": true }),
    ];
    let (mut random, mut tables) = (random::seeded(10), 0);
    for round in 0..8000 {
        let mut file: Vec<u8> = match round % 40 {
            0 => workbooks::lab_book(),
            1..10 => as_text(&Sample::new(&mut random).styled(&mut random), &mut random),
            _ => (0..random.random_range(0..30)).flat_map(|_| pick(&mut random, &pieces).bytes()).collect(),
        };
        for _ in 0..random.random_range(0..3).min(file.len()) {
            let position = random.random_range(0..file.len());
            file[position] = random.random();
        }
        let options = settings[random.random_range(0..settings.len())].clone();
        let result = std::panic::catch_unwind(|| read(&file, options.clone()).is_ok());
        tables += usize::from(
            result.unwrap_or_else(|_| panic!("{:?} with {options}", String::from_utf8_lossy(&file))),
        );
    }
    assert!(tables > 3000, "{tables}");
}
