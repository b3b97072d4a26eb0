//! A sum of regression trees, which is what both a forest and boosting fit.
//!
//! `predict.rs` has its predictions, and `stored.rs` the form in which it is saved.

use std::sync::Arc;

use super::tree::{Node, Tree};
use crate::{Result, bail};

crate::offers! {
    /// For each output, the trees that predict it from the numbers of [`Encode`](crate::offers::Encode).
    Trees = "trees": () => Vec<Ensemble>;
}

/// A model whose prediction is `base` plus one leaf's value from each tree.
#[derive(Clone, Debug)]
pub struct Ensemble {
    columns: usize,
    base: f64,
    /// They are shared, because a model clones its ensemble to offer it.
    trees: Arc<Vec<Tree>>,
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

    /// The prediction before any tree is added.
    pub fn base(&self) -> f64 {
        self.base
    }

    /// The trees, in the order in which they are added.
    pub fn trees(&self) -> &[Tree] {
        &self.trees
    }
}
