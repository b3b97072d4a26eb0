//! Lists the files of a folder as Rust source that includes their bytes.

use std::path::Path;
use std::{fs, io};

/// Returns an array expression of `(path within the folder, bytes)`, in the order of the paths.
pub fn file_array(folder: &Path) -> Result<String, String> {
    let mut entries = Vec::new();
    add_files(folder, "", &mut entries)
        .map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
    entries.sort();
    Ok(format!("[{}]", entries.join(", ")))
}

fn add_files(folder: &Path, prefix: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // Running a study leaves its results and a hidden cache in its folder.
        if name.starts_with('.') || name == "results" {
            continue;
        }
        let path = entry.path();
        let relative_path = format!("{prefix}{name}");
        if path.is_dir() {
            add_files(&path, &format!("{relative_path}/"), entries)?;
        } else {
            entries.push(format!("({relative_path:?}, include_bytes!({path:?}))"));
        }
    }
    Ok(())
}
