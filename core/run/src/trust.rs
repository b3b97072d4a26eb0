//! A study may hold code, such as a Python script. It runs only in a folder that the user has agreed to
//! trust.
//!
//! The list of those folders is in the user's settings, since others may write to a study's folder.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pozzolan_pipeline::{Checked, Failure, node_place};
use pozzolan_sdk::{Error, Result, names};
use pozzolan_store::Snapshot;
use pozzolan_store::disk::OrCannot;

const FOLDER_VARIABLE: &str = "POZZOLAN_CONFIG_DIR";

/// Whether the code in one study's folder may run.
#[derive(Clone)]
pub(crate) struct Trust {
    /// This is a real, absolute path.
    pub folder: PathBuf,
    /// Whether the user has agreed in this very command, which counts even if it cannot be remembered.
    pub has_agreed: bool,
    /// A message offers this command, which is the user's with their agreement added.
    pub trusting_command: String,
}

impl Trust {
    pub fn is_given(&self) -> bool {
        self.has_agreed || is_listed(&self.folder)
    }

    /// Says what the user must know before they agree to the code of these nodes.
    pub fn warning(&self, nodes: &[String]) -> String {
        let nodes = names::list(nodes);
        let folder = self.folder.display();
        format!("{nodes} would run code from {folder} with all your rights, and you have not agreed to that")
    }

    /// Stops a run that needs any of the `withheld` nodes, whose code may not run.
    pub fn refuse_withheld(&self, withheld: &[String], checked: &Checked) -> Result<(), Failure> {
        let needed: Vec<String> =
            withheld.iter().filter(|node| checked.graph.nodes.contains_key(*node)).cloned().collect();
        let Some(first) = needed.first() else { return Ok(()) };
        let error = Error::new(self.warning(&needed))
            .help(format!("if you trust all who can write there, run: {}", self.trusting_command))
            .at(node_place(first).key());
        let source = &checked.pipeline.source;
        Err(Failure::mistakes(error.problems.iter().map(|problem| source.locate(problem)).collect()))
    }
}

/// Gives the text file that has a trusted folder on each line.
fn list_path() -> Result<PathBuf> {
    // A relative path could lead into a study.
    let chosen = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from).filter(|folder| folder.is_absolute());
    let Some(folder) = chosen.or_else(|| Some(dirs::config_local_dir()?.join("pozzolan"))) else {
        return Err(
            Error::new("there is no settings folder for this user").help(format!("set {FOLDER_VARIABLE}"))
        );
    };
    Ok(folder.join("trusted-folders.txt"))
}

/// Trust in a folder does not extend to those below it.
fn is_listed(folder: &Path) -> bool {
    let list = list_path().ok().and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    list.lines().any(|line| Some(line) == folder.to_str())
}

/// Has a watch run again once the user agrees, which they may do from another terminal.
pub(crate) fn follow_list(snapshot: &mut Snapshot) {
    if let Ok(path) = list_path() {
        snapshot.follow(&path);
    }
}

/// Notes that the user agrees to run the code in a folder.
pub fn remember(folder: &Path) -> Result<()> {
    let folder = dunce::canonicalize(folder).or_cannot("find", folder)?;
    if is_listed(&folder) {
        return Ok(());
    }
    // A name with a line break would put another folder on the list.
    let Some(name) = folder.to_str().filter(|name| !name.contains(['\n', '\r'])) else {
        return Err("its name is not one line of text").or_cannot("remember", &folder);
    };
    let path = list_path()?;
    append_line(&path, name).or_cannot("write", &path)
}

/// A file that is new can be read only by the user.
fn append_line(path: &Path, line: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    // The user may have edited the file, and left its last line without an end.
    let is_unended = fs::read(path).is_ok_and(|text| text.last().is_some_and(|last| *last != b'\n'));
    let text = format!("{}{line}\n", if is_unended { "\n" } else { "" });
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)?.write_all(text.as_bytes())
}
