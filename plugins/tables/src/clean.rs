//! Implements `table.clean`, which drops a table's repeats, gaps and outliers, and lists each with its
//! reason.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::sorted;
use pozzolan_sdk::{IntoArray, Place, names, quantile};

use crate::arrays;
use crate::lineage::{self, Renames};
use crate::moments::Moments;
use crate::settings::{self, any_column, key_column, listed_columns, numeric_column};

/// Drops repeated rows and, if asked, rows with empty cells and outliers, and lists each with the reason.
///
/// Repeats go first, then rows with empty cells. Outliers are then judged in one pass, against the rows that
/// remain. The z-score uses the sample's standard deviation, so among n values it cannot exceed (n - 1) /
/// sqrt(n): a limit of 3 needs at least 11. A column whose quartiles are equal, such as a dosage that is
/// mostly zero, is passed over by `iqr`, with a note.
///
/// Outliers that are dropped before a split leak: the test rows have then helped to choose the training rows,
/// and the hardest cases are gone from the test. Drop outliers from the output `train` of `table.split` only.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Clean {
    /// Whether to drop rows that repeat an earlier one exactly, or the columns on which they must agree.
    #[serde(default = "every_column")]
    repeats: Scope,
    /// Whether to drop rows with an empty cell, or the columns in which that counts.
    #[serde(default = "no_column")]
    missing: Scope,
    /// Drops rows with a value more than this many standard deviations from the mean, such as 3.
    #[schemars(extend("exclusiveMinimum" = 0))]
    z_score: Option<f64>,
    /// Drops rows with a value more than this many interquartile ranges beyond a quartile, such as 1.5.
    #[schemars(extend("exclusiveMinimum" = 0))]
    iqr: Option<f64>,
    /// The columns in which to look for outliers. The default is all that hold numbers.
    columns: Option<OneOrMany<ColumnName>>,
    /// Judges outliers among the rows that agree on these columns, such as the age.
    #[serde(default)]
    by: OneOrMany<ColumnName>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Scope {
    Every(bool),
    Columns(OneOrMany<ColumnName>),
}

fn every_column() -> Scope {
    Scope::Every(true)
}

fn no_column() -> Scope {
    Scope::Every(false)
}

impl Scope {
    /// The columns that a setting covers, or `None` once every mistake in it is noted.
    fn columns(&self, setting: Place, source: &Layout, plan: &mut Plan) -> Option<Vec<Column>> {
        match self {
            Self::Every(true) => Some(source.columns.clone()),
            Self::Every(false) => Some(Vec::new()),
            Self::Columns(names) => listed_columns(names, setting, source, any_column, plan),
        }
    }
}

/// The columns that each step of the cleaning looks at, and the layouts of the two outputs.
struct CleanedColumns {
    for_repeats: Vec<Column>,
    for_gaps: Vec<Column>,
    for_outliers: Vec<Column>,
    outlier_groups: Vec<Column>,
    kept: Layout,
    dropped: Layout,
}

/// For each row, the reasons to drop it. A row that is kept has none.
struct Reasons(Vec<String>);

impl Reasons {
    fn add(&mut self, row: usize, reason: String) {
        let reasons = &mut self.0[row];
        if !reasons.is_empty() {
            reasons.push_str("; ");
        }
        reasons.push_str(&reason);
    }

    fn kept_rows(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|&row| self.0[row].is_empty()).collect()
    }

    fn dropped_rows(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|&row| !self.0[row].is_empty()).collect()
    }
}

/// One column's value in one row.
#[derive(Clone, Copy)]
struct Observation {
    row: usize,
    value: f64,
}

