//! The flags that several commands share.

use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use pozzolan_engine::plugins::Sources;
use pozzolan_engine::{Failure, Options, Request, Study};

use crate::trust;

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
    pub fn sources(&self) -> Sources {
        Sources { embedded: crate::PLUGINS, folders: self.plugin_dir.clone() }
    }

    pub fn options(&self) -> Options {
        let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
        let jobs = self.jobs.map_or_else(cores, |jobs| jobs.get().into());
        Options {
            assignments: Vec::new(),
            jobs,
            results: None,
            cache: None,
            plugins: self.sources(),
            uses_cluster: false,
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
        let (assignments, results, cache) = (self.assignments.clone(), self.out.clone(), self.cache.clone());
        let uses_cluster = self.executor == Executor::Slurm;
        let options = Options { assignments, results, cache, uses_cluster, ..global.options() };
        let mut study = Study::open(&self.pipeline, options)?;
        if self.trust {
            trust::tell_if_forgotten(study.trust());
        }
        Ok(study)
    }

    /// For a command that runs nodes, and so may have to ask about their code.
    pub fn open_to_run(&self, global: &Global) -> Result<Study, Failure> {
        let mut study = self.open(global)?;
        if !global.json {
            trust::ask(&mut study);
        }
        Ok(study)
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
