//! The settings that both operators have: which function to call, with what, and in which interpreter.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::setting::Program;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Script {
    /// The Python file.
    pub file: FilePath,
    /// The name of the function in it.
    pub function: String,
    /// The interpreter, such as `.venv/bin/python`. It needs pandas and pyarrow. The default is `python` on `PATH`, or
    /// else `python3`.
    pub python: Option<Program>,
    #[serde(flatten)]
    pub arguments: SettingsJson,
}

/// As the bridge takes it.
#[derive(Serialize)]
pub struct Invocation<'a> {
    file: &'a str,
    function: &'a str,
    arguments: &'a SettingsJson,
    seed: u32,
}

impl Script {
    pub fn plan(&self, plan: &mut Plan) {
        let is_name = self.function.chars().all(|c| c.is_alphanumeric() || c == '_');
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

    /// Calls with the same owner may share an interpreter.
    pub fn owner(&self) -> (&str, &str) {
        (&self.file, &self.function)
    }

    pub fn invocation(&self, seed: u64) -> Invocation<'_> {
        // Most libraries take a seed of 31 bits.
        Invocation {
            file: &self.file,
            function: &self.function,
            arguments: &self.arguments,
            seed: (seed % (1 << 31)) as u32,
        }
    }
}
