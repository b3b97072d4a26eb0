//! `model.validate` measures how well a learner predicts groups that it has not seen.
//!
//! This file has the settings and checks them. The splits come from `resampling`, and the scores from
//! `targets`, since they depend on the kind of target.

use pozzolan_sdk::prelude::*;

use crate::resampling::{Resampling, Scheme, Stratify};
use crate::rival;
use crate::sample::PlannedDataset;
use crate::splits::CrossFit;
use crate::targets::number::threshold::Thresholds;
use crate::targets::{self, ValidationSettings};

/// Scores a learner on rows that it has not seen, with each group of the dataset kept on one side.
///
/// Each fold is predicted by a fit on the others, and the scores are taken over all those predictions
/// together. Every learner gets the same folds.
///
/// - `rmse`, `mae`, `r2` and the others are defined on the manual's page on learning. One that is undefined
///   is empty, and the column `undefined` says why.
/// - `training_rmse` and the like are the same fits' scores on the rows that they have seen.
/// - `baseline_rmse` is the score of predicting the mean of the training rows. A learner that does not beat
///   it has learned nothing. Where the table has an age, `age_baseline_rmse` is that of their mean at each
///   age: a learner that does not beat it has learned nothing about the mix.
/// - `coverage` is the share of the tests that lie within their prediction intervals, whose mean width is
///   `interval_width`. A fold's intervals are calibrated as in `model.fit`, on the errors of the other folds.
/// - `rmse_std` is the standard deviation of the folds' RMSEs. One holdout has none.
/// - `ratio_mean` and `ratio_cov` are the mean and the coefficient of variation of measured over predicted.
///
/// A model in the list, such as a code's formula, is scored as it is on the same rows. It may use any column
/// of the dataset.
///
/// Classes and masks get the scores that `model.score` lists for them. Each fold gets about its share of each
/// class, and its probabilities are calibrated on the other folds.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Validate {
    /// How rows are held out.
    scheme: Scheme,
    /// The number of folds, unless the dataset has a column of them.
    #[schemars(range(min = 2, max = 1000))]
    folds: usize,
    /// The share of the rows in a holdout.
    #[schemars(range(min = 0.01, max = 0.9))]
    #[schemars(extend("unit" = "1"))]
    test_share: f64,
    /// The column that a holdout gets its share of, as in `table.split`. `true` stands for the first target.
    stratify: Stratify,
    /// How often the folds or the holdout are drawn anew.
    #[schemars(range(min = 1, max = 1000))]
    repeats: usize,
    /// The share of the tests that an interval should hold.
    #[schemars(range(min = 0.5, max = 0.999))]
    #[schemars(extend("unit" = "1"))]
    coverage: f64,
    /// Adds `random_rmse` and the like, the scores of splits that ignore the groups, as many papers make
    /// them. They show how much that flatters, and double the time.
    random_split: bool,
    #[serde(flatten)]
    thresholds: Thresholds,
}

impl Default for Validate {
    fn default() -> Self {
        Self {
            scheme: Scheme::Folds,
            folds: 5,
            test_share: 0.2,
            stratify: Stratify::Target(false),
            repeats: 1,
            coverage: 0.9,
            random_split: false,
            thresholds: Thresholds::default(),
        }
    }
}

impl Operator for Validate {
    const NAME: &str = "model.validate";
    const INPUTS: &[Port] = &[
        Port::table("data", "A dataset."),
        Port::learner("learner", "The learner, or a list to compare, which may hold a `model.formula`.")
            .or_model()
            .labelled()
            .or("learn.auto"),
    ];
    const OUTPUTS: &[Port] = &[
        Port::table("scores", "The scores on held-out groups, a row for each learner and target.")
            .tagged(Tag::Scores),
        Port::table(
            "predictions",
            "Each row's measured value, its prediction and interval from a fit that had not seen its group, \
             and its inputs and labels.",
        ),
        Port::table("folds", "The scores of each fold."),
        Port::table("training", "Every score of the same fits on the rows that they have seen."),
        Port::table(
            "confusion",
            "For classes, masks or a `threshold`: the `count` of each `measured` and `predicted` pair.",
        ),
        Port::table("by_age", "The scores at each age, beside that of the training rows' mean at that age."),
    ];
    const EXAMPLE: &str = "\
uses: model.validate
in: { data: dataset, learner: [linear, boosting] }
with: { repeats: 2, random_split: true }";
    const EXAMPLE_RESULT: &str = "\
        target,rmse [MPa],r2,baseline_rmse [MPa],random_rmse [MPa],coverage\n\
        strength,7.3,0.81,16.7,7.1,0.90";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let dataset = PlannedDataset::check(plan)?;
        self.check_resampling(&dataset, plan);
        rival::check(&dataset, plan);
        let tables = targets::of(dataset.target_kind).plan_validation(&dataset, &self.settings(), plan)?;
        Some(tables.in_port_order().map(|table| table.layout().into()).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (learner, sample) = rival::learner_and_sample(task)?;
        let settings = self.settings();
        let splits = settings.resampling.splits(&sample, task)?;
        let fits = CrossFit { learner: &learner, data: &sample.training, splits: &splits.held, task };
        let tables = targets::of(sample.target_kind).validate(fits, &splits, &sample, &settings)?;
        Ok(tables.in_port_order().map(Into::into).into())
    }
}

