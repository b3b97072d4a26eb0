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
        if let Some(coverage) = self.model.ask::<offers::Coverage>(&(), self.host)? {
            add_interval_variances(&mut covariances, self.signature(), &self.assess(rows)?, coverage)?;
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

/// Adds to each row's variance that of a normal error whose interval, with this `coverage`, ends where the
/// model's does. `assessed` has the model's outputs and extras for those rows.
fn add_interval_variances(
    covariances: &mut [Matrix],
    signature: &Signature,
    assessed: &Table,
    coverage: f64,
) -> Result<()> {
    let deviations_to_upper_end = quantile(&NORMAL_SAMPLE, 0.5 + coverage / 2.0);
    for (output, covariance) in signature.outputs.iter().zip(covariances) {
        let Some(upper_end) = signature.extra(&ColumnRole::Upper { of: output.name.clone() }) else {
            continue;
        };
        let predictions = assessed.numbers(&output.name)?;
        let upper_ends = assessed.numbers(&upper_end.name)?;
        for row in 0..covariance.rows().min(predictions.len()) {
            // `max` also turns the NaN of a missing interval into zero.
            let deviation = ((upper_ends[row] - predictions[row]) / deviations_to_upper_end).max(0.0);
            if let Some(variance) = covariance.row_mut(row).last_mut() {
                *variance += deviation * deviation;
            }
        }
    }
    Ok(())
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

    /// Returns the variances of two rows whose first has an interval of one standard deviation of 3 each way.
    fn variances_with(upper_end: Column) -> Vec<f64> {
        let strength = Column::number("strength", None);
        let assessed = Table::new(2).with(&strength, vec![40.0, 50.0]).with(&upper_end, vec![43.0, f64::NAN]);
        let signature = Signature { extras: vec![upper_end], ..Signature::new(Vec::new(), vec![strength]) };
        let mut covariances = [Matrix::new(2, 1, vec![1.0, 1.0])];
        add_interval_variances(&mut covariances, &signature, &assessed, 0.6827).unwrap();
        covariances[0].column(0).into_iter().map(f64::round).collect()
    }

    #[test]
    fn the_upper_end_is_found_by_its_role_or_else_by_its_usual_name() {
        let usual = Column::number("strength", None).upper_end();
        assert_eq!(variances_with(Column { name: "at most".into(), ..usual.clone() }), [10.0, 1.0]);
        assert_eq!(variances_with(Column { role: None, ..usual.clone() }), [10.0, 1.0]);
        assert_eq!(variances_with(usual.in_role(ColumnRole::Label)), [1.0, 1.0]);
    }
}
