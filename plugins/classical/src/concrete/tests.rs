//! These tests fit `learn.concrete` on simulated labs, whose true strengths are known.

use pozzolan_mixes::laws::{Law, Laws};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::statistics;
use pozzolan_sdk::wire::Packed;

use super::evidence::Evidence;
use super::kernel::Kernel;
use super::lab::Lab;
use super::law::TEXTBOOK_COEFFICIENTS;
use super::{Concrete, ConcreteModel};

const AGES: [f64; 3] = [7.0, 28.0, 90.0];
const EFFICIENCY_OF_ASH: f64 = 0.3;

/// The strength in MPa, from the cement, the fly ash, the water and the age.
type Truth = fn([f64; 4]) -> f64;

/// This is Bolomey's line, with the gain of the fib's model code. The learner's law has another form.
fn bolomey([cement, ash, water, age]: [f64; 4]) -> f64 {
    24.0 * ((cement + EFFICIENCY_OF_ASH * ash) / water - 0.5) * (0.25 * (1.0 - (28.0 / age).sqrt())).exp()
}

/// Returns so many mixes at each of the ages, with a batch error and a test error of 2 % each.
fn simulate(mixes: u32, truth: Truth, seed: u64) -> Training {
    let mut random = random::seeded(seed);
    let mut rows = Vec::new();
    let mut strengths = Vec::new();
    for _ in 0..mixes {
        let [cement, ash, water] =
            [250.0..450.0, 0.0..150.0, 150.0..210.0].map(|range| random.random_range(range));
        let batch_error = 0.02 * random::normal(&mut random);
        for age in AGES {
            rows.push([cement, ash, water, age]);
            strengths.push(
                truth([cement, ash, water, age]) * (1.0 + batch_error + 0.02 * random::normal(&mut random)),
            );
        }
    }
    Training {
        features: table(&rows),
        targets: Table::new(rows.len()).with("strength", strengths),
        groups: (0..mixes).flat_map(|mix| [mix; AGES.len()]).collect(),
    }
}

fn table(rows: &[[f64; 4]]) -> Table {
    let mut table = Table::new(rows.len());
    for (position, name) in ["cement", "fly_ash", "water", "age"].into_iter().enumerate() {
        table = table.with(name, rows.iter().map(|row| row[position]).collect::<Vec<f64>>());
    }
    table
}

/// Returns the model as it is after saving and loading.
fn fit(data: &Training) -> ConcreteModel {
    let model = Concrete::default().fit(data, &Task::new(Host::NONE, 0)).unwrap();
    Packed::new(&model).unwrap().unpack().unwrap()
}

fn predict(model: &ConcreteModel, rows: &Table) -> Vec<f64> {
    model.predict(rows, Host::NONE).unwrap().numbers("strength").unwrap()
}

/// Returns the RMSE on unseen mixes, as a share of their mean strength.
fn relative_error(mixes: u32, truth: Truth) -> f64 {
    let unseen = simulate(50, truth, 2);
    let measured = unseen.targets.numbers("strength").unwrap();
    let predicted = predict(&fit(&simulate(mixes, truth, 1)), &unseen.features);
    statistics::rmse(&measured, &predicted) / statistics::mean(measured.iter().copied())
}

#[test]
fn the_gradient_is_that_of_finite_differences() {
    let data = simulate(12, bolomey, 1);
    let features =
        data.features.with("curing", (0..36).map(|row| f64::from(row / 3 % 4)).collect::<Vec<_>>());
    let lab: Lab = fit(&Training { features, ..data }).processes[0].lab.clone();
    let evidence = Evidence::new(&lab);
    let kernel = Kernel::start().with_others(1);
    let cost = evidence.cost(&kernel, &TEXTBOOK_COEFFICIENTS).unwrap();

    const NUDGE: f64 = 1e-6;
    for (i, derivative) in cost.by_kernel.iter().enumerate() {
        let mut logarithms = kernel.logarithms();
        logarithms[i] += NUDGE;
        let nudged = evidence.cost(&kernel.with_logarithms(&logarithms), &TEXTBOOK_COEFFICIENTS).unwrap();
        assert!(((nudged.value - cost.value) / NUDGE - derivative).abs() < 1e-4, "number {i} of the kernel");
    }
    for (i, derivative) in cost.by_law.iter().enumerate() {
        let mut coefficients = TEXTBOOK_COEFFICIENTS;
        coefficients[i] += NUDGE;
        let nudged = evidence.cost(&kernel, &coefficients).unwrap();
        assert!(((nudged.value - cost.value) / NUDGE - derivative).abs() < 1e-3, "coefficient {i}");
    }
}

