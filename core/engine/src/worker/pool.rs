//! The scheduler's side of the workers: starting them, giving them tasks and threads, and replacing them.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::protocol::{PlanReply, PlanRequest};
use pozzolan_sdk::{Error, Result, Table, bail, names};

use super::GRACE;
use super::protocol::{ARGUMENT, Job, MARK, Order, Outcome, Progress, Report, Setup};
use super::questions::Question;
use crate::Digest;
use crate::plugins::library::Library;
use crate::store::Stored;

/// How long a plugin may take to describe itself or to plan a node.
const PATIENCE: Duration = Duration::from_secs(60);
/// The longest line that is read from a worker at once.
const LONGEST_LINE: u64 = 16 << 20;

enum Signal {
    Report(u64, Box<Report>),
    Printed(u64, String),
    Closed(u64),
    Wake,
    Stop,
}

/// Ends a [`Pool::wait`] from another thread.
#[derive(Clone)]
pub struct Waker(Sender<Signal>);

impl Waker {
    pub(crate) fn wake(&self) {
        _ = self.0.send(Signal::Wake);
    }

    /// Ends the run or the watch.
    pub fn stop(&self) {
        _ = self.0.send(Signal::Stop);
    }
}

/// Something that happened to the task with that key.
pub enum News {
    Progress(Digest, Progress),
    Printed(String),
    /// A task has asked for this file, which had that hash.
    Reached(String, Option<Digest>),
    Finished(Digest, Outcome),
    Woken,
}

struct Process {
    id: u64,
    child: Child,
    orders: ChildStdin,
    answers: Receiver<Report>,
    setup: Arc<Setup>,
}

/// A task in a worker. It outlives the run that started it, so that the next run can take it over.
pub struct Running {
    pub key: Digest,
    pub node: String,
    /// Whether it works on one file or part, which a change to another leaves alone.
    pub by_part: bool,
    /// The files that it has asked for, with their hashes.
    pub files: Vec<(String, Option<Digest>)>,
    process: Process,
    threads: usize,
    entered: Vec<String>,
    started: Instant,
    timeout: Option<Duration>,
}

pub struct Pool {
    jobs: usize,
    setup: Arc<Setup>,
    idle: Vec<Process>,
    running: BTreeMap<u64, Running>,
    /// The threads that see to the end of dismissed workers.
    reapers: Vec<JoinHandle<()>>,
    signals: (Sender<Signal>, Receiver<Signal>),
    spawned: u64,
    stopped: bool,
}

impl Pool {
    pub fn new(jobs: usize) -> Self {
        let (setup, idle, running, reapers) = Default::default();
        Self {
            jobs: jobs.max(1),
            setup,
            idle,
            running,
            reapers,
            signals: mpsc::channel(),
            spawned: 0,
            stopped: false,
        }
    }

