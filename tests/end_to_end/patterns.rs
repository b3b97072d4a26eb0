//! Checks how a pattern splits the names of files into labels, and what it says of the files that it leaves
//! out.

use crate::lab::Lab;

const STUDY: &str = "
nodes:
  logs: { uses: table.read, with: { path: 'raw/{mix}_{age}_{cube}.csv' } }
  mixes: { uses: table.read, with: { path: raw/mixes.csv } }
outputs: [logs]";

/// Returns a study with a file of each name in the folder `raw`, beside the table of mixes.
fn study(names: &[&str]) -> Lab {
    let lab = Lab::with(STUDY);
    lab.write("raw/mixes.csv", "mix,cement\nREF,350\n");
    for (load, name) in names.iter().enumerate() {
        lab.write(&format!("raw/{name}.csv"), format!("load [kN]\n{load}\n"));
    }
    lab
}

/// The second run is cached.
#[track_caller]
fn assert_is_said_everywhere(lab: &Lab, text: &str) {
    for command in ["check .", "run .", "run .", "show . logs"] {
        lab.call(command).succeeds().says(text);
    }
    assert!(lab.read("results/report.html").contains(text));
}

#[test]
fn the_other_names_settle_a_split_and_a_notice_says_how() {
    let lab = study(&["REF_28_1", "REF_28_2", "FA_20_28_1", "REF_28_2_1"]);
    let logs = lab.show("logs");
    assert_eq!(logs.texts("mix"), ["FA_20", "REF", "REF", "REF"]);
    assert_eq!(logs.numbers("age"), [28.0; 4]);
    assert_eq!(logs.texts("cube"), ["1", "1", "2", "2_1"]);
    assert_is_said_everywhere(&lab, "raw/REF_28_2_1.csv has mix");
    lab.call("run .").says("raw/FA_20_28_1.csv has mix `FA_20`, age `28`, cube `1`");
}

#[test]
fn a_name_that_the_others_do_not_settle_stops_the_run() {
    let lab = study(&["REF_28_1", "REF_28_2", "REF_2_1", "REF_28_2_1"]);
    let refusal = lab.call("run .").exits(2).says("raw/REF_28_2_1.csv fits").says("rename the file");
    refusal.says("mix `REF`, age `28`, cube `2_1`").says("mix `REF_28`, age `2`, cube `1`");
}

#[test]
fn a_name_that_misses_the_pattern_is_a_warning_unless_another_node_reads_it() {
    let lab = study(&["REF_28_1"]);
    lab.write("raw/notes.txt", "cured in water");
    for command in ["run .", "show . logs"] {
        let call = lab.call(command).succeeds();
        assert!(!(call.out + &call.err).contains("warning"));
    }
    lab.write("raw/REF-28-3.csv", "load [kN]\n900\n");
    assert_is_said_everywhere(&lab, "raw/REF-28-3.csv");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_missing_file_is_a_warning() {
    let lab = study(&["REF_28_1"]);
    std::os::unix::fs::symlink("gone.csv", lab.path("raw/REF_28_2.csv")).unwrap();
    assert_is_said_everywhere(&lab, "nothing was read from: raw/REF_28_2.csv");
}

#[test]
fn a_file_of_no_bytes_is_an_error() {
    let lab = study(&["REF_28_1"]);
    lab.write("raw/REF_28_2.csv", "");
    for command in ["check .", "run .", "show . logs"] {
        lab.call(command).exits(1).says("raw/REF_28_2.csv").says("empty");
    }
}
