//! `table.stack`: the rows of several tables in one.

use std::collections::HashMap;

use pozzolan_sdk::arrow_array::{RecordBatch, RecordBatchOptions, new_null_array};
use pozzolan_sdk::arrow_schema::{DataType, SchemaRef};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::{self, Conversion};
use pozzolan_sdk::{IntoArray, Place, names};

use crate::{cells, lineage};

/// Puts the rows of several tables one after the other.
///
/// Columns are matched by name, regardless of order, case, spacing and brackets round words. Where the tables give
/// a column different units, it is converted to one of them, and a number that meets it later needs its own unit.
/// A column that a table lacks is left empty in its rows, with a note. The tables pass
/// through part by part, so they may be larger than memory. Datasets become plain tables, as each numbers its
/// groups in its own way.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    /// The name of a new first column, which says what node each row comes from.
    source: Option<ColumnName>,
}

/// A column of the result.
struct Merged {
    column: Column,
    /// The column that it is in each table that has it, by that table's position.
    found: Vec<(usize, Column)>,
}

/// Where one table has the values for a column of the result.
enum Origin {
    Label(String),
    Column(String, Option<Conversion>),
    Absent,
}

impl Operator for Stack {
    const NAME: &str = "table.stack";
    const INPUTS: &[Port] = &[Port::table("data", "The tables.").many()];
    const OUTPUTS: &[Port] = &[Port::table("data", "All their rows.")];
    const EXAMPLE: &str = "\
uses: table.stack
in: { data: [tests, front] }
with: { source: origin }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let mut layouts = Vec::new();
        for (i, input) in plan.inputs("data").iter().enumerate() {
            if let Shape::Table(layout) = &input.shape {
                let label = if input.label.is_empty() { nth(i) } else { input.label.clone() };
                layouts.push(Layout { label: Some(label), ..layout.clone() });
            }
        }
        let merged = plan.check(Place::port("data"), merge(&layouts))?;
        let layout = plan.check(at!("source"), self.layout(&merged, &layouts))?;
        (layouts.len() == plan.inputs("data").len()).then(|| vec![layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (tables, host): (Vec<Parts>, _) = (task.list("data")?, task.host);
        let mut layouts: Vec<Layout> = tables.iter().map(Parts::layout).collect();
        let is_uniform = |merged: &Merged| {
            merged.found.len() == tables.len()
                && merged.found.iter().all(|(_, found)| found.unit == merged.column.unit)
        };
        // Asking for the names ties the result to them, so it is done only where they are shown.
        let is_named = self.source.is_some() || !merge(&layouts).is_ok_and(|all| all.iter().all(is_uniform));
        let labels = if is_named { host.labels("data")? } else { Vec::new() };
        let label = |i: usize| labels.get(i).cloned().unwrap_or_else(|| nth(i));
        for (i, layout) in layouts.iter_mut().enumerate() {
            layout.label = Some(label(i));
        }
        let merged = merge(&layouts)?;
        let layout = self.layout(&merged, &layouts)?;

        let mut ways: Vec<DataType> = self.source.iter().map(|_| DataType::Utf8).collect();
        let mut origins: Vec<Vec<Origin>> = (0..tables.len())
            .map(|i| self.source.iter().map(|_| Origin::Label(label(i))).collect())
            .collect();
        for Merged { column, found } in &merged {
            origins.iter_mut().for_each(|origins| origins.push(Origin::Absent));
            let (mut own_ways, mut converts) = (Vec::new(), false);
            for (i, own) in found {
                let conversion =
                    cells::announce(own, &column.settled(), &format!(" in `{}`", label(*i)), host)?;
                converts |= conversion.is_some();
                own_ways.push(tables[*i].schema().field_with_name(&own.name)?.data_type());
                origins[*i][ways.len()] = Origin::Column(own.name.clone(), conversion);
            }
            ways.push(cells::storage(column.kind, own_ways, converts));
        }
        for (i, origins) in origins.iter().enumerate() {
            let lacking = layout.names().zip(origins).filter(|(_, origin)| matches!(origin, Origin::Absent));
            let lacking = names::list(lacking.map(|(name, _)| name));
            if !lacking.is_empty() {
                host.note(format!("`{}` has no {lacking}, so its rows are empty there", label(i)));
            }
        }
        if let Some(dataset) = layouts.iter().find(|layout| layout.metadata.contains_key(Layout::DATASET)) {
            lineage::report(dataset, &layout, host);
        }
        let schema = cells::schema(&layout, ways);
        let wanted = schema.clone();
        let parts = tables.into_iter().zip(origins).flat_map(move |(parts, origins)| {
            let schema = wanted.clone();
            parts.map(move |part| fit(&part?, &origins, &schema))
        });
        Ok(vec![Parts::new(schema, parts).into()])
    }
}

impl Stack {
    fn layout(&self, merged: &[Merged], layouts: &[Layout]) -> Result<Layout> {
        let mut layout = Layout::new(merged.iter().map(|merged| merged.column.clone()));
        if let Some(name) = &self.source {
            if let Some(taken) = layout.get(name) {
                bail!("a table has a column `{}` already", taken.name);
            }
            layout.columns.insert(0, Column::text(&name.0));
        }
        let mut renames = vec![lineage::Renames::new(); layouts.len()];
        for Merged { column, found } in merged {
            found.iter().for_each(|(i, own)| _ = renames[*i].insert(own.name.clone(), column.name.clone()));
        }
        Ok(layouts
            .iter()
            .zip(&renames)
            .fold(layout, |all, (own, renames)| lineage::inherit(all, own, renames)))
    }
}

/// What a table is called where its node's name is not known.
fn nth(position: usize) -> String {
    format!("table {}", position + 1)
}

fn merge(layouts: &[Layout]) -> Result<Vec<Merged>> {
    let (mut merged, mut errors) = (Vec::<Merged>::new(), Vec::new());
    for (i, layout) in layouts.iter().enumerate() {
        let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, known) in merged.iter().enumerate() {
            alike.entry(names::fold(&known.column.name)).or_default().push(position);
        }
        for own in &layout.columns {
            let alike = alike.get(&names::fold(&own.name)).map_or(&[][..], Vec::as_slice);
            let exact = alike.iter().find(|&&position| merged[position].column.name == own.name);
            // `X` and `x` may be two columns of one table, so a loose match must be clear from both sides.
            let is_clear =
                |position: usize| alike.len() == 1 && layout.get(&merged[position].column.name) == Some(own);
            match exact.or_else(|| alike.first().filter(|&&position| is_clear(position))) {
                Some(&position) => errors.extend(merged[position].add(i, own, layouts).err()),
                None => merged.push(Merged { column: own.clone(), found: vec![(i, own.clone())] }),
            }
        }
    }
    Error::all(errors)?;
    Error::all(merged.iter_mut().filter_map(|merged| merged.choose_unit(layouts).err()))?;
    Ok(merged)
}

