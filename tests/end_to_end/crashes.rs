//! Checks that, whatever happens to a run or to its cache, the next run gives the right result with no
//! clean-up. The right result is that of a run with an empty cache, which `Lab::cold_results` gives.
//!
//! The tests use the small study of `watching`, whose nodes are `data`, `doubled` and `total`. Some hold a
//! task at a `Gate`, so that they can act at a known moment of the run.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
#[cfg(target_os = "linux")]
use std::time::Instant;

use pozzolan_sdk::random::{self, RngExt};

use crate::lab::Lab;
use crate::running::{Gate, Running, eventually};
use crate::watching::lab;

/// Gives every data file a content that depends on `version`.
fn fill(lab: &Lab, version: usize) {
    for file in ["a", "b", "c"] {
        let rows: String = (0..1500).map(|row| format!("{}.{row},{version}\n", row * 7 + version)).collect();
        // One file spells its heading differently, so that the reader has to match the columns.
        let heading = if file == "c" { "load,Cube" } else { "load,cube" };
        lab.write(&format!("data/{file}.csv"), format!("{heading}\n{rows}"));
    }
}

/// Lists the files in a folder and in all folders below it, in order.
pub fn files_below(folder: PathBuf) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if path.is_dir() {
            files.extend(files_below(path));
        } else {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// Returns a lab, and the results that versions 0 and 1 of its data give. The lab is left with version 1.
fn two_versions() -> (Lab, [BTreeMap<String, Vec<u8>>; 2]) {
    let lab = lab();
    let versions = [0, 1].map(|version| {
        fill(&lab, version);
        lab.cold_results()
    });
    (lab, versions)
}

#[test]
fn a_run_may_be_killed_at_any_moment() {
    let (lab, versions) = two_versions();
    let mut random = random::seeded(8);
    let started = Instant::now();
    lab.run("").succeeds();
    let mut run_time = started.elapsed();
    let mut cut_short = 0;
    for round in 0..200 {
        fill(&lab, round % 2);
        fs::remove_dir_all(lab.path(".pozzolan")).unwrap();
        let mut run = Running::start(&lab, "run .");
        std::thread::sleep(run_time.mul_f64(random.random()));
        // The estimate of a run's time follows the machine's load, so that the kills keep covering a whole
        // run. It falls faster than it rises, so that most runs are cut short.
        if run.child.try_wait().unwrap().is_some() {
            run_time = run_time.mul_f64(0.85);
        } else {
            run_time = run_time.mul_f64(1.03);
            cut_short += 1;
        }
        // Dropping the run kills it. Each result must then be whole, though it may be of either version.
        drop(run);
        for (name, bytes) in lab.results("results") {
            assert!(
                versions.iter().any(|version| version.get(&name) == Some(&bytes)),
                "{name} in round {round}"
            );
        }
        serde_json::from_str::<serde_json::Value>(&lab.read("results/run.json")).unwrap();
        assert!(lab.read("results/report.html").contains("</html>"));

        // The workers end by themselves, and the next run needs no repair.
        eventually("no worker is left", || lab.processes().is_empty());
        lab.run("").succeeds();
        assert!(lab.results("results") == versions[round % 2], "round {round}");
    }
    assert!(cut_short > 100, "only {cut_short} runs were killed before they ended");
    // No half-written file is left behind.
    assert!(files_below(lab.path("")).iter().all(|file| !file.parent().unwrap().ends_with("staging")));
}

/// Returns a lab with the node `slow`, which waits at the gate. `more` is added to that node's keys.
fn gated(gate: &Gate, more: &str) -> Lab {
    let lab = lab();
    let slow = format!(
        "  slow: {{ uses: test.step, in: {{ data: doubled }}, with: {{ {} }}{more} }}\noutputs: [slow,",
        gate.setting()
    );
    lab.edit("pipeline.yaml", "outputs: [doubled,", &slow);
    lab
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_the_workers_and_keeps_what_was_finished() {
    // 130 is the usual status after Ctrl-C. For a watch, Ctrl-C is the normal way to end.
    for (command, status) in [("run", 130), ("watch", 0)] {
        let gate = Gate::new();
        let lab = gated(&gate, "");
        let mut running = Running::start(&lab, &format!("{command} . --json"));
        gate.arrivals(1);
        assert_eq!(running.interrupt(), Some(status));
        assert_eq!(lab.processes(), Vec::<String>::new());
        gate.open();
        assert!(lab.run("").succeeds().nodes("cached").starts_with("data doubled"));
    }
}

#[test]
fn a_task_that_never_returns_ends_at_its_timeout_or_with_its_host() {
    let gate = Gate::new();
    let lab = gated(&gate, ", timeout: $limit");
    lab.edit("pipeline.yaml", "nodes:", "params: { limit: 200ms }\nnodes:");
    lab.edit("pipeline.yaml", "with: { gate", "with: { fault: hang, gate");
    gate.open();
    let run = lab.run("").exits(1).says("ran past its timeout of 200ms");
    assert_eq!(run.nodes("failed"), "slow");
    assert!(lab.processes().is_empty());

    // With a long timeout the task still hangs when its host is killed, and must end with it.
    let arrived = gate.arrivals(0).len();
    let running = Running::start(&lab, "run . --set limit=1h");
    gate.arrivals(arrived + 1);
    drop(running);
    eventually("no worker is left", || lab.processes().is_empty());
}

#[cfg(unix)]
#[test]
fn writes_that_fail_part_way_spoil_nothing() {
    let (lab, versions) = two_versions();
    let mut failures = 0;
    // `ulimit -f` limits the size of each file, so that each round fails at a different write.
    for (round, blocks) in [0, 1, 4, 16, 40, 100, 200].into_iter().enumerate() {
        fill(&lab, round % 2);
        // In the first round there is no cache yet.
        fs::remove_dir_all(lab.path(".pozzolan")).ok();
        let before = lab.results("results");
        let call = lab.call_with_limits(&format!("trap '' XFSZ; ulimit -f {blocks}"), "run .");
        if call.status != Some(0) {
            call.exits(1).says("File too large");
            assert!(lab.results("results") == before || lab.results("results") == versions[round % 2]);
            failures += 1;
        }
        lab.run("").succeeds();
        assert!(lab.results("results") == versions[round % 2]);
    }
    assert!(failures >= 5, "most of the limits must be small enough to stop a run");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the right to mount a file system; .ci/run runs it where it has that"]
fn a_watch_recovers_by_itself_from_a_full_disk() {
    let (lab, versions) = two_versions();
    let _disk = crate::small_disk::SmallDisk::mount(lab.path("small"), "size=4m");
    let watch = Running::start(&lab, "watch . --json --cache small/cache --out small/results");
    watch.next_run();
    // Writing 5 MiB fills the disk of 4 MiB.
    assert!(fs::write(lab.path("small/ballast"), vec![0; 5 << 20]).is_err());
    fill(&lab, 0);
    watch.until(r#""ok":false"#).says("No space left on device");
    assert!(lab.results("small/results") == versions[1]);
    fs::remove_file(lab.path("small/ballast")).unwrap();
    watch.until(r#""ok":true"#);
    assert!(lab.results("small/results") == versions[0]);
}

/// A way in which a file in the cache can be spoilt.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Damage {
    Truncate,
    FlipBit,
    Delete,
}

impl Damage {
    fn apply(self, file: &std::path::Path) {
        let mut bytes = fs::read(file).unwrap_or_default();
        match self {
            Self::Truncate => fs::write(file, &bytes[..bytes.len() / 2]).unwrap(),
            Self::FlipBit => {
                let position = bytes.len() * 2 / 3;
                if let Some(byte) = bytes.get_mut(position) {
                    *byte ^= 1;
                }
                fs::write(file, bytes).unwrap();
            }
            Self::Delete => fs::remove_file(file).unwrap(),
        }
    }
}

#[test]
fn any_file_in_the_cache_may_be_truncated_corrupted_or_lost() {
    let lab = lab();
    let expected = lab.cold_results();
    lab.run("").succeeds();
    let files = files_below(lab.path(".pozzolan"));
    assert!(files.len() > 15);
    // Each file is damaged alone, and at the end all are damaged at once.
    let mut selections: Vec<&[PathBuf]> = files.chunks(1).collect();
    selections.push(&files);
    for selection in selections {
        for damage in [Damage::Truncate, Damage::FlipBit, Damage::Delete] {
            for file in selection {
                damage.apply(file);
            }
            // Without results, every output must be read. A forced node makes a worker read its input too.
            fs::remove_dir_all(lab.path("results")).unwrap();
            let flags = if damage == Damage::FlipBit { "--force doubled --force total" } else { "" };
            lab.run(flags).succeeds();
            assert!(lab.results("results") == expected, "{damage:?} in {selection:?}");
        }
    }
}

#[test]
fn runs_and_gc_may_share_a_cache_at_one_time() {
    let (lab, versions) = two_versions();
    for round in 0..8 {
        fill(&lab, round % 2);
        let commands = ["run .", "run .", "gc .", "run . --out other", "gc . --max-size 0"];
        std::thread::scope(|scope| {
            for command in commands {
                let lab = &lab;
                scope.spawn(move || lab.call(command).succeeds());
            }
        });
        assert!(lab.results("results") == versions[round % 2]);
        assert!(lab.results("other") == versions[round % 2]);
        assert_eq!(lab.run("").succeeds().nodes("ran"), "");
    }
}

#[test]
fn gc_waits_for_a_run_and_a_deleted_cache_does_not_stop_one() {
    let gate = Gate::new();
    let lab = gated(&gate, "");
    let run = Running::start(&lab, "run . --json");
    gate.arrivals(1);
    let mut gc = Running::start(&lab, "gc . --json");
    gc.stays_quiet();
    fs::rename(lab.path(".pozzolan"), lab.path(".gone")).unwrap();
    gate.open();
    run.until(r#""ok":true"#);
    assert!(gc.child.wait().unwrap().success());
    assert!(lab.results("results") == lab.cold_results());
}

#[test]
fn a_file_that_changes_while_a_task_reads_it_voids_that_task() {
    let gate = Gate::new();
    let lab = gated(&gate, "");
    lab.edit("pipeline.yaml", "with: { gate", "with: { note: note.txt, gate");
    lab.write("note.txt", "half");
    let run = Running::start(&lab, "run . --json");
    gate.arrivals(1);
    // The task has read "half" by now. Its result must be thrown away, and the task run again.
    lab.write("note.txt", "full");
    gate.open();
    run.until(r#""ok":true"#);
    assert_eq!(lab.sheet("results/slow.csv").texts("note"), ["full"; 2]);
}
