//! Training by AdamW on shuffled batches, at a rate that falls to zero along a cosine.

use burn::tensor::Tensor;
use pozzolan_descent::Adam;
use pozzolan_sdk::offers::Trace;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, SliceRandom};

use crate::pass::{Pass, alone};
use crate::weights::Weights;

const DECAY: f32 = 0.05;

pub struct Schedule {
    pub epochs: usize,
    pub batch: usize,
    pub rate: f64,
}

impl Schedule {
    /// `loss` gives the mean loss of some of the `count` examples, and may draw their augmentation.
    pub fn train(
        &self,
        count: usize,
        loss: impl Fn(&mut Pass, &[usize], &mut Random) -> Tensor<1> + Sync,
        task: &Task,
    ) -> Result<(Weights, Trace)> {
        alone(|| {
            let mut random = random::seeded(task.seed);
            let mut adam =
                Adam::new(Pass::initial(&mut random, |pass| _ = loss(pass, &[0], &mut random::seeded(0))));
            let mut trace = Trace { metric: "training loss".into(), steps: Vec::new(), values: Vec::new() };
            // Even batches, since a last one of two examples would jolt the weights.
            let (mut order, batches) = (Vec::from_iter(0..count), count.div_ceil(self.batch));
            for epoch in 0..self.epochs {
                order.shuffle(&mut random);
                let mut sum = 0.0;
                for (i, examples) in order.chunks(count.div_ceil(batches)).enumerate() {
                    task.host.proceed()?;
                    let mut pass = Pass::learning(&adam.weights);
                    let own = loss(&mut pass, examples, &mut random);
                    let (value, gradient) = pass.gradient(own)?;
                    if !value.is_finite() {
                        return Err(Error::new("the training diverged")
                            .help(format!("lower `rate`, which is {}", self.rate)));
                    }
                    let done = (epoch * batches + i) as f64 / (self.epochs * batches) as f64;
                    adam.step(
                        &gradient,
                        (self.rate * (1.0 + (std::f64::consts::PI * done).cos()) / 2.0) as f32,
                        DECAY,
                    );
                    sum += f64::from(value) * examples.len() as f64;
                }
                trace.steps.push(epoch as u32 + 1);
                trace.values.push(sum / count as f64);
            }
            Ok((Weights(adam.weights), trace))
        })
    }
}
