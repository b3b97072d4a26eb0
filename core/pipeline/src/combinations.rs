//! How the lists on a node's ports multiply its tasks. The check does this with shapes, and a run with values.

use indexmap::IndexMap;
use pozzolan_sdk::{Error, Result};

use super::graph::{Link, Node};
use crate::stack::Choice;
use crate::wording::plain;

/// The most combinations of settings and inputs for one node. Files and parts are not counted.
pub const MOST_TASKS: usize = 10_000;

/// What an output holds. Tables are stacked into one. Of datasets and other kinds, there is one for each task.
pub type Values<T> = Vec<(Vec<Choice>, T)>;

/// One way to fill a node's ports.
#[derive(Clone)]
pub struct Combination<T> {
    pub choices: Vec<Choice>,
    /// The values on each port, with their labels.
    pub inputs: IndexMap<String, Vec<(String, T)>>,
}

/// `depth=4, learner=forest`.
pub fn describe(choices: &[Choice]) -> String {
    choices
        .iter()
        .map(|choice| format!("{}={}", choice.name, plain(&choice.value)))
        .collect::<Vec<_>>()
        .join(", ")
}

pub fn combinations<T: Clone>(
    node: &Node,
    values: impl Fn(&Link) -> Values<T>,
) -> Result<Vec<Combination<T>>> {
    let mut all = vec![Combination { choices: Vec::new(), inputs: IndexMap::new() }];
    for input in &node.inputs {
        let port = input.port.name.to_string();
        let offered =
            input.links.iter().flat_map(|link| values(link).into_iter().map(move |value| (link, value)));
        let offered: Vec<_> = offered.collect();
        if input.port.many {
            let labelled = offered.into_iter().map(|(link, (choices, value))| {
                let label = choices
                    .iter()
                    .fold(link.label.clone(), |label, c| format!("{label}_{}", plain(&c.value)));
                (label, value)
            });
            let labelled: Vec<_> = labelled.collect();
            all.iter_mut()
                .for_each(|combination| _ = combination.inputs.insert(port.clone(), labelled.clone()));
            continue;
        }
        if all.len() * offered.len() * node.variants.len() > MOST_TASKS {
            return Err(Error::new(format!("its lists make more than {MOST_TASKS} tasks")));
        }
        let extend = |combination: &Combination<T>, (link, (choices, value)): &(&Link, (Vec<Choice>, T))| {
            let mut combination = combination.clone();
            if input.listed || input.port.labelled {
                combination.choices.push(Choice::new(&port, link.label.clone().into()));
            }
            for Choice { name, value, .. } in choices {
                let own = node.variants.iter().take(1).flat_map(|variant| &variant.choices);
                let taken = combination.choices.iter().chain(own).any(|choice| choice.name == *name);
                let name = if taken { format!("{port}_{name}") } else { name.clone() };
                combination.choices.push(Choice::new(&name, value.clone()));
            }
            combination.inputs.insert(port.clone(), vec![(link.label.clone(), value.clone())]);
            combination
        };
        all = all
            .iter()
            .flat_map(|combination| offered.iter().map(|offer| extend(combination, offer)))
            .collect();
    }
    Ok(all)
}
