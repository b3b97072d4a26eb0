//! Photos and crack maps, for the plugins that read, draw on or learn from them.

pub mod cracks;
pub mod pictures;
