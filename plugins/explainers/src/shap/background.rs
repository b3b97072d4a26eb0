//! A SHAP value says how a row's prediction differs from those of some other rows, the *background*. This
//! file chooses the table that the background comes from, and draws its rows.

use pozzolan_sdk::offers::Tested;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, SliceRandom};
use pozzolan_sdk::{Place, names};

use super::record::BackgroundSource;
use super::settings::DEFAULT_BACKGROUND;
use crate::chosen_outputs::{ChosenOutputs, has_every_output};

pub struct Background {
    pub source: BackgroundSource,
    /// These are the model's inputs in the drawn rows.
    pub rows: Table,
    /// These are the positions that the rows have in their source, in rising order.
    pub positions: Vec<usize>,
}

/// This is the table that a background is drawn from.
pub struct Candidates {
    source: BackgroundSource,
    rows: Table,
}

impl Candidates {
    /// Takes the table on the port `background` if there is one, and otherwise the `data` or the model's
    /// tests.
    pub fn choose(model: &Model, data: &Table, task: &Task) -> Result<Self> {
        let host = task.host;
        if let Some(given) = task.optional("background")? {
            return Ok(Self { source: BackgroundSource::Background, rows: model.inputs_of(&given, host)? });
        }
        let candidates = match model.ask::<Tested>(&(), host)? {
            // A few chosen mixes, compared with each other, would show little or nothing.
            Some(tested) if data.rows() < tested.rows().min(DEFAULT_BACKGROUND) => {
                Self { source: BackgroundSource::Model, rows: model.inputs_of(&tested, host)? }
            }
            _ => Self { source: BackgroundSource::Data, rows: data.clone() },
        };
        if candidates.rows.rows() == 1 {
            host.warn("a row is compared with itself, so its values are zero: connect a `background`");
        }
        Ok(candidates)
    }

    /// Draws a background of the `size` that the user has set, if any.
    pub fn draw(
        self,
        size: Option<usize>,
        model: &Model,
        outputs: &ChosenOutputs,
        seed: u64,
        host: Host,
    ) -> Result<Background> {
        let default_size = match self.source {
            BackgroundSource::Background => usize::MAX,
            BackgroundSource::Data | BackgroundSource::Model => DEFAULT_BACKGROUND,
        };
        let positions = self
            .draw_predictable_rows(size.unwrap_or(default_size), model, outputs, seed, host)
            .map_err(|error| error.at(Place::port(self.source.port())))?;
        Ok(Background { source: self.source, rows: self.rows.take(&positions)?, positions })
    }

    /// A single row that the model cannot predict would leave the base undefined, so such rows are passed
    /// over.
    fn draw_predictable_rows(
        &self,
        size: usize,
        model: &Model,
        outputs: &ChosenOutputs,
        seed: u64,
        host: Host,
    ) -> Result<Vec<usize>> {
        let mut shuffled: Vec<usize> = (0..self.rows.rows()).collect();
        shuffled.shuffle(&mut random::seeded(seed));
        let mut drawn = Vec::new();
        let mut passed_over = 0;
        // The first batch is usually enough, so the rest of a large table is never predicted.
        'batches: for batch in shuffled.chunks(size) {
            let predictions = outputs.predict(model, &self.rows.take(batch)?, host)?;
            for (i, &row) in batch.iter().enumerate() {
                if has_every_output(&predictions, i) {
                    drawn.push(row);
                } else {
                    passed_over += 1;
                }
                if drawn.len() == size {
                    break 'batches;
                }
            }
        }
        if drawn.is_empty() {
            bail!("there is no row that the model can predict, to serve as the background");
        }
        if passed_over > 0 {
            let rows = names::count(passed_over, "row");
            host.warn(format!("the background leaves out {rows} that the model cannot predict"));
        }
        drawn.sort_unstable();
        Ok(drawn)
    }
}
