//! `model.validate`: how well a learner predicts groups that it has not seen.

mod outcome;
mod recognised;
mod scheme;
mod tables;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pozzolan_sdk::prelude::*;

use self::outcome::Outcome;
use self::scheme::{Scheme, Splits, Stratify};
use self::tables::Tables;
use crate::interval::fewest_groups;
use crate::recognition;
use crate::roles::{self, Roles};
use crate::sample::Sample;
use crate::scores::{Pass, Units};
use crate::splits;

/// Scores a learner on rows that it has not seen, with each group of the dataset kept on one side.
///
/// Each fold is predicted by a fit on the others, and the scores are taken over all those predictions together. Every
/// learner gets the same folds.
///
/// - `rmse`, `mae`, `r2` and the others are defined on the manual's page on learning. One that is undefined is
///   empty, and the column `undefined` says why.
/// - `training_rmse` and the like are the same fits' scores on the rows that they have seen.
/// - `baseline_rmse` is the score of predicting the mean of the training rows. A learner that does not beat it has
///   learned nothing.
/// - `coverage` is the share of the tests that lie within their prediction intervals, whose mean width is
///   `interval_width`. A fold's intervals are calibrated as in `model.fit`, on the errors of the other folds.
/// - `rmse_std` is the standard deviation of the folds' RMSEs. One holdout has none.
///
/// Classes and masks get the scores that `model.score` lists for them.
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
    test_share: f64,
    /// The column that a holdout gets its share of, as in `table.split`. `true` stands for the first target.
    stratify: Stratify,
    /// How often the folds or the holdout are drawn anew.
    #[schemars(range(min = 1, max = 1000))]
    repeats: usize,
    /// The share of the tests that an interval should hold.
    #[schemars(range(min = 0.5, max = 0.999))]
    coverage: f64,
    /// Adds `random_rmse` and the like, the scores of splits that ignore the groups, as many papers make them.
    /// They show how much that flatters, and double the time.
    random_split: bool,
    #[serde(flatten)]
    pass: Pass,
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
            pass: Pass::default(),
        }
    }
}

impl Operator for Validate {
    const NAME: &str = "model.validate";
    const INPUTS: &[Port] = &[
        Port::table("data", "A dataset."),
        Port::learner("learner", "The learner, or a list to compare.").labelled().or("learn.auto"),
    ];
    const OUTPUTS: &[Port] = &[
        Port::table("scores", "The scores on held-out groups, a row for each learner and target.")
            .tagged(Tag::Scores),
        Port::table(
            "predictions",
            "Each row's measured value, and its prediction and interval from a fit that had not seen its group.",
        ),
        Port::table("folds", "The scores of each fold."),
        Port::table("training", "Every score of the same fits on the rows that they have seen."),
        Port::table(
            "confusion",
            "For classes or masks: the `count` of each `measured` and `predicted` pair.",
        ),
    ];
    const EXAMPLE: &str = "uses: model.validate\nin: { data: dataset, learner: [linear, boosting] }\nwith: { repeats: 2, random_split: true }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let (layout, roles) = Roles::plan(plan)?;
        let is_fixed = self.scheme == Scheme::LeaveOneGroupOut
            || (self.scheme == Scheme::Folds && roles.folds.is_some());
        if is_fixed && self.repeats > 1 {
            plan.problem(
                at!("repeats"),
                Error::new("these folds are fixed, so a repeat would be the same again"),
            );
        }
        if self.scheme != Scheme::Holdout && self.test_share != Self::default().test_share {
            plan.problem(at!("test_share"), Error::new("`test_share` needs `scheme: holdout`"));
        }
        let targets = roles::columns(&layout, &roles.targets);
        if let Stratify::Column(name) = &self.stratify {
            plan.check(at!("stratify"), layout.column(name));
        }
        if self.stratify != Stratify::Target(false)
            && (self.scheme != Scheme::Holdout || recognition::target(&targets).is_some())
        {
            plan.problem(
                at!("stratify"),
                Error::new("`stratify` needs `scheme: holdout`, and a target of numbers"),
            );
        }
        if let Some(target) = recognition::target(&targets) {
            return Some(
                recognised::tables(target, &[], &Splits::default(), &[])
                    .map(|table| table.layout().into())
                    .into(),
            );
        }
        self.pass.check(&targets, plan);
        Some(self.tables(&targets, &Splits::default()).all().map(|table| table.layout().into()).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (sample, learner, host) =
            (Sample::new(&task.input("data")?)?, task.input::<Recipe>("learner")?, task.host);
        let (data, splits) = (&sample.training, self.splits(&sample, task)?);
        if let Some(target) = recognition::target(&data.targets.layout().columns) {
            let judged = recognition::cross_judge(&learner, data, &splits.held, true, task)?;
            recognition::Verdicts::joined(target, judged.iter().map(|own| &own[0])).disclose(host);
            return Ok(recognised::tables(target, &judged, &splits, &sample.rows).map(Into::into).into());
        }
        let loose = Training { groups: (0..data.rows() as u32).collect(), ..data.clone() };
        let random = self.random_split.then(|| self.dealt(&sample, &loose.groups, task.seed)).transpose()?;
        let (count, done) =
            (splits.held.len() + random.as_ref().map_or(0, |own| own.held.len()), AtomicUsize::new(0));
        let fitted = || host.progress(done.fetch_add(1, Relaxed) + 1, count, "folds");

        let targets = data.targets.layout().columns;
        let [held, seen] = splits::cross_predict_both(&learner, data, &splits.held, task, fitted)?;
        let outcomes = targets
            .iter()
            .zip(held.into_iter().zip(seen))
            .map(|(target, held)| Outcome::new(target.clone(), held, data, &splits, self.coverage));
        let mut outcomes = outcomes.collect::<Result<Vec<_>>>()?;
        if let Some(random) = random {
            let held = splits::cross_predict(&learner, &loose, &random.held, task, fitted)?;
            outcomes.iter_mut().zip(held).for_each(|(outcome, held)| outcome.random = held);
        }
        outcomes.iter().for_each(|outcome| self.warn(outcome, host));
        let tables = Tables {
            outcomes: &outcomes,
            rows: &sample.rows,
            groups: &data.groups,
            features: sample.roles.features.len(),
            ..self.tables(&targets, &splits)
        };
        Ok(tables.all().map(Into::into).into())
    }
}

impl Validate {
    fn tables<'a>(&'a self, targets: &[Column], splits: &'a Splits) -> Tables<'a> {
        let units = Units::of(targets);
        Tables { settings: self, outcomes: &[], splits, rows: &[], groups: &[], features: 0, units }
    }

    fn warn(&self, outcome: &Outcome, host: Host) {
        let name = &outcome.target.name;
        if pozzolan_statistics::r2(&outcome.held.measured, &outcome.held.predicted).is_nan() {
            host.warn(format!("`{name}` is the same in every row that was held out, so `r2` is undefined"));
        } else if outcome.rmse() >= outcome.baseline_rmse() {
            host.warn(format!("`{name}` is predicted no better than by its mean"));
        }
        if outcome.ends.iter().all(|ends| ends.0.is_nan()) {
            let fewest = fewest_groups(self.coverage);
            host.note(format!(
                "`{name}` has no `coverage`: an interval needs the errors of {fewest} other groups"
            ));
        }
    }
}
