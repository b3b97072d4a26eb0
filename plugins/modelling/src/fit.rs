//! `model.fit`: a learner fitted on a whole dataset, as a model that stands on its own.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pozzolan_mixes::Region;
use pozzolan_sdk::offers::{Choices, History, Trace};
use pozzolan_sdk::prelude::*;

use crate::interval::fewest_groups;
use crate::learn::auto;
use crate::recognition;
use crate::sample::Sample;
use crate::splits::{self, HeldOut};
use crate::surrogate::{self, Stored};
use pozzolan_contracts::dataset::{self, DatasetColumns};

const CALIBRATION_FOLDS: usize = 5;
/// With fewer groups, each fit lacks nearly the same few whatever the seed. With more, their errors even out.
const UNSTEADY: std::ops::Range<usize> = 20..150;

/// Fits a learner on all rows of a dataset.
///
/// The model carries its units, its derived features and the inputs that it was fitted on, so whoever gets its file can
/// read those recipes. `model.share` takes them out. Each prediction comes with:
///
/// - an interval, `NAME_lower` to `NAME_upper`, calibrated on the errors of five more fits that each hold out a
///   fifth of the groups. From 20 to 150 groups, that is done three times over, as it would hang on the seed. Its width
///   follows the prediction. With too few groups (nine, for 90 %) it is empty.
/// - a flag `outside`, set where an input or a derived column is beyond its tested range, where almost no test has such
///   an age, or where the recipe is further from every tested one than nine in ten of those are from their nearest
///   neighbour. The interval does not hold there. Where a gap of over half an input's range parts two families of 20
///   recipes or more, such as mortars and concretes, a range that is far narrower in one of them holds for that one.
/// - a `reason`, where there is no number, as for a negative mass or an age of 0, or where a negative strength was
///   raised to 0.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Fit {
    /// The share of new tests that the interval should hold.
    #[schemars(range(min = 0.5, max = 0.999))]
    #[schemars(extend("unit" = "1"))]
    coverage: f64,
}

impl Default for Fit {
    fn default() -> Self {
        Self { coverage: 0.9 }
    }
}

