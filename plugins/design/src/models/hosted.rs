//! This reaches a model of any plugin through the host, and makes it a [`Surrogate`].
//!
//! Few learners know how unsure they are of a prediction. For the others, a Gaussian process is fitted to the
//! model's predictions for its tested rows, and stands in for it when covariances are wanted.

use std::cell::OnceCell;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{names, offers, quantile};

use super::normal::NORMAL_SAMPLE;
use super::surrogate::Surrogate;
use super::tested::evenly_spaced_rows;

/// The time to fit a Gaussian process grows with the cube of its rows, so the stand-in gets no more than
/// this. With fewer, it would be unsure of more mixes that were in fact tested.
const MOST_STAND_IN_ROWS: usize = 2000;

pub struct HostedModel {
    model: Model,
    host: Host,
    /// The stand-in is fitted when it is first needed. A model without data has none.
    stand_in: OnceCell<Result<Option<Model>>>,
}

impl HostedModel {
    pub fn new(model: Model, host: Host) -> Self {
        Self { model, host, stand_in: OnceCell::new() }
    }

    pub fn coverage(&self) -> Result<Option<f64>> {
        self.model.ask::<offers::Coverage>(&(), self.host)
    }

    /// Returns how many standard deviations of a normal error its intervals reach to either side, if it has
    /// any.
    pub fn deviations_to_end(&self) -> Result<Option<f64>> {
        Ok(self.coverage()?.map(|coverage| quantile(&NORMAL_SAMPLE, 0.5 + coverage / 2.0)))
    }

    /// Returns the columns of the lower and the upper end of an output's interval.
    pub fn ends_of(&self, output: &Column) -> Option<[Column; 2]> {
        let lower = self.signature().extra(&ColumnRole::Lower { of: output.name.clone() })?;
        let upper = self.signature().extra(&ColumnRole::Upper { of: output.name.clone() })?;
        Some([lower, upper])
    }

    /// Returns the [`interval_variances`](Surrogate::interval_variances) of rows that have been assessed.
    pub fn variances_within_intervals(&self, assessed: &Table) -> Result<Vec<Vec<f64>>> {
        let mut by_output = Vec::new();
        for output in &self.signature().outputs {
            let mut variances = vec![0.0; assessed.rows()];
            if let (Some([_, upper]), Some(reach)) = (self.ends_of(output), self.deviations_to_end()?) {
                let ends = assessed.numbers(&output.name)?.into_iter().zip(assessed.numbers(&upper.name)?);
                // `max` also turns the NaN of a missing interval into zero.
                variances =
                    ends.map(|(prediction, end)| ((end - prediction) / reach).max(0.0).powi(2)).collect();
            }
            by_output.push(variances);
        }
        Ok(by_output)
    }

    /// Returns the covariances by the stand-in, if the model has data.
    ///
    /// The stand-in knows only how far a row is from the tested ones. So the model's error, which its
    /// intervals show, is added to each variance.
    fn estimate_covariances(&self, rows: &Table, others: &Table) -> Result<Option<Vec<Matrix>>> {
        let Some(stand_in) = self.stand_in.get_or_init(|| self.fit_stand_in()).clone()? else {
            return Ok(None);
        };
        let features = (self.features(rows)?, self.features(others)?);
        let mut covariances = stand_in.ask::<offers::Covariance>(&features, self.host)?.unwrap_or_default();
        for (covariance, variances) in covariances.iter_mut().zip(self.interval_variances(rows)?) {
            for (row, variance) in variances.into_iter().enumerate().take(covariance.rows()) {
                if let Some(of_stand_in) = covariance.row_mut(row).last_mut() {
                    *of_stand_in += variance;
                }
            }
        }
        Ok(Some(covariances))
    }

