//! Arranging panels on the page, so that all text has room, and drawing them.

use std::fmt;

use crate::figure::axis::Ruler;
use crate::figure::mark::Allowance;
use crate::figure::text::Block;
use crate::figure::theme::{FOOTNOTE, GAP, HEADING, MARGIN, MM, PAD, SMALL, TITLE};
use crate::figure::{Anchor, Canvas, Frame, Legend, Mark, Panel, Point, Rect};

/// The least side of a panel's plotting area.
const SMALLEST: f64 = 14.0 * MM;

/// A figure with more points than the first is thinned to the second. More would only hide each other.
const MOST_POINTS: [usize; 2] = [10_000, 5_000];
/// Of all lines together.
const MOST_CORNERS: usize = 16_000;

pub struct Figure {
    /// Printed above the panels, unless it is empty.
    pub title: String,
    /// What the picture is called where it has no printed title.
    pub description: String,
    pub width: f64,
    /// Without one, the figure is as high as its panels ask.
    pub height: Option<f64>,
    /// The most panels in a row. A given height overrides it where another number makes them larger.
    pub columns: usize,
    pub proportion: Proportion,
    pub panels: Vec<Panel>,
    pub legend: Legend,
    /// Sentences that are printed below the panels.
    pub footnotes: Vec<String>,
}

/// The shape of each panel's plotting area.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proportion {
    /// Square whatever the figure's height is, with ticks spaced alike on both axes.
    Square,
    /// The height as a share of the width.
    Ratio(f64),
    Height(f64),
}

/// The panels and their text do not fit in the figure's size.
#[derive(Debug)]
pub struct TooSmall;

impl fmt::Display for TooSmall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the figure is too small for its panels and their labels")
    }
}

impl std::error::Error for TooSmall {}

/// The room around each plotting area. All panels get the same, so that they line up.
#[derive(Clone, Copy, Default, PartialEq)]
struct Insets {
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    /// For a colour bar at the end of the row.
    end: f64,
}

struct Grid {
    columns: usize,
    insets: Insets,
    width: f64,
    height: f64,
    texts: Vec<Texts>,
}

/// A panel's text, set for one size.
struct Texts {
    heading: Block,
    caption: Block,
    x: Ruler,
    y: Ruler,
}

impl Figure {
    fn points(&self) -> usize {
        self.panels.iter().map(Panel::points).sum()
    }

    /// The length of each line.
    fn lines(&self) -> impl Iterator<Item = usize> {
        let marks = self.panels.iter().flat_map(|panel| &panel.marks);
        marks.filter_map(|mark| if let Mark::Line(points, _) = mark { Some(points.len()) } else { None })
    }

    /// The most for one line.
    fn corners(&self) -> usize {
        (MOST_CORNERS / self.lines().count().max(2)).max(100)
    }

    /// Its footnotes, and what it says of itself where it has to be thinned.
    pub fn remarks(&self) -> Vec<String> {
        let points = self.points();
        let thinned = format!("Of {points} points, one is drawn for each group that lies close together.");
        let is_long = self.lines().max() > Some(self.corners());
        let shortened = is_long
            .then(|| "Long lines are drawn with fewer points and cycles, and keep their extremes.".into());
        self.footnotes
            .iter()
            .cloned()
            .chain((points > MOST_POINTS[0]).then_some(thinned))
            .chain(shortened)
            .collect()
    }

    pub fn svg(&self) -> Result<String, TooSmall> {
        let inner = self.width - 2.0 * MARGIN;
        let (title, footnote) =
            (TITLE.wrap(&self.title, inner, 3), FOOTNOTE.wrap(&self.remarks().join(" "), inner, 12));
        let spaced = |block: &Block| if block.lines.is_empty() { 0.0 } else { block.height() + 2.0 * PAD };
        let above = MARGIN + spaced(&title) + self.legend.height(inner);
        let below = spaced(&footnote) + MARGIN;
        let room = self.height.map(|height| height - above - below);

        let grid = self.best_grid(room).ok_or(TooSmall)?;
        let Insets { left, right, top, bottom, end } = grid.insets;
        let (across, down) = (left + grid.width + right + GAP, top + grid.height + bottom + GAP);
        let used = self.panels.len().div_ceil(grid.columns) as f64 * down - GAP;
        let room = room.unwrap_or(used);
        let corner = Point {
            x: MARGIN + (inner - (grid.columns as f64 * across - GAP + end)) / 2.0 + left,
            y: above + (room - used) / 2.0 + top,
        };

        let name = if self.title.is_empty() { &self.description } else { &self.title };
        let mut canvas = Canvas::new(self.width, above + room + below, name);
        canvas.text(&title, Point { x: MARGIN, y: MARGIN }, Anchor::Start);
        self.legend.draw(&mut canvas, Point { x: MARGIN, y: MARGIN + spaced(&title) }, inner);
        canvas.text(&footnote, Point { x: MARGIN, y: above + room + 2.0 * PAD }, Anchor::Start);
        let corners = self.corners();
        let share =
            if self.points() > MOST_POINTS[0] { MOST_POINTS[1] as f64 / self.points() as f64 } else { 1.0 };
        for (i, (panel, texts)) in self.panels.iter().zip(&grid.texts).enumerate() {
            let (row, column) = (i / grid.columns, i % grid.columns);
            let (left, top) = (corner.x + column as f64 * across, corner.y + row as f64 * down);
            let area = Rect { left, top, width: grid.width, height: grid.height };
            panel.draw(&mut canvas, texts, area, Allowance { share, corners, neighbours: panel.points() });
            let last = column + 1 == grid.columns || i + 1 == self.panels.len();
            if let Some(bar) = panel.bar.as_ref().filter(|_| last || !self.shares_bar()) {
                bar.draw(&mut canvas, Rect { width: area.width + panel.rim, ..area });
            }
        }
        Ok(canvas.finish())
    }

