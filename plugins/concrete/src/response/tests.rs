use pozzolan_sdk::random::{self, Random, RngExt};

use super::*;

const USUAL: Definition = Definition { yields: Yield::Level, level: 0.85, toe: true };
/// Deflection and load: yield at 5, the peak at 20 and the ultimate at 30.
const BEAM: [(f64, f64); 5] = [(0.0, 0.0), (5.0, 85.0), (20.0, 100.0), (30.0, 85.0), (36.0, 40.0)];

/// Points along straight lines through the corners, about `step` of deflection apart.
fn sampled(corners: &[(f64, f64)], step: f64) -> Vec<(f64, f64)> {
    let line = |pair: &[(f64, f64)]| {
        let ((x, y), (to_x, to_y)) = (pair[0], pair[1]);
        let steps = ((to_x - x).abs() / step).ceil().max(1.0);
        (1..=steps as usize)
            .map(move |i| (x + (to_x - x) * i as f64 / steps, y + (to_y - y) * i as f64 / steps))
    };
    corners.iter().copied().take(1).chain(corners.windows(2).flat_map(line)).collect()
}

fn with(points: &[(f64, f64)], definition: Definition) -> Response {
    let (deflection, load): (Vec<f64>, Vec<f64>) = points.iter().copied().unzip();
    Response::of(&load, Some(&deflection), definition)
}

fn of(points: &[(f64, f64)]) -> Response {
    with(points, USUAL)
}

fn noisy(points: &[(f64, f64)], seed: u64) -> Vec<(f64, f64)> {
    let mut random = random::seeded(seed);
    let normal = |random: &mut Random| (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
    points.iter().map(|(x, y)| (x + 0.02 * normal(&mut random), y + 0.5 * normal(&mut random))).collect()
}

#[track_caller]
fn near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not {expected}");
}

#[track_caller]
fn is_the_beam(response: &Response, share: f64) {
    near(response.yield_deflection, 5.0, share);
    near(response.ultimate_deflection, 30.0, share);
    near(response.stiffness, 17.0, share);
    near(response.absorbed_energy, 212.5 + 1387.5 + 925.0, share);
}

#[test]
fn a_clean_curve_is_exact_however_it_is_sampled_and_signed() {
    for step in [100.0, 1.0, 0.3, 0.01] {
        for (x_sign, y_sign) in [(1.0, 1.0), (-1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)] {
            let points: Vec<_> = sampled(&BEAM, step).iter().map(|(x, y)| (x * x_sign, y * y_sign)).collect();
            let response = of(&points);
            is_the_beam(&response, 1e-3);
            assert_eq!(
                (response.peak_load, response.peak_deflection, response.zero_offset),
                (100.0, 20.0, 0.0)
            );
            near(response.total_energy, 2900.0, 1e-9);
            assert_eq!(response.notes, [""; 0]);
        }
    }
    is_the_beam(&of(&BEAM[..4]), 1e-9);
}

#[test]
fn the_other_definitions_of_yield_match_their_closed_forms() {
    let parabola: Vec<_> = (0..=1500).map(|i| f64::from(i) / 1000.0).map(|x| (x, x * (2.0 - x))).collect();
    for (yields, expected) in
        [(Yield::Level, 1.0 - 0.15_f64.sqrt()), (Yield::Secant, 0.5 / 0.75), (Yield::EqualEnergy, 2.0 / 3.0)]
    {
        // The second starts under a preload, with a true zero.
        for points in [&parabola[..], &parabola[50..]] {
            let response = with(points, Definition { yields, ..USUAL });
            near(response.yield_deflection, expected, 1e-3);
            near(response.ultimate_deflection, 1.0 + 0.15_f64.sqrt(), 1e-3);
            assert_eq!(response.zero_offset, 0.0);
        }
    }
}

#[test]
fn a_beam_that_cracks_early_is_not_shifted() {
    let cracked =
        [(0.0, 0.0), (0.1, 12.0), (0.3, 10.0), (5.0, 85.0), (20.0, 100.0), (30.0, 85.0), (36.0, 40.0)];
    for step in [100.0, 0.01] {
        near(of(&sampled(&cracked, step)).ductility(), 6.0, 1e-3);
        let stiffens_again = [&[(0.0, 0.0), (0.1, 6.0), (2.0, 20.0)], &BEAM[1..]].concat();
        near(of(&sampled(&stiffens_again, step)).ductility(), 6.0, 1e-3);
    }
}

#[test]
fn seating_slack_an_offset_and_a_preload_are_corrected() {
    let shifted = |start: &[(f64, f64)], by: f64| -> Vec<_> {
        start.iter().copied().chain(BEAM[1..].iter().map(|&(x, y)| (x + by, y))).collect()
    };
    for (start, by) in [
        (&[(0.0, 0.0), (0.9, 3.0), (2.0, 17.0)][..], 1.0),
        (&[(0.0, 0.0), (3.0, 0.0)], 3.0),
        (&[(-40.0, 0.0)], -40.0),
        (&[(9.0, 0.0), (2.0, 0.0)], 2.0),
        (&[(0.0, 17.0)], -1.0),
    ] {
        for step in [100.0, 0.02] {
            let response = of(&sampled(&shifted(start, by), step));
            is_the_beam(&response, 4e-3);
            near(response.zero_offset, by, 2e-2);
        }
    }
    let as_recorded = with(&shifted(&[(0.0, 0.0), (3.0, 0.0)], 3.0), Definition { toe: false, ..USUAL });
    near(as_recorded.yield_deflection, 8.0, 1e-9);
}

