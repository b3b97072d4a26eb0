//! A worker process: it takes orders on standard input, and is the only place where plugins are loaded.

mod calls;
pub(crate) mod pool;
mod process;
pub(crate) mod protocol;
pub(crate) mod questions;
mod services;
mod state;

use std::io::{BufRead, Write};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};

use pozzolan_sdk::description::Role;
use pozzolan_sdk::protocol::RunRequest;
use pozzolan_sdk::{Parts, Recipe, Result, Value, bail, export};

pub use self::pool::Waker;
pub use self::protocol::ARGUMENT;
use self::protocol::{Held, Job, MARK, Order, Outcome, Report};
use self::state::{TaskState, Worker};
use crate::plugins::library::Embedded;
use crate::store::{Record, Shelf};

/// How long a cancelled task has to return before its process ends.
const GRACE: Duration = Duration::from_millis(300);

/// Serves orders until it is cancelled, or standard input closes because the host has died.
pub fn serve(embedded: &'static [Embedded]) {
    let mut orders = io::stdin().lock().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
    let Some(Order::Setup(setup)) = orders.next() else { return };
    let worker: &'static Worker = Box::leak(Box::new(Worker::new(setup, embedded)));
    let (sender, queue) = mpsc::channel();
    // The stack of a main thread, which is what libraries in C expect.
    let work = thread::Builder::new().name("task".into()).stack_size(8 << 20).spawn(move || {
        let host = services::table(worker);
        for order in queue {
            match order {
                Order::Describe(library) => report(&Report::Described(calls::describe(worker, &library))),
                Order::Plan(request) => report(&Report::Planned(calls::plan(worker, &request))),
                Order::Run(job) => report(&Report::Finished(run(worker, host, *job))),
                Order::Ask(question) => {
                    report(&Report::Answered(export::guard(|| questions::answer(worker, question))))
                }
                Order::Setup(_) | Order::Threads(_) | Order::Cancel => {}
            }
        }
        leave();
    });
    work.expect("a thread for the tasks");
    for order in orders {
        match order {
            Order::Threads(count) => worker.lend(count),
            Order::Cancel => {
                worker.cancel();
                drop(sender);
                thread::sleep(GRACE);
                break;
            }
            order => {
                worker.reset_threads();
                _ = sender.send(order);
            }
        }
    }
    leave();
}

/// Ends the process, and with it the programs that its plugins have started.
fn leave() -> ! {
    #[cfg(unix)]
    #[allow(unsafe_code)]
    // SAFETY: the calls take only numbers. There is a group with this process's id only if it leads one.
    unsafe {
        libc::signal(libc::SIGTERM, libc::SIG_IGN);
        libc::killpg(libc::getpid(), libc::SIGTERM);
    }
    std::process::exit(0)
}

fn report(report: &Report) {
    let line = format!("{MARK}{}\n", serde_json::to_string(report).expect("plain data"));
    // If the host is gone, standard input closes too.
    _ = io::stdout().write_all(line.as_bytes());
}

fn run(worker: &'static Worker, host: &'static pozzolan_sdk::abi::Host, mut job: Job) -> Outcome {
    let (started, key) = (Instant::now(), job.key);
    let mut _copy = None;
    if let Some((file, fingerprint)) = job.file.as_mut().filter(|_| job.copies_file)
        && let Some(copy) = fingerprint.copy(&file.path, &worker.store.shelf(Shelf::Staging))
        && let Ok(own) = crate::fingerprint::Fingerprint::of(&copy)
    {
        (file.path, *fingerprint, _copy) = (copy.to_path_buf(), own, Some(copy));
    }
    *worker.task() = TaskState::new(&job);
    let (name, kinds, mut computed) = (job.operator.clone(), job.outputs.clone(), false);
    let outputs = export::guard(|| {
        let values = compute(worker, host, job)?;
        if !values.iter().map(Value::kind).eq(kinds) {
            bail!("`{name}` returned other outputs than it describes");
        }
        computed = true;
        let took = started.elapsed();
        values.into_iter().map(|value| worker.store.write(value, took)).collect::<Result<Vec<_>>>()
    });
    let task = std::mem::take(&mut *worker.task());
    if worker.store.take_damage() {
        return Outcome::Damaged;
    }
    if let Some(name) = task.changed_file() {
        return Outcome::Changed(name);
    }
    let recorded = outputs.and_then(|outputs| {
        // A plugin may return early, and with less than its full result, once it is cancelled.
        if worker.is_cancelled() {
            bail!("cancelled");
        }
        let notices = task.notices.into_iter().collect();
        let record =
            Record { outputs, notices, reached: task.reached, seconds: started.elapsed().as_secs_f64() };
        worker.store.put(Shelf::Tasks, key, &record).map(|()| record)
    });
    match recorded {
        Ok(record) => Outcome::Done(record),
        // Somebody has deleted the cache under the task.
        Err(_) if computed && !worker.store.shelf(Shelf::Staging).exists() => Outcome::Damaged,
        Err(error) if computed => Outcome::Mishap(error.context("its result cannot be stored")),
        Err(error) => Outcome::Failed(error),
    }
}

fn compute(
    worker: &'static Worker,
    host: &'static pozzolan_sdk::abi::Host,
    job: Job,
) -> Result<Vec<Value<Parts>>> {
    let Job { operator, settings, seed, .. } = job;
    let mut earlier = std::mem::take(&mut *worker.models());
    earlier.retain(|digest, _| {
        job.inputs
            .values()
            .flatten()
            .any(|(_, held)| matches!(held, Held::Other(own) if own.digest == *digest))
    });
    let read = |held: &Held| {
        let Held::Other(stored) = held else { return held.read(&worker.store) };
        let value = earlier
            .get(&stored.digest)
            .map_or_else(|| held.read(&worker.store), |model| Ok(model.clone().into()))?;
        if let Value::Model(model) = &value {
            worker.models().insert(stored.digest, model.clone());
        }
        Ok(value)
    };
    let mut inputs = indexmap::IndexMap::new();
    for (port, values) in job.inputs {
        let mut read_values = Vec::new();
        for (_, held) in values {
            let mut value = read(&held)?;
            if job.traced.contains(&port) {
                value =
                    value.map_table(|parts| Ok(parts.whole()?.with_annotation(&held.origins()).into()))?;
            }
            read_values.push(value);
        }
        inputs.insert(port, read_values);
    }
    if job.role == Role::Operator {
        let file = job.file.map(|(file, _)| file);
        return calls::run(worker, host, &RunRequest { operator, settings, seed, inputs, file });
    }
    let mut recipe = Recipe { operator, settings, inputs: Default::default() };
    for (port, values) in inputs {
        let whole = values.into_iter().map(|value| value.map_table(Parts::whole));
        recipe.inputs.insert(port, whole.collect::<Result<_>>()?);
    }
    Ok(vec![if job.role == Role::Learner { Value::Learner(recipe) } else { Value::Optimizer(recipe) }])
}
