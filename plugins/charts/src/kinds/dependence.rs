//! `chart.dependence`: a feature's SHAP values against its own.

use std::collections::HashMap;

use crate::chart::prelude::*;
use crate::explained::{self, Feature};

/// Draws each row's SHAP value against the feature's own value, in a panel for each feature.
///
/// The points are coloured by a second feature, from its 5th percentile to its 95th. By default it is the one that
/// best accounts for the differences between rows that lie next to each other.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Dependence {
    /// The features to draw. The default is the four strongest, or fewer for each of several models or outputs.
    features: Option<OneOrMany<ColumnName>>,
    /// The feature that colours the points.
    color: Option<ColumnName>,
}

/// The values of `other` in the rows of `feature`.
fn beside(feature: &Feature, other: &Feature) -> Vec<f64> {
    let known: HashMap<u64, f64> =
        other.rows.iter().map(|row| row.to_bits()).zip(other.values.iter().copied()).collect();
    feature.rows.iter().map(|row| known.get(&row.to_bits()).copied().unwrap_or(f64::NAN)).collect()
}

/// The position of the other feature whose steps between neighbours go most with those of the SHAP value.
fn partner(all: &[Feature], own: usize, places: &[f64]) -> Option<usize> {
    const PARTS: usize = 10;
    let mut order: Vec<usize> = (0..places.len()).collect();
    order.sort_by(|&a, &b| places[a].total_cmp(&places[b]));
    order.truncate(order.partition_point(|&row| drawable(places[row])));
    let strength = |other: usize| {
        let (values, shap) = (beside(&all[own], &all[other]), &all[own].shap);
        // An interaction changes its sign along the feature, so each stretch counts on its own.
        let stretch = |rows: &[usize]| {
            let steps = rows
                .windows(2)
                .map(|pair| (values[pair[1]] - values[pair[0]], shap[pair[1]] - shap[pair[0]]));
            let (x, y): (Vec<f64>, Vec<f64>) = steps.filter(|step| drawable(step.0)).unzip();
            pozzolan_sdk::statistics::pearson(&x, &y).abs().max(0.0)
        };
        (order.chunks((order.len() / PARTS).max(20)).map(stretch).sum::<f64>(), other)
    };
    let strongest =
        (0..all.len()).filter(|&other| other != own).map(strength).max_by(|a, b| a.0.total_cmp(&b.0));
    strongest.filter(|(strength, _)| *strength > 0.0).map(|(_, other)| other)
}

impl Chart for Dependence {
    const NAME: &str = "chart.dependence";
    const INPUTS: &[Port] = explained::INPUTS;
    const EXAMPLE: &str = "uses: chart.dependence\nin: { data: drivers }\nwith: { features: [water_binder, cement], color: log_age }";

    fn check(&self, check: &mut Check) {
        explained::check(check);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let mut panels = Vec::new();
        let mut ledger = Ledger::new(["panel", "feature", "color_by"], ["row", "value", "shap", "color"]);
        let parts = data.known(&["shap"])?.panels(&["output"], &[])?;
        let most = (6 / parts.len()).clamp(1, 4);
        for part in parts {
            let all = explained::features(&part)?;
            let find = |name: &ColumnName, setting| {
                explained::find(&all.iter().map(Feature::name).collect::<Vec<_>>(), name, data, setting)
            };
            let chosen = match &self.features {
                Some(names) => names.iter().map(|name| find(name, "features")).collect::<Result<Vec<_>>>()?,
                None => (0..all.len().min(most)).collect(),
            };
            let given = self.color.as_ref().map(|name| find(name, "color")).transpose()?;
            for i in chosen {
                let (own, up) = (&all[i], Axis::numbers(explained::label(&part, "SHAP value", "shap")?));
                let (across, places) = explained::along(&own.part, own.label()?, 0.5)?;
                let other = given.or_else(|| partner(&all, i, &places)).map(|other| &all[other]);
                let mut panel = Panel::new(&part.heading, across, up);
                panel.bar = other
                    .map(|other| {
                        Ok::<_, Error>(ColorBar::numbers(
                            other.label()?,
                            explained::bulk(&other.values),
                            Ramp::Rising,
                        ))
                    })
                    .transpose()?;
                let shades = other.map_or(vec![f64::NAN; places.len()], |other| beside(own, other));
                let (label, by) = (own.label()?, other.map(Feature::label).transpose()?.unwrap_or_default());
                (0..places.len()).for_each(|k| {
                    ledger.add(
                        [&part.heading, &label, &by],
                        [own.rows[k], own.values[k], own.shap[k], shades[k]],
                    )
                });
                let point = |k: usize| {
                    (
                        (places[k], own.shap[k]),
                        panel.bar.as_ref().map_or(SERIES[0], |bar| bar.color(shades[k])),
                    )
                };
                let points = (0..places.len()).map(point).collect();
                panel.add(Mark::Level(0.0, REFERENCE));
                panel.add(Mark::Points(points, Shape::Circle));
                panels.push(panel);
            }
        }
        Panel::align(&mut panels, |panel| &mut panel.y);
        let drawing =
            Drawing::new("Each row's SHAP value against the value of its feature.", panels, ledger.table());
        Ok(Drawing { columns: drawing.columns.min(3), ..drawing })
    }
}
