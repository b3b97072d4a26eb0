//! Writing SVG. It uses no ids, styles or references, so that any number of figures can share a page.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use crate::Color;
use crate::text::{Block, escape};
use crate::theme::{FAMILY, FRAME, MM};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn right(&self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stroke {
    pub color: Color,
    pub width: f64,
    pub dashed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dot {
    pub at: Point,
    pub color: Color,
}

/// Which part of a line of text lies at its position.
#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

/// A length to a hundredth of a point.
struct Short(f64);

impl Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Whole numbers are written several times faster than floats.
        let hundredths = (self.0 * 100.0).round() as i64;
        let (sign, size) = (if hundredths < 0 { "-" } else { "" }, hundredths.unsigned_abs());
        match size % 100 {
            0 => write!(f, "{sign}{}", size / 100),
            part if part.is_multiple_of(10) => write!(f, "{sign}{}.{}", size / 100, part / 10),
            part => write!(f, "{sign}{}.{part:02}", size / 100),
        }
    }
}

impl Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", Short(self.x), Short(self.y))
    }
}

impl Display for Rect {
    /// As path data.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [left, top, width, height] = [self.left, self.top, self.width, self.height].map(Short);
        write!(f, "M{left} {top}h{width}v{height}H{left}z")
    }
}

/// A picture in the making. What is drawn later lies on top.
pub struct Canvas(String);

impl Canvas {
    pub(crate) fn new(width: f64, height: f64, title: &str) -> Self {
        let [w, h, w_mm, h_mm] = [width, height, width / MM, height / MM].map(Short);
        let mut canvas = Self(String::new());
        canvas.put(format_args!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{w_mm}mm" height="{h_mm}mm""#
        ));
        canvas.put(format_args!(r#" viewBox="0 0 {w} {h}" role="img" font-family="{FAMILY}">"#));
        canvas.put(format_args!("<title>{}</title>", escape(title)));
        canvas.put(format_args!(r##"<rect width="{w}" height="{h}" fill="#ffffff"/>"##));
        canvas
    }

    fn put(&mut self, line: fmt::Arguments) {
        _ = writeln!(self.0, "{line}");
    }

    pub fn finish(self) -> String {
        self.0 + "</svg>\n"
    }

    pub fn line(&mut self, from: Point, to: Point, stroke: Stroke) {
        self.stroke(format_args!("M{from}L{to}"), stroke);
    }

    pub(crate) fn outline(&mut self, area: Rect) {
        self.stroke(area, FRAME);
    }

    fn stroke(&mut self, path: impl Display, Stroke { color, width, dashed }: Stroke) {
        let dashes = if dashed { r#" stroke-dasharray="3 2""# } else { "" };
        self.put(format_args!(
            r#"<path d="{path}" fill="none" stroke="{color}" stroke-width="{width}"{dashes}/>"#
        ));
    }

    /// Filled rectangles, which may touch without a seam.
    pub fn tiles(&mut self, tiles: impl IntoIterator<Item = (Rect, Color)>) {
        for (color, path) in by_color(tiles) {
            self.put(format_args!(
                r#"<path d="{path}" fill="{color}" stroke="{color}" stroke-width="0.2"/>"#
            ));
        }
    }

    /// Circles that darken where they overlap, at about 60 bytes each.
    pub fn circles(&mut self, dots: &[Dot], radius: f64, opacity: f64) {
        let radius = Short(radius);
        let rim = if opacity < 1.0 { "" } else { r##" stroke="#ffffff" stroke-width="0.3""## };
        self.put(format_args!(r#"<g fill-opacity="{}"{rim}>"#, Short(opacity)));
        for Dot { at, color } in dots {
            let (x, y) = (Short(at.x), Short(at.y));
            self.put(format_args!(r#"<circle cx="{x}" cy="{y}" r="{radius}" fill="{color}"/>"#));
        }
        self.put(format_args!("</g>"));
    }

    /// Opaque dots by the thousand, at about 20 bytes each: the round ends of strokes of almost no length.
    pub fn specks(&mut self, dots: &[Dot], radius: f64) {
        /// Dots of one colour share a path. Drawing them in layers keeps one colour from burying the others.
        const LAYERS: usize = 24;
        struct Speck(Point);
        impl Display for Speck {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "M{}h.01", self.0)
            }
        }
        self.put(format_args!(
            r#"<g fill="none" stroke-linecap="round" stroke-width="{}">"#,
            Short(2.0 * radius)
        ));
        for layer in 0..LAYERS {
            let specks = dots.iter().skip(layer).step_by(LAYERS).map(|dot| (Speck(dot.at), dot.color));
            let mut paths: Vec<_> = by_color(specks).into_iter().collect();
            if layer % 2 == 1 {
                paths.reverse();
            }
            for (color, path) in paths {
                self.put(format_args!(r#"<path d="{path}" stroke="{color}"/>"#));
            }
        }
        self.put(format_args!("</g>"));
    }

    /// Level text, whose top is at `at`.
    pub(crate) fn text(&mut self, block: &Block, at: Point, anchor: Anchor) {
        for (line, baseline) in baselines(block) {
            let place = format_args!(r#"x="{}" y="{}""#, Short(at.x), Short(at.y + baseline));
            self.text_line(block, line, place, anchor);
        }
    }

    /// Text that reads upwards, with the middle of its left side at `at`.
    pub(crate) fn upright_text(&mut self, block: &Block, at: Point) {
        for (line, baseline) in baselines(block) {
            let at = Point { x: at.x + baseline, ..at };
            self.text_line(
                block,
                line,
                format_args!(r#"transform="translate({at}) rotate(-90)""#),
                Anchor::Middle,
            );
        }
    }

    fn text_line(&mut self, block: &Block, line: &str, place: fmt::Arguments, anchor: Anchor) {
        let anchor = match anchor {
            Anchor::Start => "",
            Anchor::Middle => r#" text-anchor="middle""#,
            Anchor::End => r#" text-anchor="end""#,
        };
        let weight = if block.font.bold { r#" font-weight="bold""# } else { "" };
        let (size, color, line) = (block.font.size, block.font.color, escape(line));
        self.put(format_args!(
            r#"<text {place} font-size="{size}" fill="{color}"{weight}{anchor}>{line}</text>"#
        ));
    }
}

/// Each line with the depth of its baseline, which centres digits and capitals in the line.
fn baselines(block: &Block) -> impl Iterator<Item = (&String, f64)> {
    let font = block.font;
    block
        .lines
        .iter()
        .enumerate()
        .map(move |(i, line)| (line, (i as f64 + 0.5) * font.leading() + 0.35 * font.size))
}

fn by_color<S: Display>(shapes: impl IntoIterator<Item = (S, Color)>) -> BTreeMap<Color, String> {
    let mut paths = BTreeMap::<Color, String>::new();
    for (shape, color) in shapes {
        _ = write!(paths.entry(color).or_default(), "{shape}");
    }
    paths
}
