//! Points and rectangles say where things lie on the page. They print themselves as SVG path data.
//!
//! Their unit is the typographic point, and `y` counts downwards from the top.

use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn moved(self, right: f64, down: f64) -> Self {
        Self { x: self.x + right, y: self.y + down }
    }
}

impl Display for Point {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", Rounded(self.x), Rounded(self.y))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    /// Makes the rectangle that has these opposite corners.
    pub fn between(corner: Point, opposite: Point) -> Self {
        Self {
            left: corner.x.min(opposite.x),
            top: corner.y.min(opposite.y),
            width: (corner.x - opposite.x).abs(),
            height: (corner.y - opposite.y).abs(),
        }
    }

    pub fn right(&self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }
}

impl Display for Rect {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let left = Rounded(self.left);
        let top = Rounded(self.top);
        let width = Rounded(self.width);
        let height = Rounded(self.height);
        write!(formatter, "M{left} {top}h{width}v{height}H{left}z")
    }
}

/// This prints a number to two decimals, without trailing zeros. More digits would only make the file larger.
pub struct Rounded(pub f64);

impl Display for Rounded {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        // Whole numbers are written several times faster than floats.
        let hundredths = (self.0 * 100.0).round() as i64;
        let sign = if hundredths < 0 { "-" } else { "" };
        let whole = hundredths.unsigned_abs() / 100;
        let fraction = hundredths.unsigned_abs() % 100;
        if fraction == 0 {
            write!(formatter, "{sign}{whole}")
        } else if fraction.is_multiple_of(10) {
            write!(formatter, "{sign}{whole}.{}", fraction / 10)
        } else {
            write!(formatter, "{sign}{whole}.{fraction:02}")
        }
    }
}
