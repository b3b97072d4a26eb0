//! What a plugin says of itself: its operators, with their ports, settings and documentation.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::TargetKind;
use crate::action::Action;

/// A plugin's reply to `describe`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PluginDescription {
    /// The name by which users install and remove it.
    pub name: String,
    /// The plugin's own version, which is only shown.
    #[serde(default)]
    pub version: String,
    /// All its operators, learners and optimizers.
    pub operators: Vec<Description>,
}

/// All that the host, the manual and the test kit know of an operator.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Description {
    /// The name that pipelines use, of the form `family.name`.
    pub name: String,
    /// Whether it is an ordinary operator, a learner or an optimizer.
    pub role: Role,
    /// Markdown, whose first paragraph is the summary.
    #[serde(default)]
    pub documentation: String,
    /// The ports on which it takes values.
    #[serde(default)]
    pub inputs: Vec<Port>,
    /// The ports on which it gives values. They are ignored for a learner or an optimizer, whose one output
    /// is its recipe.
    #[serde(default)]
    pub outputs: Vec<Port>,
    /// The JSON Schema of the settings, without `$ref`.
    #[serde(default)]
    pub settings: serde_json::Value,
    /// A node in YAML.
    #[serde(default)]
    pub example: String,
    /// What the example gives, which the test kit checks. It is empty where the author does not say.
    ///
    /// For a table, it is the first lines as CSV, under headings with units. Any columns may be left out, and
    /// a number needs to agree only to the digits that are written. A last line may count the rows:
    ///
    /// ```text
    /// binder [kg/m3],water_binder
    /// 540,0.30
    /// 475,0.48
    /// … 1030 rows
    /// ```
    ///
    /// A text may be cut short with `…`. A learner's result is the table of its predictions for the rows that
    /// it was fitted on. An optimizer's is a table with the `objective` of its best point. A model's is its
    /// signature, of which any line may be left out:
    ///
    /// ```text
    /// inputs: cement [kg/m3], age [d]
    /// outputs: strength [MPa]
    /// extras: strength_lower [MPa], strength_upper [MPa]
    /// ```
    #[serde(default)]
    pub example_result: String,
    /// The publications that the method comes from.
    #[serde(default)]
    pub citations: Vec<String>,
    /// What the report's methods call a learner or an optimizer, as in `a forest[ of depth {depth}]`.
    /// `{NAME}` stands for a setting, or for the nodes on a port. A part in square brackets is left out if
    /// one of its own is empty, or if it has a `{NAME=VALUE}` that does not hold. With marks such as
    /// `{@Breiman}`, only those authors are cited.
    #[serde(default)]
    pub phrase: String,
    /// Its tasks take less time than a cluster's queue would, so they stay on the user's machine.
    #[serde(default)]
    pub quick: bool,
    /// It runs code that its settings name, or that its models hold. The host lets it only where the user has
    /// agreed.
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
    /// It is run, and gives a value for each of its outputs.
    Operator,
    /// Other operators fit it.
    Learner,
    /// Other operators start searches with it.
    Optimizer,
}

/// The kinds of value that pass between nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Rows and columns.
    Table,
    /// A way to fit a model, with its settings.
    Learner,
    /// A way to search, with its settings.
    Optimizer,
    /// What a learner or another operator has fitted.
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
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Table => "table",
            Self::Learner => "learner",
            Self::Optimizer => "optimizer",
            Self::Model => "model",
        })
    }
}

/// What an output means to a reader. The report goes by this, never by an operator's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tag {
    /// How well models predict. It is printed at the end of a run.
    Scores,
    /// A table whose column `svg` holds a picture in each row. It may also have a `caption`, and the bytes of
    /// its `png` and `pdf`.
    Figure,
    /// A table with a JPEG `picture` in each row, its `thumbnail` and its `caption`, which starts with its
    /// name and a colon.
    Gallery,
    /// A table with a file in each row: its `name` with an extension, and the bytes of its `content`. A
    /// name that is only an extension, such as `.tex`, gives the file that of the output.
    Files,
    /// The numbers behind a figure. They are saved as CSV alone.
    Plotted,
    /// The best designs that a search found.
    Front,
    /// The rows that were left out.
    Dropped,
    /// A tag from a later release.
    #[serde(other)]
    Other,
}

