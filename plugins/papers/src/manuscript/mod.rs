//! `table.manuscript` sets a table as a paper prints it.
//!
//! It picks the `quantities`, gives them their `digits`, and writes the `printed` table as a `workbook` and
//! as `latex`. The `results` of our own analyses get their usual headings, and a table that will not fit or
//! compile gets `warnings`.

mod digits;
mod latex;
mod printed;
mod quantities;
mod results;
#[cfg(test)]
mod tests;
mod warnings;
mod workbook;

use std::sync::Arc;

use pozzolan_contracts::agreed_columns::{DEVIATION, LETTERS, Lettering};
use pozzolan_contracts::scripts::{self, Script};
use pozzolan_sdk::arrow_array::{ArrayRef, LargeBinaryArray};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names};

use self::digits::Digits;
use self::latex::Needs;
use self::printed::{Cell, PrintedColumn, PrintedTable};
use self::quantities::Quantity;
use crate::batches::names_in;

// No manuscript has a larger table.
const MOST_ROWS: usize = 5000;
const MOST_COLUMNS: usize = 100;

/// Sets a table for a manuscript, with mean ± deviation and sensible digits, as a workbook and as LaTeX.
///
/// With `by`, it takes a row for each specimen and gives the mean and the standard deviation of each group.
/// Without, it prints the rows as they are. The `means` of `table.anova` get their deviations and letters,
/// and a small p becomes `< 0.001`.
///
/// A column's numbers share their decimals. Those give a typical value three significant digits, and a
/// typical deviation one or two. The LaTeX needs the package `booktabs`, and beyond 40 rows `longtable`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Manuscript {
    /// The columns to print. The default is all, or with `by` all numbers that have a unit.
    columns: Option<OneOrMany<ColumnName>>,
    /// The columns that the specimens of one row agree on, such as the mix.
    by: OneOrMany<ColumnName>,
    /// A column whose values stand side by side, such as the age.
    across: Option<ColumnName>,
    /// For a table of means: each one's column of deviations, as in `{ strength: std }`.
    deviations: IndexMap<String, ColumnName>,
    /// The decimals of some columns, as in `{ strength: 1 }`.
    decimals: IndexMap<String, Decimals>,
    /// What to print in place of some names and texts, as in `{ strength: "f_{c}" }`. `_{…}` is a subscript,
    /// and `^{…}` a superscript.
    labels: IndexMap<String, String>,
    /// The caption, which may have those too.
    caption: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[schemars(inline)]
