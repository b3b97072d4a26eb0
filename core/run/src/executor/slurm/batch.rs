//! The host's care for one batch: taking its results, seeing that it has jobs, and starting again what a job has lost.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::time::{Duration, Instant};

use pozzolan_sdk::{Error, names};

use super::folder::{Ending, Folder, Manifest};
use super::slurm::{self, Element, Elements};
use super::{LATENESS, Surroundings};
use crate::Digest;
use crate::store::Shelf;
use crate::worker::pool::News;
use crate::worker::protocol::{Outcome, Progress};

/// How often a task is started before the loss of its job is reported, and likewise jobs that take no task.
const MOST_TRIES: usize = 3;
/// The reasons to be queued that are no cause for concern.
const USUAL: [&str; 5] = ["None", "Priority", "Resources", "BeginTime", "JobArrayTaskLimit"];

#[derive(Default)]
struct Task {
    /// The job that has claimed it, and since when that is known.
    owner: Option<String>,
    claimed: Option<Instant>,
    /// How many of the files that it reads the host has been told of.
    files: usize,
    /// Since when a file that is due has been missing: its result, or a value that this names.
    awaited: Option<Instant>,
    losses: usize,
}

pub struct Batch {
    pub folder: Folder,
    pub manifest: Manifest,
    _lock: File,
    /// Those that are still wanted, by number.
    tasks: BTreeMap<usize, Task>,
    /// The jobs that have ended a task, and so may have had less time for the next.
    shared: HashSet<String>,
    elements: Elements,
    /// Whether the queue has to be looked at before more jobs are submitted.
    is_unsure: bool,
    /// An answer to an earlier question than this may lack jobs.
    submitted: Instant,
    /// The submissions since a task was last taken, and when the first of them was.
    barren: Option<(usize, Instant)>,
    told: BTreeSet<String>,
}

impl Batch {
    /// One that `is_adopted` may have jobs already, from a host that has died.
    pub fn new(folder: Folder, manifest: Manifest, lock: File, wanted: Vec<usize>, is_adopted: bool) -> Self {
        let tasks = wanted.into_iter().map(|task| (task, Task::default())).collect();
        let (shared, elements, barren, told) = Default::default();
        Self {
            folder,
            manifest,
            _lock: lock,
            tasks,
            shared,
            elements,
            is_unsure: is_adopted,
            submitted: Instant::now(),
            barren,
            told,
        }
    }

