//! Runs the examples in the manual's pages exactly as they stand there, so that the manual cannot go stale.
//! The operators' examples are run in `operators`.

use std::fs;
use std::process::Command;

use crate::drawn::{level, photo};
use crate::lab::{Call, Lab};
use crate::manual::{blocks, follow};
use crate::running::Running;

/// Each example in these pages stands on its own.
const PAGES: [&str; 9] =
    ["cluster", "contracts", "cracks", "figures", "learning", "page", "pipelines", "reading", "watching"];

/// The fragments in the manual take these nodes for granted.
const GIVEN: [&str; 6] = [
    "tests: { uses: table.read, with: { path: data/strength.csv } }",
    "sheet: { uses: table.read, with: { path: data/strength.csv } }",
    "log: { uses: table.read, with: { path: log.csv } }",
    "dataset: { uses: model.dataset, in: { data: tests }, with: { target: strength } }",
    "forests: { uses: learn.forest, matrix: { trees: [2, 3] } }",
    "scores: { uses: model.validate, in: { data: dataset, learner: learn.linear } }",
];

/// An example with this setting downloads a network's weights.
const RESNET: &str = "network: resnet18";
/// This stands for a German testing machine's export of a cube test, which some examples read.
const CUBE: &str = "Breite\t150\tmm\nMasse\t7900\tg\n\nZeit [s]\tKraft [kN]\n0\t0\n1\t410\n2\t830\n";

/// Returns the code blocks of one language from every page, each after the path of its page.
fn examples_in(language: &str) -> Vec<(String, String)> {
    let mut pages = PAGES.map(|page| format!("docs/{page}.md")).to_vec();
    pages.push("README.md".into());
    let mut examples = Vec::new();
    for page in pages {
        for (fence, text) in blocks(&page, "# ") {
            if fence == language {
                examples.push((page.clone(), text));
            }
        }
    }
    examples
}

#[test]
fn the_tutorial_leads_to_a_mix_and_a_next_batch() {
    let lab = Lab::empty();
    assert!(follow(&lab, "docs/tutorial.md", "# Tutorial").contains("strength-2027.csv is new"));
    // The tutorial asks for these strengths, in MPa, at an early and a late age.
    let best = lab.sheet("lab/results/best.csv");
    assert!(best.numbers("early.strength_lower")[0] >= 10.0);
    assert!(best.numbers("late.strength_lower")[0] >= 35.0);
    let next =
        lab.sheet("lab/results/next.csv").matrix(&["volume", "distance", "early.strength", "late.strength"]);
    // Each of the three mixes to try next must be a plausible concrete, not far from the tested ones.
    assert_eq!(next.len(), 3, "{next:?}");
    for mix in &next {
        let [volume, distance, early_strength, late_strength] = mix[..] else { unreachable!() };
        assert!((0.99..=1.01).contains(&volume), "{next:?}");
        assert!(distance <= 1.5, "{next:?}");
        assert!(1.3 * early_strength < late_strength, "{next:?}");
    }
}

#[test]
fn every_piece_of_a_pipeline_runs() {
    // A small network stands in for ResNet, so that nothing is downloaded.
    run_pieces(|text| Some(text.replace(RESNET, "network: small, size: 32, epochs: 1")));
}

#[test]
#[ignore = "downloads ResNet-18's weights; .ci/run runs it"]
fn the_resnet_example_tells_cracked_patches_from_sound_ones() {
    let lab = run_pieces(|text| if text.contains(RESNET) { Some(text) } else { None });
    assert!(lab.show("scores").numbers("accuracy")[0] >= 0.9);
}

#[test]
#[ignore = "downloads ResNet-18's weights; .ci/run runs it"]
fn the_resnet_example_also_serves_a_segmenter_that_is_saved_whole() {
    let lab = Lab::shipped("crack-inspection");
    lab.edit("pipeline.yaml", "steps: 5000, crop: 160, views: 4", "steps: 100, crop: 64, rate: 0.005");
    lab.run("segmentation segmenter --set effort=full --out saved").succeeds();
    let f1 = lab.sheet("saved/segmentation.csv").numbers("f1");
    assert!(f1[0] > 0.8, "{f1:?}");
    lab.add_nodes(
        "
  loaded: { uses: model.load, with: { path: saved/segmenter.model.parquet } }
  again:  { uses: model.score, in: { model: loaded, data: test } }",
    );
    assert_eq!(lab.show("again").numbers("f1"), f1);
}

