//! `chart.parallel` draws parallel coordinates: each row is a line across one upright axis for each column.
//!
//! Every column has a range of its own, so the chart draws those axes itself, inside one panel.

use pozzolan_sdk::names;

use crate::coloring::Coloring;
use crate::drawing::WIDE;
use crate::figure::theme::{FRAME, PADDING, SMALL};
use crate::figure::{Anchor, Canvas, Point, TextBlock, UPWARDS, Viewport, thinning};
use crate::objectives::Objectives;
use crate::prelude::*;

const MOST_COLUMNS: usize = 100;

// All lines together have at most so many corners, and a panel has at most so many lines. Both were chosen by
// trial: more lines only hide each other, and make a larger file.
const MOST_CORNERS: usize = 12_000;
const MOST_LINES: usize = 600;

// More lines than this are drawn thinner. The widths are in points.
const MOST_THICK_LINES: usize = 50;
const THICK_LINE: f64 = 0.8;
const THIN_LINE: f64 = 0.35;

// A figure of many columns gets so many millimetres for each, and so many for its colour bar. Both were
// chosen by trial. With less, the names collide and the figure is refused.
const WIDTH_PER_COLUMN: f64 = 3.4;
const WIDTH_OF_COLOR_BAR: f64 = 30.0;
/// A panel is so many points high.
const PANEL_HEIGHT: f64 = 190.0;

/// Draws each row as a line across one upright axis for each column, from its least value to its greatest.
///
/// On a front, it shows which recipes go with which results.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Parallel {
    /// The columns, from left to right. The default is a search's variables and objectives, or else all
    /// numbers.
    columns: Option<OneOrMany<ColumnName>>,
    /// The column that colours the lines. The default is the first objective, or else the last column.
    color: Option<ColumnName>,
}

impl Chart for Parallel {
    const NAME: &str = "chart.parallel";
    const INPUTS: &[Port] = &[Port::table("data", "The designs of `design.search`, or any table.")];
    const EXAMPLE: &str = "uses: chart.parallel\nin: { data: front }";
    const EXAMPLE_RESULT: &str = "caption\nParallel coordinates: each line is one row.";

    fn check(&self, check: &mut Check) {
        check.require_numbers("columns", self.columns.as_deref().unwrap_or_default());
        check.require_columns("color", self.color.as_slice());
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        data.require_rows()?;
        let objectives = Objectives::of(&data.table.layout())?;
        let columns = self.drawn_columns(data, &objectives)?;
        let usual_color = objectives.names.first().unwrap_or(&columns[columns.len() - 1]);
        let color = self.color.as_deref().unwrap_or(usual_color);
        let coloring = Coloring::by(data, color)?;
        let parts = data.panels(&[], &[color.into()])?;
        let most_lines = (MOST_CORNERS / columns.len() / parts.len()).min(MOST_LINES);
        // All panels share the ranges of the whole table.
        let mut ranges = Vec::new();
        for column in &columns {
            ranges.push(least_and_greatest(&data.numbers(column)?));
        }

        let mut panels = Vec::new();
        for part in &parts {
            let plot = ParallelPlot {
                lines: row_lines(part, &columns, &ranges, &coloring, most_lines)?,
                ranges: ranges.clone(),
            };
            let labels = columns.iter().map(|column| part.label(column)).collect::<Result<_>>()?;
            let mut panel = Panel::new(&part.heading, Axis::names("", labels).tight(), Axis::hidden());
            panel.add(Mark::custom(move |canvas, viewport| plot.draw(canvas, viewport)));
            panel.color_bar.clone_from(&coloring.bar);
            panels.push(panel);
        }

        let mut drawn: Vec<&str> = columns.iter().map(String::as_str).collect();
        drawn.push(color);
        let mut drawing = Drawing {
            width: WIDE.max(columns.len() as f64 * WIDTH_PER_COLUMN + WIDTH_OF_COLOR_BAR),
            columns: 1,
            proportion: Proportion::Height(PANEL_HEIGHT),
            legend: coloring.legend,
            ..Drawing::new("Parallel coordinates: each line is one row.", panels, data.plotted(&drawn)?)
        };
        if parts.iter().any(|part| part.rows() > most_lines) {
            let note =
                format!("Of {} rows, {most_lines} evenly chosen ones are drawn in a panel.", data.rows());
            drawing.footnotes.push(note);
        }
        Ok(drawing)
    }
}

