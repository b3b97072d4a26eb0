//! Drawn cracks of known size, found and measured.

use pozzolan_imaging::pictures::Grey;
use pozzolan_sdk::Host;
use pozzolan_sdk::random::{self, RngExt};

use super::detect::Detect;
use super::size::{Ruler, Size};
use super::{Finder, axis};

/// Noisy concrete in uneven light, with pores and a shadow's edge. It is dark where a point is `inside`.
fn photo(inside: impl Fn(f64, f64) -> bool) -> Grey {
    let mut random = random::seeded(1);
    let pores: Vec<[f64; 3]> =
        (0..6).map(|i| [15.0 + 60.0 * f64::from(i), 12.0, random.random_range(1.0..7.0)]).collect();
    let pixel = |i: u32| {
        let (x, y) = (f64::from(i % 400), f64::from(i / 400));
        let covered = (0..16)
            .filter(|k| {
                inside(x - 200.0 + f64::from(k % 4) / 4.0 - 0.375, 200.0 - y + f64::from(k / 4) / 4.0 - 0.375)
            })
            .count();
        let covered = if pores.iter().any(|own| (x - own[0]).hypot(y - own[1]) < own[2]) {
            1.0
        } else {
            covered as f64 / 16.0
        };
        ((190.0 - 0.1 * x) * if y > 380.0 { 0.6 } else { 1.0 } * (1.0 - 0.7 * covered)
            + 6.0 * random::normal(&mut random)) as f32
    };
    Grey { width: 400, height: 400, values: (0..160_000).map(pixel).collect() }
}

fn measured(photo: &Grey) -> Vec<(Size, f64)> {
    let (map, finder) = (Detect::default().map(photo, Host::NONE).unwrap(), Finder::default());
    finder
        .cracks(&map)
        .iter()
        .map(|own| (Ruler { map: &map, photo: Some(photo) }.measure(own, finder.gap), axis::direction(own)))
        .collect()
}

#[test]
fn straight_cracks_of_any_width_and_angle_are_measured() {
    for (width, degrees) in [2.0, 2.6, 3.5, 5.0, 9.0, 20.0]
        .into_iter()
        .flat_map(|width| [0.0, 17.0, 45.0, 90.0, 112.0_f64].map(|own| (width, own)))
    {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let found = measured(&photo(|x, y| {
            (x * cos + y * sin).abs() < 130.0 && (y * cos - x * sin - 0.3).abs() < width / 2.0
        }));
        let [(size, direction)] = &found[..] else {
            panic!("{} cracks of {width} px at {degrees}", found.len())
        };
        let told =
            format!("{width} px at {degrees}: {} by {} to {}", size.length, size.mean_width, size.max_width);
        assert!(
            (size.length / 260.0 - 1.0).abs() < 0.02
                && (size.mean_width - width).abs() < 0.3
                && size.max_width < 1.03 * width + 0.6,
            "{told}"
        );
        assert!((direction - degrees).to_radians().sin().abs() < 0.02, "{told}: {direction}");
    }
}

#[test]
fn an_arc_a_fork_and_a_wedge_are_measured() {
    let arc = &measured(&photo(|x, y| y > 0.0 && (x.hypot(y) - 120.0).abs() < 3.0))[0].0;
    assert!(
        (arc.length / (120.0 * std::f64::consts::PI) - 1.0).abs() < 0.02
            && (arc.mean_width - 6.0).abs() < 0.3
    );
    let fork = measured(&photo(|x, y| {
        (y.abs() < 2.0 && x.abs() < 150.0) || (x.abs() < 2.0 && (0.0..100.0).contains(&y))
    }));
    assert!(
        fork.len() == 1 && (fork[0].0.length / 400.0 - 1.0).abs() < 0.03 && fork[0].0.max_width < 5.0,
        "{}",
        fork[0].0.length
    );
    let wedge = &measured(&photo(|x, y| x.abs() < 150.0 && y.abs() < 4.0 + x / 50.0))[0].0;
    assert!(
        (wedge.mean_width - 8.0).abs() < 0.4
            && (wedge.max_width - 13.5).abs() < 0.8
            && wedge.widest[0] > 320.0
    );
}

#[test]
fn a_gaping_crack_and_one_through_the_corners_are_measured() {
    let [(gaping, _)] = &measured(&photo(|_, y| y.abs() < 35.0))[..] else { panic!("one crack") };
    assert!(
        (gaping.mean_width - 70.0).abs() < 2.0 && (gaping.length - 400.0).abs() < 20.0,
        "{} {}",
        gaping.mean_width,
        gaping.length
    );
    let [(diagonal, _)] = &measured(&photo(|x, y| (x - y).abs() < 14.0))[..] else { panic!("one crack") };
    assert!((diagonal.length / 566.0 - 1.0).abs() < 0.05, "{}", diagonal.length);
}

#[test]
fn sound_concrete_has_no_crack() {
    assert!(measured(&photo(|_, _| false)).is_empty());
    assert!(measured(&Grey { width: 3, height: 1, values: vec![0.0; 3] }).is_empty());
}
