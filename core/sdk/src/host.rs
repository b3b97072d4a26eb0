//! The host, as a plugin sees it: safe wrappers round its table of functions.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::protocol::{Level, LoadRequest, Notice, OpenRequest, Probe, Versions};
use crate::setting::{Consent, FilePath};
use crate::{Error, Result, SourceFile, Value, abi, bail, wire};

#[derive(Clone, Copy)]
pub struct Host(Option<&'static abi::Host>);

impl Host {
    /// For tests of plain code: a host with one thread, no plugins and nobody listening.
    pub const NONE: Self = Self(None);

    /// # Safety
    /// The table's functions must behave as `pozzolan.h` says.
    pub unsafe fn new(table: &'static abi::Host) -> Self {
        Self(Some(table))
    }

    /// Tells the user something that they should know of the result, such as what was converted.
    pub fn note(self, text: impl Into<String>) {
        self.notice(Level::Note, text.into());
    }

    /// Tells the user of a reason to doubt the result.
    pub fn warn(self, text: impl Into<String>) {
        self.notice(Level::Warning, text.into());
    }

    /// Says what was found, in a sentence for the top of the report.
    pub fn finding(self, text: impl Into<String>) {
        self.notice(Level::Finding, text.into());
    }

    /// Says what was done, in a sentence for the report's methods. In it, `{node}` stands for the name of this node,
    /// and `{PORT}` for those on a port. Where only some of the operator's citations apply, it ends in their first
    /// authors, as in `{@Friedman}{@Goldstein}`.
    pub fn method(self, text: impl Into<String>) {
        self.notice(Level::Method, text.into());
    }

    fn notice(self, level: Level, text: String) {
        // A notice has no way to fail that the operator could mend.
        _ = self.request::<()>(c"notice", &Notice { level, text });
    }

    /// Where to open a file that a setting names. The result is computed again when the file changes.
    pub fn file(self, file: &FilePath) -> Result<PathBuf> {
        self.request(c"file", file)
    }

    /// The pipeline's folder, where the paths in settings start. It must not reach a result.
    pub fn folder(self) -> Result<PathBuf> {
        self.request(c"folder", &())
    }

    /// What a program says of its installation, or `None` if there is no such program. The result is computed again
    /// when that changes. Only an operator that [runs code](crate::Entry::runs_code) may ask.
    pub fn probe(self, probe: &Probe) -> Result<Option<Versions>> {
        self.request(c"probe", probe)
    }

    /// Reads a model, learner or optimizer that a run has saved. One that holds code needs the user's consent.
    pub fn load(self, file: &SourceFile, consent: Consent) -> Result<Value> {
        self.request(c"load", &LoadRequest { file: file.clone(), trust: consent.0 })
    }

    /// The names of the nodes on a port. Ask only when needed: renaming them then computes the result again.
    pub fn labels(self, port: &str) -> Result<Vec<String>> {
        self.request(c"labels", &port)
    }

    /// Shows that `done` of `total` steps are finished, and fails if the task has been cancelled.
    pub fn progress(self, done: usize, total: usize, label: &str) -> Result<()> {
        if let (Some(host), Ok(label)) = (self.0, CString::new(label)) {
            // SAFETY: the label is terminated, and outlives the call.
            unsafe { (host.progress)(host.context, done as u64, total as u64, label.as_ptr()) };
        }
        self.proceed()
    }

    /// Fails if the task has been cancelled. It is cheap enough for an outer loop.
    pub fn proceed(self) -> Result<()> {
        // SAFETY: the function takes only its own context.
        if self.0.is_some_and(|host| unsafe { (host.cancelled)(host.context) } != 0) {
            bail!("cancelled");
        }
        Ok(())
    }

    /// Borrows up to `wanted` threads beyond this one, until the loan is dropped. Prefer [`map`](Self::map).
    pub fn take_threads(self, wanted: u32) -> Loan {
        // SAFETY: the function takes only its own context and a number.
        let threads = self.0.map_or(0, |host| unsafe { (host.take_threads)(host.context, wanted) });
        Loan { host: self, threads }
    }

    fn table(self) -> Result<&'static abi::Host> {
        self.0.ok_or_else(|| Error::new("this needs a host"))
    }

    pub(crate) fn request<T: DeserializeOwned>(self, name: &CStr, request: &impl Serialize) -> Result<T> {
        let host = self.table()?;
        let reply = wire::exchange(request, |request, reply| {
            // SAFETY: the name is terminated, and both messages outlive the call.
            unsafe { (host.request)(host.context, name.as_ptr(), request, reply) }
        })?;
        reply.ok_or_else(|| Error::new(format!("the host has no service {name:?}")))
    }

    pub(crate) fn open<T: DeserializeOwned>(self, request: &OpenRequest) -> Result<(Object, T)> {
        let mut object = Object { host: self.table()?, pointer: std::ptr::null_mut() };
        let reply = wire::exchange(request, |request, reply| {
            // SAFETY: both messages and the place for the object outlive the call.
            unsafe { (object.host.open)(object.host.context, request, &mut object.pointer, reply) }
        })?;
        Ok((object, reply.ok_or_else(|| Error::new("the host cannot open this"))?))
    }
}

/// Threads that the host has lent.
pub struct Loan {
    host: Host,
    threads: u32,
}

impl Loan {
    pub fn threads(&self) -> u32 {
        self.threads
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(host) = self.host.0 {
            // SAFETY: the function takes only its own context and a number.
            unsafe { (host.return_threads)(host.context, self.threads) }
        }
    }
}

/// A loaded model or a running optimizer, in whichever plugin it lives.
pub(crate) struct Object {
    host: &'static abi::Host,
    pointer: *mut c_void,
}

// SAFETY: the interface lets any thread use an object.
unsafe impl Send for Object {}
// SAFETY: as above. The host itself keeps the calls on one optimizer apart.
unsafe impl Sync for Object {}

impl Object {
    pub fn call<T: DeserializeOwned>(&self, method: &str, request: &impl Serialize) -> Result<Option<T>> {
        let reply = self.send(method, &mut wire::encode(request)?)?;
        reply.map(|mut reply| wire::decode(&mut reply)).transpose()
    }

    /// Like [`call`](Self::call), for a request and a reply that stay encoded.
    pub fn send(&self, method: &str, request: &mut abi::Message) -> Result<Option<abi::Message>> {
        let method = CString::new(method)?;
        wire::receive(|reply| {
            // SAFETY: the object is open until it is dropped, and the other arguments outlive the call.
            unsafe { (self.host.call)(self.host.context, self.pointer, method.as_ptr(), request, reply) }
        })
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        if !self.pointer.is_null() {
            // SAFETY: the host opened this object, and nothing uses it afterwards.
            unsafe { (self.host.close)(self.host.context, self.pointer) }
        }
    }
}