impl Parallel {
    /// Gives the columns that get an axis. One without any number gets none.
    fn drawn_columns(&self, data: &Part, objectives: &Objectives) -> Result<Vec<String>> {
        let mut columns: Vec<String> = match &self.columns {
            Some(columns) => columns.iter().map(ToString::to_string).collect(),
            None if objectives.names.is_empty() => data.table.layout().names().map(String::from).collect(),
            None => {
                let variables =
                    objectives.front.variables.iter().filter(|name| !objectives.names.contains(name));
                variables.chain(&objectives.names).cloned().collect()
            }
        };
        columns.retain(|name| data.numbers(name).is_ok_and(|values| values.into_iter().any(drawable)));
        if !(2..=MOST_COLUMNS).contains(&columns.len()) {
            let message =
                format!("it takes from 2 to {MOST_COLUMNS} columns of numbers, not {}", columns.len());
            return Err(Error::new(message).at(at!("columns")));
        }
        Ok(columns)
    }
}

fn least_and_greatest(values: &[f64]) -> [f64; 2] {
    let least = values.iter().copied().fold(f64::NAN, f64::min);
    let greatest = values.iter().copied().fold(f64::NAN, f64::max);
    [least, greatest]
}

/// This is the line of one row.
struct RowLine {
    /// It crosses each axis this share of the way up. A missing value is NaN.
    shares: Vec<f64>,
    color: Color,
}

/// Gives the lines of at most `most_lines` evenly chosen rows.
fn row_lines(
    part: &Part,
    columns: &[String],
    ranges: &[[f64; 2]],
    coloring: &Coloring,
    most_lines: usize,
) -> Result<Vec<RowLine>> {
    let values: Vec<Vec<f64>> = columns.iter().map(|column| part.numbers(column)).collect::<Result<_>>()?;
    let colors = coloring.colors(part)?;
    let mut lines = Vec::new();
    for row in thinning::even_ranks(part.rows(), most_lines) {
        let shares = values.iter().zip(ranges).map(|(values, range)| Span::of(*range).share(values[row]));
        lines.push(RowLine { shares: shares.collect(), color: colors[row] });
    }
    Ok(lines)
}

struct ParallelPlot {
    /// These are the least and the greatest value of each axis.
    ranges: Vec<[f64; 2]>,
    lines: Vec<RowLine>,
}

impl ParallelPlot {
    fn draw(&self, canvas: &mut Canvas, viewport: &Viewport) {
        // Each axis has its two values at its ends. They stand upright if they do not fit side by side.
        let end_texts: Vec<[TextBlock; 2]> = self.ranges.iter().map(|range| range.map(end_text)).collect();
        let widest = end_texts.iter().flatten().map(TextBlock::width).fold(0.0, f64::max);
        let fit_side_by_side = widest + PADDING < viewport.x.pitch();
        let text_room = 2.0 * PADDING + if fit_side_by_side { SMALL.line_height() } else { widest };
        let axis_length = viewport.area.height - 2.0 * text_room;
        let place = |axis: usize, share: f64| Point {
            x: viewport.x.at(axis as f64),
            y: viewport.area.bottom() - text_room - share * axis_length,
        };

        let width = if self.lines.len() > MOST_THICK_LINES { THIN_LINE } else { THICK_LINE };
        for line in &self.lines {
            let points: Vec<Point> =
                line.shares.iter().enumerate().map(|(axis, &share)| place(axis, share)).collect();
            let runs = points.split(|point| !point.y.is_finite()).filter(|run| !run.is_empty());
            let runs: Vec<Vec<Point>> = runs.map(Vec::from).collect();
            canvas.polylines(&runs, Stroke::solid(line.color, width));
        }

        for (axis, [least, greatest]) in end_texts.iter().enumerate() {
            let bottom = place(axis, 0.0);
            let top = place(axis, 1.0);
            canvas.line(bottom, top, FRAME);
            if fit_side_by_side {
                canvas.label(least, bottom.moved(0.0, text_room / 2.0), Anchor::Middle);
                canvas.label(greatest, top.moved(0.0, -text_room / 2.0), Anchor::Middle);
            } else {
                canvas.turned_label(least, bottom.moved(0.0, PADDING), UPWARDS, Anchor::End);
                canvas.turned_label(greatest, top.moved(0.0, -PADDING), UPWARDS, Anchor::Start);
            }
        }
    }
}

fn end_text(value: f64) -> TextBlock {
    SMALL.line(&number::with_true_minus(&names::round(value)))
}
