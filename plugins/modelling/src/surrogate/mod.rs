//! The *surrogate* is the model that `model.fit` makes of a table. It stands in for a test.
//!
//! It wraps the learner's model. It takes the measured inputs and derives the features, gives no number that
//! is impossible, and can say with each one how sure it is and whether it is outside the data.

mod answers;
mod domain;
mod gaps;
pub mod limits;
mod odd_mixes;
mod payload;
mod tested;

use pozzolan_sdk::IntoArray;
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::offers::{self, Call, Classes, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::Trees;
use pozzolan_sdk::wire::Packed;
use pozzolan_section::{LawInputs, StressStrain};

use self::answers::Answers;
use self::domain::Domain;
use self::gaps::DerivedFeature;
use self::limits::InputLimits;
pub use self::odd_mixes::OddTest;
pub use self::payload::Payload;
pub use self::tested::Tests;
use crate::targets::number::interval::{self, Interval, IntervalRule};

/// The models that name this operator are surrogates. One of photos' classes or masks names its learner
/// instead.
pub const OPERATOR: &str = "model.fit";

/// Returns the columns that follow these outputs in an assessment.
pub fn extras(outputs: &[Column]) -> Vec<Column> {
    let ends = outputs.iter().flat_map(|output| [output.lower_end(), output.upper_end()]);
    ends.chain([Column::outside(), Column::reason()]).collect()
}

/// Returns the classes that a model gives probabilities of.
pub fn classes_of(signature: &Signature) -> Vec<String> {
    signature.extras.iter().filter_map(Column::class).map(String::from).collect()
}

/// The payload, with what is worked out from it once when the model is loaded.
#[derive(Deserialize)]
#[serde(try_from = "Payload")]
pub struct Surrogate {
    payload: Payload,
    derivation: Derivation,
    derived_features: Vec<DerivedFeature>,
    domain: Domain,
    limits: InputLimits,
}

impl Serialize for Surrogate {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.payload.serialize(serializer)
    }
}

impl TryFrom<Payload> for Surrogate {
    type Error = Error;

    fn try_from(payload: Payload) -> Result<Self> {
        let Signature { inputs: features, outputs, .. } = &payload.inner.signature;
        if ![0, outputs.len()].contains(&payload.interval_rules.len()) {
            bail!("the model is damaged: its intervals do not fit its outputs");
        }
        if payload.measured.as_ref().is_some_and(|measured| measured.rows() != payload.tested.rows()) {
            bail!("the model is damaged: its results do not fit its tests");
        }
        let derivation = Derivation::bind(&payload.derive, &Layout::new(payload.inputs.clone()).settled())?;
        let derived_features = DerivedFeature::all(features, &derivation);
        let domain = Domain::of(&payload, &derivation)?;
        let limits = InputLimits::new(&payload.inputs, outputs, &domain.ranges.inputs);
        Ok(Self { payload, derivation, derived_features, domain, limits })
    }
}

impl Surrogate {
    /// Returns the same model without the rows that it was fitted on, and without its learner, which may hold
    /// tables.
    pub fn without_tests(self, host: Host) -> Result<Self> {
        let floors =
            (0..self.outputs().len()).map(|output| self.has_floor(output, host)).collect::<Result<_>>()?;
        Self::try_from(Payload {
            tested: Table::new(0),
            mix_columns: Vec::new(),
            learner: None,
            measured: None,
            odd_tests: Vec::new(),
            floors: Some(floors),
            ranges: Some(self.domain.ranges),
            ..self.payload
        })
    }

    fn outputs(&self) -> &[Column] {
        &self.payload.inner.signature.outputs
    }

    fn predicts_classes(&self) -> bool {
        self.payload.inner.signature.target_kind() == TargetKind::Class
    }

    /// The numbers of a model of classes are their probabilities.
    fn number_columns(&self) -> Vec<Column> {
        if self.predicts_classes() {
            self.payload.inner.signature.probabilities()
        } else {
            self.outputs().to_vec()
        }
    }

