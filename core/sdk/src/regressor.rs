//! Learners that map plain numbers to one number, and the adapter that makes them work on any table.
//!
//! The adapter runs an [`Encoder`], and fits once for each target.
//! It is part of the learner, so all of that is fitted inside the fold.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::offers::{self, Call, Holding, Trace};
use crate::wire::Packed;
use crate::{
    Column, Encoder, Host, IntoArray, Learner, Matrix, Plan, Port, Predictor, Result, Settings, Table, Task,
    Training, bail,
};

/// At least one row of finite numbers.
pub struct Samples<'a> {
    pub x: &'a Matrix,
    pub y: &'a [f64],
    /// Each row's group. Any split must keep a group on one side.
    pub groups: &'a [u32],
}

pub trait Regressor: Settings {
    const NAME: &str;
    /// The ports through which other learners, optimizers or tables are nested in this one.
    const INPUTS: &[Port] = &[];
    const EXAMPLE: &str;
    const CITATIONS: &[&str] = &[];
    /// See [`Description::phrase`](crate::description::Description::phrase).
    const PHRASE: &str = "";
    type Fitted: Regression;

    /// Notes the problems in the settings that their schema cannot express.
    fn plan(&self, _plan: &mut Plan) {}

    fn fit(&self, samples: &Samples, task: &Task) -> Result<Self::Fitted>;
}

/// What a [`Regressor`] has learned. Its serialised form is stored in users' files.
pub trait Regression: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The version of the serialised form. Raise it when that changes, and read the old one in `upgrade`.
    const VERSION: u32;
    /// What it keeps of the tests. One that does not say may keep all.
    const HOLDS: Option<Holding> = None;

    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>>;

    /// How the fit went.
    fn history(&self) -> Vec<Trace> {
        Vec::new()
    }

    /// See [`offers::Covariance`]. `None` means that the model cannot tell.
    fn covariance(&self, _x: &Matrix, _others: &Matrix) -> Result<Option<Matrix>> {
        Ok(None)
    }

    /// Answers the [`offers`] of a model that has one of these for each output.
    fn offer(_outputs: &[Self], _call: &mut Call) -> Result<()> {
        Ok(())
    }

    /// Reads an earlier version of the serialised form.
    fn upgrade(version: u32, _payload: &Packed) -> Result<Self> {
        bail!("its format, version {version}, cannot be read")
    }
}

/// The model of a [`Regressor`].
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Regressions<R: Regression> {
    encodings: Encoder,
    #[serde(with = "each_packed")]
    outputs: Vec<R>,
}

/// Each regression is packed on its own, so that an old one can be handed to [`Regression::upgrade`].
mod each_packed {
    use serde::{Deserializer, Serializer, de, ser};

    use super::*;

    pub fn serialize<R: Regression, S: Serializer>(outputs: &[R], serializer: S) -> Result<S::Ok, S::Error> {
        let packed: Result<Vec<Packed>> = outputs.iter().map(Packed::new).collect();
        packed.map_err(ser::Error::custom)?.serialize(serializer)
    }

    pub fn deserialize<'de, R: Regression, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<R>, D::Error> {
        let packed = Vec::<Packed>::deserialize(deserializer)?;
        packed.iter().map(|packed| packed.unpack().map_err(de::Error::custom)).collect()
    }
}

impl<R: Regressor> Learner for R {
    const NAME: &str = <R as Regressor>::NAME;
    const INPUTS: &[Port] = <R as Regressor>::INPUTS;
    const EXAMPLE: &str = <R as Regressor>::EXAMPLE;
    const CITATIONS: &[&str] = <R as Regressor>::CITATIONS;
    const PHRASE: &str = <R as Regressor>::PHRASE;
    type Fitted = Regressions<<R as Regressor>::Fitted>;

    fn plan(&self, plan: &mut Plan) {
        Regressor::plan(self, plan);
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<Self::Fitted> {
        let encodings = Encoder::fit(&data.features)?;
        let x = encodings.encode(&data.features)?.x;
        if x.columns() == 0 {
            bail!("there are no features to learn from");
        }
        let fit = |(i, (target, _)): (usize, (Column, _))| {
            let y = data.targets.numbers(&target.name)?;
            let known: Vec<usize> = (0..y.len()).filter(|&row| y[row].is_finite()).collect();
            if known.is_empty() {
                bail!("no row has a value for `{}`", target.name);
            }
            let y: Vec<f64> = known.iter().map(|&row| y[row]).collect();
            let groups: Vec<u32> = known.iter().map(|&row| data.groups[row]).collect();
            let task = task.branch(i as u64);
            Regressor::fit(self, &Samples { x: &x.take(&known), y: &y, groups: &groups }, &task)
        };
        let outputs = data.targets.columns().enumerate().map(fit).collect::<Result<_>>()?;
        Ok(Regressions { encodings, outputs })
    }
}

impl<R: Regression> Predictor for Regressions<R> {
    const VERSION: u32 = R::VERSION;
    const HOLDS: Option<Holding> = R::HOLDS;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let x = self.encodings.encode(rows)?.x;
        let predict = |(i, output): (usize, &R)| {
            Ok((Column::number(i.to_string(), None), output.predict(&x, host)?.into_array()))
        };
        let columns = self.outputs.iter().enumerate().map(predict).collect::<Result<Vec<_>>>()?;
        Ok(Table::from_columns(rows.rows(), columns))
    }

    fn offer(&self, call: &mut Call, _: Host) -> Result<()> {
        call.answer::<offers::Encode>(|rows| self.encodings.encode(&rows))?;
        call.answer::<offers::History>(|()| Ok(self.outputs.iter().map(R::history).collect()))?;
        call.consider::<offers::Covariance>(|(rows, others)| {
            let (x, others) = (self.encodings.encode(&rows)?.x, self.encodings.encode(&others)?.x);
            self.outputs.iter().map(|output| output.covariance(&x, &others)).collect()
        })?;
        R::offer(&self.outputs, call)
    }

    fn upgrade(version: u32, payload: &Packed) -> Result<Self> {
        #[derive(Deserialize)]
        struct Stored {
            encodings: Encoder,
            outputs: Vec<Packed>,
        }
        let Stored { encodings, outputs } = payload.unpack()?;
        let outputs = outputs.iter().map(|output| R::upgrade(version, output)).collect::<Result<_>>()?;
        Ok(Self { encodings, outputs })
    }
}
