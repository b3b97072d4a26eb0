//! Predicts a batch of rows with an ensemble of trees.
//!
//! One row's walk is a chain of loads that wait on each other, with turns that no processor can guess. So
//! several rows walk each tree side by side, and choose their turns by arithmetic.

#![allow(unsafe_code)]

use super::ensemble::Ensemble;
use super::tree::{Step, Tree};
use crate::{Host, Matrix, Result, bail};

// These three were chosen by trial. They change the speed, and never a result.

/// How many rows walk side by side. Fewer leave the processor waiting, and more do not fit in its registers.
const LANES: usize = 8;
/// How many rows pass through a tree while it is in the cache. Many more would push each other out of it.
const BLOCK: usize = 512;
/// Nearly every walk goes this deep, so looking for an early end does not pay before then.
const SHALLOW: usize = 6;

/// One column's numbers for the rows that walk together.
type Lanes = [f64; LANES];

impl Ensemble {
    /// The prediction for each row. The trees are added in their order, whatever the threads are.
    pub fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        if x.columns() != self.columns() {
            bail!("the trees take {} columns, not {}", self.columns(), x.columns());
        }
        let blocks = host.map(x.rows().div_ceil(BLOCK), |block| {
            let first_row = block * BLOCK;
            Ok(self.predict_block(x, first_row, BLOCK.min(x.rows() - first_row)))
        })?;
        Ok(blocks.concat())
    }

    fn predict_block(&self, x: &Matrix, first_row: usize, rows: usize) -> Vec<f64> {
        // The rows are laid out in groups that walk together, each with its columns one after the other.
        // A leaf reads an extra first column, whose NaN is above nothing, and so the walk stays there.
        let groups = rows.div_ceil(LANES);
        let width = self.columns() + 1;
        let mut columns = vec![[f64::NAN; LANES]; groups * width];
        for row in 0..rows {
            let columns_of_group = &mut columns[row / LANES * width + 1..];
            for (lanes, &number) in columns_of_group.iter_mut().zip(x.row(first_row + row)) {
                lanes[row % LANES] = number;
            }
        }
        let mut sums = vec![[self.base(); LANES]; groups];
        for tree in self.trees() {
            for (sums, columns) in sums.iter_mut().zip(columns.chunks_exact(width)) {
                // SAFETY: `Ensemble::new` has checked every split against the number of columns.
                unsafe { add_leaves(tree, columns, sums) };
            }
        }
        sums.as_flattened()[..rows].to_vec()
    }
}

/// Walks one group of rows through a tree, and adds to each row's sum the value of the leaf that it reaches.
///
/// Checks of the bounds would push the lanes out of the registers, and double the time.
///
/// # Safety
/// `columns` must start with one of NaN, and then have every column that the tree splits on.
#[inline]
unsafe fn add_leaves(tree: &Tree, columns: &[Lanes], sums: &mut Lanes) {
    let steps = tree.steps.as_slice();
    let next = |step: &Step, lane: usize| {
        // SAFETY: the caller vouches for the tree's columns.
        let number = unsafe { columns.get_unchecked(step.column as usize) }[lane];
        // SAFETY: a split links to two steps that `Tree::split` has added. A leaf links to itself, and its
        // column's NaN adds nothing to that.
        unsafe { steps.get_unchecked(step.left as usize + usize::from(number > step.number)) }
    };
    let mut reached = [&steps[0]; LANES];
    for depth in 0..tree.depth() {
        reached = std::array::from_fn(|lane| next(reached[lane], lane));
        // A leaf's column is 0, so this finds with one branch whether every row is at a leaf.
        if depth >= SHALLOW && reached.iter().fold(0, |bits, step| bits | step.column) == 0 {
            break;
        }
    }
    for (sum, leaf) in sums.iter_mut().zip(reached) {
        *sum += leaf.number;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{self, RngExt};
    use crate::trees::Node;

    #[test]
    fn a_batch_equals_one_walk_at_a_time() {
        let mut random = random::seeded(1);
        let grow = |splits: usize| {
            let mut tree = Tree::default();
            for _ in 0..splits {
                let node = random.random_range(0..tree.nodes().len());
                if let Node::Leaf(_) = tree.node(node) {
                    let left = tree.split(node, random.random_range(0..3), random.random_range(0..5).into());
                    tree.set(left, random.random());
                    tree.set(left + 1, random.random());
                }
            }
            tree
        };
        let ensemble = Ensemble::new(3, 0.5, [0, 1, 9, 2000].map(grow).into()).unwrap();
        assert!(ensemble.trees()[3].depth() > SHALLOW + 2);
        for rows in [0, 1, 13, BLOCK + 3] {
            let x = Matrix::from_fn(rows, 3, |_, _| random.random_range(0..6).into());
            let walk = |row| ensemble.trees().iter().fold(0.5, |sum, tree| sum + tree.value(row));
            assert_eq!(
                ensemble.predict(&x, Host::NONE).unwrap(),
                x.iter_rows().map(walk).collect::<Vec<_>>()
            );
        }
        assert!(ensemble.predict(&Matrix::new(1, 2, vec![0.0; 2]), Host::NONE).is_err());
    }
}
