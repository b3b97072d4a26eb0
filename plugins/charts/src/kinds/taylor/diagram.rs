//! This file draws a Taylor diagram, which has polar axes and so cannot use those of its panel.
//!
//! The distance from the origin is a standard deviation, and the angle from the base is the arc cosine of a
//! correlation. By the law of cosines, the distance from the point of the measured values is then the centred
//! RMSE. The diagram is a quarter circle, or a half circle where a correlation is negative.

use std::f64::consts::{FRAC_PI_2, PI};

use crate::figure::theme::{
    FAINT, FRAME, GRID, INK, LABEL, PADDING, REFERENCE, SERIES, SMALL, SeriesStyle, TICK_LENGTH,
};
use crate::figure::{Anchor, Canvas, Dot, Font, MarkerShape, Point, Rect, Span, Stroke, Tick, number};

/// This draws the arcs of equal centred RMSE.
pub const ERROR_ARC: Stroke = Stroke { color: SERIES[2], width: 0.45, dashes: "2 1.5" };
/// These correlations get a ray, where there is room for its label.
const CORRELATIONS: [f64; 9] = [0.0, 0.2, 0.4, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];
/// The rim lies at so many times the greatest deviation.
const RIM_FACTOR: f64 = 1.15;
/// An arc is drawn in so many straight pieces.
const ARC_STEPS: u32 = 90;
/// The labels of the error arcs lie at this angle, a little to the left of straight up.
const ERROR_LABEL_ANGLE: f64 = 0.62 * PI;

// The lengths below are in points. All were chosen by trial: smaller ones leave more room for the circle, and
// let labels collide or leave the panel.

/// This room is kept outside the rim, and about as much under the base, for their labels.
const LABEL_ROOM: f64 = 30.0;
/// The base needs this much less room than the rim.
const BASE_ROOM_SAVED: f64 = 4.0;
/// This room is kept above the rim, where a half circle needs some more for the word "correlation".
const TOP_ROOM: f64 = 18.0;
const HALF_CIRCLE_TOP_ROOM: f64 = 10.0;
/// This room is kept to the left of a quarter circle, for the labels that are centred on its edge.
const LEFT_ROOM: f64 = 8.0;

const LEAST_TICK_SPACING: f64 = 24.0;
const GAP_BETWEEN_NUMBERS: f64 = 6.0;
const GAP_UNDER_TICK: f64 = 1.0;
/// The label of the base may be so much longer than the radius.
const BASE_LABEL_OVERHANG: f64 = 14.0;

/// The label of an error arc lies so far outside it, and needs this much room to each side and above.
const ERROR_LABEL_GAP: f64 = 5.0;
const ERROR_LABEL_HALF_WIDTH: f64 = 8.0;
const ERROR_LABEL_HALF_HEIGHT: f64 = 4.0;

// The labels of the rays need this much of the rim: more near the top, where they lie side by side, than near
// the base, where they lie above each other.
const RAY_SPACING_NEAR_TOP: f64 = 16.0;
const RAY_SPACING_NEAR_BASE: f64 = 9.5;
/// The middle of a ray's label lies so far beyond its padding. Towards the base it moves out by up to half
/// its width, less the second length.
const RAY_LABEL_GAP: f64 = 3.0;
const RAY_LABEL_INSET: f64 = 2.0;

// The word "correlation" lies so far outside the rim.
const QUARTER_CIRCLE_TITLE_GAP: f64 = 26.0;
const HALF_CIRCLE_TITLE_GAP: f64 = 21.0;

const MEASURED_MARKER_RADIUS: f64 = 3.0;
const MARKER_RADIUS: f64 = 2.6;

/// This is the point of one series.
pub struct DiagramPoint {
    pub deviation: f64,
    pub correlation: f64,
    pub style: SeriesStyle,
}

pub struct Diagram {
    pub measured_deviation: f64,
    pub points: Vec<DiagramPoint>,
    /// This stands under the base, and names the deviations.
    pub label: String,
}

