//! A fitted encoder as it is saved. It predicts with its head, or else wraps a model that was fitted on its
//! latent features.

use burn::tensor::Tensor;
use pozzolan_autodiff::on_one_thread;
use pozzolan_sdk::Scale;
use pozzolan_sdk::offers::{self, Call, Holding, Trace};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::Trees;
use pozzolan_section::{LawInputs, StressStrain};

use super::inputs::Scaling;
use super::network::{self, NetworkOutputs};
use super::settings::Encoder;
use crate::pass::Pass;
use crate::sizes;
use crate::weights::Weights;

/// The rows that pass through the network at once.
const ROWS_PER_PASS: usize = 64;

#[derive(Serialize, Deserialize)]
pub struct EncoderModel {
    pub settings: Encoder,
    pub scaling: Scaling,
    #[serde(rename = "targets")]
    pub target_scales: Vec<Scale>,
    pub weights: Weights,
    pub history: Trace,
    /// The model that predicts in place of the head.
    pub inner: Option<Model>,
}

impl EncoderModel {
    /// Runs the network, and gives the columns of the output that `pick` chooses. That has `width` of them.
    fn output_columns(
        &self,
        rows: &Table,
        pick: fn(NetworkOutputs) -> Tensor<2>,
        width: usize,
        host: Host,
    ) -> Result<Vec<Vec<f64>>> {
        self.settings.check_stored()?;
        sizes::check_not_empty(&self.target_scales)?;
        sizes::check_not_empty(&self.scaling.knees)?;
        let inputs = self.scaling.apply(rows)?;
        let row_numbers: Vec<usize> = (0..rows.rows()).collect();
        let values = on_one_thread(|| {
            let mut values = Vec::new();
            for chunk in row_numbers.chunks(ROWS_PER_PASS) {
                host.proceed()?;
                let mut pass = Pass::new(&self.weights);
                let outputs =
                    network::forward(&self.settings, &mut pass, &inputs, chunk, self.target_scales.len());
                values.extend(pass.values(pick(outputs))?);
            }
            Ok(values)
        })?;
        let column = |i: usize| values.iter().skip(i).step_by(width).copied().map(f64::from).collect();
        Ok((0..width).map(column).collect())
    }

    /// The rows with `latent_1`, `latent_2` and so on in place of their patch. `learn.pinn` knows the latent
    /// features by their role.
    pub fn with_latent_features(&self, rows: &Table, host: Host) -> Result<Table> {
        let columns = self.output_columns(rows, |outputs| outputs.latent, self.settings.latent, host)?;
        let mut table = rows.select(&self.scaling.others)?;
        for (i, values) in columns.into_iter().enumerate() {
            table = table.with(pozzolan_contracts::latent::column(i + 1), values);
        }
        Ok(table)
    }

    fn predict_with_head(&self, rows: &Table, host: Host) -> Result<Table> {
        let columns =
            self.output_columns(rows, |outputs| outputs.predictions, self.target_scales.len(), host)?;
        let mut table = Table::new(rows.rows());
        for (i, (standardised, scale)) in columns.into_iter().zip(&self.target_scales).enumerate() {
            let values: Vec<f64> = standardised.into_iter().map(|value| scale.undo(value)).collect();
            table = table.with(i.to_string().as_str(), values);
        }
        Ok(table)
    }
}

impl Predictor for EncoderModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        match &self.inner {
            Some(inner) => inner.predict(&self.with_latent_features(rows, host)?, host),
            None => self.predict_with_head(rows, host),
        }
    }

    fn offer(&self, call: &mut Call, _: Host) -> Result<()> {
        // These speak of the inner model's inputs, which have latent features where this model has a patch.
        call.withhold::<offers::Encode>();
        call.withhold::<Trees>();
        call.withhold::<offers::Features>();
        call.withhold::<offers::Inner>();
        call.withhold::<offers::FittedBy>();
        call.withhold::<offers::Tested>();
        call.withhold::<offers::Ranges>();
        call.withhold::<offers::Beyond>();
        call.withhold::<LawInputs>();
        call.withhold::<StressStrain>();
        // The inner model takes the latent features as exact, though they were fitted to the same targets. So
        // it is surer than the whole model should be.
        call.withhold::<offers::Covariance>();
        call.answer::<offers::History>(|()| Ok(vec![vec![self.history.clone()]]))
    }

    fn wrapped(&self) -> Option<&Model> {
        self.inner.as_ref()
    }

    fn rows_for_wrapped(&self, rows: Table, host: Host) -> Result<Table> {
        self.with_latent_features(&rows, host)
    }
}
