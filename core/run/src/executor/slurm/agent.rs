//! Runs tasks as Slurm jobs, on the same store.
//!
//! A node's tasks make a *batch*, which gets an array with a job for each. The jobs are all alike, and take whichever
//! task is free, so the first few do all that are short and the rest are cancelled. The files that jobs write are the
//! truth. The queue only says whether a job is still there.

mod batch;
mod folder;
mod job;
mod slurm;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pozzolan_sdk::{Error, Result, names};

use self::batch::Batch;
use self::folder::{Folder, Manifest};
pub use self::job::work;
use crate::Digest;
use crate::pipeline::Resources;
use crate::store::{Shelf, Store};
use crate::worker::pool::{Errand, News};
use crate::worker::protocol::{Job, Outcome, Setup};

/// The argument that makes the binary a cluster's job.
pub const ARGUMENT: &str = "__job";

/// How late a file may show on another machine. NFS remembers a folder's listing for up to a minute.
const LATENESS: Duration = Duration::from_secs(90);
/// The most tasks in a batch, since an array ends at index 1000 by default. With that many jobs alive, no more are added.
const LARGEST: usize = 1000;

enum Order {
    Submit(Vec<Errand>, Resources, Arc<Setup>),
    Withdraw(Vec<Digest>),
}

/// The thread that deals with the cluster. Dropping this cancels the jobs.
pub(crate) struct Cluster(Option<(Sender<Order>, JoinHandle<()>)>);

impl Cluster {
    pub fn start(store: Store, tell: impl Fn(News) + Send + 'static) -> Result<Self> {
        let around = Surroundings { store, binary: std::env::current_exe()?, tell: Box::new(tell) };
        let (orders, queue) = mpsc::channel();
        let agent = Agent { around, batches: Vec::new(), look: None, is_blind: false };
        Ok(Self(Some((orders, thread::Builder::new().spawn(move || agent.run(&queue))?))))
    }

    /// The tasks must be of one node.
    pub fn submit(&self, errands: Vec<Errand>, resources: Resources, setup: Arc<Setup>) {
        self.order(Order::Submit(errands, resources, setup));
    }

    pub fn withdraw(&self, keys: Vec<Digest>) {
        self.order(Order::Withdraw(keys));
    }

    fn order(&self, order: Order) {
        _ = self.0.as_ref().map(|(orders, _)| orders.send(order));
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if let Some((orders, agent)) = self.0.take() {
            drop(orders);
            _ = agent.join();
        }
    }
}

struct Surroundings {
    store: Store,
    binary: PathBuf,
    tell: Box<dyn Fn(News) + Send>,
}

struct Agent {
    around: Surroundings,
    batches: Vec<Batch>,
    /// When the queue was asked for. A busy Slurm can take minutes to answer, so a thread waits for that.
    look: Option<(Instant, JoinHandle<Result<slurm::Queue>>)>,
    /// Whether the last look at the queue failed.
    is_blind: bool,
}

