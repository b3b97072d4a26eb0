//! A study on disk, with its cache and its workers: what the commands work on.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use pozzolan_sdk::{Error, Result};

use crate::check::{Checked, Checker, KnownShapes, Scope};
use crate::disk::Doing;
use crate::memory::Memory;
use crate::pipeline::{self, Folders, Pipeline};
use crate::plugins::{Registry, Sources};
use crate::probes::Probes;
use crate::results::claim::Claimant;
use crate::results::history::History;
use crate::results::stale::{self, OutOfDate};
use crate::results::{self, Published, Publisher};
use crate::schedule::tasks::Cache;
use crate::schedule::{Computed, Scheduler, Stop};
use crate::serve::board::Board;
use crate::serve::controls;
use crate::store::gc::{Collected, Limits};
use crate::store::{Shelf, Store};
use crate::survey::Survey;
use crate::watch::sentry::Sentry;
use crate::worker::pool::{Pool, Waker};
use crate::worker::protocol::Setup;
use crate::{Digest, Event, Failure, glob};

/// How often a run starts over because a file changed under it, or the cache was damaged.
const MOST_PASSES: usize = 6;

#[derive(Clone)]
pub struct Options {
    /// From `--set`.
    pub assignments: Vec<String>,
    pub jobs: usize,
    pub results: Option<PathBuf>,
    pub cache: Option<PathBuf>,
    pub plugins: Sources,
    /// Whether long tasks go to Slurm.
    pub uses_cluster: bool,
    /// The user's command with their agreement to run the study's code, as a message offers it.
    pub trusting_command: String,
}

/// What to run.
#[derive(Clone, Default)]
pub struct Request {
    /// The pipeline's `outputs`, where this is empty.
    pub nodes: Vec<String>,
    /// Nodes to run even if they are cached.
    pub forced: Vec<String>,
}

/// All its paths are absolute, since the folder that a long `watch` started in may be deleted and made again.
pub struct Study {
    /// The pipeline file, as the user named it.
    name: PathBuf,
    /// Takes the place of the file's content.
    inline: Option<serde_json::Value>,
    pub(crate) folder: PathBuf,
    /// Where the user stood.
    caller: PathBuf,
    pub(crate) options: Options,
    /// Whether the user has agreed, in this command, to run the code in the folder.
    pub(crate) has_agreed: bool,
    /// The nodes whose code may not run, since the folder is not trusted.
    pub(crate) withheld: Vec<String>,
    /// Tells this study from others that share its cache, wherever the two are moved together.
    id: Digest,
    pub(crate) store: Store,
    pub(crate) pool: Pool,
    pub(crate) registry: Registry,
    pub(crate) survey: Survey,
    pub(crate) memory: Memory,
    /// The tasks that have run since the last run that reached its end.
    pub(crate) fresh: HashSet<Digest>,
    /// Holds `gc` off, and tells other runs that the files being staged are not left over.
    lock: Option<File>,
    /// Where a page is served.
    pub(crate) board: Option<Arc<Board>>,
}

/// The absolute path, with links resolved as far as it exists.
fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).doing("find", path)?;
    let real = |known: &Path| Some(dunce::canonicalize(known).ok()?.join(path.strip_prefix(known).ok()?));
    Ok(path.ancestors().find_map(real).unwrap_or(path.clone()).components().collect())
}

impl Study {
    /// `path` is a pipeline file or its folder.
    pub fn open(path: &Path, options: Options) -> Result<Self, Failure> {
        let file = pipeline::locate(path);
        if !file.is_file() {
            let error = Error::new(format!("there is no pipeline file {}", file.display()));
            return Err(Failure::mistake(error.help("`pozzolan new FOLDER` starts a study")));
        }
        Ok(Self::new(file, None, options)?)
    }

    /// A study that has no file, and whose paths start where the user stands. It is the user's own command,
    /// so it needs no agreement to run code.
    pub fn inline(pipeline: serde_json::Value, options: Options) -> Result<Self> {
        Self::new(pipeline::FILE_NAME.into(), Some(pipeline), options)
    }

