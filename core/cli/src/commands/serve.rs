//! `pozzolan serve`.

use std::net::IpAddr;

use pozzolan_engine::Listen;

use super::watch::WatchFlags;
use crate::Outcome;
use crate::flags::Global;

/// Watch, and serve a live page with the results and a form to try a mix
#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    watch: WatchFlags,
    #[command(flatten)]
    page: PageFlags,
}

#[derive(clap::Args)]
pub struct PageFlags {
    /// The page's port; 0 takes any that is free [default: 8750, or the next that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long, value_name = "IP")]
    address: Option<IpAddr>,
    /// A name by which visitors call this machine
    #[arg(long, value_name = "NAME")]
    host_name: Vec<String>,
}

impl PageFlags {
    pub fn listen(self) -> Listen {
        let token = std::env::var_os("POZZOLAN_TOKEN").map(|token| token.to_string_lossy().into_owned());
        let address = self.address.unwrap_or([127, 0, 0, 1].into());
        Listen { address, port: self.port, host_names: self.host_name, token }
    }
}

impl Serve {
    pub fn run(self, global: &Global) -> Outcome {
        self.watch.run(Some(self.page.listen()), global)
    }
}
