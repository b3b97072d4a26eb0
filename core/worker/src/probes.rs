//! A *probe* asks another program about its installation, as when Python is asked for its packages' versions.
//!
//! A result that a probe went into holds only while the answer stays the same. So workers run probes for
//! their tasks, and the host runs them again to see whether a cached result is still good.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use pozzolan_sdk::protocol::{Probe, Versions};
use pozzolan_sdk::{Error, Result, bail, names};
use pozzolan_store::Dependencies;

use crate::protocol::Setup;

/// A message names this many of the versions that differ.
const MOST_DIFFERENCES_NAMED: usize = 3;

/// Runs each probe once, and remembers its answer.
pub struct Probes {
    /// Programs are started in the pipeline's folder. This is `None` if the pipeline lets no code run, and no
    /// probe may then run either, since it may come from a cache that somebody else has written.
    folder: Option<PathBuf>,
    answers: HashMap<Probe, Result<Option<Versions>>>,
}

impl Probes {
    pub fn new(setup: &Setup) -> Self {
        let folder = if setup.allows_code() { Some(setup.folder.clone()) } else { None };
        Self { folder, answers: HashMap::new() }
    }

    /// The answer is `None` if there is no such program.
    pub fn ask(&mut self, probe: &Probe) -> Result<Option<Versions>> {
        if !self.answers.contains_key(probe) {
            self.answers.insert(probe.clone(), self.run(probe));
        }
        self.answers[probe].clone()
    }

    fn run(&self, probe: &Probe) -> Result<Option<Versions>> {
        let program = &probe.program;
        let Some(folder) = &self.folder else {
            bail!("only an operator that runs code may start `{program}`")
        };
        let mut command = Command::new(probe.path(folder));
        command.args(&probe.arguments).current_dir(folder).stdin(Stdio::null());
        let output = match command.output() {
            Ok(output) => output,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) => bail!("cannot start `{program}`: {error}"),
        };
        let printed = String::from_utf8_lossy(&output.stdout);
        if let Ok(versions) = serde_json::from_str(printed.lines().next_back().unwrap_or_default()) {
            return Ok(Some(versions));
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let last_error = errors.trim().lines().next_back().unwrap_or("it printed no error");
        bail!("`{program}` did not list its versions ({}): {last_error}", output.status)
    }

    /// Gathers all that the programs have said so far.
    pub fn known(&self) -> Versions {
        let mut known = Versions::new();
        for answer in self.answers.values() {
            if let Ok(Some(versions)) = answer {
                known.extend(versions.clone());
            }
        }
        known
    }

    /// Fails if a task that has just run, perhaps on another machine, did not have the software that is here.
    pub fn check_same_as(&mut self, dependencies: &Dependencies) -> Result<()> {
        for (probe, there) in &dependencies.probes {
            let here = self.ask(probe)?;
            if here != *there {
                let changes = differences(&here.unwrap_or_default(), &there.clone().unwrap_or_default());
                let changes = names::joined(changes.iter().take(MOST_DIFFERENCES_NAMED));
                let message = format!("`{}` was another where the task ran: {changes}", probe.program);
                return Err(Error::new(message)
                    .help("run it again; on a cluster, use one installation that every node sees"));
            }
        }
        Ok(())
    }
}

/// Says in words how two installations differ.
pub fn differences(old: &Versions, new: &Versions) -> Vec<String> {
    let mut changes = Vec::new();
    for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        match (old.get(name), new.get(name)) {
            (Some(old), Some(new)) if old != new => {
                changes.push(format!("{name} changed from {old} to {new}"))
            }
            (None, Some(new)) => changes.push(format!("{name} {new} is new")),
            (Some(_), None) => changes.push(format!("{name} is gone")),
            _ => {}
        }
    }
    changes
}
