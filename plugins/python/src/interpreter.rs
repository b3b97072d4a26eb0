//! This file starts a Python process, and speaks to the bridge that runs in it.
//!
//! The bridge's source is part of the plugin and is sent down the pipe, so nothing need be installed. After
//! that, a message is a line of JSON whose `blobs` has the lengths of the Arrow streams and pickles that
//! follow.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::SystemTime;

use pozzolan_sdk::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::installation::Installation;

const START: &str = include_str!("bridge/start.py");
/// These are the bridge's modules with their names. Each may import only those before it.
const BRIDGE_MODULES: [(&str, &str); 8] = [
    ("channel", include_str!("bridge/channel.py")),
    ("files", include_str!("bridge/files.py")),
    ("sources", include_str!("bridge/sources.py")),
    ("workspace", include_str!("bridge/workspace.py")),
    ("functions", include_str!("bridge/functions.py")),
    ("frames", include_str!("bridge/frames.py")),
    ("estimators", include_str!("bridge/estimators.py")),
    ("serve", include_str!("bridge/serve.py")),
];
/// The bridge writes this when it has the pipes to itself. Anything before it was printed as Python started.
const READY: &[u8] = b"pozzolan:ready\n";
/// These variables are set unless the user has set them. Each of the host's threads gets an interpreter, so
/// with one thread in each, all stay within `--jobs`. The rest make runs repeatable, and open no window.
const ENVIRONMENT: [(&str, &str); 8] = [
    ("OMP_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("MKL_NUM_THREADS", "1"),
    ("LOKY_MAX_CPU_COUNT", "1"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONIOENCODING", "utf-8"),
    ("MPLBACKEND", "Agg"),
];

/// A running Python process. It is ended when this is dropped.
pub struct Interpreter {
    installation: Installation,
    /// The user's modules, each as it was when this process first looked for it.
    user_modules: HashMap<PathBuf, Option<FileStamp>>,
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

/// What one of the bridge's functions returns.
pub struct Reply<T> {
    pub body: T,
    pub blobs: Vec<Vec<u8>>,
}

/// The line of JSON that starts a message from the bridge.
#[derive(Deserialize)]
struct Header {
    body: BridgeEvent,
    /// The length of each blob in bytes.
    blobs: Vec<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum BridgeEvent {
    /// The bridge is about to read this file, or has looked for it, and waits for the host to note that.
    File(FilePath),
    Failed(String),
    Done(Json),
}

impl Interpreter {
    pub fn start(installation: &Installation) -> io::Result<Self> {
        let mut command = Command::new(&installation.program);
        command.envs(ENVIRONMENT.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
        let mut child = command
            .args(["-c", START])
            .current_dir(&installation.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let input = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let mut started = Self {
            installation: installation.clone(),
            user_modules: HashMap::new(),
            child,
            input,
            output: BufReader::new(output),
        };
        writeln!(started.input, "{}", json!(BRIDGE_MODULES))?;
        let mut printed = Vec::new();
        while !printed.ends_with(READY) {
            if started.output.read_until(b'\n', &mut printed)? == 0 {
                return Err(io::Error::other("it ended at once, for the reason that it has printed"));
            }
        }
        Ok(started)
    }

    pub fn installation(&self) -> &Installation {
        &self.installation
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Whether none of the user's modules has changed, appeared or gone since this process looked for it.
    pub fn has_current_modules(&self) -> bool {
        self.user_modules.iter().all(|(path, stamp)| FileStamp::of(path) == *stamp)
    }

    /// Calls one of the functions that `serve.py` lists.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        name: &str,
        request: &impl Serialize,
        blobs: &[&[u8]],
        host: Host,
    ) -> Result<Reply<T>> {
        let mut received = self.exchange(&json!([name, request]), blobs);
        while let Ok(Reply { body, blobs }) = received {
            match body {
                BridgeEvent::Done(reply) => return Ok(Reply { body: serde_json::from_value(reply)?, blobs }),
                BridgeEvent::Failed(reason) => return Err(Error::new(reason)),
                BridgeEvent::File(file) => {
                    self.depend_on(&file, host);
                    received = self.exchange(&Json::Null, &[]);
                }
            }
        }
        // The pipes have broken, so the process is of no more use. It has most likely ended already.
        self.child.kill().ok();
        bail!("Python ended before it had answered ({})", self.child.wait()?);
    }

    /// Makes the task's result depend on a file.
    fn depend_on(&mut self, file: &FilePath, host: Host) {
        // A missing file is an error to the host, but it has noted the file all the same.
        host.file(file).ok();
        let path = self.installation.folder.join(&**file);
        if path.extension().is_some_and(|extension| extension == "py") {
            self.user_modules.entry(path).or_insert_with_key(|path| FileStamp::of(path));
        }
    }

    /// Sends a message, and waits for the bridge's next one.
    fn exchange(&mut self, body: &Json, blobs: &[&[u8]]) -> io::Result<Reply<BridgeEvent>> {
        let lengths: Vec<usize> = blobs.iter().map(|blob| blob.len()).collect();
        self.input.write_all(format!("{}\n", json!({ "body": body, "blobs": lengths })).as_bytes())?;
        for blob in blobs {
            self.input.write_all(blob)?;
        }

        let mut line = String::new();
        self.output.read_line(&mut line)?;
        let header: Header = serde_json::from_str(&line)?;
        let mut reply = Reply { body: header.body, blobs: Vec::new() };
        for length in header.blobs {
            reply.blobs.push(self.read_blob(length)?);
        }
        Ok(reply)
    }

    /// The blob grows as its bytes arrive, so that a wrong length cannot claim all memory.
    fn read_blob(&mut self, length: u64) -> io::Result<Vec<u8>> {
        let mut blob = Vec::new();
        self.output.by_ref().take(length).read_to_end(&mut blob)?;
        if blob.len() as u64 != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(blob)
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        // These fail only if the process is gone already.
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// What shows that a file has changed, without reading it.
#[derive(PartialEq)]
struct FileStamp {
    modified: SystemTime,
    size: u64,
}

impl FileStamp {
    /// A missing file has none.
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self { modified: metadata.modified().ok()?, size: metadata.len() })
    }
}
