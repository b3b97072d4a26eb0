//! The generated documents match the binary, and the documented examples run.

use std::fs;

use crate::lab::{Lab, checkout};

#[test]
fn generated_files_have_not_drifted() {
    for (file, command) in
        [("docs/operators.md", "operators --markdown"), ("schemas/pipeline.schema.json", "schema")]
    {
        let stored = fs::read_to_string(checkout(file)).unwrap().replace("\r\n", "\n");
        assert!(stored == Lab::empty().call(command).succeeds().out, "run: pozzolan {command} > {file}");
    }
}

#[test]
fn every_operators_example_runs_in_a_shipped_study() {
    let (mixes, specimens) = (Lab::quick_mix_design(), Lab::empty());
    mixes.run("strength --out saved").succeeds();
    specimens.call("new . --from specimen-tests").succeeds();
    let beams = crate::beams::study("");
    let labs = [
        ("mixes", mixes),
        ("specimens", specimens),
        ("beams", beams),
        ("images", crate::images::study()),
        ("widths", crate::cracks::widths()),
        ("inspection", crate::cracks::inspection("")),
    ];
    labs.iter().for_each(|(study, lab)| run_examples(lab, study));
    if crate::tools::have_python() {
        let lab = Lab::quick_mix_design();
        fs::copy(checkout("tests/python/methods.py"), lab.path("methods.py")).unwrap();
        run_examples(&lab, "python");
    }
}

/// The study whose nodes an operator's example uses.
fn study_of(operator: &str) -> &'static str {
    match operator.split_once('.').unwrap() {
        ("curve", _) => "specimens",
        ("python", _) => "python",
        ("dic", "correlate" | "strain") | ("chart", "field") => "images",
        ("crack", "growth") => "widths",
        ("image" | "crack", _) | ("learn", "segmenter" | "image_classifier") | ("explain", "gradcam") => {
            "inspection"
        }
        ("dic" | "section", _) | ("learn", "pinn" | "encoder") => "beams",
        _ => "mixes",
    }
}

fn run_examples(lab: &Lab, study: &str) {
    let (mut nodes, mut names) = (String::new(), Vec::new());
    for line in lab.call("operators --json").succeeds().out.lines() {
        let operator: serde_json::Value = serde_json::from_str(line).unwrap();
        let [name, example] = ["name", "example"].map(|key| operator[key].as_str().unwrap());
        if study_of(name) != study {
            continue;
        }
        assert!(example.starts_with(&format!("uses: {name}")), "{name}");
        names.push(name.replace('.', "_"));
        nodes += &format!("  {}:\n    {}\n", name.replace('.', "_"), example.replace('\n', "\n    "));
    }
    lab.edit("pipeline.yaml", "\noutputs:", &format!("{nodes}\noutputs:"));
    let run = lab.run(&names.join(" ")).succeeds();
    assert!(names.iter().all(|name| run.node(name)["errors"] == serde_json::json!([])));
}

#[test]
fn links_in_the_manual_lead_somewhere() {
    let pages = fs::read_dir(checkout("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|kind| kind == "md"));
    let studies =
        fs::read_dir(checkout("pipelines")).unwrap().map(|entry| entry.unwrap().path().join("README.md"));
    for page in pages
        .chain(studies.filter(|page| page.exists()))
        .chain(["README.md", "pipelines/README.md"].map(checkout))
    {
        for link in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            assert!(
                target.contains("://") || page.parent().unwrap().join(target).exists(),
                "{target} in {page:?}"
            );
        }
    }
}
