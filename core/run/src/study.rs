//! A study is a pipeline file with its data, its cache and its results. This loads and checks one.
//!
//! It runs no task. For that, a [`Runner`](crate::Runner) takes the study over.

use std::path::{Path, PathBuf};

use pozzolan_pipeline::{Checked, Checker, FILE_NAME, Failure, KnownShapes, Outline, Scope};
use pozzolan_sdk::{Error, Result};
use pozzolan_store::Snapshot;
use pozzolan_store::gc::{self, Collected, Limits};
use pozzolan_worker::parent::PlanningClient;
use pozzolan_worker::plugins::{PluginSources, unused_copies};
use serde_json::Value as Json;

use crate::cache::StudyCache;
use crate::loader::{Loaded, Loader};
use crate::memory;
use crate::paths::StudyPaths;
use crate::trust::{self, Trust};

/// What the user has said about a study on the command line.
#[derive(Clone)]
pub struct Options {
    /// These come from `--set`.
    pub assignments: Vec<String>,
    pub results: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    pub plugins: PluginSources,
    /// This is the user's command with their agreement to run the study's code, as a message offers it.
    pub trusting_command: String,
}

pub struct Study {
    pub paths: StudyPaths,
    loader: Loader,
    pub(crate) trust: Trust,
    pub(crate) planner: PlanningClient,
    pub(crate) cache: StudyCache,
    /// This has every file that has been looked at since the pipeline was last loaded.
    pub(crate) snapshot: Snapshot,
}

impl Study {
    /// `path` is a pipeline file or its folder.
    pub fn open(path: &Path, options: Options) -> Result<Self, Failure> {
        let file = pozzolan_pipeline::locate(path);
        if !file.is_file() {
            let error = Error::new(format!("there is no pipeline file {}", file.display()));
            return Err(Failure::mistake(error.help("`pozzolan new FOLDER` starts a study")));
        }
        Ok(Self::new(file, None, options)?)
    }

    /// Makes a study that has no file, and whose paths start where the user stands. It is the user's very
    /// command, so it needs no agreement to run code.
    pub fn inline(pipeline: Json, options: Options) -> Result<Self> {
        Self::new(FILE_NAME.into(), Some(pipeline), options)
    }

    fn new(name: PathBuf, inline: Option<Json>, options: Options) -> Result<Self> {
        let Options { assignments, results, cache, mut plugins, trusting_command } = options;
        let paths = StudyPaths::new(name, results.as_deref(), cache.as_deref())?;
        for folder in &mut plugins.folders {
            *folder = paths.caller.join(&folder);
        }
        let trust = Trust { folder: paths.folder.clone(), has_agreed: inline.is_some(), trusting_command };
        Ok(Self::from_parts(paths, Loader { inline, assignments, plugins }, trust))
    }

    fn from_parts(paths: StudyPaths, loader: Loader, trust: Trust) -> Self {
        let cache = StudyCache::new(&paths);
        let snapshot = Snapshot::new(cache.read_fingerprints(), paths.results.clone());
        Self { paths, loader, trust, planner: PlanningClient::default(), cache, snapshot }
    }

    /// Gives the same study with another cache, whose path must be absolute.
    pub(crate) fn with_cache(&self, cache: &Path) -> Self {
        let paths = StudyPaths { cache: cache.into(), ..self.paths.clone() };
        Self::from_parts(paths, self.loader.clone(), self.trust.clone())
    }

    /// Gives the `name=value` of each `--set`.
    pub fn assignments(&self) -> &[String] {
        &self.loader.assignments
    }

    /// Lets the code in the study's folder run, and remembers that. An error means that it cannot be
    /// remembered, but it still holds for this command.
    pub fn trust(&mut self) -> Result<()> {
        self.trust.has_agreed = true;
        trust::remember(&self.paths.folder)
    }

    /// Says what the user must know to agree, if the pipeline has code that may not run yet.
    pub fn trust_wanted(&mut self) -> Option<String> {
        if self.trust.is_given() {
            return None;
        }
        // Whatever keeps the pipeline from loading is reported by the command that follows.
        let withheld = self.load().ok()?.withheld;
        if withheld.is_empty() { None } else { Some(self.trust.warning(&withheld)) }
    }

    /// Reads the pipeline and the plugins afresh.
    pub(crate) fn load(&mut self) -> Result<Loaded, Failure> {
        self.snapshot.clear();
        let loaded = self.loader.load(&self.paths, &self.trust, &mut self.planner, &mut self.snapshot)?;
        self.planner.configure(&loaded.setup);
        Ok(loaded)
    }

    /// Reads the pipeline again, with assignments that come after those of `--set`.
    pub(crate) fn assign(&mut self, loaded: &mut Loaded, assignments: &[String]) -> Result<(), Failure> {
        if !assignments.is_empty() {
            loaded.pipeline = self.loader.read(&self.paths, assignments, &mut self.snapshot)?;
        }
        Ok(())
    }

    /// Checks what was last loaded. `known` has the true shapes of any nodes that have been run for this.
    pub(crate) fn check(
        &mut self,
        loaded: Loaded,
        scope: Scope,
        known: KnownShapes,
    ) -> Result<Checked, Failure> {
        self.cache.enter()?;
        let checker = Checker {
            registry: loaded.registry,
            store: &self.cache.store,
            planner: &mut self.planner,
            snapshot: &mut self.snapshot,
            known,
        };
        let checked = checker.check(loaded.pipeline, scope);
        self.cache.write_fingerprints(&mut self.snapshot.fingerprints);
        self.planner.check_unpacking()?;
        checked
    }

    /// Gives the graph of all nodes. It needs no data, and no settings are checked.
    pub fn outline(&mut self) -> Result<Outline, Failure> {
        let loaded = self.load()?;
        Outline::of(&loaded.pipeline, &loaded.registry)
    }

    /// Frees space in the cache, and among the user's copies of plugins. It calls `on_wait` if it must wait
    /// for a run to end.
    pub fn collect_garbage(&mut self, limits: Limits, on_wait: impl FnOnce()) -> Result<Collected> {
        let store = &self.cache.store;
        let mut collected = gc::collect(store, limits, on_wait, || memory::needed_by_all(store))?;
        for copy in unused_copies(&self.loader.plugins.libraries(&mut self.snapshot)?)? {
            collected.remove(&copy, limits.dry_run);
        }
        Ok(collected)
    }
}
