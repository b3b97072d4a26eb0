//! `chart.tornado`: the swing of a prediction with each input.

use crate::figure::theme::{HIGHER, LOWER};
use pozzolan_sdk::Annotation;
use pozzolan_sdk::annotations::Moves;

use crate::chart::prelude::*;
use crate::forms;
use crate::part::amount;

/// Draws how far the prediction moves with each input lowered and raised, the widest swing first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tornado {
    /// Whether the axis shows the change in percent, in place of the output's own unit.
    #[serde(default)]
    percent: bool,
}

impl Chart for Tornado {
    const NAME: &str = "chart.tornado";
    const INPUTS: &[Port] = &[Port::table("data", "The table of `explain.one_at_a_time`.")];
    const EXAMPLE: &str = "uses: chart.tornado\nin: { data: explain_one_at_a_time }\nwith: { percent: true }";

    fn check(&self, check: &mut Check) {
        check.comes_from(
            "the table of `explain.one_at_a_time`",
            &["lowered", "raised", "base", "feature", "lowered_change", "raised_change"],
        );
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let sides = if self.percent { ["lowered_change", "raised_change"] } else { ["lowered", "raised"] };
        let (data, mut panels, mut most) = (data.known(&sides)?, Vec::new(), 0);
        for part in data.panels(&["output"], &[])? {
            let (output, base) = (part.output().unwrap_or("prediction".into()), part.numbers("base")?[0]);
            let label = part.label_as(&format!("change in {output}"), sides[0])?;
            let mut panel =
                Panel::new(&part.heading, Axis::numbers(label), forms::rows(part.names("feature")?)?);
            panel.say(&format!("from {}", amount(base, part.unit("base")?.as_deref())));
            for ((low, high), y) in part.pairs(sides[0], sides[1])?.into_iter().zip((0..).map(f64::from)) {
                let [low, high] = [low, high].map(|end| if self.percent { end } else { end - base });
                // Bars on the same side would hide each other.
                let (shift, thickness) = if low * high > 0.0 { (0.175, 0.35) } else { (0.0, 0.7) };
                panel.add(Mark::bar(0.0, low, y - shift, thickness, LOWER));
                panel.add(Mark::bar(0.0, high, y + shift, thickness, HIGHER));
            }
            panel.add(Mark::Upright(0.0, Stroke::solid(INK, 0.6)));
            panels.push(panel);
            most = most.max(part.table.rows());
        }
        let Moves(moves) = data
            .table
            .layout()
            .annotation(Moves::KEY)
            .unwrap_or(Moves(["lowered", "raised"].map(String::from)));
        let mut legend = Legend::default();
        moves
            .into_iter()
            .zip([LOWER, HIGHER])
            .for_each(|(name, color)| legend.add(name, Swatch::Patch(color, 1.0)));
        let plotted = data.plotted(["feature", "base", sides[0], sides[1]])?;
        Ok(Drawing::new(
            "The change in the prediction as each input alone is lowered and raised.",
            panels,
            plotted,
        )
        .in_rows(most, 15.0)
        .keyed(legend))
    }
}
