//! Trying a mix: the fields that a study's models need, and what those say of a visitor's values.

mod tested;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pozzolan_publish::grid::Grid;
use pozzolan_publish::text::json_rows;
use pozzolan_sdk::offers::{Assess, Coverage, Tested};
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{
    Column, ColumnKind, ColumnRole, Error, Host, Layout, Result, Signature, Table, Value, bail, names,
};
use pozzolan_store::{Digest, Header, ObjectRef, Stack, Store, ValueRef, choice};
use pozzolan_worker::parent::QuestionClient;
use pozzolan_worker::protocol::{QuestionInput, Setup};
use serde::Serialize;
use serde_json::{Value as Json, json};

use self::tested::Tests;
use crate::board::Seen;
use crate::outputs::without_pictures;
use crate::reply::sentence;
use crate::typed;

/// Nobody types more by hand.
const MOST_INPUTS: usize = 60;

/// A model that the form can feed.
pub struct Offered {
    pub node: String,
    name: String,
    stored: ObjectRef,
    signature: Arc<Signature>,
    /// The tables that its node was given.
    tables: Vec<Arc<Stack>>,
}

impl Offered {
    pub fn all(seen: &Seen, store: &Store) -> Vec<Self> {
        let mut models = Vec::new();
        for (node, card) in &seen.nodes {
            let given = card
                .inputs
                .iter()
                .filter_map(|(_, link)| seen.nodes.get(&link.node)?.outputs.get(link.port.unwrap_or(0)));
            let given: Vec<_> = given.flat_map(|output| &output.values).collect();
            for (name, _, output) in card.results(node) {
                for (choices, value_ref) in &output.values {
                    let ValueRef::Other(stored) = value_ref else { continue };
                    let Some(Header::Model(signature)) = store.header(stored.header) else { continue };
                    let is_typed = |own: &Column| own.kind.is_numeric() || own.kind == ColumnKind::Text;
                    if signature.inputs.len() > MOST_INPUTS || !signature.inputs.iter().all(is_typed) {
                        continue;
                    }
                    let own = given.iter().filter(|(own, _)| {
                        own.iter().all(|own| choices.iter().any(|choice| choice.value == own.value))
                    });
                    let tables = own.filter_map(|(_, value_ref)| {
                        if let ValueRef::Table(stack) = value_ref { Some(stack.clone()) } else { None }
                    });
                    let name = if output.values.len() > 1 {
                        format!("{name} ({})", choice::describe(choices))
                    } else {
                        name.clone()
                    };
                    models.push(Self {
                        node: node.clone(),
                        name,
                        stored: *stored,
                        signature,
                        tables: tables.collect(),
                    });
                }
            }
        }
        models
    }

    pub fn key(models: &[Self], setup: &Setup) -> Digest {
        let models: Vec<_> = models.iter().map(|own| (&own.name, own.stored.digest)).collect();
        Digest::of(&(models, setup))
    }

    fn check(&self, row: &Table) -> Result<()> {
        let layout = row.layout();
        let lacking: Vec<_> =
            self.inputs().iter().map(|own| &own.name).filter(|name| layout.get(name).is_none()).collect();
        if lacking.is_empty() {
            Ok(())
        } else {
            Err(Error::new(format!("a value is needed for {}", names::list(lacking))))
        }
    }

    pub fn inputs(&self) -> &[Column] {
        &self.signature.inputs
    }
}

#[derive(Serialize)]
struct Field {
    #[serde(flatten)]
    column: Column,
    /// The least and the greatest that was tested.
    range: Option<[f64; 2]>,
    /// The texts that were tested.
    choices: Vec<String>,
    /// From one real test.
    example: Json,
}

/// A model, what it was fitted on, and the share of tests that its intervals should hold.
type Fitted = (Offered, Option<Tests>, Option<f64>);

pub struct Form {
    pub key: Digest,
    models: Vec<Fitted>,
    fields: Vec<Field>,
    /// There are two workers, so that no prediction waits for an explanation. Neither waits for a run.
    predicting: Mutex<QuestionClient>,
    explaining: Mutex<QuestionClient>,
}

/// Each row with its columns' names.
fn objects(table: &Table) -> Result<Vec<SettingsJson>> {
    let layout = table.layout();
    Ok(json_rows(table)?.into_iter().map(|row| layout.names().map(String::from).zip(row).collect()).collect())
}

fn lock(worker: &Mutex<QuestionClient>) -> MutexGuard<'_, QuestionClient> {
    worker.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs an operator in a worker, and gives its first output, which must be a table.
fn run(
    worker: &Mutex<QuestionClient>,
    operator: &str,
    settings: Json,
    inputs: Vec<(String, QuestionInput)>,
) -> Result<Table> {
    match lock(worker).run(operator, serde_json::from_value(settings)?, inputs)? {
        Value::Table(table) => Ok(table),
        other => bail!("`{operator}` gave {}, not a table", other.kind().noun()),
    }
}

