//! Reading and reshaping tables.

mod aggregate;
mod cells;
mod correct;
mod derive;
mod describe;
mod filter;
mod group;
mod grouping;
mod join;
mod lineage;
mod listed;
mod matching;
mod moments;
mod read;
mod select;

use pozzolan_sdk::{Entry, plugin};

plugin!(
    "tables",
    [
        Entry::operator::<read::Read>(),
        Entry::operator::<select::Select>(),
        Entry::operator::<filter::Filter>(),
        Entry::operator::<derive::Derive>(),
        Entry::operator::<join::Join>(),
        Entry::operator::<group::Group>(),
        Entry::operator::<correct::Correct>(),
        Entry::operator::<describe::Describe>()
    ]
);
