//! `pozzolan plugin`.

mod build;
mod scaffold;

use std::path::PathBuf;
use std::process::ExitCode;

use pozzolan_pipeline::Failure;
use pozzolan_sdk::description::PluginDescription;
use pozzolan_sdk::names;
use pozzolan_worker::plugins::installed::{self, FoundPlugin};
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::listing::printable;
use crate::terminal::say;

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

fn operators(description: &PluginDescription) -> Vec<&str> {
    description.operators.iter().map(|operator| operator.name.as_str()).collect()
}

fn line(listed: &FoundPlugin, width: usize) -> String {
    let origin = listed.library.path.as_ref().map_or("standard".into(), |path| path.display().to_string());
    let offered = match &listed.description {
        Ok(own) if listed.library.path.is_some() => {
            format!("{:8} {}", own.version, operators(own).join(", "))
        }
        Ok(own) => format!("{:8} {}", own.version, names::count(own.operators.len(), "operator")),
        Err(error) => format!("cannot be used: {error}"),
    };
    printable(&format!("{:width$}  {offered}  ({origin})", listed.name()))
}

fn event(listed: &FoundPlugin) -> serde_json::Value {
    let description = listed.description.as_ref();
    json!({
        "event": "plugin",
        "name": listed.name(),
        "path": listed.library.path.as_ref().map(|path| path.to_string_lossy()),
        "installed": listed.is_installed,
        "version": description.ok().map(|own| &own.version),
        "operators": description.map(operators).unwrap_or_default(),
        "error": description.err().map(ToString::to_string),
    })
}

impl Plugin {
    pub fn run(self, global: &Global) -> CommandResult {
        let sources = global.sources();
        let told = match self {
            Self::New { folder } => {
                let (operator, folder) = (scaffold::write(&folder)?, folder.display());
                format!(
                    "Wrote `{operator}` in {folder}. Build and install it with: pozzolan plugin install {folder}"
                )
            }
            Self::Install { path } => {
                let library = if path.is_dir() { build::library(&path)? } else { path };
                let (plugin, target) = installed::install(&sources, &library).map_err(Failure::mistake)?;
                format!(
                    "Installed `{}`, with {}, as {}",
                    plugin.name,
                    names::list(operators(&plugin)),
                    target.display()
                )
            }
            Self::Remove { name } => {
                format!("Removed {}", installed::remove(&sources, &name).map_err(Failure::mistake)?.display())
            }
            Self::List => {
                let all = installed::list(&sources).map_err(Failure::mistake)?;
                all.iter().filter(|_| global.json).for_each(|listed| say(event(listed)));
                let width = all.iter().map(|listed| listed.name().chars().count()).max().unwrap_or(0);
                all.iter().map(|listed| line(listed, width)).collect::<Vec<_>>().join("\n")
            }
        };
        say(if global.json { json!({ "event": "done", "ok": true }).to_string() } else { printable(&told) });
        Ok(ExitCode::SUCCESS)
    }
}
