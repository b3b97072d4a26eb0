//! This is the host's side of the C interface: the table of functions that plugins call.
//!
//! Through it any operator can fit a learner, use a model or ask an optimizer from any other plugin.
//! `docs/plugins.md` specifies the requests.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::fs;
use std::sync::OnceLock;

use pozzolan_sdk::abi::{self, Message, Status};
use pozzolan_sdk::export::{guard, respond};
use pozzolan_sdk::protocol::LoadRequest;
use pozzolan_sdk::wire::{Packed, decode, encode};
use pozzolan_sdk::{Error, Host, Parts, Result, Value};
use pozzolan_store::codec;
use pozzolan_store::disk::OrCannot;
use serde_json::Value as Json;

use super::calls::{self, OpenObject};
use super::state::Worker;
use crate::protocol::Progress;

const LONGEST_PROGRESS_LABEL: usize = 200;

/// A worker is the whole process, so there is only one, and the table needs no context to find it.
static WORKER: OnceLock<Worker> = OnceLock::new();

static TABLE: abi::Host = abi::Host {
    version: abi::INTERFACE,
    size: size_of::<abi::Host>() as u32,
    context: std::ptr::null_mut(),
    request,
    open,
    call,
    close,
    progress,
    cancelled,
    take_threads,
    return_threads,
};

/// Makes this the worker that serves the plugins' calls.
pub fn install(worker: Worker) -> &'static Worker {
    WORKER.get_or_init(|| worker)
}

fn worker() -> &'static Worker {
    WORKER.get().expect("the worker is installed before any plugin is loaded")
}

pub fn table() -> &'static abi::Host {
    &TABLE
}

/// Gives the host as a plugin in Rust sees it.
pub fn host() -> Host {
    // SAFETY: these are the functions that `pozzolan.h` describes.
    unsafe { Host::new(&TABLE) }
}

unsafe extern "C" fn request(
    _context: *mut c_void,
    name: *const c_char,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    // SAFETY: the interface requires the name to be terminated.
    let name = unsafe { CStr::from_ptr(name) };
    respond(reply, || serve(name, request))
}

/// The reply is `None` if there is no service of that name.
fn serve(name: &CStr, request: &mut Message) -> Result<Option<Message>> {
    let worker = worker();
    let reply = match name.to_bytes() {
        b"describe" => encode(&calls::describe_operator(worker, &decode::<String>(request)?)?)?,
        b"file" => encode(&worker.use_file(&decode::<String>(request)?)?)?,
        b"fit" => encode(&calls::fit(worker, &TABLE, decode(request)?)?)?,
        b"folder" => encode(&worker.setup.folder)?,
        b"labels" => encode(&worker.use_labels(&decode::<String>(request)?))?,
        b"load" => encode(&load(worker, &decode(request)?)?)?,
        b"notice" => {
            let notice = decode(request)?;
            worker.task().notices.add(notice);
            Message::empty()
        }
        b"probe" => encode(&worker.use_probe(decode(request)?)?)?,
        _ => return Ok(None),
    };
    Ok(Some(reply))
}

/// Reads a value that a run has saved. Unless the user trusts the file, one that holds code is refused.
fn load(worker: &Worker, LoadRequest { file, trust }: &LoadRequest) -> Result<Value<Parts>> {
    // The Parquet reader panics on some kinds of damage.
    let value = guard(|| codec::read(fs::read(&file.path)?)).or_cannot("load", file.name.as_ref())?;
    let packed = Packed::new(&value)?;
    // Only a payload's owner knows where it keeps the models within it, so a name anywhere in it counts.
    if !trust
        && let Some(operator) = worker.setup.code.keys().find(|operator| mentions(&packed.data, operator))
    {
        let message =
            format!("{} holds code from `{operator}`, which would run with all your rights", file.name);
        return Err(Error::new(message).help(
            "if you trust whoever made it, add --trust to `predict` or `inspect`, \
             or `trust: true` to `model.load`",
        ));
    }
    packed.unpack()
}

fn mentions(json: &Json, text: &str) -> bool {
    match json {
        Json::Array(items) => items.iter().any(|item| mentions(item, text)),
        Json::Object(entries) => entries.values().any(|entry| mentions(entry, text)),
        other => other == text,
    }
}

extern "C" fn open(
    _context: *mut c_void,
    request: &mut Message,
    object: &mut *mut c_void,
    reply: &mut Message,
) -> Status {
    respond(reply, || {
        let (opened, plugin_reply) = OpenObject::open(worker(), &TABLE, decode(request)?)?;
        let reply = encode(&plugin_reply)?;
        *object = Box::into_raw(Box::new(opened)).cast();
        Ok(Some(reply))
    })
}

unsafe extern "C" fn call(
    _context: *mut c_void,
    object: *mut c_void,
    method: *const c_char,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    // SAFETY: the interface requires an object from `open` that is not closed, and a terminated name.
    unsafe { (*object.cast::<OpenObject>()).call(&TABLE, method, request, reply) }
}

unsafe extern "C" fn close(_context: *mut c_void, object: *mut c_void) {
    // SAFETY: the interface requires an object from `open`, which is closed only once.
    drop(unsafe { Box::from_raw(object.cast::<OpenObject>()) });
}

unsafe extern "C" fn progress(_context: *mut c_void, done: u64, total: u64, label: *const c_char) {
    worker().report_progress(|| {
        // SAFETY: the interface requires the label to be terminated.
        let label = if label.is_null() { c"" } else { unsafe { CStr::from_ptr(label) } };
        Progress {
            done,
            total,
            label: label.to_string_lossy().chars().take(LONGEST_PROGRESS_LABEL).collect(),
        }
    });
}

extern "C" fn cancelled(_context: *mut c_void) -> i32 {
    worker().is_cancelled().into()
}

extern "C" fn take_threads(_context: *mut c_void, wanted: u32) -> u32 {
    worker().take_spare_threads(wanted)
}

extern "C" fn return_threads(_context: *mut c_void, count: u32) {
    worker().add_spare_threads(count);
}
