//! This module draws figures for print, as standalone SVG. It knows nothing of tables or operators.
//!
//! A chart describes [`Panel`]s, whose [`Mark`]s are in the units of the data. A [`Figure`] measures all
//! text, lays the panels out, and draws them. Lengths on the page are in points, from the top left.
//!
//! Sizes and distances that name no source were chosen by trial, by how the figures look.

mod axis;
mod axis_text;
mod canvas;
mod color;
mod color_bar;
pub mod font;
mod geometry;
mod grid;
mod legend;
mod mark;
pub mod number;
mod panel;
mod render;
mod scale;
pub mod script;
mod style;
pub mod swarm;
mod text;
pub mod theme;
pub mod thinning;
mod ticks;

pub use axis::Axis;
pub use canvas::{Anchor, Canvas, LETTER_TAG, UPWARDS};
pub use color::{Color, Ramp};
pub use color_bar::ColorBar;
pub use geometry::{Point, Rect};
pub use grid::{COMFORTABLE_WIDTH, Proportion, panel_letter};
pub use legend::{Legend, Swatch};
pub use mark::{BandSection, Mark, Tile, Xy};
pub use panel::Panel;
pub use render::Figure;
pub use scale::{Span, Viewport, drawable};
pub use style::{Dot, Fill, MarkerShape, Stroke};
pub use text::{Font, TextBlock};
pub use ticks::Tick;
