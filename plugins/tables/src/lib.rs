//! Reading and reshaping tables.

mod derive;
mod describe;
mod moments;
mod read;

use pozzolan_sdk::{Entry, plugin};

plugin!(
    "tables",
    [
        Entry::operator::<read::Read>(),
        Entry::operator::<derive::Derive>(),
        Entry::operator::<describe::Describe>()
    ]
);