impl Operator for Clean {
    const NAME: &str = "table.clean";
    const INPUTS: &[Port] = &[Port::table("data", "The table.")];
    const OUTPUTS: &[Port] = &[
        Port::table("data", "The rows that are kept."),
        Port::table("dropped", "The others, each with its `row` in the input and the `reason`.")
            .tagged(Tag::Dropped),
    ];
    const EXAMPLE: &str = "\
uses: table.clean
in: { data: tests }
with: { missing: true, iqr: 1.5, columns: strength, by: age }";
    const EXAMPLE_RESULT: &str = "\
        cement [kg/m3],age [d],strength [MPa]\n\
        540,28,61.89\n\
        332.5,270,40.27\n\
        … 993 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let CleanedColumns { kept, dropped, .. } = self.resolve(plan)?;
        Some(vec![kept.into(), dropped.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let columns = settings::resolve_for_task(task, |plan| self.resolve(plan))?;
        let data: Table = task.input("data")?;
        let mut reasons = Reasons(vec![String::new(); data.rows()]);
        mark_repeats(&data, &columns.for_repeats, &mut reasons)?;
        let distinct_rows = reasons.kept_rows();
        mark_gaps(&data, &columns.for_gaps, &distinct_rows, &mut reasons)?;
        let complete_rows = reasons.kept_rows();
        self.mark_outliers(&data, &columns, &complete_rows, &mut reasons, task.host)?;
        let kept_rows = reasons.kept_rows();

        let counts = [
            (data.rows() - distinct_rows.len(), "repeated"),
            (distinct_rows.len() - complete_rows.len(), "with empty cells"),
            (complete_rows.len() - kept_rows.len(), "with outliers"),
        ];
        report(data.rows(), &counts, task.host);
        Ok(vec![data.take(&kept_rows)?.into(), dropped_table(&data, &reasons, &columns.dropped)?.into()])
    }
}

impl Clean {
    fn resolve(&self, plan: &mut Plan) -> Option<CleanedColumns> {
        let seeks_outliers = self.z_score.is_some() || self.iqr.is_some();
        for (setting, is_set) in [("columns", self.columns.is_some()), ("by", !self.by.is_empty())] {
            if is_set && !seeks_outliers {
                let error = Error::new(format!("`{setting}` applies only to outliers"));
                let help = "set `z_score` or `iqr`, or list the columns under `repeats`";
                plan.problem(at!(setting).key(), error.help(help));
            }
        }
        let source = plan.layout("data")?;
        let for_repeats = self.repeats.columns(at!("repeats"), &source, plan);
        let for_gaps = self.missing.columns(at!("missing"), &source, plan);
        let outlier_groups = listed_columns(&self.by, at!("by"), &source, key_column, plan);
        let for_outliers = match &self.columns {
            Some(names) => listed_columns(names, at!("columns"), &source, numeric_column, plan),
            None if seeks_outliers => plan.check(Place::port("data"), settings::measurement_columns(&source)),
            None => Some(Vec::new()),
        };
        Some(CleanedColumns {
            for_repeats: for_repeats?,
            for_gaps: for_gaps?,
            for_outliers: for_outliers?,
            outlier_groups: outlier_groups?,
            dropped: plan.check(Place::port("data"), dropped_layout(&source))?,
            kept: source,
        })
    }

    /// Judges each of the `rows` against the others of them in its group.
    fn mark_outliers(
        &self,
        data: &Table,
        columns: &CleanedColumns,
        rows: &[usize],
        reasons: &mut Reasons,
        host: Host,
    ) -> Result<()> {
        if columns.for_outliers.is_empty() {
            return Ok(());
        }
        let groups = data.groups(&settings::names_of(&columns.outlier_groups))?;
        let mut rows_by_group = vec![Vec::new(); groups.firsts.len()];
        for &row in rows {
            rows_by_group[groups.of_row[row]].push(row);
        }
        for Column { name, .. } in &columns.for_outliers {
            self.mark_outliers_in_column(name, &data.numbers(name)?, &rows_by_group, reasons, host);
            host.proceed()?;
        }
        Ok(())
    }

