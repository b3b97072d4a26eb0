//! Tests `watch`, which runs a study again whenever its files change, against the ways in which people and
//! machines save files.
//!
//! `catches_up` waits until the watch's results equal those of a fresh run, and fails if they never do.
//! A `Gate` holds a task still until the test opens it.

use std::fs::{self, File};
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use crate::lab::Lab;
use crate::running::{Gate, Running, eventually};

/// The test plugin's `test.total` counts the rows that it is given, and sums all their numbers.
pub const STUDY: &str = "
nodes:
  data: { uses: table.read, with: { path: 'data/**/*.csv' } }
  doubled: { uses: table.derive, in: { data: data }, with: { columns: { twice: 2 * load } } }
  total: { uses: test.total, in: { data: doubled } }
outputs: [doubled, total]";

/// Returns a small study of two files, which many modules use because it runs in a moment.
pub fn lab() -> Lab {
    let lab = Lab::with(STUDY).with_plugin();
    lab.write("data/a.csv", "load,cube\n10,1\n");
    lab.write("data/b.csv", "load,cube\n20,2\n");
    lab
}

#[test]
fn a_new_file_runs_one_task_and_says_how_the_scores_moved() {
    let lab = lab();
    let watch = Running::start(&lab, "watch .");
    watch.until("Watching");
    lab.write("data/c.csv", "load,cube\n30,3\n");
    // The sum of loads, cube numbers and doubled loads goes from 30 + 3 + 60 to 60 + 6 + 120.
    let run =
        watch.until("Watching").says("1 of 3 tasks  data/c.csv is new").says("total moved").says("93 → 186");
    assert!(!run.out.contains("cached  "));
    assert!(lab.results("results") == lab.cold_results());
}

#[test]
fn a_file_that_is_written_slowly_ends_up_whole() {
    let lab = lab();
    let watch = Running::watch(&lab);
    let mut file = File::create(lab.path("data/slow.csv")).unwrap();
    for piece in ["load,cube\n1", "23,4\n5", "6,7\n"] {
        file.write_all(piece.as_bytes()).unwrap();
        sleep(Duration::from_millis(250));
    }
    drop(file);
    watch.catches_up(&lab);
    // A logger that opens the file for each piece gives no sign that more is to come.
    for piece in ["8", "9,1", "0\n"] {
        lab.append("data/slow.csv", piece);
        sleep(Duration::from_millis(250));
    }
    watch.catches_up(&lab);
    assert_eq!(lab.sheet("results/doubled.csv").numbers("load"), [10.0, 20.0, 123.0, 56.0, 89.0]);
}

#[test]
fn files_are_saved_replaced_deleted_and_moved_in() {
    let lab = lab();
    let watch = Running::watch(&lab);
    let rename = |from: &str, to: &str| fs::rename(lab.path(from), lab.path(to)).unwrap();

    // Excel saves under a temporary name, and then swaps the two files.
    lab.write("data/~$a.csv", "locked");
    lab.write("data/4F2A9C00", "load,cube\n11,1\n");
    rename("data/a.csv", "data/7B1D.tmp");
    rename("data/4F2A9C00", "data/a.csv");
    fs::remove_file(lab.path("data/7B1D.tmp")).unwrap();
    watch.catches_up(&lab);

    // An older file of the same size arrives, first by renaming and then in place with its time put back.
    let last_year = SystemTime::now() - Duration::from_secs(365 * 86_400);
    let backdate = |name: &str| {
        File::options().write(true).open(lab.path(name)).unwrap().set_modified(last_year).unwrap()
    };
    lab.write("old", "load,cube\n12,1\n");
    backdate("old");
    rename("old", "data/a.csv");
    watch.catches_up(&lab);
    lab.write("data/a.csv", "load,cube\n13,1\n");
    backdate("data/a.csv");
    watch.catches_up(&lab);

    // A deleted file leaves the tasks of the others as they are.
    fs::remove_file(lab.path("data/b.csv")).unwrap();
    assert_eq!(watch.catches_up(&lab).node("doubled")["tasks_ran"], 0);

    // A whole folder is moved in, and is watched from then on.
    lab.write("elsewhere/march/week 1/c.csv", "load,cube\n30,3\n");
    rename("elsewhere/march", "data/march");
    watch.catches_up(&lab);
    lab.write("data/march/week 1/d.csv", "load,cube\n40,4\n");
    watch.catches_up(&lab);
    assert_eq!(lab.sheet("results/doubled.csv").numbers("load"), [13.0, 30.0, 40.0]);
}

