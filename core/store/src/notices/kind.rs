//! Two notices are of one *kind* if their texts differ only in names, file names and numbers.
//!
//! Plugins send plain sentences, so the kind is worked out from the text. A name is whatever stands in
//! backticks or quotes, has a digit or an extension in it, or is known to be the name of a file.

use std::collections::{BTreeSet, HashSet};

/// In a kind, these control characters stand for a name or a list of names, and for a number.
const NAME_MARK: &str = "\u{1}";
const NUMBER_MARK: &str = "\u{2}";

/// A number after one of these words names a place, as in `row 17`.
const PLACES: [&str; 5] = ["row", "line", "frame", "stage", "fold"];

/// These names may stand in a notice without backticks, as those of files do. They may have spaces in them.
#[derive(Default)]
pub struct BareNames<'a> {
    names: HashSet<&'a str>,
    /// Thousands of names have few different lengths, so a text is looked up once for each length.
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
    /// Gives the length of the longest name that `text` starts with.
    fn length_at_start(&self, text: &str) -> Option<usize> {
        self.lengths.iter().rev().copied().find(|&length| {
            let is_name = text.get(..length).is_some_and(|start| self.names.contains(start));
            is_name && !text[length..].starts_with(char::is_alphanumeric)
        })
    }
}

/// A notice's text, taken apart.
pub struct Parsed<'a> {
    /// This text is the same for all notices of a kind.
    pub kind: String,
    /// This has each name or list of names, as the notice spells it.
    pub names: Vec<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Name,
    Number,
    /// This is any other word, or a punctuation mark.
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
    let mut words = Vec::new();
    let mut names = Vec::new();
    for token in tokens(text, bare_names) {
        let piece = &text[token.start..token.end];
        match token.class {
            Class::Name => {
                words.push(NAME_MARK);
                names.push(piece);
            }
            Class::Number => words.push(NUMBER_MARK),
            // `1 row` and `2 rows` are of one kind.
            Class::Word => words.push(piece.strip_suffix('s').unwrap_or(piece)),
        }
    }
    Parsed { kind: words.join(" "), names }
}

fn tokens(text: &str, bare_names: &BareNames) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let (class, length) = first_token(rest, bare_names);
        tokens.push(Token { class, start, end: start + length });
        join_last(&mut tokens, text);
        rest = rest[length..].trim_start();
    }
    tokens
}

/// Gives the class and the length of the token that `text` starts with.
fn first_token(text: &str, bare_names: &BareNames) -> (Class, usize) {
    if let Some(length) = bare_names.length_at_start(text) {
        return (Class::Name, length);
    }
    for quote in ['`', '"'] {
        if let Some(length_inside) = text.strip_prefix(quote).and_then(|rest| rest.find(quote)) {
            return (Class::Name, length_inside + 2 * quote.len_utf8());
        }
    }
    let ends_word = |character: char| character.is_whitespace() || ",;:()[]`\"".contains(character);
    let end = text.find(ends_word).unwrap_or(text.len());
    let word = text[..end].trim_end_matches('.');
    if word.is_empty() {
        return (Class::Word, text.chars().next().map_or(1, char::len_utf8));
    }
    let has_digit = word.contains(|character: char| character.is_ascii_digit());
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

/// Makes one token of the last few if they are a place, as in `row 17`, or a list, as in `a, b and 3 more`.
/// The length of a list then does not change the kind.
fn join_last(tokens: &mut Vec<Token>, text: &str) {
    let is_among = |token: &Token, words: &[&str]| {
        token.class == Class::Word && words.contains(&&text[token.start..token.end])
    };
    loop {
        let (count, class) = match &tokens[..] {
            [.., place, number] if is_among(place, &PLACES) && number.class == Class::Number => {
                (2, Class::Name)
            }
            [.., first, link, last]
                if first.class != Class::Word
                    && first.class == last.class
                    && is_among(link, &[",", "and"]) =>
            {
                (3, first.class)
            }
            [.., first, and, number, more]
                if first.class != Class::Word
                    && is_among(and, &["and"])
                    && number.class == Class::Number
                    && is_among(more, &["more"]) =>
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
