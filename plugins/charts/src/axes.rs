//! Line and scatter charts draw any two columns of numbers. This file holds their settings for logarithmic
//! axes, and chooses the kind of axis that suits each column's values.

use pozzolan_sdk::prelude::*;

use crate::figure::{Axis, Xy, drawable};

// A doc comment here would become part of each chart's reference page.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AxisSettings {
    /// Whether the horizontal axis is logarithmic.
    log_x: bool,
    /// Whether the vertical one is.
    pub log_y: bool,
}

impl AxisSettings {
    /// Makes a horizontal axis that suits these places.
    pub fn horizontal(&self, label: &str, places: &[Xy]) -> Result<Axis> {
        let values = places.iter().map(|&(x, _)| x).collect();
        axis(label, values, self.log_x).map_err(|error| error.at(at!("log_x")))
    }

    /// Makes a vertical axis that suits these places.
    pub fn vertical(&self, label: &str, places: &[Xy]) -> Result<Axis> {
        let values = places.iter().map(|&(_, y)| y).collect();
        axis(label, values, self.log_y).map_err(|error| error.at(at!("log_y")))
    }
}

fn axis(label: &str, mut values: Vec<f64>, is_logarithmic: bool) -> Result<Axis> {
    values.retain(|&value| drawable(value));
    if is_logarithmic {
        if values.iter().any(|&value| value <= 0.0) {
            bail!("{label} is not always above zero, so it has no logarithm");
        }
        return Ok(Axis::logarithmic(label));
    }
    // Counts, such as folds or generations, get no ticks between the whole numbers. Around a single value the
    // axis may be too short to hold two of those.
    let are_whole = values.iter().all(|value| value.fract() == 0.0);
    let vary = values.iter().any(|&value| value != values[0]);
    if are_whole && vary { Ok(Axis::whole_numbers(label)) } else { Ok(Axis::numbers(label)) }
}
