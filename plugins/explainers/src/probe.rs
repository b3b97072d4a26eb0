//! A model with the rows on which it is explained, and the columns that every explainer's table starts with.

use pozzolan_sdk::offers::Tested;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};
use pozzolan_sdk::{Place, names};

pub const PORTS: &[Port] = &[
    Port::model("model", "The model to explain."),
    Port::table("data", "The rows to explain it on. By default, those that it was fitted on.").optional(),
];

// A doc comment here would become part of each operator's reference page.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scope {
    /// The model's inputs to look at. By default, all of them.
    pub inputs: OneOrMany<ColumnName>,
    /// The model's outputs to explain. By default, all of them.
    pub outputs: OneOrMany<ColumnName>,
}

/// One of a model's inputs or outputs, as `what` says.
pub fn find(columns: &[Column], name: &str, what: &str) -> Result<Column> {
    let known = columns.iter().map(|column| column.name.as_str());
    let missing = || Error::new(format!("the model has no {what} `{name}`")).suggest(name, known.clone());
    names::position(name, known.clone()).map(|i| columns[i].clone()).ok_or_else(missing)
}

/// Those of the columns that the setting `inputs` or `outputs` names, or all if it names none.
pub fn chosen(columns: &[Column], names: &OneOrMany<ColumnName>, what: &str) -> Result<Vec<Column>> {
    let found = names
        .placed(at!(format!("{what}s")))
        .map(|(place, name)| find(columns, name, what).map_err(|e| e.at(place)));
    let found: Vec<Result<Column>> = found.collect();
    Error::all(found.iter().filter_map(|column| column.clone().err()))?;
    Ok(columns
        .iter()
        .filter(|&column| names.is_empty() || found.contains(&Ok(column.clone())))
        .cloned()
        .collect())
}

impl Scope {
    /// The model's signature and the outputs to explain, where they are known.
    pub fn plan(&self, plan: &mut Plan) -> Option<(Signature, Outcomes)> {
        let signature = plan.signature("model")?;
        if let Some(layout) = plan.layout("data") {
            plan.check(Place::port("data"), layout.supplies(&signature.inputs));
        }
        plan.check(at!(), chosen(&signature.inputs, &self.inputs, "input"));
        let outputs = plan.check(at!(), chosen(&signature.outputs, &self.outputs, "output"))?;
        Some((signature, Outcomes(outputs)))
    }

    /// Takes the model and the data from their ports.
    pub fn probe(&self, task: &Task) -> Result<Probe> {
        self.probe_on(task.input("model")?, task.optional("data")?.as_ref(), task)
    }

    pub fn probe_on(&self, model: Model, data: Option<&Table>, task: &Task) -> Result<Probe> {
        let (host, tested) = (task.host, model.ask::<Tested>(&(), task.host)?);
        let Some(data) = data.or(tested.as_ref()) else {
            return Err(Error::new("the model was not fitted on data")
                .help("connect a table of its inputs to `data`"));
        };
        let rows = model.inputs_of(data, host)?;
        if rows.rows() == 0 {
            bail!("the table has no rows");
        }
        let inputs = chosen(&model.signature.inputs, &self.inputs, "input")?;
        let outputs = Outcomes(chosen(&model.signature.outputs, &self.outputs, "output")?);
        Ok(Probe { model, rows, tested, inputs, outputs, host, seed: task.seed })
    }
}

pub struct Probe {
    pub model: Model,
    /// They have all of the model's inputs, in its units.
    pub rows: Table,
    pub tested: Option<Table>,
    /// Those to look at.
    pub inputs: Vec<Column>,
    pub outputs: Outcomes,
    pub host: Host,
    pub seed: u64,
}

impl Probe {
    pub fn predict(&self, rows: &Table) -> Result<Vec<Vec<f64>>> {
        self.outputs.predict(&self.model, rows, self.host)
    }

