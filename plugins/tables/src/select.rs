//! `table.select`: some of a table's columns, under other names and in other units.

use std::collections::HashSet;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::UnitText;
use pozzolan_sdk::{IntoArray, Place, units};

use crate::{cells, lineage, listed};

/// Picks, drops and renames columns, and converts their units.
///
/// A unit after a name, as in `strength [MPa]`, converts the column, or declares its unit where it has none.
/// That also makes numbers of text such as `07`.
/// Inside `[ ]` or `{ }`, YAML needs quotes round such a name. `columns` and `units` may call a column by its old
/// name or its new one.
///
/// A dataset stays one unless a column with a role is dropped, renamed or converted.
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

struct Resolved {
    /// The position in the input of each column of the result.
    positions: Vec<usize>,
    layout: Layout,
}

/// The input's columns while the settings are applied to them.
struct Draft<'a> {
    source: &'a Layout,
    changed: Layout,
}

impl Draft<'_> {
    /// A column's position, by its old name or its new one. An exact name comes before a loose one.
    fn find(&self, name: &str) -> Result<usize> {
        let exact = |layout: &Layout| layout.names().position(|known| known == name);
        let loose = |layout: &Layout| pozzolan_sdk::names::position(name, layout.names());
        let found =
            exact(self.source).or(exact(&self.changed)).or(loose(self.source)).or(loose(&self.changed));
        found.or_else(|| self.source.position(name)).map_or_else(|| self.source.column(name).map(|_| 0), Ok)
    }

    /// Like `find`, for a name that a unit may follow.
    fn pick(&mut self, heading: &str) -> Result<usize> {
        self.find(heading).or_else(|_| {
            let (name, unit) = units::split_heading(heading);
            let position = self.find(&name)?;
            unit.map_or(Ok(()), |unit| self.convert(position, unit)).map(|()| position)
        })
    }

    fn convert(&mut self, position: usize, unit: Unit) -> Result<()> {
        let (old, new) = (&self.source.columns[position], &mut self.changed.columns[position]);
        if old.kind == ColumnKind::Text {
            new.kind = ColumnKind::Number;
        } else if !matches!(old.kind, ColumnKind::Number | ColumnKind::Empty) {
            bail!("column `{}` holds {}, and only numbers have a unit", old.name, old.kind.contents());
        }
        if let Some(asked) = new.unit.as_ref().filter(|asked| new.unit != old.unit && **asked != unit) {
            bail!("column `{}` is asked for in both {asked} and {unit}", old.name);
        }
        let wanted = Column::number("", Some(unit.clone()));
        cells::conversion(&as_declared(old, &wanted), &wanted)?;
        new.unit = Some(unit);
        Ok(())
    }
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

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![self.resolve(plan)?.layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Resolved { positions, layout } = listed::resolved(task, |plan| self.resolve(plan))?;
        let data: Table = task.input("data")?;
        let source = data.layout();
        lineage::report(&source, &layout, task.host);
        let values = |(&position, new): (&usize, &Column)| {
            let old = &as_declared(&source.columns[position], new);
            if old.kind != new.kind {
                let numbers = as_numbers(&data, &old.name)?;
                let conversion = cells::announce(old, new, "", task.host)?;
                return Ok(conversion
                    .into_iter()
                    .fold(numbers, |numbers, by| by.apply_all(numbers))
                    .into_array());
            }
            Ok(match cells::announce(old, new, "", task.host)? {
                Some(conversion) if old.kind == ColumnKind::Number => {
                    conversion.apply_all(data.numbers(&old.name)?).into_array()
                }
                _ => data.batch().column(position).clone(),
            })
        };
        let arrays = positions.iter().zip(&layout.columns).map(values).collect::<Result<_>>()?;
        Ok(vec![cells::assemble(&layout, data.rows(), arrays)?.into()])
    }
}

