//! The plugin's side of the C interface: the functions behind the table that `plugin!` exports.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::abi::{self, Message, Status};
use crate::description::PluginDescription;
use crate::entry::Opened;
use crate::offers::Call;
use crate::protocol::{FitRequest, OpenRequest, PlanRequest, RunRequest};
use crate::wire::{decode, encode};
use crate::{Entry, Error, Host, Result};

/// Makes a `cdylib` a plugin: `plugin!("name", [Entry::operator::<A>(), Entry::learner::<B>()])`.
#[macro_export]
macro_rules! plugin {
    ($name:literal, [$($entry:expr),+ $(,)?]) => {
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

pub trait Listing {
    const NAME: &str;
    const VERSION: &str;
    const ENTRIES: &[Entry];
}

pub const fn table<L: Listing>() -> abi::Plugin {
    abi::Plugin {
        version: abi::INTERFACE,
        size: size_of::<abi::Plugin>() as u32,
        describe: Some(describe::<L>),
        plan: Some(plan::<L>),
        run: Some(run::<L>),
        fit: Some(fit::<L>),
        open: Some(open::<L>),
        call: Some(call),
        close: Some(close),
    }
}

/// Turns a panic into an error that keeps its message.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(format!("the plugin panicked: {message}")))
    })
}

/// Serves a call from the other side of the interface. `None` means that there is no such method.
pub fn respond(reply: &mut Message, work: impl FnOnce() -> Result<Option<Message>>) -> Status {
    let (status, message) = match guard(work) {
        Ok(Some(message)) => (abi::OK, message),
        Ok(None) => (abi::UNSUPPORTED, Message::empty()),
        Err(error) => (abi::FAILED, encode(&error).unwrap_or(Message::empty())),
    };
    *reply = message;
    status
}

/// One of the functions of the operator called `name`.
fn function<L: Listing, F>(name: &str, pick: impl Fn(&Entry) -> Option<F>) -> Result<F> {
    let entry = L::ENTRIES.iter().find(|entry| entry.name == name);
    entry.and_then(pick).ok_or_else(|| Error::new(format!("`{name}` cannot be used in this way")))
}

fn wrap(host: &'static abi::Host) -> Host {
    // SAFETY: these tables come from the host, through the functions below.
    unsafe { Host::new(host) }
}

extern "C" fn describe<L: Listing>(reply: &mut Message) -> Status {
    respond(reply, || {
        let operators = L::ENTRIES.iter().map(Entry::description).collect();
        encode(&PluginDescription { name: L::NAME.into(), version: L::VERSION.into(), operators }).map(Some)
    })
}

extern "C" fn plan<L: Listing>(request: &mut Message, reply: &mut Message) -> Status {
    respond(reply, || {
        let request: PlanRequest = decode(request)?;
        encode(&function::<L, _>(&request.operator, |entry| Some(entry.plan))?(request)).map(Some)
    })
}

extern "C" fn run<L: Listing>(
    host: &'static abi::Host,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    respond(reply, || {
        let request: RunRequest = decode(request)?;
        encode(&function::<L, _>(&request.operator, |entry| entry.run)?(request, wrap(host))?).map(Some)
    })
}

extern "C" fn fit<L: Listing>(
    host: &'static abi::Host,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    respond(reply, || {
        let request: FitRequest = decode(request)?;
        let fit = function::<L, _>(&request.learner.operator, |entry| entry.fit)?;
        encode(&fit(request, wrap(host))?).map(Some)
    })
}

extern "C" fn open<L: Listing>(
    host: &'static abi::Host,
    request: &mut Message,
    object: &mut *mut c_void,
    reply: &mut Message,
) -> Status {
    respond(reply, || {
        let (opened, outline) = match decode(request)? {
            OpenRequest::Model(model) => {
                (function::<L, _>(&model.operator, |entry| entry.load)?(&model)?, None)
            }
            OpenRequest::Search { optimizer, space, seed } => {
                let start = function::<L, _>(&optimizer.operator, |entry| entry.start)?;
                let (opened, outline) = start(optimizer, space, seed, wrap(host))?;
                (opened, Some(outline))
            }
        };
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
    // SAFETY: the host passes an object that `open` made and `close` has not freed, and a terminated name.
    let (opened, method) = unsafe { (&*object.cast::<Opened>(), CStr::from_ptr(method)) };
    respond(reply, || {
        let mut call = Call::new(method.to_str()?, request);
        opened(&mut call, wrap(host))?;
        Ok(call.reply)
    })
}

unsafe extern "C" fn close(object: *mut c_void) {
    // SAFETY: the host passes an object that `open` made, once.
    let opened = unsafe { Box::from_raw(object.cast::<Opened>()) };
    _ = catch_unwind(AssertUnwindSafe(|| drop(opened)));
}
