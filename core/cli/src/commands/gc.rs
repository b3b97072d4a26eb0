//! `pozzolan gc` removes from the cache what the current results do not need.

use std::process::ExitCode;
use std::time::Duration;

use bytesize::ByteSize;
use pozzolan_sdk::names;
use pozzolan_store::gc::{Collected, Limits};

use crate::exit::CommandResult;
use crate::flags::{Global, StudyFlags};
use crate::terminal::{event, say, tell};

/// Free space in the cache. What the current results need, and the records of runs, always stay
#[derive(clap::Args)]
pub struct Gc {
    #[command(flatten)]
    study: StudyFlags,
    /// Keep what was used most recently, up to this size, such as 5GB
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
    /// Remove only what has not been used for this long, such as 30d
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    older_than: Option<Duration>,
    /// Say what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

impl Gc {
    pub fn run(self, global: &Global) -> CommandResult {
        let limits =
            Limits { size: self.max_size.map(|size| size.0), age: self.older_than, dry_run: self.dry_run };
        let collected =
            self.study.open(global)?.collect_garbage(limits, || tell("Waiting for a run to end…"))?;
        if global.json {
            event("gc", &collected);
        } else {
            say(summary(&collected, self.dry_run));
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn summary(collected: &Collected, is_dry_run: bool) -> String {
    let size = |bytes| ByteSize(bytes).display().si();
    let verb = if is_dry_run { "Would remove" } else { "Removed" };
    let files = names::count(collected.files_removed, "file");
    let removed = size(collected.bytes_removed);
    let kept = size(collected.bytes_kept);
    let needed = size(collected.bytes_needed);
    format!("{verb} {files} ({removed}). The cache keeps {kept}, of which the current results need {needed}.")
}
