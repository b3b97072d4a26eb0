//! This is what a Slurm job does: it claims its batch's free tasks one by one, and runs each in a worker.

use std::collections::VecDeque;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use pozzolan_sdk::Result;
use pozzolan_store::disk::OrCannot;
use pozzolan_store::{Digest, Fingerprint, Store};
use pozzolan_worker::protocol::{Outcome, TaskRequest};

use super::commands::ThisJob;
use super::folder::{BatchFolder, LONGEST_FILE_DELAY, Manifest, TaskResult};
use crate::executor::{Executor, LocalExecutor, Submission, Update};

/// A job goes on to a further task only this soon after its start, and only within this fraction of the time
/// that it may take. So short tasks share a job, and a long one has nearly all the time that it asked for.
const LATEST_FURTHER_TASK: Duration = Duration::from_secs(60);
const PARTS_OF_TIME_LIMIT: u32 = 20;
/// Of the lines that a task prints, this many of the last are kept.
const MOST_PRINTED_LINES: usize = 1000;
/// While a task runs, the job looks this often at whether it has been withdrawn.
const BETWEEN_LOOKS_AT_FOLDER: Duration = Duration::from_secs(2);
const BETWEEN_LOOKS_FOR_LATE_FILE: Duration = Duration::from_millis(250);
/// Slurm signals a job's processes one by one. A worker that it ended first has not failed, so the job gives
/// Slurm this long to end it too, before it reports a failure.
const WAIT_BEFORE_FAILURE: Duration = Duration::from_secs(1);

/// Waits for what a shared file system may show late.
fn wait_for<T>(mut find: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        let found = find();
        if found.is_some() || started.elapsed() >= LONGEST_FILE_DELAY {
            return found;
        }
        sleep(BETWEEN_LOOKS_FOR_LATE_FILE);
    }
}

/// Works on the batch in the folder `path`. Others may write there, so the job is told the hash of what the
/// host has allowed: the plugins, and the operators that may run code.
pub fn work_as_job(path: &Path, setup_hash: &str) -> Result<()> {
    let this_job = ThisJob::from_environment()?;
    let folder = BatchFolder::at(path);
    let manifest = wait_for(|| folder.manifest()).ok_or("it is not a batch").or_cannot("read", path)?;
    if Digest::parse(setup_hash) != Some(Digest::of(&manifest.setup)) {
        return Err("it has been changed since it was submitted").or_cannot("run", path);
    }
    let mut executor = LocalExecutor::new(manifest.resources.cpus.map_or(1, usize::from));
    executor.configure(&manifest.setup);
    Job { folder, manifest, executor }.work(&this_job)
}

struct Job {
    folder: BatchFolder,
    manifest: Manifest,
    executor: LocalExecutor,
}

impl Job {
    fn work(&mut self, this_job: &ThisJob) -> Result<()> {
        let started = Instant::now();
        let latest_further_task = match self.manifest.resources.time {
            Some(limit) => LATEST_FURTHER_TASK.min(limit / PARTS_OF_TIME_LIMIT),
            None => LATEST_FURTHER_TASK,
        };
        for task in self.tasks_to_try(this_job) {
            if self.folder.is_withdrawn(task) || !self.folder.claim(task, &this_job.id) {
                continue;
            }
            // An earlier job may have ended the task just before it died.
            if self.folder.result(task).is_some() {
                continue;
            }
            if let Some(result) = self.run(task)? {
                if !matches!(result.outcome, Outcome::Done(_)) {
                    sleep(WAIT_BEFORE_FAILURE);
                }
                self.folder.write_result(task, &result)?;
            }
            if started.elapsed() > latest_further_task {
                break;
            }
        }
        Ok(())
    }

    /// Each job starts at another task, so that they seldom race for a claim. A job that has been requeued
    /// starts at the task that it had.
    fn tasks_to_try(&self, this_job: &ThisJob) -> Vec<usize> {
        let listing = self.folder.list();
        let count = self.manifest.keys.len();
        let (mut already_claimed, others): (Vec<usize>, Vec<usize>) = (0..count)
            .map(|step| (this_job.index + step) % count)
            .filter(|task| !listing.ended.contains(task) && !listing.withdrawn.contains(task))
            .partition(|task| listing.claimed.contains(task) && self.folder.owner(*task) == this_job.id);
        already_claimed.extend(others);
        already_claimed
    }

    /// The result is `None` if the task has been withdrawn meanwhile.
    fn run(&mut self, task: usize) -> Result<Option<TaskResult>> {
        let request = wait_for(|| self.folder.request(task));
        let mut request = request.ok_or("a task is missing").or_cannot("read", self.folder.path())?;
        wait_for_inputs(&mut request, &Store::at(&self.manifest.setup.cache));
        let node = self.manifest.node.clone();
        self.executor.start_task(Submission {
            request,
            node,
            is_by_part: false,
            timeout: self.manifest.timeout,
        })?;
        self.executor.share_threads();
        Ok(self.follow(task))
    }

    fn follow(&mut self, task: usize) -> Option<TaskResult> {
        let mut printed = VecDeque::new();
        let mut files = Vec::new();
        let mut files_written = 0;
        let mut next_look = Instant::now();
        loop {
            if Instant::now() >= next_look {
                if self.folder.is_withdrawn(task) {
                    self.executor.cancel(&|_| true);
                    return None;
                }
                if files.len() > files_written {
                    self.folder.write_files(task, &files);
                    files_written = files.len();
                }
                next_look = Instant::now() + BETWEEN_LOOKS_AT_FOLDER;
            }
            match self.executor.wait(Some(next_look)) {
                Some(Update::Finished { outcome, .. }) => {
                    return Some(TaskResult { outcome, printed: printed.into(), files });
                }
                Some(Update::Printed(line)) => {
                    if printed.len() == MOST_PRINTED_LINES {
                        printed.pop_front();
                    }
                    printed.push_back(line);
                }
                Some(Update::Reads { file, .. }) => files.push(file),
                Some(Update::Progress { .. }) | None => {}
            }
        }
    }
}

/// Waits until a task's inputs and its file show on this machine. If they never do, the worker will report
/// that.
fn wait_for_inputs(request: &mut TaskRequest, store: &Store) {
    let objects: Vec<_> = request.inputs.values().flatten().flat_map(|(_, value)| value.objects()).collect();
    wait_for(|| if objects.iter().all(|object| store.has(object)) { Some(()) } else { None });
    // This machine may give the same file another inode, which the worker would take for a change.
    if !request.copies_file
        && let Some((file, fingerprint)) = &mut request.file
        && let Some(here) = wait_for(|| Fingerprint::of(&file.path).ok())
        && here.digest == fingerprint.digest
    {
        *fingerprint = here;
    }
}
