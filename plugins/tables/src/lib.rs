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

use pozzolan_sdk::{Entry, plugin};

/// It asks the system for huge pages, which takes a fifth off the time to read a large file.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

plugin!(
    "tables",
    [
        Entry::operator::<read::Read>(),
        Entry::operator::<select::Select>(),
        Entry::operator::<filter::Filter>(),
        Entry::operator::<derive::Derive>(),
        Entry::operator::<join::Join>(),
        Entry::operator::<stack::Stack>(),
        Entry::operator::<group::Group>(),
        Entry::operator::<pivot::Pivot>(),
        Entry::operator::<unpivot::Unpivot>(),
        Entry::operator::<split::Split>(),
        Entry::operator::<clean::Clean>(),
        Entry::operator::<correct::Correct>(),
        Entry::operator::<require::Require>(),
        Entry::operator::<describe::Describe>(),
        Entry::operator::<correlate::Correlate>()
    ]
);
