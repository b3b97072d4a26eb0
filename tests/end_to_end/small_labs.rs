//! Tests what a small lab gets from a model of its mixes' strength: an answer from six mixes, the laws of
//! strength, and forecasts from early tests.

use crate::lab::{Lab, checkout};

const STUDY: &str = "
params: { learner: learn.auto }
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  asked: { uses: table.read, with: { path: asked.csv } }
  dataset: { uses: model.dataset, in: { data: tests }, with: { target: strength } }
  model: { uses: model.fit, in: { data: dataset, learner: $learner } }
  predicted: { uses: model.predict, in: { model: model, data: asked } }
  forecast: { uses: mix.forecast, in: { model: model, data: asked }, with: { age: 28, at_least: 30 MPa } }";

const HEADER: &str = "mix,cement [kg/m3],fly ash [kg/m3],water [kg/m3],age [d],strength [MPa]\n";

/// Returns the cement, the fly ash and the water of a numbered mix. The numbers spread evenly over the
/// ranges.
fn recipe(mix: usize) -> [f64; 3] {
    let spread = |step: f64| (mix as f64 * step).fract();
    [280.0 + 160.0 * spread(0.618), 120.0 * spread(0.414), 160.0 + 40.0 * spread(0.732)].map(f64::round)
}

/// Bolomey's line with the gain of the fib's model code. Fly ash is worth 0.3 of cement.
fn true_strength([cement, fly_ash, water]: [f64; 3], age: f64) -> f64 {
    25.0 * ((cement + 0.3 * fly_ash) / water - 0.5) * (0.25 * (1.0 - (28.0 / age).sqrt())).exp()
}

/// Returns the lines of one mix's tests, which have `factor` times the true strength.
fn tests_of(mix: usize, ages: &[f64], factor: f64) -> String {
    let [cement, fly_ash, water] = recipe(mix);
    let line = |&age: &f64| {
        let strength = factor * true_strength(recipe(mix), age);
        format!("M{mix},{cement},{fly_ash},{water},{age},{strength:.1}\n")
    };
    ages.iter().map(line).collect()
}

/// Returns a lab that has tested so many mixes at 7 and 28 days, with batches that err by up to 4 %.
fn lab_with(mixes: usize, factor: f64) -> Lab {
    let lab = Lab::with(STUDY);
    let batch = |mix: usize| tests_of(mix, &[7.0, 28.0], factor * (0.96 + 0.008 * (mix * mix % 11) as f64));
    lab.write("tests.csv", HEADER.to_string() + &(1..=mixes).map(batch).collect::<String>());
    let unseen = (101..121).map(|mix| tests_of(mix, &[28.0], factor));
    lab.write("asked.csv", HEADER.to_string() + &unseen.collect::<String>());
    lab
}

fn relative_error(lab: &Lab) -> f64 {
    let predicted = lab.show("predicted");
    let pairs = predicted.numbers("strength").into_iter().zip(predicted.numbers("strength_measured"));
    pozzolan_sdk::statistics::mean(pairs.map(|(predicted, truth)| (predicted / truth - 1.0).abs()))
}

#[test]
fn six_mixes_give_predictions_with_intervals() {
    let lab = lab_with(6, 1.0);
    assert!(relative_error(&lab) < 0.07);
    let rows = lab.show("predicted").matrix(&["strength_lower", "strength_measured", "strength_upper"]);
    assert!(rows.iter().filter(|row| row.is_sorted()).count() >= 17, "{rows:?}");
}

#[test]
fn tests_far_from_the_prior_prevail() {
    assert!(relative_error(&lab_with(12, 3.5)) < 0.07);
}

