//! The live page of a study, and the JSON calls behind it. `docs/page.md` specifies them.
//!
//! The study writes what it knows on a [`Board`], and requests only read that and the cache. None names a file.

mod api;
pub(crate) mod board;
pub(crate) mod controls;
mod form;
mod gate;
mod http;
mod outputs;
mod reply;
mod typed;
mod views;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use pozzolan_sdk::{Error, Result};

use self::api::Api;
use self::board::Board;
use self::gate::Gate;
use crate::Study;
use crate::store::Store;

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
    fn bind(&self) -> Result<TcpListener> {
        let ports = self.port.map_or_else(|| PORTS.collect(), |port| vec![port]);
        let places: Vec<_> = ports.into_iter().map(|port| SocketAddr::new(self.address, port)).collect();
        TcpListener::bind(&places[..]).map_err(|error| {
            Error::new(format!("cannot listen on {}: {error}", places[0]))
                .help("choose another --port or --address")
        })
    }
}

impl Study {
    /// Serves the page until the process ends, and returns its address. [`watch`](Self::watch) fills it.
    pub fn serve(&mut self, listen: &Listen) -> Result<String> {
        let listener = listen.bind()?;
        let mut place = listener.local_addr()?;
        let gate = Gate::new(listen, place.port())?;
        if place.ip().is_unspecified() {
            place.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let host =
            listen.host_names.first().map_or(place.to_string(), |name| format!("{name}:{}", place.port()));
        let url = format!("http://{host}/{}", gate.query());
        let board = Arc::new(Board::new(self.waker()));
        // With a store of its own, damage that the page meets is not taken for a run's.
        let api = Api::new(board.clone(), Store::at(self.store.folder()), self.history());
        http::serve(listener, gate, api)?;
        self.board = Some(board);
        Ok(url)
    }
}
