//! This listens for the operating system's word that something in a folder has changed.
//!
//! Such events can be lost, and a network share sends none. So they are only ever a reason to scan sooner,
//! and never decide what has changed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::control::RunControl;

/// A program that keeps a file open, and has been silent for this long, is no longer waited for.
const LONGEST_PAUSE_OF_WRITER: Duration = Duration::from_secs(5);

/// Each folder comes with whether its subfolders are meant too.
type Folders = BTreeMap<PathBuf, bool>;

pub struct FileEvents {
    activity: Arc<Mutex<Activity>>,
    control: RunControl,
    /// Pozzolan itself writes to these folders, so their events are of no interest.
    ignored: Vec<PathBuf>,
    folders: Folders,
    /// Events come for as long as this is kept.
    watcher: Option<RecommendedWatcher>,
    failure: Option<String>,
}

/// What the watcher's thread has heard.
#[derive(Default)]
struct Activity {
    is_new: bool,
    /// Whether a watched folder has gone, and its watch with it.
    has_lost_folder: bool,
    /// These files have been written to and not closed, last at these times. Only Linux tells of closing.
    unclosed: HashMap<PathBuf, Instant>,
}

fn lock(activity: &Mutex<Activity>) -> MutexGuard<'_, Activity> {
    activity.lock().unwrap_or_else(PoisonError::into_inner)
}

impl FileEvents {
    /// The control is woken whenever there is new activity.
    pub fn new(control: RunControl, ignored: Vec<PathBuf>) -> Self {
        Self {
            activity: Arc::default(),
            control,
            ignored,
            folders: Folders::new(),
            watcher: None,
            failure: None,
        }
    }

    /// Listens to these folders from now on. Any that cannot be listened to is left to the rescans.
    pub fn listen(&mut self, folders: Folders) {
        let has_lost_folder = std::mem::take(&mut lock(&self.activity).has_lost_folder);
        if !has_lost_folder && folders == self.folders {
            return;
        }
        self.folders = folders;
        if let Err(error) = self.replace_watcher() {
            self.failure = Some(error.to_string());
        }
    }

    /// The old watcher stays until the new one listens, so that nothing falls between them.
    fn replace_watcher(&mut self) -> notify::Result<()> {
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let mut watcher = RecommendedWatcher::new(self.handler(), Config::default().with_event_kinds(kinds))?;
        let mut first_error = None;
        for (folder, is_deep) in &self.folders {
            let mode = if *is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            let Err(error) = watcher.watch(folder, mode) else { continue };
            if folder.exists() {
                first_error.get_or_insert(error);
            } else {
                lock(&self.activity).has_lost_folder = true;
            }
        }
        self.watcher = Some(watcher);
        // Something may have happened in a folder just before it was listened to.
        lock(&self.activity).is_new = true;
        self.control.wake();
        first_error.map_or(Ok(()), Err)
    }

    fn handler(&self) -> impl FnMut(notify::Result<notify::Event>) + Send + 'static {
        let activity = self.activity.clone();
        let control = self.control.clone();
        let folders = self.folders.clone();
        let mut ignored = self.ignored.clone();
        // The data may lie in the results folder, whose events then do matter.
        ignored.retain(|ignored| !folders.keys().any(|folder| folder.starts_with(ignored)));
        move |event| {
            // An error may mean that events were lost, so it counts as an event without paths.
            let event = event.unwrap_or_default();
            let is_ignored = |path: &PathBuf| ignored.iter().any(|ignored| path.starts_with(ignored));
            if !event.paths.is_empty() && event.paths.iter().all(is_ignored) {
                return;
            }
            let mut activity = lock(&activity);
            activity.note(&event, &folders);
            if !activity.is_new {
                activity.is_new = true;
                control.wake();
            }
        }
    }

    /// Says why some folder could not be listened to, if that has happened.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// Whether anything has been heard since the last call.
    pub fn take_activity(&self) -> bool {
        std::mem::take(&mut lock(&self.activity).is_new)
    }

    pub fn is_being_written(&self, path: &Path) -> bool {
        lock(&self.activity).unclosed.get(path).is_some_and(|last| last.elapsed() < LONGEST_PAUSE_OF_WRITER)
    }
}

impl Activity {
    fn note(&mut self, event: &notify::Event, watched: &Folders) {
        let is_gone = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let is_closed = event.kind == EventKind::Access(AccessKind::Close(AccessMode::Write));
        let is_written = matches!(event.kind, EventKind::Modify(ModifyKind::Data(_)));
        for path in &event.paths {
            if is_gone && watched.contains_key(path) {
                self.has_lost_folder = true;
            }
            if is_gone || is_closed {
                self.unclosed.remove(path);
            } else if is_written && cfg!(target_os = "linux") {
                self.unclosed.retain(|_, last| last.elapsed() < LONGEST_PAUSE_OF_WRITER);
                self.unclosed.insert(path.clone(), Instant::now());
            }
        }
    }
}
