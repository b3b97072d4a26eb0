//! The agent is the thread that deals with the cluster, so that a slow file system or a busy Slurm never
//! holds up the scheduler.
//!
//! It turns a node's tasks into batches, looks after each until it is over, and takes over the batches of a
//! host that has died. The files that jobs write are the truth. Slurm's queue only says whether a job is
//! still there.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pozzolan_sdk::{Error, Result, names};
use pozzolan_store::{Digest, Section, Store, disk};
use pozzolan_worker::protocol::{Outcome, TaskRequest};

use super::batch::{Batch, BatchContext};
use super::commands::{self, JobState, Queue};
use super::folder::{BatchFolder, Manifest};
use crate::executor::Update;

/// A batch has at most this many tasks, since an array ends at index 1000 by default. And while this many
/// jobs of other batches are alive, a batch gets no more.
const MOST_JOBS: usize = 1000;

/// The batches' folders are read after a pause of this fraction of the time since the last submission, within
/// these bounds, and Slurm is asked after every few pauses. So short work is noticed soon, and long work puts
/// little load on the cluster. The figures are judgements, not measurements.
const PAUSES_IN_ELAPSED_TIME: u32 = 50;
const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
const PAUSES_BETWEEN_QUERIES: u32 = 10;
/// The user is told if Slurm takes longer than this to list its queue.
const SLOW_QUERY: Duration = Duration::from_secs(30);

enum Instruction {
    /// The manifest lists all the requests, though they may have to make several batches.
    Submit(Manifest, Vec<TaskRequest>),
    Withdraw(Vec<Digest>),
    Stop,
}

/// Dropping this cancels the jobs, and waits for that.
pub struct AgentThread {
    instructions: Sender<Instruction>,
    thread: Option<JoinHandle<()>>,
}

impl AgentThread {
    pub fn start(store: Store, on_update: impl Fn(Update) + Send + 'static) -> Result<Self> {
        let context =
            BatchContext { store, binary: std::env::current_exe()?, on_update: Box::new(on_update) };
        let agent = Agent { context, batches: Vec::new(), query: None, has_told_of_silence: false };
        let (instructions, inbox) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || agent.run(&inbox))?;
        Ok(Self { instructions, thread: Some(thread) })
    }

    pub fn submit(&self, manifest: Manifest, requests: Vec<TaskRequest>) {
        self.instructions.send(Instruction::Submit(manifest, requests)).ok();
    }

    pub fn withdraw(&self, keys: Vec<Digest>) {
        self.instructions.send(Instruction::Withdraw(keys)).ok();
    }
}

