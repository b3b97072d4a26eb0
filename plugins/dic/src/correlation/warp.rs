//! An affine motion of a subset.

/// For u and for v: the displacement of the centre, and its slopes along x and y.
#[derive(Clone, Copy, Default)]
pub struct Warp(pub [[f64; 3]; 2]);

impl Warp {
    pub fn shift([u, v]: [f64; 2]) -> Self {
        Self([[u, 0.0, 0.0], [v, 0.0, 0.0]])
    }

    /// The displacement at an offset from the centre.
    #[inline(always)]
    pub fn at(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [u, v] = self.0;
        [u[0] + u[1] * x + u[2] * y, v[0] + v[1] * x + v[2] * y]
    }

    /// The same motion, about another centre.
    pub fn about(&self, offset: [f64; 2]) -> Self {
        let ([u, v], [own_u, own_v]) = (self.0, self.at(offset));
        Self([[own_u, u[1], u[2]], [own_v, v[1], v[2]]])
    }

    /// This after the inverse of `step`.
    pub fn without(&self, step: &Self) -> Self {
        let [[u, ux, uy], [v, vx, vy]] = step.0;
        let determinant = (1.0 + ux) * (1.0 + vy) - uy * vx;
        let [a, b, c, d] = [1.0 + vy, -uy, -vx, 1.0 + ux].map(|entry| entry / determinant);
        let row = |shift: f64, x: f64, y: f64| {
            let (x, y) = (x * a + y * c, x * b + y * d);
            [shift - x * u - y * v, x, y]
        };
        let [own_u, own_v] = self.0;
        let ([u, ux, uy], [v, vx, vy]) =
            (row(own_u[0], 1.0 + own_u[1], own_u[2]), row(own_v[0], own_v[1], 1.0 + own_v[2]));
        Self([[u, ux - 1.0, uy], [v, vx, vy - 1.0]])
    }

    /// The root mean square of the displacements in a subset.
    pub fn size(&self, half: f64) -> f64 {
        self.0
            .iter()
            .map(|[shift, x, y]| shift * shift + (x * x + y * y) * half * half / 3.0)
            .sum::<f64>()
            .sqrt()
    }

    /// No speckle pattern survives more.
    pub fn is_plausible(&self) -> bool {
        self.0.iter().all(|[shift, x, y]| shift.is_finite() && x.abs() < 0.7 && y.abs() < 0.7)
    }
}
