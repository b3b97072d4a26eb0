//! Some settings name files: a pattern, a single file or a program. This resolves them for one node.
//!
//! Every path is rewritten to start at the pipeline's folder, so that no task's key holds an absolute path,
//! and a study can be moved together with its cache.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pozzolan_sdk::{Error, Place, Result, SourceFile, at, names};
use pozzolan_store::disk::{self, OrCannot};
use pozzolan_store::glob::{Found, Match, Pattern, Way};
use pozzolan_store::paths::{expand_home, relative_name};
use pozzolan_store::{Choice, Snapshot};
use serde_json::Value as Json;

use crate::file_labels::Labelling;
use crate::left_out::NamedFiles;
use crate::pipeline::Pipeline;
use crate::registry::Operator;
use crate::variant::LeftOut;
use crate::variant::{DataFile, Variant};

/// Files that are numbered by one of these words are the steps of one recording.
pub const SEQUENCE_WORDS: [&str; 3] = ["frame", "stage", "step"];

pub struct FileResolver<'a> {
    pub node: &'a str,
    pub operator: &'a Operator,
    pub pipeline: &'a Pipeline,
    /// Every file that is looked at is noted here, also a missing one, so that a watch sees it come.
    pub snapshot: &'a mut Snapshot,
    pub named_files: &'a mut NamedFiles,
    pub mistakes: &'a mut Vec<Error>,
}

/// One pattern of a glob setting.
struct GivenPattern {
    pattern: Pattern,
    text: String,
    place: Place,
}

impl FileResolver<'_> {
    /// Rewrites the paths in a variant's settings. If the node is `needed`, its files are found too.
    pub fn resolve(&mut self, variant: &mut Variant, is_needed: bool) {
        self.rewrite_files(variant);
        self.rewrite_programs(variant);
        let patterns = self.take_patterns(variant).unwrap_or_else(|error| {
            self.mistakes.push(error);
            Vec::new()
        });
        self.named_files.patterns.extend(patterns.iter().map(|given| given.pattern.clone()));
        if !is_needed {
            return;
        }
        self.report_missing_files(variant);
        for given in patterns {
            if let Err(error) = self.add_matches(&given, variant) {
                self.mistakes.push(error.at(given.place));
            }
        }
    }

    fn folder(&self) -> &Path {
        &self.pipeline.folders.pipeline
    }

    /// Gives the path from the pipeline's folder to what the `text` of a setting names.
    fn path_from_folder(&self, text: &str, setting: &str, variant: &Variant) -> String {
        let base = self.pipeline.base(&variant.place_in_file(self.node, &at!(setting)));
        relative_name(self.folder(), &base.join(expand_home(text)))
    }

    fn rewrite_files(&mut self, variant: &mut Variant) {
        for setting in self.operator.settings_with_format("file") {
            if let Some(Json::String(text)) = variant.settings.get(setting) {
                let path = self.path_from_folder(text, setting, variant);
                self.named_files.single_files.push(self.pipeline.folders.pipeline.join(&path));
                variant.settings[setting] = path.into();
            }
        }
    }

    fn rewrite_programs(&self, variant: &mut Variant) {
        for setting in self.operator.settings_with_format("program") {
            let Some(Json::String(text)) = variant.settings.get(setting) else { continue };
            // A bare name is looked up on `PATH`.
            if !text.contains(std::path::is_separator) {
                continue;
            }
            let path = expand_home(text);
            // An installed program stays where it is when the study moves.
            variant.settings[setting] = if path.is_absolute() {
                path.to_string_lossy().into()
            } else {
                format!("./{}", self.path_from_folder(text, setting, variant)).into()
            };
        }
    }

    /// Takes the patterns out of the glob setting, and leaves it empty.
    fn take_patterns(&self, variant: &mut Variant) -> Result<Vec<GivenPattern>> {
        let Some(setting) = self.operator.glob_setting() else { return Ok(Vec::new()) };
        let texts = match variant.settings.insert(setting.into(), "".into()) {
            Some(Json::Array(texts)) => texts,
            Some(single) => vec![single],
            None => Vec::new(),
        };
        let mut patterns = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            let place = variant.place_in_file(self.node, &at!(setting, index));
            let base = self.pipeline.base(&place);
            let mut text = text.as_str().unwrap_or_default().to_string();
            // A folder stands for all the files in it.
            if !text.is_empty() && base.join(expand_home(&text)).is_dir() {
                text = format!("{}/*", text.trim_end_matches(['/', '\\']));
            }
            let pattern = Pattern::new(base, &text).map_err(|error| error.at(place.clone()))?;
            patterns.push(GivenPattern { pattern, text, place });
        }
        Ok(patterns)
    }

    fn report_missing_files(&mut self, variant: &Variant) {
        for setting in self.operator.settings_with_format("file") {
            let Some(Json::String(text)) = variant.settings.get(setting) else { continue };
            let path = self.folder().join(text);
            if !path.exists() {
                self.snapshot.follow(&path);
                let error = with_near_miss(Error::new(format!("there is no file `{text}`")), &path);
                self.mistakes.push(variant.place(self.node, error.at(at!(setting))));
            }
        }
    }

    /// Adds the files that a pattern matches, but for those that an earlier pattern has added.
    fn add_matches(&mut self, given: &GivenPattern, variant: &mut Variant) -> Result<()> {
        let Found { matches, near_misses, broken_links } = self.snapshot.find(&given.pattern)?;
        let earlier: HashSet<&PathBuf> = variant.files.iter().map(|file| &file.source.path).collect();
        let (repeated, new): (Vec<Match>, Vec<Match>) =
            matches.into_iter().partition(|found| earlier.contains(&found.path));
        // The files come first, so that a watch knows them even if their names cannot be split.
        let files: Vec<Option<DataFile>> =
            new.iter().map(|found| self.data_file(found.path.clone())).collect();
        if files.iter().all(Option::is_none) && repeated.is_empty() {
            let lack = if given.pattern.is_single() { "there is no file" } else { "no file matches" };
            return Err(with_near_miss(Error::new(format!("{lack} `{}`", given.text)), &given.pattern.root));
        }

        let counts = self.counts(&given.pattern);
        let labelling = Labelling { pattern: &given.pattern, text: &given.text, folder: self.folder() };
        let labels = labelling.labels(&new, &counts, &mut variant.notices)?;
        let placeholders = placeholders(&given.pattern, &counts, &labels);
        for (file, labels) in files.into_iter().zip(labels) {
            let choices = placeholders.iter().zip(labels).map(|(placeholder, text)| placeholder.choice(text));
            variant.files.extend(file.map(|file| DataFile { choices: choices.collect(), ..file }));
        }
        variant.left_out.push(LeftOut { pattern: given.text.clone(), near_misses, broken_links });
        Ok(())
    }

    /// Says for each placeholder whether its name shows that it counts.
    fn counts(&self, pattern: &Pattern) -> Vec<bool> {
        let declared_counts = self.operator.counting_placeholders();
        let is_count = |name: &String| {
            SEQUENCE_WORDS.iter().chain(&declared_counts).any(|word| word.eq_ignore_ascii_case(name))
        };
        pattern.placeholders.iter().map(is_count).collect()
    }

    /// The file has no choices yet. It is `None` if it has gone since the folder was listed.
    fn data_file(&mut self, path: PathBuf) -> Option<DataFile> {
        let name = relative_name(self.folder(), &path);
        let fingerprint = match self.snapshot.fingerprint(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            _ if path.to_str().is_none() => {
                Err("its name is not valid Unicode").or_cannot("read", name.as_ref())
            }
            fingerprint => fingerprint.or_cannot("read", name.as_ref()),
        };
        Some(DataFile { source: SourceFile { path, name }, fingerprint, choices: Vec::new() })
    }
}

