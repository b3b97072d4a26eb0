//! `table.pivot`: from a row for each measurement to a column for each kind of measurement.

use std::collections::{HashMap, HashSet};

use pozzolan_sdk::Groups;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::aggregate::{Aggregate, Statistic};
use crate::grouping;
use crate::{cells, lineage, listed};

const MOST_COLUMNS: usize = 10_000;

/// Spreads one column over several, such as a column of strengths over one for each age.
///
/// The new columns come in the order of their first rows, and keep the unit of the values. Two rows for one cell
/// are an error unless `aggregate` says how to combine them. Rows with no name are left out, with a warning.
/// `table.unpivot` does the reverse.
///
/// The new columns are known only once the node has run, so `check` cannot check their use further on. There may
/// be 10,000 of them, and 100 million cells.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pivot {
    /// The column whose values name the new columns.
    names: ColumnName,
    /// The column whose values fill them.
    values: ColumnName,
    /// The columns that identify a row of the result. The default is all the others.
    by: Option<OneOrMany<ColumnName>>,
    /// How to combine several values for one cell, as in `table.group`.
    aggregate: Option<Statistic>,
    /// Stands before each new name. The default is nothing for words, and else the name of the values, as in
    /// `strength_28`.
    prefix: Option<String>,
    /// The column that gives each row's unit. The default is one named `unit`, where the values have none.
    units: Option<ColumnName>,
}

struct Resolved {
    names: Column,
    values: Column,
    units: Option<Column>,
    by: Vec<Column>,
}

impl Operator for Pivot {
    const NAME: &str = "table.pivot";
    const INPUTS: &[Port] = &[Port::table("data", "The long table.")];
    const OUTPUTS: &[Port] = &[Port::table("data", "The wide table.")];
    const EXAMPLE: &str = "\
uses: table.pivot
in: { data: tests }
with: { names: age, values: strength, aggregate: mean }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        self.resolve(plan);
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Resolved { names, values, units, by } = listed::resolved(task, |plan| self.resolve(plan))?;
        let (whole, host): (Table, _) = (task.input("data")?, task.host);
        let is_named = cells::filled(whole.array(&names.name)?);
        let named: Vec<usize> = (0..whole.rows()).filter(|&row| is_named[row]).collect();
        if named.len() < whole.rows() {
            let rows = names::count(whole.rows() - named.len(), "row");
            host.warn(format!("left out {rows} in which `{}` is empty", names.name));
        }
        let mut data = whole.take(&named)?;
        let keys = listed::names(&by);
        let rows = data.groups(&keys)?;
        let kinds = data.groups(std::slice::from_ref(&names.name))?;
        let (height, width) = (rows.firsts.len(), kinds.firsts.len());
        if width > MOST_COLUMNS || height * width > cells::MOST_CELLS {
            let limits = format!("the limits are {MOST_COLUMNS} columns and {} cells", cells::MOST_CELLS);
            let error =
                Error::new(format!("the result would have {height} rows of {width} columns, and {limits}"));
            return Err(error.help("`names` should be a column with few different values").at(at!("names")));
        }
        let labels = data.select([&names.name])?.take(&kinds.firsts)?;
        grouping::warn_of_near_labels(&labels, host)?;
        let prefix = match (&self.prefix, names.kind) {
            (Some(prefix), _) => prefix.clone(),
            (None, ColumnKind::Text) => String::new(),
            (None, _) => format!("{}_", values.name),
        };
        let heading =
            |label: Option<String>| values.renamed(format!("{prefix}{}", label.unwrap_or_default()));
        let mut columns: Vec<Column> = labels.texts_at(0)?.into_iter().map(heading).collect();
        if let Some(units) = &units {
            let numbers = adopt_units(&data, &values.name, &units.name, &kinds, &mut columns, host)?;
            data = data.with(&values, numbers);
        }

