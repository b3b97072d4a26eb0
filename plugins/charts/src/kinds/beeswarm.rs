//! `chart.beeswarm`: how each feature moves the predictions.

use crate::figure::{Canvas, Color, Dot, Frame, Point, crowd};
use pozzolan_sdk::names;

use crate::chart::prelude::*;
use crate::explained::{self, Feature};

/// The most dots in a figure, and in one swarm, where more would only hide each other.
pub const MOST_DOTS: usize = 16_000;
const MOST_IN_SWARM: usize = 2_000;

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
    #[serde(default = "explained::fifteen")]
    #[schemars(range(min = 1, max = 100))]
    features: usize,
}

/// SHAP values with their colours, rising.
type Swarm = Vec<(f64, Color)>;

impl Chart for Beeswarm {
    const NAME: &str = "chart.beeswarm";
    const INPUTS: &[Port] = explained::INPUTS;
    const EXAMPLE: &str = "uses: chart.beeswarm\nin: { data: drivers }\nwith: { features: 6, width: 90 }";

    fn check(&self, check: &mut Check) {
        explained::check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let data = data.known(&["shap"])?;
        let parts = data.panels(&["output"], &[])?;
        let (mut panels, mut legend, mut rows, mut thinned) = (Vec::new(), Legend::default(), 0, None);
        for part in &parts {
            let features = explained::features(part)?;
            let (own, rest) = explained::first(&features, self.features);
            let mut names: Vec<String> = own.iter().map(|feature| feature.name().into()).collect();
            let mut swarms: Vec<Swarm> = own.iter().map(swarm).collect();
            let has = |grey: bool| swarms.iter().flatten().any(|bee| (bee.1 == MISSING) == grey);
            if has(true) {
                legend.add("text or missing value", Swatch::Marker(MISSING, Shape::Circle));
            }
            let bar = has(false)
                .then(|| ColorBar::marked("feature value", [(0.0, "low".into()), (1.0, "high".into())]));
            if !rest.is_empty() {
                let mut sums: IndexMap<u64, f64> = IndexMap::new();
                for (row, shap) in rest.iter().flat_map(|feature| feature.rows.iter().zip(&feature.shap)) {
                    *sums.entry(row.to_bits()).or_default() += shap;
                }
                swarms.push(
                    sums.into_values().filter(|&sum| drawable(sum)).map(|sum| (sum, MISSING)).collect(),
                );
                names.push(format!("sum of {}", names::count(rest.len(), "other")));
            }
            let most = (MOST_DOTS / parts.len() / swarms.len()).clamp(2, MOST_IN_SWARM);
            for swarm in &mut swarms {
                if swarm.len() > most {
                    thinned = Some(format!(
                        "Each swarm shows {most} of up to {} rows, at even ranks.",
                        swarm.len()
                    ));
                }
                swarm.sort_by(|a, b| a.0.total_cmp(&b.0));
                *swarm = crowd::even_ranks(swarm, most);
            }
            rows = rows.max(names.len());
            let mut panel = Panel::new(
                &part.heading,
                Axis::numbers(explained::label(part, "SHAP value", "shap")?),
                Axis::names("", names),
            );
            panel.x.include(swarms.iter().flatten().map(|bee| bee.0));
            panel.bar = bar;
            panel.add(Mark::Upright(0.0, REFERENCE));
            panel.add(Mark::drawn(move |canvas, frame| draw(canvas, frame, &swarms)));
            panels.push(panel);
        }
        let plotted = data.plotted(["row", "feature", "value", "label", "shap"])?;
        Ok(Drawing::new("The SHAP value of each feature in each row.", panels, plotted)
            .in_rows(rows, 20.0)
            .keyed(legend)
            .noted(thinned))
    }
}

fn swarm(feature: &Feature) -> Swarm {
    let bar = ColorBar::numbers("", explained::bulk(&feature.values), Ramp::Rising);
    feature.shap.iter().zip(&feature.values).map(|(shap, value)| (*shap, bar.color(*value))).collect()
}

fn draw(canvas: &mut Canvas, frame: &Frame, swarms: &[Swarm]) {
    let pitch = frame.y.at(1.0) - frame.y.at(0.0);
    let largest = swarms.iter().map(Vec::len).max().unwrap_or(0);
    let radius = (0.35 * (frame.area.width * pitch / largest as f64).sqrt()).clamp(0.8, 2.0);
    let mut dots = Vec::new();
    for (line, bees) in swarms.iter().enumerate() {
        let positions: Vec<f64> = bees.iter().map(|bee| frame.x.at(bee.0)).collect();
        let offsets = crowd::swarm(&positions, 2.0 * radius, 0.46 * pitch - radius);
        let middle = frame.y.at(line as f64);
        dots.extend(
            (0..bees.len())
                .map(|i| Dot { at: Point { x: positions[i], y: middle + offsets[i] }, color: bees[i].1 }),
        );
    }
    canvas.specks(&dots, radius);
}
