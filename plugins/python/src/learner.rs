//! `python.learner`: any estimator in the style of scikit-learn.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::{ArrayRef, LargeBinaryArray};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::Versions;
use pozzolan_sdk::setting::Program;
use pozzolan_sdk::{Encoder, IntoArray};
use serde_json::json;

use crate::interpreter::Installation;
use crate::script::Script;

/// Fits the estimator that your Python function returns: anything with `fit(X, y)` and `predict(X)`.
///
/// The function is called afresh for each fit and each target. `X` is a pandas DataFrame of the features. Any further
/// setting goes to the function if that has such a parameter, and else to the estimator's `set_params`, so
/// `learn.tuned` and `matrix` can vary it. The function also gets `seed` if it has such a parameter, and `fit` gets the
/// rows' `groups` likewise.
///
/// The model is a pickle with the script's text, and so is code: `predict` and `model.load` ask for your trust.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PythonLearner {
    #[serde(flatten)]
    script: Script,
    /// As for the other learners, text becomes a column `feature=label` for each label, and a missing number the
    /// median. With `false`, the estimator gets the features as they are.
    #[serde(default = "pozzolan_sdk::setting::yes")]
    encode: bool,
}

/// One of the user's own modules.
#[derive(Serialize, Deserialize, Hash)]
struct Source {
    /// From the pipeline's folder.
    path: String,
    text: String,
    is_package: bool,
}

/// What unpickling needs.
#[derive(Serialize, Deserialize)]
struct Code {
    /// By module.
    sources: BTreeMap<String, Source>,
    /// SHA-256, of the data files that they read.
    digests: BTreeMap<String, String>,
    /// The packages that they import.
    packages: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Estimators {
    python: Option<Program>,
    /// Of Python, and of the packages that the script imports.
    versions: Versions,
    sources: BTreeMap<String, Source>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    digests: BTreeMap<String, String>,
    /// With the names of its columns.
    encoder: Option<(Encoder, Vec<String>)>,
    /// One cell: a list with an estimator for each target.
    pickle: Table,
    /// By which an interpreter knows that it has loaded them.
    #[serde(skip, default = "new_id")]
    id: u64,
}

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

fn encoded(encoder: Option<&(Encoder, Vec<String>)>, rows: &Table) -> Result<Vec<u8>> {
    let Some((encoder, names)) = encoder else { return rows.to_stream() };
    let x = encoder.encode(rows)?.x;
    let column = |(i, name): (usize, &String)| (Column::number(name, None), x.column(i).into_array());
    Table::from_columns(x.rows(), names.iter().take(x.columns()).enumerate().map(column)).to_stream()
}

impl Learner for PythonLearner {
    const NAME: &str = "python.learner";
    const PHRASE: &str = "the estimator from the Python function `{function}`";
    const EXAMPLE: &str = "uses: python.learner\nwith: { file: methods.py, function: boosted, max_depth: 3 }";
    type Fitted = Estimators;

    fn plan(&self, plan: &mut Plan) {
        self.script.plan(plan);
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<Estimators> {
        let (host, targets) = (task.host, data.targets.layout());
        targets.names().try_for_each(|target| targets.number(target).map(drop))?;
        let encoder = self.encode.then(|| Encoder::fit(&data.features)).transpose()?.map(|encoder| {
            // XGBoost refuses these in a name.
            let names =
                encoder.names(&data.features).iter().map(|name| name.replace(['[', ']', '<'], "_")).collect();
            (encoder, names)
        });
        let groups = Table::new(data.rows())
            .with("group", Vec::from_iter(data.groups.iter().map(|own| i64::from(*own))));
        let blobs =
            [encoded(encoder.as_ref(), &data.features)?, data.targets.to_stream()?, groups.to_stream()?];
        let installation = Installation::find(self.script.python.as_ref(), host)?;
        let request = self.script.invocation(task.seed);
        let (Code { sources, digests, packages }, pickle) = installation
            .with(self.script.owner(), |python| {
                python.call("fit", &request, &blobs.each_ref().map(Vec::as_slice), host)
            })?;
        let mut versions = installation.versions;
        versions.retain(|name, _| name == "Python" || packages.contains(name));
        let cell: ArrayRef = Arc::new(LargeBinaryArray::from_iter_values([pickle.concat()]));
        let (python, pickle) = (self.script.python.clone(), Table::new(1).with("pickle", cell));
        Ok(Estimators { python, versions, sources, digests, encoder, pickle, id: new_id() })
    }
}

impl Estimators {
    /// The interpreter that fitted them, or the default one if they have been taken where that is not.
    fn installation(&self, host: Host) -> Result<Installation> {
        let own = self.python.as_ref().map(|named| Installation::probe(named, host)).transpose()?.flatten();
        let installation = own.map_or_else(|| Installation::find(None, host), Ok)?;
        for (name, then) in &self.versions {
            match installation.versions.get(name) {
                Some(now) if now == then => {}
                Some(now) => {
                    host.warn(format!("the model was fitted with {name} {then}, and is used with {now}"))
                }
                None => host.warn(format!("the model was fitted with {name} {then}, which is not installed")),
            }
        }
        Ok(installation)
    }
}

impl Predictor for Estimators {
    const VERSION: u32 = 1;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let x = encoded(self.encoder.as_ref(), rows)?;
        let predicted = self.installation(host)?.with(&self.sources, |python| {
            let (is_loaded, predicted): (bool, _) =
                python.call("predict", &json!({ "id": self.id }), &[&x], host)?;
            if is_loaded {
                return Ok(predicted);
            }
            let cells = self.pickle.array("pickle")?.as_binary_opt::<i64>();
            let pickle = cells
                .and_then(|cells| cells.iter().next()?)
                .ok_or_else(|| Error::new("the model is damaged"))?;
            let request = json!({ "id": self.id, "sources": self.sources, "digests": self.digests });
            python.call::<bool>("predict", &request, &[&x, pickle], host).map(|(_, predicted)| predicted)
        })?;
        let predicted = Table::from_stream(&predicted.concat())?;
        let finite =
            |(column, _): (Column, _)| Ok((column.clone(), predicted.numbers(&column.name)?.into_array()));
        Ok(Table::from_columns(
            predicted.rows(),
            predicted.columns().map(finite).collect::<Result<Vec<_>>>()?,
        ))
    }
}
