//! The fuzzer calls these functions with bytes that it makes up. Each panics if a parser breaks a promise.

use std::collections::HashSet;

use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::{Column, ColumnKind, Host, Table, Unit, units};

/// Gives the function that `fuzz/run` calls by this name.
pub fn target(name: &str) -> fn(&[u8]) {
    match name {
        "tables" => tables,
        "formulas" => formulas,
        _ => panic!("there is no target `{name}`"),
    }
}

/// A file is refused, or gives a table whose columns have different names and can all be written out.
fn tables(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok((table, _)) = pozzolan_reading::read(file.path(), &Default::default(), Host::NONE) else { return };
    let layout = table.layout();
    assert_eq!(HashSet::<&str>::from_iter(layout.names()).len(), layout.columns.len());
    for (position, column) in layout.columns.iter().enumerate() {
        if column.kind != ColumnKind::Other {
            let cells = table.texts_at(position).map(|texts| texts.len());
            assert_eq!(cells, Ok(table.rows()), "{}", column.name);
        }
    }
}

/// A mistake points within the text, a formula gives a value for each row, and a unit is read back as it is
/// shown.
fn formulas(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    if let (_, Some(unit)) = units::split_heading(text) {
        assert!(Unit::parse(&unit.to_string()).is_none_or(|again| again.converts_to(&unit)), "{unit}");
    }
    let table = sample_table();
    match Formula::parse(text).and_then(|formula| formula.bind(&table.layout())) {
        Ok(bound) => {
            assert_eq!(bound.evaluate(&table).unwrap().len(), table.rows());
            if bound.kind() == ColumnKind::Boolean {
                assert_eq!(bound.misses(&table).unwrap().len(), table.rows());
            }
        }
        Err(error) => {
            let mut spans = error.problems.into_iter().filter_map(|problem| problem.span);
            assert!(spans.all(|span| text.get(span).is_some()));
        }
    }
}

/// The columns have names of one letter, which a fuzzer soon hits on, and a zero and a gap among their
/// values.
fn sample_table() -> Table {
    let units = [("a", "kg/m3"), ("b", "kN"), ("c", "mm2"), ("e", "%"), ("f", "°C"), ("i", "deg"), ("j", "")];
    let mut table = Table::new(3).with("k", vec![Some("I"), Some("7"), None]);
    for (name, unit) in units {
        table = table.with(Column::number(name, Unit::parse(unit)), vec![2.5, 0.0, f64::NAN]);
    }
    table
}

#[test]
fn the_targets_assertions_hold_for_the_seeds() {
    let seeds: Vec<_> = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/seeds")).unwrap().collect();
    assert!(!seeds.is_empty());
    for seed in seeds {
        target("tables")(&std::fs::read(seed.unwrap().path()).unwrap());
    }
    target("formulas")(b"0.3 <= a / (a + 2 * j) <= 45 % and b < 2 MN");
}
