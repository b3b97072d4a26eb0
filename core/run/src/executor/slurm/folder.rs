//! The host and the jobs of a batch speak to each other only through the batch's folder in the cache.
//!
//! | File | Written by | Means |
//! |---|---|---|
//! | `manifest`, `N.task` | The host | These are the tasks, numbered from 0. |
//! | `N.claim` | A job | It has taken the task. The host deletes this if the job dies. |
//! | `N.files` | That job | The task has read these files so far, which a watch then follows. |
//! | `N.result` | That job | The task has ended. |
//! | `N.withdrawn` | The host | The task is no longer wanted. |
//!
//! Only one job can create a claim, so no task runs twice, even if jobs are submitted twice.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pozzolan_pipeline::Resources;
use pozzolan_sdk::Result;
use pozzolan_store::Digest;
use pozzolan_store::disk::{self, OrCannot};
use pozzolan_worker::protocol::{FileRead, Outcome, Setup, TaskRequest};
use serde::{Deserialize, Serialize};

/// A file may take this long to show on another machine. NFS remembers a folder's listing for up to a minute.
pub const LONGEST_FILE_DELAY: Duration = Duration::from_secs(90);

/// This much of a node's name goes into the name of its jobs, by which a user knows them in the queue.
const LONGEST_NODE_NAME: usize = 24;

/// What a batch's tasks share.
#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub node: String,
    pub setup: Arc<Setup>,
    pub resources: Resources,
    pub timeout: Option<Duration>,
    /// These are the keys of the tasks, in the order of their numbers.
    pub keys: Vec<Digest>,
}

impl Manifest {
    /// Whether a job of the other batch would run a task just as a job of this one.
    pub fn runs_tasks_like(&self, other: &Self) -> bool {
        self.setup == other.setup && self.resources == other.resources && self.timeout == other.timeout
    }
}

/// How a task ended, and what the host would have heard of it on the way.
#[derive(Serialize, Deserialize)]
pub struct TaskResult {
    pub outcome: Outcome,
    pub printed: Vec<String>,
    pub files: Vec<FileRead>,
}

/// The numbers of the tasks that have each kind of file, at one moment.
#[derive(Default)]
pub struct Listing {
    pub claimed: HashSet<usize>,
    pub ended: HashSet<usize>,
    pub withdrawn: HashSet<usize>,
}

pub struct BatchFolder(PathBuf);

impl BatchFolder {
    pub fn at(path: &Path) -> Self {
        Self(path.into())
    }

    /// Makes a batch's folder within `parent`, under a new name, and returns its lock too.
    pub fn create(parent: &Path, manifest: &Manifest, requests: &[TaskRequest]) -> Result<(Self, File)> {
        let node: String =
            manifest.node.chars().filter(char::is_ascii_alphanumeric).take(LONGEST_NODE_NAME).collect();
        let folder = Self(parent.join(format!("pozzolan-{node}-{:016x}", getrandom::u64()?)));
        fs::create_dir_all(&folder.0).or_cannot("create", &folder.0)?;
        let lock = folder.lock().ok_or("it is in use").or_cannot("lock", &folder.0)?;
        for (task, request) in requests.iter().enumerate() {
            disk::write_checked(&folder.0, &folder.file(task, "task"), request)?;
        }
        // The manifest comes last, so that a batch which has one is complete.
        disk::write_checked(&folder.0, &folder.0.join("manifest"), manifest)?;
        Ok((folder, lock))
    }

    /// This is `None` while another host looks after the batch. On a file system without locks, it is taken
    /// that no other does.
    pub fn lock(&self) -> Option<File> {
        let lock = disk::lock_file(&self.0.join("lock")).ok()?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            Ok(()) | Err(TryLockError::Error(_)) => Some(lock),
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The batch's jobs have this name too.
    pub fn name(&self) -> &str {
        self.0.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    fn file(&self, task: usize, extension: &str) -> PathBuf {
        self.0.join(format!("{task}.{extension}"))
    }

    /// A file that is not there is just as good as one that has been removed.
    fn remove_file(&self, task: usize, extension: &str) {
        fs::remove_file(self.file(task, extension)).ok();
    }

    pub fn manifest(&self) -> Option<Manifest> {
        disk::read_checked(&self.0.join("manifest"))
    }

    pub fn request(&self, task: usize) -> Option<TaskRequest> {
        disk::read_checked(&self.file(task, "task"))
    }

    pub fn list(&self) -> Listing {
        let mut listing = Listing::default();
        for entry in disk::entries(&self.0) {
            let name = entry.file_name();
            let Some((number, extension)) = name.to_str().and_then(|name| name.split_once('.')) else {
                continue;
            };
            let Ok(task) = number.parse() else { continue };
            let tasks = match extension {
                "claim" => &mut listing.claimed,
                "result" => &mut listing.ended,
                "withdrawn" => &mut listing.withdrawn,
                _ => continue,
            };
            tasks.insert(task);
        }
        listing
    }

    /// Tries to take a task, and says whether it now is this job's. A requeued job finds its earlier claim.
    pub fn claim(&self, task: usize, job: &str) -> bool {
        let claimed =
            File::create_new(self.file(task, "claim")).and_then(|mut claim| claim.write_all(job.as_bytes()));
        claimed.is_ok() || self.owner(task) == job
    }

    /// Gives the id of the job that has claimed a task. It is empty until the claim can be read.
    pub fn owner(&self, task: usize) -> String {
        fs::read_to_string(self.file(task, "claim")).unwrap_or_default()
    }

    /// Lets another job take the task.
    pub fn release(&self, task: usize) {
        self.remove_file(task, "files");
        self.remove_file(task, "claim");
    }

    /// Makes it as if the task had never been started.
    pub fn reset(&self, task: usize) {
        self.remove_file(task, "result");
        self.release(task);
    }

    pub fn write_files(&self, task: usize, files: &[FileRead]) {
        // If this fails, the host still learns of the files from the task's result.
        disk::write_checked(&self.0, &self.file(task, "files"), &files).ok();
    }

    pub fn files(&self, task: usize) -> Vec<FileRead> {
        disk::read_checked(&self.file(task, "files")).unwrap_or_default()
    }

    pub fn withdraw(&self, task: usize) {
        // If this fails, the task only runs in vain.
        File::create(self.file(task, "withdrawn")).ok();
    }

    pub fn is_withdrawn(&self, task: usize) -> bool {
        self.file(task, "withdrawn").exists()
    }

    pub fn write_result(&self, task: usize, result: &TaskResult) -> Result<()> {
        disk::write_checked(&self.0, &self.file(task, "result"), result)
    }

    pub fn result(&self, task: usize) -> Option<TaskResult> {
        disk::read_checked(&self.file(task, "result"))
    }

    /// Gives the last line that a job itself printed, which often says why it died.
    pub fn last_log_line(&self, job: &str) -> Option<String> {
        let log = fs::read(self.0.join(format!("{job}.log"))).ok()?;
        String::from_utf8_lossy(&log).trim().lines().next_back().map(String::from)
    }

    pub fn remove(&self) {
        // On NFS, a log that a job still has open keeps the folder. A later run takes that away.
        fs::remove_dir_all(&self.0).ok();
    }
}