    pub fn is_over(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Whether any job may have come of it.
    pub fn has_jobs(&self) -> bool {
        self.is_unsure || !self.elements.is_empty()
    }

    pub fn live_jobs(&self) -> usize {
        self.elements.values().filter(|element| !element.has_ended()).count()
    }

    pub fn withdraw(&mut self, keys: &HashSet<Digest>) {
        let withdrawn = self.tasks.extract_if(.., |task, _| keys.contains(&self.manifest.keys[*task]));
        withdrawn.for_each(|(task, _)| self.folder.withdraw(task));
    }

    fn finish(&mut self, task: usize, outcome: Outcome, around: &Surroundings) {
        self.tasks.remove(&task);
        (around.tell)(News::Finished(self.manifest.keys[task], outcome));
    }

    fn say(&self, text: &str, around: &Surroundings) {
        (around.tell)(News::Printed(format!("{}: {text}", self.manifest.node)));
    }

    /// Reads the claims and the results.
    pub fn collect(&mut self, around: &Surroundings) {
        let listing = self.folder.list();
        for number in Vec::from_iter(self.tasks.keys().copied()) {
            let Some(task) = self.tasks.get_mut(&number) else { continue };
            if listing.claimed.contains(&number) && task.owner.as_ref().is_none_or(String::is_empty) {
                (task.owner, task.claimed, self.barren) =
                    (Some(self.folder.owner(number)), Some(Instant::now()), None);
            }
            let Some(Ending { mut outcome, printed, files }) =
                listing.ended.contains(&number).then(|| self.folder.ending(number)).flatten()
            else {
                continue;
            };
            self.shared.insert(task.owner.get_or_insert_default().clone());
            if let Outcome::Done(record) = &outcome {
                if record.outputs.iter().all(|stored| around.store.has(stored)) {
                    // The job's own copy may not show here yet.
                    _ = around.store.put(Shelf::Tasks, self.manifest.keys[number], record);
                } else if task.awaited.get_or_insert_with(Instant::now).elapsed() < LATENESS {
                    continue;
                } else {
                    outcome = Outcome::Damaged;
                }
            }
            printed.into_iter().for_each(|line| (around.tell)(News::Printed(line)));
            self.finish(number, outcome, around);
            files.into_iter().for_each(|(name, digest)| {
                (around.tell)(News::Reached(self.manifest.keys[number], name, digest))
            });
        }
    }

    /// Takes in the queue as it was at some moment after it was `asked` for.
    pub fn review(&mut self, elements: Elements, asked: Instant, around: &Surroundings) {
        if asked < self.submitted {
            return;
        }
        (self.elements, self.is_unsure) = (elements, false);
        let ended = self.folder.list().ended;
        for number in Vec::from_iter(self.tasks.keys().copied().filter(|number| !ended.contains(number))) {
            self.review_task(number, asked, around);
        }
        let queued: Vec<&Element> = self.elements.values().filter(|element| element.is_queued()).collect();
        for Element { reason, .. } in &queued {
            if !USUAL.contains(&reason.as_str()) && self.told.insert(reason.clone()) {
                self.say(&format!("Slurm keeps jobs waiting: {reason}"), around);
            }
        }
        let label = format!("jobs: {} running, {} queued", self.live_jobs() - queued.len(), queued.len());
        if let Some(first) = self.tasks.keys().next() {
            (around.tell)(News::Progress(self.manifest.keys[*first], Progress { done: 0, total: 1, label }));
        }
    }

    fn review_task(&mut self, number: usize, asked: Instant, around: &Surroundings) {
        let Some(task) = self.tasks.get_mut(&number) else { return };
        let Some(job) = task.owner.clone().filter(|_| task.claimed <= Some(asked)) else { return };
        for (name, digest) in self.folder.files(number).into_iter().skip(task.files) {
            task.files += 1;
            (around.tell)(News::Reached(self.manifest.keys[number], name, digest));
        }
        let element = self.elements.get(&job);
        // The likelier it is that the job did write a result, the longer that is waited for.
        let patience = match element {
            Some(element) if element.is_queued() => Duration::ZERO,
            Some(element) if !element.has_ended() => return task.awaited = None,
            Some(element) if element.state == "COMPLETED" => LATENESS,
            Some(_) => LATENESS / 30,
            None => LATENESS / 3,
        };
        if task.awaited.get_or_insert_with(Instant::now).elapsed() < patience {
            return;
        }
        let is_requeued = element.is_some_and(Element::is_queued);
        *task = Task { losses: task.losses + usize::from(!is_requeued), ..Task::default() };
        let fate = match element {
            Some(_) if is_requeued => format!("job {job} was requeued"),
            Some(element) => format!("job {job} ended as {}", element.state),
            None => format!("job {job} has vanished"),
        };
        let fate = self.folder.last_words(&job).iter().fold(fate, |fate, words| format!("{fate} ({words})"));
        let outcome = match element.and_then(Element::lacked).filter(|_| !self.shared.contains(&job)) {
            Some(lacked) => Outcome::Failed(
                Error::new(fate).help(format!("give the node more `{lacked}` under `resources`")),
            ),
            None if task.losses >= MOST_TRIES => {
                Outcome::Mishap(Error::new(format!("it was started {MOST_TRIES} times, and {fate}")))
            }
            None => {
                self.folder.release(number);
                return self.say(&format!("{fate}, so its task runs again"), around);
            }
        };
        self.finish(number, outcome, around);
    }

    /// Submits jobs if there are free tasks, and no job that would take them.
    pub fn top_up(&mut self, around: &Surroundings) {
        let free = Vec::from_iter(
            self.tasks.iter().filter(|(_, task)| task.owner.is_none()).map(|(number, _)| *number),
        );
        let owners: HashSet<&String> = self.tasks.values().filter_map(|task| task.owner.as_ref()).collect();
        // Slurm holds a requeued job back for two minutes.
        let is_spare = |(id, job): (&String, &Element)| {
            !job.has_ended() && job.state != "COMPLETING" && job.reason != "BeginTime" && !owners.contains(id)
        };
        if free.is_empty() || self.is_unsure || self.elements.iter().any(is_spare) {
            return;
        }
        let (tries, since) = self.barren.unwrap_or((0, Instant::now()));
        let error = if tries < MOST_TRIES {
            (self.barren, self.is_unsure) = (Some((tries + 1, since)), true);
            let answer = slurm::submit(&self.folder, &around.binary, &self.manifest, free.len());
            self.submitted = Instant::now();
            match answer {
                Ok((id, size)) => {
                    let queued = Element { state: "PENDING".into(), reason: "None".into() };
                    self.elements.extend((0..size).map(|index| (format!("{id}_{index}"), queued.clone())));
                    return self
                        .say(&format!("Slurm job {id} for {}", names::count(free.len(), "task")), around);
                }
                // The cause may be the jobs that we have there already.
                Err(_) if self.live_jobs() > 0 => return self.barren = None,
                Err(error) if slurm::is_full(&error) => {
                    if self.told.insert(error.to_string()) {
                        self.say(&format!("waiting for room in the queue, since {error}"), around);
                    }
                    return self.barren = None;
                }
                Err(error) => {
                    self.is_unsure = false;
                    if tries + 1 < MOST_TRIES {
                        return;
                    }
                    error
                }
            }
        } else if self.live_jobs() > 0
            || (since.elapsed() < LATENESS && self.elements.values().any(|job| job.state == "COMPLETED"))
        {
            return;
        } else {
            let words = self.elements.iter().max_by_key(|(id, _)| *id).map(|(id, job)| {
                format!(
                    ": {id} ended as {} ({})",
                    job.state,
                    self.folder.last_words(id).unwrap_or("it left no log".into())
                )
            });
            Error::new(format!(
                "{MOST_TRIES} times, Slurm's jobs ended before they took the task{}",
                words.unwrap_or_default()
            ))
            .help(format!("every node must see {} and the cache", around.binary.display()))
        };
        free.into_iter().for_each(|task| self.finish(task, Outcome::Mishap(error.clone()), around));
    }
}
