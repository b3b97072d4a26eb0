//! Sets of rows that are joined one pair at a time.

use pozzolan_sdk::Groups;

/// A union-find forest.
pub struct Sets {
    parents: Vec<usize>,
}

impl Sets {
    /// Each of that many members in a set of its own.
    pub fn new(members: usize) -> Self {
        Self { parents: (0..members).collect() }
    }

    /// The member that stands for the set of this one.
    pub fn root(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    /// Makes two sets one, for which the root of the first then stands.
    pub fn join(&mut self, first: usize, second: usize) {
        let root = self.root(second);
        self.parents[root] = self.root(first);
    }

    pub fn join_all(&mut self, members: &[usize]) {
        for pair in members.windows(2) {
            self.join(pair[0], pair[1]);
        }
    }

    /// Each member's set, numbered from 0 as they first appear.
    pub fn groups(mut self) -> Groups {
        Groups::of((0..self.parents.len()).map(|member| self.root(member)))
    }
}