impl Agent {
    fn run(mut self, orders: &Receiver<Order>) {
        let (mut ordered, mut looked) = (Instant::now(), Instant::now());
        loop {
            // The longer the work takes, the less often the file system and Slurm are asked.
            let pause = (ordered.elapsed() / 50).clamp(Duration::from_millis(200), Duration::from_secs(3));
            match orders.recv_timeout(pause) {
                Ok(Order::Submit(errands, resources, setup)) => {
                    ordered = Instant::now();
                    self.accept(errands, &resources, &setup);
                }
                Ok(Order::Withdraw(keys)) => {
                    let keys = HashSet::from_iter(keys);
                    self.batches.iter_mut().for_each(|batch| batch.withdraw(&keys));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            self.batches.iter_mut().for_each(|batch| batch.collect(&self.around));
            if self.look.is_some() {
                self.review();
                looked = Instant::now();
            } else if looked.elapsed() >= 10 * pause && !self.batches.is_empty() {
                let names = Vec::from_iter(self.batches.iter().map(|batch| batch.folder.name().to_string()));
                self.look = Some((Instant::now(), thread::spawn(move || slurm::queue(&names))));
            }
            let mut live: usize = self.batches.iter().map(Batch::live_jobs).sum();
            for batch in &mut self.batches {
                let before = batch.live_jobs();
                if live - before < LARGEST {
                    batch.top_up(&self.around);
                    live += batch.live_jobs() - before;
                }
            }
            for batch in self.batches.extract_if(.., |batch| batch.is_over()) {
                if batch.has_jobs() { close(&batch.folder) } else { batch.folder.remove() }
            }
        }
        self.batches.drain(..).for_each(|batch| close(&batch.folder));
        self.tidy();
    }

    fn review(&mut self) {
        let is_late = self.look.as_ref().is_some_and(|(asked, _)| asked.elapsed() > LATENESS / 3);
        let answer = match self.look.take_if(|(_, thread)| thread.is_finished()) {
            Some((asked, thread)) => thread.join().expect("a command's output").map(|queue| (asked, queue)),
            None if is_late => Err(Error::new("`squeue` gives no answer")),
            None => return,
        };
        match answer {
            Ok((asked, mut queue)) => {
                self.is_blind = false;
                for batch in &mut self.batches {
                    batch.review(queue.remove(batch.folder.name()).unwrap_or_default(), asked, &self.around);
                }
            }
            Err(error) if !std::mem::replace(&mut self.is_blind, true) => {
                (self.around.tell)(News::Printed(format!(
                    "still waiting for the jobs' results, although {error}"
                )));
            }
            Err(_) => {}
        }
    }

    /// The batches in the cache that no host looks after.
    fn orphans(&self) -> Vec<(Folder, Manifest, File)> {
        let entries = fs::read_dir(self.around.store.shelf(Shelf::Batches)).into_iter().flatten().flatten();
        let orphan = |folder: Folder| {
            // Only an empty one goes.
            _ = fs::remove_dir(folder.path());
            let is_ours = self.batches.iter().any(|batch| batch.folder.name() == folder.name());
            let (manifest, lock) = (folder.manifest().filter(|_| !is_ours)?, folder.lock()?);
            Some((folder, manifest, lock))
        };
        entries.filter_map(|entry| orphan(Folder::at(&entry.path()))).collect()
    }

    fn accept(&mut self, errands: Vec<Errand>, resources: &Resources, setup: &Arc<Setup>) {
        let Some((node, timeout)) = errands.first().map(|first| (first.node.clone(), first.timeout)) else {
            return;
        };
        let order: Vec<Digest> = errands.iter().map(|errand| errand.job.key).collect();
        let mut jobs: HashMap<Digest, Job> =
            errands.into_iter().map(|errand| (errand.job.key, errand.job)).collect();
        for (folder, manifest, lock) in self.orphans() {
            let wanted = Vec::from_iter(
                (0..manifest.keys.len()).filter(|task| jobs.contains_key(&manifest.keys[*task])),
            );
            if wanted.is_empty() {
                continue;
            }
            if (&manifest.setup, &manifest.resources, manifest.timeout) != (setup, resources, timeout) {
                close(&folder);
                continue;
            }
            let wanted = Vec::from_iter(wanted.into_iter().filter(|task| !folder.is_withdrawn(*task)));
            for task in &wanted {
                jobs.remove(&manifest.keys[*task]);
                // What made it fail may have been mended since.
                if folder.ending(*task).is_some_and(|ending| !matches!(ending.outcome, Outcome::Done(_))) {
                    folder.reset(*task);
                }
            }
            let tasks = names::count(wanted.len(), "task");
            (self.around.tell)(News::Printed(format!(
                "{node}: picking up {tasks} from an earlier run's Slurm jobs"
            )));
            self.batches.push(Batch::new(folder, manifest, lock, wanted, true));
        }
        for jobs in Vec::from_iter(order.iter().filter_map(|key| jobs.remove(key))).chunks(LARGEST) {
            let keys = jobs.iter().map(|job| job.key).collect();
            let manifest = Manifest {
                node: node.clone(),
                setup: setup.clone(),
                resources: resources.clone(),
                timeout,
                keys,
            };
            match Folder::create(&self.around.store.shelf(Shelf::Batches), &manifest, jobs) {
                Ok((folder, lock)) => {
                    self.batches.push(Batch::new(folder, manifest, lock, (0..jobs.len()).collect(), false))
                }
                Err(error) => jobs.iter().for_each(|job| {
                    (self.around.tell)(News::Finished(job.key, Outcome::Mishap(error.clone())))
                }),
            }
        }
    }

    /// Removes the orphans whose jobs have ended, since what they computed is in the store. The others may yet be wanted.
    fn tidy(&self) {
        let orphans = self.orphans();
        let names = Vec::from_iter(orphans.iter().map(|(folder, ..)| folder.name().to_string()));
        let Some(Ok(queue)) = (!names.is_empty()).then(|| slurm::queue(&names)) else { return };
        for (folder, ..) in &orphans {
            if queue.get(folder.name()).is_none_or(|jobs| jobs.values().all(slurm::Element::has_ended)) {
                folder.remove();
            } else {
                let name = folder.name();
                _ = writeln!(
                    std::io::stderr(),
                    "warning: an earlier run's jobs go on; `scancel --name={name}` ends them"
                );
            }
        }
    }
}

/// Cancels a batch's jobs. Where that fails, the batch stays for the next run to pick up.
fn close(folder: &Folder) {
    match slurm::cancel(folder.name()) {
        Ok(()) => folder.remove(),
        Err(error) => {
            _ = writeln!(
                std::io::stderr(),
                "warning: the jobs named {} may go on, since {error}",
                folder.name()
            )
        }
    }
}
