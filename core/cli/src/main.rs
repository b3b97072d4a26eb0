//! The `pozzolan` command.

mod commands;
mod copying;
mod flags;
mod listing;
mod manual;
mod moves;
mod terminal;
mod trust;

use std::process::ExitCode;

use clap::Parser;
use pozzolan_allocator as _;
use pozzolan_engine::plugins::library::Embedded;
use pozzolan_engine::{Failure, cluster, worker};

use self::commands::Command;

static PLUGINS: &[Embedded] = &pozzolan_embed::plugins!(
    charts, classical, concrete, design, dic, explainers, images, modelling, neural, optimizers, python,
    tables, trees, vision
);

/// A data-flow workbench for concrete and structural labs.
#[derive(Parser)]
#[command(name = "pozzolan", version, after_help = "Start with: pozzolan new study && pozzolan run study")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: flags::Global,
}

/// The status with which a command ends, unless it is a [`Failure`].
type Outcome = Result<ExitCode, Failure>;

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == worker::ARGUMENT) {
        worker::serve(PLUGINS);
        return ExitCode::SUCCESS;
    }
    if let [_, argument, folder, setup] = &Vec::from_iter(std::env::args_os())[..]
        && argument == cluster::ARGUMENT
    {
        return cluster::work(folder.as_ref(), &setup.to_string_lossy()).map_or_else(
            |error| {
                terminal::tell(error);
                ExitCode::FAILURE
            },
            |()| ExitCode::SUCCESS,
        );
    }
    let Arguments { command, global } = Arguments::parse();
    command.run(&global).unwrap_or_else(|failure| {
        terminal::failure(&failure, None, global.json);
        exit_status(&failure)
    })
}

fn exit_status(failure: &Failure) -> ExitCode {
    ExitCode::from(if failure.is_mistake { 2 } else { 1 })
}
