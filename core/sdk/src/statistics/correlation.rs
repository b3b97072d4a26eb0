//! How closely two columns of numbers go together, by their values or by their ranks.

use super::scale::Scale;

/// Pearson's r. It is NaN if either column is constant.
pub fn pearson(x: &[f64], y: &[f64]) -> f64 {
    // Standardised values cannot overflow when they are multiplied.
    let scale_of_x = Scale::of(x);
    let scale_of_y = Scale::of(y);
    let mut sum_xy = 0.0;
    let mut sum_xx = 0.0;
    let mut sum_yy = 0.0;
    for (&x, &y) in x.iter().zip(y) {
        let x = scale_of_x.apply(x);
        let y = scale_of_y.apply(y);
        sum_xy += x * y;
        sum_xx += x * x;
        sum_yy += y * y;
    }
    // In this order, a column's correlation with itself is exactly 1.
    (sum_xy / sum_xx * (sum_xx / sum_yy).sqrt()).clamp(-1.0, 1.0)
}

/// Ranks from 1, with the mean rank for equal values and NaN for missing ones.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).filter(|&row| values[row].is_finite()).collect();
    order.sort_unstable_by(|&left, &right| values[left].total_cmp(&values[right]));
    let mut ranks = vec![f64::NAN; values.len()];
    let mut count_below = 0;
    for tied_rows in order.chunk_by(|&left, &right| values[left] == values[right]) {
        for &row in tied_rows {
            ranks[row] = count_below as f64 + (tied_rows.len() + 1) as f64 / 2.0;
        }
        count_below += tied_rows.len();
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_magnitude_keeps_its_correlation_and_a_constant_has_none() {
        for size in [1e-200, 1.0, 1e200] {
            assert!(pearson(&[size, 3.0 * size], &[1.5 * size, 2.5 * size]) > 0.999_999);
        }
        assert!(pearson(&[1.0, 2.0, 3.0], &[0.1; 3]).is_nan());
        assert!(pearson(&[], &[]).is_nan());
    }
}
