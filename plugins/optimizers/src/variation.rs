//! Crossover and mutation in the unit cube.
//!
//! A child that leaves the cube is put on its face. The bounded forms of these operators only ever approach a
//! bound, and the best design often lies exactly on one, as a mix with no slag does.

use pozzolan_sdk::random::{Random, RngExt};

/// Simulated binary crossover: each coordinate, with even odds, is spread about the parents' mean.
pub fn cross(a: &mut [f64], b: &mut [f64], index: f64, random: &mut Random) {
    // Single precision is plenty for a random spread, and its powers take half the time.
    let exponent = (index + 1.0).recip() as f32;
    for (a, b) in a.iter_mut().zip(b) {
        if a == b || random.random() {
            continue;
        }
        let u: f64 = random.random();
        let spread = f64::from((if u <= 0.5 { 2.0 * u } else { 0.5 / (1.0 - u) } as f32).powf(exponent));
        let side = if random.random() { 0.5 } else { -0.5 };
        let (mean, offset) = (f64::midpoint(*a, *b), side * spread * (*a - *b));
        (*a, *b) = ((mean + offset).clamp(0.0, 1.0), (mean - offset).clamp(0.0, 1.0));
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
        for x in point {
            if random.random::<f64>() >= self.rate {
                continue;
            }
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
        assert!((point.iter().sum::<f64>() / 1e4 - 0.6).abs() < 2e-3);
    }
}