    fn new(name: PathBuf, inline: Option<serde_json::Value>, mut options: Options) -> Result<Self> {
        let caller = resolved(Path::new("."))?;
        let folder = resolved(caller.join(&name).parent().unwrap_or(&caller))?;
        let beside = |given: &Option<PathBuf>, default: &str| {
            resolved(given.as_deref().unwrap_or(&folder.join(default)))
        };
        let (results, cache) = (beside(&options.results, "results")?, beside(&options.cache, ".pozzolan")?);
        if let Some(path) = [&folder, &cache].into_iter().find(|path| path.to_str().is_none()) {
            return Err("its name is not valid Unicode").doing("use", path);
        }
        options.plugins.folders.iter_mut().for_each(|folder| *folder = caller.join(&folder));
        let id = Digest::of(&glob::relative_name(&cache, &folder.join(name.file_name().unwrap_or_default())));
        let (store, mut pool) = (Store::at(&cache), Pool::new(options.jobs));
        if options.uses_cluster {
            pool.join_cluster(&store)?;
        }
        let survey = Survey::new(store.get(Shelf::Fingerprints, id).unwrap_or_default(), results);
        let (registry, memory, fresh, lock, board) = Default::default();
        Ok(Self {
            name,
            has_agreed: inline.is_some(),
            withheld: Vec::new(),
            inline,
            folder,
            caller,
            options,
            id,
            store,
            pool,
            registry,
            survey,
            memory,
            fresh,
            lock,
            board,
        })
    }

    /// The same study with another cache, to be run on this machine.
    pub(crate) fn with_cache(&self, cache: &Path) -> Result<Self> {
        let options = Options { cache: Some(cache.into()), uses_cluster: false, ..self.options.clone() };
        let mut study = Self::new(self.name.clone(), self.inline.clone(), options)?;
        study.has_agreed = self.has_agreed;
        Ok(study)
    }

    /// Lets another thread stop a run or a watch.
    pub fn waker(&self) -> Waker {
        self.pool.waker()
    }

    /// How long it may take to stop in good order.
    pub fn time_to_stop(&self) -> Duration {
        Duration::from_secs(if self.options.uses_cluster { 60 } else { 2 })
    }

    pub fn history(&self) -> History {
        History(self.store.folder().join(crate::store::RUNS).join(self.id.short()))
    }

    pub(crate) fn pipeline_path(&self) -> PathBuf {
        self.folder.join(self.name.file_name().unwrap_or_default())
    }

    pub(crate) fn claimant(&self) -> Claimant {
        Claimant {
            pipeline: self.pipeline_path(),
            results: self.survey.results.clone(),
            history: self.history(),
        }
    }

    /// The study's results, where the last run failed or has not ended.
    pub fn out_of_date(&self) -> Option<OutOfDate> {
        self.claimant().out_of_date()
    }

    /// The nodes that the last check passed over, since they run code and the folder is not trusted.
    pub fn withheld(&self) -> &[String] {
        &self.withheld
    }

    /// `chosen` is from the page, and comes after `--set`.
    fn read(&mut self, chosen: &[String]) -> Result<Pipeline, Failure> {
        let (path, folders) =
            (self.pipeline_path(), Folders { pipeline: self.folder.clone(), caller: self.caller.clone() });
        let assignments = [&self.options.assignments, chosen].concat();
        match &self.inline {
            Some(json) => Ok(Pipeline::from_json(json.clone(), folders, &[])),
            None => self.survey.read(&path, |path| Pipeline::read(path, &self.name, folders, &assignments)),
        }
    }

