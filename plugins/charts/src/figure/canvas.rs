//! Writing SVG. It uses no ids, styles or references, so that any number of figures can share a page.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::figure::Color;
use crate::figure::text::{Block, escape, with_exponents};
use crate::figure::theme::{FAMILY, FRAME, MM};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn moved(self, right: f64, down: f64) -> Self {
        Self { x: self.x + right, y: self.y + down }
    }

    /// The rectangle of which this and `other` are opposite corners.
    pub fn across_to(self, other: Self) -> Rect {
        let (width, height) = ((self.x - other.x).abs(), (self.y - other.y).abs());
        Rect { left: self.x.min(other.x), top: self.y.min(other.y), width, height }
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
    pub fn right(&self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(&self) -> f64 {
        self.top + self.height
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stroke {
    pub color: Color,
    pub width: f64,
    /// The lengths of its dashes and gaps, as SVG writes them. A solid line has none.
    pub dashes: &'static str,
}

impl Stroke {
    pub const fn solid(color: Color, width: f64) -> Self {
        Self { color, width, dashes: "" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Circle,
    Square,
    Triangle,
    Diamond,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dot {
    pub at: Point,
    pub color: Color,
}

/// Which part of a line of text lies at its position.
#[derive(Clone, Copy)]
pub enum Anchor {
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
        canvas.put(format_args!(
            r#" viewBox="0 0 {w} {h}" role="img" font-family="{FAMILY}" stroke-linejoin="round">"#
        ));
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

    pub fn outline(&mut self, area: Rect) {
        self.stroke(area, FRAME);
    }

    /// A line through each run of points. A run of one is a dot.
    pub fn lines(&mut self, runs: &[Vec<Point>], stroke: Stroke) {
        let lone =
            runs.iter().filter(|run| run.len() == 1).map(|run| Dot { at: run[0], color: stroke.color });
        self.markers(&lone.collect::<Vec<_>>(), Shape::Circle, stroke.width + 0.6, 1.0);
        self.stroke(runs.iter().map(|run| path_through(run)).collect::<String>(), stroke);
    }

    fn stroke(&mut self, path: impl Display, Stroke { color, width, dashes }: Stroke) {
        let dashes =
            if dashes.is_empty() { String::new() } else { format!(r#" stroke-dasharray="{dashes}""#) };
        self.put(format_args!(
            r#"<path d="{path}" fill="none" stroke="{color}" stroke-width="{width}"{dashes}/>"#
        ));
    }

    pub fn area(&mut self, corners: &[Point], color: Color, opacity: f64) {
        if corners.len() > 2 {
            let (path, opacity) = (path_through(corners), Short(opacity));
            self.put(format_args!(r#"<path d="{path}z" fill="{color}" fill-opacity="{opacity}"/>"#));
        }
    }

    /// Of what `draw` draws, only the part within `area` shows.
    pub(crate) fn clipped(&mut self, area: Rect, draw: impl FnOnce(&mut Self)) {
        let [x, y, w, h] = [area.left, area.top, area.width, area.height].map(Short);
        self.put(format_args!(r#"<svg x="{x}" y="{y}" width="{w}" height="{h}" viewBox="{x} {y} {w} {h}">"#));
        draw(self);
        self.put(format_args!("</svg>"));
    }

    /// Filled rectangles, which may touch without a seam.
    pub fn tiles(&mut self, tiles: impl IntoIterator<Item = (Rect, Color)>) {
        for (color, path) in by_color(tiles) {
            self.put(format_args!(
                r#"<path d="{path}" fill="{color}" stroke="{color}" stroke-width="0.2"/>"#
            ));
        }
    }

    /// A PNG file, stretched over an area.
    pub fn picture(&mut self, png: &[u8], area: Rect) {
        let ([x, y, width, height], data) =
            ([area.left, area.top, area.width, area.height].map(Short), STANDARD.encode(png));
        self.put(format_args!(
            r#"<image x="{x}" y="{y}" width="{width}" height="{height}" preserveAspectRatio="none" href="data:image/png;base64,{data}"/>"#
        ));
    }

    /// Markers of about that radius, which darken where they overlap. A circle takes some 45 bytes.
    pub fn markers(&mut self, dots: &[Dot], shape: Shape, radius: f64, opacity: f64) {
        let Some(first) = dots.first() else { return };
        let rim = if opacity < 1.0 { "" } else { r##" stroke="#ffffff" stroke-width="0.3""## };
        self.put(format_args!(r#"<g fill="{}" fill-opacity="{}"{rim}>"#, first.color, Short(opacity)));
        let corners: &[(f64, f64)] = match shape {
            Shape::Circle => &[],
            Shape::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Shape::Triangle => &[(0.0, -1.35), (1.2, 0.75), (-1.2, 0.75)],
            Shape::Diamond => &[(0.0, -1.25), (1.25, 0.0), (0.0, 1.25), (-1.25, 0.0)],
        };
        for Dot { at, color } in dots {
            let fill = if *color == first.color { String::new() } else { format!(r#" fill="{color}""#) };
            if corners.is_empty() {
                let [x, y, radius] = [at.x, at.y, radius].map(Short);
                self.put(format_args!(r#"<circle cx="{x}" cy="{y}" r="{radius}"{fill}/>"#));
            } else {
                let corners: Vec<Point> =
                    corners.iter().map(|(x, y)| at.moved(x * radius, y * radius)).collect();
                self.put(format_args!(r#"<path d="{}z"{fill}/>"#, path_through(&corners)));
            }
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
    pub fn text(&mut self, block: &Block, at: Point, anchor: Anchor) {
        for (line, baseline) in baselines(block) {
            let place = format_args!(r#"x="{}" y="{}""#, Short(at.x), Short(at.y + baseline));
            self.text_line(block, line, place, anchor);
        }
    }

    /// Level text, whose middle is as high as `at`.
    pub fn label(&mut self, block: &Block, at: Point, anchor: Anchor) {
        self.text(block, at.moved(0.0, -block.height() / 2.0), anchor);
    }

    /// A [`label`](Self::label), turned clockwise round `at`.
    pub fn turned_text(&mut self, block: &Block, at: Point, degrees: f64, anchor: Anchor) {
        for (line, baseline) in baselines(block) {
            let (y, degrees) = (Short(baseline - block.height() / 2.0), Short(degrees));
            self.text_line(
                block,
                line,
                format_args!(r#"y="{y}" transform="translate({at}) rotate({degrees})""#),
                anchor,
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
        let (size, color, line) =
            (block.font.size, block.font.color, with_exponents(&escape(line), block.font.size));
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

fn path_through(points: &[Point]) -> String {
    let mut path = String::new();
    for point in points {
        _ = write!(path, "{}{point}", if path.is_empty() { 'M' } else { 'L' });
    }
    path
}

fn by_color<S: Display>(shapes: impl IntoIterator<Item = (S, Color)>) -> BTreeMap<Color, String> {
    let mut paths = BTreeMap::<Color, String>::new();
    for (shape, color) in shapes {
        _ = write!(paths.entry(color).or_default(), "{shape}");
    }
    paths
}
