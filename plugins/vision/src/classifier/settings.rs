//! The settings of `learn.image_classifier`, and its page in the manual.

use pozzolan_sdk::prelude::*;

// These limits have names because a saved model is checked against them too.
pub const MOST_FILTERS: usize = 512;
pub const MOST_CONVOLUTIONS: usize = 10;
pub const SMALLEST_SIZE: usize = 32;
pub const LARGEST_SIZE: usize = 1024;

/// Trains a convolutional network to give each photo one of any number of classes, by softmax.
///
/// The feature is a photo, and the target its label, such as a `{label}` in the path of `image.read`. Each
/// photo is squeezed into a square. `model.predict` gives the class and its probability, and
/// `explain.gradcam` shows why.
///
/// The small network trains from scratch, on photos that are flipped, turned, scaled, shifted and relit at
/// random. ResNet-18 starts from ImageNet, and only its last layer is trained, on the photos as they are. Its
/// weights (45 MB) are downloaded from Hugging Face once, and are saved with the model.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Classifier {
    /// The network.
    pub network: Network,
    /// For ResNet-18: a folder with timm's `model.safetensors`, or that file, in place of the download.
    pub weights: Option<FilePath>,
    /// For the small network: the filters of each convolution, rounded up to multiples of 8. All but the last
    /// two are followed by pooling.
    #[schemars(inner(range(min = 1, max = MOST_FILTERS)), length(min = 1, max = MOST_CONVOLUTIONS))]
    pub filters: Vec<usize>,
    /// The side of the square in pixels. The default is 128 for the small network, and 224 for ResNet-18.
    #[schemars(range(min = SMALLEST_SIZE, max = LARGEST_SIZE))]
    pub size: Option<usize>,
    /// The passes over the photos.
    #[schemars(range(min = 1, max = 10_000))]
    pub epochs: usize,
    /// The photos in one step.
    #[schemars(range(min = 1, max = 1024))]
    pub batch: usize,
    /// Adam's greatest learning rate.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub rate: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Network {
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
