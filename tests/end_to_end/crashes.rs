//! Whatever happens to a run or to its cache, the next run gives the right result with no clean-up.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use pozzolan_sdk::random::{self, RngExt};

use crate::lab::{Call, Lab};
use crate::running::{Gate, Running, eventually};
use crate::watching::lab;

/// Gives every data file a content that depends on `version`.
fn fill(lab: &Lab, version: usize) {
    for file in ["a", "b", "c"] {
        let rows: String = (0..1500).map(|row| format!("{}.{row},{version}\n", row * 7 + version)).collect();
        lab.write(
            &format!("data/{file}.csv"),
            format!("load,{}\n{rows}", if file == "c" { "Cube" } else { "cube" }),
        );
    }
}

pub fn files_below(folder: PathBuf) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<PathBuf> =
        entries.flat_map(|path| if path.is_dir() { files_below(path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// A lab with the results of two versions of its data.
fn two_versions() -> (Lab, [std::collections::BTreeMap<String, Vec<u8>>; 2]) {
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
    let (mut random, started) = (random::seeded(8), Instant::now());
    lab.run("").succeeds();
    let (mut whole, mut cut_short) = (started.elapsed(), 0);
    for round in 0..200 {
        fill(&lab, round % 2);
        fs::remove_dir_all(lab.path(".pozzolan")).unwrap();
        let mut run = Running::start(&lab, "run .");
        std::thread::sleep(whole.mul_f64(random.random()));
        // The moments must keep covering a whole run, however busy the machine is.
        let is_over = run.child.try_wait().unwrap().is_some();
        (whole, cut_short) =
            (whole.mul_f64(if is_over { 0.85 } else { 1.03 }), cut_short + usize::from(!is_over));
        drop(run);
        for (name, bytes) in lab.results("results") {
            assert!(
                versions.iter().any(|version| version.get(&name) == Some(&bytes)),
                "{name} in round {round}"
            );
        }
        serde_json::from_str::<serde_json::Value>(&lab.read("results/run.json")).unwrap();
        assert!(lab.read("results/report.html").contains("</html>"));
        eventually("no worker is left", || lab.processes().is_empty());
        lab.run("").succeeds();
        assert!(lab.results("results") == versions[round % 2], "round {round}");
    }
    assert!(cut_short > 100, "{cut_short}");
    assert!(files_below(lab.path("")).iter().all(|file| !file.parent().unwrap().ends_with("staging")));
}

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
    for (command, status) in [("run", 130), ("watch", 0)] {
        let gate = Gate::new();
        let lab = gated(&gate, "");
        let mut running = Running::start(&lab, &format!("{command} . --json"));
        gate.arrivals(1);
        assert_eq!(running.interrupt(), Some(status));
        assert_eq!(lab.processes(), [""; 0]);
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
    assert_eq!((run.nodes("failed"), lab.processes()), ("slow".into(), Vec::new()));

    let (arrived, running) = (gate.arrivals(0).len(), Running::start(&lab, "run . --set limit=1h"));
    gate.arrivals(arrived + 1);
    drop(running);
    eventually("no worker is left", || lab.processes().is_empty());
}

#[cfg(unix)]
#[test]
fn writes_that_fail_part_way_spoil_nothing() {
    let (lab, versions) = two_versions();
    let mut failures = 0;
    for (round, blocks) in [0, 1, 4, 16, 40, 100, 200].into_iter().enumerate() {
        fill(&lab, round % 2);
        _ = fs::remove_dir_all(lab.path(".pozzolan"));
        let (before, run) = (lab.results("results"), lab.command("run ."));
        let mut limited = std::process::Command::new("sh");
        limited
            .args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\"")])
            .arg(run.get_program())
            .args(run.get_args());
        let call = Call::of(
            limited
                .current_dir(lab.path(""))
                .envs(run.get_envs().filter_map(|(name, value)| Some((name, value?)))),
        );
        if call.status != Some(0) {
            call.exits(1).says("File too large");
            assert!(lab.results("results") == before || lab.results("results") == versions[round % 2]);
            failures += 1;
        }
        lab.run("").succeeds();
        assert!(lab.results("results") == versions[round % 2]);
    }
    assert!(failures >= 5);
}

