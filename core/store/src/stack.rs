//! A table as a stack of stored parts, whose columns and units are reconciled as they are read.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch, RecordBatchOptions, StringArray, new_null_array};
use arrow_schema::{DataType, Schema, SchemaRef, TimeUnit};
use pozzolan_sdk::protocol::{Level, Notice};
use pozzolan_sdk::{
    Column, ColumnKind, Error, FromValue, IntoArray, Layout, Parts, Result, Table, Unit, bail, names, units,
};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Digest;
use crate::store::{Header, Store, Stored};
use crate::wording::plain;

/// What sets one task of a node apart from the others: the value of a setting, the node on a port, or what a
/// `{name}` in a path matched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub name: String,
    pub value: Json,
    /// Whether it comes from a path, and so is part of the data.
    pub captured: bool,
}

impl Choice {
    pub fn new(name: &str, value: Json) -> Self {
        Self { name: name.into(), value, captured: false }
    }
}

/// Says which of a node's tables are stacked together, given the choices of each and whether they are datasets.
///
/// All are, but for datasets: each has its own roles and groups, so they pass on as a list, like models. Each
/// pile comes with the choices that set it apart, and for each of its tables the position and the other choices.
pub fn piles<'a>(choices: impl Iterator<Item = &'a [Choice]>, are_datasets: bool) -> Vec<Pile<'a>> {
    let mut piles: Vec<Pile> = Vec::new();
    for (i, choices) in choices.enumerate() {
        let (outer, inner) =
            choices.split_at(choices.iter().take_while(|c| are_datasets && !c.captured).count());
        match piles.last_mut().filter(|(last, _)| *last == outer) {
            Some((_, members)) => members.push((i, inner)),
            None => piles.push((outer, vec![(i, inner)])),
        }
    }
    piles
}

pub type Pile<'a> = (&'a [Choice], Vec<(usize, &'a [Choice])>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stack {
    /// The columns of the choices come first.
    pub schema: SchemaRef,
    pub choice_columns: usize,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub stored: Stored,
    /// One for each column of choices.
    pub choices: Vec<Json>,
    /// What messages call it: its file, where it comes from one.
    pub origin: String,
    /// Whether it has a row for each of its file's.
    #[serde(default)]
    pub is_whole_file: bool,
}

/// The columns of a stack.
pub struct Reconciled {
    pub choices: Vec<Column>,
    /// The names of the choices, which differ from those of their columns where the parts have such columns.
    choice_names: Vec<String>,
    pub own: Layout,
    pub notices: Vec<Notice>,
}

/// For each column of a part, its position among `all`: that of its exact name, or else that of the only one
/// that differs in case or spacing alone.
fn pair(part: &Layout, all: &[Column]) -> Vec<Option<usize>> {
    let exact: HashMap<&str, usize> =
        all.iter().enumerate().map(|(i, column)| (column.name.as_str(), i)).collect();
    let position = |column: &Column| {
        exact.get(column.name.as_str()).copied().or_else(|| {
            let i = names::position(&column.name, all.iter().map(|column| column.name.as_str()))?;
            (part.get(&all[i].name) == Some(column)).then_some(i)
        })
    };
    part.columns.iter().map(position).collect()
}

