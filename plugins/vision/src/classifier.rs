//! `learn.image_classifier`: a class for each photo.

use burn::tensor::{Tensor, activation};
use pozzolan_autodiff::on_one_thread;
use pozzolan_sdk::offers::{self, Call, Classes, Holding, Trace};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};
use pozzolan_sdk::{Scale, names};

use crate::augment::{self, View};
use crate::backbone::{self, Backbone};
use crate::heat::{self, Heat};
use crate::pass::{Pass, check_sizes};
use crate::photos::{self, Photo};
use crate::resnet;
use crate::schedule::Schedule;
use crate::weights::Weights;

const MOST_CLASSES: usize = 1000;
/// However few the photos, training takes this many steps for each epoch.
const FEWEST_STEPS: usize = 10;

/// Trains a convolutional network to give each photo one of any number of classes, by softmax.
///
/// The feature is a photo, and the target its label, such as a `{label}` in the path of `image.read`. Each photo is
/// squeezed into a square. `model.predict` gives the class and its probability, and `explain.gradcam` shows why.
///
/// The small network trains from scratch, on photos that are flipped, turned, scaled, shifted and relit at random.
/// ResNet-18 starts from ImageNet, and only its last layer is trained, on the photos as they are. Its weights (45 MB) are
/// downloaded from Hugging Face once, and are saved with the model.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Classifier {
    /// The network.
    network: Network,
    /// For ResNet-18: a folder with timm's `model.safetensors`, or that file, in place of the download.
    weights: Option<FilePath>,
    /// For the small network: the filters of each convolution, rounded up to multiples of 8. All but the last two are
    /// followed by pooling.
    #[schemars(inner(range(min = 1, max = 512)), length(min = 1, max = 10))]
    filters: Vec<usize>,
    /// The side of the square in pixels. The default is 128 for the small network, and 224 for ResNet-18.
    #[schemars(range(min = 32, max = 1024))]
    size: Option<usize>,
    /// The passes over the photos.
    #[schemars(range(min = 1, max = 10_000))]
    epochs: usize,
    /// The photos in one step.
    #[schemars(range(min = 1, max = 1024))]
    batch: usize,
    /// Adam's greatest learning rate.
    #[schemars(range(min = 0, max = 1))]
    rate: f64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Network {
    /// A few convolutions, from scratch.
    Small,
    /// timm's `resnet18.a1_in1k`.
    Resnet18,
}

impl Default for Classifier {
    fn default() -> Self {
        Self {
            network: Network::Small,
            weights: None,
            filters: vec![8, 16, 32, 48, 48],
            size: None,
            epochs: 12,
            batch: 32,
            rate: 0.003,
        }
    }
}

/// The cross-entropy of these rows' logits.
fn loss(pass: &Pass, logits: Tensor<2>, rows: &[usize], truths: &[usize]) -> Tensor<1> {
    let shape @ [_, classes] = logits.dims();
    let wanted = rows.iter().flat_map(|&row| (0..classes).map(move |class| f32::from(class == truths[row])));
    (activation::log_softmax(logits, 1) * pass.tensor(wanted.collect(), shape))
        .sum()
        .div_scalar(-(rows.len() as f32))
}

impl Classifier {
    fn schedule(&self, count: usize, shard: usize) -> Schedule {
        Schedule {
            steps: self.epochs * count.div_ceil(self.batch).max(FEWEST_STEPS),
            batch: self.batch,
            shard,
            rate: self.rate,
        }
    }

