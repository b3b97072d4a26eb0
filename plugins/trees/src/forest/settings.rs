//! These are the settings of `learn.forest`. Their doc comments are its page in the manual.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{Random, RngExt};
use pozzolan_sdk::trees::MOST_DEPTH;

use crate::fitted::MOST_TREES;
use crate::target::MOST_ROWS;

/// Predicts the mean of many deep regression trees, each grown with its own chances.
///
/// Each tree of a random forest is grown on as many rows as there are, drawn with replacement. A node takes
/// the split that most lowers the squared error, `n_left n_right (mean_left - mean_right)² / n`, halfway
/// between two neighbouring values. With `extra`, each tree sees every row, and a node takes the best of one
/// random threshold for each column. A prediction never leaves the range of the training targets.
///
/// For classes, a split most lowers the Gini impurity, and a class's probability is its mean share in the
/// leaves.
///
/// For numbers, the model's history has the out-of-bag RMSE by the number of trees: each row is predicted by
/// the trees that did not draw it. Rows are drawn one by one, as in scikit-learn. So where a recipe is
/// repeated, as at several ages, those trees have seen its other rows, and the out-of-bag error is
/// optimistic. Use it to judge whether there are enough trees, and `model.validate` to judge the model.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Forest {
    /// The number of trees.
    #[schemars(range(min = 1, max = MOST_TREES))]
    pub trees: usize,
    /// The most splits between a tree's root and a leaf. Without it, trees grow as far as they can, up to 64.
    #[schemars(range(min = 1, max = MOST_DEPTH))]
    pub depth: Option<usize>,
    /// The fewest rows that a node needs to be split. A row that was drawn twice counts once.
    #[schemars(range(min = 2, max = MOST_ROWS))]
    pub min_split: usize,
    /// The fewest rows in a leaf. A row that was drawn twice counts once.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    pub min_leaf: usize,
    /// The share of the columns that each split chooses among, drawn afresh from those that vary in its node.
    /// By default that is all of them, or for classes the square root of their number.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub column_share: Option<f64>,
    /// Grows extremely randomised trees, which give a smoother model.
    pub extra: bool,
    /// Whether each tree draws its rows with replacement, which the out-of-bag error needs. By default a
    /// random forest does, and extra trees do not.
    pub bootstrap: Option<bool>,
}

impl Default for Forest {
    fn default() -> Self {
        Self {
            trees: 400,
            depth: None,
            min_split: 2,
            min_leaf: 1,
            column_share: None,
            extra: false,
            bootstrap: None,
        }
    }
}

impl Forest {
    /// Returns how often each row is drawn for one tree.
    pub fn draw_rows(&self, rows: usize, random: &mut Random) -> Vec<f64> {
        let draws_with_replacement = self.bootstrap.unwrap_or(!self.extra);
        if !draws_with_replacement {
            return vec![1.0; rows];
        }
        let mut times_drawn = vec![0.0; rows];
        for _ in 0..rows {
            times_drawn[random.random_range(0..rows)] += 1.0;
        }
        times_drawn
    }
}
