//! A client keeps one worker for orders that take little time, and waits for the reply to each.
//!
//! The worker is started when it is first needed, and again after it has crashed or hung.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use pozzolan_sdk::{Result, bail};

use super::process::{Process, ProcessEvent, Reaper};
use crate::protocol::{Order, Reply, Report, Setup};

/// A plugin that takes longer than this over a description, a plan or a question is taken to hang.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Client {
    setup: Arc<Setup>,
    connection: Option<Connection>,
    printed: Vec<String>,
    reaper: Reaper,
}

struct Connection {
    process: Process,
    events: Receiver<ProcessEvent>,
}

impl Client {
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// A worker that has another setup is replaced.
    pub fn configure(&mut self, setup: &Arc<Setup>) {
        if *setup != self.setup {
            self.setup = setup.clone();
            self.disconnect();
        }
    }

    /// Takes the lines that plugins have printed since the last call.
    pub fn take_printed(&mut self) -> Vec<String> {
        std::mem::take(&mut self.printed)
    }

    pub fn ask(&mut self, order: &Order) -> Result<Reply> {
        let connection = self.send(order)?;
        let deadline = Instant::now() + LONGEST_WAIT;
        // A plugin that prints without pause must time out too.
        while let Some(time_left) = deadline.checked_duration_since(Instant::now()) {
            match connection.events.recv_timeout(time_left) {
                Ok(ProcessEvent::Printed(line)) => self.printed.push(line),
                Ok(ProcessEvent::Report(report)) => {
                    if let Report::Reply(reply) = *report {
                        self.connection = Some(connection);
                        return Ok(reply);
                    }
                }
                Ok(ProcessEvent::Closed) | Err(RecvTimeoutError::Disconnected) => {
                    bail!("the plugin crashed ({})", connection.process.end());
                }
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        self.reaper.dismiss(connection.process);
        bail!("the plugin gave no answer in {} s", LONGEST_WAIT.as_secs())
    }

    fn send(&mut self, order: &Order) -> Result<Connection> {
        if let Some(mut connection) = self.connection.take() {
            if connection.process.send(order).is_ok() {
                return Ok(connection);
            }
            // The worker was killed while it was idle.
            self.reaper.dismiss(connection.process);
        }
        let (sender, events) = mpsc::channel();
        let process = Process::start(self.setup.clone(), order, move |event| {
            // Nobody listens to a worker that has been dismissed.
            sender.send(event).ok();
        })?;
        Ok(Connection { process, events })
    }

    fn disconnect(&mut self) {
        if let Some(connection) = self.connection.take() {
            self.reaper.dismiss(connection.process);
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.disconnect();
    }
}
