//! The loss, and its slopes for the stresses at the knots. A section's forces are linear in those, so its integrals are
//! taken once, and exactly.

use pozzolan_sdk::prelude::*;
use pozzolan_section::Law;

use super::Pinn;
use super::evidence::Evidence;
use super::law::{COMPRESSIVE, Network, PEAK};

pub const TERMS: [&str; 5] =
    ["data", "axial equilibrium", "moment equilibrium", "monotonicity", "smoothness"];
const MOST_MIXES: usize = 2000;
const MOST_ROWS: usize = 200_000;
/// A stage's error counts relative to its moment, but to no less than this share of the usual one.
const SMALL: f64 = 0.3;

/// A sum over one mix's stresses, from the knot `first` on, that should be zero. It is scaled so that its square is its
/// share of its term.
struct Residual {
    term: usize,
    mix: usize,
    first: usize,
    factors: Vec<f64>,
    constant: f64,
}

impl Residual {
    fn new(term: usize, mix: usize, factors: &[f64], constant: f64, scale: f64) -> Self {
        let first = factors.iter().position(|own| *own != 0.0).unwrap_or(0);
        let end = factors.iter().rposition(|own| *own != 0.0).map_or(0, |last| last + 1);
        Self {
            term,
            mix,
            first,
            factors: factors[first..end].iter().map(|own| own * scale).collect(),
            constant: constant * scale,
        }
    }

    fn sum(&self, stresses: &[f64]) -> f64 {
        self.factors.iter().zip(&stresses[self.first..]).map(|(factor, stress)| factor * stress).sum()
    }
}

pub struct Loss {
    residuals: Vec<Residual>,
    weights: [f64; TERMS.len()],
    /// The knots in a usual peak strain.
    density: f64,
    /// The most compressed knot that the data reach. The law must not rise beyond it.
    first_tested: usize,
    strength: f64,
}

impl Loss {
    /// Comes with the distinct mixes, and scales the network's rough law to the evidence.
    pub fn new(
        settings: &Pinn,
        Evidence { mixes, stages, pairs, .. }: &Evidence,
        network: &mut Network,
    ) -> Result<(Matrix, Self)> {
        let ((mixes, which), count) = (network.distinct(mixes)?, network.strains.len());
        if mixes.rows() > MOST_MIXES || which.len() > MOST_ROWS {
            let error = Error::new(format!(
                "it takes at most {MOST_ROWS} rows of {MOST_MIXES} mixes, not {} of {}",
                which.len(),
                mixes.rows()
            ));
            return Err(error.help("name the columns that make a mix in `mix`"));
        }
        let ones = Matrix::from_fn(count, count, |a, b| f64::from(a == b));
        let hats: Vec<Law> = ones.iter_rows().map(|stresses| Law::new(&network.strains, stresses)).collect();
        let size = pairs.iter().map(|own| own.2 * own.2).sum::<f64>().sqrt().max(1e-9);
        let pair = |&(row, strain, stress): &(usize, f64, f64)| {
            Residual::new(
                0,
                which[row],
                &hats.iter().map(|hat| hat.at(strain)).collect::<Vec<_>>(),
                -stress,
                1.0 / size,
            )
        };
        let mut residuals: Vec<Residual> = pairs.iter().map(pair).collect();
        let usual = (stages.iter().map(|own| (own.3 / own.1.modulus()).powi(2)).sum::<f64>()
            / stages.len() as f64)
            .sqrt();
        for &(row, section, strains, moment) in stages {
            let (forces, moments): (Vec<f64>, Vec<f64>) =
                hats.iter().map(|hat| section.concrete(strains, hat).into()).unzip();
            let (steel, scale) = (
                section.steel(strains),
                1.0 / (moment.hypot(SMALL * usual * section.modulus()) * (stages.len() as f64).sqrt()),
            );
            residuals.push(Residual::new(1, which[row], &forces, steel[0], scale * section.height / 2.0));
            residuals.push(Residual::new(2, which[row], &moments, steel[1] - moment, scale));
        }
        let rough = network.stresses(&vec![0.0; count]);
        let (shared, own) = residuals
            .iter()
            .map(|own| (own.sum(rough.row(0)), own.constant))
            .fold((0.0, 0.0), |sums, (sum, constant)| (sums.0 - sum * constant, sums.1 + sum * sum));
        let strength = Some(shared / own).filter(|own| *own > 0.1);
        network.strength = strength.ok_or_else(|| {
            Error::new("the stresses or the moments have the other sign than the strains").help(
                "a load that sags the beam is positive, and y points upwards: `table.derive` can turn either",
            )
        })?;
        let Pinn { data, equilibrium, monotonicity, smoothness, .. } = *settings;
        let (weights, density) = (
            [data, equilibrium, equilibrium, monotonicity, smoothness],
            PEAK / (network.strains[1] - network.strains[0]),
        );
        let first_tested = network.strains.partition_point(|own| *own < network.reached[0]).saturating_sub(1);
        Ok((mixes, Self { residuals, weights, density, first_tested, strength: network.strength }))
    }

