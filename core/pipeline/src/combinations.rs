//! A list on one of a node's ports gives the node a task for each value, and several lists multiply.
//!
//! The check works this out with shapes, and a run with values, so the type of what is on a port is left
//! open.

use indexmap::IndexMap;
use pozzolan_sdk::schema::plain;
use pozzolan_sdk::{Error, Result};
use pozzolan_store::{Alternatives, Choice};

use crate::graph::{Input, Link, Node};
use crate::variant::MOST_TASKS;

/// The values on each port, by the port's name. Each value comes with the label of its link.
pub type PortValues<T> = IndexMap<String, Vec<(String, T)>>;

/// One way to fill a node's ports.
#[derive(Clone)]
pub struct Combination<T> {
    /// These set it apart from the node's other combinations.
    pub choices: Vec<Choice>,
    /// The ports are in the order of the node's inputs.
    pub inputs: PortValues<T>,
}

/// One of the values that the links of a port bring.
struct Candidate<'a, T> {
    link: &'a Link,
    choices: Vec<Choice>,
    value: T,
}

/// Lists every way to fill a node's ports, given what each link brings.
pub fn combinations<T: Clone>(
    node: &Node,
    values_of: impl Fn(&Link) -> Alternatives<T>,
) -> Result<Vec<Combination<T>>> {
    let mut all = vec![Combination { choices: Vec::new(), inputs: IndexMap::new() }];
    for input in &node.inputs {
        let mut candidates = Vec::new();
        for link in &input.links {
            candidates.extend(values_of(link).into_iter().map(|(choices, value)| Candidate {
                link,
                choices,
                value,
            }));
        }
        // Such a port takes the whole list in one task.
        if input.port.many {
            let values: Vec<(String, T)> = candidates.into_iter().map(Candidate::into_labelled).collect();
            for combination in &mut all {
                combination.inputs.insert(input.port.name.to_string(), values.clone());
            }
            continue;
        }
        if all.len() * candidates.len() * node.variants.len() > MOST_TASKS {
            return Err(Error::new(format!("its lists make more than {MOST_TASKS} tasks")));
        }
        let mut multiplied = Vec::new();
        for combination in &all {
            multiplied.extend(candidates.iter().map(|candidate| combination.with(candidate, input, node)));
        }
        all = multiplied;
    }
    Ok(all)
}

impl<T> Candidate<'_, T> {
    /// Labels the value by its link and its choices, as in `forest_4`.
    fn into_labelled(self) -> (String, T) {
        let mut label = self.link.label.clone();
        for choice in &self.choices {
            label += &format!("_{}", plain(&choice.value));
        }
        (label, self.value)
    }
}

impl<T: Clone> Combination<T> {
    /// Fills one more input of the node.
    fn with(&self, candidate: &Candidate<T>, input: &Input, node: &Node) -> Self {
        let port = input.port.name.as_ref();
        let label = &candidate.link.label;
        let matrix_choices = node.variants.first().map_or(&[][..], |variant| &variant.choices);
        let mut combination = self.clone();
        if input.is_list || input.port.labelled {
            combination.choices.push(Choice::new(port, label.clone().into()));
        }
        for Choice { name, value, .. } in &candidate.choices {
            // Each choice becomes a column, so one whose name is taken gets that of its port before it.
            let is_taken =
                combination.choices.iter().chain(matrix_choices).any(|choice| choice.name == *name);
            let name = if is_taken { format!("{port}_{name}") } else { name.clone() };
            combination.choices.push(Choice::new(&name, value.clone()));
        }
        combination.inputs.insert(port.into(), vec![(label.clone(), candidate.value.clone())]);
        combination
    }
}
