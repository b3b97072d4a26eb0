//! The canvas writes SVG. It uses no ids, styles or references, so any number of figures can share a page.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::color::Color;
use super::geometry::{Point, Rect, Rounded};
use super::script;
use super::style::{Dot, Fill, MarkerShape, Stroke};
use super::text::{Font, TextBlock, escape, markup};
use super::theme::{FONT_FAMILY, FRAME, POINTS_PER_MM};

/// Text that is turned by this angle, in degrees, reads from the bottom to the top.
pub const UPWARDS: f64 = -90.0;

/// A panel's letter stands in this tag, so that it can be changed when figures are put together.
pub const LETTER_TAG: &str = r#"<tspan class="letter">"#;
/// Hatching has these lines, so many points apart.
const HATCH: Stroke = Stroke::solid(Color::WHITE, 0.6);
const HATCH_SPACING: f64 = 3.0;

/// The dot that stands for a line of one point has a radius of the line's width and this much more.
const LONE_POINT_EXTRA: f64 = 0.6;
/// Specks of one colour share a path, and the last colour would bury the others, so they are dealt into so
/// many layers. The number was chosen by trial: more layers mix the colours better, and make a larger file.
const SPECK_LAYERS: usize = 24;
/// A baseline lies this share of the font's size below the middle of its line, which centres digits and
/// capitals.
const BASELINE_DROP: f64 = 0.35;

/// An anchor says which part of a line of text lies at its position.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// A canvas holds an unfinished picture. What is drawn later lies on top.
pub struct Canvas {
    svg: String,
}

