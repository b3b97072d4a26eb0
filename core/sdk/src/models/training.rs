//! The data that a learner is fitted on.

use serde::{Deserialize, Serialize};

use crate::{Result, Table, TargetKind};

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
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.groups.len()
    }

    /// Whether the targets are numbers, a class or a mask.
    pub fn target_kind(&self) -> TargetKind {
        TargetKind::of(&self.targets.layout().columns)
    }

    /// These rows, in this order.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        Ok(Self {
            features: self.features.take(rows)?,
            targets: self.targets.take(rows)?,
            groups: rows.iter().map(|&row| self.groups[row]).collect(),
        })
    }
}
