//! `chart.taylor`: each model's spread, correlation and centred error as one point.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::figure::theme::{FRAME, LABEL, PAD, SMALL, TICK};
use crate::figure::{Anchor, Canvas, Dot, Point, Rect};
use pozzolan_sdk::Scale;

use crate::chart::prelude::*;
use crate::compared::{self, Compared};

/// Round the arc, for its labels, and under the base.
const ROOM: f64 = 30.0;
const ERRORS: Stroke = Stroke { color: SERIES[2], width: 0.45, dashes: "2 1.5" };
const CORRELATIONS: [f64; 9] = [0.0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];

/// Draws a Taylor diagram, with a point for each learner.
///
/// A point's distance from the corner is the standard deviation of its predictions, and its angle gives their
/// correlation with the measured values. Its distance from the point of those is then its RMSE without the bias.
/// Where the learners were scored on different rows, each is divided by the deviation of its own measured values.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Taylor {
    #[serde(flatten)]
    columns: Compared,
    /// The columns whose values each get a point. The default is those that tell learners apart.
    series: Option<OneOrMany<ColumnName>>,
}

struct Diagram {
    /// The measured values' standard deviation.
    reference: f64,
    /// Each with its standard deviation and correlation.
    points: Vec<(f64, f64, Style)>,
    label: String,
    /// A quarter turn, or half of one where a correlation is negative.
    sweep: f64,
}

impl Chart for Taylor {
    const NAME: &str = "chart.taylor";
    const INPUTS: &[Port] = compared::INPUTS;
    const EXAMPLE: &str = "uses: chart.taylor\nin: { data: scores.predictions }";
    const CITATIONS: &[&str] = &[
        "Taylor (2001). Summarizing multiple aspects of model performance in a single diagram. Journal of \
         Geophysical Research 106(D7), 7183-7192.",
    ];

    fn check(&self, check: &mut Check) {
        self.columns.check(check);
        check.columns("series", self.series.iter().flat_map(|names| names.iter()));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let (data, names) = (self.columns.rows(data)?, self.columns.names());
        let series = data.series_columns(self.series.as_ref(), data.and_choices(&["learner"]));
        let (mut panels, mut palette, mut is_half) = (Vec::new(), Palette::default(), false);
        let mut ledger = Ledger::new(
            ["panel", "series", "unit"],
            ["measured_std", "predicted_std", "correlation", "centred_rmse"],
        );
        for part in data.panels(&["target"], &series)? {
            let (mut points, unit) = (Vec::new(), part.unit(names[1])?);
            for own in part.split(&series)? {
                let (measured, predicted) = (own.numbers(names[0])?, own.numbers(names[1])?);
                let [spread, found] = [&measured, &predicted].map(|values| Scale::of(values).deviation);
                let (r, errors) = (
                    pozzolan_sdk::statistics::pearson(&measured, &predicted),
                    measured.iter().zip(&predicted).map(|(o, p)| p - o),
                );
                ledger.add(
                    [&part.heading, &own.heading, unit.as_deref().unwrap_or("")],
                    [spread, found, r, Scale::of(&errors.collect::<Vec<_>>()).deviation],
                );
                if spread == 0.0 {
                    bail!("the measured values do not vary, so nothing has a correlation with them");
                }
                let style = palette.marker(if own.heading.is_empty() { names[1] } else { &own.heading });
                points.push((spread, found, if found == 0.0 { 0.0 } else { r }, style));
            }
            let is_common = points.iter().all(|point| (point.0 / points[0].0 - 1.0).abs() < 1e-9);
            let is_negative = points.iter().any(|point| point.2 < 0.0);
            let diagram = Diagram {
                reference: if is_common { points[0].0 } else { 1.0 },
                label: if is_common {
                    part.label_as("standard deviation", names[1])?
                } else {
                    "standard deviation / measured".into()
                },
                points: points
                    .iter()
                    .map(|&(own, found, r, style)| (if is_common { found } else { found / own }, r, style))
                    .collect(),
                sweep: if is_negative { PI } else { FRAC_PI_2 },
            };
            let mut panel = Panel::new(&part.heading, Axis::hidden(), Axis::hidden());
            panel.add(Mark::drawn(move |canvas, frame| diagram.draw(canvas, frame.area)));
            panels.push(panel);
            is_half |= is_negative;
        }
        data.host.method("The predictions in {data} were compared in a Taylor diagram.");
        let mut legend = Legend::default();
        legend.add("measured", Swatch::Marker(INK, Shape::Diamond));
        legend.add("centred RMSE", Swatch::Line(ERRORS));
        let drawing = Drawing::new(
            "Taylor diagram: the spread of the predictions, and their correlation with the measured values.",
            panels,
            ledger.table(),
        );
        let proportion = if is_half { Proportion::Ratio(0.6) } else { Proportion::Square };
        let width = drawing.width.max(if is_half { crate::page::MEDIUM } else { 0.0 });
        Ok(palette.key(
            Drawing { proportion, width, columns: if is_half { 1 } else { 2 }, ..drawing }.keyed(legend),
        ))
    }
}

