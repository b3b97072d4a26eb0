//! This file draws points in a box that is seen from above one corner, without perspective.
//!
//! Only the floor and the two back walls are drawn. A position in the box is given by three shares between 0
//! and 1, which count from the floor's back corner: `x` runs to the right and forwards, `y` to the left and
//! forwards, and `z` upwards.

use crate::figure::theme::{FAINT, FRAME, GRID, LABEL, MISSING, PADDING, SMALL};
use crate::figure::{Anchor, Canvas, Color, Dot, MarkerShape, Point, Rect, Span, Stroke, Tick, UPWARDS};
use crate::order;

// These are the positions of the three axes in an array.
const X: usize = 0;
const Y: usize = 1;
const Z: usize = 2;

/// The walls' grid lines are darker than those of a flat panel, since they also give the box its shape.
const WALL_GRID: Stroke = Stroke { color: Color(0xdcdcdc), ..GRID };

/// The floor's edges rise so far for each point that they run sideways. It was chosen by trial: a larger
/// slope looks down more steeply, which shows more of the floor and less of the height.
const SLOPE: f64 = 0.42;
/// The box is at least this share of half its width high.
const LEAST_HEIGHT_SHARE: f64 = 0.6;
/// The title of a floor axis may be so many times as long as half the box is wide, since its edge is slanted.
const FLOOR_TITLE_LENGTH: f64 = 1.1;

// The lengths below are in points. All were chosen by trial: smaller ones leave more room for the box, and
// let labels collide or leave the panel.

// The box keeps this much room on each side, beyond what its numbers take.
const LEFT_ROOM: f64 = 12.0;
const RIGHT_ROOM: f64 = 10.0;
const TOP_ROOM: f64 = 2.0;
const BOTTOM_ROOM: f64 = 28.0;

const VERTICAL_TICK_SPACING: f64 = 16.0;
const GAP_BETWEEN_NUMBERS: f64 = 10.0;
/// A number starts so far out from its edge. On the floor it also moves down by the second length, times the
/// slope.
const NUMBER_GAP: f64 = 1.6 * PADDING;
const NUMBER_DROP: f64 = 8.0;

// The title of the height lies so far beyond its numbers. That of a floor axis lies so far out, and so far
// below its numbers.
const VERTICAL_TITLE_GAP: f64 = 2.6 * PADDING;
const FLOOR_TITLE_GAP: f64 = 9.0;
const FLOOR_TITLE_DROP: f64 = 15.0;

// A marker has the least radius, and a bonus that shrinks with the root of the number of points.
const LEAST_RADIUS: f64 = 1.0;
const RADIUS_BONUS: f64 = 14.0;
const GREATEST_RADIUS: f64 = 2.6;

/// A shadow has this share of its marker's radius.
const SHADOW_SIZE: f64 = 0.7;
const SHADOW_OPACITY: f64 = 0.6;

#[derive(Clone)]
pub struct SceneAxis {
    pub span: Span,
    pub label: String,
    /// If this is set, its greatest value lies at the back corner.
    pub is_reversed: bool,
}

impl SceneAxis {
    /// Gives a value's share of the way from the back corner.
    fn share(&self, value: f64) -> f64 {
        let share = self.span.share(value);
        if self.is_reversed { 1.0 - share } else { share }
    }
}

pub struct ScenePoint {
    /// These are its `x`, `y` and `z`, in the units of the data.
    pub values: [f64; 3],
    pub color: Color,
}

pub struct Scene {
    pub axes: [SceneAxis; 3],
    pub points: Vec<ScenePoint>,
}

/// A projection says where the box lies on the page.
struct Projection {
    back_corner: Point,
    half_width: f64,
    height: f64,
    /// This is about the width of each axis's widest number.
    number_widths: [f64; 3],
}

impl Projection {
    fn place(&self, [x, y, z]: [f64; 3]) -> Point {
        let right = (x - y) * self.half_width;
        let down = (x + y) * self.half_width * SLOPE - z * self.height;
        self.back_corner.moved(right, down)
    }

    /// Gives the place that lies a share of the way along one of the three drawn edges that run like `axis`.
    /// One of those starts at the back corner. Each other lies at the `far_end_of` another axis.
    fn on_edge(&self, axis: usize, share: f64, far_end_of: Option<usize>) -> Point {
        let mut position = [0.0; 3];
        position[axis] = share;
        if let Some(other) = far_end_of {
            position[other] = 1.0;
        }
        self.place(position)
    }
}

/// This says on which edge of the box an axis has its ticks, and on which side their numbers stand.
struct TickedEdge {
    axis: usize,
    far_end_of: usize,
    /// A step away from the box goes so far to the right, and so far down.
    outward: Point,
    anchor: Anchor,
}

/// The floor has its ticks on its two front edges, and the height on the left edge.
const TICKED_EDGES: [TickedEdge; 3] = [
    TickedEdge { axis: X, far_end_of: Y, outward: Point { x: -1.0, y: SLOPE }, anchor: Anchor::End },
    TickedEdge { axis: Y, far_end_of: X, outward: Point { x: 1.0, y: SLOPE }, anchor: Anchor::Start },
    TickedEdge { axis: Z, far_end_of: Y, outward: Point { x: -1.0, y: 0.0 }, anchor: Anchor::End },
];

impl TickedEdge {
    /// Gives the place that lies a share of the way along it, and then a distance away from the box.
    fn outside(&self, projection: &Projection, share: f64, distance: f64) -> Point {
        let on_edge = projection.on_edge(self.axis, share, Some(self.far_end_of));
        on_edge.moved(self.outward.x * distance, self.outward.y * distance)
    }

