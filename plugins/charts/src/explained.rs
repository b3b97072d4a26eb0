//! The table of `explain.shap`, feature by feature.

use pozzolan_sdk::statistics::mean;

use crate::chart::prelude::*;
use crate::part::with_unit;

pub const INPUTS: &[Port] = &[Port::table("data", "The values of `explain.shap`.")];

pub fn check(check: &mut Check) {
    check.comes_from("the table of `explain.shap`", &["shap", "value", "feature", "row"]);
}

pub fn fifteen() -> usize {
    15
}

/// One feature in each row that was explained.
pub struct Feature<'a> {
    /// Its heading is the feature's name.
    pub part: Part<'a>,
    pub rows: Vec<f64>,
    pub values: Vec<f64>,
    pub shap: Vec<f64>,
    /// The mean absolute SHAP value.
    pub strength: f64,
}

impl Feature<'_> {
    pub fn name(&self) -> &str {
        &self.part.heading
    }

    pub fn label(&self) -> Result<String> {
        Ok(with_unit(self.name(), self.part.unit("value")?.as_deref()))
    }
}

/// The strongest first.
pub fn features<'a>(part: &Part<'a>) -> Result<Vec<Feature<'a>>> {
    let feature = |part: Part<'a>| {
        let (rows, values, shap) = (part.numbers("row")?, part.numbers("value")?, part.numbers("shap")?);
        Ok(Feature { strength: mean(shap.iter().map(|shap| shap.abs())), rows, values, shap, part })
    };
    let mut features = part.split(&["feature"])?.into_iter().map(feature).collect::<Result<Vec<_>>>()?;
    features.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    Ok(features)
}

/// The first `most`, and the others. A rest of one would take the same room as its feature, and say less.
pub fn first<T>(features: &[T], most: usize) -> (&[T], &[T]) {
    features.split_at(if features.len() > most.saturating_add(1) { most } else { features.len() })
}

/// The label of an axis that shows `what` for the part's output, in the unit of a column.
pub fn label(part: &Part, what: &str, column: &str) -> Result<String> {
    part.label_as(&part.output().map_or(what.into(), |output| format!("{what} for {output}")), column)
}

/// From the 5th to the 95th percentile, or the whole range where those are equal, as for a rare admixture. Outliers
/// then do not wash out the colours of the rest.
pub fn bulk(values: &[f64]) -> Span {
    without_tails(values, 20)
}

/// The same, with one value in so many cut off at each end.
pub fn without_tails(values: &[f64], one_in: usize) -> Span {
    let mut values: Vec<f64> = values.iter().copied().filter(|&value| drawable(value)).collect();
    values.sort_unstable_by(f64::total_cmp);
    let tail = values.len() / one_in;
    match values[tail..values.len() - tail] {
        [low, .., high] if low < high => Span::of([low, high]),
        _ => Span::of(values),
    }
}

/// An axis for a feature, and each row's place on it. The rows of one label are spread out a little.
pub fn along(part: &Part, label: String, spread: f64) -> Result<(Axis, Vec<f64>)> {
    let values = part.numbers("value")?;
    if values.iter().any(|&value| drawable(value)) || !part.has("label") {
        return Ok((Axis::numbers(label), values));
    }
    let mut names = pozzolan_sdk::indexmap::IndexSet::new();
    let place = |(name, i): (String, i32)| {
        names.insert_full(name).0 as f64
            + spread * ((f64::from(i) * std::f64::consts::GOLDEN_RATIO).fract() - 0.5)
    };
    let places = part.names("label")?.into_iter().zip(0..).map(place).collect();
    Ok((Axis::names(label, names.into_iter().collect()), places))
}

/// Finds a feature that a setting names.
pub fn find(names: &[&str], name: &str, data: &Part, setting: &str) -> Result<usize> {
    let missing =
        || Error::new(format!("there is no feature `{name}`")).suggest(name, names).at(at!(setting));
    pozzolan_sdk::names::position(&data.name(name), names.iter().copied()).ok_or_else(missing)
}
