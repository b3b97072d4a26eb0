//! The sets of numbers whose distributions a chart shows, and their densities.

use crate::chart::prelude::*;

pub const INPUTS: &[Port] = &[Port::table("data", "Any table, or the `predictions` of `model.validate`.")];

// A doc comment here would become part of each chart's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Sampling {
    /// The columns to show. The default is `measured` and `predicted` where the table has them, and else all numbers.
    columns: Option<OneOrMany<ColumnName>>,
    /// The columns whose values each get a distribution. The default is those that tell learners apart.
    group: Option<OneOrMany<ColumnName>>,
    /// Whether to show `predicted` minus `measured`, in place of both. Only a histogram does so by default.
    errors: Option<bool>,
}

/// Samples of one quantity, which share an axis.
pub struct Sheet {
    pub heading: String,
    pub label: String,
    /// Each with its name, rising, and never empty.
    pub samples: Vec<(String, Vec<f64>)>,
}

impl Sheet {
    fn new(heading: &str, label: String, samples: Vec<(String, Vec<f64>)>) -> Self {
        let sorted = |(name, mut values): (String, Vec<f64>)| {
            values.retain(|&value| drawable(value));
            values.sort_unstable_by(f64::total_cmp);
            (!values.is_empty()).then_some((name, values))
        };
        Self { heading: heading.into(), label, samples: samples.into_iter().filter_map(sorted).collect() }
    }

    pub fn names(&self) -> Vec<String> {
        self.samples.iter().map(|(name, _)| name.clone()).collect()
    }
}

impl Sampling {
    pub fn check(&self, check: &mut Check) {
        check.numbers("columns", self.columns.iter().flat_map(|names| names.iter()));
        check.columns("group", self.group.iter().flat_map(|names| names.iter()));
        if self.errors == Some(true) {
            check.comes_from("the `predictions` of `model.validate`", &["measured", "predicted"]);
        }
    }

    /// Whether the table's predictions are shown as errors.
    pub fn shows_errors(&self, data: &Part, by_default: bool) -> bool {
        self.errors.unwrap_or(by_default && self.compares(data))
    }

    fn compares(&self, data: &Part) -> bool {
        self.columns.is_none() && data.has("measured") && data.has("predicted")
    }

    pub fn sheets(&self, data: &Part, errors: bool) -> Result<Vec<Sheet>> {
        let group = data.series_columns(self.group.as_ref(), data.and_choices(&["learner"]));
        let mut sheets = Vec::new();
        for part in data.known(&[])?.panels(&["target", "output"], &group)? {
            if errors || self.compares(data) {
                sheets.push(predictions(&part, &group, errors)?);
                continue;
            }
            let groups = part.split(&group)?;
            for name in self.columns(data, &group) {
                let samples = groups.iter().map(|own| Ok((own.heading.clone(), own.numbers(&name)?)));
                sheets.push(Sheet::new(&part.heading, part.label(&name)?, samples.collect::<Result<_>>()?));
            }
        }
        sheets.retain(|sheet| !sheet.samples.is_empty());
        Ok(sheets)
    }

    fn columns(&self, data: &Part, group: &[String]) -> Vec<String> {
        if let Some(columns) = &self.columns {
            return columns.iter().map(ToString::to_string).collect();
        }
        let (layout, keys) = (data.table.layout(), data.and_choices(&["row", "group", "fold"]));
        let numbers = layout
            .columns
            .into_iter()
            .filter(|column| column.kind == ColumnKind::Number)
            .map(|column| column.name);
        numbers.filter(|name| !keys.contains(name) && !group.contains(name)).collect()
    }
}

fn predictions(part: &Part, group: &[String], errors: bool) -> Result<Sheet> {
    let (target, mut samples) = (part.subject("target"), Vec::new());
    let groups = part.split(group)?;
    for own in &groups {
        let pairs = own.pairs("measured", "predicted")?;
        let measured: Vec<f64> = pairs.iter().map(|pair| pair.0).collect();
        // Groups that differ in their rows, such as ages, each have their own measured values.
        let is_shared = measured == groups[0].numbers("measured")?;
        if !errors && (samples.is_empty() || !is_shared) {
            let is_only =
                groups.iter().all(|other| other.numbers("measured").is_ok_and(|values| values == measured));
            samples.push((
                if is_only {
                    part.name("measured")
                } else {
                    format!("{}, {}", own.heading, part.name("measured"))
                },
                measured,
            ));
        }
        let name =
            if own.heading.is_empty() && !errors { part.name("predicted") } else { own.heading.clone() };
        samples.push((name, pairs.iter().map(|(o, p)| if errors { p - o } else { *p }).collect()));
    }
    let what = match (errors, target) {
        (true, target) => {
            ["predicted − measured".into()].into_iter().chain(target).collect::<Vec<_>>().join(" ")
        }
        (false, target) => target.unwrap_or("value".into()),
    };
    Ok(Sheet::new(&part.heading, part.label_as(&what, "predicted")?, samples))
}

/// A Gaussian kernel density with Scott's bandwidth, from the least value to the greatest.
/// Values that are all equal have none.
pub fn density(values: &[f64]) -> Vec<Xy> {
    const STEPS: usize = 80;
    let (count, span) = (values.len() as f64, Span::of(values.iter().copied()));
    let width = pozzolan_sdk::statistics::deviation(values) * count.powf(-0.2);
    let (low, high) = (span.low(), span.high());
    let at = |i: usize| {
        let x = low + (high - low) * i as f64 / STEPS as f64;
        let sum: f64 = values.iter().map(|value| (-0.5 * ((x - value) / width).powi(2)).exp()).sum();
        (x, sum / count / width / std::f64::consts::TAU.sqrt())
    };
    if width > 0.0 { (0..=STEPS).map(at).collect() } else { Vec::new() }
}