impl Operator for Fit {
    const NAME: &str = "model.fit";
    const INPUTS: &[Port] =
        &[Port::table("data", "A dataset."), Port::learner("learner", "The learner.").or("learn.auto")];
    const OUTPUTS: &[Port] = &[
        Port::model("model", "The fitted model."),
        Port::table("history", "What the learner followed as it was fitted, such as a training curve."),
        Port::table(
            "choices",
            "What the learner settled on by itself, such as tuned settings or a blend's weights.",
        ),
    ];
    const EXAMPLE: &str = "uses: model.fit\nin: { data: dataset, learner: linear }\nwith: { coverage: 0.95 }";
    const CITATIONS: &[&str] = &[
        "Vovk, V. (2015). Cross-conformal predictors. Annals of Mathematics and Artificial Intelligence 74.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let (layout, roles) = DatasetColumns::plan(plan)?;
        let model =
            if roles.features.is_empty() { Shape::Unknown } else { signature(&layout, &roles).into() };
        Some(vec![model, history(&[], &[]).layout().into(), choices(&[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let sample = Sample::new(&task.input("data")?)?;
        let mut learner: Recipe = task.input("learner")?;
        auto::choose_members(&mut learner, sample.rows.len());
        if recognition::target(&sample.training.targets.layout().columns).is_some() {
            return as_it_is(&sample, &learner, task);
        }
        let data = &sample.training;
        let calibration = sample.calibration(self.coverage);
        let is_enough = calibration.independent(&data.groups) >= fewest_groups(self.coverage);
        let repeats = u64::from(is_enough) * if UNSTEADY.contains(&sample.groups()) { 3 } else { 1 };
        let dealt =
            |repeat| splits::grouped(&data.groups, CALIBRATION_FOLDS, task.seed.wrapping_add(repeat << 32));
        let folds: Vec<Vec<usize>> = (0..repeats).flat_map(dealt).collect();
        let (done, whole) = (AtomicUsize::new(0), OnceLock::new());
        let fitted = || host.progress(done.fetch_add(1, Relaxed) + 1, 1 + folds.len(), "fits");
        let mut held = host.map(2, |item| {
            if item == 1 {
                return splits::cross_predict(&learner, data, &folds, task, fitted);
            }
            _ = whole.set(learner.fit(data, task.seed, host)?);
            fitted().map(|()| Vec::new())
        })?;
        let inner = whole.into_inner().ok_or_else(|| Error::new("the learner was not fitted"))?;

        let signature = signature(&sample.table.layout(), &sample.roles);
        let floors = sample.floors()?;
        HeldOut::apply_floors(&mut held[1], &floors);
        let bands: Vec<_> = held[1].iter().map(|held| calibration.band(held)).collect();
        for (target, _) in signature.outputs.iter().zip(&bands).filter(|(_, band)| band.is_none()) {
            let (percent, fewest) =
                (pozzolan_sdk::names::round(100.0 * self.coverage), fewest_groups(self.coverage));
            host.warn(format!(
                "`{}` has no interval: one of {percent} % needs at least {fewest} groups of tests",
                target.name
            ));
        }
        host.note(format!(
            "fitted by `{}` on {} rows in {} groups",
            learner.operator,
            sample.rows.len(),
            sample.groups()
        ));

        let interval = format!(
            ", with {} % intervals by cross-conformal calibration",
            pozzolan_sdk::names::round(100.0 * self.coverage)
        );
        let interval = if is_enough { interval.as_str() } else { "" };
        host.method(format!(
            "The model {{node}} was fitted with {{learner}} on all {} rows{interval}.",
            sample.rows.len()
        ));

        let history = history(&signature.outputs, &inner.ask::<History>(&(), host)?.unwrap_or_default());
        let chosen = inner.ask::<Choices>(&(), host)?.unwrap_or_default();
        if !chosen.is_empty() {
            let listed: Vec<String> = chosen.iter().map(|(name, value)| format!("{name}: {value}")).collect();
            host.note(listed.join("; "));
        }
        let tested = tested(&sample, &signature.inputs)?;
        let recipe: Vec<String> =
            pozzolan_mixes::ageless_columns(&tested).into_iter().map(|own| own.name).collect();
        let (derive, spacing) = (sample.roles.derive.clone(), Region::new(&tested, &recipe, None)?.spacing);
        let stored = Stored {
            inputs: signature.inputs.clone(),
            derive,
            inner,
            learner: Some(learner),
            tested,
            recipe,
            spacing,
            coverage: self.coverage,
            bands,
            floors: Some(floors),
            ranges: None,
        };
        Ok(vec![
            Model::new(Self::NAME, signature, &surrogate::Surrogate::try_from(stored)?)?.into(),
            history.into(),
            choices(&chosen).into(),
        ])
    }
}

/// A class or a mask has no interval, and a photo no distance from the others, so the learner's model is not wrapped.
fn as_it_is(sample: &Sample, learner: &Recipe, task: &Task) -> Result<Outputs> {
    let (mut model, host) = (learner.fit(&sample.training, task.seed, task.host)?, task.host);
    model.signature = signature(&sample.table.layout(), &sample.roles);
    host.method(format!(
        "The model {{node}} was fitted with {{learner}} on all {} images.",
        sample.rows.len()
    ));
    let history = history(&model.signature.outputs, &model.ask::<History>(&(), host)?.unwrap_or_default());
    let chosen = choices(&model.ask::<Choices>(&(), host)?.unwrap_or_default());
    Ok(vec![model.into(), history.into(), chosen.into()])
}

fn signature(layout: &Layout, roles: &DatasetColumns) -> Signature {
    let outputs = dataset::columns(layout, &roles.targets);
    if let Some(target) = recognition::target(&outputs) {
        let extras =
            Vec::from_iter((target.kind == ColumnKind::Text).then(|| Column::number("probability", None)));
        return Signature { extras, ..Signature::new(dataset::columns(layout, &roles.features), outputs) };
    }
    let outputs: Vec<Column> =
        outputs.into_iter().map(|target| Column::number(target.name, target.unit)).collect();
    Signature {
        inputs: dataset::columns(layout, &roles.inputs),
        features: dataset::columns(layout, &roles.features),
        extras: surrogate::extras(&outputs),
        outputs,
    }
}

/// The distinct rows of the inputs that are numbers or text. A doubtful row does not count as tested.
fn tested(sample: &Sample, inputs: &[Column]) -> Result<Table> {
    let plain = inputs.iter().filter(|input| input.kind.is_numeric() || input.kind == ColumnKind::Text);
    let mut table = sample.table.conform(&plain.cloned().collect::<Vec<_>>(), Host::NONE)?;
    if let Some(doubts) = sample.roles.doubt.as_ref().and_then(|name| sample.table.texts(name).ok()) {
        let believed: Vec<usize> = (0..doubts.len()).filter(|&row| doubts[row].is_none()).collect();
        // Where most rows lack some value, the model has learned to live with that.
        if 2 * believed.len() > doubts.len() {
            table = table.take(&believed)?;
        }
    }
    table.take(&table.repeats()?.firsts)
}

fn choices(chosen: &[(String, String)]) -> Table {
    let (names, values): (Vec<String>, Vec<String>) = chosen.iter().cloned().unzip();
    Table::new(chosen.len()).with("name", names).with("value", values)
}

fn history(targets: &[Column], traces: &[Vec<Trace>]) -> Table {
    let traces = targets
        .iter()
        .zip(traces)
        .flat_map(|(target, traces)| traces.iter().map(move |trace| (target, trace)));
    let points = traces.flat_map(|(target, trace)| {
        trace.steps.iter().zip(&trace.values).map(move |point| (target, trace, point))
    });
    let points: Vec<_> = points.collect();
    let unit = |target: &Column, trace: &Trace| {
        Some(target.shown_unit().filter(|_| trace.metric.ends_with("RMSE"))?.to_string())
    };
    Table::new(points.len())
        .with("target", points.iter().map(|(target, ..)| target.name.as_str()).collect::<Vec<_>>())
        .with("metric", points.iter().map(|(_, trace, _)| trace.metric.as_str()).collect::<Vec<_>>())
        .with("step", points.iter().map(|(.., (step, _))| i64::from(**step)).collect::<Vec<_>>())
        .with("value", points.iter().map(|(.., (_, value))| **value).collect::<Vec<_>>())
        .with("unit", points.iter().map(|(target, trace, _)| unit(target, trace)).collect::<Vec<_>>())
}
