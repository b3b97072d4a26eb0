//! `pozzolan operators` prints the manual of the operators that the loaded plugins offer.

use std::process::ExitCode;

use pozzolan_pipeline::{Failure, Operator, Registry};
use pozzolan_worker::plugins::load_registry;
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::manual;
use crate::terminal::{printable, say};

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
        let mut chosen = family(&registry, self.name.as_deref());
        let mut is_one_by_name = false;
        if chosen.is_empty()
            && let Some(name) = &self.name
        {
            chosen.push(registry.find(name).map_err(Failure::mistake)?);
            is_one_by_name = true;
        }
        if global.json {
            for operator in chosen {
                say(json!(operator.description));
            }
        } else if self.markdown {
            say(manual::markdown(&chosen).trim_end());
        } else if is_one_by_name {
            say(printable(manual::for_terminal(chosen[0]).trim_end()));
        } else {
            print_summaries(&chosen);
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Gives the operators of the family with that name, or without a name all operators.
fn family<'a>(registry: &'a Registry, name: Option<&str>) -> Vec<&'a Operator> {
    let prefix = name.map_or(String::new(), |name| format!("{}.", name.trim_end_matches('.')));
    let all = registry.operators().map(AsRef::as_ref);
    all.filter(|operator| operator.description.name.starts_with(&prefix)).collect()
}

fn print_summaries(operators: &[&Operator]) {
    let width = operators.iter().map(|operator| operator.description.name.len()).max().unwrap_or(0);
    for Operator { description, .. } in operators {
        say(printable(&format!("{:width$}  {}", description.name, manual::summary(description))));
    }
}
