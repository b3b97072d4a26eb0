//! A concrete's stress as a function of its strain, and the offer by which a model gives it.

use pozzolan_sdk::prelude::*;

pozzolan_sdk::offers! {
    /// The columns on which a model's stress-strain law depends.
    LawInputs = "law_inputs": () => Vec<Column>;
    /// The law for each row of those columns.
    StressStrain = "stress_strain": Table => Laws;
}

#[derive(Serialize, Deserialize)]
pub struct Laws {
    /// Rising.
    pub strains: Vec<f64>,
    /// A row for each law, with its stress at each strain.
    pub stresses: Matrix,
    /// The greatest compression and the greatest tension in the data.
    pub reached: [f64; 2],
}

/// Straight between its knots, and level beyond them.
pub struct Law<'a> {
    strains: &'a [f64],
    stresses: &'a [f64],
    /// At each knot, the integrals of the stress and of the stress times the strain, from the first.
    integrals: Vec<[f64; 2]>,
}

impl Laws {
    pub fn each(&self) -> Result<impl Iterator<Item = Law<'_>>> {
        if self.strains.is_empty()
            || self.strains.len() != self.stresses.columns()
            || !self.strains.is_sorted()
        {
            bail!("the model's law is damaged");
        }
        Ok(self.stresses.iter_rows().map(|stresses| Law::new(&self.strains, stresses)))
    }
}

fn integrated([sum, moment]: [f64; 2], (a, low): (f64, f64), (b, high): (f64, f64)) -> [f64; 2] {
    [
        sum + (b - a) * (low + high) / 2.0,
        moment + (b - a) * (low * (2.0 * a + b) + high * (a + 2.0 * b)) / 6.0,
    ]
}

impl<'a> Law<'a> {
    pub fn new(strains: &'a [f64], stresses: &'a [f64]) -> Self {
        let mut integrals = vec![[0.0; 2]];
        for i in 1..strains.len() {
            integrals.push(integrated(
                integrals[i - 1],
                (strains[i - 1], stresses[i - 1]),
                (strains[i], stresses[i]),
            ));
        }
        Self { strains, stresses, integrals }
    }

    /// The last knot before a strain, or else the first, and the stress.
    fn find(&self, strain: f64) -> (usize, f64) {
        let next = self.strains.partition_point(|knot| *knot <= strain);
        let (a, b) = (next.saturating_sub(1), next.min(self.strains.len() - 1));
        let share = if a == b {
            0.0 * strain
        } else {
            (strain - self.strains[a]) / (self.strains[b] - self.strains[a])
        };
        (a, self.stresses[a] + share * (self.stresses[b] - self.stresses[a]))
    }

    pub fn at(&self, strain: f64) -> f64 {
        self.find(strain).1
    }

    /// The means of the stress, and of the stress times the place from −½ to ½, as the strain goes evenly between two.
    pub(crate) fn means(&self, from: f64, to: f64) -> [f64; 2] {
        let (middle, range) = (from.midpoint(to), to - from);
        if range.abs() < 1e-7 {
            return [self.at(middle), (self.at(to) - self.at(from)) / 12.0];
        }
        let [start, end] = [from, to].map(|strain| {
            let (knot, stress) = self.find(strain);
            integrated(self.integrals[knot], (self.strains[knot], self.stresses[knot]), (strain, stress))
        });
        let sum = end[0] - start[0];
        [sum / range, (end[1] - start[1] - middle * sum) / (range * range)]
    }
}
