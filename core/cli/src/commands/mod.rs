//! One command a file.

mod check;
mod new;
mod operators;
mod predict;
mod run;
mod schema;
mod show;

use crate::Outcome;
use crate::flags::Global;

#[derive(clap::Subcommand)]
pub enum Command {
    New(new::New),
    Run(run::Run),
    Check(check::Check),
    Show(show::Show),
    Predict(predict::Predict),
    Operators(operators::Operators),
    Schema(schema::Schema),
}

impl Command {
    pub fn run(self, global: &Global) -> Outcome {
        match self {
            Self::New(command) => command.run(global),
            Self::Run(command) => command.run(global),
            Self::Check(command) => command.run(global),
            Self::Show(command) => command.run(global),
            Self::Predict(command) => command.run(global),
            Self::Operators(command) => command.run(global),
            Self::Schema(command) => command.run(global),
        }
    }
}
