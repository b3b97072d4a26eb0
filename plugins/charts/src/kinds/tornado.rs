//! `chart.tornado` shows how far a prediction swings with each input, as two bars from the unchanged value.

use pozzolan_sdk::annotations::Moves;

use crate::bars;
use crate::figure::theme::{HIGHER, LOWER};
use crate::prelude::*;
use crate::units::amount;

/// The rows lie so many points apart.
const ROW_PITCH: f64 = 15.0;
/// A bar fills this share of its row.
const BAR_THICKNESS: f64 = 0.7;
const ZERO_LINE: Stroke = Stroke::solid(INK, 0.6);
/// The hatching tells these bars from the others in grey.
const RAISED: Fill = Fill { color: HIGHER, hatching: &[-1.0] };

/// Draws how far the prediction moves with each input lowered and raised, the widest swing first.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tornado {
    /// Whether the axis shows the change in percent, in place of the output's own unit.
    #[serde(default)]
    percent: bool,
}

impl Chart for Tornado {
    const NAME: &str = "chart.tornado";
    const INPUTS: &[Port] = &[Port::table(
        "data",
        "The table of `explain.one_at_a_time`. A column `output_unit` may give each row's unit of `base`, \
         `lowered` and `raised`.",
    )];
    const UNIT_COLUMNS: &[UnitColumn] =
        &[UnitColumn { name: "output_unit", serves: &["base", "lowered", "raised"] }];
    const EXAMPLE: &str = "uses: chart.tornado\nin: { data: explain_one_at_a_time }\nwith: { percent: true }";
    const EXAMPLE_RESULT: &str = "\
        caption\n\
        The change in the prediction as each input alone is lowered and raised.";

    fn check(&self, check: &mut Check) {
        check.require_output_of(
            "the table of `explain.one_at_a_time`",
            &["lowered", "raised", "base", "feature", "lowered_change", "raised_change"],
        );
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let [lowered, raised] = self.drawn_columns();
        let data = data.complete_rows(&[lowered, raised])?;
        let mut panels = Vec::new();
        let mut most_rows = 0;
        for part in data.panels(&["output"], &[])? {
            panels.push(self.panel(&part)?);
            most_rows = most_rows.max(part.rows());
        }
        let caption = "The change in the prediction as each input alone is lowered and raised.";
        let mut drawing = Drawing::new(caption, panels, data.plotted(&["feature", "base", lowered, raised])?);
        drawing.size_for_rows(most_rows, ROW_PITCH);

        // The explainer says how it moved the inputs, such as by 5 % either way.
        let moves = data.table.layout().read_annotation()?;
        let Moves([how_lowered, how_raised]) = moves.unwrap_or(Moves(["lowered".into(), "raised".into()]));
        drawing.legend.add(&how_lowered, Swatch::opaque_patch(LOWER));
        drawing.legend.add(&how_raised, Swatch::Bar(RAISED));
        Ok(drawing)
    }
}

impl Tornado {
    /// Gives the column for the lowered input, and that for the raised one.
    fn drawn_columns(&self) -> [&'static str; 2] {
        if self.percent { ["lowered_change", "raised_change"] } else { ["lowered", "raised"] }
    }

    fn panel(&self, part: &Part) -> Result<Panel> {
        let [lowered, raised] = self.drawn_columns();
        let output = part.output().unwrap_or("prediction".into());
        let base = part.numbers("base")?[0];
        let x_axis = Axis::numbers(part.label_as(&format!("change in {output}"), lowered)?);
        let mut panel = Panel::new(&part.heading, x_axis, bars::row_axis(part.printed_cells("feature")?)?);
        panel.caption.push(format!("from {}", amount(base, part.unit("base")?.as_deref())));

        // The percentages are changes already, while the other columns are predictions.
        let unchanged = if self.percent { 0.0 } else { base };
        for (row, (when_lowered, when_raised)) in part.pairs(lowered, raised)?.into_iter().enumerate() {
            add_swing(&mut panel, row as f64, when_lowered - unchanged, when_raised - unchanged);
        }
        panel.add(Mark::VerticalLine(0.0, ZERO_LINE));
        Ok(panel)
    }
}

/// Draws the two changes of one input. Bars on the same side would hide each other, so they share the row.
fn add_swing(panel: &mut Panel, y: f64, when_lowered: f64, when_raised: f64) {
    let are_on_one_side = when_lowered * when_raised > 0.0;
    let thickness = if are_on_one_side { BAR_THICKNESS / 2.0 } else { BAR_THICKNESS };
    let shift = if are_on_one_side { thickness / 2.0 } else { 0.0 };
    panel.add(Mark::bar(0.0, when_lowered, y - shift, thickness, LOWER));
    panel.add(Mark::filled_bar(0.0, when_raised, y + shift, thickness, RAISED));
}