    fn train_whole(
        &self,
        model: &Fitted,
        files: &[&[u8]],
        truths: &[usize],
        task: &Task,
    ) -> Result<(Vec<f32>, Trace)> {
        let Fitted { backbone, size, classes, .. } = model;
        photos::check_memory(3 * size * size * files.len())?;
        let photos = task.host.map(files.len(), |i| Photo::decode(files[i], Some(*size)))?;
        let loss = |pass: &mut Pass, rows: &[usize], random: &mut Random| {
            let drawn = |&row: &usize| {
                let corner = [0; 2].map(|_| random.random_range(-(*size as i32) / 16..=*size as i32 / 16));
                let mut values = backbone.standardised(
                    View::drawn(corner, *size, 1.15, random).of(&photos[row].pixels),
                    &photos[row],
                );
                augment::relight(&mut values, random);
                values
            };
            let means = backbone::means(backbone.maps(pass, rows.iter().flat_map(drawn).collect(), *size));
            let logits = backbone::head(pass, means, classes.len());
            loss(pass, logits, rows, truths)
        };
        self.schedule(files.len(), 8).train(files.len(), None, loss, task)
    }

    /// The head is trained on standardised means, and that scaling then goes into its weights.
    fn train_head(
        &self,
        model: &Fitted,
        files: &[&[u8]],
        truths: &[usize],
        task: &Task,
    ) -> Result<(Vec<f32>, Trace)> {
        let (mut weights, channels, classes) = (
            resnet::weights(self.weights.as_ref(), task.host)?,
            model.backbone.channels(),
            model.classes.len(),
        );
        let mut means = Vec::new();
        for (done, files) in files.chunks(64).enumerate().map(|(i, own)| (64 * i, own)) {
            task.host.progress(done, truths.len(), "photos")?;
            means.extend(
                task.host
                    .map(files.len(), |i| model.look(&weights, files[i], |_, means| means))?
                    .concat()
                    .into_iter()
                    .map(f64::from),
            );
        }
        let means = Matrix::new(files.len(), channels, means);
        let scales = Scale::of_columns(&means);
        // A channel that is nearly always dark would otherwise be blown up.
        let floor = 0.3 * scales.iter().map(|own| own.deviation).sum::<f64>() / channels as f64 + 1e-9;
        let scales: Vec<Scale> =
            scales.into_iter().map(|own| Scale { deviation: own.deviation.max(floor), ..own }).collect();
        let z = Scale::apply_all(&scales, &means)?;
        let loss = |pass: &mut Pass, rows: &[usize], _: &mut Random| {
            let means = pass.tensor(
                z.take(rows).values().iter().map(|&own| own as f32).collect(),
                [rows.len(), channels],
            );
            let logits = backbone::head(pass, means, classes);
            loss(pass, logits, rows, truths)
        };
        let (mut head, trace) =
            self.schedule(files.len(), self.batch).train(files.len(), None, loss, task)?;
        let (factors, biases) = head.split_at_mut(channels * classes);
        for (factors, scale) in factors.chunks_mut(classes).zip(&scales) {
            for (factor, bias) in factors.iter_mut().zip(&mut *biases) {
                *factor /= scale.deviation as f32;
                *bias -= *factor * scale.mean as f32;
            }
        }
        weights.extend(head);
        Ok((weights, trace))
    }
}

impl Learner for Classifier {
    const NAME: &str = "learn.image_classifier";
    const PHRASE: &str = "a convolutional classifier ({network}[{network=resnet18}, pretrained on ImageNet{@He}]), \
        trained by Adam{@Loshchilov} for {epochs} epochs";
    const EXAMPLE: &str = "uses: learn.image_classifier\nwith: { network: resnet18, size: 160 }";
    const CITATIONS: &[&str] = &[
        "He, Zhang, Ren and Sun (2016). Deep residual learning for image recognition. IEEE Conference on Computer \
         Vision and Pattern Recognition, 770-778.",
        pozzolan_numerics::descent::ADAM,
    ];
    const TARGETS: &[TargetKind] = &[TargetKind::Class];
    type Fitted = Fitted;

