//! This module has the box around some pixels, by which cracks are located and compared with each other.

/// The first and the last column and row of some pixels. Both belong to the box, and rows count from the top.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub left: u32,
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
}

impl Bounds {
    pub fn width(self) -> u32 {
        (self.right + 1).saturating_sub(self.left)
    }

    pub fn height(self) -> u32 {
        (self.bottom + 1).saturating_sub(self.top)
    }

    pub fn diagonal(self) -> f64 {
        f64::from(self.width()).hypot(f64::from(self.height()))
    }

    fn area(self) -> f64 {
        f64::from(self.width()) * f64::from(self.height())
    }

    /// The smallest box that holds both.
    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// The part that both share. If there is none, its width or its height is zero.
    pub fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub fn contains(self, other: Self) -> bool {
        self.union(other) == self
    }

    /// The share of the other box that lies within this one.
    pub fn cover(self, other: Self) -> f64 {
        self.intersection(other).area() / other.area()
    }

    /// The intersection over the union (IoU), which is 1 for equal boxes and 0 for ones that lie apart.
    pub fn overlap(self, other: Self) -> f64 {
        let shared = self.intersection(other).area();
        shared / (self.area() + other.area() - shared)
    }
}
