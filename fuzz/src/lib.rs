//! What the fuzzer calls. Each function panics where a parser breaks a promise.

use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::{Column, ColumnKind, Host, Table, Unit, units};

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
    assert_eq!(std::collections::HashSet::<&str>::from_iter(layout.names()).len(), layout.columns.len());
    for (i, column) in layout.columns.iter().enumerate().filter(|(_, own)| own.kind != ColumnKind::Other) {
        assert_eq!(table.texts_at(i).map(|texts| texts.len()), Ok(table.rows()), "{}", column.name);
    }
}

/// A mistake points within the text, a formula gives a value for each row, and a unit is read back as it is shown.
fn formulas(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    if let (_, Some(unit)) = units::split_heading(text) {
        assert!(Unit::parse(&unit.to_string()).is_none_or(|again| again.converts_to(&unit)), "{unit}");
    }
    let units = [("a", "kg/m3"), ("b", "kN"), ("c", "mm2"), ("e", "%"), ("f", "°C"), ("i", "deg"), ("j", "")];
    let table = units
        .iter()
        .fold(Table::new(3).with("k", vec![Some("I"), Some("7"), None]), |table, (name, unit)| {
            table.with(Column::number(*name, Unit::parse(unit)), vec![2.5, 0.0, f64::NAN])
        });
    match Formula::parse(text).and_then(|formula| formula.bind(&table.layout())) {
        Ok(bound) => {
            assert_eq!(bound.evaluate(&table).unwrap().len(), 3);
            assert!(bound.kind() != ColumnKind::Boolean || bound.misses(&table).unwrap().len() == 3);
        }
        Err(error) => {
            assert!(error.problems.into_iter().flat_map(|own| own.span).all(|span| text.get(span).is_some()))
        }
    }
}

#[test]
fn the_targets_assertions_hold_for_the_seeds() {
    let seeds = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/seeds")).unwrap();
    let tried = seeds.map(|seed| target("tables")(&std::fs::read(seed.unwrap().path()).unwrap()));
    assert!(tried.fold(0, |count, ()| count + 1) > 0);
    target("formulas")(b"0.3 <= a / (a + 2 * j) <= 45 % and b < 2 MN");
}