    /// The terms with their weights, and the slopes of their sum.
    pub fn of(&self, stresses: &Matrix) -> ([f64; TERMS.len()], Vec<f64>) {
        let (mut terms, mut slopes) = ([0.0; TERMS.len()], vec![0.0; stresses.values().len()]);
        let mut add = |term: usize, value: f64, first: usize, factors: &[f64], scale: f64| {
            terms[term] += self.weights[term] * (scale * value).powi(2);
            let push = 2.0 * self.weights[term] * scale * scale * value;
            slopes[first..].iter_mut().zip(factors).for_each(|(slope, factor)| *slope += push * factor);
        };
        for own in &self.residuals {
            add(
                own.term,
                own.sum(stresses.row(own.mix)) + own.constant,
                own.mix * stresses.columns() + own.first,
                &own.factors,
                1.0,
            );
        }
        let scale = self.density / (self.strength * ((stresses.rows() * COMPRESSIVE) as f64).sqrt());
        for (mix, all) in stresses.iter_rows().enumerate() {
            let (law, first) = (&all[..=COMPRESSIVE], mix * stresses.columns());
            let peak = (self.first_tested..law.len()).min_by(|&a, &b| law[a].total_cmp(&law[b])).unwrap_or(0);
            for (i, rise) in law
                .windows(2)
                .map(|pair| pair[1] - pair[0])
                .enumerate()
                .filter(|(i, rise)| (*rise > 0.0) == (*i < peak))
            {
                add(3, rise, first + i, &[-1.0, 1.0], scale);
            }
            for (i, three) in law.windows(3).enumerate() {
                add(
                    4,
                    three[0] - 2.0 * three[1] + three[2],
                    first + i,
                    &[1.0, -2.0, 1.0],
                    scale * self.density,
                );
            }
        }
        (terms, slopes)
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn the_slopes_are_those_of_finite_differences() {
        let mut random = random::seeded(1);
        let stresses = Matrix::from_fn(2, 70, |_, _| random.random_range(-40.0..0.0));
        let residuals =
            (0..3).map(|term| Residual::new(term, term % 2, &stresses.row(0)[term..40], 3.0, 0.01)).collect();
        let loss = Loss {
            residuals,
            weights: [1.0, 2.0, 3.0, 4.0, 0.01],
            density: 20.0,
            first_tested: 3,
            strength: 30.0,
        };
        for (i, slope) in loss.of(&stresses).1.into_iter().enumerate() {
            let moved = |by: f64| {
                Matrix::from_fn(2, 70, |mix, knot| {
                    stresses.row(mix)[knot] + by * f64::from(mix * 70 + knot == i)
                })
            };
            let at = |by: f64| loss.of(&moved(by)).0.iter().sum::<f64>();
            assert!(((at(1e-4) - at(-1e-4)) / 2e-4 - slope).abs() < 1e-4, "at {i}");
        }
    }
}
