//! Makes random edits to random pipelines. After each, the results must equal those of a run with no cache,
//! and no node that the edit left unaffected may have run.

use std::collections::BTreeSet;

use pozzolan_sdk::random::{self, Random, RngExt};

use crate::lab::Lab;

const FOLDERS: usize = 3;

struct Node {
    name: String,
    /// This is the number of a folder for a reader, and of an earlier node for any other.
    source: usize,
    kind: Kind,
    /// This stands in one of the node's settings, so that an edit can change that.
    number: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    /// It has a task for each part of its input.
    Derive,
    /// It has a task for each part and for each of two settings.
    Sweep,
    /// It takes its input whole, and passes it on unchanged.
    Step,
}

struct Study {
    lab: Lab,
    nodes: Vec<Node>,
    /// Each file of each folder holds one value.
    files: [Vec<u32>; FOLDERS],
    random: Random,
}

impl Study {
    fn new(seed: u64) -> Self {
        let mut random = random::seeded(seed);
        let mut nodes = Vec::new();
        for i in 0..8 {
            let mut node = Node { name: format!("n{i}"), source: 0, kind: Kind::Read, number: 1 };
            if i < 2 {
                node.source = random.random_range(0..FOLDERS);
            } else {
                // A sweep doubles the parts of all that follows it, so only the last two nodes may be one.
                let kinds = [Kind::Derive, Kind::Derive, Kind::Step, Kind::Sweep];
                let allowed = if i > 5 { 4 } else { 3 };
                node.kind = kinds[random.random_range(0..allowed)];
                node.source = random.random_range(0..i);
            }
            nodes.push(node);
        }
        let study = Self {
            lab: Lab::empty().with_plugin(),
            nodes,
            files: [vec![1], vec![2, 3], vec![4, 5, 6]],
            random,
        };
        for (folder, files) in study.files.iter().enumerate() {
            for file in 0..files.len() {
                study.save(folder, file, "");
            }
        }
        study
    }

    fn save(&self, folder: usize, file: usize, decimals: &str) {
        self.lab
            .write(&format!("d{folder}/{file}.csv"), format!("x\n{}{decimals}\n", self.files[folder][file]));
    }

    fn yaml(&self, comment: usize) -> String {
        let line = |Node { name, source, kind, number }: &Node| {
            let input = || format!("in: {{ data: {} }}", self.nodes[*source].name);
            let body = match kind {
                Kind::Read => format!("table.read, with: {{ path: 'd{source}/{{file}}.csv' }}"),
                Kind::Derive => format!(
                    "table.derive, {}, with: {{ columns: {{ x: 'floor((x + {number}) / 2)' }} }}",
                    input()
                ),
                Kind::Sweep => format!(
                    "table.derive, {}, matrix: {{ columns: [{{ x: x }}, {{ x: x * {number} }}] }}",
                    input()
                ),
                Kind::Step => format!("test.step, {}, with: {{ print: '{number}' }}", input()),
            };
            format!("  {name}: {{ uses: {body} }}\n")
        };
        let names: Vec<&str> = self.nodes.iter().map(|node| node.name.as_str()).collect();
        format!(
            "# {comment}\nnodes:\n{}outputs: [{}]",
            self.nodes.iter().map(line).collect::<String>(),
            names.join(", ")
        )
    }

    /// Returns the positions of the nodes that pass a test.
    fn positions(&self, test: impl Fn(&Node) -> bool) -> BTreeSet<usize> {
        (0..self.nodes.len()).filter(|&i| test(&self.nodes[i])).collect()
    }

    /// Adds every node that takes the output of one of these, directly or not.
    fn with_descendants(&self, mut positions: BTreeSet<usize>) -> BTreeSet<usize> {
        for (i, node) in self.nodes.iter().enumerate() {
            if node.kind != Kind::Read && positions.contains(&node.source) {
                positions.insert(i);
            }
        }
        positions
    }

    /// Makes one edit, and returns the nodes that may run for it.
    fn edit(&mut self) -> BTreeSet<String> {
        let folder = self.random.random_range(0..FOLDERS);
        let i = self.random.random_range(2..self.nodes.len());
        let file = self.random.random_range(0..self.files[folder].len());
        let value = self.random.random_range(1..6);
        let readers = self.positions(|node| node.kind == Kind::Read && node.source == folder);
        let edited = BTreeSet::from([i]);
        let affected = match self.random.random_range(0..8) {
            0 => {
                self.files[folder][file] = value;
                self.save(folder, file, "");
                self.with_descendants(readers)
            }
            1 => {
                self.files[folder].push(value);
                self.save(folder, self.files[folder].len() - 1, "");
                self.with_descendants(readers)
            }
            2 if self.files[folder].len() > 1 => {
                self.files[folder].pop();
                let last = format!("d{folder}/{}.csv", self.files[folder].len());
                std::fs::remove_file(self.lab.path(&last)).unwrap();
                self.with_descendants(readers)
            }
            3 => {
                // The file changes, but the table that is read from it does not.
                self.save(folder, file, ".00");
                readers
            }
            4 => {
                self.nodes[i].number = value;
                // A step only prints its number, so its output stays the same.
                if self.nodes[i].kind == Kind::Step { edited } else { self.with_descendants(edited) }
            }
            5 => {
                self.nodes[i].source = self.random.random_range(0..i);
                self.with_descendants(edited)
            }
            6 => {
                self.lab.rebuild_plugin();
                self.positions(|node| node.kind == Kind::Step)
            }
            _ => {
                self.nodes[i].name += "x";
                BTreeSet::new()
            }
        };
        affected.into_iter().map(|i| self.nodes[i].name.clone()).collect()
    }
}

#[test]
fn incremental_runs_equal_cold_ones_and_run_nothing_unaffected() {
    let mut nodes_ran = 0;
    for seed in 0..8 {
        let mut study = Study::new(seed);
        study.lab.pipeline(&study.yaml(0));
        study.lab.run("").succeeds();
        for step in 1..=10 {
            let affected = study.edit();
            study.lab.pipeline(&study.yaml(step));
            let ran = study.lab.run(&format!("--jobs {}", 1 + step % 3)).succeeds().nodes("ran");
            assert!(
                ran.split_whitespace().all(|node| affected.contains(node)),
                "seed {seed}, step {step}: {ran} for {affected:?}"
            );
            assert!(study.lab.results("results") == study.lab.cold_results(), "seed {seed}, step {step}");
            nodes_ran += ran.split_whitespace().count();
        }
    }
    assert!(nodes_ran > 50, "{nodes_ran}");
}
