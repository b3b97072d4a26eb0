//! Predicting a batch of rows.
//!
//! One row's walk is a chain of loads that wait on each other, with turns that no processor can guess. So
//! several rows walk each tree side by side, and choose their turns by arithmetic.

#![allow(unsafe_code)]

use crate::{Host, Matrix, Result, bail};

use crate::trees::tree::Step;
use crate::trees::{Ensemble, Tree};

const LANES: usize = 8;
/// The rows that pass through a tree while it is in the cache.
const BLOCK: usize = 512;
/// Nearly every walk in a tree this shallow goes the whole way, so looking for an early end does not pay.
const SHALLOW: usize = 6;

/// One column's numbers for the rows that walk together.
type Lanes = [f64; LANES];

impl Ensemble {
    /// The prediction for each row. The trees are added in their order, whatever the threads are.
    pub fn predict(&self, x: &Matrix, host: Host) -> Result<Vec<f64>> {
        if x.columns() != self.columns {
            bail!("the trees take {} columns, not {}", self.columns, x.columns());
        }
        let block = |i: usize| Ok(self.block(x, i * BLOCK, BLOCK.min(x.rows() - i * BLOCK)));
        Ok(host.map(x.rows().div_ceil(BLOCK), block)?.concat())
    }

    fn block(&self, x: &Matrix, first: usize, rows: usize) -> Vec<f64> {
        // A leaf reads the extra first column, whose NaN is above nothing, and so the walk stays there.
        let (groups, width) = (rows.div_ceil(LANES), self.columns + 1);
        let mut columns = vec![[f64::NAN; LANES]; groups * width];
        for row in 0..rows {
            for (lanes, &number) in columns[row / LANES * width + 1..].iter_mut().zip(x.row(first + row)) {
                lanes[row % LANES] = number;
            }
        }
        let mut sums = vec![[self.base; LANES]; groups];
        for tree in self.trees() {
            for (sums, columns) in sums.iter_mut().zip(columns.chunks_exact(width)) {
                // SAFETY: `Ensemble::new` has checked every split against `self.columns`.
                unsafe { add_leaves(tree, columns, sums) };
            }
        }
        sums.as_flattened()[..rows].to_vec()
    }
}

/// The kernel. Checks of the bounds would push the lanes out of the registers, and double its time.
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
    let mut at = [&steps[0]; LANES];
    for depth in 0..tree.depth() {
        at = std::array::from_fn(|lane| next(at[lane], lane));
        if depth >= SHALLOW && at.iter().fold(0, |any, step| any | step.column) == 0 {
            break;
        }
    }
    sums.iter_mut().zip(at).for_each(|(sum, leaf)| *sum += leaf.number);
}

#[cfg(test)]
mod tests {
    use crate::random::{self, RngExt};

    use super::*;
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
