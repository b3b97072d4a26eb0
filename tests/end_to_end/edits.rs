//! For random graphs and random edits, the incremental result is the cold one, and nothing unaffected runs.

use std::collections::BTreeSet;

use pozzolan_sdk::random::{self, Random, RngExt};

use crate::lab::Lab;

const FOLDERS: usize = 3;

struct Node {
    name: String,
    /// A folder for a reader, and an earlier node for the others.
    source: usize,
    kind: Kind,
    /// Stands in a setting.
    number: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    /// Goes part by part.
    Derive,
    /// The same, with a task for each of two settings.
    Sweep,
    /// Takes its input whole.
    Step,
}

struct Study {
    lab: Lab,
    nodes: Vec<Node>,
    /// The value in each file of each folder.
    files: [Vec<u32>; FOLDERS],
    random: Random,
}

impl Study {
    fn new(seed: u64) -> Self {
        let mut random = random::seeded(seed);
        let node = |i: usize| {
            let kinds = [Kind::Derive, Kind::Derive, Kind::Step, Kind::Sweep];
            let kind =
                if i < 2 { Kind::Read } else { kinds[random.random_range(0..if i > 5 { 4 } else { 3 })] };
            Node {
                name: format!("n{i}"),
                source: random.random_range(0..if i < 2 { FOLDERS } else { i }),
                kind,
                number: 1,
            }
        };
        let nodes = (0..8).map(node).collect();
        let study = Self {
            lab: Lab::empty().with_plugin(),
            nodes,
            files: [vec![1], vec![2, 3], vec![4, 5, 6]],
            random,
        };
        (0..FOLDERS).for_each(|folder| (0..=folder).for_each(|file| study.save(folder, file, "")));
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

    /// Makes one edit, and returns the nodes that may run for it.
    fn edit(&mut self) -> BTreeSet<String> {
        let (folder, i) =
            (self.random.random_range(0..FOLDERS), self.random.random_range(2..self.nodes.len()));
        let (file, value) =
            (self.random.random_range(0..self.files[folder].len()), self.random.random_range(1..6));
        let those =
            |nodes: &[Node], test: &dyn Fn(&Node) -> bool| nodes.iter().map(test).collect::<Vec<bool>>();
        let readers = those(&self.nodes, &|node| node.kind == Kind::Read && node.source == folder);
        let only = (0..self.nodes.len()).map(|other| other == i).collect();
        let (mut affected, spreads) = match self.random.random_range(0..8) {
            0 => {
                self.files[folder][file] = value;
                self.save(folder, file, "");
                (readers, true)
            }
            1 => {
                self.files[folder].push(value);
                self.save(folder, self.files[folder].len() - 1, "");
                (readers, true)
            }
            2 if self.files[folder].len() > 1 => {
                self.files[folder].pop();
                std::fs::remove_file(self.lab.path(&format!("d{folder}/{}.csv", self.files[folder].len())))
                    .unwrap();
                (readers, true)
            }
            3 => {
                self.save(folder, file, ".00");
                (readers, false)
            }
            4 => {
                self.nodes[i].number = value;
                (only, self.nodes[i].kind != Kind::Step)
            }
            5 => {
                self.nodes[i].source = self.random.random_range(0..i);
                (only, true)
            }
            6 => {
                self.lab.rebuild_plugin();
                (those(&self.nodes, &|node| node.kind == Kind::Step), false)
            }
            _ => {
                self.nodes[i].name += "x";
                (vec![false; self.nodes.len()], false)
            }
        };
        for (i, node) in self.nodes.iter().enumerate().filter(|(_, node)| spreads && node.kind != Kind::Read)
        {
            affected[i] |= affected[node.source];
        }
        self.nodes
            .iter()
            .zip(affected)
            .filter(|(_, affected)| *affected)
            .map(|(node, _)| node.name.clone())
            .collect()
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
