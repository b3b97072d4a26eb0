//! An ensemble as it is saved, and as it crosses between plugins.
//!
//! One table holds every node: tree after tree, each split followed by its left and then its right branch.
//! That order implies the links, so no damage can make one that loops or leads outside.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, Int32Array};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::ensemble::Ensemble;
use super::tree::{MOST_DEPTH, Node, Tree};
use crate::{Result, Table, bail};

const VERSION: u32 = 1;
/// What a leaf has in place of a column.
const LEAF: i32 = -1;

#[derive(Serialize, Deserialize)]
struct StoredEnsemble {
    version: u32,
    columns: usize,
    base: f64,
    /// The number of trees, by which a table that has lost whole trees is found out.
    trees: usize,
    /// It has `column`, counted from 0, and `number`, which is a split's threshold or a leaf's value.
    nodes: Table,
}

impl Serialize for Ensemble {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        StoredEnsemble::new(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Ensemble {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredEnsemble::deserialize(deserializer)?.read().map_err(de::Error::custom)
    }
}

impl StoredEnsemble {
    #[inline(never)]
    fn new(ensemble: &Ensemble) -> Self {
        let trees = ensemble.trees();
        let node_count = trees.iter().map(|tree| tree.nodes().len()).sum();
        let mut columns = Vec::with_capacity(node_count);
        let mut numbers = Vec::with_capacity(node_count);
        let mut unwritten = Vec::new();
        for tree in trees {
            unwritten.push(0);
            while let Some(index) = unwritten.pop() {
                match tree.node(index) {
                    Node::Leaf(value) => {
                        columns.push(LEAF);
                        numbers.push(value);
                    }
                    Node::Split { column, threshold, left } => {
                        columns.push(column as i32);
                        numbers.push(threshold);
                        unwritten.extend([left + 1, left]);
                    }
                }
            }
        }
        let columns: ArrayRef = Arc::new(Int32Array::from(columns));
        let nodes = Table::new(node_count).with("column", columns).with("number", numbers);
        Self {
            version: VERSION,
            columns: ensemble.columns(),
            base: ensemble.base(),
            trees: trees.len(),
            nodes,
        }
    }

    #[inline(never)]
    fn read(&self) -> Result<Ensemble> {
        if self.version != VERSION {
            bail!("the trees have version {} of their format, and only {VERSION} is known", self.version);
        }
        let columns = full_column::<Int32Type>(&self.nodes, "column")?;
        let numbers = full_column::<Float64Type>(&self.nodes, "number")?;
        let mut nodes = columns.iter().copied().zip(numbers.iter().copied());
        let mut trees = Vec::new();
        while nodes.len() > 0 {
            trees.push(read_tree(&mut nodes)?);
        }
        if trees.len() != self.trees {
            bail!("there are {} trees, where {} were saved", trees.len(), self.trees);
        }
        Ensemble::new(self.columns, self.base, trees)
    }
}

/// Takes the nodes of one tree from `nodes`, each as its column and its number.
fn read_tree(nodes: &mut impl Iterator<Item = (i32, f64)>) -> Result<Tree> {
    let mut tree = Tree::default();
    let mut unread = vec![0];
    while let Some(index) = unread.pop() {
        let Some((column, number)) = nodes.next() else { bail!("the last tree is cut short") };
        if column == LEAF {
            tree.set(index, number);
            continue;
        }
        if column < 0 {
            bail!("a tree splits on column {column}");
        }
        if tree.depth_of(index) == MOST_DEPTH {
            bail!("a tree is over {MOST_DEPTH} deep");
        }
        let left = tree.split(index, column as usize, number);
        unread.extend([left + 1, left]);
    }
    Ok(tree)
}

/// The values of a column that must have the type `T`, and no gaps.
fn full_column<'a, T: ArrowPrimitiveType>(nodes: &'a Table, name: &str) -> Result<&'a [T::Native]> {
    let array = nodes.array(name)?;
    match array.as_primitive_opt::<T>() {
        Some(values) if array.null_count() == 0 => Ok(values.values()),
        _ => bail!("the trees' `{name}` is not a full column of {}", T::DATA_TYPE),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::Packed;
    use crate::{Host, Matrix};

    fn stored(trees: usize, nodes: &[(i32, f64)]) -> StoredEnsemble {
        let (columns, numbers): (Vec<i32>, Vec<f64>) = nodes.iter().copied().unzip();
        let columns: ArrayRef = Arc::new(Int32Array::from(columns));
        let nodes = Table::new(nodes.len()).with("column", columns).with("number", numbers);
        StoredEnsemble { version: 1, columns: 2, base: 100.0, trees, nodes }
    }

    #[test]
    fn version_one_keeps_its_meaning_and_is_written_as_it_is_read() {
        let nodes = [(0, 0.5), (1, 2.0), (LEAF, 1.0), (LEAF, 2.0), (LEAF, 3.0), (LEAF, 10.0)];
        let saved = Packed::new(&stored(2, &nodes)).unwrap();
        let ensemble: Ensemble = saved.unpack().unwrap();
        let x = Matrix::new(3, 2, vec![0.5, 2.0, 0.0, 2.1, 0.6, 0.0]);
        assert_eq!(ensemble.predict(&x, Host::NONE).unwrap(), [111.0, 112.0, 113.0]);
        assert_eq!(Packed::new(&ensemble).unwrap(), saved);
    }

    #[test]
    fn damage_is_refused() {
        let leaf = (LEAF, 1.0);
        let damaged = [
            (stored(1, &[(0, 0.5), leaf]), "cut short"),
            (stored(1, &[(2, 0.5), leaf, leaf]), "column 3 of 2"),
            (stored(1, &[(i32::MAX, 0.5), leaf, leaf]), "of 2"),
            (stored(1, &[(-7, 0.5), leaf, leaf]), "column -7"),
            (stored(1, &[(0, f64::NAN), leaf, leaf]), "not a full column"),
            (stored(1, &[(0, 0.5); 1000]), "deep"),
            (stored(usize::MAX, &[leaf]), "were saved"),
            (StoredEnsemble { version: 2, ..stored(1, &[leaf]) }, "version 2"),
            (StoredEnsemble { nodes: Table::new(1), ..stored(1, &[leaf]) }, "no column"),
            (
                StoredEnsemble { nodes: Table::new(1).with("column", vec!["a"]), ..stored(1, &[leaf]) },
                "Int32",
            ),
        ];
        for (stored, reason) in damaged {
            let error = stored.read().unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }
}
