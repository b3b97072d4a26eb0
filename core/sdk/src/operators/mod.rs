//! Operators: how one describes itself, how a node of it is checked, and what its tasks take and give.

pub mod action;
mod declaration;
pub mod description;
pub mod draft;
mod operator;
pub(crate) mod plan;
mod source_file;
mod task;
mod value;

pub use declaration::Declaration;
pub use operator::{Operator, Outputs};
pub use plan::{Plan, Shape};
pub use source_file::SourceFile;
pub use task::Task;
pub use value::{FromValue, Recipe, Value};
