//! A search tries thousands of mixes and keeps the best, so it ends wherever its model errs most in its
//! favour. This file corrects a mix's strength for that, whatever learner has fitted it.
//!
//! It asks for a second opinion from the model's [`Reference`]. That one weighs every test against the law of
//! concrete, so picking its best mix gains little by chance. A design gets the lower of the two opinions,
//! less a share of the reference's uncertainty there. Its interval is never narrower than that uncertainty
//! asks.

use pozzolan_mixes::Reference;
use pozzolan_mixes::laws::is_mix_strength;
use pozzolan_sdk::prelude::*;

use super::hosted::HostedModel;
use super::surrogate::Surrogate;

/// A design's strength is lowered by this many standard deviations of the reference. The number was chosen by
/// trial on simulated labs, so that the recommended mixes are as strong as predicted on average.
const SHARE_OF_UNCERTAINTY: f64 = 0.1;
/// A design's interval reaches at least this many times as far as the reference's uncertainty asks. That one
/// takes its own form for true, and a search ends in the corners of the data, where that is least sure.
const WIDENING: f64 = 1.25;

/// Returns the outputs of a model that are corrected. Only one that was fitted can err.
pub fn corrected_outputs(signature: &Signature) -> impl Iterator<Item = &Column> {
    let is_fitted = !signature.features.is_empty();
    signature.outputs.iter().filter(move |output| is_fitted && is_mix_strength(output, &signature.inputs))
}

/// Returns a model's signature as a design sees it, with the model's own value of each corrected output.
pub fn with_own_values(mut signature: Signature) -> Signature {
    let own_values: Vec<Column> = corrected_outputs(&signature).map(own_value).collect();
    signature.extras.extend(own_values);
    signature
}

fn own_value(output: &Column) -> Column {
    let role = ColumnRole::Custom { name: "design.uncorrected".into(), of: Some(output.name.clone()) };
    output.renamed(format!("{}_uncorrected", output.name)).in_role(role)
}

/// This says how far a model is taken at its word.
#[derive(Clone, Copy)]
pub struct Caution {
    pub corrects_strengths: bool,
    /// If so, every interval is widened to the uncertainty that the model's covariances give. Suggestions
    /// need that, since they go beyond the data and say their chance by those covariances.
    pub widens_intervals: bool,
}

pub struct CautiousModel {
    model: HostedModel,
    signature: Signature,
    /// There is an entry for each output, and a reference for each that is corrected.
    references: Vec<Option<Reference>>,
    widens_intervals: bool,
}

impl CautiousModel {
    pub fn new(model: Model, caution: Caution, host: Host) -> Result<Self> {
        let mut signature = model.signature.clone();
        let mut references = Vec::new();
        for output in &signature.outputs {
            let is_corrected =
                caution.corrects_strengths && corrected_outputs(&signature).any(|other| other == output);
            references.push(if is_corrected { Reference::fit(&model, output, host)? } else { None });
        }
        if caution.corrects_strengths {
            signature = with_own_values(signature);
        }
        Ok(Self {
            model: HostedModel::new(model, host),
            signature,
            references,
            widens_intervals: caution.widens_intervals,
        })
    }

    /// Says whether any of its outputs is corrected.
    pub fn has_reference(&self) -> bool {
        self.references.iter().any(Option::is_some)
    }

    pub fn coverage(&self) -> Result<Option<f64>> {
        self.model.coverage()
    }

    /// Returns the model's `reply` with each corrected output in place of its own. Also returns, for each
    /// output, the variance of each row's true value, if a reference has told it.
    fn correct(&self, mut reply: Table, rows: &Table) -> Result<(Table, Vec<Option<Vec<f64>>>)> {
        let mut variances_by_output = Vec::new();
        for (output, reference) in self.signature.outputs.iter().zip(&self.references) {
            let Some(reference) = reference else {
                variances_by_output.push(None);
                continue;
            };
            let variances = reference.covariance(rows, &rows.head(0))?.column(0);
            let mut values = reply.numbers(&output.name)?;
            for ((value, second_opinion), variance) in
                values.iter_mut().zip(reference.predict(rows)?).zip(&variances)
            {
                // A row for which the model gives no number gets none here either.
                if value.is_finite() {
                    *value = (value.min(second_opinion) - SHARE_OF_UNCERTAINTY * variance.sqrt()).max(0.0);
                }
            }
            reply = reply.with(output, values);
            variances_by_output.push(Some(variances));
        }
        Ok((reply, variances_by_output))
    }