    fn fit(&self, data: &Training, task: &Task) -> Result<Fitted> {
        let (files, target) =
            (photos::files(&data.features)?, photos::target(&data.targets, ColumnKind::Text)?);
        let labels: Vec<String> =
            data.targets.texts(&target)?.into_iter().map(Option::unwrap_or_default).collect();
        let classes = Vec::from_iter(labels.iter().cloned().collect::<std::collections::BTreeSet<_>>());
        match classes.len() {
            ..=1 => bail!(
                "there is only one class to learn from, {}: `{target}` needs two or more",
                names::list(&classes)
            ),
            count if count > MOST_CLASSES => {
                bail!("`{target}` has {count} classes, and the limit is {MOST_CLASSES}")
            }
            _ => {}
        }
        let mut spellings = std::collections::HashMap::new();
        if let Some((one, other)) =
            classes.iter().find_map(|own| Some((spellings.insert(own.to_lowercase(), own)?, own)))
        {
            bail!("the classes `{one}` and `{other}` differ only in case: spell them alike");
        }
        let truths: Vec<usize> =
            labels.iter().map(|label| classes.partition_point(|own| own < label)).collect();
        let (backbone, size) = match self.network {
            Network::Small => (Backbone::Small(self.filters.clone()), 128),
            Network::Resnet18 => (Backbone::Resnet18, 224),
        };
        let model = Fitted {
            backbone,
            size: self.size.unwrap_or(size),
            classes,
            weights: Vec::new().into(),
            history: None,
        };
        let train = if self.network == Network::Small { Self::train_whole } else { Self::train_head };
        let (weights, history) = train(self, &model, &files, &truths, task)?;
        Ok(Fitted { weights: weights.into(), history: Some(history), ..model })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Fitted {
    pub backbone: Backbone,
    pub size: usize,
    pub classes: Vec<String>,
    pub weights: Weights,
    pub history: Option<Trace>,
}

impl Fitted {
    /// What `rest` makes of the means of one photo's maps.
    fn look(
        &self,
        weights: &[f32],
        file: &[u8],
        rest: impl FnOnce(&mut Pass, Tensor<2>) -> Tensor<2> + Send,
    ) -> Result<Vec<f32>> {
        let photo = Photo::decode(file, Some(self.size))?;
        on_one_thread(|| {
            let (mut pass, values) =
                (Pass::new(weights), photo.pixels.iter().map(|&value| f32::from(value)).collect());
            let means = backbone::means(self.backbone.maps(
                &mut pass,
                self.backbone.standardised(values, &photo),
                self.size,
            ));
            let result = rest(&mut pass, means);
            pass.values(result)
        })
    }

    fn check(&self) -> Result<()> {
        if let Backbone::Small(filters) = &self.backbone {
            check_sizes(filters, 1..=512, 10)?;
        }
        check_sizes(&[self.size], 32..=1024, 1).and(check_sizes(&[self.classes.len()], 1..=usize::MAX, 1))
    }

    fn probabilities(&self, rows: &Table, host: Host) -> Result<Classes> {
        self.check()?;
        let (files, count) = (photos::files(rows)?, self.classes.len());
        let own = |i: usize| {
            self.look(&self.weights, files[i], |pass, means| {
                activation::softmax(backbone::head(pass, means, count), 1)
            })
        };
        let values = host.map(files.len(), own)?.concat().into_iter().map(f64::from).collect();
        Ok(Classes { names: self.classes.clone(), probabilities: Matrix::new(files.len(), count, values) })
    }
}

impl Predictor for Fitted {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.probabilities(rows, host)?.likeliest().select(["class"])
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Assess>(|rows| Ok(self.probabilities(&rows, host)?.likeliest()))?;
        call.answer::<offers::Probabilities>(|rows| self.probabilities(&rows, host))?;
        call.answer::<offers::History>(|()| Ok(vec![Vec::from_iter(self.history.clone())]))?;
        call.answer::<pozzolan_contracts::ClassMaps>(|(rows, class, is_augmented)| {
            self.check()?;
            let (files, class) = (photos::files(&rows)?, heat::class(&self.classes, class.as_deref())?);
            let all: Vec<Heat> = host.map(files.len(), |i| {
                on_one_thread(|| Heat::of(self, files[i], class, is_augmented, host))
            })?;
            heat::table(&all, &self.classes)
        })
    }
}
