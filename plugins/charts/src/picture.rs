//! For tests: running a chart, and reading its SVG back as a reader would.

use pozzolan_figure::Point;
use pozzolan_sdk::FromValue;
use pozzolan_sdk::prelude::*;
use roxmltree::{Document, Node};

pub struct Picture(pub String);

/// Plans and runs a chart, and checks what must hold for every picture.
pub fn draw<O: Operator>(settings: serde_json::Value, table: &Table) -> Result<Picture> {
    let operator: O = serde_json::from_value(settings)?;
    let run = || -> Result<String> {
        let task = Task::new(Host::NONE, 0).with("data", table.clone());
        let mut plan = task.plan();
        let shapes = operator.plan(&mut plan);
        plan.verdict()?;
        let figure = Table::from_value(operator.run(&task)?.remove(0))?;
        assert_eq!(shapes, Some(vec![figure.layout().into()]));
        Ok(figure.texts("svg")?.remove(0).unwrap())
    };
    let svg = run()?;
    assert!(svg == run()?, "a second run differs");
    assert!(svg.len() < 700_000, "{} bytes", svg.len());
    assert!(!svg.contains("NaN"));
    for node in Document::parse(&svg).unwrap().descendants().filter(Node::is_element) {
        assert!(["svg", "title", "rect", "g", "path", "circle", "text"].contains(&node.tag_name().name()));
    }
    Ok(Picture(svg))
}

/// The message of a chart that must fail.
pub fn refusal<O: Operator>(settings: serde_json::Value, table: &Table) -> String {
    draw::<O>(settings, table).err().expect("an error").to_string()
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

    pub fn circles(&self) -> Vec<Point> {
        self.each("circle", |node| point(node, "cx", "cy"))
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
