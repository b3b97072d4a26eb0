//! A node's settings for each combination of its `matrix`, with the files that they name.

use std::path::{Path, PathBuf};

use pozzolan_sdk::protocol::SettingsJson;
use pozzolan_sdk::{Error, Place, Result, SourceFile, at, names};
use serde_json::Value as Json;

use super::fan::MOST_TASKS;
use crate::disk::Doing;
use crate::fingerprint::Fingerprint;
use crate::glob::{self, Match, Pattern};
use crate::pipeline::{Declared, Pipeline, node_place};
use crate::plugins::Operator;
use crate::stack::Choice;
use crate::survey::Survey;

#[derive(Default)]
pub struct Variant {
    pub choices: Vec<Choice>,
    /// The pattern of files among them is empty, since a task depends on its own file alone.
    pub settings: SettingsJson,
    /// For an operator that runs file by file.
    pub files: Vec<Found>,
    /// Whether the settings are sound enough for the plugin to check the rest.
    pub plannable: bool,
    /// Where the settings stand that are not under `with` by their own names.
    moved: Vec<(String, Vec<String>)>,
}

pub struct Found {
    pub file: SourceFile,
    pub fingerprint: Result<Fingerprint>,
    pub choices: Vec<Choice>,
}

impl Variant {
    /// The variants of a node, and the mistakes in their settings.
    pub fn all(name: &str, declared: &Declared, operator: &Operator) -> (Vec<Self>, Vec<Error>) {
        let count = declared.matrix.values().fold(1usize, |count, values| count.saturating_mul(values.len()));
        if count > MOST_TASKS {
            let error = Error::new(format!("the matrix has more than {MOST_TASKS} combinations"));
            return (Vec::new(), vec![error.at(node_place(name).join("matrix"))]);
        }
        let mut mistakes = Vec::new();
        let variant = |mut index: usize| {
            let (mut variant, mut given) = (Self::default(), declared.settings.clone());
            for (setting, values) in declared.matrix.iter().rev() {
                let (i, setting) = (index % values.len(), setting.clone());
                index /= values.len();
                given.insert(setting.clone(), values[i].clone());
                variant.moved.push((setting.clone(), vec!["matrix".into(), setting.clone(), i.to_string()]));
                variant.choices.insert(0, Choice::new(&setting, values[i].clone()));
            }
            let validated = pozzolan_sdk::schema::validate(
                &operator.description.name,
                &operator.description.settings,
                given,
            );
            mistakes.extend(validated.errors.into_iter().map(|error| variant.place(name, error)));
            variant
                .moved
                .extend(validated.respelled.into_iter().map(|(meant, typed)| (meant, at!(typed).path)));
            Self { settings: validated.settings, plannable: validated.complete, ..variant }
        };
        ((0..count).map(variant).collect(), mistakes)
    }

    /// Turns the places of an operator's problems, which start at the node, into places in the file.
    pub fn place(&self, node: &str, error: Error) -> Error {
        let mut error = error.at(Place::default().key());
        for place in error.problems.iter_mut().filter_map(|problem| problem.at.as_mut()) {
            *place = self.absolute(node, place);
        }
        error
    }

    fn absolute(&self, node: &str, place: &Place) -> Place {
        let is_at =
            |setting: &String| place.path.len() >= 2 && place.path[0] == "with" && place.path[1] == *setting;
        let within = match self.moved.iter().find(|(setting, _)| is_at(setting)) {
            Some((_, moved)) if place.key && place.path.len() == 2 => moved[..2].to_vec(),
            Some((_, moved)) => [moved, &place.path[2..]].concat(),
            None => place.path.clone(),
        };
        Place { path: [node_place(node).path, within].concat(), key: place.key }
    }

    /// Takes the patterns out of the settings, and makes each single file's path start at the pipeline's folder.
    pub fn take_patterns(
        &mut self,
        node: &str,
        operator: &Operator,
        pipeline: &Pipeline,
    ) -> Result<Vec<(Pattern, String, Place)>> {
        for setting in operator.settings_with_format("file") {
            let base = pipeline.base(&self.absolute(node, &at!(setting)));
            if let Some(Json::String(path)) = self.settings.get_mut(setting) {
                *path = glob::relative_name(&pipeline.folders.pipeline, &base.join(glob::expand_home(path)));
            }
        }
        for setting in operator.settings_with_format("program") {
            let base = pipeline.base(&self.absolute(node, &at!(setting)));
            if let Some(Json::String(program)) = self.settings.get_mut(setting)
                && program.contains(std::path::is_separator)
            {
                // An installed program stays where it is when the study moves.
                *program = match glob::expand_home(program) {
                    path if path.is_absolute() => path.to_string_lossy().into(),
                    path => {
                        format!("./{}", glob::relative_name(&pipeline.folders.pipeline, &base.join(path)))
                    }
                };
            }
        }
        let Some(setting) = operator.glob_setting() else { return Ok(Vec::new()) };
        let texts = match self.settings.insert(setting.into(), "".into()) {
            Some(Json::Array(texts)) => texts,
            single => single.into_iter().collect(),
        };
        let pattern = |(i, text): (usize, &Json)| {
            let (text, place) = (text.as_str().unwrap_or_default(), self.absolute(node, &at!(setting, i)));
            let is_folder = !text.is_empty() && pipeline.base(&place).join(glob::expand_home(text)).is_dir();
            let text =
                if is_folder { format!("{}/*", text.trim_end_matches(['/', '\\'])) } else { text.into() };
            let pattern =
                Pattern::new(pipeline.base(&place), &text).map_err(|error| error.at(place.clone()))?;
            Ok((pattern, text, place))
        };
        texts.iter().enumerate().map(pattern).collect()
    }

