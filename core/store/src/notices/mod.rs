//! Notices are the warnings and notes that are kept with a result.
//!
//! A plugin may give one for each of a million rows. So many notices of one kind are folded into one, and
//! never push out a notice of another kind.

mod collector;
mod fold;
mod kind;

pub use collector::NoticeCollector;
pub use fold::fold;
pub use kind::BareNames;
