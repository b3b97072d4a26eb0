//! The files of a new plugin: a crate from the template, and beside it the SDK, which is on no registry.

use std::path::{Path, PathBuf};

use pozzolan_pipeline::Failure;
use pozzolan_sdk::Error;
use pozzolan_worker::plugins::{PluginSources, load_registry};

use crate::{copying, embedded};

type Files = &'static [(&'static str, &'static [u8])];

static SDK: [(&str, Files); 2] =
    [("abi", &pozzolan_embed::files!("../abi")), ("sdk", &pozzolan_embed::files!("../sdk"))];
const WORKSPACE: &str = include_str!("../../../../../Cargo.toml");
/// The versions that the SDK was tested with. Cargo drops the rest.
const LOCK: &str = include_str!("../../../../../Cargo.lock");
const LICENSE: &str = include_str!("../../../../../LICENSE");
const MANIFEST: &str = include_str!("../../../template/Cargo.toml.in");
const SOURCE: &str = include_str!("../../../template/lib.rs");
/// The name that the template has.
const PLACEHOLDER: &str = "my_plugin";

/// Returns the name of the new operator.
pub fn write(folder: &Path) -> Result<String, Failure> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().replace('-', "_");
    if !name.starts_with(|c: char| c.is_ascii_alphabetic())
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    {
        let error = Error::new(format!("`{name}` cannot be the name of a plugin"));
        return Err(Failure::mistake(
            error.help("start with a letter, and use only letters, digits, `_` and `-`"),
        ));
    }
    let (operator, registry) = (
        format!("learn.{name}"),
        load_registry(&PluginSources { embedded: embedded::PLUGINS, folders: Vec::new() }),
    );
    if registry.is_ok_and(|registry| registry.get(&operator).is_some()) {
        return Err(Failure::mistake(
            Error::new(format!("`{operator}` exists already")).help("choose another name"),
        ));
    }
    let named = |text: &str| text.replace(PLACEHOLDER, &name).into_bytes();
    let mut files: Vec<(PathBuf, Vec<u8>)> = vec![
        (folder.join("Cargo.toml"), named(MANIFEST)),
        (folder.join("src/lib.rs"), named(SOURCE)),
        (folder.join("Cargo.lock"), LOCK.into()),
        (folder.join(".gitignore"), "/target\n".into()),
        (folder.join("pozzolan/Cargo.toml"), workspace().into()),
        (folder.join("pozzolan/LICENSE"), LICENSE.into()),
    ];
    for (member, own) in SDK {
        files.extend(
            own.iter()
                .map(|(path, bytes)| (folder.join("pozzolan/core").join(member).join(path), bytes.to_vec())),
        );
    }
    copying::write_new(&files).map(|()| operator)
}

/// What the SDK's manifests inherit, without the members that are not carried.
fn workspace() -> String {
    let inherited = WORKSPACE.lines().skip_while(|line| *line != "[workspace.package]");
    let kept = inherited.filter(|line| !line.contains("path = ") || line.starts_with("pozzolan-abi"));
    ["[workspace]", "resolver = \"3\"", "members = [\"core/*\"]", ""]
        .into_iter()
        .chain(kept)
        .map(|line| format!("{line}\n"))
        .collect()
}
