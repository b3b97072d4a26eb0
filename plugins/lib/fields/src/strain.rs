//! Plane strains, as `[exx, eyy, exy]` with the tensor shear.

use pozzolan_sdk::prelude::*;

use crate::Plane;

pub const NAMES: [&str; 6] = ["exx", "eyy", "exy", "e1", "e2", "equivalent"];

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tensor {
    /// Green-Lagrange strain, which a rotation does not change.
    #[default]
    Lagrange,
    /// The displacements' slopes alone, which hold for small rotations.
    Small,
}

impl Tensor {
    /// The strain where the two displacements have these planes.
    pub fn of(self, [[_, ux, uy], [_, vx, vy]]: [Plane; 2]) -> [f64; 3] {
        let half = if self == Self::Lagrange { 0.5 } else { 0.0 };
        [
            ux + half * (ux * ux + vx * vx),
            vy + half * (uy * uy + vy * vy),
            0.5 * (uy + vx) + half * (ux * uy + vx * vy),
        ]
    }
}

/// A value for each of [`NAMES`]. The equivalent strain is von Mises's, at constant volume.
pub fn completed([exx, eyy, exy]: [f64; 3]) -> [f64; 6] {
    let (middle, radius) = (exx.midpoint(eyy), (0.5 * (exx - eyy)).hypot(exy));
    let (e1, e2) = (middle + radius, middle - radius);
    [exx, eyy, exy, e1, e2, (4.0 / 3.0 * (e1 * e1 + e1 * e2 + e2 * e2)).sqrt()]
}

/// The table with a column for each of [`NAMES`].
pub fn added(table: Table, strains: &[[f64; 3]]) -> Table {
    let all: Vec<[f64; 6]> = strains.iter().copied().map(completed).collect();
    NAMES.iter().enumerate().fold(table, |table, (i, name)| {
        table.with(Column::ratio(*name), all.iter().map(|own| own[i]).collect::<Vec<_>>())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rotation_is_no_strain_and_a_plain_stretch_is_its_own_equivalent() {
        let (sin, cos) = 0.3_f64.sin_cos();
        assert!(
            Tensor::Lagrange
                .of([[0.0, cos - 1.0, -sin], [0.0, sin, cos - 1.0]])
                .iter()
                .all(|own| own.abs() < 1e-15)
        );
        assert!((completed([0.02, -0.01, 0.0])[5] - 0.02).abs() < 1e-15);
        assert_eq!(completed([0.0, 0.0, 0.01])[3..5], [0.01, -0.01]);
    }
}
