//! Reading and reshaping tables.

mod aggregate;
mod cells;
mod clean;
mod contract;
mod correct;
mod correlate;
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
mod pivot;
mod read;
mod require;
mod select;
mod split;
mod stack;
mod unpivot;

use pozzolan_allocator as _;
use pozzolan_sdk::{Entry, plugin};

plugin!(
    "tables",
    [
        Entry::operator::<read::Read>().quick(),
        Entry::operator::<select::Select>().quick(),
        Entry::operator::<filter::Filter>().quick(),
        Entry::operator::<derive::Derive>().quick(),
        Entry::operator::<join::Join>().quick(),
        Entry::operator::<stack::Stack>().quick(),
        Entry::operator::<group::Group>().quick(),
        Entry::operator::<pivot::Pivot>().quick(),
        Entry::operator::<unpivot::Unpivot>().quick(),
        Entry::operator::<split::Split>().quick(),
        Entry::operator::<clean::Clean>().quick(),
        Entry::operator::<correct::Correct>().quick(),
        Entry::operator::<require::Require>().quick(),
        Entry::operator::<describe::Describe>().quick(),
        Entry::operator::<correlate::Correlate>().quick()
    ]
);
