//! A table of fields as its frames: the points of one specimen at one stage.

use std::collections::{HashSet, VecDeque};

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, Place};

#[derive(Clone)]
pub struct Frame {
    /// One row, with the columns that say which frame this is.
    pub labels: Table,
    pub points: Table,
    pub x: Vec<f64>,
    pub y: Vec<f64>,
}

/// The columns that tell frames apart: those before `x` and `y`, and `specimen` and `stage` wherever they stand.
pub fn labels(layout: &Layout) -> Vec<Column> {
    let is_one = |column: &Column, names: &[&str]| names.iter().any(|name| layout.get(name) == Some(column));
    let first =
        layout.columns.iter().position(|column| is_one(column, &["x", "y", "u", "v", "exx", "eyy", "exy"]));
    let all = layout.columns.iter().enumerate();
    all.filter(|(i, column)| Some(*i) < first || is_one(column, &["specimen", "stage"]))
        .map(|own| own.1.clone())
        .collect()
}

/// The unit of a field's positions.
pub fn length(layout: &Layout) -> Option<Unit> {
    layout.get("x").and_then(|x| x.unit.clone())
}

/// The layout on the port `field`, if it is known and has positions and the `needed` columns.
pub fn planned(plan: &mut Plan, needed: &[&str]) -> Option<Layout> {
    let layout = plan.layout("field")?;
    let check = |name: &&str| {
        let help = if name.starts_with('e') {
            "`dic.strain` finds strains"
        } else {
            "connect `dic.read` or `dic.correlate`"
        };
        let column = layout.number(name).map_err(|error| error.help(help))?;
        let unit = if name.starts_with('e') { Some(Unit::ONE) } else { length(&layout) };
        match column.conversion_to(&Column::number(*name, unit))? {
            Some(_) => Err(Error::new(format!("`{}` is not in the unit of a field", column.heading()))
                .help("`dic.read` converts it")),
            None => Ok(()),
        }
    };
    plan.check(Place::port("field"), ["x", "y"].iter().chain(needed).try_for_each(check))?;
    Some(layout)
}

/// The frames one by one, so that only one need be in memory.
pub fn frames(mut parts: Parts) -> impl Iterator<Item = Result<Frame>> + Send + 'static {
    let names: Vec<String> = labels(&parts.layout()).into_iter().map(|column| column.name).collect();
    let (mut waiting, mut seen) = (VecDeque::<(Vec<Option<String>>, Vec<Table>)>::new(), HashSet::new());
    let mut next = move || {
        // The last frame of one part may go on in the next.
        while waiting.len() < 2 {
            let Some(part) = parts.next() else { break };
            for (key, rows) in split(&part?, &names)? {
                match waiting.back_mut().filter(|(last, _)| *last == key) {
                    Some((_, pieces)) => pieces.push(rows),
                    None if seen.insert(key.clone()) => waiting.push_back((key, vec![rows])),
                    None => bail!("the points of each frame must stand together in the table"),
                }
            }
        }
        let Some((_, pieces)) = waiting.pop_front() else { return Ok(None) };
        let points = Table::concat(parts.schema(), &pieces)?;
        Frame::new(points.select(&names)?.take(&[0])?, points).map(Some)
    };
    std::iter::from_fn(move || next().transpose())
}

fn split(table: &Table, names: &[String]) -> Result<Vec<(Vec<Option<String>>, Table)>> {
    let (labels, rows) = (table.select(names)?, table.rows());
    if rows == 0 {
        return Ok(Vec::new());
    }
    let varying = labels
        .columns()
        .filter(|(_, cells)| cells.slice(0, rows - 1).as_ref() != cells.slice(1, rows - 1).as_ref());
    let varying: Vec<String> = varying.map(|(column, _)| column.name).collect();
    if varying.is_empty() {
        return Ok(vec![(labels.cells(0, names)?, table.clone())]);
    }
    let groups = labels.groups(&varying)?.rows();
    if groups.len() > rows / 2 {
        return Err(Error::new("the columns before `x` name single points, where they should name a frame")
            .help("read the files with `dic.read`"));
    }
    groups.iter().map(|rows| Ok((labels.cells(rows[0], names)?, table.take(rows)?))).collect()
}

impl Frame {
    pub fn new(labels: Table, points: Table) -> Result<Self> {
        let (x, y) = (points.numbers("x")?, points.numbers("y")?);
        if !x.iter().chain(&y).all(|value| value.abs() < 1e12) {
            bail!("a point has no position");
        }
        Ok(Self { labels, points, x, y })
    }

    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        Self::new(self.labels.clone(), self.points.take(rows)?)
    }

    /// A column's numbers, which are all missing if there is no such column.
    pub fn values(&self, name: &str) -> Vec<f64> {
        self.points.numbers(name).unwrap_or_else(|_| vec![f64::NAN; self.x.len()])
    }

    /// What a message calls it: its `file`, or else as in `specimen B1, stage 3`.
    pub fn name(&self) -> String {
        let cell = |name: &str| self.labels.texts(name).ok()?.pop()?;
        let all =
            self.labels.columns().filter_map(|(own, _)| Some(format!("{} {}", own.name, cell(&own.name)?)));
        let name = cell("file").unwrap_or_else(|| all.collect::<Vec<_>>().join(", "));
        if name.is_empty() { "the field".into() } else { name }
    }

    /// A table of these rows, each after the frame's labels.
    pub fn table(&self, columns: &[Column], rows: &[impl AsRef<[f64]>]) -> Result<Table> {
        let values = |i: usize| rows.iter().map(|row| row.as_ref()[i]).collect::<Vec<_>>().into_array();
        let labels = self.labels.take(&vec![0; rows.len()])?;
        Ok(columns.iter().enumerate().fold(labels, |table, (i, column)| table.with(column, values(i))))
    }
}