/// An input or an output of an operator.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Port {
    /// The name under `in`, or after the dot in `node.port`.
    pub name: Cow<'static, str>,
    /// The kind of value that it takes or gives.
    pub kind: Kind,
    /// A sentence for the manual.
    #[serde(default)]
    pub documentation: Cow<'static, str>,
    /// See [`optional`](Self::optional()).
    #[serde(default)]
    pub optional: bool,
    /// The operator that stands on an input which is left unconnected.
    #[serde(default)]
    pub default: Option<Cow<'static, str>>,
    /// See [`many`](Self::many()).
    #[serde(default)]
    pub many: bool,
    /// See [`by_part`](Self::by_part()).
    #[serde(default)]
    pub by_part: bool,
    /// See [`gathers`](Self::gathers()).
    #[serde(default)]
    pub gathers: bool,
    /// See [`labelled`](Self::labelled()).
    #[serde(default)]
    pub labelled: bool,
    /// See [`traced`](Self::traced()).
    #[serde(default)]
    pub traced: bool,
    /// See [`or_model`](Self::or_model()).
    #[serde(default)]
    pub or_model: bool,
    /// What an output means to a reader.
    #[serde(default)]
    pub tag: Option<Tag>,
}

impl Port {
    /// A port for one value of that kind, which must be connected.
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
            or_model: false,
            tag: None,
        }
    }

    /// A port for a table.
    pub const fn table(name: &'static str, documentation: &'static str) -> Self {
        Self::new(name, Kind::Table, documentation)
    }

    /// A port for a learner.
    pub const fn learner(name: &'static str, documentation: &'static str) -> Self {
        Self::new(name, Kind::Learner, documentation)
    }

    /// A port for an optimizer.
    pub const fn optimizer(name: &'static str, documentation: &'static str) -> Self {
        Self::new(name, Kind::Optimizer, documentation)
    }

    /// A port for a model.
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

    /// The input also takes a model in place of its own kind of value.
    pub const fn or_model(mut self) -> Self {
        self.or_model = true;
        self
    }

    /// Whether a value of that kind may be connected to this input.
    pub fn takes(&self, kind: Kind) -> bool {
        kind == self.kind || (self.or_model && kind == Kind::Model)
    }

    /// The input takes a whole list in one task. On any other input, a list makes a task for each value.
    pub const fn many(mut self) -> Self {
        self.many = true;
        self
    }

    /// The operator is run and cached for each part of this table. One input at most may be so, and then
    /// every output must be a table.
    ///
    /// On an output, it lets the host cut a long stream between its parts, so that operators further on can
    /// go part by part too.
    pub const fn by_part(mut self) -> Self {
        self.by_part = true;
        self
    }

    /// While this input is connected, the one that is [`by_part`](Self::by_part) is taken whole. It suits a
    /// table that grows with the parts, which each part's task would otherwise read again.
    pub const fn gathers(mut self) -> Self {
        self.gathers = true;
        self
    }

    /// Output tables get the column that names this input's node, even where it is not one of a list.
    pub const fn labelled(mut self) -> Self {
        self.labelled = true;
        self
    }

    /// The table comes with its [`Origins`](crate::origins::Origins), so that a message can name a row's
    /// file. Renaming a file then runs the operator again.
    pub const fn traced(mut self) -> Self {
        self.traced = true;
        self
    }

    /// Tells the report what an output means.
    pub const fn tagged(mut self, tag: Tag) -> Self {
        self.tag = Some(tag);
        self
    }
}
