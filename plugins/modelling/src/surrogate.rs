//! The model that `model.fit` makes: a learner's, wrapped in its derived features, its interval and its region.

use pozzolan_mixes::{Ranges, Region};
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::wire::Packed;
use pozzolan_sdk::{IntoArray, names};

use crate::fit::Fit;
use crate::interval::Band;
use crate::possible::{self, Limits};

/// The payload.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub inputs: Vec<Column>,
    pub derive: IndexMap<String, FormulaText>,
    /// The learner's model, whose inputs are the features.
    pub inner: Model,
    /// What fitted that.
    pub learner: Option<Recipe>,
    /// The distinct rows of inputs that it was fitted on. A shared model has none.
    pub tested: Table,
    /// The inputs in which distances from the tested rows are taken.
    pub recipe: Vec<String>,
    /// See [`Region::spacing`].
    pub spacing: f64,
    pub coverage: f64,
    /// One for each output.
    pub bands: Vec<Option<Band>>,
    /// For each output, whether it is kept from going below zero. Version 1 does not say.
    pub floors: Option<Vec<bool>>,
    /// In a shared model: the ranges of its inputs and of its derived features, in place of the tested rows.
    pub ranges: Option<[Ranges; 2]>,
}

#[derive(Deserialize)]
#[serde(try_from = "Stored")]
pub struct Surrogate {
    stored: Stored,
    derivation: Derivation,
    /// A shared model has none, and goes by the ranges alone.
    region: Option<Region>,
    input_ranges: Ranges,
    derived_ranges: Ranges,
    limits: Limits,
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
        let mut region = None;
        let [input_ranges, derived_ranges] = match &stored.ranges {
            Some(ranges) => ranges.clone(),
            None => {
                region = Some(Region::new(&stored.tested, &stored.recipe, Some(stored.spacing))?);
                // A derived feature may need an input that is no number or text, which the tested rows lack.
                let features = derivation.apply(&stored.tested).unwrap_or(Table::new(0));
                let is_derived = |name: &&str| derivation.columns().any(|derived| derived.name == *name);
                let derived = features.select(features.layout().names().filter(is_derived))?;
                [Ranges::of(&stored.tested)?, Ranges::of(&derived)?]
            }
        };
        let limits = Limits::new(&stored.inputs, &stored.inner.signature.outputs, &input_ranges);
        Ok(Self { stored, derivation, region, input_ranges, derived_ranges, limits })
    }
}

/// The columns that follow the outputs in an assessment.
pub fn extras(outputs: &[Column]) -> Vec<Column> {
    let ends = outputs
        .iter()
        .flat_map(|output| ["lower", "upper"].map(|end| output.renamed(format!("{}_{end}", output.name))));
    ends.chain([Column::new("outside", ColumnKind::Boolean), Column::text("reason")]).collect()
}

/// Brings the signature of a model that was saved in version 1 up to date: its assessments had no `reason`.
pub fn migrate(model: &mut Model) {
    if model.operator == Fit::NAME && model.version == 1 {
        model.signature.extras = extras(&model.signature.outputs);
    }
}

/// The outputs for some rows, with what must be said of each row.
struct Answers {
    /// For each output, its value in each row.
    values: Vec<Vec<f64>>,
    /// Why a row has no number.
    refusals: Vec<(usize, String)>,
    /// The rows in which a negative number was raised to zero, each with its output.
    raised: Vec<(usize, usize)>,
}

impl Answers {
    fn refuse(&mut self, refusals: Vec<(usize, String)>) {
        for (row, _) in &refusals {
            self.values.iter_mut().for_each(|output| output[*row] = f64::NAN);
        }
        self.refusals.extend(refusals);
    }

    /// For each row, its first reason.
    fn reasons(&self, rows: usize, outputs: &[Column]) -> Vec<Option<String>> {
        let mut reasons = vec![None; rows];
        for (row, refusal) in &self.refusals {
            reasons[*row].get_or_insert_with(|| format!("No prediction: {refusal}."));
        }
        for &(row, output) in &self.raised {
            let name = &outputs[output].name;
            reasons[row].get_or_insert_with(|| {
                format!("The learner gave a negative `{name}`, which is shown as 0. Do not rely on it here.")
            });
        }
        reasons
    }
}

impl Surrogate {
    /// Reads the payload of a model, if `model.fit` has wrapped it.
    pub fn of(model: &Model) -> Result<Option<Self>> {
        (model.operator == Fit::NAME).then(|| model.payload.unpack()).transpose()
    }

    /// The same model without the rows that it was fitted on, and without its learner, which may hold tables.
    pub fn without_tests(self, host: Host) -> Result<Self> {
        let outputs = 0..self.outputs().len();
        let floors = outputs.map(|output| self.has_floor(output, host)).collect::<Result<_>>()?;
        Self::try_from(Stored {
            tested: Table::new(0),
            recipe: Vec::new(),
            learner: None,
            floors: Some(floors),
            ranges: Some([self.input_ranges, self.derived_ranges]),
            ..self.stored
        })
    }

    fn outputs(&self) -> &[Column] {
        &self.stored.inner.signature.outputs
    }

    fn distances(&self, rows: &Table) -> Result<Vec<f64>> {
        let mut distances = match &self.region {
            Some(region) => region.distances(rows)?,
            None => vec![0.0; rows.rows()],
        };
        self.input_ranges.widen(&mut distances, rows)?;
        self.derived_ranges.widen(&mut distances, &self.derivation.apply(rows)?)?;
        Ok(distances)
    }

    fn features(&self, rows: &Table, host: Host) -> Result<Table> {
        self.stored.inner.inputs_of(&self.derivation.apply(rows)?, host)
    }

