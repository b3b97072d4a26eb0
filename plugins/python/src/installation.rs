//! This file finds the user's Python, and the versions of its packages.
//!
//! The host runs the probe and records its answer, so a cached result is not reused after a package changes.

use std::path::PathBuf;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::{Probe, Versions};
use pozzolan_sdk::setting::Program;

const PRINT_VERSIONS: &str = include_str!("bridge/versions.py");
/// The bridge imports these.
const REQUIRED_PACKAGES: [&str; 2] = ["pandas", "pyarrow"];

/// A Python program with its packages, as they are now.
#[derive(Clone, PartialEq)]
pub struct Installation {
    pub program: PathBuf,
    /// The pipeline's folder, in which the program is run.
    pub folder: PathBuf,
    pub versions: Versions,
}

impl Installation {
    /// Returns `None` if there is no such program. The task's result then depends on what was found.
    pub fn probe(program: &str, host: Host) -> Result<Option<Self>> {
        let probe = Probe { program: program.into(), arguments: vec!["-c".into(), PRINT_VERSIONS.into()] };
        let folder = host.folder()?;
        let Some(versions) = host.probe(&probe)? else { return Ok(None) };
        if !REQUIRED_PACKAGES.iter().all(|package| versions.contains_key(*package)) {
            let help = format!(
                "install them with `{program} -m pip install pandas pyarrow`, or name another in `python`"
            );
            return Err(Error::new(format!("`{program}` lacks pandas or pyarrow")).help(help));
        }
        Ok(Some(Self { program: probe.path(&folder), folder, versions }))
    }

    /// Finds the program that the user has named, or else the default one.
    pub fn find(named: Option<&Program>, host: Host) -> Result<Self> {
        let candidates: Vec<&str> = match named {
            Some(named) => vec![named],
            None => vec!["python", "python3"],
        };
        for program in &candidates {
            if let Some(installation) = Self::probe(program, host)? {
                return Ok(installation);
            }
        }
        Err(Error::new(format!("there is no program `{}`", candidates[0]))
            .help("give the interpreter's path in the setting `python`"))
    }
}
