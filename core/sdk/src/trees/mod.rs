//! Sums of regression trees: what the tree learners fit, and what explainers may look into.
//!
//! How trees are grown is left to the learners.

mod predict;
mod stored;
mod tree;

use crate::{Result, bail, offers};
use serde::{Deserialize, Serialize};

pub use tree::{MOST_DEPTH, Node, Tree};

offers! {
    /// For each output, the trees that predict it from the numbers of [`offers::Encode`].
    Trees = "trees": () => Vec<Ensemble>;
}

/// A model whose prediction is `base` plus one leaf's value from each tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "stored::Stored", into = "stored::Stored")]
pub struct Ensemble {
    columns: usize,
    base: f64,
    /// Shared, because serialising and offering both clone the ensemble.
    trees: std::sync::Arc<Vec<Tree>>,
}

impl Ensemble {
    /// Fails unless every number is finite, and every split is on one of the `columns`.
    pub fn new(columns: usize, base: f64, trees: Vec<Tree>) -> Result<Self> {
        if !base.is_finite() {
            bail!("the trees start from {base}");
        }
        for node in trees.iter().flat_map(Tree::nodes) {
            match node {
                Node::Split { column, .. } if column >= columns => {
                    bail!("a tree splits on column {} of {columns}", column + 1)
                }
                Node::Split { threshold: number, .. } | Node::Leaf(number) if !number.is_finite() => {
                    bail!("a tree holds the number {number}")
                }
                _ => {}
            }
        }
        Ok(Self { columns, base, trees: trees.into() })
    }

    /// How many numbers each row has.
    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn base(&self) -> f64 {
        self.base
    }

    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }
}
