//! Implements `table.unpivot`, which turns a wide table, with a column for each kind of measurement, into a
//! long one, with a row for each measurement.

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, Place, RowUnits, units};

use crate::arrays::{self, column_of};
use crate::conversion;
use crate::lineage::{self, Renames};
use crate::settings::{self, any_column, listed_columns};

/// Gathers several columns into one, with a row for each of their cells.
///
/// Columns whose units convert to each other are converted to the first one's. Others keep their numbers, and
/// a column `unit` then gives each row's unit, which `table.pivot` turns back into the columns' own. An empty
/// cell gives a row with an empty value. Each part of the result may have 100 million cells.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unpivot {
    /// The columns to gather. The default is every column of numbers that is not kept.
    columns: Option<OneOrMany<ColumnName>>,
    /// The columns to repeat in each row. The default is all that are not gathered.
    keep: Option<OneOrMany<ColumnName>>,
    /// What to call the column that holds the old columns' names.
    #[serde(default = "default_names")]
    names: ColumnName,
    /// What to call the column that holds their values. With a unit, as in `strength [MPa]`, they are
    /// converted to that.
    #[serde(default = "default_values")]
    values: ColumnName,
}

fn default_names() -> ColumnName {
    "name".into()
}

fn default_values() -> ColumnName {
    "value".into()
}

/// The part that each column of the wide table plays, and the columns of the result.
struct WideColumns {
    gathered: Vec<Column>,
    kept: Vec<Column>,
    /// The column of the result that takes the gathered values.
    values: Column,
    /// Whether the gathered columns have no common unit, so that a last column gives each row's.
    lists_units: bool,
    layout: Layout,
}

impl Operator for Unpivot {
    const NAME: &str = "table.unpivot";
    const INPUTS: &[Port] = &[Port::table("data", "The wide table.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table("data", "The long table.")];
    const EXAMPLE: &str = "\
uses: table.unpivot
in: { data: tests }
with: { columns: [cement, slag, fly_ash], names: binder, values: content }";
    const EXAMPLE_RESULT: &str = "\
        strength [MPa],binder,content [kg/m3]\n\
        79.99,cement,540\n\
        79.99,slag,0\n\
        … 3090 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![self.resolve(plan)?.layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let wide = settings::resolve_for_task(task, |plan| self.resolve(plan))?;
        let data: Table = task.input("data")?;
        let width = wide.gathered.len();
        let rows = data.rows() * width;
        if rows.saturating_mul(wide.layout.columns.len()) > arrays::MOST_CELLS {
            let limit = arrays::MOST_CELLS;
            let error =
                Error::new(format!("the result would have {rows} rows, past the limit of {limit} cells"));
            return Err(error.help("gather or keep fewer columns"));
        }
        let column_after_column = wide.concat_gathered(&data, task.host)?;

        // Each row of the input gives a run of rows, one for each gathered column.
        let input_row = |row: usize| row / width;
        let input_column = |row: usize| row % width;
        let by_input_column =
            |values: ArrayRef| arrays::gather(&values, (0..rows).map(input_column).map(Some));
        let mut values = Vec::new();
        for column in &wide.kept {
            values.push(arrays::gather(data.array(&column.name)?, (0..rows).map(input_row).map(Some))?);
        }
        values.push(by_input_column(settings::names_of(&wide.gathered).into_array())?);
        let cells = (0..rows).map(|row| Some(input_column(row) * data.rows() + input_row(row)));
        values.push(arrays::gather(&column_after_column, cells)?);
        if wide.lists_units {
            let units = column_of(&wide.gathered, |column| column.shown_unit().map(Unit::to_string));
            values.push(by_input_column(units.into_array())?);
        }
        Ok(vec![arrays::assemble(&wide.layout, rows, values)?.into()])
    }
}

impl Unpivot {
    fn resolve(&self, plan: &mut Plan) -> Option<WideColumns> {
        let source = plan.layout("data")?;
        let (gathered, kept) = self.gathered_and_kept(&source, plan)?;
        let first = first_of_one_kind(&gathered, plan)?;
        let (name, wanted_unit) = units::split_heading(&self.values);
        let lists_units = wanted_unit.is_none() && !gathered.iter().all(|column| fits_unit_of(column, first));
        let mut values = Column::new(name, first.kind);
        if !lists_units {
            values.unit = first.unit.clone();
            values.row_units = shared_row_units(&gathered, first);
        }
        if let Some(unit) = wanted_unit {
            plan.check(at!("values"), check_conversion(&gathered, &unit))?;
            values.unit = Some(unit);
        }

        let surviving = Renames::keeping(&kept);
        let mut layout = Layout::new(surviving.follow_all(&kept));
        let names = Column::text(self.names.to_string());
        for (setting, column) in [("names", names), ("values", surviving.follow(&values))] {
            if layout.names().any(|name| name == column.name) {
                let error = Error::new(format!("there is a column `{}` already", column.name));
                plan.problem(at!(setting), error.help(format!("give another name under `{setting}`")));
            }
            layout = layout.with(column);
        }
        if lists_units {
            let units = layout.free_name("unit");
            layout = layout.with(values.clone().with_units_in(&units)).with(Column::text(units));
        }
        let layout = plan.check(Place::port("data"), lineage::inherit(layout, &source, &surviving))?;
        Some(WideColumns { gathered, kept, values, lists_units, layout })
    }

