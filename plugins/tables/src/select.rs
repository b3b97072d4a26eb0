//! Implements `table.select`, which gives some of a table's columns, under other names and in other units.

use std::collections::HashSet;

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::UnitText;
use pozzolan_sdk::{IntoArray, Place, names, units};

use crate::lineage::{self, Renames};
use crate::settings::{self, any_column, listed_columns};
use crate::{arrays, conversion};

/// Picks, drops and renames columns, and converts their units.
///
/// A unit after a name, as in `strength [MPa]`, converts the column, or declares its unit where it has none.
/// That also makes numbers of text such as `07`. Inside `[ ]` or `{ }`, YAML needs quotes round such a name.
/// `columns` and `units` may call a column by its old name or its new one.
///
/// A dataset stays one unless a column that it uses is dropped, renamed or converted. The ends of an interval
/// and a measured value still belong to their prediction after a rename.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Select {
    /// The columns to keep, in this order. The default is all.
    columns: Option<OneOrMany<ColumnName>>,
    /// The columns to leave out.
    #[serde(default)]
    drop: OneOrMany<ColumnName>,
    /// New names, as `{ old: new }`.
    #[serde(default)]
    rename: IndexMap<String, ColumnName>,
    /// Units to convert to, or to declare, as `{ strength: MPa }`.
    #[serde(default)]
    units: IndexMap<String, UnitText>,
}

/// The columns of the result.
struct Selection {
    /// The position of each in the input.
    positions: Vec<usize>,
    layout: Layout,
}

impl Operator for Select {
    const NAME: &str = "table.select";
    const INPUTS: &[Port] = &[Port::table("data", "The table.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table("data", "The columns that are kept.")];
    const EXAMPLE: &str = "\
uses: table.select
in: { data: tests }
with:
  columns: [cement, water, age, 'strength [psi]']
  rename: { strength: fc }
  units: { age: h }";
    const EXAMPLE_RESULT: &str = "\
        cement [kg/m3],water [kg/m3],age [h],fc [psi]\n\
        540,162,672,11602\n\
        540,162,672,8976\n\
        … 1030 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![self.resolve(plan)?.layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Selection { positions, layout } = settings::resolve_for_task(task, |plan| self.resolve(plan))?;
        let data: Table = task.input("data")?;
        let source = data.layout();
        lineage::note_lost_dataset(&source, &layout, task.host);
        let mut values = Vec::new();
        for (position, new) in positions.into_iter().zip(&layout.columns) {
            let old = &source.columns[position];
            let converted = converted_values(&data, old, new, task.host)?;
            values.push(converted.unwrap_or_else(|| data.batch().column(position).clone()));
        }
        Ok(vec![arrays::assemble(&layout, data.rows(), values)?.into()])
    }
}

impl Select {
    fn resolve(&self, plan: &mut Plan) -> Option<Selection> {
        // The units can be checked even where the table's columns are not known yet.
        let mut wanted_units = Vec::new();
        for (name, text) in &self.units {
            if let Some(unit) = plan.check(at!("units", name), Unit::from_setting(text)) {
                wanted_units.push((name, unit));
            }
        }
        let source = plan.layout("data")?;
        let mut editor = ColumnEditor { source: &source, edited: source.clone(), edits: Vec::new() };
        for (old, heading) in &self.rename {
            editor.apply_rename(old, heading, plan);
        }
        for (name, unit) in wanted_units {
            editor.apply_unit(name, unit, plan);
        }
        let picked = match &self.columns {
            Some(headings) => editor.pick_all(headings, plan),
            None => Some((0..source.columns.len()).collect()),
        };
        let dropped = listed_columns(&self.drop, at!("drop"), &source, any_column, plan)?;
        let mut positions = picked?;
        positions.retain(|&position| !dropped.contains(&source.columns[position]));
        if positions.is_empty() && !source.columns.is_empty() {
            plan.problem(at!(), Error::new("no column is left"));
        }
        editor.check_edits(&positions, plan);
        let layout = plan.check(Place::port("data"), editor.layout_of(&positions))?;
        Some(Selection { positions, layout })
    }
}

/// Applies the settings to the input's columns, which keep their positions meanwhile.
struct ColumnEditor<'a> {
    source: &'a Layout,
    edited: Layout,
    edits: Vec<Edit>,
}

/// An entry under `rename` or `units`, with the position of the column that it changes.
struct Edit {
    place: Place,
    position: usize,
}

