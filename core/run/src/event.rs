//! All that happens in a run is told as one stream of events. The terminal and the live page both listen to
//! it.
//!
//! A run makes one *pass* over the graph, or more if it must start over because a file changed under it. The
//! events of a pass come in the order of the variants here. One that fails its check ends before `Start`.

use std::time::SystemTime;

use pozzolan_pipeline::Checked;
use pozzolan_store::Output;
use serde::Serialize;

use crate::loader::Loaded;
use crate::node_report::NodeReport;

pub enum Event<'a> {
    /// The pipeline is about to be read. The results will have the files as they were from this time on.
    Loading { started: SystemTime },
    /// The pipeline and the plugins have been read. The assignments in the [`RunControl`](crate::RunControl)
    /// are applied after this, so a listener may still change them.
    Loaded(&'a Loaded),
    /// The check has passed, and the nodes of this graph are needed.
    Start(&'a Checked),
    /// A node is at work. A node whose tasks are all cached sends no progress.
    Progress(NodeProgress<'a>),
    /// A plugin has printed this line.
    Printed(&'a str),
    /// A node has ended. It has outputs unless it failed or was skipped.
    Node { report: &'a NodeReport, outputs: Option<&'a [Output]> },
    /// The pass is over, whether it reached every node or not.
    End,
    /// A watch gets no events from some folders, for this reason, and finds their changes only by rescans.
    RescansOnly(&'a str),
}

#[derive(Serialize)]
pub struct NodeProgress<'a> {
    pub node: &'a str,
    /// This runs from 0 to 1, as far as that can be told.
    pub share: f64,
    pub tasks_done: usize,
    pub tasks: usize,
    /// This is what the running task says that it is doing.
    pub label: &'a str,
}

/// The run waits for each call, so a listener should be quick.
pub trait Listener {
    fn on_event(&mut self, event: &Event);
}

impl<F: FnMut(&Event)> Listener for F {
    fn on_event(&mut self, event: &Event) {
        self(event);
    }
}
