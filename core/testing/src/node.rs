//! An operator with its inputs connected, which is planned as the host would plan a node of a pipeline.

use pozzolan_sdk::description::{Description, Role};
use pozzolan_sdk::indexmap::IndexMap;
use pozzolan_sdk::protocol::{PlanReply, PlanRequest, Planned, SettingsJson};
use pozzolan_sdk::{Declaration, Error, Recipe, Result, Shape, SourceFile, Value, bail, schema};

use crate::input::Input;
use crate::plugins::{KnownOperator, Plugins};

/// A value on a port, with the name of the node that it comes from.
#[derive(Clone)]
pub struct NamedInput {
    pub port: String,
    pub label: String,
    pub input: Input,
}

/// A value on a port, with what a plan is told of it.
#[derive(Clone)]
pub struct Connection {
    pub input: Input,
    planned: Planned,
}

#[derive(Clone)]
pub struct Node<'a> {
    pub operator: &'a KnownOperator,
    pub connections: IndexMap<String, Vec<Connection>>,
    pub file: Option<SourceFile>,
}

/// What a plan with no problems gives.
pub struct SoundPlan {
    /// The settings as a task gets them, with their defaults.
    pub settings: SettingsJson,
    /// The shape of each output, or none.
    pub outputs: Vec<Shape>,
}

impl<'a> Node<'a> {
    /// Connects the inputs, and then its default operator to each port that has one and is still free.
    pub fn new(plugins: &'a Plugins, operator: &str, inputs: &[NamedInput]) -> Result<Self> {
        let operator = plugins.find(operator)?;
        let ports = &operator.description.inputs;
        let mut connections: IndexMap<String, Vec<Connection>> = IndexMap::new();
        for NamedInput { port: name, label, input } in inputs {
            let Some(port) = ports.iter().find(|port| port.name == *name) else {
                bail!("it has no input `{name}`");
            };
            if !port.takes(input.0.kind()) {
                bail!("its input `{name}` takes {}, not {}", port.kind.noun(), input.0.kind().noun());
            }
            connections.entry(name.clone()).or_default().push(connect(plugins, label, input)?);
        }
        for port in ports {
            if let Some(default) = &port.default
                && !connections.contains_key(port.name.as_ref())
            {
                let connection = connect_recipe(plugins, default, &Recipe::new(default))?;
                connections.insert(port.name.to_string(), vec![connection]);
            }
        }
        Ok(Self { operator, connections, file: None })
    }

    pub fn description(&self) -> &'a Description {
        &self.operator.description
    }

    /// The node as the host plans it before anything is known of its inputs or its file.
    pub fn with_unknown_inputs(&self) -> Self {
        let mut node = Self { file: None, ..self.clone() };
        for connection in node.connections.values_mut().flatten() {
            connection.planned = Planned::new(&connection.planned.label, Shape::Unknown);
        }
        node
    }

    /// The names of the nodes on each port.
    pub fn labels(&self) -> IndexMap<String, Vec<String>> {
        self.for_each_port(|connection| connection.planned.label.clone())
    }

    fn for_each_port<T>(&self, get: impl Fn(&Connection) -> T) -> IndexMap<String, Vec<T>> {
        let mut by_port = IndexMap::new();
        for (port, connections) in &self.connections {
            by_port.insert(port.clone(), connections.iter().map(&get).collect());
        }
        by_port
    }

    /// Checks settings as a pipeline gives them: first against their schema, and then by the plugin's plan.
    pub fn plan(&self, settings: SettingsJson) -> Result<SoundPlan> {
        let description = self.description();
        let mut settings = schema::checked(&description.name, &description.settings, settings)?;
        // The host gives each task its file, and keeps the pattern that found it to itself.
        if let Some(setting) = glob_setting(description) {
            settings.insert(setting.into(), "".into());
        }
        let reply = self.ask_plugin_to_plan(settings.clone())?;
        Error::all([Error { problems: reply.problems }])?;
        Ok(SoundPlan { settings: reply.settings.unwrap_or(settings), outputs: reply.outputs })
    }

    /// What the plugin says of settings that nothing has checked before.
    pub fn ask_plugin_to_plan(&self, settings: SettingsJson) -> Result<PlanReply> {
        self.operator.plugin.plan(&PlanRequest {
            operator: self.description().name.clone(),
            settings,
            inputs: self.for_each_port(|connection| connection.planned.clone()),
            file: self.file.clone(),
        })
    }

    /// The one output of a learner or an optimizer that has these settings.
    pub fn recipe_value(&self, settings: SettingsJson) -> Result<Value> {
        let description = self.description();
        match description.role {
            Role::Learner => Ok(Value::Learner(self.recipe(settings)?)),
            Role::Optimizer => Ok(Value::Optimizer(self.recipe(settings)?)),
            Role::Operator => bail!("`{}` is neither a learner nor an optimizer", description.name),
        }
    }

    pub fn recipe(&self, settings: SettingsJson) -> Result<Recipe> {
        let mut inputs = IndexMap::new();
        for (port, connections) in &self.connections {
            let values = connections.iter().map(|connection| connection.input.whole());
            inputs.insert(port.clone(), values.collect::<Result<_>>()?);
        }
        Ok(Recipe { operator: self.description().name.clone(), settings, inputs })
    }

    fn declaration(&self) -> Declaration {
        let mut nested = IndexMap::new();
        for (port, connections) in &self.connections {
            let declarations =
                connections.iter().filter_map(|connection| connection.planned.declaration.clone());
            nested.insert(port.clone(), declarations.collect());
        }
        Declaration::new(self.description(), nested)
    }
}

/// The name of the setting that says which files the operator reads, if it has one.
pub fn glob_setting(description: &Description) -> Option<&str> {
    let settings = description.settings["properties"].as_object()?;
    settings.iter().find(|(_, schema)| schema["format"] == "glob").map(|(name, _)| name.as_str())
}

fn connect(plugins: &Plugins, label: &str, input: &Input) -> Result<Connection> {
    if let Value::Learner(recipe) | Value::Optimizer(recipe) = &input.0 {
        return connect_recipe(plugins, label, recipe);
    }
    Ok(Connection { input: input.clone(), planned: Planned::new(label, Shape::of(&input.streamed()?)) })
}

/// Plans a learner or an optimizer as a node of its own, which gives it its defaults and its shape.
fn connect_recipe(plugins: &Plugins, label: &str, recipe: &Recipe) -> Result<Connection> {
    let mut inputs = Vec::new();
    for (port, values) in &recipe.inputs {
        for value in values {
            inputs.push(NamedInput { port: port.clone(), label: String::new(), input: value.clone().into() });
        }
    }
    let node = Node::new(plugins, &recipe.operator, &inputs)?;
    let plan = node
        .plan(recipe.settings.clone())
        .map_err(|error| error.context(format!("`{}`", recipe.operator)))?;
    let shape = plan.outputs.first().cloned().unwrap_or_default();
    Ok(Connection {
        input: node.recipe_value(plan.settings)?.into(),
        planned: Planned { label: label.into(), shape, declaration: Some(node.declaration()) },
    })
}
