//! Makes random edits to random pipelines. After each, the results must equal those of a run with no cache,
//! and no node that the edit left unaffected may have run.

use std::collections::BTreeSet;

use pozzolan_sdk::random::{self, Random, RngExt};

use crate::lab::Lab;

/// A study's data lies in this many folders, each of which a node may read.
const FOLDERS: usize = 3;
const NODES: usize = 8;
/// The first nodes are readers, and no edit changes them.
const READERS: usize = 2;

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
    /// It reads the files of one folder, each of which becomes a part of its output.
    Read,
    /// It has a task for each part of its input.
    Derive,
    /// It has a task for each part and for each of two settings.
    Sweep,
    /// It takes its input whole, and passes it on unchanged.
    Step,
}

#[derive(Clone, Copy)]
enum Edit {
    ChangeValue,
    AddFile,
    RemoveFile,
    RespellValue,
    ChangeSetting,
    ChangeInput,
    RebuildPlugin,
    RenameNode,
}

const EDITS: [Edit; 8] = [
    Edit::ChangeValue,
    Edit::AddFile,
    Edit::RemoveFile,
    Edit::RespellValue,
    Edit::ChangeSetting,
    Edit::ChangeInput,
    Edit::RebuildPlugin,
    Edit::RenameNode,
];

/// A random pipeline and its data, from which the test works out what each edit affects.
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
        for i in 0..NODES {
            let mut node = Node { name: format!("n{i}"), source: 0, kind: Kind::Read, number: 1 };
            if i < READERS {
                node.source = random.random_range(0..FOLDERS);
            } else {
                // A sweep doubles the parts of all that follows it, so only the last two nodes may be one.
                let kinds = [Kind::Derive, Kind::Derive, Kind::Step, Kind::Sweep];
                let allowed = if i >= NODES - 2 { kinds.len() } else { kinds.len() - 1 };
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

    /// Writes one data file. `decimals` follows the value, so that its text can change while it does not.
    fn save(&self, folder: usize, file: usize, decimals: &str) {
        let value = self.files[folder][file];
        self.lab.write(&format!("d{folder}/{file}.csv"), format!("x\n{value}{decimals}\n"));
    }

    /// Returns the pipeline's text. It starts with a comment, whose change must never make a node run.
    fn yaml(&self, comment: usize) -> String {
        let nodes: String = self.nodes.iter().map(|node| self.yaml_line(node)).collect();
        let names: Vec<&str> = self.nodes.iter().map(|node| node.name.as_str()).collect();
        format!("# {comment}\nnodes:\n{nodes}outputs: [{}]", names.join(", "))
    }

    fn yaml_line(&self, node: &Node) -> String {
        let Node { name, source, kind, number } = node;
        let input = format!("in: {{ data: {} }}", self.nodes[*source].name);
        let body = match kind {
            Kind::Read => format!("table.read, with: {{ path: 'd{source}/{{file}}.csv' }}"),
            Kind::Derive => {
                format!("table.derive, {input}, with: {{ columns: {{ x: 'floor((x + {number}) / 2)' }} }}")
            }
            Kind::Sweep => {
                format!("table.derive, {input}, matrix: {{ columns: [{{ x: x }}, {{ x: x * {number} }}] }}")
            }
            Kind::Step => format!("test.step, {input}, with: {{ print: '{number}' }}"),
        };
        format!("  {name}: {{ uses: {body} }}\n")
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
        let i = self.random.random_range(READERS..self.nodes.len());
        let file = self.random.random_range(0..self.files[folder].len());
        let value = self.random.random_range(1..6);
        let readers = self.positions(|node| node.kind == Kind::Read && node.source == folder);
        let edited = BTreeSet::from([i]);
        let edit = EDITS[self.random.random_range(0..EDITS.len())];
        let affected = match edit {
            Edit::ChangeValue => {
                self.files[folder][file] = value;
                self.save(folder, file, "");
                self.with_descendants(readers)
            }
            Edit::AddFile => {
                self.files[folder].push(value);
                self.save(folder, self.files[folder].len() - 1, "");
                self.with_descendants(readers)
            }
            Edit::RemoveFile if self.files[folder].len() > 1 => {
                self.files[folder].pop();
                let last = format!("d{folder}/{}.csv", self.files[folder].len());
                std::fs::remove_file(self.lab.path(&last)).unwrap();
                self.with_descendants(readers)
            }
            Edit::RespellValue => {
                // The file changes, but the table that is read from it does not.
                self.save(folder, file, ".00");
                readers
            }
            Edit::ChangeSetting => {
                self.nodes[i].number = value;
                // A step only prints its number, so its output stays the same.
                if self.nodes[i].kind == Kind::Step { edited } else { self.with_descendants(edited) }
            }
            Edit::ChangeInput => {
                self.nodes[i].source = self.random.random_range(0..i);
                self.with_descendants(edited)
            }
            Edit::RebuildPlugin => {
                self.lab.rebuild_plugin();
                self.positions(|node| node.kind == Kind::Step)
            }
            // A folder keeps its last file, so a node is renamed in place of removing that.
            Edit::RenameNode | Edit::RemoveFile => {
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
    // The test would prove little if hardly any edit made a node run.
    assert!(nodes_ran > 50, "{nodes_ran}");
}
