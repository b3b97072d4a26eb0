//! These learners are made of other learners, which may come from any plugin. Whatever they learn, such as a
//! weight or a setting, they learn within each fit, so a validation scores that too.

pub mod auto;
pub mod blend;
pub mod calibrated;
pub mod given;
pub mod prepare;
pub mod tuned;
