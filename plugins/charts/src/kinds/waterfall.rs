//! `chart.waterfall` takes one prediction apart. Each feature's SHAP value is a bar that starts where the bar
//! below it ends.

use pozzolan_sdk::names;

use crate::bars;
use crate::drawing::MEDIUM;
use crate::explained::{self, Feature};
use crate::figure::theme::{HIGHER, LOWER};
use crate::part::join_headings;
use crate::prelude::*;
use crate::units::amount;

/// The bars lie so many points apart.
const ROW_PITCH: f64 = 21.0;
/// A bar fills this share of its row.
const BAR_THICKNESS: f64 = 0.66;
/// This line leads from the end of each bar up to the next one.
const CONNECTOR: Stroke = Stroke::solid(MISSING, 0.5);
/// The first row lies at 0, and the top of the panel here.
const PANEL_TOP: f64 = -0.6;

/// Draws how one row's SHAP values lead from the mean prediction, at the bottom, to its own, at the top.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Waterfall {
    /// The row, counted from 1, or several. The default is the one with the highest prediction.
    row: Option<OneOrMany<u32>>,
    /// How many features get a bar of their own. The others are summed in a last one.
    #[serde(default = "explained::usual_feature_count")]
    #[schemars(range(min = 1, max = 100))]
    features: usize,
}

type Plotted = ComputedTable<3, 3>;

/// A step is one bar: that of a feature, or that of all the features which are not shown.
struct Step {
    name: String,
    shap: f64,
}

impl Chart for Waterfall {
    const NAME: &str = "chart.waterfall";
    const INPUTS: &[Port] = explained::SHAP_INPUTS;
    const UNIT_COLUMNS: &[UnitColumn] = explained::SHAP_UNIT_COLUMNS;
    const EXAMPLE: &str = "uses: chart.waterfall\nin: { data: drivers }\nwith: { row: 12 }";
    const EXAMPLE_RESULT: &str = "caption\nHow the SHAP values of one row add up to its prediction.";

    fn check(&self, check: &mut Check) {
        check.require_output_of(
            "the table of `explain.shap`",
            &["shap", "value", "feature", "row", "base", "prediction"],
        );
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let parts = data.complete_rows(&["shap"])?.panels(&["output"], &[])?;
        let rows = match &self.row {
            Some(rows) => rows.to_vec(),
            None => vec![row_of_highest_prediction(&parts[0])?],
        };
        let mut panels = Vec::new();
        let mut most_steps = 0;
        let mut plotted = Plotted::new(["panel", "feature", "quantity"], ["shap", "from", "to"]);
        for part in &parts {
            for &row in &rows {
                let explanation = explanation_of_row(part, row)?;
                let steps = self.steps(&explanation)?;
                panels.push(panel(&explanation, &steps, &mut plotted)?);
                most_steps = most_steps.max(steps.len());
            }
        }
        let caption = "How the SHAP values of one row add up to its prediction.";
        let mut drawing = Drawing::new(caption, panels, plotted.finish());
        drawing.size_for_rows(most_steps, ROW_PITCH);
        // The names hold values and units too, and are too long for panels side by side.
        drawing.columns = 1;
        drawing.width = MEDIUM;
        Ok(drawing)
    }
}

impl Waterfall {
    /// Gives the steps of one row's explanation, with the largest first.
    fn steps(&self, explanation: &Part) -> Result<Vec<Step>> {
        let features = explained::ranked_features(explanation)?;
        let (shown, rest) = explained::shown_and_rest(&features, self.features);
        let mut steps = Vec::new();
        for feature in shown {
            let name = format!("{} = {}", feature.name(), printed_value(feature)?);
            steps.push(Step { name, shap: feature.shap[0] });
        }
        if !rest.is_empty() {
            let shap = rest.iter().map(|feature| feature.shap[0]).sum();
            steps.push(Step { name: names::count(rest.len(), "other"), shap });
        }
        Ok(steps)
    }
}

/// Of several rows with the highest prediction, this gives the first.
fn row_of_highest_prediction(part: &Part) -> Result<u32> {
    // `max_by` gives the last of equal items, so they are searched from the end.
    let from_end = part.pairs("prediction", "row")?.into_iter().rev();
    let highest = from_end.max_by(|(prediction, _), (other, _)| prediction.total_cmp(other));
    Ok(highest.map_or(1, |(_, row)| row as u32))
}

/// Gives the SHAP values of one row of the data that was explained, under the heading of its panel.
fn explanation_of_row<'a>(part: &Part<'a>, row: u32) -> Result<Part<'a>> {
    let explained_rows = part.numbers("row")?;
    let matching: Vec<usize> = (0..part.rows()).filter(|&i| explained_rows[i] == f64::from(row)).collect();
    if matching.is_empty() {
        return Err(Error::new(format!("row {row} has no SHAP values")).at(at!("row")));
    }
    let mut explanation = part.take(&matching)?;
    explanation.heading = join_headings(&part.heading, &format!("row {row}"));
    Ok(explanation)
}

/// Writes a feature's value in the one row: a number with its unit, or else a text.
fn printed_value(feature: &Feature) -> Result<String> {
    let value = feature.values[0];
    if !drawable(value) {
        return Ok(feature.part.common_text("label").unwrap_or("(missing)".into()));
    }
    match feature.part.unit("value")? {
        Some(unit) => Ok(format!("{} {unit}", names::round(value))),
        None => Ok(names::round(value)),
    }
}

fn panel(explanation: &Part, steps: &[Step], plotted: &mut Plotted) -> Result<Panel> {
    let output = explanation.output().unwrap_or("value".into());
    let label = explanation.label_as(&format!("predicted {output}"), "shap")?;
    let y_axis = bars::row_axis(steps.iter().map(|step| step.name.clone()).collect())?;
    let mut panel = Panel::new(&explanation.heading, Axis::numbers(&label), y_axis);

    let mean_prediction = explanation.numbers("base")?[0];
    panel.add(Mark::VerticalLine(mean_prediction, REFERENCE));
    let mut total = mean_prediction;
    for (row, step) in steps.iter().enumerate().rev() {
        let from = total;
        total += step.shap;
        add_step(&mut panel, row as f64, from, total, step.shap);
        plotted.add_row([&explanation.heading, &step.name, &label], [step.shap, from, total]);
    }

    let unit = explanation.unit("shap")?;
    let start = amount(mean_prediction, unit.as_deref());
    let end = amount(total, unit.as_deref());
    panel.caption.push(format!("from the mean of {start} (dashed) to {end}"));
    Ok(panel)
}

fn add_step(panel: &mut Panel, y: f64, from: f64, to: f64, shap: f64) {
    let color = if shap < 0.0 { LOWER } else { HIGHER };
    let sign = if shap > 0.0 { "+" } else { "" };
    panel.add(Mark::Line(vec![(to, y), (to, (y - 1.0).max(PANEL_TOP))], CONNECTOR));
    panel.add(Mark::bar(from, to, y, BAR_THICKNESS, color));
    panel.add(Mark::Note((from.max(to), y), format!("{sign}{}", number::significant(shap, 3))));
}
