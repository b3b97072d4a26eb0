//! A Pozzolan plugin with one learner. `cargo doc -p pozzolan-sdk --open` shows what else a plugin can hold.

use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;

plugin!("my_plugin", [Entry::learner::<Neighbours>()]);

/// A thread predicts this many rows at a time. Far fewer would not be worth starting a thread for.
const ROWS_PER_CHUNK: usize = 256;

/// Predicts the mean of the most similar tests.
///
/// Similarity is the distance between standardised features.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Neighbours {
    /// How many tests are averaged.
    #[schemars(range(min = 1))]
    neighbours: usize,
}

impl Default for Neighbours {
    fn default() -> Self {
        Self { neighbours: 5 }
    }
}

impl Regressor for Neighbours {
    const NAME: &str = "learn.my_plugin";
    const EXAMPLE: &str = "uses: learn.my_plugin\nwith: { neighbours: 2 }";
    /// What the example predicts for the rows that the test below fits it on. If that changes, the test
    /// prints the new result.
    const EXAMPLE_RESULT: &str = "strength [MPa]\n55.0\n55.0\n25.0\n… 4 rows";
    type Fitted = Tests;

    fn fit(&self, samples: &Samples, _: &Task) -> Result<Tests> {
        let scales = Scale::of_columns(samples.x);
        Ok(Tests {
            features: Scale::apply_all(&scales, samples.x)?,
            scales,
            targets: samples.y.to_vec(),
            neighbours: self.neighbours.min(samples.y.len()),
        })
    }
}

/// What has been learned. This is what a saved model holds.
#[derive(Serialize, Deserialize)]
struct Tests {
    /// The mean and the standard deviation of each feature.
    scales: Vec<Scale>,
    /// The standardised features, with a row for each test.
    features: Matrix,
    targets: Vec<f64>,
    neighbours: usize,
}

impl Tests {
    /// The mean target of the tests that lie nearest to a standardised row.
    fn mean_of_nearest(&self, row: &[f64]) -> f64 {
        let distances = self.features.iter_rows().map(|test| squared_distance(test, row));
        let mut tests: Vec<(f64, &f64)> = distances.zip(&self.targets).collect();
        // This brings the nearest to the front, which is quicker than sorting them all.
        tests.select_nth_unstable_by(self.neighbours - 1, |(left, _), (right, _)| left.total_cmp(right));
        let sum: f64 = tests[..self.neighbours].iter().map(|(_, target)| *target).sum();
        sum / self.neighbours as f64
    }
}

fn squared_distance(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| (left - right).powi(2)).sum()
}

impl Regression for Tests {
    /// Raise it when the fields change, and read the old ones in `upgrade`.
    const VERSION: u32 = 1;
    /// `pozzolan inspect` tells the user this before they send a model to others.
    const HOLDS: Option<Holding> = Some(Holding::InputsAndResults);

    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        let standardised = Scale::apply_all(&self.scales, x)?;
        standardised.in_chunks(ROWS_PER_CHUNK, host, |rows| {
            Ok(rows.iter_rows().map(|row| self.mean_of_nearest(row)).collect())
        })
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_testing::Trial;

    use super::*;

    /// The trial uses the settings of `EXAMPLE`, and compares the predictions with `EXAMPLE_RESULT`.
    #[test]
    fn it_keeps_to_its_description_and_averages_the_nearest_tests() {
        let strength = Column::number("strength", Unit::parse("MPa"));
        let features = Table::new(4).with("water", vec![150.0, 160.0, 190.0, 200.0]);
        let targets = Table::new(4).with(strength, vec![60.0, 50.0, 30.0, 20.0]);
        Trial::of(Entry::learner::<Neighbours>()).fit(&features, &targets).unwrap();
    }
}
