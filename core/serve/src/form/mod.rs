//! The form has a field for each input of the study's models. This puts a visitor's values to those models,
//! and to the plugins' actions.
//!
//! The form judges nothing itself. Ranges, intervals and what lies outside the data are each model's own.

mod fields;
mod model;
mod objects;
mod stored;
mod test_table;
mod workers;

use std::sync::Arc;

use pozzolan_publish::grid::Grid;
use pozzolan_publish::text::json_rows;
use pozzolan_sdk::action::{Supply, View};
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Host, Layout, Result, Table, Value, bail};
use pozzolan_store::Store;
use pozzolan_worker::protocol::{QuestionInput, Setup};
use serde_json::{Value as Json, json};

use self::fields::Fields;
use self::model::FormModel;
use self::objects::{first_object, objects};
pub use self::stored::StoredModel;
use self::test_table::TestTable;
use self::workers::Workers;
use crate::actions::OfferedAction;
use crate::http::in_one_line;

const NO_MODEL: &str = "the study has no model that a form can feed";

pub struct Form {
    pub fields: Fields,
    models: Vec<FormModel>,
    workers: Workers,
}

impl Form {
    pub fn new(stored: Vec<StoredModel>, setup: Arc<Setup>, store: &Store) -> Result<Self> {
        let workers = Workers::new(setup);
        let mut models = Vec::new();
        for model in stored {
            models.push(FormModel::open(model, workers.for_predictions(), store)?);
        }
        // The models that know most of their tests come first, so that the fields have their order and units.
        models.sort_by_key(|model| match (&model.tests, &model.ranges) {
            (Some(_), _) => 0,
            (None, Some(_)) => 1,
            (None, None) => 2,
        });
        Ok(Self { fields: Fields::of(&models)?, models, workers })
    }

    /// Whether the form was made for just these models and this setup.
    pub fn is_for(&self, stored: &[StoredModel], setup: &Setup) -> bool {
        let is_known = |wanted: &StoredModel| self.models.iter().any(|model| model.stored.is_same_as(wanted));
        self.workers.setup() == setup && stored.len() == self.models.len() && stored.iter().all(is_known)
    }

    pub fn describe(&self) -> Json {
        let models: Json = self.models.iter().map(FormModel::describe).collect();
        json!({ "fields": self.fields, "models": models })
    }

    /// Asks the model of that name, or else all. One that fails does not keep the others from answering.
    pub fn predict(
        &self,
        inputs: &SettingsJson,
        model_name: Option<&str>,
        is_up_to_date: &dyn Fn(&str) -> bool,
    ) -> Result<Json> {
        let row = self.typed_row(inputs)?;
        let models = match model_name {
            Some(_) => std::slice::from_ref(self.model(model_name)?),
            None => &self.models,
        };
        let mut predictions = Vec::new();
        for model in models {
            let mut prediction = model
                .predict(&row, self.workers.for_predictions())
                .unwrap_or_else(|error| json!({ "error": in_one_line(&error) }));
            prediction["model"] = model.stored.name.as_str().into();
            prediction["up_to_date"] = is_up_to_date(&model.stored.node).into();
            predictions.push(prediction);
        }
        Ok(json!({ "inputs": first_object(&row)?, "models": predictions }))
    }

    pub fn act_on_prediction(
        &self,
        offered: &OfferedAction,
        answers: &SettingsJson,
        inputs: &SettingsJson,
        model_name: Option<&str>,
    ) -> Result<Json> {
        let mut row = self.typed_row(inputs)?;
        let model = self.model(model_name)?;
        model.stored.check_inputs(&row)?;
        let result = self.run(offered, answers, &row, model_name)?;
        let layout = result.layout();
        if offered.action.view == View::Comparison {
            row = in_units_of(&row, &layout)?;
        }
        let rows = json_rows(&result)?;
        Ok(json!({
            "model": model.stored.name,
            "inputs": first_object(&row)?,
            "columns": layout.columns,
            "cells": Grid::new(layout.columns.clone(), &rows).rows,
            "rows": rows,
            "values": objects(&result)?,
        }))
    }

    /// The action gets those columns of the design that the models take, and the first model if it needs one.
    pub fn act_on_design(
        &self,
        offered: &OfferedAction,
        answers: &SettingsJson,
        design: &Table,
    ) -> Result<Table> {
        self.run(offered, answers, &self.fields.select_from(design)?, None)
    }

    fn run(
        &self,
        offered: &OfferedAction,
        answers: &SettingsJson,
        row: &Table,
        model_name: Option<&str>,
    ) -> Result<Table> {
        let settings = offered.settings(answers, row)?;
        let mut inputs = Vec::new();
        for (port, supply) in &offered.action.inputs {
            let input = match supply {
                Supply::Model => QuestionInput::Model(self.model(model_name)?.stored.object),
                Supply::Row => QuestionInput::Table(row.clone()),
                Supply::Tests => QuestionInput::Table(self.tests_for(model_name)?.table.clone()),
                Supply::SampleOfTests => QuestionInput::Table(self.tests_for(model_name)?.sample()?),
            };
            inputs.push((port.clone(), input));
        }
        let output = self.workers.for_action(offered).lock().run(&offered.operator, settings, inputs)?;
        match output {
            Value::Table(result) => offered.without_hidden_columns(&result),
            other => bail!("`{}` gave {}, not a table", offered.operator, other.kind().noun()),
        }
    }

    /// Gives a visitor's values as a table of one row, which at least one model can take.
    fn typed_row(&self, inputs: &SettingsJson) -> Result<Table> {
        let row = self.fields.read(inputs)?;
        if self.models.iter().all(|model| model.stored.check_inputs(&row).is_err()) {
            self.model(None)?.stored.check_inputs(&row)?;
        }
        Ok(row)
    }

    /// Finds the model of that name, or else the first.
    fn model(&self, name: Option<&str>) -> Result<&FormModel> {
        let Some(name) = name else { return self.models.first().ok_or_else(|| Error::new(NO_MODEL)) };
        self.models.iter().find(|model| model.stored.name == name).ok_or_else(|| {
            let known = self.models.iter().map(|model| &model.stored.name);
            Error::new(format!("there is no model `{name}`")).suggest(name, known)
        })
    }

    /// A model without tests, such as a formula, borrows those of another that has all its inputs.
    fn tests_for(&self, model_name: Option<&str>) -> Result<&TestTable> {
        let model = self.model(model_name)?;
        if let Some(tests) = &model.tests {
            return Ok(tests);
        }
        let mut others = self.models.iter().filter_map(|other| other.tests.as_ref());
        others
            .find(|tests| tests.table.layout().supplies(model.stored.inputs()).is_ok())
            .ok_or_else(|| Error::new(format!("`{}` has no tests to compare with", model.stored.name)))
    }
}

/// Gives each column of the row the name and the unit that it has in a table that it is compared with.
fn in_units_of(row: &Table, compared: &Layout) -> Result<Table> {
    let typed = row.layout();
    let mut wanted = Vec::new();
    for column in &typed.columns {
        match compared.get(&column.name) {
            Some(other) if typed.supplies(std::slice::from_ref(other)).is_ok() => wanted.push(other.clone()),
            _ => wanted.push(column.clone()),
        }
    }
    row.conform(&wanted, Host::NONE)
}
