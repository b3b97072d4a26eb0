//! Runs each explainer on models that are formulas, for which the right explanation can be worked out.

use pozzolan_sdk::random::{self, RngExt};

use crate::lab::Lab;
use crate::sheet::assert_close;

/// The made-up data has this many rows.
const ROWS: usize = 150;

/// Returns a study whose model `law` has these outputs, and whose node `explained` has these keys.
fn lab(outputs: &str, explained: &str) -> Lab {
    let lab = Lab::with(&format!(
        "nodes:
  data: {{ uses: table.read, with: {{ path: data.csv }} }}
  law: {{ uses: model.formula, with: {{ outputs: {{ {outputs} }} }} }}
  explained: {{ in: {{ model: law, data: data }}, {explained} }}\n"
    ));
    lab.write("data.csv", random_csv());
    lab
}

/// Draws a table whose columns are uniform and independent, except that `b` is always a little above `a`.
/// The last five stand for a beam's clay content, water-binder ratio, two strains and deflection.
fn random_csv() -> String {
    let mut random = random::seeded(3);
    let mut up_to = |limit: f64| limit * random.random::<f64>();
    let mut text = String::from("a,b,c,wfc,wb,ex,ey,deflection\n");
    for _ in 0..ROWS {
        let shared = up_to(4.0);
        let row = [
            1.0 + shared,
            2.0 + shared + up_to(0.2),
            10.0 + up_to(10.0),
            up_to(30.0),
            0.3 + up_to(0.2),
            up_to(0.003),
            up_to(0.001),
            up_to(60.0),
        ];
        text += &row.map(|value| value.to_string()).join(",");
        text.push('\n');
    }
    text
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn a_power_laws_relative_sensitivity_is_its_exponent() {
    let found = lab("y: 7 * a^2.5 * c^(-0.8)", "uses: explain.relative_sensitivity").show("explained");
    assert_eq!(found.texts("feature"), ["a", "c"]);
    for column in ["mean", "p10", "p25", "p50", "p75", "p90"] {
        assert_close(&found.numbers(column), &[2.5, -0.8], 1e-12);
    }
}

#[test]
fn a_products_interaction_is_known_by_either_method() {
    for method in ["exact", "sampling"] {
        let lab = lab(
            "y: a * c + wb",
            &format!("uses: explain.shap, with: {{ interactions: true, background: 150, method: {method} }}"),
        );
        let data = lab.sheet("data.csv").matrix(&["a", "c"]);
        let found = lab.show("explained.interactions").numbers("interaction");
        // In a product, the interaction is half the mean product of the two distances from the background.
        let interaction = |row: &Vec<f64>| {
            let halves = data.iter().map(|other| (row[0] - other[0]) * (row[1] - other[1]) / 2.0);
            mean(&halves.collect::<Vec<_>>())
        };
        // Each row has a matrix of three by three interactions, among `a`, `c` and `wb`.
        let of_a_with = |feature: usize| found.iter().copied().skip(feature).step_by(9).collect::<Vec<_>>();
        assert_close(&of_a_with(1), &data.iter().map(interaction).collect::<Vec<_>>(), 1e-9);
        assert_close(&of_a_with(2), &[0.0; ROWS], 1e-9);

        // A feature's interactions add up to its SHAP value.
        let values = lab.show("explained");
        assert_close(
            &found.chunks(3).map(|of_feature| of_feature.iter().sum()).collect::<Vec<_>>(),
            &values.numbers("shap"),
            1e-9,
        );
        assert_close(&values.numbers("standard_error"), &[0.0; 3 * ROWS], 1e-9);
    }
}

#[test]
fn partial_dependence_and_its_surface_follow_from_the_formula() {
    let lab = lab(
        "y: a * c",
        "uses: explain.dependence, with: { inputs: a, pairs: [[a, c]], ranges: { a: [0, 4] }, points: 5 }",
    );
    // The mean curve is `a` times the mean of `c`.
    let c_values = lab.sheet("data.csv").numbers("c");
    let curve = lab.show("explained").matrix(&["value", "prediction"]);
    let expected = [0.0, 1.0, 2.0, 3.0, 4.0].map(|value| [value, value * mean(&c_values)]);
    assert_close(&curve.concat(), &expected.concat(), 1e-9);

    // Forty rows get a curve of their own, whose second point, where `a` is 1, is that row's `c`.
    let individual = lab.show("explained.individual").numbers("prediction");
    assert_eq!(individual.len(), 40 * 5);
    assert!(individual.chunks(5).all(|curve| c_values.contains(&curve[1])));

    // The surface is the product itself.
    let surface = lab.show("explained.surfaces").matrix(&["value", "other_value", "prediction"]);
    assert_eq!(surface.len(), 5 * 5);
    assert!(surface.iter().all(|row| (row[0] * row[1] - row[2]).abs() < 1e-9));
}

#[test]
fn local_effects_ignore_what_a_model_does_where_there_is_no_data() {
    // In the data `a` is always below `b`, so the steep second term is 0. Partial dependence (`pdp`) moves
    // `a` beyond `b` all the same, and accumulated local effects (`ale`) do not.
    let slope = |method: &str| {
        let lab = lab(
            "y: '3 * a + 100 * max(0, a - b)'",
            &format!("uses: explain.dependence, with: {{ inputs: a, method: {method} }}"),
        );
        let curve = lab.show("explained").matrix(&["value", "prediction"]);
        let first = &curve[0];
        let last = &curve[24];
        if method == "ale" {
            assert!((first[1] - 3.0 * first[0]).abs() < 1e-9);
        }
        (last[1] - first[1]) / (last[0] - first[0])
    };
    assert!((slope("ale") - 3.0).abs() < 1e-9);
    assert!(slope("pdp") > 20.0);
}

#[test]
fn five_percent_of_a_term_moves_a_sum_by_as_much() {
    let lab = lab("'cost [USD]': 2 * a + 3 * c, 'co2 [kg]': c", "uses: explain.one_at_a_time");
    let data = lab.sheet("data.csv");
    let swings = lab.show("explained");
    let mean_a = mean(&data.numbers("a"));
    let mean_c = mean(&data.numbers("c"));
    // Each input moves 5 % down and up from its mean, so a swing is a tenth of its term. The rows are the
    // cost by `c` and by `a`, and then the CO2 by `c` and by `a`.
    assert_close(&swings.numbers("swing"), &[0.3 * mean_c, 0.2 * mean_a, 0.1 * mean_c, 0.0], 1e-9);
    assert_close(&swings.matrix(&["lowered_change", "raised_change"])[2], &[-5.0, 5.0], 1e-9);
    assert_eq!(swings.texts("output_unit"), ["USD", "USD", "kg", "kg"]);
}

#[test]
fn shuffling_adds_twice_a_terms_variance_and_a_group_moves_as_one() {
    let lab = lab(
        "y: 10 * (a - b) + 2 * c + 0 * wb",
        "uses: explain.permutation, with: { groups: { pair: [a, b] }, repeats: 200 }",
    );
    let data = lab.sheet("data.csv").matrix(&["a", "b", "c"]);
    let found = lab.show("explained");
    let twice_the_variance = |term: fn(&Vec<f64>) -> f64| {
        let values: Vec<f64> = data.iter().map(term).collect();
        2.0 * mean(&values.iter().map(|value| (value - mean(&values)).powi(2)).collect::<Vec<_>>())
    };
    let rises = found.numbers("mse_rise");
    let expected =
        [twice_the_variance(|row| 2.0 * row[2]), twice_the_variance(|row| 10.0 * (row[0] - row[1]))];
    assert_eq!(found.texts("feature"), ["c", "pair", "wb"]);
    assert_close(&[rises[0] / expected[0], rises[1] / expected[1], rises[2]], &[1.0, 1.0, 0.0], 0.02);
}

#[test]
fn noise_that_a_forest_has_memorised_has_no_importance() {
    let lab = lab("y: a", "uses: explain.permutation");
    // The target is drawn independently of all three features.
    let nodes = "
  dataset:
    uses: model.dataset
    in: { data: data }
    with: { target: deflection, features: [a, c, wfc] }
  forest: { uses: model.fit, in: { data: dataset, learner: learn.forest } }
";
    lab.edit("pipeline.yaml", "model: law", "model: forest");
    lab.append("pipeline.yaml", nodes);
    // On the rows that the forest was fitted to, shuffling would double its error. On other rows its error
    // is about the target's standard deviation, which is 60 / sqrt(12) = 17.3, shuffled or not.
    let found = lab.show("explained").matrix(&["importance", "rmse"]);
    for row in &found {
        let [importance, rmse] = row[..] else { unreachable!() };
        assert!(importance.abs() < 0.1 * rmse, "{found:?}");
        assert!(rmse > 16.0, "{found:?}");
    }
}

#[test]
fn the_clay_beam_papers_equations_are_recovered_and_run_as_formulas() {
    let equations = [
        "25000 * (1 - 0.006 * wfc) * (1 - 0.5 * (wb - 0.35)) * ex",
        "60 - 0.5 * wfc - 40 * (wb - 0.35)",
        "1 + 18000 * ex + 4000 * ey + 0.15 * deflection",
        "7 * a^2.5 * c^(-0.8)",
    ];
    let outputs: Vec<String> =
        equations.iter().enumerate().map(|(i, equation)| format!("y{i}: {equation}")).collect();
    let lab = lab(&outputs.join(", "), "uses: explain.closed_form, with: { around: { wb: 0.35 } }");
    let found = lab.show("explained");
    // Each output has several candidate formulas, of which the first is the best.
    let best = |i: usize| {
        let first_row = found.texts("output").iter().position(|output| *output == format!("y{i}")).unwrap();
        found.texts("formula")[first_row]
    };
    assert_eq!([0, 1, 2, 3].map(best), equations);

    // The runner-up for `y0`, pasted into the pipeline, must have just the error that was reported for it.
    lab.edit(
        "pipeline.yaml",
        "law, data: data }, uses: explain.closed_form, with: { around: { wb: 0.35 } }",
        "law, data: data }, uses: model.predict",
    );
    let exact = lab.show("explained").numbers("y0");
    lab.edit("pipeline.yaml", equations[0], found.texts("formula")[1]);
    let approximate = lab.show("explained").numbers("y0");
    let squared_errors: Vec<f64> =
        approximate.iter().zip(exact).map(|(approximate, exact)| (approximate - exact).powi(2)).collect();
    assert_close(&[mean(&squared_errors).sqrt()], &found.numbers("rmse")[1..2], 1e-9);
}

#[test]
fn trees_show_an_input_with_few_values_and_explain_a_single_mix() {
    let lab = Lab::with(
        "nodes:
  data: { uses: table.read, with: { path: data.csv } }
  one: { uses: table.filter, in: { data: data }, with: { where: age == 7 and cement == 300 } }
  dataset: { uses: model.dataset, in: { data: data }, with: { target: strength, features: [cement, age] } }
  model: { uses: model.fit, in: { data: dataset, learner: learn.boosting } }
  swings: { uses: explain.one_at_a_time, in: { model: model, data: one } }
  ale: { uses: explain.dependence, in: { model: model, data: one }, with: { inputs: age, method: ale } }
  shap: { uses: explain.shap, in: { model: model, data: one } }",
    );
    // The strength rises by 2 for each day of age. The mix that is explained has 15 + 2 * age.
    let mut table = String::from("cement,age,strength\n");
    for mix in 0..40 {
        for age in [1, 7, 28] {
            table += &format!("{},{age},{}\n", 200 + 5 * mix, 10 + 2 * age + mix / 4);
        }
    }
    lab.write("data.csv", table);

    // Trees are flat between the three ages, yet the swing over a tenth of 7 days must show the slope.
    let swings = lab.show("swings");
    let age_row = swings.texts("feature").iter().position(|name| *name == "age").unwrap();
    assert_close(&[swings.numbers("swing")[age_row]], &[2.0 * 0.1 * 7.0], 0.1);
    assert_close(&lab.show("ale").numbers("prediction"), &[17.0, 29.0, 71.0], 1.0);
    // The SHAP value of the age is measured from the mean age, which is 12 days.
    assert_close(&lab.show("shap").numbers("shap")[1..], &[2.0 * (7.0 - 12.0)], 2.0);
}
