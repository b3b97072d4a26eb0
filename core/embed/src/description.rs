//! Asks a plugin for its description while the binary is built.
//!
//! With the descriptions in it, the binary knows every standard operator without unpacking any plugin. The
//! two structs here repeat the start of those in `pozzolan.h`. Taking them from `pozzolan-abi` would build
//! Arrow a second time, for this macro alone.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::path::Path;
use std::{mem, ptr, slice};

#[repr(C)]
struct Message {
    json: *const u8,
    json_length: usize,
    tables: *mut c_void,
    table_count: usize,
    release: *mut c_void,
    private_data: *mut c_void,
}

#[repr(C)]
struct PluginTable {
    version: u32,
    size: u32,
    describe: Option<unsafe extern "C" fn(&mut Message) -> i32>,
}

/// The version of the interface that the structs above belong to.
const INTERFACE: u32 = 1;
const STATUS_OK: i32 = 0;

/// Returns the JSON that the plugin's `describe` gives. A library that was built for another system cannot be
/// loaded here and gives `None`. It is then described when it is first used, as an installed plugin is.
pub fn of_library(path: &Path) -> Option<String> {
    // SAFETY: the library is a standard plugin, which this same build has compiled.
    let library = unsafe { libloading::Library::new(path) }.ok()?;
    // Plugins are never unloaded. The reply is left as well, since the compiler ends soon.
    let library = mem::ManuallyDrop::new(library);
    // SAFETY: the interface fixes the type of the symbol with this name.
    let entry_point =
        unsafe { library.get::<unsafe extern "C" fn() -> *const PluginTable>("pozzolan_plugin") }.ok()?;
    // SAFETY: the function takes nothing, and returns null or a table that lasts.
    let table = unsafe { entry_point().as_ref() }?;
    if table.version != INTERFACE {
        return None;
    }

    let mut reply = Message {
        json: ptr::null(),
        json_length: 0,
        tables: ptr::null_mut(),
        table_count: 0,
        release: ptr::null_mut(),
        private_data: ptr::null_mut(),
    };
    // SAFETY: `describe` takes a zeroed message, and fills it in.
    let status = unsafe { table.describe?(&mut reply) };
    if status != STATUS_OK || reply.json.is_null() {
        return None;
    }
    // SAFETY: `json` points to `json_length` bytes until the reply is released, which it never is.
    let json = unsafe { slice::from_raw_parts(reply.json, reply.json_length) };
    String::from_utf8(json.to_vec()).ok()
}