    pub fn waker(&self) -> Waker {
        Waker(self.signals.0.clone())
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// Replaces the workers if the plugins have changed, and cancels the tasks that used one of those that did.
    pub fn configure(&mut self, setup: Arc<Setup>) {
        if setup != self.setup {
            let digest =
                |setup: &Setup, operator: &str| setup.operators.get(operator).map(|library| library.digest);
            self.cancel(|task| {
                task.entered.iter().any(|op| digest(&task.process.setup, op) != digest(&setup, op))
            });
            self.setup = setup;
            std::mem::take(&mut self.idle).into_iter().for_each(|process| self.dismiss(process));
        }
    }

    pub fn describe(&mut self, library: &Library) -> Result<PluginDescription> {
        match self.ask(&Order::Describe(library.clone()))? {
            Report::Described(description) => description,
            _ => bail!("the worker gave another answer than a description"),
        }
    }

    pub fn plan(&mut self, request: &PlanRequest) -> Result<PlanReply> {
        match self.ask(&Order::Plan(request.clone()))? {
            Report::Planned(reply) => reply,
            _ => bail!("the worker gave another answer than a plan"),
        }
    }

    /// For a pool that runs no tasks. `None` means that the model has nothing to say to this.
    pub fn question(&mut self, model: Stored, question: Question) -> Result<Option<Table>> {
        let answer = self.ask(&Order::Ask(model, question));
        // What the plugin has printed meanwhile would pile up.
        self.signals.1.try_iter().for_each(drop);
        match answer? {
            Report::Answered(answer) => answer?.map(|carried| carried.table()).transpose(),
            _ => bail!("the worker gave another answer than a table"),
        }
    }

    /// Waits for the answer to an order that takes little time, and so needs no share of the threads.
    fn ask(&mut self, order: &Order) -> Result<Report> {
        let mut process = self.send(order)?;
        match process.answers.recv_timeout(PATIENCE) {
            Ok(answer) => {
                self.idle.push(process);
                Ok(answer)
            }
            Err(RecvTimeoutError::Timeout) => {
                self.dismiss(process);
                bail!("the plugin gave no answer in {} s", PATIENCE.as_secs());
            }
            Err(RecvTimeoutError::Disconnected) => bail!("the plugin crashed ({})", process.end()),
        }
    }

    fn send(&mut self, order: &Order) -> Result<Process> {
        // An idle worker may have been killed meanwhile.
        while let Some(mut process) = self.idle.pop() {
            match process.send(order) {
                Ok(()) => return Ok(process),
                Err(_) => self.dismiss(process),
            }
        }
        self.spawned += 1;
        let started = Process::spawn(self.spawned, self.setup.clone(), self.signals.0.clone());
        let sent = started.and_then(|mut process| process.send(order).map(|()| process));
        sent.map_err(|error| Error::new(format!("cannot start a worker: {error}")))
    }

    pub fn free_threads(&self) -> usize {
        self.jobs.saturating_sub(self.running.values().map(|task| task.threads).sum())
    }

    pub fn running(&self) -> impl Iterator<Item = &Running> {
        self.running.values()
    }

    pub fn start(&mut self, job: Job, node: &str, by_part: bool, timeout: Option<Duration>) -> Result<()> {
        let key = job.key;
        let process = self.send(&Order::Run(Box::new(job)))?;
        let task = Running {
            key,
            node: node.into(),
            by_part,
            files: Vec::new(),
            process,
            threads: 1,
            entered: Vec::new(),
            started: Instant::now(),
            timeout,
        };
        self.running.insert(task.process.id, task);
        Ok(())
    }

    /// Gives the running tasks the timeouts that their nodes have now.
    pub fn set_timeouts(&mut self, of_node: impl Fn(&str) -> Option<Duration>) {
        self.running.values_mut().for_each(|task| task.timeout = of_node(&task.node));
    }

    /// Deals the free threads out among the running tasks. For when no task is waiting for one.
    pub fn share_threads(&mut self) {
        let (mut free, mut tasks) = (self.free_threads(), self.running.len());
        for task in self.running.values_mut() {
            let share = free.div_ceil(tasks);
            if share > 0 && task.process.send(&Order::Threads(share as u32)).is_ok() {
                task.threads += share;
            }
            (free, tasks) = (free - share, tasks - 1);
        }
    }

    pub fn cancel(&mut self, unwanted: impl Fn(&Running) -> bool) {
        let cancelled: Vec<_> = self.running.extract_if(.., |_, task| unwanted(task)).collect();
        cancelled.into_iter().for_each(|(_, task)| self.dismiss(task.process));
    }

    fn dismiss(&mut self, mut process: Process) {
        _ = process.send(&Order::Cancel);
        let Process { mut child, answers, .. } = process;
        self.reapers.retain(|reaper| !reaper.is_finished());
        self.reapers.push(thread::spawn(move || {
            // The channel closes with the worker's output.
            _ = answers.recv_timeout(2 * GRACE);
            _ = child.kill();
            _ = child.wait();
        }));
    }

    /// Waits for news, and returns `None` if there is none by `until`.
    pub fn wait(&mut self, until: Option<Instant>) -> Option<News> {
        loop {
            let deadlines = self.running.iter().filter_map(|(id, task)| {
                Some(((task.started.checked_add(task.timeout?)?, task.timeout?), *id))
            });
            let first_due = deadlines.min().filter(|((due, _), _)| until.is_none_or(|until| *due < until));
            // A task that reports without pause must time out too.
            let overdue = first_due.is_some_and(|((due, _), _)| due <= Instant::now());
            let signal = match first_due.map(|((due, _), _)| due).or(until) {
                _ if overdue => None,
                Some(limit) => {
                    self.signals.1.recv_timeout(limit.saturating_duration_since(Instant::now())).ok()
                }
                None => self.signals.1.recv().ok(),
            };
            let news = match (signal, first_due) {
                (Some(signal), _) => self.receive(signal),
                (None, Some(((_, timeout), id))) => self.time_out(id, timeout),
                (None, None) => return None,
            };
            if news.is_some() {
                return news;
            }
        }
    }

    fn time_out(&mut self, id: u64, timeout: Duration) -> Option<News> {
        let task = self.running.remove(&id)?;
        self.dismiss(task.process);
        let error = Error::new(format!("it ran past its timeout of {}", humantime::format_duration(timeout)));
        Some(News::Finished(task.key, Outcome::Failed(error)))
    }

    fn receive(&mut self, signal: Signal) -> Option<News> {
        match signal {
            Signal::Wake => Some(News::Woken),
            Signal::Stop => {
                self.stopped = true;
                Some(News::Woken)
            }
            Signal::Printed(id, line) => Some(News::Printed(match self.running.get(&id) {
                Some(task) => format!("{}: {line}", task.node),
                None => line,
            })),
            Signal::Closed(id) => {
                let mut task = self.running.remove(&id)?;
                let (status, entered) = (task.process.end(), names::list(&task.entered));
                if status.contains("SIGKILL") {
                    let error = Error::new(format!("the worker was killed while it ran {entered}"));
                    return Some(News::Finished(
                        task.key,
                        Outcome::Mishap(error.help("the machine may be short of memory")),
                    ));
                }
                let error = Error::new(format!("the worker crashed ({status}) while it ran {entered}"));
                let foreign = task
                    .entered
                    .iter()
                    .rev()
                    .find_map(|name| task.process.setup.operators.get(name)?.path.as_ref());
                let error = foreign
                    .iter()
                    .fold(error, |error, path| error.help(format!("look to the plugin {}", path.display())));
                Some(News::Finished(task.key, Outcome::Failed(error)))
            }
            Signal::Report(id, report) => match *report {
                Report::Entered(operator) => {
                    self.running.get_mut(&id)?.entered.push(operator);
                    None
                }
                Report::Reached(name, digest) => {
                    self.running.get_mut(&id)?.files.push((name.clone(), digest));
                    Some(News::Reached(name, digest))
                }
                Report::Progress(progress) => Some(News::Progress(self.running.get(&id)?.key, progress)),
                Report::Finished(outcome) => {
                    let Running { key, process, .. } = self.running.remove(&id)?;
                    if process.setup == self.setup {
                        self.idle.push(process)
                    } else {
                        self.dismiss(process)
                    }
                    Some(News::Finished(key, outcome))
                }
                Report::Described(_) | Report::Planned(_) | Report::Answered(_) => None,
            },
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.cancel(|_| true);
        std::mem::take(&mut self.idle).into_iter().for_each(|process| self.dismiss(process));
        self.reapers.drain(..).for_each(|reaper| _ = reaper.join());
    }
}

impl Process {
    fn spawn(id: u64, setup: Arc<Setup>, signals: Sender<Signal>) -> io::Result<Self> {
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

    fn send(&mut self, order: &Order) -> io::Result<()> {
        let mut line = serde_json::to_vec(order)?;
        line.push(b'\n');
        self.orders.write_all(&line)
    }

    /// Says how a worker that has closed its output ended.
    fn end(&mut self) -> String {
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
