//! The traits of a learner that maps plain numbers to one number, and of what it learns.
//!
//! Every such learner is also a [`Learner`](crate::Learner) of any table: see `regressor_adapter.rs`.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::annotations::Trend;
use crate::offers::{Call, Holding, Trace};
use crate::wire::Packed;
use crate::{
    ClassSamples, ClassScores, Host, Link, Matrix, Plan, Port, Result, Settings, TargetKind, Task, bail,
};

/// What a [`Regressor`] is fitted on: at least one row of finite numbers.
pub struct Samples<'a> {
    /// The features, with a row for each test.
    pub x: &'a Matrix,
    /// The target of each row.
    pub y: &'a [f64],
    /// Each row's group. Any split must keep a group on one side.
    pub groups: &'a [u32],
}

/// A learner of plain numbers. Text, gaps and several targets are handled for it.
pub trait Regressor: Settings {
    /// The name that pipelines use, such as `learn.ridge`.
    const NAME: &str;
    /// The ports through which other learners, optimizers or tables are nested in this one.
    const INPUTS: &[Port] = &[];
    /// A node in YAML that uses it.
    const EXAMPLE: &str;
    /// What the example predicts for the first rows that it is fitted on. See
    /// [`Description::example_result`](crate::description::Description::example_result).
    const EXAMPLE_RESULT: &str = "";
    /// The publications that the method comes from.
    const CITATIONS: &[&str] = &[];
    /// What the report calls it. See [`Description::phrase`](crate::description::Description::phrase).
    const PHRASE: &str = "";
    /// The kinds of target that it takes. With classes among them, [`fit_classes`](Self::fit_classes) serves.
    const TARGETS: &[TargetKind] = &[TargetKind::Number];
    /// What it learns of one target.
    type Fitted: Regression;

    /// Notes the problems in the settings that their schema cannot express.
    fn plan(&self, _plan: &mut Plan) {}

    /// Fits one target. The same settings, samples and `task.seed` must give the same bytes.
    fn fit(&self, samples: &Samples, task: &Task) -> Result<Self::Fitted>;

    /// Like [`fit`](Self::fit), for a learner that can obey laws such as "strength never falls with age".
    /// `trends` has an entry for each column of the samples. By default they are ignored.
    fn fit_with_trends(
        &self,
        samples: &Samples,
        _trends: &[Option<Trend>],
        task: &Task,
    ) -> Result<Self::Fitted> {
        self.fit(samples, task)
    }

    /// Fits a target that is a class. By default, each class is fitted as a number that is 1 in its rows and
    /// 0 in the others.
    fn fit_classes(&self, samples: &ClassSamples, task: &Task) -> Result<ClassScores<Self::Fitted>> {
        let classes = samples.scored_classes();
        let regressions = task.host.map(classes.len(), |i| {
            let indicator = samples.indicator(classes.start + i);
            self.fit(&Samples { x: samples.x, y: &indicator, groups: samples.groups }, &task.branch(i as u64))
        })?;
        Ok(ClassScores { regressions, link: Link::Shares })
    }
}

/// What a [`Regressor`] has learned. Its serialised form is stored in users' files.
pub trait Regression: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The version of the serialised form. Raise it when that changes, and read the old one in `upgrade`.
    const VERSION: u32;
    /// What it keeps of the tests. One that does not say may keep all.
    const HOLDS: Option<Holding> = None;

    /// One number for each row of `x`, which has the columns that it was fitted on.
    fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>>;

    /// How the fit went.
    fn history(&self) -> Vec<Trace> {
        Vec::new()
    }

    /// See [`Covariance`](crate::offers::Covariance). `None` means that the model cannot tell.
    fn covariance(&self, _x: &Matrix, _others: &Matrix) -> Result<Option<Matrix>> {
        Ok(None)
    }

    /// Answers the [`offers`](mod@crate::offers) of a model that has one of these for each output.
    fn offer(_outputs: &[Self], _call: &mut Call) -> Result<()> {
        Ok(())
    }

    /// Reads an earlier version of the serialised form.
    fn upgrade(version: u32, _payload: &Packed) -> Result<Self> {
        bail!("its format, version {version}, cannot be read")
    }
}
