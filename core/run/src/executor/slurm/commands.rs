//! Slurm's three commands. Jobs are found by their names, which are random, so no other job is ever touched, and
//! none is lost if the host dies before it has learned an id.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use pozzolan_sdk::{Error, Result, bail};

use super::ARGUMENT;
use super::folder::{Folder, Manifest};
use crate::Digest;
use crate::pipeline::Resources;

const SCRIPT: &str = include_str!("job.sh");

/// One element of a job array, as `squeue` shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub state: String,
    pub reason: String,
}

/// The elements that have one name, by `ARRAY_INDEX`. Slurm forgets each a few minutes after its end.
pub type Elements = HashMap<String, Element>;

/// By the jobs' name.
pub type Queue = HashMap<String, Elements>;

impl Element {
    /// A state that is not known here may be any of the many on the way, so it counts as alive.
    pub fn has_ended(&self) -> bool {
        let ends = [
            "COMPLETED",
            "CANCELLED",
            "FAILED",
            "TIMEOUT",
            "NODE_FAIL",
            "PREEMPTED",
            "BOOT_FAIL",
            "DEADLINE",
        ];
        ends.contains(&self.state.as_str()) || self.lacked().is_some()
    }

    pub fn is_queued(&self) -> bool {
        self.state == "PENDING"
    }

    /// The one of the node's `resources` that it ran out of.
    pub fn lacked(&self) -> Option<&'static str> {
        match self.state.as_str() {
            "TIMEOUT" => Some("time"),
            "OUT_OF_MEMORY" => Some("memory"),
            _ => None,
        }
    }
}

/// The job that this process belongs to, as `squeue` names it, and its index in the array.
pub fn own_job() -> Result<(String, usize)> {
    let [array, index] = ["SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID"].map(std::env::var);
    let index = index?;
    Ok((format!("{}_{index}", array?), index.parse()?))
}

fn run(program: &str, arguments: impl FnOnce(&mut Command) -> &mut Command) -> Result<String> {
    let mut command = Command::new(program);
    // These would hide jobs, spare them or wait for them. The other `SBATCH_` ones are how users give an account.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("SQUEUE_") || text.starts_with("SCANCEL_") || text == "SBATCH_WAIT" {
            command.env_remove(&name);
        }
    }
    // Ctrl-C must not cut a submission short, which could then arrive after the cancellation.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let output = arguments(&mut command).stdin(Stdio::null()).output().map_err(|error| {
        Error::new(format!("cannot run `{program}`: {error}"))
            .help("--executor slurm needs Slurm's commands on PATH")
    })?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        bail!("`{program}` failed ({}): {}", output.status, Vec::from_iter(complaint.lines()).join("; "));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Submits an array of up to `wanted` jobs, and returns its id and size. It is smaller where the cluster has a limit.
pub fn submit(folder: &Folder, binary: &Path, manifest: &Manifest, wanted: usize) -> Result<(String, usize)> {
    let Resources { cpus, memory, time, partition } = &manifest.resources;
    let options = [
        Some(format!("--job-name={}", folder.name())),
        Some(format!("--array=0-{}", wanted - 1)),
        Some(format!("--cpus-per-task={}", cpus.unwrap_or(1))),
        memory.map(|memory| format!("--mem={memory}M")),
        time.map(|time| format!("--time={}", time.as_secs().div_ceil(60).max(1))),
        partition.as_ref().map(|partition| format!("--partition={partition}")),
    ];
    // The script keeps its own log, since Slurm would take a `%` in the path for a pattern.
    let fixed = ["--parsable", "--ntasks=1", "--export=ALL", "--output=/dev/null", "--error=/dev/null"];
    // Others may write to the batch's folder, so it has no say in what runs: the script is a private file,
    // which `sbatch` copies, and the job is told which setup to expect.
    let mut script = tempfile::NamedTempFile::new()?;
    script.write_all(SCRIPT.as_bytes())?;
    let printed = run("sbatch", |sbatch| {
        sbatch
            .args(fixed)
            .args(options.iter().flatten())
            .arg(script.path())
            .arg(binary)
            .arg(ARGUMENT)
            .arg(folder.path())
            .arg(Digest::of(&manifest.setup).to_string())
    });
    let is_too_many = |error: &Error| {
        ["array", "submit"].iter().any(|word| error.to_string().to_lowercase().contains(word))
    };
    match printed {
        Ok(printed) => Ok((id(&printed).into(), wanted)),
        Err(error) if wanted > 1 && is_too_many(&error) => submit(folder, binary, manifest, wanted / 2),
        Err(error) => Err(error),
    }
}

/// Whether `sbatch` has refused for the number of jobs that the user, the account or the QOS has already.
pub fn is_full(refusal: &Error) -> bool {
    ["MaxSubmitJob", "GrpSubmitJob"].iter().any(|limit| refusal.to_string().contains(limit))
}

/// `--parsable` prints `id` or `id;cluster`.
fn id(printed: &str) -> &str {
    printed.trim().lines().next_back().and_then(|line| line.split(';').next()).unwrap_or_default()
}

/// The jobs that have these names.
pub fn queue(names: &[String]) -> Result<Queue> {
    let fixed = ["--noheader", "--all", "--array", "--states=all", "--format=%j|%i|%T|%r"];
    Ok(parse(&run("squeue", |squeue| squeue.args(fixed).arg(format!("--name={}", names.join(","))))?))
}

fn parse(printed: &str) -> Queue {
    let mut queue = Queue::new();
    for line in printed.lines() {
        if let [name, id, state, reason] = line.trim().splitn(4, '|').collect::<Vec<_>>()[..] {
            let element = Element { state: state.into(), reason: reason.into() };
            queue.entry(name.into()).or_default().insert(id.into(), element);
        }
    }
    queue
}

pub fn cancel(name: &str) -> Result<()> {
    run("scancel", |scancel| scancel.arg("--quiet").arg(format!("--name={name}"))).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clusters_name_is_passed_over() {
        assert_eq!([id("812\n"), id("Welcome\n812;north\n")], ["812"; 2]);
        let queue = parse(
            "CLUSTER: north\na|812_0|RUNNING|None\na|812_1|OUT_OF_MEMORY|OutOfMemory\nb|9_0|RESIZING|x|y\n",
        );
        let ended = [&queue["a"]["812_0"], &queue["a"]["812_1"], &queue["b"]["9_0"]].map(Element::has_ended);
        assert_eq!((queue.len(), ended), (2, [false, true, false]));
    }
}
