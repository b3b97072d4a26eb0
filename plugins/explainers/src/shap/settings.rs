//! These are the settings of `explain.shap`. Their doc comments are its page in the manual.

use pozzolan_sdk::prelude::*;

/// The background has this many rows unless the user says otherwise. The cost of all methods but that for
/// trees grows in proportion to it, and a smaller one leaves more to chance.
pub const DEFAULT_BACKGROUND: usize = 100;
const MOST_BACKGROUND: usize = 100_000;
const MOST_EVALUATIONS: u64 = 10_000_000_000;

/// Shares out each prediction among the features, by interventional Shapley values.
///
/// The worth `v(S)` of a set of features is the mean prediction when those keep the row's values, and the
/// others take the values of each background row in turn. Of `n` features, feature `i` gets the sum, over
/// every set `S` without it, of `|S|! (n - |S| - 1)! / n! (v(S + i) - v(S))`. A row's values and `base`, the
/// background's mean prediction, add up to its prediction.
///
/// The values are exact for forests and boosted trees, and for any other model where trying every set fits
/// within `evaluations`. Otherwise they are estimated from random orders of the features, each also taken in
/// reverse, and still add up exactly. Where the budget lets each row meet the whole background, that estimate
/// is exact for a model in which no more than two features interact. `standard_error` says how far it may be
/// off.
///
/// `interactions` splits each value further, into a share for each pair of features and a main effect. A
/// pair's share is listed under both its orders, with half in each, so that a feature's shares add up to its
/// value.
///
/// The values describe the model, not the material. Mixing two rows can give a mix that nobody could cast,
/// such as a water-binder ratio that does not follow from its water and binder, and related features share
/// their credit. `over: inputs` derives the features afresh for each such mix.
///
/// A row for which `model.predict` gives no number gets no values, and a warning says why.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Shap {
    /// What the prediction is shared among.
    pub over: Over,
    /// The most background rows, drawn at random where there are more. The default is 100, or every row on
    /// the port `background`.
    #[schemars(range(min = 1, max = MOST_BACKGROUND))]
    pub background: Option<usize>,
    /// The most mixed rows that the model is asked to predict, in all. The method for trees needs none.
    #[schemars(range(min = 1, max = MOST_EVALUATIONS))]
    pub evaluations: u64,
    /// The model's outputs to explain. By default, all of them.
    pub outputs: OneOrMany<ColumnName>,
    /// How the values are computed.
    pub method: Method,
    /// Whether to fill the output `interactions`. It has a budget of `evaluations` of its own.
    pub interactions: bool,
    /// The most rows whose interactions are found, drawn at random.
    #[schemars(range(min = 1, max = 100_000))]
    pub interaction_rows: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Over {
    /// What the learner sees, such as `log_age`. For a model with no learner, such as a formula, its inputs.
    Features,
    /// The measured columns, such as `age`. Where features are derived, the method for trees does not apply.
    Inputs,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The first of the others that suits the model and the budget.
    Auto,
    /// Exactly, from the model's trees.
    Trees,
    /// Exactly, by trying every set of features.
    Exact,
    /// By random orders of the features.
    Sampling,
}

impl Default for Shap {
    fn default() -> Self {
        Self {
            over: Over::Features,
            background: None,
            evaluations: 4_000_000,
            outputs: OneOrMany::default(),
            method: Method::Auto,
            interactions: false,
            interaction_rows: 200,
        }
    }
}

impl Method {
    /// Tells whether a user who has set this method lets the other one be used.
    pub fn allows(self, other: Self) -> bool {
        self == Self::Auto || self == other
    }
}
