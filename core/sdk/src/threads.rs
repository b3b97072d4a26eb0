//! Parallel work within the threads that the host lends.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Scope};

use crate::host::Loan;
use crate::{Host, Result, export};

impl Host {
    /// Computes `work(0)` to `work(count - 1)` on as many threads as are free, and returns them in order.
    ///
    /// Calls may nest, and a thread that comes free joins in. Starting one costs some 50 µs, so an item should
    /// take longer than that. Of several errors, that of the first item is returned.
    pub fn map<T: Send>(self, count: usize, work: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
        let results = Mutex::new(Vec::with_capacity(count));
        let (next, loans) = Default::default();
        let job = Job { host: self, count, next, loans, work: &work, results: &results };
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
    /// One fewer than the threads at work. Whichever runs out of items gives one back, so the caller's thread is not
    /// kept idle while it waits for the others.
    loans: Mutex<Vec<Loan>>,
    work: &'a (dyn Fn(usize) -> Result<T> + Sync),
    results: &'a Mutex<Vec<(usize, Result<T>)>>,
}

impl<T: Send> Job<'_, T> {
    fn run<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        loop {
            let item = self.next.fetch_add(1, Relaxed);
            if item >= self.count {
                return self.give_back();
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
            self.loans.lock().unwrap_or_else(PoisonError::into_inner).push(loan);
            // Where the system refuses a thread, those that exist do the work.
            if thread::Builder::new().spawn_scoped(scope, move || self.run(scope)).is_err() {
                self.give_back();
            }
        }
    }

    fn give_back(&self) {
        self.loans.lock().unwrap_or_else(PoisonError::into_inner).pop();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::time::Duration;

    use crate::testing::host::lending;

    #[test]
    fn a_caller_that_only_waits_leaves_its_thread_to_the_others() {
        let (host, both) = (lending(1), Barrier::new(2));
        let is_lent = |_| {
            std::thread::sleep(Duration::from_millis(1));
            host.take_threads(1).threads() == 1
        };
        let found = host.map(2, |item| {
            both.wait();
            Ok(item == 0 || (0..30_000).any(is_lent))
        });
        assert_eq!(found.unwrap(), [true, true]);
        assert_eq!(host.take_threads(5).threads(), 1);
    }
}
