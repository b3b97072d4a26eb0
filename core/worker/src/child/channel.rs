//! This gives a worker a private channel to the host, which nothing that a plugin prints or reads can
//! disturb.
//!
//! A child process can be handed only its three standard streams in the same way on every system. So the host
//! passes the channel as standard input and output, and the worker moves it away from there before it loads
//! any plugin. Standard input then reads nothing, and standard output goes where standard error does. The
//! moved handles are not inherited by the programs that a plugin starts.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::fs::File;
use std::io::{self, BufReader};
use std::sync::{Mutex, PoisonError};

use super::exit;
use crate::frame;
use crate::protocol::Report;

/// The C library numbers the standard streams in this way on Windows too.
const STDIN: c_int = 0;
const STDOUT: c_int = 1;
const STDERR: c_int = 2;

const NULL_DEVICE: &CStr = if cfg!(windows) { c"NUL" } else { c"/dev/null" };

/// Sends reports to the host, from any thread.
pub struct Reporter(Mutex<File>);

impl Reporter {
    /// If the host cannot be told, the worker ends. Either the host has died, or it would wait for ever.
    pub fn send(&self, report: &Report) {
        let mut channel = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if frame::write(&mut *channel, report).is_err() {
            exit::leave();
        }
    }
}

/// Takes the channel off the standard streams, and returns the end for orders and the end for reports.
pub fn take_over() -> io::Result<(BufReader<File>, Reporter)> {
    let orders = system::private_copy(io::stdin())?;
    let reports = system::private_copy(io::stdout())?;

    // SAFETY: the name is terminated, and opening a file to read needs no further argument.
    let null = checked(unsafe { libc::open(NULL_DEVICE.as_ptr(), libc::O_RDONLY) })?;
    redirect(STDIN, null)?;
    // SAFETY: the descriptor was opened just above, and nothing else knows of it.
    checked(unsafe { libc::close(null) })?;
    redirect(STDOUT, STDERR)?;

    Ok((BufReader::new(orders), Reporter(Mutex::new(reports))))
}

/// Closes a standard stream, and makes it lead where the `target` does.
fn redirect(stream: c_int, target: c_int) -> io::Result<()> {
    // SAFETY: both descriptors are open, and the standard one stays so. No other thread exists yet.
    checked(unsafe { libc::dup2(target, stream) })?;
    #[cfg(windows)]
    system::publish(stream)?;
    Ok(())
}

fn checked(status: c_int) -> io::Result<c_int> {
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(status) }
}

#[cfg(unix)]
mod system {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsFd;

    /// The copy is closed in any program that this process starts.
    pub fn private_copy(stream: impl AsFd) -> io::Result<File> {
        Ok(stream.as_fd().try_clone_to_owned()?.into())
    }
}

#[cfg(windows)]
mod system {
    use std::ffi::c_int;
    use std::fs::File;
    use std::io;
    use std::os::windows::io::{AsHandle, RawHandle};

    /// Windows numbers standard input, output and error downwards from this.
    const STD_INPUT_HANDLE: c_int = -10;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
    }

    /// The copy is not inherited by any program that this process starts.
    pub fn private_copy(stream: impl AsHandle) -> io::Result<File> {
        Ok(stream.as_handle().try_clone_to_owned()?.into())
    }

    /// Tells Windows itself where one of the C library's standard streams now leads. Rust, new programs and
    /// plugins with another C library all ask there.
    pub fn publish(stream: c_int) -> io::Result<()> {
        let which = (STD_INPUT_HANDLE - stream) as u32;
        // SAFETY: the stream is open, and stays so for the life of the process.
        let succeeded = unsafe { SetStdHandle(which, libc::get_osfhandle(stream) as RawHandle) };
        if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}
