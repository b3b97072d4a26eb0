//! What a panel shows, in the units of its axes.

use crate::figure::theme::{PAD, SMALL};
use crate::figure::{Anchor, Canvas, Color, Dot, Frame, Point, Shape, Stroke, crowd, drawable};

pub type Xy = (f64, f64);

/// What draws a [`Mark::Drawn`].
type Drawer = dyn Fn(&mut Canvas, &Frame);

pub enum Mark {
    /// They are the smaller and fainter the more of them there are.
    Points(Vec<(Xy, Color)>, Shape),
    /// It has a gap where a value is missing.
    Line(Vec<Xy>, Stroke),
    /// An outline, filled with that opacity.
    Area(Vec<Xy>, Color, f64),
    /// Rectangles by their opposite corners, which may touch without a seam.
    Tiles(Vec<(Xy, Xy, Color)>),
    /// A line across the panel, at that `x`.
    Upright(f64, Stroke),
    /// A line across the panel, at that `y`.
    Level(f64, Stroke),
    /// Small text to the right of a place. It is left out where the panel has no room for it.
    Note(Xy, String),
    /// A mark that is cut off at the frame, and does not widen the axes.
    Clipped(Box<Mark>),
    /// Anything that depends on the size of the panel. It does not widen the axes.
    Drawn(Box<Drawer>),
}

/// How much of a figure's data it has room for.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// Of the points.
    pub share: f64,
    /// For each line.
    pub corners: usize,
    /// The points in this panel.
    pub neighbours: usize,
}

impl Mark {
    pub fn dots(points: impl IntoIterator<Item = Xy>, color: Color) -> Self {
        Self::Points(points.into_iter().map(|at| (at, color)).collect(), Shape::Circle)
    }

    /// The area between two curves, given as `(x, lower, upper)`.
    pub fn band(ends: &[(f64, f64, f64)], color: Color, opacity: f64) -> Self {
        let outline = ends.iter().map(|&(x, lower, _)| (x, lower));
        Self::Area(
            outline.chain(ends.iter().rev().map(|&(x, _, upper)| (x, upper))).collect(),
            color,
            opacity,
        )
    }

    /// A level bar in the row `y` of an axis of names.
    pub fn bar(from: f64, to: f64, y: f64, thickness: f64, color: Color) -> Self {
        Self::Tiles(vec![((from, y - thickness / 2.0), (to, y + thickness / 2.0), color)])
    }

    pub fn drawn(draw: impl Fn(&mut Canvas, &Frame) + 'static) -> Self {
        Self::Drawn(Box::new(draw))
    }

    pub fn clipped(self) -> Self {
        Self::Clipped(Box::new(self))
    }

    /// The places that the axes must show. One that binds only one axis has NaN for the other.
    pub(crate) fn places(&self) -> Vec<Xy> {
        match self {
            Self::Points(points, _) => points.iter().map(|(at, _)| *at).collect(),
            Self::Line(points, _) | Self::Area(points, ..) => points.clone(),
            Self::Tiles(tiles) => tiles.iter().flat_map(|(from, to, _)| [*from, *to]).collect(),
            Self::Upright(x, _) => vec![(*x, f64::NAN)],
            Self::Level(y, _) => vec![(f64::NAN, *y)],
            Self::Note(..) | Self::Clipped(_) | Self::Drawn(_) => Vec::new(),
        }
    }

    pub(crate) fn points(&self) -> usize {
        if let Self::Points(points, _) = self { points.len() } else { 0 }
    }

    pub(crate) fn draw(&self, canvas: &mut Canvas, frame: &Frame, allowance: Allowance) {
        let (area, is_known) = (frame.area, |&(x, y): &Xy| drawable(x) && drawable(y));
        let place = |&(x, y): &Xy| frame.at(x, y);
        match self {
            Self::Points(points, shape) => {
                let dots = points.iter().filter(|(at, _)| is_known(at));
                let dots = dots.map(|(at, color)| Dot { at: place(at), color: *color }).collect();
                let dots = crowd::spread(dots, (points.len() as f64 * allowance.share).ceil() as usize);
                let spacing =
                    (area.width * area.height / (allowance.neighbours as f64 * allowance.share)).sqrt();
                let is_plain = dots.windows(2).all(|pair| pair[0].color == pair[1].color);
                // Colours that stand for values must not mix.
                let opacity = if is_plain { (0.3 + spacing / 30.0).min(0.9) } else { 1.0 };
                canvas.markers(&dots, *shape, (0.85 + spacing / 13.0).min(2.4), opacity);
            }
            Self::Line(points, stroke) => {
                let runs = points.split(|at| !is_known(at)).filter(|run| !run.is_empty());
                let runs = runs.map(|run| run.iter().map(place).collect()).collect();
                canvas.lines(&crowd::outline(runs, allowance.corners), *stroke);
            }
            Self::Area(outline, color, opacity) => {
                let corners = outline.iter().filter(|at| is_known(at)).map(place).collect();
                canvas.area(&crowd::outline(vec![corners], 2 * allowance.corners).concat(), *color, *opacity);
            }
            Self::Tiles(tiles) => {
                let known = tiles.iter().filter(|(from, to, _)| is_known(from) && is_known(to));
                canvas.tiles(known.map(|(from, to, color)| (place(from).across_to(place(to)), *color)));
            }
            Self::Upright(x, stroke) => {
                let at = |y| Point { x: frame.x.at(*x), y };
                canvas.line(at(area.top), at(area.bottom()), *stroke);
            }
            Self::Level(y, stroke) => {
                let at = |x| Point { x, y: frame.y.at(*y) };
                canvas.line(at(area.left), at(area.right()), *stroke);
            }
            Self::Note(at, text) => {
                let at = place(at).moved(PAD, 0.0);
                if at.x + SMALL.width(text) < area.right() {
                    canvas.label(&SMALL.line(text), at, Anchor::Start);
                }
            }
            Self::Clipped(mark) => canvas.clipped(area, |canvas| mark.draw(canvas, frame, allowance)),
            Self::Drawn(draw) => draw(canvas, frame),
        }
    }
}
