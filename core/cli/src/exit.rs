//! A command ends with an exit status, or with a failure whose kind decides the status.

use std::process::ExitCode;

use pozzolan_pipeline::Failure;

pub type CommandResult = Result<ExitCode, Failure>;

pub fn exit_status(failure: &Failure) -> ExitCode {
    ExitCode::from(if failure.is_mistake { 2 } else { 1 })
}
