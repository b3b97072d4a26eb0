//! The `python.` operators. They run the user's own interpreter as a subprocess, and never link Python.

mod interpreter;
mod learner;
mod script;
mod table;

use pozzolan_sdk::prelude::*;

plugin!(
    "python",
    [
        Entry::operator::<table::PythonTable>().runs_code(),
        Entry::learner::<learner::PythonLearner>().runs_code()
    ]
);
