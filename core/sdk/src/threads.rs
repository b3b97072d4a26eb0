//! Parallel work within the threads that the host lends.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Scope};

use crate::{Host, Result, export};

impl Host {
    /// Computes `work(0)` to `work(count - 1)` on as many threads as are free, and returns them in order.
    ///
    /// Calls may nest, and a thread that comes free joins in. Starting one costs some 50 µs, so an item should
    /// take longer than that. Of several errors, that of the first item is returned.
    pub fn map<T: Send>(self, count: usize, work: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
        let results = Mutex::new(Vec::with_capacity(count));
        let job = Job { host: self, count, next: AtomicUsize::new(0), work: &work, results: &results };
        thread::scope(|scope| job.run(scope));
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_unstable_by_key(|&(item, _)| item);
        results.into_iter().map(|(_, result)| result).collect()
    }
}

struct Job<'a, T> {
    host: Host,
    count: usize,
    next: AtomicUsize,
    work: &'a (dyn Fn(usize) -> Result<T> + Sync),
    results: &'a Mutex<Vec<(usize, Result<T>)>>,
}

impl<T: Send> Job<'_, T> {
    fn run<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        loop {
            let item = self.next.fetch_add(1, Relaxed);
            if item >= self.count {
                return;
            }
            if item + 1 < self.count {
                self.recruit(scope);
            }
            let result = self.host.proceed().and_then(|()| export::guard(|| (self.work)(item)));
            if result.is_err() {
                self.next.store(self.count, Relaxed);
            }
            self.results.lock().unwrap_or_else(PoisonError::into_inner).push((item, result));
        }
    }

    fn recruit<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let loan = self.host.take_threads(1);
        if loan.threads() > 0 {
            // Where the system refuses a thread, those that exist do the work.
            _ = thread::Builder::new().spawn_scoped(scope, move || {
                self.run(scope);
                drop(loan);
            });
        }
    }
}
