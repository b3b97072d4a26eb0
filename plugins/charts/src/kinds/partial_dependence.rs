//! `chart.partial_dependence` shows the mean prediction along each input, in a panel for each.
//!
//! The curves of single rows, called individual conditional expectations (ICE), lie faintly behind it.

use pozzolan_sdk::Place;
use pozzolan_sdk::annotations::LocalEffects;

use crate::explained::FeatureAxis;
use crate::figure::theme::FAINT;
use crate::prelude::*;

const MEAN: Stroke = Stroke::solid(SERIES[0], 1.5);
/// The legend shows the faint curves somewhat thicker, since a short piece of one would hardly be seen.
const SINGLE_ROW_SWATCH: Stroke = Stroke { width: 0.7, ..FAINT };

/// Draws the mean prediction along each input, over the ICE curves of single rows if those are connected.
///
/// All panels of one output share their vertical range, so a flat curve means a weak input.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PartialDependence {}

/// The points of one text lie on its tick, and are not spread sideways as in a scatter plot.
const NO_SCATTER: f64 = 0.0;

/// The numbers behind the figure have four columns of text and three of numbers.
type Plotted = ComputedTable<4, 3>;

impl Chart for PartialDependence {
    const NAME: &str = "chart.partial_dependence";
    const INPUTS: &[Port] = &[
        Port::table(
            "data",
            "The curves of `explain.dependence`. A column `unit` may give each row's unit of `value`, and \
             `output_unit` that of `prediction`.",
        ),
        Port::table("individual", "Its output `individual`.").optional(),
    ];
    const UNIT_COLUMNS: &[UnitColumn] = &[
        UnitColumn { name: "unit", serves: &["value"] },
        UnitColumn { name: "output_unit", serves: &["prediction"] },
    ];
    const EXAMPLE: &str = "uses: chart.partial_dependence\n\
                           in: { data: explain_dependence, individual: explain_dependence.individual }";
    const EXAMPLE_RESULT: &str = "caption\nPartial dependence: the mean prediction as each input changes.";

    fn check(&self, check: &mut Check) {
        check.require_output_of("the table of `explain.dependence`", &["prediction", "feature", "value"]);
        if let Some(individual) = check.plan.layout("individual")
            && let Err(error) = individual.column("curve")
        {
            let error = error.help("connect the `individual` of `explain.dependence`");
            check.plan.problem(Place::port("individual"), error);
        }
    }

    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing> {
        let individual_parts = match task.optional::<Table>("individual")? {
            Some(table) => data.with_table(table).panels(&["output"], &[])?,
            None => Vec::new(),
        };
        let are_local_effects = data.table.layout().read_annotation()? == Some(LocalEffects(true));
        data.require_rows()?;
        let mut panels = Vec::new();
        let mut legend = Legend::default();
        let mut plotted =
            Plotted::new(["panel", "feature", "label", "quantity"], ["curve", "value", "prediction"]);
        for part in data.panels(&["output"], &[])? {
            let individual_features = split_counterpart(&individual_parts, &part, "feature")?;
            let y_label = prediction_label(&part, are_local_effects)?;
            for feature in part.split_by("feature")? {
                let single_rows = split_counterpart(&individual_features, &feature, "curve")?;
                panels.push(feature_panel(&part.heading, &y_label, &feature, &single_rows, &mut plotted)?);
                if !single_rows.is_empty() {
                    legend.add("mean", Swatch::Line(MEAN));
                    legend.add("single rows (ICE)", Swatch::Line(SINGLE_ROW_SWATCH));
                }
            }
        }
        let caption = if are_local_effects {
            "The accumulated local effect (ALE) of each input, centred on the mean prediction."
        } else {
            "Partial dependence: the mean prediction as each input changes."
        };
        Ok(Drawing { legend, ..Drawing::new(caption, panels, plotted.finish()) })
    }
}

/// Finds the part of the individual curves that has the same heading as a part of the mean ones, and splits
/// it by a column. Where there is none, it gives no parts.
fn split_counterpart<'a>(individual: &[Part<'a>], mean: &Part, column: &str) -> Result<Vec<Part<'a>>> {
    match individual.iter().find(|part| part.heading == mean.heading) {
        Some(counterpart) => counterpart.split_by(column),
        None => Ok(Vec::new()),
    }
}

fn prediction_label(part: &Part, are_local_effects: bool) -> Result<String> {
    let output = part.output().unwrap_or("value".into());
    let quantity = if are_local_effects { format!("ALE of {output}") } else { format!("predicted {output}") };
    part.label_as(&quantity, "prediction")
}

fn feature_panel(
    heading: &str,
    y_label: &str,
    mean: &Part,
    single_rows: &[Part],
    plotted: &mut Plotted,
) -> Result<Panel> {
    let x_label = mean.label_as(&mean.heading, "value")?;
    let x_axis = FeatureAxis::new(mean, &x_label, NO_SCATTER)?.axis;
    let mut panel = Panel::new(heading, x_axis, Axis::numbers(y_label));
    for curve in single_rows {
        record_curve(curve, &panel, plotted)?;
        panel.add(Mark::Line(places(curve)?, FAINT));
    }
    record_curve(mean, &panel, plotted)?;
    // A feature of texts has no number under `value`, and nothing between its values, so its means are not
    // joined.
    if drawable(mean.numbers("value")?[0]) {
        panel.add(Mark::Line(places(mean)?, MEAN));
    } else {
        panel.add(Mark::dots(&places(mean)?, MEAN.color));
    }
    Ok(panel)
}

fn places(curve: &Part) -> Result<Vec<Xy>> {
    let positions = FeatureAxis::new(curve, "", NO_SCATTER)?.positions;
    Ok(positions.into_iter().zip(curve.numbers("prediction")?).collect())
}

/// Adds a curve to the numbers behind the figure. The mean has no number in the column `curve`.
fn record_curve(curve: &Part, panel: &Panel, plotted: &mut Plotted) -> Result<()> {
    let number = curve.numbers("curve").map_or(f64::NAN, |numbers| numbers[0]);
    let labels = curve.table.texts("label").unwrap_or_else(|_| vec![None; curve.rows()]);
    for ((value, prediction), label) in curve.pairs("value", "prediction")?.into_iter().zip(labels) {
        let label = label.unwrap_or_default();
        plotted
            .add_row([&panel.heading, &panel.x.label, &label, &panel.y.label], [number, value, prediction]);
    }
    Ok(())
}