impl Validate {
    fn settings(&self) -> ValidationSettings<'_> {
        ValidationSettings {
            resampling: Resampling {
                scheme: self.scheme,
                folds: self.folds,
                test_share: self.test_share,
                stratify: &self.stratify,
                repeats: self.repeats,
            },
            coverage: self.coverage,
            random_split: self.random_split,
            thresholds: &self.thresholds,
        }
    }

    /// Refuses the settings that would have no effect under the scheme, since the user expects one.
    fn check_resampling(&self, dataset: &PlannedDataset, plan: &mut Plan) {
        let are_folds_fixed = match self.scheme {
            Scheme::Folds => dataset.columns.folds.is_some(),
            Scheme::Holdout => false,
            Scheme::LeaveOneGroupOut => true,
        };
        if are_folds_fixed && self.repeats > 1 {
            let error = Error::new("these folds are fixed, so a repeat would be the same again");
            plan.problem(at!("repeats"), error);
        }
        let is_holdout = self.scheme == Scheme::Holdout;
        if !is_holdout && self.test_share != Self::default().test_share {
            plan.problem(at!("test_share"), Error::new("`test_share` needs `scheme: holdout`"));
        }
        if let Stratify::Column(name) = &self.stratify {
            plan.check(at!("stratify"), dataset.layout.column(name));
        }
        let can_stratify = match dataset.target_kind {
            TargetKind::Number => is_holdout,
            TargetKind::Class => is_holdout || self.stratify == Stratify::Target(true),
            TargetKind::Mask => false,
        };
        if self.stratify != Stratify::Target(false) && !can_stratify {
            let error = Error::new("`stratify` needs `scheme: holdout`, and a target that is no mask");
            plan.problem(at!("stratify"), error);
        }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_contracts::DatasetColumns;
    use pozzolan_sdk::RowUnits;
    use pozzolan_sdk::protocol::Planned;
    use serde_json::json;

    use super::*;

    /// Returns the planned layout of each output, for two targets in different units.
    fn planned_outputs() -> Vec<Layout> {
        let columns = json!({
            "targets": ["strength", "slump"], "features": ["cement"], "inputs": ["cement"], "derive": {},
            "group": "group", "grouping": "",
        });
        let columns: DatasetColumns = serde_json::from_value(columns).unwrap();
        let strength = Column::number("strength", Unit::parse("MPa"));
        let dataset = Layout::new([
            Column::number("cement", None),
            Column::number("group", None),
            Column::number("slump", Unit::parse("mm")),
            strength.lower_end(),
            strength,
        ]);
        let data = Planned::new("dataset", dataset.with_annotation(&columns).into());
        let mut plan = Plan::new([("data".into(), vec![data])].into(), None);
        let shapes = Validate::default().plan(&mut plan).unwrap();
        let layout = |shape| match shape {
            Shape::Table(layout) => layout,
            other => panic!("{other:?} is no table"),
        };
        shapes.into_iter().map(layout).collect()
    }

    #[test]
    fn the_errors_of_several_targets_say_where_their_units_stand_and_the_ratios_do_not() {
        let scores = &planned_outputs()[0];
        let units = |name: &str| scores.column(name).unwrap().row_units.clone();
        for error in ["rmse", "mae", "bias", "baseline_rmse", "training_rmse", "interval_width", "rmse_std"] {
            assert_eq!(units(error), Some(RowUnits { column: "unit".into(), is_squared: false }), "{error}");
        }
        assert_eq!(units("mse"), Some(RowUnits { column: "unit".into(), is_squared: true }));
        for other in ["r2", "coverage", "rows", "mape"] {
            assert_eq!(units(other), None, "{other}");
        }
    }

    #[test]
    fn the_measured_values_and_the_ends_belong_to_the_predictions() {
        let predictions = &planned_outputs()[1];
        let of = "predicted".to_string();
        for (role, name) in [
            (ColumnRole::Measured { of: of.clone() }, "measured"),
            (ColumnRole::Lower { of: of.clone() }, "lower"),
            (ColumnRole::Upper { of }, "upper"),
        ] {
            let column = predictions.with_role(&role).unwrap();
            assert_eq!(column.name, name);
            assert!(column.row_units.is_some(), "{name}");
        }
        // The column that this one belonged to is not in the table.
        assert_eq!(predictions.column("strength_lower").unwrap().role, None);
    }
}
