//! The loss of a set of laws, and its gradient for the stresses at their knots.
//!
//! It is a weighted sum of squares: the residuals of the observations, and two penalties on the shape of each
//! law in compression.

use pozzolan_sdk::prelude::*;

use super::law::{COMPRESSIVE_KNOTS, LawNetwork, PEAK_STRAIN};
use super::residual::{Residual, Term};
use super::settings::Pinn;

pub struct PhysicsLoss {
    residuals: Vec<Residual>,
    /// The weight of each [`Term`].
    weights: [f64; Term::COUNT],
    /// The number of knots within a usual peak strain. It turns differences between knots into derivatives.
    knot_density: f64,
    /// The most compressed knot that the data reach. The peak is not looked for beyond it, so the law cannot
    /// rise there.
    first_tested_knot: usize,
    /// The penalties are relative to this stress.
    strength: f64,
}

/// The loss for some stresses.
pub struct Evaluation {
    /// Each [`Term`], with its weight applied.
    pub terms: [f64; Term::COUNT],
    /// The derivative of their sum by each stress, mix after mix.
    pub gradient: Vec<f64>,
}

/// A linear function of some neighbouring stresses, whose square is part of the loss.
struct Deviation<'a> {
    term: Term,
    value: f64,
    /// The position of the first factor's stress among those of all mixes.
    first: usize,
    factors: &'a [f64],
}

impl PhysicsLoss {
    pub fn new(settings: &Pinn, residuals: Vec<Residual>, network: &LawNetwork) -> Self {
        let Pinn { data, equilibrium, monotonicity, smoothness, .. } = *settings;
        let knots = &network.knots;
        Self {
            residuals,
            weights: [data, equilibrium, equilibrium, monotonicity, smoothness],
            knot_density: PEAK_STRAIN / (knots[1] - knots[0]),
            first_tested_knot: knots.partition_point(|strain| *strain < network.reached[0]).saturating_sub(1),
            strength: network.strength,
        }
    }

    /// `stresses` has a row for each mix, and a column for each knot.
    pub fn evaluate(&self, stresses: &Matrix) -> Evaluation {
        let mut total =
            Evaluation { terms: [0.0; Term::COUNT], gradient: vec![0.0; stresses.values().len()] };
        for residual in &self.residuals {
            let deviation = Deviation {
                term: residual.term,
                value: residual.linear_part(stresses.row(residual.mix)) + residual.constant,
                first: residual.mix * stresses.columns() + residual.first_knot,
                factors: &residual.factors,
            };
            self.add_square(&mut total, deviation, 1.0);
        }

        // With this scale, a penalty is a mean over the knots of all mixes.
        let scale =
            self.knot_density / (self.strength * ((stresses.rows() * COMPRESSIVE_KNOTS) as f64).sqrt());
        for (mix, law) in stresses.iter_rows().enumerate() {
            self.add_penalties(&mut total, &law[..=COMPRESSIVE_KNOTS], mix * stresses.columns(), scale);
        }
        total
    }

    /// `law` has one mix's stresses from the greatest compression up to zero strain. They start at `offset`
    /// among those of all mixes.
    fn add_penalties(&self, total: &mut Evaluation, law: &[f64], offset: usize, scale: f64) {
        // Compression is negative, so the stresses should fall up to the peak, and rise from there to zero.
        let peak =
            (self.first_tested_knot..law.len()).min_by(|&i, &j| law[i].total_cmp(&law[j])).unwrap_or(0);
        for (i, pair) in law.windows(2).enumerate() {
            let rise = pair[1] - pair[0];
            let should_fall = i < peak;
            if (rise > 0.0) == should_fall {
                let deviation = Deviation {
                    term: Term::Monotonicity,
                    value: rise,
                    first: offset + i,
                    factors: &[-1.0, 1.0],
                };
                self.add_square(total, deviation, scale);
            }
        }
        for (i, triple) in law.windows(3).enumerate() {
            let deviation = Deviation {
                term: Term::Smoothness,
                value: triple[0] - 2.0 * triple[1] + triple[2],
                first: offset + i,
                factors: &[1.0, -2.0, 1.0],
            };
            self.add_square(total, deviation, scale * self.knot_density);
        }
    }

    /// Adds the square of `scale` times the deviation to its term, and the gradient of that.
    fn add_square(&self, total: &mut Evaluation, deviation: Deviation, scale: f64) {
        let Deviation { term, value, first, factors } = deviation;
        let weight = self.weights[term as usize];
        total.terms[term as usize] += weight * (scale * value).powi(2);
        let by_value = 2.0 * weight * scale * scale * value;
        for (derivative, factor) in total.gradient[first..].iter_mut().zip(factors) {
            *derivative += by_value * factor;
        }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn the_gradient_is_that_of_finite_differences() {
        let mut random = random::seeded(1);
        let stresses = Matrix::from_fn(2, 70, |_, _| random.random_range(-40.0..0.0));
        let factors = stresses.row(0);
        let loss = PhysicsLoss {
            residuals: vec![
                Residual::new(Term::Data, 0, &factors[..40], 3.0, 0.01),
                Residual::new(Term::AxialForce, 1, &factors[1..40], 3.0, 0.01),
                Residual::new(Term::Moment, 0, &factors[2..40], 3.0, 0.01),
            ],
            weights: [1.0, 2.0, 3.0, 4.0, 0.01],
            knot_density: 20.0,
            first_tested_knot: 3,
            strength: 30.0,
        };
        for (i, derivative) in loss.evaluate(&stresses).gradient.into_iter().enumerate() {
            let loss_after = |change: f64| {
                let mut values = stresses.values().to_vec();
                values[i] += change;
                loss.evaluate(&Matrix::new(2, 70, values)).terms.iter().sum::<f64>()
            };
            let expected = (loss_after(1e-4) - loss_after(-1e-4)) / 2e-4;
            assert!((derivative - expected).abs() < 1e-4, "at {i}");
        }
    }
}
