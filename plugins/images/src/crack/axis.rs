//! A crack's main axis, from the second moments of its pixels.

use pozzolan_imaging::cracks::Piece;

/// The variances along x and y, and the covariance.
fn moments(piece: &Piece) -> [f64; 3] {
    let mean = |term: &dyn Fn([f64; 2]) -> f64| {
        pozzolan_sdk::statistics::mean(piece.pixels().map(|own| term(own.map(f64::from))))
    };
    let (x, y) = (mean(&|at| at[0]), mean(&|at| at[1]));
    [mean(&|at| (at[0] - x).powi(2)), mean(&|at| (at[1] - y).powi(2)), mean(&|at| (at[0] - x) * (at[1] - y))]
}

/// In degrees from 0 to 180, anticlockwise from the horizontal as one sees the photo.
pub fn direction(piece: &Piece) -> f64 {
    let [xx, yy, xy] = moments(piece);
    (0.5 * (-2.0 * xy).atan2(xx - yy).to_degrees() + 180.0) % 180.0
}

/// About 1 for a blob, and for a bar its length over its width.
pub fn slenderness(piece: &Piece) -> f64 {
    let [xx, yy, _] = moments(piece);
    12.0 * (xx + yy) / piece.area as f64 - 1.0
}
