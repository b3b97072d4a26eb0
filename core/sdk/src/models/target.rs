//! The kinds of thing that a model can predict.

use serde::{Deserialize, Serialize};

use crate::{Column, ColumnKind, Error, Result};

/// Each kind of target has its own scores, calibration and tuning loss. A learner declares which kinds it
/// takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    /// One or more columns of numbers.
    #[default]
    Number,
    /// One column of text, which names each row's class.
    Class,
    /// One column of images, which mark the pixels of each row's photo that belong to a crack or the like.
    Mask,
}

impl TargetKind {
    /// For a learner that wraps another, and takes whatever that one takes.
    pub const ALL: &[Self] = &[Self::Number, Self::Class, Self::Mask];

    /// The kind that the target columns of a dataset, or the outputs of a model, declare.
    pub fn of(targets: &[Column]) -> Self {
        match targets {
            [only] if only.kind == ColumnKind::Text => Self::Class,
            [only] if only.kind == ColumnKind::Image => Self::Mask,
            _ => Self::Number,
        }
    }

    /// What messages call targets of this kind.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Number => "numbers",
            Self::Class => "classes",
            Self::Mask => "masks",
        }
    }

    /// Fails unless this is among the kinds that a learner takes.
    pub fn check_taken_by(self, learner: &str, taken: &[Self]) -> Result<()> {
        if taken.contains(&self) {
            return Ok(());
        }
        let taken: Vec<&str> = taken.iter().map(|kind| kind.plural()).collect();
        let message = format!("`{learner}` predicts {}, not {}", taken.join(" and "), self.plural());
        Err(Error::new(message).help(format!("choose a learner for {}", self.plural())))
    }
}