    /// Says whether the output in that position is kept from going below zero.
    fn has_floor(&self, output: usize, host: Host) -> Result<bool> {
        let Payload { floors, interval_rules, inner, tested, inputs, .. } = &self.payload;
        if let Some(floors) = floors {
            return Ok(floors.get(output) == Some(&true));
        }
        // In version 1, only an interval says whether any test was negative. Without one, the predictions for
        // the tested rows tell the convention of signs.
        let target = &self.outputs()[output];
        let is_positive = match interval_rules.get(output).copied().flatten() {
            Some(rule) => rule.is_never_negative(),
            None => {
                let predicted = inner.predict(&self.derivation.apply(tested)?, host)?;
                predicted.numbers(&target.name)?.iter().sum::<f64>() > 0.0
            }
        };
        Ok(is_positive && limits::cannot_be_negative(target, inputs))
    }

    /// This is the only way in which the model predicts, so a row that gets no number from `model.predict`
    /// gets none through an explainer or a search either. `derived` has the rows with their derived columns.
    fn answer(&self, inputs: &Table, derived: &Table, host: Host) -> Result<Answers> {
        let inner = &self.payload.inner;
        let predicted = if self.predicts_classes() {
            inner.assess(derived, host)?
        } else {
            inner.predict(derived, host)?
        };
        let mut answers = Answers::default();
        for (position, output) in self.number_columns().iter().enumerate() {
            let values = predicted.numbers(&output.name)?;
            let is_ever_negative = values.iter().any(|value| *value < 0.0);
            answers.values.push(values);
            if is_ever_negative && self.has_floor(position, host)? {
                answers.raise_to_zero(position);
            }
        }
        answers.refuse(self.limits.refusals(inputs)?);
        answers.refuse(gaps::refusals(&self.derived_features, inputs, derived)?);
        Ok(answers)
    }

    fn classes(&self, answers: &Answers, rows: usize) -> Classes {
        let names = classes_of(&self.payload.inner.signature);
        Classes { names, probabilities: Matrix::from_columns(rows, &answers.values) }
    }

    /// Returns the same model with the probabilities of its classes as its outputs.
    fn in_numbers(&self, host: Host) -> Result<Model> {
        let inner = self.payload.inner.clone().in_numbers(host)?;
        let Signature { inputs: features, outputs, .. } = inner.signature.clone();
        let signature =
            Signature { inputs: self.payload.inputs.clone(), outputs, features, extras: extras(&[]) };
        Model::new(OPERATOR, signature, &Self::try_from(Payload { inner, ..self.payload.clone() })?)
    }

    /// Returns the outputs, followed by the extras.
    fn assess(&self, inputs: &Table, host: Host) -> Result<Table> {
        let derived = self.derivation.apply(inputs)?;
        let answers = self.answer(inputs, &derived, host)?;
        answers.warn_of_refusals(host);
        let mut reasons = answers.reasons(inputs.rows(), self.outputs());
        let Payload { odd_tests, tested, mix_columns, .. } = &self.payload;
        for (row, remark) in odd_mixes::remarks(odd_tests, tested, mix_columns, self.outputs(), inputs)? {
            reasons[row].get_or_insert(remark);
        }
        let intervals_by_output = self.intervals(&answers, &derived, host)?;

        let mut assessed = Table::new(inputs.rows());
        if self.predicts_classes() {
            assessed = self.classes(&answers, inputs.rows()).likeliest();
        }
        let ends = intervals_by_output.iter().flat_map(|intervals| {
            let ends = intervals.iter().map(|interval| (interval.lower, interval.upper));
            <[Vec<f64>; 2]>::from(ends.unzip::<_, _, Vec<_>, Vec<_>>())
        });
        let mut columns = self.number_columns();
        columns.extend(extras(&self.outputs()[..intervals_by_output.len()]));
        let mut arrays: Vec<_> = answers.values.into_iter().chain(ends).map(IntoArray::into_array).collect();
        arrays.push(self.domain.outside(inputs, &derived)?.into_array());
        arrays.push(reasons.into_array());
        Ok(assessed.beside(&Table::from_columns(inputs.rows(), columns.into_iter().zip(arrays))))
    }

