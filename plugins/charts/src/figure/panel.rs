//! One pair of axes with its marks.

use crate::figure::{Axis, ColorBar, Mark, Point, Rect, Scale};

pub struct Panel {
    /// Where there are several panels, a letter is put before it.
    pub heading: String,
    pub(crate) caption: Vec<String>,
    pub x: Axis,
    pub y: Axis,
    /// A bar that all panels have alike is drawn once in each row.
    pub bar: Option<ColorBar>,
    /// Room that is kept free above the plotting area and to its right, in points.
    pub rim: f64,
    pub(crate) marks: Vec<Mark>,
}

impl Panel {
    pub fn new(heading: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { heading: heading.into(), caption: Vec::new(), x, y, bar: None, rim: 0.0, marks: Vec::new() }
    }

    /// Puts a mark on top of the others, and widens the axes to show it.
    pub fn add(&mut self, mark: Mark) {
        let places = mark.places();
        self.x.include(places.iter().map(|at| at.0));
        self.y.include(places.iter().map(|at| at.1));
        self.marks.push(mark);
    }

    /// Puts a mark under the others. It does not widen the axes.
    pub fn add_behind(&mut self, mark: Mark) {
        self.marks.insert(0, mark);
    }

    /// Adds a line of small text between the heading and the plotting area.
    pub fn say(&mut self, text: &str) {
        self.caption.push(text.into());
    }

    pub(crate) fn points(&self) -> usize {
        self.marks.iter().map(Mark::points).sum()
    }

    /// Gives the same range to those of one side's axes that have the same label, so that they compare.
    pub fn align(panels: &mut [Self], side: fn(&mut Self) -> &mut Axis) {
        let all: Vec<_> =
            panels.iter_mut().map(side).map(|axis| (axis.label.clone(), axis.reach())).collect();
        for axis in panels.iter_mut().map(side) {
            let alike = all.iter().filter(|(label, _)| *label == axis.label);
            axis.include(alike.flat_map(|(_, reach)| *reach).collect::<Vec<_>>());
        }
    }
}

/// Where a panel's marks go.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub area: Rect,
    pub x: Scale,
    pub y: Scale,
}

impl Frame {
    pub fn at(&self, x: f64, y: f64) -> Point {
        Point { x: self.x.at(x), y: self.y.at(y) }
    }
}
