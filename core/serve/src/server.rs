//! This starts the page's server, and builds the page's state from the events of a watch.

use std::net::Ipv4Addr;
use std::sync::Arc;

use pozzolan_publish::history::History;
use pozzolan_publish::{Audience, Conclusion};
use pozzolan_run::{Event, Listener, Runner};
use pozzolan_sdk::Result;
use pozzolan_store::Store;

use crate::api::Api;
use crate::board::Board;
use crate::gate::Gate;
use crate::listen::Listen;
use crate::{controls, http};

/// A page that is being served. It shows what it is told as the audience of a watch.
pub struct Page {
    /// This is the page's address, with its token.
    pub url: String,
    board: Arc<Board>,
}

impl Page {
    /// Serves the page until the process ends. A parameter that a visitor changes restarts the runner's
    /// watch.
    pub fn serve(runner: &Runner, listen: &Listen) -> Result<Self> {
        let listener = listen.bind()?;
        let mut place = listener.local_addr()?;
        let gate = Gate::new(listen, place.port())?;
        if place.ip().is_unspecified() {
            place.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let host =
            listen.host_names.first().map_or(place.to_string(), |name| format!("{name}:{}", place.port()));
        let url = format!("http://{host}/{}", gate.query());

        let study = &runner.study;
        let board = Arc::new(Board::new(runner.control(), study.assignments().to_vec()));
        // With a separate handle on the store, damage that the page meets is not taken for a run's.
        let api = Api::new(board.clone(), Store::at(&study.paths.cache), History::of(&study.paths));
        http::serve(listener, gate, api)?;
        Ok(Self { url, board })
    }
}

impl Listener for Page {
    fn on_event(&mut self, event: &Event) {
        let board = &self.board;
        match event {
            Event::Loading { .. } => board.begin(),
            Event::Loaded(loaded) => {
                board.offer(controls::of(&loaded.pipeline, &loaded.registry), loaded.setup.clone());
            }
            Event::Start(checked) => board.plan(checked),
            Event::Progress(progress) => board.progress(progress.node, progress.share, progress.label),
            Event::Node { report, outputs } => board.end(report, *outputs),
            Event::Printed(_) | Event::End | Event::RescansOnly(_) => {}
        }
    }
}

impl Audience for Page {
    fn on_conclusion(&mut self, conclusion: &Conclusion) {
        if let Some(last_outputs) = conclusion.last_outputs {
            self.board.recall(conclusion.memory, last_outputs);
        }
        self.board.finish(&conclusion.outcome, conclusion.out_of_date.as_ref());
    }
}
