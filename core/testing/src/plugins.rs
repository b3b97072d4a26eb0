//! The operators that a trial can reach: the one under test, and those that it fits, loads or starts.

use std::sync::Arc;

use pozzolan_sdk::description::Description;
use pozzolan_sdk::indexmap::IndexMap;
use pozzolan_sdk::{Entry, Error, Result, abi, bail};

use crate::plugin::Plugin;

/// Operators from any number of plugins, by their names. Cloning it is cheap.
///
/// The kit loads no library itself. A test that has loaded some gives their tables, and can then try every
/// operator in them:
///
/// ```no_run
/// # use pozzolan_sdk::{Result, abi, description::Role};
/// # use pozzolan_testing::{Input, Plugins, Trial};
/// # fn value_of_node(_: &str) -> Result<Input> { unimplemented!() }
/// # fn main() -> Result<()> {
/// # let entry_points: Vec<abi::EntryPoint> = Vec::new();
/// let mut plugins = Plugins::default();
/// for pozzolan_plugin in entry_points {
///     // SAFETY: the libraries are plugins, and are never unloaded.
///     unsafe { plugins.add_table(pozzolan_plugin())? };
/// }
/// for operator in plugins.descriptions().filter(|operator| operator.role == Role::Operator) {
///     Trial::named(&plugins, &operator.name).example_inputs(value_of_node)?.run()?;
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Default)]
pub struct Plugins {
    operators: IndexMap<String, Arc<KnownOperator>>,
}

/// An operator, with the plugin that serves it.
pub(crate) struct KnownOperator {
    pub plugin: Plugin,
    pub description: Description,
}

impl Plugins {
    /// These operators of the crate under test.
    pub fn of(entries: impl IntoIterator<Item = Entry>) -> Self {
        let mut plugins = Self::default();
        for entry in entries {
            plugins.add(entry);
        }
        plugins
    }

    /// Adds an operator of the crate under test. It replaces one that has its name.
    ///
    /// # Panics
    /// If the operator panics while it is described.
    pub fn add(&mut self, entry: Entry) {
        let plugin = Plugin::of_entry(entry);
        for description in plugin.describe().expect("an operator that can be described").operators {
            self.insert(plugin, description);
        }
    }

    /// Adds every operator of a plugin, given what its `pozzolan_plugin` returns. It fails if one of their
    /// names is taken.
    ///
    /// # Safety
    /// `table` must be null, or a table as `pozzolan.h` describes it that stays valid until the process ends.
    #[allow(unsafe_code)]
    pub unsafe fn add_table(&mut self, table: *const abi::Plugin) -> Result<()> {
        // SAFETY: the caller vouches for the table.
        let plugin = unsafe { Plugin::of_table(table) }?;
        for description in plugin.describe()?.operators {
            if self.operators.contains_key(&description.name) {
                bail!("there are two operators `{}`", description.name);
            }
            self.insert(plugin, description);
        }
        Ok(())
    }

    fn insert(&mut self, plugin: Plugin, description: Description) {
        self.operators.insert(description.name.clone(), Arc::new(KnownOperator { plugin, description }));
    }

    /// The description of each operator, in the order in which they were added.
    pub fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.operators.values().map(|operator| &operator.description)
    }

    /// The description of the operator of that name.
    pub fn description(&self, name: &str) -> Result<&Description> {
        Ok(&self.find(name)?.description)
    }

    pub(crate) fn find(&self, name: &str) -> Result<&KnownOperator> {
        match self.operators.get(name) {
            Some(operator) => Ok(operator),
            None => Err(Error::new(format!("the trial has no operator `{name}`"))
                .help("add it with `Trial::beside`, or add its plugin to the `Plugins`")),
        }
    }
}
