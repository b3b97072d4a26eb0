//! Defines the flags that several commands share, and turns them into what the other crates take.
//!
//! The doc comments on the fields are the text of `--help`.

use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Args;
use pozzolan_pipeline::Failure;
use pozzolan_run::{Execution, Options, Request, Runner, Study};
use pozzolan_serve::Listen;
use pozzolan_worker::plugins::PluginSources;

use crate::{embedded, trust};

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Global {
    /// Also load the plugins in this folder
    #[arg(long, value_name = "FOLDER", global = true)]
    plugin_dir: Vec<PathBuf>,
    /// The most threads that all tasks together may use [default: one for each core]
    #[arg(short, long, value_name = "N", global = true)]
    jobs: Option<NonZero<u16>>,
    /// Print JSON, one event a line
    #[arg(long, global = true)]
    pub json: bool,
}

impl Global {
    pub fn sources(&self) -> PluginSources {
        PluginSources { embedded: embedded::PLUGINS, folders: self.plugin_dir.clone() }
    }

    pub fn jobs(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        self.jobs.map_or_else(cores, |jobs| jobs.get().into())
    }

    /// Prepares to run a pipeline that a command has put together, on this machine and with that cache.
    pub fn inline_runner(&self, pipeline: serde_json::Value, cache: &Path) -> Result<Runner, Failure> {
        let study = Study::inline(pipeline, Options { cache: Some(cache.into()), ..self.options() })?;
        Ok(Runner::new(study, Execution { jobs: self.jobs(), uses_cluster: false })?)
    }

    fn options(&self) -> Options {
        Options {
            assignments: Vec::new(),
            results: None,
            cache: None,
            plugins: self.sources(),
            trusting_command: trust::trusting_command(),
        }
    }
}

#[derive(Args)]
pub struct StudyFlags {
    /// A pipeline file, or the folder that holds pipeline.yaml
    #[arg(default_value = ".")]
    pub pipeline: PathBuf,
    /// Change one of the pipeline's `params`
    #[arg(long = "set", value_name = "NAME=VALUE")]
    assignments: Vec<String>,
    /// The folder for the results [default: results, beside the pipeline]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// The folder for the cache [default: .pozzolan, beside the pipeline]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<PathBuf>,
    /// Where the tasks run
    #[arg(long, value_enum, default_value_t = Executor::Local)]
    executor: Executor,
    /// Agree, from now on, to run the code in the study's folder, such as its Python scripts
    #[arg(long)]
    trust: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Executor {
    /// On this machine
    Local,
    /// As Slurm jobs, but for the quick ones. The nodes must see this program, the study and the cache
    Slurm,
}

impl StudyFlags {
    pub fn open(&self, global: &Global) -> Result<Study, Failure> {
        let options = Options {
            assignments: self.assignments.clone(),
            results: self.out.clone(),
            cache: self.cache.clone(),
            ..global.options()
        };
        let mut study = Study::open(&self.pipeline, options)?;
        if self.trust {
            trust::tell_if_forgotten(study.trust());
        }
        Ok(study)
    }

    /// Opens the study for a command that runs nodes, and so may have to ask about their code.
    pub fn open_to_run(&self, global: &Global) -> Result<Runner, Failure> {
        let mut study = self.open(global)?;
        if !global.json {
            trust::ask(&mut study);
        }
        let execution = Execution { jobs: global.jobs(), uses_cluster: self.executor == Executor::Slurm };
        Ok(Runner::new(study, execution)?)
    }
}

#[derive(Args)]
pub struct RequestFlags {
    /// The nodes that are wanted [default: the pipeline's `outputs`]
    #[arg(value_name = "NODE")]
    nodes: Vec<String>,
    /// Run this node even if it is cached
    #[arg(long, value_name = "NODE")]
    force: Vec<String>,
}

impl RequestFlags {
    pub fn request(&self) -> Request {
        Request { nodes: self.nodes.clone(), forced: self.force.clone() }
    }
}

#[derive(Args)]
pub struct ReadingFlags {
    /// A setting of `table.read`, such as decimal=comma or preamble=true
    #[arg(long = "set", visible_alias = "with", value_name = "NAME=VALUE")]
    pub settings: Vec<String>,
}

#[derive(Args)]
pub struct PageFlags {
    /// The page's port; 0 takes any that is free [default: 8750, or the next that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long, value_name = "IP")]
    address: Option<IpAddr>,
    /// A name by which visitors call this machine
    #[arg(long, value_name = "NAME")]
    host_name: Vec<String>,
}

impl PageFlags {
    pub fn listen(self) -> Listen {
        let token = std::env::var_os("POZZOLAN_TOKEN").map(|token| token.to_string_lossy().into_owned());
        let address = self.address.unwrap_or(Ipv4Addr::LOCALHOST.into());
        Listen { address, port: self.port, host_names: self.host_name, token }
    }
}
