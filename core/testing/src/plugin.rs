//! Calls one plugin through its table of functions, as the host does.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::{Mutex, PoisonError};

use pozzolan_sdk::abi::{self, Message, Status};
use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::export::{self, Listing};
use pozzolan_sdk::protocol::{FitReply, FitRequest, OpenRequest, PlanReply, PlanRequest, RunRequest};
use pozzolan_sdk::wire::exchange;
use pozzolan_sdk::{Entry, Error, Outputs, Result, bail};

thread_local! {
    /// The operators that the next call of [`ENTRY_TABLE`] on this thread is for.
    static CALLED_ENTRIES: Cell<&'static [Entry]> = const { Cell::new(&[]) };
}

/// A function of a table cannot carry a value, and a test gives its entries only at run time. So all entries
/// share one table, whose functions start by looking up which are meant.
struct CalledEntries;

impl Listing for CalledEntries {
    const NAME: &str = "under_test";
    const VERSION: &str = "";
    const ENTRIES: &[Entry] = &[];

    fn entries() -> &'static [Entry] {
        CALLED_ENTRIES.get()
    }
}

static ENTRY_TABLE: abi::Plugin = export::table::<CalledEntries>();

#[derive(Clone, Copy)]
pub struct Plugin {
    table: &'static abi::Plugin,
    /// There are none for a plugin that has a table of its own.
    entries: &'static [Entry],
}

impl Plugin {
    /// A plugin that has only this operator.
    pub fn of_entry(entry: Entry) -> Self {
        Self { table: &ENTRY_TABLE, entries: vec![entry].leak() }
    }

    /// # Safety
    /// `table` must be null, or a table as `pozzolan.h` describes it that stays valid until the process ends.
    pub unsafe fn of_table(table: *const abi::Plugin) -> Result<Self> {
        if table.is_null() {
            bail!("the plugin gave no table of functions");
        }
        // SAFETY: the table of every version starts with its version and its size.
        let [version, size] = unsafe { *table.cast::<[u32; 2]>() };
        if version != abi::INTERFACE {
            bail!("the plugin is for version {version} of the interface, not {}", abi::INTERFACE);
        }
        if (size as usize) < size_of::<abi::Plugin>() {
            bail!("the plugin's table of functions is too short");
        }
        // SAFETY: the table has every function of this version, and the caller vouches for its lifetime.
        Ok(Self { table: unsafe { &*table }, entries: &[] })
    }

    /// The table, made ready for one call on this thread.
    fn table(self) -> &'static abi::Plugin {
        CALLED_ENTRIES.set(self.entries);
        self.table
    }

    pub fn describe(self) -> Result<PluginDescription> {
        let describe = self.table().describe.ok_or_else(|| lacks("describe"))?;
        // SAFETY: the function is the plugin's, and the reply outlives the call.
        exchange(&(), |_, reply| unsafe { describe(reply) })?.ok_or_else(|| lacks("describe"))
    }

    /// A plugin need not plan. It then finds no problem, and foretells nothing.
    pub fn plan(self, request: &PlanRequest) -> Result<PlanReply> {
        let Some(plan) = self.table().plan else { return Ok(PlanReply::default()) };
        // SAFETY: the function is the plugin's, and both messages outlive the call.
        Ok(exchange(request, |request, reply| unsafe { plan(request, reply) })?.unwrap_or_default())
    }

    pub fn run(self, host: &'static abi::Host, request: &RunRequest) -> Result<Outputs> {
        let run = self.table().run.ok_or_else(|| lacks("run"))?;
        // SAFETY: the function is the plugin's, and its arguments outlive the call.
        exchange(request, |request, reply| unsafe { run(host, request, reply) })?.ok_or_else(|| lacks("run"))
    }

    pub fn fit(self, host: &'static abi::Host, request: &FitRequest) -> Result<FitReply> {
        let fit = self.table().fit.ok_or_else(|| lacks("fit"))?;
        // SAFETY: the function is the plugin's, and its arguments outlive the call.
        exchange(request, |request, reply| unsafe { fit(host, request, reply) })?.ok_or_else(|| lacks("fit"))
    }

    /// Loads a model or starts an optimizer, and returns it with the plugin's reply.
    pub fn open(
        self,
        host: &'static abi::Host,
        request: &OpenRequest,
    ) -> Result<(Object, serde_json::Value)> {
        let open = self.table().open.ok_or_else(|| lacks("open"))?;
        let mut pointer = std::ptr::null_mut();
        // SAFETY: the function is the plugin's, and its arguments outlive the call.
        let reply = exchange(request, |request, reply| unsafe { open(host, request, &mut pointer, reply) })?;
        let reply = reply.ok_or_else(|| lacks("open"))?;
        let turn = match request {
            OpenRequest::Model(_) => None,
            OpenRequest::Search { .. } => Some(Mutex::default()),
        };
        Ok((Object { table: self.table, pointer, turn }, reply))
    }
}

fn lacks(function: &str) -> Error {
    Error::new(format!("the plugin has no `{function}` for this"))
}

/// A loaded model or a running optimizer. Dropping it closes it.
pub struct Object {
    table: &'static abi::Plugin,
    pointer: *mut c_void,
    /// The interface promises an optimizer that its calls come one at a time.
    turn: Option<Mutex<()>>,
}

impl Object {
    pub fn call(
        &self,
        host: &'static abi::Host,
        method: &CStr,
        request: &mut Message,
        reply: &mut Message,
    ) -> Status {
        let Some(call) = self.table.call else { return abi::UNSUPPORTED };
        let _turn = self.turn.as_ref().map(|turn| turn.lock().unwrap_or_else(PoisonError::into_inner));
        // SAFETY: the plugin has opened this object and not closed it, and the arguments outlive the call.
        unsafe { call(host, self.pointer, method.as_ptr(), request, reply) }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        if let Some(close) = self.table.close {
            // SAFETY: the plugin has opened this object, and nothing uses it afterwards.
            unsafe { close(self.pointer) }
        }
    }
}
