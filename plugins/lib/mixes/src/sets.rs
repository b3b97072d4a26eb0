//! Rows are gathered into groups by joining their sets, one pair at a time. This is a union-find forest.

use pozzolan_sdk::Groups;

/// Disjoint sets of members that are numbered from 0.
pub struct Sets {
    /// Each member's parent. The root of a set is its own parent.
    parents: Vec<usize>,
}

impl Sets {
    /// Puts each of that many members in a set of its own.
    pub fn new(members: usize) -> Self {
        Self { parents: (0..members).collect() }
    }

    /// Returns the member that stands for the set of this one.
    pub fn root(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            // Skipping a generation halves the path for the next search.
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    /// Makes two sets one, for which the root of the first then stands.
    pub fn join(&mut self, first: usize, second: usize) {
        let second_root = self.root(second);
        self.parents[second_root] = self.root(first);
    }

    /// Makes one set of the sets of all these members.
    pub fn join_all(&mut self, members: &[usize]) {
        for pair in members.windows(2) {
            self.join(pair[0], pair[1]);
        }
    }

    /// Returns each member's set, numbered from 0 as they first appear.
    pub fn groups(mut self) -> Groups {
        Groups::of((0..self.parents.len()).map(|member| self.root(member)))
    }
}
