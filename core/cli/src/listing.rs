//! Prints a value on standard output: aligned for reading, or as CSV or JSON.

use std::io::{self, BufWriter, IsTerminal, Write};

use clap::ValueEnum;
use console::{Alignment, measure_text_width, pad_str, style, truncate_str};
use pozzolan_publish::export::{BINARY_FORMATS, SVG};
use pozzolan_publish::grid::Grid;
use pozzolan_publish::record::Scores;
use pozzolan_publish::{text, workbook};
use pozzolan_run::Shown;
use pozzolan_sdk::{Column, ColumnKind, Kind, Parts, Recipe, Result, Signature, Table, Tag, Value, bail};

use crate::terminal::{printable, say};

/// More rows than this are of no use on a screen.
const MOST_ROWS: usize = 2000;
/// A cell is cut to this many characters.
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
        match self.format {
            Some(format) => format,
            None if json => Format::Json,
            None if io::stdout().is_terminal() => Format::Table,
            None => Format::Csv,
        }
    }
}

pub fn print_scores(scores: &Scores) {
    say(format!("\n{}\n{}", style(&scores.node).bold(), aligned(&scores.grid())));
}

/// Lays a table out in columns, with numbers on the right and all else on the left.
pub fn aligned(grid: &Grid) -> String {
    let headings: Vec<String> = grid.columns.iter().map(|column| one_line_cell(&column.heading())).collect();
    let mut rows = vec![headings];
    for row in &grid.rows {
        rows.push(row.iter().map(|cell| one_line_cell(cell)).collect());
    }
    for (i, column) in grid.columns.iter().enumerate() {
        let width = rows.iter().map(|row| measure_text_width(&row[i])).max().unwrap_or(0);
        let side = if column.kind == ColumnKind::Number { Alignment::Right } else { Alignment::Left };
        for row in &mut rows {
            row[i] = pad_str(&row[i], width, side, None).into_owned();
        }
    }
    let lines: Vec<String> = rows.iter().map(|row| row.join("  ").trim_end().to_string()).collect();
    lines.join("\n")
}

fn one_line_cell(text: &str) -> String {
    truncate_str(&printable(&text.replace(['\n', '\t'], " ")), WIDEST_CELL, "…").into_owned()
}

/// Standard output, for which a reader that has had enough, such as `head`, is no error.
struct TolerantStdout(io::Stdout);

impl Write for TolerantStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.write(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self.0.flush() {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            flushed => flushed,
        }
    }
}

/// Prints the values of an output. Models, learners and optimizers are listed together in one table of facts.
pub fn print(Shown { port, values, rows }: Shown, format: Format) -> Result<()> {
    let mut out = BufWriter::new(TolerantStdout(io::stdout()));
    let mut facts = Vec::new();
    for (choices, value) in values {
        match value {
            Value::Table(read) if port.tag == Some(Tag::Figure) => {
                write_figures(&read().whole()?, format, &mut out)?;
            }
            Value::Table(read) => write_table(&read, rows, format, &mut out)?,
            Value::Model(model) => facts.extend(facts_of_model(&choices, &model.signature)),
            Value::Learner(recipe) | Value::Optimizer(recipe) => {
                facts.extend(facts_of_recipe(&choices, &recipe))
            }
        }
    }
    if !facts.is_empty() {
        let table = table_of_facts(&facts, port.kind);
        write_table(&|| table.clone().into(), facts.len(), format, &mut out)?;
    }
    Ok(out.flush()?)
}

/// Figures are printed as SVG. As JSON, they come with their captions, but without the formats that are
/// bytes.
fn write_figures(figures: &Table, format: Format, out: &mut dyn Write) -> Result<()> {
    if format == Format::Json {
        let texts = figures.select(figures.layout().names().filter(|name| !BINARY_FORMATS.contains(name)))?;
        return text::write_json(texts.into(), out);
    }
    for svg in figures.texts(SVG)?.iter().flatten() {
        writeln!(out, "{svg}")?;
    }
    Ok(())
}

/// One column of a model, or the operator or one setting of a learner or an optimizer.
struct Fact {
    /// This says which of an output's values it belongs to, if there are several.
    choices: String,
    role: &'static str,
    name: String,
    /// This is a column's unit, or a setting's value.
    detail: String,
}

fn facts_of_model(choices: &str, signature: &Signature) -> Vec<Fact> {
    let fact = |role, column: &Column| Fact {
        choices: choices.into(),
        role,
        name: column.name.clone(),
        detail: column.shown_unit().map(ToString::to_string).unwrap_or_default(),
    };
    let inputs = signature.inputs.iter().map(|column| fact("input", column));
    let features = signature.features.iter().map(|column| fact("feature", column));
    let outputs = signature.outputs.iter().map(|column| fact("output", column));
    inputs.chain(features).chain(outputs).collect()
}

fn facts_of_recipe(choices: &str, recipe: &Recipe) -> Vec<Fact> {
    let fact = |role, name: &str, detail| Fact { choices: choices.into(), role, name: name.into(), detail };
    let mut facts = vec![fact("operator", &recipe.operator, String::new())];
    for (name, value) in &recipe.settings {
        facts.push(fact("setting", name, value.to_string()));
    }
    facts
}

fn table_of_facts(facts: &[Fact], kind: Kind) -> Table {
    let mut table = Table::new(facts.len());
    if facts.iter().any(|fact| !fact.choices.is_empty()) {
        table = table.with("for", facts.iter().map(|fact| fact.choices.as_str()).collect::<Vec<_>>());
    }
    let detail_heading = if kind == Kind::Model { "unit" } else { "value" };
    table
        .with("role", facts.iter().map(|fact| fact.role).collect::<Vec<_>>())
        .with("name", facts.iter().map(|fact| fact.name.as_str()).collect::<Vec<_>>())
        .with(detail_heading, facts.iter().map(|fact| fact.detail.as_str()).collect::<Vec<_>>())
}

fn write_table(read: &dyn Fn() -> Parts, rows: usize, format: Format, out: &mut dyn Write) -> Result<()> {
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
