//! `chart.taylor` shows each learner's spread, correlation and centred error as one point.
//!
//! This file computes those statistics, and `diagram` draws them.

mod diagram;

use pozzolan_sdk::{Scale, statistics};

use self::diagram::{Diagram, DiagramPoint};
use crate::compared::{self, Compared};
use crate::drawing::MEDIUM;
use crate::figure::theme::SeriesStyle;
use crate::palette::Palette;
use crate::prelude::*;

/// Deviations of the measured values that differ by less than this share come from the same rows.
const SAME_DEVIATION: f64 = 1e-9;
/// A panel that holds a half circle is this share of its width high.
const HALF_CIRCLE_RATIO: f64 = 0.6;

/// Draws a Taylor diagram, with a point for each learner.
///
/// A point's distance from the corner is the standard deviation of its predictions, and its angle gives their
/// correlation with the measured values. Its distance from the point of those is then its RMSE without the
/// bias. Where the learners were scored on different rows, each is divided by the deviation of its own
/// measured values.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Taylor {
    #[serde(flatten)]
    columns: Compared,
    /// The columns whose values each get a point. The default is those that tell learners apart.
    series: Option<OneOrMany<ColumnName>>,
}

/// This compares the predictions of one series with its measured values.
struct Comparison {
    measured_deviation: f64,
    predicted_deviation: f64,
    correlation: f64,
    centred_rmse: f64,
    style: SeriesStyle,
}

impl Chart for Taylor {
    const NAME: &str = "chart.taylor";
    const INPUTS: &[Port] = compared::INPUTS;
    const UNIT_COLUMNS: &[UnitColumn] = compared::UNIT_COLUMNS;
    const EXAMPLE: &str = "uses: chart.taylor\nin: { data: scores.predictions }";
    const EXAMPLE_RESULT: &str = "\
        caption\n\
        \"Taylor diagram: the spread of the predictions, and their correlation with the measured values.\"";
    const CITATIONS: &[&str] = &[
        "Taylor (2001). Summarizing multiple aspects of model performance in a single diagram. Journal of \
         Geophysical Research 106(D7), 7183-7192.",
    ];

    fn check(&self, check: &mut Check) {
        self.columns.check(check);
        check.require_columns("series", self.series.as_deref().unwrap_or_default());
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let data = self.columns.complete_rows(data)?;
        let series_columns = data.series_columns(self.series.as_deref(), data.key_columns(&["learner"]));
        let mut panels = Vec::new();
        let mut palette = Palette::default();
        let mut has_half_circle = false;
        let mut plotted = ComputedTable::new(
            ["panel", "series", "unit"],
            ["measured_std", "predicted_std", "correlation", "centred_rmse"],
        );
        for part in data.panels(&["target"], &series_columns)? {
            let unit = part.unit(self.columns.predicted())?.unwrap_or_default();
            let mut comparisons = Vec::new();
            for series in part.split(&series_columns)? {
                let comparison = self.compare(&series, &mut palette)?;
                plotted.add_row(
                    [&part.heading, &series.heading, &unit],
                    [
                        comparison.measured_deviation,
                        comparison.predicted_deviation,
                        comparison.correlation,
                        comparison.centred_rmse,
                    ],
                );
                comparisons.push(comparison);
            }
            let diagram = self.diagram(&part, &comparisons)?;
            has_half_circle |= diagram.is_half_circle();
            let mut panel = Panel::new(&part.heading, Axis::hidden(), Axis::hidden());
            panel.add(Mark::custom(move |canvas, viewport| diagram.draw(canvas, viewport.area)));
            panels.push(panel);
        }
        data.host.method("The predictions in {data} were compared in a Taylor diagram.");

        let caption =
            "Taylor diagram: the spread of the predictions, and their correlation with the measured values.";
        let mut drawing = Drawing::new(caption, panels, plotted.finish());
        if has_half_circle {
            drawing.proportion = Proportion::Ratio(HALF_CIRCLE_RATIO);
            drawing.width = drawing.width.max(MEDIUM);
            drawing.columns = 1;
        } else {
            drawing.proportion = Proportion::Square;
            drawing.columns = 2;
        }
        drawing.legend.add("measured", Swatch::Marker(INK, MarkerShape::Diamond));
        drawing.legend.add("centred RMSE", Swatch::Line(diagram::ERROR_ARC));
        palette.name_series_in(&mut drawing);
        Ok(drawing)
    }
}

impl Taylor {
    fn compare(&self, series: &Part, palette: &mut Palette) -> Result<Comparison> {
        let measured = series.numbers(self.columns.measured())?;
        let predicted = series.numbers(self.columns.predicted())?;
        let measured_deviation = Scale::of(&measured).deviation;
        if measured_deviation == 0.0 {
            bail!("the measured values do not vary, so nothing has a correlation with them");
        }
        let name = if series.heading.is_empty() { self.columns.predicted() } else { &series.heading };
        Ok(Comparison {
            measured_deviation,
            predicted_deviation: Scale::of(&predicted).deviation,
            correlation: statistics::pearson(&measured, &predicted),
            centred_rmse: Scale::of(&self.columns.errors(series)?).deviation,
            style: palette.marker(name),
        })
    }

    /// A diagram has one point for the measured values. So where the series differ in those, each is divided
    /// by its measured deviation, and that point lies at 1.
    fn diagram(&self, part: &Part, comparisons: &[Comparison]) -> Result<Diagram> {
        let first_deviation = comparisons[0].measured_deviation;
        let have_same_rows = comparisons
            .iter()
            .all(|comparison| (comparison.measured_deviation / first_deviation - 1.0).abs() < SAME_DEVIATION);
        let mut points = Vec::new();
        for comparison in comparisons {
            let divisor = if have_same_rows { 1.0 } else { comparison.measured_deviation };
            // Predictions that do not vary have no correlation. They lie in the corner, at any angle.
            let correlation =
                if comparison.predicted_deviation == 0.0 { 0.0 } else { comparison.correlation };
            let deviation = comparison.predicted_deviation / divisor;
            points.push(DiagramPoint { deviation, correlation, style: comparison.style });
        }
        if have_same_rows {
            let label = part.label_as("standard deviation", self.columns.predicted())?;
            Ok(Diagram { measured_deviation: first_deviation, points, label })
        } else {
            Ok(Diagram { measured_deviation: 1.0, points, label: "standard deviation / measured".into() })
        }
    }
}