struct Decimals(#[schemars(range(max = 12))] usize);

/// The columns that the settings name, as the table spells them.
struct Columns {
    by: Vec<String>,
    across: Option<String>,
    /// These do not include the former.
    shown: Vec<String>,
    deviations: IndexMap<String, String>,
}

impl Operator for Manuscript {
    const NAME: &str = "table.manuscript";
    const INPUTS: &[Port] = &[Port::table("data", "The specimens, or a table of results.")];
    const OUTPUTS: &[Port] = &[
        Port::table("files", "The table as an xlsx and as a tex file.").tagged(Tag::Files),
        Port::table("cells", "The printed cells, as text."),
    ];
    const EXAMPLE: &str = "\
uses: table.manuscript
in: { data: tests }
with: { by: age, columns: strength, labels: { strength: \"f_{c}\" } }";
    const EXAMPLE_RESULT: &str = "name\n.xlsx\n.tex";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if let Some(layout) = plan.layout("data") {
            plan.check(at!(), self.columns(&layout));
        }
        Some(vec![files(Vec::new(), Vec::new()).layout().into(), Shape::Unknown])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let table = self.print(&data, &self.columns(&data.layout())?, task.host)?;
        let mut cells = Table::new(table.rows());
        for column in &table.columns {
            let name = cells.layout().free_name(&column.heading.plain());
            cells = cells.with(Column::text(name), Vec::from_iter(column.cells.iter().map(Cell::plain)));
        }
        if !table.note.is_empty() {
            task.host.note(&table.note);
        }
        let source = latex::write(&table);
        for warning in warnings::of(&table, &Needs::of(&source)) {
            task.host.warn(warning);
        }
        Ok(vec![files(workbook::write(&table)?, source.into_bytes()).into(), cells.into()])
    }
}

fn files(workbook: Vec<u8>, latex: Vec<u8>) -> Table {
    let contents: ArrayRef = Arc::new(LargeBinaryArray::from_iter_values([workbook, latex]));
    Table::new(2).with("name", vec![".xlsx", ".tex"]).with("content", contents)
}

impl Manuscript {
    fn columns(&self, layout: &Layout) -> Result<Columns> {
        let by = names_in(layout, &self.by).map_err(|error| error.at(at!("by")))?;
        let across = names_in(layout, self.across.as_slice()).map_err(|error| error.at(at!("across")))?.pop();
        let mut deviations =
            if by.is_empty() { quantities::evident_deviations(layout) } else { IndexMap::new() };
        for (mean, deviation) in &self.deviations {
            let [mean, deviation] = [mean.as_str(), deviation]
                .map(|name| layout.number(name).map_err(|error| error.at(at!("deviations"))));
            deviations.insert(mean?.name.clone(), deviation?.name.clone());
        }
        if !by.is_empty() && !deviations.is_empty() {
            return Err(Error::new("`by` works the deviations out itself")
                .help("leave one of them out")
                .at(at!("deviations")));
        }
        for name in self.decimals.keys() {
            layout.number(name).map_err(|error| error.at(at!("decimals", name).key()))?;
        }

        let is_usual = |column: &&Column| match column.kind {
            ColumnKind::Image | ColumnKind::Other => false,
            kind if !by.is_empty() => kind == ColumnKind::Number && column.shown_unit().is_some(),
            _ => true,
        };
        let mut shown = match &self.columns {
            Some(listed) => names_in(layout, listed).map_err(|error| error.at(at!("columns")))?,
            None => layout.columns.iter().filter(is_usual).map(|column| column.name.clone()).collect(),
        };
        let letters = layout
            .with_role(&LETTERS.role())
            .filter(|_| shown.iter().any(|name| deviations.contains_key(name)));
        let merged: Vec<&String> = deviations.values().chain(letters.map(|letters| &letters.name)).collect();
        shown.retain(|name| !by.contains(name) && across.as_ref() != Some(name) && !merged.contains(&name));
        for name in shown.iter().filter(|_| !by.is_empty()) {
            layout.number(name).map_err(|error| error.help("add it to `by`").at(at!("columns")))?;
        }
        if shown.is_empty() {
            return Err(Error::new("there is no column to print").help("name some under `columns`"));
        }
        Ok(Columns { by, across, shown, deviations })
    }

    fn print(&self, data: &Table, columns: &Columns, host: Host) -> Result<PrintedTable> {
        let Columns { by, across, shown, deviations } = columns;
        // `rows` has the labels of each mean, or else it is the data.
        let mut rows = data.clone();
        let mut quantities = Vec::new();
        if by.is_empty() {
            for name in shown {
                // A column of remarks that has none is left out.
                if self.columns.is_none() && data.array(name)?.logical_null_count() == data.rows() {
                    continue;
                }
                quantities.push(match deviations.get(name) {
                    Some(deviations) => Quantity::with_deviations(data, name, deviations, host)?,
                    None => Quantity::plain(data, name)?,
                });
            }
        } else {
            let groups = data.groups(&Vec::from_iter(by.iter().chain(across)))?;
            rows = data.take(&groups.firsts)?;
            for name in by {
                quantities.push(as_label(Quantity::plain(&rows, name)?));
            }
            for name in shown {
                quantities.push(Quantity::of_groups(data, name, &groups)?);
            }
        }
        if rows.rows() == 0 || quantities.is_empty() {
            bail!("there is nothing to print: the table is empty");
        }

        let note = self.note(&quantities, columns, &data.layout());
        let columns = match across {
            Some(across) => self.side_by_side(&quantities, &rows, across)?,
            None => {
                quantities.iter().map(|quantity| self.column(quantity, (0..rows.rows()).map(Some))).collect()
            }
        };
        let table = PrintedTable { caption: self.caption.as_deref().map(Cell::label), columns, note };
        if table.rows() > MOST_ROWS || table.columns.len() > MOST_COLUMNS {
            let size = format!(
                "{} and {}",
                names::count(table.rows(), "row"),
                names::count(table.columns.len(), "column")
            );
            let error = Error::new(format!(
                "the table would have {size}, and the limits are {MOST_ROWS} and {MOST_COLUMNS}"
            ));
            return Err(error.help("sum the specimens up with `by`"));
        }
        Ok(table)
    }

    /// The texts and labels tell the printed rows apart. Each other quantity gets a column for each value of
    /// `across`, unless it is the same for all of those.
    fn side_by_side(
        &self,
        quantities: &[Quantity],
        rows: &Table,
        across: &str,
    ) -> Result<Vec<PrintedColumn>> {
        let is_key = |quantity: &Quantity| {
            !quantity.holds_numbers() || quantity.column.role == Some(ColumnRole::Label)
        };
        let keys =
            Vec::from_iter(quantities.iter().filter(|quantity| is_key(quantity)).map(|key| &key.column.name));
        let lines = rows.groups(&keys)?;
        let Groups { of_row: side_of_row, firsts: mut sides } = rows.groups(&[across])?;
        if sides.len() > MOST_COLUMNS {
            return Err(Error::new(format!(
                "`{across}` has {} values, and the limit is {MOST_COLUMNS}",
                sides.len()
            ))
            .at(at!("across")));
        }
        let mut grid = vec![vec![None; lines.firsts.len()]; sides.len()];
        for (row, (&side, &line)) in side_of_row.iter().zip(&lines.of_row).enumerate() {
            if grid[side][line].replace(row).is_some() {
                let error = Error::new(format!("several rows have the same `{across}` and the same labels"));
                return Err(error
                    .help("name the columns that tell the printed rows apart under `by`")
                    .at(at!("across")));
            }
        }
        if let Ok(numbers) = rows.numbers(across) {
            sides.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        }

        let label = as_label(Quantity::plain(rows, across)?);
        let mut columns = Vec::new();
        for quantity in quantities {
            let cells = self.column(quantity, (0..rows.rows()).map(Some)).cells;
            let is_even = (0..rows.rows())
                .all(|row| cells[row].plain() == cells[lines.firsts[lines.of_row[row]]].plain());
            if is_key(quantity)
                || (is_even && quantity.deviations.is_empty() && lines.firsts.len() < rows.rows())
            {
                columns.push(self.column(quantity, lines.firsts.iter().copied().map(Some)));
                continue;
            }
            for &first in &sides {
                let mut column = self.column(quantity, grid[side_of_row[first]].iter().copied());
                let value = label.cell(first, label.digits(), |text| self.printed(text));
                let side = match label.column.shown_unit() {
                    Some(unit) => {
                        value.followed_by(Script::Plain, &format!(" {}", scripts::unit(&unit.to_string())))
                    }
                    None if label.holds_numbers() => {
                        self.printed(across).followed_by(Script::Plain, " = ").joined(value)
                    }
                    None => value,
                };
                let name = self.heading(quantity).followed_by(Script::Plain, ", ").joined(side);
                column.heading = with_unit(name, &quantity.column);
                columns.push(column);
            }
        }
        Ok(columns)
    }

    /// Prints a quantity in these rows. Where there is none, the cell has a dash.
    fn column(&self, quantity: &Quantity, rows: impl Iterator<Item = Option<usize>>) -> PrintedColumn {
        let name = &quantity.column.name;
        let given = self.decimals.iter().find(|(other, _)| names::fold(other) == names::fold(name));
        let digits = given.map_or_else(|| quantity.digits(), |(_, decimals)| Digits::Decimals(decimals.0));
        let cell = |row: Option<usize>| match row {
            Some(row) => quantity.cell(row, digits, |text| self.printed(text)),
            None => Cell::number(digits.write(f64::NAN)),
        };
        PrintedColumn {
            heading: with_unit(self.heading(quantity), &quantity.column),
            holds_numbers: quantity.holds_numbers(),
            cells: rows.map(cell).collect(),
        }
    }

    fn heading(&self, quantity: &Quantity) -> Cell {
        let name = &quantity.column.name;
        match quantity.convention {
            Some(convention) if !self.labels.contains_key(name) => Cell::label(convention.heading),
            _ => self.printed(name),
        }
    }

    fn printed(&self, text: &str) -> Cell {
        self.labels.get(text).map_or_else(|| Cell::text(text), |label| Cell::label(label))
    }

    fn note(&self, quantities: &[Quantity], columns: &Columns, layout: &Layout) -> String {
        let mut sentences = Vec::new();
        let counts = || quantities.iter().flat_map(|quantity| &quantity.counts).filter(|count| **count > 0);
        if let Some((fewest, most)) = counts().min().zip(counts().max()) {
            let count = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
            sentences.push(format!("Mean ± standard deviation, n = {count}."));
        }
        let mut deviations = columns.deviations.values().filter_map(|name| layout.get(name)).peekable();
        if deviations.peek().is_some() && deviations.all(|column| column.role == Some(DEVIATION.role())) {
            sentences.push("Mean ± standard deviation.".into());
        }
        if quantities.iter().any(|quantity| quantity.letters.iter().any(Option::is_some)) {
            let mut lettering = layout.read_annotation::<Lettering>().ok().flatten().unwrap_or_default();
            for name in lettering.within.iter_mut().chain(&mut lettering.over) {
                *name = self.printed(name).plain();
            }
            sentences.push(lettering.meaning());
        }
        sentences.join(" ")
    }
}

fn as_label(mut quantity: Quantity) -> Quantity {
    quantity.column.role = Some(ColumnRole::Label);
    quantity
}

fn with_unit(name: Cell, column: &Column) -> Cell {
    let unit = column.shown_unit().map(|unit| format!(" [{}]", scripts::unit(&unit.to_string())));
    name.followed_by(Script::Plain, column.caveat()).followed_by(Script::Plain, &unit.unwrap_or_default())
}
