//! Lists the commands, each of which has a file. The doc comment on a command's struct is its help text.

mod check;
mod completions;
mod diff;
mod gc;
mod graph;
mod inspect;
mod new;
mod operators;
mod plugin;
mod predict;
mod run;
mod schema;
mod serve;
mod share;
mod show;
mod status;
mod watch;

use clap::{CommandFactory, Parser};

use crate::exit::CommandResult;
use crate::flags::Global;

/// A data-flow workbench for concrete and structural labs.
#[derive(Parser)]
#[command(
    name = "pozzolan",
    version,
    after_help = "Start with: pozzolan new study --data YOUR_SHEET, and then: pozzolan run study"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(clap::Subcommand)]
pub enum Command {
    New(new::New),
    Run(run::Run),
    Watch(watch::Watch),
    Serve(serve::Serve),
    Check(check::Check),
    Status(status::Status),
    Diff(diff::Diff),
    Graph(graph::Graph),
    Show(show::Show),
    Inspect(inspect::Inspect),
    Predict(predict::Predict),
    Share(share::Share),
    Operators(operators::Operators),
    #[command(subcommand)]
    Plugin(plugin::Plugin),
    Schema(schema::Schema),
    Gc(gc::Gc),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, global: &Global) -> CommandResult {
        match self {
            Self::New(command) => command.run(global),
            Self::Run(command) => command.run(global),
            Self::Watch(command) => command.run(global),
            Self::Serve(command) => command.run(global),
            Self::Check(command) => command.run(global),
            Self::Status(command) => command.run(global),
            Self::Diff(command) => command.run(global),
            Self::Graph(command) => command.run(global),
            Self::Show(command) => command.run(global),
            Self::Inspect(command) => command.run(global),
            Self::Predict(command) => command.run(global),
            Self::Share(command) => command.run(global),
            Self::Operators(command) => command.run(global),
            Self::Plugin(command) => command.run(global),
            Self::Schema(command) => command.run(global),
            Self::Gc(command) => command.run(global),
            Self::Completions(command) => command.run(Arguments::command()),
        }
    }
}
