//! Runs the mix-design study as it is shipped, and checks its front of designs by independent arithmetic.

use crate::lab::Lab;
use crate::sheet::{Sheet, assert_close};

/// The columns of the mix-design study that hold the masses in a mix, in the order of its `materials.csv`.
pub const MATERIALS: [&str; 7] =
    ["cement", "slag", "fly_ash", "water", "superplasticizer", "coarse_aggregate", "fine_aggregate"];

/// Scales each column of `rows` so that its range in `data` runs from 0 to 1.
pub fn scaled(rows: &[Vec<f64>], data: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let mut scaled = rows.to_vec();
    for column in 0..data[0].len() {
        let low = data.iter().map(|row| row[column]).fold(f64::MAX, f64::min);
        let high = data.iter().map(|row| row[column]).fold(f64::MIN, f64::max);
        for row in &mut scaled {
            row[column] = (row[column] - low) / (high - low);
        }
    }
    scaled
}

/// The front is the set of mixes that the search found, none of which beats another in every objective.
/// The study is slow, so one run serves all the checks.
#[test]
fn the_study_runs_and_its_front_is_feasible_exact_and_near_real_mixes() {
    let lab = Lab::mix_design();
    lab.call("run .").succeeds().says("baseline_rmse").says("Report: results");
    assert_results_are_written(&lab);

    let front = lab.sheet("results/front.csv");
    assert!(front.rows.len() > 50);
    assert_sums_are_exact(&front, &lab.sheet("data/materials.csv"));
    assert_limits_are_kept(&front);
    assert_near_tested_mixes(&front, &lab.sheet("data/strength.csv"));

    // The saved model predicts the strengths that the front states as its own.
    let call = lab.call("predict results/strength.model.parquet results/front.csv").succeeds();
    assert_close(&Sheet::parse(&call.out).numbers("strength"), &front.numbers("strength_uncorrected"), 1e-9);
}

fn assert_results_are_written(lab: &Lab) {
    let tables = ["scores.csv", "scores.parquet", "scores.predictions.csv"];
    let figures = ["parity.svg", "beeswarm.svg", "pareto.svg"];
    for file in tables.into_iter().chain(figures) {
        assert!(lab.path("results").join(file).exists(), "{file}");
    }
    // The report holds its figures itself, and loads nothing from the web.
    let report = lab.read("results/report.html");
    assert_eq!(report.matches("<img src=\"data:image/svg+xml").count(), figures.len());
    assert!(report.contains("data/strength.csv"));
    assert!(!report.contains("src=\"http"));
}

/// The cost, the CO2 and the volume of a mix are each the sum of its masses times their factors.
fn assert_sums_are_exact(front: &Sheet, materials: &Sheet) {
    let mixes = front.matrix(&MATERIALS);
    let sums = |factors: Vec<f64>| {
        let mut sums: Vec<f64> = Vec::new();
        for mix in &mixes {
            sums.push(mix.iter().zip(&factors).map(|(mass, factor)| mass * factor).sum());
        }
        sums
    };
    let volumes_per_kg: Vec<f64> = materials.numbers("density").into_iter().map(f64::recip).collect();
    assert_close(&front.numbers("cost [USD/m3]"), &sums(materials.numbers("cost")), 1e-9);
    assert_close(&front.numbers("co2 [kg/m3]"), &sums(materials.numbers("co2")), 1e-9);
    assert_close(&front.numbers("volume"), &sums(volumes_per_kg), 1e-12);
}

/// A mix makes a cubic metre, and the study's pipeline limits its ratio of water.
fn assert_limits_are_kept(front: &Sheet) {
    assert!(front.numbers("volume").iter().all(|volume| (0.99..=1.01).contains(volume)));
    let binders = front.matrix(&["cement", "slag", "fly_ash"]);
    for (water, binder) in front.numbers("water").into_iter().zip(binders) {
        let water_binder_ratio = water / binder.iter().sum::<f64>();
        assert!((0.3..=0.7).contains(&water_binder_ratio), "{water_binder_ratio}");
    }
}

/// No design may be farther from the tested mixes than 95 % of those are from their nearest neighbour, and
/// none may leave the tested range of a material.
fn assert_near_tested_mixes(front: &Sheet, tests: &Sheet) {
    // A mix that was tested at several ages counts once.
    let mut tested = tests.matrix(&MATERIALS);
    tested.sort_by(|first, second| first.partial_cmp(second).unwrap());
    tested.dedup();
    let designs = scaled(&front.matrix(&MATERIALS), &tested);
    let tested = scaled(&tested, &tested);

    let mut neighbour_distances = Vec::new();
    for (i, mix) in tested.iter().enumerate() {
        let to_earlier = distance_to_nearest(mix, &tested[..i]);
        let to_later = distance_to_nearest(mix, &tested[i + 1..]);
        neighbour_distances.push(to_earlier.min(to_later));
    }
    neighbour_distances.sort_by(f64::total_cmp);
    let limit = neighbour_distances[neighbour_distances.len() * 95 / 100];
    assert!(designs.iter().all(|design| distance_to_nearest(design, &tested) <= limit));
    assert!(designs.iter().flatten().all(|scaled_mass| (-1e-12..=1.0 + 1e-12).contains(scaled_mass)));
}

/// Returns the Euclidean distance from a mix to the nearest of `others`, or infinity if there are none.
fn distance_to_nearest(mix: &[f64], others: &[Vec<f64>]) -> f64 {
    let mut nearest = f64::INFINITY;
    for other in others {
        let squared: f64 = mix.iter().zip(other).map(|(mass, other_mass)| (mass - other_mass).powi(2)).sum();
        nearest = nearest.min(squared.sqrt());
    }
    nearest
}

#[test]
fn any_number_of_jobs_gives_the_same_bytes() {
    let lab = Lab::quick_mix_design();
    for jobs in [1, 2, 5] {
        lab.run(&format!("--jobs {jobs} --out out{jobs} --cache cache{jobs} --set learner=forest"))
            .succeeds();
    }
    // The study writes this many files, counting each format. Three empty folders would be equal too.
    assert_eq!(lab.results("out1").len(), 52);
    assert!(lab.results("out1") == lab.results("out2"));
    assert!(lab.results("out1") == lab.results("out5"));
}
