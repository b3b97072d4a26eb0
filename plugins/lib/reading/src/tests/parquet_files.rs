//! Tests what a Parquet file brings along besides its values: roles, row units and annotations.

use parquet::arrow::ArrowWriter;
use pozzolan_sdk::annotations::Choices;
use pozzolan_sdk::arrow_array::RecordBatch;
use pozzolan_sdk::{Annotation, Column, ColumnRole, Table, Unit};
use serde_json::json;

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