#[test]
fn the_efficiency_and_the_gain_are_the_true_ones() {
    let choices = lab_with(30, 1.0).show("model.choices --set learner=learn.concrete");
    let value_of = |name: &str| -> f64 {
        let row = choices.rows.iter().find(|row| row[0] == name);
        row.unwrap_or_else(|| panic!("no `{name}` in {:?}", choices.rows))[1].parse().unwrap()
    };
    assert!((value_of("efficiency of fly ash at 28 d") - 0.3).abs() < 0.1);
    assert!((value_of("f(7 d) / f(28 d)") - (-0.25_f64).exp()).abs() < 0.02);
}

#[test]
fn the_laws_hold_for_yehs_recipes_also_through_derived_features() {
    let lab = Lab::with(STUDY);
    let tests = std::fs::read_to_string(checkout("pipelines/mix-design/data/strength.csv")).unwrap();
    lab.write("tests.csv", Vec::from_iter(tests.lines().step_by(3)).join("\n"));
    lab.write("asked.csv", &tests);
    let derived = "strength, derive: { ratio: cement / water, log_age: ln(age) } }";
    lab.edit("pipeline.yaml", "strength }", derived);
    lab.append(
        "pipeline.yaml",
        "  wetter: { uses: table.derive, in: { data: asked }, with: { columns: { water: water * 1.05 } } }
  older: { uses: table.derive, in: { data: asked }, with: { columns: { age: age * 1.7 } } }
  when_wetter: { uses: model.predict, in: { model: model, data: wetter } }
  when_older: { uses: model.predict, in: { model: model, data: older } }\n",
    );
    for learner in ["learn.auto", "learn.concrete", "learn.boosting"] {
        let [wetter, plain, older] = ["when_wetter", "predicted", "when_older"]
            .map(|node| lab.show(&format!("{node} --set learner={learner}")).numbers("strength"));
        for row in 0..plain.len() {
            let in_order = [0.0, wetter[row] - 1e-9, plain[row], older[row] + 1e-9];
            assert!(plain[row] > 0.0 && in_order[1..].is_sorted(), "{learner}: {in_order:?}");
        }
    }
    lab.call("run . model --set learner=learn.forest").succeeds();
    assert!(lab.read("results/report.html").contains("rises with 5 % more water"));
}

#[test]
fn a_law_that_the_tests_contradict_is_named_and_can_be_lifted() {
    let lab = Lab::with(STUDY);
    let weakening = |mix: usize| tests_of(mix, &[7.0], 1.0) + &tests_of(mix, &[90.0], 0.5);
    lab.write("tests.csv", HEADER.to_string() + &(1..=12).map(weakening).collect::<String>());
    lab.write("asked.csv", HEADER.to_string() + &weakening(101));
    lab.call("run . predicted").succeeds().says("lift: [age]");

    lab.edit("pipeline.yaml", "target: strength", "target: strength, lift: [age]");
    assert!(relative_error(&lab) < 0.07);
}

#[test]
fn a_weak_batch_is_forecast_as_weak_and_named() {
    let lab = lab_with(20, 1.0);
    lab.write("asked.csv", HEADER.to_string() + &tests_of(101, &[7.0], 1.0) + &tests_of(103, &[7.0], 0.6));
    lab.call("run . forecast").succeeds().says("M103");

    let forecast = lab.show("forecast");
    assert_eq!(forecast.texts("mix"), ["M101", "M103"]);
    let truths = [true_strength(recipe(101), 28.0), 0.6 * true_strength(recipe(103), 28.0)];
    for (strength, truth) in forecast.numbers("strength").into_iter().zip(truths) {
        assert!((strength / truth - 1.0).abs() < 0.06, "{strength} for {truth}");
    }
    let chances = forecast.numbers("chance");
    assert!(chances[0] > 0.9 && chances[1] < 0.1, "{chances:?} for {truths:?}");
}

#[test]
fn a_test_that_the_other_mixes_do_not_explain_is_listed() {
    let lab = lab_with(30, 1.0);
    lab.append("tests.csv", &tests_of(31, &[28.0], 1.6));
    assert_eq!(lab.show("model.unexplained").texts("mix")[0], "M31");
}