/// Returns the mix-design study, with the further files that the YAML examples read.
fn lab_with_example_files() -> Lab {
    let lab = Lab::mix_design();
    lab.write("raw/A1.dat", CUBE);
    lab.write("log.csv", "beam,span [m]\nB1,0.9\n");
    let failure = |beam: usize| {
        let mode = if beam % 7 > 3 { "debonding" } else { "crushing" };
        format!("paper {},{},{},{mode}\n", beam / 3, 1 + beam % 7, 200 + 10 * beam)
    };
    let failures: String = (0..45).map(failure).collect();
    lab.write("failures.csv", format!("reference,plate [mm],depth [mm],mode\n{failures}"));
    let contract = examples_in("json").into_iter().find(|(page, _)| page.contains("contracts"));
    lab.write("beams.json", contract.unwrap().1);
    for i in 0..10 {
        let crack = if i % 2 == 0 { None } else { level(100.0, 5.0) };
        let folder = lab.path(if crack.is_some() { "patches/crack" } else { "patches/sound" });
        fs::create_dir_all(&folder).unwrap();
        let [patch, _mask] = photo(i, [128, 128], crack);
        patch.save(folder.join(format!("{i}.jpg"))).unwrap();
    }
    lab
}

/// Runs each YAML example as `chosen` rewrites it. One for which it gives `None` is left out.
fn run_pieces(chosen: impl Fn(String) -> Option<String>) -> Lab {
    let lab = lab_with_example_files();
    for (page, text) in examples_in("yaml") {
        let Some(text) = chosen(text) else { continue };
        lab.write("pipeline.yaml", whole_pipeline(&text));
        let run = lab.run("");
        assert_eq!(run.status, Some(0), "{page}: {}", run.err);
    }
    lab
}

/// Completes a fragment with those of the `GIVEN` nodes that it does not define itself.
fn whole_pipeline(example: &str) -> String {
    if example.starts_with("pozzolan:") {
        return example.into();
    }
    let is_missing = |node: &&str| {
        let name = node.split(' ').next().unwrap();
        !example.lines().any(|line| line.starts_with(name))
    };
    let lines = example.lines().chain(GIVEN.into_iter().filter(is_missing));
    let nodes: String = lines.map(|line| format!("  {line}\n")).collect();
    format!("pozzolan: 1\nnodes:\n{nodes}")
}

/// Runs a line of shell in the lab's folder.
pub fn shell(lab: &Lab, line: &str) -> Call {
    Call::of(lab.prepare(&mut Command::new("sh")).args(["-c", line]))
}

/// A `serve` command that an example has started. It ends when this is dropped.
struct Server {
    url: String,
    _running: Running,
}

/// Starts a `serve` or `watch` command and checks its first run. Only a server is left running.
fn start(lab: &Lab, command: &str) -> Option<Server> {
    let port = if command.starts_with("serve") { "--port 0" } else { "" };
    let running = Running::start(lab, &format!("{command} --json {port}"));
    let first_run = running.next_run();
    assert_eq!(first_run.events("done")[0]["ok"], true);
    let serving = first_run.events("serving").pop()?;
    Some(Server { url: serving["url"].as_str().unwrap().into(), _running: running })
}

/// Runs an example that calls `curl`, with the test's server in place of the manual's.
fn call_server(lab: &Lab, server: &Server, example: &str) {
    let (address, token) = server.url.split_once("?token=").unwrap();
    let example = example.replace("http://127.0.0.1:8750/", &format!("--noproxy '*' {address}"));
    shell(lab, &format!("POZZOLAN_TOKEN={token}; {example}")).succeeds().says(r#""name":"strength""#);
}

#[test]
fn every_command_runs() {
    for page in ["README.md", "docs/page.md", "docs/reading.md", "docs/watching.md"] {
        let lab = Lab::empty();
        let mut server = None;
        lab.write("cube.dat", CUBE);
        lab.write("trials.csv", crate::drafting::wide_sheet());
        // The README makes its own study, and the other pages take one for granted.
        if page != "README.md" {
            shell(&lab, "pozzolan new study && pozzolan run study linear").succeeds();
        }
        for (source, text) in examples_in("sh") {
            if source != page || text.starts_with("cargo") {
                continue;
            }
            // A call of `curl` goes over several lines, so its block is run whole.
            let lines = if text.contains("curl ") { vec![text.as_str()] } else { text.lines().collect() };
            for line in lines {
                let command = line.split(" #").next().unwrap().trim_start_matches("pozzolan ");
                if command.starts_with("serve") || command.starts_with("watch") {
                    server = start(&lab, command);
                } else if line.contains("curl ") {
                    call_server(&lab, server.as_ref().expect("an earlier example that serves"), line);
                } else {
                    shell(&lab, line).succeeds();
                }
            }
        }
    }
}
