//! This is what a worker knows: its loaded plugins, its spare threads, and what the running task depends on.
//!
//! A task's result may depend on more than its key covers, such as the plugin of a model that it predicts
//! with. All of that is reached through the `use_` methods here, which note it for the task's record.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pozzolan_pipeline::Library;
use pozzolan_sdk::description::Description;
use pozzolan_sdk::protocol::{Probe, Versions};
use pozzolan_sdk::{Error, Model, Parts, Result, Value, abi, bail};
use pozzolan_store::disk::OrCannot;
use pozzolan_store::notices::NoticeCollector;
use pozzolan_store::paths::expand_home;
use pozzolan_store::{Dependencies, Digest, Fingerprint, ObjectRef, Store};

use super::channel::Reporter;
use super::loading;
use crate::plugins::{Embedded, copies};
use crate::probes::Probes;
use crate::protocol::{Progress, Report, Setup, TaskReport, TaskRequest};

/// Plugins may report progress in a tight loop, but the host hears of it only this often.
const BETWEEN_PROGRESS_REPORTS: Duration = Duration::from_millis(100);

/// Plugins may call the host from any thread, so all that changes is behind a lock.
pub struct Worker {
    pub setup: Arc<Setup>,
    pub store: Store,
    pub reporter: Reporter,
    embedded: &'static [Embedded],
    /// The key is the hash of the library.
    plugins: Mutex<HashMap<Digest, &'static abi::Plugin>>,
    /// An operator may swallow the error of a plugin that it calls, so this one is kept until it is taken.
    unpacking_failure: Mutex<Option<Error>>,
    descriptions: Mutex<HashMap<String, Arc<Description>>>,
    open_models: Mutex<HashMap<Digest, Model>>,
    probes: Mutex<ProbesOfPass>,
    task: Mutex<TaskState>,
    spare_threads: AtomicU32,
    is_cancelled: AtomicBool,
}

/// Software may be installed during a long watch, so the answers of probes hold for one pass over the graph.
struct ProbesOfPass {
    pass: u64,
    probes: Probes,
}

#[derive(Default)]
pub struct TaskState {
    pub dependencies: Dependencies,
    pub notices: NoticeCollector,
    /// This has the names of the nodes on each port.
    labels: BTreeMap<String, Vec<String>>,
    /// These are the files that the task may have read, by their names.
    files: BTreeMap<String, GivenFile>,
    /// This is `None` while no task is running, and no progress is reported then.
    last_progress: Option<Instant>,
    pass: u64,
}

/// A file as it was when the task was given it.
struct GivenFile {
    path: PathBuf,
    fingerprint: Fingerprint,
}

impl TaskState {
    pub fn new(request: &TaskRequest) -> Self {
        let mut state = Self { last_progress: Some(Instant::now()), pass: request.pass, ..Self::default() };
        for (port, values) in &request.inputs {
            state.labels.insert(port.clone(), values.iter().map(|(label, _)| label.clone()).collect());
        }
        if let Some((file, fingerprint)) = &request.file {
            state
                .files
                .insert(file.name.clone(), GivenFile { path: file.path.clone(), fingerprint: *fingerprint });
        }
        state
    }

    /// Names a file that has changed since the task was given it, which makes the task's result worthless.
    pub fn changed_file(&self) -> Option<String> {
        let changed = self.files.iter().find(|(_, file)| !file.fingerprint.holds(&file.path));
        changed.map(|(name, _)| name.clone())
    }
}