impl Form {
    pub fn new(offered: Vec<Offered>, setup: Arc<Setup>, store: &Store) -> Result<Self> {
        let worker = || Mutex::new(QuestionClient::new(&setup));
        let key = Offered::key(&offered, &setup);
        let mut form =
            Self { key, models: Vec::new(), fields: Vec::new(), predicting: worker(), explaining: worker() };
        for model in offered {
            let own =
                model.tables.iter().find(|stack| Layout::of(&stack.schema).supplies(model.inputs()).is_ok());
            let table = match own {
                Some(stack) => Some(without_pictures(stack.read(store))?),
                None => lock(&form.predicting).ask::<Tested>(&model.stored, &()).ok().flatten(),
            };
            let tests = table
                .and_then(|table| Tests::new(&table, &model.signature).ok())
                .filter(|own| own.table.rows() > 0);
            let coverage = lock(&form.predicting).ask::<Coverage>(&model.stored, &()).ok().flatten();
            form.models.push((model, tests, coverage));
        }
        // The models that have tests come first, so that the fields have their order and units.
        form.models.sort_by_key(|(_, tests, _)| tests.is_none());
        for (model, tests, _) in &form.models {
            let example =
                tests.as_ref().map(|own| json_rows(&own.table.take(&[own.typical()])?)).transpose()?;
            for (i, column) in model.inputs().iter().enumerate() {
                if form.fields.iter().all(|own| names::fold(&own.column.name) != names::fold(&column.name)) {
                    form.fields.push(Field {
                        column: Column { unit: column.shown_unit().cloned(), ..column.clone() },
                        range: tests.as_ref().and_then(|own| own.range(i)),
                        choices: tests.as_ref().map(|own| own.choices(i)).unwrap_or_default(),
                        example: example.as_ref().map_or(Json::Null, |own| own[0][i].clone()),
                    });
                }
            }
        }
        Ok(form)
    }

    pub fn describe(&self) -> Json {
        let model = |(own, tests, coverage): &Fitted| {
            json!({
                "model": own.name,
                "inputs": own.inputs().iter().map(|own| &own.name).collect::<Vec<_>>(),
                "outputs": own.signature.outputs,
                "coverage": coverage,
                "tests": tests.as_ref().map(|own| own.table.rows()),
            })
        };
        json!({ "fields": self.fields, "models": self.models.iter().map(model).collect::<Vec<_>>() })
    }

    /// A visitor's values as a table of one row.
    pub fn row(&self, inputs: &SettingsJson) -> Result<Table> {
        let known = || self.fields.iter().map(|own| own.column.name.as_str());
        let (mut row, mut errors) = (Table::new(1), Vec::new());
        for (name, value) in inputs {
            let Some(Field { column, range, .. }) = names::position(name, known()).map(|i| &self.fields[i])
            else {
                return Err(Error::new(format!("no model takes `{name}`")).suggest(name, known()));
            };
            row = match (column.kind, value) {
                _ if value.is_null() || plain(value).trim().is_empty() => continue,
                (ColumnKind::Text, _) => row.with(column.clone(), vec![plain(value).trim().to_string()]),
                _ => {
                    let number = if column.kind == ColumnKind::Boolean {
                        typed::flag(value)
                    } else {
                        typed::amount(value, column, *range)
                    };
                    let number = number.map_err(|error| errors.push(error.context(format!("`{name}`"))));
                    row.with(
                        Column::number(&column.name, column.unit.clone()),
                        vec![number.unwrap_or(f64::NAN)],
                    )
                }
            };
        }
        Error::all(errors)?;
        let lacks: Vec<_> = self.models.iter().map(|(own, ..)| own.check(&row).err()).collect();
        match lacks.iter().all(Option::is_some) {
            true => Err(lacks
                .into_iter()
                .flatten()
                .next()
                .unwrap_or(Error::new("the study has no model that a form can feed"))),
            false => Ok(row),
        }
    }

    /// A design's values for the fields that it has, in their units.
    pub fn inputs_in(&self, design: &Table) -> Result<Json> {
        let layout = design.layout();
        let given = self
            .fields
            .iter()
            .map(|own| own.column.clone())
            .filter(|own| layout.supplies(std::slice::from_ref(own)).is_ok());
        Ok(json!({ "inputs": objects(&design.conform(&given.collect::<Vec<_>>(), Host::NONE)?)?[0] }))
    }

