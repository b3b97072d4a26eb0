//! The columns that a model needs and gives. A plan knows these before the model is fitted.

use serde::{Deserialize, Serialize};

use crate::{Column, ColumnRole, Layout, TargetKind};

/// What a model needs and what it gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The measured columns that it needs.
    pub inputs: Vec<Column>,
    /// What it predicts: numbers, or else one class as text, or one mask as an image.
    pub outputs: Vec<Column>,
    /// What its learner sees, where it has one behind derived columns. See
    /// [`offers::Features`](crate::offers::Features).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<Column>,
    /// The further columns of [`Model::assess`](crate::Model::assess), such as the ends of an interval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extras: Vec<Column>,
}

impl Signature {
    /// A signature with no features and no extras.
    pub fn new(inputs: Vec<Column>, outputs: Vec<Column>) -> Self {
        Self { inputs, outputs, ..Self::default() }
    }

    /// The kind of target that its outputs declare.
    pub fn target_kind(&self) -> TargetKind {
        TargetKind::of(&self.outputs)
    }

    /// For a model of classes: its extras that hold the probability of one class each.
    pub fn probabilities(&self) -> Vec<Column> {
        self.extras.iter().filter(|extra| extra.class().is_some()).cloned().collect()
    }

    /// The signature of [`Model::in_numbers`](crate::Model::in_numbers). Of the extras, only the remarks on a
    /// row are left.
    pub fn in_numbers(mut self) -> Self {
        let probabilities = self.probabilities();
        if !probabilities.is_empty() {
            self.outputs = probabilities;
            self.extras.retain(|extra| matches!(extra.role, Some(ColumnRole::Outside | ColumnRole::Reason)));
        }
        self
    }

    /// The extra that has a role, such as the lower end of an output.
    pub fn extra(&self, role: &ColumnRole) -> Option<Column> {
        Layout::new(self.extras.clone()).with_role(role).cloned()
    }
}
