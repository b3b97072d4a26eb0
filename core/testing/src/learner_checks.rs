//! Ends the trial of a learner: fits it, and checks what its model predicts once that is loaded again.

use std::sync::Arc;

use pozzolan_sdk::arrow_array::{ArrayRef, BinaryArray};
use pozzolan_sdk::description::Role;
use pozzolan_sdk::{
    Column, ColumnKind, Error, Host, Model, Recipe, Result, Table, TargetKind, Training, Value, bail,
};

use crate::trial::Trial;

/// About this many rows are predicted one by one.
const SINGLE_ROWS: usize = 10;
/// Vector instructions may round a lone row otherwise than one of many. This share allows for that even in
/// single precision.
const TOLERANCE: f64 = 1e-5;
/// A PNG file of one black pixel.
const BLANK_MASK: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0:~\x9bU\
    \0\0\0\nIDATx\x9cc`\0\0\0\x02\0\x01H\xaf\xa4q\0\0\0\0IEND\xaeB`\x82";

/// What [`Trial::fit_on`] gives.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// It can be the input of another trial, or be used with [`Trial::host`].
    pub model: Model,
    /// What the model predicts for the rows that it was fitted on.
    pub predictions: Table,
}

impl Trial {
    /// Fits a [`Learner`](pozzolan_sdk::Learner) or a [`Regressor`](pozzolan_sdk::Regressor), with each row a
    /// group of its own, and returns what its model predicts for the same rows.
    ///
    /// The model must predict after it is saved and loaded, also for no rows, and each row regardless of the
    /// rows beside it. The learner must refuse the kinds of target that it does not declare.
    pub fn fit(&self, features: &Table, targets: &Table) -> Result<Table> {
        let groups = (0..features.rows() as u32).collect();
        Ok(self
            .fit_on(&Training { features: features.clone(), targets: targets.clone(), groups })?
            .predictions)
    }

    /// Like [`fit`](Self::fit), for rows that may share groups. It returns the model too.
    pub fn fit_on(&self, data: &Training) -> Result<Fitted> {
        self.require_role(Role::Learner, "a learner")?;
        let checked = self.check_without_running()?;
        let learner = checked.node.recipe(checked.plan.settings.clone())?;
        let model = checked.run_twice(|host| learner.fit(data, self.seed, host.as_host()))?;
        let predictions =
            checked.run_twice(|host| unloaded(&model).predict(&data.features, host.as_host()))?;

        let host = checked.host_with_one_thread().as_host();
        check_rows_alone(&unloaded(&model), &data.features, &predictions, host)?;
        for &kind in TargetKind::ALL {
            if !checked.node.description().targets.contains(&kind) {
                check_refusal(&learner, data, kind, host)?;
            }
        }
        self.check_example_result(&Value::Table(predictions.clone()))?;
        Ok(Fitted { model, predictions })
    }
}

/// A copy that is loaded from its payload again. A clone would go on using the host that first loaded it.
fn unloaded(model: &Model) -> Model {
    Model::from_payload(&model.operator, model.version, model.signature.clone(), model.payload.clone())
}

/// Explainers and searches predict in batches of any size, so a row's prediction must not depend on its
/// batch.
fn check_rows_alone(model: &Model, features: &Table, predictions: &Table, host: Host) -> Result<()> {
    model.predict(&features.head(0), host).map_err(|error| error.context("with no rows"))?;
    let rows = features.rows();
    for row in (0..rows).step_by(rows.div_ceil(SINGLE_ROWS).max(1)) {
        let alone = model.predict(&features.take(&[row])?, host)?;
        if !is_same_row(&alone, &predictions.take(&[row])?)? {
            bail!("its prediction for row {} depends on the other rows", row + 1);
        }
    }
    Ok(())
}

/// Whether two tables of one row have the same values, apart from rounding.
fn is_same_row(alone: &Table, in_batch: &Table) -> Result<bool> {
    for (column, values) in alone.columns() {
        let is_same = if column.kind == ColumnKind::Number {
            is_close(alone.numbers(&column.name)?[0], in_batch.numbers(&column.name)?[0])
        } else {
            values == in_batch.array(&column.name)?
        };
        if !is_same {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_close(left: f64, right: f64) -> bool {
    (left - right).abs() <= TOLERANCE * left.abs().max(1.0) || (left.is_nan() && right.is_nan())
}

/// Fails if the learner fits a target of a kind that it does not declare.
fn check_refusal(learner: &Recipe, data: &Training, kind: TargetKind, host: Host) -> Result<()> {
    let data = Training { targets: made_up_target(kind, data.rows()), ..data.clone() };
    if learner.fit(&data, 0, host).is_ok() {
        return Err(Error::new(format!("it fits {}, which are not among its targets", kind.plural()))
            .help("declare them, or refuse them in `fit`"));
    }
    Ok(())
}

fn made_up_target(kind: TargetKind, rows: usize) -> Table {
    let table = Table::new(rows);
    match kind {
        TargetKind::Number => {
            let numbers: Vec<f64> = (0..rows).map(|row| row as f64).collect();
            table.with(Column::number("target", None), numbers)
        }
        TargetKind::Class => {
            let classes: Vec<&str> =
                (0..rows).map(|row| if row % 2 == 0 { "sound" } else { "cracked" }).collect();
            table.with(Column::text("target"), classes)
        }
        TargetKind::Mask => {
            let masks: ArrayRef = Arc::new(BinaryArray::from(vec![BLANK_MASK; rows]));
            table.with(Column::new("target", ColumnKind::Image), masks)
        }
    }
}
