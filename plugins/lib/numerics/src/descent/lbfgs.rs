//! Limited-memory BFGS (Nocedal and Wright, 2006, algorithm 7.4), for a cost that is dear and may be undefined.

use crate::dot;

/// The parameters are logarithms or weights, so a step changes none by more than this.
const LONGEST_STEP: f64 = 1.0;
const MEMORY: usize = 60;

pub struct Stop {
    pub steps: usize,
    /// Two steps in a row that gain less than this end the descent.
    pub worthwhile: f64,
}

fn added(a: &[f64], times: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + times * b).collect()
}

/// The gradient times the inverse Hessian that the `past` steps, each with its change of the gradient, suggest.
fn newton(gradient: &[f64], past: &[[Vec<f64>; 2]]) -> Vec<f64> {
    let (mut direction, mut shares) = (gradient.to_vec(), Vec::new());
    for [step, change] in past.iter().rev() {
        shares.push(dot(step, &direction) / dot(step, change));
        direction = added(&direction, -shares[shares.len() - 1], change);
    }
    let scale = past.last().map_or(1.0, |[step, change]| dot(step, change) / dot(change, change));
    direction.iter_mut().for_each(|x| *x *= scale);
    for ([step, change], share) in past.iter().zip(shares.iter().rev()) {
        direction = added(&direction, share - dot(change, &direction) / dot(step, change), step);
    }
    direction
}

/// `cost` gives its value and its gradient, where it is defined.
/// `proceed` is called before each step, and ends the descent by failing.
pub fn minimise<E>(
    mut at: Vec<f64>,
    mut cost: impl FnMut(&[f64]) -> Option<(f64, Vec<f64>)>,
    stop: Stop,
    proceed: impl Fn() -> Result<(), E>,
) -> Result<Vec<f64>, E> {
    let Some((mut value, mut gradient)) = cost(&at) else { return Ok(at) };
    let (mut past, mut idle) = (Vec::new(), 0);
    for _ in 0..stop.steps {
        proceed()?;
        let direction = newton(&gradient, &past[past.len().saturating_sub(MEMORY)..]);
        let first = (LONGEST_STEP / direction.iter().fold(0.0, |most: f64, x| most.max(x.abs()))).min(1.0);
        let attempt = |shortenings: i32| {
            let length = first * 0.3_f64.powi(shortenings);
            let next = added(&at, -length, &direction);
            let (lower, slopes) = cost(&next)?;
            (lower <= value - 1e-4 * length * dot(&gradient, &direction)).then_some((next, lower, slopes))
        };
        let Some((next, lower, slopes)) = (0..6).find_map(attempt) else { break };
        let [step, change] = [added(&next, -1.0, &at), added(&slopes, -1.0, &gradient)];
        if dot(&step, &change) > 1e-10 {
            past.push([step, change]);
        }
        idle = if value - lower < stop.worthwhile { idle + 1 } else { 0 };
        (at, value, gradient) = (next, lower, slopes);
        if idle == 2 {
            break;
        }
    }
    Ok(at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_bottom_of_rosenbrocks_valley() {
        let cost = |at: &[f64]| {
            let (across, along) = (at[1] - at[0] * at[0], 1.0 - at[0]);
            Some((
                100.0 * across * across + along * along,
                vec![-400.0 * across * at[0] - 2.0 * along, 200.0 * across],
            ))
        };
        let found = minimise(vec![0.0, 0.0], cost, Stop { steps: 200, worthwhile: 0.0 }, || Ok::<(), ()>(()))
            .unwrap();
        assert!(found.iter().all(|x| (x - 1.0).abs() < 1e-3), "{found:?}");
    }
}
