//! Builds a plugin's crate with the user's cargo, and finds the library in what cargo reports.

use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pozzolan_pipeline::Failure;
use pozzolan_sdk::{Error, Result, bail};
use serde::Deserialize;

/// The line of cargo's JSON that tells of a finished target.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// Builds the crate in a folder, and returns its library.
pub fn library(folder: &Path) -> Result<PathBuf, Failure> {
    let Ok(manifest) = folder.join("Cargo.toml").canonicalize() else {
        let error = Error::new(format!("{} has no Cargo.toml", folder.display()));
        return Err(Failure::mistake(
            error.help("give the folder of a crate, or the file of a built library"),
        ));
    };
    let messages = run_cargo(folder)?;
    let Some(library) = library_among(&messages, &manifest) else {
        let error = Error::new(format!("{} builds no shared library", folder.display()));
        return Err(Failure::mistake(error.help("put `crate-type = [\"cdylib\"]` under `[lib]`")));
    };
    Ok(library)
}

/// Returns cargo's lines of JSON. Its progress and the compiler's errors go straight to the user.
fn run_cargo(folder: &Path) -> Result<Vec<u8>> {
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--lib", "--message-format=json-render-diagnostics"]);
    let output = cargo.current_dir(folder).stderr(Stdio::inherit()).output().map_err(|error| {
        Error::new(format!("cannot run `cargo`: {error}"))
            .help("building a plugin needs Rust, from https://rustup.rs")
    })?;
    if !output.status.success() {
        bail!("{} does not build, so nothing was installed", folder.display());
    }
    Ok(output.stdout)
}

/// Finds the shared library of the crate with that manifest. Its dependencies may build others.
fn library_among(messages: &[u8], manifest: &Path) -> Option<PathBuf> {
    messages
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok())
        .filter(|artifact| artifact.manifest_path.canonicalize().is_ok_and(|path| path == manifest))
        .flat_map(|artifact| artifact.filenames)
        .find(|file| file.extension().is_some_and(|extension| extension == DLL_EXTENSION))
}
