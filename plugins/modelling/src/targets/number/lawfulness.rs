//! Most learners know nothing of the laws of strength. This file tries a fitted model on the tested mixes,
//! and tells the user how often it breaks them.

use pozzolan_mixes::laws::{Law, Laws};
use pozzolan_sdk::prelude::*;

/// So many of the tested rows are enough to tell a share.
const MOST_ROWS: usize = 1000;
/// A smaller step against a law than this share of the strength is of no concern.
const NEGLIGIBLE: f64 = 1e-3;

/// `tested` has the rows of inputs that the model was fitted on.
pub fn tell_of_broken_laws(model: &Model, tested: &Table, laws: &Laws, host: Host) -> Result<()> {
    let inputs = &model.signature.inputs;
    if laws.strengths.is_empty() || tested.columns().count() < inputs.len() {
        return Ok(());
    }
    let rows = tested.take(&Vec::from_iter((0..tested.rows()).step_by(tested.rows().div_ceil(MOST_ROWS))))?;
    let before = model.predict(&rows, host)?;
    for law in Law::ALL.into_iter().filter(|law| !laws.lifted.contains(law)) {
        let Some(input) = law.inputs(inputs).first().copied() else { continue };
        let after = model.predict(&law.step_forward(&rows, input)?, host)?;
        for strength in &laws.strengths {
            let pairs = before.numbers(strength)?.into_iter().zip(after.numbers(strength)?);
            let broken = pairs
                .filter(|(before, after)| law.trend().sign() * (after - before) < -NEGLIGIBLE * before)
                .count();
            if broken > 0 {
                let does = match law {
                    Law::Age => "falls at twice the age",
                    Law::Water => "rises with 5 % more water",
                };
                host.finding(format!(
                    "In {broken} of {} tests, the predicted `{strength}` {does}. With `learn.auto`, \
                     `learn.concrete` or `learn.boosting` it cannot, unless a derived feature goes both \
                     ways.",
                    rows.rows()
                ));
            }
        }
    }
    Ok(())
}
