//! `pozzolan run` runs a study once and publishes it. Its exit status says how the run ended.

use std::process::ExitCode;

use pozzolan_publish::{Audience, Conclusion, Outcome, Publisher};
use pozzolan_run::{Event, Listener};
use pozzolan_sdk::Error;

use crate::exit::{CommandResult, INTERRUPTED, exit_status};
use crate::flags::{Global, RequestFlags, StudyFlags};
use crate::interrupt::stop_on_interrupt;
use crate::progress::Console;
use crate::{listing, terminal};

/// Run what is out of date, and write the results and the report
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    study: StudyFlags,
    #[command(flatten)]
    request: RequestFlags,
}

impl Run {
    pub fn run(self, global: &Global) -> CommandResult {
        let mut runner = self.study.open_to_run(global)?;
        let mut display = RunDisplay {
            console: Console::for_run(global.json),
            json: global.json,
            status: ExitCode::FAILURE,
        };
        stop_on_interrupt(&runner);
        let mut publisher = Publisher::new(&runner.study, &mut display);
        runner.run(&self.request.request(), &mut publisher);
        Ok(display.status)
    }
}

/// Shows one run on the terminal.
struct RunDisplay {
    console: Console,
    json: bool,
    /// The command is to end with this status.
    status: ExitCode,
}

impl Listener for RunDisplay {
    fn on_event(&mut self, event: &Event) {
        self.console.on_event(event);
    }
}

impl Audience for RunDisplay {
    fn on_conclusion(&mut self, Conclusion { outcome, out_of_date, .. }: &Conclusion) {
        self.console.clear();
        self.status = match outcome {
            Outcome::Published(published) => {
                if !self.json {
                    for scores in &published.record.scores {
                        listing::print_scores(scores);
                    }
                }
                self.console.finish(published);
                if published.record.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
            }
            Outcome::Failed(failure) => {
                terminal::print_failure(failure, out_of_date.as_ref(), self.json);
                exit_status(failure)
            }
            Outcome::Stopped => {
                let failure = Error::new("interrupted; the tasks that had finished are kept").into();
                terminal::print_failure(&failure, out_of_date.as_ref(), self.json);
                INTERRUPTED.into()
            }
        };
    }
}
