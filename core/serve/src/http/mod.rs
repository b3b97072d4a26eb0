//! These modules deal with HTTP itself: connections, access, requests and replies. They know nothing of a
//! study.

mod access;
mod call;
mod connections;
mod reply;

pub use access::{Access, guard};
pub use call::{Call, LARGEST_BODY};
pub use connections::serve;
pub use reply::{HTML, Refusal, Reply, in_one_line};
