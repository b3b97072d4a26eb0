//! Other threads steer a run through this handle: Ctrl-C stops it, and the live page changes its parameters.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};

use crate::executor::Waker;

#[derive(Clone)]
pub struct RunControl(Arc<Shared>);

struct Shared {
    /// The run is usually waiting for its executor, and must be woken to see a change here.
    waker: Waker,
    is_stopped: AtomicBool,
    wants_restart: AtomicBool,
    assignments: Mutex<Vec<String>>,
}

impl RunControl {
    pub(crate) fn new(waker: Waker) -> Self {
        Self(Arc::new(Shared {
            waker,
            is_stopped: AtomicBool::new(false),
            wants_restart: AtomicBool::new(false),
            assignments: Mutex::default(),
        }))
    }

    /// Ends the run or the watch.
    pub fn stop(&self) {
        self.0.is_stopped.store(true, SeqCst);
        self.wake();
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.0.is_stopped.load(SeqCst)
    }

    /// Has a watch run again at once, even if it is in the middle of a run.
    pub fn restart(&self) {
        self.0.wants_restart.store(true, SeqCst);
        self.wake();
    }

    /// Whether [`restart`](Self::restart) has been called since the pipeline was last read.
    pub fn wants_restart(&self) -> bool {
        self.0.wants_restart.load(SeqCst)
    }

    pub(crate) fn clear_restart(&self) {
        self.0.wants_restart.store(false, SeqCst);
    }

    /// Sets parameters as `name=value`, for whenever the pipeline is next read. They come after `--set`.
    pub fn set_assignments(&self, assignments: Vec<String>) {
        *self.0.assignments.lock().unwrap_or_else(PoisonError::into_inner) = assignments;
    }

    pub(crate) fn assignments(&self) -> Vec<String> {
        self.0.assignments.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn wake(&self) {
        self.0.waker.wake();
    }
}
