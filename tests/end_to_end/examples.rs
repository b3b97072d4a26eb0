//! The examples in the manual's pages, as they stand there. The operators' own are in `documents`.

use std::fs;
use std::process::Command;

use crate::lab::{Call, Lab};
use crate::manual::{blocks, follow};
use crate::running::Running;

/// The pages whose examples stand each on its own.
const PAGES: [&str; 9] =
    ["cluster", "contracts", "cracks", "figures", "learning", "page", "pipelines", "reading", "watching"];

/// What the fragments take for granted.
const GIVEN: [&str; 6] = [
    "tests: { uses: table.read, with: { path: data/strength.csv } }",
    "sheet: { uses: table.read, with: { path: data/strength.csv } }",
    "log: { uses: table.read, with: { path: log.csv } }",
    "dataset: { uses: model.dataset, in: { data: tests }, with: { target: strength } }",
    "forests: { uses: learn.forest, matrix: { trees: [2, 3] } }",
    "scores: { uses: model.validate, in: { data: dataset, learner: learn.linear } }",
];

const RESNET: &str = "network: resnet18";
const CUBE: &str = "Breite\t150\tmm\nMasse\t7900\tg\n\nZeit [s]\tKraft [kN]\n0\t0\n1\t410\n2\t830\n";

fn all(kind: &str) -> impl Iterator<Item = (String, String)> {
    let pages = PAGES.map(|page| format!("docs/{page}.md")).into_iter().chain(["README.md".into()]);
    pages.flat_map(move |page| {
        blocks(&page, "# ")
            .into_iter()
            .filter(move |(fence, _)| fence == kind)
            .map(move |(_, text)| (page.clone(), text))
    })
}

#[test]
fn the_tutorial_leads_to_a_mix_and_a_next_batch() {
    let lab = Lab::empty();
    assert!(follow(&lab, "docs/tutorial.md", "# Tutorial").contains("strength-2027.csv is new"));
    let best = lab.sheet("lab/results/best.csv");
    assert!(
        best.numbers("early.strength_lower")[0] >= 10.0 && best.numbers("late.strength_lower")[0] >= 35.0
    );
    let next = lab.sheet("lab/results/next.csv").matrix(&[
        "water_binder",
        "distance",
        "early.strength",
        "late.strength",
    ]);
    let is_concrete =
        |mix: &Vec<f64>| (0.3..=0.7).contains(&mix[0]) && mix[1] <= 1.5 && 1.3 * mix[2] < mix[3];
    assert!(next.len() == 3 && next.iter().all(is_concrete), "{next:?}");
}

#[test]
fn every_piece_of_a_pipeline_runs() {
    run_pieces(|text| Some(text.replace(RESNET, "network: small, size: 32, epochs: 1")));
}

#[test]
#[ignore = "downloads ResNet-18's weights; .ci/run runs it"]
fn the_resnet_example_tells_cracked_patches_from_sound_ones() {
    let lab = run_pieces(|text| text.contains(RESNET).then_some(text));
    assert!(lab.show("scores").numbers("accuracy")[0] >= 0.9);
}

fn run_pieces(chosen: impl Fn(String) -> Option<String>) -> Lab {
    let lab = Lab::mix_design();
    lab.write("raw/A1.dat", CUBE);
    lab.write("log.csv", "beam,span [m]\nB1,0.9\n");
    lab.write("beams.json", all("json").find(|(page, _)| page.contains("contracts")).unwrap().1);
    for i in 0..10 {
        let (label, crack) = [("sound", None), ("crack", crate::drawn::level(100.0, 5.0))][i % 2];
        fs::create_dir_all(lab.path(&format!("patches/{label}"))).unwrap();
        crate::drawn::photo(i as u64, [128, 128], crack)[0]
            .save(lab.path(&format!("patches/{label}/{i}.jpg")))
            .unwrap();
    }
    for (page, text) in all("yaml") {
        let Some(text) = chosen(text) else { continue };
        let is_free =
            |node: &&str| !text.lines().any(|line| line.starts_with(node.split(' ').next().unwrap()));
        let nodes: String =
            text.lines().chain(GIVEN.into_iter().filter(is_free)).map(|line| format!("  {line}\n")).collect();
        lab.write(
            "pipeline.yaml",
            if text.starts_with("pozzolan:") {
                text.clone()
            } else {
                format!("pozzolan: 1\nnodes:\n{nodes}")
            },
        );
        let run = lab.run("");
        assert_eq!(run.status, Some(0), "{page}: {}", run.err);
    }
    lab
}

pub fn shell(lab: &Lab, line: &str) -> Call {
    Call::of(lab.prepare(&mut Command::new("sh")).args(["-c", line]))
}

#[test]
fn every_command_runs() {
    for page in ["README.md", "docs/page.md", "docs/reading.md", "docs/watching.md"] {
        let (lab, mut server) = (Lab::empty(), None);
        lab.write("cube.dat", CUBE);
        if page != "README.md" {
            shell(&lab, "pozzolan new study && pozzolan run study linear").succeeds();
        }
        for (_, text) in all("sh").filter(|(own, text)| own == page && !text.starts_with("cargo")) {
            for line in if text.contains("curl ") { vec![text.as_str()] } else { text.lines().collect() } {
                let command = line.split(" #").next().unwrap().trim_start_matches("pozzolan ");
                if command.starts_with("serve") || command.starts_with("watch") {
                    let port = if command.starts_with("serve") { "--port 0" } else { "" };
                    let running = Running::start(&lab, &format!("{command} --json {port}"));
                    let first = running.next_run();
                    assert_eq!(first.events("done")[0]["ok"], true);
                    server = first
                        .events("serving")
                        .pop()
                        .map(|event| (event["url"].as_str().unwrap().to_string(), running));
                } else if let Some((url, _)) = server.as_ref().filter(|_| line.contains("curl ")) {
                    let (address, token) = url.split_once("?token=").unwrap();
                    let line = line.replace("http://127.0.0.1:8750/", &format!("--noproxy '*' {address}"));
                    let line = format!("POZZOLAN_TOKEN={token}; {line}");
                    shell(&lab, &line).succeeds().says(r#""name":"strength""#);
                } else {
                    shell(&lab, line).succeeds();
                }
            }
        }
    }
}
