//! Marks are what a panel shows: points, lines, areas and notes.
//!
//! They are given in the units of the axes, since their places on the page are known only after the layout.

use super::canvas::{Anchor, Canvas};
use super::color::Color;
use super::geometry::{Point, Rect};
use super::scale::{Viewport, drawable};
use super::style::{Dot, Fill, MarkerShape, Stroke};
use super::theme::{PADDING, SMALL, SeriesStyle};
use super::thinning;

// Markers grow larger and more opaque with the mean spacing between them, up to a limit. These numbers were
// chosen by trial: with larger markers a dense cloud becomes a blot, and with smaller ones a few points are
// hard to find. Lengths are in points.
const LEAST_RADIUS: f64 = 0.85;
const GREATEST_RADIUS: f64 = 2.4;
const SPACING_PER_RADIUS: f64 = 13.0;
const LEAST_OPACITY: f64 = 0.3;
const GREATEST_OPACITY: f64 = 0.9;
const SPACING_PER_OPACITY: f64 = 30.0;

/// This is a place in a panel, as `(x, y)` in the units of its axes.
pub type Xy = (f64, f64);

/// A tile is a filled rectangle, given by two opposite corners.
pub struct Tile {
    pub from: Xy,
    pub to: Xy,
    pub color: Color,
}

/// A section says where a band starts and ends at one `x`.
pub struct BandSection {
    pub x: f64,
    pub lower: f64,
    pub upper: f64,
}

type DrawFunction = dyn Fn(&mut Canvas, &Viewport);

pub enum Mark {
    /// Markers are the smaller and fainter the more of them there are.
    Points(Vec<(Xy, Color)>, MarkerShape),
    /// A line has a gap where a value is missing.
    Line(Vec<Xy>, Stroke),
    Area {
        outline: Vec<Xy>,
        color: Color,
        opacity: f64,
    },
    /// Tiles may touch without a seam.
    Tiles(Vec<Tile>),
    /// A bar is given by two opposite corners.
    Bar([Xy; 2], Fill),
    ErrorBar([Xy; 2], Stroke),
    /// This line crosses the whole panel at that `x`.
    VerticalLine(f64, Stroke),
    /// This line crosses the whole panel at that `y`.
    HorizontalLine(f64, Stroke),
    /// A note is small text to the right of a place. The axis grows to hold it, within reason.
    Note(Xy, String),
    /// This mark is cut off at the frame, and does not widen the axes.
    Clipped(Box<Mark>),
    /// This draws anything that depends on the size of the panel. It does not widen the axes.
    Custom(Box<DrawFunction>),
}

/// This says how much of its data a panel has room for.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    /// This share of the points may be drawn.
    pub share_of_points: f64,
    /// All marks of the panel together have so many points, before any are dropped.
    pub points_in_panel: usize,
    pub corners_per_line: usize,
}

impl Mark {
    /// Makes round markers of one colour.
    pub fn dots(places: &[Xy], color: Color) -> Self {
        Self::markers(places, color, MarkerShape::Circle)
    }

    /// Makes the markers of one series.
    pub fn series_markers(places: &[Xy], style: SeriesStyle) -> Self {
        Self::markers(places, style.color, style.shape)
    }

    pub fn markers(places: &[Xy], color: Color, shape: MarkerShape) -> Self {
        Self::Points(places.iter().map(|&place| (place, color)).collect(), shape)
    }

    /// Makes the area between two curves.
    pub fn band(sections: &[BandSection], color: Color, opacity: f64) -> Self {
        let lower_edge = sections.iter().map(|section| (section.x, section.lower));
        let upper_edge = sections.iter().map(|section| (section.x, section.upper));
        Self::Area { outline: lower_edge.chain(upper_edge.rev()).collect(), color, opacity }
    }

    /// Makes a horizontal bar whose middle lies at `y`.
    pub fn bar(from: f64, to: f64, y: f64, thickness: f64, color: Color) -> Self {
        Self::filled_bar(from, to, y, thickness, Fill::plain(color))
    }

    pub fn filled_bar(from: f64, to: f64, y: f64, thickness: f64, fill: Fill) -> Self {
        Self::Bar([(from, y - thickness / 2.0), (to, y + thickness / 2.0)], fill)
    }

    pub fn custom(draw: impl Fn(&mut Canvas, &Viewport) + 'static) -> Self {
        Self::Custom(Box::new(draw))
    }

    pub fn clipped(self) -> Self {
        Self::Clipped(Box::new(self))
    }

