//! Makes every [`Regressor`], which knows only plain numbers and one target, a [`Learner`] of any table.
//!
//! The adapter runs an [`Encoder`], and fits once for each target. It is part of the learner, so all of that
//! is fitted inside the fold. The generic code only hands over to plain functions, which are compiled once.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::annotations::{Trend, Trends};
use crate::offers::{Call, Covariance, Encode, Encoded, History, Holding, Trace};
use crate::wire::Packed;
use crate::{
    Column, Encoder, Host, IntoArray, Learner, Matrix, Plan, Port, Predictor, Regression, Regressor, Result,
    Samples, Table, Task, Training, bail,
};

/// The model of a [`Regressor`]: the encoder of its features, and a regression for each output.
pub struct Regressions<R: Regression> {
    encoder: Encoder,
    outputs: Vec<R>,
}

impl<R: Regressor> Learner for R {
    const NAME: &str = <R as Regressor>::NAME;
    const INPUTS: &[Port] = <R as Regressor>::INPUTS;
    const EXAMPLE: &str = <R as Regressor>::EXAMPLE;
    const EXAMPLE_RESULT: &str = <R as Regressor>::EXAMPLE_RESULT;
    const CITATIONS: &[&str] = <R as Regressor>::CITATIONS;
    const PHRASE: &str = <R as Regressor>::PHRASE;
    type Fitted = Regressions<<R as Regressor>::Fitted>;

    fn plan(&self, plan: &mut Plan) {
        Regressor::plan(self, plan);
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<Self::Fitted> {
        let mut outputs = Vec::new();
        let encoder = fit_each_target(data, task, &mut |samples, trends, task| {
            outputs.push(self.fit_with_trends(samples, trends, task)?);
            Ok(())
        })?;
        Ok(Regressions { encoder, outputs })
    }
}

type FitOneTarget<'a> = dyn FnMut(&Samples, &[Option<Trend>], &Task) -> Result<()> + 'a;

/// Encodes the features, and calls `fit` for each target with the rows that have a value for it.
#[inline(never)]
fn fit_each_target(data: &Training, task: &Task, fit: &mut FitOneTarget) -> Result<Encoder> {
    let encoder = Encoder::fit(&data.features)?;
    let Encoded { x: features, owners } = encoder.encode(&data.features)?;
    let layout = data.features.layout();
    let all_trends: Trends = layout.read_annotation()?.unwrap_or_default();
    if features.columns() == 0 {
        bail!("there are no features to learn from");
    }
    for (position, (target, _)) in data.targets.columns().enumerate() {
        let values = data.targets.numbers(&target.name)?;
        let known_rows: Vec<usize> = (0..values.len()).filter(|&row| values[row].is_finite()).collect();
        if known_rows.is_empty() {
            bail!("no row has a value for `{}`", target.name);
        }
        let known_values: Vec<f64> = known_rows.iter().map(|&row| values[row]).collect();
        let groups: Vec<u32> = known_rows.iter().map(|&row| data.groups[row]).collect();
        let samples = Samples { x: &features.take(&known_rows), y: &known_values, groups: &groups };
        let trends: Vec<Option<Trend>> =
            owners.iter().map(|&owner| all_trends.of(&target.name, &layout.columns[owner].name)).collect();
        fit(&samples, &trends, &task.branch(position as u64))?;
    }
    Ok(encoder)
}

impl<R: Regression> Predictor for Regressions<R> {
    const VERSION: u32 = R::VERSION;
    const HOLDS: Option<Holding> = R::HOLDS;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        predict_each_output(&self.encoder, &self.erased_outputs(), rows, host)
    }

    fn offer(&self, call: &mut Call, _: Host) -> Result<()> {
        answer_standard_offers(&self.encoder, &self.erased_outputs(), call)?;
        R::offer(&self.outputs, call)
    }

