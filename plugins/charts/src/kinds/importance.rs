//! `chart.importance` ranks the features by how much they matter, with a bar for each.
//!
//! It takes three kinds of table, and tells by their columns which measure of importance it has been given.

use pozzolan_sdk::statistics;

use crate::bars::{self, ValueBar};
use crate::prelude::*;
use crate::{error_bars, explained, order};

/// The bars lie so many points apart.
const ROW_PITCH: f64 = 15.0;
/// A bar fills this share of its row.
const BAR_THICKNESS: f64 = 0.7;

/// Draws a bar for each feature, the most important first: its mean absolute SHAP value, or its permutation
/// importance with the standard deviation over the repeats.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Importance {
    /// How many features are shown.
    #[serde(default = "explained::usual_feature_count")]
    #[schemars(range(min = 1, max = 200))]
    features: usize,
}

impl Chart for Importance {
    const NAME: &str = "chart.importance";
    const INPUTS: &[Port] = &[Port::table(
        "data",
        "The table of `explain.shap` or of `explain.permutation`. A column `output_unit` may give each row's \
         unit.",
    )];
    const UNIT_COLUMNS: &[UnitColumn] =
        &[UnitColumn { name: "output_unit", serves: &["shap", "mean_abs_shap", "importance"] }];
    const EXAMPLE: &str = "uses: chart.importance\nin: { data: drivers }";
    const EXAMPLE_RESULT: &str = "caption\nThe mean absolute SHAP value of each feature.";

    fn check(&self, check: &mut Check) {
        check.require_ok(Measure::of(&check.layout));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let measure = Measure::of(&data.table.layout())?;
        let mut panels = Vec::new();
        let mut most_features = 0;
        let mut has_deviations = false;
        let mut plotted = ComputedTable::new(["panel", "feature", "quantity"], ["importance", "std"]);
        for part in data.complete_rows(&[measure.column()])?.panels(&["output"], &[])? {
            let label = explained::output_label(&part, measure.quantity(), measure.column())?;
            let mut ranking = measure.rank(&part)?;
            for feature in &ranking {
                plotted
                    .add_row([&part.heading, &feature.name, &label], [feature.importance, feature.deviation]);
            }
            most_features = most_features.max(ranking.len());
            has_deviations |= ranking.iter().any(|feature| drawable(feature.deviation));
            ranking.truncate(self.features);
            panels.push(ranking_panel(&part.heading, &label, &ranking)?);
        }
        let mut drawing = Drawing::new(measure.caption(), panels, plotted.finish());
        if has_deviations {
            error_bars::describe(&mut drawing, &format!("{} of the repeats", error_bars::OF_DEVIATION));
        }
        drawing.size_for_rows(most_features.min(self.features), ROW_PITCH);
        if most_features > self.features {
            drawing
                .footnotes
                .push(format!("The first {} of {most_features} features are shown.", self.features));
        }
        Ok(drawing)
    }
}

/// This says what a table holds for each feature.
#[derive(Clone, Copy, PartialEq)]
enum Measure {
    /// It has the SHAP value in each row, of which this chart takes the mean absolute value.
    Shap,
    MeanAbsoluteShap,
    Permutation,
}

struct RankedFeature {
    name: String,
    importance: f64,
    /// This is the standard deviation over the repeats, or NaN if there were none.
    deviation: f64,
}

impl Measure {
    fn of(layout: &Layout) -> Result<Self> {
        for measure in [Self::Shap, Self::MeanAbsoluteShap, Self::Permutation] {
            if layout.number(measure.column()).is_ok() && layout.get("feature").is_some() {
                return Ok(measure);
            }
        }
        let error = Error::new(format!("{} does not rank features", layout.called()));
        Err(error.help("connect the table of `explain.shap` or `explain.permutation`"))
    }

    fn column(self) -> &'static str {
        match self {
            Self::Shap => "shap",
            Self::MeanAbsoluteShap => "mean_abs_shap",
            Self::Permutation => "importance",
        }
    }

    fn quantity(self) -> &'static str {
        match self {
            Self::Shap | Self::MeanAbsoluteShap => "mean |SHAP value|",
            Self::Permutation => "rise in the RMSE",
        }
    }

    fn caption(self) -> &'static str {
        match self {
            Self::Shap | Self::MeanAbsoluteShap => "The mean absolute SHAP value of each feature.",
            Self::Permutation => {
                "Permutation importance: the rise in the error once an input is shuffled, ± its standard \
                 deviation."
            }
        }
    }

    /// Gives the part's features, with the most important first.
    fn rank(self, part: &Part) -> Result<Vec<RankedFeature>> {
        let mut features = Vec::new();
        for feature in part.split_by("feature")? {
            let mut values = feature.numbers(self.column())?;
            if self == Self::Shap {
                values = values.into_iter().map(f64::abs).collect();
            }
            let deviation = feature.numbers("std").map_or(f64::NAN, |deviations| deviations[0]);
            features.push(RankedFeature {
                name: feature.heading,
                importance: statistics::mean(values),
                deviation,
            });
        }
        Ok(order::greatest_first(features, |feature| feature.importance))
    }
}

fn ranking_panel(heading: &str, label: &str, ranking: &[RankedFeature]) -> Result<Panel> {
    let names = ranking.iter().map(|feature| feature.name.clone()).collect();
    let mut panel = Panel::new(heading, Axis::numbers(label).starting_at_zero(), bars::row_axis(names)?);
    for (row, feature) in ranking.iter().enumerate() {
        let bar = ValueBar {
            value: feature.importance,
            error: feature.deviation,
            y: row as f64,
            thickness: BAR_THICKNESS,
            fill: Fill::plain(SERIES[0]),
            letters: None,
        };
        bar.add_to(&mut panel);
    }
    Ok(panel)
}
