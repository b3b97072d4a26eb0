//! `pozzolan run`.

use std::process::{self, ExitCode};

use pozzolan_engine::Study;
use pozzolan_sdk::Error;

use crate::Outcome;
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
    pub fn run(self, global: &Global) -> Outcome {
        let mut study = self.study.open_to_run(global)?;
        let mut console = Console::for_run(global.json);
        stop_on_interrupt(&study);
        let run = study.run(&self.request.request(), &mut |event| console.observe(event));
        console.clear();
        let published = match run {
            Ok(Some(published)) => published,
            Ok(None) => {
                let failure = Error::new("interrupted; the tasks that had finished are kept").into();
                terminal::failure(&failure, study.out_of_date().as_ref(), global.json);
                return Ok(INTERRUPTED.into());
            }
            Err(failure) => {
                terminal::failure(&failure, study.out_of_date().as_ref(), global.json);
                return Ok(crate::exit_status(&failure));
            }
        };
        published.record.scores.iter().filter(|_| !global.json).for_each(terminal::scores);
        console.finish(&published);
        Ok(if published.record.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Lets Ctrl-C end the workers and cancel the cluster's jobs, but does not wait for that without end.
pub fn stop_on_interrupt(study: &Study) {
    let (waker, patience) = (study.waker(), study.time_to_stop());
    _ = ctrlc::set_handler(move || {
        waker.stop();
        std::thread::sleep(patience);
        process::exit(INTERRUPTED.into());
    });
}
