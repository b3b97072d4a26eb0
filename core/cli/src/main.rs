//! This is the `pozzolan` command. The same binary also serves as a worker, and as a job on a cluster.

mod actions;
mod commands;
mod copying;
mod embedded;
mod exit;
mod flags;
mod inline;
mod interrupt;
mod listing;
mod manual;
mod moves;
mod progress;
mod terminal;
mod trust;

use std::process::ExitCode;

use clap::Parser;
// Linking this crate is what makes it the allocator.
use pozzolan_allocator as _;
use pozzolan_run::{JOB_ARGUMENT, work_as_job};
use pozzolan_worker::protocol::WORKER_ARGUMENT;

use self::commands::Arguments;

fn main() -> ExitCode {
    // Pozzolan starts workers and jobs itself. Their arguments are not commands, and so stay out of the help.
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if arguments.first().is_some_and(|argument| argument == WORKER_ARGUMENT) {
        pozzolan_worker::child::serve(embedded::PLUGINS);
    }
    if let [argument, folder, setup] = arguments.as_slice()
        && argument == JOB_ARGUMENT
    {
        if let Err(error) = work_as_job(folder.as_ref(), &setup.to_string_lossy()) {
            terminal::tell(error);
            return ExitCode::FAILURE;
        }
        return ExitCode::SUCCESS;
    }
    let Arguments { command, global } = Arguments::parse();
    command.run(&global).unwrap_or_else(|failure| {
        terminal::print_failure(&failure, None, global.json);
        exit::exit_status(&failure)
    })
}
