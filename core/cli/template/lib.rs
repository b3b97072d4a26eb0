//! A Pozzolan plugin with one learner. `cargo doc -p pozzolan-sdk --open` shows what else a plugin can hold.

use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;

plugin!("my_plugin", [Entry::learner::<Neighbours>()]);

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
    type Fitted = Tests;

    fn fit(&self, samples: &Samples, _: &Task) -> Result<Tests> {
        let scales = Scale::of_columns(samples.x);
        let (x, y) = (Scale::apply_all(&scales, samples.x)?, samples.y.to_vec());
        Ok(Tests { neighbours: self.neighbours.clamp(1, y.len()), scales, x, y })
    }
}

/// What has been learned. This is what a saved model holds.
#[derive(Serialize, Deserialize)]
struct Tests {
    scales: Vec<Scale>,
    x: Matrix,
    y: Vec<f64>,
    neighbours: usize,
}

impl Tests {
    fn mean_near(&self, row: &[f64]) -> f64 {
        let distance = |test: &[f64]| test.iter().zip(row).map(|(a, b)| (a - b).powi(2)).sum();
        let mut tests: Vec<(f64, &f64)> = self.x.iter_rows().map(distance).zip(&self.y).collect();
        tests.select_nth_unstable_by(self.neighbours - 1, |a, b| a.0.total_cmp(&b.0));
        tests[..self.neighbours].iter().map(|(_, y)| *y).sum::<f64>() / self.neighbours as f64
    }
}

impl Regression for Tests {
    /// Raise it when the fields change, and read the old ones in `upgrade`.
    const VERSION: u32 = 1;
    /// `pozzolan inspect` tells the user this before they send a model to others.
    const HOLDS: Option<Holding> = Some(Holding::InputsAndResults);

    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        let x = Scale::apply_all(&self.scales, x)?;
        x.in_chunks(256, host, |rows| Ok(rows.iter_rows().map(|row| self.mean_near(row)).collect()))
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::testing::Trial;

    use super::*;

    #[test]
    fn it_keeps_to_its_description_and_averages_the_nearest_tests() {
        let features = Table::new(4).with("water", vec![150.0, 160.0, 190.0, 200.0]);
        let targets = Table::new(4).with("strength", vec![60.0, 50.0, 30.0, 20.0]);
        let predicted = Trial::of(Entry::learner::<Neighbours>()).fit(&features, &targets).unwrap();
        assert_eq!(predicted.numbers("strength").unwrap(), [55.0, 55.0, 25.0, 25.0]);
    }
}