impl Drop for AgentThread {
    fn drop(&mut self) {
        self.instructions.send(Instruction::Stop).ok();
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}

struct Agent {
    context: BatchContext,
    batches: Vec<Batch>,
    query: Option<QueueQuery>,
    /// Whether the user has been told that Slurm does not list its queue. That is said once for each spell.
    has_told_of_silence: bool,
}

/// A busy Slurm can take minutes to list its queue, so a further thread waits for that.
struct QueueQuery {
    asked: Instant,
    thread: JoinHandle<Result<Queue>>,
}

/// A batch in the cache that no host looks after, since its host has died.
struct Orphan {
    folder: BatchFolder,
    manifest: Manifest,
    lock: File,
}

impl Agent {
    fn run(mut self, inbox: &Receiver<Instruction>) {
        let mut last_submission = Instant::now();
        let mut last_query = Instant::now();
        loop {
            let pause =
                (last_submission.elapsed() / PAUSES_IN_ELAPSED_TIME).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            match inbox.recv_timeout(pause) {
                Ok(Instruction::Submit(manifest, requests)) => {
                    last_submission = Instant::now();
                    self.accept(&manifest, requests);
                }
                Ok(Instruction::Withdraw(keys)) => {
                    let keys = HashSet::from_iter(keys);
                    for batch in &mut self.batches {
                        batch.withdraw(&keys);
                    }
                }
                Ok(Instruction::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
            for batch in &mut self.batches {
                batch.collect_results(&self.context);
            }
            if self.query.is_some() {
                self.follow_query();
                last_query = Instant::now();
            } else if last_query.elapsed() >= PAUSES_BETWEEN_QUERIES * pause && !self.batches.is_empty() {
                self.start_query();
            }
            self.submit_missing_jobs();
            self.close_finished_batches();
        }
        for batch in self.batches.drain(..) {
            cancel_and_remove(&batch.folder);
        }
        self.remove_finished_orphans();
    }

    fn start_query(&mut self) {
        let names: Vec<String> = self.batches.iter().map(|batch| batch.folder.name().into()).collect();
        let asked = Instant::now();
        self.query = Some(QueueQuery { asked, thread: thread::spawn(move || commands::queue(&names)) });
    }

    /// Takes in Slurm's answer, if it has come.
    fn follow_query(&mut self) {
        let Some(QueueQuery { asked, thread }) = self.query.take_if(|query| query.thread.is_finished())
        else {
            if self.query.as_ref().is_some_and(|query| query.asked.elapsed() > SLOW_QUERY) {
                self.tell_of_silence(&Error::new("`squeue` gives no answer"));
            }
            return;
        };
        match thread.join().expect("running a command does not panic") {
            Ok(mut queue) => {
                self.has_told_of_silence = false;
                for batch in &mut self.batches {
                    let jobs = queue.remove(batch.folder.name()).unwrap_or_default();
                    batch.review(jobs, asked, &self.context);
                }
            }
            Err(error) => self.tell_of_silence(&error),
        }
    }

    fn tell_of_silence(&mut self, cause: &Error) {
        if !self.has_told_of_silence {
            self.has_told_of_silence = true;
            self.context
                .send(Update::Printed(format!("still waiting for the jobs' results, although {cause}")));
        }
    }

    fn submit_missing_jobs(&mut self) {
        let mut live_jobs: usize = self.batches.iter().map(Batch::live_jobs).sum();
        for batch in &mut self.batches {
            let of_other_batches = live_jobs - batch.live_jobs();
            if of_other_batches < MOST_JOBS {
                batch.submit_missing_jobs(&self.context);
                live_jobs = of_other_batches + batch.live_jobs();
            }
        }
    }

    fn close_finished_batches(&mut self) {
        for batch in self.batches.extract_if(.., |batch| batch.is_over()) {
            if batch.may_have_jobs() {
                cancel_and_remove(&batch.folder);
            } else {
                batch.folder.remove();
            }
        }
    }

    /// Takes over the orphans that have any of the tasks, and makes new batches of the rest.
    fn accept(&mut self, wanted: &Manifest, requests: Vec<TaskRequest>) {
        let mut unplaced: HashMap<Digest, TaskRequest> =
            requests.into_iter().map(|request| (request.key, request)).collect();
        for orphan in self.orphans() {
            if !orphan.manifest.keys.iter().any(|key| unplaced.contains_key(key)) {
                continue;
            }
            if wanted.runs_tasks_like(&orphan.manifest) {
                self.adopt(orphan, &wanted.node, &mut unplaced);
            } else {
                cancel_and_remove(&orphan.folder);
            }
        }
        let remaining: Vec<TaskRequest> = wanted.keys.iter().filter_map(|key| unplaced.remove(key)).collect();
        for requests in remaining.chunks(MOST_JOBS) {
            let keys = requests.iter().map(|request| request.key).collect();
            self.create_batch(Manifest { keys, ..wanted.clone() }, requests);
        }
    }

    /// Takes the tasks that the orphan has out of `unplaced`.
    fn adopt(&mut self, orphan: Orphan, node: &str, unplaced: &mut HashMap<Digest, TaskRequest>) {
        let Orphan { folder, manifest, lock } = orphan;
        let mut wanted = Vec::new();
        for (task, key) in manifest.keys.iter().enumerate() {
            if !unplaced.contains_key(key) || folder.is_withdrawn(task) {
                continue;
            }
            unplaced.remove(key);
            wanted.push(task);
            // What made a task fail may have been mended since.
            if folder.result(task).is_some_and(|result| !matches!(result.outcome, Outcome::Done(_))) {
                folder.reset(task);
            }
        }
        let count = names::count(wanted.len(), "task");
        self.context
            .send(Update::Printed(format!("{node}: picking up {count} from an earlier run's Slurm jobs")));
        self.batches.push(Batch::adopted(folder, manifest, lock, wanted));
    }

    fn create_batch(&mut self, manifest: Manifest, requests: &[TaskRequest]) {
        match BatchFolder::create(&self.context.store.folder_of(Section::Batches), &manifest, requests) {
            Ok((folder, lock)) => self.batches.push(Batch::new(folder, manifest, lock)),
            Err(error) => {
                for key in manifest.keys {
                    self.context
                        .send(Update::Finished { key, outcome: Outcome::MachineFailed(error.clone()) });
                }
            }
        }
    }

    fn orphans(&self) -> Vec<Orphan> {
        let mut orphans = Vec::new();
        for entry in disk::entries(&self.context.store.folder_of(Section::Batches)) {
            let folder = BatchFolder::at(&entry.path());
            // This removes only an empty folder, which a job's open log may have left behind.
            fs::remove_dir(folder.path()).ok();
            let is_in_care = self.batches.iter().any(|batch| batch.folder.name() == folder.name());
            if !is_in_care
                && let Some(manifest) = folder.manifest()
                && let Some(lock) = folder.lock()
            {
                orphans.push(Orphan { folder, manifest, lock });
            }
        }
        orphans
    }

    /// What an orphan's jobs have computed is in the store, so it can go once they have all ended. One with
    /// live jobs stays, since a later run may want them.
    fn remove_finished_orphans(&self) {
        let orphans = self.orphans();
        if orphans.is_empty() {
            return;
        }
        let names: Vec<String> = orphans.iter().map(|orphan| orphan.folder.name().into()).collect();
        let Ok(queue) = commands::queue(&names) else { return };
        for Orphan { folder, .. } in &orphans {
            let name = folder.name();
            if queue.get(name).is_none_or(|jobs| jobs.values().all(JobState::has_ended)) {
                folder.remove();
            } else {
                warn(&format!("an earlier run's jobs go on; `scancel --name={name}` ends them"));
            }
        }
    }
}

/// If a batch's jobs cannot be cancelled, its folder stays for the next run to pick up.
fn cancel_and_remove(folder: &BatchFolder) {
    match commands::cancel(folder.name()) {
        Ok(()) => folder.remove(),
        Err(error) => warn(&format!("the jobs named {} may go on, since {error}", folder.name())),
    }
}

/// These warnings may come as the process ends, when no run is left to pass an event on.
fn warn(text: &str) {
    writeln!(io::stderr(), "warning: {text}").ok();
}
