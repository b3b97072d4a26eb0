//! Whether one column is the sum of some others, as `binder` is of the cement and its additions.

/// Published tables round each amount, so a total may differ from its parts by this share.
const TOLERANCE: f64 = 0.01;
/// The share of the rows in which a sum must hold. The others may have slips.
const MOST_ROWS: f64 = 0.9;
/// Every subset of so many columns can be tried at once.
const MOST_PARTS: usize = 20;

/// Whether `total` is the sum of `fewest` or more of the `parts`. A missing part counts as none.
pub fn is_sum_of_some(total: &[f64], parts: &[Vec<f64>], fewest: usize) -> bool {
    let rows: Vec<usize> = (0..total.len()).filter(|&row| total[row].is_finite()).collect();
    let known = |values: &[f64]| -> Vec<f64> { rows.iter().map(|&row| values[row].max(0.0)).collect() };
    let mut parts: Vec<Vec<f64>> = parts.iter().map(|part| known(part)).collect();
    parts.retain(|part| part.iter().any(|amount| *amount > 0.0));
    parts.truncate(MOST_PARTS);
    completes(&vec![0.0; rows.len()], &known(total), &parts, fewest)
}

/// Whether some of the `parts` bring `sum` up to `total`.
fn completes(sum: &[f64], total: &[f64], parts: &[Vec<f64>], fewest: usize) -> bool {
    let (mut relevant, mut equal, mut too_high) = (0.0, 0.0, 0.0);
    for (sum, total) in sum.iter().zip(total).filter(|(sum, total)| **sum > 0.0 || **total > 0.0) {
        relevant += 1.0;
        equal += f64::from((sum - total).abs() <= TOLERANCE * total);
        too_high += f64::from(sum - total > TOLERANCE * total);
    }
    if fewest == 0 && equal >= MOST_ROWS * relevant {
        return true;
    }
    if too_high > (1.0 - MOST_ROWS) * relevant {
        return false;
    }
    parts.iter().enumerate().any(|(i, part)| {
        let grown: Vec<f64> = sum.iter().zip(part).map(|(sum, amount)| sum + amount).collect();
        completes(&grown, total, &parts[i + 1..], fewest.saturating_sub(1))
    })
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
