//! Crossover and mutation in the unit cube.
//!
//! A child that leaves the cube is put on its face. The bounded forms of these operators only ever approach a
//! bound, and the best design often lies exactly on one, as a mix with no slag does.

use std::hint::select_unpredictable;

use pozzolan_sdk::random::{Random, RngExt};

/// Simulated binary crossover: each coordinate, with even odds, is spread about the parents' mean.
pub fn cross(a: &mut [f64], b: &mut [f64], index: f64, random: &mut Random) {
    // Single precision is plenty for a random spread, and its powers take half the time.
    let exponent = (index + 1.0).recip() as f32;
    for (a, b) in a.chunks_mut(64).zip(b.chunks_mut(64)) {
        // A bit for each coordinate, since a toss for each would be mispredicted half the time.
        let (mut chosen, sides): (u64, u64) = (random.random::<u64>() >> (64 - a.len()), random.random());
        while chosen != 0 {
            let (i, u) = (chosen.trailing_zeros() as usize, random.random::<f32>());
            chosen &= chosen - 1;
            let spread = f64::from(select_unpredictable(u <= 0.5, 2.0 * u, 0.5 / (1.0 - u)).powf(exponent));
            let (mean, offset) =
                (f64::midpoint(a[i], b[i]), ((sides >> i & 1) as f64 - 0.5) * spread * (a[i] - b[i]));
            (a[i], b[i]) = ((mean + offset).clamp(0.0, 1.0), (mean - offset).clamp(0.0, 1.0));
        }
    }
}

pub struct Mutation {
    /// The chance that a coordinate changes.
    pub rate: f64,
    /// The distribution index of the polynomial step.
    pub index: f64,
    /// The share of changes that draw the coordinate afresh. Small steps alone never regain a part of the
    /// front that lies beyond an infeasible gap.
    pub reset_share: f64,
}

impl Mutation {
    pub fn apply(&self, point: &mut [f64], random: &mut Random) {
        // The number of coordinates up to the next that changes has a geometric distribution.
        let (mut rest, per_log) = (point.iter_mut(), (-self.rate).ln_1p().recip());
        while self.rate > 0.0
            && let Some(x) = rest.nth((f64::from((1.0 - random.random::<f32>()).ln()) * per_log) as usize)
        {
            *x = if random.random::<f64>() < self.reset_share {
                random.random()
            } else {
                let step = 1.0 - random.random::<f64>().powf((self.index + 1.0).recip());
                (if random.random() { *x + step } else { *x - step }).clamp(0.0, 1.0)
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::seeded;

    use super::*;

    #[test]
    fn neither_operator_drifts() {
        let (mut a, mut b, mut random) = (vec![0.6; 10_000], vec![0.7; 10_000], seeded(0));
        cross(&mut a, &mut b, 15.0, &mut random);
        assert!(a.iter().zip(&b).all(|(a, b)| (a + b - 1.3).abs() < 1e-12));
        let mut point = vec![0.6; 10_000];
        Mutation { rate: 1.0, index: 20.0, reset_share: 0.0 }.apply(&mut point, &mut random);
        assert!((point.iter().sum::<f64>() / 1e4 - 0.6).abs() < 2e-3 && !point.contains(&0.6));
    }

    #[test]
    fn each_coordinate_has_its_chance() {
        let (mut random, mut changes) = (seeded(1), [[0; 70]; 2]);
        for _ in 0..4000 {
            let [mut crossed, mut mutated] = [[0.6; 70]; 2];
            cross(&mut crossed, &mut [0.7; 70], 15.0, &mut random);
            Mutation { rate: 0.1, index: 20.0, reset_share: 0.3 }.apply(&mut mutated, &mut random);
            let all = changes.as_flattened_mut().iter_mut().zip([crossed, mutated].concat());
            all.for_each(|(count, x)| *count += i32::from(x != 0.6));
        }
        // Four standard deviations of a binomial count.
        assert!(changes[0].iter().all(|count| (count - 2000).abs() < 127), "{changes:?}");
        assert!(changes[1].iter().all(|count| (count - 400).abs() < 76), "{changes:?}");
    }
}
