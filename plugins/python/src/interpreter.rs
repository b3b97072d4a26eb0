//! The user's interpreter: finding it, keeping it warm between calls, and speaking to the bridge that runs in it.
//!
//! A message is a line of JSON, whose `blobs` has the lengths of the Arrow streams and pickles that follow.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::{Probe, Versions};
use pozzolan_sdk::setting::Program;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

const START: &str = include_str!("bridge/start.py");
const VERSIONS: &str = include_str!("bridge/versions.py");
/// In the order in which they import each other.
const MODULES: [(&str, &str); 6] = [
    ("channel", include_str!("bridge/channel.py")),
    ("files", include_str!("bridge/files.py")),
    ("scripts", include_str!("bridge/scripts.py")),
    ("frames", include_str!("bridge/frames.py")),
    ("estimators", include_str!("bridge/estimators.py")),
    ("serve", include_str!("bridge/serve.py")),
];
/// Ends what the interpreter may print as it starts.
const READY: &[u8] = b"pozzolan:ready\n";
/// Unless the user has set them. The host's threads each get an interpreter, so all stay within `--jobs`.
const VARIABLES: [(&str, &str); 8] = [
    ("OMP_NUM_THREADS", "1"),
    ("OPENBLAS_NUM_THREADS", "1"),
    ("MKL_NUM_THREADS", "1"),
    ("LOKY_MAX_CPU_COUNT", "1"),
    ("PYTHONHASHSEED", "0"),
    ("PYTHONUNBUFFERED", "1"),
    ("PYTHONIOENCODING", "utf-8"),
    ("MPLBACKEND", "Agg"),
];

/// Importing scikit-learn takes longer than most fits.
static IDLE: Mutex<Vec<Interpreter>> = Mutex::new(Vec::new());
/// For how many functions and models interpreters are kept.
const MOST_OWNERS: usize = 8;

/// An interpreter with its packages, as they are now.
#[derive(Clone, PartialEq)]
pub struct Installation {
    program: PathBuf,
    folder: PathBuf,
    pub versions: Versions,
}

impl Installation {
    /// `None` where there is no such program. The task's result then depends on the packages.
    pub fn probe(program: &str, host: Host) -> Result<Option<Self>> {
        let (probe, folder) = (
            Probe { program: program.into(), arguments: vec!["-c".into(), VERSIONS.into()] },
            host.folder()?,
        );
        let Some(versions) = host.probe(&probe)? else { return Ok(None) };
        if !["pandas", "pyarrow"].iter().all(|package| versions.contains_key(*package)) {
            let help = format!(
                "install them with `{program} -m pip install pandas pyarrow`, or name another in `python`"
            );
            return Err(Error::new(format!("`{program}` lacks pandas or pyarrow")).help(help));
        }
        Ok(Some(Self { program: probe.path(&folder), folder, versions }))
    }

    pub fn find(named: Option<&Program>, host: Host) -> Result<Self> {
        let candidates = named.map_or(vec!["python", "python3"], |named| vec![named]);
        let found = candidates.iter().find_map(|program| Self::probe(program, host).transpose());
        found.unwrap_or_else(|| {
            Err(Error::new(format!("there is no program `{}`", candidates[0]))
                .help("give the interpreter's path in the setting `python`"))
        })
    }

