//! The expected values are those of statsmodels' `ols` and SciPy's `curve_fit`.

use pozzolan_sdk::FromValue;
use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::prelude::*;
use serde_json::{Value as Json, json};

use super::Regress;

fn tests() -> Table {
    let w = Vec::from_iter((0..18).map(|row| 0.35 + 0.1 * f64::from(row % 3)));
    let s = Vec::from_iter((0..18).map(|row| 10.0 * f64::from(row / 3 % 3)));
    let y = |row: usize| {
        95.0 / 7_f64.powf(w[row]) + 0.2 * s[row] - 0.01 * s[row].powi(2) + ((row * row) as f64).sin()
    };
    Table::new(18).with("y", Vec::from_iter((0..18).map(y))).with("w", w).with("s", s)
}

/// Also checks that the written formula gives the predictions.
fn run(mut settings: Json, data: Table) -> Result<Vec<Table>> {
    settings["value"] = "y".into();
    let regress: Regress = serde_json::from_value(settings)?;
    let outputs = regress.run(&Task::new(Host::NONE, 0).with("data", data))?;
    let tables: Vec<Table> = outputs.into_iter().map(Table::from_value).collect::<Result<_>>()?;
    let formula =
        Formula::parse(tables[1].texts("formula")?[0].as_ref().unwrap())?.bind(&tables[2].layout())?;
    assert_close(&tables[2], "predicted", &formula.numbers(&tables[2])?, 1e-7);
    Ok(tables)
}

fn assert_close(table: &Table, column: &str, expected: &[f64], tolerance: f64) {
    let found = table.numbers(column).unwrap();
    assert!(
        found.iter().zip(expected).all(|(found, expected)| (found / expected - 1.0).abs() < tolerance),
        "{column}: {found:?}"
    );
}

#[test]
fn a_quadratic_surface_agrees_with_statsmodels() {
    let tables = run(json!({ "factors": ["w", "s"] }), tests()).unwrap();
    assert_close(
        &tables[0],
        "coefficient",
        &[
            9.610242051e+01,
            -1.762210723e+02,
            1.114554212e-01,
            2.429347532e-01,
            1.112277929e+02,
            -1.225903612e-02,
        ],
        1e-8,
    );
    assert_close(
        &tables[0],
        "standard_error",
        &[
            6.508821008e+00,
            2.940146300e+01,
            1.235841961e-01,
            2.298205303e-01,
            3.250153109e+01,
            3.250153109e-03,
        ],
        1e-8,
    );
    assert_close(
        &tables[0],
        "p",
        &[
            4.655129943e-09,
            6.277956470e-05,
            3.848764975e-01,
            3.112991674e-01,
            5.057679031e-03,
            2.662885535e-03,
        ],
        1e-8,
    );
    assert_close(
        &tables[0],
        "upper",
        &[
            1.102839232e+02,
            -1.121607875e+02,
            3.807222532e-01,
            7.436706732e-01,
            1.820425458e+02,
            -5.177560830e-03,
        ],
        1e-7,
    );
    let coded = run(json!({ "factors": ["w", "s"], "coded": true }), tests()).unwrap();
    for fit in [&tables[1], &coded[1]] {
        assert_close(fit, "adjusted_r2", &[0.9892593648], 1e-9);
        assert_close(fit, "predicted_r2", &[0.9821890883], 1e-9);
        assert_close(fit, "lack_of_fit_p", &[0.5845373055], 1e-8);
    }
}

#[test]
fn the_square_of_a_factor_with_two_levels_is_left_out() {
    let tables = run(json!({ "factors": ["w", "s"] }), tests().head(6)).unwrap();
    let is_left_out = Vec::from_iter(tables[0].texts("reason").unwrap().iter().map(Option::is_some));
    assert_eq!(is_left_out, [false, false, false, false, false, true]);
}

#[test]
fn abrams_law_agrees_with_scipy_from_a_poor_start() {
    let tables = run(json!({ "formula": "A / B^w", "coefficients": ["A", "B"] }), tests()).unwrap();
    assert_close(&tables[0], "coefficient", &[9.139275627e+01, 6.351156041e+00], 1e-6);
    assert_close(&tables[0], "standard_error", &[2.620598296e+00, 4.204370728e-01], 1e-5);
    let redundant = run(json!({ "formula": "A * B * w", "coefficients": ["A", "B"] }), tests()).unwrap_err();
    assert!(redundant.to_string().contains("do not determine `B`"), "{redundant}");
}

#[test]
fn the_specimens_of_a_batch_count_once() {
    let data = tests().with("Batch", vec!["first"; 18]);
    let tables = run(json!({ "formula": "a + b * w", "coefficients": { "a": 0, "b": 0 } }), data).unwrap();
    assert_eq!(tables[1].numbers("rows").unwrap(), [3.0]);
}
