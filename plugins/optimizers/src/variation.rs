//! These are the crossover and the mutation by which the genetic algorithms breed new points.
//!
//! A child that leaves the unit cube is put on its face. The bounded forms of these operators only ever
//! approach a bound, and the best design often lies exactly on one, as a mix with no slag does.

use std::hint::select_unpredictable;

use pozzolan_sdk::random::{Random, RngExt};

/// One random number tosses a coin for each of so many coordinates.
const BLOCK: usize = u64::BITS as usize;

/// Turns two parents into two children by simulated binary crossover. Each coordinate, with even odds, is
/// spread about the parents' mean. A higher `distribution_index` keeps the children nearer to the parents.
pub fn crossover(first: &mut [f64], second: &mut [f64], distribution_index: f64, random: &mut Random) {
    // Single precision is plenty for a random spread, and its powers take half the time.
    let exponent = (distribution_index + 1.0).recip() as f32;
    for (first, second) in first.chunks_mut(BLOCK).zip(second.chunks_mut(BLOCK)) {
        // Each coordinate has a bit in these, as a branch on each toss would be mispredicted half the time.
        let mut to_cross = random.random::<u64>() >> (BLOCK - first.len());
        let keeps_side: u64 = random.random();
        while to_cross != 0 {
            // This takes the lowest bit that is set, and clears it.
            let i = to_cross.trailing_zeros() as usize;
            to_cross &= to_cross - 1;

            // The spread is the distance between the children, as a multiple of that between the parents.
            let uniform: f32 = random.random();
            let base = select_unpredictable(uniform <= 0.5, 2.0 * uniform, 0.5 / (1.0 - uniform));
            let spread = f64::from(base.powf(exponent));
            let signed_half = (keeps_side >> i & 1) as f64 - 0.5;
            let offset = signed_half * spread * (first[i] - second[i]);
            let mean = f64::midpoint(first[i], second[i]);
            first[i] = (mean + offset).clamp(0.0, 1.0);
            second[i] = (mean - offset).clamp(0.0, 1.0);
        }
    }
}

/// This is polynomial mutation, with an occasional jump.
pub struct Mutation {
    /// Each coordinate changes with this chance.
    pub rate: f64,
    /// A higher index makes the steps smaller.
    pub distribution_index: f64,
    /// This share of the changes draws the coordinate afresh. Small steps alone never regain a part of the
    /// front that lies beyond an infeasible gap.
    pub reset_share: f64,
}

impl Mutation {
    pub fn apply(&self, point: &mut [f64], random: &mut Random) {
        if self.rate == 0.0 {
            return;
        }
        // The number of coordinates before the next that changes has a geometric distribution. Drawing that
        // number takes one logarithm for each change, in place of one toss for each coordinate.
        let gap_scale = (-self.rate).ln_1p().recip();
        let mut remaining = point.iter_mut();
        loop {
            let gap = f64::from((1.0 - random.random::<f32>()).ln()) * gap_scale;
            let Some(coordinate) = remaining.nth(gap as usize) else { return };
            *coordinate = self.mutated(*coordinate, random);
        }
    }

    fn mutated(&self, coordinate: f64, random: &mut Random) -> f64 {
        if random.random::<f64>() < self.reset_share {
            return random.random();
        }
        let step = 1.0 - random.random::<f64>().powf((self.distribution_index + 1.0).recip());
        let is_upward: bool = random.random();
        let moved = if is_upward { coordinate + step } else { coordinate - step };
        moved.clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::seeded;

    use super::*;

    /// This is more than one block of a crossover.
    const DIMENSIONS: usize = 70;

    /// Returns how often each coordinate is changed in 4,000 uses of an operator.
    fn changes_by(vary: impl Fn(&mut [f64], &mut Random)) -> [i32; DIMENSIONS] {
        let mut random = seeded(1);
        let mut changes = [0; DIMENSIONS];
        for _ in 0..4000 {
            let mut point = [0.6; DIMENSIONS];
            vary(&mut point, &mut random);
            for (count, coordinate) in changes.iter_mut().zip(point) {
                *count += i32::from(coordinate != 0.6);
            }
        }
        changes
    }

    #[test]
    fn children_have_the_mean_of_their_parents() {
        let mut first = vec![0.6; 10_000];
        let mut second = vec![0.7; 10_000];
        crossover(&mut first, &mut second, 15.0, &mut seeded(0));
        assert!(first.iter().zip(&second).all(|(first, second)| (first + second - 1.3).abs() < 1e-12));
    }

    #[test]
    fn mutation_does_not_drift() {
        let mut point = vec![0.6; 10_000];
        Mutation { rate: 1.0, distribution_index: 20.0, reset_share: 0.0 }.apply(&mut point, &mut seeded(0));
        assert!(!point.contains(&0.6));
        assert!((point.iter().sum::<f64>() / 10_000.0 - 0.6).abs() < 2e-3);
    }

    #[test]
    fn each_coordinate_has_its_chance() {
        // Each tolerance is four standard deviations of a binomial count.
        let crossed = changes_by(|point, random| crossover(point, &mut [0.7; DIMENSIONS], 15.0, random));
        assert!(crossed.iter().all(|count| (count - 2000).abs() < 127), "{crossed:?}");

        let mutation = Mutation { rate: 0.1, distribution_index: 20.0, reset_share: 0.3 };
        let mutated = changes_by(|point, random| mutation.apply(point, random));
        assert!(mutated.iter().all(|count| (count - 400).abs() < 76), "{mutated:?}");
    }
}
