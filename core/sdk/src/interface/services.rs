//! The host's services that reach outside a task: files, programs and the names of nodes.
//!
//! The host notes what each of them gave, and computes the result again when that changes.

use std::path::PathBuf;

use crate::protocol::{LoadRequest, Probe, Versions};
use crate::setting::{Consent, FilePath};
use crate::{Host, Result, SourceFile, Value};

impl Host {
    /// Where to open a file that a setting names. The result is computed again when the file changes.
    pub fn file(self, file: &FilePath) -> Result<PathBuf> {
        self.request(c"file", file)
    }

    /// The pipeline's folder, where the paths in settings start. It must not reach a result.
    pub fn folder(self) -> Result<PathBuf> {
        self.request(c"folder", &())
    }

    /// What a program says of its installation, or `None` if there is no such program.
    ///
    /// The result is computed again when that changes. Only an operator that
    /// [runs code](crate::Entry::runs_code) may ask.
    pub fn probe(self, probe: &Probe) -> Result<Option<Versions>> {
        self.request(c"probe", probe)
    }

    /// Reads a model, learner or optimizer that a run has saved. One that holds code needs the user's
    /// consent.
    pub fn load(self, file: &SourceFile, consent: Consent) -> Result<Value> {
        self.request(c"load", &LoadRequest { file: file.clone(), trust: consent.0 })
    }

    /// The names of the nodes on a port. Ask only when needed: renaming them then computes the result again.
    pub fn labels(self, port: &str) -> Result<Vec<String>> {
        self.request(c"labels", &port)
    }
}
