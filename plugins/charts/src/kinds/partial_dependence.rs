//! `chart.partial_dependence`: the mean prediction along each input.

use pozzolan_sdk::Annotation;
use pozzolan_sdk::annotations::LocalEffects;

use crate::chart::prelude::*;
use crate::explained;

const MEAN: Stroke = Stroke::solid(SERIES[0], 1.5);

/// Draws the mean prediction along each input, over the ICE curves of single rows if those are connected.
///
/// All panels of one output share their vertical range, so a flat curve means a weak input.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PartialDependence {}

impl Chart for PartialDependence {
    const NAME: &str = "chart.partial_dependence";
    const INPUTS: &[Port] = &[
        Port::table("data", "The curves of `explain.dependence`."),
        Port::table("individual", "Its output `individual`.").optional(),
    ];
    const EXAMPLE: &str = "uses: chart.partial_dependence\nin: { data: explain_dependence, individual: explain_dependence.individual }";

    fn check(&self, check: &mut Check) {
        check.comes_from("the table of `explain.dependence`", &["prediction", "feature", "value"]);
        if let Some(layout) = check.plan.layout("individual") {
            let found = layout
                .column("curve")
                .map_err(|error| error.help("connect the `individual` of `explain.dependence`"));
            check.plan.check(pozzolan_sdk::Place::port("individual"), found);
        }
    }

    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing> {
        let individual = task
            .optional::<Table>("individual")?
            .map(|table| data.with(table).panels(&["output"], &[]))
            .transpose()?;
        let is_local = data.table.layout().annotation(LocalEffects::KEY) == Some(LocalEffects(true));
        let (mut panels, mut legend) = (Vec::new(), Legend::default());
        let mut ledger =
            Ledger::new(["panel", "feature", "label", "quantity"], ["curve", "value", "prediction"]);
        for part in data.known(&[])?.panels(&["output"], &[])? {
            let others = individual
                .iter()
                .flatten()
                .find(|own| own.heading == part.heading)
                .map(|own| own.split(&["feature"]))
                .transpose()?;
            let what = part.output().unwrap_or("value".into());
            let up = if is_local { format!("ALE of {what}") } else { format!("predicted {what}") };
            let up = part.label_as(&up, "prediction")?;
            for own in part.split(&["feature"])? {
                let across = own.label_as(&own.heading, "value")?;
                let mut panel = Panel::new(
                    &part.heading,
                    explained::along(&own, across.clone(), 0.0)?.0,
                    Axis::numbers(&up),
                );
                let curves = others
                    .iter()
                    .flatten()
                    .find(|other| other.heading == own.heading)
                    .map(|other| other.split(&["curve"]))
                    .transpose()?;
                for (curve, stroke) in
                    curves.iter().flatten().map(|curve| (curve, FAINT)).chain([(&own, MEAN)])
                {
                    let points: Vec<Xy> = explained::along(curve, String::new(), 0.0)?
                        .1
                        .into_iter()
                        .zip(curve.numbers("prediction")?)
                        .collect();
                    let (number, values) =
                        (curve.numbers("curve").map_or(f64::NAN, |own| own[0]), curve.numbers("value")?);
                    let labels = curve.table.texts("label").unwrap_or_else(|_| vec![None; points.len()]);
                    for ((value, label), at) in values.iter().zip(&labels).zip(&points) {
                        ledger.add(
                            [&part.heading, &across, label.as_deref().unwrap_or(""), &up],
                            [number, *value, at.1],
                        );
                    }
                    if stroke == MEAN && !drawable(values[0]) {
                        panel.add(Mark::dots(points, MEAN.color));
                    } else {
                        panel.add(Mark::Line(points, stroke));
                    }
                }
                if curves.is_some() {
                    legend.add("mean", Swatch::Line(MEAN));
                    legend.add("single rows (ICE)", Swatch::Line(Stroke { width: 0.7, ..FAINT }));
                }
                panels.push(panel);
            }
        }
        Panel::align(&mut panels, |panel| &mut panel.y);
        let caption = match is_local {
            true => "The accumulated local effect (ALE) of each input, centred on the mean prediction.",
            false => "Partial dependence: the mean prediction as each input changes.",
        };
        Ok(Drawing::new(caption, panels, ledger.table()).keyed(legend))
    }
}
