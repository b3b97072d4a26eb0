//! Limited-memory BFGS (Nocedal and Wright, 2006, algorithm 7.4), for a cost that is expensive and may be
//! undefined in places.
//!
//! It estimates the cost's curvature from how the gradient changed over the latest steps. A step that does
//! not lower the cost enough, or ends where that is undefined, is shortened and tried again.

use crate::dot;

/// The parameters are logarithms or weights, so a step changes none by more than this.
const LONGEST_STEP: f64 = 1.0;
/// The number of past steps that give the curvature. It was chosen by trial: with more, a step takes longer
/// to work out, and fewer steps are needed.
const MEMORY: usize = 60;
/// A step must gain this share of what the gradient promises (the Armijo condition).
const SUFFICIENT_DECREASE: f64 = 1e-4;
// A step that fails is shortened by this factor, and is tried this often in all. Both were chosen by trial:
// gentler shortening or more attempts give up later, and cost more evaluations.
const SHORTENING: f64 = 0.3;
const ATTEMPTS: i32 = 6;
/// A step along which the cost curves upwards by less than this is not remembered. It could turn the next
/// direction uphill.
const LEAST_CURVATURE: f64 = 1e-10;

/// When the descent ends.
pub struct Stop {
    /// It takes at most this many steps.
    pub steps: usize,
    /// Two steps in a row that gain less than this end the descent.
    pub least_improvement: f64,
}

/// Some parameters, with the cost and its gradient there.
struct Point {
    parameters: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

/// How one step changed the parameters and the gradient.
struct PastStep {
    step: Vec<f64>,
    gradient_change: Vec<f64>,
}

impl PastStep {
    fn curvature(&self) -> f64 {
        dot(&self.step, &self.gradient_change)
    }
}

/// Descends from `start`, and returns the best parameters. That is `start` itself if the cost is undefined
/// there.
///
/// `cost` gives its value and its gradient, where it is defined. `proceed` is called before each step, and
/// ends the descent by failing.
pub fn minimise<E>(
    start: Vec<f64>,
    mut cost: impl FnMut(&[f64]) -> Option<(f64, Vec<f64>)>,
    stop: Stop,
    proceed: impl Fn() -> Result<(), E>,
) -> Result<Vec<f64>, E> {
    let Some((value, gradient)) = cost(&start) else { return Ok(start) };
    let mut current = Point { parameters: start, cost: value, gradient };
    let mut past = Vec::new();
    let mut idle_steps = 0;
    for _ in 0..stop.steps {
        proceed()?;
        let uphill = newton_direction(&current.gradient, &past[past.len().saturating_sub(MEMORY)..]);
        let Some(next) = line_search(&current, &uphill, &mut cost) else { break };

        let latest = PastStep {
            step: add_scaled(&next.parameters, -1.0, &current.parameters),
            gradient_change: add_scaled(&next.gradient, -1.0, &current.gradient),
        };
        if latest.curvature() > LEAST_CURVATURE {
            past.push(latest);
        }
        idle_steps = if current.cost - next.cost < stop.least_improvement { idle_steps + 1 } else { 0 };
        current = next;
        if idle_steps == 2 {
            break;
        }
    }
    Ok(current.parameters)
}

/// The gradient times the inverse Hessian that the past steps suggest, by the two-loop recursion.
fn newton_direction(gradient: &[f64], past: &[PastStep]) -> Vec<f64> {
    let mut direction = gradient.to_vec();
    let mut alphas = Vec::new();
    for earlier in past.iter().rev() {
        let alpha = dot(&earlier.step, &direction) / earlier.curvature();
        direction = add_scaled(&direction, -alpha, &earlier.gradient_change);
        alphas.push(alpha);
    }
    if let Some(latest) = past.last() {
        let scale = latest.curvature() / dot(&latest.gradient_change, &latest.gradient_change);
        for component in &mut direction {
            *component *= scale;
        }
    }
    for (earlier, alpha) in past.iter().zip(alphas.iter().rev()) {
        let beta = dot(&earlier.gradient_change, &direction) / earlier.curvature();
        direction = add_scaled(&direction, alpha - beta, &earlier.step);
    }
    direction
}

/// Steps against the `uphill` direction, by less and less, until the cost has fallen enough.
fn line_search(
    from: &Point,
    uphill: &[f64],
    cost: &mut impl FnMut(&[f64]) -> Option<(f64, Vec<f64>)>,
) -> Option<Point> {
    let largest_component = uphill.iter().map(|component| component.abs()).fold(0.0, f64::max);
    let full_length = (LONGEST_STEP / largest_component).min(1.0);
    let slope = dot(&from.gradient, uphill);
    // The compiler rounds a power of constants otherwise than the running program does. The base is hidden
    // from it, so that the path of the descent does not depend on how far this was optimised.
    let shortening = std::hint::black_box(SHORTENING);
    for attempt in 0..ATTEMPTS {
        let length = full_length * shortening.powi(attempt);
        let parameters = add_scaled(&from.parameters, -length, uphill);
        if let Some((value, gradient)) = cost(&parameters)
            && value <= from.cost - SUFFICIENT_DECREASE * length * slope
        {
            return Some(Point { parameters, cost: value, gradient });
        }
    }
    None
}

/// Gives `base + factor * other`.
fn add_scaled(base: &[f64], factor: f64, other: &[f64]) -> Vec<f64> {
    base.iter().zip(other).map(|(base, other)| base + factor * other).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_bottom_of_rosenbrocks_valley() {
        let cost = |point: &[f64]| {
            let across = point[1] - point[0] * point[0];
            let along = 1.0 - point[0];
            let gradient = vec![-400.0 * across * point[0] - 2.0 * along, 200.0 * across];
            Some((100.0 * across * across + along * along, gradient))
        };
        let stop = Stop { steps: 200, least_improvement: 0.0 };
        let found = minimise(vec![0.0, 0.0], cost, stop, || Ok::<(), ()>(())).unwrap();
        assert!(found.iter().all(|x| (x - 1.0).abs() < 1e-3), "{found:?}");
    }
}
