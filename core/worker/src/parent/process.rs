//! This is one worker as the host sees it: a child process that takes orders, and sends reports and text.
//!
//! Three pipes lead to it: one for orders, one for reports, and one for whatever its plugins print. The
//! worker ends as soon as the pipe for orders closes, so none outlives a host that was killed.

use std::fmt;
use std::io::{self, BufReader, PipeReader, PipeWriter};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use pozzolan_sdk::Result;

use super::printed::PrintedText;
use crate::frame;
use crate::protocol::{Order, Report, Setup, TIME_TO_CANCEL, WORKER_ARGUMENT};

/// What the host hears from a worker, in the order in which it happened.
pub enum ProcessEvent {
    Report(Box<Report>),
    /// A plugin, or a program that it started, has printed this line.
    Printed(String),
    /// The worker has ended, or its reports can no longer be read. [`Process::end`] says how it ended.
    Closed,
}

pub struct Process {
    child: Child,
    orders: PipeWriter,
    /// Nothing is ever sent here. The sender is dropped when the worker's reports end.
    reports_ended: Receiver<()>,
    setup: Arc<Setup>,
}

impl Process {
    /// Starts a worker, and sends it its first order. `on_event` is called from other threads.
    pub fn start(
        setup: Arc<Setup>,
        first_order: &Order,
        on_event: impl Fn(ProcessEvent) + Send + Sync + 'static,
    ) -> Result<Self> {
        let started =
            Self::spawn(setup.clone(), Arc::new(on_event)).map_err(Into::into).and_then(|mut process| {
                process.send(&Order::Setup(setup))?;
                process.send(first_order)?;
                Ok(process)
            });
        started.map_err(|error: pozzolan_sdk::Error| error.context("cannot start a worker"))
    }

    fn spawn(setup: Arc<Setup>, on_event: Arc<dyn Fn(ProcessEvent) + Send + Sync>) -> io::Result<Self> {
        let (workers_orders, orders) = io::pipe()?;
        let (reports, workers_reports) = io::pipe()?;
        let (printed, workers_printed) = io::pipe()?;
        // The worker moves the first two off its standard streams before it loads any plugin.
        let child = worker_command()?
            .stdin(workers_orders)
            .stdout(workers_reports)
            .stderr(workers_printed)
            .spawn()?;

        let printed = Arc::new(PrintedText::new(printed));
        thread::Builder::new().spawn({
            let printed = printed.clone();
            let on_event = on_event.clone();
            move || printed.follow(|line| on_event(ProcessEvent::Printed(line)))
        })?;
        let (while_reporting, reports_ended) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            pass_on_reports(reports, &printed, &*on_event);
            drop(while_reporting);
        })?;
        Ok(Self { child, orders, reports_ended, setup })
    }

    pub fn setup(&self) -> &Arc<Setup> {
        &self.setup
    }

    /// This fails if the worker has ended.
    pub fn send(&mut self, order: &Order) -> Result<()> {
        frame::write(&mut self.orders, order)
    }

    /// Kills the worker if it is still there, and says how it ended.
    pub fn end(mut self) -> Exit {
        #[cfg(unix)]
        self.kill_process_group();
        // It may well have ended already.
        self.child.kill().ok();
        Exit(self.child.wait())
    }

    /// The worker's group also has the programs that its plugins have started.
    #[cfg(unix)]
    #[allow(unsafe_code)]
    fn kill_process_group(&self) {
        // SAFETY: the call takes only numbers. The worker has not been waited for, so its id is not reused.
        unsafe { libc::killpg(self.child.id() as libc::pid_t, libc::SIGKILL) };
    }
}

fn worker_command() -> io::Result<Command> {
    // On Linux this path works even after an upgrade has replaced the binary under a long `watch`.
    let binary =
        if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
    let mut command = Command::new(binary);
    command.arg(WORKER_ARGUMENT);
    #[cfg(unix)]
    {
        use std::os::unix::process::CommandExt;
        // With the worker in another group, Ctrl-C reaches the host alone, and is not mistaken for a crash.
        command.process_group(0).arg0("pozzolan");
    }
    Ok(command)
}

fn pass_on_reports(reports: PipeReader, printed: &PrintedText, on_event: &dyn Fn(ProcessEvent)) {
    let mut reports = BufReader::new(reports);
    loop {
        let report = frame::read(&mut reports);
        printed.flush(|line| on_event(ProcessEvent::Printed(line)));
        match report {
            Ok(report) => on_event(ProcessEvent::Report(report)),
            Err(_) => return on_event(ProcessEvent::Closed),
        }
    }
}

/// How a worker ended.
pub struct Exit(io::Result<ExitStatus>);

impl Exit {
    /// Whether it was killed and did not crash. The system kills a process when it is short of memory.
    #[cfg(unix)]
    pub fn was_killed(&self) -> bool {
        use std::os::unix::process::ExitStatusExt;
        self.0.as_ref().is_ok_and(|status| status.signal() == Some(libc::SIGKILL))
    }

    /// Other systems have no status that tells a kill from a crash.
    #[cfg(not(unix))]
    pub fn was_killed(&self) -> bool {
        false
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Ok(status) => status.fmt(formatter),
            Err(error) => error.fmt(formatter),
        }
    }
}

/// Ends workers that are no longer wanted, in the background. Dropping it waits until they have all gone.
#[derive(Default)]
pub struct Reaper(Vec<JoinHandle<()>>);

impl Reaper {
    /// Asks a worker to end, and kills it if it has not done so after twice the time that it gives its task.
    pub fn dismiss(&mut self, mut process: Process) {
        // A worker that cannot be told has ended already.
        process.send(&Order::Cancel).ok();
        self.0.retain(|thread| !thread.is_finished());
        self.0.push(thread::spawn(move || {
            process.reports_ended.recv_timeout(2 * TIME_TO_CANCEL).ok();
            process.end();
        }));
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        for thread in self.0.drain(..) {
            thread.join().ok();
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn a_kill_is_told_from_a_crash_and_from_an_exit_code() {
        let was_killed = |wait_status| Exit(Ok(ExitStatus::from_raw(wait_status))).was_killed();
        let exit_code_9 = libc::SIGKILL << 8;
        assert_eq!([libc::SIGKILL, libc::SIGSEGV, exit_code_9].map(was_killed), [true, false, false]);
    }
}
