//! The exact volume that a set of points dominates.

use crate::pareto::{covers, non_dominated};

/// The volume between the points and `reference`. A point that is not better in every objective adds nothing.
///
/// Up to three objectives take one sweep. More are sliced down to three (While, Bradstreet and Barone, 2012),
/// at a cost that grows exponentially with their number.
pub fn hypervolume(points: &[&[f64]], reference: &[f64]) -> f64 {
    let inside = |point: &&[f64]| point.iter().zip(reference).all(|(value, limit)| value < limit);
    let mut points: Vec<&[f64]> = points.iter().copied().filter(inside).collect();
    let Some((&top, base)) = reference.split_last() else { return 0.0 };
    let last = base.len();
    points.sort_by(|a, b| a[last].total_cmp(&b[last]));

    // From its own last objective up to the reference, each point adds a prism on the base that it alone
    // covers.
    let mut staircase = Vec::new();
    let prism = |(i, point): (usize, &&[f64])| {
        let gained = match *base {
            [] => f64::from(i == 0),
            [right] => add_step(&mut staircase, [point[0], 0.0], [right, 1.0]),
            [right, back] => add_step(&mut staircase, [point[0], point[1]], [right, back]),
            _ => exclusive(&point[..last], &points[..i], base),
        };
        gained * (top - point[last])
    };
    points.iter().enumerate().map(prism).fold(0.0, |sum, volume| sum + volume)
}

/// By how much a further point would raise the hypervolume of a front.
pub fn gain(point: &[f64], front: &[&[f64]], reference: &[f64]) -> f64 {
    let is_beyond = point.iter().zip(reference).any(|(value, limit)| value >= limit);
    if is_beyond || front.iter().any(|other| covers(other, point)) {
        0.0
    } else {
        exclusive(point, front, reference)
    }
}

/// Adds a point to a front of two objectives that is sorted by the first, and returns the area gained.
fn add_step(steps: &mut Vec<[f64; 2]>, [x, y]: [f64; 2], corner: [f64; 2]) -> f64 {
    let first = steps.partition_point(|step| step[0] < x);
    let mut height = first.checked_sub(1).map_or(corner[1], |before| steps[before][1]);
    if height <= y || steps.get(first).is_some_and(|step| covers(step, &[x, y])) {
        return 0.0;
    }
    let (mut area, mut left, mut end) = (0.0, x, first);
    while let Some(step) = steps.get(end).filter(|step| step[1] >= y) {
        area += (step[0] - left) * (height - y);
        [left, height] = *step;
        end += 1;
    }
    area += (steps.get(end).map_or(corner[0], |step| step[0]) - left) * (height - y);
    steps.splice(first..end, [[x, y]]);
    area
}

/// The volume that `point` dominates and none of `others` does, in the objectives that `reference` has.
fn exclusive(point: &[f64], others: &[&[f64]], reference: &[f64]) -> f64 {
    let overlaps: Vec<f64> =
        others.iter().flat_map(|other| point.iter().zip(*other).map(|(a, b)| a.max(*b))).collect();
    let overlaps: Vec<&[f64]> = overlaps.chunks(point.len()).collect();
    let overlaps: Vec<&[f64]> = non_dominated(&overlaps).into_iter().map(|i| overlaps[i]).collect();
    let own: f64 = reference.iter().zip(point).map(|(limit, value)| limit - value).product();
    own - hypervolume(&overlaps, reference)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equals_a_count_of_dominated_cells() {
        const SIDE: usize = 6;
        for objectives in 1..=5 {
            let values: Vec<f64> =
                (3..3 + 25 * objectives).map(|i| (i * i * 7919 % 1009 % (SIDE + 1)) as f64).collect();
            let points: Vec<&[f64]> = values.chunks(objectives).collect();
            let dominated = |cell: &usize| {
                let corner: Vec<f64> =
                    (0..objectives as u32).map(|axis| (cell / SIDE.pow(axis) % SIDE) as f64).collect();
                points.iter().any(|point| covers(point, &corner))
            };
            let cells = (0..SIDE.pow(objectives as u32)).filter(dominated).count();
            assert_eq!(hypervolume(&points, &vec![SIDE as f64; objectives]), cells as f64);
            let reference = vec![SIDE as f64; objectives];
            for i in 0..points.len() {
                let [before, after] = [i, i + 1].map(|end| hypervolume(&points[..end], &reference));
                assert_eq!(gain(points[i], &points[..i], &reference), after - before);
            }
        }
        assert_eq!(hypervolume(&[], &[1.0, 1.0]), 0.0);
    }
}
