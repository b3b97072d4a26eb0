//! `table.clean`: a table without its repeats, gaps and outliers, and a list of those.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::quantile;
use pozzolan_sdk::{IntoArray, names};

use crate::lineage::{self, Roles};
use crate::moments::Moments;
use crate::{cells, listed};

/// Drops repeated rows and, if asked, rows with empty cells and outliers, and lists each with the reason.
///
/// Repeats go first, then rows with empty cells. Outliers are then judged in one pass, against the rows that
/// remain. The z-score uses the sample's standard deviation, so among n values it cannot exceed (n - 1) / sqrt(n):
/// a limit of 3 needs at least 11. A column whose quartiles are equal, such as a dosage that is mostly zero, is
/// passed over by `iqr`, with a note.
///
/// Outliers that are dropped before a split leak: the test rows have then helped to choose the training rows, and
/// the hardest cases are gone from the test. Drop outliers from the output `train` of `table.split` only.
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
    z_score: Option<f64>,
    /// Drops rows with a value more than this many interquartile ranges beyond a quartile, such as 1.5.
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

struct Resolved {
    repeats: Vec<Column>,
    missing: Vec<Column>,
    judged: Vec<Column>,
    by: Vec<Column>,
    source: Layout,
    dropped: Layout,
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

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let Resolved { source, dropped, .. } = self.resolve(plan)?;
        Some(vec![source.into(), dropped.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let resolved = listed::resolved(task, |plan| self.resolve(plan))?;
        let (data, host): (Table, _) = (task.input("data")?, task.host);
        let mut reasons = vec![String::new(); data.rows()];
        if !resolved.repeats.is_empty() {
            let groups = data.groups(&listed::names(&resolved.repeats))?;
            for (row, first) in groups.of_row.iter().map(|&group| groups.firsts[group]).enumerate() {
                if first != row {
                    reasons[row] = format!("repeats row {}", first + 1);
                }
            }
        }
        let remaining =
            |reasons: &[String]| (0..reasons.len()).filter(|&row| reasons[row].is_empty()).collect();
        let distinct: Vec<usize> = remaining(&reasons);
        for Column { name, .. } in &resolved.missing {
            let filled = cells::filled(data.array(name)?);
            for &row in distinct.iter().filter(|&&row| !filled[row]) {
                add(&mut reasons[row], format!("`{name}` is empty"));
            }
        }
        let complete: Vec<usize> = remaining(&reasons);
        if !resolved.judged.is_empty() {
            let groups = data.groups(&listed::names(&resolved.by))?;
            let mut members = vec![Vec::new(); groups.firsts.len()];
            complete.iter().for_each(|&row| members[groups.of_row[row]].push(row));
            for column in &resolved.judged {
                self.judge(&column.name, &data.numbers(&column.name)?, &members, &mut reasons, host);
                host.proceed()?;
            }
        }
        let kept: Vec<usize> = remaining(&reasons);
        let dropped: Vec<usize> = (0..data.rows()).filter(|&row| !reasons[row].is_empty()).collect();
        if !dropped.is_empty() {
            let counts = [
                (data.rows() - distinct.len(), "repeated"),
                (distinct.len() - complete.len(), "with empty cells"),
                (complete.len() - kept.len(), "with outliers"),
            ];
            let counts =
                counts.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("{count} {why}"));
            let (rows, counts) = (names::count(data.rows(), "row"), counts.collect::<Vec<_>>().join(", "));
            let tell = if 2 * dropped.len() > data.rows() { Host::warn } else { Host::note };
            host.method(format!("Cleaning dropped {} of {rows} ({counts}).", dropped.len()));
            tell(host, format!("dropped {} of {rows}: {counts}", dropped.len()));
        }
        reasons.retain(|reason| !reason.is_empty());
        let mut arrays = vec![cells::row_numbers(dropped.iter().copied()).into_array(), reasons.into_array()];
        arrays.extend_from_slice(data.take(&dropped)?.batch().columns());
        Ok(vec![data.take(&kept)?.into(), cells::assemble(&resolved.dropped, dropped.len(), arrays)?.into()])
    }
}

