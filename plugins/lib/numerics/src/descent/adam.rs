//! AdamW, for gradients that come in noisy batches.

/// A longer gradient is shortened to this.
const LONGEST_GRADIENT: f32 = 5.0;

pub const ADAM: &str = "Loshchilov and Hutter (2019). Decoupled weight decay regularization. International Conference on \
                        Learning Representations.";

/// The running means of the gradient and of its square (Kingma and Ba, 2015), and of the weights themselves.
pub struct Adam {
    pub weights: Vec<f32>,
    moments: [Vec<f32>; 2],
    /// It trembles less than the weights do, and is what is judged and kept.
    pub average: Vec<f32>,
    steps: i32,
}

impl Adam {
    pub fn new(weights: Vec<f32>) -> Self {
        Self {
            moments: [(); 2].map(|()| vec![0.0; weights.len()]),
            average: weights.clone(),
            weights,
            steps: 0,
        }
    }

    /// It takes `decay` times `rate` of each weight off.
    pub fn step(&mut self, gradient: &[f32], rate: f32, decay: f32) {
        self.steps = self.steps.saturating_add(1);
        // Separate sums do not wait on each other.
        let mut sums = [0.0_f32; 16];
        for slopes in gradient.chunks(16) {
            sums.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope * slope);
        }
        let shortening = (LONGEST_GRADIENT / sums.iter().sum::<f32>().sqrt()).min(1.0);
        let [first, second] = [0.9_f32, 0.999].map(|memory| 1.0 - memory.powi(self.steps));
        let share = (10.0 / (self.steps as f32 + 10.0)).max(0.02);
        let [means, squares] = &mut self.moments;
        let each =
            self.weights.iter_mut().zip(means.iter_mut().zip(squares)).zip(&mut self.average).zip(gradient);
        for (((weight, (mean, square)), average), slope) in each {
            let slope = slope * shortening;
            // The tiny terms keep a dead unit's numbers clear of the slow subnormal ones.
            (*mean, *square) =
                (0.9 * *mean + 0.1 * slope + 1e-20, 0.999 * *square + 0.001 * slope * slope + 1e-30);
            *weight -= rate * (*mean / first / ((*square / second).sqrt() + 1e-8) + decay * *weight);
            *average += share * (*weight - *average);
        }
    }
}
