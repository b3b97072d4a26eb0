//! What a mix is made of, and what its strengths are worth under another test.

mod basis;
pub mod batch;
pub mod convert;
pub mod inventory;
pub mod proportion;
