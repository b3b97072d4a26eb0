//! What a search asks of a model. Tests answer it without a host.

use std::cell::OnceCell;

use pozzolan_sdk::offers;
use pozzolan_sdk::prelude::*;

use crate::suggest::draws::NORMAL;

/// A stand-in is fitted on an even sample of this many tested rows at most.
const MOST_FOR_STAND_IN: usize = 2000;

pub trait Surrogate {
    fn signature(&self) -> &Signature;

    /// The outputs for each row, followed by the signature's extras if they are asked for.
    fn predict(&self, rows: &Table, extras: bool) -> Result<Table>;

    /// What its learner sees.
    fn features(&self, rows: &Table) -> Result<Table> {
        Ok(rows.clone())
    }

    /// See [`offers::Tested`].
    fn tested(&self) -> Result<Option<Table>>;

    /// See [`offers::Distance`].
    fn distance(&self, rows: &Table) -> Result<Option<Vec<f64>>>;

    /// See [`offers::Covariance`]. `None` means that its outputs are certain.
    fn covariance(&self, rows: &Table, others: &Table) -> Result<Option<Vec<Matrix>>>;
}

pub struct Hosted {
    model: Model,
    host: Host,
    stand_in: OnceCell<Result<Option<Model>>>,
}

impl Hosted {
    pub fn new(model: Model, host: Host) -> Self {
        Self { model, host, stand_in: OnceCell::new() }
    }

    /// A stand-in knows only how far a row is from the tested ones. The model's own error, which its intervals show, is
    /// added to each variance.
    fn with_errors(&self, mut all: Vec<Matrix>, rows: &Table) -> Result<Vec<Matrix>> {
        let Some(coverage) = self.model.ask::<offers::Coverage>(&(), self.host)? else { return Ok(all) };
        let deviations = pozzolan_sdk::quantile(&NORMAL, 0.5 + coverage / 2.0);
        let assessed = self.predict(rows, true)?;
        for (Column { name, .. }, covariance) in self.signature().outputs.iter().zip(&mut all) {
            let (middle, upper) = (assessed.numbers(name)?, assessed.numbers(&format!("{name}_upper"))?);
            for row in 0..covariance.rows().min(middle.len()) {
                let error = ((upper[row] - middle[row]) / deviations).max(0.0);
                covariance
                    .row_mut(row)
                    .last_mut()
                    .into_iter()
                    .for_each(|variance| *variance += error * error);
            }
        }
        Ok(all)
    }

    /// A Gaussian process through the model's predictions for its own data, if it has data.
    fn stand_in(&self) -> Result<Option<Model>> {
        let Some(tested) = self.tested()? else { return Ok(None) };
        let rows =
            Vec::from_iter((0..tested.rows()).step_by(tested.rows().div_ceil(MOST_FOR_STAND_IN).max(1)));
        let tested = tested.take(&rows)?;
        let targets = self.predict(&tested, false)?;
        let predicted = Matrix::from_table(&targets)?;
        let has_numbers = |row: &usize| predicted.row(*row).iter().all(|value| value.is_finite());
        let rows: Vec<usize> = (0..predicted.rows()).filter(has_numbers).collect();
        let data = Training {
            features: self.features(&tested.take(&rows)?)?,
            targets: targets.take(&rows)?,
            groups: (0..rows.len() as u32).collect(),
        };
        let outputs = pozzolan_sdk::names::list(data.targets.layout().names());
        self.host.note(format!(
            "a Gaussian process says how much less sure the model of {outputs} is away from its data"
        ));
        Recipe::new("learn.gaussian_process").fit(&data, 0, self.host).map(Some)
    }
}

impl Surrogate for Hosted {
    fn signature(&self) -> &Signature {
        &self.model.signature
    }

    fn predict(&self, rows: &Table, extras: bool) -> Result<Table> {
        if extras { self.model.assess(rows, self.host) } else { self.model.predict(rows, self.host) }
    }

    fn features(&self, rows: &Table) -> Result<Table> {
        let inputs = self.model.inputs_of(rows, self.host)?;
        Ok(self.model.ask::<offers::Features>(&inputs, self.host)?.unwrap_or(inputs))
    }

    fn tested(&self) -> Result<Option<Table>> {
        self.model.ask::<offers::Tested>(&(), self.host)
    }

    fn distance(&self, rows: &Table) -> Result<Option<Vec<f64>>> {
        let inputs = self.model.inputs_of(rows, self.host)?;
        let Some(reply) = self.model.ask::<offers::Distance>(&inputs, self.host)? else { return Ok(None) };
        let distances = Matrix::from_table(&reply)?;
        if (distances.rows(), distances.columns()) != (rows.rows(), 1) {
            bail!("`{}` did not give one distance for each row", self.model.operator);
        }
        Ok(Some(distances.column(0)))
    }

    fn covariance(&self, rows: &Table, others: &Table) -> Result<Option<Vec<Matrix>>> {
        let inputs = (self.model.inputs_of(rows, self.host)?, self.model.inputs_of(others, self.host)?);
        let all = match self.model.ask::<offers::Covariance>(&inputs, self.host)? {
            Some(all) => all,
            None => {
                let Some(stand_in) = self.stand_in.get_or_init(|| self.stand_in()).clone()? else {
                    return Ok(None);
                };
                let features = (self.features(rows)?, self.features(others)?);
                self.with_errors(
                    stand_in.ask::<offers::Covariance>(&features, self.host)?.unwrap_or_default(),
                    rows,
                )?
            }
        };
        let fits = |own: &Matrix| (own.rows(), own.columns()) == (rows.rows(), others.rows() + 1);
        if all.len() != self.signature().outputs.len() || !all.iter().all(fits) {
            bail!("the covariance that `{}` gave does not fit its rows and outputs", self.model.operator);
        }
        Ok(Some(all))
    }
}
