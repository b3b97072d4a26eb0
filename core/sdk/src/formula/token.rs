//! Splits the text of a formula into its names, numbers and signs.

use std::ops::Range;

use super::function::{Comparison, Function};
use super::syntax::Syntax;
use crate::{Error, Result, Unit};

/// This bounds the depth of the tree, and so the stack that every walk over it needs.
const MOST_TOKENS: usize = 1000;
/// The unit after a number has at most this many words.
const MOST_WORDS_IN_UNIT: usize = 3;
/// The signs that can be no part of the unit after a number. `/`, `^` and `-` can be, as in `kg/m^3`.
const SIGNS_THAT_END_A_UNIT: &str = "(),<>=!&|≤≥+*";

/// Each spelling of an operator between two operands. A longer one comes before those that it starts with.
const INFIX: &[(&str, Function)] = &[
    ("**", Function::Power),
    ("<=", Function::Compare(Comparison::AtMost)),
    (">=", Function::Compare(Comparison::AtLeast)),
    ("==", Function::Compare(Comparison::Equal)),
    ("!=", Function::Compare(Comparison::Unequal)),
    ("&&", Function::And),
    ("||", Function::Or),
    ("≤", Function::Compare(Comparison::AtMost)),
    ("≥", Function::Compare(Comparison::AtLeast)),
    ("<", Function::Compare(Comparison::Less)),
    (">", Function::Compare(Comparison::Greater)),
    ("=", Function::Compare(Comparison::Equal)),
    ("+", Function::Add),
    ("-", Function::Subtract),
    ("−", Function::Subtract),
    ("*", Function::Multiply),
    ("×", Function::Multiply),
    ("/", Function::Divide),
    ("^", Function::Power),
];

#[derive(Clone, Debug)]
pub(super) enum Token {
    /// A number, a text or a name.
    Operand(Syntax),
    Infix(Function),
    Not,
    Open,
    Close,
    Comma,
    End,
}

/// The tokens of a formula, each with the bytes that it stands in. The last is always [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, Range<usize>)>> {
    let mut tokens = Vec::new();
    let mut last_span = 0..0;
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        if tokens.len() == MOST_TOKENS {
            return Err(Error::new(format!(
                "the formula has more than {MOST_TOKENS} names, numbers and signs"
            )));
        }
        let start = text.len() - rest.len();
        let (token, length) =
            leading_token(rest, first).map_err(|error| error.span(start..start + first.len_utf8()))?;
        last_span = start..start + length;
        tokens.push((token, last_span.clone()));
        rest = rest[length..].trim_start();
    }
    // A message about the end of the formula points at the last thing in it.
    tokens.push((Token::End, last_span));
    Ok(tokens)
}

/// The token that `text` starts with, and its length in bytes. `first` is the first character of `text`.
fn leading_token(text: &str, first: char) -> Result<(Token, usize)> {
    if let Some((spelling, function)) = INFIX.iter().find(|(spelling, _)| text.starts_with(spelling)) {
        return Ok((Token::Infix(*function), spelling.len()));
    }
    match first {
        '(' => Ok((Token::Open, 1)),
        ')' => Ok((Token::Close, 1)),
        ',' => Ok((Token::Comma, 1)),
        '`' | '\'' | '"' => leading_quotation(text, first),
        '0'..='9' | '.' => leading_number(text),
        _ if first.is_alphabetic() || first == '_' => Ok(leading_word(text)),
        _ => Err(Error::new(format!("`{first}` has no meaning in a formula"))
            .help("put a column's name in backticks if it has such signs")),
    }
}

/// A name in backticks, or a text in quotes.
fn leading_quotation(text: &str, quote: char) -> Result<(Token, usize)> {
    let Some((inside, _)) = text[1..].split_once(quote) else {
        return Err(Error::new(format!("this {quote} is never closed")));
    };
    let syntax = if quote == '`' { Syntax::Name(inside.into()) } else { Syntax::Text(inside.into()) };
    Ok((Token::Operand(syntax), inside.len() + 2))
}

/// A number, with its unit if one follows.
fn leading_number(text: &str) -> Result<(Token, usize)> {
    let mut end = word_length(text);
    let has_signed_exponent = text[..end].ends_with(['e', 'E']) && text[end..].starts_with(['+', '-']);
    if has_signed_exponent {
        end += 1 + word_length(&text[end + 1..]);
    }
    let (digits, rest) = text.split_at(end);
    let Some(number) = digits.parse::<f64>().ok().filter(|number| number.is_finite()) else {
        return Err(Error::new(format!("`{digits}` is not a number")).help(
            "write a space before a unit, `*` before a name, and backticks round a name that starts with a \
             digit",
        ));
    };
    let rest = rest.trim_start();
    Ok(match leading_unit(rest) {
        Some((unit, length)) => {
            (Token::Operand(Syntax::Amount(number, unit)), text.len() - rest.len() + length)
        }
        None => (Token::Operand(Syntax::Number(number)), end),
    })
}

/// A name, or an operator that is a word.
fn leading_word(text: &str) -> (Token, usize) {
    let word = &text[..word_length(text)];
    let token = match word {
        "and" | "AND" => Token::Infix(Function::And),
        "or" | "OR" => Token::Infix(Function::Or),
        "not" | "NOT" => Token::Not,
        _ => Token::Operand(Syntax::Name(word.into())),
    };
    (token, word.len())
}

/// The bytes of letters, digits, underscores and points that `text` starts with.
fn word_length(text: &str) -> usize {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_' || character == '.';
    text.len() - text.trim_start_matches(is_in_word).len()
}

/// The longest unit that `text` starts with, such as `kg CO2e/m3`, and its length in bytes.
fn leading_unit(text: &str) -> Option<(Unit, usize)> {
    let may_start_unit = |first: char| !first.is_ascii() || first.is_alphabetic() || "%$".contains(first);
    let before_any_sign = text.split(|character| SIGNS_THAT_END_A_UNIT.contains(character)).next()?;
    let mut longest = None;
    let mut end = 0;
    for word in before_any_sign.split_inclusive(char::is_whitespace).take(MOST_WORDS_IN_UNIT) {
        if !word.starts_with(may_start_unit) {
            break;
        }
        end += word.len();
        let words = text[..end].trim_end();
        if let Some(unit) = Unit::parse(words) {
            longest = Some((unit, words.len()));
        }
    }
    longest
}
