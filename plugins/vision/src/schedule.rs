//! Training by AdamW on shuffled batches, at a rate that rises briefly and then falls to zero along a cosine.

use std::time::Instant;

use burn::tensor::Tensor;
use pozzolan_autodiff::on_one_thread;
use pozzolan_numerics::descent::Adam;
use pozzolan_sdk::offers::Trace;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random, SliceRandom};

use crate::pass::Pass;

const DECAY: f32 = 0.05;
/// The share of the steps over which the rate rises.
const WARMING: f64 = 0.04;
/// The points of the training curve.
const RECORDS: usize = 100;

pub struct Schedule {
    pub steps: usize,
    pub batch: usize,
    /// A batch is cut into pieces of this size, which are worked on side by side. So threads do not change the result.
    pub shard: usize,
    pub rate: f64,
}

impl Schedule {
    /// `loss` gives the mean loss of some of the `count` examples, and may draw their augmentation. Without a `start`,
    /// the weights are drawn.
    pub fn train(
        &self,
        count: usize,
        start: Option<Vec<f32>>,
        loss: impl Fn(&mut Pass, &[usize], &mut Random) -> Tensor<1> + Sync,
        task: &Task,
    ) -> Result<(Vec<f32>, Trace)> {
        let (host, started, mut random) = (task.host, Instant::now(), random::seeded(task.seed));
        let drawn = || {
            on_one_thread(|| {
                Ok(Pass::initial(&mut random, |pass| _ = loss(pass, &[0], &mut random::seeded(0))))
            })
        };
        let mut adam = Adam::new(start.map_or_else(drawn, Ok)?);
        let mut trace = Trace { metric: "training loss".into(), steps: Vec::new(), values: Vec::new() };
        let (mut waiting, mut recent, batch) =
            (Vec::new(), Vec::new(), self.batch.min(count.max(self.shard)));
        for step in 0..self.steps {
            while waiting.len() < batch {
                let mut all = Vec::from_iter(0..count);
                all.shuffle(&mut random);
                waiting.splice(0..0, all);
            }
            let examples = waiting.split_off(waiting.len() - batch);
            let shards: Vec<&[usize]> = examples.chunks(self.shard).collect();
            let shard = |i: usize| {
                let mut pass = Pass::learning(&adam.weights);
                let own = loss(
                    &mut pass,
                    shards[i],
                    &mut random::seeded(random::branch(task.seed, (step * batch + i) as u64)),
                );
                pass.gradient(own.mul_scalar(shards[i].len() as f32 / batch as f32))
            };
            let add = |(value, mut gradient): (f32, Vec<f32>), (more, slopes): (f32, Vec<f32>)| {
                gradient.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope);
                (value + more, gradient)
            };
            let (value, gradient) = host
                .map(shards.len(), |i| on_one_thread(|| shard(i)))?
                .into_iter()
                .reduce(add)
                .unwrap_or_default();
            if !value.is_finite() {
                return Err(
                    Error::new("the training diverged").help(format!("lower `rate`, which is {}", self.rate))
                );
            }
            let done = (step + 1) as f64 / (self.steps + 1) as f64;
            let share = (done / WARMING).min((1.0 + (std::f64::consts::PI * done).cos()) / 2.0);
            adam.step(&gradient, (self.rate * share) as f32, DECAY);
            recent.push(f64::from(value));
            if (step + 1) % self.steps.div_ceil(RECORDS) == 0 {
                trace.steps.push(step as u32 + 1);
                trace.values.push(pozzolan_sdk::statistics::mean(recent.drain(..)));
            }
            let left = started.elapsed().as_secs_f64() * (1.0 - done) / done;
            let left = if left < 90.0 { format!("{left:.0} s") } else { format!("{:.0} min", left / 60.0) };
            let shown = trace.values.last().copied().unwrap_or(value.into());
            host.progress(step + 1, self.steps, &format!("steps, loss {shown:.3}, {left} left"))?;
        }
        Ok((adam.weights, trace))
    }
}
