//! This is the worker process itself, and the only place where plugins are loaded.
//!
//! The main thread only reads orders, so it hears of a cancellation or of the host's death at once, even
//! while a plugin hangs. A second thread does the work.

mod calls;
mod channel;
mod exit;
mod loading;
mod questions;
mod services;
mod state;
mod task;

use std::sync::mpsc::{self, Receiver};
use std::thread;

use pozzolan_sdk::export::guard;

use self::state::Worker;
use crate::frame;
use crate::plugins::Embedded;
use crate::protocol::{Order, Reply, Report, TIME_TO_CANCEL, TaskReport};

/// Libraries in C expect the stack of a main thread, which usually has this size.
const WORK_STACK_BYTES: usize = 8 << 20;

/// Serves orders until the worker is cancelled, or its channel closes because the host has died.
pub fn serve(embedded: &'static [Embedded]) -> ! {
    let (mut orders, reporter) =
        channel::take_over().expect("the pipes that the host has given to the worker");
    let Ok(Order::Setup(setup)) = frame::read(&mut orders) else { exit::leave() };
    let worker = services::install(Worker::new(setup, embedded, reporter));

    let (work_sender, work_queue) = mpsc::channel();
    thread::Builder::new()
        .name("task".into())
        .stack_size(WORK_STACK_BYTES)
        .spawn(move || work(worker, work_queue))
        .expect("a thread for the tasks");

    while let Ok(order) = frame::read(&mut orders) {
        match order {
            Order::LendThreads(count) => worker.add_spare_threads(count),
            Order::Cancel => {
                worker.cancel();
                // The other thread ends the process as soon as it has nothing left to do.
                drop(work_sender);
                thread::sleep(TIME_TO_CANCEL);
                break;
            }
            order => {
                // Every piece of work starts with one thread.
                worker.clear_spare_threads();
                work_sender.send(order).ok();
            }
        }
    }
    exit::leave()
}

fn work(worker: &'static Worker, orders: Receiver<Order>) {
    let host = services::table();
    let reply = |answer| Report::Reply(worker.take_unpacking_failure().map_or(answer, Reply::CannotUnpack));
    for order in orders {
        let report = match order {
            Order::Describe(library) => reply(Reply::Described(calls::describe(worker, &library))),
            Order::Plan(request) => reply(Reply::Planned(calls::plan(worker, &request))),
            Order::Ask(question) => reply(Reply::Answered(guard(|| questions::answer(worker, question)))),
            Order::Run(request) => Report::Task(TaskReport::Finished(task::run(worker, host, *request))),
            Order::Setup(_) | Order::LendThreads(_) | Order::Cancel => continue,
        };
        worker.reporter.send(&report);
    }
    exit::leave()
}
