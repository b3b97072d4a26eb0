//! Which points beat which, and the fronts that follow from that. Lower is better in every objective.

use std::cmp::Ordering;

/// Whether `point` is at least as good as `other` in every objective.
#[inline]
pub fn covers(point: &[f64], other: &[f64]) -> bool {
    // Among rivals each comparison is a coin toss, so stopping early costs more than it saves.
    let mut is_never_worse = true;
    for (value, other_value) in point.iter().zip(other) {
        is_never_worse &= value <= other_value;
    }
    is_never_worse
}

/// Whether `point` is at least as good as `other` in every objective, and better in one.
#[inline]
pub fn dominates(point: &[f64], other: &[f64]) -> bool {
    // Two objectives are the usual case, and need no branch.
    if let ([x, y], [other_x, other_y]) = (point, other) {
        return (x <= other_x) & (y <= other_y) & ((x < other_x) | (y < other_y));
    }
    covers(point, other) && point != other
}

/// The positions of the points by one objective. Equal ones keep their order.
pub(super) fn order_by_objective(points: &[&[f64]], objective: usize) -> Vec<usize> {
    // Each key has the objective in its upper half and the position in its lower. Whole numbers are compared
    // without a branch, and the position settles ties.
    let key = |(position, point): (usize, &&[f64])| {
        u128::from(sortable_bits(point[objective])) << 64 | position as u128
    };
    let mut keys: Vec<u128> = points.iter().enumerate().map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| key as usize).collect()
}

/// A whole number that sorts as `value` does.
#[inline]
fn sortable_bits(value: f64) -> u64 {
    const SIGN: u64 = 1 << 63;
    // Adding zero makes -0 and 0 one number.
    let bits = (value + 0.0).to_bits();
    // A negative number has all its bits flipped, and any other only its sign.
    let all_if_negative = (bits as i64 >> 63) as u64;
    bits ^ (all_if_negative | SIGN)
}

/// The positions in an order in which no point is dominated by a later one. Equal points keep their order.
fn lexicographic_order(points: &[&[f64]]) -> Vec<usize> {
    let mut order = order_by_objective(points, 0);
    for tied in order.chunk_by_mut(|&i, &j| points[i][0] == points[j][0]) {
        tied.sort_by(|&i, &j| points[i].partial_cmp(points[j]).unwrap_or(Ordering::Equal));
    }
    order
}

/// The members of a front that could cover a point that follows them in lexicographic order.
fn rivals(front: &[usize], objectives: usize) -> impl Iterator<Item = &usize> {
    // With two objectives, the last member is the best in the second.
    front.iter().rev().take(if objectives <= 2 { 1 } else { usize::MAX })
}

/// Sorts points into fronts: the first is dominated by no point, the second only by the first, and so on.
///
/// This is the efficient non-dominated sort with binary search of Zhang, Tian, Cheng and Jin (2015).
pub fn fronts(points: &[&[f64]]) -> Vec<Vec<usize>> {
    let mut fronts: Vec<Vec<usize>> = Vec::new();
    for position in lexicographic_order(points) {
        let point = points[position];
        let rank = fronts.partition_point(|front| {
            rivals(front, point.len()).any(|&rival| dominates(points[rival], point))
        });
        match fronts.get_mut(rank) {
            Some(front) => front.push(position),
            None => fronts.push(vec![position]),
        }
    }
    fronts
}

/// The points that none dominates, sorted by the first objective. Of equal points, only the first is kept.
pub fn non_dominated(points: &[&[f64]]) -> Vec<usize> {
    let mut front = Vec::new();
    for position in lexicographic_order(points) {
        let point = points[position];
        if !rivals(&front, point.len()).any(|&rival| covers(points[rival], point)) {
            front.push(position);
        }
    }
    front
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fronts_equal_those_peeled_off_by_the_definition() {
        for objectives in 1..=4 {
            let values: Vec<f64> = (0..90 * objectives).map(|i| (i * i * 7919 % 1009 % 6) as f64).collect();
            let points: Vec<&[f64]> = values.chunks(objectives).collect();
            let mut left: Vec<usize> = (0..points.len()).collect();
            for mut front in fronts(&points) {
                let (beaten, best): (Vec<_>, Vec<_>) =
                    left.iter().partition(|&&i| left.iter().any(|&j| dominates(points[j], points[i])));
                front.sort_unstable();
                assert_eq!(front, best);
                left = beaten;
            }
            assert!(left.is_empty());
        }
    }

    #[test]
    fn the_first_of_equal_points_stands_for_them() {
        assert_eq!(non_dominated(&[&[2.0, 0.0], &[1.0, 1.0], &[2.0, -0.0], &[1.0, 3.0]]), [1, 0]);
    }
}
