//! A displacement field that was measured in photos carries this annotation. It says where the field lies on
//! them, so that a chart can draw the one over the other.

use pozzolan_sdk::prelude::*;

/// The annotation of a field that comes from image correlation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Photo {
    /// The length of a pixel, in the field's unit.
    pub scale: f64,
    /// The column and the row of the pixel at which `x` and `y` are zero.
    pub origin: [f64; 2],
    /// The side of the subsets, in pixels.
    pub subset: usize,
}

impl Annotation for Photo {
    const KEY: &str = "pozzolan:photo";
}

impl Photo {
    /// Returns a pixel's `x` and `y`. Rows count downwards in a photo, and `y` upwards in a field.
    pub fn place(&self, [column, row]: [f64; 2]) -> [f64; 2] {
        let [origin_column, origin_row] = self.origin;
        [self.scale * (column - origin_column), self.scale * (origin_row - row)]
    }
}
