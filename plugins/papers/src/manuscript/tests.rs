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
    let labels = json!({ "strength": "f_{c}" });
    let settings = json!({ "by": "mix", "across": "age", "columns": ["w/c", "strength"], "labels": labels });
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

#[test]
fn an_analysis_of_variance_gets_its_usual_headings_and_digits() {
    let data = Table::new(2)
        .with("term", vec!["age", "dose"])
        .with("df", vec![2.0, 4.0])
        .with("sum_of_squares", vec![1557.02, 2.17])
        .with("f", vec![778.512, 0.543]);
    assert_eq!(
        lines(&print(json!({ "labels": { "term": "Factor" } }), &data)),
        ["Factor | df | Sum of squares | F", "age | 2 | 1557.0 | 778.51", "dose | 4 | 2.2 | 0.54"]
    );
}

#[test]
fn the_names_of_a_user_stay() {
    let data = Table::new(1).with("f", vec![40.0]).with("lower", vec![3.0]).with("std", vec![2.0]);
    assert_eq!(lines(&print(json!({}), &data)), ["f | lower | std", "40 | 3 | 2"]);
}

#[test]
fn a_coefficient_and_its_limits_follow_its_standard_error() {
    let data = Table::new(4)
        .with("coefficient", vec![27.1978, -0.00025, 3.214e-6, 2.5])
        .with("standard_error", vec![0.6226, 0.000433, 4.1e-7, f64::NAN])
        .with("lower", vec![25.903, -0.001151, 2.361e-6, f64::NAN]);
    assert_eq!(
        lines(&print(json!({}), &data)),
        [
            "Coefficient | Standard error | Lower limit",
            "27.20 | 0.62 | 25.90",
            "−0.00025 | 0.00043 | −0.00115",
            "3.21 × 10^−6 | 0.41 × 10^−6 | 2.36 × 10^−6",
            "2.50 | – | –"
        ]
    );
}

#[test]
fn a_mean_and_its_deviation_share_their_power_of_ten() {
    let data = Table::new(3).with("mix", vec!["A", "A", "B"]).with("d", vec![1.2e-12, 1.4e-12, 3e-13]);
    assert_eq!(
        lines(&print(json!({ "by": "mix", "columns": "d" }), &data)),
        ["mix | d", "A | (1.30 ± 0.14) × 10^−12", "B | 3.00 × 10^−13"]
    );
}

#[test]
fn foreign_characters_and_a_wide_table_get_warnings() {
    let warnings_for = |text: &str| {
        let table = print(json!({}), &Table::new(1).with("bar", vec![text]));
        let source = latex::write(&table);
        (warnings::of(&table, &Needs::of(&source)), source)
    };
    assert!(warnings_for("Ø8").0.is_empty());
    let (warnings, source) = warnings_for("Ф8");
    assert!(warnings[0].starts_with("pdfLaTeX cannot set `Ф` (U+0424) in"));
    assert!(source.starts_with("% Needs XeLaTeX or LuaLaTeX"));
    assert!(warnings_for(&"x".repeat(150)).0[0].starts_with("the table is about 260 mm wide"));
}

#[test]
fn the_note_says_where_the_letters_hold() {
    let data = Table::new(1)
        .with("strength", vec![40.04])
        .with(DEVIATION.of_kind(ColumnKind::Number), vec![1.26])
        .with(LETTERS.of_kind(ColumnKind::Text), vec!["a"])
        .with_annotation(&Lettering { within: vec!["test_age".into()], over: Vec::new() });
    let table = print(json!({ "labels": { "test_age": "age" } }), &data);
    assert!(table.note.ends_with("The letters hold within each age."));
}