impl Diagram {
    fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let is_half = self.sweep > FRAC_PI_2;
        let radius = (area.height - ROOM - 18.0 - if is_half { 10.0 } else { 0.0 }).min(if is_half {
            area.width / 2.0 - ROOM
        } else {
            area.width - ROOM - 8.0
        });
        let corner = Point {
            x: if is_half { area.left + area.width / 2.0 } else { area.left + 8.0 },
            y: area.bottom() - ROOM + 4.0,
        };
        let most = 1.15 * self.points.iter().map(|point| point.0).fold(self.reference, f64::max);
        let polar =
            |from: Point, length: f64, angle: f64| from.moved(length * angle.cos(), -length * angle.sin());
        let length = |deviation: f64| deviation / most * radius;
        let arc = |from: Point, length: f64, sweep: f64| {
            (0..=90).map(|i| polar(from, length, sweep * f64::from(i) / 90.0)).collect::<Vec<_>>()
        };
        let measured = polar(corner, length(self.reference), 0.0);

        let ticks = Span::of([0.0, most]).ticks(radius, false, |label| (SMALL.width(label) + 6.0).max(24.0));
        for tick in &ticks {
            canvas.lines(&[arc(corner, length(tick.value), self.sweep)], crate::figure::theme::GRID);
            for side in if is_half && tick.value > 0.0 { &[0.0, PI][..] } else { &[0.0] } {
                let at = polar(corner, length(tick.value), *side);
                canvas.line(at, at.moved(0.0, TICK), FRAME);
                canvas.text(&SMALL.line(&tick.label), at.moved(0.0, TICK + 1.0), Anchor::Middle);
            }
            let is_inside = |at: &Point| {
                (at.x - corner.x).hypot(at.y - corner.y) <= radius && (is_half || at.x >= corner.x)
            };
            let circle = arc(measured, length(tick.value), PI);
            canvas.lines(
                &circle
                    .split(|at| !is_inside(at))
                    .filter(|run| run.len() > 1)
                    .map(Vec::from)
                    .collect::<Vec<_>>(),
                ERRORS,
            );
            let at = polar(measured, length(tick.value) + 5.0, 0.62 * PI);
            if tick.value > 0.0 && [-8.0, 8.0].iter().all(|side| is_inside(&at.moved(*side, -4.0))) {
                canvas.label(
                    &crate::figure::theme::Font { color: ERRORS.color, ..SMALL }.line(&tick.label),
                    at,
                    Anchor::Middle,
                );
            }
        }
        let mut last = f64::MAX;
        let negative = CORRELATIONS.iter().skip(1).rev().map(|r| -r).filter(|_| is_half);
        for r in negative.chain(CORRELATIONS) {
            let angle = r.acos();
            if (last - angle) * radius >= if r.abs() < 0.5 { 16.0 } else { 9.5 } {
                last = angle;
                canvas.line(corner, polar(corner, radius, angle), FAINT);
                canvas.line(polar(corner, radius, angle), polar(corner, radius + TICK, angle), FRAME);
                let text = SMALL.line(&r.to_string().replace('-', "−"));
                let at = polar(corner, radius + TICK + PAD + 3.0, angle)
                    .moved((text.width() / 2.0 - 2.0) * r, 0.0);
                canvas.label(&text, at, Anchor::Middle);
            }
        }
        canvas.lines(&[arc(corner, length(self.reference), self.sweep)], REFERENCE);
        let rim = arc(corner, radius, self.sweep);
        canvas.lines(&[[&[corner], &rim[..], &[corner]].concat()], FRAME);
        let at = polar(corner, radius + if is_half { 21.0 } else { 26.0 }, self.sweep / 2.0);
        canvas.turned_text(
            &LABEL.line("correlation"),
            at,
            90.0 - (self.sweep / 2.0).to_degrees(),
            Anchor::Middle,
        );
        let at = corner.moved(if is_half { 0.0 } else { radius / 2.0 }, TICK + SMALL.leading() + PAD + 1.0);
        canvas.text(&LABEL.wrap(&self.label, radius + 14.0, 1), at, Anchor::Middle);

        canvas.markers(&[Dot { at: measured, color: INK }], Shape::Diamond, 3.0, 1.0);
        for (deviation, r, style) in &self.points {
            canvas.markers(
                &[Dot { at: polar(corner, length(*deviation), r.acos()), color: style.color }],
                style.shape,
                2.6,
                1.0,
            );
        }
    }
}
