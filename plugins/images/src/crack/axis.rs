//! This module describes a crack's overall shape by the second moments of its pixels. That needs no centre
//! line, so it is cheap enough for every dark speck of a photo.

use pozzolan_imaging::cracks::Piece;
use pozzolan_sdk::statistics::mean;

/// The variances of a crack's pixels along x and y, and their covariance. The y axis points down.
struct Moments {
    xx: f64,
    yy: f64,
    xy: f64,
}

impl Moments {
    fn of(piece: &Piece) -> Self {
        let pixels = || piece.pixels().map(|pixel| pixel.map(f64::from));
        let mean_x = mean(pixels().map(|[x, _]| x));
        let mean_y = mean(pixels().map(|[_, y]| y));
        Self {
            xx: mean(pixels().map(|[x, _]| (x - mean_x).powi(2))),
            yy: mean(pixels().map(|[_, y]| (y - mean_y).powi(2))),
            xy: mean(pixels().map(|[x, y]| (x - mean_x) * (y - mean_y))),
        }
    }
}

/// The direction of the main axis in degrees from 0 to 180, anticlockwise from the horizontal as one sees the
/// photo.
pub fn direction(piece: &Piece) -> f64 {
    let Moments { xx, yy, xy } = Moments::of(piece);
    (0.5 * (-2.0 * xy).atan2(xx - yy).to_degrees() + 180.0) % 180.0
}

/// This is about 1 for a blob, and for a long bar about its length over its width.
///
/// For a bar of length L and width W, the variances add up to (L² + W²) / 12, and the area is L W.
pub fn slenderness(piece: &Piece) -> f64 {
    let Moments { xx, yy, .. } = Moments::of(piece);
    12.0 * (xx + yy) / piece.area as f64 - 1.0
}