    fn mark_outliers_in_column(
        &self,
        name: &str,
        numbers: &[f64],
        rows_by_group: &[Vec<usize>],
        reasons: &mut Reasons,
        host: Host,
    ) {
        let mut has_equal_quartiles = false;
        for rows in rows_by_group {
            let observations = rows.iter().map(|&row| Observation { row, value: numbers[row] });
            let observations = observations.filter(|observation| observation.value.is_finite());
            let values = observations.clone().map(|observation| observation.value);
            let moments = Moments::of(values.clone());
            if !moments.varies() {
                continue;
            }
            if let Some(limit) = self.z_score {
                for Observation { row, value } in observations.clone() {
                    let z_score = (value - moments.mean()) / moments.std();
                    if z_score.abs() > limit {
                        reasons.add(row, format!("`{name}` has a z-score of {}", names::round(z_score)));
                    }
                }
            }
            let Some(factor) = self.iqr else { continue };
            let Some((low, high)) = fences(&sorted(values), factor) else {
                has_equal_quartiles = true;
                continue;
            };
            for Observation { row, value } in observations {
                if value < low || value > high {
                    let range = format!("{} to {}", names::round(low), names::round(high));
                    reasons.add(row, format!("`{name}` is outside the IQR fences, {range}"));
                }
            }
        }
        if has_equal_quartiles {
            host.note(format!("`iqr` passes over `{name}` where its quartiles are equal"));
        }
    }
}

/// Tukey's fences, which lie `factor` interquartile ranges beyond the quartiles. If the quartiles are equal
/// there are none, since every other value would be an outlier.
fn fences(sorted: &[f64], factor: f64) -> Option<(f64, f64)> {
    let lower = quantile(sorted, 0.25);
    let upper = quantile(sorted, 0.75);
    if lower == upper {
        return None;
    }
    let margin = factor * (upper - lower);
    Some((lower - margin, upper + margin))
}

fn mark_repeats(data: &Table, columns: &[Column], reasons: &mut Reasons) -> Result<()> {
    if columns.is_empty() {
        return Ok(());
    }
    let groups = data.groups(&settings::names_of(columns))?;
    for (row, &group) in groups.of_row.iter().enumerate() {
        let first = groups.firsts[group];
        if first != row {
            reasons.add(row, format!("repeats row {}", first + 1));
        }
    }
    Ok(())
}

fn mark_gaps(data: &Table, columns: &[Column], rows: &[usize], reasons: &mut Reasons) -> Result<()> {
    for Column { name, .. } in columns {
        let is_filled = arrays::filled(data.array(name)?);
        for &row in rows.iter().filter(|&&row| !is_filled[row]) {
            reasons.add(row, format!("`{name}` is empty"));
        }
    }
    Ok(())
}

/// Tells the user how many of all the `rows` were dropped for each cause. More than half is worth a warning.
fn report(rows: usize, counts: &[(usize, &str)], host: Host) {
    let dropped: usize = counts.iter().map(|(count, _)| count).sum();
    if dropped == 0 {
        return;
    }
    let causes =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, cause)| format!("{count} {cause}"));
    let causes = causes.collect::<Vec<_>>().join(", ");
    let share = format!("{dropped} of {}", names::count(rows, "row"));
    host.method(format!("Cleaning dropped {share} ({causes})."));
    let notice = format!("dropped {share}: {causes}");
    if 2 * dropped > rows {
        host.warn(notice);
    } else {
        host.note(notice);
    }
}

/// The input's columns, after the row's number and the reason.
fn dropped_layout(source: &Layout) -> Result<Layout> {
    let reason = Column::reason();
    let mut columns = vec![
        Column::number(source.free_name("row"), None),
        Column { name: source.free_name(&reason.name), ..reason },
    ];
    columns.extend_from_slice(&source.columns);
    lineage::inherit(Layout::new(columns), source, &Renames::keeping(&source.columns))
}

fn dropped_table(data: &Table, reasons: &Reasons, layout: &Layout) -> Result<Table> {
    let rows = reasons.dropped_rows();
    let mut values = vec![
        arrays::row_numbers(rows.iter().copied()).into_array(),
        arrays::column_of(&rows, |&row| reasons.0[row].as_str()).into_array(),
    ];
    values.extend_from_slice(data.take(&rows)?.batch().columns());
    arrays::assemble(layout, rows.len(), values)
}
