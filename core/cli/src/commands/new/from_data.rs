//! `pozzolan new --data` finds the user's files, has a plugin draft a study for them, and writes that.

use std::io::{self, IsTerminal, Write};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use console::{Alignment, measure_text_width, pad_str};
use pozzolan_pipeline::Failure;
use pozzolan_sdk::draft::{Draft, Question, Request};
use pozzolan_sdk::indexmap::IndexMap;
use pozzolan_sdk::{Error, Value, names};
use pozzolan_store::glob::Pattern;
use pozzolan_store::paths::{expand_home, relative_name};
use serde_json::json;

use crate::exit::CommandResult;
use crate::flags::Global;
use crate::inline::InlinePipeline;
use crate::terminal::{event, for_shell, printable, say, say_done, tell};
use crate::{copying, trust};

const NODE: &str = "draft";

/// Finds the files that some `paths` mean. `assignments` has a `NAME=VALUE` for each setting of the reader.
pub fn request(
    folder: &Path,
    paths: &[&str],
    target: Option<String>,
    assignments: &[String],
) -> Result<Request, Failure> {
    let folder = real_path(folder)?;
    let here = real_path(".".as_ref())?;
    let mut request = Request { target, ..Request::default() };
    for path in paths {
        let whole = here.join(expand_home(path));
        let text = if whole.is_dir() { format!("{path}/**") } else { path.to_string() };
        let pattern = Pattern::new(&here, &text).map_err(Failure::mistake)?;
        let found = pattern.find(&folder.join("results"))?.matches;
        if found.is_empty() {
            return Err(Failure::mistake(Error::new(format!("there is no file at `{path}`"))));
        }
        if paths.len() == 1 && !whole.exists() {
            request.pattern = Some(from_study(&folder, &real_path(&whole)?));
        }
        for file in found {
            let file = real_path(file.path.parent().unwrap_or(&here))?
                .join(file.path.file_name().unwrap_or_default());
            request.files.insert(from_study(&folder, &file), file.to_string_lossy().into());
        }
    }
    for assignment in assignments {
        let (name, value) = pozzolan_pipeline::setting_from(assignment).map_err(Failure::mistake)?;
        request.reading.insert(name.into(), value);
    }
    Ok(request)
}

/// Resolves the links in as much of a path as exists, since a `..` in the study's paths will follow those.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let existing = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&path);
    let mut real = dunce::canonicalize(existing)?;
    real.extend(path.strip_prefix(existing).unwrap_or("".as_ref()).components());
    Ok(real)
}

/// A path is written from the study's folder, so that the two can be moved together. Data that share no
/// folder with the study, as on a server, keep their whole path.
fn from_study(folder: &Path, path: &Path) -> String {
    let shared = folder.components().zip(path.components()).take_while(|(first, second)| first == second);
    if shared.into_iter().any(|(step, _)| matches!(step, Component::Normal(_))) {
        return relative_name(folder, path);
    }
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn write_study(folder: &Path, mut request: Request, global: &Global) -> CommandResult {
    let (mut uses, mut draft) = ask_plugin(&request, global)?;
    if let Some(question) = &draft.question {
        request.target = Some(ask_user(question, global)?);
        (uses, draft) = ask_plugin(&request, global)?;
    }
    let files: Vec<(PathBuf, &String)> =
        draft.files.iter().map(|(name, text)| (folder.join(name), text)).collect();
    copying::write_new(&files)?;
    trust::tell_if_forgotten(pozzolan_run::trust::remember(folder));

    if global.json {
        event("draft", &json!({ "columns": uses, "remarks": draft.remarks }));
    } else {
        let width = uses.keys().map(|column| measure_text_width(column)).max().unwrap_or(0);
        for (column, taken_as) in &uses {
            say(printable(&format!("  {}  {taken_as}", pad_str(column, width, Alignment::Left, None))));
        }
        say(printable(&format!("\n{}\n", draft.remarks.join("\n"))));
    }
    let written = names::joined(files.iter().rev().map(|(path, _)| path.display().to_string()));
    say_done(
        format!("Wrote {written}. Run it with: pozzolan run {}", for_shell(&folder.to_string_lossy())),
        global.json,
    );
    Ok(ExitCode::SUCCESS)
}

/// Returns what each column was taken for, and the draft.
fn ask_plugin(request: &Request, global: &Global) -> Result<(IndexMap<String, String>, Draft), Failure> {
    let mut pipeline = InlinePipeline::new(global)?;
    pipeline.draft_study(request, NODE)?;
    let mut uses = IndexMap::new();
    let mut draft = None;
    pipeline.run(NODE, |shown| {
        for (_, value) in shown.values {
            let Value::Table(read) = value else { continue };
            let table = read().whole()?;
            uses.extend(
                table.texts_at(0)?.into_iter().flatten().zip(table.texts_at(1)?.into_iter().flatten()),
            );
            draft = table.layout().read_annotation()?;
        }
        Ok(())
    })?;
    Ok((uses, draft.ok_or_else(|| Error::new("the plugin gave no draft"))?))
}

/// Returns the answer to a question. Where nobody is there to give it, the error names the flag that does.
fn ask_user(Question { text, choices }: &Question, global: &Global) -> Result<String, Failure> {
    let unanswered = || {
        let flag = format!("--target {}", for_shell(choices.first().map_or("NAME", String::as_str)));
        let error = Error::new(format!("{text} It may be {}", names::list(choices)));
        Failure::mistake(error.help(format!("name it, as in `{flag}`")))
    };
    if global.json || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Err(unanswered());
    }
    tell(text);
    for (choice, number) in choices.iter().zip(1..) {
        tell(printable(&format!("{number:>4}  {choice}")));
    }
    loop {
        write!(io::stderr(), "Its number or its name: ")?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        let answer = answer.trim();
        if answer.is_empty() {
            return Err(unanswered());
        }
        let by_number = answer.parse::<usize>().ok().and_then(|number| choices.get(number.checked_sub(1)?));
        let by_name = names::position(answer, choices.iter().map(String::as_str)).map(|i| &choices[i]);
        if let Some(choice) = by_number.or(by_name) {
            return Ok(choice.clone());
        }
        tell("That is none of them. An empty line stops.");
    }
}