    /// Lists all three drawn edges that run like this one, in the form that [`Projection::on_edge`] takes.
    /// The one from the back corner is in the middle.
    fn parallel_edges(&self) -> [Option<usize>; 3] {
        [Some((self.axis + 1) % 3), None, Some((self.axis + 2) % 3)]
    }
}

impl Scene {
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let projection = self.projection(area);
        for edge in &TICKED_EDGES {
            self.draw_ticks(canvas, &projection, edge);
            for far_end_of in edge.parallel_edges() {
                let stroke = if far_end_of == Some(edge.far_end_of) { FRAME } else { FAINT };
                let from = projection.on_edge(edge.axis, 0.0, far_end_of);
                let to = projection.on_edge(edge.axis, 1.0, far_end_of);
                canvas.line(from, to, stroke);
            }
            self.draw_title(canvas, &projection, edge);
        }
        self.draw_points(canvas, &projection);
    }

    fn ticks(&self, axis: usize, length: f64) -> Vec<Tick> {
        let span = self.axes[axis].span;
        if axis == Z {
            span.ticks(length, &|_| VERTICAL_TICK_SPACING)
        } else {
            span.ticks(length, &|label| SMALL.width(label) + GAP_BETWEEN_NUMBERS)
        }
    }

    /// Finds the largest box that fits in an area with its labels.
    fn projection(&self, area: Rect) -> Projection {
        // The lengths of the axes are not known yet, so their numbers are measured for a likely one.
        let number_widths = [X, Y, Z].map(|axis| {
            let ticks = self.ticks(axis, area.width / 2.0);
            SMALL.widest(ticks.iter().map(|tick| tick.label.as_str()))
        });
        let room_for_height_labels = number_widths[Z] + 3.0 * PADDING + LABEL.line_height();
        let left = room_for_height_labels.max(number_widths[X] + LEFT_ROOM);
        let right = number_widths[Y] + RIGHT_ROOM;
        let below = BOTTOM_ROOM + number_widths[X].max(number_widths[Y]) * SLOPE;

        let limit_by_width = (area.width - left - right) / 2.0;
        let limit_by_height = (area.height - below) / (2.0 * SLOPE + LEAST_HEIGHT_SHARE);
        let half_width = limit_by_width.min(limit_by_height);
        let height = area.height - below - 2.0 * SLOPE * half_width;
        let back_corner =
            Point { x: area.left + (area.width + left - right) / 2.0, y: area.top + height + TOP_ROOM };
        Projection { back_corner, half_width, height, number_widths }
    }

    /// Draws each tick with its number, and its grid line across the two faces that the axis runs along.
    fn draw_ticks(&self, canvas: &mut Canvas, projection: &Projection, edge: &TickedEdge) {
        let length = if edge.axis == Z { projection.height } else { projection.half_width };
        for tick in self.ticks(edge.axis, length) {
            let share = self.axes[edge.axis].share(tick.value);
            let grid_line =
                edge.parallel_edges().map(|far_end_of| projection.on_edge(edge.axis, share, far_end_of));
            canvas.polylines(&[grid_line.to_vec()], WALL_GRID);
            canvas.line(
                edge.outside(projection, share, 0.0),
                edge.outside(projection, share, PADDING),
                FRAME,
            );
            let number = edge.outside(projection, share, NUMBER_GAP).moved(0.0, edge.outward.y * NUMBER_DROP);
            canvas.label(&SMALL.line(&tick.label), number, edge.anchor);
        }
    }

    /// Writes an axis's label along its edge, beyond the numbers.
    fn draw_title(&self, canvas: &mut Canvas, projection: &Projection, edge: &TickedEdge) {
        let label = &self.axes[edge.axis].label;
        let number_width = projection.number_widths[edge.axis];
        if edge.axis == Z {
            let distance = number_width + VERTICAL_TITLE_GAP + LABEL.line_height() / 2.0;
            let text = LABEL.wrap(label, projection.height, 1);
            canvas.turned_label(&text, edge.outside(projection, 0.5, distance), UPWARDS, Anchor::Middle);
        } else {
            let drop = FLOOR_TITLE_DROP + number_width * SLOPE;
            let middle = edge.outside(projection, 0.5, FLOOR_TITLE_GAP).moved(0.0, drop);
            let degrees = -edge.outward.x * SLOPE.atan().to_degrees();
            let text = LABEL.wrap(label, projection.half_width * FLOOR_TITLE_LENGTH, 1);
            canvas.turned_label(&text, middle, degrees, Anchor::Middle);
        }
    }

    /// Draws the points from the back to the front, so that nearer ones cover those behind them.
    fn draw_points(&self, canvas: &mut Canvas, projection: &Projection) {
        let position = |point: &ScenePoint| [X, Y, Z].map(|axis| self.axes[axis].share(point.values[axis]));
        let positions: Vec<[f64; 3]> = self.points.iter().map(position).collect();
        let nearness: Vec<f64> = positions.iter().map(|[x, y, _]| x + y).collect();
        let mut shadows = Vec::new();
        let mut dots = Vec::new();
        for i in order::ascending(&nearness) {
            let [x, y, z] = positions[i];
            shadows
                .push(Dot { at: projection.place([x, y, 0.0]), color: MISSING.towards(Color::WHITE, 0.6) });
            dots.push(Dot { at: projection.place([x, y, z]), color: self.points[i].color });
        }
        let radius = (LEAST_RADIUS + RADIUS_BONUS / (dots.len() as f64).sqrt()).min(GREATEST_RADIUS);
        canvas.markers(&shadows, MarkerShape::Circle, SHADOW_SIZE * radius, SHADOW_OPACITY);
        canvas.markers(&dots, MarkerShape::Circle, radius, 1.0);
    }
}
