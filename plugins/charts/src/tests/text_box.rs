//! A text box is the rectangle that a line of text covers on the page. With those, the tests find text that
//! overlaps other text or is cut off, at any angle.

use roxmltree::Node;

use super::picture::whole_text;
use crate::figure::theme::SMALL;
use crate::figure::{Font, Point};

// Letters reach these shares of the font's size above their baseline, and below it.
const ASCENT: f64 = 0.72;
const DESCENT: f64 = 0.15;

pub struct TextBox {
    pub text: String,
    /// The corners go round it, starting at the bottom left of the text.
    corners: [Point; 4],
}

impl TextBox {
    /// Measures a `text` element.
    pub fn of(element: Node) -> Self {
        let number = |name: &str| element.attribute(name).map_or(0.0, |text| text.parse().unwrap());
        let font = Font { size: number("font-size"), bold: element.has_attribute("font-weight"), ..SMALL };
        let text = whole_text(element);
        let width_of = |node: Node| {
            let size =
                node.ancestors().find_map(|element| element.attribute("font-size")).unwrap().parse().unwrap();
            assert!(size >= 7.0, "{text} is under 7 pt");
            Font { size, ..font }.width(node.text().unwrap_or_default())
        };
        let width: f64 = element.descendants().filter(Node::is_text).map(width_of).sum();

        let left = match element.attribute("text-anchor") {
            None => number("x"),
            Some("end") => number("x") - width,
            Some(_) => number("x") - width / 2.0,
        };
        let right = left + width;
        let top = number("y") - ASCENT * font.size;
        let bottom = number("y") + DESCENT * font.size;
        let corners = [(left, bottom), (right, bottom), (right, top), (left, top)];
        Self { text, corners: corners.map(|(x, y)| transformed(element, x, y)) }
    }

    /// Tells whether it lies on a page that has this bottom right corner.
    pub fn is_within(&self, page: Point) -> bool {
        self.corners
            .iter()
            .all(|corner| (0.0..=page.x).contains(&corner.x) && (0.0..=page.y).contains(&corner.y))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.has_edge_that_shuts_out(other) && !other.has_edge_that_shuts_out(self)
    }

    /// Tells whether all of the other box lies beyond one of this one's edges.
    fn has_edge_that_shuts_out(&self, other: &Self) -> bool {
        (0..4).any(|i| {
            let from = self.corners[i];
            let to = self.corners[(i + 1) % 4];
            let side =
                |point: &Point| (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
            other.corners.iter().all(|corner| side(corner) >= 0.0)
        })
    }
}

/// Applies an element's `translate(x y) rotate(degrees)` to a point, if it has that.
fn transformed(element: Node, x: f64, y: f64) -> Point {
    let Some(transform) = element.attribute("transform") else { return Point { x, y } };
    let numbers: Vec<f64> = transform.split(['(', ')', ' ']).filter_map(|word| word.parse().ok()).collect();
    let [right, down, degrees] = numbers[..] else { panic!("an unknown transform: {transform}") };
    let (sin, cos) = degrees.to_radians().sin_cos();
    Point { x: right + x * cos - y * sin, y: down + x * sin + y * cos }
}
