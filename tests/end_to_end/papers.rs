//! Runs what the manual's page on papers shows: its study, and a formula as a learner's rival.

use std::fs;

use crate::lab::{Lab, checkout};
use crate::sheet::assert_close;

/// Four mixes follow the manual's law exactly. Each is cast twice, and its two specimens differ by 1 MPa.
fn tests() -> String {
    let mut csv = "fly_ash [%],batch,age [d],cement,strength [MPa]\n".to_string();
    for fly_ash in [0.0, 10.0, 20.0, 30.0] {
        for age in [7.0, 28.0, 90.0] {
            let strength = (50.0 - 0.2 * fly_ash) * age / (4.0 + age);
            let of_batch = 0.3 + age / 300.0;
            let cement = if fly_ash < 15.0 { "CEM I" } else { "CEM II" };
            for (batch, error) in
                [(1, of_batch + 0.5), (1, of_batch - 0.5), (2, 0.5 - of_batch), (2, -0.5 - of_batch)]
            {
                csv += &format!("{fly_ash},{batch},{age},{cement},{}\n", strength + error);
            }
        }
    }
    csv
}

#[test]
fn the_study_of_the_manual_gives_its_law_its_table_and_its_figure() {
    let page = fs::read_to_string(checkout("docs/papers.md")).unwrap();
    let lab = Lab::empty();
    lab.write("pipeline.yaml", page.split("```").nth(1).unwrap().strip_prefix("yaml").unwrap());
    lab.write("tests.csv", tests());
    lab.run("").succeeds().says("The 8 batches are the replicates");
    let terms = lab.sheet("results/anova.csv");
    assert_eq!(terms.texts("term"), ["fly_ash", "batches", "age", "fly_ash × age", "residual"]);
    assert_eq!(terms.numbers("df"), [3.0, 4.0, 2.0, 6.0, 8.0]);
    assert_close(&lab.sheet("results/law.csv").numbers("coefficient"), &[50.0, -0.2, 4.0], 1e-6);
    let latex = lab.read("results/table.tex");
    assert!(
        latex.contains(r"f\textsubscript{c}, 7 d") && latex.contains(r"0 & 31.8 $\pm$ 0.5\textsuperscript{"),
        "{latex}"
    );
    let figure = lab.read("results/figure.svg");
    for part in [r#"width="180mm""#, ">(a)<", ">(b)<", "± one standard deviation", "baseline-shift"] {
        assert!(figure.contains(part), "{part}");
    }
}

#[test]
fn a_formula_with_text_is_scored_beside_a_learner_in_the_unit_of_the_tests() {
    let lab = Lab::with(
        r#"
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  dataset: { uses: model.dataset, in: { data: tests }, with: { target: strength, features: [fly_ash, age] } }
  code: { uses: model.formula, with: { outputs: { "guess [kPa]": "if(cement == 'CEM I', 40000, 20000)" } } }
  scores: { uses: model.validate, in: { data: dataset, learner: [learn.linear, code] }, with: { threshold: 35 } }"#,
    );
    lab.write("tests.csv", tests());
    let tests = lab.sheet("tests.csv");
    let guesses = tests.texts("cement").into_iter().map(|cement| if cement == "CEM I" { 40.0 } else { 20.0 });
    let strengths = tests.numbers("strength [MPa]");
    let ratios = Vec::from_iter(strengths.iter().zip(guesses).map(|(measured, guess)| measured / guess));
    let mean = ratios.iter().sum::<f64>() / 48.0;
    let deviation = (ratios.iter().map(|ratio| (ratio - mean).powi(2)).sum::<f64>() / 47.0).sqrt();
    let passing = strengths.iter().filter(|strength| **strength >= 35.0).count() as f64 / 48.0;

    let scores = lab.show("scores");
    assert_eq!(scores.numbers("rows"), [48.0; 2]);
    let of_code = ["ratio_mean", "ratio_cov [%]", "baseline_f1"].map(|name| scores.numbers(name)[1]);
    assert_close(&of_code, &[mean, 100.0 * deviation / mean, 2.0 * passing / (1.0 + passing)], 1e-9);

    lab.append("tests.csv", "10,1,28,,42\n");
    lab.run("scores").exits(1).says("cannot be scored on the same rows").says("not missing(cement)");
}
