//! This loads a shared library, and checks that it is a plugin for this version of the C interface.

#![allow(unsafe_code)]

use std::path::Path;

use pozzolan_sdk::{Error, Result, abi, bail};

/// Loads a plugin for good, and returns its table of functions.
pub fn load(path: &Path) -> Result<&'static abi::Plugin> {
    // SAFETY: loading runs the library's code, which the user has put in a place for plugins.
    let library = unsafe { libloading::Library::new(path) }.map_err(|error| not_a_library(&error, path))?;
    // A library is never unloaded, since its threads and its objects may outlive any call.
    let library = Box::leak(Box::new(library));
    // SAFETY: the interface fixes the type of the symbol with this name.
    let Ok(entry_point) = (unsafe { library.get::<abi::EntryPoint>(abi::SYMBOL) }) else {
        bail!("it is not a Pozzolan plugin, as it has no function `{}`", abi::SYMBOL);
    };
    // SAFETY: the function takes nothing, and returns null or a table that lasts.
    let table = unsafe { entry_point() };
    if table.is_null() {
        bail!("its function `{}` returned nothing", abi::SYMBOL);
    }
    // SAFETY: in every version of the interface, the table starts with these two numbers.
    let [version, size] = unsafe { *table.cast::<[u32; 2]>() };
    if version != abi::INTERFACE {
        let message = format!(
            "it was built for version {version} of the plugin interface, and this release has version {}",
            abi::INTERFACE
        );
        return Err(Error::new(message).help("rebuild it against this release"));
    }
    if (size as usize) < size_of::<abi::Plugin>() {
        bail!("its table of functions is too short for version {version} of the plugin interface");
    }
    // SAFETY: the table has this version and at least this size, and the library is never unloaded.
    Ok(unsafe { &*table })
}

fn not_a_library(error: &libloading::Error, path: &Path) -> Error {
    let cause = std::error::Error::source(error).map_or(error.to_string(), ToString::to_string);
    // The path is that of a private copy, which would only puzzle the user.
    let cause = cause.replace(&format!("{}: ", path.display()), "");
    Error::new(format!("it is not a library that this system can load ({cause})"))
}
