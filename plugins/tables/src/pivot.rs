//! Implements `table.pivot`, which turns a long table, with a row for each measurement, into a wide one, with
//! a column for each kind of measurement.

use std::collections::{HashMap, HashSet};

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, RowUnits, names};

use crate::aggregate::{Accumulator, Aggregate, Statistic};
use crate::lineage::{self, Renames};
use crate::settings::{self, any_column, key_column, listed_columns};
use crate::{arrays, conversion, messages};

/// More new columns than this come from a column of measurements that was taken for one of names.
const MOST_COLUMNS: usize = 10_000;

/// Spreads one column over several, such as a column of strengths over one for each age.
///
/// The new columns come in the order of their first rows, and keep the unit of the values. Two rows for one
/// cell are an error unless `aggregate` says how to combine them. Rows with no name are left out, with a
/// warning. `table.unpivot` does the reverse.
///
/// The new columns are known only once the node has run, so `check` cannot check their use further on. There
/// may be 10,000 of them, and 100 million cells.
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
    /// The column that gives each row's unit. Where the values have none, the default is the one that their
    /// table names for them, as a table of scores does, or else one named `unit`.
    units: Option<ColumnName>,
}

/// The part that each column of the long table plays.
struct LongColumns {
    names: Column,
    values: Column,
    /// Where each value's unit stands, if those are to become the units of the new columns.
    units: Option<RowUnits>,
    keys: Vec<Column>,
}

/// Where the rows of the long table go in the wide one.
struct Placement {
    /// The groups of rows that go into one row.
    rows: Groups,
    /// The groups of rows that go into one new column.
    columns: Groups,
    /// The cells that get a value, by row and new column. They are numbered in the order of their first rows.
    cell_numbers: HashMap<(usize, usize), usize>,
    cell_of_row: Vec<usize>,
}

impl Operator for Pivot {
    const NAME: &str = "table.pivot";
    const INPUTS: &[Port] = &[Port::table("data", "The long table.").traced()];
    const OUTPUTS: &[Port] = &[Port::table("data", "The wide table.")];
    const EXAMPLE: &str = "\
uses: table.pivot
in: { data: tests }
with: { names: age, values: strength, aggregate: mean }";
    const EXAMPLE_RESULT: &str = "\
        cement [kg/m3],water [kg/m3],strength_7 [MPa],strength_28 [MPa],strength_90 [MPa]\n\
        540,162,,79.99,\n\
        … 427 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        // The settings can be checked, but the new columns depend on the values.
        self.resolve(plan);
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let long = settings::resolve_for_task(task, |plan| self.resolve(plan))?;
        let (input, origins) = Origins::take_from(task.input("data")?);
        let named_rows = rows_with_name(&input, &long.names, task.host)?;
        let mut data = input.take(&named_rows)?;
        let placement = Placement::new(&data, &long)?;
        let mut new_columns = self.new_columns(&data, &long, &placement, task.host)?;
        if let Some(units) = &long.units {
            let numbers = adopt_units(&data, &long.values, units, &placement, &mut new_columns, task.host)?;
            data = data.with(&long.values, numbers);
        }

        let cell_values = match self.aggregate {
            Some(statistic) => {
                for column in &mut new_columns {
                    *column = statistic.result_column(column)?;
                }
                placement.aggregate(statistic, &data, &long.values)?
            }
            None => {
                placement.refuse_shared_cells(&data, &long, &named_rows, &origins)?;
                data.array(&long.values.name)?.clone()
            }
        };
        let key_values = data.select(settings::names_of(&long.keys))?.take(&placement.rows.firsts)?;
        let mut values = key_values.batch().columns().to_vec();
        for column in 0..new_columns.len() {
            let cells = (0..key_values.rows()).map(|row| placement.cell_numbers.get(&(row, column)).copied());
            values.push(arrays::gather(&cell_values, cells)?);
            task.host.proceed()?;
        }
        let layout = wide_layout(&input.layout(), &long.keys, &new_columns)?;
        Ok(vec![arrays::assemble(&layout, key_values.rows(), values)?.into()])
    }
}

