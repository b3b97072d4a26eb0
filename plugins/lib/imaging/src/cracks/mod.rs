//! This module works on crack maps. A crack map is a grey image of a photo's size, whose pixels are 128 or
//! more on a crack. Detectors, segmenters and users' masks all give one, so any can be measured or compared.

mod bounds;
mod classes;
mod map;
mod morphology;
mod overlap;
mod pieces;

pub use bounds::Bounds;
pub use classes::positive_class;
pub use map::{GAP, ON, check_size, decode, decode_for};
pub use morphology::spread;
pub use overlap::Overlap;
pub use pieces::{Piece, pieces};
