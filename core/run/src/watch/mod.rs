//! A watch runs a study, and runs it again whenever its data, its pipeline or a plugin changes.
//!
//! Each run leaves a snapshot of the files that it looked at. The [`ChangeDetector`] compares that with the
//! disk, both when the operating system reports something and at regular rescans.

mod detector;
mod file_events;
mod rerun;

pub(crate) use detector::ChangeDetector;
pub use rerun::watch;
