//! Building a plugin's crate with the user's cargo.

use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pozzolan_pipeline::Failure;
use pozzolan_sdk::Error;
use serde::Deserialize;

/// The line of cargo's JSON that tells of a finished target.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

/// Builds the crate in a folder, and returns its library.
pub fn library(folder: &Path) -> Result<PathBuf, Failure> {
    let mistake = |lack: &str, help: &str| {
        Failure::mistake(Error::new(format!("{} {lack}", folder.display())).help(help))
    };
    let Ok(manifest) = folder.join("Cargo.toml").canonicalize() else {
        return Err(mistake(
            "has no Cargo.toml",
            "give the folder of a crate, or the file of a built library",
        ));
    };
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--lib", "--message-format=json-render-diagnostics"]);
    let built = cargo.current_dir(folder).stderr(Stdio::inherit()).output().map_err(|error| {
        Error::new(format!("cannot run `cargo`: {error}"))
            .help("building a plugin needs Rust, from https://rustup.rs")
    })?;
    if !built.status.success() {
        return Err(
            Error::new(format!("{} does not build, so nothing was installed", folder.display())).into()
        );
    }
    let artifacts = built
        .stdout
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
    let own =
        artifacts.filter(|artifact| artifact.manifest_path.canonicalize().is_ok_and(|path| path == manifest));
    let mut files = own.flat_map(|artifact| artifact.filenames);
    files
        .find(|file| file.extension().is_some_and(|own| own == DLL_EXTENSION))
        .ok_or_else(|| mistake("builds no shared library", "put `crate-type = [\"cdylib\"]` under `[lib]`"))
}
