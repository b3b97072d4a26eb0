//! `chart.parallel`: each row as a line across upright axes.

use crate::figure::theme::{FRAME, PAD, SMALL};
use crate::figure::{Anchor, Canvas, Color, Frame, Point, crowd};

use crate::chart::prelude::*;
use crate::front::Objectives;

const MOST_COLUMNS: usize = 100;
/// Of all lines together.
const MOST_CORNERS: usize = 12_000;

/// Draws each row as a line across one upright axis for each column, from its least value to its greatest.
///
/// On a front, it shows which recipes go with which results.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Parallel {
    /// The columns, from left to right. The default is a search's variables and objectives, or else all numbers.
    columns: Option<OneOrMany<ColumnName>>,
    /// The column that colours the lines. The default is the first objective, or else the last column.
    color: Option<ColumnName>,
}

impl Chart for Parallel {
    const NAME: &str = "chart.parallel";
    const INPUTS: &[Port] = &[Port::table("data", "The designs of `design.search`, or any table.")];
    const EXAMPLE: &str = "uses: chart.parallel\nin: { data: front }";

    fn check(&self, check: &mut Check) {
        check.numbers("columns", self.columns.iter().flat_map(|names| names.iter()));
        check.columns("color", &self.color);
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let (data, layout) = (data.known(&[])?, data.table.layout());
        let objectives = Objectives::of(&layout);
        let mut columns: Vec<String> = match &self.columns {
            Some(columns) => columns.iter().map(ToString::to_string).collect(),
            None if objectives.names.is_empty() => layout.names().map(String::from).collect(),
            None => objectives
                .front
                .variables
                .iter()
                .filter(|name| !objectives.names.contains(name))
                .chain(&objectives.names)
                .cloned()
                .collect(),
        };
        columns.retain(|name| data.numbers(name).is_ok_and(|values| values.into_iter().any(drawable)));
        if !(2..=MOST_COLUMNS).contains(&columns.len()) {
            let error = Error::new(format!(
                "it takes from 2 to {MOST_COLUMNS} columns of numbers, not {}",
                columns.len()
            ));
            return Err(error.at(at!("columns")));
        }
        let color = self
            .color
            .as_deref()
            .or(objectives.names.first().map(String::as_str))
            .unwrap_or(&columns[columns.len() - 1]);
        let (paint, parts) =
            (Paint::by(&data, Some(color), |name| data.label(name))?, data.panels(&[], &[color.into()])?);
        let ends = |name: &String| {
            Ok(data
                .numbers(name)?
                .into_iter()
                .fold([f64::NAN; 2], |[low, high], x| [low.min(x), high.max(x)]))
        };
        let (ends, most) = (
            columns.iter().map(ends).collect::<Result<Vec<_>>>()?,
            (MOST_CORNERS / columns.len() / parts.len()).min(600),
        );
        let mut panels = Vec::new();
        for part in &parts {
            let values = columns.iter().map(|name| part.numbers(name)).collect::<Result<Vec<_>>>()?;
            let (colors, rows) =
                (paint.colors(part)?, crowd::even_ranks(&Vec::from_iter(0..part.table.rows()), most));
            let line = |&row: &usize| {
                (
                    values.iter().zip(&ends).map(|(own, ends)| Span::of(*ends).share(own[row])).collect(),
                    colors[row],
                )
            };
            let (lines, ends): (Vec<_>, _) = (rows.iter().map(line).collect(), ends.clone());
            let labels = columns.iter().map(|name| part.label(name)).collect::<Result<_>>()?;
            let mut panel = Panel::new(&part.heading, Axis::names("", labels).tight(), Axis::hidden());
            panel.add(Mark::drawn(move |canvas, frame| draw(canvas, frame, &ends, &lines)));
            panel.bar.clone_from(&paint.bar);
            panels.push(panel);
        }
        let thinned = parts.iter().any(|part| part.table.rows() > most).then(|| {
            format!("Of {} rows, {most} evenly chosen ones are drawn in a panel.", data.table.rows())
        });
        let drawing = Drawing::new(
            "Parallel coordinates: each line is one row.",
            panels,
            data.plotted(columns.iter().map(String::as_str).chain([color]))?,
        );
        let width = crate::page::WIDE.max(columns.len() as f64 * 3.4 + 30.0);
        Ok(Drawing { width, columns: 1, proportion: Proportion::Height(190.0), ..drawing }
            .keyed(paint.legend)
            .noted(thinned))
    }
}

/// Each line has its share of the way up each axis.
fn draw(canvas: &mut Canvas, frame: &Frame, ends: &[[f64; 2]], lines: &[(Vec<f64>, Color)]) {
    let texts: Vec<_> = ends
        .iter()
        .map(|ends| ends.map(|end| SMALL.line(&pozzolan_sdk::names::round(end).replace('-', "−"))))
        .collect();
    let widest = texts.iter().flatten().map(|text| text.width()).fold(0.0, f64::max);
    let is_level = widest + PAD < frame.x.at(1.0) - frame.x.at(0.0);
    let room = 2.0 * PAD + if is_level { SMALL.leading() } else { widest };
    let place = |axis: usize, share: f64| Point {
        x: frame.x.at(axis as f64),
        y: frame.area.bottom() - room - share * (frame.area.height - 2.0 * room),
    };
    for (shares, color) in lines {
        let points: Vec<Point> = shares.iter().enumerate().map(|(axis, share)| place(axis, *share)).collect();
        let runs: Vec<_> =
            points.split(|at| !at.y.is_finite()).filter(|run| !run.is_empty()).map(Vec::from).collect();
        canvas.lines(&runs, Stroke::solid(*color, if lines.len() > 50 { 0.35 } else { 0.8 }));
    }
    for (axis, texts) in texts.iter().enumerate() {
        canvas.line(place(axis, 0.0), place(axis, 1.0), FRAME);
        for (text, share, way, anchor) in
            [(&texts[0], 0.0, 1.0, Anchor::End), (&texts[1], 1.0, -1.0, Anchor::Start)]
        {
            match is_level {
                true => canvas.label(text, place(axis, share).moved(0.0, way * room / 2.0), Anchor::Middle),
                false => canvas.turned_text(text, place(axis, share).moved(0.0, way * PAD), -90.0, anchor),
            }
        }
    }
}