    /// At most that many of the rows, drawn at random from those that have every input and a prediction.
    pub fn sample(&self, most: usize) -> Result<Table> {
        let (mut is_whole, all) = (vec![true; self.rows.rows()], self.rows.rows());
        for nulls in self.rows.columns().filter_map(|(_, cells)| cells.logical_nulls()) {
            is_whole.iter_mut().zip(&nulls).for_each(|(is_whole, is_there)| *is_whole &= is_there);
        }
        // Where gaps are the rule, the model has learned to live with them.
        let needs_whole = 2 * is_whole.iter().filter(|is_whole| **is_whole).count() > all;
        let mut rows: Vec<usize> = (0..all).filter(|&row| is_whole[row] || !needs_whole).collect();
        let mut skipped = all - rows.len();
        rows.shuffle(&mut random::seeded(self.seed));
        rows.truncate(most);
        rows.sort_unstable();
        let predicted = self.predict(&self.rows.take(&rows)?)?;
        let is_defined = |&i: &usize| predicted.iter().all(|output| output[i].is_finite());
        let kept: Vec<usize> = (0..rows.len()).filter(is_defined).map(|i| rows[i]).collect();
        skipped += rows.len() - kept.len();
        if kept.is_empty() {
            bail!("the model predicts nothing for any of the rows");
        }
        if skipped > 0 {
            self.host.note(format!(
                "left out {}, for lack of an input or a prediction",
                names::count(skipped, "row")
            ));
        }
        self.rows.take(&kept)
    }

    /// The inputs to look at that are amounts, of which there must be one. The user is told of the others.
    pub fn amounts(&self) -> Result<Vec<Column>> {
        let (amounts, others): (Vec<_>, Vec<_>) =
            self.inputs.iter().cloned().partition(|own| own.kind == ColumnKind::Number);
        if amounts.is_empty() {
            bail!("none of the inputs is a number");
        }
        if !others.is_empty() {
            self.host.note(format!(
                "what is no amount is not varied: {}",
                names::list(others.iter().map(|own| &own.name))
            ));
        }
        Ok(amounts)
    }
}

/// The outputs that are explained.
#[derive(Clone)]
pub struct Outcomes(pub Vec<Column>);

impl Outcomes {
    /// For each of them, its predictions. A missing one is NaN.
    pub fn predict(&self, model: &Model, rows: &Table, host: Host) -> Result<Vec<Vec<f64>>> {
        let predicted = model.predict(rows, host)?;
        self.0.iter().map(|output| predicted.numbers(&output.name)).collect()
    }

    fn is_mixed(&self) -> bool {
        self.0.windows(2).any(|pair| pair[0].unit != pair[1].unit)
    }

    /// A column in their unit, where they all have the same.
    pub fn column(&self, name: &str) -> Column {
        Column::number(
            name,
            self.0.first().filter(|_| !self.is_mixed()).and_then(|output| output.unit.clone()),
        )
    }

    /// Adds the name of each row's output, given its position.
    pub fn named(&self, table: Table, outputs: impl Iterator<Item = usize>) -> Table {
        table.with("output", outputs.map(|i| self.0[i].name.as_str()).collect::<Vec<_>>())
    }

    /// Like [`named`](Self::named), with each row's `output_unit` if the headings cannot give it.
    pub fn with_units(&self, table: Table, outputs: impl Iterator<Item = usize> + Clone) -> Table {
        let table = self.named(table, outputs.clone());
        if self.is_mixed() { table.with("output_unit", units(outputs.map(|i| &self.0[i]))) } else { table }
    }
}

pub fn units<'a>(columns: impl Iterator<Item = &'a Column>) -> Vec<Option<String>> {
    columns.map(|column| column.shown_unit().map(Unit::to_string)).collect()
}

/// A column of cells, one for each record.
pub fn cells<'a, R, T>(records: &'a [R], cell: impl Fn(&'a R) -> T) -> Vec<T> {
    records.iter().map(cell).collect()
}
