//! What a forest's splits are chosen by: the squared error of a number, or the Gini impurity of a class.

use std::hint::select_unpredictable;

use crate::sorted::RankedRow;

/// This score marks a split that is not allowed. Every real score is at least 0.
pub const NO_SPLIT: f64 = -1.0;

/// Where to cut a node's rows in the order of one column.
pub struct Cut {
    pub score: f64,
    /// So many of the rows go left.
    pub left_rows: usize,
}

/// The target of one tree, in which a row counts as often as it was drawn.
pub trait Criterion {
    /// What is added up over a node's rows.
    type Total;

    fn total(&self, rows: &[RankedRow]) -> Self::Total;

    fn varies(&self, rows: &[RankedRow]) -> bool;

    /// Tries every cut that leaves `min_leaf` rows on each side. The score is [`NO_SPLIT`] if all of those
    /// fall between equal values.
    fn best_cut(&mut self, rows: &[RankedRow], total: &Self::Total, min_leaf: usize) -> Cut;

    /// Scores the cut that takes these rows from their node.
    fn score(&self, left: &[RankedRow], total: &Self::Total) -> f64;

    /// Returns the value of a leaf.
    fn leaf(&mut self, total: Self::Total) -> f64;
}

/// Does the work of [`Criterion::best_cut`]. `move_left` moves one more row to the left side, and returns the
/// score of cutting after it.
#[inline(always)]
fn scan(rows: &[RankedRow], min_leaf: usize, mut move_left: impl FnMut(usize) -> f64) -> Cut {
    for ranked in &rows[..min_leaf - 1] {
        move_left(ranked.row as usize);
    }
    let mut best = Cut { score: NO_SPLIT, left_rows: 0 };
    // The two rows of each window lie on either side of one cut.
    let cuts = rows[min_leaf - 1..=rows.len() - min_leaf].windows(2);
    for (left_rows, neighbours) in (min_leaf..).zip(cuts) {
        let score_bits = move_left(neighbours[0].row as usize).to_bits();
        // Equal values cannot be separated. Made on the scores' bits, that choice compiles to no branch.
        let values_differ = neighbours[0].rank != neighbours[1].rank;
        let score = f64::from_bits(select_unpredictable(values_differ, score_bits, NO_SPLIT.to_bits()));
        best.left_rows = select_unpredictable(score > best.score, left_rows, best.left_rows);
        best.score = if score > best.score { score } else { best.score };
    }
    best
}

#[derive(Clone, Copy, Default)]
pub struct Sums {
    weight: f64,
    target: f64,
}

impl Sums {
    fn plus(self, other: Self) -> Self {
        Self { weight: self.weight + other.weight, target: self.target + other.target }
    }

    /// Returns how much splitting `left` off this node lowers the squared error, times the node's weight.
    fn score_of_split(self, left: Self) -> f64 {
        let contrast = left.target * self.weight - self.target * left.weight;
        contrast * contrast / (left.weight * (self.weight - left.weight))
    }
}

pub struct SquaredError<'a> {
    targets: &'a [f64],
    /// This holds what each row adds to the sums of its node.
    row_sums: Vec<Sums>,
    /// The leaves are divided by the number of trees, so that the forest's mean is their plain sum.
    trees: f64,
}

impl<'a> SquaredError<'a> {
    pub fn new(targets: &'a [f64], times_drawn: &[f64], trees: usize) -> Self {
        let weighted = |(target, &weight): (&f64, &f64)| Sums { weight, target: weight * target };
        Self {
            targets,
            row_sums: targets.iter().zip(times_drawn).map(weighted).collect(),
            trees: trees as f64,
        }
    }
}

impl Criterion for SquaredError<'_> {
    type Total = Sums;

    fn total(&self, rows: &[RankedRow]) -> Sums {
        rows.iter().fold(Sums::default(), |sums, ranked| sums.plus(self.row_sums[ranked.row as usize]))
    }

    fn varies(&self, rows: &[RankedRow]) -> bool {
        let first = self.targets[rows[0].row as usize];
        rows.iter().any(|ranked| self.targets[ranked.row as usize] != first)
    }

    fn best_cut(&mut self, rows: &[RankedRow], &total: &Sums, min_leaf: usize) -> Cut {
        let row_sums = self.row_sums.as_slice();
        let mut left = Sums::default();
        scan(rows, min_leaf, |row| {
            left = left.plus(row_sums[row]);
            total.score_of_split(left)
        })
    }

    fn score(&self, left: &[RankedRow], total: &Sums) -> f64 {
        total.score_of_split(self.total(left))
    }

    fn leaf(&mut self, total: Sums) -> f64 {
        total.target / total.weight / self.trees
    }
}

/// A split's score is the sum, over its two sides, of the squares of their classes' counts over their size.
/// The greater that is, the less is their impurity.
pub struct Gini<'a> {
    /// This holds each row's class, and how often it was drawn.
    rows: Vec<[u32; 2]>,
    /// These are the counts of the classes on the left of a cut.
    left: Vec<i64>,
    /// A leaf's value is its position in here. Each has the counts of its classes.
    leaves: &'a mut Vec<Vec<i64>>,
}

impl<'a> Gini<'a> {
    pub fn new(
        classes: &[usize],
        class_count: usize,
        times_drawn: &[f64],
        leaves: &'a mut Vec<Vec<i64>>,
    ) -> Self {
        let rows = classes.iter().zip(times_drawn).map(|(&class, &times)| [class as u32, times as u32]);
        Self { rows: rows.collect(), left: vec![0; class_count], leaves }
    }
}

impl Criterion for Gini<'_> {
    type Total = Vec<i64>;

    fn total(&self, rows: &[RankedRow]) -> Vec<i64> {
        let mut counts = vec![0; self.left.len()];
        for ranked in rows {
            let [class, times] = self.rows[ranked.row as usize];
            counts[class as usize] += i64::from(times);
        }
        counts
    }

    fn varies(&self, rows: &[RankedRow]) -> bool {
        let class_of = |ranked: &RankedRow| self.rows[ranked.row as usize][0];
        rows.iter().any(|ranked| class_of(ranked) != class_of(&rows[0]))
    }

    fn best_cut(&mut self, rows: &[RankedRow], total: &Vec<i64>, min_leaf: usize) -> Cut {
        let size: i64 = total.iter().sum();
        let left = self.left.as_mut_slice();
        left.fill(0);
        let mut left_size = 0;
        let mut left_squares = 0;
        let mut right_squares: i64 = total.iter().map(|count| count * count).sum();
        scan(rows, min_leaf, |row| {
            let [class, times] = self.rows[row];
            let times = i64::from(times);
            let count = &mut left[class as usize];
            left_squares += times * (2 * *count + times);
            right_squares -= times * (2 * (total[class as usize] - *count) - times);
            *count += times;
            left_size += times;
            let [left_size, right_size] = [left_size as f64, (size - left_size) as f64];
            (left_squares as f64 * right_size + right_squares as f64 * left_size) / (left_size * right_size)
        })
    }

    fn score(&self, left: &[RankedRow], total: &Vec<i64>) -> f64 {
        let purity = |counts: &[i64]| {
            counts.iter().map(|count| count * count).sum::<i64>() as f64 / counts.iter().sum::<i64>() as f64
        };
        let left = self.total(left);
        let right: Vec<i64> = total.iter().zip(&left).map(|(total, left)| total - left).collect();
        purity(&left) + purity(&right)
    }

    fn leaf(&mut self, total: Vec<i64>) -> f64 {
        self.leaves.push(total);
        (self.leaves.len() - 1) as f64
    }
}
