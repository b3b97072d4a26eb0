//! `pozzolan plugin` starts, installs, lists and removes the user's plugins.

mod build;
mod scaffold;

use std::path::PathBuf;
use std::process::ExitCode;

use pozzolan_pipeline::Failure;
use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::names;
use pozzolan_worker::plugins::PluginSources;
use pozzolan_worker::plugins::installed::{self, FoundPlugin};
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::terminal::{printable, say, say_done};

/// Start, install, list and remove plugins
#[derive(clap::Subcommand)]
pub enum Plugin {
    /// Write a Rust crate with one learner and its test, and the SDK that it needs
    New {
        /// The plugin's name, which is also that of the folder to make
        #[arg(value_name = "NAME")]
        folder: PathBuf,
    },
    /// Make a plugin available to all your studies, in the place of any earlier build of it
    Install {
        /// A built library, or the folder of a crate, which is built first
        #[arg(default_value = ".")]
        path: PathBuf,
    },
    /// List the plugins, and where each comes from
    List,
    /// Delete an installed plugin
    Remove { name: String },
}

impl Plugin {
    pub fn run(self, global: &Global) -> CommandResult {
        let sources = global.sources();
        let message = match self {
            Self::New { folder } => {
                let operator = scaffold::write(&folder)?;
                let folder = folder.display();
                format!(
                    "Wrote `{operator}` in {folder}. Build and install it with: \
                     pozzolan plugin install {folder}"
                )
            }
            Self::Install { path } => install(&sources, path)?,
            Self::Remove { name } => {
                let removed = installed::remove(&sources, &name).map_err(Failure::mistake)?;
                format!("Removed {}", removed.display())
            }
            Self::List => {
                let plugins = installed::list(&sources).map_err(Failure::mistake)?;
                if global.json {
                    for plugin in &plugins {
                        say(plugin_event(plugin));
                    }
                }
                let name_width =
                    plugins.iter().map(|plugin| plugin.name().chars().count()).max().unwrap_or(0);
                plugins.iter().map(|plugin| line(plugin, name_width)).collect::<Vec<_>>().join("\n")
            }
        };
        say_done(printable(&message), global.json);
        Ok(ExitCode::SUCCESS)
    }
}

/// Installs a library, or the one that a crate's folder builds, and says what it has installed.
fn install(sources: &PluginSources, path: PathBuf) -> Result<String, Failure> {
    let library = if path.is_dir() { build::library(&path)? } else { path };
    let (plugin, copy) = installed::install(sources, &library).map_err(Failure::mistake)?;
    let operators = names::list(operator_names(&plugin));
    Ok(format!("Installed `{}`, with {operators}, as {}", plugin.name, copy.display()))
}

fn operator_names(description: &PluginDescription) -> Vec<&str> {
    description.operators.iter().map(|operator| operator.name.as_str()).collect()
}

/// The operators of a standard plugin are only counted, since they are many.
fn line(plugin: &FoundPlugin, name_width: usize) -> String {
    let origin = plugin.library.path.as_ref().map_or("standard".into(), |path| path.display().to_string());
    let offered = match &plugin.description {
        Ok(description) if plugin.library.path.is_some() => {
            format!("{:8} {}", description.version, operator_names(description).join(", "))
        }
        Ok(description) => {
            format!("{:8} {}", description.version, names::count(description.operators.len(), "operator"))
        }
        Err(error) => format!("cannot be used: {error}"),
    };
    format!("{:name_width$}  {offered}  ({origin})", plugin.name())
}

fn plugin_event(plugin: &FoundPlugin) -> serde_json::Value {
    let description = plugin.description.as_ref();
    json!({
        "event": "plugin",
        "name": plugin.name(),
        "path": plugin.library.path.as_ref().map(|path| path.to_string_lossy()),
        "installed": plugin.is_installed,
        "version": description.ok().map(|description| &description.version),
        "operators": description.map(operator_names).unwrap_or_default(),
        "error": description.err().map(ToString::to_string),
    })
}
