//! Checks what every learner and every optimizer must do. The lists come from the binary, so a new one is
//! tested as soon as it is added.

use std::fmt::Write;

use pozzolan_sdk::random::{self, RngExt, SliceRandom};

use crate::lab::Lab;
use crate::sheet::{Sheet, assert_close};

/// The tests state these counts, so that they cannot pass on a list that has lost a name.
const TABULAR_LEARNERS: usize = 17;
const OPTIMIZERS: usize = 8;

/// These learners have no defaults, or their defaults take too long, so each is given settings here.
const GIVEN: [(&str, &str); 7] = [
    ("learn.blend", "in: { learners: [learn.svr, few] }"),
    ("learn.clustered", "in: { learner: few }, with: { mode: separate }"),
    ("learn.cnn_lstm", "with: { epochs: 60, rate: 0.02, batch: 32 }"),
    ("learn.evolved", "with: { evaluations: 2000, layers: [3] }"),
    ("learn.lstm", "with: { epochs: 40, rate: 0.02 }"),
    ("learn.prepare", "in: { learner: few }, with: { z_score: 3, scale: standard, log: age }"),
    ("learn.tuned", "in: { learner: few }, with: { vary: { depth: [1, 5] }, evaluations: 6 }"),
];

/// The function `lab` completes this study: it fills in `LEARNERS`, and adds their nodes and the node `one`.
const STUDY: &str = "
params: { optimizer: optimize.ga, target: [strength], scheme: folds }
nodes:
  data: { uses: table.read, with: { path: data.csv } }
  dataset:
    uses: model.dataset
    in: { data: data }
    with: { target: $target, features: [cement, water, age, kind] }
  few: { uses: learn.boosting, with: { trees: 40, rate: 0.2 } }
  model: { uses: model.fit, in: { data: dataset, learner: LEARNERS } }
  scores: { uses: model.validate, in: { data: dataset, learner: LEARNERS }, with: { scheme: $scheme } }
  predicted: { uses: model.predict, in: { model: model, data: data } }
  shap: { uses: explain.shap, in: { model: model, data: data }, with: { background: 10 } }
  optimizer: { uses: $optimizer, with: { population: 20, generations: 15 } }
  front:
    uses: design.search
    in: { models: one, optimizer: optimizer }
    with: { vary: [cement, water, kind], fix: { age: 28 }, maximize: strength, minimize: cement, sweeps: 3 }
";

/// Returns the names of the operators that have this role, except those that run a user's code.
pub fn all(role: &str) -> Vec<String> {
    let lines = Lab::empty().call("operators --json").succeeds().out;
    let operators = lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    operators
        .filter(|operator| operator["role"] == role && operator["runs_code"] == false)
        .map(|operator| operator["name"].as_str().unwrap().into())
        .collect()
}

/// Returns the learners that take any table. The others have tests of their own.
fn tabular() -> Vec<String> {
    let special = [
        "learn.pinn",
        "learn.encoder",
        "learn.image_classifier",
        "learn.segmenter",
        "learn.calibrated",
        "learn.given",
    ];
    all("learner").into_iter().filter(|name| !special.contains(&name.as_str())).collect()
}

/// Returns a study that has these learners side by side. Its node `one` fits the first.
fn lab(learners: &[String]) -> Lab {
    let mut nodes = String::new();
    let mut names = Vec::new();
    for learner in learners {
        let given = GIVEN.iter().find(|(name, _)| name == learner).map_or("", |(_, given)| given);
        let name = learner.replace("learn.", "");
        writeln!(nodes, "  {name}: {{ uses: {learner}, {given} }}").unwrap();
        names.push(name);
    }
    writeln!(nodes, "  one: {{ uses: model.fit, in: {{ data: dataset, learner: {} }} }}", names[0]).unwrap();
    Lab::with(&(STUDY.replace("LEARNERS", &format!("[{}]", names.join(", "))) + &nodes))
}

/// Writes sixty mixes at two ages as CSV, by Abrams' law with noise. One mix lacks its water.
/// `change` may alter the strengths first.
fn tests(change: impl Fn(&mut Vec<f64>)) -> String {
    let mut random = random::seeded(5);
    let mut rows = Vec::new();
    let mut strengths = Vec::new();
    for mix in 0..60 {
        let cement = random.random_range(250..500);
        let water = random.random_range(150..210);
        for age in [7.0_f64, 28.0] {
            let law = 120.0 / 9_f64.powf(f64::from(water) / f64::from(cement)) * (age / 28.0).powf(0.3);
            strengths.push(law + 4.0 * f64::from(mix % 2) + random::normal(&mut random));
            let water = if mix == 9 { String::new() } else { water.to_string() };
            let kind = ["I", "II"][mix as usize % 2];
            let slump = 300 - cement / 2;
            rows.push(format!("{cement},{water},{age},{kind},{slump}"));
        }
    }
    change(&mut strengths);
    let lines: String =
        rows.iter().zip(strengths).map(|(row, strength)| format!("{row},{strength}\n")).collect();
    format!("cement [kg/m3],water [kg/m3],age [d],kind,slump [mm],strength [MPa]\n{lines}")
}

