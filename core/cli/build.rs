//! The binary carries the shipped studies and the SDK, so a file that is added to one must rebuild it.

fn main() {
    println!("cargo::rerun-if-changed=../sdk");
    // Not the folders of the studies themselves: running one there writes to them, and would rebuild every time.
    println!("cargo::rerun-if-changed=../../pipelines/README.md");
    for study in std::fs::read_dir("../../pipelines").into_iter().flatten().flatten() {
        if study.path().join("data").is_dir() {
            println!("cargo::rerun-if-changed={}", study.path().join("data").display());
        }
    }
}