impl Diagram {
    pub fn is_half_circle(&self) -> bool {
        self.points.iter().any(|point| point.correlation < 0.0)
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let deviations = self.points.iter().map(|point| point.deviation);
        let greatest_deviation = deviations.fold(self.measured_deviation, f64::max);
        let axes = PolarAxes::within(area, RIM_FACTOR * greatest_deviation, self.is_half_circle());
        let measured = axes.at(self.measured_deviation, 0.0);

        let place = |point: &DiagramPoint| axes.at(point.deviation, point.correlation.acos());
        let places: Vec<Point> = self.points.iter().map(place).collect();
        let tick_room = |label: &str| (SMALL.width(label) + GAP_BETWEEN_NUMBERS).max(LEAST_TICK_SPACING);
        for tick in Span::of([0.0, axes.rim_deviation]).ticks(axes.radius, &tick_room) {
            axes.draw_deviation_tick(canvas, &tick);
            axes.draw_error_arc(canvas, &tick, measured, &places);
        }
        axes.draw_correlation_rays(canvas);
        canvas.polylines(&[axes.arc_of_deviation(self.measured_deviation)], REFERENCE);
        axes.draw_outline(canvas);
        axes.draw_titles(canvas, &self.label);

        canvas.markers(
            &[Dot { at: measured, color: INK }],
            MarkerShape::Diamond,
            MEASURED_MARKER_RADIUS,
            1.0,
        );
        for (point, at) in self.points.iter().zip(places) {
            canvas.markers(&[Dot { at, color: point.style.color }], point.style.shape, MARKER_RADIUS, 1.0);
        }
    }
}

/// These are the diagram's axes, as they lie on the page.
struct PolarAxes {
    origin: Point,
    radius: f64,
    /// This deviation lies on the rim.
    rim_deviation: f64,
    is_half_circle: bool,
}

impl PolarAxes {
    /// Makes the largest axes that fit in an area with their labels.
    fn within(area: Rect, rim_deviation: f64, is_half_circle: bool) -> Self {
        let height = area.height - LABEL_ROOM - TOP_ROOM;
        let y = area.bottom() - LABEL_ROOM + BASE_ROOM_SAVED;
        if is_half_circle {
            let radius = (height - HALF_CIRCLE_TOP_ROOM).min(area.width / 2.0 - LABEL_ROOM);
            Self {
                origin: Point { x: area.left + area.width / 2.0, y },
                radius,
                rim_deviation,
                is_half_circle,
            }
        } else {
            let radius = height.min(area.width - LABEL_ROOM - LEFT_ROOM);
            Self { origin: Point { x: area.left + LEFT_ROOM, y }, radius, rim_deviation, is_half_circle }
        }
    }

    /// Gives the angle that the rim spans.
    fn sweep(&self) -> f64 {
        if self.is_half_circle { PI } else { FRAC_PI_2 }
    }

    /// Gives the length on the page of a deviation.
    fn length(&self, deviation: f64) -> f64 {
        deviation / self.rim_deviation * self.radius
    }

    fn at(&self, deviation: f64, angle: f64) -> Point {
        polar(self.origin, self.length(deviation), angle)
    }

    fn arc_of_deviation(&self, deviation: f64) -> Vec<Point> {
        arc(self.origin, self.length(deviation), self.sweep())
    }

    /// Tells whether a point above the base lies within the diagram.
    fn contains(&self, point: Point) -> bool {
        let is_within_rim = (point.x - self.origin.x).hypot(point.y - self.origin.y) <= self.radius;
        is_within_rim && (self.is_half_circle || point.x >= self.origin.x)
    }

    /// Draws the grid arc of one deviation, with its number wherever the arc meets the base.
    fn draw_deviation_tick(&self, canvas: &mut Canvas, tick: &Tick) {
        canvas.polylines(&[self.arc_of_deviation(tick.value)], GRID);
        let angles: &[f64] = if self.is_half_circle && tick.value > 0.0 { &[0.0, PI] } else { &[0.0] };
        for &angle in angles {
            let foot = self.at(tick.value, angle);
            canvas.line(foot, foot.moved(0.0, TICK_LENGTH), FRAME);
            let top = foot.moved(0.0, TICK_LENGTH + GAP_UNDER_TICK);
            canvas.text(&SMALL.line(&tick.label), top, Anchor::Middle);
        }
    }

