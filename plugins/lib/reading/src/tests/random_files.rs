//! Makes random tables, and writes them as files in random styles, for tests that need thousands of files.

use pozzolan_sdk::random::{Random, RngExt};

use super::{join_rows, pick, utf_16};

/// The cells of a file, row by row.
pub type Rows = Vec<Vec<String>>;

const NUMERIC_COLUMNS: [SampleColumn; 5] = [
    SampleColumn { name: "Load", unit: "kN" },
    SampleColumn { name: "Höhe", unit: "mm" },
    SampleColumn { name: "w/c", unit: "" },
    SampleColumn { name: "Fly ash", unit: "kg/m3" },
    SampleColumn { name: "Strength (Mean)", unit: "MPa" },
];
const LABELS: [&str; 6] = ["A1", "Prüfkörper 2", "C30/37", "a, b", "x;y", "6\" cube"];

#[derive(Clone, Copy)]
struct SampleColumn {
    name: &'static str,
    /// It is empty for a column without a unit.
    unit: &'static str,
}

#[derive(Clone, Copy)]
enum SampleCell {
    Missing,
    /// A number with two decimals, whose spelling therefore settles the decimal mark.
    Hundredths(i64),
    Text(&'static str),
    /// A day of March 2026 that cannot be taken for a month.
    Day(u32),
}

/// A table whose first row is complete, and which has a number in every row of two of its columns.
pub struct SampleTable {
    columns: Vec<SampleColumn>,
    rows: Vec<Vec<SampleCell>>,
}

impl SampleTable {
    pub fn new(random: &mut Random) -> Self {
        let mut columns = NUMERIC_COLUMNS[..random.random_range(2..=NUMERIC_COLUMNS.len())].to_vec();
        for name in ["Mix", "Cast"] {
            if random.random() {
                columns.insert(random.random_range(0..=columns.len()), SampleColumn { name, unit: "" });
            }
        }
        let mut rows = Vec::new();
        for row in 0..3 + columns.len() % 4 * 3 {
            rows.push(columns.iter().map(|column| random_cell(column.name, row, random)).collect());
        }
        Self { columns, rows }
    }

    /// What the reader must make of the table, on one line.
    pub fn expected(&self) -> String {
        let show = |cell: &SampleCell| match *cell {
            SampleCell::Missing => String::new(),
            SampleCell::Hundredths(hundredths) => (hundredths as f64 / 100.0).to_string(),
            SampleCell::Text(text) => format!("'{text}'"),
            SampleCell::Day(day) => format!("2026-03-{day}"),
        };
        let mut rows = self.header(UnitStyle::SquareBrackets);
        rows.extend(self.rows.iter().map(|row| row.iter().map(show).collect()));
        join_rows(&rows)
    }

    /// The table as some lab might lay it out.
    pub fn in_random_style(&self, random: &mut Random) -> Rows {
        let style = CellStyle::new(random);
        let unit_style = pick(random, &UnitStyle::ALL);
        let mut rows = self.header(unit_style);
        rows.extend(self.rows.iter().map(|row| row.iter().map(|cell| style.spell(*cell)).collect()));

        // A table on its side is recognised only by the units in its first column.
        let may_transpose = unit_style == UnitStyle::SquareBrackets
            && self.columns.len() < 5
            && self.columns[0].name == "Mix";
        if may_transpose && random.random() {
            let column = |i: usize| rows.iter().map(|row| row[i].clone()).collect();
            return (0..self.columns.len()).map(column).collect();
        }
        if random.random_range(0..3) == 0 {
            rows.insert(random.random_range(3..rows.len()), Vec::new());
        }
        [random_preamble(random), rows, random_footer(self.columns.len(), random)].concat()
    }

