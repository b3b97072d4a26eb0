//! The host's side of the C interface: the functions that plugins call.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::fs;
use std::sync::OnceLock;

use pozzolan_sdk::abi::{self, Message, Status};
use pozzolan_sdk::export::{guard, respond};
use pozzolan_sdk::protocol::LoadRequest;
use pozzolan_sdk::wire::{Packed, decode, encode};
use pozzolan_sdk::{Error, Parts, Result, Value};
use serde_json::Value as Json;

use super::calls::{self, Opened};
use super::protocol::Progress;
use super::state::Worker;
use crate::disk::Doing;
use crate::store::codec;

/// A worker is the whole process, so there is one table and it needs no context.
static WORKER: OnceLock<&'static Worker> = OnceLock::new();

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

pub fn table(worker: &'static Worker) -> &'static abi::Host {
    WORKER.get_or_init(|| worker);
    &TABLE
}

/// The host as a plugin sees it.
pub fn host(worker: &'static Worker) -> pozzolan_sdk::Host {
    // SAFETY: these are the functions that `pozzolan.h` describes.
    unsafe { pozzolan_sdk::Host::new(table(worker)) }
}

fn worker() -> &'static Worker {
    WORKER.get().expect("plugins get the table from `table`")
}

unsafe extern "C" fn request(
    _: *mut c_void,
    name: *const c_char,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    // SAFETY: the interface has the name terminated.
    let name = unsafe { CStr::from_ptr(name) };
    respond(reply, || {
        Ok(Some(match name.to_bytes() {
            b"fit" => encode(&calls::fit(worker(), &TABLE, &decode(request)?)?)?,
            b"file" => encode(&worker().reach_file(&decode::<String>(request)?)?)?,
            b"folder" => encode(&worker().setup.folder)?,
            b"probe" => encode(&worker().reach_probe(decode(request)?)?)?,
            b"load" => encode(&load(&decode(request)?)?)?,
            b"labels" => encode(&worker().reach_labels(&decode::<String>(request)?))?,
            b"notice" => {
                worker().notice(decode(request)?);
                Message::empty()
            }
            _ => return Ok(None),
        }))
    })
}

fn load(LoadRequest { file, trust }: &LoadRequest) -> Result<Value<Parts>> {
    // The Parquet reader panics on some kinds of damage.
    let value = guard(|| codec::read(fs::read(&file.path)?)).doing("load", file.name.as_ref())?;
    let packed = Packed::new(&value)?;
    // Anywhere at all, since only each payload's owner knows where it keeps the models and recipes within it.
    match worker().setup.code.keys().find(|operator| !trust && mentions(&packed.data, operator)) {
        Some(operator) => Err(Error::new(format!(
            "{} holds code from `{operator}`, which would run with all your rights",
            file.name
        ))
        .help("if you trust whoever made it, add --trust to `predict` or `inspect`, or `trust: true` to `model.load`")),
        None => packed.unpack(),
    }
}

fn mentions(json: &Json, text: &str) -> bool {
    match json {
        Json::Array(items) => items.iter().any(|item| mentions(item, text)),
        Json::Object(entries) => entries.values().any(|entry| mentions(entry, text)),
        other => other == text,
    }
}

extern "C" fn open(
    _: *mut c_void,
    request: &mut Message,
    object: &mut *mut c_void,
    reply: &mut Message,
) -> Status {
    respond(reply, || {
        let (opened, outline) = Opened::new(worker(), &TABLE, &decode(request)?)?;
        let reply = encode(&outline)?;
        *object = Box::into_raw(Box::new(opened)).cast();
        Ok(Some(reply))
    })
}

unsafe extern "C" fn call(
    _: *mut c_void,
    object: *mut c_void,
    method: *const c_char,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    // SAFETY: the interface has the object come from `open` and not be closed, and the name terminated.
    unsafe { (*object.cast::<Opened>()).call(&TABLE, method, request, reply) }
}

unsafe extern "C" fn close(_: *mut c_void, object: *mut c_void) {
    // SAFETY: the interface has the object come from `open`, and be closed once.
    drop(unsafe { Box::from_raw(object.cast::<Opened>()) });
}

unsafe extern "C" fn progress(_: *mut c_void, done: u64, total: u64, label: *const c_char) {
    worker().progress(|| {
        // SAFETY: the interface has the label terminated.
        let label = if label.is_null() { c"" } else { unsafe { CStr::from_ptr(label) } };
        Progress { done, total, label: label.to_string_lossy().chars().take(200).collect() }
    });
}

extern "C" fn cancelled(_: *mut c_void) -> i32 {
    worker().is_cancelled().into()
}

extern "C" fn take_threads(_: *mut c_void, wanted: u32) -> u32 {
    worker().take_threads(wanted)
}

extern "C" fn return_threads(_: *mut c_void, count: u32) {
    worker().lend(count);
}