#[test]
fn six_mixes_are_enough_whatever_the_scale_of_the_strength() {
    // The tests themselves scatter by 2.8 %, and their mean is off by over a quarter.
    assert!(relative_error(6, bolomey) < 0.08);
    assert!(relative_error(6, |mix| 145.0 * bolomey(mix)) < 0.08);
    assert!(relative_error(6, |mix| 0.3 * bolomey(mix).powf(2.0 / 3.0)) < 0.08);
}

#[test]
fn tests_that_lie_far_from_the_law_prevail() {
    // Here the binder does next to nothing, the ash is best at 75 kg, and the age hardly counts.
    let truth: Truth = |[_, ash, water, age]| 170.0 - 0.005 * (ash - 75.0).powi(2) - 0.1 * water + age.ln();
    assert!(relative_error(24, truth) < 0.045);
}

#[test]
fn the_laws_hold_against_the_tests_unless_they_are_lifted() {
    let data = simulate(24, |[cement, _, water, age]| cement * water / 1500.0 - 3.0 * age.ln(), 1);
    let by_age = table(&Vec::from_iter((1..2000).map(|step| [350.0, 50.0, 180.0, 0.25 * f64::from(step)])));
    let by_dryness =
        table(&Vec::from_iter((0..400).rev().map(|water| [350.0, 50.0, f64::from(water), 28.0])));
    let never_falls =
        |strengths: Vec<f64>| strengths[0] > 0.0 && strengths.windows(2).all(|pair| pair[1] > pair[0] - 1e-9);

    let lawful = fit(&data);
    assert!(never_falls(predict(&lawful, &by_age)) && never_falls(predict(&lawful, &by_dryness)));

    let laws = Laws { lifted: vec![Law::Water], ..Laws::of(&data.features).unwrap() };
    let lifted = fit(&Training { features: laws.annotate(data.features), ..data });
    assert!(never_falls(predict(&lifted, &by_age)) && !never_falls(predict(&lifted, &by_dryness)));
}

#[test]
fn the_efficiency_and_the_gain_are_those_of_the_truth() {
    let choices: IndexMap<String, String> =
        fit(&simulate(40, bolomey, 1)).choices(Host::NONE).unwrap().into_iter().collect();
    let number = |name: &str| choices[name].parse::<f64>().unwrap();
    assert!((number("efficiency of fly ash at 28 d") - EFFICIENCY_OF_ASH).abs() < 0.1, "{choices:?}");
    assert!((number("f(7 d) / f(28 d)") - (-0.25_f64).exp()).abs() < 0.02, "{choices:?}");
    assert_eq!(choices["taken as fly ash"], "`fly_ash`");
    assert_eq!(choices["prior"], "fitted on Yeh, BOxCrete and ready-mix");
}

#[test]
fn nine_in_ten_tests_lie_within_the_stated_uncertainty() {
    let model = fit(&simulate(12, bolomey, 1));
    let unseen = simulate(100, bolomey, 2);
    let mixes = model.mixes(&unseen.features).unwrap();
    let variances = model.processes[0].covariance(&mixes, &mixes.take(&[]), Host::NONE).unwrap().column(0);
    let scatter = model.processes[0].scatter(&mixes, Host::NONE).unwrap();
    let errors =
        predict(&model, &unseen.features).into_iter().zip(unseen.targets.numbers("strength").unwrap());
    let is_within = errors.enumerate().map(|(i, (predicted, measured))| {
        f64::from((predicted - measured).abs() < 1.645 * (variances[i] + scatter[i]).sqrt())
    });
    assert!(statistics::mean(is_within) > 0.88);
}
