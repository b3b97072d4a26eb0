//! This reads what a worker's plugins print, and passes it on line by line.
//!
//! The text comes through another pipe than the worker's reports, so the two could arrive out of order. A
//! task's last words would then come after its end, and be lost. So before a report is passed on, whatever is
//! waiting in this pipe is passed on first. For that, the pipe is read only when reading will not block.

use std::io::{ErrorKind, PipeReader, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// No pipe holds more than this unless it is made to, so one read takes all that is waiting.
const READ_BYTES: usize = 1 << 20;
/// A line is cut at this length, which bounds the memory that a plugin can fill.
const LONGEST_LINE: usize = 16 << 20;

pub struct PrintedText {
    pipe: PipeReader,
    buffers: Mutex<Buffers>,
}

struct Buffers {
    chunk: Vec<u8>,
    /// This is the start of a line whose end has not been read.
    line: Vec<u8>,
    is_closed: bool,
}

impl PrintedText {
    pub fn new(pipe: PipeReader) -> Self {
        let buffers = Buffers { chunk: vec![0; READ_BYTES], line: Vec::new(), is_closed: false };
        Self { pipe, buffers: Mutex::new(buffers) }
    }

    /// Passes each line on as it comes, until the worker and all that it has started have ended.
    pub fn follow(&self, on_line: impl Fn(String)) {
        loop {
            system::wait_until_readable(&self.pipe);
            let mut buffers = self.pass_on_waiting(&on_line);
            if buffers.is_closed {
                return end_line(&mut buffers.line, &on_line);
            }
        }
    }

    /// Passes on all that has been printed so far, even a line without an end. It never waits for more.
    pub fn flush(&self, on_line: impl Fn(String)) {
        end_line(&mut self.pass_on_waiting(&on_line).line, &on_line);
    }

    fn pass_on_waiting(&self, on_line: &impl Fn(String)) -> MutexGuard<'_, Buffers> {
        let mut buffers = self.buffers.lock().unwrap_or_else(PoisonError::into_inner);
        // This is asked under the lock, so that no other thread can take the text before it is read here.
        if !system::is_readable(&self.pipe) {
            return buffers;
        }
        let Buffers { chunk, line, is_closed } = &mut *buffers;
        match (&self.pipe).read(chunk) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => *is_closed = true,
            Ok(length) => {
                for piece in chunk[..length].split_inclusive(|byte| *byte == b'\n') {
                    line.extend_from_slice(piece);
                    if line.ends_with(b"\n") || line.len() >= LONGEST_LINE {
                        end_line(line, on_line);
                    }
                }
            }
        }
        buffers
    }
}

/// Passes a line on unless it is blank, and starts the next.
fn end_line(line: &mut Vec<u8>, on_line: &impl Fn(String)) {
    let text = String::from_utf8_lossy(line);
    if !text.trim().is_empty() {
        on_line(text.trim_end().into());
    }
    line.clear();
}

/// A pipe is readable if a read would not block: it has text, or it is closed.
#[cfg(unix)]
#[allow(unsafe_code)]
mod system {
    use std::ffi::c_int;
    use std::io::PipeReader;
    use std::os::fd::AsRawFd;

    const NO_TIMEOUT: c_int = -1;

    pub fn is_readable(pipe: &PipeReader) -> bool {
        poll(pipe, 0)
    }

    /// A signal may end the wait early.
    pub fn wait_until_readable(pipe: &PipeReader) {
        poll(pipe, NO_TIMEOUT);
    }

    fn poll(pipe: &PipeReader, milliseconds: c_int) -> bool {
        let mut wanted = libc::pollfd { fd: pipe.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one `pollfd`, which outlives the call.
        unsafe { libc::poll(&mut wanted, 1, milliseconds) > 0 }
    }
}

/// A pipe is readable if a read would not block: it has text, or it is closed.
#[cfg(windows)]
#[allow(unsafe_code)]
mod system {
    use std::io::PipeReader;
    use std::os::windows::io::{AsRawHandle, RawHandle};
    use std::ptr::null_mut;
    use std::time::Duration;

    /// Windows cannot wait for a plain pipe without reading from it, so it is looked at this often.
    const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn PeekNamedPipe(
            pipe: RawHandle,
            buffer: *mut u8,
            buffer_size: u32,
            bytes_read: *mut u32,
            bytes_waiting: *mut u32,
            bytes_left_in_message: *mut u32,
        ) -> i32;
    }

    pub fn is_readable(pipe: &PipeReader) -> bool {
        let mut waiting = 0;
        // SAFETY: the handle is open, `waiting` outlives the call, and the other pointers may be null.
        let succeeded = unsafe {
            PeekNamedPipe(pipe.as_raw_handle(), null_mut(), 0, null_mut(), &mut waiting, null_mut())
        };
        // The call fails once the pipe is closed and empty.
        succeeded == 0 || waiting > 0
    }

    pub fn wait_until_readable(pipe: &PipeReader) {
        while !is_readable(pipe) {
            std::thread::sleep(BETWEEN_LOOKS);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_flush_passes_on_all_that_was_printed_before_it() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        let printed = PrintedText::new(reader);
        let (sender, lines) = mpsc::channel();
        let on_line = |line| sender.send(line).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| printed.follow(on_line));
            for round in 0..200 {
                writer.write_all(format!("line {round}\n\nno end").as_bytes()).unwrap();
                printed.flush(on_line);
                assert_eq!(Vec::from_iter(lines.try_iter()), [format!("line {round}"), "no end".into()]);
            }
            drop(writer);
        });
    }
}
