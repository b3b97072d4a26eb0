//! A temporary folder with a study in it, and the binary that runs there.

use std::collections::BTreeMap;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;
use tempfile::TempDir;

use crate::sheet::Sheet;

pub const BINARY: &str = env!("CARGO_BIN_EXE_pozzolan");

/// A path in the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub struct Lab {
    folder: TempDir,
    /// The user's settings, which say what folders are trusted.
    settings: TempDir,
}

impl Lab {
    pub fn empty() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), settings: tempfile::tempdir().unwrap() }
    }

    /// A lab whose `pipeline.yaml` has this text after its version.
    pub fn with(pipeline: &str) -> Self {
        let lab = Self::empty();
        lab.pipeline(pipeline);
        lab
    }

    pub fn mix_design() -> Self {
        let lab = Self::empty();
        lab.call("new . --from mix-design").succeeds();
        lab
    }

    /// The mix-design study with small budgets.
    pub fn quick_mix_design() -> Self {
        let lab = Self::mix_design();
        for (from, to) in [
            ("trees: 400", "trees: 10"),
            ("trees: 800", "trees: 60"),
            ("generations: 200", "generations: 15"),
        ] {
            lab.edit("pipeline.yaml", from, to);
        }
        lab.edit("pipeline.yaml", "c: 10", "c: 0.1");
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

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "{name} lacks {from}");
        self.write(name, self.read(name).replace(from, to));
    }

    pub fn json(&self, name: &str) -> Json {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn sheet(&self, name: &str) -> Sheet {
        Sheet::parse(&self.read(name))
    }

    /// The files in a results folder, but for the two that differ from run to run.
    pub fn results(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let files = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let named = files.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
        let kept = named.filter(|(name, path)| path.is_file() && name != "run.json" && name != "report.html");
        kept.filter_map(|(name, path)| Some((name, fs::read(path).ok()?))).collect()
    }

    /// The command for `arguments`, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(BINARY);
        self.prepare(&mut command).args(arguments.split_whitespace());
        if self.path("plugins").exists() {
            command.args(["--plugin-dir", "plugins"]);
        }
        command
    }

    /// For a test that installs plugins.
    pub fn with_own_home(self) -> Self {
        fs::create_dir(self.path("home")).unwrap();
        self
    }

    /// Makes a command run in the lab, with its folder `bin`, the binary and the tests' Python first on `PATH`.
    pub fn prepare<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let variable = |name: &str| std::env::var_os(name);
        let first = [self.path("bin"), Path::new(BINARY).with_file_name(""), crate::tools::python_folder()];
        let rest = variable("PATH").unwrap_or_default();
        command.env(
            "PATH",
            std::env::join_paths(first.into_iter().chain(std::env::split_paths(&rest))).unwrap(),
        );
        // Tests share the copies of the plugins, and leave the user's own folders alone, but for those of Rust.
        for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            command.env(name, variable(name).unwrap_or(std::env::home_dir().unwrap().join(usual).into()));
        }
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("home");
        command.env("HOME", Some(self.path("home")).filter(|own| own.exists()).unwrap_or(shared));
        for name in ["XDG_CACHE_HOME", "XDG_DATA_HOME", "POZZOLAN_PLUGIN_PATH", "POZZOLAN_TOKEN"] {
            command.env_remove(name);
        }
        command.envs(
            variable("POZZOLAN_TEST_CLUSTER")
                .map(|folder| ("SLURM_CONF", Path::new(&folder).join("slurm.conf"))),
        );
        command.env("POZZOLAN_CONFIG_DIR", self.settings.path());
        command.env("RUST_BACKTRACE", "0").current_dir(self.folder.path())
    }

    pub fn call(&self, arguments: &str) -> Call {
        Call::of(&mut self.command(arguments))
    }

    /// `run . --json`, with further arguments.
    pub fn run(&self, arguments: &str) -> Call {
        self.call(&format!("run . --json {arguments}"))
    }

    pub fn show(&self, arguments: &str) -> Sheet {
        Sheet::parse(&self.call(&format!("show . {arguments} --format csv")).succeeds().out)
    }
}

#[derive(Debug)]
pub struct Call {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Call {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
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

    pub fn events(&self, kind: &str) -> Vec<Json> {
        let events = self.out.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
        events.filter(|event| event["event"] == kind).collect()
    }

    /// The last event of a node.
    #[track_caller]
    pub fn node(&self, name: &str) -> Json {
        self.events("node").into_iter().rfind(|event| event["node"] == name).expect("an event for the node")
    }

    /// The nodes that ended in a state, in the order of the alphabet and with spaces between them.
    pub fn nodes(&self, state: &str) -> String {
        let events = self.events("node").into_iter().filter(|event| event["state"] == state);
        let names: std::collections::BTreeSet<String> =
            events.map(|event| event["node"].as_str().unwrap().into()).collect();
        Vec::from_iter(names).join(" ")
    }
}
