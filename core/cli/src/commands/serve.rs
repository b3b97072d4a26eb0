//! `pozzolan serve` is short for `pozzolan watch --serve`.

use super::watch::WatchFlags;
use crate::exit::CommandResult;
use crate::flags::{Global, PageFlags};

/// Watch, and serve a live page with the results and a form to try a mix
#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    watch: WatchFlags,
    #[command(flatten)]
    page: PageFlags,
}

impl Serve {
    pub fn run(self, global: &Global) -> CommandResult {
        self.watch.run(Some(self.page.listen()), global)
    }
}
