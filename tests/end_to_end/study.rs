//! Runs the mix-design study as it is shipped, and checks its front of designs by independent arithmetic.

use crate::lab::Lab;
use crate::sheet::assert_close;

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

#[test]
fn the_study_runs_and_its_front_is_feasible_exact_and_near_real_mixes() {
    let lab = Lab::mix_design();
    lab.call("run .").succeeds().says("baseline_rmse").says("Report: results");
    for file in
        ["scores.csv", "scores.parquet", "scores.predictions.csv", "parity.svg", "beeswarm.svg", "pareto.svg"]
    {
        assert!(lab.path("results").join(file).exists(), "{file}");
    }
    let report = lab.read("results/report.html");
    assert_eq!(report.matches("<img src=\"data:image/svg+xml").count(), 3);
    assert!(report.contains("data/strength.csv"));
    assert!(!report.contains("src=\"http"));

    let front = lab.sheet("results/front.csv");
    let materials = lab.sheet("data/materials.csv");
    let mixes = front.matrix(&MATERIALS);
    assert!(mixes.len() > 50);
    let sums = |factors: Vec<f64>| {
        mixes
            .iter()
            .map(|mix| mix.iter().zip(&factors).map(|(mass, factor)| mass * factor).sum())
            .collect::<Vec<f64>>()
    };
    assert_close(&front.numbers("cost [USD/m3]"), &sums(materials.numbers("cost")), 1e-9);
    assert_close(&front.numbers("co2 [kg/m3]"), &sums(materials.numbers("co2")), 1e-9);
    assert_close(
        &front.numbers("volume"),
        &sums(materials.numbers("density").iter().map(|density| density.recip()).collect()),
        1e-12,
    );
    assert!(front.numbers("volume").iter().all(|volume| (0.99..=1.01).contains(volume)));
    assert!(mixes.iter().all(|mix| (0.3..=0.7).contains(&(mix[3] / (mix[0] + mix[1] + mix[2])))));

    // No design may be farther from the tested mixes than 95 % of those are from their nearest neighbour.
    let mut tested = lab.sheet("data/strength.csv").matrix(&MATERIALS);
    tested.sort_by(|a, b| a.partial_cmp(b).unwrap());
    tested.dedup();
    let mixes = scaled(&mixes, &tested);
    let tested = scaled(&tested, &tested);
    let gap = |mix: &Vec<f64>, skipped: usize| {
        let others = tested.iter().enumerate().filter(|(i, _)| *i != skipped);
        others
            .map(|(_, other)| mix.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt())
            .fold(9.0, f64::min)
    };
    let mut gaps: Vec<f64> = tested.iter().enumerate().map(|(i, mix)| gap(mix, i)).collect();
    gaps.sort_by(f64::total_cmp);
    assert!(mixes.iter().all(|mix| gap(mix, usize::MAX) <= gaps[gaps.len() * 95 / 100]));
    assert!(mixes.iter().flatten().all(|x| (-1e-12..=1.0 + 1e-12).contains(x)));

    let predicted = crate::sheet::Sheet::parse(
        &lab.call("predict results/strength.model.parquet results/front.csv").succeeds().out,
    );
    assert_close(&predicted.numbers("strength"), &front.numbers("strength"), 1e-9);
}

#[test]
fn any_number_of_jobs_gives_the_same_bytes() {
    let lab = Lab::quick_mix_design();
    for jobs in [1, 2, 5] {
        lab.run(&format!("--jobs {jobs} --out out{jobs} --cache cache{jobs} --set learner=forest"))
            .succeeds();
    }
    assert_eq!(lab.results("out1").len(), 46);
    assert!(lab.results("out1") == lab.results("out2"));
    assert!(lab.results("out1") == lab.results("out5"));
}
