//! This asks one model what the form shows of it: its tested ranges once, and a prediction for each row.

use pozzolan_sdk::offers::{Assess, Beyond, Coverage, Ranges, Tested, TestedValues};
use pozzolan_sdk::{Column, ColumnRole, Layout, Result, Table};
use pozzolan_store::Store;
use serde_json::{Value as Json, json};

use super::objects::first_object;
use super::stored::StoredModel;
use super::test_table::TestTable;
use super::workers::Worker;
use crate::paging::read_without_pictures;

pub struct FormModel {
    pub stored: StoredModel,
    pub tests: Option<TestTable>,
    /// The model counts these values of each input as tested, if it says.
    pub ranges: Option<Vec<TestedValues>>,
    /// Its intervals should hold this share of the tests.
    coverage: Option<f64>,
}

impl FormModel {
    /// A model that fails to answer here is kept. Its prediction then shows the visitor what is wrong.
    pub fn open(stored: StoredModel, worker: &Worker, store: &Store) -> Result<Self> {
        let tests = find_tests(&stored, worker, store)?;
        let ranges = worker.lock().ask::<Ranges>(&stored.object, &()).unwrap_or(None);
        let coverage = worker.lock().ask::<Coverage>(&stored.object, &()).unwrap_or(None);
        Ok(Self { stored, tests, ranges, coverage })
    }

    /// Gives the model's entry in `/api/form`.
    pub fn describe(&self) -> Json {
        let inputs: Vec<&String> = self.stored.inputs().iter().map(|input| &input.name).collect();
        json!({
            "model": self.stored.name,
            "inputs": inputs,
            "outputs": self.stored.signature.outputs,
            "coverage": self.coverage,
            "tests": self.tests.as_ref().map(|tests| tests.table.rows()),
        })
    }

    /// For a model that does not say what was tested, its table of tests gives a hint.
    pub fn tested_values(&self, input: usize) -> Result<TestedValues> {
        match (&self.ranges, &self.tests) {
            (Some(ranges), _) => Ok(ranges.get(input).cloned().unwrap_or(TestedValues::Unknown)),
            (None, Some(tests)) => tests.values_of(&self.stored.inputs()[input]),
            (None, None) => Ok(TestedValues::Unknown),
        }
    }

    /// Gives the model's entry in `/api/predict`.
    pub fn predict(&self, row: &Table, worker: &Worker) -> Result<Json> {
        self.stored.check_inputs(row)?;
        let signature = &self.stored.signature;
        let cells = first_object(&self.assess(row, worker)?)?;
        let extra = |role: ColumnRole| cells.get(&signature.extra(&role)?.name);
        let mut outputs = Vec::new();
        for output in &signature.outputs {
            outputs.push(json!({
                "name": output.name,
                "unit": output.shown_unit(),
                "role": output.role.as_ref().map(ColumnRole::name),
                "value": cells.get(&output.name),
                "lower": extra(ColumnRole::Lower { of: output.name.clone() }),
                "upper": extra(ColumnRole::Upper { of: output.name.clone() }),
            }));
        }
        let probability =
            |column: &Column| json!({ "name": column.class(), "value": cells.get(&column.name) });
        let classes: Vec<Json> = signature.probabilities().iter().map(probability).collect();
        let flag = extra(ColumnRole::Outside).and_then(Json::as_bool);
        // No input is beyond the tests in a row that the model calls inside its data, or of a model that has
        // no ranges. Not asking then saves a quarter of the time.
        let may_be_beyond = flag.unwrap_or(self.ranges.is_some());
        let beyond = if may_be_beyond { self.inputs_beyond_tests(row, worker)? } else { Vec::new() };
        Ok(json!({
            "outputs": outputs,
            "classes": classes,
            "outside": flag == Some(true) || !beyond.is_empty(),
            "reason": extra(ColumnRole::Reason),
            "coverage": self.coverage,
            "beyond": beyond,
        }))
    }

    fn assess(&self, row: &Table, worker: &Worker) -> Result<Table> {
        Ok(worker.lock().ask::<Assess>(&self.stored.object, row)?.unwrap_or(Table::new(1)))
    }

    /// The names are those of the fields, which another model may have spelt in another way.
    fn inputs_beyond_tests(&self, row: &Table, worker: &Worker) -> Result<Vec<String>> {
        let names = worker.lock().ask::<Beyond>(&self.stored.object, row)?.unwrap_or_default().concat();
        let layout = row.layout();
        Ok(names.iter().map(|name| layout.get(name).map_or(name, |field| &field.name).clone()).collect())
    }
}

/// A table that went into the model is best, since it has the results too. The model holds only the inputs.
fn find_tests(model: &StoredModel, worker: &Worker, store: &Store) -> Result<Option<TestTable>> {
    let mut tables = model.input_tables.iter();
    let table = match tables.find(|stack| Layout::of(&stack.schema).supplies(model.inputs()).is_ok()) {
        Some(stack) => Some(read_without_pictures(stack.read(store))?),
        None => worker.lock().ask::<Tested>(&model.object, &()).unwrap_or(None),
    };
    Ok(table.and_then(|table| TestTable::new(&table, &model.signature)))
}
