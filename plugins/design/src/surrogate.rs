//! What a search asks of a model. Tests answer it without a host.

use pozzolan_sdk::offers;
use pozzolan_sdk::prelude::*;

pub trait Surrogate {
    fn signature(&self) -> &Signature;

    /// The outputs for each row, followed by the signature's extras if they are asked for.
    fn predict(&self, rows: &Table, extras: bool) -> Result<Table>;

    /// See [`offers::Tested`].
    fn tested(&self) -> Result<Option<Table>>;

    /// See [`offers::Distance`].
    fn distance(&self, rows: &Table) -> Result<Option<Vec<f64>>>;
}

pub struct Hosted {
    pub model: Model,
    pub host: Host,
}

impl Surrogate for Hosted {
    fn signature(&self) -> &Signature {
        &self.model.signature
    }

    fn predict(&self, rows: &Table, extras: bool) -> Result<Table> {
        if extras { self.model.assess(rows, self.host) } else { self.model.predict(rows, self.host) }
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
}
