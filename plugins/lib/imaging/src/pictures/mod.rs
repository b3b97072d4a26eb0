//! Image files as pixels, and as the cells of a table. A cell holds the file's own bytes.

mod cells;
mod file;
mod grey;
mod pixel_size;

pub use cells::{cells, column, column_of, labels, with_sizes};
pub use file::{decode, jpeg, png, size};
pub use grey::Grey;
pub use pixel_size::pixel_size;
