//! `chart.scatter`: one column against others.

use super::line::Scales;
use crate::chart::prelude::*;
use crate::trend::{Fit, Trend};

/// Draws a point for each row, with Pearson's r and, if asked, a fitted curve with its bands.
///
/// Several columns in `x` get a panel each.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Scatter {
    /// The column on the horizontal axis, or several.
    x: OneOrMany<ColumnName>,
    /// The column on the vertical axis.
    y: ColumnName,
    /// The column that colours the points: numbers, or up to seven different texts.
    color: Option<ColumnName>,
    #[serde(flatten)]
    trend: Trend,
    #[serde(flatten)]
    scales: Scales,
}

impl Chart for Scatter {
    const NAME: &str = "chart.scatter";
    const INPUTS: &[Port] = &[Port::table("data", "Any table.")];
    const EXAMPLE: &str = "uses: chart.scatter\nin: { data: dataset }\nwith: { x: water_binder, y: strength, color: log_age, fit: power }";

    fn check(&self, check: &mut Check) {
        check.numbers("x", self.x.iter());
        check.numbers("y", [&self.y]);
        check.columns("color", &self.color);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let data = data.known(&[&self.y])?;
        let paint = Paint::by(&data, self.color.as_deref(), |name| data.label(name))?;
        let (mut panels, mut legend) = (Vec::new(), paint.legend.clone());
        for part in
            data.panels(&["target", "output"], &Vec::from_iter(self.color.as_deref().map(String::from)))?
        {
            for x in self.x.iter() {
                let part = part.known(&[x])?;
                let points = part.pairs(x, &self.y)?;
                let mut panel =
                    self.scales.panel(&part.heading, [part.label(x)?, part.label(&self.y)?], &points)?;
                let r = Some(pozzolan_sdk::statistics::pearson(&part.numbers(x)?, &part.numbers(&self.y)?))
                    .filter(|r| r.is_finite());
                panel.say(&format!(
                    "{}n = {}",
                    r.map_or(String::new(), |r| format!("r = {}, ", number::fixed(r, 3))),
                    points.len()
                ));
                panel.add(paint.dots(&part, points.clone())?);
                panel.bar.clone_from(&paint.bar);
                self.trend.add(Fit::None, &points, points.len(), &mut panel, &mut legend);
                panels.push(panel);
            }
        }
        Panel::align(&mut panels, |panel| &mut panel.y);
        let caption = format!(
            "{} against {}.",
            data.name(&self.y),
            pozzolan_sdk::names::joined(self.x.iter().map(|x| data.name(x)))
        );
        Ok(Drawing::new(caption, panels, data.plotted(self.x.iter().chain([&self.y]).chain(&self.color))?)
            .keyed(legend))
    }
}
