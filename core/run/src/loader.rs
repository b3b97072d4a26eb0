//! The loader reads a study's pipeline and finds its plugins. It does so afresh for each run, since a watch
//! must follow changes to both.

use std::sync::Arc;

use pozzolan_pipeline::{Failure, Folders, Pipeline, Registry};
use pozzolan_store::Snapshot;
use pozzolan_worker::parent::PlanningClient;
use pozzolan_worker::plugins::{PluginSources, discover};
use pozzolan_worker::protocol::Setup;
use serde_json::Value as Json;

use crate::paths::StudyPaths;
use crate::trust::{self, Trust};

/// A pipeline that has been read but not checked, with the operators that it may use.
pub struct Loaded {
    pub pipeline: Pipeline,
    pub registry: Arc<Registry>,
    /// Workers for this pipeline need this setup.
    pub setup: Arc<Setup>,
    /// These nodes run code, and may not, since the folder is not trusted.
    pub withheld: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Loader {
    /// A command may put a pipeline together, which then takes the place of the file.
    pub inline: Option<Json>,
    /// These come from `--set`.
    pub assignments: Vec<String>,
    pub plugins: PluginSources,
}

impl Loader {
    /// Reads the pipeline. The `further` assignments come after those of `--set`.
    pub fn read(
        &self,
        paths: &StudyPaths,
        further: &[String],
        snapshot: &mut Snapshot,
    ) -> Result<Pipeline, Failure> {
        let folders = Folders { pipeline: paths.folder.clone(), caller: paths.caller.clone() };
        if let Some(json) = &self.inline {
            return Ok(pozzolan_pipeline::from_json(json.clone(), folders, &[]));
        }
        let assignments = [&self.assignments, further].concat();
        snapshot
            .read(&paths.pipeline(), |path| pozzolan_pipeline::read(path, &paths.name, folders, &assignments))
    }

    /// `client` is asked about any plugin whose description is not cached.
    pub fn load(
        &self,
        paths: &StudyPaths,
        trust: &Trust,
        client: &mut PlanningClient,
        snapshot: &mut Snapshot,
    ) -> Result<Loaded, Failure> {
        let pipeline = self.read(paths, &[], snapshot)?;
        let libraries = self.plugins.libraries(snapshot).map_err(Failure::mistake)?;
        let registry = discover(&libraries, self.plugins.embedded, client)?;

        let mut code = registry.code_asked_for(&pipeline);
        let mut withheld = registry.nodes_with_code(&pipeline);
        if withheld.is_empty() || trust.is_given() {
            withheld.clear();
        } else {
            for is_allowed in code.values_mut() {
                *is_allowed = false;
            }
            trust::follow_list(snapshot);
        }

        let operators = registry
            .operators()
            .map(|operator| (operator.description.name.clone(), operator.plugin.library.clone()));
        let setup = Setup {
            cache: paths.cache.clone(),
            folder: paths.folder.clone(),
            operators: operators.collect(),
            code,
        };
        Ok(Loaded { pipeline, registry: registry.into(), setup: setup.into(), withheld })
    }
}
