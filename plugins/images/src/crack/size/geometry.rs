//! This module has the arithmetic of places and directions in a photo. Both are in pixels, with x to the
//! right and y down, and the centre of a pixel lies at whole numbers.

pub type Point = [f64; 2];
/// A direction, as a vector of length 1.
pub type Direction = [f64; 2];

#[inline]
pub fn moved([x, y]: Point, direction: Direction, distance: f64) -> Point {
    [x + direction[0] * distance, y + direction[1] * distance]
}

pub fn distance(from: Point, to: Point) -> f64 {
    (from[0] - to[0]).hypot(from[1] - to[1])
}

/// The direction to the right of one who walks along `direction` on the photo.
#[inline]
pub fn rightwards([x, y]: Direction) -> Direction {
    [-y, x]
}

#[inline]
pub fn reversed([x, y]: Direction) -> Direction {
    [-x, -y]
}
