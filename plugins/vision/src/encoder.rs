//! `learn.encoder`: a convolutional network on strain patches.

use burn::tensor::ops::AvgPoolOptions;
use burn::tensor::{Tensor, activation, module};
use pozzolan_autodiff::on_one_thread;
use pozzolan_fields::patch::Patches;
use pozzolan_sdk::offers::{self, Call, Holding, Trace};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{self as sdk, Scale};

use crate::pass::{Pass, check_sizes};
use crate::schedule::Schedule;
use crate::weights::Weights;

/// The rows that are predicted at once.
const CHUNK: usize = 64;

/// Learns a few latent features of each strain patch with a convolutional network, and predicts the targets from them.
///
/// One feature must be the `patch` of `dic.patches`. It passes through blocks of convolution, SiLU and pooling, and is
/// averaged along x, so that it does not matter where the cracks happen to lie. A dense head takes the latent features
/// together with the other features. Strains are scaled by an inverse hyperbolic sine, since they span decades.
///
/// With a `learner`, the head only serves to train the encoder. That learner is then fitted on the other features and
/// on `latent_1`, `latent_2` and so on, and gives the predictions. All this happens inside each fold.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Encoder {
    /// The filters in each block.
    #[schemars(inner(range(min = 1, max = 256)), length(min = 1, max = 6))]
    filters: Vec<usize>,
    /// The number of latent features.
    #[schemars(range(min = 1, max = 256))]
    latent: usize,
    /// The passes over the training rows.
    #[schemars(range(min = 1, max = 100_000))]
    epochs: usize,
    /// The rows in one step.
    #[schemars(range(min = 1, max = 10_000))]
    batch: usize,
    /// Adam's learning rate at the start. It falls to zero.
    #[schemars(range(min = 0, max = 1))]
    rate: f64,
}

impl Default for Encoder {
    fn default() -> Self {
        Self { filters: vec![6, 12], latent: 4, epochs: 60, batch: 16, rate: 0.01 }
    }
}

/// How rows become the network's inputs.
#[derive(Serialize, Deserialize)]
struct Scaling {
    patch: String,
    shape: [usize; 3],
    /// For each channel, the size at which the sine turns from a line to a logarithm.
    knees: Vec<f32>,
    others: Vec<String>,
    encoder: sdk::Encoder,
    scales: Vec<Scale>,
}

struct Inputs {
    patches: Patches,
    others: Matrix,
}

impl Scaling {
    fn new(features: &Table) -> Result<Self> {
        let mut found =
            features.columns().filter_map(|(column, cells)| Some((column.name, Patches::of(cells)?)));
        let (Some((patch, Patches { shape, values })), None) = (found.next(), found.next()) else {
            return Err(Error::new("exactly one feature must hold a patch in every row")
                .help("join the table of `dic.patches`, and list its `patch` among the `features`"));
        };
        let knee = |channel: usize| {
            let own = values.chunks(shape[1] * shape[2]).skip(channel).step_by(shape[0]).flatten();
            pozzolan_sdk::statistics::median(own.map(|value| f64::from(value.abs()))).max(1e-9) as f32
        };
        let others: Vec<String> =
            features.layout().names().filter(|name| *name != patch).map(String::from).collect();
        let (plain, knees) = (features.select(&others)?, (0..shape[0]).map(knee).collect());
        let encoder = sdk::Encoder::fit(&plain)?;
        Ok(Self {
            scales: Scale::of_columns(&encoder.encode(&plain)?.x),
            patch,
            shape,
            knees,
            others,
            encoder,
        })
    }

    fn apply(&self, rows: &Table) -> Result<Inputs> {
        let patches = Patches::of(rows.array(&self.patch)?).filter(|own| own.shape == self.shape);
        let [channels, height, width] = self.shape;
        let mut patches = patches.ok_or_else(|| {
            Error::new(format!(
                "every row of `{}` must be a patch of {channels} channels and {width} by {height} cells",
                self.patch
            ))
        })?;
        for (channel, knee) in patches.values.chunks_mut(height * width).zip(self.knees.iter().cycle()) {
            channel.iter_mut().for_each(|value| *value = 0.5 * (*value / knee).asinh());
        }
        Ok(Inputs {
            patches,
            others: Scale::apply_all(&self.scales, &self.encoder.encode(&rows.select(&self.others)?)?.x)?,
        })
    }
}

impl Encoder {
    /// The latent features of some rows, and the head's outputs.
    fn forward(
        &self,
        pass: &mut Pass,
        Inputs { patches, others }: &Inputs,
        rows: &[usize],
        outputs: usize,
    ) -> [Tensor<2>; 2] {
        let ([channels, height, width], size) = (patches.shape, patches.shape.iter().product::<usize>());
        let values = rows.iter().flat_map(|row| &patches.values[row * size..][..size]).copied().collect();
        let mut x = pass.tensor(values, [rows.len(), channels, height, width]);
        for &filters in &self.filters {
            x = activation::silu(pass.convolution(x, filters, 3, 1));
            let [.., height, width] = x.dims();
            x = module::avg_pool2d(x, AvgPoolOptions::new([height.min(2), width.min(2)]));
        }
        let latent = pass.dense(x.mean_dim(3).flatten(1, 3), self.latent, 1.0);
        let plain = others.take(rows).values().iter().map(|&value| value as f32).collect();
        let all = match others.columns() {
            0 => latent.clone(),
            count => Tensor::cat(vec![latent.clone(), pass.tensor(plain, [rows.len(), count])], 1),
        };
        let hidden = activation::silu(pass.dense(all, 32, 2.0));
        [latent, pass.dense(hidden, outputs, 0.1)]
    }
}

