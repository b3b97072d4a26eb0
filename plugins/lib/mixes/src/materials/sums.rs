//! This file finds out whether one column is the sum of some others, as `binder` is of the cement and its
//! additions.
//!
//! It tries the subsets of the columns, and drops each one as soon as its sum is too high. The two shares
//! were chosen by trial. Looser ones take more materials for totals, and tighter ones miss totals that were
//! rounded.

/// Published tables round each amount, so a total may differ from its parts by this share.
const TOLERANCE: f64 = 0.01;
/// A sum must hold in this share of the rows. The others may have slips.
const LEAST_SHARE_OF_ROWS: f64 = 0.9;
/// The subsets of more columns than this would take too long to try.
const MOST_PARTS: usize = 20;

/// Says whether `total` is the sum of `fewest` or more of the `parts`. A missing part counts as none.
pub fn is_sum_of_some(total: &[f64], parts: &[Vec<f64>], fewest: usize) -> bool {
    let rows: Vec<usize> = (0..total.len()).filter(|&row| total[row].is_finite()).collect();
    // The greater of NaN and zero is zero.
    let amounts_in = |column: &[f64]| -> Vec<f64> { rows.iter().map(|&row| column[row].max(0.0)).collect() };
    let mut parts: Vec<Vec<f64>> = parts.iter().map(|part| amounts_in(part)).collect();
    parts.retain(|part| part.iter().any(|amount| *amount > 0.0));
    parts.truncate(MOST_PARTS);
    can_complete(&vec![0.0; rows.len()], &amounts_in(total), &parts, fewest)
}

/// Says whether `fewest` or more of the `parts` bring `sum` up to `total`.
fn can_complete(sum: &[f64], total: &[f64], parts: &[Vec<f64>], fewest: usize) -> bool {
    let mut relevant_rows = 0.0;
    let mut equal_rows = 0.0;
    let mut rows_too_high = 0.0;
    for (&sum, &total) in sum.iter().zip(total) {
        // A row with none of either would agree with any choice of parts.
        if sum > 0.0 || total > 0.0 {
            relevant_rows += 1.0;
            equal_rows += f64::from((sum - total).abs() <= TOLERANCE * total);
            rows_too_high += f64::from(sum - total > TOLERANCE * total);
        }
    }
    if fewest == 0 && equal_rows >= LEAST_SHARE_OF_ROWS * relevant_rows {
        return true;
    }
    if rows_too_high > (1.0 - LEAST_SHARE_OF_ROWS) * relevant_rows {
        return false;
    }
    for (position, part) in parts.iter().enumerate() {
        let with_part: Vec<f64> = sum.iter().zip(part).map(|(sum, amount)| sum + amount).collect();
        if can_complete(&with_part, total, &parts[position + 1..], fewest.saturating_sub(1)) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_total_is_found_and_a_further_material_is_not() {
        let parts = [vec![300.4, 250.0, 200.0], vec![170.0, 160.0, 180.0], vec![f64::NAN, 80.3, 150.0]];
        assert!(is_sum_of_some(&[300.0, 330.0, 350.0], &parts, 2));
        assert!(!is_sum_of_some(&[300.0, 330.0, 380.0], &parts, 2));
        assert!(!is_sum_of_some(&[170.0, 160.0, 180.0], &parts, 2));
    }
}