fn looped() -> Vec<(f64, f64)> {
    let rise = [(0.0, 0.0), (3.0, 51.0), (0.5, 0.0), (3.0, 51.0), (5.0, 85.0), (10.0, 90.0), (5.0, 0.0)];
    let fall = [(10.0, 90.0), (20.0, 100.0), (24.0, 94.0), (18.0, 2.0), (24.0, 94.0), (30.0, 85.0)];
    [&rise[..], &fall, &[(36.0, 40.0), (33.0, 0.0), (-50.0, 0.0)]].concat()
}

#[test]
fn loops_and_the_platens_return_are_left_out() {
    for step in [100.0, 0.02] {
        let response = of(&sampled(&looped(), step));
        is_the_beam(&response, 1e-3);
        near(response.total_energy, 2900.0, 1e-3);
    }
}

#[test]
fn noise_moves_no_result_far_and_the_peak_is_as_recorded() {
    for seed in 0..20 {
        for corners in [BEAM.to_vec(), looped()] {
            let points = noisy(&sampled(&corners, 0.01), seed);
            let response = of(&points);
            is_the_beam(&response, 0.05);
            assert_eq!(response.peak_load, points.iter().map(|point| point.1).fold(0.0, f64::max));
        }
    }
}

#[test]
fn unloading_is_no_softening_but_a_sudden_drop_is() {
    let ending = |end: &[(f64, f64)]| sampled(&[&BEAM[..3], end].concat(), 0.02);
    for (end, reason) in [(&[][..], "ends before"), (&[(22.0, 97.0), (17.0, 0.0)], "only in unloading")] {
        for points in [ending(end), noisy(&ending(end), 1)] {
            let response = of(&points);
            assert!(response.ductility().is_nan() && response.notes[0].contains(reason), "{response:?}");
        }
    }
    let steep = [(0.0, 0.0), (2.0, 80.0), (6.0, 100.0), (5.97, 84.0), (5.5, 50.0), (3.5, 0.0)];
    assert!(of(&steep).ductility().is_nan() && of(&sampled(&steep, 0.01)).ductility().is_nan());
    for end in [
        &[(20.0, 10.0)][..],
        &[(20.0, 70.0), (16.0, 0.0)],
        &[(19.99, 10.0), (0.0, 0.0)],
        &[(20.01, 30.0), (25.0, 28.0)],
    ] {
        near(of(&ending(end)).ultimate_deflection, 20.0, 1e-3);
        near(of(&noisy(&ending(end), 2)).ultimate_deflection, 20.0, 1e-2);
    }
}

#[test]
fn a_dip_that_recovers_is_not_the_ultimate() {
    let dips = [&BEAM[..3], &[(21.0, 70.0), (24.0, 90.0)], &BEAM[3..]].concat();
    near(of(&dips).ultimate_deflection, 30.0, 1e-9);
}

#[test]
fn missing_and_stray_readings_are_passed_over_and_named() {
    let mut points = sampled(&BEAM, 0.1);
    (points[7].1, points[200].0, points[100].0, points[340].1) = (f64::NAN, f64::NAN, 999.0, 140.0);
    let response = of(&points);
    is_the_beam(&response, 5e-3);
    near(response.peak_load, 100.0, 1e-9);
    assert_eq!(
        response.notes[..3],
        [
            "1 stray load passed over",
            "1 row with a missing value passed over",
            "1 stray deflection passed over"
        ]
    );
    for (step, rows, filler) in [
        (0.1, 0..3, -9999.0),
        (0.1, 150..151, 1e6),
        (3.0, 3..4, -999.0),
        (0.1, 150..152, 160.0),
        (0.1, 1..2, 160.0),
        (0.1, 360..361, 160.0),
    ] {
        let mut points = sampled(&BEAM, step);
        points[rows].iter_mut().for_each(|point| point.1 = filler);
        is_the_beam(&of(&points), 5e-3);
        assert_eq!(of(&points).peak_load, 100.0);
    }

    near(of(&[(0.0, 0.0), (1.0, 9.0), (f64::NAN, 10.0), (3.0, 5.0)]).peak_deflection, 2.0, 1e-9);
    let gauge_removed = of(&[(0.0, 0.0), (1.0, 9.0), (f64::NAN, 10.0)]);
    assert_eq!(gauge_removed.peak_load, 10.0);
    assert_eq!(gauge_removed.notes, ["the deflection is not recorded up to the peak"]);
}

#[test]
fn a_lone_real_peak_stays_and_only_a_real_fall_is_past_the_peak() {
    let loads = |loads: &[f64]| Response::of(loads, None, USUAL);
    assert_eq!(loads(&[-0.02, -0.03, -0.02, 50.0, 0.0]).peak_load, 50.0);
    assert_eq!(loads(&[0.0, 600.0, 999.0, 400.0]).peak_load, 999.0);
    assert!(
        loads(&[0.0, 850.0, 904.2, 300.0]).is_past_peak && !loads(&[0.0, 850.0, 904.2, 93.0]).is_past_peak
    );
    for seed in 0..20 {
        assert!(!of(&noisy(&sampled(&[(0.0, 0.0), (10.0, 50.0)], 0.01), seed)).is_past_peak);
    }
}

#[test]
fn no_record_causes_a_panic_and_every_gap_has_a_reason() {
    let odd = [0.0, 1.0, -1.0, 2.0, 0.5, 3.0, f64::NAN, f64::INFINITY, f64::MAX, f64::MIN, 5e-324];
    let mut random = random::seeded(0);
    for round in 0..20_000 {
        let (length, kinds) =
            (random.random_range(0..[6, 120][round % 2]), random.random_range(1..=odd.len()));
        let mut draw = || odd[random.random_range(0..kinds)];
        let points: Vec<_> = (0..length).map(|_| (draw(), draw())).collect();
        let response = of(&points);
        assert!(kinds > 8 || !response.ductility().is_nan() || !response.notes.is_empty(), "{points:?}");
    }
}