#[test]
fn every_learner_is_fitted_saved_scored_explained_and_searched_alike_on_any_threads() {
    assert_eq!(tabular().len(), TABULAR_LEARNERS);
    // `learn.concrete` takes no slump, and has tests of its own.
    for learner in tabular().into_iter().filter(|learner| learner != "learn.concrete") {
        let lab = lab(std::slice::from_ref(&learner));
        lab.write("data.csv", tests(|_| ()));
        let run = "one scores predicted shap front --set target=[strength,slump]";
        lab.run(&format!("{run} --jobs 1")).succeeds();
        lab.run(&format!("{run} --jobs 3 --cache other --out again")).succeeds();
        assert!(lab.results("results") == lab.results("again"), "{learner}");

        // Both targets are learnt.
        let r2 = lab.sheet("results/scores.csv").numbers("r2");
        assert_eq!(r2.len(), 2, "{learner}: {r2:?}");
        assert!(r2.iter().all(|r2| *r2 > 0.7), "{learner}: {r2:?}");

        // The saved model gives exactly the predictions of the one in the pipeline.
        let predicted = lab.sheet("results/predicted.csv");
        let shap = lab.sheet("results/shap.csv");
        let loaded = Sheet::parse(&lab.call("predict results/one.model.parquet data.csv").succeeds().out);
        for column in ["strength", "strength_lower", "slump_upper"] {
            assert_close(&loaded.numbers(column), &predicted.numbers(column), 0.0);
            assert!(loaded.numbers(column).iter().all(|value| value.is_finite()));
        }

        // The base and the SHAP values of the first row's four features add up to its prediction.
        let contributions: f64 = shap.numbers("shap")[..4].iter().sum();
        let total = contributions + shap.numbers("base")[0];
        assert_close(&[total], &predicted.numbers("strength")[..1], 1e-6);
        assert!(lab.sheet("results/front.csv").rows.len() > 1, "{learner}");
    }
}

#[test]
fn no_learner_sees_a_held_out_target() {
    let lab = lab(&tabular());
    // Shuffled strengths cannot be predicted, so a learner that beats the baseline must have seen them.
    lab.write("data.csv", tests(|strengths| strengths.shuffle(&mut random::seeded(1))));
    let scores = lab.show("scores");
    for (learner, row) in scores.texts("learner").iter().zip(scores.matrix(&["rmse", "baseline_rmse"])) {
        assert!(row[0] > 0.98 * row[1], "{learner}: {row:?}");
    }

    // The first two rows are one mix, and so share a fold. Its strength must not move its own predictions.
    let predictions_of_first_mix = |strength: f64| {
        lab.write("data.csv", tests(|strengths| strengths[0] = strength));
        let predictions = lab.show("scores.predictions").matrix(&["row", "predicted"]);
        predictions.into_iter().filter(|row| row[0] <= 2.0).collect::<Vec<_>>()
    };
    assert_eq!(predictions_of_first_mix(30.0).len(), 2 * TABULAR_LEARNERS);
    assert_eq!(predictions_of_first_mix(30.0), predictions_of_first_mix(15.0));
}

#[test]
fn five_rows_a_constant_column_and_a_constant_target_give_numbers() {
    let lab = lab(&tabular());
    for strengths in [[30, 35, 42, 44, 51], [30; 5]] {
        let mut table = String::from("cement,water,age,kind,strength\n");
        for (i, strength) in strengths.into_iter().enumerate() {
            table += &format!("{},180,28,I,{strength}\n", 300 + 25 * i);
        }
        lab.write("data.csv", table);
        lab.call("run . scores predicted shap").succeeds().says("has no interval");
        // The ranges are wide, and only rule out NaN and absurd numbers.
        for (file, column, range) in [
            ("predicted", "strength", 20.0..60.0),
            ("scores", "rmse", 0.0..20.0),
            ("shap", "shap", -30.0..30.0),
        ] {
            let values = lab.sheet(&format!("results/{file}.csv")).numbers(column);
            assert!(values.len() >= TABULAR_LEARNERS, "{file}: {values:?}");
            assert!(values.iter().all(|value| range.contains(value)), "{file}: {values:?}");
        }
    }
}

