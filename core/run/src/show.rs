//! The `show` command runs what one output needs, and looks at its values. Nothing is published.

use pozzolan_pipeline::Failure;
use pozzolan_sdk::{Parts, Port, Result, Value, bail};
use pozzolan_store::{Output, Store, ValueRef, choice};

use crate::event::Listener;
use crate::request::Request;
use crate::runner::Runner;

/// The values of one output.
pub struct Shown {
    pub port: Port,
    /// Each value comes after the choices that set it apart, in words.
    pub values: Vec<(String, Value<TableReader>)>,
    /// This adds up the rows of all its tables.
    pub rows: usize,
}

/// Gives a table afresh at each call, since some formats must read it twice.
pub type TableReader = Box<dyn Fn() -> Parts>;

/// Runs what `NODE` or `NODE.port` needs, and hands its values to `print`.
pub fn show(
    runner: &mut Runner,
    reference: &str,
    listener: &mut impl Listener,
    mut print: impl FnMut(Shown) -> Result<()>,
) -> Result<(), Failure> {
    runner.compute_once(&Request::of_nodes(vec![reference.into()]), listener, |study, pass| {
        let link = &pass.checked.outputs[0];
        let Some(output) = pass.computed.outputs.of_link(link) else {
            return Err(Failure { is_mistake: false, diagnostics: pass.computed.errors() });
        };
        Ok(print(read(output, pass.checked.graph.port(link), &study.cache.store)?)?)
    })
}

fn read(output: &Output, port: &Port, store: &Store) -> Result<Shown> {
    let mut shown = Shown { port: port.clone(), values: Vec::new(), rows: 0 };
    for (choices, value) in &output.values {
        for object in value.objects() {
            // Damage must come to light, and be mended, before the first row is printed.
            store.bytes(&object)?;
            shown.rows += object.rows;
        }
        shown.values.push((choice::describe(choices), open(value, store)?));
    }
    Ok(shown)
}

fn open(value: &ValueRef, store: &Store) -> Result<Value<TableReader>> {
    match value {
        ValueRef::Table(stack) => {
            let stack = stack.clone();
            let store = store.clone();
            Ok(Value::Table(Box::new(move || stack.read(&store))))
        }
        ValueRef::Other(object) => {
            store.read(object)?.map_table(|_| bail!("a table is stored as something else"))
        }
    }
}
