//! The kind of a notice: its text apart from its names, file names and numbers.

use std::collections::{BTreeSet, HashSet};

/// What stands in a kind for a name or a list of names, and for a number.
const NAME: &str = "\u{1}";
const NUMBER: &str = "\u{2}";

/// A number after one of these words names a place, as in `row 17`.
const PLACES: [&str; 5] = ["row", "line", "frame", "stage", "fold"];

/// Names that may stand in a notice without backticks, such as those of files. They may have spaces in them.
#[derive(Default)]
pub struct BareNames<'a> {
    names: HashSet<&'a str>,
    lengths: BTreeSet<usize>,
}

impl<'a> FromIterator<&'a str> for BareNames<'a> {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let names: HashSet<&str> = names.into_iter().filter(|name| !name.is_empty()).collect();
        let lengths = names.iter().map(|name| name.len()).collect();
        Self { names, lengths }
    }
}

impl BareNames<'_> {
    /// The length of the longest name that `text` starts with.
    fn length_at_start(&self, text: &str) -> Option<usize> {
        self.lengths.iter().rev().copied().find(|&length| {
            let is_name = text.get(..length).is_some_and(|start| self.names.contains(start));
            is_name && !text[length..].starts_with(char::is_alphanumeric)
        })
    }
}

/// A notice's text, taken apart.
pub struct Parsed<'a> {
    /// It is the same for all notices of a kind.
    pub kind: String,
    /// What stands in the place of each name or list of names.
    pub names: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Name,
    Number,
    /// Any other word, or a punctuation mark.
    Word,
}

/// The bytes from `start` to `end` of a text.
#[derive(Clone, Copy)]
struct Token {
    class: Class,
    start: usize,
    end: usize,
}

pub fn parse<'a>(text: &'a str, bare_names: &BareNames) -> Parsed<'a> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut start = 0;
    loop {
        start = text.len() - text[start..].trim_start().len();
        if start == text.len() {
            break;
        }
        let (class, length) = first_token(&text[start..], bare_names);
        tokens.push(Token { class, start, end: start + length });
        join_last(&mut tokens, text);
        start += length;
    }

    let mut words = Vec::new();
    let mut names = Vec::new();
    for token in tokens {
        let piece = &text[token.start..token.end];
        match token.class {
            Class::Name => {
                words.push(NAME);
                names.push(piece);
            }
            Class::Number => words.push(NUMBER),
            // `1 row` and `2 rows` are of one kind.
            Class::Word => words.push(piece.strip_suffix('s').unwrap_or(piece)),
        }
    }
    Parsed { kind: words.join(" "), names }
}

/// The class and the length of the token that `text` starts with.
fn first_token(text: &str, bare_names: &BareNames) -> (Class, usize) {
    if let Some(length) = bare_names.length_at_start(text) {
        return (Class::Name, length);
    }
    for quote in ['`', '"'] {
        if let Some(inside) = text.strip_prefix(quote).and_then(|rest| rest.find(quote)) {
            return (Class::Name, inside + 2);
        }
    }
    let end = text.find(|c: char| c.is_whitespace() || ",;:()[]`\"".contains(c)).unwrap_or(text.len());
    let word = text[..end].trim_end_matches('.');
    if word.is_empty() {
        return (Class::Word, text.chars().next().map_or(1, char::len_utf8));
    }
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let has_extension = word.rsplit_once('.').is_some_and(|(_, extension)| extension.len() >= 2);
    let class = if has_digit && word.parse::<f64>().is_ok() {
        Class::Number
    } else if has_digit || has_extension {
        Class::Name
    } else {
        Class::Word
    };
    (class, word.len())
}

/// Makes one token of the last few where they are a place or a list, so that a list's length does not count.
fn join_last(tokens: &mut Vec<Token>, text: &str) {
    let is = |token: &Token, words: &[&str]| {
        token.class == Class::Word && words.contains(&&text[token.start..token.end])
    };
    loop {
        let (count, class) = match &tokens[..] {
            [.., place, number] if is(place, &PLACES) && number.class == Class::Number => (2, Class::Name),
            [.., first, link, last]
                if first.class != Class::Word && first.class == last.class && is(link, &[",", "and"]) =>
            {
                (3, first.class)
            }
            [.., first, and, number, more]
                if first.class != Class::Word
                    && is(and, &["and"])
                    && number.class == Class::Number
                    && is(more, &["more"]) =>
            {
                (4, first.class)
            }
            _ => return,
        };
        let first = tokens.len() - count;
        tokens[first] = Token { class, start: tokens[first].start, end: tokens[tokens.len() - 1].end };
        tokens.truncate(first + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(text: &str) -> String {
        parse(text, &BareNames::from_iter(["lab A/June tests.csv"])).kind
    }

    #[test]
    fn names_files_numbers_and_the_lengths_of_lists_do_not_count() {
        for pair in [
            ["`slump` is empty in 1 row of 80", "`air content` is empty in 12 rows of 80"],
            ["lab A/June tests.csv: passed over line 3.", "b.xlsx and 4 more: passed over line 17."],
            ["these are not summed: `a`", "these are not summed: `a`, `b` and `c`"],
            ["cube A-1 is -9.5e3 MPa (\"n/a\")", "cube Ø100 is 4 MPa (\"broke early\")"],
        ] {
            assert_eq!(kind(pair[0]), kind(pair[1]));
        }
    }

    #[test]
    fn other_words_make_another_kind() {
        assert_ne!(kind("`a` was converted from psi to MPa"), kind("`a` was converted from kN to N"));
        assert_ne!(kind("the features are `a`"), kind("not taken as features: `a`"));
        assert_ne!(kind("an open ` is a mark"), kind("an open ` is no name…"));
    }
}
