//! Tests that the quick way through a long file gives exactly what the usual way does, or else gives up.

use pozzolan_sdk::Host;
use pozzolan_sdk::random::{self, Random, RngExt};

use super::{on_one_line, pick};
use crate::tabulate::tabulate;
use crate::text::split::split;
use crate::{Account, Options, bulk};

/// Each file has one of these in a cell beyond the start that the quick way analyses.
const ODD_CELLS: [&str; 22] = [
    "",
    "-",
    "NaN",
    "NA",
    "007",
    "1e-3",
    "1,234",
    "1.234",
    "-0",
    "12345678901234567890",
    " 5",
    "\"5\"",
    "broken",
    "Mean",
    "# a note",
    "\"a\nb\"",
    "\"a\"\"b\"",
    "1\n\n2",
    "0.1234567890123456789",
    "5 kN",
    "+3",
    "13/02/2026",
];

/// A header and some thousand rows of labels, dates, rounded numbers, counts and numbers with all their
/// digits.
fn clean_rows(random: &mut Random, mark: &str, decimals: usize) -> Vec<[String; 5]> {
    let mut rows = vec![["id", "day", "load [kN]", "count", "gauge"].map(String::from)];
    for i in 0..random.random_range(4000..9000) {
        let load = format!("{:.decimals$}", random.random_range(-500.0..500.0));
        let gauge = (random.random::<f64>() * 10f64.powi(random.random_range(-3..9))).to_string();
        let day = format!("2026-02-{:02}", 1 + i % 28);
        rows.push([format!("B{i}"), day, load.replace('.', mark), i.to_string(), gauge.replace('.', mark)]);
    }
    rows
}

/// The text of a file with one odd cell, and its separator.
fn long_file(case: usize, random: &mut Random) -> (String, u8) {
    let (separator, mark) = pick(random, &[(",", "."), (";", ","), ("\t", "."), (";", ".")]);
    let mut rows = clean_rows(random, mark, case % 4);
    // In the last row, an odd cell may be taken for a footer.
    let row = if case.is_multiple_of(2) { rows.len() - 1 } else { random.random_range(2000..rows.len()) };
    let column = pick(random, &[0, 1, 2, 3, 3, 4]);
    rows[row][column] = ODD_CELLS[case % ODD_CELLS.len()].into();
    let line_break = if case % 3 == 1 { "\r\n" } else { "\n" };
    let lines: Vec<String> = rows.iter().map(|row| row.join(separator)).collect();
    (format!("Width: 150 mm\n\n{}\n", lines.join(line_break)), separator.as_bytes()[0])
}

#[test]
fn the_quick_way_gives_what_the_usual_one_does_or_gives_up() {
    let options = Options::default();
    let mut random = random::seeded(4);
    let mut read_quickly = 0;
    for case in 0..4 * ODD_CELLS.len() {
        let (text, separator) = long_file(case, &mut random);
        let mut quick_account = Account::default();
        let Some(quick) = bulk::read(&text, separator, &options, &mut quick_account, Host::NONE) else {
            continue;
        };
        let mut usual_account = Account::default();
        let usual = tabulate(vec![split(text, separator).unwrap()], &options, &mut usual_account, Host::NONE);
        // The tables are too long to be printed.
        assert!(on_one_line(&quick.unwrap()) == on_one_line(&usual.unwrap()), "case {case}");
        assert_eq!(format!("{quick_account:?}"), format!("{usual_account:?}"), "case {case}");
        read_quickly += 1;
    }
    assert!((20..80).contains(&read_quickly), "both ways must be taken often, not {read_quickly} times");
}
