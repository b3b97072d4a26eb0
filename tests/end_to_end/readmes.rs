//! The commands in each shipped study's README, with budgets that take seconds in place of hours.

use std::fs;

use crate::examples::shell;
use crate::lab::checkout;
use crate::manual::blocks;
use crate::running::Running;

/// The user's own files, and the shipped ones that stand in for them.
const STAND_INS: [(&str, &str); 6] = [
    ("path/to/tests", "data/campaign"),
    ("path/to/photos", "data/photos"),
    ("photos/t", "data/t"),
    ("site/{place}/", "data/photos/{place}_"),
    ("test/000.tif", "data/reference.png"),
    ("test/{stage}.tif", "data/frame_{stage}.png"),
];

const BUDGETS: [(&str, &str); 8] = [
    ("population: 50, generations: 100", "population: 4, generations: 1"),
    ("population: 30, generations: 100", "population: 4, generations: 1"),
    ("population: 6, generations: 3", "population: 4, generations: 1"),
    ("[150, 150]", "[8, 8]"),
    ("epochs: 200", "epochs: 2"),
    ("steps: 3000", "steps: 60, filters: [8], crop: 64, rate: 0.01"),
    ("steps: 300 ", "steps: 2, filters: [8] "),
    ("{ uses: learn.image_classifier }", "{ uses: learn.image_classifier, with: { size: 32, epochs: 1 } }"),
];

/// A made-up cube, as an MTS machine in German logs one.
const MTS: &str = "Bediener Information\nBreite [mm]:\t150\nHöhe [mm]:\t150\nLänge Einfüllseite [mm]:\t150\n\
    Masse [g]:\t7900\n\nCh 1 Weg\tCh 1 Prüfkraft\nmm\tkN\n0\t0\n-0,2\t-300\n-0,4\t-600\n-0,6\t-900\n-0,8\t-700\n-1\t-400\n";

#[test]
fn every_studys_own_commands_run() {
    let studies =
        fs::read_dir(checkout("pipelines")).unwrap().flatten().filter(|entry| entry.path().is_dir());
    for name in studies.map(|study| study.file_name().into_string().unwrap()) {
        let lab = crate::studies::study(&name);
        lab.write("pipeline.yaml", replaced(lab.read("pipeline.yaml"), &BUDGETS));
        lab.write("bam-cubes/M1/28Tage/W1/specimen.dat", MTS);
        let commands: String =
            blocks(&format!("pipelines/{name}/README.md"), "# ").into_iter().map(|block| block.1).collect();
        for line in replaced(commands, &STAND_INS).replace("\\\n", "").lines() {
            match line.split(" #").next().unwrap().trim() {
                // Other tests run each study as it is shipped.
                "pozzolan run ." => {}
                "pozzolan watch ." => {
                    assert_eq!(
                        Running::start(&lab, "watch . --json").next_run().events("done")[0]["ok"],
                        true
                    )
                }
                command => _ = shell(&lab, command).succeeds(),
            }
        }
    }
}

fn replaced(text: String, pairs: &[(&str, &str)]) -> String {
    pairs.iter().fold(text, |text, (from, to)| text.replace(from, to))
}
