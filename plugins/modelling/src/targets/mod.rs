//! A target is a number, a class or a mask. Each kind has its scores, its calibration and its tuning loss in
//! one module here, behind the trait [`Target`].
//!
//! The operators ask [`of`] for the kind that a dataset or a model declares, and never tell the kinds apart
//! themselves.

pub mod class;
mod columns;
mod interface;
mod mask;
pub mod number;
mod photos;
mod row_labels;
mod scored_columns;

use pozzolan_sdk::TargetKind;

pub use self::interface::{Fitted, Loss, MaskWeights, ScoringSettings, Target, ValidationSettings};

pub fn of(kind: TargetKind) -> &'static dyn Target {
    match kind {
        TargetKind::Number => &number::Numbers,
        TargetKind::Class => &class::Classes,
        TargetKind::Mask => &mask::Masks,
    }
}
