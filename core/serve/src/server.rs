//! This starts the page's server, and builds the page's state from the events of a watch.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use pozzolan_publish::history::History;
use pozzolan_publish::{Audience, Conclusion};
use pozzolan_run::{Event, Listener, Runner};
use pozzolan_sdk::Result;
use pozzolan_store::Store;

use crate::api::Api;
use crate::http::{self, Access};
use crate::listen::Listen;
use crate::study::LiveStudy;
use crate::{actions, controls, routes};

/// A page that is being served. It shows what it is told as the audience of a watch.
pub struct Page {
    /// This is the page's address, with its token.
    pub url: String,
    study: Arc<LiveStudy>,
}

impl Page {
    /// Serves the page until the process ends. A parameter that a visitor changes restarts the runner's
    /// watch.
    pub fn serve(runner: &Runner, listen: &Listen) -> Result<Self> {
        let listener = listen.bind()?;
        let address = listener.local_addr()?;
        let access = Access::new(listen, address.port())?;
        let url = format!("http://{}/?token={}", host_to_print(listen, address), access.token());

        let paths = &runner.study.paths;
        let study = Arc::new(LiveStudy::new(runner.control(), runner.study.assignments().to_vec()));
        // With a separate handle on the store, damage that the page meets is not taken for a run's.
        let api = Api::new(study.clone(), Store::at(&paths.cache), History::of(paths));
        http::serve(listener, routes::router(api, access))?;
        Ok(Self { url, study })
    }
}

/// The host and the port that a browser should open. It cannot open an address such as 0.0.0.0.
fn host_to_print(listen: &Listen, mut address: SocketAddr) -> String {
    if let Some(name) = listen.host_names.first() {
        return format!("{name}:{}", address.port());
    }
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    address.to_string()
}

impl Listener for Page {
    fn on_event(&mut self, event: &Event) {
        let study = &self.study;
        match event {
            Event::Loading { .. } => study.begin_loading(),
            Event::Loaded(loaded) => {
                let controls = controls::for_pipeline(&loaded.pipeline, &loaded.registry);
                let actions = actions::offered(&loaded.registry, &loaded.setup, &routes::built_in_calls());
                study.finish_loading(controls, actions, loaded.setup.clone());
            }
            Event::Start(checked) => study.begin_run(checked),
            Event::Progress(progress) => study.note_progress(progress.node, progress.share, progress.label),
            Event::Node { report, outputs } => study.finish_node(report, *outputs),
            Event::Printed(_) | Event::End | Event::RescansOnly(_) => {}
        }
    }
}

impl Audience for Page {
    fn on_conclusion(&mut self, conclusion: &Conclusion) {
        if let Some(last_outputs) = conclusion.last_outputs {
            self.study.restore_outputs(conclusion.memory, last_outputs);
        }
        self.study.finish_run(&conclusion.outcome, conclusion.out_of_date.as_ref());
    }
}
