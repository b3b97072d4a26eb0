//! One use of an operator: how it is set up, and the checks that every operator must pass.
//!
//! The ways to end a trial, each with the checks of its role, are in the three files `*_checks.rs`.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

use pozzolan_sdk::description::Role;
use pozzolan_sdk::protocol::{LoadRequest, Notice, Probe, SettingsJson, Versions};
use pozzolan_sdk::wire::Packed;
use pozzolan_sdk::{Entry, Error, Host, Recipe, Result, SourceFile, Value, bail};
use serde::Serialize;

use crate::description::check_description;
use crate::example::Example;
use crate::example_result;
use crate::host_table::TrialHost;
use crate::input::Input;
use crate::limits::check_limits;
use crate::node::{NamedInput, Node, SoundPlan};
use crate::plugins::Plugins;
use crate::services::Services;

/// The first run has one thread, and the second may borrow this many more.
const SPARE_THREADS_OF_SECOND_RUN: u32 = 3;

/// One use of an operator, with the settings of its example unless it is given others.
///
/// End it with [`run`](Self::run), [`fit`](Self::fit) or [`search`](Self::search). Each of them fails unless:
///
/// - the operator, its settings and its ports are documented, and it refuses unknown settings;
/// - its actions name only ports and settings that it has;
/// - it takes its own example, and refuses a value just outside each numeric limit of its schema;
/// - a second run with more threads gives the same result;
/// - with the example's settings, the result is the example's `EXAMPLE_RESULT`, if it has one.
pub struct Trial {
    operator: String,
    /// They are in YAML. `None` stands for those of the example.
    settings: Option<String>,
    /// These settings, also in YAML, replace those of the example that have their names.
    changes_to_example: Option<String>,
    inputs: Vec<NamedInput>,
    file: Option<String>,
    pub(crate) seed: u64,
    pub(crate) ruled_out_columns: Vec<String>,
    example_result_rule: ExampleResultRule,
    services: Services,
}

/// What a trial with the example's settings does about the example's result.
#[derive(Clone, Copy, PartialEq)]
enum ExampleResultRule {
    CheckIfGiven,
    Require,
    Ignore,
}

/// A trial that has passed the checks which need no run.
pub(crate) struct CheckedTrial<'a> {
    pub node: Node<'a>,
    pub plan: SoundPlan,
    services: Services,
}

impl Trial {
    /// A trial of an operator of the crate under test.
    pub fn of(entry: Entry) -> Self {
        Self::named(&Plugins::of([entry]), entry.name())
    }

    /// A trial of the operator of that name. It can fit, load and start all the others among the plugins.
    pub fn named(plugins: &Plugins, operator: &str) -> Self {
        Self {
            operator: operator.into(),
            settings: None,
            changes_to_example: None,
            inputs: Vec::new(),
            file: None,
            seed: 0,
            ruled_out_columns: Vec::new(),
            example_result_rule: ExampleResultRule::CheckIfGiven,
            services: Services::new(plugins.clone()),
        }
    }

    /// Adds a further operator that the one under test can use, such as a learner that it wraps.
    pub fn beside(mut self, entry: Entry) -> Self {
        self.services.plugins.add(entry);
        self
    }

    /// The settings in YAML, as under `with`. The example's result is then not checked.
    pub fn with(self, settings: &str) -> Self {
        Self { settings: Some(settings.into()), ..self }
    }

    /// Changes some of the example's settings, given in YAML, and keeps the rest. The example's result is
    /// still checked, so this suits a change that the result does not show, such as fewer epochs.
    pub fn changing_example(self, settings: &str) -> Self {
        Self { changes_to_example: Some(settings.into()), ..self }
    }

    /// The seed of the task, the fit or the search, in place of 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Connects one more value to a port. The nodes on a port are called `node`, `node_2` and so on.
    ///
    /// A learner or an optimizer gets its defaults, so `Value::Learner(Recipe::new("learn.linear"))` will do.
    /// A port that is left free gets its default operator, if it has one.
    pub fn input(self, port: &str, value: impl Into<Input>) -> Self {
        let earlier = self.inputs.iter().filter(|input| input.port == port).count();
        let label = if earlier == 0 { "node".into() } else { format!("node_{}", earlier + 1) };
        self.input_from(port, &label, value)
    }

    /// Like [`input`](Self::input), for a value that comes from a node of that name.
    pub fn input_from(mut self, port: &str, node: &str, value: impl Into<Input>) -> Self {
        self.inputs.push(NamedInput { port: port.into(), label: node.into(), input: value.into() });
        self
    }

    /// Connects all that the example connects.
    ///
    /// `value_of` is given each name under the example's `in`, such as `tests` or `scores.predictions`. It is
    /// not asked for the name of a learner or an optimizer among the plugins, which stands for itself.
    ///
    /// Where the example lists several for a port that takes one, the host has a task for each. The trial is
    /// then the first of those tasks.
    pub fn example_inputs(mut self, mut value_of: impl FnMut(&str) -> Result<Input>) -> Result<Self> {
        let description = self.services.plugins.description(&self.operator)?.clone();
        for (port, names) in &Example::of(&description)?.inputs {
            let takes_many = description.inputs.iter().any(|input| input.name == *port && input.many);
            let connected = if takes_many { usize::MAX } else { 1 };
            for name in names.iter().take(connected) {
                let input = match self.services.plugins.description(name).map(|operator| operator.role) {
                    Ok(Role::Learner) => Value::Learner(Recipe::new(name)).into(),
                    Ok(Role::Optimizer) => Value::Optimizer(Recipe::new(name)).into(),
                    _ => value_of(name).map_err(|error| error.context(format!("the input `{name}`")))?,
                };
                self = self.input_from(port, name, input);
            }
        }
        Ok(self)
    }

