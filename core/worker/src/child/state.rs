//! What a worker knows: its loaded plugins, its spare threads, and what the running task has reached.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pozzolan_sdk::protocol::{Notice, Probe, Versions};
use pozzolan_sdk::{Error, Model, Result, abi, bail};

use super::protocol::{Job, Progress, Report, Setup};
use super::report;
use crate::disk::Doing;
use crate::fingerprint::Fingerprint;
use crate::notices::Tally;
use crate::plugins::library::{Embedded, Library};
use crate::probes::Probes;
use crate::store::{Reached, Store};
use crate::{Digest, glob, plugins};

const BETWEEN_PROGRESS: Duration = Duration::from_millis(100);

pub struct Worker {
    pub setup: Arc<Setup>,
    embedded: &'static [Embedded],
    /// With the pass in which they were asked.
    probes: Mutex<(u64, Probes)>,
    pub store: Store,
    loaded: Mutex<HashMap<Digest, &'static abi::Plugin>>,
    task: Mutex<TaskState>,
    models: Mutex<HashMap<Digest, Model>>,
    spare_threads: AtomicU32,
    cancelled: AtomicBool,
}

#[derive(Default)]
pub struct TaskState {
    pub reached: Reached,
    pub notices: Tally,
    labels: BTreeMap<String, Vec<String>>,
    /// The files that it may have read, by name, as they were when it was given them.
    files: BTreeMap<String, (PathBuf, Fingerprint)>,
    last_progress: Option<Instant>,
    pass: u64,
}

impl TaskState {
    pub fn new(job: &Job) -> Self {
        let labels = job
            .inputs
            .iter()
            .map(|(port, values)| (port.clone(), values.iter().map(|v| v.0.clone()).collect()));
        let files =
            job.file.iter().map(|(file, fingerprint)| (file.name.clone(), (file.path.clone(), *fingerprint)));
        Self {
            labels: labels.collect(),
            files: files.collect(),
            last_progress: Some(Instant::now()),
            pass: job.pass,
            ..Self::default()
        }
    }

    pub fn changed_file(&self) -> Option<String> {
        self.files
            .iter()
            .find(|(_, (path, fingerprint))| !fingerprint.holds(path))
            .map(|(name, _)| name.clone())
    }
}

impl Worker {
    pub fn new(setup: Arc<Setup>, embedded: &'static [Embedded]) -> Self {
        let (loaded, task, models, spare_threads, cancelled) = Default::default();
        Self {
            store: Store::at(&setup.cache),
            probes: Mutex::new((0, Probes::new(&setup))),
            setup,
            embedded,
            loaded,
            task,
            models,
            spare_threads,
            cancelled,
        }
    }

    pub fn task(&self) -> MutexGuard<'_, TaskState> {
        self.task.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Those that the last task was given. One that is applied to each of many parts is then read only once.
    pub fn models(&self) -> MutexGuard<'_, HashMap<Digest, Model>> {
        self.models.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn load(&self, library: &Library) -> Result<&'static abi::Plugin> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plugin) = loaded.get(&library.digest) {
            return Ok(plugin);
        }
        let plugin = library.load(&plugins::copies_folder()?, self.embedded)?;
        loaded.insert(library.digest, plugin);
        Ok(plugin)
    }

    /// The plugin that offers an operator. The running task's result then depends on it.
    pub fn reach(&self, operator: &str) -> Result<&'static abi::Plugin> {
        let library = self.setup.operators.get(operator).ok_or_else(|| {
            Error::new(format!("no plugin offers `{operator}`"))
                .help("give the folder of its plugin with --plugin-dir")
        })?;
        if self.setup.forbids(operator) {
            bail!(
                "`{operator}` runs code, which needs a trusted folder whose pipeline uses it or trusts a file"
            );
        }
        if self.task().reached.operators.insert(operator.into(), library.digest).is_none() {
            report(&Report::Entered(operator.into()));
        }
        self.load(library).map_err(|error| error.context(format!("cannot use {}", library.origin())))
    }

    /// Where the file is that a setting names. The running task's result then depends on it.
    pub fn reach_file(&self, name: &str) -> Result<PathBuf> {
        let path = self.setup.folder.join(glob::expand_home(name));
        let mut task = self.task();
        if !task.files.contains_key(name) {
            let fingerprint = Fingerprint::of(&path);
            let digest = fingerprint.as_ref().ok().map(|known| known.digest);
            task.reached.files.insert(name.into(), digest);
            report(&Report::Reached(name.into(), digest));
            task.files.insert(name.into(), (path.clone(), fingerprint.doing("read", name.as_ref())?));
        }
        Ok(path)
    }

    /// What a program says of its installation. The running task's result then depends on it.
    pub fn reach_probe(&self, probe: Probe) -> Result<Option<Versions>> {
        // The task is locked after the probes below, so it must be let go before them here.
        let pass = self.task().pass;
        let mut probes = self.probes.lock().unwrap_or_else(PoisonError::into_inner);
        if probes.0 != pass {
            *probes = (pass, Probes::new(&self.setup));
        }
        let (versions, reached) = (probes.1.ask(&probe)?, &mut self.task().reached.probes);
        if let Err(place) = reached.binary_search_by(|(known, _)| known.cmp(&probe)) {
            reached.insert(place, (probe, versions.clone()));
        }
        Ok(versions)
    }

    /// The names of the nodes on a port. The running task's result then depends on them.
    pub fn reach_labels(&self, port: &str) -> Vec<String> {
        let mut task = self.task();
        let labels = task.labels.get(port).cloned().unwrap_or_default();
        task.reached.labels.insert(port.into(), labels.clone());
        labels
    }

    pub fn notice(&self, notice: Notice) {
        self.task().notices.add(notice);
    }

    pub fn progress(&self, progress: impl FnOnce() -> Progress) {
        let mut task = self.task();
        if task.last_progress.is_some_and(|last| last.elapsed() >= BETWEEN_PROGRESS) {
            task.last_progress = Some(Instant::now());
            report(&Report::Progress(progress()));
        }
    }

    pub fn reset_threads(&self) {
        self.spare_threads.store(0, Relaxed);
    }

    pub fn lend(&self, threads: u32) {
        self.spare_threads.fetch_add(threads, Relaxed);
    }

    pub fn take_threads(&self, wanted: u32) -> u32 {
        let before =
            self.spare_threads.fetch_update(Relaxed, Relaxed, |spare| Some(spare.saturating_sub(wanted)));
        before.unwrap_or(0).min(wanted)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}
