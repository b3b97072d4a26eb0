//! Some inputs never varied apart in the tests: the plasticizer was always set by the water, or the shares of
//! a binder always made 100 %. This file finds such *relations*.
//!
//! No model can know what happens when one is broken, though each input may stay well within its range. So a
//! mix that breaks one is outside the data, and a search keeps them.

use pozzolan_numerics::least_squares::Span;
use pozzolan_sdk::{Column, ColumnKind, Matrix, Result, Scale, Table, names, statistics};

use crate::materials::Part;
use crate::mix_columns::ageless_columns;

/// An input follows from others if they leave less than this share of its standard deviation. It was chosen
/// by trial: a smaller share misses ratios that were rounded to two digits.
const UNEXPLAINED_SHARE: f64 = 0.05;
/// Any few mixes obey some relation by chance, so there must be this many more than it has inputs.
const SPARE_MIXES: usize = 3;
/// A mix may be further off than any test, by this share of the widest range among the relation's terms.
const LEEWAY: f64 = 0.02;
/// The search tries all triples of inputs, so it is made only among so many, and on a sample of the mixes.
const MOST_INPUTS: usize = 30;
const MOST_MIXES: usize = 300;

/// In every tested mix, the sum of these terms lies within `tolerance` of `total`.
#[derive(Clone, Debug)]
pub struct Relation {
    /// Each has an input, and the factor that it is multiplied by.
    pub terms: Vec<(Column, f64)>,
    /// If so, the terms are of the inputs' logarithms, as for a ratio beside its two amounts.
    pub is_of_logarithms: bool,
    pub total: f64,
    pub tolerance: f64,
}

impl Relation {
    /// Finds the relations among the inputs of some tests, the simplest first.
    pub fn all_in(tested: &Table) -> Result<Vec<Self>> {
        let mut columns = Vec::new();
        for column in ageless_columns(tested).into_iter().filter(|column| column.kind == ColumnKind::Number) {
            let values = tested.numbers(&column.name)?;
            if values.iter().all(|value| value.is_finite()) && Scale::of(&values).deviation > 0.0 {
                columns.push(column);
            }
        }
        if columns.len() > MOST_INPUTS {
            return Ok(Vec::new());
        }
        let (mixes, _) =
            Matrix::from_table(&tested.select(columns.iter().map(|column| &column.name))?)?.distinct();
        let sample =
            mixes.take(&Vec::from_iter((0..mixes.rows()).step_by(mixes.rows().div_ceil(MOST_MIXES).max(1))));

        let mut relations = Vec::new();
        let mut free: Vec<usize> = (0..columns.len()).collect();
        let searches = [false, true].map(|is_of_logarithms| Search::new(&sample, is_of_logarithms));
        let stages = [(&searches[0], 1), (&searches[0], 2), (&searches[1], 2), (&searches[0], MOST_INPUTS)];
        for (search, most_others) in stages {
            while let Some(positions) = search.next_dependence(&free, most_others) {
                free.retain(|position| Some(position) != positions.last());
                relations.extend(Self::among(&positions, &columns, &mixes, search.is_of_logarithms));
            }
        }
        Ok(relations)
    }

    /// Fits the last of some columns by the others, unless the mixes that the search has not seen break that.
    fn among(
        positions: &[usize],
        columns: &[Column],
        mixes: &Matrix,
        is_of_logarithms: bool,
    ) -> Option<Self> {
        let values: Vec<Vec<f64>> =
            positions.iter().map(|&position| values_of(mixes, position, is_of_logarithms)).collect();
        let (last, others) = values.split_last()?;
        let ones = vec![1.0; mixes.rows()];
        let fit = Span::of([&ones].into_iter().chain(others).map(Vec::as_slice)).fit(last);
        let holds = statistics::root_mean_square(fit.residuals.iter().copied())
            < UNEXPLAINED_SHARE * Scale::of(last).deviation;
        if !holds {
            return None;
        }

        let factors: Vec<f64> =
            fit.coefficients[1..].iter().map(|coefficient| -coefficient).chain([1.0]).collect();
        let mut widest_range: f64 = 0.0;
        for (values, factor) in values.iter().zip(&factors) {
            let [least, most] = statistics::ends(values.iter().copied());
            widest_range = widest_range.max(factor.abs() * (most - least));
        }
        let [_, greatest_residual] = statistics::ends(fit.residuals.iter().map(|residual| residual.abs()));
        Some(Self {
            terms: positions.iter().map(|&position| columns[position].clone()).zip(factors).collect(),
            is_of_logarithms,
            total: fit.coefficients[0],
            tolerance: greatest_residual + LEEWAY * widest_range,
        })
    }

    /// Says whether it only says that the aggregates fill what the paste leaves of a cubic metre.
    pub fn is_of_volume(&self) -> bool {
        let aggregates = self.terms.iter().filter(|(column, _)| Part::of(column).is_aggregate()).count();
        !self.is_of_logarithms && self.terms.len() > 2 && (1..self.terms.len()).contains(&aggregates)
    }

    /// Returns how far each row is off, in tolerances and with its sign.
    pub fn departures(&self, rows: &Table) -> Result<Vec<f64>> {
        let mut sums = vec![-self.total; rows.rows()];
        for (column, factor) in &self.terms {
            for (sum, value) in sums.iter_mut().zip(rows.numbers(&column.name)?) {
                *sum += factor * if self.is_of_logarithms { value.ln() } else { value };
            }
        }
        Ok(sums.into_iter().map(|sum| sum / self.tolerance).collect())
    }

