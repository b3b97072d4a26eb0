//! This file runs a chart for a test, checks what must hold for every figure, and reads the SVG back.

use pozzolan_sdk::prelude::*;
use roxmltree::{Document, Node};
use serde_json::Value as Json;

use super::text_box::TextBox;
use crate::chart::Chart;
use crate::figure::Point;
use crate::operator::{ChartOperator, Rendered, Steps};

/// However much data there is, no figure may be larger than this.
const MOST_BYTES: usize = 700_000;
/// Any other element would have come from the user's text.
const ELEMENTS: [&str; 9] = ["svg", "title", "rect", "g", "path", "circle", "text", "tspan", "image"];
/// The markers of the legend have this radius, which no marker in a panel reaches.
const LEGEND_RADIUS: &str = "2.6";

pub struct Picture {
    pub svg: String,
    /// These are the numbers behind the figure.
    pub plotted: Table,
}

/// This is a dot of a swarm.
pub struct Speck {
    pub at: Point,
    pub color: String,
}

/// Plans and runs a chart, and checks what must hold for every picture.
pub fn draw<C: Chart>(settings: Json, table: &Table) -> Result<Picture> {
    let operator: ChartOperator<C> = serde_json::from_value(settings)?;
    let picture = plan_and_render(operator.steps(), table)?;
    picture.assert_is_sound(C::NAME);
    Ok(picture)
}

/// Gives the message of a chart that must fail.
pub fn refusal<C: Chart>(settings: Json, table: &Table) -> String {
    draw::<C>(settings, table).err().expect("an error").to_string()
}

fn plan_and_render(steps: Steps, table: &Table) -> Result<Picture> {
    let task = Task::new(Host::NONE, 0).with("data", table.clone());
    let mut plan = task.plan();
    steps.plan(&mut plan);
    plan.verdict()?;
    let Rendered { svg, plotted, .. } = steps.render(&task)?;
    Ok(Picture { svg, plotted })
}

impl Picture {
    fn assert_is_sound(&self, chart: &str) {
        assert!(self.svg.len() < MOST_BYTES, "{chart}: {} bytes", self.svg.len());
        assert!(!self.svg.contains("NaN"), "{chart}");
        for element in Document::parse(&self.svg).unwrap().descendants().filter(Node::is_element) {
            assert!(ELEMENTS.contains(&element.tag_name().name()), "{chart}");
        }

        let page = self.read_each("rect", |element| point(element, "width", "height"))[0];
        let boxes = self.read_each("text", |element| Some(TextBox::of(element)));
        for (i, text_box) in boxes.iter().enumerate() {
            assert!(text_box.is_within(page), "{chart}: {} is cut off", text_box.text);
            for earlier in &boxes[..i] {
                assert!(!text_box.overlaps(earlier), "{chart}: {} lies on {}", text_box.text, earlier.text);
            }
        }
    }

    fn read_each<T>(&self, tag: &str, read: impl Fn(Node) -> Option<T>) -> Vec<T> {
        let document = Document::parse(&self.svg).unwrap();
        document.descendants().filter(|node| node.has_tag_name(tag)).filter_map(read).collect()
    }

    /// Counts the lines of text that contain a phrase.
    pub fn count_of(&self, phrase: &str) -> usize {
        let lines = self.read_each("text", |element| Some(whole_text(element)));
        lines.iter().filter(|line| line.contains(phrase)).count()
    }

    /// Gives the anchor of each horizontal line that reads `text`. A panel's horizontal axis comes first.
    pub fn places_of(&self, text: &str) -> Vec<Point> {
        self.read_each(
            "text",
            |element| if whole_text(element) == text { point(element, "x", "y") } else { None },
        )
    }

    /// Gives the position of a tick on the first panel's horizontal axis.
    pub fn x_of_tick(&self, label: &str) -> f64 {
        self.places_of(label)[0].x
    }

    /// Gives the centres of the round markers, without those of the legend.
    pub fn circles(&self) -> Vec<Point> {
        self.read_each("circle", |element| match element.attribute("r") {
            Some(LEGEND_RADIUS) => None,
            _ => point(element, "cx", "cy"),
        })
    }

    /// Gives the dots of the swarms, from left to right.
    pub fn specks(&self) -> Vec<Speck> {
        let mut specks: Vec<Speck> = self.read_each("path", specks_of_path).into_iter().flatten().collect();
        specks.sort_by(|one, other| one.at.x.total_cmp(&other.at.x));
        specks
    }
}

/// Gives all the text of an element, with that of its spans, such as a panel's letter.
pub fn whole_text(element: Node) -> String {
    element.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
}

/// Reads a path of the form `Mx yh.01Mx yh.01`. Any other gives `None`.
fn specks_of_path(path: Node) -> Option<Vec<Speck>> {
    let color = path.attribute("stroke")?;
    let mut specks = Vec::new();
    for stroke in path.attribute("d")?.split('M').skip(1) {
        let (x, y) = stroke.strip_suffix("h.01")?.split_once(' ')?;
        specks.push(Speck { at: Point { x: x.parse().ok()?, y: y.parse().ok()? }, color: color.into() });
    }
    Some(specks)
}

/// Reads a point from two attributes.
fn point(element: Node, x: &str, y: &str) -> Option<Point> {
    Some(Point { x: element.attribute(x)?.parse().ok()?, y: element.attribute(y)?.parse().ok()? })
}
