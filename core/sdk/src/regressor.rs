//! Learners that map plain numbers to one number, and the adapter that makes them work on any table.
//!
//! The adapter gives each label of a text column a column of its own, fills a missing number with the median,
//! and fits once for each target. It is part of the learner, so all of that is fitted inside the fold.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::offers::{self, Call, Encoded, Trace};
use crate::wire::Packed;
use crate::{
    Column, ColumnKind, Error, Host, IntoArray, Learner, Matrix, Plan, Predictor, Result, Settings, Table,
    Task, Training, bail, random,
};

/// More labels than this in a text column mean that it identifies rows, and describes nothing.
const MOST_LABELS: usize = 200;

/// At least one row of finite numbers.
pub struct Samples<'a> {
    pub x: &'a Matrix,
    pub y: &'a [f64],
    /// Each row's group. Any split must keep a group on one side.
    pub groups: &'a [u32],
}

pub trait Regressor: Settings {
    const NAME: &str;
    const EXAMPLE: &str;
    const CITATIONS: &[&str] = &[];
    type Fitted: Regression;

    /// Notes the problems in the settings that their schema cannot express.
    fn plan(&self, _plan: &mut Plan) {}

    fn fit(&self, samples: &Samples, task: &Task) -> Result<Self::Fitted>;
}

/// What a [`Regressor`] has learned. Its serialised form is stored in users' files.
pub trait Regression: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The version of the serialised form. Raise it when that changes, and read the old one in `upgrade`.
    const VERSION: u32;

    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>>;

    /// How the fit went.
    fn history(&self) -> Vec<Trace> {
        Vec::new()
    }

    /// Answers the [`offers`] of a model that has one of these for each output.
    fn offer(_outputs: &[Self], _call: &mut Call) -> Result<()> {
        Ok(())
    }

    /// Reads an earlier version of the serialised form.
    fn upgrade(version: u32, _payload: &Packed) -> Result<Self> {
        bail!("its format, version {version}, cannot be read")
    }
}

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
        let median = |n: usize| f64::midpoint(numbers[(n - 1) / 2], numbers[n / 2]);
        Ok(Self::Number(if numbers.is_empty() { 0.0 } else { median(numbers.len()) }))
    }
}

fn encode(encodings: &[Encoding], rows: &Table) -> Result<Encoded> {
    let (mut columns, mut owners) = (Vec::new(), Vec::new());
    for (i, (encoding, field)) in encodings.iter().zip(rows.batch().schema_ref().fields()).enumerate() {
        match encoding {
            Encoding::Number(median) => {
                let mut numbers = rows.numbers(field.name())?;
                numbers.iter_mut().filter(|number| !number.is_finite()).for_each(|number| *number = *median);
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

/// The model of a [`Regressor`].
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Regressions<R: Regression> {
    encodings: Vec<Encoding>,
    #[serde(with = "each_packed")]
    outputs: Vec<R>,
}

/// Each regression is packed on its own, so that an old one can be handed to [`Regression::upgrade`].
mod each_packed {
    use serde::{Deserializer, Serializer, de, ser};

    use super::*;

    pub fn serialize<R: Regression, S: Serializer>(outputs: &[R], serializer: S) -> Result<S::Ok, S::Error> {
        let packed: Result<Vec<Packed>> = outputs.iter().map(Packed::new).collect();
        packed.map_err(ser::Error::custom)?.serialize(serializer)
    }

    pub fn deserialize<'de, R: Regression, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<R>, D::Error> {
        let packed = Vec::<Packed>::deserialize(deserializer)?;
        packed.iter().map(|packed| packed.unpack().map_err(de::Error::custom)).collect()
    }
}

impl<R: Regressor> Learner for R {
    const NAME: &str = <R as Regressor>::NAME;
    const EXAMPLE: &str = <R as Regressor>::EXAMPLE;
    const CITATIONS: &[&str] = <R as Regressor>::CITATIONS;
    type Fitted = Regressions<<R as Regressor>::Fitted>;

    fn plan(&self, plan: &mut Plan) {
        Regressor::plan(self, plan);
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<Self::Fitted> {
        let encodings = data.features.columns().map(|(column, _)| Encoding::fit(&data.features, &column));
        let encodings = encodings.collect::<Result<Vec<_>>>()?;
        let x = encode(&encodings, &data.features)?.x;
        if x.columns() == 0 {
            bail!("there are no features to learn from");
        }
        let fit = |(i, (target, _)): (usize, (Column, _))| {
            let y = data.targets.numbers(&target.name)?;
            let known: Vec<usize> = (0..y.len()).filter(|&row| y[row].is_finite()).collect();
            if known.is_empty() {
                bail!("no row has a value for `{}`", target.name);
            }
            let y: Vec<f64> = known.iter().map(|&row| y[row]).collect();
            let groups: Vec<u32> = known.iter().map(|&row| data.groups[row]).collect();
            let task = Task::new(task.host, random::branch(task.seed, i as u64));
            Regressor::fit(self, &Samples { x: &x.take(&known), y: &y, groups: &groups }, &task)
        };
        let outputs = data.targets.columns().enumerate().map(fit).collect::<Result<_>>()?;
        Ok(Regressions { encodings, outputs })
    }
}

impl<R: Regression> Predictor for Regressions<R> {
    const VERSION: u32 = R::VERSION;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let x = encode(&self.encodings, rows)?.x;
        let predict = |(i, output): (usize, &R)| {
            Ok((Column::number(i.to_string(), None), output.predict(&x, host)?.into_array()))
        };
        let columns = self.outputs.iter().enumerate().map(predict).collect::<Result<Vec<_>>>()?;
        Ok(Table::from_columns(rows.rows(), columns))
    }

    fn offer(&self, call: &mut Call, _: Host) -> Result<()> {
        call.answer::<offers::Encode>(|rows| encode(&self.encodings, &rows))?;
        call.answer::<offers::History>(|()| Ok(self.outputs.iter().map(R::history).collect()))?;
        R::offer(&self.outputs, call)
    }

    fn upgrade(version: u32, payload: &Packed) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            encodings: Vec<Encoding>,
            outputs: Vec<Packed>,
        }
        let Stored { encodings, outputs } = payload.unpack()?;
        let outputs = outputs.iter().map(|output| R::upgrade(version, output)).collect::<Result<_>>()?;
        Ok(Self { encodings, outputs })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_get_columns_and_gaps_get_the_training_median() {
        let training = Table::new(3).with("x", vec![1.0, f64::NAN, 4.0]).with("type", vec!["II", "I", "II"]);
        let encodings: Vec<_> =
            training.columns().map(|(c, _)| Encoding::fit(&training, &c).unwrap()).collect();
        let unseen = Table::new(2).with("x", vec![f64::NAN, 9.0]).with("type", vec!["I", "III"]);
        let Encoded { x, owners } = encode(&encodings, &unseen).unwrap();
        assert_eq!(x.values(), [2.5, 1.0, 0.0, 9.0, 0.0, 0.0]);
        assert_eq!(owners, [0, 1, 1]);
    }
}
