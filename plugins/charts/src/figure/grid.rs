//! This file arranges a figure's panels in a grid, so that all their text has room.
//!
//! All panels get the same size and the same room around them, so that their axes line up.

use super::axis::LabelFlow;
use super::panel::{Panel, PanelText};
use super::text::TextBlock;
use super::theme::{GAP, HEADING, MARGIN, PADDING, POINTS_PER_MM, SMALL};

/// No side of a plotting area is shorter. It was chosen by trial: a smaller one refuses fewer figures, and
/// lets through some that cannot be read.
const LEAST_SIDE: f64 = 14.0 * POINTS_PER_MM;
/// Panels that would be narrower than this are put in fewer columns, where the figure may grow in height.
pub const COMFORTABLE_WIDTH: f64 = 2.0 * LEAST_SIDE;
/// Where they would then be higher than a page, they may have this share of that width after all.
const CRAMPED_SHARE: f64 = 0.7;
const PAGE_HEIGHT: f64 = 240.0 * POINTS_PER_MM;
/// The names beside a panel may take this share of its column. It was chosen by trial: a larger one shortens
/// fewer names, and leaves less room for the marks.
const WIDEST_NAME_SHARE: f64 = 0.36;

const MOST_HEADING_LINES: usize = 3;
const MOST_CAPTION_LINES: usize = 4;
/// With more panels than the alphabet has letters, none gets one.
const LETTERS: usize = 26;

/// Gives `(a)` for the first panel. After `(z)` comes `(aa)`.
pub fn panel_letter(index: usize) -> String {
    let letter = char::from(b'a' + (index % LETTERS) as u8);
    format!("({})", letter.to_string().repeat(1 + index / LETTERS))
}

/// This is the shape of each panel's plotting area.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proportion {
    /// It is square whatever the figure's height is, and its ticks are spaced alike on both axes.
    Square,
    /// Its height is this share of its width, unless the figure's height is given.
    Ratio(f64),
    /// It is so many points high, unless the figure's height is given.
    Height(f64),
}

/// Insets are the room around each plotting area.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Insets {
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    /// This is kept only once in each row, for a colour bar that all panels share.
    pub row_end: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Size {
    pub width: f64,
    pub height: f64,
}

impl Size {
    fn shorter_side(self) -> f64 {
        self.width.min(self.height)
    }
}

/// A grid is an arrangement in which all panels fit.
pub(super) struct Grid {
    pub columns: usize,
    pub insets: Insets,
    /// Each plotting area has this size.
    pub plot: Size,
    /// Each panel has its text here, set for that size.
    pub texts: Vec<PanelText>,
    pub shares_color_bar: bool,
}

impl Grid {
    /// Gives the distance from one panel's top to that of the panel below it.
    pub fn row_pitch(&self) -> f64 {
        self.insets.top + self.plot.height + self.insets.bottom + GAP
    }

    pub fn height(&self) -> f64 {
        self.texts.len().div_ceil(self.columns) as f64 * self.row_pitch() - GAP
    }
}

/// A request says what is to be arranged, and how much room there is.
pub(super) struct GridRequest<'a> {
    pub panels: &'a [Panel],
    pub has_letters: bool,
    /// A panel should be at least this wide.
    pub comfortable_width: f64,
    pub proportion: Proportion,
    /// This includes the figure's margins.
    pub figure_width: f64,
    /// All rows together must fit in this height. Without one, they take what they need.
    pub height: Option<f64>,
}

