//! This runs Slurm's three commands `sbatch`, `squeue` and `scancel`, and reads what they print.
//!
//! Jobs are found by their names, which are random. So no other job is ever touched, and none is lost if the
//! host dies before it has learned an id.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use pozzolan_pipeline::Resources;
use pozzolan_sdk::{Error, Result, bail};
use pozzolan_store::Digest;

use super::folder::{BatchFolder, Manifest};

/// This first argument makes the binary a Slurm job.
pub const JOB_ARGUMENT: &str = "__job";

const SCRIPT: &str = include_str!("job.sh");

/// A job in one of these states has ended. Any other, even one that is not known here, counts as alive.
const FINAL_STATES: [&str; 9] = [
    "COMPLETED",
    "CANCELLED",
    "FAILED",
    "TIMEOUT",
    "OUT_OF_MEMORY",
    "NODE_FAIL",
    "PREEMPTED",
    "BOOT_FAIL",
    "DEADLINE",
];
/// These reasons to be in the queue are no cause for concern.
const USUAL_REASONS: [&str; 5] = ["None", "Priority", "Resources", "BeginTime", "JobArrayTaskLimit"];

/// One job of an array, as `squeue` shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct JobState {
    pub state: String,
    /// This is why the job is in that state.
    pub reason: String,
}

/// The jobs that have one name, by their ids such as `812_3`. Slurm forgets each a few minutes after its end.
pub type Jobs = HashMap<String, JobState>;

/// The jobs of each name.
pub type Queue = HashMap<String, Jobs>;

impl JobState {
    pub fn just_submitted() -> Self {
        Self { state: "PENDING".into(), reason: "None".into() }
    }

    pub fn is_queued(&self) -> bool {
        self.state == "PENDING"
    }

    pub fn waits_for_usual_reason(&self) -> bool {
        USUAL_REASONS.contains(&self.reason.as_str())
    }

    /// A requeued job waits for its `BeginTime`, and Slurm holds it back so for two minutes.
    pub fn may_take_a_task_soon(&self) -> bool {
        !self.has_ended() && self.state != "COMPLETING" && self.reason != "BeginTime"
    }

    pub fn has_ended(&self) -> bool {
        FINAL_STATES.contains(&self.state.as_str())
    }

    /// Whether it has ended by itself, and without an error.
    pub fn has_completed(&self) -> bool {
        self.state == "COMPLETED"
    }

    /// Names the key under a node's `resources` that the job ran out of.
    pub fn exhausted_resource(&self) -> Option<&'static str> {
        match self.state.as_str() {
            "TIMEOUT" => Some("time"),
            "OUT_OF_MEMORY" => Some("memory"),
            _ => None,
        }
    }
}

/// The job that this process belongs to.
pub struct ThisJob {
    /// This is its id as `squeue` shows it.
    pub id: String,
    /// This is its position in its array.
    pub index: usize,
}

impl ThisJob {
    pub fn from_environment() -> Result<Self> {
        let array = std::env::var("SLURM_ARRAY_JOB_ID")?;
        let index = std::env::var("SLURM_ARRAY_TASK_ID")?;
        Ok(Self { id: format!("{array}_{index}"), index: index.parse()? })
    }
}

fn slurm_command(program: &str) -> Command {
    let mut command = Command::new(program);
    // These variables would hide jobs, spare them or wait for them. The other `SBATCH_` ones stay, since that
    // is how users give an account.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("SQUEUE_") || text.starts_with("SCANCEL_") || text == "SBATCH_WAIT" {
            command.env_remove(&name);
        }
    }
    // Ctrl-C must not cut a submission short, which could then arrive after the cancellation.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.stdin(Stdio::null());
    command
}

/// Runs a command, and returns what it printed.
fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| {
        Error::new(format!("cannot run `{program}`: {error}"))
            .help("--executor slurm needs Slurm's commands on PATH")
    })?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        bail!("`{program}` failed ({}): {}", output.status, Vec::from_iter(errors.lines()).join("; "));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

pub struct JobArray {
    pub id: String,
    pub size: usize,
}