    /// Lends an interpreter for one or more calls. Code can change a package's global settings, so it has run no
    /// other than the `owner`'s, as that is now.
    pub fn with<T>(&self, owner: impl Hash, work: impl FnOnce(&mut Interpreter) -> Result<T>) -> Result<T> {
        let mut hasher = DefaultHasher::new();
        owner.hash(&mut hasher);
        let owner = hasher.finish();
        let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        let warm = {
            let mut idle = idle();
            idle.retain_mut(|own| {
                let is_outdated = own.installation.program == self.program && own.installation != *self;
                !is_outdated && matches!(own.child.try_wait(), Ok(None))
            });
            idle.iter()
                .rposition(|own| own.owner == owner && own.installation == *self)
                .map(|i| idle.remove(i))
        };
        let warm = warm.filter(|own| own.modules.iter().all(|(path, then)| stamp(path) == *then));
        let start = || {
            Interpreter::start(self, owner)
                .map_err(|error| Error::new(format!("cannot start {}: {error}", self.program.display())))
        };
        let mut interpreter = warm.map_or_else(start, Ok)?;
        let result = work(&mut interpreter);
        let (mut idle, mut recent) = (idle(), Vec::new());
        idle.push(interpreter);
        for own in idle.iter().rev() {
            if recent.len() < MOST_OWNERS && !recent.contains(&own.owner) {
                recent.push(own.owner);
            }
        }
        idle.retain(|own| recent.contains(&own.owner));
        result
    }
}

type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())))
}

pub struct Interpreter {
    installation: Installation,
    owner: u64,
    /// The user's own, as they were when it first read them.
    modules: HashMap<PathBuf, Stamp>,
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

#[derive(Deserialize)]
struct Message {
    body: Said,
    blobs: Vec<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Said {
    /// It is about to read this file, or has looked for it, and waits for the host to have noted that.
    File(FilePath),
    Failed(String),
    Done(Json),
}

impl Interpreter {
    fn start(installation: &Installation, owner: u64) -> io::Result<Self> {
        let mut command = Command::new(&installation.program);
        command.envs(VARIABLES.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()));
        let mut child = command
            .args(["-c", START])
            .current_dir(&installation.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let mut started = Self {
            installation: installation.clone(),
            owner,
            modules: HashMap::new(),
            child,
            input,
            output: BufReader::new(output),
        };
        writeln!(started.input, "{}", json!(MODULES))?;
        let mut line = Vec::new();
        while !line.ends_with(READY) {
            if started.output.read_until(b'\n', &mut line)? == 0 {
                return Err(io::Error::other("it ended at once, for the reason that it has printed"));
            }
        }
        Ok(started)
    }

    /// Calls one of the functions that `serve.py` lists.
    pub fn call<T: DeserializeOwned>(
        &mut self,
        name: &str,
        request: &impl Serialize,
        blobs: &[&[u8]],
        host: Host,
    ) -> Result<(T, Vec<Vec<u8>>)> {
        let mut heard = self.exchange(&json!([name, request]), blobs);
        loop {
            match heard {
                Ok((Said::File(file), _)) => {
                    // One that is missing has been noted too.
                    _ = host.file(&file);
                    let path = self.installation.folder.join(&*file);
                    if path.extension().is_some_and(|extension| extension == "py") {
                        self.modules.entry(path).or_insert_with_key(|path| stamp(path));
                    }
                    heard = self.exchange(&Json::Null, &[]);
                }
                Ok((Said::Done(reply), blobs)) => return Ok((serde_json::from_value(reply)?, blobs)),
                Ok((Said::Failed(reason), _)) => return Err(Error::new(reason)),
                Err(_) => {
                    _ = self.child.kill();
                    bail!("Python ended before it had answered ({})", self.child.wait()?);
                }
            }
        }
    }

    fn exchange(&mut self, body: &Json, blobs: &[&[u8]]) -> io::Result<(Said, Vec<Vec<u8>>)> {
        let lengths: Vec<usize> = blobs.iter().map(|blob| blob.len()).collect();
        self.input.write_all(format!("{}\n", json!({ "body": body, "blobs": lengths })).as_bytes())?;
        blobs.iter().try_for_each(|blob| self.input.write_all(blob))?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        let Message { body, blobs } = serde_json::from_str(&line)?;
        let read = |length| {
            let mut blob = Vec::new();
            let whole = self.output.by_ref().take(length).read_to_end(&mut blob)? as u64 == length;
            if whole { Ok(blob) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
        };
        Ok((body, blobs.into_iter().map(read).collect::<io::Result<_>>()?))
    }
}

impl Drop for Interpreter {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
