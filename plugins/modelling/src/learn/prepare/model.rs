//! This file is the model of `learn.prepare`. It changes each row as the training rows were changed, and
//! hands it to the model inside.

use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::{self, Call, Encoded, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_section::{LawInputs, StressStrain};

/// What becomes of one feature that is a number.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Transform {
    /// If the logarithm is taken, this is the least value to take it of.
    pub floor: Option<f64>,
    /// This stands in for a missing number, after any logarithm.
    pub filler: f64,
    pub scale: Scale,
}

/// Each feature that is kept, with what becomes of it. One that is no number passes unchanged.
pub type Transforms = IndexMap<String, Option<Transform>>;

/// Returns the logarithms of the values if there is a floor to take them from, and otherwise the values.
pub fn logarithms_above(floor: Option<f64>, mut values: Vec<f64>) -> Vec<f64> {
    if let Some(floor) = floor {
        for value in values.iter_mut().filter(|value| value.is_finite()) {
            *value = value.max(floor).ln();
        }
    }
    values
}

pub fn apply(transforms: &Transforms, rows: &Table) -> Result<Table> {
    let mut prepared = rows.select(transforms.keys())?;
    for (name, transform) in transforms {
        let Some(Transform { floor, filler, scale }) = *transform else { continue };
        let mut values = logarithms_above(floor, rows.numbers(name)?);
        for value in &mut values {
            *value = scale.apply(if value.is_finite() { *value } else { filler });
        }
        // The column keeps its role but loses its unit, since its numbers may no longer be in that.
        let column = Column { role: rows.column(name)?.role, ..Column::number(name, None) };
        prepared = prepared.with(column, values);
    }
    Ok(prepared)
}

#[derive(Serialize, Deserialize)]
pub struct PreparedModel {
    #[serde(rename = "steps")]
    pub(super) transforms: Transforms,
    /// The number of training rows that were left out, if any were looked for.
    pub(super) outliers: Option<usize>,
    pub(super) inner: Model,
}

impl PreparedModel {
    /// The inner model says which of its inputs each encoded column comes from. Those are only the features
    /// that were kept, so their positions are changed to those among this model's inputs.
    fn encode(&self, rows: &Table, host: Host) -> Result<Option<Encoded>> {
        let prepared = apply(&self.transforms, rows)?;
        let Some(mut encoded) = self.inner.ask::<offers::Encode>(&prepared, host)? else { return Ok(None) };
        let inputs = rows.layout();
        for owner in &mut encoded.owners {
            let Some((feature, _)) = self.transforms.get_index(*owner) else { return Ok(None) };
            let Some(position) = inputs.names().position(|input| input == feature) else { return Ok(None) };
            *owner = position;
        }
        Ok(Some(encoded))
    }

    fn choices(&self, host: Host) -> Result<Vec<(String, String)>> {
        let mut choices = Vec::new();
        if let Some(outliers) = self.outliers {
            choices.push(("outliers left out".into(), outliers.to_string()));
        }
        choices.extend(self.inner.ask::<offers::Choices>(&(), host)?.unwrap_or_default());
        Ok(choices)
    }
}

impl Predictor for PreparedModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.inner.predict(&apply(&self.transforms, rows)?, host)
    }

    /// The targets are never changed, so whatever the inner model says of its outputs holds for this one. So
    /// do its trees, which take the numbers of `Encode`.
    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.consider::<offers::Encode>(|rows| self.encode(&rows, host))?;
        call.answer::<offers::Choices>(|()| self.choices(host))?;
        // These would give prepared values, or a model that takes those, as if they were measured ones.
        call.withhold::<offers::Tested>();
        call.withhold::<offers::Ranges>();
        call.withhold::<offers::Features>();
        call.withhold::<offers::Inner>();
        call.withhold::<offers::FittedBy>();
        call.withhold::<LawInputs>();
        call.withhold::<StressStrain>();
        Ok(())
    }

    fn wrapped(&self) -> Option<&Model> {
        Some(&self.inner)
    }

    fn rows_for_wrapped(&self, rows: Table, _: Host) -> Result<Table> {
        apply(&self.transforms, &rows)
    }
}
