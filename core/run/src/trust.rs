//! The folders whose code the user has agreed to run.
//!
//! The list is in the user's own settings, since others may write to a study's folder.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use pozzolan_sdk::{Error, Result, names};

use crate::check::Checked;
use crate::disk::Doing;
use crate::pipeline::node_place;
use crate::{Failure, Study};

const FOLDER_VARIABLE: &str = "POZZOLAN_CONFIG_DIR";

/// The text file that has a trusted folder on each line.
fn list_path() -> Result<PathBuf> {
    // A relative path could lead into a study.
    let chosen = std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = chosen.or_else(|| Some(dirs::config_local_dir()?.join("pozzolan"))).ok_or_else(|| {
        Error::new("there is no settings folder for this user").help(format!("set {FOLDER_VARIABLE}"))
    })?;
    Ok(folder.join("trusted-folders.txt"))
}

/// `folder` is a real, absolute path. The folders above it do not count.
fn is_listed(folder: &Path) -> bool {
    let list = list_path().ok().and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    list.lines().any(|line| Some(line) == folder.to_str())
}

/// Notes that the user agrees to run the code in a folder.
pub fn remember(folder: &Path) -> Result<()> {
    let folder = dunce::canonicalize(folder).doing("find", folder)?;
    if is_listed(&folder) {
        return Ok(());
    }
    // A name with a line break would put another folder on the list.
    let Some(name) = folder.to_str().filter(|name| !name.contains(['\n', '\r'])) else {
        return Err("its name is not one line of text").doing("remember", &folder);
    };
    let path = list_path()?;
    let append = || {
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        let is_unended = fs::read(&path).is_ok_and(|list| list.last().is_some_and(|last| *last != b'\n'));
        let line = format!("{}{name}\n", if is_unended { "\n" } else { "" });
        let mut options = fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true).open(&path)?.write_all(line.as_bytes())
    };
    append().doing("write", &path)
}

impl Study {
    /// Lets the code in the study's folder run, and remembers that. Where it cannot be remembered, which is
    /// the error, it still holds for this command.
    pub fn trust(&mut self) -> Result<()> {
        self.has_agreed = true;
        remember(&self.folder)
    }

    pub(crate) fn is_trusted(&self) -> bool {
        self.has_agreed || is_listed(&self.folder)
    }

    /// Has a watch run again once the user agrees, as from another terminal.
    pub(crate) fn follow_trust(&mut self) {
        if let Ok(path) = list_path() {
            _ = self.survey.look(&path);
        }
    }

    /// What the user must know to agree, where the pipeline has code that may not run yet.
    pub fn trust_wanted(&mut self) -> Option<String> {
        if self.is_trusted() {
            return None;
        }
        // Whatever keeps the pipeline from loading is said by the command that follows.
        self.load().ok()?;
        (!self.withheld.is_empty()).then(|| self.code_warning(&self.withheld))
    }

    fn code_warning(&self, nodes: &[String]) -> String {
        let (nodes, folder) = (names::list(nodes), self.folder.display());
        format!("{nodes} would run code from {folder} with all your rights, and you have not agreed to that")
    }

    /// Stops a run that needs code to which the user has not agreed.
    pub(crate) fn require_trust(&self, checked: &Checked) -> Result<(), Failure> {
        let mut needed = self.withheld.clone();
        needed.retain(|node| checked.graph.nodes.contains_key(node));
        let Some(first) = needed.first() else { return Ok(()) };
        let help = format!("if you trust all who can write there, run: {}", self.options.trusting_command);
        let error = Error::new(self.code_warning(&needed)).help(help).at(node_place(first).key());
        let source = &checked.pipeline.source;
        Err(Failure::mistakes(error.problems.iter().map(|problem| source.locate(problem)).collect()))
    }
}
