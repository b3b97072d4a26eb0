//! Figures for print, as standalone SVG. It knows nothing of tables or operators.
//!
//! A chart describes [`Panel`]s, whose [`Mark`]s are in the units of the data. A [`Figure`] measures all text,
//! lays the panels out, and draws them. Lengths on the page are in points, from the top left.

mod axis;
mod canvas;
mod color;
pub mod crowd;
pub mod font;
mod key;
mod layout;
mod mark;
pub mod number;
mod panel;
mod scale;
mod text;
pub mod theme;

pub use axis::Axis;
pub use canvas::{Anchor, Canvas, Dot, Point, Rect, Shape, Stroke};
pub use color::{Color, Ramp};
pub use key::{ColorBar, Legend, Swatch};
pub use layout::{Figure, Proportion};
pub use mark::{Mark, Xy};
pub use panel::{Frame, Panel};
pub use scale::{Scale, Span, drawable};