    fn upgrade(version: u32, payload: &Packed) -> Result<Self> {
        StoredRegressions::unpack(payload)?.read_outputs(&|output| R::upgrade(version, output))
    }
}

impl<R: Regression> Regressions<R> {
    fn erased_outputs(&self) -> Vec<&dyn ErasedRegression> {
        let mut erased: Vec<&dyn ErasedRegression> = Vec::new();
        for output in &self.outputs {
            erased.push(output);
        }
        erased
    }
}

/// The methods of a [`Regression`] that can be called without knowing its type.
trait ErasedRegression {
    fn predict_rows(&self, x: &Matrix, host: Host) -> Result<Vec<f64>>;
    fn traces(&self) -> Vec<Trace>;
    fn covariance_of(&self, x: &Matrix, others: &Matrix) -> Result<Option<Matrix>>;
    fn pack(&self) -> Result<Packed>;
}

impl<R: Regression> ErasedRegression for R {
    fn predict_rows(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        self.predict(x, host)
    }

    fn traces(&self) -> Vec<Trace> {
        self.history()
    }

    fn covariance_of(&self, x: &Matrix, others: &Matrix) -> Result<Option<Matrix>> {
        self.covariance(x, others)
    }

    fn pack(&self) -> Result<Packed> {
        Packed::new(self)
    }
}

#[inline(never)]
fn predict_each_output(
    encoder: &Encoder,
    outputs: &[&dyn ErasedRegression],
    rows: &Table,
    host: Host,
) -> Result<Table> {
    let features = encoder.encode(rows)?.x;
    let mut columns = Vec::new();
    for (position, output) in outputs.iter().enumerate() {
        // The caller gives the columns the names and units of the model's signature.
        let column = Column::number(position.to_string(), None);
        columns.push((column, output.predict_rows(&features, host)?.into_array()));
    }
    Ok(Table::from_columns(rows.rows(), columns))
}

#[inline(never)]
fn answer_standard_offers(
    encoder: &Encoder,
    outputs: &[&dyn ErasedRegression],
    call: &mut Call,
) -> Result<()> {
    call.answer::<Encode>(|rows| encoder.encode(&rows))?;
    call.answer::<History>(|()| Ok(outputs.iter().map(|output| output.traces()).collect()))?;
    call.consider::<Covariance>(|(rows, others)| {
        let rows = encoder.encode(&rows)?.x;
        let others = encoder.encode(&others)?.x;
        outputs.iter().map(|output| output.covariance_of(&rows, &others)).collect()
    })
}

/// [`Regressions`] as they are saved. Each is packed on its own, so that an old one can be handed to
/// [`Regression::upgrade`].
#[derive(Serialize, Deserialize)]
struct StoredRegressions {
    #[serde(rename = "encodings")]
    encoder: Encoder,
    outputs: Vec<Packed>,
}

impl StoredRegressions {
    #[inline(never)]
    fn new(encoder: &Encoder, outputs: &[&dyn ErasedRegression]) -> Result<Self> {
        let outputs = outputs.iter().map(|output| output.pack()).collect::<Result<_>>()?;
        Ok(Self { encoder: encoder.clone(), outputs })
    }

    #[inline(never)]
    fn unpack(payload: &Packed) -> Result<Self> {
        payload.unpack()
    }

    fn read_outputs<R: Regression>(self, read: &dyn Fn(&Packed) -> Result<R>) -> Result<Regressions<R>> {
        let mut outputs = Vec::new();
        for output in &self.outputs {
            outputs.push(read(output)?);
        }
        Ok(Regressions { encoder: self.encoder, outputs })
    }
}

impl<R: Regression> Serialize for Regressions<R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = StoredRegressions::new(&self.encoder, &self.erased_outputs());
        stored.map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de, R: Regression> Deserialize<'de> for Regressions<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredRegressions::deserialize(deserializer)?.read_outputs(&Packed::unpack).map_err(de::Error::custom)
    }
}
