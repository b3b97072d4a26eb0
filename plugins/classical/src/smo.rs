//! Solves the dual of support vector regression, two weights at a time.
//!
//! It minimises `w'Kw / 2 - y'w + epsilon * sum |w|`, with `sum w = 0` and `|w| <= c`. The pair is chosen by
//! second-order information, as in Fan, Chen and Lin (2005).

use std::rc::Rc;

use pozzolan_sdk::prelude::*;

/// It stops where scikit-learn's solver does.
const TOLERANCE: f64 = 1e-3;
const MOST_STEPS: usize = 10_000_000;
/// The kernel's values that are kept: 128 MB.
const MOST_KEPT: usize = 32 << 20;
/// Stands in for the curvature between two equal rows.
const FLATTEST: f64 = 1e-12;

/// The rows of a Gaussian kernel, computed as they are asked for.
struct Kernel {
    features: Vec<Vec<f64>>,
    gamma: f64,
    rows: Vec<Option<Rc<[f32]>>>,
    kept: usize,
}

impl Kernel {
    fn row(&mut self, i: usize) -> Rc<[f32]> {
        if let Some(row) = &self.rows[i] {
            return row.clone();
        }
        // Few rows are in play at a time, so those soon come back.
        if self.kept > MOST_KEPT {
            self.rows.fill(None);
            self.kept = 0;
        }
        let mut squares = vec![0.0; self.rows.len()];
        for values in &self.features {
            let own = values[i];
            squares.iter_mut().zip(values).for_each(|(square, value)| *square += (value - own).powi(2));
        }
        self.kept += squares.len();
        self.rows[i]
            .insert(squares.iter().map(|square| ((-self.gamma * square) as f32).exp()).collect())
            .clone()
    }
}

/// The weight of each row of `z`, and the intercept.
pub fn solve(z: &Matrix, y: &[f64], gamma: f64, c: f64, epsilon: f64, host: Host) -> Result<(Vec<f64>, f64)> {
    let features = (0..z.columns()).map(|column| z.column(column)).collect();
    let mut kernel = Kernel { features, gamma, rows: vec![None; y.len()], kept: 0 };
    // What the tube adds to the slope where a weight rises, and where it falls. Infinity bars the way.
    let tube = |weight: f64| {
        let rising = if weight >= c {
            f64::INFINITY
        } else if weight < 0.0 {
            -epsilon
        } else {
            epsilon
        };
        let falling = if weight <= -c {
            f64::NEG_INFINITY
        } else if weight > 0.0 {
            epsilon
        } else {
            -epsilon
        };
        (rising, falling)
    };
    let (mut weights, mut tubes) = (vec![0.0; y.len()], vec![tube(0.0); y.len()]);
    let mut slopes: Vec<f64> = y.iter().map(|y| -y).collect();
    let mut step = 0;
    loop {
        step += 1;
        let (mut i, mut least, mut most) = (0, f64::INFINITY, f64::NEG_INFINITY);
        for (row, (slope, (rising, falling))) in slopes.iter().zip(&tubes).enumerate() {
            if slope + rising < least {
                (i, least) = (row, slope + rising);
            }
            if slope + falling > most {
                most = slope + falling;
            }
        }
        if step == MOST_STEPS {
            host.warn("`learn.svr` stopped before it had converged; lower `c`");
        }
        if most - least < TOLERANCE || step == MOST_STEPS {
            return Ok((weights, -least.midpoint(most)));
        }
        if step % 1024 == 0 {
            host.proceed()?;
        }

        let of_i = kernel.row(i);
        let (mut j, mut gain, mut length) = (i, 0.0, 0.0);
        for (row, ((slope, (_, falling)), &likeness)) in slopes.iter().zip(&tubes).zip(&*of_i).enumerate() {
            let (gap, curvature) =
                ((slope + falling - least).max(0.0), (2.0 - 2.0 * f64::from(likeness)).max(FLATTEST));
            if gap * gap > gain * curvature {
                (j, gain, length) = (row, gap * gap / curvature, gap / curvature);
            }
        }
        // The slope changes at zero, so a weight stops there too.
        let (top, bottom) = (if weights[i] < 0.0 { 0.0 } else { c }, if weights[j] > 0.0 { 0.0 } else { -c });
        let (rise, fall) = (top - weights[i], weights[j] - bottom);
        let length = length.min(rise).min(fall);
        weights[i] = if length < rise { weights[i] + length } else { top };
        weights[j] = if length < fall { weights[j] - length } else { bottom };
        (tubes[i], tubes[j]) = (tube(weights[i]), tube(weights[j]));
        for ((slope, &up), &down) in slopes.iter_mut().zip(&*of_i).zip(&*kernel.row(j)) {
            *slope += length * (f64::from(up) - f64::from(down));
        }
    }
}
