//! What `pozzolan new --data` and the operator that drafts its study say to each other.
//!
//! The host knows nothing of what a study of some data should do. It finds the files, asks the operator whose
//! action has the subject [`NewStudy`](crate::action::Subject::NewStudy), and writes what that returns.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Annotation;

/// The settings that the operator gets.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Request {
    /// Each data file: its path from the new study's folder, and the path by which it can be opened now.
    pub files: IndexMap<String, String>,
    /// The pattern that found them, from the study's folder. A file or a folder has none.
    pub pattern: Option<String>,
    /// The column to predict. By default it is a strength.
    pub target: Option<String>,
    /// Settings of `table.read`, for files that need any.
    pub reading: IndexMap<String, serde_json::Value>,
}

/// The annotation of the operator's table. That table says what each column of the data was taken for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    /// The text of each file to write, under its name in the study's folder.
    pub files: IndexMap<String, String>,
    /// Whole sentences for the user, on what the study does and what is left to do.
    pub remarks: Vec<String>,
    /// If there is one, there are no files yet. Its answer is the request's `target`.
    pub question: Option<Question>,
}

impl Annotation for Draft {
    const KEY: &str = "pozzolan:draft";
}

/// What the operator cannot tell by itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// The question in words.
    pub text: String,
    /// The answers that are possible, the likeliest first.
    pub choices: Vec<String>,
}
