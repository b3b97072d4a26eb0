//! This file tells the user where the lab's own tests contradict a law of strength, and how to lift it.
//!
//! Single tests often do, by chance. So it asks what the logarithm of strength does over the whole table once
//! the other inputs are allowed for by least squares, and whether many mixes are weaker at a later age.

use pozzolan_contracts::DatasetColumns;
use pozzolan_mixes::laws::{Law, is_mix_strength};
use pozzolan_mixes::materials::Part;
use pozzolan_numerics::least_squares::Span;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Encoder, Groups, names, statistics};

/// A slope against the law counts from so many of its standard errors. Chance gives that once in 700 tables.
const TELLING_ERRORS: f64 = 3.0;
/// A later test counts as weaker if it has less than this share of an earlier one's strength.
const WEAKER: f64 = 0.9;
/// The law of age is contradicted if this share of the mixes, and at least so many, become weaker.
const SHARE_OF_WEAKENING_MIXES: f64 = 0.25;
const FEWEST_WEAKENING_MIXES: usize = 3;
/// The time for least squares grows with the rows and the square of the columns, so no more are looked at.
const MOST_ROWS: usize = 5000;

pub fn warn_of_contradictions(
    dataset: &Table,
    columns: &DatasetColumns,
    lifted: &[Law],
    host: Host,
) -> Result<()> {
    let inputs = dataset.select(&columns.inputs)?.layout().columns;
    for target in dataset.select(&columns.targets)?.layout().columns {
        if !is_mix_strength(&target, &inputs) {
            continue;
        }
        let measured = dataset.numbers(&target.name)?;
        let rows: Vec<usize> =
            (0..measured.len()).filter(|&row| measured[row] > 0.0).take(MOST_ROWS).collect();
        let comparable = inputs.iter().filter(|input| pozzolan_mixes::is_comparable(input));
        let tests = Tests {
            inputs: dataset.select(comparable.map(|input| &input.name))?.take(&rows)?,
            strengths: rows.iter().map(|&row| measured[row]).collect(),
        };
        for law in Law::ALL.into_iter().filter(|law| !lifted.contains(law)) {
            let Some(input) = law.inputs(&inputs).first().copied() else { continue };
            if let Some(finding) = tests.contradiction(law, input)? {
                let names: Vec<&str> = lifted.iter().chain([&law]).map(|law| law.name()).collect();
                host.warn(format!(
                    "`{}` {finding}, against a law that `learn.auto`, `learn.concrete` and `learn.boosting` \
                     obey. If that is true of this material, write `lift: [{}]`",
                    target.name,
                    names.join(", ")
                ));
            }
        }
    }
    Ok(())
}

struct Tests {
    inputs: Table,
    /// These are all above zero.
    strengths: Vec<f64>,
}

impl Tests {
    /// Says what the strength does against a law, if it does.
    fn contradiction(&self, law: Law, input: &Column) -> Result<Option<String>> {
        let name = &input.name;
        if law == Law::Age {
            let [weakening, compared] = self.count_weakening_mixes(input)?;
            if weakening >= FEWEST_WEAKENING_MIXES
                && weakening as f64 >= SHARE_OF_WEAKENING_MIXES * compared as f64
            {
                return Ok(Some(format!(
                    "falls with `{name}` in {weakening} of {}",
                    names::count(compared, "mix")
                )));
            }
        }
        if self.slope_in_errors(law, input)? * law.trend().sign() < -TELLING_ERRORS {
            let does = if law == Law::Age { "falls" } else { "rises" };
            return Ok(Some(format!("{does} with `{name}` in these tests")));
        }
        Ok(None)
    }

