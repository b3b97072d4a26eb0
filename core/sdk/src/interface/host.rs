//! The host, as a plugin sees it: safe wrappers round its table of functions.
//!
//! This file knows only notices, threads and raw requests. The services that have types of their own, such as
//! fitting a learner or loading a model, are built on those in the files of their subjects.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::notice::{Level, Notice};
use crate::abi::{self, Message};
use crate::models::Offer;
use crate::{Error, Result, bail, wire};

/// The program that has loaded the plugin. It leads to the user, to further threads and to other plugins.
#[derive(Clone, Copy)]
pub struct Host(Option<&'static abi::Host>);

impl Host {
    /// For tests of plain code: a host with one thread, no plugins and nobody listening.
    pub const NONE: Self = Self(None);

    /// The host that has this table of functions.
    ///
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

    /// Says what was done, in a sentence for the report's methods. In it, `{node}` stands for the name of
    /// this node, and `{PORT}` for those on a port. Where only some of the operator's citations apply, it
    /// ends in their first authors, as in `{@Friedman}{@Goldstein}`.
    pub fn method(self, text: impl Into<String>) {
        self.notice(Level::Method, text.into());
    }

    #[inline(never)]
    fn notice(self, level: Level, text: String) {
        // A notice has no way to fail that the operator could mend.
        self.request::<()>(c"notice", &Notice { level, text }).ok();
    }

    /// Shows that `done` of `total` steps are finished, and fails if the task has been cancelled.
    pub fn progress(self, done: usize, total: usize, label: &str) -> Result<()> {
        if let Some(host) = self.0
            && let Ok(label) = CString::new(label)
        {
            // SAFETY: the label is terminated, and outlives the call.
            unsafe { (host.progress)(host.context, done as u64, total as u64, label.as_ptr()) };
        }
        self.proceed()
    }

    /// Fails if the task has been cancelled. It is cheap enough for an outer loop.
    pub fn proceed(self) -> Result<()> {
        let Some(host) = self.0 else { return Ok(()) };
        // SAFETY: the function takes only its own context.
        if unsafe { (host.cancelled)(host.context) } != 0 {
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

    /// Asks for one of the services that `pozzolan.h` lists.
    pub(crate) fn request<T: DeserializeOwned>(self, name: &CStr, request: &impl Serialize) -> Result<T> {
        let host = self.table()?;
        let reply = wire::exchange(request, |request, reply| {
            // SAFETY: the name is terminated, and both messages outlive the call.
            unsafe { (host.request)(host.context, name.as_ptr(), request, reply) }
        })?;
        reply.ok_or_else(|| Error::new(format!("the host has no service {name:?}")))
    }

    /// Loads a model or starts an optimizer, and returns it with its plugin's reply.
    pub(crate) fn open<T: DeserializeOwned>(self, request: &impl Serialize) -> Result<(Object, T)> {
        let mut object = Object { host: self.table()?, pointer: std::ptr::null_mut() };
        let reply = wire::exchange(request, |request, reply| {
            // SAFETY: both messages and the place for the object outlive the call.
            unsafe { (object.host.open)(object.host.context, request, &mut object.pointer, reply) }
        })?;
        Ok((object, reply.ok_or_else(|| Error::new("the host cannot open this"))?))
    }
}

/// Threads that the host has lent. Dropping this gives them back.
pub struct Loan {
    host: Host,
    threads: u32,
}

impl Loan {
    /// How many threads the host had free. There may be none.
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
// SAFETY: the interface lets several threads use a model. The host keeps the calls on one optimizer apart.
unsafe impl Sync for Object {}

impl Object {
    /// Calls one of the object's methods. `None` means that it has no such method.
    pub fn ask<O: Offer>(&self, request: &O::Request) -> Result<Option<O::Reply>> {
        match self.send(O::NAME, &mut O::encode_request(request)?)? {
            Some(mut reply) => O::decode_reply(&mut reply).map(Some),
            None => Ok(None),
        }
    }

    /// Like [`ask`](Self::ask), for a request and a reply that stay encoded.
    pub fn send(&self, method: &str, request: &mut Message) -> Result<Option<Message>> {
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
