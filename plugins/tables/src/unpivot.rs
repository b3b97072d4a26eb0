//! `table.unpivot`: from a column for each kind of measurement to a row for each measurement.

use pozzolan_sdk::IntoArray;
use pozzolan_sdk::prelude::*;

use crate::{cells, lineage, listed};

/// Gathers several columns into one, with a row for each of their cells.
///
/// Columns whose units convert to each other are converted to the first one's. Others keep their numbers, and a
/// column `unit` then gives each row's unit, which `table.pivot` turns back into the columns' own. An empty cell
/// gives a row with an empty value. Each part of the result may have 100 million cells.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unpivot {
    /// The columns to gather. The default is every column of numbers that is not kept.
    columns: Option<OneOrMany<ColumnName>>,
    /// The columns to repeat in each row. The default is all that are not gathered.
    keep: Option<OneOrMany<ColumnName>>,
    /// What to call the column that holds the old columns' names.
    #[serde(default = "name")]
    names: ColumnName,
    /// What to call the column that holds their values.
    #[serde(default = "value")]
    values: ColumnName,
}

fn name() -> ColumnName {
    "name".into()
}

fn value() -> ColumnName {
    "value".into()
}

struct Resolved {
    gathered: Vec<Column>,
    kept: Vec<Column>,
    values: Column,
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

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![self.resolve(plan)?.layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Resolved { gathered, kept, values, lists_units, layout } =
            listed::resolved(task, |plan| self.resolve(plan))?;
        let (data, width): (Table, _) = (task.input("data")?, gathered.len());
        let rows = data.rows() * width;
        if rows.saturating_mul(layout.columns.len()) > cells::MOST_CELLS {
            let error =
                format!("the result would have {rows} rows, past the limit of {} cells", cells::MOST_CELLS);
            return Err(Error::new(error).help("gather or keep fewer columns"));
        }
        let announce =
            |own| if lists_units { Ok(None) } else { cells::announce(own, &values, "", task.host) };
        let conversions = gathered.iter().map(announce).collect::<Result<Vec<_>>>()?;
        let ways =
            gathered.iter().map(|own| Ok(data.array(&own.name)?.data_type())).collect::<Result<Vec<_>>>()?;
        let way = cells::storage(values.kind, ways, conversions.iter().any(Option::is_some));
        let pieces = gathered
            .iter()
            .zip(conversions)
            .map(|(own, change)| cells::store(&data, &own.name, change, &way));
        let all = cells::chain(&pieces.collect::<Result<Vec<_>>>()?)?;

        let mut arrays = Vec::new();
        for column in &kept {
            arrays.push(cells::gather(data.array(&column.name)?, (0..rows).map(|row| Some(row / width)))?);
        }
        let cycled = |each: Vec<Option<String>>| {
            cells::gather(&each.into_array(), (0..rows).map(|row| Some(row % width)))
        };
        arrays.push(cycled(gathered.iter().map(|own| Some(own.name.clone())).collect())?);
        arrays.push(cells::gather(&all, (0..rows).map(|row| Some(row % width * data.rows() + row / width)))?);
        if lists_units {
            arrays.push(cycled(gathered.iter().map(|own| own.shown_unit().map(Unit::to_string)).collect())?);
        }
        Ok(vec![cells::assemble(&layout, rows, arrays)?.into()])
    }
}

impl Unpivot {
    fn resolve(&self, plan: &mut Plan) -> Option<Resolved> {
        let source = plan.layout("data")?;
        let mut find = |names: &Option<OneOrMany<ColumnName>>, setting: &str| match names {
            Some(names) => listed::columns(names, at!(setting), plan, |name| source.column(name).cloned()),
            None => Some(Vec::new()),
        };
        let (gathered, kept) = (find(&self.columns, "columns"), find(&self.keep, "keep"));
        let (mut gathered, mut kept) = (gathered?, kept?);
        if self.columns.is_none() {
            let is_number = |own: &&Column| matches!(own.kind, ColumnKind::Number | ColumnKind::Empty);
            gathered
                .extend(source.columns.iter().filter(is_number).filter(|own| !kept.contains(own)).cloned());
        }
        if self.keep.is_none() {
            kept.extend(source.columns.iter().filter(|own| !gathered.contains(own)).cloned());
        }
        let mut filled = gathered.iter().filter(|own| own.kind != ColumnKind::Empty);
        let Some(first) = filled.next().or(gathered.first()) else {
            plan.problem(at!("columns"), Error::new("there is no column to gather"));
            return None;
        };
        if let Some(other) = filled.find(|own| own.kind != first.kind) {
            let [a, b] = [first, other].map(|own| format!("`{}` holds {}", own.name, own.kind.contents()));
            plan.problem(at!("columns"), Error::new(format!("{a} and {b}, which cannot share a column")));
        }
        let is_like_first = |column: &Column| match (&column.unit, &first.unit) {
            (Some(unit), Some(first)) => unit.converts_to(first),
            _ => column.shown_unit() == first.shown_unit() || column.kind == ColumnKind::Empty,
        };
        let lists_units = !gathered.iter().all(is_like_first);
        let unit = first.unit.clone().filter(|_| !lists_units);
        let values = Column { unit, ..Column::new(&self.values.0, first.kind) };
        let mut layout = Layout::new(kept.clone());
        for (setting, column) in [("names", Column::text(&self.names.0)), ("values", values.clone())] {
            if layout.names().any(|name| name == column.name) {
                let error = Error::new(format!("there is a column `{}` already", column.name));
                plan.problem(at!(setting), error.help(format!("give another name under `{setting}`")));
            }
            layout = layout.with(column);
        }
        if lists_units {
            layout.columns.push(Column::text(layout.free_name("unit")));
        }
        let layout = lineage::inherit(layout, &source, &lineage::unchanged(&kept));
        Some(Resolved { gathered, kept, values, lists_units, layout })
    }
}
