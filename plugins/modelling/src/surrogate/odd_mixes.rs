//! A prediction is for a new batch of a mix. Where that very mix was tested, and its tests lie far from what
//! the other mixes predict, the user must know. This file gives such a row its remark.

use pozzolan_sdk::Grouping;
use pozzolan_sdk::prelude::*;

/// A tested row that the model cannot explain.
#[derive(Clone, Serialize, Deserialize)]
pub struct OddTest {
    /// This is a position among the tested rows.
    pub tested_row: usize,
    /// This is the position of the output.
    pub output: usize,
    /// This is what was measured, less what the other mixes predict.
    pub error: f64,
}

/// Returns a remark for each of the `rows` that has the `mix_columns` of an odd test.
pub fn remarks(
    odd_tests: &[OddTest],
    tested: &Table,
    mix_columns: &[String],
    outputs: &[Column],
    rows: &Table,
) -> Result<Vec<(usize, String)>> {
    let is_whole = |odd: &OddTest| odd.tested_row < tested.rows() && odd.output < outputs.len();
    if !odd_tests.iter().all(is_whole) {
        bail!("the model is damaged: its unexplained tests are not among its tests");
    }
    if odd_tests.is_empty() {
        return Ok(Vec::new());
    }
    let mut grouping = Grouping::default();
    let odd_mixes = tested.take(&Vec::from_iter(odd_tests.iter().map(|odd| odd.tested_row)))?;
    let mix_of_odd = grouping.add(&odd_mixes, mix_columns)?.of_row;
    let odd_mix_count = grouping.count();

    let mut remarks = Vec::new();
    for (row, mix) in grouping.add(rows, mix_columns)?.of_row.into_iter().enumerate() {
        if mix < odd_mix_count
            && let Some(first) = mix_of_odd.iter().position(|odd_mix| *odd_mix == mix)
        {
            let OddTest { output, error, .. } = odd_tests[first];
            let side = if error < 0.0 { "below" } else { "above" };
            let amount = outputs[output].amount(error.abs());
            remarks.push((
                row,
                format!(
                    "A test of this mix lies {amount} {side} what the other mixes predict. For that batch, \
                     use `mix.forecast`."
                ),
            ));
        }
    }
    Ok(remarks)
}
