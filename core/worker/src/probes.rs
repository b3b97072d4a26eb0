//! What other programs say of their installations, such as an interpreter of its packages.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use pozzolan_sdk::protocol::{Probe, Versions};
use pozzolan_sdk::{Error, Result, bail, names};

use crate::store::Reached;
use crate::worker::protocol::Setup;

/// Asks each program once.
pub struct Probes {
    /// The pipeline's folder, or `None` where the pipeline lets no code run. A probe may come from the cache.
    folder: Option<PathBuf>,
    answers: HashMap<Probe, Result<Option<Versions>>>,
}

impl Probes {
    pub fn new(setup: &Setup) -> Self {
        Self { folder: setup.allows_code().then(|| setup.folder.clone()), answers: HashMap::new() }
    }

    /// `None` means that there is no such program.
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
        let output = match command.args(&probe.arguments).current_dir(folder).stdin(Stdio::null()).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            output => output.map_err(|error| Error::new(format!("cannot start `{program}`: {error}")))?,
        };
        let [printed, complaint] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let versions = serde_json::from_str(printed.lines().next_back().unwrap_or_default());
        versions.map(Some).map_err(|_| {
            let complaint = complaint.trim().lines().next_back().unwrap_or("it printed no error");
            Error::new(format!("`{program}` did not list its versions ({}): {complaint}", output.status))
        })
    }

    /// All that the programs have said so far.
    pub fn known(&self) -> Versions {
        self.answers
            .values()
            .flatten()
            .flatten()
            .flatten()
            .map(|(name, own)| (name.clone(), own.clone()))
            .collect()
    }

    /// Why a task that has just run, perhaps on another machine, did not have the software that is here.
    pub fn mismatch(&mut self, reached: &Reached) -> Option<Error> {
        reached.probes.iter().find_map(|(probe, there)| {
            let here = match self.ask(probe) {
                Ok(here) if here == *there => return None,
                Ok(here) => here.unwrap_or_default(),
                Err(error) => return Some(error),
            };
            let changes = names::joined(differences(&here, &there.clone().unwrap_or_default()).take(3));
            let error = Error::new(format!("`{}` was another where the task ran: {changes}", probe.program));
            Some(error.help("run it again; on a cluster, use one installation that every node sees"))
        })
    }
}

/// In words.
pub fn differences<'a>(old: &'a Versions, new: &'a Versions) -> impl Iterator<Item = String> + 'a {
    BTreeSet::from_iter(old.keys().chain(new.keys())).into_iter().filter_map(|name| {
        match (old.get(name), new.get(name)) {
            (Some(old), Some(new)) => (old != new).then(|| format!("{name} changed from {old} to {new}")),
            (None, new) => Some(format!("{name} {} is new", new?)),
            (_, None) => Some(format!("{name} is gone")),
        }
    })
}
