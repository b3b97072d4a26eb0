//! `chart.record` draws the record of a test, and marks where each of its results was taken.

use pozzolan_contracts::agreed_columns::{
    AgreedColumn, MARKED_ACROSS, MARKED_LINE, MARKED_RECORD, MARKED_TEXT, MARKED_UP,
};
use pozzolan_sdk::statistics;

use crate::axes::AxisSettings;
use crate::callouts::write_marks;
use crate::figure::theme::HIGHER;
use crate::prelude::*;

/// In a panel of fewer points than this, the texts would cover the curve.
const WIDTH_FOR_TEXTS: f64 = 175.0;
/// The readings are drawn thinly, so that the loops of a cyclic test stay apart.
const READINGS: Stroke = Stroke::solid(SERIES[0], 0.6);
const CONSTRUCTION: Stroke = Stroke { color: INK, width: 0.9, dashes: "3 1.5" };
/// The axis reaches this share of the curve's height beyond it, so that texts have room there.
const HEADROOM: f64 = 0.12;

/// Draws the record of each test in a panel, and marks where its results were taken.
///
/// It takes the output `marked` of `curve.cycles`, `curve.modulus`, `curve.residual` or `curve.fracture`. A
/// backbone, a secant or an assumed tail is dashed. To draw only some tests, put a `table.filter` on `record`
/// before it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Record {
    #[serde(flatten)]
    axes: AxisSettings,
}

impl Chart for Record {
    const NAME: &str = "chart.record";
    const INPUTS: &[Port] = &[Port::table("data", "The output `marked` of an operator that measures tests.")];
    const EXAMPLE: &str = "uses: chart.record\nin: { data: moduli.marked }";
    const EXAMPLE_RESULT: &str = "caption\n\"stress against strain, with the secant dashed.\"";

    fn check(&self, check: &mut Check) {
        check.require_ok(find_columns(&check.layout).map(drop));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        data.require_rows()?;
        let [record, line, text, x, y] = find_columns(&data.table.layout())?;
        let mut panels = Vec::new();
        let mut dashed: Vec<String> = Vec::new();
        for part in data.panels(&[&record], &[])? {
            let places = part.pairs(&x, &y)?;
            let x_axis = self.axes.horizontal(&part.label(&x)?, &places)?;
            let y_axis = self.axes.vertical(&part.label(&y)?, &places)?;
            let name = part.common_text(&record).unwrap_or_default();
            let mut panel =
                Panel::new(if part.heading.is_empty() { &name } else { &part.heading }, x_axis, y_axis);
            let [least, greatest] = statistics::ends(places.iter().map(|(_, y)| *y));
            let room = HEADROOM * (greatest - least);
            let bottom = if least < -room { least - room } else { least };
            panel.y.include([bottom, greatest + room]);
            let mut lines: IndexMap<String, Vec<Xy>> = IndexMap::new();
            for (name, place) in part.table.texts(&line)?.into_iter().zip(&places) {
                name.into_iter().for_each(|name| lines.entry(name).or_default().push(*place));
            }
            for (position, (name, corners)) in lines.iter().enumerate() {
                panel.add(Mark::Line(corners.clone(), if position == 0 { READINGS } else { CONSTRUCTION }));
                if position > 0 && !dashed.contains(name) {
                    dashed.push(name.clone());
                }
            }
            let texts = part.table.texts(&text)?.into_iter().zip(places);
            let marks: Vec<(String, Xy)> = texts.filter_map(|(text, place)| Some((text?, place))).collect();
            panel.add(Mark::dots(&Vec::from_iter(marks.iter().map(|(_, place)| *place)), HIGHER));
            let lines: Vec<Vec<Xy>> = lines.into_values().collect();
            panel.add(Mark::Custom(Box::new(move |canvas, viewport| {
                write_marks(canvas, viewport, &marks, &lines)
            })));
            panels.push(panel);
        }
        let with_dashed = if dashed.is_empty() {
            String::new()
        } else {
            format!(", with the {} dashed", dashed.join(" and "))
        };
        let caption = format!("{} against {}{with_dashed}.", data.printed(&y), data.printed(&x));
        let drawing = Drawing::new(&caption, panels, data.plotted(&[&record, &line, &text, &x, &y])?);
        Ok(Drawing { comfortable_width: WIDTH_FOR_TEXTS, ..drawing })
    }
}

fn find_columns(layout: &Layout) -> Result<[String; 5]> {
    let name = |column: AgreedColumn| column.find(layout).map(|column| column.name.clone());
    match [MARKED_RECORD, MARKED_LINE, MARKED_TEXT, MARKED_ACROSS, MARKED_UP].map(name) {
        [Some(record), Some(line), Some(text), Some(x), Some(y)] => Ok([record, line, text, x, y]),
        _ => Err(Error::new("the table has no marked curves")
            .help("connect a node's output `marked`, or use `chart.line`")),
    }
}
