//! Halves and doubles the size of pictures, and gives the gradients of both.
//!
//! Each function walks over the pixels of the large pictures, beside the pixels of the small ones that cover
//! them.

use pozzolan_autodiff::TensorView;

/// Calls `visit` with the number of each pixel of pictures of that shape, and with that of the pixel that
/// covers it at half the size. An odd last row or column has none, and is left out.
#[inline(always)]
fn visit_pixels([count, height, width, _]: [usize; 4], mut visit: impl FnMut(usize, usize)) {
    let small_height = height / 2;
    let small_width = width / 2;
    for picture in 0..count {
        for y in 0..2 * small_height {
            let large_row = (picture * height + y) * width;
            let small_row = (picture * small_height + y / 2) * small_width;
            for x in 0..2 * small_width {
                visit(large_row + x, small_row + x / 2);
            }
        }
    }
}

/// The greatest of each 2 by 2 pixels, and the shape of that.
pub fn pool(pictures: TensorView) -> (Vec<f32>, [usize; 4]) {
    let [count, height, width, channels] = pictures.shape;
    let shape = [count, height / 2, width / 2, channels];
    let mut pooled = vec![f32::NEG_INFINITY; shape.iter().product()];
    visit_pixels(pictures.shape, |large, small| {
        let pixel = &pictures.values[large * channels..][..channels];
        for (greatest, value) in pooled[small * channels..].iter_mut().zip(pixel) {
            *greatest = if *value > *greatest { *value } else { *greatest };
        }
    });
    (pooled, shape)
}

/// The gradient of the pictures. Each derivative goes to the first of the pixels that had the greatest value.
pub fn pool_backward(pictures: TensorView, pooled: TensorView, pooled_gradient: &[f32]) -> Vec<f32> {
    let channels = pictures.shape[3];
    let mut gradient = vec![0.0; pictures.values.len()];
    let mut unclaimed = pooled_gradient.to_vec();
    visit_pixels(pictures.shape, |large, small| {
        let of_large =
            gradient[large * channels..][..channels].iter_mut().zip(&pictures.values[large * channels..]);
        let of_small = unclaimed[small * channels..].iter_mut().zip(&pooled.values[small * channels..]);
        for ((derivative, value), (unclaimed, greatest)) in of_large.zip(of_small) {
            *derivative = if value == greatest { *unclaimed } else { 0.0 };
            *unclaimed -= *derivative;
        }
    });
    gradient
}

/// Gives each pixel the channels of the small picture, and then those of the large one, which has twice the
/// height and width. The shape of the result comes with it.
pub fn join(small: TensorView, large: TensorView) -> (Vec<f32>, [usize; 4]) {
    let small_channels = small.shape[3];
    let [count, height, width, large_channels] = large.shape;
    let shape = [count, height, width, small_channels + large_channels];
    let mut joined = Vec::with_capacity(shape.iter().product());
    visit_pixels(large.shape, |large_pixel, small_pixel| {
        joined.extend_from_slice(&small.values[small_pixel * small_channels..][..small_channels]);
        joined.extend_from_slice(&large.values[large_pixel * large_channels..][..large_channels]);
    });
    (joined, shape)
}

/// The gradients of the small pictures and of the large ones.
pub fn join_backward(small: TensorView, large: TensorView, joined_gradient: &[f32]) -> [Vec<f32>; 2] {
    let small_channels = small.shape[3];
    let channels = small_channels + large.shape[3];
    let mut small_gradient = vec![0.0; small.values.len()];
    let mut large_gradient = Vec::with_capacity(large.values.len());
    visit_pixels(large.shape, |large_pixel, small_pixel| {
        let (of_small, of_large) =
            joined_gradient[large_pixel * channels..][..channels].split_at(small_channels);
        for (sum, derivative) in small_gradient[small_pixel * small_channels..].iter_mut().zip(of_small) {
            *sum += derivative;
        }
        large_gradient.extend_from_slice(of_large);
    });
    [small_gradient, large_gradient]
}
