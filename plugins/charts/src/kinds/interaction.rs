//! `chart.interaction`: what pairs of features do together.

use pozzolan_sdk::statistics::mean;

use crate::chart::prelude::*;
use crate::{explained, forms};

/// Draws SHAP interactions: the mean size of every pair's as a heat map, or some pairs' in each row.
///
/// A pair's interaction is the sum of its two halves. The grey diagonal would hold the main effects, which are far
/// larger as a rule.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Interaction {
    /// Pairs to draw row by row, against the first feature and coloured by the second.
    #[serde(default)]
    pairs: Vec<[ColumnName; 2]>,
    /// How many features the heat map has: those that interact most.
    #[serde(default = "explained::fifteen")]
    #[schemars(range(min = 2, max = 100))]
    features: usize,
}

impl Chart for Interaction {
    const NAME: &str = "chart.interaction";
    const INPUTS: &[Port] = &[Port::table("data", "The `interactions` of `explain.shap`.")];
    const EXAMPLE: &str = "uses: chart.interaction\nin: { data: explain_shap.interactions }\nwith: { pairs: [[water_binder, log_age]] }";

    fn check(&self, check: &mut Check) {
        check.comes_from(
            "the `interactions` of `explain.shap`",
            &["interaction", "feature", "other", "value", "other_value"],
        );
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        if data.table.rows() == 0 {
            return Err(Error::new("there are no interactions to draw")
                .help("give `explain.shap` the setting `interactions: true`"));
        }
        let parts = data.known(&["interaction"])?.panels(&["output"], &[])?;
        if self.pairs.is_empty() { self.heat_maps(&parts) } else { self.scatters(&parts) }
    }
}

impl Interaction {
    fn heat_maps(&self, parts: &[Part]) -> Result<Drawing> {
        let (mut panels, mut most) = (Vec::new(), 0);
        let mut ledger = Ledger::new(["panel", "feature", "other", "quantity"], ["mean_abs_interaction"]);
        for part in parts {
            let (mut sizes, label) =
                (IndexMap::new(), explained::label(part, "mean |interaction|", "interaction")?);
            for own in part.split(&["feature"])? {
                let mut row = IndexMap::new();
                for pair in own.split(&["other"])?.into_iter().filter(|pair| pair.heading != own.heading) {
                    let size = mean(pair.numbers("interaction")?.iter().map(|half| 2.0 * half.abs()));
                    ledger.add([&part.heading, &own.heading, &pair.heading, &label], [size]);
                    row.insert(pair.heading, size);
                }
                sizes.insert(own.heading, row);
            }
            sizes.sort_by(|_, a, _, b| b.values().sum::<f64>().total_cmp(&a.values().sum()));
            most = most.max(sizes.len());
            sizes.truncate(self.features);
            let row = |row: &IndexMap<String, f64>| {
                sizes.keys().map(|other| row.get(other).copied().unwrap_or(f64::NAN)).collect()
            };
            let values: Vec<Vec<f64>> = sizes.values().map(row).collect();
            let bar =
                ColorBar::numbers(label, Span::of(values.concat().into_iter().chain([0.0])), Ramp::Rising);
            panels.push(forms::heat_map(
                &part.heading,
                sizes.keys().cloned().collect(),
                values,
                bar,
                |size| number::significant(size, 2),
            )?);
        }
        let cut = (most > self.features)
            .then(|| format!("The {} of {most} features that interact most are shown.", self.features));
        let drawing = Drawing::new(
            "The mean absolute SHAP interaction of each pair of features.",
            panels,
            ledger.table(),
        );
        Ok(forms::in_squares(drawing, most.min(self.features)).noted(cut))
    }

    fn scatters(&self, parts: &[Part]) -> Result<Drawing> {
        let (mut panels, mut legend) = (Vec::new(), Legend::default());
        let mut ledger =
            Ledger::new(["panel", "feature", "other", "quantity"], ["value", "other_value", "interaction"]);
        for (part, [first, second]) in
            parts.iter().flat_map(|part| self.pairs.iter().map(move |pair| (part, pair)))
        {
            let own = pick(&pick(part, "feature", first)?, "other", second)?;
            let [across, by] = [(first, "value"), (second, "other_value")]
                .map(|(name, column)| own.label_as(&own.name(name), column));
            let (across, by, up) = (across?, by?, explained::label(part, "SHAP interaction", "interaction")?);
            let is_text = own.has("other_label") && !own.numbers("other_value")?.into_iter().any(drawable);
            let named = own.with(own.table.clone().with(
                &**second,
                own.table.array(if is_text { "other_label" } else { "other_value" })?.clone(),
            ));
            let paint = Paint::by(&named, Some(second), |_| Ok(by.clone()))?;
            let (axis, places) = explained::along(&own, across.clone(), 0.5)?;
            let wholes: Vec<f64> = own.numbers("interaction")?.iter().map(|half| 2.0 * half).collect();
            for ((value, other), whole) in own.pairs("value", "other_value")?.into_iter().zip(&wholes) {
                ledger.add([&part.heading, &across, &by, &up], [value, other, *whole]);
            }
            let mut panel = Panel::new(&part.heading, axis, Axis::numbers(up));
            panel.add(Mark::Level(0.0, REFERENCE));
            panel.add(paint.dots(&named, places.into_iter().zip(wholes).collect())?);
            (panel.bar, legend) = (paint.bar, legend.followed_by(paint.legend));
            panels.push(panel);
        }
        Ok(Drawing::new("The SHAP interaction of two features in each row.", panels, ledger.table())
            .keyed(legend))
    }
}

/// The rows that have a feature in a column.
fn pick<'a>(part: &Part<'a>, column: &str, feature: &str) -> Result<Part<'a>> {
    let mut all = part.split(&[column])?;
    let names: Vec<&str> = all.iter().map(|own| own.heading.as_str()).collect();
    let found = explained::find(&names, feature, part, "pairs")?;
    Ok(all.swap_remove(found))
}