    /// The mistakes of the settings that name a single file which is not there.
    pub fn missing_files(
        &self,
        node: &str,
        operator: &Operator,
        folder: &Path,
        survey: &mut Survey,
    ) -> Vec<Error> {
        let missing = |setting: &str| {
            let text = self.settings.get(setting)?.as_str()?;
            let path = Some(folder.join(text)).filter(|path| !path.exists())?;
            // So that a watch sees it come.
            _ = survey.look(&path);
            Some(self.place(node, near_miss(format!("there is no file `{text}`"), &path).at(at!(setting))))
        };
        operator.settings_with_format("file").filter_map(missing).collect()
    }

    /// Adds the files that a pattern matches.
    pub fn find(&mut self, pattern: &Pattern, text: &str, folder: &Path, survey: &mut Survey) -> Result<()> {
        let mut matches = survey.find(pattern)?;
        let (matched, before) = (matches.len(), self.files.len());
        if !self.files.is_empty() {
            let known: std::collections::HashSet<&PathBuf> =
                self.files.iter().map(|found| &found.file.path).collect();
            matches.retain(|found| !known.contains(&found.path));
        }
        let repeated = matched - matches.len();
        let numeric: Vec<bool> = (0..pattern.captures.len())
            .map(|i| matches.iter().all(|found| number(&pattern.captures[i], &found.captured[i]).is_some()))
            .collect();
        for Match { path, captured } in matches {
            let choice = |((name, text), numeric): ((&String, String), &bool)| {
                let value = number(name, &text).filter(|_| *numeric).map_or(text.into(), Json::from);
                Choice { name: name.clone(), value, captured: true }
            };
            let choices = pattern.captures.iter().zip(captured).zip(&numeric).map(choice).collect();
            let name = glob::relative_name(folder, &path);
            let fingerprint = match (survey.look(&path), path.to_str()) {
                // It went between the listing and now.
                (Err(error), _) if error.kind() == std::io::ErrorKind::NotFound => continue,
                (fingerprint, Some(_)) => fingerprint.doing("read", name.as_ref()),
                (_, None) => Err("its name is not valid Unicode").doing("read", name.as_ref()),
            };
            self.files.push(Found { file: SourceFile { path, name }, fingerprint, choices });
        }
        if self.files.len() + repeated > before { Ok(()) } else { Err(nothing_found(pattern, text)) }
    }
}

/// The number that a captured text is, if nothing is lost by that. `007` stays text, unless its name says that it counts.
fn number(name: &str, text: &str) -> Option<f64> {
    let counts = ["stage", "frame", "step", "age"].iter().any(|own| own.eq_ignore_ascii_case(name));
    if let Some(count) = text.parse::<u32>().ok().filter(|_| counts) {
        return Some(count.into());
    }
    text.parse().ok().filter(|number: &f64| number.is_finite() && number.to_string() == text)
}

fn nothing_found(pattern: &Pattern, text: &str) -> Error {
    let message = if pattern.is_single() { "there is no file" } else { "no file matches" };
    near_miss(format!("{message} `{text}`"), &pattern.root)
}

/// An error that suggests the name which was meant by the first missing step of a path.
fn near_miss(message: String, root: &Path) -> Error {
    let error = Error::new(message);
    let Some(folder) = root.ancestors().find(|folder| folder.is_dir()) else { return error };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let present: Vec<String> =
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let missing = root.strip_prefix(folder).ok().and_then(|rest| rest.iter().next());
    match missing.and_then(|name| names::closest(&name.to_string_lossy(), present.iter().map(String::as_str)))
    {
        Some(meant) => error.help(format!("did you mean `{meant}`?")),
        None => error.help(format!("looked in {}", folder.display())),
    }
}
