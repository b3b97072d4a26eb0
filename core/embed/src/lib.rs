//! Puts the standard plugins and the shipped studies into the binary, since `cargo install` installs nothing else.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro::TokenStream;

/// Expands `plugins!(tables, trees)` to an array of `Embedded { name, digest, bytes }`.
///
/// Each plugin must be a dependency of the calling crate, so that cargo has built it. It is found through the
/// arguments that cargo gave rustc, which are no promised interface: the install test guards them.
#[proc_macro]
pub fn plugins(names: TokenStream) -> TokenStream {
    let arguments: Vec<String> = std::env::args().collect();
    // Under `cargo check`, clippy and rustdoc the libraries may not exist, and nothing will run.
    let links = arguments.iter().any(|argument| argument.starts_with("--emit=") && argument.contains("link"));
    let folders: Vec<&str> =
        arguments.iter().filter_map(|argument| argument.strip_prefix("dependency=")).collect();
    let entry = |name: &str| {
        let Some(path) = library(name, &folders) else {
            return format!("compile_error!(\"the plugin `{name}` was not built before the binary\"),");
        };
        let digest = blake3::hash(&fs::read(&path).expect("a readable library")).to_hex();
        format!(
            "Embedded {{ name: {name:?}, digest: {:?}, bytes: include_bytes!({path:?}) }},",
            digest.as_str()
        )
    };
    let names = names.to_string();
    let names = names.split(',').map(str::trim).filter(|name| links && !name.is_empty());
    format!("[{}]", names.map(entry).collect::<String>()).parse().expect("valid Rust")
}

fn manifest_folder() -> PathBuf {
    std::env::var_os("CARGO_MANIFEST_DIR").expect("a build by cargo").into()
}

/// The newest build of a plugin. Cargo adds a hash to its name on some platforms, and for some sources.
fn library(name: &str, folders: &[&str]) -> Option<PathBuf> {
    let stem = format!("pozzolan_plugin_{name}");
    let is_build = |path: &PathBuf| {
        let file = path.file_name().and_then(|file| file.to_str()).unwrap_or_default();
        // The macro runs on the host, whose libraries are named otherwise than those of a cross-compiled target.
        let bare = [DLL_SUFFIX, ".so", ".dylib", ".dll"].iter().find_map(|suffix| file.strip_suffix(suffix));
        let bare = bare.map(|bare| {
            [DLL_PREFIX, "lib"].iter().fold(bare, |bare, p| bare.strip_prefix(p).unwrap_or(bare))
        });
        bare.is_some_and(|bare| bare.split('-').next() == Some(&stem))
    };
    // `cargo install --git` may share the target folder. Rustc lists the sources of such a build by full paths.
    let is_ours = |path: &PathBuf| {
        let file = path.file_stem().and_then(|file| file.to_str()).unwrap_or_default();
        let sources = fs::read_to_string(
            path.with_file_name(file.strip_prefix("lib").unwrap_or(file)).with_extension("d"),
        );
        let root = sources
            .unwrap_or_default()
            .lines()
            .find_map(|line| Some(line.strip_suffix("lib.rs:")?.replace("\\ ", " ")));
        let workspace = manifest_folder().ancestors().nth(2).map(Path::to_path_buf).unwrap_or_default();
        root.is_none_or(|root| Path::new(&root).is_relative() || Path::new(&root).starts_with(workspace))
    };
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten());
    files
        .map(|entry| entry.path())
        .filter(is_build)
        .filter(is_ours)
        .max_by_key(|path| fs::metadata(path).and_then(|m| m.modified()).ok())
}

/// Expands `files!("../folder")` to an array of `(path within the folder, bytes)`, without the results and the
/// caches that running the studies there has left.
#[proc_macro]
pub fn files(folder: TokenStream) -> TokenStream {
    fn walk(folder: &Path, prefix: &str, entries: &mut Vec<String>) {
        for entry in fs::read_dir(folder).expect("a readable folder").flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            match path.is_dir() {
                _ if name.starts_with('.') || name == "results" => {}
                true => walk(&path, &format!("{prefix}{name}/"), entries),
                false => {
                    entries.push(format!("({:?}, include_bytes!({path:?})),", format!("{prefix}{name}")))
                }
            }
        }
    }
    let mut entries = Vec::new();
    walk(&manifest_folder().join(folder.to_string().trim_matches('"')), "", &mut entries);
    entries.sort();
    format!("[{}]", entries.concat()).parse().expect("valid Rust")
}
