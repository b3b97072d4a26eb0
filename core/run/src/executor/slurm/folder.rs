//! A batch's folder in the cache, through which the host and the jobs speak.
//!
//! The host writes `N.task`. A job takes it by making `N.claim`, which only one can, and ends it with `N.result`. The
//! host deletes the claim of a job that has died, and writes `N.withdrawn` where it no longer wants the task. While
//! it runs, `N.files` has what it has read so far, for `watch` to follow.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pozzolan_sdk::Result;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::disk::{self, Doing};
use crate::pipeline::Resources;
use crate::worker::protocol::{Job, Outcome, Setup};

/// What a batch's tasks share.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub node: String,
    pub setup: Arc<Setup>,
    pub resources: Resources,
    pub timeout: Option<Duration>,
    /// Of the tasks, by their numbers.
    pub keys: Vec<Digest>,
}

/// The files that a task has read, with what they held.
pub type Files = Vec<(String, Option<Digest>)>;

/// How a task ended, and what the host would have heard of it on its way.
#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub outcome: Outcome,
    pub printed: Vec<String>,
    pub files: Files,
}

/// The tasks that have each kind of file, at one moment.
#[derive(Default)]
pub struct Listing {
    pub claimed: HashSet<usize>,
    pub ended: HashSet<usize>,
    pub withdrawn: HashSet<usize>,
}

pub struct Folder(PathBuf);

impl Folder {
    pub fn at(path: &Path) -> Self {
        Self(path.into())
    }

    /// Makes a batch's folder under a new name, and returns its lock too.
    pub fn create(shelf: &Path, manifest: &Manifest, jobs: &[Job]) -> Result<(Self, File)> {
        let node = manifest.node.chars().filter(char::is_ascii_alphanumeric).take(24);
        let folder =
            Self(shelf.join(format!("pozzolan-{}-{:016x}", String::from_iter(node), getrandom::u64()?)));
        fs::create_dir_all(&folder.0).doing("create", &folder.0)?;
        let lock = folder.lock().ok_or("it is in use").doing("lock", &folder.0)?;
        jobs.iter()
            .enumerate()
            .try_for_each(|(task, job)| disk::write_checked(&folder.0, &folder.file(task, "task"), job))?;
        disk::write_checked(&folder.0, &folder.0.join("manifest"), manifest)?;
        Ok((folder, lock))
    }

    /// `None` while another host looks after the batch. On a file system without locks, none is taken to.
    pub fn lock(&self) -> Option<File> {
        let lock = disk::lock_file(&self.0.join("lock")).ok()?;
        (!matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock))).then_some(lock)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Also that of its jobs.
    pub fn name(&self) -> &str {
        self.0.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    fn file(&self, task: usize, kind: &str) -> PathBuf {
        self.0.join(format!("{task}.{kind}"))
    }

    pub fn manifest(&self) -> Option<Manifest> {
        disk::read_checked(&self.0.join("manifest"))
    }

    pub fn job(&self, task: usize) -> Option<Job> {
        disk::read_checked(&self.file(task, "task"))
    }

    pub fn list(&self) -> Listing {
        let mut listing = Listing::default();
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let (task, kind) = name.to_str().and_then(|name| name.split_once('.')).unwrap_or_default();
            match kind {
                "claim" => listing.claimed.extend(task.parse::<usize>()),
                "result" => listing.ended.extend(task.parse::<usize>()),
                "withdrawn" => listing.withdrawn.extend(task.parse::<usize>()),
                _ => {}
            }
        }
        listing
    }

    /// Whether the task is now this job's. A job that has been requeued finds its own claim.
    pub fn claim(&self, task: usize, job: &str) -> bool {
        let claimed =
            File::create_new(self.file(task, "claim")).and_then(|mut claim| claim.write_all(job.as_bytes()));
        claimed.is_ok() || self.owner(task) == job
    }

    /// Empty until the claim can be read.
    pub fn owner(&self, task: usize) -> String {
        fs::read_to_string(self.file(task, "claim")).unwrap_or_default()
    }

    /// Lets another job take the task.
    pub fn release(&self, task: usize) {
        _ = fs::remove_file(self.file(task, "files"));
        _ = fs::remove_file(self.file(task, "claim"));
    }

    pub fn tell_files(&self, task: usize, files: &Files) {
        _ = disk::write_checked(&self.0, &self.file(task, "files"), files);
    }

    pub fn files(&self, task: usize) -> Files {
        disk::read_checked(&self.file(task, "files")).unwrap_or_default()
    }

    /// As if the task had never been started.
    pub fn reset(&self, task: usize) {
        _ = fs::remove_file(self.file(task, "result"));
        self.release(task);
    }

    pub fn withdraw(&self, task: usize) {
        _ = File::create(self.file(task, "withdrawn"));
    }

    pub fn is_withdrawn(&self, task: usize) -> bool {
        self.file(task, "withdrawn").exists()
    }

    pub fn end(&self, task: usize, ending: &Ending) -> Result<()> {
        disk::write_checked(&self.0, &self.file(task, "result"), ending)
    }

    pub fn ending(&self, task: usize) -> Option<Ending> {
        disk::read_checked(&self.file(task, "result"))
    }

    /// The last line that a job itself printed.
    pub fn last_words(&self, job: &str) -> Option<String> {
        let log = fs::read(self.0.join(format!("{job}.log"))).ok()?;
        String::from_utf8_lossy(&log).trim().lines().next_back().map(String::from)
    }

    pub fn remove(&self) {
        // On NFS, a log that a job still has open keeps the folder. A later run takes that away.
        _ = fs::remove_dir_all(&self.0);
    }
}
