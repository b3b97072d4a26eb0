//! Writes the result of an operator's example in the form of its `EXAMPLE_RESULT`, and compares the two.
//!
//! [`Description::example_result`](pozzolan_sdk::description::Description::example_result) gives the form.
//! A long text, such as a figure's caption, may be cut short with `…`.

use pozzolan_sdk::{
    Column, ColumnKind, Error, Evaluated, Layout, Result, Signature, Table, Value, bail, names, statistics,
    units,
};

/// How many rows are written, unless the author's own result has another number.
const SHOWN_ROWS: usize = 3;
/// A column with a longer cell, such as the SVG of a figure, is left out of what is written.
const LONGEST_CELL: usize = 60;
const SIGNIFICANT_DIGITS: i32 = 4;
/// A number that lies half-way between two roundings agrees with both, in spite of the errors of binary
/// fractions.
const SLACK: f64 = 1.0 + 1e-9;

/// A value as an `EXAMPLE_RESULT`. Of a table, it has the first rows of the columns that can be read as text.
///
/// Give it the first output of an operator, the table of a learner's predictions, or what [`of_search`] makes
/// of an optimizer's best points.
pub fn render(result: &Value) -> Result<String> {
    match result {
        Value::Table(table) => render_table(table, &readable_columns(table)?, SHOWN_ROWS),
        Value::Model(model) => Ok(signature_lines(&model.signature).join("\n")),
        Value::Learner(recipe) => Ok(format!("learner: {}", recipe.operator)),
        Value::Optimizer(recipe) => Ok(format!("optimizer: {}", recipe.operator)),
    }
}

/// The result of a search: a table with the least `objective` among its best points.
pub fn of_search(best: &Evaluated) -> Value {
    let [least, _] = statistics::ends(best.objectives.iter_rows().filter_map(|row| row.first().copied()));
    Value::Table(Table::new(1).with(Column::number("objective", None), vec![least]))
}

/// Fails unless `result` agrees with the `expected` text. The error's help has the true result.
pub fn check(expected: &str, result: &Value) -> Result<()> {
    let Some(difference) = first_difference(expected, result)? else { return Ok(()) };
    let true_result = match result {
        Value::Table(table) => render_like(&WrittenTable::parse(expected)?, table)?,
        other => render(other)?,
    };
    Err(error_with_result(
        format!("its example gives another result than it says: {difference}"),
        &true_result,
    ))
}

/// An error whose help has a result as Rust code, ready to paste.
pub(crate) fn error_with_result(message: String, result: &str) -> Error {
    let literal = result.replace('\\', "\\\\").replace('"', "\\\"");
    let code = format!("const EXAMPLE_RESULT: &str = \"\\\n{literal}\";");
    // A test that unwraps the error shows it with its line breaks escaped, which cannot be pasted.
    eprintln!("{message}\n\n{code}\n");
    Error::new(message).help(format!("if the result is right, write\n{code}\n"))
}

fn first_difference(expected: &str, result: &Value) -> Result<Option<String>> {
    if let Value::Table(table) = result {
        return WrittenTable::parse(expected)?.first_difference(table);
    }
    let rendered = render(result)?;
    let mut expected_lines = expected.lines().map(str::trim).filter(|line| !line.is_empty());
    let missing = expected_lines.find(|expected| rendered.lines().all(|line| line != *expected));
    Ok(missing.map(|line| format!("it has no line `{line}`")))
}

fn signature_lines(signature: &Signature) -> Vec<String> {
    let parts = [
        ("inputs", &signature.inputs),
        ("features", &signature.features),
        ("outputs", &signature.outputs),
        ("extras", &signature.extras),
    ];
    let mut lines = Vec::new();
    for (part, columns) in parts {
        if !columns.is_empty() {
            let headings: Vec<String> = columns.iter().map(Column::heading).collect();
            lines.push(format!("{part}: {}", headings.join(", ")));
        }
    }
    lines
}

/// The positions of the columns whose first cells fit on a line.
fn readable_columns(table: &Table) -> Result<Vec<usize>> {
    let head = table.head(SHOWN_ROWS);
    let is_short = |cell: &String| cell.chars().count() <= LONGEST_CELL && !cell.contains('\n');
    let mut positions = Vec::new();
    for (position, (column, _)) in head.columns().enumerate() {
        let is_binary_or_nested = matches!(column.kind, ColumnKind::Image | ColumnKind::Other);
        if !is_binary_or_nested && head.texts_at(position)?.iter().flatten().all(is_short) {
            positions.push(position);
        }
    }
    Ok(positions)
}

/// The table with the columns and the number of rows that the author chose, as far as it has them.
fn render_like(written: &WrittenTable, table: &Table) -> Result<String> {
    let layout = table.layout();
    let mut positions = Vec::new();
    for heading in &written.headings {
        // The column is wanted even if its unit is no longer the one that was written.
        let (name, _) = units::split_heading(heading);
        if let Some(position) = position_of_heading(&layout, heading).or_else(|| layout.position(&name)) {
            positions.push(position);
        }
    }
    if positions.is_empty() && !written.headings.is_empty() {
        positions = readable_columns(table)?;
    }
    render_table(table, &positions, written.rows.len().max(1))
}

