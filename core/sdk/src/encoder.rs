//! Any table of features as plain numbers.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::offers::Encoded;
use crate::{Column, ColumnKind, Error, Matrix, Result, Table, quantile};

/// More labels than this in a text column mean that it identifies rows, and describes nothing.
const MOST_LABELS: usize = 200;

/// How one feature becomes numbers.
#[derive(Serialize, Deserialize)]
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
#[derive(Serialize, Deserialize)]
pub struct Encoder(Vec<Encoding>);

impl Encoder {
    pub fn fit(features: &Table) -> Result<Self> {
        features
            .columns()
            .map(|(column, _)| Encoding::fit(features, &column))
            .collect::<Result<_>>()
            .map(Self)
    }

    /// The name of each encoded column, given the table that it was fitted on. A label's is `feature=label`.
    pub fn names(&self, features: &Table) -> Vec<String> {
        let names = |(encoding, (column, _)): (&Encoding, (Column, _))| match encoding {
            Encoding::Number(_) => vec![column.name],
            Encoding::Labels(labels) => {
                labels.iter().map(|label| format!("{}={label}", column.name)).collect()
            }
        };
        self.0.iter().zip(features.columns()).flat_map(names).collect()
    }

    /// `rows` has the columns that it was fitted on, in their order.
    pub fn encode(&self, rows: &Table) -> Result<Encoded> {
        let (mut columns, mut owners) = (Vec::new(), Vec::new());
        for (i, (encoding, field)) in self.0.iter().zip(rows.batch().schema_ref().fields()).enumerate() {
            match encoding {
                Encoding::Number(median) => {
                    let mut numbers = rows.numbers(field.name())?;
                    numbers
                        .iter_mut()
                        .filter(|number| !number.is_finite())
                        .for_each(|number| *number = *median);
                    columns.push(numbers);
                }
                Encoding::Labels(labels) => {
                    let texts = rows.texts_at(i)?;
                    let indicator =
                        |label| texts.iter().map(|text| f64::from(text.as_ref() == Some(label))).collect();
                    columns.extend(labels.iter().map(indicator));
                }
            }
            owners.resize(columns.len(), i);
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
