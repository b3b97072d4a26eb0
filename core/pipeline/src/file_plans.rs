//! A reader is planned once for each of its files, since each may have other columns.
//!
//! The plans of all files of a node are cached in one entry, because creating a file in the cache costs more
//! than planning one.

use std::collections::HashMap;

use pozzolan_sdk::protocol::{PlanReply, PlanRequest};
use pozzolan_sdk::{Problem, Shape};
use pozzolan_store::{Digest, Section, Store};
use serde::{Deserialize, Serialize};

use crate::planner::Planner;
use crate::variant::DataFile;

/// What a node will give for each of its files, with one set of settings and inputs.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct FilePlans {
    /// Thousands of files have few different shapes. So this has each different list of output shapes once,
    /// after the name of the first file that has it.
    shapes: Vec<(String, Vec<Shape>)>,
    files: Vec<FilePlan>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct FilePlan {
    /// This hashes the file's name and content. It is `None` if the plan is not worth remembering.
    #[serde(rename = "of")]
    file_hash: Option<Digest>,
    /// This is a position in [`FilePlans::shapes`].
    shapes: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    problems: Vec<Problem>,
}

impl FilePlans {
    /// Stands for a task that has no file, or whose files are not looked into.
    pub fn single(shapes: Vec<Shape>) -> Self {
        Self { shapes: vec![(String::new(), shapes)], files: vec![FilePlan::default()] }
    }

    /// Plans each file that is new or has changed since the plans were cached under `key`.
    pub fn of(
        files: &[DataFile],
        mut request: PlanRequest,
        key: Digest,
        store: &Store,
        planner: &mut dyn Planner,
    ) -> Self {
        let cached: Self = store.get(Section::Plans, key).unwrap_or_default();
        let by_hash: HashMap<Digest, &FilePlan> =
            cached.files.iter().filter_map(|plan| Some((plan.file_hash?, plan))).collect();
        let mut plans = Self::default();
        for file in files {
            let name = &file.source.name;
            let file_hash = file.fingerprint.as_ref().ok().map(|content| Digest::of(&(name, content.digest)));
            if let Some(plan) = file_hash.and_then(|hash| by_hash.get(&hash)) {
                let (_, shapes) = &cached.shapes[plan.shapes];
                plans.add(name, file_hash, shapes, plan.problems.clone());
                continue;
            }
            request.file = Some(file.source.clone());
            match plan_file(file, &request, planner) {
                Ok(Some(reply)) => plans.add(name, file_hash, &reply.outputs, reply.problems),
                Ok(None) => plans.add(name, None, &[], Vec::new()),
                Err(error) => plans.add(name, None, &[], error.problems),
            }
        }
        if plans != cached {
            // Plans that cannot be kept are asked for again.
            store.put(Section::Plans, key, &plans).ok();
        }
        plans
    }

    fn add(&mut self, file_name: &str, file_hash: Option<Digest>, shapes: &[Shape], problems: Vec<Problem>) {
        let position = self.shapes.iter().position(|(_, known)| known == shapes).unwrap_or(self.shapes.len());
        if position == self.shapes.len() {
            self.shapes.push((file_name.into(), shapes.to_vec()));
        }
        self.files.push(FilePlan { file_hash, shapes: position, problems });
    }

    /// Gives the output shapes of each file, after the name of the first file that has the same.
    pub fn shapes(&self) -> impl Iterator<Item = &(String, Vec<Shape>)> {
        self.files.iter().map(|plan| &self.shapes[plan.shapes])
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.files.iter().flat_map(|plan| &plan.problems)
    }
}

/// It is `None` if the file changed meanwhile. One that is still being written proves nothing of the
/// pipeline.
fn plan_file(
    file: &DataFile,
    request: &PlanRequest,
    planner: &mut dyn Planner,
) -> pozzolan_sdk::Result<Option<PlanReply>> {
    let fingerprint = file.fingerprint.clone()?;
    let reply = planner.plan(request)?;
    Ok(if fingerprint.holds(&file.source.path) { Some(reply) } else { None })
}
