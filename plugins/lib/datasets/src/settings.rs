//! These are the settings of `model.dataset`, with its page of the manual. They stand apart from the operator
//! because its steps read them too.

use pozzolan_mixes::laws::Law;
use pozzolan_sdk::prelude::*;

/// Names the target and the features of a table, screens its values, and finds the rows that belong together.
///
/// A model fitted on the dataset carries its formulas, so it is given the measured columns (its *inputs*) and
/// works out the *features* itself. The manual's page on datasets gives the rules and their limits.
///
/// - **Target.** It is one or more columns of numbers, or one column of text, which is a class. Labels that
///   differ only in case or spacing are one class.
/// - **Features.** Without `features`, the other columns are taken, except labels and other results of the
///   same tests, such as the slump or the strength at another age. A column that is computed from the target,
///   such as its logarithm or its peak load, is refused even if it is listed.
/// - **Groups** are never split between training and testing. Without `group_by`, a group is a paper, a lab
///   or a plant where a column names five or more. Otherwise it is a recipe: the rows that agree on every
///   input but age, to within rounding or the scatter of weighing, or that have one name for their mix.
/// - **Gross values**, such as -999 or a slipped decimal point, are named by file and row and are not fitted.
///   Nor is a file that repeats another. A column `doubt` then gives the reason in each such row. A file
///   whose values are on another scale than the others' stops the run.
/// - **Laws.** A mix's strength does not fall with age, and does not rise with water. `learn.auto`,
///   `learn.concrete` and `learn.boosting` obey that, also through derived features. A warning says where the
///   tests contradict it.
///
/// In a table of photos, the feature is the first image. The target may then also be a mask, and numbers with
/// no unit name classes. A group is a photo with all its tiles: the rows with one `photo`, if there is such a
/// column, or else with one `file`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dataset {
    /// The column to predict, or several.
    #[serde(default)]
    pub(super) target: OneOrMany<ColumnName>,
    /// Takes the target for a class although it holds numbers, such as the codes 1, 2 and 3.
    #[serde(default)]
    pub(super) classes: bool,
    /// The columns to predict it from. Listing another result, such as the strength at 7 days, says that it
    /// is known in time.
    pub(super) features: Option<OneOrMany<ColumnName>>,
    /// Columns to leave out, where `features` is not given.
    #[serde(default)]
    pub(super) exclude: OneOrMany<ColumnName>,
    /// Columns that may be features although they seem to be computed from the target, or to be other
    /// results.
    #[serde(default)]
    pub(super) allow: OneOrMany<ColumnName>,
    /// Columns whose values are right, however far some lie from the others.
    #[serde(default)]
    pub(super) keep_unusual: OneOrMany<ColumnName>,
    /// Further columns by their formulas, each of which may use those before it.
    #[serde(default)]
    pub(super) derive: IndexMap<String, FormulaText>,
    /// Rows that agree on these columns are one group. An amount among them stays a feature, and a label does
    /// not.
    #[serde(default)]
    pub(super) group_by: OneOrMany<ColumnName>,
    /// A column that gives each row's fold, for `model.validate` to use in place of its own.
    pub(super) folds: Option<ColumnName>,
    /// The laws of strength that do not hold for this material, such as `water` for one too dry to compact.
    #[serde(default)]
    pub(super) lift: OneOrMany<Law>,
}
