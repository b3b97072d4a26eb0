//! Ends the trial of an ordinary operator: runs it, and holds its outputs to its ports and to its plan.

use pozzolan_sdk::description::Role;
use pozzolan_sdk::indexmap::IndexMap;
use pozzolan_sdk::protocol::RunRequest;
use pozzolan_sdk::{Parts, Result, Value, bail};

use crate::host_table::TrialHost;
use crate::input::{Input, stream_of};
use crate::node::{Node, glob_setting};
use crate::shapes::check_shape;
use crate::trial::{CheckedTrial, Trial};

impl Trial {
    /// Runs an [`Operator`](pozzolan_sdk::Operator), and returns a value for each of its outputs.
    ///
    /// The outputs must have the kinds of its ports, and the columns, units and roles that its plan foretold.
    /// A port that is [`by_part`](pozzolan_sdk::Port::by_part()) gets each part in a task of its own, and the
    /// outputs of those tasks are joined.
    pub fn run(&self) -> Result<Vec<Value>> {
        self.require_role(Role::Operator, "an ordinary operator")?;
        let checked = self.check_without_running()?;
        let mut outputs_of_tasks = Vec::new();
        for task in split_into_tasks(&checked.node) {
            let outputs = checked.run_twice(|host| self.run_task(&task, &checked, host))?;
            check_outputs(&checked, &outputs, &self.ruled_out_columns)?;
            outputs_of_tasks.push(outputs);
        }
        let outputs = join_outputs(outputs_of_tasks)?;
        // The description has been checked to have an output.
        self.check_example_result(&outputs[0])?;
        Ok(outputs)
    }

    fn run_task(&self, task: &Node, checked: &CheckedTrial, host: &'static TrialHost) -> Result<Vec<Value>> {
        let mut inputs = IndexMap::new();
        for (port, connections) in &task.connections {
            let values = connections.iter().map(|connection| connection.input.streamed());
            inputs.insert(port.clone(), values.collect::<Result<_>>()?);
        }
        // A task has the name of its file in place of the pattern that found it.
        let mut settings = checked.plan.settings.clone();
        if let (Some(setting), Some(file)) = (glob_setting(task.description()), &task.file) {
            settings.insert(setting.into(), file.name.clone().into());
        }
        let request = RunRequest {
            operator: task.description().name.clone(),
            settings,
            seed: self.seed,
            inputs,
            file: task.file.clone(),
        };
        let outputs = task.operator.plugin.run(host.table(), &request)?;
        outputs.into_iter().map(|output| output.map_table(Parts::whole)).collect()
    }
}

/// The node once for each part on its port that goes by part, or else just once.
fn split_into_tasks<'a>(node: &Node<'a>) -> Vec<Node<'a>> {
    let ports = &node.description().inputs;
    let is_gathered =
        ports.iter().any(|port| port.gathers && node.connections.contains_key(port.name.as_ref()));
    if !is_gathered
        && let Some(port) = ports.iter().find(|port| port.by_part)
        && let Some([connection]) = node.connections.get(port.name.as_ref()).map(Vec::as_slice)
        && let Input(Value::Table(parts)) = &connection.input
    {
        let mut tasks = Vec::new();
        for part in parts {
            let mut task = node.clone();
            task.connections[port.name.as_ref()][0].input = part.clone().into();
            tasks.push(task);
        }
        return tasks;
    }
    vec![node.clone()]
}

fn check_outputs(checked: &CheckedTrial, outputs: &[Value], ruled_out: &[String]) -> Result<()> {
    let ports = &checked.node.description().outputs;
    if !outputs.iter().map(Value::kind).eq(ports.iter().map(|port| port.kind)) {
        bail!("its outputs are not one of the right kind for each of its ports");
    }
    for ((port, output), planned) in ports.iter().zip(outputs).zip(&checked.plan.outputs) {
        check_shape(&port.name, planned, output, ruled_out)?;
    }
    Ok(())
}

/// Each output of several tasks as one table. There is at least one task.
fn join_outputs(mut outputs_of_tasks: Vec<Vec<Value>>) -> Result<Vec<Value>> {
    if outputs_of_tasks.len() == 1 {
        return Ok(outputs_of_tasks.remove(0));
    }
    let mut joined = Vec::new();
    for port in 0..outputs_of_tasks[0].len() {
        let mut parts = Vec::new();
        for outputs in &outputs_of_tasks {
            let Value::Table(part) = &outputs[port] else {
                bail!("it runs for each part of an input, so all its outputs must be tables");
            };
            parts.push(part.clone());
        }
        joined.push(Value::Table(stream_of(parts)?.whole()?));
    }
    Ok(joined)
}
