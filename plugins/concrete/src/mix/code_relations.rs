//! This file has the relations of the design codes between kinds of strength, all in MPa.
//!
//! They hold for normal-weight concrete, 150 mm cubes and 150 by 300 mm cylinders.

const CLASSES: usize = 14;
/// These are the cylinder strengths of Eurocode 2's classes, C12/15 to C90/105.
const CYLINDERS: [f64; CLASSES] = [12., 16., 20., 25., 30., 35., 40., 45., 50., 55., 60., 70., 80., 90.];
/// These are the cube strengths of the same classes.
const CUBES: [f64; CLASSES] = [15., 20., 25., 30., 37., 45., 50., 55., 60., 67., 75., 85., 95., 105.];
/// In ACI 318, the modulus of rupture is this multiple of the root of the cylinder strength.
const RUPTURE_FACTOR: f64 = 0.62;
/// In Eurocode 2, the mean strength fcm exceeds the characteristic strength fck by this.
pub const MEAN_ABOVE_CHARACTERISTIC: f64 = 8.0;

pub fn cylinder_from_cube(cube: f64) -> f64 {
    between_classes(cube, &CUBES, &CYLINDERS)
}

pub fn cube_from_cylinder(cylinder: f64) -> f64 {
    between_classes(cylinder, &CYLINDERS, &CUBES)
}

pub fn cylinder_from_flexural(flexural: f64) -> f64 {
    (flexural / RUPTURE_FACTOR).powi(2)
}

pub fn flexural_from_cylinder(cylinder: f64) -> f64 {
    RUPTURE_FACTOR * cylinder.sqrt()
}

/// Returns the mean axial tensile strength of Eurocode 2, Table 3.1, whose formula changes above C50/60.
pub fn tensile_from_characteristic(fck: f64) -> f64 {
    match fck {
        ..0.0 => f64::NAN,
        ..=50.0 => 0.30 * fck.powf(2.0 / 3.0),
        _ => 2.12 * (1.0 + (fck + MEAN_ABOVE_CHARACTERISTIC) / 10.0).ln(),
    }
}

/// Whether Eurocode 2's classes cover a cylinder strength.
pub fn is_within_classes(cylinder: f64) -> bool {
    (CYLINDERS[0]..=CYLINDERS[CLASSES - 1]).contains(&cylinder)
}

/// Interpolates between the classes. Beyond them, it uses the ratio of the nearest class.
fn between_classes(strength: f64, from: &[f64; CLASSES], to: &[f64; CLASSES]) -> f64 {
    match from.iter().position(|&class| class >= strength) {
        Some(0) => strength * to[0] / from[0],
        Some(i) => to[i - 1] + (strength - from[i - 1]) * (to[i] - to[i - 1]) / (from[i] - from[i - 1]),
        None => strength * to[CLASSES - 1] / from[CLASSES - 1],
    }
}
