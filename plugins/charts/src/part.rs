//! Some rows of a chart's table: all of them, a panel's, or a series'.

use crate::figure::drawable;
use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::page::{MOST_PANELS, Page};

const BLANK: &str = "(blank)";
/// More series than this are a column of measurements that was taken for one of names.
const MOST_SERIES: usize = 5000;

#[derive(Clone)]
pub struct Part<'a> {
    /// What tells it from its neighbours.
    pub heading: String,
    pub table: Table,
    page: &'a Page,
    pub host: Host,
}

/// A unit as it is set in print: `kg/m³`.
pub fn printed(unit: &str) -> String {
    let unit = unit.replace("CO2", "CO₂");
    let raise = |(before, own): (char, char)| match own {
        '2' if before.is_alphabetic() => '²',
        '3' if before.is_alphabetic() => '³',
        other => other,
    };
    " ".chars().chain(unit.chars()).zip(unit.chars()).map(raise).collect()
}

/// A label for an axis: `strength [MPa]`.
pub fn with_unit(name: &str, unit: Option<&str>) -> String {
    unit.map_or(name.into(), |unit| format!("{name} [{unit}]"))
}

/// A number for a caption: `5.60 MPa`.
pub fn amount(value: f64, unit: Option<&str>) -> String {
    unit.iter().fold(crate::figure::number::significant(value, 3), |number, unit| format!("{number} {unit}"))
}

impl<'a> Part<'a> {
    pub fn new(table: Table, page: &'a Page, host: Host) -> Self {
        Self { heading: String::new(), table, page, host }
    }

    /// The same with other rows or columns.
    pub fn with(&self, table: Table) -> Self {
        Self { table, ..self.clone() }
    }

    pub fn has(&self, column: &str) -> bool {
        self.table.array(column).is_ok()
    }

    pub fn numbers(&self, column: &str) -> Result<Vec<f64>> {
        self.table.numbers(column)
    }

    pub fn pairs(&self, x: &str, y: &str) -> Result<Vec<(f64, f64)>> {
        Ok(self.numbers(x)?.into_iter().zip(self.numbers(y)?).collect())
    }

    /// A name as it is printed.
    pub fn name(&self, name: &str) -> String {
        self.page.name(name)
    }

    /// A column's cells as they are printed.
    pub fn names(&self, column: &str) -> Result<Vec<String>> {
        Ok(self.table.texts(column)?.iter().map(|cell| self.name(cell.as_deref().unwrap_or(BLANK))).collect())
    }

    /// The text that every row has in a column, if there is one.
    pub fn subject(&self, column: &str) -> Option<String> {
        let texts = self.table.texts(column).ok()?;
        texts
            .first()?
            .as_ref()
            .filter(|_| texts.iter().all(|text| *text == texts[0]))
            .map(|text| self.name(text))
    }

    /// What the rows' model predicts, if that is one thing.
    pub fn output(&self) -> Option<String> {
        self.subject("output").or_else(|| self.subject("target"))
    }

    /// A column's unit in print. A table of several quantities gives each row's in another column.
    pub fn unit(&self, column: &str) -> Result<Option<String>> {
        let Column { name, unit, .. } = self.table.column(column)?;
        let is_error = ["rmse", "mae", "bias", "interval_width"].iter().any(|score| name.contains(score));
        let source = match name.as_str() {
            _ if unit.is_some() => {
                return Ok(unit.and_then(Unit::shown).map(|unit| printed(&unit.to_string())));
            }
            "value" => "unit",
            "other_value" => "other_unit",
            _ if self.has("output_unit") && !["row", "r2", "outside", "curve"].contains(&name.as_str()) => {
                "output_unit"
            }
            "measured" | "predicted" | "lower" | "upper" => "unit",
            _ if is_error || name == "mse" => "unit",
            _ => return Ok(None),
        };
        let units: IndexSet<_> = self.table.texts(source).unwrap_or_default().into_iter().collect();
        if units.len() > 1 {
            let error = Error::new(format!("one panel would mix values of `{name}` in different units"));
            return Err(error.help(format!("add `{source}` to `by`")));
        }
        let unit = units.into_iter().flatten().find(|unit| !unit.is_empty());
        let squared = |unit: String| Some(Unit::parse(&unit)?.power(2.0)?.to_string());
        Ok(if name == "mse" { unit.and_then(squared) } else { unit }.map(|unit| printed(&unit)))
    }

    /// A column's name and unit, for an axis.
    pub fn label(&self, column: &str) -> Result<String> {
        self.label_as(&self.name(&self.table.column(column)?.name), column)
    }

    /// A text with a column's unit.
    pub fn label_as(&self, text: &str, column: &str) -> Result<String> {
        Ok(with_unit(text, self.unit(column)?.as_deref()))
    }