    /// By the model of that name, or else by all.
    pub fn predict(
        &self,
        row: &Table,
        name: Option<&str>,
        is_up_to_date: impl Fn(&str) -> bool,
    ) -> Result<Json> {
        let mut models = Vec::new();
        for (model, tests, coverage) in self.called(name)? {
            let mut said = json!({ "model": model.name, "up_to_date": is_up_to_date(&model.node) });
            match model.check(row).and_then(|()| lock(&self.predicting).ask::<Assess>(&model.stored, row)) {
                Ok(assessed) => {
                    let assessed = assessed.unwrap_or(Table::new(1));
                    let cells = objects(&assessed)?.remove(0);
                    let layout = assessed.layout();
                    let cell_with = |role: ColumnRole| cells.get(&layout.with_role(&role)?.name);
                    let output = |column: &Column| {
                        let (name, unit) = (&column.name, column.shown_unit());
                        let value = cells.get(name);
                        let lower = cell_with(ColumnRole::Lower { of: name.clone() });
                        let upper = cell_with(ColumnRole::Upper { of: name.clone() });
                        json!({ "name": name, "unit": unit, "value": value, "lower": lower, "upper": upper })
                    };
                    let beyond = tests.as_ref().map(|own| own.beyond(row)).transpose()?.unwrap_or_default();
                    said["outputs"] = model.signature.outputs.iter().map(output).collect();
                    said["outside"] = (cell_with(ColumnRole::Outside).is_some_and(|own| *own == true)
                        || !beyond.is_empty())
                    .into();
                    said["reason"] = cell_with(ColumnRole::Reason).cloned().into();
                    (said["coverage"], said["beyond"]) = (json!(coverage), beyond.into());
                }
                Err(error) => said["error"] = sentence(&error).into(),
            }
            models.push(said);
        }
        Ok(json!({ "inputs": objects(row)?[0], "models": models }))
    }

    fn called(&self, name: Option<&str>) -> Result<Vec<&Fitted>> {
        let models: Vec<_> =
            self.models.iter().filter(|(own, ..)| name.is_none_or(|name| own.name == name)).collect();
        let (name, known) = (name.unwrap_or_default(), self.models.iter().map(|(own, ..)| &own.name));
        if models.is_empty() {
            Err(Error::new(format!("there is no model `{name}`")).suggest(name, known))
        } else {
            Ok(models)
        }
    }

    /// The model of that name, or else the first, with its own tests or else others that have its inputs.
    fn chosen(&self, name: Option<&str>) -> Result<(&Offered, &Tests)> {
        let (model, tests, _) = self.called(name)?[0];
        let mut all = tests.iter().chain(self.models.iter().flat_map(|(_, tests, _)| tests));
        let tests = all.find(|own| own.table.layout().supplies(model.inputs()).is_ok());
        Ok((
            model,
            tests.ok_or_else(|| Error::new(format!("`{}` has no tests to compare with", model.name)))?,
        ))
    }

    pub fn explain(&self, row: &Table, name: Option<&str>) -> Result<Json> {
        let (model, tests) = self.chosen(name)?;
        model.check(row)?;
        // The learner behind the model would fill a gap in, and so explain another mix.
        let assessed = lock(&self.explaining).ask::<Assess>(&model.stored, row)?.unwrap_or(Table::new(1));
        if assessed.batch().columns().first().is_some_and(|output| output.logical_null_count() > 0) {
            bail!("there is no prediction to explain");
        }
        let inputs = vec![
            ("model".into(), QuestionInput::Model(model.stored)),
            ("data".into(), QuestionInput::Table(row.clone())),
            ("background".into(), QuestionInput::Table(tests.sample()?)),
        ];
        // This is exact for up to nine inputs, and quick enough to follow typing.
        let settings = json!({ "over": "inputs", "background": 40, "evaluations": 24_000 });
        let values = run(&self.explaining, "explain.shap", settings, inputs)?;
        Ok(json!({ "model": model.name, "values": objects(&values)? }))
    }

    /// The batch sheet of a design, with the inputs that the models take.
    pub fn batch(&self, design: &Table, litres: f64) -> Result<Table> {
        let (layout, fields) = (design.layout(), self.fields.iter().map(|field| &field.column.name));
        let taken: Vec<&Column> = fields.filter_map(|name| layout.get(name)).collect();
        let design =
            design.select(layout.columns.iter().filter(|own| taken.contains(own)).map(|own| &own.name))?;
        let settings = json!({ "ingredients": Vec::from_iter(design.layout().names()), "litres": litres });
        let sheet = run(
            &self.predicting,
            "mix.batch",
            settings,
            vec![("data".into(), QuestionInput::Table(design))],
        )?;
        sheet.select(sheet.layout().names().filter(|name| *name != "row"))
    }

    pub fn nearest(&self, row: &Table, name: Option<&str>) -> Result<Json> {
        let (model, tests) = self.chosen(name)?;
        model.check(row)?;
        let row = row.conform(&tests.inputs, Host::NONE)?;
        let nearest = tests.nearest(&row)?;
        let (columns, rows) = (nearest.layout().columns, json_rows(&nearest)?);
        Ok(
            json!({ "model": model.name, "inputs": objects(&row)?[0], "cells": Grid::new(columns.clone(), &rows).rows, "columns": columns, "rows": rows }),
        )
    }
}