#[test]
fn every_optimizer_searches_mixes_tunes_and_trains() {
    let lab = lab(&["learn.svr".into()]);
    lab.write("data.csv", tests(|_| ()));
    let nodes = "
  tuned:
    uses: learn.tuned
    in: { learner: learn.linear, optimizer: $optimizer }
    with: { vary: { penalty: { log: [0.01, 1e6] } } }
  evolved: { uses: learn.evolved, in: { optimizer: optimizer }, with: { layers: [] } }
  fits: { uses: model.fit, in: { data: dataset, learner: [tuned, evolved] } }
  least:
    uses: design.search
    in: { models: one, optimizer: optimizer }
    with:
      vary: { cement: null, water: null, kind: { choice: [II] } }
      cases: { early: { age: 7 }, late: { age: 28 } }
      minimize: cement
      subject_to: [early.strength >= 28, late.strength_lower >= 42, cement + water == 560]
";
    lab.append("pipeline.yaml", nodes);
    assert_eq!(all("optimizer").len(), OPTIMIZERS);
    let mut cements = Vec::new();
    for optimizer in all("optimizer") {
        lab.run(&format!("front least fits --set optimizer={optimizer}")).succeeds();
        assert!(lab.sheet("results/front.csv").rows.len() > 5, "{optimizer}");
        // The data has little noise, so the tuner must choose a penalty from the low end of its range.
        assert!(lab.sheet("results/fits.choices.csv").numbers("value")[0] < 30.0, "{optimizer}");

        // The search for the least cement gives one mix, which meets every constraint.
        let least = lab.sheet("results/least.csv").matrix(&[
            "cement",
            "water",
            "early.strength",
            "late.strength_lower",
        ]);
        assert_eq!(least.len(), 1, "{optimizer}: {least:?}");
        let [cement, water, early_strength, late_strength_lower] = least[0][..] else { unreachable!() };
        assert!((cement + water - 560.0).abs() < 1e-6, "{optimizer}: {least:?}");
        assert!(early_strength >= 28.0, "{optimizer}: {least:?}");
        assert!(late_strength_lower >= 42.0, "{optimizer}: {least:?}");
        cements.push(cement);
    }
    // All optimizers find the same least cement, within 2 kg/m3.
    assert_close(&cements, &[cements[0]; OPTIMIZERS], 2.0);

    // A constraint that no mix can meet is named.
    lab.edit("pipeline.yaml", "early.strength >= 28", "early.strength >= 280");
    lab.call("run . least").exits(1).says("misses `early.strength >= 280` by");
}

#[test]
fn mistakes_in_a_tuning_are_found_by_check() {
    let lab = lab(&["learn.tuned".into()]);
    lab.write("data.csv", tests(|_| ()));
    lab.edit(
        "pipeline.yaml",
        "learner: few }, with: { vary: { depth: [1, 5] }",
        "learner: learn.clustered }, \
            with: { vary: { learner.gama: [1, 5], mode: [1, 2], clusters: [2.2, 2.8] }",
    );
    lab.call("check .")
        .exits(2)
        .says("did you mean `learner.gamma`?")
        .says("`mode` is no number")
        .says("holds no whole number");
}

#[test]
fn each_scheme_holds_out_whole_groups_and_scores_its_folds() {
    let lab = lab(&["learn.linear".into()]);
    lab.write("data.csv", tests(|_| ()));
    lab.edit("pipeline.yaml", "features: [cement,", "group_by: [cement, water], features: [cement,");
    // There are sixty mixes of two rows each, and a holdout takes a fifth of them.
    assert_eq!(lab.show("scores.folds --set scheme=leave_one_group_out").numbers("rows"), [2.0; 60]);
    assert_eq!(lab.show("scores --set scheme=holdout").matrix(&["rows", "groups"]), [[24.0, 12.0]]);

    // Three repeats of four folds give twelve errors. The folds have one size, so the score is their root
    // mean square, and `rmse_std` is their sample standard deviation.
    lab.edit("pipeline.yaml", "scheme: $scheme", "repeats: 3, folds: 4, random_split: true");
    let scores = lab.show("scores");
    let errors = lab.show("scores.folds").numbers("rmse");
    let mean = errors.iter().sum::<f64>() / 12.0;
    let squares = errors.iter().map(|error| error * error).sum::<f64>();
    assert_close(
        &scores.matrix(&["rmse", "rmse_std"])[0],
        &[(squares / 12.0).sqrt(), ((squares - 12.0 * mean * mean) / 11.0).sqrt()],
        1e-9,
    );

    // Each of the 120 rows is predicted three times, and the coverage counts all of those.
    let predictions = lab.show("scores.predictions").matrix(&["lower", "measured", "upper"]);
    let inside = predictions.iter().filter(|row| row.is_sorted()).count();
    assert_close(&scores.numbers("coverage"), &[inside as f64 / 360.0], 1e-12);
    assert!(scores.numbers("random_rmse")[0] != scores.numbers("rmse")[0]);
}