    /// The rows with a number in each of these columns. The user is told of the others.
    pub fn known(&self, columns: &[&str]) -> Result<Self> {
        let values = columns.iter().map(|name| self.numbers(name)).collect::<Result<Vec<_>>>()?;
        let all = self.table.rows();
        let rows: Vec<usize> = (0..all).filter(|&row| values.iter().all(|own| drawable(own[row]))).collect();
        let lacking =
            columns.iter().zip(&values).filter(|(_, own)| !own.iter().all(|&value| drawable(value)));
        let lacking = lacking.map(|(name, _)| format!("`{name}`")).collect::<Vec<_>>().join(" or ");
        match (all, rows.len()) {
            (0, _) => bail!("there is nothing to draw: the table has no rows"),
            (_, 0) => bail!("there is nothing to draw: every row lacks a finite {lacking}"),
            (_, kept) if kept == all => return Ok(self.clone()),
            (_, kept) => self.host.note(format!(
                "left out {} of {all}, for lack of a finite {lacking}",
                names::count(all - kept, "row")
            )),
        }
        Ok(self.with(self.table.take(&rows)?))
    }

    /// Those of these columns that the table has, and after them those that tell stacked results apart.
    pub fn and_choices(&self, usual: &[&str]) -> Vec<String> {
        let layout = self.table.layout();
        let usual = usual.iter().filter_map(|&name| Some(layout.get(name)?.name.clone()));
        usual.chain(layout.choices()).collect::<IndexSet<_>>().into_iter().collect()
    }

    fn varies(&self, column: &str) -> bool {
        self.table.texts(column).is_ok_and(|texts| texts.iter().any(|text| *text != texts[0]))
    }

    /// The columns that name a series: the user's, or else the usual ones that make no panels. Those that are the
    /// same throughout are left out, unless all are.
    pub fn series_columns(&self, given: Option<&OneOrMany<ColumnName>>, usual: Vec<String>) -> Vec<String> {
        let is_panel = |name: &String| {
            self.page.by.iter().any(|by| by.iter().any(|own| names::fold(own) == names::fold(name)))
        };
        let all: Vec<String> = match given {
            Some(given) => given.iter().map(ToString::to_string).collect(),
            None => usual.into_iter().filter(|name| !is_panel(name)).collect(),
        };
        let varying: Vec<String> = all.iter().filter(|name| self.varies(name)).cloned().collect();
        if varying.is_empty() { all.into_iter().take(1).collect() } else { varying }
    }

    /// A part for each panel: by the user's columns, or else by the usual ones and the choices, but for `series`.
    pub fn panels(&self, usual: &[&str], series: &[String]) -> Result<Vec<Self>> {
        let mut by = match &self.page.by {
            Some(by) => by.iter().map(ToString::to_string).collect(),
            None => {
                self.and_choices(usual).into_iter().filter(|name| !series.contains(name)).collect::<Vec<_>>()
            }
        };
        by.retain(|name| self.varies(name));
        self.split_into(&by, MOST_PANELS, "panels")
    }

    /// A part for each combination of these columns, in the table's order.
    pub fn split(&self, by: &[impl AsRef<str>]) -> Result<Vec<Self>> {
        self.split_into(by, MOST_SERIES, "series")
    }

    fn split_into(&self, by: &[impl AsRef<str>], most: usize, what: &str) -> Result<Vec<Self>> {
        let groups = self.table.groups(by)?.rows();
        if groups.len() > most {
            let message = format!(
                "splitting by {} makes {} {what}, and at most {most} fit",
                names::list(by),
                groups.len()
            );
            return Err(Error::new(message).help("split by columns that have fewer values"));
        }
        let described = by.iter().map(|name| self.table.column(name.as_ref())).collect::<Result<Vec<_>>>()?;
        let part = |rows: Vec<usize>| {
            let key = self.table.cells(rows[0], by)?;
            // A setting that only some learners have says nothing of the others.
            let filled = described
                .iter()
                .zip(&key)
                .filter(|(_, value)| value.is_some() || key.iter().all(Option::is_none));
            let phrases: Vec<String> =
                filled.map(|(column, value)| self.phrase(column, value.as_deref())).collect();
            Ok(Self { heading: phrases.join(", "), ..self.with(self.table.take(&rows)?) })
        };
        groups.into_iter().map(part).collect()
    }

    /// A name speaks for itself, while a number needs its column's name and unit.
    fn phrase(&self, column: &Column, value: Option<&str>) -> String {
        match (value, column.shown_unit()) {
            (Some(text), _) if column.kind == ColumnKind::Text => match text
                .strip_prefix("[\"")
                .and_then(|list| list.strip_suffix("\"]"))
            {
                Some(list) => list.split("\",\"").map(|name| self.name(name)).collect::<Vec<_>>().join(" + "),
                None => self.name(text),
            },
            (Some(number), Some(unit)) => {
                format!("{} = {number} {}", self.name(&column.name), printed(&unit.to_string()))
            }
            (value, _) => format!("{} = {}", self.name(&column.name), value.unwrap_or(BLANK)),
        }
    }

    /// These columns where the table has them, with those that tell panels apart: the numbers behind a figure.
    pub fn plotted<S: AsRef<str>>(&self, columns: impl IntoIterator<Item = S>) -> Result<Table> {
        let layout = self.table.layout();
        let keys = self.and_choices(&["learner", "target", "output", "output_unit", "unit"]);
        let own = self.page.by.iter().flat_map(|by| by.iter()).map(ToString::to_string);
        let own = own.chain(columns.into_iter().map(|name| name.as_ref().to_string()));
        self.table.select(
            keys.into_iter()
                .chain(own.filter_map(|name| Some(layout.get(&name)?.name.clone())))
                .collect::<IndexSet<_>>(),
        )
    }
}
