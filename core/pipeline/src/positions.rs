//! This finds where each value stands in a YAML text, so that a message can point at it.
//!
//! `serde_yaml` gives values without their positions, so the text is also parsed into events here. This pass
//! comes first, and refuses a text that is nested or aliased so much that reading its values would not end.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use pozzolan_sdk::{Error, Result};
use saphyr_parser::{Event, Marker, Parser};

use crate::odd_spaces::is_odd_space;

const MOST_DEPTH: usize = 32;
/// This limits the size of the document once its aliases are expanded. Each value counts 1, and so does each
/// byte of text.
const MOST_EXPANDED: usize = 4 << 20;

/// The bytes at which a value stands, and likewise for the values inside it.
#[derive(Clone, Debug, Default)]
pub struct Position {
    pub value: Range<usize>,
    /// Only an entry of a map has a key.
    pub key: Option<Range<usize>>,
    /// Each comes with its key in a map, or its index in a list.
    pub children: Vec<(String, Position)>,
}

impl Position {
    fn of_value(value: Range<usize>) -> Self {
        Self { value, ..Self::default() }
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|(known, _)| known == name).map(|(_, child)| child)
    }
}

/// A list or a map whose end has not been reached.
struct OpenCollection {
    position: Position,
    is_map: bool,
    /// In a map, this is a key that waits for its value.
    pending_key: Option<(String, Range<usize>)>,
    anchor: usize,
    /// The document had this size when the collection began.
    expanded_before: usize,
}

#[derive(Default)]
struct TreeBuilder {
    root: Position,
    /// The innermost comes last.
    open: Vec<OpenCollection>,
    /// The size of the document so far, with its aliases expanded.
    expanded: usize,
    /// The size of the value that each anchor names.
    anchored_sizes: HashMap<usize, usize>,
}

/// Finds the position of the whole document.
pub fn find(text: &str) -> Result<Position> {
    // The parser counts characters, and messages need bytes.
    let offsets: Vec<usize> = text.char_indices().map(|(offset, _)| offset).collect();
    let offset = |marker: &Marker| offsets.get(marker.index()).copied().unwrap_or(text.len());
    let mut builder = TreeBuilder::default();
    for event in Parser::new_from_str(text) {
        let (event, span) =
            event.map_err(|error| syntax_error(text, error.info(), offset(error.marker())))?;
        let start = offset(&span.start);
        builder.take(event, start..offset(&span.end).max(start))?;
    }
    refuse_repeated_keys(&builder.root)?;
    Ok(builder.root)
}

impl TreeBuilder {
    fn take(&mut self, event: Event, range: Range<usize>) -> Result<()> {
        match event {
            Event::SequenceStart(anchor, _) => return self.begin_collection(false, anchor, range),
            Event::MappingStart(anchor, _) => return self.begin_collection(true, anchor, range),
            Event::SequenceEnd | Event::MappingEnd => self.end_collection(range.end),
            Event::Scalar(text, _, anchor, _) => {
                let size = 1 + text.len();
                self.anchored_sizes.insert(anchor, size);
                self.expanded += size;
                self.attach(text.into_owned(), Position::of_value(range.clone()));
            }
            Event::Alias(anchor) => {
                // An anchor that has no size yet contains its alias, and would expand without end.
                self.expanded += self.anchored_sizes.get(&anchor).unwrap_or(&MOST_EXPANDED);
                self.attach(String::new(), Position::of_value(range.clone()));
            }
            _ => return Ok(()),
        }
        if self.expanded > MOST_EXPANDED {
            let message = format!("aliases expand the file past {} MB", MOST_EXPANDED >> 20);
            return Err(Error::new(message).span(range));
        }
        Ok(())
    }

    fn begin_collection(&mut self, is_map: bool, anchor: usize, range: Range<usize>) -> Result<()> {
        if self.open.len() == MOST_DEPTH {
            return Err(Error::new(format!("this is nested more than {MOST_DEPTH} deep")).span(range));
        }
        self.open.push(OpenCollection {
            position: Position::of_value(range),
            is_map,
            pending_key: None,
            anchor,
            expanded_before: self.expanded,
        });
        self.expanded += 1;
        Ok(())
    }

    fn end_collection(&mut self, end: usize) {
        let Some(OpenCollection { mut position, anchor, expanded_before, .. }) = self.open.pop() else {
            return;
        };
        self.anchored_sizes.insert(anchor, self.expanded - expanded_before);
        position.value.end = end.max(position.value.start);
        self.attach(String::new(), position);
    }

    /// Adds a finished value to the collection round it. Its `text` matters only if the value is a key.
    fn attach(&mut self, text: String, position: Position) {
        let Some(parent) = self.open.last_mut() else {
            self.root = position;
            return;
        };
        let children = &mut parent.position.children;
        if !parent.is_map {
            children.push((children.len().to_string(), position));
        } else if let Some((name, key)) = parent.pending_key.take() {
            children.push((name, Position { key: Some(key), ..position }));
        } else {
            parent.pending_key = Some((text, position.value));
        }
    }
}

fn refuse_repeated_keys(position: &Position) -> Result<()> {
    let mut seen = HashSet::new();
    for (name, child) in &position.children {
        if let Some(key) = &child.key
            && !seen.insert(name)
        {
            return Err(Error::new(format!("`{name}` is given twice")).span(key.clone()));
        }
        refuse_repeated_keys(child)?;
    }
    Ok(())
}

/// Whether a line has a space that is none to YAML in its indentation, or after a colon.
fn has_odd_space_in_syntax(line: &str) -> bool {
    line.trim_start_matches(' ').starts_with(is_odd_space)
        || line.split(':').skip(1).any(|after_colon| after_colon.starts_with(is_odd_space))
}

/// Makes the error for invalid YAML at a byte of the text, with a hint at the usual causes.
pub fn syntax_error(text: &str, message: &str, offset: usize) -> Error {
    let error = Error::new(format!("this is not valid YAML: {message}")).span(offset..offset);
    let line_start = text[..offset].rfind('\n').map_or(0, |end_of_last| end_of_last + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    if line.trim_start_matches(' ').starts_with('\t') {
        error.help("indent with spaces, not tabs")
    } else if let Some(index) = text.lines().position(has_odd_space_in_syntax) {
        error.help(format!("line {} has a no-break space or the like: type a plain space there", index + 1))
    } else if line.contains(['{', '[', '*', '`']) {
        error.help("close each bracket, and put quotes round a path or a name that has { [ * ` or a comma")
    } else {
        error
    }
}