impl Canvas {
    /// Starts a white picture. Its size is in points, and screen readers call it by its `title`.
    pub fn new(width: f64, height: f64, title: &str) -> Self {
        let width_mm = Rounded(width / POINTS_PER_MM);
        let height_mm = Rounded(height / POINTS_PER_MM);
        let width = Rounded(width);
        let height = Rounded(height);
        let mut canvas = Self { svg: String::new() };
        canvas.write_line(format_args!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width_mm}mm" height="{height_mm}mm""#
        ));
        let style = format!(r#"font-family="{FONT_FAMILY}" stroke-linejoin="round""#);
        canvas.write_line(format_args!(r#" viewBox="0 0 {width} {height}" role="img" {style}>"#));
        canvas.write_line(format_args!("<title>{}</title>", escape(&script::plain(title))));
        canvas.write_line(format_args!(r##"<rect width="{width}" height="{height}" fill="#ffffff"/>"##));
        canvas
    }

    pub fn finish(self) -> String {
        self.svg + "</svg>\n"
    }

    fn write_line(&mut self, markup: fmt::Arguments) {
        append(&mut self.svg, markup);
        self.svg.push('\n');
    }

    pub fn line(&mut self, from: Point, to: Point, stroke: Stroke) {
        self.stroke_path(&format_args!("M{from}L{to}"), stroke);
    }

    /// Draws a level or an upright line, with a short stroke across each end.
    pub fn error_bar(&mut self, from: Point, to: Point, stroke: Stroke) {
        const CAP: f64 = 1.6;
        let (across, down) = if from.x == to.x { (CAP, 0.0) } else { (0.0, CAP) };
        let cap = |end: Point| format!("M{}L{}", end.moved(-across, -down), end.moved(across, down));
        self.stroke_path(&format_args!("M{from}L{to}{}{}", cap(from), cap(to)), stroke);
    }

    pub(super) fn frame(&mut self, area: Rect) {
        self.stroke_path(&area, FRAME);
    }

    /// Draws a line through each run of points. A run of one point is drawn as a dot.
    pub fn polylines(&mut self, runs: &[Vec<Point>], stroke: Stroke) {
        let lone_runs = runs.iter().filter(|run| run.len() == 1);
        let dots: Vec<Dot> = lone_runs.map(|run| Dot { at: run[0], color: stroke.color }).collect();
        self.markers(&dots, MarkerShape::Circle, stroke.width + LONE_POINT_EXTRA, 1.0);
        let path: String = runs.iter().map(|run| path_through(run)).collect();
        self.stroke_path(&path, stroke);
    }

    fn stroke_path(&mut self, path: &dyn Display, stroke: Stroke) {
        let Stroke { color, width, dashes } = stroke;
        let dashes =
            if dashes.is_empty() { String::new() } else { format!(r#" stroke-dasharray="{dashes}""#) };
        self.write_line(format_args!(
            r#"<path d="{path}" fill="none" stroke="{color}" stroke-width="{width}"{dashes}/>"#
        ));
    }

    /// Fills a polygon. One of fewer than three corners has no inside, and is left out.
    pub fn polygon(&mut self, corners: &[Point], color: Color, opacity: f64) {
        if corners.len() > 2 {
            let path = path_through(corners);
            let opacity = Rounded(opacity);
            self.write_line(format_args!(r#"<path d="{path}z" fill="{color}" fill-opacity="{opacity}"/>"#));
        }
    }

    /// Shows only that part of what `draw` draws which lies within `area`. A nested picture does so without
    /// the id that a clip path would need.
    pub(super) fn clipped(&mut self, area: Rect, draw: impl FnOnce(&mut Self)) {
        let placement = placement(area);
        let corner = Point { x: area.left, y: area.top };
        let size = Point { x: area.width, y: area.height };
        self.write_line(format_args!(r#"<svg {placement} viewBox="{corner} {size}">"#));
        draw(self);
        self.write_line(format_args!("</svg>"));
    }

    /// Fills rectangles. Each has a thin outline of its colour, so that no seam shows where two touch.
    pub fn tiles(&mut self, tiles: &[(Rect, Color)]) {
        let mut paths = BTreeMap::<Color, String>::new();
        for (area, color) in tiles {
            append(paths.entry(*color).or_default(), format_args!("{area}"));
        }
        for (color, path) in paths {
            self.write_line(format_args!(
                r#"<path d="{path}" fill="{color}" stroke="{color}" stroke-width="0.2"/>"#
            ));
        }
    }

    pub fn fill(&mut self, area: Rect, fill: Fill) {
        self.tiles(&[(area, fill.color)]);
        let mut path = String::new();
        for &slope in fill.hatching {
            // Each line moves `slope` to the right for each point down, and starts on the top edge or its
            // extension.
            let shift = slope * area.height;
            let spacing = HATCH_SPACING * slope.hypot(1.0);
            for line in 0..((area.width + shift.abs()) / spacing).round() as usize {
                let start = (line as f64 + 0.5) * spacing - shift.max(0.0);
                let end = |x: f64, depth: f64| {
                    let inside = x.clamp(0.0, area.width);
                    let depth = if inside == x { depth } else { (inside - start) / slope };
                    Point { x: area.left + inside, y: area.top + depth }
                };
                append(&mut path, format_args!("M{}L{}", end(start, 0.0), end(start + shift, area.height)));
            }
        }
        if !path.is_empty() {
            self.stroke_path(&path, HATCH);
        }
    }

    /// Puts the elements of another picture on an area of its own size.
    pub fn inset(&mut self, elements: &str, area: Rect) {
        self.write_line(format_args!(
            r#"<svg {} viewBox="0 0 {}">"#,
            placement(area),
            Point { x: area.width, y: area.height }
        ));
        self.write_line(format_args!("{elements}</svg>"));
    }

    /// Stretches an image file over an area. Its `format` is `png` or `jpeg`.
    pub fn picture(&mut self, file: &[u8], format: &str, area: Rect) {
        let placement = placement(area);
        let data = STANDARD.encode(file);
        self.write_line(format_args!(
            r#"<image {placement} preserveAspectRatio="none" href="data:image/{format};base64,{data}"/>"#
        ));
    }

    /// Draws markers of about that radius. Translucent ones darken where they overlap, and opaque ones are
    /// kept apart by a white edge. A circle takes some 45 bytes.
    pub fn markers(&mut self, dots: &[Dot], shape: MarkerShape, radius: f64, opacity: f64) {
        let Some(first) = dots.first() else { return };
        let edge = if opacity < 1.0 { "" } else { r##" stroke="#ffffff" stroke-width="0.3""## };
        let opacity = Rounded(opacity);
        if shape == MarkerShape::Ring {
            self.write_line(format_args!(r#"<g fill="none" stroke="{}" stroke-width="0.4">"#, first.color));
        } else {
            self.write_line(format_args!(r#"<g fill="{}" fill-opacity="{opacity}"{edge}>"#, first.color));
        }
        for Dot { at, color } in dots {
            let fill = if *color == first.color { String::new() } else { format!(r#" fill="{color}""#) };
            if shape.corners().is_empty() {
                let x = Rounded(at.x);
                let y = Rounded(at.y);
                let radius = Rounded(radius);
                self.write_line(format_args!(r#"<circle cx="{x}" cy="{y}" r="{radius}"{fill}/>"#));
            } else {
                let corners: Vec<Point> =
                    shape.corners().iter().map(|(x, y)| at.moved(x * radius, y * radius)).collect();
                self.write_line(format_args!(r#"<path d="{}z"{fill}/>"#, path_through(&corners)));
            }
        }
        self.write_line(format_args!("</g>"));
    }

    /// Draws opaque dots by the thousand. Each is a stroke of almost no length with round ends, which takes
    /// only about 20 bytes.
    pub fn specks(&mut self, dots: &[Dot], radius: f64) {
        let diameter = Rounded(2.0 * radius);
        self.write_line(format_args!(r#"<g fill="none" stroke-linecap="round" stroke-width="{diameter}">"#));
        for layer in 0..SPECK_LAYERS {
            let mut paths = BTreeMap::<Color, String>::new();
            for dot in dots.iter().skip(layer).step_by(SPECK_LAYERS) {
                append(paths.entry(dot.color).or_default(), format_args!("M{}h.01", dot.at));
            }
            // Every other layer has the opposite order, so that no colour is always on top.
            let mut paths = Vec::from_iter(paths);
            if layer % 2 == 1 {
                paths.reverse();
            }
            for (color, path) in paths {
                self.write_line(format_args!(r#"<path d="{path}" stroke="{color}"/>"#));
            }
        }
        self.write_line(format_args!("</g>"));
    }

    /// Draws horizontal text whose top is at `at`.
    pub fn text(&mut self, block: &TextBlock, at: Point, anchor: Anchor) {
        self.lines(block, block.lines.iter().map(|line| markup(line, block.font.size)), at, anchor);
    }

    /// Draws such text that starts with the letter of a panel, as in `(a)`.
    pub fn lettered_text(&mut self, block: &TextBlock, at: Point) {
        let content = |(i, line): (usize, &String)| {
            let content = markup(line, block.font.size);
            if i == 0 { format!("{LETTER_TAG}{}", content.replacen(')', ")</tspan>", 1)) } else { content }
        };
        self.lines(block, block.lines.iter().enumerate().map(content), at, Anchor::Start);
    }

    fn lines(
        &mut self,
        block: &TextBlock,
        contents: impl Iterator<Item = String>,
        at: Point,
        anchor: Anchor,
    ) {
        for (i, content) in contents.enumerate() {
            let x = Rounded(at.x);
            let y = Rounded(at.y + baseline(block.font, i));
            self.text_element(block.font, &content, format_args!(r#"x="{x}" y="{y}""#), anchor);
        }
    }

    /// Draws horizontal text whose middle is as high as `at`.
    pub fn label(&mut self, block: &TextBlock, at: Point, anchor: Anchor) {
        self.text(block, at.moved(0.0, -block.height() / 2.0), anchor);
    }

    /// Draws a [`label`](Self::label) that is turned clockwise round `at`.
    pub fn turned_label(&mut self, block: &TextBlock, at: Point, degrees: f64, anchor: Anchor) {
        let degrees = Rounded(degrees);
        for (i, line) in block.lines.iter().enumerate() {
            let y = Rounded(baseline(block.font, i) - block.height() / 2.0);
            let position = format_args!(r#"y="{y}" transform="translate({at}) rotate({degrees})""#);
            self.text_element(block.font, &markup(line, block.font.size), position, anchor);
        }
    }

    fn text_element(&mut self, font: Font, content: &str, position: fmt::Arguments, anchor: Anchor) {
        let Font { size, bold, color } = font;
        let anchor = match anchor {
            Anchor::Start => "",
            Anchor::Middle => r#" text-anchor="middle""#,
            Anchor::End => r#" text-anchor="end""#,
        };
        let weight = if bold { r#" font-weight="bold""# } else { "" };
        self.write_line(format_args!(
            r#"<text {position} font-size="{size}" fill="{color}"{weight}{anchor}>{content}</text>"#
        ));
    }
}

fn append(text: &mut String, markup: fmt::Arguments) {
    text.write_fmt(markup).expect("writing to a string cannot fail");
}

/// Gives the attributes that put an element on an area.
fn placement(area: Rect) -> String {
    let x = Rounded(area.left);
    let y = Rounded(area.top);
    let width = Rounded(area.width);
    let height = Rounded(area.height);
    format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
}

/// Gives the depth of a line's baseline below the top of its block.
fn baseline(font: Font, line_index: usize) -> f64 {
    (line_index as f64 + 0.5) * font.line_height() + BASELINE_DROP * font.size
}

fn path_through(points: &[Point]) -> String {
    let mut path = String::new();
    for point in points {
        let command = if path.is_empty() { 'M' } else { 'L' };
        append(&mut path, format_args!("{command}{point}"));
    }
    path
}
