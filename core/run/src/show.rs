//! One output's values, computed if need be, and not published.

use pozzolan_sdk::{Error, Parts, Port, Result, Value};

use crate::check::fan;
use crate::schedule::tasks;
use crate::worker::protocol::Held;
use crate::{Event, Failure, Request, Study};

/// The values of one output.
pub struct Shown {
    pub port: Port,
    /// Each with the choices that set it apart, in words.
    pub values: Vec<(String, Value<Readable>)>,
    pub rows: usize,
}

/// Gives a table afresh each time.
pub type Readable = Box<dyn Fn() -> Parts>;

impl Study {
    /// Runs what `NODE` or `NODE.port` needs, and hands its values to `show`. Nothing is published.
    pub fn show(
        &mut self,
        reference: &str,
        observer: &mut dyn FnMut(&Event),
        show: &mut dyn FnMut(Shown) -> Result<()>,
    ) -> Result<(), Failure> {
        let request = Request { nodes: vec![reference.into()], forced: Vec::new() };
        let shown = self.compute(&request, None, None, observer, |study, checked, computed, _| {
            let link = &checked.outputs[0];
            let Some(output) = tasks::output(&computed.finished, link) else {
                let diagnostics =
                    computed.nodes.iter().flat_map(|ended| ended.report.errors.clone()).collect();
                return Err(Failure { is_mistake: false, diagnostics });
            };
            let (mut values, mut rows) = (Vec::new(), 0);
            for (choices, held) in &output.values {
                // Damage must come to light before the first row is printed.
                held.objects().iter().try_for_each(|stored| study.store.bytes(stored).map(drop))?;
                rows += held.objects().iter().map(|stored| stored.rows).sum::<usize>();
                let (held, store) = (held.clone(), study.store.clone());
                let value = held.read(&store)?.map_table(|_| match held {
                    Held::Table(stack) => Ok(Box::new(move || stack.read(&store)) as Readable),
                    Held::Other(_) => Err(Error::new("a table is stored as something else")),
                })?;
                values.push((fan::describe(choices), value));
            }
            let port = checked.graph.nodes[&link.node].outputs()[link.port.unwrap_or(0)].clone();
            Ok(Some(show(Shown { port, values, rows })?))
        });
        Ok(shown?.ok_or_else(|| Error::new("interrupted"))?)
    }
}