impl Merged {
    fn add(&mut self, table: usize, own: &Column, layouts: &[Layout]) -> Result<()> {
        let (name, here) = (&self.column.name, layouts[table].called());
        if own.kind != ColumnKind::Empty
            && let Some((i, first)) = self.found.iter().find(|(_, column)| column.kind != ColumnKind::Empty)
            && first.kind != own.kind
        {
            let (there, holds) = (layouts[*i].called(), first.kind.contents());
            bail!("column `{name}` holds {holds} in {there}, but {} in {here}", own.kind.contents());
        }
        if let Some(unit) = &own.unit
            && let Some((i, first)) =
                self.found.iter().find_map(|(i, column)| Some((i, column.unit.as_ref()?)))
            && !unit.converts_to(first)
        {
            bail!("column `{name}` is in {first} in {}, but in {unit} in {here}", layouts[*i].called());
        }
        if self.column.kind == ColumnKind::Empty {
            self.column.kind = own.kind;
        }
        self.found.push((table, own.clone()));
        Ok(())
    }

    fn choose_unit(&mut self, layouts: &[Layout]) -> Result<()> {
        let called: Vec<String> = layouts.iter().map(Layout::called).collect();
        let found = self.found.iter().map(|(table, column)| (called[*table].as_str(), column));
        self.column.unit = units::common_unit(&self.column.name, found)?;
        Ok(())
    }
}

fn fit(part: &Table, origins: &[Origin], schema: &SchemaRef) -> Result<Table> {
    let arrays = origins.iter().zip(schema.fields()).map(|(origin, field)| match origin {
        Origin::Label(label) => Ok(vec![label.as_str(); part.rows()].into_array()),
        Origin::Column(name, conversion) => cells::store(part, name, *conversion, field.data_type()),
        Origin::Absent => Ok(new_null_array(field.data_type(), part.rows())),
    });
    let options = RecordBatchOptions::new().with_row_count(Some(part.rows()));
    Ok(RecordBatch::try_new_with_options(schema.clone(), arrays.collect::<Result<_>>()?, &options)?.into())
}
