//! This module holds the Gauss-Newton matrix of a subset, which says how firmly the subset's texture fixes
//! each parameter of its motion.
//!
//! The six parameters are u with its slopes along x and y, and then v with its slopes. The matrix depends
//! only on the reference image, so it is inverted once for all the steps of a match.

/// The positions of u and of v among the parameters.
pub const U: usize = 0;
pub const V: usize = 3;

/// The centroid of a subset's texture may lie this share of the way to its edge. It was chosen by trial: a
/// larger share keeps points closer to holes and edges, where they are less accurate.
const MOST_OFF_CENTRE: f64 = 0.6;
/// A pivot up to this size counts as zero, as it is for a subset with no texture.
const SMALLEST_PIVOT: f64 = 1e-9;
/// For two of the factors 1, x and y, the position of their product among 1, x, y, x², xy and y².
const PRODUCT: [[usize; 3]; 3] = [[0, 1, 2], [1, 3, 4], [2, 4, 5]];

pub struct Hessian([[f64; 6]; 6]);

/// The means over a subset of the products of the grey's gradients along x and along y.
pub struct StructureTensor {
    pub xx: f64,
    pub xy: f64,
    pub yy: f64,
}

impl Hessian {
    /// `moments` has a row for each product of the grey's gradients: xx, xy and yy. A row holds that
    /// product's sums over the subset with the weights 1, x, y, x², xy and y².
    #[inline(always)]
    pub fn from_moments(moments: [[f64; 6]; 3]) -> Self {
        // A parameter's position over 3 tells its gradient, and the remainder tells its factor 1, x or y.
        Self(std::array::from_fn(|i| std::array::from_fn(|j| moments[i / 3 + j / 3][PRODUCT[i % 3][j % 3]])))
    }

    pub fn structure_tensor(&self, pixels: f64) -> StructureTensor {
        StructureTensor { xx: self.0[U][U] / pixels, xy: self.0[U][V] / pixels, yy: self.0[V][V] / pixels }
    }

    /// Whether the texture lies around the centre. In a hole, or beside the specimen, the centre's
    /// displacement would be extrapolated from a strip at the subset's edge.
    pub fn is_centred(&self, half: f64) -> bool {
        let [texture, times_x, times_y] = [0, 1, 2].map(|i| self.0[U][U + i] + self.0[V][V + i]);
        times_x.hypot(times_y) < MOST_OFF_CENTRE * half * texture
    }

    /// The inverse, by Gauss-Jordan elimination in place. There is none unless the matrix is positive
    /// definite.
    pub fn inverse(&self) -> Option<[[f64; 6]; 6]> {
        let mut matrix = self.0;
        for i in 0..6 {
            let pivot = matrix[i][i];
            if pivot.is_nan() || pivot <= SMALLEST_PIVOT {
                return None;
            }
            // Column i is about to become that of the identity, so it can hold the inverse's column instead.
            matrix[i][i] = 1.0;
            matrix[i] = matrix[i].map(|entry| entry / pivot);
            for j in (0..6).filter(|&j| j != i) {
                let factor = matrix[j][i];
                matrix[j][i] = 0.0;
                matrix[j] = std::array::from_fn(|k| matrix[j][k] - factor * matrix[i][k]);
            }
        }
        Some(matrix)
    }
}

impl StructureTensor {
    /// The mean square of the gradient in the direction in which that is least.
    pub fn weakest_texture(&self) -> f64 {
        self.xx.midpoint(self.yy) - (0.5 * (self.xx - self.yy)).hypot(self.xy)
    }

    /// The angle of that direction from the x axis, in radians.
    pub fn weakest_direction(&self) -> f64 {
        0.5 * (-2.0 * self.xy).atan2(self.yy - self.xx)
    }
}
