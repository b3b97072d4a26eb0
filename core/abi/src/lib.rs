//! The C interface between the host and its plugins, as `include/pozzolan.h` declares and documents it.
//!
//! This crate fixes the layout and the ownership of what crosses. What the JSON means is the SDK's concern.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;

/// The version of the interface, which is not that of the release.
pub const INTERFACE: u32 = 1;

/// The one symbol that a plugin exports. It is an [`EntryPoint`].
pub const SYMBOL: &str = "pozzolan_plugin";

pub type EntryPoint = unsafe extern "C" fn() -> *const Plugin;

pub type Status = i32;
pub const OK: Status = 0;
pub const FAILED: Status = 1;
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

    pub fn new(mut json: String, tables: Vec<FFI_ArrowArrayStream>) -> Self {
        unsafe extern "C" fn release(message: *mut Message) {
            // SAFETY: `new` pairs this function with a boxed `Contents`, and a message is released once.
            drop(unsafe { Box::from_raw((*message).private_data.cast::<Contents>()) });
        }
        let json_length = json.len();
        // A courtesy to C, whose parsers mostly want a terminated string.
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

    pub fn json(&self) -> &[u8] {
        if self.json.is_null() {
            return b"null";
        }
        // SAFETY: the interface has `json` point to `json_length` bytes until the message is released.
        unsafe { slice::from_raw_parts(self.json.cast(), self.json_length) }
    }

    /// Moves the streams out, and leaves released ones in their places.
    pub fn take_tables(&mut self) -> Vec<FFI_ArrowArrayStream> {
        // SAFETY: the interface has `tables` point to `table_count` streams, which the receiver may move.
        (0..self.table_count).map(|i| unsafe { FFI_ArrowArrayStream::from_raw(self.tables.add(i)) }).collect()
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
    pub version: u32,
    pub size: u32,
    pub context: *mut c_void,
    pub request: unsafe extern "C" fn(*mut c_void, *const c_char, &mut Message, &mut Message) -> Status,
    pub open: unsafe extern "C" fn(*mut c_void, &mut Message, &mut *mut c_void, &mut Message) -> Status,
    pub call:
        unsafe extern "C" fn(*mut c_void, *mut c_void, *const c_char, &mut Message, &mut Message) -> Status,
    pub close: unsafe extern "C" fn(*mut c_void, *mut c_void),
    pub progress: unsafe extern "C" fn(*mut c_void, u64, u64, *const c_char),
    pub cancelled: unsafe extern "C" fn(*mut c_void) -> i32,
    pub take_threads: unsafe extern "C" fn(*mut c_void, u32) -> u32,
    pub return_threads: unsafe extern "C" fn(*mut c_void, u32),
}

// SAFETY: the interface lets any thread call the host with its context.
unsafe impl Sync for Host {}

pub type TaskFn = unsafe extern "C" fn(&'static Host, &mut Message, &mut Message) -> Status;
pub type OpenFn = unsafe extern "C" fn(&'static Host, &mut Message, &mut *mut c_void, &mut Message) -> Status;
pub type CallFn =
    unsafe extern "C" fn(&'static Host, *mut c_void, *const c_char, &mut Message, &mut Message) -> Status;

/// What a plugin gives the host.
#[repr(C)]
pub struct Plugin {
    pub version: u32,
    pub size: u32,
    pub describe: Option<unsafe extern "C" fn(&mut Message) -> Status>,
    pub plan: Option<unsafe extern "C" fn(&mut Message, &mut Message) -> Status>,
    pub run: Option<TaskFn>,
    pub fit: Option<TaskFn>,
    pub open: Option<OpenFn>,
    pub call: Option<CallFn>,
    pub close: Option<unsafe extern "C" fn(*mut c_void)>,
}
