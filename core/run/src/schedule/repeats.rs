//! A lab's folder often has a second copy of a file, or the same table in two formats. Its tests would then
//! count twice, so this warns of each file of a node that repeats another.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;

use pozzolan_pipeline::{DataFile, Node, SEQUENCE_WORDS};
use pozzolan_sdk::protocol::{Level, Notice};
use pozzolan_sdk::{ColumnKind, Layout, Result, names};
use pozzolan_store::{Digest, Output, Stack, Store, ValueRef};

use super::tasks::Task;

/// A file, and its part of the node's table.
struct FilePart<'a> {
    file: &'a DataFile,
    /// This is the position of the part in the stack.
    position: usize,
    rows: usize,
}

impl FilePart<'_> {
    fn name(&self) -> &str {
        &self.file.source.name
    }

    fn extension(&self) -> Option<OsString> {
        Path::new(self.name()).extension().map(|extension| extension.to_ascii_lowercase())
    }

    /// Whether it would be a surprise for another file to hold the same.
    fn should_be_unique(&self) -> bool {
        // Two specimens that their paths tell apart may have the same single result.
        let fewest_rows = if self.file.choices.is_empty() { 1 } else { 2 };
        // The frames of a recording show a specimen over time, and it may well stand still.
        self.rows >= fewest_rows && !SEQUENCE_WORDS.iter().any(|word| self.is_numbered_by(word))
    }

    fn is_numbered_by(&self, word: &str) -> bool {
        let starts_with_number = |text: &str| {
            text.trim_start_matches([' ', '_', '-']).starts_with(|character: char| character.is_ascii_digit())
        };
        self.name().to_lowercase().split(word).skip(1).any(starts_with_number)
            || self.file.choices.iter().any(|choice| choice.name.eq_ignore_ascii_case(word))
    }
}

struct Repeat<'a> {
    copy: &'a FilePart<'a>,
    original: &'a FilePart<'a>,
}

/// Warns of each file that holds the same table as another of the node's files.
pub fn warnings(node: &Node, tasks: &[Task], outputs: &[Output], store: &Store) -> Vec<Notice> {
    let Some([(_, ValueRef::Table(stack))]) = outputs.first().map(|output| &output.values[..]) else {
        return Vec::new();
    };
    let has_photos = Layout::of(&stack.schema).columns.iter().any(|column| column.kind == ColumnKind::Image);
    if has_photos || stack.parts.len() != tasks.len() {
        return Vec::new();
    }
    let mut notices = Vec::new();
    // Each variant of a matrix reads the same files again, which is no repeat.
    for (index, variant) in node.variants.iter().enumerate() {
        let positions = (0..tasks.len()).filter(|position| tasks[*position].variant == index);
        let mut files: Vec<FilePart> = variant
            .files
            .iter()
            .zip(positions)
            .map(|(file, position)| FilePart { file, position, rows: stack.parts[position].object.rows })
            .filter(FilePart::should_be_unique)
            .collect();
        // A copy usually has the longer name, as in `tests - Copy.csv`.
        files.sort_by_key(|file| file.name().len());
        for Repeat { copy, original } in repeats(&files, stack, store) {
            let text = format!(
                "{} repeats {}, so the table has its {} twice; remove one of the two from the folder",
                copy.name(),
                original.name(),
                names::count(copy.rows, "row"),
            );
            notices.push(Notice { level: Level::Warning, text });
        }
    }
    notices
}

/// Finds each file that has the same bytes, the same stored part or the same cells as an earlier one.
fn repeats<'a>(files: &'a [FilePart<'a>], stack: &Stack, store: &Store) -> Vec<Repeat<'a>> {
    let doubtful_sizes = sizes_in_several_formats(files);
    let mut first_with: HashMap<Digest, &FilePart> = HashMap::new();
    let mut repeats = Vec::new();
    for part in files {
        let mut digests = vec![stack.parts[part.position].object.digest];
        if let Ok(fingerprint) = &part.file.fingerprint {
            digests.push(fingerprint.digest);
        }
        // Damage in the cache is passed over here. It comes to light, and is mended, when the table is used.
        if doubtful_sizes.contains(&part.rows)
            && let Ok(cells) = digest_of_cells(stack, part.position, store)
        {
            digests.push(cells);
        }
        match digests.iter().find_map(|digest| first_with.get(digest)) {
            Some(original) => repeats.push(Repeat { copy: part, original }),
            None => first_with.extend(digests.into_iter().map(|digest| (digest, part))),
        }
    }
    repeats
}

/// One table may be stored in other bytes if it comes from another format. Reading the cells tells, but that
/// is slow, so it is done only for the numbers of rows that files of several formats have.
fn sizes_in_several_formats(files: &[FilePart]) -> HashSet<usize> {
    let mut first_extension = HashMap::new();
    let mut sizes = HashSet::new();
    for file in files {
        if *first_extension.entry(file.rows).or_insert_with(|| file.extension()) != file.extension() {
            sizes.insert(file.rows);
        }
    }
    sizes
}

/// Hashes a part's cells, in the columns and the units of the whole table.
fn digest_of_cells(stack: &Stack, position: usize, store: &Store) -> Result<Digest> {
    let table = stack.only(position).read(store).whole()?;
    let mut columns = Vec::new();
    for column in stack.choice_columns..stack.schema.fields().len() {
        columns.push(Digest::of(&table.texts_at(column)?));
    }
    Ok(Digest::of(&columns))
}
