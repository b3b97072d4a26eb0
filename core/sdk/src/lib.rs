//! Safe Rust for the authors of Pozzolan plugins.
//!
//! An operator is a settings struct that implements [`Operator`], [`Regressor`], [`Learner`] or
//! [`Optimizer`]. A plugin is a `cdylib` that lists its operators in [`plugin!`].
//!
//! ```
//! use pozzolan_sdk::prelude::*;
//!
//! /// Predicts the mean of the target, whatever the features are.
//! #[derive(Serialize, Deserialize, JsonSchema)]
//! #[serde(deny_unknown_fields)]
//! struct Mean {}
//!
//! #[derive(Serialize, Deserialize)]
//! struct Constant(f64);
//!
//! impl Regressor for Mean {
//!     const NAME: &str = "learn.mean";
//!     const EXAMPLE: &str = "uses: learn.mean";
//!     type Fitted = Constant;
//!
//!     fn fit(&self, samples: &Samples, _: &Task) -> Result<Constant> {
//!         Ok(Constant(samples.y.iter().sum::<f64>() / samples.y.len() as f64))
//!     }
//! }
//!
//! impl Regression for Constant {
//!     const VERSION: u32 = 1;
//!
//!     fn predict(&self, x: &Matrix, _: Host) -> Result<Vec<f64>> {
//!         Ok(vec![self.0; x.rows()])
//!     }
//! }
//!
//! plugin!("mean", [Entry::learner::<Mean>()]);
//! ```
//!
//! The crate `pozzolan-testing` checks an operator against its description, in the plugin's own tests.

#![warn(missing_docs)]

mod error;
pub mod formula;
mod guard;
mod interface;
mod models;
pub mod names;
mod operators;
mod optimizers;
pub mod pareto;
pub mod random;
pub mod schema;
mod settings;
pub mod spelling;
pub mod statistics;
mod tables;
pub mod trees;
pub mod units;

pub use error::{Error, Place, Problem, Result};
#[doc(hidden)]
pub use interface::export;
pub use interface::{Entry, Host, protocol, wire};
pub use models::{
    ClassLabels, ClassSamples, ClassScores, Encoder, Learner, Link, Model, Predictor, Regression, Regressor,
    Samples, Signature, TargetKind, Training, offers, softmax,
};
pub use operators::description::{Kind, Port, Tag};
pub use operators::{
    Declaration, FromValue, Operator, Outputs, Plan, Recipe, Shape, SourceFile, Task, Value, action,
    description, draft,
};
pub use optimizers::{Evaluated, Optimizer, Outline, Search, Searching, Space};
pub use settings::{Settings, setting};
pub use statistics::{Scale, quantile};
pub use tables::annotations::{Annotation, Headline};
pub use tables::{
    Column, ColumnKind, ColumnRole, Grouping, Groups, IntoArray, Layout, Matrix, Parts, RowUnits, Table,
    annotations, origins,
};
pub use units::Unit;
pub use {arrow_array, arrow_schema, arrow_select, indexmap, pozzolan_abi as abi};

/// What most operators need.
pub mod prelude {
    pub use indexmap::IndexMap;
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub use crate::setting::{ColumnName, FilePath, FormulaText, Glob, OneOrMany};
    pub use crate::{
        Annotation, Column, ColumnKind, ColumnRole, Entry, Error, Evaluated, Host, Layout, Learner, Matrix,
        Model, Operator, Optimizer, Outline, Outputs, Parts, Plan, Port, Predictor, Recipe, Regression,
        Regressor, Result, Samples, Search, Shape, Signature, Space, Table, Tag, TargetKind, Task, Training,
        Unit, at, bail, plugin,
    };
}
