//! Turns any table of features into plain numbers, for learners that can use neither text nor gaps.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::offers::Encoded;
use crate::{Column, ColumnKind, Error, Matrix, Result, Table, quantile};

/// More labels than this in a text column mean that it identifies rows, and describes nothing.
const MOST_LABELS: usize = 200;

/// How one feature becomes numbers.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Encoding {
    /// A missing number is replaced by this one.
    Number(f64),
    /// One column of zeros and ones for each label. A missing or new label gives only zeros.
    Labels(Vec<String>),
}

impl Encoding {
    fn fit(features: &Table, column: &Column) -> Result<Self> {
        if column.kind == ColumnKind::Text {
            let labels: BTreeSet<String> = features.texts(&column.name)?.into_iter().flatten().collect();
            if labels.len() > MOST_LABELS {
                let message = format!("the feature `{}` has {} different labels", column.name, labels.len());
                return Err(Error::new(message).help(format!("the limit is {MOST_LABELS}: leave it out")));
            }
            return Ok(Self::Labels(labels.into_iter().collect()));
        }
        let mut numbers = features.numbers(&column.name)?;
        numbers.retain(|number| number.is_finite());
        numbers.sort_unstable_by(f64::total_cmp);
        Ok(Self::Number(if numbers.is_empty() { 0.0 } else { quantile(&numbers, 0.5) }))
    }
}

/// Gives each label of a text column a column of its own, and fills a missing number with the median.
#[derive(Clone, Serialize, Deserialize)]
pub struct Encoder(Vec<Encoding>);

impl Encoder {
    /// Finds the labels and the medians of the features that a learner is fitted on.
    pub fn fit(features: &Table) -> Result<Self> {
        let encodings = features.columns().map(|(column, _)| Encoding::fit(features, &column));
        Ok(Self(encodings.collect::<Result<_>>()?))
    }

    /// The name of each encoded column, given the table that it was fitted on. A label's is `feature=label`.
    pub fn names(&self, features: &Table) -> Vec<String> {
        let mut names = Vec::new();
        for (encoding, (column, _)) in self.0.iter().zip(features.columns()) {
            match encoding {
                Encoding::Number(_) => names.push(column.name),
                Encoding::Labels(labels) => {
                    names.extend(labels.iter().map(|label| format!("{}={label}", column.name)));
                }
            }
        }
        names
    }

    /// Encodes `rows`, which have the columns that it was fitted on, in their order.
    pub fn encode(&self, rows: &Table) -> Result<Encoded> {
        let fields = rows.batch().schema_ref().fields();
        let mut columns: Vec<Vec<f64>> = Vec::new();
        let mut owners = Vec::new();
        for (position, (encoding, field)) in self.0.iter().zip(fields).enumerate() {
            match encoding {
                Encoding::Number(median) => {
                    let mut numbers = rows.numbers(field.name())?;
                    for number in &mut numbers {
                        if !number.is_finite() {
                            *number = *median;
                        }
                    }
                    columns.push(numbers);
                }
                Encoding::Labels(labels) => {
                    let texts = rows.texts_at(position)?;
                    for label in labels {
                        columns
                            .push(texts.iter().map(|text| f64::from(text.as_ref() == Some(label))).collect());
                    }
                }
            }
            owners.resize(columns.len(), position);
        }
        Ok(Encoded { x: Matrix::from_columns(rows.rows(), &columns), owners })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_get_columns_and_gaps_get_the_training_median() {
        let training = Table::new(3).with("x", vec![1.0, f64::NAN, 4.0]).with("type", vec!["II", "I", "II"]);
        let unseen = Table::new(2).with("x", vec![f64::NAN, 9.0]).with("type", vec!["I", "III"]);
        let Encoded { x, owners } = Encoder::fit(&training).unwrap().encode(&unseen).unwrap();
        assert_eq!(x.values(), [2.5, 1.0, 0.0, 9.0, 0.0, 0.0]);
        assert_eq!(owners, [0, 1, 1]);
    }
}
