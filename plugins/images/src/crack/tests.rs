//! These tests draw cracks of known size on simulated concrete, and then detect and measure them.

use std::f64::consts::PI;

use pozzolan_imaging::pictures::Grey;
use pozzolan_sdk::Host;
use pozzolan_sdk::random::{self, RngExt};

use super::axis;
use super::detect::Detect;
use super::finder::Finder;
use super::size::{Ruler, Size};

/// The side of each photo, in pixels.
const SIDE: u32 = 400;

/// A round hole in the surface, which must not be taken for a crack.
struct Pore {
    x: f64,
    y: f64,
    radius: f64,
}

/// A photo of noisy concrete in uneven light, with pores at the top and a shadow at the bottom. `is_cracked`
/// is given places from the photo's middle, with y upwards.
fn photo(is_cracked: impl Fn(f64, f64) -> bool) -> Grey {
    let mut random = random::seeded(1);
    let pores: Vec<Pore> = (0..6)
        .map(|i| Pore { x: 15.0 + 60.0 * f64::from(i), y: 12.0, radius: random.random_range(1.0..7.0) })
        .collect();
    let middle = f64::from(SIDE / 2);

    let mut values = Vec::new();
    for y in (0..SIDE).map(f64::from) {
        for x in (0..SIDE).map(f64::from) {
            let is_in_pore = pores.iter().any(|pore| (x - pore.x).hypot(y - pore.y) < pore.radius);
            let dark_share =
                if is_in_pore { 1.0 } else { cracked_share(&is_cracked, x - middle, middle - y) };
            let light = (190.0 - 0.1 * x) * if y > 380.0 { 0.6 } else { 1.0 };
            values.push((light * (1.0 - 0.7 * dark_share) + 6.0 * random::normal(&mut random)) as f32);
        }
    }
    Grey { width: SIDE as usize, height: SIDE as usize, values }
}

/// The share of a pixel that is cracked, from sixteen places in it.
fn cracked_share(is_cracked: impl Fn(f64, f64) -> bool, x: f64, y: f64) -> f64 {
    const OFFSETS: [f64; 4] = [-0.375, -0.125, 0.125, 0.375];
    let places = OFFSETS.into_iter().flat_map(|right| OFFSETS.map(|up| [x + right, y + up]));
    places.filter(|&[x, y]| is_cracked(x, y)).count() as f64 / 16.0
}

struct FoundCrack {
    size: Size,
    direction: f64,
}

fn find_cracks(photo: &Grey) -> Vec<FoundCrack> {
    let map = Detect::default().crack_map(photo, Host::NONE).unwrap();
    let ruler = Ruler { map: &map, photo: Some(photo) };
    let finder = Finder::default();
    let measure =
        |crack| FoundCrack { size: Size::of(crack, finder.gap, ruler), direction: axis::direction(crack) };
    finder.cracks(&map).iter().map(measure).collect()
}

#[track_caller]
fn only_crack(is_cracked: impl Fn(f64, f64) -> bool) -> FoundCrack {
    let mut found = find_cracks(&photo(is_cracked));
    assert_eq!(found.len(), 1);
    found.remove(0)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() < tolerance, "{found} is not within {tolerance} of {expected}");
}

#[test]
fn straight_cracks_of_any_width_and_angle_are_measured() {
    for width in [2.0, 2.6, 3.5, 5.0, 9.0, 20.0] {
        for degrees in [0.0, 17.0, 45.0, 90.0, 112.0_f64] {
            println!("a crack of {width} px at {degrees} degrees");
            let (sin, cos) = degrees.to_radians().sin_cos();
            let FoundCrack { size, direction } = only_crack(|x, y| {
                let along = x * cos + y * sin;
                let across = y * cos - x * sin - 0.3;
                along.abs() < 130.0 && across.abs() < width / 2.0
            });
            assert_near(size.length, 260.0, 0.02 * 260.0);
            assert_near(size.mean_width, width, 0.3);
            assert!(size.max_width < 1.03 * width + 0.6, "{}", size.max_width);
            // The sine treats 0 and 180 degrees as the same direction.
            assert_near((direction - degrees).to_radians().sin(), 0.0, 0.02);
        }
    }
}

#[test]
fn an_arc_has_the_length_of_its_centre_line() {
    let arc = only_crack(|x, y| y > 0.0 && (x.hypot(y) - 120.0).abs() < 3.0).size;
    assert_near(arc.length, 120.0 * PI, 0.02 * 120.0 * PI);
    assert_near(arc.mean_width, 6.0, 0.3);
}

#[test]
fn a_fork_has_the_length_of_both_branches_and_is_no_wider_at_its_junction() {
    let is_on_stem = |x: f64, y: f64| y.abs() < 2.0 && x.abs() < 150.0;
    let is_on_branch = |x: f64, y: f64| x.abs() < 2.0 && (0.0..100.0).contains(&y);
    let fork = only_crack(|x, y| is_on_stem(x, y) || is_on_branch(x, y)).size;
    assert_near(fork.length, 400.0, 0.03 * 400.0);
    assert!(fork.max_width < 5.0, "{}", fork.max_width);
}

#[test]
fn a_wedge_is_widest_at_its_mouth() {
    let wedge = only_crack(|x, y| x.abs() < 150.0 && y.abs() < 4.0 + x / 50.0).size;
    assert_near(wedge.mean_width, 8.0, 0.4);
    assert_near(wedge.max_width, 13.5, 0.8);
    assert!(wedge.widest_place[0] > 320.0);
}

#[test]
fn a_gaping_crack_is_found_in_the_smaller_copy() {
    let gaping = only_crack(|_, y| y.abs() < 35.0).size;
    assert_near(gaping.mean_width, 70.0, 2.0);
    assert_near(gaping.length, 400.0, 20.0);
}

#[test]
fn a_crack_through_the_corners_is_measured_to_its_ends() {
    let diagonal = only_crack(|x, y| (x - y).abs() < 14.0).size;
    assert_near(diagonal.length, 566.0, 0.05 * 566.0);
}

#[test]
fn sound_concrete_has_no_crack() {
    assert!(find_cracks(&photo(|_, _| false)).is_empty());
    assert!(find_cracks(&Grey { width: 3, height: 1, values: vec![0.0; 3] }).is_empty());
}
