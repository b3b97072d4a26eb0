//! `chart.beeswarm` shows how each feature moves the predictions, with a swarm of its SHAP values.
//!
//! Where the dots go depends on the panel's size, so they are placed only when it is drawn.

use pozzolan_sdk::names;

use crate::explained::{self, Feature};
use crate::figure::{Canvas, Dot, Point, Tick, Viewport, swarm, thinning};
use crate::order;
use crate::prelude::*;

// A figure has at most so many dots, and one swarm so many. More would only hide each other.
pub const MOST_DOTS: usize = 16_000;
const MOST_DOTS_IN_SWARM: usize = 2_000;

/// The swarms lie so many points apart.
const ROW_PITCH: f64 = 20.0;
/// A swarm reaches this share of the way to the next one's middle, so that the two do not quite touch.
const SWARM_REACH: f64 = 0.46;

// The radius of a dot is this share of the mean spacing in the largest swarm, within these limits in points.
// They were chosen by trial: larger dots overlap sooner, and smaller ones hardly show their colour.
const RADIUS_PER_SPACING: f64 = 0.35;
const LEAST_RADIUS: f64 = 0.8;
const GREATEST_RADIUS: f64 = 2.0;

/// Draws each feature's SHAP values as a swarm of dots, one for each row that was explained.
///
/// Features are ordered by their mean absolute SHAP value. A swarm is thickest where most rows lie. A dot's
/// colour shows the feature's value in that row, from its 5th percentile to its 95th, so that outliers do not
/// wash out the rest. Text and missing values are grey. Each output of the model gets a panel.
///
/// Beyond 2,000 dots in a swarm or 16,000 in all, the figure shows dots at even ranks, which keeps each
/// swarm's shape and extremes, and says so. The order always comes from all rows.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Beeswarm {
    /// How many features get a swarm of their own. The others are summed in a last one.
    #[serde(default = "explained::usual_feature_count")]
    #[schemars(range(min = 1, max = 100))]
    features: usize,
}

impl Chart for Beeswarm {
    const NAME: &str = "chart.beeswarm";
    const INPUTS: &[Port] = explained::SHAP_INPUTS;
    const UNIT_COLUMNS: &[UnitColumn] = explained::SHAP_UNIT_COLUMNS;
    const EXAMPLE: &str = "uses: chart.beeswarm\nin: { data: drivers }\nwith: { features: 6, width: 90 }";
    const EXAMPLE_RESULT: &str = "caption\nThe SHAP value of each feature in each row.";

    fn check(&self, check: &mut Check) {
        explained::check_shap_table(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let data = data.complete_rows(&["shap"])?;
        let parts = data.panels(&["output"], &[])?;
        let mut panels = Vec::new();
        let mut legend = Legend::default();
        let mut most_swarms = 0;
        let mut thinning_note = None;
        for part in &parts {
            let features = explained::ranked_features(part)?;
            let (shown, rest) = explained::shown_and_rest(&features, self.features);
            let mut swarms: Vec<Swarm> = shown.iter().map(Swarm::of_feature).collect();
            let mut colors = swarms.iter().flat_map(|swarm| &swarm.colors);
            if colors.clone().any(|color| *color == MISSING) {
                legend.add("text or missing value", Swatch::circle(MISSING));
            }
            let has_numbers = colors.any(|color| *color != MISSING);
            if !rest.is_empty() {
                swarms.push(Swarm::of_sums(rest));
            }

            let most_dots = (MOST_DOTS / parts.len() / swarms.len()).clamp(2, MOST_DOTS_IN_SWARM);
            for swarm in &mut swarms {
                let rows = swarm.shap.len();
                if rows > most_dots {
                    thinning_note =
                        Some(format!("Each swarm shows {most_dots} of up to {rows} rows, at even ranks."));
                }
                swarm.sort_and_thin(most_dots);
            }
            most_swarms = most_swarms.max(swarms.len());
            let mut panel = swarm_panel(part, swarms)?;
            if has_numbers {
                panel.color_bar = Some(low_to_high_bar());
            }
            panels.push(panel);
        }

        let plotted = data.plotted(&["row", "feature", "value", "label", "shap"])?;
        let mut drawing = Drawing::new("The SHAP value of each feature in each row.", panels, plotted);
        drawing.size_for_rows(most_swarms, ROW_PITCH);
        drawing.legend = legend;
        if let Some(note) = thinning_note {
            drawing.footnotes.push(note);
        }
        Ok(drawing)
    }
}

/// A swarm has a SHAP value and a colour for each of its dots.
struct Swarm {
    name: String,
    shap: Vec<f64>,
    colors: Vec<Color>,
}

impl Swarm {
    fn of_feature(feature: &Feature) -> Self {
        let color_bar = feature.color_bar(String::new());
        let colors = feature.values.iter().map(|&value| color_bar.color(value)).collect();
        Self { name: feature.name().into(), shap: feature.shap.clone(), colors }
    }

