//! Tests on thousands of random files that any table in any style reads back equal, and that no bytes cause a
//! panic.

use pozzolan_sdk::random::{self, Random, RngExt};
use serde_json::json;

use super::random_files::{SampleTable, text_file, workbook_file};
use super::{outcome, pick, read, workbooks};

/// Files of nonsense are strung together from these. The commonest characters are listed several times.
const FRAGMENTS: [&str; 34] = [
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

#[test]
fn any_table_in_any_style_reads_back_equal() {
    let mut failures = Vec::new();
    for seed in 0..3000 {
        let mut random = random::seeded(seed);
        let table = SampleTable::new(&mut random);
        let rows = table.in_random_style(&mut random);
        // Workbooks are slow to write, so only every tenth file is one.
        let write = if seed % 10 == 0 { workbook_file } else { text_file };
        let found = outcome(write(&rows, &mut random), json!({}));
        if found != table.expected() {
            failures.push(format!("seed {seed}: {rows:?}\n  gave {found}\n  not  {}", table.expected()));
        }
    }
    let count = failures.len();
    // The shortest are the easiest to understand.
    failures.sort_by_key(String::len);
    failures.truncate(6);
    assert!(failures.is_empty(), "{count} are wrong, such as\n{}", failures.join("\n"));
}

/// A workbook, a table or nonsense, with up to two of its bytes overwritten.
fn damaged_file(round: usize, random: &mut Random) -> Vec<u8> {
    let mut file: Vec<u8> = match round % 40 {
        0 => workbooks::lab_workbook(),
        1..10 => text_file(&SampleTable::new(random).in_random_style(random), random),
        _ => (0..random.random_range(0..30)).flat_map(|_| pick(random, &FRAGMENTS).bytes()).collect(),
    };
    for _ in 0..random.random_range(0..3).min(file.len()) {
        let position = random.random_range(0..file.len());
        file[position] = random.random();
    }
    file
}

#[test]
fn no_bytes_cause_a_panic() {
    let settings = [
        json!({}),
        json!({ "preamble": true }),
        json!({ "transpose": true }),
        json!({ "header": 2, "footer": 1 }),
        json!({ "header": 0, "range": "B2:D9" }),
        json!({ "separator": "space", "units_row": true, "preamble": true }),
    ];
    let mut random = random::seeded(10);
    let mut tables = 0;
    for round in 0..8000 {
        let file = damaged_file(round, &mut random);
        let options = &settings[random.random_range(0..settings.len())];
        match std::panic::catch_unwind(|| read(&file, options.clone())) {
            Ok(result) => tables += usize::from(result.is_ok()),
            Err(_) => panic!("{:?} with {options}", String::from_utf8_lossy(&file)),
        }
    }
    assert!(tables > 3000, "only {tables} files got through the whole reader");
}