impl GridRequest<'_> {
    /// With a given height, this finds the grid that has the largest panels. Without one, it takes as many of
    /// the `preferred_columns` as leave the panels wide enough.
    pub fn best_grid(&self, preferred_columns: usize) -> Option<Grid> {
        let grids_up_to = |most: usize| (1..=most).rev().filter_map(|columns| self.grid(columns));
        if self.height.is_some() {
            grids_up_to(self.panels.len())
                .max_by(|one, other| one.plot.shorter_side().total_cmp(&other.plot.shorter_side()))
        } else {
            let with_width = |least: f64| {
                grids_up_to(preferred_columns.min(self.panels.len()))
                    .find(|grid| grid.columns == 1 || grid.plot.width >= least)
            };
            let comfortable = with_width(self.comfortable_width)?;
            if comfortable.height() <= PAGE_HEIGHT {
                return Some(comfortable);
            }
            with_width(CRAMPED_SHARE * self.comfortable_width)
        }
    }

    /// Ticks and line breaks depend on the panels' size, which in turn depends on the room that they take.
    /// So this repeats until the insets stay the same. They only ever grow, so it ends or runs out of room.
    fn grid(&self, columns: usize) -> Option<Grid> {
        let shares_color_bar = self.panels.iter().all(|panel| panel.color_bar == self.panels[0].color_bar);
        let widest_name = WIDEST_NAME_SHARE * divide(self.figure_width, columns);
        // The label of the highest tick may reach half a line above the plotting area.
        let mut insets = Insets { top: SMALL.line_height() / 2.0, ..Insets::default() };
        loop {
            let plot = self.plot_size(columns, insets)?;
            let texts: Vec<PanelText> =
                (0..self.panels.len()).map(|i| self.set_text(i, plot, widest_name)).collect();
            let before = insets;
            for (panel, text) in self.panels.iter().zip(&texts) {
                insets.make_room_for(panel, text, plot, shares_color_bar);
            }
            if insets == before {
                let names_fit = self.panels.iter().all(|panel| panel.y.least_height() <= plot.height);
                if !names_fit || texts.iter().any(|text| text.x.collides()) {
                    return None;
                }
                return Some(Grid { columns, insets, plot, texts, shares_color_bar });
            }
        }
    }

    /// Gives the size that the insets leave for each plotting area, unless that is too small.
    fn plot_size(&self, columns: usize, insets: Insets) -> Option<Size> {
        let rows = self.panels.len().div_ceil(columns);
        let row_width = self.figure_width - 2.0 * MARGIN - insets.row_end;
        let width = divide(row_width, columns) - insets.left - insets.right;
        let given_height = self.height.map(|height| divide(height, rows) - insets.top - insets.bottom);
        let size = match (self.proportion, given_height) {
            (Proportion::Square, _) => {
                let side = width.min(given_height.unwrap_or(width));
                Size { width: side, height: side }
            }
            (_, Some(height)) => Size { width, height },
            (Proportion::Ratio(ratio), None) => Size { width, height: (width * ratio).max(LEAST_SIDE) },
            (Proportion::Height(height), None) => Size { width, height: height.max(LEAST_SIDE) },
        };
        if size.width >= LEAST_SIDE && size.height >= LEAST_SIDE { Some(size) } else { None }
    }

    fn set_text(&self, index: usize, plot: Size, widest_name: f64) -> PanelText {
        let panel = &self.panels[index];
        let has_letter = self.has_letters && (2..=LETTERS).contains(&self.panels.len());
        let heading = if has_letter {
            format!("{} {}", panel_letter(index), panel.heading)
        } else {
            panel.heading.clone()
        };
        let mut caption = TextBlock { font: SMALL, lines: Vec::new() };
        for line in &panel.caption {
            caption.lines.extend(SMALL.wrap(line, plot.width + panel.margin, MOST_CAPTION_LINES).lines);
        }
        // The vertical axis of a square is spaced as if it were horizontal, so that both get the same ticks.
        let vertical_flow = if self.proportion == Proportion::Square && !panel.y.has_names() {
            LabelFlow::SideBySide
        } else {
            LabelFlow::Stacked { widest_name }
        };
        PanelText {
            heading: HEADING.wrap(&heading, plot.width, MOST_HEADING_LINES),
            has_letter,
            caption,
            x: panel.x.set_text(plot.width, LabelFlow::SideBySide),
            y: panel.y.set_text(plot.height, vertical_flow),
        }
    }
}

impl Insets {
    /// Grows to hold a panel's text and its colour bar. Widths are rounded up to whole points, so that they
    /// cannot go on growing by ever smaller steps.
    fn make_room_for(&mut self, panel: &Panel, text: &PanelText, plot: Size, shares_color_bar: bool) {
        let bar_width = panel.color_bar.as_ref().map_or(0.0, |bar| bar.width(plot.height));
        let mut right = panel.margin;
        if shares_color_bar {
            self.row_end = self.row_end.max(bar_width.ceil());
        } else {
            right += bar_width;
        }
        let overhang = text.x.overhang();
        self.right = self.right.max(overhang.max(right).ceil());
        self.left = self.left.max(text.y.room_beside().max(overhang).ceil());
        self.top = self.top.max(text.heading.height() + text.caption.height() + PADDING + panel.margin);
        self.bottom = self.bottom.max(text.x.room_below());
    }
}

/// Gives the length of each of so many equal parts, which have gaps between them.
fn divide(length: f64, parts: usize) -> f64 {
    (length + GAP) / parts as f64 - GAP
}
