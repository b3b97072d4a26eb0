//! A swarm shows values along a line as dots that are moved sideways, so that they do not hide each other.

use std::f64::consts::GOLDEN_RATIO;

/// Gives the sideways offset of each dot, given their `positions` along the swarm in ascending order.
///
/// Each dot takes the free place nearest the middle. Where that would need more than `reach` to either side,
/// dots overlap, in a band whose width follows their density.
pub fn offsets(positions: &[f64], diameter: f64, reach: f64) -> Vec<f64> {
    packed(positions, diameter, reach).unwrap_or_else(|| overlapping(positions, diameter, reach))
}

/// Gives number `index` of a sequence between 0 and 1. Its steps of the golden ratio fill that range evenly,
/// however few or many are taken.
pub fn jitter(index: usize) -> f64 {
    (index as f64 * GOLDEN_RATIO).fract()
}

/// Puts the dots in lanes that are a diameter apart, and gives `None` if the lanes run out.
fn packed(positions: &[f64], diameter: f64, reach: f64) -> Option<Vec<f64>> {
    // Lane 0 is the middle one, and the others are numbered outwards on alternate sides.
    let lanes = 1 + 2 * (reach / diameter) as usize;
    let mut last_in_lane = vec![f64::NEG_INFINITY; lanes];
    let mut offsets = Vec::with_capacity(positions.len());
    for &position in positions {
        let lane = last_in_lane.iter().position(|last| position - last >= diameter)?;
        last_in_lane[lane] = position;
        let step = if lane % 2 == 1 { -diameter } else { diameter };
        offsets.push(lane.div_ceil(2) as f64 * step);
    }
    Some(offsets)
}

/// Scatters each dot the wider the more neighbours it has. Those with the most get the whole `reach`.
fn overlapping(positions: &[f64], diameter: f64, reach: f64) -> Vec<f64> {
    let count_before = |position: f64| positions.partition_point(|&other| other < position);
    let mut neighbours = Vec::with_capacity(positions.len());
    for &position in positions {
        let within_a_diameter = count_before(position + diameter) - count_before(position - diameter);
        neighbours.push(within_a_diameter.saturating_sub(1) as f64);
    }
    let most = neighbours.iter().copied().fold(1.0, f64::max);
    neighbours.iter().enumerate().map(|(i, count)| reach * count / most * (2.0 * jitter(i) - 1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rounded_reach(offsets: &[f64]) -> f64 {
        offsets.iter().map(|offset| offset.abs()).fold(0.0, f64::max).round()
    }

    #[test]
    fn a_swarm_has_no_overlaps_while_it_has_room() {
        let positions: Vec<f64> = (0..60).map(|i| f64::from(i * i) / 100.0).collect();
        let offsets = offsets(&positions, 2.0, 100.0);
        for i in 0..positions.len() {
            for j in 0..i {
                let distance = (positions[i] - positions[j]).hypot(offsets[i] - offsets[j]);
                assert!(distance >= 2.0);
            }
        }
    }

    #[test]
    fn a_crowded_swarm_is_as_wide_as_it_is_dense() {
        let positions = [vec![0.0; 101], vec![10.0; 51], vec![20.0]].concat();
        let offsets = offsets(&positions, 2.0, 8.0);
        assert_eq!(rounded_reach(&offsets[..101]), 8.0);
        assert_eq!(rounded_reach(&offsets[101..152]), 4.0);
        assert_eq!(offsets[152], 0.0);
    }
}
