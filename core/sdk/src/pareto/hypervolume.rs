//! The exact volume that a set of points dominates, which measures how good a whole front is.

use super::dominance::{covers, non_dominated};

/// The volume between the points and `reference`. A point that is not better in every objective adds nothing.
///
/// Up to three objectives take one sweep. More are sliced down to three (While, Bradstreet and Barone, 2012),
/// at a cost that grows exponentially with their number.
pub fn hypervolume(points: &[&[f64]], reference: &[f64]) -> f64 {
    let is_inside = |point: &&[f64]| point.iter().zip(reference).all(|(value, limit)| value < limit);
    let mut points: Vec<&[f64]> = points.iter().copied().filter(is_inside).collect();
    let Some((&top, base_corner)) = reference.split_last() else { return 0.0 };
    let last = base_corner.len();
    points.sort_by(|left, right| left[last].total_cmp(&right[last]));

    // Each point adds a prism. Its height reaches from the point's last objective up to the reference. Its
    // base is what the point covers in the other objectives, and no earlier point does.
    let mut staircase = Vec::new();
    let mut volume = 0.0;
    for (position, point) in points.iter().enumerate() {
        let base = match *base_corner {
            [] => f64::from(position == 0),
            // A base of one objective is taken as a strip whose other side is 1.
            [right] => add_step(&mut staircase, [point[0], 0.0], [right, 1.0]),
            [right, back] => add_step(&mut staircase, [point[0], point[1]], [right, back]),
            _ => exclusive_volume(&point[..last], &points[..position], base_corner),
        };
        volume += base * (top - point[last]);
    }
    volume
}

/// By how much a further point would raise the hypervolume of a front.
pub fn gain(point: &[f64], front: &[&[f64]], reference: &[f64]) -> f64 {
    let is_beyond = point.iter().zip(reference).any(|(value, limit)| value >= limit);
    if is_beyond || front.iter().any(|other| covers(other, point)) {
        0.0
    } else {
        exclusive_volume(point, front, reference)
    }
}

/// Adds the point `[x, y]` to a front of two objectives, and returns the area that this gains up to `corner`.
///
/// The front is a staircase: its `steps` are sorted by rising `x`, and so by falling `y`.
fn add_step(steps: &mut Vec<[f64; 2]>, [x, y]: [f64; 2], [corner_x, corner_y]: [f64; 2]) -> f64 {
    let first = steps.partition_point(|step| step[0] < x);
    let mut height = if first == 0 { corner_y } else { steps[first - 1][1] };
    if height <= y || steps.get(first).is_some_and(|step| covers(step, &[x, y])) {
        return 0.0;
    }
    // The new point replaces the steps that it covers, and gains a strip below each of them.
    let mut area = 0.0;
    let mut left = x;
    let mut end = first;
    while let Some(&[step_x, step_y]) = steps.get(end)
        && step_y >= y
    {
        area += (step_x - left) * (height - y);
        left = step_x;
        height = step_y;
        end += 1;
    }
    let right = steps.get(end).map_or(corner_x, |step| step[0]);
    area += (right - left) * (height - y);
    steps.splice(first..end, [[x, y]]);
    area
}

/// The volume that `point` dominates and none of `others` does, in the objectives that `reference` has.
fn exclusive_volume(point: &[f64], others: &[&[f64]], reference: &[f64]) -> f64 {
    // What two points both dominate is what the worse of them in each objective would.
    let mut values = Vec::with_capacity(others.len() * point.len());
    for other in others {
        values.extend(point.iter().zip(*other).map(|(value, other_value)| value.max(*other_value)));
    }
    let overlaps: Vec<&[f64]> = values.chunks(point.len()).collect();
    let overlaps: Vec<&[f64]> =
        non_dominated(&overlaps).into_iter().map(|position| overlaps[position]).collect();
    let whole_volume: f64 = reference.iter().zip(point).map(|(limit, value)| limit - value).product();
    whole_volume - hypervolume(&overlaps, reference)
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
                let before = hypervolume(&points[..i], &reference);
                let after = hypervolume(&points[..=i], &reference);
                assert_eq!(gain(points[i], &points[..i], &reference), after - before);
            }
        }
        assert_eq!(hypervolume(&[], &[1.0, 1.0]), 0.0);
    }
}