    /// For an operator with a [`Glob`](pozzolan_sdk::setting::Glob): the file to read.
    pub fn file(self, path: &str) -> Self {
        Self { file: Some(path.into()), ..self }
    }

    /// The folder in which the paths of files start, in place of the current one.
    pub fn in_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.services.folder = folder.into();
        self
    }

    /// Says how a saved model is read, for an operator that calls [`Host::load`].
    pub fn on_load(mut self, load: impl Fn(&LoadRequest) -> Result<Value> + Send + Sync + 'static) -> Self {
        self.services.load = Some(Arc::new(load));
        self
    }

    /// Says what a program tells of its installation, for an operator that calls [`Host::probe`].
    pub fn on_probe(
        mut self,
        probe: impl Fn(&Probe) -> Result<Option<Versions>> + Send + Sync + 'static,
    ) -> Self {
        self.services.probe = Some(Arc::new(probe));
        self
    }

    /// Expects the run to leave out a column that the plan lists. This is for an operator that keeps a column
    /// only if its values allow, and whose plan therefore lists all that it may keep.
    pub fn ruling_out_column(mut self, name: &str) -> Self {
        self.ruled_out_columns.push(name.into());
        self
    }

    /// Makes it a fault to have no `EXAMPLE_RESULT`. The error then has the one to paste.
    pub fn requiring_example_result(self) -> Self {
        Self { example_result_rule: ExampleResultRule::Require, ..self }
    }

    /// Leaves the `EXAMPLE_RESULT` unchecked, for a trial with the example's settings and other data.
    pub fn ignoring_example_result(self) -> Self {
        Self { example_result_rule: ExampleResultRule::Ignore, ..self }
    }

    /// A learner or an optimizer with the trial's settings and inputs, as an input for another trial.
    pub fn recipe(&self) -> Result<Value> {
        let checked = self.check_without_running()?;
        checked.node.recipe_value(checked.plan.settings)
    }

    /// A host that reaches the trial's plugins and lends that many threads, with which a test can go on to
    /// use a model or a recipe.
    pub fn host(&self, spare_threads: u32) -> Host {
        TrialHost::new(self.services.clone(), spare_threads).as_host()
    }

    /// Each notice that has been given so far, once. They are sorted by their level and their text.
    pub fn notices(&self) -> Vec<Notice> {
        self.services.notices.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    pub(crate) fn require_role(&self, role: Role, called: &str) -> Result<()> {
        if self.services.plugins.description(&self.operator)?.role != role {
            bail!("this is not {called}");
        }
        Ok(())
    }

    /// Checks the description, the example and the limits, and plans the operator with the trial's settings.
    pub(crate) fn check_without_running(&self) -> Result<CheckedTrial<'_>> {
        let plugins = &self.services.plugins;
        let description = plugins.description(&self.operator)?;
        let example = Example::of(description)?;
        check_description(description, &example)?;

        let mut node = Node::new(plugins, &self.operator, &self.inputs)?;
        node.file = self
            .file
            .as_ref()
            .map(|name| SourceFile { path: self.services.folder.join(name), name: name.clone() });
        let uninformed = node.with_unknown_inputs();
        let example_plan = uninformed.plan(example.settings.clone());
        let example_plan = example_plan.map_err(|error| error.context("it refuses its own example"))?;
        check_limits(&uninformed, &example_plan.settings)?;

        let plan = node.plan(self.settings_given(example)?)?;
        // The cache knows a task by its settings as the plan writes them, and the task reads those again.
        let second_plan = node.plan(plan.settings.clone());
        let second_plan =
            second_plan.map_err(|error| error.context("it refuses its settings with their defaults"))?;
        if second_plan.settings != plan.settings {
            bail!("its settings change each time that they are written and read");
        }
        let services = Services { labels: node.labels(), ..self.services.clone() };
        Ok(CheckedTrial { node, plan, services })
    }

    /// The settings as a pipeline would give them, without their defaults.
    fn settings_given(&self, example: Example) -> Result<SettingsJson> {
        if let Some(yaml) = &self.settings {
            return Ok(serde_yaml::from_str(yaml)?);
        }
        let mut settings = example.settings;
        if let Some(yaml) = &self.changes_to_example {
            settings.extend(serde_yaml::from_str::<SettingsJson>(yaml)?);
        }
        Ok(settings)
    }

    /// Compares a result with that of the example, if the trial has used the example's settings.
    pub(crate) fn check_example_result(&self, result: &Value) -> Result<()> {
        if self.settings.is_some() || self.example_result_rule == ExampleResultRule::Ignore {
            return Ok(());
        }
        let expected = &self.services.plugins.description(&self.operator)?.example_result;
        if !expected.is_empty() {
            return example_result::check(expected, result);
        }
        if self.example_result_rule == ExampleResultRule::Require {
            let message = format!("the example of `{}` does not say what it gives", self.operator);
            return Err(example_result::error_with_result(message, &example_result::render(result)?));
        }
        Ok(())
    }
}

impl CheckedTrial<'_> {
    pub fn host_with_one_thread(&self) -> &'static TrialHost {
        TrialHost::new(self.services.clone(), 0)
    }

    /// Does the work with one thread and with several, and fails unless the results are the same.
    pub fn run_twice<T: Serialize>(&self, work: impl Fn(&'static TrialHost) -> Result<T>) -> Result<T> {
        let first = work(self.host_with_one_thread())?;
        let second = work(TrialHost::new(self.services.clone(), SPARE_THREADS_OF_SECOND_RUN))?;
        if Packed::new(&first)? != Packed::new(&second)? {
            return Err(Error::new("a second run, with more threads, gave another result")
                .help("draw random numbers from `task.seed`, and keep to one order in sums and maps"));
        }
        Ok(first)
    }
}
