//! One worker, as the host sees it: a child process that takes orders, and whose output is sorted into reports and print.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use super::pool::Signal;
use super::protocol::{ARGUMENT, MARK, Order, Report, Setup};

/// The longest line that is read from a worker at once.
const LONGEST_LINE: u64 = 16 << 20;

pub struct Process {
    pub id: u64,
    child: Child,
    orders: ChildStdin,
    pub answers: Receiver<Report>,
    pub setup: Arc<Setup>,
}

impl Process {
    pub fn spawn(id: u64, setup: Arc<Setup>, signals: Sender<Signal>) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        let mut command = Command::new(own_binary()?);
        command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
        #[cfg(unix)]
        {
            use std::os::unix::process::CommandExt;
            // In a group of its own, Ctrl-C reaches the host alone, and is not mistaken for a crash.
            command.process_group(0).arg0("pozzolan");
        }
        let mut child = command.spawn()?;
        let orders = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (answer, answers) = mpsc::channel();
        thread::Builder::new().spawn(move || listen(id, BufReader::new(output), &answer, &signals))?;
        let mut process = Self { id, child, orders, answers, setup: setup.clone() };
        process.send(&Order::Setup(setup))?;
        Ok(process)
    }

    pub fn send(&mut self, order: &Order) -> io::Result<()> {
        let mut line = serde_json::to_vec(order)?;
        line.push(b'\n');
        self.orders.write_all(&line)
    }

    /// Ends the worker if it is still there, and says how it ended.
    pub fn end(mut self) -> String {
        // Its group has the programs that its plugins have started.
        #[cfg(unix)]
        #[allow(unsafe_code)]
        // SAFETY: the call takes only numbers. The worker has not been waited for, so its id is still its own.
        unsafe {
            libc::killpg(self.child.id() as libc::pid_t, libc::SIGKILL)
        };
        _ = self.child.kill();
        self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

/// On Linux this path works even after an upgrade has replaced the file under a long `watch`.
fn own_binary() -> io::Result<std::path::PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

fn listen(id: u64, mut output: impl BufRead, answers: &Sender<Report>, signals: &Sender<Signal>) {
    let mut line = Vec::new();
    while output.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        let text = String::from_utf8_lossy(&line);
        let (printed, report) = text.split_once(MARK).unwrap_or((&text, ""));
        if !printed.trim().is_empty() {
            _ = signals.send(Signal::Printed(id, printed.trim_end().into()));
        }
        match serde_json::from_str(report) {
            Ok(answer @ (Report::Described(_) | Report::Planned(_) | Report::Answered(_))) => {
                _ = answers.send(answer)
            }
            Ok(report) => _ = signals.send(Signal::Report(id, Box::new(report))),
            Err(_) if report.is_empty() => {}
            // A report has been lost, so the worker is of no more use.
            Err(_) => break,
        }
        line.clear();
    }
    _ = signals.send(Signal::Closed(id));
}
