//! `chart.waterfall`: one prediction, feature by feature.

use crate::figure::theme::{HIGHER, LOWER};
use pozzolan_sdk::names;

use crate::chart::prelude::*;
use crate::part::amount;
use crate::{explained, forms};

/// Draws how one row's SHAP values lead from the mean prediction, at the bottom, to its own, at the top.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Waterfall {
    /// The row, counted from 1, or several. The default is the one with the highest prediction.
    row: Option<OneOrMany<u32>>,
    /// How many features get a bar of their own. The others are summed in a last one.
    #[serde(default = "explained::fifteen")]
    #[schemars(range(min = 1, max = 100))]
    features: usize,
}

impl Chart for Waterfall {
    const NAME: &str = "chart.waterfall";
    const INPUTS: &[Port] = explained::INPUTS;
    const EXAMPLE: &str = "uses: chart.waterfall\nin: { data: drivers }\nwith: { row: 12 }";

    fn check(&self, check: &mut Check) {
        check.comes_from(
            "the table of `explain.shap`",
            &["shap", "value", "feature", "row", "base", "prediction"],
        );
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let parts = data.known(&["shap"])?.panels(&["output"], &[])?;
        let highest =
            parts[0].pairs("prediction", "row")?.into_iter().rev().max_by(|a, b| a.0.total_cmp(&b.0));
        let wanted =
            self.row.as_ref().map_or(vec![highest.map_or(1, |own| own.1 as u32)], |rows| rows.to_vec());
        let (mut panels, mut most) = (Vec::new(), 0);
        let mut ledger = Ledger::new(["panel", "feature", "quantity"], ["shap", "from", "to"]);
        for (part, row) in parts.iter().flat_map(|part| wanted.iter().map(move |row| (part, row))) {
            let lines =
                part.numbers("row")?.into_iter().enumerate().filter(|(_, own)| *own == f64::from(*row));
            let own = part.with(part.table.take(&lines.map(|(i, _)| i).collect::<Vec<_>>())?);
            let Some(&base) = own.numbers("base")?.first() else {
                return Err(Error::new(format!("row {row} has no SHAP values")).at(at!("row")));
            };
            let features = explained::features(&own)?;
            let (shown, rest) = explained::first(&features, self.features);
            let mut steps = Vec::new();
            for feature in shown {
                let value = match feature.values[0] {
                    value if drawable(value) => [names::round(value)]
                        .into_iter()
                        .chain(feature.part.unit("value")?)
                        .collect::<Vec<_>>()
                        .join(" "),
                    _ => feature.part.subject("label").unwrap_or("(missing)".into()),
                };
                steps.push((format!("{} = {value}", feature.name()), feature.shap[0]));
            }
            steps.extend(
                (!rest.is_empty())
                    .then(|| (names::count(rest.len(), "other"), rest.iter().map(|own| own.shap[0]).sum())),
            );

            let heading =
                format!("{}{}row {row}", part.heading, if part.heading.is_empty() { "" } else { ", " });
            let label =
                own.label_as(&format!("predicted {}", own.output().unwrap_or("value".into())), "shap")?;
            let mut panel = Panel::new(
                &heading,
                Axis::numbers(&label),
                forms::rows(steps.iter().map(|step| step.0.clone()).collect())?,
            );
            let mut from = base;
            panel.add(Mark::Upright(base, REFERENCE));
            for (y, (name, shap)) in steps.iter().enumerate().rev().map(|(y, step)| (y as f64, step)) {
                let to = from + shap;
                panel.add(Mark::Line(vec![(to, y), (to, (y - 1.0).max(-0.6))], Stroke::solid(MISSING, 0.5)));
                panel.add(Mark::bar(from, to, y, 0.66, if *shap < 0.0 { LOWER } else { HIGHER }));
                panel.add(Mark::Note(
                    (from.max(to), y),
                    format!("{}{}", if *shap > 0.0 { "+" } else { "" }, number::significant(*shap, 3)),
                ));
                ledger.add([&heading, name, &label], [*shap, from, to]);
                from = to;
            }
            let unit = own.unit("shap")?;
            panel.say(&format!(
                "from the mean of {} (dashed) to {}",
                amount(base, unit.as_deref()),
                amount(from, unit.as_deref())
            ));
            forms::make_room_for_notes(&mut panel);
            panels.push(panel);
            most = most.max(steps.len());
        }
        let drawing =
            Drawing::new("How the SHAP values of one row add up to its prediction.", panels, ledger.table())
                .in_rows(most, 15.0);
        Ok(Drawing { columns: 1, width: crate::page::MEDIUM, ..drawing })
    }
}
