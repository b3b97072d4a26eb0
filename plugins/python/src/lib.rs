//! The `python.` operators call the user's own functions.
//!
//! They run the user's interpreter as a subprocess and never link Python, so one binary works with any
//! installation of it. The Python side is in the folder `bridge`.

mod estimators;
mod installation;
mod interpreter;
mod learner;
mod pool;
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