/// A panic in a plugin's call is caught and reported, and must not make the worker useless.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Worker {
    pub fn new(setup: Arc<Setup>, embedded: &'static [Embedded], reporter: Reporter) -> Self {
        Self {
            store: Store::at(&setup.cache),
            probes: Mutex::new(ProbesOfPass { pass: 0, probes: Probes::new(&setup) }),
            setup,
            reporter,
            embedded,
            plugins: Mutex::default(),
            unpacking_failure: Mutex::default(),
            descriptions: Mutex::default(),
            open_models: Mutex::default(),
            task: Mutex::default(),
            spare_threads: AtomicU32::new(0),
            is_cancelled: AtomicBool::new(false),
        }
    }

    pub fn task(&self) -> MutexGuard<'_, TaskState> {
        lock(&self.task)
    }

    /// These are the descriptions that plugins have given so far, by the operator's name.
    pub fn descriptions(&self) -> MutexGuard<'_, HashMap<String, Arc<Description>>> {
        lock(&self.descriptions)
    }

    /// These models have been read from the store, by their hashes. A model stays loaded in its plugin while
    /// it is here, so one that is applied to many parts or asked many questions is loaded only once.
    pub fn open_models(&self) -> MutexGuard<'_, HashMap<Digest, Model>> {
        lock(&self.open_models)
    }

    /// Reads an object from the store. A model is kept among the open ones, or taken from there.
    pub fn read_object(&self, object: &ObjectRef) -> Result<Value<Parts>> {
        if let Some(model) = self.open_models().get(&object.digest) {
            return Ok(model.clone().into());
        }
        let value = self.store.read(object)?;
        if let Value::Model(model) = &value {
            self.open_models().insert(object.digest, model.clone());
        }
        Ok(value)
    }

    fn report(&self, report: TaskReport) {
        self.reporter.send(&Report::Task(report));
    }

    /// Loads a plugin, unless it is loaded already.
    pub fn load(&self, library: &Library) -> Result<&'static abi::Plugin> {
        let mut plugins = lock(&self.plugins);
        if let Some(plugin) = plugins.get(&library.digest) {
            return Ok(plugin);
        }
        let copy = copies::private_copy(library, self.embedded)
            .inspect_err(|error| *lock(&self.unpacking_failure) = Some(error.clone()))?;
        let plugin = loading::load(&copy)?;
        plugins.insert(library.digest, plugin);
        Ok(plugin)
    }

    /// Says why a plugin could not be unpacked, if that has happened since the last call.
    pub fn take_unpacking_failure(&self) -> Option<Error> {
        lock(&self.unpacking_failure).take()
    }

    /// Gives the plugin that offers an operator. The running task's result then depends on that plugin.
    pub fn use_operator(&self, operator: &str) -> Result<&'static abi::Plugin> {
        let Some(library) = self.setup.operators.get(operator) else {
            return Err(Error::new(format!("no plugin offers `{operator}`"))
                .help("give the folder of its plugin with --plugin-dir"));
        };
        if self.setup.forbids(operator) {
            bail!(
                "`{operator}` runs code, which needs a trusted folder whose pipeline uses it or trusts a file"
            );
        }
        let is_first_use =
            self.task().dependencies.operators.insert(operator.into(), library.digest).is_none();
        if is_first_use {
            self.report(TaskReport::Calls(operator.into()));
        }
        self.load(library).map_err(|error| error.context(format!("cannot use {}", library.origin())))
    }

    /// Says where the file is that a setting names. The running task's result then depends on its content.
    pub fn use_file(&self, name: &str) -> Result<PathBuf> {
        let path = self.setup.folder.join(expand_home(name));
        let mut task = self.task();
        if !task.files.contains_key(name) {
            // A file that is missing counts too, since the result may differ once it is there.
            let fingerprint = Fingerprint::of(&path);
            let digest = fingerprint.as_ref().ok().map(|fingerprint| fingerprint.digest);
            task.dependencies.files.insert(name.into(), digest);
            self.report(TaskReport::Reads((name.into(), digest)));
            let fingerprint = fingerprint.or_cannot("read", name.as_ref())?;
            task.files.insert(name.into(), GivenFile { path: path.clone(), fingerprint });
        }
        Ok(path)
    }

    /// Asks a program about its installation. The running task's result then depends on the answer.
    pub fn use_probe(&self, probe: Probe) -> Result<Option<Versions>> {
        let pass = self.task().pass;
        let versions = self.ask_probe(&probe, pass)?;
        // The list is kept sorted, so that it does not depend on the order in which threads ask.
        let used = &mut self.task().dependencies.probes;
        if let Err(position) = used.binary_search_by(|(known, _)| known.cmp(&probe)) {
            used.insert(position, (probe, versions.clone()));
        }
        Ok(versions)
    }

    fn ask_probe(&self, probe: &Probe, pass: u64) -> Result<Option<Versions>> {
        let mut current = lock(&self.probes);
        if current.pass != pass {
            *current = ProbesOfPass { pass, probes: Probes::new(&self.setup) };
        }
        current.probes.ask(probe)
    }

    /// Names the nodes on a port. The running task's result then depends on those names.
    pub fn use_labels(&self, port: &str) -> Vec<String> {
        let mut task = self.task();
        let labels = task.labels.get(port).cloned().unwrap_or_default();
        task.dependencies.labels.insert(port.into(), labels.clone());
        labels
    }

    /// `progress` is called only if a report is due.
    pub fn report_progress(&self, progress: impl FnOnce() -> Progress) {
        let mut task = self.task();
        if task.last_progress.is_some_and(|last| last.elapsed() >= BETWEEN_PROGRESS_REPORTS) {
            task.last_progress = Some(Instant::now());
            self.report(TaskReport::Progress(progress()));
        }
    }

    pub fn clear_spare_threads(&self) {
        self.spare_threads.store(0, Relaxed);
    }

    /// The threads come from the host, or back from a plugin that had taken them.
    pub fn add_spare_threads(&self, count: u32) {
        self.spare_threads.fetch_add(count, Relaxed);
    }

    /// Takes up to `wanted` of the spare threads, and says how many it got.
    pub fn take_spare_threads(&self, wanted: u32) -> u32 {
        let take = |spare: u32| Some(spare.saturating_sub(wanted));
        let spare_before = self.spare_threads.fetch_update(Relaxed, Relaxed, take).unwrap_or(0);
        spare_before.min(wanted)
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Relaxed)
    }
}
