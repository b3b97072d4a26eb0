//! This file finds the rows whose features have gaps that a learner must not fill.
//!
//! A learner fills a gap in with a typical value. That is fair for an input which was not recorded. But a
//! feature may also be empty because its formula is undefined, as `water / cement` is with no cement. The
//! learner would then give the strength of an ordinary mix.

use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::prelude::*;

use super::limits::Refusal;

/// A feature that is derived, with the inputs that it comes from.
pub struct DerivedFeature {
    name: String,
    sources: Vec<String>,
}

impl DerivedFeature {
    /// Returns those of the `features` that are derived, in their order.
    pub fn all(features: &[Column], derivation: &Derivation) -> Vec<Self> {
        let mut derived = Vec::new();
        for Column { name, .. } in features {
            if derivation.columns().any(|column| column.name == *name) {
                let (_, sources) = derivation.needed_for(&[name]);
                derived.push(Self { name: name.clone(), sources });
            }
        }
        derived
    }

    /// Returns the rows in which it is empty although none of its inputs is.
    fn undefined_rows(&self, inputs: &Table, derived: &Table) -> Result<Vec<usize>> {
        let Some(gaps) = derived.array(&self.name)?.logical_nulls() else { return Ok(Vec::new()) };
        let mut rows: Vec<usize> = (0..inputs.rows()).filter(|&row| gaps.is_null(row)).collect();
        for source in &self.sources {
            if let Some(source_gaps) = inputs.array(source)?.logical_nulls() {
                rows.retain(|&row| source_gaps.is_valid(row));
            }
        }
        Ok(rows)
    }
}

/// Refuses the rows in which every input is missing, or a feature is undefined. `derived` has the rows with
/// their derived columns.
pub fn refusals(features: &[DerivedFeature], inputs: &Table, derived: &Table) -> Result<Vec<Refusal>> {
    let mut refusals = Vec::new();
    for row in empty_rows(inputs) {
        refusals.push(Refusal { row, reason: "all the inputs are empty".into() });
    }
    for feature in features {
        for row in feature.undefined_rows(inputs, derived)? {
            let reason = format!("the model uses `{}`, which is undefined for these values", feature.name);
            refusals.push(Refusal { row, reason });
        }
    }
    Ok(refusals)
}

fn empty_rows(inputs: &Table) -> Vec<usize> {
    let mut gaps_by_input = Vec::new();
    for values in inputs.batch().columns() {
        // Explainers and searches ask for millions of rows that have no gaps, and those get no further than
        // this.
        let Some(gaps) = values.logical_nulls() else { return Vec::new() };
        gaps_by_input.push(gaps);
    }
    (0..inputs.rows()).filter(|&row| gaps_by_input.iter().all(|gaps| gaps.is_null(row))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_undefined_feature_is_refused_whatever_else_is_missing_and_an_unrecorded_input_is_not() {
        let inputs = Table::new(5)
            .with("time", vec![7.0, 0.0, 0.0, f64::NAN, f64::NAN])
            .with("humidity", vec![50.0, 50.0, f64::NAN, 50.0, f64::NAN]);
        let formulas = [("log_time".to_string(), "ln(time)".into())].into();
        let derivation = Derivation::bind(&formulas, &inputs.layout()).unwrap();
        let derived = derivation.apply(&inputs).unwrap();
        let features = DerivedFeature::all(&derived.layout().columns, &derivation);

        let refusals = refusals(&features, &inputs, &derived).unwrap();
        assert_eq!(Vec::from_iter(refusals.iter().map(|refusal| refusal.row)), [4, 1, 2]);
        assert_eq!(refusals[0].reason, "all the inputs are empty");
        assert!(refusals[2].reason.contains("`log_time`, which is undefined"));
    }
}