    fn header(&self, style: UnitStyle) -> Rows {
        let mut names = Vec::new();
        let mut units = Vec::new();
        for &SampleColumn { name, unit } in &self.columns {
            names.push(match style {
                UnitStyle::SquareBrackets if !unit.is_empty() => format!("{name} [{unit}]"),
                UnitStyle::RoundBrackets if !unit.is_empty() => format!("{name} ({unit}) "),
                _ => name.to_string(),
            });
            match style {
                UnitStyle::Row => units.push(unit.to_string()),
                UnitStyle::RowInBrackets if unit.is_empty() => units.push("[-]".into()),
                UnitStyle::RowInBrackets => units.push(format!("[{unit}]")),
                _ => {}
            }
        }
        if units.is_empty() { vec![names] } else { vec![names, units] }
    }
}

fn random_cell(column: &str, row: usize, random: &mut Random) -> SampleCell {
    match column {
        "Load" | "Höhe" => SampleCell::Hundredths(random.random_range(-500_000..500_000)),
        _ if row > 0 && random.random_range(0..6) == 0 => SampleCell::Missing,
        "Mix" => SampleCell::Text(pick(random, &LABELS)),
        "Cast" => SampleCell::Day(random.random_range(13..=31)),
        _ => SampleCell::Hundredths(random.random_range(0..3000)),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum UnitStyle {
    SquareBrackets,
    RoundBrackets,
    Row,
    RowInBrackets,
}

impl UnitStyle {
    const ALL: [Self; 4] = [Self::SquareBrackets, Self::RoundBrackets, Self::Row, Self::RowInBrackets];
}

/// How one file spells its cells.
struct CellStyle {
    decimal_mark: &'static str,
    thousands_separator: &'static str,
    missing: &'static str,
    /// A date with `DD` in place of its day.
    date: &'static str,
}

impl CellStyle {
    fn new(random: &mut Random) -> Self {
        let (decimal_mark, thousands_separator) =
            pick(random, &[(".", ""), (",", ""), (".", ","), (",", "."), (",", "\u{a0}")]);
        let missing = pick(random, &["", "-", "NaN", "n/a"]);
        let date = pick(random, &["2026-03-DD", "DD.03.2026", "3/DD/2026", "DD/03/26", "DD Mar 2026"]);
        Self { decimal_mark, thousands_separator, missing, date }
    }

    fn spell(&self, cell: SampleCell) -> String {
        match cell {
            SampleCell::Missing => self.missing.into(),
            SampleCell::Text(text) => text.into(),
            SampleCell::Day(day) => self.date.replace("DD", &day.to_string()),
            SampleCell::Hundredths(hundredths) => {
                let sign = if hundredths < 0 { "-" } else { "" };
                let mut whole = (hundredths.abs() / 100).to_string();
                if whole.len() > 3 {
                    whole.insert_str(whole.len() - 3, self.thousands_separator);
                }
                format!("{sign}{whole}{}{:02}", self.decimal_mark, hundredths.abs() % 100)
            }
        }
    }
}

fn random_preamble(random: &mut Random) -> Rows {
    match random.random_range(0..4) {
        0 => Vec::new(),
        1 => to_rows(&[&["Cube tests of March"]]),
        2 => to_rows(&[&["Report"], &[]]),
        _ => to_rows(&[&["Operator:", "XX"], &["Width", "150", "mm"], &["Cubes", "3"], &[]]),
    }
}

fn random_footer(width: usize, random: &mut Random) -> Rows {
    let mut means = vec!["12"; width];
    means[0] = "Mean";
    match random.random_range(0..4) {
        0 => Vec::new(),
        1 => to_rows(&[&[], &[]]),
        2 => to_rows(&[&means]),
        _ => to_rows(&[&[], &["Measured on the old press"]]),
    }
}

fn to_rows(rows: &[&[&str]]) -> Rows {
    rows.iter().map(|cells| cells.iter().map(ToString::to_string).collect()).collect()
}

/// Writes delimited text with a random separator, line break, manner of quoting and encoding.
pub fn text_file(rows: &Rows, random: &mut Random) -> Vec<u8> {
    let separator = pick(random, &[",", ";", "\t", "|", ", "]);
    let line_break = pick(random, &["\n", "\r\n", "\r"]);
    let quotes_every_cell = random.random_range(0..4) == 0;
    // A spreadsheet fills short rows up with separators.
    let least_width = if random.random() { rows.iter().map(Vec::len).max().unwrap_or(0) } else { 0 };
    let mut text = String::new();
    for row in rows {
        let mut cells = row.clone();
        cells.resize(row.len().max(least_width), String::new());
        for cell in &mut cells {
            if quotes_every_cell || cell.contains('"') || cell.contains(&separator[..1]) {
                *cell = format!("\"{}\"", cell.replace('"', "\"\""));
            }
        }
        text += &cells.join(separator);
        text += line_break;
    }
    match random.random_range(0..4) {
        0 => format!("\u{feff}{text}").into_bytes(),
        1 => utf_16(&text),
        2 => encoding_rs::WINDOWS_1252.encode(&text).0.into_owned(),
        _ => text.into_bytes(),
    }
}

/// Writes an xlsx workbook whose table starts in a random cell near the corner.
pub fn workbook_file(rows: &Rows, random: &mut Random) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    let top = random.random_range(0..3);
    let left = random.random_range(0..3);
    for (row, cells) in (top..).zip(rows) {
        for (column, cell) in (left..).zip(cells).filter(|(_, cell)| !cell.is_empty()) {
            match cell.parse::<f64>() {
                Ok(number) if number.is_finite() => sheet.write_number(row, column, number).unwrap(),
                _ => sheet.write_string(row, column, cell).unwrap(),
            };
        }
    }
    workbook.save_to_buffer().unwrap()
}
