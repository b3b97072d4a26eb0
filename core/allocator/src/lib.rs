//! With `use pozzolan_allocator as _;`, a binary or a plugin allocates through mimalloc on Linux.
//!
//! The allocator of glibc hands each of a large table's row groups back to the system, and then gets the
//! memory for the next one page by page. It also takes a quarter of the time of a search, whose batches are
//! many small tables.

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
