//! What the standard operators tell each other in the metadata of their tables.
//!
//! Each struct is kept as JSON under its `KEY`. It is saved with results, so a field may be added only with a
//! default.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// On a table of designs: which of its columns the search varied, and which it optimised.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Front {
    pub variables: Vec<String>,
    pub maximize: Vec<String>,
    pub minimize: Vec<String>,
    /// The column that tells several fronts of one search apart.
    pub series: Option<String>,
}

/// On a table with derived columns: for each, the columns that its formula read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Derived(pub BTreeMap<String, Vec<String>>);

impl Derived {
    pub const KEY: &str = "pozzolan:derived";

    /// Adds the sources of further columns. One that replaces another inherits what that came from.
    pub fn with<'a>(mut self, sources: impl Iterator<Item = (&'a str, &'a [String])>) -> Self {
        for (name, read) in sources {
            let inherited = self.0.remove(name).filter(|_| read.iter().any(|source| source == name));
            let others = read.iter().filter(|source| *source != name).cloned();
            self.0.insert(name.into(), others.chain(inherited.into_iter().flatten()).collect());
        }
        self
    }

    /// Whether `column` is computed from `source`, by any number of steps.
    pub fn depends(&self, column: &str, source: &str) -> bool {
        let (mut seen, mut open) = (BTreeSet::new(), vec![column]);
        while let Some(name) = open.pop() {
            open.extend(
                self.0.get(name).into_iter().flatten().map(String::as_str).filter(|read| seen.insert(*read)),
            );
        }
        seen.contains(source)
    }
}

impl Front {
    pub const KEY: &str = "pozzolan:front";
}

/// On a table of swings: in words, how each input was lowered, and how it was raised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moves(pub [String; 2]);

impl Moves {
    pub const KEY: &str = "pozzolan:moves";
}

/// On a table of dependence curves: whether they are accumulated local effects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LocalEffects(pub bool);

impl LocalEffects {
    pub const KEY: &str = "pozzolan:local-effects";
}

/// On a field that was measured in images: how it lies on them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Photo {
    /// The length of a pixel, in the field's unit.
    pub scale: f64,
    /// The column and the row at which `x` and `y` are zero.
    pub origin: [f64; 2],
    /// The side of the subsets, in pixels.
    pub subset: usize,
}

impl Photo {
    pub const KEY: &str = "pozzolan:photo";

    /// A pixel's `x` and `y`.
    pub fn place(&self, [column, row]: [f64; 2]) -> [f64; 2] {
        [self.scale * (column - self.origin[0]), self.scale * (self.origin[1] - row)]
    }
}
