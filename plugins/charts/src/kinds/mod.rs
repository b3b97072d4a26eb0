//! Each module here is one kind of chart, and so one operator. None of them uses another.

pub mod bar;
pub mod beeswarm;
pub mod boxes;
pub mod confusion;
pub mod correlation;
pub mod density;
pub mod dependence;
pub mod field;
pub mod histogram;
pub mod importance;
pub mod interaction;
pub mod line;
pub mod parallel;
pub mod pareto;
pub mod pareto_3d;
pub mod parity;
pub mod partial_dependence;
pub mod record;
pub mod residuals;
pub mod scatter;
pub mod sensitivity;
pub mod surface;
pub mod taylor;
pub mod tornado;
pub mod violin;
pub mod waterfall;
