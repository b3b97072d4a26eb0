//! Tests how the binary unpacks the standard plugins, which it carries inside it. Each is unpacked only when
//! it is needed, and a folder that cannot hold them gets one message, not one for each plugin.

use std::env::consts::DLL_EXTENSION;
use std::fs;

use crate::lab::{Call, Lab};

/// Runs a command that keeps its copies of the plugins in the lab's folder `copies`.
fn call_unpacking_to_copies(lab: &Lab, arguments: &str) -> Call {
    Call::of(lab.command(arguments).env("POZZOLAN_PLUGIN_CACHE", lab.path("copies")))
}

/// Returns the size in bytes of each library that has been unpacked.
fn unpacked_sizes(lab: &Lab) -> Vec<u64> {
    let mut sizes = Vec::new();
    for entry in fs::read_dir(lab.path("copies")).into_iter().flatten().flatten() {
        if entry.path().extension().is_some_and(|extension| extension == DLL_EXTENSION) {
            sizes.push(entry.metadata().unwrap().len());
        }
    }
    sizes
}

/// Asserts that a run fails, names the cause and the remedy, and says only once that it cannot unpack.
fn assert_one_message(lab: &Lab, cause: &str) {
    let call = call_unpacking_to_copies(lab, "run .").exits(1).says(cause).says("set POZZOLAN_PLUGIN_CACHE");
    assert_eq!(call.err.matches("cannot be unpacked").count(), 1, "{}", call.err);
}

#[test]
fn a_first_prediction_unpacks_only_the_reader_the_modelling_and_the_trees() {
    let lab = Lab::quick_mix_design();
    lab.run("strength").succeeds();
    call_unpacking_to_copies(&lab, "operators").succeeds().says("learn.boosting");
    assert!(unpacked_sizes(&lab).is_empty());

    call_unpacking_to_copies(&lab, "predict results/strength.model.parquet data/strength.csv").succeeds();
    let sizes = unpacked_sizes(&lab);
    assert_eq!(sizes.len(), 3);
    assert!(sizes.iter().sum::<u64>() <= 50_000_000, "{sizes:?}");
}

#[test]
fn a_folder_that_cannot_be_made_gets_one_message() {
    let lab = Lab::quick_mix_design();
    lab.write("copies", "A file stands in the folder's place.");
    assert_one_message(&lab, "cannot create");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the right to mount a file system; .ci/run runs it where it has that"]
fn a_read_only_noexec_or_full_disk_gets_one_message() {
    for (options, cause) in [("ro", "Read-only"), ("noexec", "noexec"), ("size=4m", "No space left")] {
        let lab = Lab::quick_mix_design();
        let _disk = crate::small_disk::SmallDisk::mount(lab.path("copies"), options);
        assert_one_message(&lab, cause);
    }
}