    /// Returns, for each output, the interval in each row.
    fn intervals(&self, answers: &Answers, derived: &Table, host: Host) -> Result<Vec<Vec<Interval>>> {
        let Payload { inner, interval_rules, .. } = &self.payload;
        let has_margin = interval_rules.iter().any(|rule| matches!(rule, Some(IntervalRule::Margin(_))));
        let learners_intervals = if has_margin {
            interval::learners_intervals(inner, derived, host)?
        } else {
            vec![None; interval_rules.len()]
        };
        let mut by_output = Vec::new();
        for ((values, rule), given) in answers.values.iter().zip(interval_rules).zip(learners_intervals) {
            let interval_in = |row: usize| match rule {
                Some(rule) => rule.interval(values[row], given.as_ref().map(|intervals| intervals[row])),
                None => Interval::NONE,
            };
            by_output.push((0..values.len()).map(interval_in).collect());
        }
        Ok(by_output)
    }

    /// Returns the rows as the learner saw them, so that it can be fitted on them again under the same laws.
    fn features(&self, rows: &Table, host: Host) -> Result<Table> {
        let features = self.payload.inner.inputs_of(&self.derivation.apply(rows)?, host)?;
        Ok(match &self.payload.laws {
            Some(laws) => laws.annotate(features),
            None => features,
        })
    }

    /// Answers the offers that say what was tested, and how a row stands to that.
    fn offer_domain(&self, call: &mut Call) -> Result<()> {
        let Payload { inputs, tested, measured, .. } = &self.payload;
        let input_ranges = &self.domain.ranges.inputs;
        let has_tests = self.domain.has_tests();
        call.consider::<offers::Tested>(|()| Ok(if has_tests { Some(tested.clone()) } else { None }))?;
        call.consider::<offers::Measured>(|()| Ok(measured.clone()))?;
        call.answer::<offers::Holds>(|()| {
            Ok(match measured {
                Some(_) => Holding::InputsAndResults,
                None if has_tests => Holding::Inputs,
                None => Holding::NoRows,
            })
        })?;
        call.answer::<offers::Ranges>(|()| {
            Ok(inputs.iter().map(|input| input_ranges.tested_values(&input.name)).collect())
        })?;
        call.answer::<offers::Beyond>(|rows| input_ranges.beyond(&rows))?;
        call.answer::<offers::Distance>(|rows| {
            let distances = self.domain.distances(&rows, &self.derivation.apply(&rows)?)?;
            Ok(Table::new(rows.rows()).with("distance", distances))
        })
    }
}

impl Predictor for Surrogate {
    const VERSION: u32 = 2;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let answers = self.answer(rows, &self.derivation.apply(rows)?, host)?;
        if self.predicts_classes() {
            return self.classes(&answers, rows.rows()).likeliest().select(["class"]);
        }
        let arrays = answers.values.into_iter().map(IntoArray::into_array);
        Ok(Table::from_columns(rows.rows(), self.outputs().iter().cloned().zip(arrays)))
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        let Payload { inner, learner, coverage, interval_rules, .. } = &self.payload;
        call.answer::<offers::Assess>(|rows| self.assess(&rows, host))?;
        call.consider::<offers::Coverage>(|()| Ok((!interval_rules.is_empty()).then_some(*coverage)))?;
        if self.predicts_classes() {
            call.answer::<offers::InNumbers>(|()| self.in_numbers(host))?;
            call.answer::<offers::Probabilities>(|rows| {
                Ok(self.classes(&self.answer(&rows, &self.derivation.apply(&rows)?, host)?, rows.rows()))
            })?;
        }
        call.answer::<offers::Features>(|rows| self.features(&rows, host))?;
        call.answer::<offers::Inner>(|()| Ok(inner.clone()))?;
        call.consider::<offers::FittedBy>(|()| Ok(learner.clone()))?;
        self.offer_domain(call)?;
        // These speak of the inputs of the learner's model, which are this one's features. Whoever needs them
        // asks for that model with `Inner`.
        call.withhold::<offers::Encode>();
        call.withhold::<Trees>();
        call.withhold::<LawInputs>();
        call.withhold::<StressStrain>();
        Ok(())
    }

    fn wrapped(&self) -> Option<&Model> {
        Some(&self.payload.inner)
    }

    fn rows_for_wrapped(&self, rows: Table, _: Host) -> Result<Table> {
        self.derivation.apply(&rows)
    }

    fn upgrade(_version: u32, payload: &Packed) -> Result<Self> {
        payload.unpack()
    }
}