    /// Reads the pipeline and the plugins afresh.
    pub(crate) fn load(&mut self) -> Result<Pipeline, Failure> {
        self.survey.clear();
        self.board.iter().for_each(|board| board.begin());
        let pipeline = self.read(&[])?;
        let libraries = self.options.plugins.libraries(&mut self.survey).map_err(Failure::mistake)?;
        self.registry = Registry::discover(&libraries, &mut self.pool)?;
        let mut code = self.registry.code_asked_for(&pipeline);
        self.withheld = self.registry.nodes_with_code(&pipeline);
        if self.withheld.is_empty() || self.is_trusted() {
            self.withheld.clear();
        } else {
            code.values_mut().for_each(|is_allowed| *is_allowed = false);
            self.follow_trust();
        }
        let operators =
            self.registry.operators().map(|o| (o.description.name.clone(), o.plugin.library.clone()));
        let setup = Arc::new(Setup {
            cache: self.store.folder().into(),
            folder: self.folder.clone(),
            operators: operators.collect(),
            code,
        });
        self.pool.configure(setup.clone());
        let offer = |board: &Arc<Board>| {
            board.offer(controls::of(&pipeline, &self.registry), &self.options.assignments, setup)
        };
        match self.board.as_ref().map(offer) {
            Some(chosen) if !chosen.is_empty() => self.read(&chosen),
            _ => Ok(pipeline),
        }
    }

    /// Loads and checks the pipeline.
    pub(crate) fn prepare(&mut self, scope: Scope) -> Result<Checked, Failure> {
        self.prepare_knowing(scope, KnownShapes::new())
    }

    /// Like [`prepare`](Self::prepare), where some nodes have run.
    pub(crate) fn prepare_knowing(&mut self, scope: Scope, known: KnownShapes) -> Result<Checked, Failure> {
        let pipeline = self.load()?;
        self.lock = Some(self.store.enter()?);
        self.memory = self.store.get(Shelf::Studies, self.id).unwrap_or_default();
        let Self { registry, store, pool, survey, .. } = self;
        let checked = Checker { registry, store, pool, survey, known }.check(pipeline, scope);
        if self.survey.fingerprints.tidy() {
            // They only save time.
            _ = self.store.put(Shelf::Fingerprints, self.id, &self.survey.fingerprints);
        }
        checked
    }

    /// Lets `gc` in, unless tasks are still at work.
    pub(crate) fn rest(&mut self) {
        if self.pool.running().next().is_none() {
            self.lock = None;
        }
    }

    /// Runs what is out of date and hands it to `finish`, with the time at which the files were looked at. It
    /// starts over where the ground shifts under either, or `finish` returns `None`. `claimant` is given
    /// where `finish` will replace the study's results.
    pub(crate) fn compute<T>(
        &mut self,
        request: &Request,
        claimant: Option<&Claimant>,
        mut sentry: Option<&mut Sentry>,
        observer: &mut dyn FnMut(&Event),
        mut finish: impl FnMut(&mut Self, &Checked, &Computed, SystemTime) -> Result<Option<T>, Failure>,
    ) -> Result<Option<T>, Failure> {
        let (mut thorough, mut passes) = (false, 0);
        loop {
            passes += 1;
            let (started, prepared) = (SystemTime::now(), self.prepare(request.scope()));
            sentry.iter_mut().for_each(|sentry| sentry.follow(&self.survey));
            let checked = prepared?;
            request.check_forced(&checked)?;
            self.require_trust(&checked)?;
            let Self { store, registry, survey, folder, pool, memory, fresh, board, .. } = self;
            let board = board.as_deref();
            let cache =
                Cache { store, registry, survey, folder, probes: Probes::new(pool.setup()), thorough };
            let (forced, last_try, sentry) = (&request.forced, passes >= MOST_PASSES, sentry.as_deref_mut());
            let copies_files = passes > 2;
            let pass = |observer: &mut dyn FnMut(&Event)| {
                Scheduler {
                    checked: &checked,
                    cache,
                    pool,
                    memory,
                    forced,
                    fresh,
                    last_try,
                    copies_files,
                    sentry,
                    board,
                    observer,
                }
                .run()
            };
            let passed = match claimant {
                Some(claimant) => stale::marking_meanwhile(claimant, memory, store, started, observer, pass),
                None => pass(observer),
            };
            match passed {
                Err(Stop::Interrupted) => return Ok(None),
                Err(Stop::Changed) => std::thread::sleep(Duration::from_millis(20 << passes)),
                Err(Stop::Damaged) => thorough = true,
                Ok(computed) => {
                    self.store.take_damage();
                    match finish(self, &checked, &computed, started) {
                        Ok(None) => {}
                        Err(_) if !last_try && self.store.take_damage() => thorough = true,
                        finished => {
                            self.fresh.clear();
                            return finished;
                        }
                    }
                }
            }
        }
    }

