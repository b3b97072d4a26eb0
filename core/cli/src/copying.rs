//! Writes out the files that the binary carries, for a new study or a new plugin.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pozzolan_pipeline::Failure;
use pozzolan_sdk::Error;

/// Writes all the files, or none if one of them exists.
pub fn write_new(files: &[(PathBuf, impl AsRef<[u8]>)]) -> Result<(), Failure> {
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        let error = Error::new(format!("{} exists already", taken.display()));
        return Err(Failure::mistake(error.help("choose another folder")));
    }
    for (path, bytes) in files {
        write_file(path, bytes.as_ref())
            .map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))?;
    }
    Ok(())
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    File::create_new(path)?.write_all(bytes)
}
