//! The user chooses where the page is served, and to whom. This opens that port.

use std::net::{IpAddr, SocketAddr, TcpListener};

use pozzolan_sdk::{Error, Result};

/// Where nobody has chosen a port, the first free one of these is taken.
const PORTS: std::ops::Range<u16> = 8750..8770;

/// Where the page is served, and to whom.
pub struct Listen {
    pub address: IpAddr,
    pub port: Option<u16>,
    /// The names by which this machine is called, beside its address.
    pub host_names: Vec<String>,
    /// One is made up where this is `None`.
    pub token: Option<String>,
}

impl Listen {
    pub(crate) fn bind(&self) -> Result<TcpListener> {
        let ports = self.port.map_or_else(|| PORTS.collect(), |port| vec![port]);
        let places: Vec<_> = ports.into_iter().map(|port| SocketAddr::new(self.address, port)).collect();
        TcpListener::bind(&places[..]).map_err(|error| {
            Error::new(format!("cannot listen on {}: {error}", places[0]))
                .help("choose another --port or --address")
        })
    }
}