impl Learner for Encoder {
    const NAME: &str = "learn.encoder";
    const PHRASE: &str = "a convolutional encoder of strain patches, with blocks of {filters} filters and {latent} latent \
         features[, on which {learner} is fitted]";
    const INPUTS: &[Port] =
        &[Port::learner("learner", "What predicts from the latent features, in place of the head.")
            .optional()];
    const EXAMPLE: &str = "uses: learn.encoder\nin: { learner: pinn }\nwith: { latent: 2 }";
    const CITATIONS: &[&str] = &[pozzolan_numerics::descent::ADAM];
    type Fitted = Fitted;

    fn fit(&self, data: &Training, task: &Task) -> Result<Fitted> {
        let (scaling, y) = (Scaling::new(&data.features)?, Matrix::from_table(&data.targets)?);
        let known = |i: usize| y.column(i).into_iter().filter(|own| own.is_finite()).collect::<Vec<_>>();
        let targets: Vec<Scale> = (0..y.columns()).map(|i| Scale::of(&known(i))).collect();
        let (inputs, y) = (scaling.apply(&data.features)?, Scale::apply_all(&targets, &y)?);
        let loss = |pass: &mut Pass, rows: &[usize], _: &mut _| {
            let ([_, outputs], wanted) = (self.forward(pass, &inputs, rows, y.columns()), y.take(rows));
            let each = |of: fn(f64) -> f64| {
                pass.tensor(wanted.values().iter().map(|&own| of(own) as f32).collect(), outputs.dims())
            };
            let errors = (outputs.clone() - each(|own| if own.is_finite() { own } else { 0.0 }))
                * each(|own| f64::from(own.is_finite()));
            (errors.clone() * errors).mean()
        };
        let Self { epochs, batch, rate, .. } = *self;
        let schedule = Schedule { steps: epochs * data.rows().div_ceil(batch), batch, shard: batch, rate };
        let (weights, history) = schedule.train(data.rows(), None, loss, task)?;
        let weights = weights.into();
        let mut fitted = Fitted { settings: self.clone(), scaling, targets, weights, history, inner: None };
        if let Some(learner) = task.optional::<Recipe>("learner")? {
            let features = fitted.with_latent(&data.features, task.host)?;
            fitted.inner = Some(learner.fit(&Training { features, ..data.clone() }, task.seed, task.host)?);
        }
        Ok(fitted)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Fitted {
    settings: Encoder,
    scaling: Scaling,
    targets: Vec<Scale>,
    weights: Weights,
    history: Trace,
    inner: Option<Model>,
}

impl Fitted {
    /// The latent features, or the head's outputs, row after row.
    fn run(&self, rows: &Table, part: usize, host: Host) -> Result<Vec<f32>> {
        check_sizes(&self.settings.filters, 1..=256, 6).and(check_sizes(
            &[self.settings.latent],
            1..=256,
            1,
        ))?;
        check_sizes(&[self.targets.len(), self.scaling.knees.len()], 1..=usize::MAX, 2)?;
        let (inputs, all) = (self.scaling.apply(rows)?, Vec::from_iter(0..rows.rows()));
        let chunk = |rows: &[usize]| {
            host.proceed()?;
            let mut pass = Pass::new(&self.weights);
            let result = self.settings.forward(&mut pass, &inputs, rows, self.targets.len())[part].clone();
            pass.values(result)
        };
        on_one_thread(|| Ok(all.chunks(CHUNK).map(chunk).collect::<Result<Vec<_>>>()?.concat()))
    }

    fn with_latent(&self, rows: &Table, host: Host) -> Result<Table> {
        let (latent, count) = (self.run(rows, 0, host)?, self.settings.latent);
        let column =
            |i: usize| latent.iter().skip(i).step_by(count).map(|&own| f64::from(own)).collect::<Vec<_>>();
        Ok((0..count).fold(rows.select(&self.scaling.others)?, |table, i| {
            table.with(format!("latent_{}", i + 1).as_str(), column(i))
        }))
    }
}

impl Predictor for Fitted {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        if let Some(inner) = &self.inner {
            return inner.predict(&self.with_latent(rows, host)?, host);
        }
        let (outputs, count) = (self.run(rows, 1, host)?, self.targets.len());
        let column = |i: usize| {
            outputs
                .iter()
                .skip(i)
                .step_by(count)
                .map(|&own| self.targets[i].undo(own.into()))
                .collect::<Vec<_>>()
        };
        Ok((0..count).fold(Table::new(rows.rows()), |table, i| table.with(i.to_string().as_str(), column(i))))
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::History>(|()| Ok(vec![vec![self.history.clone()]]))?;
        self.inner.iter().try_for_each(|inner| call.pass::<offers::Choices>(inner, host))
    }
}
