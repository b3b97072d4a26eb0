//! `model.validate` also takes a model in place of a learner, such as a code's formula. This file makes a
//! learner of that *rival*, and sees to it that it is scored on the same rows as the learners.

use std::collections::BTreeSet;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{FromValue, Place, Value, names};

use crate::formula::Formulas;
use crate::learn::auto;
use crate::learn::given::{self, Given};
use crate::sample::{PlannedDataset, Sample};
use crate::seen_rows;

/// What stands on the port `learner`.
enum Contender {
    Learner(Recipe),
    Rival(Model),
}

impl FromValue for Contender {
    fn from_value(value: Value<Parts>) -> Result<Self> {
        match value {
            Value::Model(model) => Ok(Self::Rival(model)),
            other => Recipe::from_value(other).map(Self::Learner),
        }
    }
}

/// Notes a problem if a rival needs a column that the dataset lacks, or does not predict its targets.
pub fn check(dataset: &PlannedDataset, plan: &mut Plan) {
    let Some(signature) = plan.signature("learner") else { return };
    let place = Place::port("learner");
    plan.check(place.clone(), dataset.layout.supplies(&signature.inputs));
    plan.check(place.clone(), given::outputs_for(&signature, &dataset.targets()));
    for input in &signature.inputs {
        if names::position(&input.name, dataset.columns.targets.iter().map(String::as_str)).is_some() {
            plan.problem(
                place.clone(),
                Error::new(format!("the model needs `{}`, which is the target", input.name)),
            );
        }
    }
}

pub fn learner_and_sample(task: &Task) -> Result<(Recipe, Sample)> {
    let sample = Sample::new(&task.input("data")?)?;
    let model = match task.input("learner")? {
        Contender::Learner(mut learner) => {
            auto::choose_members(&mut learner, sample.rows.len());
            return Ok((learner, sample));
        }
        Contender::Rival(model) => model,
    };
    let sample = sample.with_features(&model.signature.inputs, task.host)?;
    let predicted = model.predict(&sample.training.features, task.host)?;
    refuse_gaps(&model, &sample, &predicted)?;
    warn_of_unmatched_texts(&model, &sample.training.features, &predicted, task.host)?;
    seen_rows::find(&model, &sample.table, task.host)?;
    let mut learner = Recipe::new(Given::NAME);
    learner.inputs.insert("model".into(), vec![Value::Model(model)]);
    Ok((learner, sample))
}

/// A formula that looks for `gfrp` where the data has `GFRP` takes its other branch in every row. That shows
/// in that any other text gives the same predictions.
fn warn_of_unmatched_texts(model: &Model, features: &Table, predicted: &Table, host: Host) -> Result<()> {
    if model.operator != Formulas::NAME {
        return Ok(());
    }
    for input in model.signature.inputs.iter().filter(|input| input.kind == ColumnKind::Text) {
        let other = features.clone().with(input, vec!["some other text"; features.rows()]);
        if model.predict(&other, host)?.batch() == predicted.batch() {
            let texts = BTreeSet::from_iter(features.texts(&input.name)?.into_iter().flatten());
            host.warn(format!(
                "no `{}` of the data changes the formula's result. It tells capitals from small letters, \
                 and the data has {}",
                input.name,
                names::list(&texts)
            ));
        }
    }
    Ok(())
}

/// A rival that passed over its hard rows would look better than the learners.
fn refuse_gaps(model: &Model, sample: &Sample, predicted: &Table) -> Result<()> {
    for output in given::outputs_for(&model.signature, &sample.training.targets.layout().columns)? {
        let Some(gaps) = predicted.array(&output.name)?.logical_nulls() else { continue };
        let rows = Vec::from_iter((0..predicted.rows()).filter(|&row| gaps.is_null(row)));
        let Some(&first) = rows.iter().min_by_key(|&&row| sample.rows[row]) else { continue };
        let mut empty = sample.training.features.columns().filter(|(_, cells)| cells.is_null(first));
        let (cause, help) = match empty.next() {
            Some((input, _)) => {
                let input = names::in_formula(&input.name);
                let help = format!(
                    "keep only the rows with `not missing({input})` by a `table.filter` before the dataset, \
                     or write `coalesce({input}, 0)` in the formula"
                );
                (format!("{input} is empty"), help)
            }
            None => (
                "its formula is undefined".into(),
                "leave those out by a `table.filter` before the dataset".into(),
            ),
        };
        let message = format!(
            "the model gives no `{}` for {}, so it cannot be scored on the same rows as a learner. The \
             first is row {} of the dataset, where {cause}",
            output.name,
            names::count(rows.len(), "row"),
            sample.rows[first] + 1
        );
        return Err(Error::new(message).help(help).at(Place::port("learner")));
    }
    Ok(())
}