impl Pivot {
    fn resolve(&self, plan: &mut Plan) -> Option<LongColumns> {
        // Every setting is looked up before any failure ends this, so that all mistakes are noted at once.
        let source = plan.layout("data")?;
        let names = plan.check(at!("names"), key_column(&source, &self.names));
        let values = plan.check(at!("values"), any_column(&source, &self.values));
        let listed_keys = match &self.by {
            Some(by) => listed_columns(by, at!("by"), &source, key_column, plan),
            None => Some(Vec::new()),
        };
        let listed_units =
            self.units.as_ref().map(|name| plan.check(at!("units"), any_column(&source, name)));
        let names = names?;
        let values = values?;

        let units = match listed_units {
            Some(column) => {
                plan.check(at!("values"), source.number(&values.name))?;
                if let Some(unit) = values.shown_unit() {
                    plan.problem(at!("units"), Error::new(format!("`{}` is in {unit} already", values.name)));
                }
                Some(units_in(column?.name, &values))
            }
            None => default_units(&source, &values, &names, listed_keys.as_deref()?),
        };
        let is_spread = |column: &Column| {
            *column == names
                || *column == values
                || units.as_ref().is_some_and(|units| units.column == column.name)
        };
        let mut keys = listed_keys?;
        if self.by.is_none() {
            keys.extend(source.columns.iter().filter(|column| !is_spread(column)).cloned());
        }
        if let Some(i) = keys.iter().position(is_spread) {
            let error =
                Error::new(format!("`{}` is spread over the new columns, and cannot stay", keys[i].name));
            plan.problem(at!("by", i), error);
        }
        if let Some(statistic) = self.aggregate {
            plan.check(at!("aggregate"), statistic.result_column(&values));
        }
        Some(LongColumns { names, values, units, keys })
    }

    /// The new columns, each like the column of values but for its name. They have no role.
    fn new_columns(
        &self,
        data: &Table,
        long: &LongColumns,
        placement: &Placement,
        host: Host,
    ) -> Result<Vec<Column>> {
        let labels = data.select([&long.names.name])?.take(&placement.columns.firsts)?;
        messages::warn_of_similar_labels(&labels, host)?;
        let prefix = match &self.prefix {
            Some(prefix) => prefix.clone(),
            None if long.names.kind == ColumnKind::Text => String::new(),
            None => format!("{}_", long.values.name),
        };
        let column =
            |label: Option<String>| long.values.renamed(format!("{prefix}{}", label.unwrap_or_default()));
        Ok(labels.texts_at(0)?.into_iter().map(column).collect())
    }
}

/// Takes the units of the `values` from a column. They are its squares only if the values themselves say so.
fn units_in(column: String, values: &Column) -> RowUnits {
    let is_squared =
        values.row_units.as_ref().is_some_and(|units| units.column == column && units.is_squared);
    RowUnits { column, is_squared }
}

/// Where numbers without a unit have their rows' units, unless that column has another part to play. A sheet
/// has no metadata to say so, and there the column must be called `unit`.
fn default_units(source: &Layout, values: &Column, names: &Column, keys: &[Column]) -> Option<RowUnits> {
    if values.kind != ColumnKind::Number || values.unit.is_some() {
        return None;
    }
    let column = source.get(values.row_units.as_ref().map_or("unit", |units| &units.column))?;
    if column.kind != ColumnKind::Text || column == names || keys.contains(column) {
        return None;
    }
    Some(units_in(column.name.clone(), values))
}

/// The rows that have a value in the column of names. The user is warned of the others.
fn rows_with_name(table: &Table, names: &Column, host: Host) -> Result<Vec<usize>> {
    let is_named = arrays::filled(table.array(&names.name)?);
    let rows: Vec<usize> = (0..table.rows()).filter(|&row| is_named[row]).collect();
    if rows.len() < table.rows() {
        let unnamed = names::count(table.rows() - rows.len(), "row");
        host.warn(format!("left out {unnamed} in which `{}` is empty", names.name));
    }
    Ok(rows)
}

