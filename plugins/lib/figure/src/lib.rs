//! Figures for print, as standalone SVG. It knows nothing of tables or operators.
//!
//! A chart describes its [`Panel`]s in a [`Figure`], whose layout measures all text and draws the titles,
//! axes and keys. The chart then draws its marks on the [`Canvas`], through each panel's [`Frame`].
//! Lengths are in points, from the top left.

mod axis;
mod canvas;
mod color;
pub mod crowd;
mod key;
mod layout;
pub mod number;
mod scale;
mod text;
pub mod theme;
mod widths;

pub use axis::Axis;
pub use canvas::{Canvas, Dot, Point, Rect, Stroke};
pub use color::Color;
pub use key::{ColorBar, Legend};
pub use layout::{Figure, Frame, Panel, Proportion, TooSmall};
pub use scale::{Scale, Span, drawable};
