//! Reading and reshaping tables.

mod derive;
mod read;

use pozzolan_sdk::{Entry, plugin};

plugin!("tables", [Entry::operator::<read::Read>(), Entry::operator::<derive::Derive>()]);