/// An empirical law may have made a stress of a plain ratio, so a ratio takes any unit that it does not convert to.
fn as_declared(old: &Column, new: &Column) -> Column {
    let is_declared =
        old.unit == Some(Unit::ONE) && new.unit.iter().any(|unit| !unit.converts_to(&Unit::ONE));
    if is_declared { Column { unit: None, ..old.clone() } } else { old.clone() }
}

fn as_numbers(data: &Table, name: &str) -> Result<Vec<f64>> {
    let number = |(row, text): (usize, Option<String>)| {
        let Some(text) = text else { return Ok(f64::NAN) };
        text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
            Error::new(format!(
                "column `{name}` has `{text}` in row {}, and only numbers have a unit",
                row + 1
            ))
        })
    };
    data.texts(name)?.into_iter().enumerate().map(number).collect()
}

impl Select {
    fn resolve(&self, plan: &mut Plan) -> Option<Resolved> {
        let mut asked = Vec::new();
        for (name, text) in &self.units {
            let unit = Unit::from_setting(text);
            asked.extend(plan.check(at!("units", name), unit).map(|unit| (name, unit)));
        }
        let source = plan.layout("data")?;
        let mut draft = Draft { source: &source, changed: source.clone() };
        // The columns that a setting changes, which must then be among those that are kept.
        let mut changes: Vec<(Place, usize)> = Vec::new();
        for (old, heading) in &self.rename {
            let place = at!("rename", old);
            let Some(column) = plan.check(place.clone().key(), source.column(old)) else { continue };
            let (position, (name, unit)) = (draft.find(&column.name).ok()?, units::split_heading(heading));
            if name.is_empty() {
                plan.problem(place.clone(), Error::new("a column needs a name"));
            }
            draft.changed.columns[position].name = name;
            plan.check(place.clone(), unit.map_or(Ok(()), |unit| draft.convert(position, unit)));
            changes.push((place, position));
        }
        for (name, unit) in asked {
            let Some(position) = plan.check(at!("units", name).key(), draft.find(name)) else { continue };
            plan.check(at!("units", name), draft.convert(position, unit));
            changes.push((at!("units", name), position));
        }
        let (mut positions, mut is_whole) = (Vec::new(), true);
        for (place, heading) in self.columns.iter().flat_map(|columns| columns.placed(at!("columns"))) {
            match plan.check(place.clone(), draft.pick(heading)) {
                Some(position) if positions.contains(&position) => {
                    plan.problem(place, Error::new(format!("`{heading}` is listed twice")));
                }
                Some(position) => positions.push(position),
                None => is_whole = false,
            }
        }
        if self.columns.is_none() {
            positions.extend(0..source.columns.len());
        }
        let dropped = listed::columns(&self.drop, at!("drop"), plan, |name| source.column(name).cloned())?;
        positions.retain(|&position| !dropped.contains(&source.columns[position]));
        if !is_whole {
            return None;
        }
        if positions.is_empty() && !source.columns.is_empty() {
            plan.problem(at!(), Error::new("no column is left"));
        }
        let columns: Vec<Column> = positions.iter().map(|&i| draft.changed.columns[i].clone()).collect();
        let mut seen = HashSet::new();
        for (place, position) in changes.into_iter().filter(|(_, position)| seen.insert(*position)) {
            let (old, new) = (&source.columns[position].name, &draft.changed.columns[position].name);
            if !positions.contains(&position) {
                plan.problem(
                    place.key(),
                    Error::new(format!("`{old}` is not among the columns that are kept")),
                );
            } else if old != new && columns.iter().filter(|column| column.name == *new).count() > 1 {
                plan.problem(place, Error::new(format!("two columns would be called `{new}`")));
            }
        }
        let old_names = positions.iter().map(|&position| source.columns[position].name.clone());
        let renames = old_names.zip(listed::names(&columns)).collect();
        Some(Resolved { layout: lineage::same_rows(columns, &source, &renames), positions })
    }
}
