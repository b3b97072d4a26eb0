//! A pattern is matched one name of a path at a time. This turns the wildcards of one name into a regex.

use pozzolan_sdk::{Error, Result};
use regex_lite::{Regex, RegexBuilder};

/// What stands between two separators in a pattern.
#[derive(Clone, Debug)]
pub enum Step {
    /// This is `**`, which matches any number of folders.
    AnyDepth,
    Name(NamePattern),
}

#[derive(Clone, Debug)]
pub struct NamePattern {
    /// The name as the user wrote it.
    pub text: String,
    regex: Regex,
    /// For each group of the regex, this has the position of its `{name}` among those of the whole pattern.
    placeholders: Vec<usize>,
}

impl Step {
    /// Each new `{name}` in the text is added to `placeholders`.
    pub fn compile(text: &str, placeholders: &mut Vec<String>) -> Result<Self> {
        if text == "**" {
            return Ok(Self::AnyDepth);
        }
        let mut regex = String::from("^");
        let mut groups = Vec::new();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            if let Some((name, after)) = enclosed(rest, '{', '}') {
                groups.push(register_placeholder(name, placeholders)?);
                regex += "(.+)";
                rest = after;
            } else if let Some((members, after)) = enclosed(rest, '[', ']') {
                regex += &regex_for_brackets(members);
                rest = after;
            } else {
                let (character, after) = rest.split_at(first.len_utf8());
                match first {
                    '*' => regex += ".*",
                    '?' => regex += ".",
                    _ => regex += &regex_lite::escape(character),
                }
                rest = after;
            }
        }
        regex += "$";
        let regex = RegexBuilder::new(&regex).case_insensitive(true).dot_matches_new_line(true).build()?;
        Ok(Self::Name(NamePattern { text: text.into(), regex, placeholders: groups }))
    }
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

/// `[1-5]` is a set of characters, but brackets are common in real names too. So both readings match.
fn regex_for_brackets(inside: &str) -> String {
    let literal = regex_lite::escape(&format!("[{inside}]"));
    let negation = if inside.starts_with('!') { "^" } else { "" };
    let members = inside.strip_prefix('!').unwrap_or(inside);
    let between_dashes: Vec<String> = members.split('-').map(regex_lite::escape).collect();
    let class = format!("[{negation}{}]", between_dashes.join("-"));
    if Regex::new(&class).is_ok() { format!("(?:{literal}|{class})") } else { literal }
}

impl NamePattern {
    /// If `name` matches, this returns what the placeholders have `captured` so far, with what the name adds.
    /// A placeholder that is used again must match the same text.
    pub fn capture(&self, name: &str, captured: &[String]) -> Option<Vec<String>> {
        if self.placeholders.is_empty() {
            return if self.regex.is_match(name) { Some(captured.to_vec()) } else { None };
        }
        let groups = self.regex.captures(name)?;
        let mut captured = captured.to_vec();
        for (&position, group) in self.placeholders.iter().zip(groups.iter().skip(1).flatten()) {
            match captured.get(position) {
                Some(earlier) if earlier != group.as_str() => return None,
                Some(_) => {}
                None => captured.push(group.as_str().into()),
            }
        }
        Some(captured)
    }
}
