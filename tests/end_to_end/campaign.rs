//! Makes up a campaign of strength tests that follow Abrams' law. Other modules spoil it in their own ways,
//! and check what Pozzolan makes of that.

use pozzolan_sdk::random::{self, RngExt};

use crate::lab::Lab;

/// This study scores and fits a linear model of the strength, on all files in the folder `data`.
const STUDY: &str = "
params: { dataset: { target: strength }, learner: learn.linear }
nodes:
  tests: { uses: table.read, with: { path: data/*.csv } }
  dataset: { uses: model.dataset, in: { data: tests }, with: $dataset }
  scores: { uses: model.validate, in: { data: dataset, learner: $learner } }
  model: { uses: model.fit, in: { data: dataset, learner: $learner } }
outputs: [dataset, scores, model]";

pub const HEADING: &str = "cement [kg/m3],water [kg/m3],sand [kg/m3],gravel [kg/m3],age [d],strength [MPa]";

/// One specimen's test. The masses are in kg/m3, the age is in days and the strength is in MPa.
#[derive(Clone)]
pub struct Test {
    /// The mixes are numbered from 0.
    pub mix: usize,
    pub cement: f64,
    pub water: f64,
    pub sand: f64,
    pub gravel: f64,
    pub age: f64,
    pub strength: f64,
    /// This is drawn from the standard normal distribution, for tests that need a further column.
    pub noise: f64,
}

/// Fills a further column's cell for a test.
pub type Cell<T> = fn(&Test) -> T;

/// Draws that many mixes, and tests each at these ages with a scatter of 4 %.
pub fn tests(mixes: usize, ages: &[f64], seed: u64) -> Vec<Test> {
    let mut random = random::seeded(seed);
    let mut tests = Vec::new();
    for mix in 0..mixes {
        let [cement, water, sand, gravel] =
            [260..480, 150..210, 650..900, 900..1150].map(|range| f64::from(random.random_range(range)));
        for &age in ages {
            // Abrams' law gives the strength at about 28 days, and a hyperbola gives its growth with age.
            let law = 125.0 / 9_f64.powf(water / cement) * age / (4.0 + 0.85 * age);
            // The strength is rounded to two decimals, as a lab would record it.
            let strength = (100.0 * law * (1.0 + 0.04 * random::normal(&mut random))).round() / 100.0;
            tests.push(Test {
                mix,
                cement,
                water,
                sand,
                gravel,
                age,
                strength,
                noise: random::normal(&mut random),
            });
        }
    }
    tests
}

impl Test {
    /// Returns the test's cells under `HEADING`, without a line end.
    pub fn line(&self) -> String {
        [self.cement, self.water, self.sand, self.gravel, self.age, self.strength]
            .map(|value| value.to_string())
            .join(",")
    }
}

/// Writes the tests as CSV.
pub fn csv(tests: &[Test]) -> String {
    let lines: String = tests.iter().map(|test| test.line() + "\n").collect();
    format!("{HEADING}\n{lines}")
}

/// Writes the tests as CSV with further columns, which `cells` fills.
pub fn csv_with(tests: &[Test], heading: &str, cells: impl Fn(&Test) -> String) -> String {
    let lines: String = tests.iter().map(|test| format!("{},{}\n", test.line(), cells(test))).collect();
    format!("{HEADING},{heading}\n{lines}")
}

/// Returns a study that scores and fits the file `data/a.csv`.
pub fn study(csv: String) -> Lab {
    let lab = Lab::with(STUDY);
    lab.write("data/a.csv", csv);
    lab
}

/// Adds settings to the study's dataset, as a user would paste them.
pub fn paste(lab: &Lab, settings: &str) {
    lab.edit("pipeline.yaml", "target: strength", &format!("target: strength, {settings}"));
}

/// Runs the study, and returns one of its scores.
pub fn score(lab: &Lab, name: &str) -> f64 {
    lab.run("").succeeds();
    lab.sheet("results/scores.csv").numbers(name)[0]
}