        let (mut cell_numbers, mut of_row) = (HashMap::new(), Vec::with_capacity(data.rows()));
        for (row, cell) in rows.of_row.iter().zip(&kinds.of_row).enumerate() {
            let next = cell_numbers.len();
            let number = *cell_numbers.entry((*cell.0, *cell.1)).or_insert(next);
            if number != next && self.aggregate.is_none() {
                let label = grouping::labels(&data, &[&keys[..], &[names.name]].concat(), &[row])?.concat();
                // Up to the first repeat, cells are numbered as the rows are.
                let (first, second) = (named[number] + 1, named[row] + 1);
                let error = Error::new(format!("rows {first} and {second} fill the same cell: {label}"));
                return Err(error
                    .help("combine them with `aggregate: mean`, or add a column to `by`")
                    .at(at!()));
            }
            of_row.push(number);
        }
        let mut filling = data.array(&values.name)?.clone();
        if let Some(statistic) = self.aggregate {
            let aggregate = Aggregate::of(statistic, &values, "")?;
            let mut tally = aggregate.start();
            tally.add(&data, &of_row, cell_numbers.len())?;
            filling = tally.finish()?;
            columns = columns.iter().map(|column| statistic.column(column)).collect::<Result<_>>()?;
        }
        let mut arrays = data.select(&keys)?.take(&rows.firsts)?.batch().columns().to_vec();
        for kind in 0..width {
            arrays.push(cells::gather(
                &filling,
                (0..height).map(|row| cell_numbers.get(&(row, kind)).copied()),
            )?);
            host.proceed()?;
        }
        let layout = Layout::new(by.iter().cloned().chain(columns));
        let mut seen = HashSet::new();
        if let Some(name) = layout.names().find(|name| !seen.insert(*name)) {
            return Err(Error::new(format!("two columns would be called `{name}`"))
                .help("set a `prefix`")
                .at(at!()));
        }
        let layout = lineage::inherit(layout, &whole.layout(), &lineage::unchanged(&by));
        Ok(vec![cells::assemble(&layout, height, arrays)?.into()])
    }
}

impl Pivot {
    fn resolve(&self, plan: &mut Plan) -> Option<Resolved> {
        let source = plan.layout("data")?;
        let names = plan.check(at!("names"), listed::comparable(&source, &self.names));
        let values = plan.check(at!("values"), source.column(&self.values).cloned());
        let by = (self.by.as_ref())
            .map(|by| listed::columns(by, at!("by"), plan, |name| listed::comparable(&source, name)));
        let units = self.units.as_ref().map(|name| plan.check(at!("units"), source.column(name).cloned()));
        let (names, values) = (names?, values?);
        let units = match units {
            Some(units) => {
                plan.check(at!("values"), source.number(&values.name))?;
                if let Some(unit) = values.shown_unit() {
                    plan.problem(at!("units"), Error::new(format!("`{}` is in {unit} already", values.name)));
                }
                Some(units?)
            }
            None if values.kind == ColumnKind::Number && values.unit.is_none() => {
                let is_free =
                    |own: &&Column| **own != names && !by.iter().flatten().flatten().any(|key| key == *own);
                source.get("unit").filter(|own| own.kind == ColumnKind::Text).filter(is_free).cloned()
            }
            None => None,
        };
        let is_used =
            |column: &Column| *column == names || *column == values || Some(column) == units.as_ref();
        let by = match by {
            Some(by) => by?,
            None => source.columns.iter().filter(|column| !is_used(column)).cloned().collect(),
        };
        if let Some(i) = by.iter().position(is_used) {
            let error =
                Error::new(format!("`{}` is spread over the new columns, and cannot stay", by[i].name));
            plan.problem(at!("by", i), error);
        }
        if let Some(statistic) = self.aggregate {
            plan.check(at!("aggregate"), statistic.column(&values));
        }
        Some(Resolved { names, values, units, by })
    }
}

/// Gives each new column the first unit among its rows, and returns the values in those units.
fn adopt_units(
    data: &Table,
    values: &str,
    units: &str,
    kinds: &Groups,
    columns: &mut [Column],
    host: Host,
) -> Result<Vec<f64>> {
    let (mut numbers, texts) = (data.numbers(values)?, data.texts(units)?);
    let units: Vec<(usize, Option<&str>)> =
        kinds.of_row.iter().copied().zip(texts.iter().map(Option::as_deref)).collect();
    for (kind, text) in &units {
        if columns[*kind].unit.is_none() {
            columns[*kind].unit = text.map(Unit::named);
        }
    }
    let mut conversions = HashMap::new();
    for (number, key) in numbers.iter_mut().zip(units).filter(|(number, _)| number.is_finite()) {
        let conversion = match conversions.get(&key) {
            Some(known) => *known,
            None => {
                let own = Column::number(&columns[key.0].name, key.1.map(Unit::named));
                let conversion = cells::announce(&own, &columns[key.0], " in some rows", host)?;
                *conversions.entry(key).or_insert(conversion)
            }
        };
        *number = conversion.map_or(*number, |conversion| conversion.apply(*number));
    }
    Ok(numbers)
}