    fn has_floor(&self, output: usize, host: Host) -> Result<bool> {
        if let Some(floors) = &self.stored.floors {
            return Ok(floors.get(output) == Some(&true));
        }
        // In version 1, only an interval says whether any test was negative. Without one, the predictions for the
        // tested rows tell the convention of signs.
        let target = &self.outputs()[output];
        let is_positive = match self.stored.bands.get(output).copied().flatten() {
            Some(band) => band.positive,
            None => {
                let tested = self.stored.inner.predict(&self.derivation.apply(&self.stored.tested)?, host)?;
                tested.numbers(&target.name)?.iter().sum::<f64>() > 0.0
            }
        };
        Ok(is_positive && possible::has_floor(target, &self.stored.inputs))
    }

    /// The learner's predictions from the `features` of some rows, as far as they are possible.
    fn answer(&self, rows: &Table, features: &Table, host: Host) -> Result<Answers> {
        let predicted = self.stored.inner.predict(features, host)?;
        let mut answers = Answers { values: Vec::new(), refusals: Vec::new(), raised: Vec::new() };
        for (output, column) in self.outputs().iter().enumerate() {
            let mut values = predicted.numbers(&column.name)?;
            if values.iter().any(|value| *value < 0.0) && self.has_floor(output, host)? {
                for (row, value) in values.iter_mut().enumerate().filter(|(_, value)| **value < 0.0) {
                    *value = 0.0;
                    answers.raised.push((row, output));
                }
            }
            answers.values.push(values);
        }
        answers.refuse(self.limits.breaches(rows)?);
        Ok(answers)
    }

    fn assess(&self, rows: &Table, host: Host) -> Result<Table> {
        let features = self.features(rows, host)?;
        let mut answers = self.answer(rows, &features, host)?;
        answers.refuse(undefined(rows, &features));
        let reasons = answers.reasons(rows.rows(), self.outputs());
        if let Some((first, refusal)) = answers.refusals.iter().min_by_key(|(row, _)| *row) {
            let refused = answers.refusals.iter().map(|(row, _)| *row as u32).collect::<Vec<_>>();
            let count = names::count(pozzolan_mixes::count(&refused), "row");
            host.warn(format!(
                "nothing is predicted for {count}. The first is row {}, where {refusal}",
                first + 1
            ));
        }

        let mut arrays = Vec::new();
        let mut ends = Vec::new();
        for (values, band) in answers.values.into_iter().zip(&self.stored.bands) {
            let (lower, upper): (Vec<f64>, Vec<f64>) = values
                .iter()
                .map(|value| band.map_or((f64::NAN, f64::NAN), |band| band.ends(*value)))
                .unzip();
            arrays.push(values.into_array());
            ends.extend([lower.into_array(), upper.into_array()]);
        }
        arrays.append(&mut ends);
        let outside: Vec<bool> = self.distances(rows)?.into_iter().map(|distance| distance > 1.0).collect();
        arrays.extend([outside.into_array(), reasons.into_array()]);
        let columns = self.outputs().iter().cloned().chain(extras(self.outputs()));
        Ok(Table::from_columns(rows.rows(), columns.zip(arrays)))
    }
}

/// The rows in which every input is missing, or none is and yet a feature is. A learner would fill such a gap in
/// with a typical value, and so give the strength of an ordinary mix for one with no cement.
fn undefined(inputs: &Table, features: &Table) -> Vec<(usize, String)> {
    let gaps = |table: &Table| -> Vec<_> {
        table.columns().filter_map(|(column, array)| Some((column.name, array.logical_nulls()?))).collect()
    };
    let input_gaps = gaps(inputs);
    let feature_gaps = gaps(features);
    let mut found = Vec::new();
    for row in 0..inputs.rows() {
        let missing = input_gaps.iter().filter(|(_, gaps)| gaps.is_null(row)).count();
        if missing == inputs.batch().num_columns() {
            found.push((row, "all the inputs are empty".into()));
        } else if let Some((name, _)) =
            feature_gaps.iter().find(|(_, gaps)| missing == 0 && gaps.is_null(row))
        {
            found.push((row, format!("the model uses `{name}`, which is undefined for these values")));
        }
    }
    found
}

impl Predictor for Surrogate {
    const VERSION: u32 = 2;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let answers = self.answer(rows, &self.derivation.apply(rows)?, host)?;
        let arrays = answers.values.into_iter().map(IntoArray::into_array);
        Ok(Table::from_columns(rows.rows(), self.outputs().iter().cloned().zip(arrays)))
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        let has_tests = self.region.is_some();
        call.answer::<offers::Assess>(|rows| self.assess(&rows, host))?;
        call.answer::<offers::Features>(|rows| self.features(&rows, host))?;
        call.answer::<offers::Inner>(|()| Ok(self.stored.inner.clone()))?;
        call.consider::<offers::Covariance>(|(rows, others)| {
            let features = (self.features(&rows, host)?, self.features(&others, host)?);
            self.stored.inner.ask::<offers::Covariance>(&features, host)
        })?;
        call.consider::<offers::FittedBy>(|()| Ok(self.stored.learner.clone()))?;
        call.answer::<offers::Coverage>(|()| Ok(self.stored.coverage))?;
        call.consider::<offers::Tested>(|()| Ok(has_tests.then(|| self.stored.tested.clone())))?;
        call.answer::<offers::Holds>(|()| Ok(if has_tests { Holding::Inputs } else { Holding::NoRows }))?;
        call.answer::<offers::Distance>(|rows| {
            Ok(Table::new(rows.rows()).with("distance", self.distances(&rows)?))
        })
    }

    /// Version 1 lacks only `floors` and `ranges`.
    fn upgrade(_version: u32, payload: &Packed) -> Result<Self> {
        payload.unpack()
    }
}
