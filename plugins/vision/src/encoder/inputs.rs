//! Turns rows into the inputs of the encoder's network: one patch of strains, and any other features.
//!
//! Strains span decades and have both signs, so they are scaled by an inverse hyperbolic sine. That is a line
//! near zero, and a logarithm far from it. The other features are standardised.

use pozzolan_fields::patch::Patches;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Scale, statistics};

#[derive(Serialize, Deserialize)]
pub struct Scaling {
    /// The name of the column of patches.
    patch: String,
    /// The channels, the height and the width of every patch.
    shape: [usize; 3],
    /// For each channel, the size of strain at which the scale turns from a line into a logarithm.
    pub knees: Vec<f32>,
    /// The names of the other features.
    pub others: Vec<String>,
    /// It turns the other features into plain numbers, which `scales` then standardises.
    encoder: pozzolan_sdk::Encoder,
    scales: Vec<Scale>,
}

/// Scaled rows.
pub struct Inputs {
    pub patches: Patches,
    pub others: Matrix,
}

impl Scaling {
    pub fn fit(features: &Table) -> Result<Self> {
        let (patch, patches) = only_patches(features)?;
        let [channels, ..] = patches.shape;
        let knees = (0..channels).map(|channel| median_size(&patches, channel)).collect();
        let others: Vec<String> =
            features.layout().names().filter(|name| *name != patch).map(String::from).collect();
        let other_features = features.select(&others)?;
        let encoder = pozzolan_sdk::Encoder::fit(&other_features)?;
        let scales = Scale::of_columns(&encoder.encode(&other_features)?.x);
        Ok(Self { patch, shape: patches.shape, knees, others, encoder, scales })
    }

    pub fn apply(&self, rows: &Table) -> Result<Inputs> {
        let [channels, height, width] = self.shape;
        let mut patches = match Patches::of(rows.array(&self.patch)?) {
            Some(patches) if patches.shape == self.shape => patches,
            _ => bail!(
                "every row of `{}` must be a patch of {channels} channels and {width} by {height} cells",
                self.patch
            ),
        };
        for (channel, knee) in patches.values.chunks_mut(height * width).zip(self.knees.iter().cycle()) {
            for value in channel {
                // Halving brings the strains at a crack nearer to the size of the other inputs.
                *value = 0.5 * (*value / knee).asinh();
            }
        }
        let encoded = self.encoder.encode(&rows.select(&self.others)?)?;
        Ok(Inputs { patches, others: Scale::apply_all(&self.scales, &encoded.x)? })
    }
}

/// The name and the contents of the one feature that holds patches.
fn only_patches(features: &Table) -> Result<(String, Patches)> {
    let mut found: Vec<(String, Patches)> =
        features.columns().filter_map(|(column, cells)| Some((column.name, Patches::of(cells)?))).collect();
    if found.len() != 1 {
        return Err(Error::new("exactly one feature must hold a patch in every row")
            .help("join the table of `dic.patches`, and list its `patch` among the `features`"));
    }
    Ok(found.remove(0))
}

/// The median absolute value of one channel over all patches. It is kept above zero, since it is a divisor.
fn median_size(patches: &Patches, channel: usize) -> f32 {
    let [channels, height, width] = patches.shape;
    let values = patches.values.chunks(height * width).skip(channel).step_by(channels).flatten();
    statistics::median(values.map(|value| f64::from(value.abs()))).max(1e-9) as f32
}
