//! Checks that a row which a model cannot predict gets no explanation, and that the user is told the model's
//! reason. Here that is a row with an age of 0, since the model takes the logarithm of the age.

use crate::lab::Lab;

const AGE_REASON: &str = "No prediction: `age` must be above 0.";

/// Returns a study with a model of `ln(age)`, and a node `explained` that is given the rows of `mixes.csv`.
fn study(explainer: &str, mixes: &str) -> Lab {
    let lab = Lab::with(&format!(
        "nodes:
  tests: {{ uses: table.read, with: {{ path: tests.csv }} }}
  mixes: {{ uses: table.read, with: {{ path: mixes.csv }} }}
  dataset:
    uses: model.dataset
    in: {{ data: tests }}
    with: {{ target: strength, derive: {{ log_age: ln(age) }}, features: [cement, water, log_age] }}
  model: {{ uses: model.fit, in: {{ data: dataset, learner: learn.linear }} }}
  explained: {{ in: {{ model: model, data: mixes }}, {explainer} }}\n"
    ));
    lab.write("tests.csv", format!("cement,water,age,strength\n{}", tested_rows()));
    lab.write("mixes.csv", format!("cement,water,age,strength\n{mixes}"));
    lab
}

/// Returns the rows of 20 mixes, each tested at two ages.
fn tested_rows() -> String {
    let mut rows = String::new();
    for mix in 0..20 {
        let cement = 280 + 10 * mix;
        let water = 160 + mix * 7 % 30;
        for age in [7, 28] {
            let strength = 60.0 - 80.0 * f64::from(water) / f64::from(cement) + 6.0 * f64::from(age).ln();
            rows += &format!("{cement},{water},{age},{strength:.1}\n");
        }
    }
    rows
}

#[test]
fn shap_leaves_an_unpredictable_row_empty_and_explains_the_others() {
    let lab = study("uses: explain.shap, with: { interactions: true }", "350,175,28,\n350,175,0,\n");
    lab.call("run . explained")
        .succeeds()
        .says(&format!("SHAP values are missing for mixes.csv, data row 2. {AGE_REASON}"));
    for (port, column) in [("values", "shap"), ("values", "standard_error"), ("interactions", "interaction")]
    {
        let sheet = lab.show(&format!("explained.{port}"));
        for (row, cell) in sheet.texts("row").into_iter().zip(sheet.texts(column)) {
            assert_eq!(cell.is_empty(), row == "2", "{column} in row {row}");
        }
    }
}

#[test]
fn permutation_gives_the_same_result_as_without_an_unpredictable_row() {
    let sound_rows = "300,170,7,26\n400,170,28,46\n350,190,14,32\n";
    let without = study("uses: explain.permutation", sound_rows);
    let with = study("uses: explain.permutation", &format!("{sound_rows}350,175,0,1\n"));
    with.call("run . explained")
        .succeeds()
        .says(&format!("the shuffles leave out mixes.csv, data row 4. {AGE_REASON}"));
    assert_eq!(with.show("explained"), without.show("explained"));
}

#[test]
fn a_learner_that_is_fitted_again_does_not_predict_an_unpredictable_row_either() {
    // Given the model's own 40 tests, the explainer fits the learner again on folds. Row 41 must not count.
    let lab = study("uses: explain.permutation", &format!("{}350,175,0,900\n", tested_rows()));
    lab.call("run . explained").succeeds().says("40 rows, held out of 5 further fits");
}

#[test]
fn no_explainer_explains_a_table_of_only_unpredictable_rows() {
    for explainer in
        ["shap", "permutation", "dependence", "one_at_a_time", "relative_sensitivity", "closed_form"]
    {
        let lab = study(&format!("uses: explain.{explainer}"), "350,175,0,1\n300,175,0,1\n");
        lab.call("run . explained").exits(1).says("there is no prediction to explain").says(AGE_REASON);
    }
}
