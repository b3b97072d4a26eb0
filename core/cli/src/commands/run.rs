//! `pozzolan run`.

use std::process::{self, ExitCode};

use pozzolan_publish::{Audience, Conclusion, Outcome, Publisher};
use pozzolan_run::{Event, Listener, Runner};
use pozzolan_sdk::Error;

use crate::exit::{CommandResult, exit_status};
use crate::flags::{Global, RequestFlags, StudyFlags};
use crate::terminal::{self, Console};

/// What shells expect of a command that Ctrl-C has ended.
const INTERRUPTED: u8 = 130;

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
                        terminal::scores(scores);
                    }
                }
                self.console.finish(published);
                if published.record.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
            }
            Outcome::Failed(failure) => {
                terminal::failure(failure, out_of_date.as_ref(), self.json);
                exit_status(failure)
            }
            Outcome::Stopped => {
                let failure = Error::new("interrupted; the tasks that had finished are kept").into();
                terminal::failure(&failure, out_of_date.as_ref(), self.json);
                INTERRUPTED.into()
            }
        };
    }
}

/// Lets Ctrl-C end the workers and cancel the cluster's jobs, but does not wait for that without end.
pub fn stop_on_interrupt(runner: &Runner) {
    let control = runner.control();
    let patience = runner.time_to_stop();
    _ = ctrlc::set_handler(move || {
        control.stop();
        std::thread::sleep(patience);
        process::exit(INTERRUPTED.into());
    });
}
