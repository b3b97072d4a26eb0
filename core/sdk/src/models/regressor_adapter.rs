//! Makes every [`Regressor`], which knows only plain numbers and one target, a [`Learner`] of any table.
//!
//! The adapter runs an [`Encoder`], and fits once for each target or class. It is part of the learner, so all
//! of that is fitted inside the fold. The generic code only hands over to plain functions, which are compiled
//! once.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::annotations::{Trend, Trends};
use crate::offers::{Call, Classes, Covariance, Encode, Encoded, History, Holding, Probabilities, Trace};
use crate::wire::Packed;
use crate::{
    ClassLabels, ClassSamples, Column, Encoder, Host, IntoArray, Learner, Link, Matrix, Plan, Port,
    Predictor, Regression, Regressor, Result, Samples, Table, TargetKind, Task, Training, bail,
};

/// The model of a [`Regressor`]: the encoder of its features, and a regression for each output.
pub struct Regressions<R: Regression> {
    encoder: Encoder,
    outputs: Vec<R>,
    /// With these, the regressions give the scores of the classes, and the model's one output is a class.
    classes: Option<LinkedClasses>,
}

#[derive(Clone, Serialize, Deserialize)]
struct LinkedClasses {
    names: Vec<String>,
    link: Link,
}

impl<R: Regressor> Learner for R {
    const NAME: &str = <R as Regressor>::NAME;
    const INPUTS: &[Port] = <R as Regressor>::INPUTS;
    const EXAMPLE: &str = <R as Regressor>::EXAMPLE;
    const EXAMPLE_RESULT: &str = <R as Regressor>::EXAMPLE_RESULT;
    const CITATIONS: &[&str] = <R as Regressor>::CITATIONS;
    const PHRASE: &str = <R as Regressor>::PHRASE;
    const TARGETS: &[TargetKind] = <R as Regressor>::TARGETS;
    type Fitted = Regressions<<R as Regressor>::Fitted>;

    fn plan(&self, plan: &mut Plan) {
        Regressor::plan(self, plan);
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<Self::Fitted> {
        let mut outputs = Vec::new();
        if data.target_kind() == TargetKind::Class {
            let (encoder, classes) = fit_classes(data, &mut |samples| {
                let scores = self.fit_classes(samples, task)?;
                outputs = scores.regressions;
                Ok(scores.link)
            })?;
            return Ok(Regressions { encoder, outputs, classes: Some(classes) });
        }
        let encoder = fit_each_target(data, task, &mut |samples, trends, task| {
            outputs.push(self.fit_with_trends(samples, trends, task)?);
            Ok(())
        })?;
        Ok(Regressions { encoder, outputs, classes: None })
    }
}

type FitOneTarget<'a> = dyn FnMut(&Samples, &[Option<Trend>], &Task) -> Result<()> + 'a;

fn encode_features(data: &Training) -> Result<(Encoder, Encoded)> {
    let encoder = Encoder::fit(&data.features)?;
    let encoded = encoder.encode(&data.features)?;
    if encoded.x.columns() == 0 {
        bail!("there are no features to learn from");
    }
    Ok((encoder, encoded))
}

/// Encodes the features and the classes, and calls `fit`. A fold may have only one class, and needs no fit.
#[inline(never)]
fn fit_classes(
    data: &Training,
    fit: &mut dyn FnMut(&ClassSamples) -> Result<Link>,
) -> Result<(Encoder, LinkedClasses)> {
    let (encoder, Encoded { x, .. }) = encode_features(data)?;
    let ClassLabels { names, of_row } = ClassLabels::of(&data.targets)?;
    let samples = ClassSamples { x: &x, classes: &of_row, class_count: names.len(), groups: &data.groups };
    let link = if names.len() > 1 { fit(&samples)? } else { Link::Shares };
    Ok((encoder, LinkedClasses { names, link }))
}

/// Encodes the features, and calls `fit` for each target with the rows that have a value for it.
#[inline(never)]
fn fit_each_target(data: &Training, task: &Task, fit: &mut FitOneTarget) -> Result<Encoder> {
    let (encoder, Encoded { x: features, owners }) = encode_features(data)?;
    let layout = data.features.layout();
    let all_trends: Trends = layout.read_annotation()?.unwrap_or_default();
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
        let outputs = self.erased_outputs();
        match &self.classes {
            Some(classes) => {
                classes.predict(&self.encoder, &outputs, rows, host)?.likeliest().select(["class"])
            }
            None => predict_each_output(&self.encoder, &outputs, rows, host),
        }
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        if let Some(classes) = &self.classes {
            return classes.answer_offers(&self.encoder, &self.erased_outputs(), call, host);
        }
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

impl LinkedClasses {
    #[inline(never)]
    fn predict(
        &self,
        encoder: &Encoder,
        outputs: &[&dyn ErasedRegression],
        rows: &Table,
        host: Host,
    ) -> Result<Classes> {
        if !(outputs.len()..=outputs.len() + 1).contains(&self.names.len()) {
            bail!("the model is damaged: its scores do not fit its classes");
        }
        let scores = Matrix::from_table(&predict_each_output(encoder, outputs, rows, host)?)?;
        let probabilities = self.link.probabilities(&scores, self.names.len());
        Ok(Classes { names: self.names.clone(), probabilities })
    }

    /// The history of the one output has the traces of all scores, each named after its class if several
    /// have any.
    #[inline(never)]
    fn answer_offers(
        &self,
        encoder: &Encoder,
        outputs: &[&dyn ErasedRegression],
        call: &mut Call,
        host: Host,
    ) -> Result<()> {
        call.answer::<Probabilities>(|rows| self.predict(encoder, outputs, &rows, host))?;
        call.answer::<History>(|()| {
            let are_several = outputs.iter().skip(1).any(|output| !output.traces().is_empty());
            let mut traces = Vec::new();
            for (output, name) in outputs.iter().zip(&self.names) {
                for mut trace in output.traces() {
                    if are_several {
                        trace.metric = format!("{name}: {}", trace.metric);
                    }
                    traces.push(trace);
                }
            }
            Ok(vec![traces])
        })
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    classes: Option<LinkedClasses>,
}

impl StoredRegressions {
    #[inline(never)]
    fn new(encoder: &Encoder, outputs: &[&dyn ErasedRegression]) -> Result<Self> {
        let outputs = outputs.iter().map(|output| output.pack()).collect::<Result<_>>()?;
        Ok(Self { encoder: encoder.clone(), outputs, classes: None })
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
        Ok(Regressions { encoder: self.encoder, outputs, classes: self.classes })
    }
}

impl<R: Regression> Serialize for Regressions<R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = StoredRegressions::new(&self.encoder, &self.erased_outputs());
        StoredRegressions { classes: self.classes.clone(), ..stored.map_err(ser::Error::custom)? }
            .serialize(serializer)
    }
}

impl<'de, R: Regression> Deserialize<'de> for Regressions<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredRegressions::deserialize(deserializer)?.read_outputs(&Packed::unpack).map_err(de::Error::custom)
    }
}
