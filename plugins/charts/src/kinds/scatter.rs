//! `chart.scatter` draws one column of any table against others, with a point for each row.

use pozzolan_sdk::{names, statistics};

use crate::axes::AxisSettings;
use crate::coloring::Coloring;
use crate::prelude::*;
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
    axes: AxisSettings,
}

impl Chart for Scatter {
    const NAME: &str = "chart.scatter";
    const INPUTS: &[Port] = &[Port::table("data", "Any table.")];
    const EXAMPLE: &str = "uses: chart.scatter\nin: { data: dataset }\n\
                           with: { x: water_binder, y: strength, color: log_age, fit: power }";
    const EXAMPLE_RESULT: &str = "caption\nstrength against water_binder.";

    fn check(&self, check: &mut Check) {
        check.require_numbers("x", &self.x);
        check.require_numbers("y", std::slice::from_ref(&self.y));
        check.require_columns("color", self.color.as_slice());
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let data = data.complete_rows(&[&self.y])?;
        let mut drawn: Vec<&str> = self.x.iter().map(AsRef::as_ref).collect();
        drawn.push(&self.y);
        let mut coloring = Coloring::default();
        let mut within_panels = Vec::new();
        if let Some(color) = &self.color {
            coloring = Coloring::by(&data, color)?;
            within_panels.push(color.to_string());
            drawn.push(color);
        }

        let mut panels = Vec::new();
        let mut legend = coloring.legend.clone();
        for part in data.panels(&["target", "output"], &within_panels)? {
            for x in self.x.iter() {
                panels.push(self.panel(&part.complete_rows(&[x])?, x, &coloring, &mut legend)?);
            }
        }
        let x_names = names::joined(self.x.iter().map(|x| data.printed(x)));
        let caption = format!("{} against {x_names}.", data.printed(&self.y));
        Ok(Drawing { legend, ..Drawing::new(&caption, panels, data.plotted(&drawn)?) })
    }
}

impl Scatter {
    fn panel(&self, part: &Part, x: &str, coloring: &Coloring, legend: &mut Legend) -> Result<Panel> {
        let places = part.pairs(x, &self.y)?;
        let x_axis = self.axes.horizontal(&part.label(x)?, &places)?;
        let y_axis = self.axes.vertical(&part.label(&self.y)?, &places)?;
        let mut panel = Panel::new(&part.heading, x_axis, y_axis);

        let count = places.len();
        let correlation = statistics::pearson(&part.numbers(x)?, &part.numbers(&self.y)?);
        if correlation.is_finite() {
            panel.caption.push(format!("r = {}, n = {count}", number::fixed(correlation, 3)));
        } else {
            panel.caption.push(format!("n = {count}"));
        }
        coloring.add_dots(&mut panel, part, &places)?;
        panel.color_bar.clone_from(&coloring.bar);
        self.trend.add(Fit::None, &places, count, &mut panel, legend);
        Ok(panel)
    }
}
