//! These types say how a line or a marker looks. The values that the figures use stand in `theme`.

use super::color::Color;
use super::geometry::Point;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stroke {
    pub color: Color,
    /// The width is in points.
    pub width: f64,
    /// These are the lengths of its dashes and gaps, as SVG writes them. A solid line has none.
    pub dashes: &'static str,
}

impl Stroke {
    pub const fn solid(color: Color, width: f64) -> Self {
        Self { color, width, dashes: "" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fill {
    pub color: Color,
    /// Each number gives a set of white lines, which move so far to the right for each point down.
    pub hatching: &'static [f64],
}

impl Fill {
    pub const fn plain(color: Color) -> Self {
        Self { color, hatching: &[] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkerShape {
    Circle,
    /// This is a circle that is not filled.
    Ring,
    Square,
    Triangle,
    Diamond,
    HangingTriangle,
    Plus,
    Hourglass,
}

impl MarkerShape {
    /// Gives the corners, to the right of the centre and below it, for a radius of 1. A circle has none.
    /// They were chosen by trial, so that all shapes look about equally large.
    pub(super) fn corners(self) -> &'static [(f64, f64)] {
        match self {
            Self::Circle | Self::Ring => &[],
            Self::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Self::Triangle => &[(0.0, -1.35), (1.2, 0.75), (-1.2, 0.75)],
            Self::Diamond => &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)],
            Self::HangingTriangle => &[(0.0, 1.35), (1.2, -0.75), (-1.2, -0.75)],
            Self::Plus => &[
                (-0.4, -1.3),
                (0.4, -1.3),
                (0.4, -0.4),
                (1.3, -0.4),
                (1.3, 0.4),
                (0.4, 0.4),
                (0.4, 1.3),
                (-0.4, 1.3),
                (-0.4, 0.4),
                (-1.3, 0.4),
                (-1.3, -0.4),
                (-0.4, -0.4),
            ],
            Self::Hourglass => &[(-1.1, -1.1), (1.1, -1.1), (0.2, 0.0), (1.1, 1.1), (-1.1, 1.1), (-0.2, 0.0)],
        }
    }
}

/// A dot is the place on the page and the colour of one marker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dot {
    pub at: Point,
    pub color: Color,
}
