//! The binary carries the shipped studies, the SDK and its test kit. Cargo notices when such a file changes,
//! but not when one is added, so this names their folders.

use std::fs;

fn main() {
    for folder in ["../abi", "../sdk", "../testing"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    // The folders of the studies themselves are not named. Running a study writes to its folder, which would
    // rebuild the binary every time. A new study is noticed by its line in the README.
    println!("cargo::rerun-if-changed=../../pipelines/README.md");
    let Ok(studies) = fs::read_dir("../../pipelines") else { return };
    for study in studies.flatten() {
        let data = study.path().join("data");
        if data.is_dir() {
            println!("cargo::rerun-if-changed={}", data.display());
        }
    }
}
