//! Finds a plugin's library from the arguments that cargo has given rustc.
//!
//! Stable cargo has no way to ask where a dependency's shared library lies. But each plugin is also built as
//! an rlib, whose exact path cargo passes as `--extern`, and rustc writes both files to one folder.

use std::fs;
use std::path::{Path, PathBuf};

/// The arguments of the compiler that is expanding the macro.
pub struct Invocation {
    arguments: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub enum Purpose {
    /// A binary is being made.
    Link,
    /// The code is only being checked.
    Check,
    /// The arguments do not say.
    Unknown,
}

impl Invocation {
    /// An argument `@FILE` stands for the lines of that file. Cargo resorts to this where the command would
    /// be too long, as it is on Windows.
    pub fn of(given: impl IntoIterator<Item = String>) -> Result<Self, String> {
        let mut arguments = Vec::new();
        for argument in given {
            match argument.strip_prefix('@') {
                Some(file) => {
                    let text =
                        fs::read_to_string(file).map_err(|error| format!("cannot read {file}: {error}"))?;
                    arguments.extend(text.lines().map(String::from));
                }
                None => arguments.push(argument),
            }
        }
        Ok(Self { arguments })
    }

    pub fn purpose(&self) -> Purpose {
        let outputs = self.values_of("--emit");
        if outputs.is_empty() {
            Purpose::Unknown
        } else if outputs.iter().any(|kinds| kinds.contains("link")) {
            Purpose::Link
        } else {
            Purpose::Check
        }
    }

    /// Returns the path of the shared library that was built for the plugin called `name`.
    pub fn plugin_library(&self, name: &str) -> Result<PathBuf, String> {
        let Some(rlib) = self.dependency(&format!("pozzolan_plugin_{name}")) else {
            return Err(format!("the plugin `{name}` is not a dependency with the crate type `rlib`"));
        };
        // The target may be another system than the one that builds, so each system's name is tried.
        let stem = rlib.file_stem().unwrap_or_default().to_string_lossy();
        let windows_stem = stem.strip_prefix("lib").unwrap_or(&stem);
        for file in [format!("{stem}.so"), format!("{stem}.dylib"), format!("{windows_stem}.dll")] {
            let library = rlib.with_file_name(file);
            if library.is_file() {
                return Ok(library);
            }
        }
        Err(format!("the plugin `{name}` has no shared library beside {}", rlib.display()))
    }

    /// A dependency is given as `--extern NAME=PATH`, and the name may follow options and a colon.
    fn dependency(&self, crate_name: &str) -> Option<&Path> {
        self.values_of("--extern").into_iter().find_map(|value| {
            let (name, path) = value.split_once('=')?;
            let is_wanted = name.rsplit(':').next() == Some(crate_name) && path.ends_with(".rlib");
            is_wanted.then_some(Path::new(path))
        })
    }

    /// An option's value is either joined to it by `=`, or the next argument.
    fn values_of(&self, option: &str) -> Vec<&str> {
        let mut values = Vec::new();
        let mut arguments = self.arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            if argument == option {
                values.push(arguments.next().unwrap_or_default());
            } else if let Some(value) = argument.strip_prefix(option).and_then(|rest| rest.strip_prefix('='))
            {
                values.push(value);
            }
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invocation(arguments: &[&str]) -> Invocation {
        Invocation::of(arguments.iter().map(ToString::to_string)).unwrap()
    }

    #[test]
    fn arguments_in_a_file_lead_to_the_library_of_this_very_build() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("pozzolan_plugin_trees-a1.dll"), "this build").unwrap();
        fs::write(path("pozzolan_plugin_trees-b2.dll"), "a later build of another checkout").unwrap();
        let rlib = path("libpozzolan_plugin_trees-a1.rlib");
        let lines =
            format!("--emit=dep-info,link\r\n--extern\r\npriv:pozzolan_plugin_trees={}\r\n", rlib.display());
        fs::write(path("arguments"), lines).unwrap();

        let invocation = invocation(&["rustc", &format!("@{}", path("arguments").display())]);
        assert_eq!(invocation.purpose(), Purpose::Link);
        assert_eq!(invocation.plugin_library("trees"), Ok(path("pozzolan_plugin_trees-a1.dll")));
    }

    #[test]
    fn a_plugin_that_cannot_be_found_is_an_error() {
        let invocation =
            invocation(&["--emit", "link", "--extern=pozzolan_plugin_trees=/none/libtrees.rlib"]);
        assert!(invocation.plugin_library("trees").unwrap_err().contains("no shared library"));
        assert!(invocation.plugin_library("charts").unwrap_err().contains("not a dependency"));
    }

    #[test]
    fn only_a_build_that_says_so_counts_as_a_check() {
        assert_eq!(invocation(&["--emit=dep-info,metadata"]).purpose(), Purpose::Check);
        assert_eq!(invocation(&["rustc"]).purpose(), Purpose::Unknown);
    }
}