/// Finds the columns that hold all of `layouts`, each of which comes with the name of a part that has it.
pub fn reconcile<'a>(
    layouts: &[(&str, &Layout)],
    choices: impl Iterator<Item = &'a Choice>,
) -> Result<Reconciled> {
    let mut own = Layout {
        columns: Vec::new(),
        ..layouts.first().map(|(_, first)| (*first).clone()).unwrap_or_default()
    };
    // What holds for only some of the parts does not hold for the stack.
    own.metadata
        .retain(|key, value| layouts.iter().all(|(_, layout)| layout.metadata.get(key) == Some(value)));
    for (_, layout) in layouts {
        let new = layout.columns.iter().zip(pair(layout, &own.columns)).filter(|(_, known)| known.is_none());
        own.columns.extend(new.map(|(column, _)| Column::new(&column.name, ColumnKind::Empty)));
    }
    let mut found: Vec<Vec<(&str, &Column)>> = vec![Vec::new(); own.columns.len()];
    for (origin, layout) in layouts {
        for (column, i) in layout.columns.iter().zip(pair(layout, &own.columns)) {
            i.into_iter().for_each(|i| found[i].push((origin, column)));
        }
    }
    if let Some(hidden) = found.iter().position(Vec::is_empty) {
        return Err(Error::new(format!(
            "it gave two columns that are called `{}`",
            own.columns[hidden].name
        )));
    }
    let choices: Vec<&Choice> = choices.collect();
    // Files should have the same columns, where the results of different settings or datasets need not.
    let gap_level = if choices.iter().all(|choice| choice.captured) { Level::Warning } else { Level::Note };
    let (mut notices, mut errors, mut assumed) = (Vec::new(), Vec::new(), Assumed::new());
    for (column, found) in own.columns.iter_mut().zip(&found) {
        if let Some((origin, _)) =
            layouts.iter().find(|(origin, _)| found.iter().all(|(has, _)| has != origin))
        {
            let text = format!(
                "{origin} has no column `{}`, which {} has; it is left empty",
                column.name, found[0].0
            );
            notices.push(Notice { level: gap_level, text });
        }
        errors.extend(merge(column, found, &mut notices, &mut assumed).err());
    }
    notices.extend(assumed.into_iter().map(|((origin, first), headings)| Notice {
        level: Level::Warning,
        text: format!("{origin} has no unit for what is taken as {}, as in {first}", names::list(headings)),
    }));
    Error::all(errors)?;

    let mut reconciled = Reconciled { choices: Vec::new(), choice_names: Vec::new(), own, notices };
    let mut marked = reconciled.own.choices();
    for Choice { name, value, captured } in choices {
        if !reconciled.choice_names.contains(name) {
            let free = reconciled.own.free_name(name);
            if free != *name {
                let text =
                    format!("the table has a column `{name}` of its own, so the added one is `{free}`");
                reconciled.notices.push(Notice { level: Level::Note, text });
            }
            marked.extend(Some(free.clone()).filter(|_| !captured));
            reconciled.choice_names.push(name.clone());
            reconciled.choices.push(Column::number(free, None));
        }
        if !value.is_number() && !value.is_null() {
            let i = reconciled.choice_names.iter().position(|known| known == name).unwrap_or_default();
            reconciled.choices[i].kind = ColumnKind::Text;
        }
    }
    if !marked.is_empty() {
        reconciled.own = reconciled.own.annotated(Layout::CHOICES, &marked);
    }
    Ok(reconciled)
}

/// For a part that lacks units, and the part that has them: the headings that are assumed.
type Assumed<'a> = indexmap::IndexMap<(&'a str, &'a str), Vec<String>>;