#[test]
fn the_data_folder_or_the_whole_study_may_go_and_come_back() {
    let lab = Lab::empty().with_plugin();
    let create = |load: u32| {
        lab.write("study/pipeline.yaml", format!("pozzolan: 1{STUDY}"));
        lab.write("study/data/a.csv", format!("load\n{load}\n"));
    };
    create(1);
    let watch = Running::start(&lab, "watch study --json");
    watch.next_run();
    for (load, folder) in [(2, "study/data"), (3, "study"), (4, "study/data")] {
        fs::remove_dir_all(lab.path(folder)).unwrap();
        watch.until(r#""ok":false"#);
        create(load);
        watch.until(r#""ok":true"#);
        assert_eq!(lab.sheet("study/results/doubled.csv").numbers("load"), [f64::from(load)]);
    }
}

#[test]
fn a_thousand_files_land_at_once() {
    let lab = lab();
    let watch = Running::watch(&lab);
    for i in 0..1000 {
        lab.write(&format!("data/batch/{i}.csv"), format!("load,cube\n{i},1\n"));
    }
    watch.catches_up(&lab);
    // The study had two rows before.
    assert_eq!(lab.sheet("results/total.csv").numbers("rows"), [1002.0]);
}

#[test]
fn temporary_files_unchanged_data_and_results_start_no_run() {
    let lab = lab();
    lab.edit("pipeline.yaml", "data/**/*.csv", "**/*.csv");
    lab.run("--out earlier --cache kept").succeeds();
    let watch = Running::watch(&lab);
    watch.stays_quiet();
    // Office programs and editors leave such locks and backups beside a file.
    for clutter in ["~$a.csv", ".~lock.a.csv#", ".a.csv.swp", "a.csv~", "#a.csv#", "a.csv.bak", "notes.txt"] {
        lab.write(&format!("data/{clutter}"), "junk");
    }
    lab.write("data/a.csv", lab.read("data/a.csv"));
    lab.write("results/a copy.csv", lab.read("results/doubled.csv"));
    watch.stays_quiet();
    assert_eq!(lab.sheet("results/total.csv").numbers("rows"), [2.0]);
}

#[test]
fn results_that_lie_among_the_data_are_not_read_back() {
    let lab = lab();
    for _ in 0..2 {
        lab.run("--out data").succeeds();
        assert_eq!(lab.sheet("data/total.csv").numbers("rows"), [2.0]);
    }
}

#[test]
fn a_change_that_sends_no_event_is_found_by_a_rescan() {
    let lab = lab();
    let share = Lab::empty();
    // A write through a hard link in another folder sends no event to the watched one.
    fs::hard_link(lab.path("data/a.csv"), share.path("a.csv")).unwrap();
    let watch = Running::watch(&lab);
    watch.stays_quiet();
    share.write("a.csv", "load,cube\n99,1\n");
    assert_eq!(watch.catches_up(&lab).node("data")["reason"], "data/a.csv changed");
}

#[test]
fn a_broken_file_or_pipeline_keeps_the_last_results_until_it_is_mended() {
    let lab = lab();
    let watch = Running::watch(&lab);
    let good = lab.results("results");
    let is_marked = || lab.read("results/report.html").contains("out of date");
    // Each case has a file, a text in it, a wrong text for that, and two things that the error must name.
    let broken = [
        ("data/a.csv", "10,1\n", "10,1\n1,2,3,4\n5,6\n", ["data/a.csv", "line 3"]),
        ("pipeline.yaml", "2 * load", "2 * lod", ["pipeline.yaml:4", "`lod`"]),
    ];
    for (file, right, wrong, [place, detail]) in broken {
        lab.edit(file, right, wrong);
        let run = watch.until(r#""ok":false"#).says(place).says(detail);
        assert!(is_marked(), "{run:?}");
        assert!(lab.results("results") == good, "{run:?}");
        // The report still shows the last good table, in which the load of 20 is doubled.
        assert!(lab.read("results/report.html").contains(">40<"));
        assert!(lab.read("results/report.html").contains(detail));
        lab.edit(file, wrong, right);
        assert_eq!(watch.catches_up(&lab).nodes("ran"), "");
        assert!(!is_marked());
    }

    // A pipeline that cannot be parsed at all does not end the watch either.
    lab.edit("pipeline.yaml", "nodes:", "nodes: [");
    watch.until(r#""ok":false"#).says("not valid YAML");
    lab.pipeline(&STUDY.replace("[doubled, total]", "[total]"));
    watch.catches_up(&lab);
}

#[test]
fn a_change_cancels_the_tasks_that_it_makes_stale_and_keeps_the_rest() {
    let stale = Gate::new();
    let kept = Gate::new();
    let lab = Lab::with(&format!(
        "
nodes:
  a: {{ uses: table.read, with: {{ path: a.csv }} }}
  b: {{ uses: table.read, with: {{ path: b.csv }} }}
  slow_a: {{ uses: test.step, in: {{ data: a }}, with: {{ {} }} }}
  slow_b: {{ uses: test.step, in: {{ data: b }}, with: {{ {} }} }}",
        stale.setting(),
        kept.setting()
    ))
    .with_plugin();
    lab.write("a.csv", "x\n1\n");
    lab.write("b.csv", "x\n2\n");
    let watch = Running::start(&lab, "watch . --json --jobs 2");
    let stale_worker = stale.arrivals(1).remove(0);
    let kept_workers = kept.arrivals(1);

    // Both slow tasks are at work, and only the input of `slow_a` changes.
    lab.write("a.csv", "x\n3\n");
    stale.arrivals(2);
    eventually("the stale task's worker ends", || !lab.processes().contains(&stale_worker));
    stale.open();
    kept.open();
    let run = watch.next_run();
    assert_eq!(run.nodes("ran"), "a b slow_a slow_b");
    assert_eq!(kept.arrivals(1), kept_workers);
    assert_eq!([lab.read("results/slow_a.csv"), lab.read("results/slow_b.csv")], ["x\n3\n", "x\n2\n"]);
}

#[test]
fn a_rebuilt_plugin_and_a_file_that_a_task_asked_for_are_followed() {
    let lab = lab();
    lab.edit(
        "pipeline.yaml",
        "outputs: [doubled,",
        "  noted: { uses: test.step, in: { data: data }, with: { note: n/note.txt } }\noutputs: [noted,",
    );
    let watch = Running::start(&lab, "watch . --json");
    watch.next_run().says("there is no file `n/note.txt`");
    lab.write("n/note.txt", "none");
    watch.catches_up(&lab);
    for note in ["one", "two"] {
        lab.write("n/note.txt", note);
        assert_eq!(watch.catches_up(&lab).nodes("ran"), "noted");
    }
    lab.rebuild_plugin();
    assert_eq!(watch.catches_up(&lab).nodes("ran"), "noted total");
}

#[test]
fn a_log_that_never_stops_growing_holds_nothing_up() {
    let lab = lab();
    let mut log = File::create(lab.path("data/log.csv")).unwrap();
    log.write_all(format!("load,cube\n{}", "1,1\n".repeat(200_000)).as_bytes()).unwrap();
    // The logger writes a row every millisecond, until `stop` is dropped.
    let (stop, stopped) = mpsc::channel::<()>();
    let logger = std::thread::spawn(move || {
        while stopped.recv_timeout(Duration::from_millis(1)) == Err(RecvTimeoutError::Timeout) {
            log.write_all(b"1,1\n").unwrap();
        }
    });
    let watch = Running::start(&lab, "watch . total --json");
    watch.until(r#""ok":true"#);
    lab.write("data/c.csv", "load,cube\n30,3\n");
    eventually("the new file counts", || lab.read("results/run.json").contains("data/c.csv"));
    drop(stop);
    logger.join().unwrap();
    // The log's heading is no row, and the three other files have one row each.
    let rows = lab.read("data/log.csv").lines().count() as f64 + 2.0;
    eventually("the whole log counts", || lab.sheet("results/total.csv").numbers("rows") == [rows]);
}

#[test]
fn a_study_that_reads_its_own_result_comes_to_rest() {
    let lab = Lab::with("nodes: { all: { uses: table.read, with: { path: [a.csv] } } }");
    lab.write("a.csv", "x\n1\n");
    lab.run("").succeeds();
    lab.edit("pipeline.yaml", "[a.csv]", "[a.csv, results/all.csv]");
    Running::watch(&lab).stays_quiet();
    assert_eq!(lab.read("results/all.new.csv"), "x\n1\n1\n");
}

#[test]
fn a_timeout_that_is_added_reaches_the_running_task() {
    let gate = Gate::new();
    let lab = lab();
    let slow = format!("  slow: {{ uses: test.step, in: {{ data: data }}, with: {{ {} }} }}", gate.setting());
    lab.edit("pipeline.yaml", "outputs: [", &format!("{slow}\noutputs: [slow, "));
    let watch = Running::start(&lab, "watch . --json");
    gate.arrivals(1);
    lab.edit("pipeline.yaml", "slow: {", "slow: { timeout: 50ms,");
    watch.next_run().says("ran past its timeout");
}
