//! An ensemble as it is saved, and as it crosses between plugins.
//!
//! One table holds every node: tree after tree, each split followed by its left and then its right branch.
//! That order implies the links, so no damage can make one that loops or leads outside.

use std::sync::Arc;

use crate::arrow_array::cast::AsArray;
use crate::arrow_array::types::{Float64Type, Int32Type};
use crate::arrow_array::{ArrayRef, ArrowPrimitiveType, Int32Array};
use crate::{Error, Result, Table, bail};
use serde::{Deserialize, Serialize};

use crate::trees::{Ensemble, MOST_DEPTH, Node, Tree};

const VERSION: u32 = 1;
/// What a leaf has in place of a column.
const LEAF: i32 = -1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    version: u32,
    columns: usize,
    base: f64,
    trees: usize,
    /// `column`, counted from 0, and `number`, which is a split's threshold or a leaf's value.
    nodes: Table,
}

impl From<Ensemble> for Stored {
    fn from(Ensemble { columns: width, base, trees }: Ensemble) -> Self {
        let count = trees.iter().map(|tree| tree.nodes().len()).sum();
        let (mut columns, mut numbers) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut waiting = Vec::new();
        for tree in trees.iter() {
            waiting.push(0);
            while let Some(index) = waiting.pop() {
                let (column, number) = match tree.node(index) {
                    Node::Leaf(value) => (LEAF, value),
                    Node::Split { column, threshold, left } => {
                        waiting.extend([left + 1, left]);
                        (column as i32, threshold)
                    }
                };
                columns.push(column);
                numbers.push(number);
            }
        }
        let columns: ArrayRef = Arc::new(Int32Array::from(columns));
        let nodes = Table::new(count).with("column", columns).with("number", numbers);
        Self { version: VERSION, columns: width, base, trees: trees.len(), nodes }
    }
}

impl TryFrom<Stored> for Ensemble {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        if stored.version != VERSION {
            bail!("the trees have version {} of their format, and only {VERSION} is known", stored.version);
        }
        let columns = values::<Int32Type>(&stored.nodes, "column")?;
        let mut nodes = columns.iter().zip(values::<Float64Type>(&stored.nodes, "number")?);
        let (mut trees, mut waiting) = (Vec::new(), Vec::new());
        while nodes.len() > 0 {
            let mut tree = Tree::default();
            waiting.push(0);
            while let Some(index) = waiting.pop() {
                match nodes.next() {
                    None => bail!("the last tree is cut short"),
                    Some((&LEAF, &value)) => tree.set(index, value),
                    Some((&column, _)) if column < 0 => bail!("a tree splits on column {column}"),
                    Some(_) if tree.depth_of(index) == MOST_DEPTH => {
                        bail!("a tree is over {MOST_DEPTH} deep")
                    }
                    Some((&column, &threshold)) => {
                        let left = tree.split(index, column as usize, threshold);
                        waiting.extend([left + 1, left]);
                    }
                }
            }
            trees.push(tree);
        }
        if trees.len() != stored.trees {
            bail!("there are {} trees, where {} were saved", trees.len(), stored.trees);
        }
        Self::new(stored.columns, stored.base, trees)
    }
}

fn values<'a, T: ArrowPrimitiveType>(nodes: &'a Table, name: &str) -> Result<&'a [T::Native]> {
    let array = nodes.array(name)?;
    match array.as_primitive_opt::<T>() {
        Some(values) if array.null_count() == 0 => Ok(values.values()),
        _ => bail!("the trees' `{name}` is not a full column of {}", T::DATA_TYPE),
    }
}

#[cfg(test)]
mod tests {
    use crate::wire::Packed;
    use crate::{Host, Matrix};

    use super::*;

    fn stored(trees: usize, nodes: &[(i32, f64)]) -> Stored {
        let (columns, numbers): (Vec<i32>, Vec<f64>) = nodes.iter().copied().unzip();
        let columns: ArrayRef = Arc::new(Int32Array::from(columns));
        let nodes = Table::new(nodes.len()).with("column", columns).with("number", numbers);
        Stored { version: 1, columns: 2, base: 100.0, trees, nodes }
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
            (Stored { version: 2, ..stored(1, &[leaf]) }, "version 2"),
            (Stored { nodes: Table::new(1), ..stored(1, &[leaf]) }, "no column"),
            (Stored { nodes: Table::new(1).with("column", vec!["a"]), ..stored(1, &[leaf]) }, "Int32"),
        ];
        for (stored, reason) in damaged {
            let error = Ensemble::try_from(stored).unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }
}
