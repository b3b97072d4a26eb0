//! Running a chart, and reading its SVG back.

use crate::figure::Point;
use crate::figure::theme::{Font, SMALL};
use pozzolan_sdk::prelude::*;
use roxmltree::{Document, Node};

use crate::chart::{Chart, Charted};

/// The SVG, and the numbers behind it.
pub struct Picture(pub String, pub Table);

/// Plans and runs a chart, and checks what must hold for every picture.
pub fn draw<C: Chart>(settings: serde_json::Value, table: &Table) -> Result<Picture> {
    let operator: Charted<C> = serde_json::from_value(settings)?;
    let task = Task::new(Host::NONE, 0).with("data", table.clone());
    let mut plan = task.plan();
    operator.plan(&mut plan);
    plan.verdict()?;
    let (svg, _, plotted) = operator.svg(&task)?;
    assert!(svg.len() < 700_000, "{}: {} bytes", C::NAME, svg.len());
    assert!(!svg.contains("NaN"), "{}", C::NAME);
    for node in Document::parse(&svg).unwrap().descendants().filter(Node::is_element) {
        assert!(
            ["svg", "title", "rect", "g", "path", "circle", "text", "tspan", "image"]
                .contains(&node.tag_name().name())
        );
    }
    let picture = Picture(svg, plotted);
    assert_eq!(picture.clash(), None, "{}", C::NAME);
    Ok(picture)
}

/// The message of a chart that must fail.
pub fn refusal<C: Chart>(settings: serde_json::Value, table: &Table) -> String {
    draw::<C>(settings, table).err().expect("an error").to_string()
}

/// A line of text with the corners of its ink.
fn ink(node: Node) -> Option<(String, [Point; 4])> {
    let number = |name: &str| node.attribute(name).map_or(0.0, |text| text.parse().unwrap());
    let text: String = node.descendants().filter(Node::is_text).filter_map(|own| own.text()).collect();
    let font = Font { size: number("font-size"), bold: node.has_attribute("font-weight"), ..SMALL };
    let raised =
        node.children().filter(Node::is_element).filter_map(|own| own.text()).map(|text| font.width(text));
    let width = font.width(&text) - 0.25 * raised.sum::<f64>();
    let left = number("x")
        - width * node.attribute("text-anchor").map_or(0.0, |anchor| if anchor == "end" { 1.0 } else { 0.5 });
    let moves = node
        .attribute("transform")
        .unwrap_or("0 0 0")
        .split(['(', ')', ' '])
        .filter_map(|word| word.parse().ok());
    let [x, y, degrees] = <[f64; 3]>::try_from(moves.collect::<Vec<_>>()).ok()?;
    let (sin, cos) = degrees.to_radians().sin_cos();
    let corner = |(along, up): (f64, f64)| {
        let (a, b) = (left + along * width, number("y") - up * font.size);
        Point { x: x + a * cos - b * sin, y: y + a * sin + b * cos }
    };
    Some((text, [(0.0, -0.15), (1.0, -0.15), (1.0, 0.72), (0.0, 0.72)].map(corner)))
}

/// Whether one edge of the first rectangle has the whole second one outside it.
fn separates(a: &[Point; 4], b: &[Point; 4]) -> bool {
    let side = |i: usize, at: &Point| {
        let (from, to) = (a[i], a[(i + 1) % 4]);
        (to.x - from.x) * (at.y - from.y) - (to.y - from.y) * (at.x - from.x)
    };
    (0..4).any(|i| b.iter().all(|at| side(i, at) >= 0.0))
}

pub fn column(heading: &str) -> Column {
    let (name, unit) = pozzolan_sdk::units::split_heading(heading);
    Column::number(name, unit)
}

/// Values in 0..1 that look random, and differ with `salt`.
pub fn scattered(count: usize, salt: u32) -> Vec<f64> {
    (0..count).map(|i| ((i as f64 * 12.9898 + f64::from(salt)).sin() * 43758.5453).rem_euclid(1.0)).collect()
}

impl Picture {
    fn each<T>(&self, tag: &str, read: impl Fn(Node) -> Option<T>) -> Vec<T> {
        let document = Document::parse(&self.0).unwrap();
        document.descendants().filter(|node| node.has_tag_name(tag)).filter_map(read).collect()
    }

    /// A text that lies on another, or leaves the page.
    fn clash(&self) -> Option<String> {
        let (all, page) =
            (self.each("text", ink), self.each("rect", |node| point(node, "width", "height"))[0]);
        all.iter().enumerate().find_map(|(i, (text, own))| {
            let is_cut = own.iter().any(|at| at.x < 0.0 || at.y < 0.0 || at.x > page.x || at.y > page.y);
            let under = all[..i].iter().find(|(_, other)| !separates(own, other) && !separates(other, own));
            under
                .map(|(other, _)| format!("{text} on {other}"))
                .or(is_cut.then(|| format!("{text} is cut off")))
        })
    }

    pub fn texts(&self) -> Vec<String> {
        self.each("text", |node| node.text().map(String::from))
    }

    /// How many lines of text contain `part`.
    pub fn says(&self, part: &str) -> usize {
        self.texts().iter().filter(|text| text.contains(part)).count()
    }

    /// Where each level text that reads `text` is anchored. A panel's horizontal axis comes first.
    pub fn places(&self, text: &str) -> Vec<Point> {
        self.each("text", |node| point(node, "x", "y").filter(|_| node.text() == Some(text)))
    }

    /// Those of the legend aside.
    pub fn circles(&self) -> Vec<Point> {
        self.each("circle", |node| point(node, "cx", "cy").filter(|_| node.attribute("r") != Some("2.6")))
    }

    /// The dots of the swarms with their colours, from left to right.
    pub fn specks(&self) -> Vec<(Point, String)> {
        let read = |node: Node| {
            let speck = |text: &str| {
                let (x, y) = text.strip_suffix("h.01")?.split_once(' ')?;
                Some((
                    Point { x: x.parse().ok()?, y: y.parse().ok()? },
                    node.attribute("stroke")?.to_string(),
                ))
            };
            Some(node.attribute("d")?.split('M').filter_map(speck).collect::<Vec<_>>())
        };
        let mut specks = self.each("path", read).concat();
        specks.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        specks
    }
}

fn point(node: Node, x: &str, y: &str) -> Option<Point> {
    Some(Point { x: node.attribute(x)?.parse().ok()?, y: node.attribute(y)?.parse().ok()? })
}
