//! This is the model that `python.learner` fits: pickled estimators, with the text of the user's modules.
//!
//! A pickle only names its classes. With their source beside it, a saved model predicts the same after the
//! script has been edited, and on a computer that never had the script.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::{ArrayRef, LargeBinaryArray};
use pozzolan_sdk::offers::{Call, Classes, Probabilities};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::Versions;
use pozzolan_sdk::setting::Program;
use pozzolan_sdk::{Encoder, IntoArray};
use serde_json::json;

use crate::installation::Installation;
use crate::interpreter::{Interpreter, Reply};
use crate::pool;

/// One of the user's modules.
#[derive(Serialize, Deserialize, Hash)]
struct ModuleSource {
    /// It is relative to the pipeline's folder.
    path: String,
    text: String,
    is_package: bool,
}

/// What the bridge reports of the code that a fit ran.
#[derive(Deserialize)]
pub struct FittedCode {
    /// The user's modules, by name.
    sources: BTreeMap<String, ModuleSource>,
    /// The SHA-256 of each data file that they read, by path.
    digests: BTreeMap<String, String>,
    /// The installed packages that they import.
    packages: Vec<String>,
}

/// How features become plain numbers, and the names of the columns that they become. It is saved as a pair.
#[derive(Serialize, Deserialize)]
pub struct Encoding(Encoder, Vec<String>);

impl Encoding {
    pub fn fit(features: &Table) -> Result<Self> {
        let encoder = Encoder::fit(features)?;
        // XGBoost refuses these signs in a name.
        let names = encoder.names(features).iter().map(|name| name.replace(['[', ']', '<'], "_")).collect();
        Ok(Self(encoder, names))
    }
}

/// Returns the features as the estimators get them, as an Arrow stream.
pub fn features_stream(encoding: Option<&Encoding>, rows: &Table) -> Result<Vec<u8>> {
    let Some(Encoding(encoder, names)) = encoding else { return rows.to_stream() };
    let numbers = encoder.encode(rows)?.x;
    let mut columns = Vec::new();
    for (i, name) in names.iter().take(numbers.columns()).enumerate() {
        columns.push((Column::number(name, None), numbers.column(i).into_array()));
    }
    Table::from_columns(numbers.rows(), columns).to_stream()
}

#[derive(Serialize, Deserialize)]
pub struct Estimators {
    /// The program that fitted them, if the user named one.
    python: Option<Program>,
    /// The versions of Python and of the packages that the script imports, at the time of the fit.
    versions: Versions,
    sources: BTreeMap<String, ModuleSource>,
    /// The SHA-256 of each data file that the fit read. A prediction refuses to read a changed one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    digests: BTreeMap<String, String>,
    #[serde(rename = "encoder")]
    encoding: Option<Encoding>,
    /// Its one cell holds a pickled list, with an estimator for each target.
    pickle: Table,
    /// If the target is a class, these are the names of those that the estimator knows by number.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    classes: Vec<String>,
    /// By this number an interpreter knows whether it has unpickled them already.
    #[serde(skip, default = "new_id")]
    id: u64,
}

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Estimators {
    /// `versions` are those of all installed packages. Only the ones that the code imports are kept.
    pub fn new(
        python: Option<Program>,
        mut versions: Versions,
        code: FittedCode,
        encoding: Option<Encoding>,
        pickle: Vec<u8>,
    ) -> Self {
        versions.retain(|name, _| name == "Python" || code.packages.contains(name));
        let cell: ArrayRef = Arc::new(LargeBinaryArray::from_iter_values([pickle]));
        let pickle = Table::new(1).with("pickle", cell);
        Self {
            python,
            versions,
            sources: code.sources,
            digests: code.digests,
            encoding,
            pickle,
            classes: Vec::new(),
            id: new_id(),
        }
    }

    pub fn of_classes(self, classes: Vec<String>) -> Self {
        Self { classes, ..self }
    }

    /// Returns the Python that fitted them, or the default one on a computer that lacks it.
    fn installation(&self, host: Host) -> Result<Installation> {
        if let Some(program) = &self.python
            && let Some(installation) = Installation::probe(program, host)?
        {
            return Ok(installation);
        }
        Installation::find(None, host)
    }

    /// A pickle may load under other versions, and yet predict something else.
    fn warn_of_other_versions(&self, installed: &Versions, host: Host) {
        for (name, then) in &self.versions {
            match installed.get(name) {
                Some(now) if now == then => {}
                Some(now) => {
                    host.warn(format!("the model was fitted with {name} {then}, and is used with {now}"))
                }
                None => host.warn(format!("the model was fitted with {name} {then}, which is not installed")),
            }
        }
    }

    /// Returns the predictions as an Arrow stream. The pickle is sent only if the interpreter lacks it.
    fn predict_in(&self, python: &mut Interpreter, features: &[u8], host: Host) -> Result<Vec<u8>> {
        let mut request = json!({ "id": self.id, "classes": self.classes.len() });
        let Reply::<bool> { body: had_model, blobs } = python.call("predict", &request, &[features], host)?;
        if had_model {
            return Ok(blobs.concat());
        }
        let cells = self.pickle.array("pickle")?.as_binary_opt::<i64>();
        let Some(pickle) = cells.and_then(|cells| cells.iter().next()?) else {
            bail!("the model is damaged")
        };
        request["sources"] = json!(self.sources);
        request["digests"] = json!(self.digests);
        let reply: Reply<bool> = python.call("predict", &request, &[features, pickle], host)?;
        Ok(reply.blobs.concat())
    }

    fn probabilities(&self, rows: &Table, host: Host) -> Result<Classes> {
        let probabilities = Matrix::from_table(&self.numbers(rows, host)?)?;
        Ok(Classes { names: self.classes.clone(), probabilities })
    }

    /// Returns a column for each target, or for each class.
    fn numbers(&self, rows: &Table, host: Host) -> Result<Table> {
        let features = features_stream(self.encoding.as_ref(), rows)?;
        let installation = self.installation(host)?;
        self.warn_of_other_versions(&installation.versions, host);
        let stream = pool::with_interpreter(&installation, &self.sources, |python| {
            self.predict_in(python, &features, host)
        })?;

        // Making each column anew turns NaN and infinity into missing values, as other operators expect.
        let predicted = Table::from_stream(&stream)?;
        let mut columns = Vec::new();
        for (column, _) in predicted.columns() {
            let numbers = predicted.numbers(&column.name)?;
            columns.push((column, numbers.into_array()));
        }
        Ok(Table::from_columns(predicted.rows(), columns))
    }
}

impl Predictor for Estimators {
    const VERSION: u32 = 1;

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        if self.classes.is_empty() {
            return self.numbers(rows, host);
        }
        self.probabilities(rows, host)?.likeliest().select(["class"])
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        if self.classes.is_empty() {
            return Ok(());
        }
        call.answer::<Probabilities>(|rows| self.probabilities(&rows, host))
    }
}