    /// Moves an output's interval with its correction, and widens it to hold a normal error of these
    /// variances.
    fn with_interval(
        &self,
        assessed: Table,
        uncorrected: &Table,
        output: &Column,
        variances: &[f64],
    ) -> Result<Table> {
        let ends = self.model.ends_of(output);
        let (Some([lower, upper]), Some(reach)) = (ends, self.model.deviations_to_end()?) else {
            return Ok(assessed);
        };
        let values = assessed.numbers(&output.name)?;
        let own_values = uncorrected.numbers(&output.name)?;
        let mut lower_ends = uncorrected.numbers(&lower.name)?;
        let mut upper_ends = uncorrected.numbers(&upper.name)?;
        for row in (0..values.len()).filter(|&row| values[row].is_finite()) {
            if lower_ends[row].is_finite() {
                let half_width = (upper_ends[row] - own_values[row]).max(own_values[row] - lower_ends[row]);
                let half_width = half_width.max(reach * variances[row].sqrt());
                // An interval that stayed clear of zero, or stopped at it, does not pass it now.
                let floor = if lower_ends[row] >= 0.0 { 0.0 } else { f64::MIN };
                lower_ends[row] = (values[row] - half_width).max(floor);
                upper_ends[row] = values[row] + half_width;
            }
        }
        Ok(assessed.with(&lower, lower_ends).with(&upper, upper_ends))
    }
}

impl Surrogate for CautiousModel {
    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn predict(&self, rows: &Table) -> Result<Table> {
        Ok(self.correct(self.model.predict(rows)?, rows)?.0)
    }

    fn assess(&self, rows: &Table) -> Result<Table> {
        let uncorrected = self.model.assess(rows)?;
        let (mut assessed, variances_by_output) = self.correct(uncorrected.clone(), rows)?;
        let mut own_covariances = None;
        if self.widens_intervals && self.references.iter().any(Option::is_none) {
            own_covariances = self.model.covariances(rows, &rows.head(0))?;
        }
        for (position, output) in self.signature.outputs.iter().enumerate() {
            if let (Some(reference), Some(of_truth)) =
                (&self.references[position], &variances_by_output[position])
            {
                let of_a_test = of_truth
                    .iter()
                    .zip(reference.scatter(rows)?)
                    .map(|(truth, scatter)| WIDENING.powi(2) * (truth + scatter));
                assessed = self.with_interval(assessed, &uncorrected, output, &Vec::from_iter(of_a_test))?;
            } else if let Some(covariances) = &own_covariances {
                assessed =
                    self.with_interval(assessed, &uncorrected, output, &covariances[position].column(0))?;
            }
        }
        for output in
            self.signature.outputs.iter().filter(|output| self.signature.extras.contains(&own_value(output)))
        {
            assessed = assessed.with(own_value(output), uncorrected.numbers(&output.name)?);
        }
        Ok(assessed)
    }

    fn features(&self, rows: &Table) -> Result<Table> {
        self.model.features(rows)
    }

    fn tested(&self) -> Result<Option<Table>> {
        self.model.tested()
    }

    fn measured(&self) -> Result<Option<Table>> {
        self.model.measured()
    }

    fn distances(&self, rows: &Table) -> Result<Option<Vec<f64>>> {
        self.model.distances(rows)
    }

    fn covariances(&self, rows: &Table, others: &Table) -> Result<Option<Vec<Matrix>>> {
        let mut covariances = vec![Matrix::default(); self.references.len()];
        if self.references.iter().any(Option::is_none) {
            let Some(of_model) = self.model.covariances(rows, others)? else { return Ok(None) };
            covariances = of_model;
        }
        for (covariance, reference) in covariances.iter_mut().zip(&self.references) {
            if let Some(reference) = reference {
                *covariance = reference.covariance(rows, others)?;
            }
        }
        Ok(Some(covariances))
    }

    fn interval_variances(&self, rows: &Table) -> Result<Vec<Vec<f64>>> {
        self.model.variances_within_intervals(&self.assess(rows)?)
    }
}
