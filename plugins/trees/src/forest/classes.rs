//! A forest of classes grows each tree once, for all classes together. It is then taken apart into a tree of
//! each class's share, so that it is stored and walked like any other.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::{Ensemble, Node, Tree};
use pozzolan_sdk::{ClassSamples, ClassScores, Link, random};

use super::criterion::Gini;
use super::grow;
use super::settings::Forest;
use crate::column_share::columns_to_draw;
use crate::fitted::FittedTrees;
use crate::sorted::SortedColumn;
use crate::target::check_row_count;

pub fn fit(forest: &Forest, samples: &ClassSamples, task: &Task) -> Result<ClassScores<FittedTrees>> {
    check_row_count(samples.classes.len())?;
    let columns = SortedColumn::all(samples.x, task.host)?;
    let columns_per_split =
        forest.column_share.map_or(columns.len().isqrt(), |share| columns_to_draw(share, columns.len()));
    let by_tree = task.host.map(forest.trees, |i| {
        let mut random = random::seeded(random::branch(task.seed, i as u64));
        let times_drawn = forest.draw_rows(samples.classes.len(), &mut random);
        let mut leaves = Vec::new();
        let gini = Gini::new(samples.classes, samples.class_count, &times_drawn, &mut leaves);
        let tree = grow::tree(forest, &columns, columns_per_split, gini, &times_drawn, random);
        let of_class = |class: usize| {
            let share = |counts: &Vec<i64>| counts[class] as f64 / counts.iter().sum::<i64>() as f64;
            with_leaves(&tree, &Vec::from_iter(leaves.iter().map(|leaf| share(leaf) / forest.trees as f64)))
        };
        Ok(Vec::from_iter(samples.scored_classes().map(of_class)))
    })?;

    let mut by_class = vec![Vec::new(); samples.scored_classes().len()];
    for trees in by_tree {
        for (of_class, tree) in by_class.iter_mut().zip(trees) {
            of_class.push(tree);
        }
    }
    let fitted = |trees| Ok(FittedTrees::without_history(Ensemble::new(columns.len(), 0.0, trees)?));
    Ok(ClassScores {
        regressions: by_class.into_iter().map(fitted).collect::<Result<_>>()?,
        link: Link::Shares,
    })
}

/// Copies a tree whose leaves hold positions in `values`, and gives them those values. A branch whose leaves
/// would all be equal becomes one leaf.
fn with_leaves(tree: &Tree, values: &[f64]) -> Tree {
    // Children come after their parent, so going backwards finds them settled.
    let mut even_values: Vec<Option<f64>> = vec![None; tree.nodes().len()];
    for node in (0..even_values.len()).rev() {
        even_values[node] = match tree.node(node) {
            Node::Leaf(position) => Some(values[position as usize]),
            Node::Split { left, .. } => {
                even_values[left].filter(|_| even_values[left] == even_values[left + 1])
            }
        };
    }
    let mut copy = Tree::default();
    let mut waiting = vec![(0, 0)];
    while let Some((node, copied)) = waiting.pop() {
        if let Some(value) = even_values[node] {
            copy.set(copied, value);
        } else if let Node::Split { column, threshold, left } = tree.node(node) {
            let copied_left = copy.split(copied, column, threshold);
            waiting.extend([(left + 1, copied_left + 1), (left, copied_left)]);
        }
    }
    copy
}
