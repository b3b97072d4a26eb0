//! A made-up campaign of strength tests by Abrams' law, which tests then spoil in their own ways.

use pozzolan_sdk::random::{self, RngExt};

use crate::lab::Lab;

const STUDY: &str = "
params: { dataset: { target: strength }, learner: learn.linear }
nodes:
  tests: { uses: table.read, with: { path: data/*.csv } }
  dataset: { uses: model.dataset, in: { data: tests }, with: $dataset }
  scores: { uses: model.validate, in: { data: dataset, learner: $learner } }
  model: { uses: model.fit, in: { data: dataset, learner: $learner } }
outputs: [dataset, scores, model]";

pub const HEADING: &str = "cement [kg/m3],water [kg/m3],sand [kg/m3],gravel [kg/m3],age [d],strength [MPa]";

#[derive(Clone)]
pub struct Test {
    pub mix: usize,
    pub cement: f64,
    pub water: f64,
    pub sand: f64,
    pub gravel: f64,
    pub age: f64,
    pub strength: f64,
    /// A draw from the standard normal distribution, for a further column.
    pub noise: f64,
}

/// Fills a further column's cell for a test.
pub type Cell<T> = fn(&Test) -> T;

/// That many mixes, each tested at these ages.
pub fn tests(mixes: usize, ages: &[f64], seed: u64) -> Vec<Test> {
    let mut random = random::seeded(seed);
    let mut tests = Vec::new();
    for mix in 0..mixes {
        let [cement, water, sand, gravel] =
            [260..480, 150..210, 650..900, 900..1150].map(|range| f64::from(random.random_range(range)));
        for &age in ages {
            let law = 125.0 / 9_f64.powf(water / cement) * age / (4.0 + 0.85 * age);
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
    pub fn line(&self) -> String {
        [self.cement, self.water, self.sand, self.gravel, self.age, self.strength]
            .map(|value| value.to_string())
            .join(",")
    }
}

pub fn csv(tests: &[Test]) -> String {
    tests.iter().fold(format!("{HEADING}\n"), |text, test| text + &test.line() + "\n")
}

/// The tests with further columns.
pub fn csv_with(tests: &[Test], heading: &str, cells: impl Fn(&Test) -> String) -> String {
    let start = format!("{HEADING},{heading}\n");
    tests.iter().fold(start, |text, test| format!("{text}{},{}\n", test.line(), cells(test)))
}

/// A study that scores and fits the file `data/a.csv`.
pub fn study(csv: String) -> Lab {
    let lab = Lab::with(STUDY);
    lab.write("data/a.csv", csv);
    lab
}

/// Adds settings to the study's dataset, as a user would paste them.
pub fn paste(lab: &Lab, settings: &str) {
    lab.edit("pipeline.yaml", "target: strength", &format!("target: strength, {settings}"));
}

/// A column of the study's scores, after a run.
pub fn score(lab: &Lab, name: &str) -> f64 {
    lab.run("").succeeds();
    lab.sheet("results/scores.csv").numbers(name)[0]
}