    fn shares_bar(&self) -> bool {
        self.panels.windows(2).all(|pair| pair[0].bar == pair[1].bar)
    }

    fn best_grid(&self, room: Option<f64>) -> Option<Grid> {
        let side = |grid: &Grid| grid.width.min(grid.height);
        let grids = |most: usize| (1..=most).rev().filter_map(|columns| self.grid(columns, room));
        match room {
            Some(_) => grids(self.panels.len()).max_by(|a, b| side(a).total_cmp(&side(b))),
            None => grids(self.columns.min(self.panels.len()))
                .find(|g| g.columns == 1 || g.width >= 2.0 * SMALLEST),
        }
    }

    /// Ticks and line breaks depend on the panels' size, which depends on the room that they take. The insets
    /// only ever grow, so this settles, or runs out of room.
    fn grid(&self, columns: usize, room: Option<f64>) -> Option<Grid> {
        let share = |length: f64, parts: usize| (length + GAP) / parts as f64 - GAP;
        let (rows, shared) = (self.panels.len().div_ceil(columns), self.shares_bar());
        let mut insets = Insets { top: SMALL.leading() / 2.0, ..Insets::default() };
        loop {
            let mut width =
                share(self.width - 2.0 * MARGIN - insets.end, columns) - insets.left - insets.right;
            let given = room.map(|room| share(room, rows) - insets.top - insets.bottom);
            let height = match self.proportion {
                Proportion::Square => {
                    width = width.min(given.unwrap_or(width));
                    width
                }
                Proportion::Ratio(ratio) => given.unwrap_or((width * ratio).max(SMALLEST)),
                Proportion::Height(height) => given.unwrap_or(height.max(SMALLEST)),
            };
            if !(width >= SMALLEST && height >= SMALLEST) {
                return None;
            }
            let widest = 0.36 * share(self.width, columns);
            let texts: Vec<Texts> =
                (0..self.panels.len()).map(|i| self.set(i, width, height, widest)).collect();
            let before = insets;
            for (panel, Texts { heading, caption, x, y }) in self.panels.iter().zip(&texts) {
                let bar = panel.bar.as_ref().map_or(0.0, |bar| bar.room(height));
                let (own, common) = if shared { (0.0, bar) } else { (bar, 0.0) };
                insets.end = insets.end.max(common.ceil());
                insets.right = insets.right.max(x.overhang().max(panel.rim + own).ceil());
                insets.left = insets.left.max(y.room_beside().max(x.overhang()).ceil());
                insets.top = insets.top.max(heading.height() + caption.height() + PAD + panel.rim);
                insets.bottom = insets.bottom.max(x.room_below());
            }
            if insets == before {
                let fits =
                    self.panels.iter().zip(&texts).all(|(p, t)| p.y.shortest() <= height && !t.x.collides());
                return fits.then_some(Grid { columns, insets, width, height, texts });
            }
        }
    }

    fn set(&self, index: usize, width: f64, height: f64, widest: f64) -> Texts {
        let panel = &self.panels[index];
        let heading = match self.panels.len() {
            2..=26 => format!("({}) {}", char::from(b'a' + index as u8), panel.heading),
            _ => panel.heading.clone(),
        };
        Texts {
            heading: HEADING.wrap(&heading, width, 3),
            caption: Block {
                font: SMALL,
                lines: panel
                    .caption
                    .iter()
                    .flat_map(|line| SMALL.wrap(line, width + panel.rim, 4).lines)
                    .collect(),
            },
            x: panel.x.set(width, true, widest),
            y: panel.y.set(
                height,
                self.proportion == Proportion::Square && panel.y.shortest() == 0.0,
                widest,
            ),
        }
    }
}

impl Panel {
    fn draw(&self, canvas: &mut Canvas, texts: &Texts, area: Rect, allowance: Allowance) {
        let frame = Frame { area, x: self.x.across(area), y: self.y.upward(area) };
        let y = area.top - self.rim - PAD - texts.caption.height();
        canvas.text(&texts.heading, Point { x: area.left, y: y - texts.heading.height() }, Anchor::Start);
        canvas.text(&texts.caption, Point { x: area.left, y }, Anchor::Start);
        texts.x.draw_below(canvas, area, frame.x);
        texts.y.draw_beside(canvas, area, frame.y);
        self.marks.iter().for_each(|mark| mark.draw(canvas, &frame, allowance));
        if !(self.x.is_hidden() && self.y.is_hidden()) {
            canvas.outline(area);
        }
    }
}
