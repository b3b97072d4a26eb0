//! Prints a value on standard output: aligned for reading, or as CSV or JSON.

use std::io::{self, BufWriter, IsTerminal, Write};

use clap::ValueEnum;
use console::{Alignment, measure_text_width, pad_str};
use pozzolan_publish::grid::Grid;
use pozzolan_publish::{text, workbook};
use pozzolan_run::Shown;
use pozzolan_sdk::{Column, ColumnKind, Parts, Result, Table, Tag, Value, bail};

/// More rows than this are of no use on a screen.
const MOST_ROWS: usize = 2000;
const WIDEST_CELL: usize = 60;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// Aligned and rounded, for reading
    Table,
    Csv,
    Json,
    /// A workbook, to be sent to a file with `> NAME.xlsx`
    Xlsx,
}

#[derive(clap::Args)]
pub struct FormatFlag {
    /// How to print it [default: table on a terminal, csv elsewhere]
    #[arg(long)]
    format: Option<Format>,
}

impl FormatFlag {
    pub fn chosen(&self, json: bool) -> Format {
        let default = if io::stdout().is_terminal() { Format::Table } else { Format::Csv };
        self.format.unwrap_or(if json { Format::Json } else { default })
    }
}

/// Text without the characters that would steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && !matches!(c, '\n' | '\t') { '�' } else { c }).collect()
}

pub fn aligned(grid: &Grid) -> String {
    let headings: Vec<String> = grid.columns.iter().map(Column::heading).collect();
    let clean = |cell: &String| {
        console::truncate_str(&printable(&cell.replace(['\n', '\t'], " ")), WIDEST_CELL, "…").into_owned()
    };
    let rows: Vec<Vec<String>> =
        [&headings].into_iter().chain(&grid.rows).map(|row| row.iter().map(clean).collect()).collect();
    let width = |i: usize| rows.iter().map(|row| measure_text_width(&row[i])).max().unwrap_or(0);
    let side =
        |column: &Column| if column.kind == ColumnKind::Number { Alignment::Right } else { Alignment::Left };
    let shapes: Vec<(usize, Alignment)> =
        grid.columns.iter().enumerate().map(|(i, column)| (width(i), side(column))).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&shapes).map(|(cell, (width, side))| pad_str(cell, *width, *side, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_string()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Standard output, for which a reader that has had enough, such as `head`, is no error.
struct Output(io::Stdout);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe { Ok(bytes.len()) } else { Err(error) }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0
            .flush()
            .or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }
}

pub fn print(Shown { port, values, rows }: Shown, format: Format) -> Result<()> {
    let mut out = BufWriter::new(Output(io::stdout()));
    let mut facts: Vec<(String, &str, String, String)> = Vec::new();
    for (choices, value) in values {
        match value {
            Value::Table(read) if port.tag == Some(Tag::Figure) && format != Format::Json => {
                read().whole()?.texts("svg")?.iter().flatten().try_for_each(|svg| writeln!(out, "{svg}"))?;
            }
            Value::Table(read) if port.tag == Some(Tag::Figure) => {
                let figures = read().whole()?;
                let texts =
                    figures.select(figures.layout().names().filter(|name| !["png", "pdf"].contains(name)))?;
                text::write_json(texts.into(), &mut out)?;
            }
            Value::Table(read) => table(&read, rows, format, &mut out)?,
            Value::Model(model) => {
                let signature = &model.signature;
                let roles = [
                    ("input", &signature.inputs),
                    ("feature", &signature.features),
                    ("output", &signature.outputs),
                ];
                for (role, column) in
                    roles.into_iter().flat_map(|(role, columns)| columns.iter().map(move |c| (role, c)))
                {
                    let unit = column.shown_unit().map(ToString::to_string).unwrap_or_default();
                    facts.push((choices.clone(), role, column.name.clone(), unit));
                }
            }
            Value::Learner(recipe) | Value::Optimizer(recipe) => {
                facts.push((choices.clone(), "operator", recipe.operator, String::new()));
                facts.extend(
                    recipe
                        .settings
                        .into_iter()
                        .map(|(name, value)| (choices.clone(), "setting", name, value.to_string())),
                );
            }
        }
    }
    if !facts.is_empty() {
        let mut listed = Table::new(facts.len());
        if facts.iter().any(|fact| !fact.0.is_empty()) {
            listed = listed.with("for", facts.iter().map(|fact| fact.0.as_str()).collect::<Vec<_>>());
        }
        let last = if port.kind == pozzolan_sdk::Kind::Model { "unit" } else { "value" };
        let listed = listed
            .with("role", facts.iter().map(|fact| fact.1).collect::<Vec<_>>())
            .with("name", facts.iter().map(|fact| fact.2.as_str()).collect::<Vec<_>>())
            .with(last, facts.iter().map(|fact| fact.3.as_str()).collect::<Vec<_>>());
        table(&|| listed.clone().into(), facts.len(), format, &mut out)?;
    }
    Ok(out.flush()?)
}

fn table(read: &dyn Fn() -> Parts, rows: usize, format: Format, out: &mut dyn Write) -> Result<()> {
    match format {
        Format::Csv => text::write_csv(read, out)?,
        Format::Xlsx if io::stdout().is_terminal() => bail!("a workbook cannot be shown: add `> NAME.xlsx`"),
        Format::Xlsx => workbook::write(read, out)?,
        Format::Json => text::write_json(read(), out)?,
        Format::Table => {
            writeln!(out, "{}", aligned(&Grid::of(read(), MOST_ROWS)?))?;
            if rows > MOST_ROWS {
                writeln!(out, "… and {} more rows; --format csv prints them all", rows - MOST_ROWS)?;
            }
        }
    }
    Ok(())
}
