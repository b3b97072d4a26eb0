//! This file turns values of the data into positions on the page.

use super::geometry::{Point, Rect};

/// Values beyond this would overflow when an axis is made wider than them.
const LARGEST: f64 = 1e300;
/// Values that differ by no more than this share of their size count as equal. Ticks between them would need
/// nearly all the digits that a float has.
const NARROWEST: f64 = 1e-12;
/// A padded span is wider by this share at each end.
const PADDING_SHARE: f64 = 0.05;

/// Tells whether a value has a place on an axis. A missing one has none.
pub fn drawable(value: f64) -> bool {
    value.abs() <= LARGEST
}

/// A span is a range of values that is never empty, so that it is safe to divide by its width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    low: f64,
    high: f64,
}

impl Span {
    /// Gives the range of the drawable values. Where they are all equal, it is a range around them.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut low = f64::MAX;
        let mut high = f64::MIN;
        for value in values {
            if drawable(value) {
                low = low.min(value);
                high = high.max(value);
            }
        }
        Self::at_least(low, high)
    }

    fn at_least(low: f64, high: f64) -> Self {
        let size = low.abs().max(high.abs());
        let has_no_values = low > high;
        if has_no_values || size < 1.0 / LARGEST {
            Self { low: -1.0, high: 1.0 }
        } else if high - low <= size * NARROWEST {
            Self { low: low - size / 10.0, high: high + size / 10.0 }
        } else {
            Self { low, high }
        }
    }

    pub fn low(self) -> f64 {
        self.low
    }

    pub fn high(self) -> f64 {
        self.high
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// Makes it a little wider, so that no mark touches the frame.
    pub fn padded(self) -> Self {
        let padding = self.width() * PADDING_SHARE;
        Self { low: self.low - padding, high: self.high + padding }
    }

    /// Says how far along a value lies, from 0 at the low end to 1 at the high one.
    pub fn share(self, value: f64) -> f64 {
        (value - self.low) / self.width()
    }

    /// Gives the values that cut it into so many equal steps, with both its ends.
    pub fn steps(self, count: usize) -> impl Iterator<Item = f64> {
        (0..=count).map(move |i| self.low + self.width() * i as f64 / count as f64)
    }
}

/// A scale lays a span between two positions on the page.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub span: Span,
    /// If this is set, the span is that of the logarithms to base ten.
    pub(super) is_logarithmic: bool,
    /// The low end of the span lies here.
    pub(super) from: f64,
    pub(super) to: f64,
}

impl Scale {
    /// Gives the position of a value.
    pub fn at(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic { value.log10() } else { value };
        self.at_share(self.span.share(value))
    }

    /// Gives the position that lies that share of the way along.
    pub fn at_share(&self, share: f64) -> f64 {
        self.from + share * (self.to - self.from)
    }

    /// Gives the distance between two neighbours on an axis of names.
    pub fn pitch(&self) -> f64 {
        self.at(1.0) - self.at(0.0)
    }
}

/// A viewport is a panel's plotting area on the page, with the scales of its two axes.
#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    pub area: Rect,
    pub x: Scale,
    pub y: Scale,
}

impl Viewport {
    /// Gives the place on the page of a point of the data.
    pub fn at(&self, x: f64, y: f64) -> Point {
        Point { x: self.x.at(x), y: self.y.at(y) }
    }
}
