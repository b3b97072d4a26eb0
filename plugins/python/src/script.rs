//! Both operators have these settings, which say what function to call, with what, and in which Python.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::setting::Program;
use serde::de::DeserializeOwned;

use crate::installation::Installation;
use crate::interpreter::Reply;
use crate::pool;

/// Most libraries take a seed of 31 bits, so it is kept below this.
const SEED_LIMIT: u64 = 1 << 31;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Script {
    /// The Python file.
    file: FilePath,
    /// The name of the function in it.
    pub function: String,
    /// The interpreter, such as `.venv/bin/python`. It needs pandas and pyarrow. The default is `python` on
    /// `PATH`, or else `python3`.
    pub python: Option<Program>,
    #[serde(flatten)]
    arguments: SettingsJson,
}

/// The request by which the bridge finds the user's function and calls it.
#[derive(Serialize)]
struct Invocation<'a> {
    file: &'a str,
    function: &'a str,
    arguments: &'a SettingsJson,
    seed: u32,
}

impl Script {
    /// Notes the mistakes that show without running any code.
    pub fn plan(&self, plan: &mut Plan) {
        let is_name = self.function.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        if !is_name || self.function.is_empty() {
            plan.problem(
                at!("function"),
                Error::new("`function` is the function's bare name, with no brackets"),
            );
        }
        if self.file.to_lowercase().ends_with(".ipynb") {
            plan.problem(
                at!("file"),
                Error::new("a notebook cannot be run").help("put the function in a .py file"),
            );
        }
    }

    pub fn installation(&self, host: Host) -> Result<Installation> {
        Installation::find(self.python.as_ref(), host)
    }

    /// Calls a function of the bridge that in turn calls the user's.
    pub fn call<T: DeserializeOwned>(
        &self,
        installation: &Installation,
        bridge_function: &str,
        streams: &[Vec<u8>],
        task: &Task,
    ) -> Result<Reply<T>> {
        let invocation = Invocation {
            file: &self.file,
            function: &self.function,
            arguments: &self.arguments,
            seed: (task.seed % SEED_LIMIT) as u32,
        };
        let blobs: Vec<&[u8]> = streams.iter().map(Vec::as_slice).collect();
        // Calls of one function may share an interpreter, whatever their arguments.
        let owner = (invocation.file, invocation.function);
        pool::with_interpreter(installation, owner, |python| {
            python.call(bridge_function, &invocation, &blobs, task.host)
        })
    }
}