    /// Counts the mixes that become weaker, and those that were tested at several ages.
    fn count_weakening_mixes(&self, age: &Column) -> Result<[usize; 2]> {
        let layout = self.inputs.layout();
        let others: Vec<&str> = layout.names().filter(|name| *name != age.name).collect();
        let ages = self.inputs.numbers(&age.name)?;
        let mut weakening = 0;
        let mut compared = 0;
        for mut rows in self.inputs.groups(&others)?.rows() {
            rows.retain(|&row| ages[row].is_finite());
            rows.sort_by(|&first, &second| ages[first].total_cmp(&ages[second]));
            let by_age = rows.chunk_by(|&first, &second| ages[first] == ages[second]);
            let means: Vec<f64> =
                by_age.map(|rows| statistics::mean(rows.iter().map(|&row| self.strengths[row]))).collect();
            compared += usize::from(means.len() > 1);
            weakening += usize::from(
                (1..means.len())
                    .any(|later| means[..later].iter().any(|earlier| means[later] < WEAKER * earlier)),
            );
        }
        Ok([weakening, compared])
    }

    /// Returns the slope of the strength's logarithm in an input, over its standard error. It is NaN where
    /// the tests cannot tell.
    fn slope_in_errors(&self, law: Law, input: &Column) -> Result<f64> {
        let layout = self.inputs.layout();
        let of_law = law.inputs(&layout.columns);
        // Aggregates make room for the water, and plasticizers stand in for it. Holding those too would leave
        // nothing of it to judge.
        let follows_water =
            |other: &Column| Part::of(other).is_aggregate() || Part::of(other) == Part::Plasticizer;
        let mut others = layout.columns.clone();
        others.retain(|other| !of_law.contains(&other));
        if law == Law::Water {
            others.retain(|other| !follows_water(other));
        }
        let others = self.inputs.select(others.iter().map(|other| &other.name))?;
        // A text with too many labels is for the learner to refuse.
        let Ok(encoder) = Encoder::fit(&others) else { return Ok(f64::NAN) };
        let encoded = encoder.encode(&others)?.x;

        let mut span = Span::of([vec![1.0; encoded.rows()].as_slice()]);
        for column in 0..encoded.columns() {
            span.add(&encoded.column(column));
        }
        let mut values = self.inputs.numbers(&input.name)?;
        let median = statistics::median(values.iter().copied());
        for value in &mut values {
            *value = if *value > 0.0 { value.ln() } else { median.ln() };
        }
        let logarithms: Vec<f64> = self.strengths.iter().map(|strength| strength.ln()).collect();
        let own_part = span.fit(&values);
        if own_part.residual_length() < 1e-6 {
            return Ok(f64::NAN);
        }
        let correlation = statistics::pearson(&own_part.residuals, &span.fit(&logarithms).residuals);

        // The tests of one mix err together, so only the mixes count.
        let mixes: Groups = self.inputs.groups(&Vec::from_iter(
            pozzolan_mixes::ageless_columns(&self.inputs).into_iter().map(|column| column.name),
        ))?;
        let freedom = mixes.firsts.len() as f64 - span.rank() as f64 - 1.0;
        Ok(correlation * (freedom / (1.0 - correlation * correlation)).sqrt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns what is said of twelve mixes at two ages, whose strength follows from their water and age.
    fn findings(strength: fn(f64, f64) -> f64) -> [Option<String>; 2] {
        let waters: Vec<f64> = (0..24).map(|row| 150.0 + f64::from(row / 2 * 5)).collect();
        let ages: Vec<f64> = (0..24).map(|row| [7.0, 90.0][row % 2]).collect();
        let scatter = |row: usize| 1.0 + 0.02 * (row * 7 % 5) as f64;
        let strengths = (0..24).map(|row| scatter(row) * strength(waters[row], ages[row])).collect();
        let tests = Tests { inputs: Table::new(24).with("water", waters).with("age", ages), strengths };
        Law::ALL.map(|law| tests.contradiction(law, &Column::number(law.name(), None)).unwrap())
    }

    #[test]
    fn only_the_law_that_the_tests_contradict_is_named() {
        assert_eq!(findings(|water, age| 2000.0 / water * age.ln()), [None, None]);
        let too_dry_to_compact = findings(|water, age| water / 15.0 * age.ln());
        assert_eq!(too_dry_to_compact, [None, Some("rises with `water` in these tests".into())]);
        let converting = findings(|water, age| 20_000.0 / water / age.ln());
        assert_eq!(converting, [Some("falls with `age` in 12 of 12 mixes".into()), None]);
    }
}