fn render_table(table: &Table, positions: &[usize], rows: usize) -> Result<String> {
    let mut lines = Vec::new();
    if !positions.is_empty() {
        lines.push(as_csv(&table.head(rows), positions)?);
    }
    // A single row that is shown needs no count.
    if table.rows() != 1 || positions.is_empty() {
        lines.push(format!("… {}", names::count(table.rows(), "row")));
    }
    Ok(lines.join("\n"))
}

fn as_csv(table: &Table, positions: &[usize]) -> Result<String> {
    let columns = table.layout().columns;
    let mut records = vec![Vec::new(); table.rows() + 1];
    for &position in positions {
        let column = &columns[position];
        records[0].push(column.heading());
        for (row, cell) in table.texts_at(position)?.into_iter().enumerate() {
            let cell = cell.unwrap_or_default();
            records[row + 1].push(if column.kind == ColumnKind::Number { rounded(cell) } else { cell });
        }
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in records {
        writer.write_record(record)?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?.trim_end_matches('\n').to_string())
}

/// A number that has all its digits, cut to a few. Zeros at the end stay, since they count in a comparison.
fn rounded(exact: String) -> String {
    let Ok(number) = exact.parse::<f64>() else { return exact };
    let rounded = if (1e-4..1e9).contains(&number.abs()) {
        let whole_digits = number.abs().log10().floor() as i32 + 1;
        format!("{number:.*}", (SIGNIFICANT_DIGITS - whole_digits).max(0) as usize)
    } else {
        format!("{number:.*e}", SIGNIFICANT_DIGITS as usize - 1)
    };
    if rounded.len() < exact.len() { rounded } else { exact }
}

fn position_of_heading(layout: &Layout, heading: &str) -> Option<usize> {
    layout.columns.iter().position(|column| column.heading() == heading)
}

/// The start of a table, as an author has written it.
struct WrittenTable {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
    /// How many rows the whole table has, if a last line says so.
    row_count: Option<usize>,
}

impl WrittenTable {
    fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let (earlier_lines, last_line) = text.rsplit_once('\n').unwrap_or(("", text));
        let row_count = counted_rows(last_line);
        let lines = if row_count.is_some() { earlier_lines } else { text };
        let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(lines.as_bytes());
        let headings = reader.headers()?.iter().map(String::from).collect();
        let mut rows = Vec::new();
        for record in reader.records() {
            match record {
                Ok(record) => rows.push(record.iter().map(String::from).collect()),
                Err(error) => bail!("its example's result cannot be read: {error}"),
            }
        }
        Ok(Self { headings, rows, row_count })
    }

    fn first_difference(&self, table: &Table) -> Result<Option<String>> {
        if self.row_count.is_some_and(|count| count != table.rows()) || self.rows.len() > table.rows() {
            return Ok(Some(format!("it has {}", names::count(table.rows(), "row"))));
        }
        let head = table.head(self.rows.len());
        let layout = table.layout();
        for (written_position, heading) in self.headings.iter().enumerate() {
            let Some(position) = position_of_heading(&layout, heading) else {
                return Ok(Some(format!("it has no column `{heading}`")));
            };
            for (row, cell) in head.texts_at(position)?.into_iter().enumerate() {
                let cell = cell.unwrap_or_default();
                let written = &self.rows[row][written_position];
                if !agrees(written, cell.trim(), layout.columns[position].kind) {
                    return Ok(Some(format!("`{heading}` is `{cell}` in row {}, not `{written}`", row + 1)));
                }
            }
        }
        Ok(None)
    }
}

/// The number in a line such as `… 1030 rows`, which may also have three points.
fn counted_rows(line: &str) -> Option<usize> {
    let line = line.trim();
    let rest = line.strip_prefix('…').or_else(|| line.strip_prefix("..."))?;
    let number = rest.strip_suffix("rows").or_else(|| rest.strip_suffix("row"))?;
    number.trim().parse().ok()
}

/// Whether a cell is what was written. A number needs only to round to it, and a text that was cut
/// short needs only to start with it.
fn agrees(written: &str, cell: &str, kind: ColumnKind) -> bool {
    if kind == ColumnKind::Number
        && let (Ok(written_number), Ok(number)) = (written.parse::<f64>(), cell.parse::<f64>())
        && written_number.is_finite()
    {
        return (number - written_number).abs() <= place_of_last_digit(written) / 2.0 * SLACK;
    }
    match written.strip_suffix('…') {
        Some(start) => cell.starts_with(start.trim_end()),
        None => written == cell,
    }
}

/// What a 1 in the last digit of a written number is worth: 0.01 for `0.30`, and 100 for `1.5e3`.
fn place_of_last_digit(written: &str) -> f64 {
    let (digits, exponent) = written.split_once(['e', 'E']).unwrap_or((written, "0"));
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    10f64.powi(exponent.parse::<i32>().unwrap_or(0).saturating_sub(decimals as i32))
}