impl ColumnEditor<'_> {
    /// Applies one entry of `rename`. A unit may follow the new name.
    fn apply_rename(&mut self, old: &str, heading: &str, plan: &mut Plan) {
        let place = at!("rename", old);
        let Some(position) = plan.check(place.clone().key(), self.position_in_source(old)) else { return };
        let (name, unit) = units::split_heading(heading);
        if name.is_empty() {
            plan.problem(place.clone(), Error::new("a column needs a name"));
        }
        self.edited.columns[position].name = name;
        if let Some(unit) = unit {
            plan.check(place.clone(), self.set_unit(position, unit));
        }
        self.edits.push(Edit { place, position });
    }

    /// Applies one entry of `units`.
    fn apply_unit(&mut self, name: &str, unit: Unit, plan: &mut Plan) {
        let place = at!("units", name);
        let Some(position) = plan.check(place.clone().key(), self.position(name)) else { return };
        plan.check(place.clone(), self.set_unit(position, unit));
        self.edits.push(Edit { place, position });
    }

    /// The positions of the columns under `columns`, or `None` if any of them cannot be had.
    fn pick_all(&mut self, headings: &OneOrMany<ColumnName>, plan: &mut Plan) -> Option<Vec<usize>> {
        let mut positions = Vec::new();
        let mut is_complete = true;
        for (place, heading) in headings.placed(at!("columns")) {
            match plan.check(place.clone(), self.pick(heading)) {
                Some(position) if positions.contains(&position) => {
                    plan.problem(place, settings::listed_twice(heading));
                }
                Some(position) => positions.push(position),
                None => is_complete = false,
            }
        }
        if is_complete { Some(positions) } else { None }
    }

    /// Finds a column by a name that a unit may follow, and gives it that unit.
    fn pick(&mut self, heading: &str) -> Result<usize> {
        if let Ok(position) = self.position(heading) {
            return Ok(position);
        }
        let (name, unit) = units::split_heading(heading);
        let position = self.position(&name)?;
        if let Some(unit) = unit {
            self.set_unit(position, unit)?;
        }
        Ok(position)
    }

    /// A column's position, by its old name or its new one. An exact name comes before a loose one.
    fn position(&self, name: &str) -> Result<usize> {
        let exact = |layout: &Layout| layout.names().position(|known| known == name);
        let loose = |layout: &Layout| names::position(name, layout.names());
        match exact(self.source).or(exact(&self.edited)).or(loose(self.source)).or(loose(&self.edited)) {
            Some(position) => Ok(position),
            None => self.position_in_source(name),
        }
    }

    fn position_in_source(&self, name: &str) -> Result<usize> {
        // Looking the column up first gives the error that suggests the name that was meant.
        self.source.column(name)?;
        Ok(self.source.position(name).unwrap_or_default())
    }

    fn set_unit(&mut self, position: usize, unit: Unit) -> Result<()> {
        let old = &self.source.columns[position];
        let new = &mut self.edited.columns[position];
        match old.kind {
            ColumnKind::Text => new.kind = ColumnKind::Number,
            ColumnKind::Number | ColumnKind::Empty => {}
            kind => bail!("column `{}` holds {}, and only numbers have a unit", old.name, kind.contents()),
        }
        if let Some(asked_before) = &new.unit
            && new.unit != old.unit
            && *asked_before != unit
        {
            bail!("column `{}` is asked for in both {asked_before} and {unit}", old.name);
        }
        let wanted = Column::number("", Some(unit));
        conversion::between(&before_conversion(old, &wanted), &wanted)?;
        new.unit = wanted.unit;
        // A column that has one unit no longer takes each row's from another column.
        new.row_units = None;
        Ok(())
    }

    /// Notes each edit of a column that is not `kept`, and each rename that makes two names the same.
    fn check_edits(&self, kept: &[usize], plan: &mut Plan) {
        let mut checked = HashSet::new();
        for Edit { place, position } in &self.edits {
            if !checked.insert(position) {
                continue;
            }
            let old = &self.source.columns[*position].name;
            let new = &self.edited.columns[*position].name;
            let namesakes = kept.iter().filter(|&&other| self.edited.columns[other].name == *new).count();
            if !kept.contains(position) {
                let error = Error::new(format!("`{old}` is not among the columns that are kept"));
                plan.problem(place.clone().key(), error);
            } else if old != new && namesakes > 1 {
                plan.problem(place.clone(), Error::new(format!("two columns would be called `{new}`")));
            }
        }
    }

    /// The layout of the `kept` columns, whose roles and annotations follow the new names.
    fn layout_of(&self, kept: &[usize]) -> Result<Layout> {
        let mut renames = Renames::default();
        for &position in kept {
            renames.insert(&self.source.columns[position].name, &self.edited.columns[position].name);
        }
        let columns = kept.iter().map(|&position| renames.follow(&self.edited.columns[position])).collect();
        lineage::with_same_rows(columns, self.source, &renames)
    }
}

/// The `old` column as it is taken when it becomes the `new` one. An empirical law may have made a stress of
/// a plain ratio, so a ratio that does not convert to the new unit counts as having none, and is declared to
/// be in it.
fn before_conversion(old: &Column, new: &Column) -> Column {
    let cannot_convert = new.unit.as_ref().is_some_and(|unit| !unit.converts_to(&Unit::ONE));
    if old.unit == Some(Unit::ONE) && cannot_convert {
        Column { unit: None, ..old.clone() }
    } else {
        old.clone()
    }
}

/// The values of the `old` column as those of the `new` one, or `None` if they stay as they are.
fn converted_values(data: &Table, old: &Column, new: &Column, host: Host) -> Result<Option<ArrayRef>> {
    let conversion = conversion::announced(&before_conversion(old, new), new, "", host)?;
    let numbers = match (old.kind, new.kind) {
        (ColumnKind::Text, ColumnKind::Number) => parse_numbers(data, &old.name)?,
        (ColumnKind::Number, _) if conversion.is_some() => data.numbers(&old.name)?,
        _ => return Ok(None),
    };
    Ok(Some(match conversion {
        Some(conversion) => conversion.apply_all(numbers).into_array(),
        None => numbers.into_array(),
    }))
}

/// Reads a column of text, such as `07`, as numbers.
fn parse_numbers(data: &Table, name: &str) -> Result<Vec<f64>> {
    let mut numbers = Vec::with_capacity(data.rows());
    for (row, cell) in data.texts(name)?.into_iter().enumerate() {
        let Some(text) = cell else {
            numbers.push(f64::NAN);
            continue;
        };
        match text.parse::<f64>() {
            Ok(number) if number.is_finite() => numbers.push(number),
            _ => bail!("column `{name}` has `{text}` in row {}, and only numbers have a unit", row + 1),
        }
    }
    Ok(numbers)
}