    /// Gives the places that the axes must show. One that binds only one axis has NaN for the other.
    pub(super) fn places(&self) -> Vec<Xy> {
        match self {
            Self::Points(points, _) => points.iter().map(|(place, _)| *place).collect(),
            Self::Line(places, _) | Self::Area { outline: places, .. } => places.clone(),
            Self::Tiles(tiles) => tiles.iter().flat_map(|tile| [tile.from, tile.to]).collect(),
            Self::Bar(ends, _) | Self::ErrorBar(ends, _) => ends.to_vec(),
            Self::VerticalLine(x, _) => vec![(*x, f64::NAN)],
            Self::HorizontalLine(y, _) => vec![(f64::NAN, *y)],
            Self::Note(..) | Self::Clipped(_) | Self::Custom(_) => Vec::new(),
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, viewport: &Viewport, detail: Detail) {
        let area = viewport.area;
        match self {
            Self::Points(points, shape) => draw_points(canvas, viewport, points, *shape, detail),
            Self::Line(places, stroke) => {
                let runs = places.split(|place| !is_drawable(place)).filter(|run| !run.is_empty());
                let runs = runs.map(|run| on_page(run, viewport)).collect();
                canvas.polylines(&thinning::simplify_line(runs, detail.corners_per_line), *stroke);
            }
            Self::Area { outline, color, opacity } => {
                // An outline goes there and back, so it gets the corners of two lines.
                let runs = vec![on_page(outline, viewport)];
                let corners = thinning::simplify_line(runs, 2 * detail.corners_per_line).concat();
                canvas.polygon(&corners, *color, *opacity);
            }
            Self::Tiles(tiles) => draw_tiles(canvas, viewport, tiles),
            Self::Bar(corners, fill) => {
                if let [from, to] = on_page(corners, viewport)[..] {
                    canvas.fill(Rect::between(from, to), *fill);
                }
            }
            Self::ErrorBar(ends, stroke) => {
                if let [from, to] = on_page(ends, viewport)[..] {
                    canvas.error_bar(from, to, *stroke);
                }
            }
            Self::VerticalLine(x, stroke) => {
                let x = viewport.x.at(*x);
                canvas.line(Point { x, y: area.top }, Point { x, y: area.bottom() }, *stroke);
            }
            Self::HorizontalLine(y, stroke) => {
                let y = viewport.y.at(*y);
                canvas.line(Point { x: area.left, y }, Point { x: area.right(), y }, *stroke);
            }
            Self::Note((x, y), text) => {
                let start = viewport.at(*x, *y).moved(PADDING, 0.0);
                if start.x + SMALL.width(text) < area.right() {
                    canvas.label(&SMALL.line(text), start, Anchor::Start);
                }
            }
            Self::Clipped(mark) => canvas.clipped(area, |canvas| mark.draw(canvas, viewport, detail)),
            Self::Custom(draw) => draw(canvas, viewport),
        }
    }
}

fn is_drawable(&(x, y): &Xy) -> bool {
    drawable(x) && drawable(y)
}

/// Puts the drawable places on the page.
fn on_page(places: &[Xy], viewport: &Viewport) -> Vec<Point> {
    places.iter().filter(|place| is_drawable(place)).map(|&(x, y)| viewport.at(x, y)).collect()
}

fn draw_points(
    canvas: &mut Canvas,
    viewport: &Viewport,
    points: &[(Xy, Color)],
    shape: MarkerShape,
    detail: Detail,
) {
    let drawable_points = points.iter().filter(|(place, _)| is_drawable(place));
    let dots = drawable_points.map(|&((x, y), color)| Dot { at: viewport.at(x, y), color }).collect();
    let most_dots = (points.len() as f64 * detail.share_of_points).ceil() as usize;
    let dots = thinning::thin_dots(dots, most_dots);

    let drawn_in_panel = detail.points_in_panel as f64 * detail.share_of_points;
    let spacing = (viewport.area.width * viewport.area.height / drawn_in_panel).sqrt();
    let radius = (LEAST_RADIUS + spacing / SPACING_PER_RADIUS).min(GREATEST_RADIUS);
    // Colours that stand for values must not mix, so only markers of one colour are translucent.
    let has_one_color = dots.iter().all(|dot| dot.color == dots[0].color);
    let opacity = if has_one_color {
        (LEAST_OPACITY + spacing / SPACING_PER_OPACITY).min(GREATEST_OPACITY)
    } else {
        1.0
    };
    canvas.markers(&dots, shape, radius, opacity);
}

fn draw_tiles(canvas: &mut Canvas, viewport: &Viewport, tiles: &[Tile]) {
    let corner = |(x, y): Xy| viewport.at(x, y);
    let rectangles: Vec<(Rect, Color)> = tiles
        .iter()
        .filter(|tile| is_drawable(&tile.from) && is_drawable(&tile.to))
        .map(|tile| (Rect::between(corner(tile.from), corner(tile.to)), tile.color))
        .collect();
    canvas.tiles(&rectangles);
}
