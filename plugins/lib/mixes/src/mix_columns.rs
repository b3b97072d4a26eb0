//! This file finds the inputs that make a mix. The others, above all the age, may differ between its tests.
//!
//! The age is known by its name or its unit. Anything else that is measured on each specimen, such as a
//! density, is known by its values: without it, far fewer distinct rows remain.
//!
//! The limits here were chosen by trial. Looser ones leave more columns out, which makes the groups larger.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pozzolan_sdk::{Column, ColumnKind, Result, Table};

use crate::materials::has_word;

/// Leaving out columns makes a real difference if fewer than this share of the distinct rows remain.
const MOST_REMAINING: f64 = 0.7;
/// At least so many mixes and so many columns must remain.
const FEWEST_MIXES: f64 = 10.0;
const FEWEST_MIX_COLUMNS: usize = 3;
/// Besides single columns and pairs, up to so many of the most varied ones are left out together.
const MOST_LEFT_OUT: usize = 5;
/// The search stops once it has looked at this many rows, which bounds its time.
const MOST_ROWS_LOOKED_AT: usize = 20_000_000;
/// Only so many of the best candidates get the dearer tests.
const MOST_EXAMINED: usize = 20;

/// Says whether a column tells when a specimen was tested, and not what it was made of.
pub fn is_age(column: &Column) -> bool {
    match column.shown_unit() {
        Some(unit) => unit.is_time(),
        None => has_word(&column.name, "age day days time"),
    }
}

/// Says whether rows can be compared by a column. They cannot by a photo, a date or a list.
pub fn is_comparable(column: &Column) -> bool {
    column.kind.is_numeric() || column.kind == ColumnKind::Text
}

/// Returns the [comparable](is_comparable) columns but for the age, unless there is nothing else.
pub fn ageless_columns(inputs: &Table) -> Vec<Column> {
    let mut columns = inputs.layout().columns;
    columns.retain(is_comparable);
    if !columns.iter().all(is_age) {
        columns.retain(|column| !is_age(column));
    }
    columns
}

/// Returns the names of the inputs by which rows are grouped into mixes.
///
/// Of the [`ageless_columns`], those are left out that seem to tell the specimens of a mix apart, such as a
/// measured density, or an age under another name. Each of those would make every row a mix of its own. A
/// wrong guess only makes the groups larger.
pub fn mix_columns(inputs: &Table) -> Result<Vec<String>> {
    let columns = ageless_columns(inputs);
    let left_out = HashedRows::new(inputs, &columns)?.specimen_columns();
    let kept = (0..columns.len()).filter(|position| !left_out.contains(position));
    Ok(kept.map(|position| columns[position].name.clone()).collect())
}

/// A table with a hash for each cell. A row's hash is the sum of those, so leaving a column out is a
/// subtraction.
struct HashedRows {
    /// For each column, the hash of each cell.
    cells: Vec<Vec<u64>>,
    rows: Vec<u64>,
}

/// Some columns that may only tell specimens apart.
struct Candidate {
    left_out: Vec<usize>,
    /// The number of distinct rows without them.
    remaining: f64,
}

impl HashedRows {
    fn new(inputs: &Table, columns: &[Column]) -> Result<Self> {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut cells = Vec::new();
        let mut rows = vec![0_u64; inputs.rows()];
        for column in columns {
            let texts = inputs.texts(&column.name)?;
            let hashes: Vec<u64> = texts.iter().map(|cell| hasher.hash_one((&column.name, cell))).collect();
            for (sum, hash) in rows.iter_mut().zip(&hashes) {
                *sum = sum.wrapping_add(*hash);
            }
            cells.push(hashes);
        }
        Ok(Self { cells, rows })
    }

    fn hash_without(&self, row: usize, left_out: &[usize]) -> u64 {
        let mut hash = self.rows[row];
        for &column in left_out {
            hash = hash.wrapping_sub(self.cells[column][row]);
        }
        hash
    }

    fn distinct_without(&self, left_out: &[usize]) -> f64 {
        let hashes: HashSet<u64> = (0..self.rows.len()).map(|row| self.hash_without(row, left_out)).collect();
        hashes.len() as f64
    }

    /// Returns the positions of the fewest columns that only tell the specimens of a mix apart.
    fn specimen_columns(&self) -> Vec<usize> {
        for candidate in self.candidates().into_iter().take(MOST_EXAMINED) {
            if self.differs_within_most_mixes(&candidate) && self.other_columns_change_together(&candidate) {
                return candidate.left_out;
            }
        }
        Vec::new()
    }