    fn fit_stand_in(&self) -> Result<Option<Model>> {
        let Some(tested) = self.tested()? else { return Ok(None) };
        let sample = tested.take(&evenly_spaced_rows(tested.rows(), MOST_STAND_IN_ROWS))?;
        let predictions = self.predict(&sample)?;
        let values = Matrix::from_table(&predictions)?;
        let has_numbers = |row: &usize| values.row(*row).iter().all(|value| value.is_finite());
        let rows: Vec<usize> = (0..values.rows()).filter(has_numbers).collect();
        let training = Training {
            features: self.features(&sample.take(&rows)?)?,
            targets: predictions.take(&rows)?,
            groups: (0..rows.len() as u32).collect(),
        };

        let outputs = names::list(training.targets.layout().names());
        self.host.note(format!(
            "a Gaussian process says how much less sure the model of {outputs} is away from its data"
        ));
        Ok(Some(Recipe::new("learn.gaussian_process").fit(&training, 0, self.host)?))
    }
}

impl Surrogate for HostedModel {
    fn signature(&self) -> &Signature {
        &self.model.signature
    }

    fn predict(&self, rows: &Table) -> Result<Table> {
        self.model.predict(rows, self.host)
    }

    fn assess(&self, rows: &Table) -> Result<Table> {
        self.model.assess(rows, self.host)
    }

    fn features(&self, rows: &Table) -> Result<Table> {
        let inputs = self.model.inputs_of(rows, self.host)?;
        Ok(self.model.ask::<offers::Features>(&inputs, self.host)?.unwrap_or(inputs))
    }

    fn tested(&self) -> Result<Option<Table>> {
        self.model.ask::<offers::Tested>(&(), self.host)
    }

    fn measured(&self) -> Result<Option<Table>> {
        self.model.ask::<offers::Measured>(&(), self.host)
    }

    fn interval_variances(&self, rows: &Table) -> Result<Vec<Vec<f64>>> {
        self.variances_within_intervals(&self.assess(rows)?)
    }

    fn distances(&self, rows: &Table) -> Result<Option<Vec<f64>>> {
        let inputs = self.model.inputs_of(rows, self.host)?;
        let Some(reply) = self.model.ask::<offers::Distance>(&inputs, self.host)? else { return Ok(None) };
        let distances = Matrix::from_table(&reply)?;
        if distances.rows() != rows.rows() || distances.columns() != 1 {
            bail!("`{}` did not give one distance for each row", self.model.operator);
        }
        Ok(Some(distances.column(0)))
    }

    fn covariances(&self, rows: &Table, others: &Table) -> Result<Option<Vec<Matrix>>> {
        let inputs = (self.model.inputs_of(rows, self.host)?, self.model.inputs_of(others, self.host)?);
        let mut covariances = self.model.ask::<offers::Covariance>(&inputs, self.host)?;
        if covariances.is_none() {
            covariances = self.estimate_covariances(rows, others)?;
        }
        let Some(covariances) = covariances else { return Ok(None) };

        let fits = |matrix: &Matrix| matrix.rows() == rows.rows() && matrix.columns() == others.rows() + 1;
        if covariances.len() != self.signature().outputs.len() || !covariances.iter().all(fits) {
            bail!("the covariance that `{}` gave does not fit its rows and outputs", self.model.operator);
        }
        Ok(Some(covariances))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the name of the upper end that is found among the extras of a model of the strength.
    fn upper_end_found(upper_end: Column) -> Option<String> {
        let strength = Column::number("strength", None);
        let extras = vec![strength.lower_end(), upper_end];
        let signature = Signature { extras, ..Signature::new(Vec::new(), vec![strength.clone()]) };
        let model =
            HostedModel::new(Model::from_payload("test", 1, signature, Default::default()), Host::NONE);
        model.ends_of(&strength).map(|[_, upper]| upper.name)
    }

    #[test]
    fn the_upper_end_is_found_by_its_role_or_else_by_its_usual_name() {
        let usual = Column::number("strength", None).upper_end();
        assert_eq!(upper_end_found(Column { name: "at most".into(), ..usual.clone() }).unwrap(), "at most");
        assert_eq!(upper_end_found(Column { role: None, ..usual.clone() }).unwrap(), "strength_upper");
        assert_eq!(upper_end_found(usual.in_role(ColumnRole::Label)), None);
    }
}
