//! This file does the work of `model.score` for classes: it sets what a model or a column says beside the
//! measured classes.

use std::collections::BTreeSet;

use pozzolan_sdk::names;
use pozzolan_sdk::offers::Classes;
use pozzolan_sdk::prelude::*;

use super::pooling;
use super::predictions::{Entry, Predictions, Said};
use crate::targets::photos;
use crate::targets::scored_columns::{ScoredColumns, rows_with_value};

/// Returns the rows that have both a measured class and a prediction. The baseline has the frequencies of
/// `training`, or else those of these rows.
pub fn predictions(
    data: &Table,
    model: Option<&Model>,
    training: Option<&Table>,
    columns: &ScoredColumns,
    host: Host,
) -> Result<Predictions> {
    let rows = rows_with_value(data, &columns.measured, (0..data.rows()).collect())?;
    let has_photos = model.is_some_and(|model| photos::are_among(&model.signature.inputs));
    let chunks: Vec<&[usize]> = rows.chunks(if has_photos { photos::CHUNK } else { usize::MAX }).collect();
    let mut said = Vec::new();
    for chunk in &chunks {
        let chunk = data.take(chunk)?;
        said.push(match model {
            Some(model) => Said::by(model, &chunk, host)?,
            None => said_in_table(&chunk, &columns.predicted)?,
        });
    }

    let known = BTreeSet::from_iter(said.iter().flat_map(|said| said.classes.names.clone()));
    let labels_in = |table: &Table| -> Result<Vec<Option<String>>> {
        let labels = table.texts(&columns.measured)?;
        Ok(labels.into_iter().map(|label| Some(as_known(label?, &known))).collect())
    };
    let measured = labels_in(data)?;
    let trained = training.map_or(Ok(measured.clone()), labels_in)?;
    let names = Vec::from_iter(BTreeSet::from_iter(
        known.iter().chain(measured.iter().chain(&trained).flatten()).cloned(),
    ));
    let position = |label: &String| names.partition_point(|name| name < label);

    let mut entries = Vec::new();
    for (chunk, said) in chunks.into_iter().zip(&said) {
        for (&row, probabilities) in chunk.iter().zip(said.classes.of(&names).iter_rows()) {
            if let Some(label) = &measured[row]
                && probabilities.iter().sum::<f64>() > 0.0
            {
                entries.push(Entry {
                    row,
                    split: 0,
                    measured: position(label),
                    probabilities: probabilities.to_vec(),
                });
            }
        }
    }
    let has_probabilities = said.iter().all(|said| said.has_probabilities);
    let unknown = BTreeSet::from_iter(measured.iter().flatten().filter(|label| !known.contains(*label)));
    if has_probabilities && !unknown.is_empty() {
        host.warn(format!("the model has never seen {}, so it gives that no chance", names::list(unknown)));
    }
    let frequencies = vec![pooling::frequencies(trained.iter().flatten().map(position), names.len())];
    Ok(Predictions { names, entries, frequencies, has_probabilities })
}

/// A column of predictions may have the probabilities of its classes beside it.
fn said_in_table(table: &Table, predicted: &str) -> Result<Said> {
    let mut columns = table.layout().columns;
    columns.retain(|column| {
        column.class().is_some() && column.role.as_ref().and_then(ColumnRole::of) == Some(predicted)
    });
    if columns.len() < 2 {
        return Said::of_labels(&table.select([predicted])?);
    }
    let names = columns.iter().filter_map(Column::class).map(String::from).collect();
    let probabilities = Matrix::from_table(&table.select(columns.iter().map(|column| &column.name))?)?;
    Ok(Said { classes: Classes { names, probabilities }, has_probabilities: true })
}

/// A measured label that differs from a known class only in case or spacing is that class.
fn as_known(label: String, known: &BTreeSet<String>) -> String {
    if known.contains(&label) {
        return label;
    }
    let spelling = names::spelling(&label);
    known.iter().find(|class| names::spelling(class) == spelling).cloned().unwrap_or(label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_in_other_letters_is_the_predicted_class() {
        let data =
            Table::new(2).with("measured", vec!["Shear ", "bending"]).with("predicted", vec!["shear"; 2]);
        let columns = ScoredColumns {
            target: "mode".into(),
            measured: "measured".into(),
            predicted: "predicted".into(),
        };
        let found = predictions(&data, None, None, &columns, Host::NONE).unwrap();
        assert_eq!(found.names, ["bending", "shear"]);
        assert_eq!(Vec::from_iter(found.entries.iter().map(|entry| entry.measured)), [1, 0]);
    }
}
