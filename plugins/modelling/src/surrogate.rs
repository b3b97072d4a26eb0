//! The model that `model.fit` makes: a learner's, wrapped in its derived features, its interval and its region.

use pozzolan_recipes::Region;
use pozzolan_sdk::IntoArray;
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::offers::{self, Call};
use pozzolan_sdk::prelude::*;

use crate::interval::Band;

/// The payload.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub inputs: Vec<Column>,
    pub derive: IndexMap<String, FormulaText>,
    /// The learner's model, whose inputs are the features.
    pub inner: Model,
    /// The distinct rows of inputs that it was fitted on.
    pub tested: Table,
    /// See [`Region::spacing`].
    pub spacing: f64,
    pub coverage: f64,
    /// One for each output.
    pub bands: Vec<Option<Band>>,
}

#[derive(Deserialize)]
#[serde(try_from = "Stored")]
pub struct Surrogate {
    stored: Stored,
    derivation: Derivation,
    region: Region,
}

impl Serialize for Surrogate {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.serialize(serializer)
    }
}

impl TryFrom<Stored> for Surrogate {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let derivation = Derivation::bind(&stored.derive, &Layout::new(stored.inputs.clone()))?;
        Ok(Self { region: Region::new(&stored.tested, Some(stored.spacing))?, derivation, stored })
    }
}

/// The columns that follow the outputs in an assessment.
pub fn extras(outputs: &[Column]) -> Vec<Column> {
    let ends = outputs
        .iter()
        .flat_map(|output| ["lower", "upper"].map(|end| output.renamed(format!("{}_{end}", output.name))));
    ends.chain([Column::new("outside", ColumnKind::Boolean)]).collect()
}

impl Surrogate {
    fn features(&self, rows: &Table, host: Host) -> Result<Table> {
        self.stored.inner.inputs_of(&self.derivation.apply(rows)?, host)
    }

    fn assess(&self, rows: &Table, host: Host) -> Result<Table> {
        let outputs = &self.stored.inner.signature.outputs;
        let predicted = self.predict(rows, host)?;
        let mut arrays = predicted.batch().columns().to_vec();
        for (output, band) in outputs.iter().zip(&self.stored.bands) {
            let values = predicted.numbers(&output.name)?;
            let end = |sign: f64| -> Vec<f64> {
                values.iter().map(|y| band.map_or(f64::NAN, |band| y + sign * band.half_width(*y))).collect()
            };
            arrays.extend([-1.0, 1.0].map(|sign| end(sign).into_array()));
        }
        let outside: Vec<bool> =
            self.region.distances(rows)?.into_iter().map(|distance| distance > 1.0).collect();
        arrays.push(outside.into_array());
        Ok(Table::from_columns(rows.rows(), outputs.iter().cloned().chain(extras(outputs)).zip(arrays)))
    }
}

impl Predictor for Surrogate {
    const VERSION: u32 = 1;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.stored.inner.predict(&self.derivation.apply(rows)?, host)
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Assess>(|rows| self.assess(&rows, host))?;
        call.answer::<offers::Features>(|rows| self.features(&rows, host))?;
        call.answer::<offers::Inner>(|()| Ok(self.stored.inner.clone()))?;
        call.answer::<offers::Tested>(|()| Ok(self.stored.tested.clone()))?;
        call.answer::<offers::Distance>(|rows| {
            Ok(Table::new(rows.rows()).with("distance", self.region.distances(&rows)?))
        })
    }
}