/// Submits an array of `size` jobs, or a smaller one if the cluster has a limit.
pub fn submit(folder: &BatchFolder, binary: &Path, manifest: &Manifest, size: usize) -> Result<JobArray> {
    // Others may write to the batch's folder, so it has no say in what runs. The script is a private file,
    // which `sbatch` copies, and the job is told which setup to expect.
    let mut script = tempfile::NamedTempFile::new()?;
    script.write_all(SCRIPT.as_bytes())?;
    let mut sbatch = slurm_command("sbatch");
    // The script keeps its own log, since Slurm would take a `%` in the path for a pattern.
    sbatch.args(["--parsable", "--ntasks=1", "--export=ALL", "--output=/dev/null", "--error=/dev/null"]);
    sbatch.arg(format!("--job-name={}", folder.name())).arg(format!("--array=0-{}", size - 1));
    sbatch.args(resource_options(&manifest.resources));
    sbatch.arg(script.path()).arg(binary).arg(JOB_ARGUMENT).arg(folder.path());
    sbatch.arg(Digest::of(&manifest.setup).to_string());
    match output_of(&mut sbatch) {
        Ok(printed) => Ok(JobArray { id: array_id(&printed).into(), size }),
        Err(refusal) if size > 1 && may_be_too_many(&refusal) => submit(folder, binary, manifest, size / 2),
        Err(refusal) => Err(refusal),
    }
}

fn resource_options(Resources { cpus, memory, time, partition }: &Resources) -> Vec<String> {
    let mut options = vec![format!("--cpus-per-task={}", cpus.unwrap_or(1))];
    if let Some(mebibytes) = memory {
        options.push(format!("--mem={mebibytes}M"));
    }
    if let Some(time) = time {
        let minutes = time.as_secs().div_ceil(60).max(1);
        options.push(format!("--time={minutes}"));
    }
    if let Some(partition) = partition {
        options.push(format!("--partition={partition}"));
    }
    options
}

/// `sbatch` has no status for its limits on arrays and on submitted jobs, so they are known by its words.
fn may_be_too_many(refusal: &Error) -> bool {
    let text = refusal.to_string().to_lowercase();
    text.contains("array") || text.contains("submit")
}

/// Whether `sbatch` has refused for the number of jobs that the user, the account or the QOS has already.
pub fn is_queue_full(refusal: &Error) -> bool {
    let text = refusal.to_string();
    text.contains("MaxSubmitJob") || text.contains("GrpSubmitJob")
}

/// With `--parsable`, `sbatch` ends with a line `id` or `id;cluster`.
fn array_id(printed: &str) -> &str {
    printed.trim().lines().next_back().and_then(|line| line.split(';').next()).unwrap_or_default()
}

/// Lists the jobs that have these names.
pub fn queue(names: &[String]) -> Result<Queue> {
    let mut squeue = slurm_command("squeue");
    squeue.args(["--noheader", "--all", "--array", "--states=all", "--format=%j|%i|%T|%r"]);
    squeue.arg(format!("--name={}", names.join(",")));
    Ok(parse_queue(&output_of(&mut squeue)?))
}

fn parse_queue(printed: &str) -> Queue {
    let mut queue = Queue::new();
    for line in printed.lines() {
        let fields: Vec<&str> = line.trim().splitn(4, '|').collect();
        if let [name, id, state, reason] = fields[..] {
            let job = JobState { state: state.into(), reason: reason.into() };
            queue.entry(name.into()).or_default().insert(id.into(), job);
        }
    }
    queue
}

/// Cancels the jobs that have this name.
pub fn cancel(name: &str) -> Result<()> {
    output_of(slurm_command("scancel").arg("--quiet").arg(format!("--name={name}")))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clusters_name_is_passed_over() {
        assert_eq!(["812\n", "Welcome\n812;north\n"].map(array_id), ["812"; 2]);
        let queue = parse_queue(
            "CLUSTER: north\na|812_0|RUNNING|None\na|812_1|OUT_OF_MEMORY|OutOfMemory\nb|9_0|RESIZING|x|y\n",
        );
        assert_eq!(queue.len(), 2);
        let jobs = [&queue["a"]["812_0"], &queue["a"]["812_1"], &queue["b"]["9_0"]];
        assert_eq!(jobs.map(JobState::has_ended), [false, true, false]);
    }
}