    /// Says what held in the tests, as in "`slag` and `cement` always made 100 %".
    pub fn in_words(&self) -> String {
        let inputs = names::joined(self.terms.iter().map(|(column, _)| format!("`{}`", column.name)));
        let is_a_sum =
            !self.is_of_logarithms && self.terms.iter().all(|(_, factor)| (factor - 1.0).abs() < LEEWAY);
        match self.terms.first() {
            Some((column, _)) if is_a_sum => format!("{inputs} always made {}", column.amount(self.total)),
            _ => format!("{inputs} never varied apart"),
        }
    }
}

fn values_of(mixes: &Matrix, position: usize, is_of_logarithms: bool) -> Vec<f64> {
    mixes
        .column(position)
        .into_iter()
        .map(|value| if is_of_logarithms { value.ln() } else { value })
        .collect()
}

/// This looks for inputs that follow from others.
struct Search {
    /// These are the standardised inputs, or their logarithms. One that has none is `None`.
    inputs: Vec<Option<Vec<f64>>>,
    is_of_logarithms: bool,
    mix_count: usize,
}

impl Search {
    fn new(mixes: &Matrix, is_of_logarithms: bool) -> Self {
        let mut inputs = Vec::new();
        for position in 0..mixes.columns() {
            let values = values_of(mixes, position, is_of_logarithms);
            let is_usable =
                values.iter().all(|value| value.is_finite()) && Scale::of(&values).deviation > 0.0;
            let scale = Scale::of(&values);
            inputs.push(if is_usable {
                Some(values.into_iter().map(|value| scale.apply(value)).collect())
            } else {
                None
            });
        }
        Self { inputs, is_of_logarithms, mix_count: mixes.rows() }
    }

    /// Returns some of the `free` inputs, of which the last follows from the others.
    fn next_dependence(&self, free: &[usize], most_others: usize) -> Option<Vec<usize>> {
        let usable: Vec<usize> =
            free.iter().copied().filter(|&position| self.inputs[position].is_some()).collect();
        for (count, &last) in usable.iter().enumerate() {
            for mut others in choices(&usable[..count], most_others) {
                if !self.follows(last, &others) {
                    continue;
                }
                for candidate in others.clone() {
                    let fewer: Vec<usize> =
                        others.iter().copied().filter(|other| *other != candidate).collect();
                    if self.follows(last, &fewer) {
                        others = fewer;
                    }
                }
                if self.mix_count >= others.len() + 1 + SPARE_MIXES {
                    others.push(last);
                    return Some(others);
                }
            }
        }
        None
    }

    fn follows(&self, input: usize, others: &[usize]) -> bool {
        let span = Span::of(others.iter().filter_map(|&other| self.inputs[other].as_deref()));
        let limit = UNEXPLAINED_SHARE * (self.mix_count as f64).sqrt();
        self.inputs[input].as_ref().is_some_and(|values| span.fit(values).residual_length() < limit)
    }
}

/// Returns each one or each two of the inputs. For a larger `size`, it returns only all of them together.
fn choices(inputs: &[usize], size: usize) -> Vec<Vec<usize>> {
    match size {
        1 => inputs.iter().map(|&input| vec![input]).collect(),
        2 => (0..inputs.len()).flat_map(|j| (0..j).map(move |i| vec![inputs[i], inputs[j]])).collect(),
        _ => vec![inputs.to_vec()],
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    fn draws(count: usize, low: f64, high: f64, seed: u64) -> Vec<f64> {
        let mut random = random::seeded(seed);
        (0..count).map(|_| random.random_range(low..high).round()).collect()
    }

    fn in_words(tested: &Table) -> Vec<String> {
        Relation::all_in(tested).unwrap().iter().map(Relation::in_words).collect()
    }

    #[test]
    fn a_pair_a_ratio_and_a_sum_are_found() {
        let shares = [1, 2, 3].map(|seed| draws(30, 0.0, 20.0, seed));
        let water = draws(30, 150.0, 220.0, 4);
        let binder = draws(30, 280.0, 480.0, 5);
        let each = |value: &dyn Fn(usize) -> f64| Vec::from_iter((0..30).map(value));
        let tested = Table::new(30)
            .with("slag", shares[0].clone())
            .with("ash", shares[1].clone())
            .with("filler", shares[2].clone())
            .with("cement", each(&|i| 100.0 - shares[0][i] - shares[1][i] - shares[2][i]))
            .with("water", water.clone())
            .with("binder", binder.clone())
            .with("ratio", each(&|i| (100.0 * water[i] / binder[i]).round() / 100.0))
            .with("dose", each(&|i| (220.0 - water[i]) / 10.0));
        let expected = [
            "`water` and `dose` never varied apart",
            "`water`, `binder` and `ratio` never varied apart",
            "`slag`, `ash`, `filler` and `cement` always made 100",
        ];
        assert_eq!(in_words(&tested), expected);

        let sum = Relation::all_in(&tested).unwrap().pop().unwrap();
        assert!(sum.departures(&tested).unwrap().iter().all(|departure| departure.abs() < 1e-9));
        let too_rich = tested.with("cement", vec![105.0; 30]);
        assert!(sum.departures(&too_rich).unwrap().iter().all(|departure| *departure > 1.0));
    }

    #[test]
    fn six_mixes_of_many_inputs_seldom_obey_one_by_chance() {
        let has_any = |&seed: &u64| {
            let mut tested = Table::new(6);
            for input in 0..7 {
                tested = tested
                    .with(format!("material {input}").as_str(), draws(6, 100.0, 500.0, 10 * seed + input));
            }
            !in_words(&tested).is_empty()
        };
        assert!((0..100).filter(has_any).count() <= 5);
    }
}
