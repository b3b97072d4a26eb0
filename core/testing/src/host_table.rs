//! The host's table of functions, through which an operator reaches the services of a trial.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use pozzolan_sdk::Host;
use pozzolan_sdk::abi::{self, Message, Status};
use pozzolan_sdk::export::respond;
use pozzolan_sdk::wire::{decode, encode};

use crate::plugin::Object;
use crate::services::Services;

/// One host. Each function of its table is given a pointer to it as the context.
pub struct TrialHost {
    services: Services,
    spare_threads: AtomicU32,
    table: OnceLock<abi::Host>,
}

impl TrialHost {
    /// A host that lends up to `spare_threads`. It is never freed, since a plugin may keep its table until
    /// the process ends.
    pub fn new(services: Services, spare_threads: u32) -> &'static Self {
        Box::leak(Box::new(Self { services, spare_threads: spare_threads.into(), table: OnceLock::new() }))
    }

    pub fn table(&'static self) -> &'static abi::Host {
        self.table.get_or_init(|| abi::Host {
            version: abi::INTERFACE,
            size: size_of::<abi::Host>() as u32,
            context: std::ptr::from_ref(self).cast_mut().cast(),
            request,
            open,
            call,
            close,
            progress,
            cancelled,
            take_threads,
            return_threads,
        })
    }

    /// The host as an operator sees it.
    pub fn as_host(&'static self) -> Host {
        // SAFETY: the functions below behave as `pozzolan.h` says.
        unsafe { Host::new(self.table()) }
    }

    /// # Safety
    /// `context` must be that of a table from [`table`](Self::table).
    unsafe fn of_context(context: *mut c_void) -> &'static Self {
        // SAFETY: such a context points to a host that is never freed.
        unsafe { &*context.cast::<Self>() }
    }
}

unsafe extern "C" fn request(
    context: *mut c_void,
    name: *const c_char,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    // SAFETY: the interface has a plugin pass the context of the table.
    let host = unsafe { TrialHost::of_context(context) };
    // SAFETY: the interface has the name terminated.
    let name = unsafe { CStr::from_ptr(name) };
    respond(reply, || host.services.serve(host.table(), name.to_str()?, request))
}

unsafe extern "C" fn open(
    context: *mut c_void,
    request: &mut Message,
    object: &mut *mut c_void,
    reply: &mut Message,
) -> Status {
    // SAFETY: the interface has a plugin pass the context of the table.
    let host = unsafe { TrialHost::of_context(context) };
    respond(reply, || {
        let (opened, outline) = host.services.open(host.table(), &decode(request)?)?;
        let reply = encode(&outline)?;
        *object = Box::into_raw(Box::new(opened)).cast();
        Ok(Some(reply))
    })
}

unsafe extern "C" fn call(
    context: *mut c_void,
    object: *mut c_void,
    method: *const c_char,
    request: &mut Message,
    reply: &mut Message,
) -> Status {
    // SAFETY: the interface has a plugin pass the context of the table.
    let host = unsafe { TrialHost::of_context(context) };
    // SAFETY: the interface has the object come from `open`, and not be closed.
    let object = unsafe { &*object.cast::<Object>() };
    // SAFETY: the interface has the method's name terminated.
    let method = unsafe { CStr::from_ptr(method) };
    object.call(host.table(), method, request, reply)
}

unsafe extern "C" fn close(_: *mut c_void, object: *mut c_void) {
    // SAFETY: the interface has the object come from `open`, and be closed once.
    drop(unsafe { Box::from_raw(object.cast::<Object>()) });
}

/// Nobody watches a trial.
extern "C" fn progress(_: *mut c_void, _: u64, _: u64, _: *const c_char) {}

/// A trial is never cancelled.
extern "C" fn cancelled(_: *mut c_void) -> i32 {
    0
}

unsafe extern "C" fn take_threads(context: *mut c_void, wanted: u32) -> u32 {
    // SAFETY: the interface has a plugin pass the context of the table.
    let host = unsafe { TrialHost::of_context(context) };
    let spare_before = host.spare_threads.update(Relaxed, Relaxed, |spare| spare.saturating_sub(wanted));
    spare_before.min(wanted)
}

unsafe extern "C" fn return_threads(context: *mut c_void, count: u32) {
    // SAFETY: the interface has a plugin pass the context of the table.
    let host = unsafe { TrialHost::of_context(context) };
    host.spare_threads.fetch_add(count, Relaxed);
}
