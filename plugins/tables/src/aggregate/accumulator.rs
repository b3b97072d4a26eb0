//! Works a statistic out for each group, part by part.

use std::collections::BTreeMap;

use pozzolan_sdk::IntoArray;
use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::median;

use super::{Aggregate, Argument, Statistic};
use crate::cells;
use crate::moments::Moments;

impl Aggregate {
    pub fn start(&self) -> Tally<'_> {
        let state = match self.statistic {
            statistic if statistic.picks(self.kind) => State::Picks(Picks::default()),
            Statistic::Count => State::Counts(Vec::new()),
            Statistic::Median => State::Values(Vec::new()),
            _ => State::Moments(Vec::new()),
        };
        Tally { aggregate: self, state, passed_over: 0 }
    }
}

/// An aggregate while the parts go by.
pub struct Tally<'a> {
    aggregate: &'a Aggregate,
    state: State,
    /// The rows that had no value for it.
    pub passed_over: usize,
}

/// An entry for each group.
enum State {
    Counts(Vec<i64>),
    Moments(Vec<Moments>),
    Values(Vec<Vec<f64>>),
    Picks(Picks),
}

/// Values of any kind, kept as Arrow holds them.
#[derive(Default)]
struct Picks {
    pieces: Vec<ArrayRef>,
    held: usize,
    /// Each group's position in the pieces.
    positions: Vec<Option<usize>>,
    /// Each group's value as text, by which words and dates are ordered.
    texts: Vec<Option<String>>,
}

impl Picks {
    fn add(&mut self, statistic: Statistic, values: &Table, of_row: &[usize], groups: usize) -> Result<()> {
        let array = values.array("values")?;
        let is_ordered = matches!(statistic, Statistic::Min | Statistic::Max);
        let mut texts = if is_ordered { values.texts_at(0)? } else { Vec::new() };
        self.positions.resize(groups, None);
        self.texts.resize(if is_ordered { groups } else { 0 }, None);
        let mut chosen = BTreeMap::new();
        for (row, _) in cells::filled(array).into_iter().enumerate().filter(|(_, filled)| *filled) {
            let group = of_row[row];
            let is_better = match statistic {
                Statistic::Min => self.texts[group].is_none() || texts[row] < self.texts[group],
                Statistic::Max => texts[row] > self.texts[group],
                Statistic::First => self.positions[group].is_none() && !chosen.contains_key(&group),
                _ => true,
            };
            if is_better {
                chosen.insert(group, row);
            }
            if is_better && is_ordered {
                self.texts[group] = texts[row].take();
            }
        }
        for (i, &group) in chosen.keys().enumerate() {
            self.positions[group] = Some(self.held + i);
        }
        if !chosen.is_empty() || self.pieces.is_empty() {
            self.held += chosen.len();
            self.pieces.push(cells::gather(array, chosen.into_values().map(Some))?);
        }
        // Values that later ones have displaced must not pile up.
        if self.held > 2 * groups {
            (self.pieces, self.held) = (vec![self.gather()?], groups);
            self.positions.iter_mut().enumerate().for_each(|(i, position)| *position = position.and(Some(i)));
        }
        Ok(())
    }

    fn gather(&self) -> Result<ArrayRef> {
        cells::gather(&cells::chain(&self.pieces)?, self.positions.iter().copied())
    }
}

impl Tally<'_> {
    /// Takes in a part, given each row's group and the number of groups so far.
    pub fn add(&mut self, part: &Table, of_row: &[usize], groups: usize) -> Result<()> {
        let array = match &self.aggregate.argument {
            Argument::Rows => vec![true; part.rows()].into_array(),
            Argument::Column(name) => part.array(name)?.clone(),
            Argument::Formula(bound) => bound.evaluate(part)?,
        };
        let filled = cells::filled(&array);
        self.passed_over += filled.iter().filter(|filled| !**filled).count();
        let values = Table::new(part.rows()).with("values", array);
        let numbers = || Ok::<_, Error>(of_row.iter().copied().zip(values.numbers("values")?));
        match &mut self.state {
            State::Counts(counts) => {
                counts.resize(groups, 0);
                if self.aggregate.kind == ColumnKind::Boolean {
                    numbers()?.for_each(|(group, x)| counts[group] += i64::from(x == 1.0));
                } else {
                    of_row.iter().zip(filled).for_each(|(&group, filled)| counts[group] += i64::from(filled));
                }
            }
            State::Moments(moments) => {
                moments.resize(groups, Moments::default());
                numbers()?.for_each(|(group, x)| moments[group].add(x));
            }
            State::Values(held) => {
                held.resize(groups, Vec::new());
                numbers()?.filter(|(_, x)| x.is_finite()).for_each(|(group, x)| held[group].push(x));
            }
            State::Picks(picks) => picks.add(self.aggregate.statistic, &values, of_row, groups)?,
        }
        Ok(())
    }

    /// A value for each group, once at least one part has been added.
    pub fn finish(self) -> Result<ArrayRef> {
        let Aggregate { statistic, afterwards, .. } = self.aggregate;
        let of_moments = |moments: &Moments| match statistic {
            _ if moments.count == 0.0 => f64::NAN,
            Statistic::Sum => moments.sum,
            Statistic::Std => moments.std(),
            Statistic::Cov => {
                let ratio = moments.std() / moments.mean().abs();
                afterwards.map_or(ratio, |conversion| conversion.apply(ratio))
            }
            Statistic::Min => moments.min,
            Statistic::Max => moments.max,
            _ => moments.mean(),
        };
        Ok(match self.state {
            State::Counts(counts) => counts.into_array(),
            State::Moments(moments) => moments.iter().map(of_moments).collect::<Vec<_>>().into_array(),
            State::Values(held) => held.into_iter().map(median).collect::<Vec<_>>().into_array(),
            State::Picks(picks) => picks.gather()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_does_not_depend_on_the_parts() {
        let table = Table::new(12)
            .with("x", (0..12).map(|i| if i == 11 { f64::NAN } else { f64::from(i) }).collect::<Vec<_>>())
            .with("word", "kcbaxyzmnopq".chars().map(String::from).collect::<Vec<_>>());
        let of_row: Vec<usize> = (0..12).map(|row| row % 2).collect();
        for (text, expected) in [
            ("count()", ["6", "6"]),
            ("count(x)", ["6", "5"]),
            ("count(x > 7)", ["2", "1"]),
            ("sum(2 * x)", ["60", "50"]),
            ("median(x)", ["5", "5"]),
            ("last(x)", ["10", "9"]),
            ("first(word)", ["k", "c"]),
            ("min(word)", ["b", "a"]),
            ("max(word)", ["z", "y"]),
        ] {
            let aggregate = Aggregate::bind("result", text, &table.layout()).unwrap();
            for size in [1, 5, 12] {
                let mut tally = aggregate.start();
                for rows in Vec::from_iter(0..12).chunks(size) {
                    tally.add(&table.take(rows).unwrap(), &of_row[rows[0]..][..rows.len()], 2).unwrap();
                }
                let found = Table::new(2).with("result", tally.finish().unwrap()).texts_at(0).unwrap();
                assert_eq!(found, expected.map(|text| Some(text.into())), "{text} in parts of {size}");
            }
        }
    }
}
