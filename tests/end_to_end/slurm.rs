//! Tests `--executor slurm` against the real Slurm that `tests/slurm/cluster` starts.
//!
//! These tests cancel jobs and kill nodes, so they never use a cluster that happens to be there. They run
//! only on the one that `POZZOLAN_TEST_CLUSTER` names. It runs two tasks on each of its nodes, `n1` and `n2`.
//!
//! A `Gate` holds tasks still until the test opens it, and counts how many have started.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::lab::{Call, Lab, checkout};
use crate::running::{Gate, Running, eventually};
use crate::tools::{require_python, test_cluster};

/// The test cluster, which only one test has at a time.
struct Slurm {
    folder: PathBuf,
    _turn: MutexGuard<'static, ()>,
}

impl Slurm {
    /// Waits until no other test has the cluster.
    fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let folder = test_cluster().expect("this test needs a Slurm cluster of its own; .ci/run sets it up");
        Self { folder, _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    /// Runs one of Slurm's programs against the test cluster, and returns what it printed.
    fn call(&self, program: &str, arguments: &[&str]) -> String {
        let settings = self.folder.join("slurm.conf");
        Call::of(Command::new(program).args(arguments).env("SLURM_CONF", settings)).succeeds().out
    }

    /// Kills or revives one of the cluster's nodes.
    fn node(&self, action: &str, node: &str) {
        let script = checkout("tests/slurm/cluster");
        self.call(script.to_str().unwrap(), &[action, self.folder.to_str().unwrap(), node]);
    }

    /// Lists the queued and running jobs, each in this format of `squeue`.
    fn jobs(&self, format: &str) -> Vec<String> {
        let listed =
            self.call("squeue", &["--noheader", "--array", "--states=pending,running", "--format", format]);
        listed.lines().map(String::from).collect()
    }

    /// Returns the id of a job that runs on this node.
    fn running_on(&self, node: &str) -> String {
        self.jobs("%N %i").iter().find_map(|job| Some(job.strip_prefix(node)?.trim().into())).unwrap()
    }
}

const RUN: &str = "run . --json --executor slurm";

/// Returns a lab with that many tasks, which each leave a file at the gate and wait there.
fn gated_lab(gate: &Gate, tasks: usize, resources: &str) -> Lab {
    let lines = Vec::from_iter((0..tasks).map(|task| format!("line {task}"))).join(", ");
    let gate = gate.setting();
    let lab = Lab::with(&format!(
        "
nodes:
  data: {{ uses: table.read, with: {{ path: a.csv }} }}
  step:
    uses: test.step
    in: {{ data: data }}
    with: {{ {gate} }}
    matrix: {{ print: [{lines}] }}
    resources: {{ {resources} }}"
    ));
    lab.write("a.csv", "x\n1\n");
    lab.with_plugin()
}

/// Puts a shell script ahead of a program on the lab's `PATH`. The script has the real program as `$real`.
fn replace_program(lab: &Lab, program: &str, script: &str) {
    lab.write(&format!("bin/{program}"), format!("#!/bin/sh\nreal=/usr/bin/{program}\n{script}\n"));
    std::fs::set_permissions(lab.path(&format!("bin/{program}")), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
#[ignore = "needs Slurm; .ci/run sets it up"]
fn a_sweep_gives_the_bytes_of_a_local_run_whatever_the_folder_is_called() {
    let slurm = Slurm::take();
    let lab = Lab::empty();
    // A shell or Slurm would act on this name if it were not quoted. The file `x` would show that.
    let folder = "a b'\"$(touch x)`touch x`;%j\\";
    let trees = Vec::from_iter((1..=50).map(|trees| trees.to_string())).join(", ");
    Call::of(lab.command("new").arg(folder)).succeeds();
    let pipeline = format!("{folder}/pipeline.yaml");
    let resources = "{ cpus: 2, memory: 1GB, time: 20min, partition: second }";
    lab.edit(
        &pipeline,
        "with: { trees: 400 }",
        &format!("matrix: {{ trees: [{trees}] }}, resources: {resources}"),
    );
    lab.edit(&pipeline, "[$learner, linear, forest, svr, boosting]", "forest");
    // This `sbatch` acts as on a cluster that has a name, and that allows only short job arrays.
    let record = format!("echo \"$@\" >>'{}'", lab.path("calls").display());
    let refuse =
        "case \"$*\" in *--array=0-[1-9][0-9]\\ *) echo 'Invalid job array specification' >&2; exit 1; esac";
    replace_program(&lab, "sbatch", &format!("{refuse}\n{record}\necho \"$($real \"$@\");lab\""));
    let run = Call::of(lab.command("run --json --executor slurm").args([folder, "scores"])).succeeds();
    assert_eq!(run.node("scores")["tasks_ran"], 50);

    // The 50 tasks go in a few job arrays, which ask for the node's resources and carry its name.
    let calls = lab.read("calls");
    assert!(calls.contains("--cpus-per-task=2 --mem=1024M --time=20 --partition=second"), "{calls}");
    assert!(calls.lines().count() < 4, "{calls}");
    assert!(calls.lines().all(|call| call.contains("pozzolan-scores-")), "{calls}");

    // A local run with another cache writes the same files.
    Call::of(lab.command("run --cache other --out local").args([folder, "scores"])).succeeds();
    assert!(lab.results(&format!("{folder}/results")) == lab.results("local"));
    assert!(!lab.results("local").is_empty());
    assert!(!lab.path("x").exists());
    eventually("the spare jobs are gone", || slurm.jobs("%i").is_empty());
}

#[test]
#[ignore = "needs Slurm; .ci/run sets it up"]
fn a_cancelled_job_a_requeued_one_and_a_dead_node_cost_only_their_own_tasks() {
    let slurm = Slurm::take();
    let gate = Gate::new();
    let lab = gated_lab(&gate, 4, "");
    let run = Running::start(&lab, RUN);
    gate.arrivals(4);
    slurm.call("scancel", &[&slurm.running_on("n1")]);
    gate.arrivals(5);
    slurm.call("scontrol", &["requeue", &slurm.running_on("n1")]);
    gate.arrivals(6);
    slurm.node("kill", "n2");
    gate.open();
    let done = run.next_run();
    slurm.node("revive", "n2");
    assert_eq!(done.node("step")["tasks_ran"], 4);
    // Four tasks start. The cancel and the requeue each start one again, and the dead node two.
    assert_eq!(gate.starts(), 4 + 1 + 1 + 2);
}

#[test]
#[ignore = "needs Slurm; .ci/run sets it up"]
fn a_restarted_host_picks_its_jobs_up_and_ctrl_c_cancels_those_alone() {
    let slurm = Slurm::take();
    // This job is somebody else's, and must stay in the queue.
    let foreign_job = slurm
        .call("sbatch", &["--parsable", "--hold", "--output=/dev/null", "--wrap=true"])
        .trim()
        .to_string();
    let gate = Gate::new();
    let lab = gated_lab(&gate, 3, "");

    // Pozzolan is killed and started again. It waits for the three jobs, and starts none of them twice.
    let killed = Running::start(&lab, RUN);
    gate.arrivals(3);
    drop(killed);
    let run = Running::start(&lab, RUN);
    run.until("3 running");
    gate.open();
    assert_eq!(run.next_run().node("step")["tasks_ran"], 3);
    assert_eq!(gate.starts(), 3);

    let gate = Gate::new();
    let lab = gated_lab(&gate, 6, "");
    let mut run = Running::start(&lab, RUN);
    gate.arrivals(4);
    // 130 is the usual exit status after Ctrl-C.
    assert_eq!(run.interrupt(), Some(130));
    assert_eq!(slurm.jobs("%i"), [foreign_job.as_str()]);
    slurm.call("scancel", &[&foreign_job]);
}

#[test]
#[ignore = "needs Slurm; .ci/run sets it up"]
fn a_result_that_shows_late_is_waited_for_while_the_queue_says_nothing() {
    let _slurm = Slurm::take();
    let gate = Gate::new();
    let lab = gated_lab(&gate, 1, "");
    replace_program(&lab, "squeue", "exit 0");
    let run = Running::start(&lab, RUN);
    gate.arrivals(1);

    // Pozzolan is paused while the job's result is moved away for six seconds. That is how a slow network
    // file system looks: the job has left the queue, and its file is not yet there.
    let signal =
        |name: &str| Call::of(Command::new("kill").args([name, &run.child.id().to_string()])).succeeds();
    signal("-STOP");
    gate.open();
    let batch =
        std::fs::read_dir(lab.path(".pozzolan/store-1/batches")).unwrap().next().unwrap().unwrap().path();
    eventually("the result is written", || std::fs::rename(batch.join("0.result"), lab.path("late")).is_ok());
    signal("-CONT");
    std::thread::sleep(std::time::Duration::from_secs(6));
    std::fs::rename(lab.path("late"), batch.join("0.result")).unwrap();
    assert_eq!(run.next_run().node("step")["state"], "ran");
    assert_eq!(gate.starts(), 1);
}

#[test]
#[ignore = "needs Slurm; .ci/run sets it up"]
fn a_full_queue_is_waited_for_and_a_hanging_squeue_is_not() {
    let _slurm = Slurm::take();
    let gate = Gate::new();
    let lab = gated_lab(&gate, 1, "");
    // This `sbatch` says that the queue is full until the file `room` exists. Each refusal logs a byte.
    let room = lab.path("room").display().to_string();
    let refusals = lab.path("refusals").display().to_string();
    let accept = format!("[ -e '{room}' ] && exec $real \"$@\"");
    let refuse = format!("echo >>'{refusals}'; echo QOSMaxSubmitJobPerUserLimit >&2; exit 1");
    replace_program(&lab, "sbatch", &format!("{accept}\n{refuse}"));
    let run = Running::start(&lab, RUN);
    eventually("it has tried four times", || {
        std::fs::read(lab.path("refusals")).is_ok_and(|tries| tries.len() > 3)
    });
    lab.write("room", "");
    gate.arrivals(1);

    // This `squeue` hangs until the lab is deleted. The result must be taken all the same.
    let asked = lab.path("asked").display().to_string();
    replace_program(&lab, "squeue", &format!("touch '{asked}'\nwhile [ -e '{room}' ]; do sleep 1; done"));
    eventually("squeue hangs", || lab.path("asked").exists());
    gate.open();
    assert_eq!(run.next_run().node("step")["state"], "ran");
}

#[test]
#[ignore = "needs Slurm and Python; .ci/run sets them up"]
fn a_watch_does_not_wait_for_the_job_of_a_script_that_has_changed() {
    require_python();
    let _slurm = Slurm::take();
    let lab = Lab::with("nodes: { mine: { uses: python.table, with: { file: mine.py, function: make } } }")
        .trusted();
    let script = "import pandas, time
def make():
    open('started', 'w')
    time.sleep(600)
    return pandas.Series([1])";
    lab.write("mine.py", script);
    let _watch = Running::start(&lab, "watch . --json --executor slurm");
    eventually("the script starts", || lab.path("started").exists());
    lab.edit("mine.py", "600", "0");
    eventually("the new script has run", || lab.path("results/mine.csv").exists());
}

#[test]
#[ignore = "needs Slurm; .ci/run sets it up"]
fn a_refused_job_a_crash_and_repeated_cancelling_each_name_their_cause() {
    let slurm = Slurm::take();
    let gate = Gate::new();
    gate.open();
    gated_lab(&gate, 2, "partition: nowhere").call(RUN).exits(1).says("`sbatch` failed").says("nowhere");
    let lab = gated_lab(&gate, 2, "");
    lab.edit("pipeline.yaml", "gate:", "fault: segfault, gate:");
    lab.call(RUN).exits(1).says("SIGSEGV");

    // A cancelled task is started again, but only three times in all.
    lab.edit("pipeline.yaml", "fault: segfault", "fault: hang");
    let run = Running::start(&lab, RUN);
    let mut cancelled = BTreeSet::new();
    let before = gate.starts();
    for round in 1..=3 {
        eventually("both tasks are at work", || gate.starts() == before + 2 * round);
        for job in slurm.jobs("%i") {
            let is_new = cancelled.insert(job.clone());
            if is_new {
                slurm.call("scancel", &[&job]);
            }
        }
    }
    run.next_run().says("started 3 times").says("CANCELLED");
}

#[test]
fn resources_are_checked_and_change_no_result() {
    let gate = Gate::new();
    gate.open();
    let lab = gated_lab(&gate, 1, "cpus: 0, memory: 8, time: '1:30', partition: 'a b', gpus: 1");
    // Each of those five resources is wrong.
    let check = lab.call("check .").exits(2).says("5 mistakes");
    check.says("`memory` must be a size with its unit").says("has no key `gpus`");

    // Other resources make no node run again.
    let lab = gated_lab(&gate, 1, "cpus: 2");
    lab.run("").succeeds();
    lab.edit("pipeline.yaml", "cpus: 2", "memory: 2G");
    assert_eq!(lab.run("").succeeds().nodes("ran"), "");
}

#[test]
#[ignore = "needs Slurm; .ci/run sets it up"]
fn a_job_takes_neither_its_script_nor_permission_to_run_code_from_the_cache() {
    let _slurm = Slurm::take();
    let gate = Gate::new();
    gate.open();
    let lab = gated_lab(&gate, 1, "");
    // This `sbatch` replaces the job's last argument, a hash, by 0. To the job it then looks as if somebody
    // had changed its folder in the cache since it was submitted.
    let record = format!("echo \"$@\" >>'{}'", lab.path("calls").display());
    let misinform = r#"exec $real $(echo "$@" | sed 's/ [0-9a-f]*$/ 0/')"#;
    replace_program(&lab, "sbatch", &format!("{record}\n{misinform}"));
    let _run = Running::start(&lab, RUN);
    eventually("the job refuses", || {
        let files = crate::crashes::files_below(lab.path(".pozzolan/store-1/batches"));
        let mut logs = files.iter().filter_map(|file| std::fs::read_to_string(file).ok());
        logs.any(|log| log.contains("it has been changed since it was submitted"))
    });
    assert_eq!(gate.starts(), 0);
    // Only the batch's folder is named in the cache.
    assert!(lab.read("calls").lines().all(|call| call.matches(".pozzolan").count() == 1));
}
