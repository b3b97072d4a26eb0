//! What operators tell each other, and the report, about a whole table. For one column, see
//! [`ColumnRole`](crate::ColumnRole).

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A value that is kept as JSON in a table's metadata. Anyone may define one.
///
/// It is saved with results, so a field may be added only with a default.
pub trait Annotation: Serialize + DeserializeOwned {
    /// Its key in the metadata. Start it with your plugin's name and a colon.
    const KEY: &str;
}

/// On a stack of results: the columns that the host has added to tell those of a list or a matrix apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices(pub Vec<String>);

impl Annotation for Choices {
    const KEY: &str = "pozzolan:choices";
}

/// On a wide table: the columns that a summary shows, after those that tell stacked results apart.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Headline {
    /// The names of the columns. Those that the table lacks are passed over.
    pub columns: Vec<String>,
    /// The column in which the best row has the least value.
    #[serde(default)]
    pub least: Option<String>,
}

impl Annotation for Headline {
    const KEY: &str = "pozzolan:headline";
}

/// On a table of designs: which of its columns the search varied, and which it optimised.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Front {
    /// The columns that the search varied.
    pub variables: Vec<String>,
    /// The objectives that should be high.
    pub maximize: Vec<String>,
    /// The objectives that should be low.
    pub minimize: Vec<String>,
    /// The column that tells several fronts of one search apart.
    pub series: Option<String>,
}

impl Annotation for Front {
    const KEY: &str = "pozzolan:front";
}

/// On a table with derived columns: for each, the columns that its formula read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Derived(pub BTreeMap<String, Vec<String>>);

impl Annotation for Derived {
    const KEY: &str = "pozzolan:derived";
}

impl Derived {
    /// Adds the sources of further columns. One that replaces another inherits what that came from.
    pub fn with<'a>(mut self, sources: impl Iterator<Item = (&'a str, &'a [String])>) -> Self {
        for (name, read) in sources {
            self.record(name, read);
        }
        self
    }

    #[inline(never)]
    fn record(&mut self, name: &str, read: &[String]) {
        let replaced_sources = self.0.remove(name).unwrap_or_default();
        let mut sources: Vec<String> = read.iter().filter(|source| *source != name).cloned().collect();
        if read.iter().any(|source| source == name) {
            sources.extend(replaced_sources);
        }
        self.0.insert(name.into(), sources);
    }

    /// Whether `column` is computed from `source`, by any number of steps.
    pub fn depends(&self, column: &str, source: &str) -> bool {
        let mut reached = BTreeSet::new();
        let mut to_follow = vec![column];
        while let Some(name) = to_follow.pop() {
            let Some(sources) = self.0.get(name) else { continue };
            for read in sources {
                if reached.insert(read.as_str()) {
                    to_follow.push(read);
                }
            }
        }
        reached.contains(source)
    }
}

/// On the features that a learner is fitted on: the laws that its predictions should obey. For each target,
/// it lists the features in which that has a [`Trend`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trends(pub BTreeMap<String, BTreeMap<String, Trend>>);

impl Annotation for Trends {
    const KEY: &str = "pozzolan:trends";
}

impl Trends {
    /// The trend of a target in one feature, if it has any.
    pub fn of(&self, target: &str, feature: &str) -> Option<Trend> {
        self.0.get(target)?.get(feature).copied()
    }
}

/// How a target answers when one feature grows, and the others stay as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// It never falls.
    Rising,
    /// It never rises.
    Falling,
}

impl Trend {
    /// 1 for a rising trend, and -1 for a falling one.
    pub fn sign(self) -> f64 {
        match self {
            Self::Rising => 1.0,
            Self::Falling => -1.0,
        }
    }
}

/// On a table of swings: in words, how each input was lowered, and how it was raised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moves(pub [String; 2]);

impl Annotation for Moves {
    const KEY: &str = "pozzolan:moves";
}

/// On a table of dependence curves: whether they are accumulated local effects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LocalEffects(pub bool);

impl Annotation for LocalEffects {
    const KEY: &str = "pozzolan:local-effects";
}
