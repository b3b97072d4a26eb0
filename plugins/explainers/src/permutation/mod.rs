//! The operator `explain.permutation` ranks the inputs by how much worse a model predicts once each is
//! shuffled.
//!
//! [`folds`] finds rows that the model has not seen, and [`shuffle`] measures the error on those.

mod folds;
mod shuffle;

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};
use pozzolan_sdk::statistics::{deviation, mean};

use crate::chosen_outputs::{ChosenOutputs, Predictions, has_any_output};
use crate::explained_model::ExplainedModel;
use crate::long_table::{FEATURE, cells};
use crate::scope::{self, Scope};
use folds::Fold;
use shuffle::Shuffler;

/// Shuffles each input among held-out rows, and gives the rise in the error.
///
/// On the rows that a model has seen, it would rank what the model has memorised. So where `data` is mostly
/// those, the model's learner is fitted afresh without each fifth of the groups, and that fifth is shuffled.
/// The groups are those of a dataset, or else the recipes. Otherwise the model is used as it is, on the rows
/// that it has not seen.
///
/// Shuffling one of several related inputs makes mixes that nobody could cast, and lets the others stand in
/// for it. Put those in one of the `groups`. An output that `data` has no column for, such as a cost, is
/// compared with its own prediction. A class's probability is compared with 1 in its rows and 0 in the
/// others.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Permutation {
    #[serde(flatten)]
    scope: Scope,
    /// Inputs that are shuffled together, under a name for each group.
    groups: IndexMap<String, Vec<ColumnName>>,
    /// How often each is shuffled.
    #[schemars(range(min = 2, max = 1000))]
    repeats: usize,
    /// The most rows that are shuffled, drawn at random.
    #[schemars(range(min = 10, max = 1_000_000))]
    rows: usize,
}

impl Default for Permutation {
    fn default() -> Self {
        Self { scope: Scope::default(), groups: IndexMap::new(), repeats: 10, rows: 5000 }
    }
}

/// These inputs are shuffled together. An input that is in none of the user's groups makes one by itself.
struct InputGroup {
    name: String,
    members: Vec<Column>,
}

/// These are the values that the predictions are compared with.
struct Truths {
    /// For each output, this holds a value for each row.
    values: Vec<Vec<f64>>,
    /// This is false if the model's predictions stand in for an output that the data lacks.
    are_all_measured: bool,
}

/// This is what shuffling one input, or one group, does to the mean squared error of one output.
struct Importance {
    output: usize,
    feature: String,
    mse_before: f64,
    /// There is one for each repeat.
    mse_after: Vec<f64>,
}

impl Importance {
    fn rmse_rises(&self) -> Vec<f64> {
        self.mse_after.iter().map(|mse_after| mse_after.sqrt() - self.mse_before.sqrt()).collect()
    }

    fn mean_rmse_rise(&self) -> f64 {
        mean(self.rmse_rises())
    }

    fn mean_mse_rise(&self) -> f64 {
        mean(self.mse_after.iter().copied()) - self.mse_before
    }
}

/// Gives the measured results the names of the outputs.
fn with_measured_outputs(data: Table, explained: &ExplainedModel) -> Result<Table> {
    let Some(class) = &explained.class else { return data.with_measurements_as(&explained.outputs.columns) };
    let mut data = data.with_measurements_as(std::slice::from_ref(class))?;
    let Ok(mut labels) = data.texts(&class.name) else { return Ok(data) };
    // As in the model's dataset, labels that differ only in case or spacing are one class.
    let known = explained.model.signature.outputs.iter().filter_map(Column::class);
    let by_spelling: IndexMap<String, &str> = known.map(|name| (names::spelling(name), name)).collect();
    for label in labels.iter_mut().flatten() {
        if let Some(name) = by_spelling.get(&names::spelling(label)) {
            *label = name.to_string();
        }
    }
    data = data.with(class, labels.clone());
    for output in &explained.outputs.columns {
        let is_class = |label: &String| f64::from(output.class() == Some(label));
        data = data.with(
            output,
            Vec::from_iter(labels.iter().map(|label| label.as_ref().map_or(f64::NAN, is_class))),
        );
    }
    Ok(data)
}

