//! The user chooses where the page is served, and to whom. This opens that port.

use std::net::{IpAddr, SocketAddr, TcpListener};
use std::ops::Range;

use pozzolan_sdk::{Error, Result};

/// Where nobody has chosen a port, the first free one of these is taken.
const DEFAULT_PORTS: Range<u16> = 8750..8770;

/// Where the page is served, and to whom.
pub struct Listen {
    pub address: IpAddr,
    pub port: Option<u16>,
    /// These are the names by which this machine is called, beside its address.
    pub host_names: Vec<String>,
    /// A random token is made where this is `None`.
    pub token: Option<String>,
}

impl Listen {
    pub(crate) fn bind(&self) -> Result<TcpListener> {
        let on_port = |port| SocketAddr::new(self.address, port);
        let candidates = match self.port {
            Some(port) => vec![on_port(port)],
            None => DEFAULT_PORTS.map(on_port).collect(),
        };
        TcpListener::bind(&candidates[..]).map_err(|error| {
            Error::new(format!("cannot listen on {}: {error}", candidates[0]))
                .help("choose another --port or --address")
        })
    }
}
