//! The plugin's side of the C interface: the functions behind the table that `plugin!` exports.
//!
//! A function of the table is given nothing that says which plugin it belongs to, so each is generic over the
//! plugin's [`Listing`]. It only passes the entries on to a plain function, which does the work.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::dispatch::{Opened, wrong_use};
use crate::abi::{self, Message, Status};
use crate::description::PluginDescription;
pub use crate::guard::guard;
use crate::offers::Call;
use crate::protocol::{FitRequest, OpenRequest, PlanRequest, RunRequest};
use crate::wire::{decode, encode};
use crate::{Entry, Host, Result};

/// Makes a `cdylib` a plugin: `plugin!("name", [Entry::operator::<A>(), Entry::learner::<B>()])`.
#[macro_export]
macro_rules! plugin {
    ($name:literal, [$($entry:expr),+ $(,)?]) => {
        /// The plugin's table of functions, which the host asks for when it loads the library.
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        pub extern "C" fn pozzolan_plugin() -> *const $crate::abi::Plugin {
            struct ThisPlugin;
            impl $crate::export::Listing for ThisPlugin {
                const NAME: &str = $name;
                const VERSION: &str = env!("CARGO_PKG_VERSION");
                const ENTRIES: &[$crate::Entry] = &[$($entry),+];
            }
            static TABLE: $crate::abi::Plugin = $crate::export::table::<ThisPlugin>();
            &TABLE
        }
    };
}

/// A plugin, as `plugin!` declares it.
pub trait Listing {
    /// The plugin's name.
    const NAME: &str;
    /// The version of its crate.
    const VERSION: &str;
    /// Its operators.
    const ENTRIES: &[Entry];

    /// The operators that a call is served by. The test kit replaces this, since it learns them at run time.
    fn entries() -> &'static [Entry] {
        Self::ENTRIES
    }
}

/// The table of functions of the plugin `L`.
pub const fn table<L: Listing>() -> abi::Plugin {
    extern "C" fn describe_listed<L: Listing>(reply: &mut Message) -> Status {
        describe(L::NAME, L::VERSION, L::entries(), reply)
    }

    extern "C" fn plan_listed<L: Listing>(request: &mut Message, reply: &mut Message) -> Status {
        plan(L::entries(), request, reply)
    }

    extern "C" fn run_listed<L: Listing>(
        host: &'static abi::Host,
        request: &mut Message,
        reply: &mut Message,
    ) -> Status {
        run(L::entries(), wrap(host), request, reply)
    }

    extern "C" fn fit_listed<L: Listing>(
        host: &'static abi::Host,
        request: &mut Message,
        reply: &mut Message,
    ) -> Status {
        fit(L::entries(), wrap(host), request, reply)
    }

    extern "C" fn open_listed<L: Listing>(
        host: &'static abi::Host,
        request: &mut Message,
        object: &mut *mut c_void,
        reply: &mut Message,
    ) -> Status {
        open(L::entries(), wrap(host), request, object, reply)
    }

    abi::Plugin {
        version: abi::INTERFACE,
        size: size_of::<abi::Plugin>() as u32,
        describe: Some(describe_listed::<L>),
        plan: Some(plan_listed::<L>),
        run: Some(run_listed::<L>),
        fit: Some(fit_listed::<L>),
        open: Some(open_listed::<L>),
        call: Some(call),
        close: Some(close),
    }
}

/// Serves a call from the other side of the interface. `None` means that there is no such method.
pub fn respond(reply: &mut Message, work: impl FnOnce() -> Result<Option<Message>>) -> Status {
    fill_in(reply, guard(work))
}

#[inline(never)]
fn fill_in(reply: &mut Message, outcome: Result<Option<Message>>) -> Status {
    let (status, message) = match outcome {
        Ok(Some(message)) => (abi::OK, message),
        Ok(None) => (abi::UNSUPPORTED, Message::empty()),
        Err(error) => (abi::FAILED, encode(&error).unwrap_or(Message::empty())),
    };
    *reply = message;
    status
}

fn wrap(host: &'static abi::Host) -> Host {
    // SAFETY: this is called only by the functions of the plugin's table, with what the host has given them.
    unsafe { Host::new(host) }
}

fn find<'a>(entries: &'a [Entry], operator: &str) -> Result<&'a Entry> {
    entries.iter().find(|entry| entry.name == operator).ok_or_else(|| wrong_use(operator))
}

#[inline(never)]
fn describe(name: &str, version: &str, entries: &[Entry], reply: &mut Message) -> Status {
    respond(reply, || {
        let operators = entries.iter().map(Entry::description).collect();
        encode(&PluginDescription { name: name.into(), version: version.into(), operators }).map(Some)
    })
}

#[inline(never)]
fn plan(entries: &[Entry], request: &mut Message, reply: &mut Message) -> Status {
    respond(reply, || {
        let request: PlanRequest = decode(request)?;
        let entry = find(entries, &request.operator)?;
        encode(&entry.plan(request)).map(Some)
    })
}

#[inline(never)]
fn run(entries: &[Entry], host: Host, request: &mut Message, reply: &mut Message) -> Status {
    respond(reply, || {
        let request: RunRequest = decode(request)?;
        let entry = find(entries, &request.operator)?;
        encode(&entry.run(request, host)?).map(Some)
    })
}

#[inline(never)]
fn fit(entries: &[Entry], host: Host, request: &mut Message, reply: &mut Message) -> Status {
    respond(reply, || {
        let request: FitRequest = decode(request)?;
        let entry = find(entries, &request.learner.operator)?;
        encode(&entry.fit(request, host)?).map(Some)
    })
}

#[inline(never)]
fn open(
    entries: &[Entry],
    host: Host,
    request: &mut Message,
    object: &mut *mut c_void,
    reply: &mut Message,
) -> Status {
    respond(reply, || {
        let (opened, outline) = match decode(request)? {
            OpenRequest::Model(model) => (find(entries, &model.operator)?.load(&model)?, None),
            OpenRequest::Search { optimizer, space, seed } => {
                let entry = find(entries, &optimizer.operator)?;
                let (opened, outline) = entry.start(optimizer, space, seed, host)?;
                (opened, Some(outline))
            }
        };
        // The object is handed over last, since the host closes none after a failure.
        let reply = encode(&outline)?;
        *object = Box::into_raw(Box::new(opened)).cast();
        Ok(Some(reply))
    })
}

unsafe extern "C" fn call(
    host: &'static abi::Host,
    object: *mut c_void,
    method: *const c_char,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    // SAFETY: the host passes an object that `open` made and `close` has not freed.
    let opened = unsafe { &*object.cast::<Opened>() };
    // SAFETY: the interface has the method's name terminated.
    let method = unsafe { CStr::from_ptr(method) };
    respond(reply, || {
        let mut call = Call::new(method.to_str()?, request);
        opened.serve(&mut call, wrap(host))?;
        Ok(call.into_reply())
    })
}

unsafe extern "C" fn close(object: *mut c_void) {
    // SAFETY: the host passes an object that `open` made, once.
    let opened = unsafe { Box::from_raw(object.cast::<Opened>()) };
    // A panic must not leave a C function, and this one has no reply that could report it.
    catch_unwind(AssertUnwindSafe(|| drop(opened))).ok();
}
