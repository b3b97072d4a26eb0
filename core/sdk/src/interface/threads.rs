//! Parallel work within the threads that the host lends.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};

use super::host::Loan;
use crate::guard::guard;
use crate::{Error, Host, Result};

impl Host {
    /// Computes `work(0)` to `work(count - 1)` on as many threads as are free, and returns them in order.
    ///
    /// Calls may nest, and a thread that comes free joins in. Starting one costs some 50 µs, so an item
    /// should take longer than that. Of several errors, that of the first item is returned.
    pub fn map<T: Send>(self, count: usize, work: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
        map_items(self, count, &work)
    }
}

/// This is compiled once for each type of result, and not for each closure.
fn map_items<T: Send>(
    host: Host,
    count: usize,
    work: &(dyn Fn(usize) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let mut slots: Vec<Option<T>> = Vec::with_capacity(count);
    for _ in 0..count {
        slots.push(None);
    }
    let slots = Mutex::new(slots);
    run_items(host, count, &|item| {
        let result = work(item)?;
        lock(&slots)[item] = Some(result);
        Ok(())
    })?;
    let mut results = Vec::with_capacity(count);
    for slot in slots.into_inner().unwrap_or_else(PoisonError::into_inner) {
        results.push(slot.expect("no item has failed, so each has a result"));
    }
    Ok(results)
}

/// Calls `work` for each item, until one fails.
#[inline(never)]
fn run_items(host: Host, count: usize, work: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    let job = Job {
        host,
        count,
        work,
        next_item: AtomicUsize::new(0),
        loans: Mutex::default(),
        errors: Mutex::default(),
    };
    thread::scope(|scope| job.work_through_items(scope));
    let errors = job.errors.into_inner().unwrap_or_else(PoisonError::into_inner);
    // Items start in their order, so the first that fails is among these whatever the threads were.
    match errors.into_iter().min_by_key(|(item, _)| *item) {
        Some((_, error)) => Err(error),
        None => Ok(()),
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What the threads of one call share.
struct Job<'a> {
    host: Host,
    count: usize,
    work: &'a (dyn Fn(usize) -> Result<()> + Sync),
    next_item: AtomicUsize,
    /// There is one fewer than the threads at work. Whichever thread runs out of items gives one back, so the
    /// caller's thread is not kept idle while it waits for the others.
    loans: Mutex<Vec<Loan>>,
    /// Each item that has failed, with its error.
    errors: Mutex<Vec<(usize, Error)>>,
}

impl Job<'_> {
    fn work_through_items<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        loop {
            let item = self.next_item.fetch_add(1, Relaxed);
            if item >= self.count {
                self.give_back_a_thread();
                return;
            }
            if item + 1 < self.count {
                self.start_a_thread_if_free(scope);
            }
            let outcome = self.host.proceed().and_then(|()| guard(|| (self.work)(item)));
            if let Err(error) = outcome {
                // No further item is started.
                self.next_item.store(self.count, Relaxed);
                lock(&self.errors).push((item, error));
            }
        }
    }

    fn start_a_thread_if_free<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let loan = self.host.take_threads(1);
        if loan.threads() == 0 {
            return;
        }
        lock(&self.loans).push(loan);
        // Where the system refuses a thread, those that exist do the work.
        if thread::Builder::new().spawn_scoped(scope, move || self.work_through_items(scope)).is_err() {
            self.give_back_a_thread();
        }
    }

    fn give_back_a_thread(&self) {
        lock(&self.loans).pop();
    }
}
