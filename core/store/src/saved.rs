//! A saved model's file, outside any results folder.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use pozzolan_sdk::{Model, Result};

use crate::disk::Doing;
use crate::store::codec::{self, Aim};

/// Whether a file holds a model, a learner or an optimizer that Pozzolan has saved.
pub fn is_saved_value(path: &Path) -> bool {
    // The Parquet reader panics on some kinds of damage, which whoever reads the file then reports.
    pozzolan_sdk::export::guard(|| codec::has_pieces(File::open(path)?)).unwrap_or(false)
}

/// Saves a model in a file that does not exist yet.
pub fn save_model(model: Model, path: &Path) -> Result<()> {
    let mut bytes = Vec::new();
    codec::write(model.into(), Aim::Size, &mut bytes)?;
    File::create_new(path).and_then(|mut file| file.write_all(&bytes)).doing("create", path)
}
