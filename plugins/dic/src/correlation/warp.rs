//! A warp is the affine motion of a subset from the reference image to a deformed one. It can shift, stretch,
//! shear and turn the subset.

use pozzolan_fields::Plane;

/// No speckle pattern can be recognised once a displacement changes this much from one pixel to the next, so
/// a search that gets there has gone astray. It was chosen by trial: a smaller limit gives up sooner, and
/// loses more of the subsets that are strongly strained or turned.
const STEEPEST_SLOPE: f64 = 0.7;

/// The displacements along x and along y, each as a plane about the subset's centre.
#[derive(Clone, Copy)]
pub struct Warp {
    pub u: Plane,
    pub v: Plane,
}

impl Warp {
    /// A motion with no change of shape.
    pub fn translation([u, v]: [f64; 2]) -> Self {
        Self { u: Plane { value: u, ..Plane::default() }, v: Plane { value: v, ..Plane::default() } }
    }

    /// The warp with these parameters: the value and the two slopes of u, and then those of v.
    pub fn from_parameters([u, ux, uy, v, vx, vy]: [f64; 6]) -> Self {
        Self {
            u: Plane { value: u, slope_x: ux, slope_y: uy },
            v: Plane { value: v, slope_x: vx, slope_y: vy },
        }
    }

    /// The displacement at an offset from the centre.
    #[inline(always)]
    pub fn at(&self, offset: [f64; 2]) -> [f64; 2] {
        [self.u.at(offset), self.v.at(offset)]
    }

    /// The same motion, about a centre at that offset from this one's.
    pub fn about(&self, offset: [f64; 2]) -> Self {
        let [u, v] = self.at(offset);
        Self { u: Plane { value: u, ..self.u }, v: Plane { value: v, ..self.v } }
    }

    /// The motion that first undoes `step`, and then does this one. This is the update of the
    /// inverse-compositional method.
    pub fn after_inverse_of(&self, step: &Self) -> Self {
        // The inverse of the step's deformation gradient is the matrix [[a, b], [c, d]].
        let determinant = (1.0 + step.u.slope_x) * (1.0 + step.v.slope_y) - step.u.slope_y * step.v.slope_x;
        let a = (1.0 + step.v.slope_y) / determinant;
        let b = -step.u.slope_y / determinant;
        let c = -step.v.slope_x / determinant;
        let d = (1.0 + step.u.slope_x) / determinant;

        let compose = |coordinate: Plane| {
            let slope_x = coordinate.slope_x * a + coordinate.slope_y * c;
            let slope_y = coordinate.slope_x * b + coordinate.slope_y * d;
            Plane {
                value: coordinate.value - slope_x * step.u.value - slope_y * step.v.value,
                slope_x,
                slope_y,
            }
        };
        // It is the deformed coordinates x + u and y + v that compose, and not the displacements.
        let x = compose(Plane { slope_x: 1.0 + self.u.slope_x, ..self.u });
        let y = compose(Plane { slope_y: 1.0 + self.v.slope_y, ..self.v });
        Self { u: Plane { slope_x: x.slope_x - 1.0, ..x }, v: Plane { slope_y: y.slope_y - 1.0, ..y } }
    }

    /// The root mean square of the displacements, in a subset that reaches `half` pixels from its centre.
    pub fn root_mean_square(&self, half: f64) -> f64 {
        let mean_square = |Plane { value, slope_x, slope_y }: Plane| {
            value * value + (slope_x * slope_x + slope_y * slope_y) * half * half / 3.0
        };
        (mean_square(self.u) + mean_square(self.v)).sqrt()
    }

    pub fn is_plausible(&self) -> bool {
        [self.u, self.v].iter().all(|plane| {
            plane.value.is_finite()
                && plane.slope_x.abs() < STEEPEST_SLOPE
                && plane.slope_y.abs() < STEEPEST_SLOPE
        })
    }
}
