//! Handles Ctrl-C during a run or a watch.

use std::{process, thread};

use pozzolan_run::Runner;

use crate::exit::INTERRUPTED;

/// Lets Ctrl-C end the workers and cancel the cluster's jobs, but does not wait for that without end.
pub fn stop_on_interrupt(runner: &Runner) {
    let control = runner.control();
    let time_to_stop = runner.time_to_stop();
    let stop = move || {
        control.stop();
        thread::sleep(time_to_stop);
        process::exit(INTERRUPTED.into());
    };
    // Where no handler can be set, Ctrl-C still ends the command, only less gently.
    ctrlc::set_handler(stop).ok();
}
