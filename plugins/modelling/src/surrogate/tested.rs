//! This file picks what a model keeps of the tests that it was fitted on.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics;

use crate::sample::Sample;

pub struct Tests {
    /// These are the distinct rows of the inputs that are numbers or text.
    pub tested: Table,
    /// For each row of the sample, this has its position among those. A doubtful row does not count as
    /// tested.
    pub tested_row_of: Vec<Option<usize>>,
}

impl Tests {
    pub fn of(sample: &Sample, signature: &Signature) -> Result<Self> {
        let believed = believed_rows(sample);
        let comparable: Vec<Column> =
            signature.inputs.iter().filter(|input| pozzolan_mixes::is_comparable(input)).cloned().collect();
        let inputs = sample.table.conform(&comparable, Host::NONE)?.take(&believed)?;
        let repeats = inputs.repeats()?;
        let mut tested_row_of = vec![None; sample.rows.len()];
        for (&row, &tested_row) in believed.iter().zip(&repeats.of_row) {
            tested_row_of[row] = Some(tested_row);
        }
        Ok(Self { tested: inputs.take(&repeats.firsts)?, tested_row_of })
    }

    /// Returns, for each tested row, the mean of each output.
    pub fn measured(&self, sample: &Sample, outputs: &[Column]) -> Result<Table> {
        let mut measured = Table::new(self.tested.rows());
        for output in outputs {
            let mut by_test = vec![Vec::new(); self.tested.rows()];
            for (value, tested_row) in
                sample.table.numbers(&output.name)?.into_iter().zip(&self.tested_row_of)
            {
                if let Some(tested_row) = *tested_row {
                    by_test[tested_row].push(value);
                }
            }
            measured = measured.with(output, Vec::from_iter(by_test.into_iter().map(statistics::known_mean)));
        }
        Ok(measured)
    }
}

/// Returns the rows of a sample of which nothing is doubted.
fn believed_rows(sample: &Sample) -> Vec<usize> {
    // A later node may have dropped the column of doubts.
    if let Some(name) = &sample.columns.doubt
        && let Ok(doubts) = sample.table.texts(name)
    {
        let believed: Vec<usize> = (0..doubts.len()).filter(|&row| doubts[row].is_none()).collect();
        // Where most rows lack some value, the model has learned to live with that.
        if 2 * believed.len() > doubts.len() {
            return believed;
        }
    }
    (0..sample.rows.len()).collect()
}
