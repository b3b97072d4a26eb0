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
        let (mut study, mut console) = (self.study.open(global)?, Console::for_run(global.json));
        stop_on_interrupt(&study);
        let published = study.run(&self.request.request(), &mut |event| console.observe(event));
        console.clear();
        let Some(published) = published? else {
            terminal::failure(
                &Error::new("interrupted; the tasks that had finished are kept").into(),
                global.json,
            );
            return Ok(INTERRUPTED.into());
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
