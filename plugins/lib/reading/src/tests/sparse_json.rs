//! Tests that a small JSON file cannot make a huge table of its names.

use serde_json::json;

use super::{outcome, read};

fn rows_with_one_of(names: usize, rows: usize) -> String {
    (0..rows).map(|row| format!("{{\"k{}\": 1}}\n", row % names)).collect()
}

#[test]
fn rows_with_different_names_are_refused_only_past_the_limit() {
    assert_eq!(read(rows_with_one_of(100, 200), json!({})).unwrap().0.rows(), 200);
    let message = outcome(rows_with_one_of(4900, 10_000), json!({}));
    assert!(message.contains("20 million cells missing"), "{message}");
}

#[test]
fn a_long_name_is_not_repeated_for_each_value_within_it() {
    let row = json!({ "a".repeat(2000): { "x": 1, "y": 2 } });
    assert!(outcome(row.to_string(), json!({})).contains("1000 bytes for the name of an object"));
}
