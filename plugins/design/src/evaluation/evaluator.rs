//! This asks the models about a batch of designs, in each case, and evaluates their answers.
//!
//! Most of a search's time is spent in the models. So intervals, derived features and distances are asked for
//! only where an objective or a constraint needs them, until the final designs are reported.

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::prelude::*;

use super::outcome::{DistanceLimit, Evaluation};
use crate::castable::Rule;
use crate::checks::missing_data;
use crate::models::Surrogate;
use crate::problem::{ModelCall, Problem, is_remark};

/// The methods take `designs` as a table of inputs alone: the variables, and what is fixed in all cases.
pub struct Evaluator<'a, M> {
    pub problem: &'a Problem,
    pub models: &'a [M],
    /// A feasible design lies no further than this from the data, if there is such a limit.
    pub reach: Option<f64>,
    /// A feasible design keeps these too.
    pub rules: Vec<Rule>,
}

impl<M: Surrogate> Evaluator<'_, M> {
    /// Evaluates designs with only those results that decide how good they are.
    pub fn evaluate(&self, designs: &Table) -> Result<Evaluation<'_>> {
        let Problem { columns, goals, .. } = self.problem;
        let outputs = columns.outputs();
        let is_needed = |column: &Column| {
            let is_output = outputs.iter().any(|output| output.name == column.name);
            let is_limited = self.reach.is_some() && column.name == columns.distance.name;
            is_output || is_limited || goals.reads(column)
        };
        self.evaluation_of(self.predict(designs, is_needed)?)
    }

    /// Evaluates designs with everything that the models can say of them, for a table that users will read.
    pub fn evaluate_fully(&self, designs: &Table) -> Result<Evaluation<'_>> {
        self.evaluation_of(self.predict(designs, |_| true)?)
    }

    fn evaluation_of(&self, predicted: Table) -> Result<Evaluation<'_>> {
        let Problem { columns, goals, .. } = self.problem;
        let limit = self.reach.map(|reach| DistanceLimit { column: &columns.distance, reach });
        Evaluation::new(goals, predicted, &columns.outputs(), limit)?.under(&self.rules)
    }

    /// Returns the rows that one call of a model is given: the designs in its case, with the outputs of the
    /// models that feed it.
    pub fn rows_for(&self, call: &ModelCall, designs: &Table) -> Result<Table> {
        let mut rows = designs.clone();
        if let Some(case) = call.case {
            rows = self.problem.with_inputs_of_case(rows, case);
        }
        for producer in &self.problem.columns.calls {
            let is_in_this_case = producer.case.is_none() || producer.case == call.case;
            let links = self.problem.chain.links_between(producer.model, call.model);
            if !is_in_this_case || links.is_empty() {
                continue;
            }
            let outputs = self.models[producer.model].predict(&self.rows_for(producer, designs)?)?;
            for link in links {
                rows = rows.with(link.output.renamed(&link.input), outputs.array(&link.output.name)?.clone());
            }
        }
        Ok(rows)
    }

    /// Returns the designs followed by at least the results, features and distance that `is_wanted` accepts.
    pub(super) fn predict(&self, designs: &Table, is_wanted: impl Fn(&Column) -> bool) -> Result<Table> {
        let Problem { columns, goals, .. } = self.problem;
        let is_distance_wanted = is_wanted(&columns.distance);
        let mut filled: Vec<(Column, ArrayRef)> =
            designs.columns().map(|(column, values)| (column, values.clone())).collect();
        let mut greatest_distances: Option<Vec<f64>> = None;

        for call in &columns.calls {
            let model = &self.models[call.model];
            let rows = self.rows_for(call, designs)?;
            if call.extras().iter().any(&is_wanted) {
                filled.extend(results_of(call, model.signature(), &model.assess(&rows)?));
            } else if call.outputs().iter().any(&is_wanted) {
                filled.extend(results_of(call, model.signature(), &model.predict(&rows)?));
            }
            if is_distance_wanted && let Some(distances) = model.distances(&rows)? {
                let greatest = greatest_distances.get_or_insert_with(|| vec![0.0; designs.rows()]);
                keep_greatest(greatest, &distances);
            }
        }
        for feature in columns.features.iter().filter(|feature| is_wanted(&feature.column)) {
            if let Some(values) = self.feature_values(feature.model, &feature.column, designs)? {
                filled.push((feature.column.clone(), values));
            }
        }

        let predicted = Table::from_columns(designs.rows(), filled);
        if let Some(distances) = greatest_distances {
            return Ok(predicted.with(&columns.distance, distances));
        }
        if is_distance_wanted && goals.reads(&columns.distance) {
            return Err(missing_data::no_distance(&columns.distance));
        }
        Ok(predicted)
    }

    /// Returns a model's derived feature for each design. It has one column, so it must be the same in all
    /// the cases.
    fn feature_values(&self, model: usize, feature: &Column, designs: &Table) -> Result<Option<ArrayRef>> {
        let mut values_in_cases = Vec::new();
        for call in self.problem.columns.calls_of(model) {
            let features = self.models[model].features(&self.rows_for(call, designs)?)?;
            values_in_cases.push(features.array(&feature.name)?.clone());
        }
        values_in_cases.dedup();
        if values_in_cases.len() > 1 {
            bail!("`{}` differs between the cases, so a formula cannot use it", feature.name);
        }
        Ok(values_in_cases.pop())
    }

    /// Returns the error that no design is feasible, which says why the first of the `designs` is not.
    ///
    /// Where a model gives no number for it and says why, that reason is all. The constraints that then fail
    /// too would only distract from it.
    pub fn explain_failure(&self, designs: &Table) -> Result<Error> {
        let closest = designs.head(1);
        for call in &self.problem.columns.calls {
            let model = &self.models[call.model];
            let Some(reason_column) = model.signature().extra(&ColumnRole::Reason) else { continue };
            let assessed = model.assess(&self.rows_for(call, &closest)?)?;
            let Some(reason) = assessed.texts(&reason_column.name)?.pop().flatten() else { continue };
            for output in &model.signature().outputs {
                if assessed.numbers(&output.name)?.iter().any(|value| value.is_nan()) {
                    let message = format!("no design is feasible: the closest has no `{}`", output.name);
                    return Ok(Error::new(message).help(reason));
                }
            }
        }
        Ok(self.evaluate_fully(&closest)?.explain_failure(0))
    }
}

/// Pairs the columns of a model's `reply` with their names in a table of designs, and leaves out its remarks.
/// A plain prediction ends after the outputs.
fn results_of(call: &ModelCall, signature: &Signature, reply: &Table) -> Vec<(Column, ArrayRef)> {
    let replied = signature.outputs.iter().chain(&signature.extras).zip(reply.batch().columns());
    let arrays = replied.filter(|(column, _)| !is_remark(column)).map(|(_, values)| values.clone());
    call.results.iter().cloned().zip(arrays).collect()
}

/// A design is as far from the data as it is for the model that knows it least. An unknown distance counts as
/// infinite.
fn keep_greatest(greatest_distances: &mut [f64], distances: &[f64]) {
    for (greatest, distance) in greatest_distances.iter_mut().zip(distances) {
        *greatest = if distance.is_nan() { f64::INFINITY } else { distance.max(*greatest) };
    }
}
