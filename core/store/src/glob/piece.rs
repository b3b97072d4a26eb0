//! A pattern is a row of *pieces*: characters, wildcards and placeholders. This reads them from its text, and
//! finds how far they reach in a name.

use pozzolan_sdk::{Error, Result};
use regex_lite::{Regex, RegexBuilder};

/// This stands between the names of a path, and no wildcard matches it.
pub const SEPARATOR: char = '/';

#[derive(Clone, Debug)]
pub enum Piece {
    Character(char),
    /// This is `?`.
    AnyCharacter,
    /// This is `*`.
    AnyText,
    /// `[1-5]` is a set of characters, but brackets are common in real names too. So both readings match.
    Brackets {
        as_written: Vec<char>,
        set: Option<Regex>,
    },
    /// This is `{name}`, with its position among the placeholders of the whole pattern.
    Placeholder(usize),
}

/// Reads the text between two separators. Each new `{name}` in it is added to `placeholders`.
pub fn parse(text: &str, placeholders: &mut Vec<String>) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        if let Some((name, after)) = enclosed(rest, '{', '}') {
            pieces.push(Piece::Placeholder(register_placeholder(name, placeholders)?));
            rest = after;
        } else if let Some((inside, after)) = enclosed(rest, '[', ']') {
            let as_written = format!("[{inside}]").chars().collect();
            pieces.push(Piece::Brackets { as_written, set: set_of_characters(inside) });
            rest = after;
        } else {
            pieces.push(match first {
                '*' => Piece::AnyText,
                '?' => Piece::AnyCharacter,
                _ => Piece::Character(first),
            });
            rest = &rest[first.len_utf8()..];
        }
    }
    Ok(pieces)
}

/// If the text starts with a pair of brackets that is not empty, this splits it into their inside and the
/// rest.
fn enclosed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    text.strip_prefix(open)?.split_once(close).filter(|(inside, _)| !inside.is_empty())
}

/// Returns the position of a placeholder, which is added if it is new.
fn register_placeholder(name: &str, placeholders: &mut Vec<String>) -> Result<usize> {
    if !name.chars().all(|character| character.is_alphanumeric() || character == '_') {
        return Err(Error::new(format!("`{{{name}}}` is not a name for a column"))
            .help("`{name}` matches like `*`, and becomes a column of that name"));
    }
    if let Some(position) = placeholders.iter().position(|known| known == name) {
        return Ok(position);
    }
    placeholders.push(name.into());
    Ok(placeholders.len() - 1)
}

/// It is `None` if the inside of the brackets is no valid set, as `z-a` is not.
fn set_of_characters(inside: &str) -> Option<Regex> {
    let negation = if inside.starts_with('!') { "^" } else { "" };
    let members = inside.strip_prefix('!').unwrap_or(inside);
    let between_dashes: Vec<String> = members.split('-').map(regex_lite::escape).collect();
    let class = format!("^[{negation}{}]$", between_dashes.join("-"));
    RegexBuilder::new(&class).case_insensitive(true).build().ok()
}

/// Returns each position in `text` at which the pieces can end if they begin at `start`, in rising order.
pub fn ends(pieces: &[Piece], text: &[char], start: usize) -> Vec<usize> {
    let mut reached = vec![start];
    for piece in pieces {
        piece.advance(&mut reached, text);
        if reached.is_empty() {
            break;
        }
    }
    reached
}

/// Returns the position of the first separator from `start` on, or else the end of the text.
pub fn end_of_name(text: &[char], start: usize) -> usize {
    let length = text[start..].iter().position(|character| *character == SEPARATOR);
    length.map_or(text.len(), |length| start + length)
}

impl Piece {
    /// Replaces the positions that have been reached by those after this piece. They all lie in one name.
    fn advance(&self, reached: &mut Vec<usize>, text: &[char]) {
        match self {
            Self::Character(wanted) => pass_one(reached, text, |found| is_same_letter(found, *wanted)),
            Self::AnyCharacter => pass_one(reached, text, |found| found != SEPARATOR),
            Self::AnyText => *reached = (reached[0]..=end_of_name(text, reached[0])).collect(),
            Self::Placeholder(_) => *reached = (reached[0] + 1..=end_of_name(text, reached[0])).collect(),
            Self::Brackets { as_written, set } => {
                let mut after_written = reached.clone();
                for wanted in as_written {
                    pass_one(&mut after_written, text, |found| is_same_letter(found, *wanted));
                }
                let is_member = |found: char| {
                    set.as_ref().is_some_and(|set| set.is_match(found.encode_utf8(&mut [0; 4])))
                };
                pass_one(reached, text, |found| found != SEPARATOR && is_member(found));
                reached.extend(after_written);
                reached.sort_unstable();
                reached.dedup();
            }
        }
    }
}

/// Moves each position past its character if that fits, and drops the others.
fn pass_one(positions: &mut Vec<usize>, text: &[char], fits: impl Fn(char) -> bool) {
    positions.retain(|position| text.get(*position).is_some_and(|found| fits(*found)));
    for position in positions {
        *position += 1;
    }
}

fn is_same_letter(found: char, wanted: char) -> bool {
    found == wanted || found.to_lowercase().eq(wanted.to_lowercase())
}