    /// Runs what is out of date, and publishes the results. `None` means that it was stopped.
    pub fn run(
        &mut self,
        request: &Request,
        observer: &mut dyn FnMut(&Event),
    ) -> Result<Option<Published>, Failure> {
        self.run_watched(request, None, observer)
    }

    pub(crate) fn run_watched(
        &mut self,
        request: &Request,
        sentry: Option<&mut Sentry>,
        observer: &mut dyn FnMut(&Event),
    ) -> Result<Option<Published>, Failure> {
        let started = SystemTime::now();
        let claimant = self.claimant();
        let is_watched = sentry.is_some();
        let published =
            self.compute(request, Some(&claimant), sentry, observer, |study, checked, computed, looked| {
                let mut record = results::describe(checked, computed, &study.registry, &study.store, looked)?;
                (record.jobs, record.seconds) =
                    (study.options.jobs, started.elapsed().unwrap_or_default().as_secs_f64());
                // Another run may have ended meanwhile.
                if study.store.is_newer(Shelf::Studies, study.id, looked) {
                    study.memory = study.store.get(Shelf::Studies, study.id).unwrap_or_default();
                }
                let retired = study.memory.update(checked, computed, &study.survey.results, &study.store);
                retired.into_iter().for_each(|key| study.store.touch(key));
                let published = study.publisher(&claimant).publish(
                    checked,
                    computed,
                    record,
                    request.nodes.is_empty(),
                )?;
                if published.is_some() {
                    study.store.put(Shelf::Studies, study.id, &study.memory)?;
                }
                Ok(published)
            });
        if self.pool.is_stopped() && !self.fresh.is_empty() {
            self.memory.unfinished.extend(&self.fresh);
            _ = self.store.put(Shelf::Studies, self.id, &self.memory);
        }
        let mistakes = match &published {
            Err(failure) if is_watched || self.concerns_results(failure, &claimant) => {
                failure.diagnostics.clone()
            }
            Ok(None) if self.pool.is_stopped() => {
                Failure::from(Error::new("the run was interrupted")).diagnostics
            }
            _ => return published,
        };
        self.memory = self.store.get(Shelf::Studies, self.id).unwrap_or_default();
        // The failure itself is what the user must hear of, and it may well keep this from working too.
        _ = self.publisher(&claimant).mark_failed(&mistakes);
        published
    }

    /// A slip on the command line says nothing of the results, unless the study has changed since they were
    /// made.
    fn concerns_results(&self, failure: &Failure, claimant: &Claimant) -> bool {
        let is_in_file = failure.diagnostics.iter().any(|diagnostic| diagnostic.location.is_some());
        !failure.is_mistake || (is_in_file && self.options.assignments.is_empty()) || claimant.has_changed()
    }

    fn publisher<'a>(&'a mut self, claimant: &'a Claimant) -> Publisher<'a> {
        Publisher { store: &self.store, claimant, survey: &mut self.survey, memory: &self.memory }
    }

    /// Frees space in the cache, and among the user's copies of plugins. Calls `waiting` if a run is under way.
    pub fn collect(&mut self, limits: Limits, waiting: impl FnOnce()) -> Result<Collected> {
        let mut collected = self.store.collect(limits, waiting)?;
        for copy in self.options.plugins.stale_copies(&mut self.survey)? {
            collected.remove(&copy, limits.dry_run);
        }
        Ok(collected)
    }
}

impl Request {
    pub(crate) fn scope(&self) -> Scope<'_> {
        if self.nodes.is_empty() { Scope::Outputs } else { Scope::Nodes(&self.nodes) }
    }

    pub(crate) fn check_forced(&self, checked: &Checked) -> Result<(), Failure> {
        let unknown =
            self.forced.iter().filter(|name| !checked.graph.nodes.contains_key(*name)).map(|name| {
                Error::new(format!("--force: this run has no node `{name}`"))
                    .suggest(name, checked.graph.nodes.keys())
            });
        Error::all(unknown).map_err(Failure::mistake)
    }
}