    /// Draws the arc of one centred RMSE round the `measured` point, as far as it lies within the diagram.
    /// Its label moves along it until it is clear of the markers.
    fn draw_error_arc(&self, canvas: &mut Canvas, tick: &Tick, measured: Point, markers: &[Point]) {
        let radius = self.length(tick.value);
        let half_circle = arc(measured, radius, PI);
        let pieces = half_circle.split(|&point| !self.contains(point)).filter(|piece| piece.len() > 1);
        let pieces: Vec<Vec<Point>> = pieces.map(Vec::from).collect();
        canvas.polylines(&pieces, ERROR_ARC);

        let is_clear = |middle: &Point| {
            markers.iter().all(|marker| {
                (marker.x - middle.x).hypot(marker.y - middle.y) > ERROR_LABEL_HALF_WIDTH + MARKER_RADIUS
            })
        };
        let angles = (0..4).map(|step| ERROR_LABEL_ANGLE + 0.1 * PI * f64::from(step));
        let Some(middle) =
            angles.map(|angle| polar(measured, radius + ERROR_LABEL_GAP, angle)).find(is_clear)
        else {
            return;
        };
        let top_left = middle.moved(-ERROR_LABEL_HALF_WIDTH, -ERROR_LABEL_HALF_HEIGHT);
        let top_right = middle.moved(ERROR_LABEL_HALF_WIDTH, -ERROR_LABEL_HALF_HEIGHT);
        if tick.value > 0.0 && self.contains(top_left) && self.contains(top_right) {
            let font = Font { color: ERROR_ARC.color, ..SMALL };
            canvas.label(&font.line(&tick.label), middle, Anchor::Middle);
        }
    }

    /// Draws the rays from left to right, and passes over each that lies too close to the one before.
    fn draw_correlation_rays(&self, canvas: &mut Canvas) {
        let mut correlations = Vec::new();
        if self.is_half_circle {
            correlations.extend(CORRELATIONS[1..].iter().rev().map(|correlation| -correlation));
        }
        correlations.extend(CORRELATIONS);
        let mut previous_angle = f64::MAX;
        for correlation in correlations {
            let angle = correlation.acos();
            let needed = if correlation.abs() < 0.5 { RAY_SPACING_NEAR_TOP } else { RAY_SPACING_NEAR_BASE };
            if (previous_angle - angle) * self.radius >= needed {
                self.draw_ray(canvas, correlation);
                previous_angle = angle;
            }
        }
    }

    fn draw_ray(&self, canvas: &mut Canvas, correlation: f64) {
        let along_ray = |length: f64| polar(self.origin, length, correlation.acos());
        canvas.line(self.origin, along_ray(self.radius), FAINT);
        canvas.line(along_ray(self.radius), along_ray(self.radius + TICK_LENGTH), FRAME);
        let text = SMALL.line(&number::with_true_minus(&correlation.to_string()));
        let sideways = (text.width() / 2.0 - RAY_LABEL_INSET) * correlation;
        let middle = along_ray(self.radius + TICK_LENGTH + PADDING + RAY_LABEL_GAP).moved(sideways, 0.0);
        canvas.label(&text, middle, Anchor::Middle);
    }

    fn draw_outline(&self, canvas: &mut Canvas) {
        let mut outline = vec![self.origin];
        outline.extend(arc(self.origin, self.radius, self.sweep()));
        outline.push(self.origin);
        canvas.polylines(&[outline], FRAME);
    }

    /// Writes "correlation" along the middle of the rim, and the `base_label` under the middle of the base.
    fn draw_titles(&self, canvas: &mut Canvas, base_label: &str) {
        let gap = if self.is_half_circle { HALF_CIRCLE_TITLE_GAP } else { QUARTER_CIRCLE_TITLE_GAP };
        let angle = self.sweep() / 2.0;
        let middle = polar(self.origin, self.radius + gap, angle);
        canvas.turned_label(&LABEL.line("correlation"), middle, 90.0 - angle.to_degrees(), Anchor::Middle);

        let right = if self.is_half_circle { 0.0 } else { self.radius / 2.0 };
        let down = TICK_LENGTH + SMALL.line_height() + PADDING + GAP_UNDER_TICK;
        let text = LABEL.wrap(base_label, self.radius + BASE_LABEL_OVERHANG, 1);
        canvas.text(&text, self.origin.moved(right, down), Anchor::Middle);
    }
}

/// Gives the point at a distance from the centre. The angle counts anticlockwise from the right.
fn polar(centre: Point, distance: f64, angle: f64) -> Point {
    centre.moved(distance * angle.cos(), -distance * angle.sin())
}

/// Gives the points of an arc from the angle 0 to `sweep`.
fn arc(centre: Point, radius: f64, sweep: f64) -> Vec<Point> {
    (0..=ARC_STEPS).map(|i| polar(centre, radius, sweep * f64::from(i) / f64::from(ARC_STEPS))).collect()
}
