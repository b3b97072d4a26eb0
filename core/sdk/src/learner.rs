//! Learners: fitting one from any plugin, and implementing one that works on whole tables.

use serde::{Deserialize, Serialize};

use crate::protocol::FitRequest;
use crate::{Host, Model, Plan, Port, Predictor, Recipe, Result, Settings, Table, TargetKind, Task};

/// The rows that a learner is fitted on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Training {
    /// They become the model's inputs. Values may be missing, and columns may hold text, lists or images.
    pub features: Table,
    /// They become the model's outputs.
    pub targets: Table,
    /// Each row's group. Any split that the learner makes must keep a group on one side.
    pub groups: Vec<u32>,
}

impl Training {
    pub fn rows(&self) -> usize {
        self.groups.len()
    }

    pub fn target_kind(&self) -> TargetKind {
        TargetKind::of(&self.targets.layout().columns)
    }

    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        Ok(Self {
            features: self.features.take(rows)?,
            targets: self.targets.take(rows)?,
            groups: rows.iter().map(|&row| self.groups[row]).collect(),
        })
    }
}

/// A way to fit a model. For one that needs only plain numbers, [`Regressor`](crate::Regressor) is simpler.
pub trait Learner: Settings {
    const NAME: &str;
    /// The ports through which other learners, optimizers or tables are nested in this one.
    const INPUTS: &[Port] = &[];
    const EXAMPLE: &str;
    const CITATIONS: &[&str] = &[];
    /// See [`Description::phrase`](crate::description::Description::phrase).
    const PHRASE: &str = "";
    /// The kinds of target that it takes. Any other is refused before [`fit`](Self::fit).
    const TARGETS: &[TargetKind] = &[TargetKind::Number];
    type Fitted: Predictor;

    /// Notes the problems in the settings that their schema cannot express.
    fn plan(&self, _plan: &mut Plan) {}

    fn fit(&self, data: &Training, task: &Task) -> Result<Self::Fitted>;
}

impl Recipe {
    /// Fits this learner, whichever plugin it comes from.
    pub fn fit(&self, data: &Training, seed: u64, host: Host) -> Result<Model> {
        host.request(c"fit", &FitRequest { learner: self.clone(), data: data.clone(), seed })
    }
}
