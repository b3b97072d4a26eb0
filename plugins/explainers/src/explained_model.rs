//! An explainer starts from a model, the rows to explain it on, and the inputs and outputs that the user has
//! chosen. This file gathers those from a task, and draws the sample of rows that most explainers average.

use pozzolan_sdk::names;
use pozzolan_sdk::offers::Tested;
use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};

use crate::chosen_outputs::{ChosenOutputs, Predictions, has_every_output};
use crate::scope::{self, Scope};
use crate::unpredicted::Refusals;

pub struct ExplainedModel {
    /// A model of classes is explained by their probabilities.
    pub model: Model,
    /// This is the output of such a model as it was given.
    pub class: Option<Column>,
    /// These are the rows to explain it on. They have all of the model's inputs, in its units.
    pub rows: Table,
    /// These say which file each of the rows comes from, if the port of the data is traced.
    pub origins: Origins,
    /// These are the rows that it was fitted on. A formula and a shared model have none.
    pub tested: Option<Table>,
    /// These are the inputs to look at.
    pub inputs: Vec<Column>,
    pub outputs: ChosenOutputs,
    pub host: Host,
    pub seed: u64,
}

impl ExplainedModel {
    /// Takes the model and the data from the ports of [`scope::MODEL_AND_DATA`].
    pub fn from_ports(scope: &Scope, task: &Task) -> Result<Self> {
        let model = task.input("model")?;
        let data: Option<Table> = task.optional("data")?;
        Self::new(model, data.as_ref(), scope, task)
    }

    /// Without `data`, the model is explained on the rows that it was fitted on.
    pub fn new(model: Model, data: Option<&Table>, scope: &Scope, task: &Task) -> Result<Self> {
        let host = task.host;
        let class = model.signature.outputs.first().filter(|output| output.kind == ColumnKind::Text).cloned();
        let model = model.in_numbers(host)?;
        let tested = model.ask::<Tested>(&(), host)?;
        let Some(data) = data.or(tested.as_ref()) else {
            return Err(Error::new("the model was not fitted on data")
                .help("connect a table of its inputs to `data`"));
        };
        let (data, origins) = Origins::take_from(data.clone());
        let rows = model.inputs_of(&data, host)?;
        if rows.rows() == 0 {
            bail!("the table has no rows");
        }
        let inputs = scope::choose_inputs(&model.signature, &scope.inputs)?;
        let outputs = scope::choose_outputs(&model.signature, &scope.outputs)?;
        Ok(Self { model, class, rows, origins, tested, inputs, outputs, host, seed: task.seed })
    }

    pub fn predict(&self, rows: &Table) -> Result<Predictions> {
        self.outputs.predict(&self.model, rows, self.host)
    }

    /// Asks the model why it gives no number for some of the rows.
    pub fn refusals(&self) -> Result<Refusals> {
        Refusals::ask(&self.model, &self.outputs, &self.rows, self.host)
    }

    /// Draws at most that many of the rows at random, and keeps them in their order. Those that lack an input
    /// or a prediction are left out, and the user is told how many they are.
    pub fn sample(&self, most_rows: usize) -> Result<Table> {
        let usable = usable_rows(&self.rows);
        let incomplete_count = self.rows.rows() - usable.len();
        let drawn = draw_in_order(usable, most_rows, self.seed);

        let predictions = self.predict(&self.rows.take(&drawn)?)?;
        let predicted: Vec<usize> =
            (0..drawn.len()).filter(|&i| has_every_output(&predictions, i)).map(|i| drawn[i]).collect();
        if predicted.is_empty() {
            return Err(self.refusals()?.nothing_to_explain());
        }
        let left_out = incomplete_count + drawn.len() - predicted.len();
        if left_out > 0 {
            let rows = names::count(left_out, "row");
            self.host.note(format!("left out {rows}, for lack of an input or a prediction"));
        }
        self.rows.take(&predicted)
    }

    /// Returns those of the chosen inputs that are numbers, and tells the user of the others. It fails if
    /// none is a number.
    pub fn numeric_inputs(&self) -> Result<Vec<Column>> {
        let (numeric, others): (Vec<Column>, Vec<Column>) =
            self.inputs.iter().cloned().partition(|input| input.kind == ColumnKind::Number);
        if numeric.is_empty() {
            bail!("none of the inputs is a number");
        }
        if !others.is_empty() {
            let listed = names::list(others.iter().map(|input| &input.name));
            self.host.note(format!("what is no amount is not varied: {listed}"));
        }
        Ok(numeric)
    }
}

/// Draws at most that many of these row numbers at random, and returns them in rising order.
pub fn draw_in_order(mut rows: Vec<usize>, most_rows: usize, seed: u64) -> Vec<usize> {
    rows.shuffle(&mut random::seeded(seed));
    rows.truncate(most_rows);
    rows.sort_unstable();
    rows
}

/// Returns the rows that have every input. If half of the rows or more have a gap, it returns them all, since
/// the model has then learned to live with gaps.
fn usable_rows(inputs: &Table) -> Vec<usize> {
    let gaps: Vec<_> = inputs.columns().filter_map(|(_, cells)| cells.logical_nulls()).collect();
    let is_complete = |row: usize| gaps.iter().all(|column| column.is_valid(row));
    let complete: Vec<usize> = (0..inputs.rows()).filter(|&row| is_complete(row)).collect();
    if 2 * complete.len() > inputs.rows() { complete } else { (0..inputs.rows()).collect() }
}
