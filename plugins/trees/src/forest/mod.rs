//! `learn.forest`: random forests and extra trees.

mod grow;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::trees::{Ensemble, MOST_DEPTH, Tree};

use crate::fitted::Fitted;
use crate::limits::{self, MOST_ROWS, MOST_TREES};
use crate::sorted::Sorted;

/// The trees whose out-of-bag predictions are held at once.
const BATCH: usize = 100;

/// Predicts the mean of many deep regression trees, each grown with its own chances.
///
/// Each tree of a random forest is grown on as many rows as there are, drawn with replacement. A node takes
/// the split that most lowers the squared error, `n_left n_right (mean_left - mean_right)² / n`, halfway
/// between two neighbouring values. With `extra`, each tree sees every row, and a node takes the best of one
/// random threshold for each column. A prediction never leaves the range of the training targets.
///
/// The model's history has the out-of-bag RMSE by the number of trees: each row is predicted by the trees
/// that did not draw it. Rows are drawn one by one, as in scikit-learn. So where a recipe is repeated, as at
/// several ages, those trees have seen its other rows, and the out-of-bag error is optimistic. Use it to
/// judge whether there are enough trees, and `model.validate` to judge the model.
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
    #[schemars(range(min = 0, max = 1))]
    pub column_share: f64,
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
            column_share: 1.0,
            extra: false,
            bootstrap: None,
        }
    }
}

impl Regressor for Forest {
    const NAME: &str = "learn.forest";
    const PHRASE: &str = "[{extra=false}a random forest{@Breiman}][{extra=true}an extra-trees ensemble{@Geurts}] \
        of {trees} trees[ of depth {depth} at most]";
    const EXAMPLE: &str = "uses: learn.forest\nwith: { trees: 200, min_leaf: 2, column_share: 0.5 }";
    const CITATIONS: &[&str] = &[
        "Breiman, L. (2001). Random forests. Machine Learning 45, 5-32.",
        "Geurts, P., Ernst, D. and Wehenkel, L. (2006). Extremely randomized trees. \
         Machine Learning 63, 3-42.",
    ];
    type Fitted = Fitted;

    fn plan(&self, plan: &mut Plan) {
        limits::within(plan, "trees", self.trees, 1..=MOST_TREES);
        limits::within(plan, "depth", self.depth.unwrap_or(MOST_DEPTH), 1..=MOST_DEPTH);
        limits::within(plan, "min_split", self.min_split, 2..=MOST_ROWS);
        limits::within(plan, "min_leaf", self.min_leaf, 1..=MOST_ROWS);
        limits::share(plan, "column_share", self.column_share);
    }

    fn fit(&self, &Samples { x, y, .. }: &Samples, task: &Task) -> Result<Fitted> {
        let (mean, y) = limits::centred(y)?;
        let columns = Sorted::columns(x, task.host)?;
        let (mut trees, mut errors) = (Vec::new(), Vec::new());
        let mut out_of_bag = OutOfBag(vec![(0.0, 0.0); y.len()]);
        for first in (0..self.trees).step_by(BATCH) {
            let member = |i| Ok(self.member(x, &columns, &y, random::branch(task.seed, (first + i) as u64)));
            for (tree, unseen) in task.host.map(BATCH.min(self.trees - first), member)? {
                errors.push(out_of_bag.add(&unseen));
                trees.push(tree);
            }
        }
        Ok(Fitted::new(Ensemble::new(x.columns(), mean, trees)?, "out-of-bag RMSE", &errors))
    }
}

impl Forest {
    /// One tree, and its error on each row that it did not draw.
    fn member(&self, x: &Matrix, columns: &[Sorted], y: &[f64], seed: u64) -> (Tree, Vec<(usize, f64)>) {
        let mut random = random::seeded(seed);
        let mut draws = vec![1.0; y.len()];
        if self.bootstrap.unwrap_or(!self.extra) {
            draws.fill(0.0);
            (0..y.len()).for_each(|_| draws[random.random_range(0..y.len())] += 1.0);
        }
        let tree = grow::tree(self, columns, y, &draws, random);
        let error = |row: usize| (row, tree.value(x.row(row)) * self.trees as f64 - y[row]);
        let unseen = (0..y.len()).filter(|&row| draws[row] == 0.0).map(error).collect();
        (tree, unseen)
    }
}

/// For each row, the sum and the number of the errors of the trees that did not draw it.
struct OutOfBag(Vec<(f64, f64)>);

impl OutOfBag {
    /// Adds a tree, and returns the RMSE over the rows that some tree has left out. With none, that is NaN.
    fn add(&mut self, errors: &[(usize, f64)]) -> f64 {
        for &(row, error) in errors {
            self.0[row] = (self.0[row].0 + error, self.0[row].1 + 1.0);
        }
        let squares =
            self.0.iter().filter(|(_, trees)| *trees > 0.0).map(|(sum, trees)| (sum / trees).powi(2));
        let (sum, rows) = squares.fold((0.0, 0.0), |(sum, rows), square| (sum + square, rows + 1.0));
        f64::sqrt(sum / rows)
    }
}