impl Placement {
    /// Fails if the wide table would be too large.
    fn new(data: &Table, long: &LongColumns) -> Result<Self> {
        let rows = data.groups(&settings::names_of(&long.keys))?;
        let columns = data.groups(&[&long.names.name])?;
        let height = rows.firsts.len();
        let width = columns.firsts.len();
        if width > MOST_COLUMNS || height * width > arrays::MOST_CELLS {
            let error = Error::new(format!(
                "the result would have {height} rows of {width} columns, \
                 and the limits are {MOST_COLUMNS} columns and {} cells",
                arrays::MOST_CELLS
            ));
            return Err(error.help("`names` should be a column with few different values").at(at!("names")));
        }
        let mut cell_numbers = HashMap::new();
        let mut cell_of_row = Vec::with_capacity(data.rows());
        for (&row, &column) in rows.of_row.iter().zip(&columns.of_row) {
            let unused = cell_numbers.len();
            cell_of_row.push(*cell_numbers.entry((row, column)).or_insert(unused));
        }
        Ok(Self { rows, columns, cell_numbers, cell_of_row })
    }

    /// Fails if two rows go into one cell. `input_rows` gives each row's position in the table as the user
    /// knows it.
    fn refuse_shared_cells(
        &self,
        data: &Table,
        long: &LongColumns,
        input_rows: &[usize],
        origins: &Origins,
    ) -> Result<()> {
        // Up to the first repeat, the cells are numbered as the rows are.
        let Some(row) = (0..data.rows()).find(|&row| self.cell_of_row[row] != row) else { return Ok(()) };
        let places = origins.describe(&[input_rows[self.cell_of_row[row]], input_rows[row]]);
        let mut key = settings::names_of(&long.keys);
        key.push(long.names.name.clone());
        let label = messages::key_labels(data, &key, &[row])?.concat();
        let error = Error::new(format!("{places}: two rows fill the cell of {label}"));
        Err(error.help("combine them with `aggregate: mean`, or add a column to `by`").at(at!()))
    }

    /// The statistic of the values in each cell.
    fn aggregate(&self, statistic: Statistic, data: &Table, values: &Column) -> Result<ArrayRef> {
        let aggregate = Aggregate::of_column(statistic, values, &values.name)?;
        let mut accumulator = Accumulator::new(&aggregate);
        accumulator.add(data, &self.cell_of_row, self.cell_numbers.len())?;
        accumulator.finish()
    }
}

/// Gives each new column the first unit among its rows, and returns the values in those units.
fn adopt_units(
    data: &Table,
    values: &Column,
    units: &RowUnits,
    placement: &Placement,
    new_columns: &mut [Column],
    host: Host,
) -> Result<Vec<f64>> {
    let unit_texts = data.texts(&units.column)?;
    let parse = |text: &Option<String>| {
        let unit = Unit::named(text.as_deref()?);
        if units.is_squared { unit.power(2.0) } else { Some(unit) }
    };
    let column_of_row = &placement.columns.of_row;
    for (&position, text) in column_of_row.iter().zip(&unit_texts) {
        let column = &mut new_columns[position];
        column.row_units = None;
        if column.unit.is_none() {
            column.unit = parse(text);
        }
    }

    let mut numbers = data.numbers(&values.name)?;
    // Each conversion is found, and reported, once for its column.
    let mut conversions = HashMap::new();
    for (row, number) in numbers.iter_mut().enumerate().filter(|(_, number)| number.is_finite()) {
        let key = (column_of_row[row], &unit_texts[row]);
        let conversion = match conversions.get(&key) {
            Some(known) => *known,
            None => {
                let column = &new_columns[column_of_row[row]];
                let in_row = Column::number(&column.name, parse(&unit_texts[row]));
                let conversion = conversion::announced(&in_row, column, " in some rows", host)?;
                conversions.insert(key, conversion);
                conversion
            }
        };
        if let Some(conversion) = conversion {
            *number = conversion.apply(*number);
        }
    }
    Ok(numbers)
}

/// The keys and the new columns, with what is still true of them now that only the keys of `source` are left.
fn wide_layout(source: &Layout, keys: &[Column], new_columns: &[Column]) -> Result<Layout> {
    let kept = Renames::keeping(keys);
    let layout = Layout::new(keys.iter().chain(new_columns).map(|column| kept.follow(column)));
    let mut taken = HashSet::new();
    if let Some(name) = layout.names().find(|name| !taken.insert(*name)) {
        let error = Error::new(format!("two columns would be called `{name}`"));
        return Err(error.help("set a `prefix`").at(at!()));
    }
    lineage::inherit(layout, source, &kept)
}
