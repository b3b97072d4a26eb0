//! A command that goes on in the background, with its events as they come.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use crate::lab::{Call, Lab};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came about that {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

pub struct Running {
    pub child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub fn start(lab: &Lab, arguments: &str) -> Self {
        let mut child = lab.command(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (out, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || out.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines }
    }

    /// `watch`, once its first run is over.
    pub fn watch(lab: &Lab) -> Self {
        let watch = Self::start(lab, "watch . --json --jobs 2");
        watch.next_run();
        watch
    }

    /// The lines up to the next that has `text` in it.
    #[track_caller]
    pub fn until(&self, text: &str) -> Call {
        let (mut out, deadline) = (String::new(), Instant::now() + 3 * PATIENCE);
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

    #[track_caller]
    pub fn next_run(&self) -> Call {
        self.until(r#""event":"done""#)
    }

    /// Waits for a good run after which the results are those of a cold one.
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

    #[track_caller]
    pub fn stays_quiet(&self) {
        assert_eq!(self.lines.recv_timeout(Duration::from_millis(700)).ok(), None);
    }

    /// Presses Ctrl-C, and returns the exit status.
    #[cfg(unix)]
    pub fn interrupt(&mut self) -> Option<i32> {
        Call::of(std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", self.child.id())]))
            .succeeds();
        self.child.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Lab {
    /// The results of a run with no cache and no earlier results.
    #[track_caller]
    pub fn cold_results(&self) -> std::collections::BTreeMap<String, Vec<u8>> {
        let elsewhere = Lab::empty();
        Call::of(
            self.command("run .")
                .arg("--cache")
                .arg(elsewhere.path("cache"))
                .arg("--out")
                .arg(elsewhere.path("out")),
        )
        .succeeds();
        elsewhere.results("out")
    }

    /// The ids of the live processes that were started in this lab. Only Linux tells.
    pub fn processes(&self) -> Vec<String> {
        let (here, all) =
            (self.path("").canonicalize().ok(), std::fs::read_dir("/proc").into_iter().flatten().flatten());
        let own = all
            .filter(|process| here.is_some() && std::fs::read_link(process.path().join("cwd")).ok() == here);
        own.map(|process| process.file_name().to_string_lossy().into_owned()).collect()
    }
}

/// A folder at which `test.step` waits.
pub struct Gate(Lab);

impl Gate {
    pub fn new() -> Self {
        Self(Lab::empty())
    }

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

    /// How many tasks have come.
    #[cfg(target_os = "linux")]
    pub fn starts(&self) -> usize {
        self.0.results("").values().map(Vec::len).sum()
    }

    pub fn open(&self) {
        self.0.write("open", "");
    }
}
