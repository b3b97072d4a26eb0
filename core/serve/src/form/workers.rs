//! These are the worker processes that answer for the form. None of them waits for a run.
//!
//! Predictions have one worker, and each action has another. So a slow action delays only itself. A process
//! starts with its first question.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pozzolan_worker::parent::QuestionClient;
use pozzolan_worker::protocol::Setup;

use crate::actions::OfferedAction;

/// A worker answers one question at a time.
pub struct Worker(Mutex<QuestionClient>);

impl Worker {
    fn new(setup: &Arc<Setup>) -> Self {
        Self(Mutex::new(QuestionClient::new(setup)))
    }

    pub fn lock(&self) -> MutexGuard<'_, QuestionClient> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Workers {
    setup: Arc<Setup>,
    for_predictions: Worker,
    by_action: Mutex<HashMap<String, Arc<Worker>>>,
}

impl Workers {
    pub fn new(setup: Arc<Setup>) -> Self {
        Self { for_predictions: Worker::new(&setup), by_action: Mutex::default(), setup }
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn for_predictions(&self) -> &Worker {
        &self.for_predictions
    }

    pub fn for_action(&self, offered: &OfferedAction) -> Arc<Worker> {
        let mut workers = self.by_action.lock().unwrap_or_else(PoisonError::into_inner);
        let name = offered.action.name.clone();
        workers.entry(name).or_insert_with(|| Arc::new(Worker::new(&self.setup))).clone()
    }
}
