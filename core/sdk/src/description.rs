//! What a plugin says of itself: its operators, with their ports, settings and documentation.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::TargetKind;
use crate::action::Action;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PluginDescription {
    pub name: String,
    #[serde(default)]
    pub version: String,
    pub operators: Vec<Description>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub role: Role,
    /// Markdown, whose first paragraph is the summary.
    #[serde(default)]
    pub documentation: String,
    #[serde(default)]
    pub inputs: Vec<Port>,
    /// Ignored for a learner or an optimizer, whose one output is its recipe.
    #[serde(default)]
    pub outputs: Vec<Port>,
    /// The JSON Schema of the settings, without `$ref`.
    #[serde(default)]
    pub settings: serde_json::Value,
    /// A node in YAML.
    #[serde(default)]
    pub example: String,
    #[serde(default)]
    pub citations: Vec<String>,
    /// What the report's methods call a learner or an optimizer, as in `a forest[ of depth {depth}]`. `{NAME}` stands
    /// for a setting, or for the nodes on a port. A part in square brackets is left out if one of its own is empty, or
    /// if it has a `{NAME=VALUE}` that does not hold. With marks such as `{@Breiman}`, only those authors are cited.
    #[serde(default)]
    pub phrase: String,
    /// Its tasks take less time than a cluster's queue would, so they stay on the user's machine.
    #[serde(default)]
    pub quick: bool,
    /// It runs code that its settings name, or that its models hold. The host lets it only where the user has agreed.
    #[serde(default)]
    pub runs_code: bool,
    /// The kinds of target that a learner takes. One that does not say takes numbers.
    #[serde(default = "only_numbers")]
    pub targets: Vec<TargetKind>,
    /// What the page and the commands may do with it.
    #[serde(default)]
    pub actions: Vec<Action>,
}

fn only_numbers() -> Vec<TargetKind> {
    vec![TargetKind::Number]
}

/// Which of the plugin's functions serves an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Operator,
    Learner,
    Optimizer,
}

/// The kinds of value that pass between nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Table,
    Learner,
    Optimizer,
    Model,
}

impl Kind {
    /// The name with its article.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Table => "a table",
            Self::Learner => "a learner",
            Self::Optimizer => "an optimizer",
            Self::Model => "a model",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.noun().split_once(' ').map_or("", |(_, name)| name))
    }
}

/// What an output means to a reader. The report goes by this, never by an operator's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tag {
    /// How well models predict. It is printed at the end of a run.
    Scores,
    /// A table whose column `svg` holds a picture in each row. It may also have a `caption`, and the bytes of its
    /// `png` and `pdf`.
    Figure,
    /// A table with a JPEG `picture` in each row, its `thumbnail` and its `caption`, which starts with its name and a colon.
    Gallery,
    /// The numbers behind a figure. They are saved as CSV alone.
    Plotted,
    /// The best designs that a search found.
    Front,
    /// The rows that were left out.
    Dropped,
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Port {
    pub name: Cow<'static, str>,
    pub kind: Kind,
    #[serde(default)]
    pub documentation: Cow<'static, str>,
    #[serde(default)]
    pub optional: bool,
    /// The operator that stands on an input which is left unconnected.
    #[serde(default)]
    pub default: Option<Cow<'static, str>>,
    #[serde(default)]
    pub many: bool,
    #[serde(default)]
    pub by_part: bool,
    #[serde(default)]
    pub gathers: bool,
    #[serde(default)]
    pub labelled: bool,
    #[serde(default)]
    pub traced: bool,
    #[serde(default)]
    pub tag: Option<Tag>,
}

impl Port {
    pub const fn new(name: &'static str, kind: Kind, documentation: &'static str) -> Self {
        Self {
            name: Cow::Borrowed(name),
            kind,
            documentation: Cow::Borrowed(documentation),
            optional: false,
            default: None,
            many: false,
            by_part: false,
            gathers: false,
            labelled: false,
            traced: false,
            tag: None,
        }
    }

    pub const fn table(name: &'static str, documentation: &'static str) -> Self {
        Self::new(name, Kind::Table, documentation)
    }

    pub const fn learner(name: &'static str, documentation: &'static str) -> Self {
        Self::new(name, Kind::Learner, documentation)
    }

    pub const fn optimizer(name: &'static str, documentation: &'static str) -> Self {
        Self::new(name, Kind::Optimizer, documentation)
    }

    pub const fn model(name: &'static str, documentation: &'static str) -> Self {
        Self::new(name, Kind::Model, documentation)
    }

    /// The input may be left unconnected.
    pub const fn optional(mut self) -> Self {
        self.optional = true;
        self
    }

    /// Left unconnected, the input gets this operator with its defaults.
    pub const fn or(mut self, operator: &'static str) -> Self {
        // A constant function cannot drop the old value, which is `None`.
        std::mem::forget(self.default.replace(Cow::Borrowed(operator)));
        self
    }

    /// The input takes a whole list in one task. On any other input, a list makes a task for each value.
    pub const fn many(mut self) -> Self {
        self.many = true;
        self
    }

    /// The operator is run and cached for each part of this table. One input at most may be so, and then every
    /// output must be a table.
    pub const fn by_part(mut self) -> Self {
        self.by_part = true;
        self
    }

    /// While this input is connected, the one that is [`by_part`](Self::by_part) is taken whole. It suits a table
    /// that grows with the parts, which each part's task would otherwise read again.
    pub const fn gathers(mut self) -> Self {
        self.gathers = true;
        self
    }

    /// Output tables get the column that names this input's node, even where it is not one of a list.
    pub const fn labelled(mut self) -> Self {
        self.labelled = true;
        self
    }

    /// The table comes with its [`Origins`](crate::origins::Origins), so that a message can name a row's file.
    /// Renaming a file then runs the operator again.
    pub const fn traced(mut self) -> Self {
        self.traced = true;
        self
    }

    pub const fn tagged(mut self, tag: Tag) -> Self {
        self.tag = Some(tag);
        self
    }
}
