//! Which inputs make a recipe. The others, age above all, may differ between the tests of one.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::materials::has_word;
use pozzolan_sdk::{Column, ColumnKind, Result, Table};

/// Leaving out inputs makes a real difference if fewer than this share of the distinct rows remain.
const COLLAPSE: f64 = 0.7;
/// Bounds the search for inputs that are no part of the recipe, in rows looked at.
const MOST_WORK: usize = 20_000_000;

/// Whether a column says when a specimen was tested, and not what it was made of.
pub fn is_age(column: &Column) -> bool {
    let named_so = has_word(&column.name, "age day days time");
    column.shown_unit().map_or(named_so, |unit| unit.is_time())
}

/// The numbers and texts but age, unless there is nothing else.
pub fn ageless_columns(inputs: &Table) -> Vec<Column> {
    let mut columns = inputs.layout().columns;
    columns.retain(|column| column.kind.is_numeric() || column.kind == ColumnKind::Text);
    if !columns.iter().all(is_age) {
        columns.retain(|column| !is_age(column));
    }
    columns
}

/// The names of the inputs by which rows are grouped into recipes.
///
/// Of the [`ageless_columns`], those are left out that seem to tell the specimens of a recipe apart, such as a
/// measured density or age under another name, as each would otherwise make every row a recipe of its own. A wrong
/// guess only makes the groups larger.
pub fn recipe_columns(inputs: &Table) -> Result<Vec<String>> {
    let columns = ageless_columns(inputs);
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let hashes = |column: &Column| {
        Ok(inputs.texts(&column.name)?.iter().map(|cell| hasher.hash_one((&column.name, cell))).collect())
    };
    let left_out = per_specimen(&columns.iter().map(hashes).collect::<Result<Vec<_>>>()?, inputs.rows());
    Ok(columns
        .into_iter()
        .enumerate()
        .filter(|(i, _)| !left_out.contains(i))
        .map(|(_, column)| column.name)
        .collect())
}

/// The fewest columns without which far fewer distinct rows remain, given a hash of each cell.
///
/// The same holds for any factor of a factorial design. So the other columns must also be such that none of them
/// matters on its own: the ingredients of a recipe change together. And it holds for binders that a few series of mixes
/// sweep, so the columns must differ among the specimens of most recipes.
fn per_specimen(hashes: &[Vec<u64>], rows: usize) -> Vec<usize> {
    let sum = |row: usize| hashes.iter().fold(0u64, |sum, column| sum.wrapping_add(column[row]));
    let sums: Vec<u64> = (0..rows).map(sum).collect();
    let key = |row: usize, without: &[usize]| {
        without.iter().fold(sums[row], |sum, &i| sum.wrapping_sub(hashes[i][row]))
    };
    let distinct =
        |without: &[usize]| (0..rows).map(|row| key(row, without)).collect::<HashSet<u64>>().len() as f64;
    let differs_in_most = |(_, without): &(f64, Vec<usize>)| {
        let mut recipes: HashMap<u64, Vec<u64>> = HashMap::new();
        (0..rows).for_each(|row| recipes.entry(key(row, without)).or_default().push(sums[row]));
        recipes.retain(|_, specimens| specimens.len() > 1);
        let differing = recipes.values().filter(|specimens| specimens.iter().any(|own| *own != specimens[0]));
        2 * differing.count() > recipes.len()
    };
    let (count, all) = (hashes.len(), distinct(&[]));
    let mut by_variety: Vec<usize> = (0..count).collect();
    by_variety.sort_by_cached_key(|&i| std::cmp::Reverse(hashes[i].iter().collect::<HashSet<_>>().len()));
    let singles = (0..count).map(|i| vec![i]);
    let most_varied = (2..=count.min(5)).map(|size| by_variety[..size].to_vec());
    let pairs = (0..count).flat_map(|a| (0..a).map(move |b| vec![b, a]));
    let candidates = singles.chain(most_varied).chain(pairs).filter(|without| count >= without.len() + 3);
    let counted = candidates.take(MOST_WORK / rows.max(1)).map(|without| (distinct(&without), without));
    let mut collapsing: Vec<_> = counted.filter(|(left, _)| (10.0..COLLAPSE * all).contains(left)).collect();
    collapsing.sort_by(|a, b| (a.1.len().cmp(&b.1.len())).then(a.0.total_cmp(&b.0)));
    let change_together = |(left, without): &(f64, Vec<usize>)| {
        (0..count)
            .filter(|i| !without.contains(i))
            .all(|i| distinct(&[without.as_slice(), &[i]].concat()) >= COLLAPSE * left)
    };
    collapsing
        .into_iter()
        .take(20)
        .filter(differs_in_most)
        .find(change_together)
        .map(|(_, without)| without)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    #[test]
    fn what_is_measured_on_each_specimen_is_no_part_of_the_recipe() {
        let column = |seed: u64, per: usize| -> Vec<f64> {
            (0..90)
                .map(|row| random::seeded(random::branch(seed, (row / per) as u64)).random_range(0.0..500.0))
                .collect()
        };
        let mixes = Table::new(90)
            .with("cement", column(1, 3))
            .with("water", column(2, 3))
            .with("sand", column(3, 3));
        let expected = ["cement", "water", "sand"];
        assert_eq!(
            recipe_columns(&mixes.clone().with("period", [3.0, 7.0, 28.0].repeat(30))).unwrap(),
            expected
        );
        assert_eq!(
            recipe_columns(&mixes.with("density", column(4, 1)).with("pulse", column(5, 1))).unwrap(),
            expected
        );
    }

    #[test]
    fn binders_that_a_few_series_sweep_are_part_of_it() {
        // Twenty mixes of their own and two series of twenty, each at three ages.
        let column = |own: fn(u32) -> u32| Vec::from_iter((0..180).map(|row| f64::from(own(row / 3))));
        let base = column(|mix| if mix < 20 { mix } else { 20 + mix / 20 });
        let mixes = ["water", "sand", "gravel"]
            .iter()
            .fold(Table::new(180), |table, name| table.with(*name, base.clone()));
        let mixes = mixes.with("cement", column(|mix| 400 - mix)).with("slag", column(|mix| mix));
        assert_eq!(recipe_columns(&mixes).unwrap().len(), 5);
    }

    #[test]
    fn every_factor_of_a_factorial_design_is_part_of_it() {
        let level = |i: u32| (0..256).map(|row| f64::from(row / 4u32.pow(i) % 4)).collect::<Vec<_>>();
        let design = (0..4).fold(Table::new(256), |table, i| table.with(format!("x{i}").as_str(), level(i)));
        assert_eq!(recipe_columns(&design).unwrap().len(), 4);
    }
}
