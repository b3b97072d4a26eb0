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

pub mod action;
pub mod annotations;
mod column;
mod declaration;
pub mod description;
mod encoder;
mod entry;
mod error;
#[doc(hidden)]
pub mod export;
pub mod formula;
mod grouping;
mod host;
mod learner;
mod matrix;
mod model;
pub mod names;
pub mod offers;
mod operator;
mod optimizer;
pub mod origins;
pub mod pareto;
mod parts;
mod plan;
pub mod protocol;
mod quantity;
pub mod random;
mod regressor;
mod role;
pub mod schema;
pub mod setting;
pub mod spelling;
pub mod statistics;
mod table;
mod target;
pub mod testing;
mod threads;
pub mod trees;
pub mod units;
mod value;
pub mod wire;

pub use annotations::{Annotation, Headline};
pub use column::{Column, ColumnKind, IntoArray, Layout, RowUnits};
pub use declaration::Declaration;
pub use description::{Kind, Port, Tag};
pub use encoder::Encoder;
pub use entry::Entry;
pub use error::{Error, Place, Problem, Result};
pub use grouping::{Grouping, Groups};
pub use host::Host;
pub use learner::{Learner, Training};
pub use matrix::Matrix;
pub use model::{Model, Predictor, Signature};
pub use operator::{Operator, Outputs, Settings, SourceFile, Task};
pub use optimizer::{Evaluated, Optimizer, Outline, Search, Searching, Space};
pub use parts::Parts;
pub use plan::{Plan, Shape};
pub use regressor::{Regression, Regressor, Samples};
pub use role::ColumnRole;
pub use statistics::{Scale, quantile};
pub use table::Table;
pub use target::TargetKind;
pub use units::Unit;
pub use value::{FromValue, Recipe, Value};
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
