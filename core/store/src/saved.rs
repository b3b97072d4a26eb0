//! The commands that take a saved model use this for its file, which lies outside any cache.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use pozzolan_sdk::export::guard;
use pozzolan_sdk::{Model, Result};

use crate::codec::{self, Aim};
use crate::disk::OrCannot;

/// Whether a file holds a model, a learner or an optimizer that Pozzolan has saved.
pub fn is_saved_value(path: &Path) -> bool {
    // The Parquet reader panics on some kinds of damage, which whoever reads the file next will report.
    guard(|| codec::has_pieces(File::open(path)?)).unwrap_or(false)
}

/// Saves a model in a file that must not exist yet.
pub fn save_model(model: Model, path: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    codec::write(model.into(), Aim::Size, &mut bytes)?;
    File::create_new(path).and_then(|mut file| file.write_all(&bytes)).or_cannot("create", path)
}
