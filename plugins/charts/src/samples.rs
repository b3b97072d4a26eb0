//! Histograms, densities, violins and box plots all show distributions. This file holds the settings that
//! they share, and picks from a table the samples of numbers that they show.
//!
//! A table of predictions gives the measured values beside each learner's predictions, or else each learner's
//! errors. Any other table gives a sample for each column and group.

use pozzolan_sdk::prelude::*;

use crate::check::Check;
use crate::order;
use crate::part::Part;

pub const INPUTS: &[Port] = &[Port::table(
    "data",
    "Any table, or the `predictions` of `model.validate`. A column `unit` may give each row's unit of \
     `measured` and `predicted`.",
)];

// A doc comment here would become part of each chart's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Sampling {
    /// The columns to show. The default is `measured` and `predicted` where the table has them, and else all
    /// numbers.
    columns: Option<OneOrMany<ColumnName>>,
    /// The columns whose values each get a distribution. The default is those that tell learners apart.
    group: Option<OneOrMany<ColumnName>>,
    /// Whether to show `predicted` minus `measured`, in place of both. Only a histogram does so by default.
    errors: Option<bool>,
}

pub struct Sample {
    pub name: String,
    /// There is at least one value, none is missing, and they are in ascending order.
    pub sorted: Vec<f64>,
}

/// These are the samples of one quantity, which share an axis.
pub struct SampleSet {
    pub heading: String,
    /// This names the quantity and its unit.
    pub label: String,
    pub samples: Vec<Sample>,
}

impl SampleSet {
    fn new(part: &Part, label: String) -> Self {
        Self { heading: part.heading.clone(), label, samples: Vec::new() }
    }

    /// Adds a sample, unless all its values are missing.
    fn add(&mut self, name: String, values: Vec<f64>) {
        let sorted = order::sorted_drawable(values);
        if !sorted.is_empty() {
            self.samples.push(Sample { name, sorted });
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.samples.iter().map(|sample| sample.name.clone()).collect()
    }
}

/// Counts the samples of the largest set.
pub fn most_samples(sets: &[SampleSet]) -> usize {
    sets.iter().map(|set| set.samples.len()).max().unwrap_or(0)
}

impl Sampling {
    pub fn check(&self, check: &mut Check) {
        check.require_numbers("columns", self.columns.as_deref().unwrap_or_default());
        check.require_columns("group", self.group.as_deref().unwrap_or_default());
        if self.errors == Some(true) {
            check.require_output_of("the `predictions` of `model.validate`", &["measured", "predicted"]);
        }
    }

    /// Gives the samples for a chart that shows errors only where the user asks for them.
    pub fn sets(&self, data: &Part) -> Result<Vec<SampleSet>> {
        self.sets_showing(data, self.errors == Some(true))
    }

    /// Tells whether a chart shows errors, if it does so by default for every table of predictions.
    pub fn prefers_errors(&self, data: &Part) -> bool {
        self.errors.unwrap_or(self.compares_predictions(data))
    }

    fn compares_predictions(&self, data: &Part) -> bool {
        self.columns.is_none() && data.has("measured") && data.has("predicted")
    }

    /// Gives a set of samples for each panel and quantity. They are those of the errors if `errors` is set.
    pub fn sets_showing(&self, data: &Part, errors: bool) -> Result<Vec<SampleSet>> {
        data.require_rows()?;
        let group_columns = data.series_columns(self.group.as_deref(), data.key_columns(&["learner"]));
        let mut sets = Vec::new();
        for part in data.panels(&["target", "output"], &group_columns)? {
            let groups = part.split(&group_columns)?;
            if errors {
                sets.push(errors_of(&part, &groups)?);
            } else if self.compares_predictions(data) {
                sets.push(measured_and_predicted(&part, &groups)?);
            } else {
                for column in self.shown_columns(data, &group_columns) {
                    sets.push(values_of(&part, &groups, &column)?);
                }
            }
        }
        sets.retain(|set| !set.samples.is_empty());
        Ok(sets)
    }

    /// Gives the user's columns, or else all columns of numbers that do not merely tell rows apart.
    fn shown_columns(&self, data: &Part, group_columns: &[String]) -> Vec<String> {
        if let Some(columns) = &self.columns {
            return columns.iter().map(ToString::to_string).collect();
        }
        let keys = data.key_columns(&["row", "group", "fold"]);
        let columns = data.table.layout().columns.into_iter();
        let numbers = columns.filter(|column| column.kind == ColumnKind::Number).map(|column| column.name);
        numbers.filter(|name| !keys.contains(name) && !group_columns.contains(name)).collect()
    }
}

fn values_of(part: &Part, groups: &[Part], column: &str) -> Result<SampleSet> {
    let mut set = SampleSet::new(part, part.label(column)?);
    for group in groups {
        set.add(group.heading.clone(), group.numbers(column)?);
    }
    Ok(set)
}

fn errors_of(part: &Part, groups: &[Part]) -> Result<SampleSet> {
    let quantity = match part.common_text("target") {
        Some(target) => format!("predicted − measured {target}"),
        None => "predicted − measured".into(),
    };
    let mut set = SampleSet::new(part, part.label_as(&quantity, "predicted")?);
    for group in groups {
        let pairs = group.pairs("measured", "predicted")?;
        set.add(
            group.heading.clone(),
            pairs.iter().map(|(measured, predicted)| predicted - measured).collect(),
        );
    }
    Ok(set)
}

/// Learners are scored on the same rows, so their measured values are shown once. Groups that differ in their
/// rows, such as ages, each have their measured values before their predictions.
fn measured_and_predicted(part: &Part, groups: &[Part]) -> Result<SampleSet> {
    let quantity = part.common_text("target").unwrap_or("value".into());
    let mut set = SampleSet::new(part, part.label_as(&quantity, "predicted")?);
    let measured: Vec<Vec<f64>> =
        groups.iter().map(|group| group.numbers("measured")).collect::<Result<_>>()?;
    let is_like_first: Vec<bool> = measured.iter().map(|values| are_same(values, &measured[0])).collect();
    let is_shared_by_all = !is_like_first.contains(&false);
    for (i, (group, measured)) in groups.iter().zip(measured).enumerate() {
        if i == 0 && is_shared_by_all {
            set.add(part.printed("measured"), measured);
        } else if i == 0 || !is_like_first[i] {
            set.add(format!("{}, {}", group.heading, part.printed("measured")), measured);
        }
        let name = if group.heading.is_empty() { part.printed("predicted") } else { group.heading.clone() };
        set.add(name, group.numbers("predicted")?);
    }
    Ok(set)
}

/// Compares two lists of values, in which a missing value equals another missing one.
fn are_same(values: &[f64], others: &[f64]) -> bool {
    let is_same = |(value, other): (&f64, &f64)| value == other || (value.is_nan() && other.is_nan());
    values.len() == others.len() && values.iter().zip(others).all(is_same)
}
