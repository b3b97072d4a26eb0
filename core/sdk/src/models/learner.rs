//! Learners: fitting one from any plugin, and implementing one that works on whole tables.

use crate::protocol::FitRequest;
use crate::{Host, Model, Plan, Port, Predictor, Recipe, Result, Settings, TargetKind, Task, Training};

/// A way to fit a model. For one that needs only plain numbers, [`Regressor`](crate::Regressor) is simpler.
pub trait Learner: Settings {
    /// The name that pipelines use, such as `learn.forest`.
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
    /// The kinds of target that it takes. Any other is refused before [`fit`](Self::fit).
    const TARGETS: &[TargetKind] = &[TargetKind::Number];
    /// The inside of the models that it fits.
    type Fitted: Predictor;

    /// Notes the problems in the settings that their schema cannot express.
    fn plan(&self, _plan: &mut Plan) {}

    /// Fits a model. The same settings, data and `task.seed` must give the same bytes.
    fn fit(&self, data: &Training, task: &Task) -> Result<Self::Fitted>;
}

impl Recipe {
    /// Fits this learner, whichever plugin it comes from.
    pub fn fit(&self, data: &Training, seed: u64, host: Host) -> Result<Model> {
        host.request(c"fit", &FitRequest { learner: self.clone(), data: data.clone(), seed })
    }
}
