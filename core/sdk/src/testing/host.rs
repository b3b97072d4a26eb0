//! The host of a trial: it lends threads and finds files, but has no other plugins.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::abi::{self, Message, Status};
use crate::export::respond;
use crate::wire::{decode, encode};
use crate::{Host, bail};

/// A host that lends this many threads. Paths start at the current folder.
pub fn lending(threads: u32) -> Host {
    let spare: &'static AtomicU32 = Box::leak(Box::new(threads.into()));
    let table = Box::leak(Box::new(abi::Host {
        version: abi::INTERFACE,
        size: size_of::<abi::Host>() as u32,
        context: spare.as_ptr().cast(),
        request,
        open,
        call,
        close,
        progress,
        cancelled,
        take_threads,
        return_threads,
    }));
    // SAFETY: the functions below behave as `pozzolan.h` says.
    unsafe { Host::new(table) }
}

unsafe extern "C" fn request(
    _: *mut c_void,
    name: *const c_char,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    // SAFETY: the interface has the name terminated.
    let name = unsafe { CStr::from_ptr(name) };
    respond(reply, || match name.to_bytes() {
        b"file" => encode(&decode::<String>(request)?).map(Some),
        b"folder" => encode(&".").map(Some),
        b"labels" => encode(&["node"]).map(Some),
        b"notice" => Ok(Some(Message::empty())),
        _ => bail!("a trial has no service {name:?}: test this operator in a pipeline"),
    })
}

extern "C" fn open(_: *mut c_void, _: &mut Message, _: &mut *mut c_void, reply: &mut Message) -> Status {
    respond(reply, || bail!("a trial has no other plugins: test this operator in a pipeline"))
}

extern "C" fn call(
    _: *mut c_void,
    _: *mut c_void,
    _: *const c_char,
    _: &mut Message,
    _: &mut Message,
) -> Status {
    abi::UNSUPPORTED
}

extern "C" fn close(_: *mut c_void, _: *mut c_void) {}

extern "C" fn progress(_: *mut c_void, _: u64, _: u64, _: *const c_char) {}

extern "C" fn cancelled(_: *mut c_void) -> i32 {
    0
}

unsafe extern "C" fn take_threads(context: *mut c_void, wanted: u32) -> u32 {
    // SAFETY: the context is the counter that `lending` has leaked.
    let spare = unsafe { AtomicU32::from_ptr(context.cast()) };
    spare.fetch_update(Relaxed, Relaxed, |spare| Some(spare.saturating_sub(wanted))).unwrap_or(0).min(wanted)
}

unsafe extern "C" fn return_threads(context: *mut c_void, count: u32) {
    // SAFETY: the context is the counter that `lending` has leaked.
    unsafe { AtomicU32::from_ptr(context.cast()) }.fetch_add(count, Relaxed);
}
