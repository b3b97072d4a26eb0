//! Catches panics where they must not go further: at the C interface, and on threads that work for a task.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Error, Result};

/// Turns a panic into an error that keeps its message.
pub fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result,
        Err(panic) => Err(error_of_panic(panic)),
    }
}

#[inline(never)]
fn error_of_panic(panic: Box<dyn Any + Send>) -> Error {
    // A formatted message is a `String`, and a literal one is a `&str`.
    let message = match panic.downcast_ref::<String>() {
        Some(formatted) => formatted,
        None => panic.downcast_ref::<&str>().copied().unwrap_or("no message"),
    };
    Error::new(format!("the plugin panicked: {message}"))
}
