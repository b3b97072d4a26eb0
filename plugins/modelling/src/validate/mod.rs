//! `model.validate`: how well a learner predicts groups that it has not seen.

mod ages;
mod outcome;
mod recognised;
mod scheme;
mod tables;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pozzolan_sdk::arrow_array::{ArrayRef, new_empty_array};
use pozzolan_sdk::arrow_schema::DataType;
use pozzolan_sdk::prelude::*;

use self::ages::Ages;
use self::outcome::Outcome;
use self::scheme::{Scheme, Splits, Stratify};
use self::tables::Tables;
use crate::interval::fewest_groups;
use crate::learn::auto;
use crate::recognition;
use crate::sample::Sample;
use crate::scores::{Pass, Units};
use crate::splits::{self, HeldOut};
use pozzolan_contracts::dataset::{self, DatasetColumns};

/// Scores a learner on rows that it has not seen, with each group of the dataset kept on one side.
///
/// Each fold is predicted by a fit on the others, and the scores are taken over all those predictions together. Every
/// learner gets the same folds.
///
/// - `rmse`, `mae`, `r2` and the others are defined on the manual's page on learning. One that is undefined is
///   empty, and the column `undefined` says why.
/// - `training_rmse` and the like are the same fits' scores on the rows that they have seen.
/// - `baseline_rmse` is the score of predicting the mean of the training rows. A learner that does not beat it has
///   learned nothing. Where the table has an age, `age_baseline_rmse` is that of their mean at each age: a learner that
///   does not beat it has learned nothing about the mix.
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
            "Each row's measured value, its prediction and interval from a fit that had not seen its group, and its \
             inputs and labels.",
        ),
        Port::table("folds", "The scores of each fold."),
        Port::table("training", "Every score of the same fits on the rows that they have seen."),
        Port::table(
            "confusion",
            "For classes or masks: the `count` of each `measured` and `predicted` pair.",
        ),
        Port::table("by_age", "The scores at each age, beside that of the training rows' mean at that age."),
    ];
    const EXAMPLE: &str = "uses: model.validate\nin: { data: dataset, learner: [linear, boosting] }\nwith: { repeats: 2, random_split: true }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let (layout, roles) = DatasetColumns::plan(plan)?;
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
        let targets = dataset::columns(&layout, &roles.targets);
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
            let tables = recognised::tables(target, &[], &Splits::default(), &[]);
            return Some(
                tables.into_iter().chain([Table::new(0)]).map(|table| table.layout().into()).collect(),
            );
        }
        self.pass.check(&targets, plan);
        let no_rows = layout.columns.iter().map(|column| (column.clone(), no_values(column.kind)));
        let tables = Tables {
            settings: self,
            outcomes: &[],
            splits: &Splits::default(),
            roles: &roles,
            sample: &Table::from_columns(0, no_rows),
            rows: &[],
            groups: &[],
            ages: &Ages::default(),
            units: Units::of(&targets),
        };
        Some(tables.all().ok()?.map(|table| table.layout().into()).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let sample = Sample::new(&task.input("data")?)?;
        let mut learner: Recipe = task.input("learner")?;
        auto::choose_members(&mut learner, sample.rows.len());
        let data = &sample.training;
        let splits = self.splits(&sample, task)?;
        let targets = data.targets.layout().columns;
        if let Some(target) = recognition::target(&targets) {
            let judged = recognition::cross_judge(&learner, data, &splits.held, true, task)?;
            recognition::Verdicts::joined(target, judged.iter().map(|sides| &sides[0])).disclose(host);
            let tables = recognised::tables(target, &judged, &splits, &sample.rows);
            return Ok(tables.into_iter().chain([Table::new(0)]).map(Into::into).collect());
        }
        let loose = Training { groups: (0..data.rows() as u32).collect(), ..data.clone() };
        let random = self.random_split.then(|| self.dealt(&sample, &loose.groups, task.seed)).transpose()?;
        let count = splits.held.len() + random.as_ref().map_or(0, |random| random.held.len());
        let done = AtomicUsize::new(0);
        let fitted = || host.progress(done.fetch_add(1, Relaxed) + 1, count, "folds");

        let floors = sample.floors()?;
        let [mut held, mut seen] = splits::cross_predict_both(&learner, data, &splits.held, task, fitted)?;
        HeldOut::apply_floors(&mut held, &floors);
        HeldOut::apply_floors(&mut seen, &floors);
        let ages = match sample.roles.age(&sample.table.layout()) {
            Some(age) => Ages::new(&sample.table.numbers(&age.name)?),
            None => Ages::default(),
        };
        let calibration = sample.calibration(self.coverage);
        let mut outcomes = Vec::new();
        for (target, sides) in targets.iter().zip(held.into_iter().zip(seen)) {
            outcomes.push(Outcome::new(target.clone(), sides, data, &splits, &ages, calibration)?);
        }
        if let Some(random) = random {
            let mut held = splits::cross_predict(&learner, &loose, &random.held, task, fitted)?;
            HeldOut::apply_floors(&mut held, &floors);
            outcomes.iter_mut().zip(held).for_each(|(outcome, held)| outcome.random = held);
        }
        outcomes.iter().for_each(|outcome| self.warn(outcome, host));
        let tables = Tables {
            settings: self,
            outcomes: &outcomes,
            splits: &splits,
            roles: &sample.roles,
            sample: &sample.table,
            rows: &sample.rows,
            groups: &data.groups,
            ages: &ages,
            units: Units::of(&targets),
        };
        Ok(tables.all()?.map(Into::into).into())
    }
}

/// An array of no rows, which gives a column that kind.
fn no_values(kind: ColumnKind) -> ArrayRef {
    new_empty_array(&match kind {
        ColumnKind::Number => DataType::Float64,
        ColumnKind::Text => DataType::Utf8,
        ColumnKind::Boolean => DataType::Boolean,
        ColumnKind::Date => DataType::Date32,
        ColumnKind::Empty => DataType::Null,
        ColumnKind::Image | ColumnKind::Other => DataType::LargeBinary,
    })
}

impl Validate {
    fn warn(&self, outcome: &Outcome, host: Host) {
        let name = &outcome.target.name;
        if pozzolan_sdk::statistics::r2(&outcome.held.measured, &outcome.held.predicted).is_nan() {
            host.warn(format!("`{name}` is the same in every row that was held out, so `r2` is undefined"));
        } else if outcome.rmse() >= outcome.baseline_rmse() {
            host.warn(format!("`{name}` is predicted no better than by its mean"));
        } else if outcome.rmse() >= outcome.age_baseline_rmse() {
            host.warn(format!(
                "`{name}` is predicted no better than by its mean at each age, so nothing was learned about the mix"
            ));
        }
        if outcome.ends.iter().all(|ends| ends.0.is_nan()) {
            let fewest = fewest_groups(self.coverage);
            host.note(format!(
                "`{name}` has no `coverage`: an interval needs the errors of {fewest} other groups"
            ));
        }
    }
}
