//! What a cluster's job does: it takes its batch's free tasks one by one, and runs each in a worker.

use std::collections::VecDeque;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use pozzolan_sdk::Result;

use super::folder::{Ending, Folder, Manifest};
use super::{LATENESS, slurm};
use crate::Digest;
use crate::disk::Doing;
use crate::fingerprint::Fingerprint;
use crate::store::Store;
use crate::worker::pool::{Errand, News, Pool};
use crate::worker::protocol::{Job, Outcome};

/// A job goes on to a further task only this soon after its start, and within a twentieth of its time. So short tasks
/// share a job, and a long one has nearly all the time that it asked for.
const BATCHING: Duration = Duration::from_secs(60);
/// Of a task's printed lines, the last are kept.
const MOST_LINES: usize = 1000;

/// Waits for what a shared file system may show late.
fn patiently<T>(mut find: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match find() {
            None if started.elapsed() < LATENESS => sleep(Duration::from_millis(250)),
            found => return found,
        }
    }
}

/// `setup` is the hash of what the host has allowed: the plugins, and the operators that may run code.
pub fn work(path: &Path, setup: &str) -> Result<()> {
    let (folder, (id, index)) = (Folder::at(path), slurm::own_job()?);
    let manifest = patiently(|| folder.manifest()).ok_or("it is not a batch").doing("read", path)?;
    if Digest::parse(setup) != Some(Digest::of(&manifest.setup)) {
        return Err("it has been changed since it was submitted").doing("run", path);
    }
    let mut pool = Pool::new(manifest.resources.cpus.map_or(1, usize::from));
    pool.configure(manifest.setup.clone());
    let (listing, count, started) = (folder.list(), manifest.keys.len(), Instant::now());
    let open = |task: &usize| !listing.ended.contains(task) && !listing.withdrawn.contains(task);
    // Each job starts at another task, and a requeued one at that which it had.
    let mut tasks: Vec<usize> = (0..count).map(|step| (index + step) % count).filter(open).collect();
    tasks.sort_by_cached_key(|task| !(listing.claimed.contains(task) && folder.owner(*task) == id));
    let batching = manifest.resources.time.map_or(BATCHING, |time| BATCHING.min(time / 20));
    for task in tasks.into_iter().filter(|task| !folder.is_withdrawn(*task) && folder.claim(*task, &id)) {
        // An earlier job may have ended it just before it died.
        if folder.ending(task).is_some() {
            continue;
        }
        let job = patiently(|| folder.job(task)).ok_or("a task is missing").doing("read", path)?;
        if let Some(ending) = run(job, &manifest, &mut pool, &folder, task)? {
            if !matches!(ending.outcome, Outcome::Done(_)) {
                // Slurm signals a job's processes one by one. A worker that it ended first has not failed.
                sleep(Duration::from_secs(1));
            }
            folder.end(task, &ending)?;
        }
        if started.elapsed() > batching {
            break;
        }
    }
    Ok(())
}

/// `None` where the task has been withdrawn meanwhile.
fn run(
    mut job: Job,
    manifest: &Manifest,
    pool: &mut Pool,
    folder: &Folder,
    task: usize,
) -> Result<Option<Ending>> {
    let store = Store::at(&manifest.setup.cache);
    let inputs: Vec<_> = job.inputs.values().flatten().flat_map(|(_, held)| held.objects()).collect();
    patiently(|| inputs.iter().all(|input| store.has(input)).then_some(()));
    // Another machine may give the same file another inode.
    if let Some((file, known)) = job.file.as_mut().filter(|_| !job.copies_file) {
        let same = |own: &Fingerprint| own.digest == known.digest;
        *known = patiently(|| Fingerprint::of(&file.path).ok()).filter(same).unwrap_or(*known);
    }
    pool.start(Errand { job, node: manifest.node.clone(), by_part: false, timeout: manifest.timeout })?;
    pool.share_threads();
    let (mut printed, mut files, mut due) = (VecDeque::new(), Vec::new(), Instant::now());
    let mut told = 0;
    loop {
        if Instant::now() >= due {
            if folder.is_withdrawn(task) {
                pool.cancel(|_| true);
                return Ok(None);
            }
            if std::mem::replace(&mut told, files.len()) < files.len() {
                folder.tell_files(task, &files);
            }
            due = Instant::now() + Duration::from_secs(2);
        }
        match pool.wait(Some(due)) {
            Some(News::Finished(_, outcome)) => {
                return Ok(Some(Ending { outcome, printed: printed.into(), files }));
            }
            Some(News::Printed(line)) => {
                printed.push_back(line);
                printed.drain(..printed.len().saturating_sub(MOST_LINES));
            }
            Some(News::Reached(_, name, digest)) => files.push((name, digest)),
            Some(News::Progress(..) | News::Woken) | None => {}
        }
    }
}