/// Gives `column` the kind and the unit that hold its values in all the parts.
fn merge<'a>(
    column: &mut Column,
    found: &[(&'a str, &Column)],
    notices: &mut Vec<Notice>,
    assumed: &mut Assumed<'a>,
) -> Result<()> {
    let name = &column.name;
    let mut filled = found.iter().filter(|(_, own)| own.kind != ColumnKind::Empty);
    // Labels such as `7` and `7b` are numbers in a file that has only the first kind.
    let may_be_label = |(_, own): &(&str, &Column)| match own.kind {
        ColumnKind::Text => own.unit.is_none(),
        kind => kind == ColumnKind::Number,
    };
    let are_labels = filled.clone().all(may_be_label);
    if let Some((first, Column { kind, .. })) = filled.next() {
        if let Some((other, own)) = filled.find(|(_, own)| own.kind != *kind) {
            let (here, there) = (kind.contents(), own.kind.contents());
            let conflict = format!("column `{name}` holds {here} in {first}, but {there} in {other}");
            if !are_labels {
                bail!("{conflict}");
            }
            notices.push(Notice { level: Level::Warning, text: format!("{conflict}, so all of it is text") });
            column.kind = ColumnKind::Text;
            return Ok(());
        }
        column.kind = *kind;
    }
    let Some(unit) = units::common_unit(name, found.iter().copied())? else { return Ok(()) };
    let source = found.iter().find(|(_, part)| part.unit.is_some()).map_or("", |(origin, _)| origin);
    for (origin, part) in found.iter().filter(|(_, part)| part.kind != ColumnKind::Empty) {
        match &part.unit {
            Some(from) if from.to(&unit)?.is_some() => {
                let text =
                    format!("`{name}` in {origin} was converted from {} to {}", from.called(), unit.called());
                notices.push(Notice { level: Level::Note, text });
            }
            None if unit != Unit::ONE => {
                assumed.entry((origin, source)).or_default().push(format!("{name} [{unit}]"));
            }
            _ => {}
        }
    }
    column.unit = Some(unit);
    Ok(())
}

impl Reconciled {
    pub fn layout(self) -> Layout {
        Layout { columns: [self.choices, self.own.columns].concat(), ..self.own }
    }
}

/// The type that holds the values of a column in all parts.
fn common_type(column: &Column, found: &[(Column, &DataType)]) -> Result<DataType> {
    let filled: Vec<_> = found.iter().filter(|(own, _)| own.kind != ColumnKind::Empty).collect();
    let Some((_, first)) = filled.first() else { return Ok(DataType::Null) };
    if filled.iter().all(|(own, data_type)| data_type == first && own.unit == column.unit) {
        return Ok((*first).clone());
    }
    Ok(match column.kind {
        ColumnKind::Number => DataType::Float64,
        ColumnKind::Text => DataType::Utf8,
        ColumnKind::Boolean => DataType::Boolean,
        ColumnKind::Date => DataType::Timestamp(TimeUnit::Microsecond, None),
        ColumnKind::Image => DataType::LargeBinary,
        _ if filled.iter().all(|(_, data_type)| data_type == first) => (*first).clone(),
        _ => bail!("column `{}` holds different kinds of nested values in different parts", column.name),
    })
}

impl Stack {
    /// Stacks the results of a node's tasks, each with its origin and its choices.
    pub fn new(results: &[(&str, &[Choice], Stored)], store: &Store) -> Result<(Self, Vec<Notice>)> {
        let mut distinct: indexmap::IndexMap<Digest, (&str, SchemaRef, Layout)> = Default::default();
        for (origin, _, stored) in results {
            if !distinct.contains_key(&stored.header) {
                let Some(Header::Table(schema)) = store.header(stored.header) else {
                    bail!("a file in the cache {} is missing", store.folder().display());
                };
                distinct.insert(stored.header, (origin, schema.clone(), Layout::of(&schema)));
            }
        }
        let layouts: Vec<(&str, &Layout)> =
            distinct.values().map(|(origin, _, layout)| (*origin, layout)).collect();
        let Reconciled { choices, choice_names, own, notices } =
            reconcile(&layouts, results.iter().flat_map(|(_, choices, _)| *choices))?;

        let mut found = vec![Vec::new(); own.columns.len()];
        for (_, schema, layout) in distinct.values() {
            for (field, i) in schema.fields().iter().zip(pair(layout, &own.columns)) {
                i.into_iter().for_each(|i| found[i].push((Column::of(field), field.data_type())));
            }
        }
        let choice_type = |column: &Column| {
            if column.kind == ColumnKind::Text { DataType::Utf8 } else { DataType::Float64 }
        };
        let mut fields: Vec<_> = choices.iter().map(|column| column.field(choice_type(column))).collect();
        for (column, found) in own.columns.iter().zip(&found) {
            fields.push(column.field(common_type(column, found)?));
        }
        let part = |(origin, choices, stored): &(&str, &[Choice], Stored)| {
            let value =
                |name: &String| choices.iter().find(|choice| choice.name == *name).map(|c| c.value.clone());
            let choices = choice_names.iter().map(|name| value(name).unwrap_or_default()).collect();
            Part { stored: *stored, choices, origin: origin.to_string(), is_whole_file: false }
        };
        let schema = Arc::new(Schema::new_with_metadata(fields, own.metadata));
        Ok((
            Self { schema, choice_columns: choices.len(), parts: results.iter().map(part).collect() },
            notices,
        ))
    }

    pub fn rows(&self) -> usize {
        self.parts.iter().map(|part| part.stored.rows).sum()
    }

    /// The stack of one of the parts.
    pub fn only(&self, part: usize) -> Self {
        Self {
            schema: self.schema.clone(),
            choice_columns: self.choice_columns,
            parts: vec![self.parts[part].clone()],
        }
    }

    /// The hash of what each part is read as.
    pub fn part_digests(&self) -> Vec<Digest> {
        let schema = Digest::of(&self.schema);
        self.parts.iter().map(|part| Digest::of(&(schema, part.stored.digest, &part.choices))).collect()
    }

    /// Reads the parts, one at a time.
    pub fn read(&self, store: &Store) -> Parts {
        let (store, schema) = (store.clone(), self.schema.clone());
        let own = Layout::of(&schema).columns.split_off(self.choice_columns);
        let shared = Arc::new((schema.clone(), own));
        let tables = self.parts.clone().into_iter().flat_map(move |part| {
            let (shared, opened) = (shared.clone(), store.read(&part.stored).and_then(Parts::from_value));
            let (tables, error) =
                opened.map_or_else(|error| (None, Some(Err(error))), |tables| (Some(tables), None));
            tables
                .into_iter()
                .flatten()
                .chain(error)
                .map(move |table| conform(&table?, &part, &shared.0, &shared.1))
        });
        Parts::new(schema, tables)
    }
}

/// Gives a part's rows the stack's schema, of which `own` are the columns after the choices.
fn conform(table: &Table, part: &Part, schema: &SchemaRef, own: &[Column]) -> Result<Table> {
    let rows = table.rows();
    let constant = |(value, field): (&Json, &arrow_schema::FieldRef)| -> Option<ArrayRef> {
        match (value, field.data_type()) {
            (Json::Null, _) => None,
            (_, DataType::Utf8) => Some(Arc::new(StringArray::new_repeated(plain(value), rows))),
            _ => Some(Arc::new(Float64Array::from_value(value.as_f64()?, rows))),
        }
    };
    let mut arrays: Vec<Option<ArrayRef>> = part.choices.iter().zip(schema.fields()).map(constant).collect();
    arrays.resize(schema.fields().len(), None);
    for ((column, array), i) in table.columns().zip(pair(&table.layout(), own)) {
        let Some(i) = i else { continue };
        let array = if (column.kind, own[i].kind) == (ColumnKind::Number, ColumnKind::Text) {
            Arc::new(StringArray::from(table.texts(&column.name)?))
        } else if column.kind != ColumnKind::Empty
            && let Some(conversion) = column.conversion_to(&own[i])?
        {
            conversion.apply_all(table.numbers(&column.name)?).into_array()
        } else {
            array.clone()
        };
        let i = part.choices.len() + i;
        arrays[i] = Some(arrow_cast::cast(&array, schema.field(i).data_type())?);
    }
    let fill = |(array, field): (Option<ArrayRef>, &arrow_schema::FieldRef)| {
        array.unwrap_or_else(|| new_null_array(field.data_type(), rows))
    };
    let arrays = arrays.into_iter().zip(schema.fields()).map(fill).collect();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema.clone(), arrays, &options)?.into())
}
