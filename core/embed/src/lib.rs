//! Macros that put the standard plugins and the shipped studies into the binary, since `cargo install`
//! installs nothing else.

mod description;
mod folder;
mod invocation;
mod plugin;

use std::path::PathBuf;

use proc_macro::TokenStream;

use crate::invocation::{Invocation, Purpose};

/// Expands `plugins!(tables, trees)` to an array of `Embedded { name, digest, description, compressed }`.
///
/// Each plugin must be a dependency of the calling crate, so that cargo has built it, and that crate must
/// have a build script, so that there is an `OUT_DIR`. If a plugin cannot be found, the build fails.
#[proc_macro]
pub fn plugins(names: TokenStream) -> TokenStream {
    expand(plugin_array(&names.to_string()))
}

/// Expands `files!("../folder")` to an array of `(path within the folder, bytes)`. It leaves out the results
/// and the caches of studies that have been run there.
#[proc_macro]
pub fn files(folder: TokenStream) -> TokenStream {
    let folder = folder.to_string();
    let from_crate = folder.trim_matches('"');
    expand(cargo_folder("CARGO_MANIFEST_DIR").and_then(|root| folder::file_array(&root.join(from_crate))))
}

fn plugin_array(names: &str) -> Result<String, String> {
    let invocation = Invocation::of(std::env::args())?;
    match invocation.purpose() {
        Purpose::Link => {}
        // Under `cargo check` and clippy the plugins have not been built, and no binary will be made.
        Purpose::Check => return Ok("[]".into()),
        Purpose::Unknown => return Ok(EMPTY_ONLY_FOR_READERS.into()),
    }
    let out_folder = cargo_folder("OUT_DIR")?;
    let mut entries = Vec::new();
    for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
        let library = invocation.plugin_library(name)?;
        let entry = plugin::entry(name, &library, &out_folder);
        entries.push(entry.map_err(|error| format!("cannot embed {}: {error}", library.display()))?);
    }
    Ok(format!("[{}]", entries.join(", ")))
}

/// This is the expansion where the arguments say nothing of a build. Rustdoc and editors only read the code.
/// Anything else might be making a binary, which must not come out without its plugins.
const EMPTY_ONLY_FOR_READERS: &str = r#"{
    #[cfg(not(any(doc, rust_analyzer)))]
    compile_error!("cannot tell from rustc's arguments where the plugins are: build with cargo");
    []
}"#;

fn cargo_folder(variable: &str) -> Result<PathBuf, String> {
    let folder = std::env::var_os(variable).ok_or_else(|| format!("cargo has not set {variable}"))?;
    Ok(folder.into())
}

/// Turns source text into tokens, or an error into one that stops the build.
fn expand(source: Result<String, String>) -> TokenStream {
    let source = source.unwrap_or_else(|error| format!("compile_error!({error:?})"));
    source.parse().expect("the macro writes valid Rust")
}