    /// The columns under `columns` and those under `keep`. Each setting's default depends on the other.
    fn gathered_and_kept(&self, source: &Layout, plan: &mut Plan) -> Option<(Vec<Column>, Vec<Column>)> {
        let mut listed = |names: &Option<OneOrMany<ColumnName>>, setting: Place| match names {
            Some(names) => listed_columns(names, setting, source, any_column, plan),
            None => Some(Vec::new()),
        };
        // Both are looked up before a failure ends this, so that all mistakes are noted at once.
        let gathered = listed(&self.columns, at!("columns"));
        let mut kept = listed(&self.keep, at!("keep"))?;
        let mut gathered = gathered?;
        if self.columns.is_none() {
            let is_numeric = |column: &&Column| matches!(column.kind, ColumnKind::Number | ColumnKind::Empty);
            gathered.extend(
                source.columns.iter().filter(is_numeric).filter(|column| !kept.contains(column)).cloned(),
            );
        }
        if self.keep.is_none() {
            kept.extend(source.columns.iter().filter(|column| !gathered.contains(column)).cloned());
        }
        Some((gathered, kept))
    }
}

impl WideColumns {
    /// The values of the gathered columns, one column after the other, in one type and if possible in one
    /// unit.
    fn concat_gathered(&self, data: &Table, host: Host) -> Result<ArrayRef> {
        let mut conversions = vec![None; self.gathered.len()];
        let mut types = Vec::new();
        for (column, conversion) in self.gathered.iter().zip(&mut conversions) {
            if !self.lists_units {
                *conversion = conversion::announced(column, &self.values, "", host)?;
            }
            types.push(data.array(&column.name)?.data_type());
        }
        let data_type = arrays::common_type(self.values.kind, types, conversions.iter().any(Option::is_some));
        let mut pieces = Vec::new();
        for (column, conversion) in self.gathered.iter().zip(conversions) {
            pieces.push(arrays::cast(data, &column.name, conversion, &data_type)?);
        }
        arrays::concat(&pieces)
    }
}

/// The first gathered column that has values, which gives the result its kind and its unit. A problem is
/// noted if another holds something else.
fn first_of_one_kind<'a>(gathered: &'a [Column], plan: &mut Plan) -> Option<&'a Column> {
    let mut with_values = gathered.iter().filter(|column| column.kind != ColumnKind::Empty);
    let Some(first) = with_values.next().or(gathered.first()) else {
        plan.problem(at!("columns"), Error::new("there is no column to gather"));
        return None;
    };
    if let Some(other) = with_values.find(|column| column.kind != first.kind) {
        let describe = |column: &Column| format!("`{}` holds {}", column.name, column.kind.contents());
        let conflict = format!("{} and {}, which cannot share a column", describe(first), describe(other));
        plan.problem(at!("columns"), Error::new(conflict));
    }
    Some(first)
}

/// Checks that all gathered columns can be given in a unit. One that has none is taken to be in it.
fn check_conversion(gathered: &[Column], unit: &Unit) -> Result<()> {
    for column in gathered {
        let has_numbers = matches!(column.kind, ColumnKind::Number | ColumnKind::Empty);
        let converts = column.unit.as_ref().is_none_or(|written| written.converts_to(unit));
        if !has_numbers || !converts || column.row_units.is_some() {
            bail!("`{}` cannot be given in {unit}", column.name);
        }
    }
    Ok(())
}

/// Whether a column's values can be given in the unit of the `first`, or like it need none.
fn fits_unit_of(column: &Column, first: &Column) -> bool {
    match (&column.unit, &first.unit) {
        (Some(unit), Some(first_unit)) => unit.converts_to(first_unit),
        _ => column.shown_unit() == first.shown_unit() || column.kind == ColumnKind::Empty,
    }
}

/// The row units that all gathered columns with values share, as `rmse` and `mae` do, but not `rmse` and
/// `r2`.
fn shared_row_units(gathered: &[Column], first: &Column) -> Option<RowUnits> {
    let agrees = |column: &Column| column.row_units == first.row_units || column.kind == ColumnKind::Empty;
    if gathered.iter().all(agrees) { first.row_units.clone() } else { None }
}