impl Operator for Permutation {
    const NAME: &str = "explain.permutation";
    const INPUTS: &[Port] = &[
        Port::model("model", "The model to explain."),
        Port::table("data", "Tests with their measured results: the model's dataset, or others.").traced(),
    ];
    const OUTPUTS: &[Port] = &[Port::table(
        "importance",
        "For each `output` and `feature`: the rise in the `rmse` as its `importance`, largest first, with \
         its `std` over the repeats, and the rise in the mean squared error.",
    )];
    const EXAMPLE: &str = "\
uses: explain.permutation
in: { model: strength, data: dataset }
with: { groups: { aggregates: [coarse_aggregate, fine_aggregate] } }";
    const EXAMPLE_RESULT: &str = "output,feature,importance [MPa],std [MPa],rmse [MPa]\n… 7 rows";
    const CITATIONS: &[&str] = &["Breiman, L. (2001). Random forests. Machine Learning 45, 5-32."];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let outputs = self.scope.plan(plan)?;
        let signature = plan.signature("model")?.in_numbers();
        for (group, members) in &self.groups {
            for (i, name) in members.iter().enumerate() {
                plan.check(at!("groups", group, i), scope::find_input(&signature, name));
            }
        }
        if let Some(layout) = plan.layout("data") {
            let mut measured = outputs.columns.clone();
            measured.retain(|output| layout.get(&output.name).is_some());
            scope::check_table_on_port(plan, "data", &measured);
        }
        Some(vec![table(&outputs, &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let explained = ExplainedModel::new(task.input("model")?, Some(&data), &self.scope, task)?;
        let predictions = explained.predict(&explained.rows)?;
        check_for_unpredicted_rows(&explained, &predictions)?;
        let data = with_measured_outputs(data, &explained)?;
        let truths = truths(&explained, &data, &predictions)?;

        // A learner can be fitted again only on results that were measured.
        let mut folds = if truths.are_all_measured {
            folds::held_out(&explained, &data)?
        } else {
            vec![Fold::of_all_rows(&explained)]
        };
        let most_rows_per_fold = self.rows.div_ceil(folds.len());
        for fold in &mut folds {
            fold.rows.retain(|&row| has_any_output(&predictions, row));
            fold.rows.shuffle(&mut random::seeded(task.seed));
            fold.rows.truncate(most_rows_per_fold);
        }
        let shuffler = Shuffler::new(&explained, &folds, &truths.values);
        let row_count = names::count(shuffler.row_count(), "row");
        if shuffler.row_count() < 2 {
            bail!("there is only {row_count} to shuffle");
        }
        let importances = self.importances(&shuffler, &self.input_groups(&explained)?, task)?;

        let mut summary = format!("{} shuffles of {row_count}", self.repeats);
        if folds.len() > 1 {
            summary += &format!(", held out of {} further fits", folds.len());
        }
        task.host.method(format!("The permutation importance of each input of {{model}} is from {summary}."));
        task.host.note(summary);
        Ok(vec![table(&explained.outputs, &importances).into()])
    }
}

impl Permutation {
    /// Returns each chosen input that is in no group, followed by the user's groups.
    fn input_groups(&self, explained: &ExplainedModel) -> Result<Vec<InputGroup>> {
        let mut named_groups = Vec::new();
        for (name, member_names) in &self.groups {
            let find = |member: &ColumnName| scope::find_input(&explained.model.signature, member);
            let members = member_names.iter().map(find).collect::<Result<_>>()?;
            named_groups.push(InputGroup { name: name.clone(), members });
        }
        let mut groups = Vec::new();
        for input in &explained.inputs {
            if !named_groups.iter().any(|group| group.members.contains(input)) {
                groups.push(InputGroup { name: input.name.clone(), members: vec![input.clone()] });
            }
        }
        groups.append(&mut named_groups);
        Ok(groups)
    }

    /// Returns the importances output by output, and for each the largest first.
    fn importances(
        &self,
        shuffler: &Shuffler,
        groups: &[InputGroup],
        task: &Task,
    ) -> Result<Vec<Importance>> {
        let unshuffled_errors = shuffler.mean_squared_errors(&[], 0)?;
        let shuffle_count = groups.len() * self.repeats;
        let shuffled_errors = task.host.map(shuffle_count, |i| {
            task.host.progress(i, shuffle_count, "shuffles")?;
            // Every group gets the same shuffles, so that their differences owe less to chance.
            let seed = random::branch(task.seed, (i % self.repeats) as u64);
            shuffler.mean_squared_errors(&groups[i / self.repeats].members, seed)
        })?;

        let mut importances = Vec::new();
        for (output, &mse_before) in unshuffled_errors.iter().enumerate() {
            let mut of_output = Vec::new();
            for (group, repeats) in groups.iter().zip(shuffled_errors.chunks(self.repeats)) {
                let mse_after = repeats.iter().map(|errors| errors[output]).collect();
                of_output.push(Importance { output, feature: group.name.clone(), mse_before, mse_after });
            }
            of_output.sort_by(|first, second| second.mean_rmse_rise().total_cmp(&first.mean_rmse_rise()));
            importances.append(&mut of_output);
        }
        Ok(importances)
    }
}

/// Warns of the rows that the model gives no number for, and fails if those are all of them.
fn check_for_unpredicted_rows(explained: &ExplainedModel, predictions: &Predictions) -> Result<()> {
    let row_count = explained.rows.rows();
    let unpredicted: Vec<usize> = (0..row_count).filter(|&row| !has_any_output(predictions, row)).collect();
    if unpredicted.is_empty() {
        return Ok(());
    }
    let refusals = explained.refusals()?;
    if unpredicted.len() == row_count {
        return Err(refusals.nothing_to_explain());
    }
    for warning in refusals.warnings("the shuffles leave out", &unpredicted, &explained.origins) {
        explained.host.warn(warning);
    }
    Ok(())
}

fn truths(explained: &ExplainedModel, data: &Table, predictions: &Predictions) -> Result<Truths> {
    let mut truths = Truths { values: Vec::new(), are_all_measured: true };
    for (output, predictions) in explained.outputs.columns.iter().zip(predictions) {
        let name = &output.name;
        if data.layout().get(name).is_some() {
            let in_unit_of_model = data.conform(std::slice::from_ref(output), explained.host)?;
            truths.values.push(in_unit_of_model.numbers(name)?);
        } else {
            explained
                .host
                .note(format!("the data has no `{name}`, so the model's own predictions stand for it"));
            truths.values.push(predictions.clone());
            truths.are_all_measured = false;
        }
    }
    Ok(truths)
}

fn table(outputs: &ChosenOutputs, records: &[Importance]) -> Table {
    outputs
        .add_names_and_units(Table::new(records.len()), &cells(records, |record| record.output))
        .with(FEATURE.name, cells(records, |record| record.feature.as_str()))
        .with(outputs.in_unit_of_output("importance"), cells(records, Importance::mean_rmse_rise))
        .with(outputs.in_unit_of_output("std"), cells(records, |record| deviation(&record.rmse_rises())))
        .with(outputs.in_squared_unit_of_output("mse_rise"), cells(records, Importance::mean_mse_rise))
        .with(outputs.in_unit_of_output("rmse"), cells(records, |record| record.mse_before.sqrt()))
}
