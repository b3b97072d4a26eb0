//! What the live page and the commands may do with an operator, outside any pipeline.
//!
//! The host names no operator. It offers whichever actions the loaded plugins declare.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::settings::SettingsJson;

/// One use of an operator. Its result is the operator's first output.
///
/// ```
/// use pozzolan_sdk::action::{Action, Subject, Supply};
///
/// Action::new("margin", "Margin over the specified strength", Subject::Prediction)
///     .input("model", Supply::Model)
///     .input("data", Supply::Row)
///     .asking("specified", "Specified strength in MPa", 30);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Action {
    /// For the page, the word by which scripts call it, as in `/api/NAME`. For a command, the step that it
    /// serves.
    pub name: String,
    /// The heading or the button that the page shows.
    #[serde(default)]
    pub label: String,
    /// What it applies to.
    pub subject: Subject,
    /// What the page connects to each port.
    #[serde(default)]
    pub inputs: IndexMap<String, Supply>,
    /// The settings that are always the same.
    #[serde(default)]
    pub settings: SettingsJson,
    /// The settings that the visitor gives.
    #[serde(default)]
    pub questions: Vec<Question>,
    /// A setting that is given the names of the row's columns.
    #[serde(default)]
    pub columns_setting: Option<String>,
    /// The columns of the result that are left out, because they say nothing of a single row.
    #[serde(default)]
    pub hidden_columns: Vec<String>,
    /// How the page shows the result.
    #[serde(default)]
    pub view: View,
}

/// What an action applies to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The values that a visitor has typed for a model. The result is shown beside the prediction.
    Prediction,
    /// One design of a search's front. The result can be saved as a CSV file.
    Design,
    /// A data file that a command is given.
    File {
        /// The extensions that the file may have. With none, it is any file that no other action takes.
        extensions: Vec<String>,
    },
    /// A saved model that a command is given. The steps are `load`, `predict`, `describe` and `share`.
    SavedModel,
    /// The data that `pozzolan new --data` is given. The operator gets the settings of a
    /// [`Request`](crate::draft::Request), and gives a table with a [`Draft`](crate::draft::Draft).
    NewStudy,
    /// A subject from a later release. Its actions are not offered.
    #[serde(other)]
    Unknown,
}

/// What the page can connect to a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Supply {
    /// The model that the visitor has chosen.
    Model,
    /// A table of one row: the typed values, or those columns of the design that the study's models take.
    Row,
    /// The tests that the model was fitted on: its inputs, followed by the outputs that were measured.
    Tests,
    /// Up to 1,000 of those tests, from all over their table.
    SampleOfTests,
}

/// A setting for which the page shows a field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// The name of the setting.
    pub setting: String,
    /// The words beside the field.
    pub label: String,
    /// What the field holds at first.
    #[serde(default)]
    pub initial: serde_json::Value,
}

/// How the page shows an action's result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    /// As a waterfall of each input's share in the prediction. The result has a row for each `output` and
    /// `feature`, with the feature's `value`, its share `shap`, the `base` that the shares start from, and
    /// the `prediction`.
    Waterfall,
    /// As rows of the model's inputs, side by side with the typed values.
    Comparison,
    /// As it is. A view from a later release is shown so too.
    #[default]
    #[serde(other)]
    Table,
}

impl Action {
    /// An action that has no inputs or settings yet, and whose result is shown as a table.
    pub fn new(name: &str, label: &str, subject: Subject) -> Self {
        Self {
            name: name.into(),
            label: label.into(),
            subject,
            inputs: IndexMap::new(),
            settings: SettingsJson::new(),
            questions: Vec::new(),
            columns_setting: None,
            hidden_columns: Vec::new(),
            view: View::Table,
        }
    }

    /// Lets `inspect` and `predict` read files with these extensions through the operator's
    /// [`Glob`](crate::setting::Glob) setting.
    pub fn reading(extensions: &[&str]) -> Self {
        let extensions = extensions.iter().map(ToString::to_string).collect();
        Self::new("read", "", Subject::File { extensions })
    }

    /// Makes the operator one step of the commands that take a saved model. Ports are connected by their
    /// kinds.
    pub fn on_saved_model(step: &str) -> Self {
        Self::new(step, "", Subject::SavedModel)
    }

    /// Says what the page connects to a port.
    pub fn input(mut self, port: &str, supply: Supply) -> Self {
        self.inputs.insert(port.into(), supply);
        self
    }

    /// Gives a setting a value that is always the same.
    pub fn setting(mut self, name: &str, value: impl Into<serde_json::Value>) -> Self {
        self.settings.insert(name.into(), value.into());
        self
    }

    /// Lets the visitor give a setting, in a field with that label.
    pub fn asking(mut self, setting: &str, label: &str, initial: impl Into<serde_json::Value>) -> Self {
        self.questions.push(Question {
            setting: setting.into(),
            label: label.into(),
            initial: initial.into(),
        });
        self
    }

    /// Gives a setting the names of the row's columns.
    pub fn naming_columns_in(self, setting: &str) -> Self {
        Self { columns_setting: Some(setting.into()), ..self }
    }

    /// Leaves a column out of the result that is shown.
    pub fn hiding(mut self, column: &str) -> Self {
        self.hidden_columns.push(column.into());
        self
    }

    /// Says how the page shows the result.
    pub fn shown_as(self, view: View) -> Self {
        Self { view, ..self }
    }
}
