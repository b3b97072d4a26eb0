//! A data file that the host has found for an operator to read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// One of the files that a [`Glob`](crate::setting::Glob) matched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// Where to open it. This must not reach a result, which would then depend on where the study lies.
    pub path: PathBuf,
    /// Its path from the pipeline's folder, with `/` between the folders.
    pub name: String,
}
