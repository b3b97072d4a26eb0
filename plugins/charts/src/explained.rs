//! Several charts draw what an explainer says of a model. This file holds what they share: the table of
//! `explain.shap` feature by feature, and the axes of such charts.

use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, statistics};

use crate::check::Check;
use crate::figure::{Axis, ColorBar, Ramp, drawable, swarm};
use crate::part::Part;
use crate::units::UnitColumn;
use crate::{distribution, order};

pub const SHAP_INPUTS: &[Port] = &[Port::table(
    "data",
    "The values of `explain.shap`. A column `unit` may give each row's unit of `value`, and `output_unit` \
     that of `shap`.",
)];
pub const SHAP_UNIT_COLUMNS: &[UnitColumn] =
    &[UnitColumn { name: "unit", serves: &["value"] }, UnitColumn { name: "output_unit", serves: &["shap"] }];

/// On an axis of labels, the rows of one label are scattered over this share of the way to the next. It was
/// chosen by trial: with more, neighbouring labels run together.
pub const LABEL_SCATTER: f64 = 0.5;

/// A feature's colours leave out one value in so many at each end, and so go from the 5th percentile to the
/// 95th.
const COLOR_TAIL: usize = 20;

pub fn check_shap_table(check: &mut Check) {
    check.require_output_of("the table of `explain.shap`", &["shap", "value", "feature", "row"]);
}

/// This is the default of the setting `features`.
pub fn usual_feature_count() -> usize {
    15
}

/// This is one feature, with an entry in each list for every row that was explained.
pub struct Feature<'a> {
    /// The heading of this part is the feature's name.
    pub part: Part<'a>,
    /// These are the rows' numbers in the data that was explained.
    pub rows: Vec<f64>,
    /// These are the values of the feature itself. A text or a missing one is NaN.
    pub values: Vec<f64>,
    pub shap: Vec<f64>,
}

impl Feature<'_> {
    pub fn name(&self) -> &str {
        &self.part.heading
    }

    /// Gives its name and unit, for an axis.
    pub fn label(&self) -> Result<String> {
        self.part.label_as(self.name(), "value")
    }

    /// Gives the bar by which its values colour points.
    pub fn color_bar(&self, label: String) -> ColorBar {
        ColorBar::numbers(label, distribution::span_without_tails(&self.values, COLOR_TAIL), Ramp::Rising)
    }

    fn mean_absolute_shap(&self) -> f64 {
        statistics::mean(self.shap.iter().map(|shap| shap.abs()))
    }
}

/// Gives the features of a table of SHAP values, with the one that matters most first.
pub fn ranked_features<'a>(part: &Part<'a>) -> Result<Vec<Feature<'a>>> {
    let mut features = Vec::new();
    for part in part.split_by("feature")? {
        let rows = part.numbers("row")?;
        let values = part.numbers("value")?;
        let shap = part.numbers("shap")?;
        features.push(Feature { part, rows, values, shap });
    }
    Ok(order::greatest_first(features, Feature::mean_absolute_shap))
}

/// Splits features into the first `most`, which are shown, and the rest, which are summed. A rest of one
/// would take the same room as its feature and say less, so that one is shown too.
pub fn shown_and_rest<'a, 'b>(
    features: &'a [Feature<'b>],
    most: usize,
) -> (&'a [Feature<'b>], &'a [Feature<'b>]) {
    let shown = if features.len() > most.saturating_add(1) { most } else { features.len() };
    features.split_at(shown)
}

/// Labels an axis that shows a `quantity` for the part's output, such as `SHAP value for strength [MPa]`. The
/// unit is that of `column`.
pub fn output_label(part: &Part, quantity: &str, column: &str) -> Result<String> {
    match part.output() {
        Some(output) => part.label_as(&format!("{quantity} for {output}"), column),
        None => part.label_as(quantity, column),
    }
}

/// This is an axis for the values of one feature.
pub struct FeatureAxis {
    pub axis: Axis,
    /// Each row lies here on the axis.
    pub positions: Vec<f64>,
}

impl FeatureAxis {
    /// A feature of numbers has them in the column `value`, and one of texts has those in `label`. The rows
    /// of one text are scattered over a width of `scatter`, so that they do not hide each other.
    pub fn new(part: &Part, axis_label: &str, scatter: f64) -> Result<Self> {
        let values = part.numbers("value")?;
        if values.iter().any(|&value| drawable(value)) || !part.has("label") {
            return Ok(Self { axis: Axis::numbers(axis_label), positions: values });
        }
        let mut texts = IndexSet::new();
        let mut positions = Vec::with_capacity(values.len());
        for (row, text) in part.printed_cells("label")?.into_iter().enumerate() {
            let (slot, _) = texts.insert_full(text);
            positions.push(slot as f64 + scatter * (swarm::jitter(row) - 0.5));
        }
        Ok(Self { axis: Axis::names(axis_label, texts.into_iter().collect()), positions })
    }
}

/// Finds the feature that a setting names among the `printed_names` of those that there are.
pub fn find_feature(printed_names: &[&str], name: &str, data: &Part, setting: &str) -> Result<usize> {
    names::position(&data.printed(name), printed_names.iter().copied()).ok_or_else(|| {
        Error::new(format!("there is no feature `{name}`")).suggest(name, printed_names).at(at!(setting))
    })
}
