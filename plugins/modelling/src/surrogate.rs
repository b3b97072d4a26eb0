//! The model that `model.fit` makes: a learner's, wrapped in its derived features, its interval and its region.

use pozzolan_recipes::{Ranges, Region};
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::offers::{self, Call};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, names};

use crate::interval::Band;

/// The payload.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub inputs: Vec<Column>,
    pub derive: IndexMap<String, FormulaText>,
    /// The learner's model, whose inputs are the features.
    pub inner: Model,
    /// What fitted that.
    pub learner: Option<Recipe>,
    /// The distinct rows of inputs that it was fitted on.
    pub tested: Table,
    /// The inputs in which distances from the tested rows are taken.
    pub recipe: Vec<String>,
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
    /// Of the derived features alone, whose ranges count too.
    derived: Ranges,
}

impl Serialize for Surrogate {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.serialize(serializer)
    }
}

impl TryFrom<Stored> for Surrogate {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        let derivation = Derivation::bind(&stored.derive, &Layout::new(stored.inputs.clone()).settled())?;
        // A derived feature may need an input that is no number or text, which the tested rows lack.
        let features = derivation.apply(&stored.tested).unwrap_or(Table::new(0));
        let is_derived = |name: &&str| derivation.columns().any(|own| own.name == *name);
        Ok(Self {
            derived: Ranges::of(&features.select(features.layout().names().filter(is_derived))?)?,
            region: Region::new(&stored.tested, &stored.recipe, Some(stored.spacing))?,
            derivation,
            stored,
        })
    }
}

/// The columns that follow the outputs in an assessment.
pub fn extras(outputs: &[Column]) -> Vec<Column> {
    let ends = outputs
        .iter()
        .flat_map(|output| ["lower", "upper"].map(|end| output.renamed(format!("{}_{end}", output.name))));
    ends.chain([Column::new("outside", ColumnKind::Boolean)]).collect()
}

/// The rows in which every input is missing, or none is and yet a feature is. A learner would fill such a gap in
/// with a typical value, and so give the strength at 28 days for an age of 0.
fn undefined(inputs: &Table, features: &Table) -> Vec<bool> {
    let gaps = |table: &Table| {
        let nulls: Vec<_> = table.columns().filter_map(|(_, array)| array.logical_nulls()).collect();
        (0..table.rows())
            .map(|row| nulls.iter().filter(|nulls| nulls.is_null(row)).count())
            .collect::<Vec<_>>()
    };
    let all = inputs.columns().count();
    gaps(inputs)
        .into_iter()
        .zip(gaps(features))
        .map(|(given, derived)| given == all || (given == 0 && derived > 0))
        .collect()
}

impl Surrogate {
    fn distances(&self, rows: &Table) -> Result<Vec<f64>> {
        let mut distances = self.region.distances(rows)?;
        self.derived.widen(&mut distances, &self.derivation.apply(rows)?).map(|()| distances)
    }

    fn features(&self, rows: &Table, host: Host) -> Result<Table> {
        self.stored.inner.inputs_of(&self.derivation.apply(rows)?, host)
    }

    fn assess(&self, rows: &Table, host: Host) -> Result<Table> {
        let outputs = &self.stored.inner.signature.outputs;
        let (features, mut ends) = (self.features(rows, host)?, Vec::new());
        let (predicted, undefined) =
            (self.stored.inner.predict(&features, host)?, undefined(rows, &features));
        if let Some(first) = undefined.iter().position(|undefined| *undefined) {
            let count = names::count(undefined.iter().filter(|undefined| **undefined).count(), "row");
            host.warn(format!("nothing is predicted for {count}, as the inputs are empty or a derived feature is undefined (the first is row {})", first + 1));
        }
        let mut arrays = Vec::new();
        for (output, band) in outputs.iter().zip(&self.stored.bands) {
            let values = predicted.numbers(&output.name)?.into_iter().zip(&undefined);
            let values: Vec<f64> =
                values.map(|(y, undefined)| if *undefined { f64::NAN } else { y }).collect();
            let (lower, upper): (Vec<f64>, Vec<f64>) =
                values.iter().map(|y| band.map_or((f64::NAN, f64::NAN), |band| band.ends(*y))).unzip();
            arrays.push(values.into_array());
            ends.extend([lower.into_array(), upper.into_array()]);
        }
        arrays.append(&mut ends);
        let outside: Vec<bool> = self.distances(rows)?.into_iter().map(|distance| distance > 1.0).collect();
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
        call.consider::<offers::Covariance>(|(rows, others)| {
            let features = (self.features(&rows, host)?, self.features(&others, host)?);
            self.stored.inner.ask::<offers::Covariance>(&features, host)
        })?;
        call.consider::<offers::FittedBy>(|()| Ok(self.stored.learner.clone()))?;
        call.answer::<offers::Coverage>(|()| Ok(self.stored.coverage))?;
        call.answer::<offers::Tested>(|()| Ok(self.stored.tested.clone()))?;
        call.answer::<offers::Distance>(|rows| {
            Ok(Table::new(rows.rows()).with("distance", self.distances(&rows)?))
        })
    }
}
