//! Tests what a Parquet file brings along besides its values: roles, units, annotations, zones and an index.

use std::sync::Arc;

use parquet::arrow::ArrowWriter;
use pozzolan_sdk::annotations::Choices;
use pozzolan_sdk::arrow_array::{
    ArrayRef, DictionaryArray, DurationMillisecondArray, Int32Array, RecordBatch, StringArray,
    TimestampMicrosecondArray, TimestampSecondArray,
};
use pozzolan_sdk::{Annotation, Column, ColumnRole, IntoArray, Table, Unit};
use serde_json::json;

use super::workbook_details::notices;
use super::{outcome, read};

fn parquet_file(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn roles_row_units_and_annotations_are_kept() {
    let strength = Column::number("strength", Unit::parse("MPa"));
    let table = Table::new(1)
        .with(&strength, vec![40.0])
        .with(strength.lower_end(), vec![35.0])
        .with(Column::number("rmse", None).with_units_in("unit"), vec![5.0])
        .with(Column::text("unit"), vec!["MPa"])
        .with_annotation(&Choices(vec!["unit".into()]));
    let (found, _) = read(parquet_file(table.batch()), json!({})).unwrap();
    assert_eq!(found.layout(), table.layout());
}

#[test]
fn a_role_follows_a_column_whose_name_held_its_unit() {
    let strength = Column::number("strength [MPa]", None);
    let lower = Column { name: "least".into(), ..strength.lower_end() };
    let table = Table::new(1).with(strength, vec![40.0]).with(lower, vec![35.0]);
    let (found, _) = read(parquet_file(table.batch()), json!({})).unwrap();
    assert_eq!(found.column("least").unwrap().role, Some(ColumnRole::Lower { of: "strength".into() }));
}

#[test]
fn a_damaged_annotation_is_an_error() {
    for (key, damaged) in [("pozzolan:dataset", "{\"targets\": ["), (Choices::KEY, "7")] {
        let mut batch = Table::new(1).with("x", vec![1.0]).batch().clone();
        batch.schema_metadata_mut().insert(key, damaged);
        let message = outcome(parquet_file(&batch), json!({}));
        assert!(message.starts_with(&format!("the metadata `{key}` of the table is damaged")), "{message}");
    }
}

fn file_with_column(name: &str, values: ArrayRef) -> Vec<u8> {
    parquet_file(Table::new(values.len()).with(name, values).batch())
}

#[test]
fn a_zoned_time_keeps_its_local_clock_in_winter_and_in_summer() {
    // These are noon in UTC on 1 January and on 1 July 2026.
    let seconds = [1_767_268_800, 1_782_907_200];
    let berlin = TimestampMicrosecondArray::from(seconds.map(|second| second * 1_000_000).to_vec());
    let file = file_with_column("at", Arc::new(berlin.with_timezone("Europe/Berlin")));
    assert_eq!(outcome(&file, json!({})).replace('T', " "), "at|2026-01-01 13:00:00|2026-07-01 14:00:00");
    assert!(notices(&file, json!({})).contains("on the clock in Europe/Berlin"));

    let in_zone = |zone: &str| {
        let times = TimestampSecondArray::from(vec![Some(seconds[0]), None]).with_timezone(zone);
        outcome(file_with_column("at", Arc::new(times)), json!({})).replace('T', " ")
    };
    assert_eq!(in_zone("-03:30"), "at|2026-01-01 08:30:00|");
    assert!(in_zone("Mars/Olympus").contains("zone `Mars/Olympus` is not known"));
}

#[test]
fn a_duration_becomes_seconds() {
    let durations = DurationMillisecondArray::from(vec![Some(90_500), None]);
    assert_eq!(outcome(file_with_column("set", Arc::new(durations)), json!({})), "set [s]|90.5|");
}

#[test]
fn an_index_of_pandas_is_left_out_only_if_it_numbers_the_rows() {
    let with_index = |index: ArrayRef| {
        parquet_file(Table::new(2).with("x", vec![1.5, 2.5]).with("__index_level_0__", index).batch())
    };
    let filtered = with_index(vec![3_i64, 0].into_array());
    assert_eq!(outcome(&filtered, json!({})), "x|1.5|2.5");
    assert!(notices(&filtered, json!({})).contains("only numbers the rows, and is left out"));
    assert_eq!(outcome(with_index(vec![7_i64, 28].into_array()), json!({})), "x,index|1.5,7|2.5,28");
    assert_eq!(outcome(with_index(vec!["A", "B"].into_array()), json!({})), "x,index|1.5,'A'|2.5,'B'");

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &filtered).unwrap();
    let glanced = crate::glance(file.path(), &crate::Options::default()).unwrap();
    assert_eq!(glanced, Some(read(&filtered, json!({})).unwrap().0.layout()));
}

#[test]
fn a_text_that_is_repeated_is_refused_only_past_the_limit() {
    let repeated = |rows: usize| {
        let text = Arc::new(StringArray::from(vec!["a".repeat(30_000)]));
        file_with_column("note", Arc::new(DictionaryArray::new(Int32Array::from(vec![0; rows]), text)))
    };
    assert_eq!(read(repeated(100), json!({})).unwrap().0.rows(), 100);
    let message = outcome(repeated(20_000), json!({}));
    assert!(message.contains("500 MB for a file that unpacks to 1000 times its size"), "{message}");
}
