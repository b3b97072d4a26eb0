//! One binary regression tree, laid out for walking without branches.

/// No leaf lies deeper, so code may recurse over a tree, and keep a path's splits in the bits of a `u64`.
pub const MOST_DEPTH: usize = 64;

/// One node of a [`Tree`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    /// A row that arrives here gets this value.
    Leaf(f64),
    /// A row whose number is above the threshold goes to node `left + 1`, and any other to node `left`.
    Split {
        /// The column that the row's number is taken from.
        column: usize,
        /// The greatest number that goes left.
        threshold: f64,
        /// The index of the left child.
        left: usize,
    },
}

/// A node as it is walked. A leaf is a step that leads to itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// The threshold, or a leaf's value.
    pub number: f64,
    /// The column counted from 1, or 0 for a leaf.
    pub column: u32,
    /// The index of the left child, or of a leaf itself.
    pub left: u32,
}

impl Step {
    /// A leaf whose value is 0, for the place `index` in its tree.
    fn leaf(index: usize) -> Self {
        Self { number: 0.0, column: 0, left: narrow(index) }
    }
}

/// Indices have 32 bits, so that a step fits in 16 bytes.
fn narrow(index: usize) -> u32 {
    u32::try_from(index).expect("an index of 32 bits")
}

/// A tree whose root is node 0. It grows by splitting its leaves.
#[derive(Clone, Debug)]
pub struct Tree {
    pub(super) steps: Vec<Step>,
    /// The number of splits above each node.
    depths: Vec<u8>,
    /// The greatest of the depths.
    depth: u8,
}

impl Default for Tree {
    /// One leaf, whose value is 0.
    fn default() -> Self {
        Self { steps: vec![Step::leaf(0)], depths: vec![0], depth: 0 }
    }
}

impl Tree {
    /// Turns a leaf into a split with two new leaves. Returns the left one, which the right one follows.
    ///
    /// # Panics
    /// If the node is no leaf or lies at [`MOST_DEPTH`], or if the column or the node count passes 32 bits.
    pub fn split(&mut self, leaf: usize, column: usize, threshold: f64) -> usize {
        assert!(self.steps[leaf].column == 0 && self.depth_of(leaf) < MOST_DEPTH, "a leaf that may split");
        let left = self.steps.len();
        let depth = self.depths[leaf] + 1;
        self.steps[leaf] = Step { number: threshold, column: narrow(column + 1), left: narrow(left) };
        self.steps.extend([Step::leaf(left), Step::leaf(left + 1)]);
        self.depths.extend([depth; 2]);
        self.depth = self.depth.max(depth);
        left
    }

    /// Gives a leaf its value.
    ///
    /// # Panics
    /// If the node is no leaf.
    pub fn set(&mut self, leaf: usize, value: f64) {
        assert_eq!(self.steps[leaf].column, 0, "a leaf");
        self.steps[leaf].number = value;
    }

    /// The node with that index.
    #[inline]
    pub fn node(&self, index: usize) -> Node {
        let Step { number, column, left } = self.steps[index];
        match column.checked_sub(1) {
            Some(column) => Node::Split { column: column as usize, threshold: number, left: left as usize },
            None => Node::Leaf(number),
        }
    }

    /// All the nodes, in the order of their indices.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node> {
        (0..self.steps.len()).map(|index| self.node(index))
    }

    /// The number of splits above the deepest leaf.
    pub fn depth(&self) -> usize {
        self.depth.into()
    }

    /// The number of splits above a node.
    pub fn depth_of(&self, index: usize) -> usize {
        self.depths[index].into()
    }

    /// The value of the leaf that one row reaches.
    pub fn value(&self, row: &[f64]) -> f64 {
        let mut index = 0;
        loop {
            match self.node(index) {
                Node::Leaf(value) => return value,
                Node::Split { column, threshold, left } => {
                    index = left + usize::from(row[column] > threshold)
                }
            }
        }
    }
}
