//! Writes the files of a new plugin: a crate from the template, and beside it the SDK and its test kit.
//!
//! Those are on no registry, so the binary carries their sources.

use std::path::{Path, PathBuf};

use pozzolan_pipeline::Failure;
use pozzolan_sdk::{Error, Result};
use pozzolan_worker::plugins::{PluginSources, load_registry};

use crate::{copying, embedded};

/// One of Pozzolan's crates that is copied into each new plugin.
struct CopiedCrate {
    /// This is its folder, from the top of the workspace.
    folder: &'static str,
    /// These are its files, each after its path within that folder.
    files: &'static [(&'static str, &'static [u8])],
}

static CRATES: [CopiedCrate; 3] = [
    CopiedCrate { folder: "core/abi", files: &pozzolan_embed::files!("../abi") },
    CopiedCrate { folder: "core/sdk", files: &pozzolan_embed::files!("../sdk") },
    CopiedCrate { folder: "core/testing", files: &pozzolan_embed::files!("../testing") },
];
const WORKSPACE: &str = include_str!("../../../../../Cargo.toml");
/// This has the versions that the SDK was tested with. Cargo drops the packages that a plugin does not use.
const LOCK: &str = include_str!("../../../../../Cargo.lock");
const LICENSE: &str = include_str!("../../../../../LICENSE");
const MANIFEST: &str = include_str!("../../../template/Cargo.toml.in");
const SOURCE: &str = include_str!("../../../template/lib.rs");
/// The template has this wherever the plugin's name belongs.
const PLACEHOLDER: &str = "my_plugin";

/// Writes a plugin that is called after its folder, and returns the name of its operator.
pub fn write(folder: &Path) -> Result<String, Failure> {
    let name = plugin_name(folder).map_err(Failure::mistake)?;
    let operator = format!("learn.{name}");
    let registry = load_registry(&PluginSources { embedded: embedded::PLUGINS, folders: Vec::new() });
    if registry.is_ok_and(|registry| registry.get(&operator).is_some()) {
        let error = Error::new(format!("`{operator}` exists already"));
        return Err(Failure::mistake(error.help("choose another name")));
    }
    copying::write_new(&files(folder, &name))?;
    Ok(operator)
}

fn plugin_name(folder: &Path) -> Result<String> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().replace('-', "_");
    let is_identifier = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if !is_identifier {
        let error = Error::new(format!("`{name}` cannot be the name of a plugin"));
        return Err(error.help("start with a letter, and use only letters, digits, `_` and `-`"));
    }
    Ok(name)
}

fn files(folder: &Path, name: &str) -> Vec<(PathBuf, Vec<u8>)> {
    let workspace = folder.join("pozzolan");
    let mut files = vec![
        (folder.join("Cargo.toml"), MANIFEST.replace(PLACEHOLDER, name).into_bytes()),
        (folder.join("src/lib.rs"), SOURCE.replace(PLACEHOLDER, name).into_bytes()),
        (folder.join("Cargo.lock"), LOCK.into()),
        (folder.join(".gitignore"), "/target\n".into()),
        (workspace.join("Cargo.toml"), workspace_manifest().into()),
        (workspace.join("LICENSE"), LICENSE.into()),
    ];
    for copied in &CRATES {
        for (path, bytes) in copied.files {
            files.push((workspace.join(copied.folder).join(path), bytes.to_vec()));
        }
    }
    files
}

/// Gives a manifest with only what the copied crates inherit, which is the `[workspace.*]` tables. Pozzolan's
/// profile is left out, because it names packages that a plugin lacks, and cargo would warn of each.
fn workspace_manifest() -> String {
    let mut manifest = String::from("[workspace]\nresolver = \"3\"\nmembers = [\"core/*\"]\n\n");
    let mut is_inherited = false;
    for line in WORKSPACE.lines() {
        if line.starts_with('[') {
            is_inherited = line.starts_with("[workspace.");
        }
        if is_inherited && !line.starts_with('#') && !names_absent_crate(line) {
            manifest += line;
            manifest.push('\n');
        }
    }
    manifest
}

fn names_absent_crate(line: &str) -> bool {
    line.contains("path = ") && !CRATES.iter().any(|copied| line.contains(&format!("\"{}\"", copied.folder)))
}