    /// Sums the SHAP values of several features in each row. A sum has no one value to colour it, so it is
    /// grey.
    fn of_sums(features: &[Feature]) -> Self {
        let mut sum_of_row = IndexMap::<u64, f64>::new();
        for feature in features {
            for (row, shap) in feature.rows.iter().zip(&feature.shap) {
                *sum_of_row.entry(row.to_bits()).or_default() += shap;
            }
        }
        let shap: Vec<f64> = sum_of_row.into_values().filter(|&sum| drawable(sum)).collect();
        let name = format!("sum of {}", names::count(features.len(), "other"));
        Self { name, colors: vec![MISSING; shap.len()], shap }
    }

    /// Puts the dots in ascending order, and keeps at most so many of them, at even ranks.
    fn sort_and_thin(&mut self, most_dots: usize) {
        let by_rank = order::ascending(&self.shap);
        let ranks = thinning::even_ranks(by_rank.len(), most_dots);
        self.shap = ranks.iter().map(|&rank| self.shap[by_rank[rank]]).collect();
        self.colors = ranks.iter().map(|&rank| self.colors[by_rank[rank]]).collect();
    }
}

/// Each feature has a range of values that is its alone, so the bar can only say which end is which.
fn low_to_high_bar() -> ColorBar {
    let ticks = vec![Tick { value: 0.0, label: "low".into() }, Tick { value: 1.0, label: "high".into() }];
    ColorBar::with_ticks("feature value", ticks)
}

fn swarm_panel(part: &Part, swarms: Vec<Swarm>) -> Result<Panel> {
    let mut x_axis = Axis::numbers(explained::output_label(part, "SHAP value", "shap")?);
    x_axis.include(swarms.iter().flat_map(|swarm| swarm.shap.iter().copied()));
    let y_axis = Axis::names("", swarms.iter().map(|swarm| swarm.name.clone()).collect());
    let mut panel = Panel::new(&part.heading, x_axis, y_axis);
    panel.add(Mark::VerticalLine(0.0, REFERENCE));
    panel.add(Mark::custom(move |canvas, viewport| draw_swarms(canvas, viewport, &swarms)));
    Ok(panel)
}

fn draw_swarms(canvas: &mut Canvas, viewport: &Viewport, swarms: &[Swarm]) {
    let pitch = viewport.y.pitch();
    let most_dots = swarms.iter().map(|swarm| swarm.shap.len()).max().unwrap_or(0);
    let spacing = (viewport.area.width * pitch / most_dots as f64).sqrt();
    let radius = (RADIUS_PER_SPACING * spacing).clamp(LEAST_RADIUS, GREATEST_RADIUS);
    let mut dots = Vec::new();
    for (row, Swarm { shap, colors, .. }) in swarms.iter().enumerate() {
        let positions: Vec<f64> = shap.iter().map(|&shap| viewport.x.at(shap)).collect();
        let offsets = swarm::offsets(&positions, 2.0 * radius, SWARM_REACH * pitch - radius);
        let middle = viewport.y.at(row as f64);
        for i in 0..positions.len() {
            dots.push(Dot { at: Point { x: positions[i], y: middle + offsets[i] }, color: colors[i] });
        }
    }
    canvas.specks(&dots, radius);
}
