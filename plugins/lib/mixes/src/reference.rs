//! The *reference* of a model of strength is `learn.concrete`, fitted on the same tests.
//!
//! Most learners cannot say how unsure they are of one mix, or how its errors at two ages hang together. The
//! reference can, so a search and a forecast ask it, whatever learner the user has chosen.

use pozzolan_sdk::offers::{Covariance, Features, Measured, Scatter, Tested};
use pozzolan_sdk::{Column, Host, Matrix, Model, Recipe, Result, Table, Training, bail};

use crate::{by_mix, mix_columns};

pub const LEARNER: &str = "learn.concrete";

pub struct Reference {
    /// This is the user's model, which derives the features.
    model: Model,
    concrete: Model,
    host: Host,
}

impl Reference {
    /// Fits the reference for one of a model's outputs. A model that holds no tests has none.
    ///
    /// For a model that holds no results, as those of the first release do not, its own predictions for the
    /// tested rows stand in.
    pub fn fit(model: &Model, strength: &Column, host: Host) -> Result<Option<Self>> {
        let Some(tested) = model.ask::<Tested>(&(), host)? else { return Ok(None) };
        let results = match model.ask::<Measured>(&(), host)? {
            Some(measured) => measured,
            None => model.predict(&tested, host)?,
        };
        let training = Training {
            features: features(model, &tested, host)?,
            targets: results.select([&strength.name])?,
            groups: by_mix(&tested.select(mix_columns(&tested)?)?)?,
        };
        let concrete = Recipe::new(LEARNER).fit(&training, 0, host)?;
        Ok(Some(Self { model: model.clone(), concrete, host }))
    }

    fn inputs(&self, rows: &Table) -> Result<Table> {
        self.concrete.inputs_of(&features(&self.model, rows, self.host)?, self.host)
    }

    /// Returns the strength of each row. Here and below, the rows have the inputs of the user's model.
    pub fn predict(&self, rows: &Table) -> Result<Vec<f64>> {
        Ok(Matrix::from_table(&self.concrete.predict(&self.inputs(rows)?, self.host)?)?.column(0))
    }

    /// Returns, for each of `rows`, the covariance of its true strength with that of each of `others`, and
    /// last its variance.
    pub fn covariance(&self, rows: &Table, others: &Table) -> Result<Matrix> {
        let request = (self.inputs(rows)?, self.inputs(others)?);
        match self.concrete.ask::<Covariance>(&request, self.host)?.and_then(|mut matrices| matrices.pop()) {
            Some(covariance) => Ok(covariance),
            None => bail!("`{LEARNER}` gave no covariance"),
        }
    }

    /// Returns the variance of one test round each row's true strength.
    pub fn scatter(&self, rows: &Table) -> Result<Vec<f64>> {
        match self.concrete.ask::<Scatter>(&self.inputs(rows)?, self.host)? {
            Some(variances) => Ok(Matrix::from_table(&variances)?.column(0)),
            None => bail!("`{LEARNER}` gave no scatter"),
        }
    }
}

fn features(model: &Model, rows: &Table, host: Host) -> Result<Table> {
    let inputs = model.inputs_of(rows, host)?;
    Ok(model.ask::<Features>(&inputs, host)?.unwrap_or(inputs))
}