impl Clean {
    fn resolve(&self, plan: &mut Plan) -> Option<Resolved> {
        for (setting, limit) in [("z_score", self.z_score), ("iqr", self.iqr)] {
            if limit.is_some_and(|limit| limit <= 0.0) {
                plan.problem(at!(setting), Error::new("this must be above 0"));
            }
        }
        let judges = self.z_score.is_some() || self.iqr.is_some();
        for (setting, is_set) in [("columns", self.columns.is_some()), ("by", !self.by.is_empty())] {
            if is_set && !judges {
                let error = Error::new(format!("`{setting}` applies only to outliers"));
                plan.problem(
                    at!(setting).key(),
                    error.help("set `z_score` or `iqr`, or list the columns under `repeats`"),
                );
            }
        }
        let source = plan.layout("data")?;
        let mut scope = |scope: &Scope, setting: &str| match scope {
            Scope::Every(every) => Some(if *every { source.columns.clone() } else { Vec::new() }),
            Scope::Columns(names) => {
                listed::columns(names, at!(setting), plan, |name| source.column(name).cloned())
            }
        };
        let (repeats, missing) = (scope(&self.repeats, "repeats"), scope(&self.missing, "missing"));
        let by = listed::columns(&self.by, at!("by"), plan, |name| listed::comparable(&source, name));
        let judged = match &self.columns {
            Some(names) => listed::columns(names, at!("columns"), plan, |name| source.number(name).cloned()),
            None => {
                let group = Roles::of(&source).map(|roles| roles.group);
                let is_measured =
                    |own: &&Column| own.kind == ColumnKind::Number && Some(&own.name) != group.as_ref();
                Some(source.columns.iter().filter(is_measured).filter(|_| judges).cloned().collect())
            }
        };
        let own = [Column::number(source.free_name("row"), None), Column::text(source.free_name("reason"))];
        let dropped = Layout::new(own.into_iter().chain(source.columns.clone()));
        let dropped = lineage::inherit(dropped, &source, &lineage::unchanged(&source.columns));
        Some(Resolved { repeats: repeats?, missing: missing?, judged: judged?, by: by?, source, dropped })
    }

    /// Gives a reason to each row that is an outlier among the members of its group.
    fn judge(&self, name: &str, numbers: &[f64], members: &[Vec<usize>], reasons: &mut [String], host: Host) {
        let mut is_flat = false;
        for rows in members {
            let values = || rows.iter().map(|&row| (row, numbers[row])).filter(|(_, x)| x.is_finite());
            let mut moments = Moments::default();
            values().for_each(|(_, x)| moments.add(x));
            if let Some(limit) = self.z_score.filter(|_| moments.max > moments.min) {
                for (row, z) in values().map(|(row, x)| (row, (x - moments.mean()) / moments.std())) {
                    if z.abs() > limit {
                        add(&mut reasons[row], format!("`{name}` has a z-score of {}", names::round(z)));
                    }
                }
            }
            let Some(factor) = self.iqr else { continue };
            let sorted = pozzolan_sdk::statistics::sorted(values().map(|(_, x)| x));
            let [lower, upper] = [0.25, 0.75].map(|share| quantile(&sorted, share));
            if lower == upper {
                is_flat |= moments.max > moments.min;
                continue;
            }
            let fences = [lower - factor * (upper - lower), upper + factor * (upper - lower)];
            for (row, _) in values().filter(|(_, x)| *x < fences[0] || *x > fences[1]) {
                let [low, high] = fences.map(names::round);
                add(&mut reasons[row], format!("`{name}` is outside the IQR fences, {low} to {high}"));
            }
        }
        if is_flat {
            host.note(format!("`iqr` passes over `{name}` where its quartiles are equal"));
        }
    }
}

fn add(reasons: &mut String, reason: String) {
    if !reasons.is_empty() {
        reasons.push_str("; ");
    }
    reasons.push_str(&reason);
}