    /// Returns the sets of columns without which far fewer distinct rows remain. The smallest sets come
    /// first, and among them those that leave the fewest rows.
    fn candidates(&self) -> Vec<Candidate> {
        let count = self.cells.len();
        let mut by_variety: Vec<usize> = (0..count).collect();
        by_variety
            .sort_by_cached_key(|&column| Reverse(HashSet::<&u64>::from_iter(&self.cells[column]).len()));
        let singles = (0..count).map(|column| vec![column]);
        let most_varied = (2..=count.min(MOST_LEFT_OUT)).map(|size| by_variety[..size].to_vec());
        let pairs = (0..count).flat_map(|second| (0..second).map(move |first| vec![first, second]));
        let sets = singles.chain(most_varied).chain(pairs);
        let sets = sets.filter(|left_out| count >= left_out.len() + FEWEST_MIX_COLUMNS);

        let far_fewer = FEWEST_MIXES..MOST_REMAINING * self.distinct_without(&[]);
        let mut candidates = Vec::new();
        for left_out in sets.take(MOST_ROWS_LOOKED_AT / self.rows.len().max(1)) {
            let remaining = self.distinct_without(&left_out);
            if far_fewer.contains(&remaining) {
                candidates.push(Candidate { left_out, remaining });
            }
        }
        candidates.sort_by(|first, second| {
            let by_size = first.left_out.len().cmp(&second.left_out.len());
            by_size.then(first.remaining.total_cmp(&second.remaining))
        });
        candidates
    }

    /// Binders that a few series of mixes sweep are candidates too. They differ within those series alone,
    /// while what is measured on each specimen differs within most mixes.
    fn differs_within_most_mixes(&self, candidate: &Candidate) -> bool {
        let mut specimens_by_mix: HashMap<u64, Vec<u64>> = HashMap::new();
        for (row, &specimen) in self.rows.iter().enumerate() {
            specimens_by_mix.entry(self.hash_without(row, &candidate.left_out)).or_default().push(specimen);
        }
        specimens_by_mix.retain(|_, specimens| specimens.len() > 1);
        let differ = |specimens: &&Vec<u64>| specimens.iter().any(|specimen| *specimen != specimens[0]);
        2 * specimens_by_mix.values().filter(differ).count() > specimens_by_mix.len()
    }

    /// Any factor of a factorial design is a candidate too, but there each other factor matters as much. The
    /// ingredients of a mix change together, so leaving out one more makes little difference.
    fn other_columns_change_together(&self, candidate: &Candidate) -> bool {
        let mut others = (0..self.cells.len()).filter(|column| !candidate.left_out.contains(column));
        others.all(|column| {
            let one_more = [candidate.left_out.as_slice(), &[column]].concat();
            self.distinct_without(&one_more) >= MOST_REMAINING * candidate.remaining
        })
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    /// Draws ninety numbers, each of which stands in so many rows one after the other.
    fn drawn(seed: u64, repeats: usize) -> Vec<f64> {
        let generator = |row: usize| random::seeded(random::branch(seed, (row / repeats) as u64));
        (0..90).map(|row| generator(row).random_range(0.0..500.0)).collect()
    }

    #[test]
    fn what_is_measured_on_each_specimen_is_no_part_of_the_mix() {
        let mixes =
            Table::new(90).with("cement", drawn(1, 3)).with("water", drawn(2, 3)).with("sand", drawn(3, 3));
        let with_ages = mixes.clone().with("period", [3.0, 7.0, 28.0].repeat(30));
        let with_measurements = mixes.with("density", drawn(4, 1)).with("pulse", drawn(5, 1));
        for table in [with_ages, with_measurements] {
            assert_eq!(mix_columns(&table).unwrap(), ["cement", "water", "sand"]);
        }
    }

    #[test]
    fn binders_that_a_few_series_sweep_are_part_of_it() {
        // There are twenty unrelated mixes and two series of twenty, each at three ages.
        let by_mix = |amount: fn(u32) -> u32| Vec::from_iter((0..180).map(|row| f64::from(amount(row / 3))));
        let same_within_series = by_mix(|mix| if mix < 20 { mix } else { 20 + mix / 20 });
        let mixes = Table::new(180)
            .with("water", same_within_series.clone())
            .with("sand", same_within_series.clone())
            .with("gravel", same_within_series)
            .with("cement", by_mix(|mix| 400 - mix))
            .with("slag", by_mix(|mix| mix));
        assert_eq!(mix_columns(&mixes).unwrap().len(), 5);
    }

    #[test]
    fn every_factor_of_a_factorial_design_is_part_of_it() {
        let mut design = Table::new(256);
        for factor in 0..4 {
            let levels: Vec<f64> = (0..256).map(|row| f64::from(row / 4u32.pow(factor) % 4)).collect();
            design = design.with(format!("x{factor}").as_str(), levels);
        }
        assert_eq!(mix_columns(&design).unwrap().len(), 4);
    }
}
