//! `chart.dependence` draws a feature's SHAP values against the values of the feature itself.
//!
//! Where rows of about the same value differ in their SHAP values, another feature interacts with this one.
//! The points are coloured by the feature that does so most.

use std::collections::HashMap;

use pozzolan_sdk::statistics;

use crate::explained::{self, Feature, FeatureAxis};
use crate::order;
use crate::prelude::*;

// By default a figure has about so many panels, and at most so many for one model or output.
const USUAL_PANELS: usize = 6;
const MOST_USUAL_FEATURES: usize = 4;
/// Each panel has a colour bar beside it, so fewer than usual fit in a row.
const MOST_COLUMNS: usize = 3;

// The search for an interaction cuts a feature's range into so many stretches, of at least so many rows. Both
// were chosen by trial: shorter stretches follow an interaction more closely, and find more by chance.
const STRETCHES: usize = 10;
const FEWEST_ROWS_IN_STRETCH: usize = 20;

/// Draws each row's SHAP value against the feature's own value, in a panel for each feature.
///
/// The points are coloured by a second feature, from its 5th percentile to its 95th. By default it is the one
/// that best accounts for the differences between rows that lie next to each other.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Dependence {
    /// The features to draw. The default is the four strongest, or fewer for each of several models or
    /// outputs.
    features: Option<OneOrMany<ColumnName>>,
    /// The feature that colours the points.
    color: Option<ColumnName>,
}

type Plotted = ComputedTable<3, 4>;

impl Chart for Dependence {
    const NAME: &str = "chart.dependence";
    const INPUTS: &[Port] = explained::SHAP_INPUTS;
    const UNIT_COLUMNS: &[UnitColumn] = explained::SHAP_UNIT_COLUMNS;
    const EXAMPLE: &str = "uses: chart.dependence\nin: { data: drivers }\n\
                           with: { features: [water_binder, cement], color: log_age }";
    const EXAMPLE_RESULT: &str = "caption\nEach row's SHAP value against the value of its feature.";

    fn check(&self, check: &mut Check) {
        explained::check_shap_table(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let parts = data.complete_rows(&["shap"])?.panels(&["output"], &[])?;
        let usual_count = (USUAL_PANELS / parts.len()).clamp(1, MOST_USUAL_FEATURES);
        let mut panels = Vec::new();
        let mut plotted = Plotted::new(["panel", "feature", "color_by"], ["row", "value", "shap", "color"]);
        for part in &parts {
            let features = explained::ranked_features(part)?;
            let names: Vec<&str> = features.iter().map(Feature::name).collect();
            let find = |name: &str, setting: &str| explained::find_feature(&names, name, data, setting);
            let drawn: Vec<usize> = match &self.features {
                Some(chosen) => chosen.iter().map(|name| find(name, "features")).collect::<Result<_>>()?,
                None => (0..features.len().min(usual_count)).collect(),
            };
            let color_by = self.color.as_deref().map(|name| find(name, "color")).transpose()?;
            for index in drawn {
                panels.push(feature_panel(part, &features, index, color_by, &mut plotted)?);
            }
        }
        let caption = "Each row's SHAP value against the value of its feature.";
        let mut drawing = Drawing::new(caption, panels, plotted.finish());
        drawing.columns = drawing.columns.min(MOST_COLUMNS);
        Ok(drawing)
    }
}

/// Draws the feature at `index`, coloured by that at `color_by`, or else by the one that it interacts with.
fn feature_panel(
    part: &Part,
    features: &[Feature],
    index: usize,
    color_by: Option<usize>,
    plotted: &mut Plotted,
) -> Result<Panel> {
    let feature = &features[index];
    let y_axis = Axis::numbers(explained::output_label(part, "SHAP value", "shap")?);
    let label = feature.label()?;
    let FeatureAxis { axis, positions } = FeatureAxis::new(&feature.part, &label, explained::LABEL_SCATTER)?;
    let mut panel = Panel::new(&part.heading, axis, y_axis);

    let mut other_label = String::new();
    let mut other_values = vec![f64::NAN; positions.len()];
    if let Some(other) = color_by.or_else(|| strongest_interaction(features, index, &positions)) {
        let other = &features[other];
        other_label = other.label()?;
        other_values = values_in_rows(other, &feature.rows);
        panel.color_bar = Some(other.color_bar(other_label.clone()));
    }

    let mut points = Vec::with_capacity(positions.len());
    for i in 0..positions.len() {
        let color = panel.color_bar.as_ref().map_or(SERIES[0], |bar| bar.color(other_values[i]));
        points.push(((positions[i], feature.shap[i]), color));
        plotted.add_row(
            [&part.heading, &label, &other_label],
            [feature.rows[i], feature.values[i], feature.shap[i], other_values[i]],
        );
    }
    panel.add(Mark::HorizontalLine(0.0, REFERENCE));
    panel.add(Mark::Points(points, MarkerShape::Circle));
    Ok(panel)
}

/// Gives a feature's value in each of these rows, or NaN where it has none.
fn values_in_rows(feature: &Feature, rows: &[f64]) -> Vec<f64> {
    let keys = feature.rows.iter().map(|row| row.to_bits());
    let value_of_row: HashMap<u64, f64> = keys.zip(feature.values.iter().copied()).collect();
    rows.iter().map(|row| value_of_row.get(&row.to_bits()).copied().unwrap_or(f64::NAN)).collect()
}

/// Finds the other feature whose steps between neighbouring rows go most with the steps in the SHAP value of
/// the feature at `index`. The rows are neighbours by their `positions` on its axis.
fn strongest_interaction(features: &[Feature], index: usize, positions: &[f64]) -> Option<usize> {
    let feature = &features[index];
    let mut along_axis = order::ascending(positions);
    along_axis.retain(|&i| drawable(positions[i]));
    let stretch_length = (along_axis.len() / STRETCHES).max(FEWEST_ROWS_IN_STRETCH);

    let mut strongest = None;
    let mut greatest_strength = 0.0;
    for other in (0..features.len()).filter(|&other| other != index) {
        let values = values_in_rows(&features[other], &feature.rows);
        // An interaction changes its sign along the feature, so each stretch counts on its own.
        let stretches = along_axis.chunks(stretch_length);
        let strength: f64 = stretches.map(|stretch| step_correlation(&values, &feature.shap, stretch)).sum();
        if strength > 0.0 && strength >= greatest_strength {
            strongest = Some(other);
            greatest_strength = strength;
        }
    }
    strongest
}

/// Gives the absolute correlation of the steps in `values` with those in `shap`, from each entry of a stretch
/// to the next. Where that is undefined, it gives 0.
fn step_correlation(values: &[f64], shap: &[f64], stretch: &[usize]) -> f64 {
    let mut value_steps = Vec::new();
    let mut shap_steps = Vec::new();
    for &[from, to] in stretch.array_windows() {
        let value_step = values[to] - values[from];
        if drawable(value_step) {
            value_steps.push(value_step);
            shap_steps.push(shap[to] - shap[from]);
        }
    }
    statistics::pearson(&value_steps, &shap_steps).abs().max(0.0)
}