/// `labels` has those of each file.
fn placeholders(pattern: &Pattern, counts: &[bool], labels: &[Way]) -> Vec<Placeholder> {
    let mut placeholders = Vec::new();
    for (position, (name, &is_count)) in pattern.placeholders.iter().zip(counts).enumerate() {
        let is_numeric = labels.iter().all(|labels| number(&labels[position], is_count).is_some());
        placeholders.push(Placeholder { name: name.clone(), is_count, is_numeric });
    }
    placeholders
}

/// A `{name}` in a pattern, which becomes a column.
struct Placeholder {
    name: String,
    /// Whether its name says that it counts, so that `007` means 7.
    is_count: bool,
    /// Whether it is a number in every file. Otherwise the whole column is text.
    is_numeric: bool,
}

impl Placeholder {
    fn choice(&self, text: String) -> Choice {
        let value = match number(&text, self.is_count) {
            Some(number) if self.is_numeric => number.into(),
            _ => text.into(),
        };
        Choice { name: self.name.clone(), value, is_from_path: true }
    }
}

/// Gives the number that a captured text is, if nothing is lost by that. `007` may be a specimen's label, so
/// it stays text unless it is known to be a count.
fn number(text: &str, is_count: bool) -> Option<f64> {
    if is_count && let Ok(count) = text.parse::<u32>() {
        return Some(count.into());
    }
    text.parse().ok().filter(|number: &f64| number.is_finite() && number.to_string() == text)
}

/// Suggests the name that was meant by the first missing step of a path.
fn with_near_miss(error: Error, path: &Path) -> Error {
    let Some(folder) = path.ancestors().find(|folder| folder.is_dir()) else { return error };
    let present: Vec<String> =
        disk::entries(folder).map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let missing = path.strip_prefix(folder).ok().and_then(|rest| rest.iter().next());
    let meant =
        missing.and_then(|name| names::closest(&name.to_string_lossy(), present.iter().map(String::as_str)));
    match meant {
        Some(meant) => error.help(format!("did you mean `{meant}`?")),
        None => error.help(format!("looked in {}", folder.display())),
    }
}
