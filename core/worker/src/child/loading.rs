//! A plugin's file: keeping a private copy of it, and loading that. Only workers load.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::env::consts::DLL_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use pozzolan_sdk::{Error, Result, abi, bail};
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::disk::{self, Doing, Staged};
use crate::fingerprint::Fingerprint;

/// A standard plugin, as the binary carries it.
pub struct Embedded {
    pub name: &'static str,
    /// The hash of the bytes, in hexadecimal.
    pub digest: &'static str,
    pub bytes: &'static [u8],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Library {
    pub digest: Digest,
    /// `None` for one that is embedded.
    pub path: Option<PathBuf>,
}

impl Library {
    /// What messages call it.
    pub fn origin(&self) -> String {
        self.path.as_ref().map_or("a standard plugin".into(), |path| path.display().to_string())
    }

    fn bytes(&self, embedded: &[Embedded]) -> Result<Cow<'static, [u8]>> {
        let bytes: Cow<[u8]> = match &self.path {
            Some(path) => fs::read(path).doing("read", path)?.into(),
            None => {
                let plugin = embedded.iter().find(|plugin| Digest::parse(plugin.digest) == Some(self.digest));
                plugin.map_or(&[][..], |plugin| plugin.bytes).into()
            }
        };
        if Digest::of_bytes(&bytes) != self.digest {
            bail!("it has been replaced since the run began");
        }
        Ok(bytes)
    }

    /// A copy that is named by its content, so that rebuilding the original cannot disturb a running task.
    fn copy(&self, folder: &Path, embedded: &[Embedded]) -> Result<PathBuf> {
        let path = folder.join(format!("{}{DLL_SUFFIX}", self.digest));
        // Hashing a plugin takes longer than many a task, so that is remembered as for any other file.
        let memory = folder.join(format!("{}-checked.json", self.digest));
        let is_whole = || {
            let mut known =
                disk::read_checked(&memory).filter(|known: &Fingerprint| known.digest == self.digest);
            if known.is_none() || !Fingerprint::renew(&mut known, &path) {
                known = Fingerprint::of(&path).ok();
            }
            known.is_some_and(|known| {
                _ = disk::write_checked(folder, &memory, &known);
                known.digest == self.digest
            })
        };
        if !is_whole() {
            fs::create_dir_all(folder).doing("create", folder)?;
            // Windows refuses to replace a copy that another worker has made and loaded meanwhile.
            Staged::of_bytes(folder, &self.bytes(embedded)?)?
                .keep(&path)
                .or_else(|e| if is_whole() { Ok(()) } else { Err(e) })?;
        }
        Ok(path)
    }

    /// Loads the library for good, and checks that it is a plugin for this interface.
    pub fn load(&self, folder: &Path, embedded: &[Embedded]) -> Result<&'static abi::Plugin> {
        let path = self.copy(folder, embedded)?;
        // SAFETY: loading runs the library's code, which the user has put in a place for plugins.
        let library = unsafe { libloading::Library::new(&path) }.map_err(|error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            let cause = cause.replace(&format!("{}: ", path.display()), "");
            Error::new(format!("it is not a library that this system can load ({cause})"))
        })?;
        let library = Box::leak(Box::new(library));
        // SAFETY: the interface fixes the type of the symbol with this name.
        let Ok(entry) = (unsafe { library.get::<abi::EntryPoint>(abi::SYMBOL) }) else {
            bail!("it is not a Pozzolan plugin, as it has no function `{}`", abi::SYMBOL);
        };
        // SAFETY: the function takes nothing, and returns null or a table that lasts.
        let table = unsafe { entry() };
        if table.is_null() {
            bail!("its function `{}` returned nothing", abi::SYMBOL);
        }
        // SAFETY: in every version of the interface, the table starts with these two numbers.
        let [version, size] = unsafe { *table.cast::<[u32; 2]>() };
        if version != abi::INTERFACE {
            return Err(Error::new(format!(
                "it was built for version {version} of the plugin interface, and this release has version {}",
                abi::INTERFACE
            ))
            .help("rebuild it against this release"));
        }
        if (size as usize) < size_of::<abi::Plugin>() {
            bail!("its table of functions is too short for version {version} of the plugin interface");
        }
        // SAFETY: the table has this version and at least this size, and the library is never unloaded.
        Ok(unsafe { &*table })
    }
}
