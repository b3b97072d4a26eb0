//! The words and signs that a formula is made of.

use super::parse::{Comparison, Function, Syntax};
use crate::{Error, Result, Unit};

/// Each spelling of an operator between two operands, longer ones first.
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
    Operand(Syntax),
    Infix(Function),
    Not,
    Open,
    Close,
    Comma,
    End,
}

/// The first token of `rest`, which is not empty, and its length.
pub(super) fn token(rest: &str) -> Result<(Token, usize)> {
    if let Some((spelling, function)) = INFIX.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
        return Ok((Token::Infix(*function), spelling.len()));
    }
    let word_end = |from: usize| {
        let end = rest[from..].find(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
        end.map_or(rest.len(), |end| from + end)
    };
    Ok(match rest.chars().next().unwrap_or_default() {
        '(' => (Token::Open, 1),
        ')' => (Token::Close, 1),
        ',' => (Token::Comma, 1),
        quote @ ('`' | '\'' | '"') => {
            let end =
                rest[1..].find(quote).ok_or_else(|| Error::new(format!("this {quote} is never closed")))?;
            let inside = rest[1..=end].to_string();
            (Token::Operand(if quote == '`' { Syntax::Name(inside) } else { Syntax::Text(inside) }), end + 2)
        }
        '0'..='9' | '.' => {
            let mut end = word_end(0);
            if rest[..end].ends_with(['e', 'E']) && rest[end..].starts_with(['+', '-']) {
                end = word_end(end + 1);
            }
            let number = rest[..end].parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
                Error::new(format!("`{}` is not a number", &rest[..end]))
                    .help("write a space before a unit, `*` before a name, and backticks round a name that starts with a digit")
            })?;
            let after = rest[end..].trim_start();
            match leading_unit(after) {
                Some((unit, length)) => {
                    (Token::Operand(Syntax::Amount(number, unit)), rest.len() - after.len() + length)
                }
                None => (Token::Operand(Syntax::Number(number)), end),
            }
        }
        letter if letter.is_alphabetic() || letter == '_' => {
            let word = &rest[..word_end(0)];
            let token = match word {
                "and" | "AND" => Token::Infix(Function::And),
                "or" | "OR" => Token::Infix(Function::Or),
                "not" | "NOT" => Token::Not,
                _ => Token::Operand(Syntax::Name(word.into())),
            };
            (token, word.len())
        }
        other => {
            return Err(Error::new(format!("`{other}` has no meaning in a formula"))
                .help("put a column's name in backticks if it has such signs"));
        }
    })
}

/// The longest unit of up to three words, such as `kg CO2e/m3`, that `text` starts with, and its length.
fn leading_unit(text: &str) -> Option<(Unit, usize)> {
    let words =
        text.split(|c: char| "(),<>=!&|≤≥+*".contains(c)).next()?.split_inclusive(char::is_whitespace);
    let may_be_unit =
        |word: &&str| word.starts_with(|c: char| !c.is_ascii() || c.is_alphabetic() || "%$".contains(c));
    let words = words.take(3).take_while(may_be_unit);
    let candidates = words.scan(0, |end, word| {
        *end += word.len();
        Some(text[..*end].trim_end())
    });
    candidates.filter_map(|words| Some((Unit::parse(words)?, words.len()))).last()
}
