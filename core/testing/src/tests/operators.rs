//! Small sound operators that several tests use.

use pozzolan_sdk::offers::{Assess, Call, Coverage, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::wire::Packed;

pozzolan_sdk::offers! {
    /// The first input of each row, as the model was given it. Only [`Multiple`] knows this offer.
    Echo = "echo": Table => Vec<f64>;
}

/// Two mixes, with their water in kg/m3.
pub fn features() -> Table {
    Table::new(2).with(Column::number("water", Unit::parse("kg/m3")), vec![150.0, 200.0])
}

pub fn targets() -> Table {
    Table::new(2).with(Column::number("slump", Unit::parse("mm")), vec![50.0, 100.0])
}

pub fn training() -> Training {
    Training { features: features(), targets: targets(), groups: vec![0, 1] }
}

/// Predicts a multiple of the first feature, with an interval of 1 on each side.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Multiple {
    /// What the feature is multiplied by.
    #[schemars(range(min = 0.0, max = 10.0))]
    factor: f64,
}

impl Default for Multiple {
    fn default() -> Self {
        Self { factor: 2.0 }
    }
}

impl Learner for Multiple {
    const NAME: &str = "learn.multiple";
    const EXAMPLE: &str = "uses: learn.multiple\nwith: { factor: 0.333 }";
    const EXAMPLE_RESULT: &str = "slump [mm]\n49.95\n67\n… 2 rows";
    type Fitted = Self;

    fn fit(&self, _: &Training, _: &Task) -> Result<Self> {
        Ok(self.clone())
    }
}

impl Multiple {
    fn shifted_predictions(&self, rows: &Table, shift: f64) -> Result<Vec<f64>> {
        Ok(Matrix::from_table(rows)?.iter_rows().map(|row| self.factor * row[0] + shift).collect())
    }
}

impl Predictor for Multiple {
    const VERSION: u32 = 2;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, _: Host) -> Result<Table> {
        Ok(Table::new(rows.rows()).with("prediction", self.shifted_predictions(rows, 0.0)?))
    }

    fn extras(&self, outputs: &[Column]) -> Vec<Column> {
        vec![outputs[0].lower_end(), outputs[0].upper_end()]
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<Assess>(|rows| {
            let lower = self.shifted_predictions(&rows, -1.0)?;
            let upper = self.shifted_predictions(&rows, 1.0)?;
            Ok(self.predict(&rows, host)?.with("lower", lower).with("upper", upper))
        })?;
        call.answer::<Coverage>(|()| Ok(0.9))?;
        call.answer::<Echo>(|rows| Ok(Matrix::from_table(&rows)?.column(0)))
    }

    /// Version 1 held the factor as a bare percentage.
    fn upgrade(version: u32, payload: &Packed) -> Result<Self> {
        match version {
            1 => Ok(Self { factor: payload.unpack::<f64>()? / 100.0 }),
            _ => bail!("version {version} is too old"),
        }
    }
}

/// Tries evenly spaced points on the diagonal of the cube, in one batch.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diagonal {
    /// How far along the diagonal the last point lies. It is 1 if it is left out.
    reach: Option<f64>,
}

pub struct DiagonalSearch {
    unasked: Option<Matrix>,
    told: Evaluated,
}

impl Optimizer for Diagonal {
    const NAME: &str = "optimize.diagonal";
    const EXAMPLE: &str = "uses: optimize.diagonal";
    const EXAMPLE_RESULT: &str = "objective\n0.05";
    type Search = DiagonalSearch;

    fn start(&self, space: Space, _: &Task) -> Result<DiagonalSearch> {
        let points =
            Matrix::from_fn(5, space.dimensions, |row, _| row as f64 / 4.0 * self.reach.unwrap_or(1.0));
        Ok(DiagonalSearch { unasked: Some(points), told: Evaluated::default() })
    }
}

impl Search for DiagonalSearch {
    fn outline(&self) -> Outline {
        Outline { batches: 1, several_objectives: false }
    }

    fn ask(&mut self) -> Result<Option<Matrix>> {
        Ok(self.unasked.take())
    }

    fn tell(&mut self, batch: Evaluated) -> Result<()> {
        self.told = batch;
        Ok(())
    }

    fn best(&self) -> Result<Evaluated> {
        Ok(self.told.clone())
    }
}
