//! Which points beat which, and the fronts that follow from that.

use std::cmp::Ordering;

/// Whether `a` is at least as good as `b` in every objective.
#[inline]
pub fn covers(a: &[f64], b: &[f64]) -> bool {
    // Among rivals each comparison is a coin toss, so stopping early costs more than it saves.
    a.iter().zip(b).fold(true, |all, (a, b)| all & (a <= b))
}

/// Whether `a` is at least as good as `b` in every objective, and better in one.
#[inline]
pub fn dominates(a: &[f64], b: &[f64]) -> bool {
    match (a, b) {
        ([a0, a1], [b0, b1]) => (a0 <= b0) & (a1 <= b1) & ((a0 < b0) | (a1 < b1)),
        _ => covers(a, b) && a != b,
    }
}

/// The positions by one objective. Equal ones keep their order.
pub(crate) fn along(points: &[&[f64]], objective: usize) -> Vec<usize> {
    // As whole numbers that sort alike, with the two zeros as one. Those are compared without a branch.
    let key = |(i, point): (usize, &&[f64])| {
        let bits = (point[objective] + 0.0).to_bits();
        u128::from(bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)) << 64 | i as u128
    };
    let mut keys: Vec<u128> = points.iter().enumerate().map(key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| key as usize).collect()
}

/// The positions in an order in which no point is dominated by a later one. Equal points keep their order.
fn lexicographic(points: &[&[f64]]) -> Vec<usize> {
    let mut order = along(points, 0);
    for equal in order.chunk_by_mut(|&a, &b| points[a][0] == points[b][0]) {
        equal.sort_by(|&a, &b| points[a].partial_cmp(points[b]).unwrap_or(Ordering::Equal));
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
    for i in lexicographic(points) {
        let point = points[i];
        let rank =
            fronts.partition_point(|front| rivals(front, point.len()).any(|&j| dominates(points[j], point)));
        match fronts.get_mut(rank) {
            Some(front) => front.push(i),
            None => fronts.push(vec![i]),
        }
    }
    fronts
}

/// The points that none dominates, sorted by the first objective. Of equal points, only the first is kept.
pub fn non_dominated(points: &[&[f64]]) -> Vec<usize> {
    let mut front = Vec::new();
    for i in lexicographic(points) {
        if !rivals(&front, points[i].len()).any(|&j| covers(points[j], points[i])) {
            front.push(i);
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
