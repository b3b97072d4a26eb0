//! A setting of the form `name: formula`, in which each formula may use the names before it.

use indexmap::IndexMap;

use super::bind::Purpose;
use super::{Bound, Formula};
use crate::setting::FormulaText;
use crate::{Column, ColumnKind, Error, Host, Layout, Place, Plan, Result, Table, names, units};

#[derive(Clone, Debug)]
pub struct Derivation {
    steps: Vec<(Column, Bound)>,
    whole: bool,
    /// The table's layout once the columns are added.
    pub layout: Layout,
}

impl Derivation {
    pub fn bind(formulas: &IndexMap<String, FormulaText>, layout: &Layout) -> Result<Self> {
        let (derivation, errors) = Self::bind_each(formulas, layout, &Place::default(), Purpose::Result);
        Error::all(errors).map(|()| derivation).map_err(Error::unplaced)
    }

    /// Notes each problem in the formulas of the setting at `place`. With no layout, only their syntax is checked.
    pub fn plan(
        formulas: &IndexMap<String, FormulaText>,
        layout: Option<&Layout>,
        place: Place,
        plan: &mut Plan,
    ) -> Option<Self> {
        Self::plan_for(Purpose::Result, formulas, layout, place, plan)
    }

    /// Like [`plan`](Self::plan), for the features of a learner.
    ///
    /// A formula that is just a logarithm or a root, such as `ln(age)`, may then read a column whose files disagree
    /// on its unit. Another unit only shifts or scales such a feature. To bind these formulas again, as a fitted
    /// model does, use the [`settled`](Layout::settled) layout.
    pub fn plan_features(
        formulas: &IndexMap<String, FormulaText>,
        layout: Option<&Layout>,
        place: Place,
        plan: &mut Plan,
    ) -> Option<Self> {
        Self::plan_for(Purpose::Feature, formulas, layout, place, plan)
    }

    fn plan_for(
        purpose: Purpose,
        formulas: &IndexMap<String, FormulaText>,
        layout: Option<&Layout>,
        place: Place,
        plan: &mut Plan,
    ) -> Option<Self> {
        let Some(layout) = layout else {
            for (heading, text) in formulas {
                plan.check(place.join(heading), Formula::parse(text));
            }
            return None;
        };
        let (derivation, errors) = Self::bind_each(formulas, layout, &place, purpose);
        plan.check(place, Error::all(errors));
        Some(derivation)
    }

    fn bind_each(
        formulas: &IndexMap<String, FormulaText>,
        layout: &Layout,
        place: &Place,
        purpose: Purpose,
    ) -> (Self, Vec<Error>) {
        let (mut steps, mut errors, mut layout) = (Vec::new(), Vec::new(), layout.clone());
        for (heading, text) in formulas {
            let (name, unit) = units::split_heading(heading);
            let column = match Formula::parse(text)
                .and_then(|formula| formula.bind_for(purpose, &layout, unit.as_ref()))
            {
                Ok(bound) => {
                    steps.push((bound.column(&name), bound.clone()));
                    bound.column(&name)
                }
                // A stand-in that suits any use, so that one mistake is reported once.
                Err(error) => {
                    errors.push(error.at(place.join(heading)));
                    Column::new(name, ColumnKind::Empty)
                }
            };
            layout = layout.with(column);
        }
        (Self { steps, whole: errors.is_empty(), layout }, errors)
    }

    /// Whether every formula could be bound. In a plan, one that could not has a stand-in in the layout.
    pub fn is_whole(&self) -> bool {
        self.whole
    }

    /// Each column that it adds, with those that its formula reads.
    pub fn sources(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.steps.iter().map(|(column, bound)| (column.name.as_str(), bound.columns()))
    }

    /// The columns that it adds.
    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.steps.iter().map(|(column, _)| column)
    }

    /// Only the formulas that `wanted` depend on, and the columns of the original table that they then need.
    pub fn needed_for<S: AsRef<str>>(&self, wanted: &[S]) -> (Self, Vec<String>) {
        let mut needed: Vec<String> = wanted.iter().map(|name| name.as_ref().to_string()).collect();
        let mut steps = Vec::new();
        for (column, bound) in self.steps.iter().rev() {
            if needed.contains(&column.name) {
                needed.retain(|name| *name != column.name);
                needed.extend(bound.columns().iter().cloned());
                steps.insert(0, (column.clone(), bound.clone()));
            }
        }
        let needed = self.layout.names().filter(|name| needed.iter().any(|other| other == name));
        (Self { steps, whole: self.whole, layout: self.layout.clone() }, needed.map(String::from).collect())
    }

    /// Adds the columns to a table.
    pub fn apply(&self, table: &Table) -> Result<Table> {
        self.steps.iter().try_fold(table.clone(), |table, (column, bound)| {
            let values = bound.evaluate(&table)?;
            Ok(table.with(column, values))
        })
    }

    /// Tells the user of the conversions, and of the rows in the result of [`apply`](Self::apply) for which a
    /// formula is undefined although nothing that it reads is missing.
    pub fn report(&self, original: &Table, applied: &Table, host: Host) -> Result<()> {
        for (column, bound) in &self.steps {
            for conversion in bound.conversions() {
                host.note(format!("the formula for `{}` converts {conversion}", column.name));
            }
            let Some(missing) = applied.array(&column.name)?.logical_nulls() else { continue };
            let source = |name: &String| if *name == column.name { original } else { applied }.array(name);
            let read: Vec<_> = bound
                .columns()
                .iter()
                .filter_map(|name| source(name).ok())
                .map(|own| own.logical_nulls())
                .collect();
            let complete = |row: usize| read.iter().flatten().all(|nulls| nulls.is_valid(row));
            let rows: Vec<usize> =
                (0..applied.rows()).filter(|&row| missing.is_null(row) && complete(row)).collect();
            if let Some(first) = rows.first() {
                let (name, count) = (&column.name, names::count(rows.len(), "row"));
                host.warn(format!(
                    "`{name}` is undefined, and left empty, in {count} (the first is row {})",
                    first + 1
                ));
            }
        }
        Ok(())
    }
}
