//! With `use pozzolan_allocator as _;`, a binary or a plugin allocates through mimalloc on Linux.
//!
//! glibc hands each of a large table's row groups back to the system, and faults the next in page by page. It also
//! takes a quarter of a search's time, whose batches are many small tables.

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
