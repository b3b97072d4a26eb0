//! `pozzolan operators`.

use std::process::ExitCode;

use pozzolan_pipeline::{Failure, Operator};
use pozzolan_worker::plugins::load_registry;
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::listing::printable;
use crate::manual;
use crate::terminal::say;

/// List the operators, or show one's ports, settings and example
#[derive(clap::Args)]
pub struct Operators {
    /// An operator, or a family such as `learn`
    name: Option<String>,
    /// Print the reference in Markdown
    #[arg(long)]
    markdown: bool,
}

impl Operators {
    pub fn run(self, global: &Global) -> CommandResult {
        let registry = load_registry(&global.sources())?;
        let family =
            self.name.as_ref().map_or(String::new(), |name| format!("{}.", name.trim_end_matches('.')));
        let all = registry.operators().map(AsRef::as_ref);
        let mut chosen: Vec<&Operator> =
            all.filter(|operator| operator.description.name.starts_with(&family)).collect();
        let single = self.name.filter(|_| chosen.is_empty());
        if let Some(name) = &single {
            chosen.push(registry.find(name).map_err(Failure::mistake)?);
        }
        if global.json {
            chosen.iter().for_each(|operator| say(json!(operator.description)));
        } else if self.markdown {
            say(manual::markdown(&chosen).trim_end());
        } else if single.is_some() {
            say(printable(manual::for_terminal(chosen[0]).trim_end()));
        } else {
            let width = chosen.iter().map(|operator| operator.description.name.len()).max().unwrap_or(0);
            for Operator { description, .. } in chosen {
                say(printable(&format!("{:width$}  {}", description.name, manual::summary(description))));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
