use serde_json::{Value as Json, json};

use super::*;

fn print(settings: Json, data: &Table) -> PrintedTable {
    let manuscript: Manuscript = serde_json::from_value(settings).unwrap();
    manuscript.print(data, &manuscript.columns(&data.layout()).unwrap(), Host::NONE).unwrap()
}

fn lines(table: &PrintedTable) -> Vec<String> {
    let line = |cell: &dyn Fn(&PrintedColumn) -> &Cell| {
        Vec::from_iter(table.columns.iter().map(|column| cell(column).plain())).join(" | ")
    };
    let mut lines = vec![line(&|column| &column.heading)];
    lines.extend((0..table.rows()).map(|row| line(&|column| &column.cells[row])));
    lines
}

#[test]
fn specimens_become_means_with_their_ages_side_by_side() {
    let data = Table::new(7)
        .with("mix", vec!["A_{1}", "A_{1}", "A_{1}", "A_{1}", "=B", "=B", "=B"])
        .with(Column::number("age", Unit::parse("d")), vec![28.0, 28.0, 7.0, 7.0, 28.0, 28.0, 28.0])
        .with("w/c", vec![0.4, 0.4, 0.4, 0.4, 0.45, 0.45, 0.45])
        .with(Column::number("strength", Unit::parse("MPa")), vec![40.0, 42.0, 30.5, 31.5, 35.0, 36.0, 37.0]);
    let settings = json!({ "by": "mix", "across": "age", "columns": ["w/c", "strength"], "labels": { "strength": "f_{c}" } });
    let table = print(settings, &data);
    assert_eq!(
        lines(&table),
        [
            "mix | w/c | f_c, 7 d [MPa] | f_c, 28 d [MPa]",
            "A_{1} | 0.40 | 31.0 ± 0.7 | 41.0 ± 1.4",
            "=B | 0.45 | – | 36.0 ± 1.0"
        ]
    );
    assert_eq!(table.note, "Mean ± standard deviation, n = 2 to 3.");
    assert!(latex::write(&table).contains(r"A\_\{1\} & 0.40 & 31.0 $\pm$ 0.7"));
}

#[test]
fn means_get_their_deviations_and_letters() {
    let data = Table::new(2)
        .with(Column::number("dose", None).in_role(ColumnRole::Label), vec![0.0, 1.125])
        .with("strength", vec![40.04, 35.51])
        .with(DEVIATION.of_kind(ColumnKind::Number), vec![1.26, f64::NAN])
        .with("n", vec![3_i64, 1])
        .with(LETTERS.of_kind(ColumnKind::Text), vec!["a", "ab"]);
    let table = print(json!({}), &data);
    assert_eq!(lines(&table), ["dose | strength | n", "0.000 | 40.0 ± 1.3 a | 3", "1.125 | 35.5 ab | 1"]);
}
