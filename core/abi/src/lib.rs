//! The C interface between the host and its plugins, as `include/pozzolan.h` declares and documents it.
//!
//! This crate fixes the layout and the ownership of what crosses. What the JSON means is the SDK's concern.

#![allow(unsafe_code)]
#![warn(missing_docs)]

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;

/// The version of the interface, which is not that of the release.
pub const INTERFACE: u32 = 1;

/// The one symbol that a plugin exports. It is an [`EntryPoint`].
pub const SYMBOL: &str = "pozzolan_plugin";

/// The function that returns a plugin's table, which stays valid until the process ends.
pub type EntryPoint = unsafe extern "C" fn() -> *const Plugin;

/// How a call went: [`OK`], [`FAILED`] or [`UNSUPPORTED`].
pub type Status = i32;
/// The call succeeded, and the reply holds its result.
pub const OK: Status = 0;
/// The call failed, and the reply lists the problems.
pub const FAILED: Status = 1;
/// No method or service has that name. The reply is empty.
pub const UNSUPPORTED: Status = 2;

/// A request or a reply: JSON, and the tables that it refers to. Dropping it releases it.
#[repr(C)]
pub struct Message {
    json: *const c_char,
    json_length: usize,
    tables: *mut FFI_ArrowArrayStream,
    table_count: usize,
    release: Option<unsafe extern "C" fn(*mut Message)>,
    private_data: *mut c_void,
}

/// What a message made by this side of the interface points into.
struct Contents {
    json: String,
    tables: Vec<FFI_ArrowArrayStream>,
}

impl Message {
    /// The zeroed message that a callee replaces with its reply.
    pub const fn empty() -> Self {
        Self {
            json: ptr::null(),
            json_length: 0,
            tables: ptr::null_mut(),
            table_count: 0,
            release: None,
            private_data: ptr::null_mut(),
        }
    }

    /// A message that owns its JSON and its streams, and frees them when it is released.
    pub fn new(mut json: String, tables: Vec<FFI_ArrowArrayStream>) -> Self {
        unsafe extern "C" fn release(message: *mut Message) {
            // SAFETY: `new` pairs this function with a boxed `Contents`, and a message is released once.
            drop(unsafe { Box::from_raw((*message).private_data.cast::<Contents>()) });
        }
        let json_length = json.len();
        // Most parsers in C want a terminated string. The length leaves the terminator out.
        json.push('\0');
        let mut contents = Box::new(Contents { json, tables });
        Self {
            json: contents.json.as_ptr().cast(),
            json_length,
            tables: contents.tables.as_mut_ptr(),
            table_count: contents.tables.len(),
            release: Some(release),
            private_data: Box::into_raw(contents).cast(),
        }
    }

    /// The bytes of the JSON. Those of an empty message are `null`.
    pub fn json(&self) -> &[u8] {
        if self.json.is_null() {
            return b"null";
        }
        // SAFETY: the interface has `json` point to `json_length` bytes until the message is released.
        unsafe { slice::from_raw_parts(self.json.cast(), self.json_length) }
    }

    /// Moves the streams out, and leaves released ones in their places.
    pub fn take_tables(&mut self) -> Vec<FFI_ArrowArrayStream> {
        let mut tables = Vec::with_capacity(self.table_count);
        for index in 0..self.table_count {
            // SAFETY: the interface has `tables` point to `table_count` streams, which the receiver may move.
            tables.push(unsafe { FFI_ArrowArrayStream::from_raw(self.tables.add(index)) });
        }
        tables
    }
}

impl Drop for Message {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the message's maker supplied this function for it, and it is called only here.
            unsafe { release(self) }
        }
    }
}

/// What a plugin may ask of the host.
#[repr(C)]
pub struct Host {
    /// It is [`INTERFACE`].
    pub version: u32,
    /// The size of this table in bytes. A later host may have appended functions.
    pub size: u32,
    /// The first argument of each function.
    pub context: *mut c_void,
    /// Asks for a service by its name, such as `fit` or `notice`.
    pub request: unsafe extern "C" fn(*mut c_void, *const c_char, &mut Message, &mut Message) -> Status,
    /// Loads a model or starts an optimizer, whichever plugin it comes from, and fills in its object.
    pub open: unsafe extern "C" fn(*mut c_void, &mut Message, &mut *mut c_void, &mut Message) -> Status,
    /// Calls a method of such an object by its name.
    pub call:
        unsafe extern "C" fn(*mut c_void, *mut c_void, *const c_char, &mut Message, &mut Message) -> Status,
    /// Frees such an object.
    pub close: unsafe extern "C" fn(*mut c_void, *mut c_void),
    /// Reports how many steps are finished, of how many, with a short label.
    pub progress: unsafe extern "C" fn(*mut c_void, u64, u64, *const c_char),
    /// Gives a number other than zero once the result is no longer wanted.
    pub cancelled: unsafe extern "C" fn(*mut c_void) -> i32,
    /// Lends up to that many threads beyond the calling one, and returns how many. It never blocks.
    pub take_threads: unsafe extern "C" fn(*mut c_void, u32) -> u32,
    /// Gives that many threads back.
    pub return_threads: unsafe extern "C" fn(*mut c_void, u32),
}

// SAFETY: the interface lets any thread call the host with its context.
unsafe impl Sync for Host {}

/// A plugin's `run` or `fit`. It takes the host, the request and the reply.
pub type TaskFn = unsafe extern "C" fn(&'static Host, &mut Message, &mut Message) -> Status;
/// A plugin's `open`. It takes the host, the request, the place for the object and the reply.
pub type OpenFn = unsafe extern "C" fn(&'static Host, &mut Message, &mut *mut c_void, &mut Message) -> Status;
/// A plugin's `call`. It takes the host, the object, the method's name, the request and the reply.
pub type CallFn =
    unsafe extern "C" fn(&'static Host, *mut c_void, *const c_char, &mut Message, &mut Message) -> Status;

/// What a plugin gives the host. Any function but `describe` may be absent where no operator needs it.
#[repr(C)]
pub struct Plugin {
    /// It is [`INTERFACE`].
    pub version: u32,
    /// The size of this table in bytes. A later plugin may have appended functions.
    pub size: u32,
    /// Lists the plugin's operators, with their ports, settings and documentation.
    pub describe: Option<unsafe extern "C" fn(&mut Message) -> Status>,
    /// Checks a node's settings against the columns of its inputs, and foretells those of its outputs.
    pub plan: Option<unsafe extern "C" fn(&mut Message, &mut Message) -> Status>,
    /// Runs one task of an ordinary operator.
    pub run: Option<TaskFn>,
    /// Fits a learner, and replies with the payload of the model.
    pub fit: Option<TaskFn>,
    /// Loads a model from its payload, or starts an optimizer.
    pub open: Option<OpenFn>,
    /// Calls a model's `predict` or one of its offers, or an optimizer's `ask`, `tell` or `best`.
    pub call: Option<CallFn>,
    /// Frees what `open` has made.
    pub close: Option<unsafe extern "C" fn(*mut c_void)>,
}
