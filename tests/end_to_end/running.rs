//! Runs a command in the background and reads its events as they come. A `Gate` holds a task still, so that
//! a test can act at a known moment without relying on timing.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use crate::lab::{Call, Lab};

/// Only a hang takes this long.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Waits until a condition holds, and fails if it never does. `what` describes it.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about that {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// A command in the background, which is killed when this is dropped.
pub struct Running {
    pub child: Child,
    lines: Receiver<String>,
}

impl Running {
    /// Starts the binary in the lab's folder, and collects the lines that it prints.
    pub fn start(lab: &Lab, arguments: &str) -> Self {
        let mut child = lab.command(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let out = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            for line in out.lines().map_while(Result::ok) {
                if sender.send(line).is_err() {
                    break;
                }
            }
        });
        Self { child, lines }
    }

    /// Starts `watch`, and returns once its first run is over.
    pub fn watch(lab: &Lab) -> Self {
        let watch = Self::start(lab, "watch . --json --jobs 2");
        watch.next_run();
        watch
    }

    /// Returns the lines up to the next that has `text` in it.
    #[track_caller]
    pub fn until(&self, text: &str) -> Call {
        let mut out = String::new();
        let deadline = Instant::now() + 3 * TIMEOUT;
        loop {
            let Ok(line) = self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) else {
                panic!("no `{text}` after:\n{out}")
            };
            out += &format!("{line}\n");
            if line.contains(text) {
                return Call { status: None, out, err: String::new() };
            }
        }
    }

    /// Returns the events up to the end of the next run. The command must have been given `--json`.
    #[track_caller]
    pub fn next_run(&self) -> Call {
        self.until(r#""event":"done""#)
    }

    /// Waits for a successful run whose results equal those of a run without a cache, and returns its events.
    #[track_caller]
    pub fn catches_up(&self, lab: &Lab) -> Call {
        let cold = lab.cold_results();
        loop {
            let run = self.next_run();
            if run.events("done")[0]["ok"] == true && lab.results("results") == cold {
                return run;
            }
        }
    }

    /// Asserts that the command prints nothing for a while, and so has started no run.
    #[track_caller]
    pub fn stays_quiet(&self) {
        assert_eq!(self.lines.recv_timeout(Duration::from_millis(700)).ok(), None);
    }

    /// Presses Ctrl-C, and returns the exit status.
    #[cfg(unix)]
    pub fn interrupt(&mut self) -> Option<i32> {
        let kill = format!("kill -INT {}", self.child.id());
        Call::of(std::process::Command::new("sh").args(["-c", &kill])).succeeds();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // The command may have ended already.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Lab {
    /// Returns the results of a run with no cache and no earlier results.
    #[track_caller]
    pub fn cold_results(&self) -> std::collections::BTreeMap<String, Vec<u8>> {
        let elsewhere = Lab::empty();
        let mut command = self.command("run .");
        command.arg("--cache").arg(elsewhere.path("cache")).arg("--out").arg(elsewhere.path("out"));
        Call::of(&mut command).succeeds();
        elsewhere.results("out")
    }

    /// Returns the ids of the live processes that work in this lab's folder. Only Linux lists any.
    pub fn processes(&self) -> Vec<String> {
        let Ok(here) = self.path("").canonicalize() else { return Vec::new() };
        let mut ids = Vec::new();
        for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            if std::fs::read_link(process.path().join("cwd")).is_ok_and(|folder| folder == here) {
                ids.push(process.file_name().to_string_lossy().into_owned());
            }
        }
        ids
    }
}

/// A folder at which the operator `test.step` waits until the test opens it. Each task that arrives adds a
/// dot to a file that is named by its worker's process id.
pub struct Gate(Lab);

impl Gate {
    pub fn new() -> Self {
        Self(Lab::empty())
    }

    /// Returns the setting that makes a `test.step` wait here.
    pub fn setting(&self) -> String {
        format!("gate: '{}'", self.0.path("").display())
    }

    /// Waits until that many workers have come, and returns their ids.
    #[track_caller]
    pub fn arrivals(&self, count: usize) -> Vec<String> {
        let ids = || self.0.results("").into_keys().filter(|name| name != "open").collect::<Vec<_>>();
        eventually("tasks reach the gate", || ids().len() >= count);
        ids()
    }

    /// Counts the tasks that have come.
    #[cfg(target_os = "linux")]
    pub fn starts(&self) -> usize {
        self.0.results("").values().map(Vec::len).sum()
    }

    /// Lets every task go on, both those that wait and those that come later.
    pub fn open(&self) {
        self.0.write("open", "");
    }
}
