//! The tests of Shapley values all play a small game on random rows. This file sets that up, and computes its
//! true values by the textbook's formulas, with no code from the methods that they check.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::trees::Ensemble;

use crate::shapley::descent::TreeGame;
use crate::shapley::game::{Game, Hybrids};
use crate::shapley::pairs::order::all_pairs;

/// This is one output of a model, as a function of a row.
pub type Function<'a> = &'a (dyn Fn(&[f64]) -> f64 + Sync);

pub struct Case {
    /// The rows to explain come first, and the background follows.
    pub pool: Matrix,
    explained_rows: usize,
    player_of_column: Vec<usize>,
}

pub struct Played<T> {
    pub result: T,
    pub predicted_hybrids: u64,
}

impl Case {
    /// Fills the pool with whole numbers from 0 to 4, so that many lie exactly on a tree's thresholds.
    pub fn new(
        explained_rows: usize,
        background_rows: usize,
        player_of_column: impl IntoIterator<Item = usize>,
    ) -> Self {
        let player_of_column = Vec::from_iter(player_of_column);
        let mut random = random::seeded(7);
        let rows = explained_rows + background_rows;
        let pool = Matrix::from_fn(rows, player_of_column.len(), |_, _| random.random_range(0..5).into());
        Self { pool, explained_rows, player_of_column }
    }

    fn players(&self) -> usize {
        self.player_of_column.iter().max().map_or(0, |last| last + 1)
    }

    /// Lets `method` play the game of a model that has these outputs.
    pub fn play<T>(&self, outputs: &[Function], method: impl FnOnce(&Game) -> T) -> Played<T> {
        let predict_rows = |rows: &Matrix| -> Vec<Vec<f64>> {
            outputs.iter().map(|function| rows.iter_rows().map(function).collect()).collect()
        };
        let predicted_hybrids = AtomicU64::new(0);
        let predict_hybrids = |hybrids: &Hybrids| {
            let rows = self.rows_of(hybrids);
            predicted_hybrids.fetch_add(rows.rows() as u64, Relaxed);
            Ok(predict_rows(&rows))
        };
        let result = method(&Game {
            players: self.players(),
            explained_rows: self.explained_rows,
            background_rows: self.pool.rows() - self.explained_rows,
            predictions: &predict_rows(&self.pool),
            predict: &predict_hybrids,
            host: Host::NONE,
        });
        Played { result, predicted_hybrids: predicted_hybrids.into_inner() }
    }

    fn rows_of(&self, hybrids: &Hybrids) -> Matrix {
        let count = hybrids.first().map_or(0, Vec::len);
        Matrix::from_fn(count, self.pool.columns(), |hybrid, column| {
            let source = hybrids[self.player_of_column[column]][hybrid];
            self.pool.row(source)[column]
        })
    }

    pub fn tree_game<'a>(&'a self, ensemble: &'a Ensemble) -> TreeGame<'a> {
        TreeGame {
            ensemble,
            pool: &self.pool,
            explained_rows: self.explained_rows,
            player_of_column: &self.player_of_column,
            players: self.players(),
            host: Host::NONE,
        }
    }

    /// Returns the mean prediction when the players whose bits are set keep the values of this row.
    fn worth(&self, function: Function, row: usize, coalition: usize) -> f64 {
        let background = self.explained_rows..self.pool.rows();
        let mut sum = 0.0;
        for background_row in background.clone() {
            let mut hybrid = self.pool.row(background_row).to_vec();
            for (column, player) in self.player_of_column.iter().enumerate() {
                if coalition & (1 << player) != 0 {
                    hybrid[column] = self.pool.row(row)[column];
                }
            }
            sum += function(&hybrid);
        }
        sum / background.len() as f64
    }

    fn coalitions_without(&self, excluded: usize) -> impl Iterator<Item = usize> {
        (0..1 << self.players()).filter(move |coalition| coalition & excluded == 0)
    }

    pub fn true_values(&self, function: Function) -> Matrix {
        let n = self.players();
        Matrix::from_fn(self.explained_rows, n, |row, player| {
            let worth = |coalition: usize| self.worth(function, row, coalition);
            let mut value = 0.0;
            for coalition in self.coalitions_without(1 << player) {
                let size = coalition.count_ones() as usize;
                let weight = factorial(size) * factorial(n - size - 1) / factorial(n);
                value += weight * (worth(coalition | (1 << player)) - worth(coalition));
            }
            value
        })
    }

    pub fn true_interactions(&self, function: Function) -> Matrix {
        let n = self.players();
        let pairs = all_pairs(n);
        Matrix::from_fn(self.explained_rows, pairs.len(), |row, pair| {
            let worth = |coalition: usize| self.worth(function, row, coalition);
            let (i, j) = pairs[pair];
            let first = 1 << i;
            let second = 1 << j;
            let mut value = 0.0;
            for others in self.coalitions_without(first | second) {
                let size = others.count_ones() as usize;
                let weight = factorial(size) * factorial(n - size - 2) / factorial(n - 1) / 2.0;
                let gain_with_first = worth(others | first | second) - worth(others | first);
                let gain_without_first = worth(others | second) - worth(others);
                value += weight * (gain_with_first - gain_without_first);
            }
            value
        })
    }

    /// Asserts that each row's values lead from the background's mean prediction to the row's prediction.
    pub fn assert_adds_up(&self, values: &Matrix, function: Function) {
        let base = self.worth(function, 0, 0);
        for (values_of_row, row) in values.iter_rows().zip(self.pool.iter_rows()) {
            assert!((base + values_of_row.iter().sum::<f64>() - function(row)).abs() < 1e-9);
        }
    }
}

fn factorial(n: usize) -> f64 {
    (1..=n).product::<usize>() as f64
}
