//! Gives each test a `Lab`, which is a temporary folder with a study in it, and runs the binary there.
//! A finished command is a `Call`, whose methods assert on its status and on what it printed.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;
use tempfile::TempDir;

use crate::sheet::Sheet;
use crate::tools::{python_folder, test_cluster};

pub const BINARY: &str = env!("CARGO_BIN_EXE_pozzolan");

/// Returns the full path of a file in the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub struct Lab {
    folder: TempDir,
    /// This folder holds the user's settings, which say what folders are trusted.
    settings: TempDir,
}

impl Lab {
    pub fn empty() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), settings: tempfile::tempdir().unwrap() }
    }

    /// Returns a lab whose `pipeline.yaml` has this text after its version.
    pub fn with(pipeline: &str) -> Self {
        let lab = Self::empty();
        lab.pipeline(pipeline);
        lab
    }

    /// Returns a lab with a copy of a shipped study.
    pub fn shipped(study: &str) -> Self {
        let lab = Self::empty();
        lab.call(&format!("new . --from {study}")).succeeds();
        lab
    }

    pub fn mix_design() -> Self {
        Self::shipped("mix-design")
    }

    /// Returns the mix-design study with a quick learner and small budgets. It fails if the study no longer
    /// has one of them.
    pub fn quick_mix_design() -> Self {
        let lab = Self::mix_design();
        // Each text ends with what follows its number, so that `c: 10` cannot match `c: 100`.
        for (from, to) in [
            ("learner: auto\n", "learner: boosting\n"),
            ("trees: 400 ", "trees: 10 "),
            ("trees: 800,", "trees: 60,"),
            ("generations: 200 ", "generations: 15 "),
            ("c: 10,", "c: 0.1,"),
        ] {
            lab.edit("pipeline.yaml", from, to);
        }
        lab
    }

    /// Puts the test plugin in the folder `plugins`, which every call is then given.
    pub fn with_plugin(self) -> Self {
        let name = format!("{DLL_PREFIX}pozzolan_test_plugin{DLL_SUFFIX}");
        self.write(&self.plugin(), fs::read(Path::new(BINARY).with_file_name("deps").join(name)).unwrap());
        self
    }

    /// Agrees to run the code in the lab's folder.
    pub fn trusted(self) -> Self {
        self.call("graph . --trust").succeeds();
        self
    }

    fn plugin(&self) -> String {
        format!("plugins/stranger{DLL_SUFFIX}")
    }

    /// Changes the plugin's bytes, as a rebuild would.
    pub fn rebuild_plugin(&self) {
        self.write(&self.plugin(), [fs::read(self.path(&self.plugin())).unwrap(), vec![0]].concat());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes `pipeline.yaml`, with this text after its version.
    pub fn pipeline(&self, text: &str) {
        self.write("pipeline.yaml", format!("pozzolan: 1\n{}\n", text.trim_start_matches('\n')));
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Adds text to the end of a file that exists.
    pub fn append(&self, name: &str, text: &str) {
        let mut file = fs::File::options().append(true).open(self.path(name)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    /// Replaces every `from` in a file. It fails if there is none, so that no edit can silently do nothing.
    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} lacks `{from}`");
        self.write(name, text.replace(from, to));
    }

    /// Adds nodes to the pipeline, just before its `outputs`.
    #[track_caller]
    pub fn add_nodes(&self, nodes: &str) {
        self.edit("pipeline.yaml", "\noutputs:", &format!("{nodes}\noutputs:"));
    }

    pub fn json(&self, name: &str) -> Json {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn sheet(&self, name: &str) -> Sheet {
        Sheet::parse(&self.read(name))
    }

    /// Returns the files in a results folder, except for the two that differ from run to run.
    pub fn results(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let mut files = BTreeMap::new();
        for entry in fs::read_dir(self.path(folder)).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !entry.path().is_file() || name == "run.json" || name == "report.html" {
                continue;
            }
            // A watch that is at work may remove a file just after it was listed.
            if let Ok(bytes) = fs::read(entry.path()) {
                files.insert(name, bytes);
            }
        }
        files
    }

    /// Builds the command for `arguments`, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        self.prepare(&mut command).args(arguments.split_whitespace());
        if self.path("plugins").exists() {
            command.args(["--plugin-dir", "plugins"]);
        }
        command
    }

    /// Gives the lab a home folder that no other test shares, so that it can install plugins.
    pub fn with_own_home(self) -> Self {
        fs::create_dir(self.path("home")).unwrap();
        self
    }

    /// Makes a command run in the lab, apart from the settings and the folders of whoever runs the tests.
    pub fn prepare<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.current_dir(self.folder.path());
        command.env("PATH", self.search_path());
        command.env("HOME", self.home());
        command.env("POZZOLAN_CONFIG_DIR", self.settings.path());
        command.env("RUST_BACKTRACE", "0");
        // A test that builds a plugin still needs the real toolchain, which is not in the lab's home.
        for (name, usual_folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            let usual = std::env::home_dir().unwrap().join(usual_folder);
            command.env(name, std::env::var_os(name).unwrap_or(usual.into()));
        }
        for name in [
            "XDG_CACHE_HOME",
            "XDG_DATA_HOME",
            "POZZOLAN_PLUGIN_CACHE",
            "POZZOLAN_PLUGIN_PATH",
            "POZZOLAN_TOKEN",
        ] {
            command.env_remove(name);
        }
        if let Some(cluster) = test_cluster() {
            command.env("SLURM_CONF", cluster.join("slurm.conf"));
        }
        command
    }

    /// Returns `PATH` with the lab's folder `bin`, the binary and the tests' Python in front.
    fn search_path(&self) -> std::ffi::OsString {
        let mut folders = vec![self.path("bin"), Path::new(BINARY).with_file_name(""), python_folder()];
        folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
        std::env::join_paths(folders).unwrap()
    }

    /// Labs share one home unless they have their own, so that the standard plugins are unpacked only once.
    fn home(&self) -> PathBuf {
        let private = self.path("home");
        if private.exists() { private } else { Path::new(env!("CARGO_TARGET_TMPDIR")).join("home") }
    }

    /// Calls the binary from a shell that first runs `limits`, such as `ulimit -v 1000`.
    #[cfg(unix)]
    pub fn call_with_limits(&self, limits: &str, arguments: &str) -> Call {
        let binary = self.command(arguments);
        let mut shell = Command::new("sh");
        self.prepare(&mut shell).args(["-c", &format!("{limits}; exec \"$0\" \"$@\"")]);
        Call::of(shell.arg(binary.get_program()).args(binary.get_args()))
    }

    pub fn call(&self, arguments: &str) -> Call {
        Call::of(&mut self.command(arguments))
    }

    /// Calls `run . --json` with further arguments.
    pub fn run(&self, arguments: &str) -> Call {
        self.call(&format!("run . --json {arguments}"))
    }

    /// Calls `show`, which must succeed, and returns the table that it prints.
    pub fn show(&self, arguments: &str) -> Sheet {
        Sheet::parse(&self.call(&format!("show . {arguments} --format csv")).succeeds().out)
    }
}

/// The exit status of a command, and what it printed.
#[derive(Debug)]
pub struct Call {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Call {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let out = String::from_utf8(output.stdout).unwrap();
        let err = String::from_utf8(output.stderr).unwrap();
        Self { status: output.status.code(), out, err }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}\n{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.out.contains(text) || self.err.contains(text),
            "no `{text}` in:\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    /// Returns the events of one kind that a command with `--json` printed.
    pub fn events(&self, kind: &str) -> Vec<Json> {
        let events = self.out.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
        events.filter(|event| event["event"] == kind).collect()
    }

    /// Returns the last event of a node.
    #[track_caller]
    pub fn node(&self, name: &str) -> Json {
        self.events("node").into_iter().rfind(|event| event["node"] == name).expect("an event for the node")
    }

    /// Lists the nodes that ended in a state, in the order of the alphabet and with spaces between them.
    pub fn nodes(&self, state: &str) -> String {
        let events = self.events("node").into_iter().filter(|event| event["state"] == state);
        let names: BTreeSet<String> = events.map(|event| event["node"].as_str().unwrap().into()).collect();
        Vec::from_iter(names).join(" ")
    }
}
