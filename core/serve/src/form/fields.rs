//! These are the form's fields: one for each input that any model takes. They turn what a visitor has typed
//! into a table of one row.

use pozzolan_sdk::offers::TestedValues;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Column, ColumnKind, Error, Host, Result, Table, names};
use serde::Serialize;
use serde_json::{Map, Value as Json};

use super::model::FormModel;
use super::objects::first_object;
use crate::typed;

/// A field suggests at most this many texts.
const MOST_CHOICES: usize = 200;

#[derive(Serialize)]
pub struct Fields(Vec<Field>);

#[derive(Serialize)]
struct Field {
    #[serde(flatten)]
    column: Column,
    /// These are the least and the greatest number that were tested.
    range: Option<[f64; 2]>,
    /// These are the texts that were tested.
    choices: Vec<String>,
    /// The examples of a model's fields come from one real test.
    example: Json,
}

impl Fields {
    /// An input that several models take gets its unit and its range from the first.
    pub fn of(models: &[FormModel]) -> Result<Self> {
        let mut fields: Vec<Field> = Vec::new();
        for model in models {
            let inputs = model.stored.inputs();
            let examples = match &model.tests {
                Some(tests) => first_object(&tests.ordinary_test(inputs)?)?,
                None => Map::new(),
            };
            for (i, input) in inputs.iter().enumerate() {
                if fields.iter().all(|field| names::fold(&field.column.name) != names::fold(&input.name)) {
                    let example = examples.get(&input.name).cloned().unwrap_or_default();
                    fields.push(Field::new(input, model.tested_values(i)?, example));
                }
            }
        }
        Ok(Self(fields))
    }

    fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|field| field.column.name.as_str())
    }

    /// Gives a visitor's values as a table of one row. A field that is left blank has no column in it.
    pub fn read(&self, inputs: &SettingsJson) -> Result<Table> {
        let mut row = Table::new(1);
        let mut errors = Vec::new();
        for (name, value) in inputs {
            let Some(position) = names::position(name, self.names()) else {
                return Err(Error::new(format!("no model takes `{name}`")).suggest(name, self.names()));
            };
            if typed::is_blank(value) {
                continue;
            }
            let field = &self.0[position];
            let column = &field.column;
            if column.kind == ColumnKind::Text {
                row = row.with(column, vec![plain(value).trim().to_string()]);
                continue;
            }
            match field.read_number(value) {
                Ok(number) => row = row.with(Column::number(&column.name, column.unit.clone()), vec![number]),
                Err(error) => errors.push(error.context(format!("`{name}`"))),
            }
        }
        Error::all(errors)?;
        Ok(row)
    }

    /// Gives a design's values for the fields that it has, in the fields' units.
    pub fn values_in(&self, design: &Table) -> Result<Map<String, Json>> {
        let layout = design.layout();
        let mut columns: Vec<Column> = self.0.iter().map(|field| field.column.clone()).collect();
        columns.retain(|column| layout.supplies(std::slice::from_ref(column)).is_ok());
        first_object(&design.conform(&columns, Host::NONE)?)
    }

    /// Keeps those columns of a design that are fields, in the design's order and units.
    pub fn select_from(&self, design: &Table) -> Result<Table> {
        let layout = design.layout();
        let matched = self.names().filter_map(|name| layout.get(name));
        let kept: Vec<&str> = matched.map(|column| column.name.as_str()).collect();
        design.select(layout.names().filter(|name| kept.contains(name)))
    }
}

impl Field {
    fn new(input: &Column, tested: TestedValues, example: Json) -> Self {
        let column = Column { unit: input.shown_unit().cloned(), ..input.clone() };
        let mut field = Self { column, range: None, choices: Vec::new(), example };
        match tested {
            TestedValues::Numbers(range) => field.range = Some(range),
            TestedValues::Texts(texts) => field.choices = texts.into_iter().take(MOST_CHOICES).collect(),
            TestedValues::Unknown => {}
        }
        field
    }

    /// A model takes true and false as 1 and 0.
    fn read_number(&self, value: &Json) -> Result<f64> {
        if self.column.kind == ColumnKind::Boolean {
            typed::flag(value).map(f64::from)
        } else {
            typed::amount(value, &self.column, self.range)
        }
    }
}
