//! Partial dependence sets one input and leaves the others as they are. If two inputs go together in the
//! data, that makes rows which are unlike any real one. This file finds such inputs, so that the user can be
//! told.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::pearson;

/// Inputs count as correlated from this size of Pearson's r on. It is a rule of thumb: a lower one gives more
/// notes, of less consequence.
const STRONG_CORRELATION: f64 = 0.8;
/// Among fewer rows than this, a strong correlation is too often chance.
const FEWEST_ROWS: usize = 6;

/// Returns a note for each other column of `rows` that is correlated with `input`. `traced` names all the
/// inputs that get a curve, and for which this is called in turn.
pub fn notes(rows: &Table, input: &str, traced: &[&str]) -> Vec<String> {
    let mut notes = Vec::new();
    if rows.rows() < FEWEST_ROWS {
        return notes;
    }
    // A text has no numbers, and so no correlation.
    let Ok(values) = rows.numbers(input) else { return notes };
    for other in rows.layout().names() {
        // Of two traced inputs, only the first by name tells of the pair.
        if other <= input && traced.contains(&other) {
            continue;
        }
        let Ok(other_values) = rows.numbers(other) else { continue };
        let r = pearson(&values, &other_values);
        if r.abs() >= STRONG_CORRELATION {
            notes.push(format!(
                "`{input}` and `{other}` are correlated (r = {r:.2}), which `method: ale` allows for"
            ));
        }
    }
    notes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_correlated_pair_is_told_of_once_whichever_of_the_two_are_traced() {
        let rows = Table::new(6)
            .with("cement", vec![250.0, 300.0, 350.0, 400.0, 450.0, 500.0])
            .with("water", vec![150.0, 162.0, 170.0, 181.0, 190.0, 200.0]);
        for traced in [vec!["cement"], vec!["water"], vec!["cement", "water"]] {
            let count: usize = traced.iter().map(|input| notes(&rows, input, &traced).len()).sum();
            assert_eq!(count, 1, "{traced:?}");
        }
    }
}