/// Needs the right to mount a small file system, which root has.
#[cfg(target_os = "linux")]
#[test]
fn a_watch_recovers_by_itself_from_a_full_disk() {
    struct Mounted(PathBuf);
    impl Drop for Mounted {
        fn drop(&mut self) {
            _ = std::process::Command::new("umount").arg("--lazy").arg(&self.0).status();
        }
    }
    let (lab, versions) = two_versions();
    fs::create_dir(lab.path("small")).unwrap();
    let mount = std::process::Command::new("mount")
        .args(["-t", "tmpfs", "-o", "size=4m", "small"])
        .arg(lab.path("small"))
        .output();
    if !mount.is_ok_and(|mount| mount.status.success()) {
        return eprintln!("skipped: no file system can be mounted here");
    }
    let _mounted = Mounted(lab.path("small"));
    let watch = Running::start(&lab, "watch . --json --cache small/cache --out small/results");
    watch.next_run();
    assert!(fs::write(lab.path("small/ballast"), vec![0; 5 << 20]).is_err());
    fill(&lab, 0);
    watch.until(r#""ok":false"#).says("No space left on device");
    assert!(lab.results("small/results") == versions[1]);
    fs::remove_file(lab.path("small/ballast")).unwrap();
    watch.until(r#""ok":true"#);
    assert!(lab.results("small/results") == versions[0]);
}

#[test]
fn any_file_in_the_cache_may_be_truncated_corrupted_or_lost() {
    let lab = lab();
    let expected = lab.cold_results();
    lab.run("").succeeds();
    let damages: [fn(&mut Vec<u8>); 2] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| {
            let middle = bytes.len() * 2 / 3;
            bytes.get_mut(middle).into_iter().for_each(|byte| *byte ^= 1);
        },
    ];
    let files = files_below(lab.path(".pozzolan"));
    assert!(files.len() > 15);
    let singly = files.iter().map(|file| vec![file.clone()]);
    for (round, chosen) in
        singly.chain([files.clone()]).flat_map(|chosen| [0, 1, 2].map(|round| (round, chosen.clone())))
    {
        for file in &chosen {
            let mut bytes = fs::read(file).unwrap_or_default();
            match damages.get(round) {
                Some(damage) => fs::write(file, {
                    damage(&mut bytes);
                    bytes
                })
                .unwrap(),
                None => fs::remove_file(file).unwrap(),
            }
        }
        // Without results, every output must be read. With `total` forced, a worker must read its input too.
        fs::remove_dir_all(lab.path("results")).unwrap();
        lab.run(if round == 1 { "--force doubled --force total" } else { "" }).succeeds();
        assert!(lab.results("results") == expected, "{chosen:?}");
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
                scope.spawn(move || _ = lab.call(command).succeeds());
            }
        });
        assert!(lab.results("results") == versions[round % 2] && lab.results("other") == versions[round % 2]);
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
    assert!(gc.child.wait().unwrap().success() && lab.results("results") == lab.cold_results());
}

#[test]
fn a_file_that_changes_while_a_task_reads_it_voids_that_task() {
    let gate = Gate::new();
    let lab = gated(&gate, "");
    lab.edit("pipeline.yaml", "with: { gate", "with: { note: note.txt, gate");
    lab.write("note.txt", "half");
    let run = Running::start(&lab, "run . --json");
    gate.arrivals(1);
    lab.write("note.txt", "full");
    gate.open();
    run.until(r#""ok":true"#);
    assert_eq!(lab.sheet("results/slow.csv").texts("note"), ["full"; 2]);
}
