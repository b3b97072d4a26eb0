//! The operating system's word that something in a folder has changed. It is only ever a reason to look.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::worker::Waker;

/// A writer that has been silent for this long is no longer waited for.
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Heard {
    anything: bool,
    /// A watched folder has gone, and its watch with it.
    lost_folder: bool,
    /// Files that have been written to and not closed, and when. Only Linux tells of closing.
    unclosed: HashMap<PathBuf, Instant>,
}

pub struct Hints {
    heard: Arc<Mutex<Heard>>,
    waker: Waker,
    /// Pozzolan's own writing goes on in these.
    ignored: Vec<PathBuf>,
    folders: BTreeMap<PathBuf, bool>,
    watcher: Option<RecommendedWatcher>,
}

fn lock(heard: &Mutex<Heard>) -> MutexGuard<'_, Heard> {
    heard.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Hints {
    pub fn new(waker: Waker, ignored: Vec<PathBuf>) -> Self {
        Self { heard: Arc::default(), waker, ignored, folders: BTreeMap::new(), watcher: None }
    }

    /// Listens to these folders from now on. An error leaves some or all of them to the rescans.
    pub fn listen(&mut self, folders: BTreeMap<PathBuf, bool>) -> notify::Result<()> {
        if !std::mem::take(&mut lock(&self.heard).lost_folder) && folders == self.folders {
            return Ok(());
        }
        self.folders = folders.clone();
        let (heard, waker) = (self.heard.clone(), self.waker.clone());
        let mut ignored = self.ignored.clone();
        ignored.retain(|own| !folders.keys().any(|folder| folder.starts_with(own)));
        let handler = move |event: notify::Result<notify::Event>| {
            let event = event.unwrap_or_default();
            if !event.paths.is_empty()
                && event.paths.iter().all(|path| ignored.iter().any(|own| path.starts_with(own)))
            {
                return;
            }
            let mut heard = lock(&heard);
            heard.note(&event, &folders);
            if !std::mem::replace(&mut heard.anything, true) {
                waker.wake();
            }
        };
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let watcher = RecommendedWatcher::new(handler, Config::default().with_event_kinds(kinds))?;
        // The old watcher stays until the new one listens, so that nothing falls between them.
        let _old = self.watcher.replace(watcher);
        let mut watch = |(folder, deep): (&PathBuf, &bool)| {
            let mode = if *deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            let failure = self.watcher.as_mut().and_then(|watcher| watcher.watch(folder, mode).err());
            lock(&self.heard).lost_folder |= failure.is_some() && !folder.exists();
            failure.filter(|_| folder.exists())
        };
        let failures: Vec<notify::Error> = self.folders.iter().filter_map(&mut watch).collect();
        // Something may have happened in a folder just before it was listened to.
        lock(&self.heard).anything = true;
        self.waker.wake();
        failures.into_iter().next().map_or(Ok(()), Err)
    }

    /// Whether anything has been heard since the last call.
    pub fn take(&self) -> bool {
        std::mem::take(&mut lock(&self.heard).anything)
    }

    pub fn is_being_written(&self, path: &Path) -> bool {
        lock(&self.heard).unclosed.get(path).is_some_and(|last| last.elapsed() < LONGEST_PAUSE)
    }
}

impl Heard {
    fn note(&mut self, event: &notify::Event, folders: &BTreeMap<PathBuf, bool>) {
        let leaves = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        for path in &event.paths {
            self.lost_folder |= leaves && folders.contains_key(path);
            if leaves || event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write)) {
                self.unclosed.remove(path);
            } else if cfg!(target_os = "linux")
                && matches!(event.kind, EventKind::Modify(ModifyKind::Data(_)))
            {
                self.unclosed.retain(|_, last| last.elapsed() < LONGEST_PAUSE);
                self.unclosed.insert(path.clone(), Instant::now());
            }
        }
    }
}
