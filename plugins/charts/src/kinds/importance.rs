//! `chart.importance`: the features by how much they matter.

use crate::chart::prelude::*;
use crate::{explained, forms};

/// Draws a bar for each feature, the most important first: its mean absolute SHAP value, or its permutation
/// importance with the standard deviation over the repeats.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Importance {
    /// How many features are shown.
    #[serde(default = "explained::fifteen")]
    #[schemars(range(min = 1, max = 200))]
    features: usize,
}

/// The column that measures importance, and what to call it.
fn measure(layout: &Layout) -> Result<(&'static str, &'static str)> {
    let known = [
        ("shap", "mean |SHAP value|"),
        ("mean_abs_shap", "mean |SHAP value|"),
        ("importance", "rise in the RMSE"),
    ];
    let found =
        known.into_iter().find(|(name, _)| layout.number(name).is_ok() && layout.get("feature").is_some());
    let missing = || Error::new(format!("{} does not rank features", layout.called()));
    found.ok_or_else(|| missing().help("connect the table of `explain.shap` or `explain.permutation`"))
}

impl Chart for Importance {
    const NAME: &str = "chart.importance";
    const INPUTS: &[Port] =
        &[Port::table("data", "The table of `explain.shap` or of `explain.permutation`.")];
    const EXAMPLE: &str = "uses: chart.importance\nin: { data: drivers }";

    fn check(&self, check: &mut Check) {
        check.holds(measure(&check.layout));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let (column, what) = measure(&data.table.layout())?;
        let (mut panels, mut most) = (Vec::new(), 0);
        let mut ledger = Ledger::new(["panel", "feature", "quantity"], ["importance", "std"]);
        for part in data.known(&[column])?.panels(&["output"], &[])? {
            let (mut ranked, label) = (Vec::new(), explained::label(&part, what, column)?);
            for own in part.split(&["feature"])? {
                let sizes = own
                    .numbers(column)?
                    .into_iter()
                    .map(|value| if column == "shap" { value.abs() } else { value });
                let error = own.numbers("std").map_or(f64::NAN, |errors| errors[0]);
                ranked.push((own.heading, pozzolan_sdk::statistics::mean(sizes), error));
            }
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            ranked
                .iter()
                .for_each(|(name, value, error)| ledger.add([&part.heading, name, &label], [*value, *error]));
            most = most.max(ranked.len());
            ranked.truncate(self.features);
            let names = ranked.iter().map(|own| own.0.clone()).collect();
            let mut panel = Panel::new(&part.heading, Axis::numbers(label).grounded(), forms::rows(names)?);
            ranked
                .iter()
                .zip(0..)
                .for_each(|(own, y)| forms::bar(&mut panel, (own.1, own.2), y.into(), 0.7, SERIES[0]));
            forms::make_room_for_notes(&mut panel);
            panels.push(panel);
        }
        let caption = match column {
            "importance" => {
                "Permutation importance: the rise in the error once an input is shuffled, ± its standard deviation."
            }
            _ => "The mean absolute SHAP value of each feature.",
        };
        let cut = (most > self.features)
            .then(|| format!("The first {} of {most} features are shown.", self.features));
        Ok(Drawing::new(caption, panels, ledger.table()).in_rows(most.min(self.features), 15.0).noted(cut))
    }
}
