//! These are the settings of `learn.boosting`. Their doc comments are its page in the manual.

use pozzolan_sdk::prelude::*;

use super::bins::MOST_BINS;
use crate::fitted::MOST_TREES;

/// This is far deeper than boosting has any use for, and within the depth that a stored tree may have.
const MOST_DEPTH: usize = 32;
/// Penalties are in the target's unit, so their limit is wide. Twice this still fits the `i64` in which
/// `min_weight` counts rows.
const MOST_PENALTY: f64 = 1e18;

/// Adds up many small regression trees, each fitted to what those before it left unexplained.
///
/// This is XGBoost's second-order, regularised method, for the squared error. It starts from the target's
/// mean. With `G` the sum of a node's residuals, moved towards 0 by `l1`, and `H` the number of its rows, a
/// leaf adds `rate G / (H + l2)`. A node takes the split with the greatest gain,
/// `G_left² / (H_left + l2) + G_right² / (H_right + l2) - G² / (H + l2)`, if that is above `min_gain`. Each
/// column is cut once into `bins` of about equal counts, and splits lie between those.
///
/// For classes it minimises the log loss. Each of `trees` rounds then adds a tree for each class, or one for
/// two classes, and `H` is the sum of the loss's curvatures.
///
/// A mix's strength obeys the laws of `model.dataset`, by monotone constraints: it never falls with age, and
/// never rises with water.
///
/// The defaults suit lab tables of some hundreds to thousands of rows. Beyond the range of the training data,
/// the prediction stays level. The model's history has the RMSE on the training rows by the number of trees,
/// which says nothing of new mixes: `model.validate` does.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Boosting {
    /// The number of trees.
    #[schemars(range(min = 1, max = MOST_TREES))]
    pub trees: usize,
    /// The share of each tree's correction that is applied. A lower rate needs more trees.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub rate: f64,
    /// The most splits between a tree's root and a leaf.
    #[schemars(range(min = 1, max = MOST_DEPTH))]
    pub depth: usize,
    /// The chance that a tree sees a row. XGBoost calls it `subsample`.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub row_share: f64,
    /// The share of the columns that each tree sees. XGBoost calls it `colsample_bytree`.
    #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
    pub column_share: f64,
    /// The penalty on the square of a leaf's value. XGBoost calls it `lambda`.
    #[schemars(range(min = 0, max = MOST_PENALTY))]
    pub l2: f64,
    /// The penalty on the size of a leaf's value, in the target's unit. XGBoost calls it `alpha`.
    #[schemars(range(min = 0, max = MOST_PENALTY))]
    pub l1: f64,
    /// The gain that a split must pass, in the square of the target's unit. XGBoost calls it `gamma`.
    #[schemars(range(min = 0, max = MOST_PENALTY))]
    pub min_gain: f64,
    /// The fewest rows in a leaf, or for classes its least `H`. XGBoost calls it `min_child_weight`.
    #[schemars(range(min = 0, max = MOST_PENALTY))]
    pub min_weight: f64,
    /// The most bins for a column. One with no more distinct values than this is split exactly.
    #[schemars(range(min = 2, max = MOST_BINS))]
    pub bins: usize,
}

impl Default for Boosting {
    fn default() -> Self {
        Self {
            trees: 800,
            rate: 0.04,
            depth: 4,
            row_share: 0.8,
            column_share: 0.6,
            l2: 1.0,
            l1: 0.0,
            min_gain: 0.0,
            min_weight: 1.0,
            bins: MOST_BINS,
        }
    }
}
