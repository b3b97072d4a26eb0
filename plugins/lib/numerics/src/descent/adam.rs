//! AdamW, for gradients that come in noisy batches.
//!
//! Each weight moves by the running mean of its derivative, over the root of the running mean of that
//! derivative's square (Kingma and Ba, 2015). So the size of a step does not depend on the scale of the loss.

/// The citation for learners that train by [`Adam`].
pub const ADAM_CITATION: &str = "Loshchilov and Hutter (2019). Decoupled weight decay regularization. International \
                        Conference on Learning Representations.";

/// A longer gradient is shortened to this, so that one odd batch cannot throw the weights far. It was chosen
/// by trial: a smaller one also shortens the gradients of ordinary batches.
const LONGEST_GRADIENT: f32 = 5.0;

// These are Kingma and Ba's values. A running mean keeps the first share of itself at each step, and takes
// the second from the new value. Both are written out, since `1.0 - 0.9` is not 0.1 in single precision.
const MEAN_KEPT: f32 = 0.9;
const MEAN_NEW: f32 = 0.1;
const SQUARE_KEPT: f32 = 0.999;
const SQUARE_NEW: f32 = 0.001;
const EPSILON: f32 = 1e-8;

// The average of the weights follows them closely for about this many steps, and ever more slowly after that,
// down to the least share of each new step. Both were chosen by trial: a slower average is steadier, and lags
// further behind.
const AVERAGE_WARM_UP: f32 = 10.0;
const LEAST_AVERAGE_SHARE: f32 = 0.02;

/// The weights that are being trained, and the state of their descent.
pub struct Adam {
    pub weights: Vec<f32>,
    /// A running mean of the weights. It trembles less than they do, so a caller may score and keep it
    /// instead.
    pub average: Vec<f32>,
    /// The running mean of each weight's derivative.
    means: Vec<f32>,
    /// The running mean of its square.
    squares: Vec<f32>,
    steps: i32,
}

impl Adam {
    pub fn new(weights: Vec<f32>) -> Self {
        Self {
            average: weights.clone(),
            means: vec![0.0; weights.len()],
            squares: vec![0.0; weights.len()],
            weights,
            steps: 0,
        }
    }

    /// Takes a step down the gradient, and takes the share `decay` times `rate` off each weight.
    pub fn step(&mut self, gradient: &[f32], rate: f32, decay: f32) {
        self.steps = self.steps.saturating_add(1);
        let shortening = (LONGEST_GRADIENT / length(gradient)).min(1.0);
        // The running means start at zero, and would be too small at first without these divisors.
        let mean_correction = 1.0 - MEAN_KEPT.powi(self.steps);
        let square_correction = 1.0 - SQUARE_KEPT.powi(self.steps);
        let average_share =
            (AVERAGE_WARM_UP / (self.steps as f32 + AVERAGE_WARM_UP)).max(LEAST_AVERAGE_SHARE);

        let moments = self.means.iter_mut().zip(&mut self.squares);
        let by_weight = self.weights.iter_mut().zip(moments).zip(&mut self.average).zip(gradient);
        for (((weight, (mean, square)), average), derivative) in by_weight {
            let derivative = derivative * shortening;
            // The tiny terms keep a dead unit's numbers clear of the slow subnormal ones.
            *mean = MEAN_KEPT * *mean + MEAN_NEW * derivative + 1e-20;
            *square = SQUARE_KEPT * *square + SQUARE_NEW * derivative * derivative + 1e-30;
            let direction = *mean / mean_correction / ((*square / square_correction).sqrt() + EPSILON);
            *weight -= rate * (direction + decay * *weight);
            *average += average_share * (*weight - *average);
        }
    }
}

/// The Euclidean length. It keeps several sums, since those do not wait on each other.
fn length(vector: &[f32]) -> f32 {
    let mut sums = [0.0_f32; 16];
    for chunk in vector.chunks(sums.len()) {
        for (sum, value) in sums.iter_mut().zip(chunk) {
            *sum += value * value;
        }
    }
    sums.iter().sum::<f32>().sqrt()
}
