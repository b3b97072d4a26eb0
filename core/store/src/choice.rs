//! A node may have many tasks, and *choices* say what sets each of them apart.
//!
//! When the tasks' tables are stacked into one, each choice becomes a column.

use pozzolan_sdk::schema::plain;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

/// The value of a setting in a matrix, the node on a port, or what a `{name}` in a path matched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub name: String,
    pub value: Json,
    /// Whether it comes from a file's path, and so is part of the data.
    #[serde(rename = "captured")]
    pub is_from_path: bool,
}

impl Choice {
    /// Makes a choice that the pipeline file lists.
    pub fn new(name: &str, value: Json) -> Self {
        Self { name: name.into(), value, is_from_path: false }
    }
}

/// The values on one output port, each with the choices that set it apart. Plain tables are stacked into one
/// value. Of datasets, models, learners and optimizers there is one for each task.
pub type Alternatives<T> = Vec<(Vec<Choice>, T)>;

/// Puts choices in words, as in `depth=4, learner=forest`.
pub fn describe(choices: &[Choice]) -> String {
    let pairs: Vec<String> =
        choices.iter().map(|choice| format!("{}={}", choice.name, plain(&choice.value))).collect();
    pairs.join(", ")
}

/// The tasks whose tables are stacked into one.
pub struct StackGroup<'a> {
    /// These choices set the group apart from the node's other groups.
    pub choices: &'a [Choice],
    pub members: Vec<GroupMember<'a>>,
}

pub struct GroupMember<'a> {
    /// The position of the task among those of its node.
    pub task: usize,
    /// These choices set the task apart within its group, and become columns.
    pub choices: &'a [Choice],
}

/// Says which of a node's tables are stacked together, given the choices of each task.
///
/// Plain tables all make one group. Each dataset has its own targets and groups of rows, so datasets are
/// stacked only across files, and otherwise pass on as a list, like models.
pub fn stack_groups<'a>(
    tasks: impl Iterator<Item = &'a [Choice]>,
    are_datasets: bool,
) -> Vec<StackGroup<'a>> {
    let mut groups: Vec<StackGroup> = Vec::new();
    for (task, choices) in tasks.enumerate() {
        let kept_apart =
            if are_datasets { choices.iter().take_while(|choice| !choice.is_from_path).count() } else { 0 };
        let (of_group, of_member) = choices.split_at(kept_apart);
        let member = GroupMember { task, choices: of_member };
        match groups.last_mut() {
            Some(group) if group.choices == of_group => group.members.push(member),
            _ => groups.push(StackGroup { choices: of_group, members: vec![member] }),
        }
    }
    groups
}
