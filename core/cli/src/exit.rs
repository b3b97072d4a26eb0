//! A command ends with an exit status, or with a failure whose kind decides the status.

use std::process::ExitCode;

use pozzolan_pipeline::Failure;

pub type CommandResult = Result<ExitCode, Failure>;

/// The pipeline or the command line has a mistake. Any other failure has the status 1.
const MISTAKE: u8 = 2;
/// Shells expect this status of a command that Ctrl-C has ended.
pub const INTERRUPTED: u8 = 130;

pub fn exit_status(failure: &Failure) -> ExitCode {
    if failure.is_mistake { MISTAKE.into() } else { ExitCode::FAILURE }
}
