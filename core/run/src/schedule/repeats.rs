//! Finds the files of a node that repeat another, whose rows would count twice.

use std::collections::HashMap;
use std::path::Path;

use pozzolan_sdk::protocol::{Level, Notice};
use pozzolan_sdk::{ColumnKind, Layout, Result, names};

use super::tasks::{Output, Task};
use crate::Digest;
use crate::check::graph::Node;
use crate::check::variant::Found;
use crate::stack::Stack;
use crate::store::Store;
use crate::worker::protocol::Held;

/// Files that are numbered by one of these words show a specimen over time, which may well stand still.
const FRAME_WORDS: [&str; 3] = ["frame", "stage", "step"];

/// A file, and the position of its part in the node's table.
struct FilePart<'a> {
    found: &'a Found,
    position: usize,
    rows: usize,
}

/// A warning for each file that holds the same table as another of the node's files.
pub fn warnings(node: &Node, tasks: &[Task], outputs: &[Output], store: &Store) -> Vec<Notice> {
    let Some([(_, Held::Table(stack))]) = outputs.first().map(|output| &output.values[..]) else {
        return Vec::new();
    };
    let has_photos = Layout::of(&stack.schema).columns.iter().any(|column| column.kind == ColumnKind::Image);
    if has_photos || stack.parts.len() != tasks.len() {
        return Vec::new();
    }
    let mut notices = Vec::new();
    for (index, variant) in node.variants.iter().enumerate() {
        let positions = (0..tasks.len()).filter(|&position| tasks[position].variant == index);
        let mut files: Vec<FilePart> = variant
            .files
            .iter()
            .zip(positions)
            .map(|(found, position)| FilePart { found, position, rows: stack.parts[position].stored.rows })
            .filter(is_telling)
            .collect();
        // A copy usually has the longer name, as in `tests - Copy.csv`.
        files.sort_by_key(|file| file.found.file.name.len());
        for (copy, original) in repeats(&files, stack, store) {
            let text = format!(
                "{} repeats {}, so the table has its {} twice; remove one of the two from the folder",
                copy.found.file.name,
                original.found.file.name,
                names::count(copy.rows, "row"),
            );
            notices.push(Notice { level: Level::Warning, text });
        }
    }
    notices
}

/// Whether it would be a surprise for another file to hold the same.
fn is_telling(file: &FilePart) -> bool {
    let Found { file: source, choices, .. } = file.found;
    let name = source.name.to_lowercase();
    let is_frame = FRAME_WORDS.iter().any(|word| {
        let is_numbered =
            |after: &str| after.trim_start_matches([' ', '_', '-']).starts_with(|c: char| c.is_ascii_digit());
        name.split(word).skip(1).any(is_numbered)
            || choices.iter().any(|choice| choice.name.eq_ignore_ascii_case(word))
    });
    // Two specimens that their paths tell apart may have the same single result.
    let fewest_rows = if choices.is_empty() { 1 } else { 2 };
    file.rows >= fewest_rows && !is_frame
}

/// Each file that repeats an earlier one, with that one.
fn repeats<'a>(
    files: &'a [FilePart<'a>],
    stack: &Stack,
    store: &Store,
) -> Vec<(&'a FilePart<'a>, &'a FilePart<'a>)> {
    let extension = |file: &FilePart| {
        Path::new(&file.found.file.name).extension().map(|extension| extension.to_ascii_lowercase())
    };
    // One table may be stored in other bytes when it comes from another format. Only then are the cells read.
    let mut first_extension = HashMap::new();
    let mut rows_in_several_formats = Vec::new();
    for file in files {
        if *first_extension.entry(file.rows).or_insert_with(|| extension(file)) != extension(file) {
            rows_in_several_formats.push(file.rows);
        }
    }

    let mut first_with: HashMap<Digest, &FilePart> = HashMap::new();
    let mut repeats = Vec::new();
    for file in files {
        let mut digests = vec![stack.parts[file.position].stored.digest];
        digests.extend(file.found.fingerprint.as_ref().ok().map(|fingerprint| fingerprint.digest));
        if rows_in_several_formats.contains(&file.rows) {
            // Damage in the cache comes to light, and is mended, when the table is used.
            digests.extend(digest_of_cells(stack, file.position, store).ok());
        }
        match digests.iter().find_map(|digest| first_with.get(digest)) {
            Some(original) => repeats.push((file, *original)),
            None => first_with.extend(digests.into_iter().map(|digest| (digest, file))),
        }
    }
    repeats
}

/// The hash of a part's cells, in the columns and the units of the whole table.
fn digest_of_cells(stack: &Stack, position: usize, store: &Store) -> Result<Digest> {
    let table = stack.only(position).read(store).whole()?;
    let mut columns = Vec::new();
    for column in stack.choice_columns..stack.schema.fields().len() {
        columns.push(Digest::of(&table.texts_at(column)?));
    }
    Ok(Digest::of(&columns))
}
