//! The text of a pipeline file is kept with the position of each value, so that a problem which names a path
//! of keys can be shown at its line.

use std::ops::Range;

use pozzolan_sdk::{Error, Place, Problem};
use serde_json::Value as Json;

use crate::diagnostic::Diagnostic;
use crate::positions::{self, Position};
use crate::{odd_spaces, yaml};

const QUOTES: [char; 2] = ['"', '\''];

/// It is empty for a pipeline that a command has put together.
#[derive(Clone, Debug, Default)]
pub struct SourceText {
    /// This is the file as the user named it.
    pub name: String,
    pub text: String,
    root: Position,
}

impl SourceText {
    /// Reads the text, and returns its values beside it.
    pub(crate) fn parse(name: &str, text: &str) -> Result<(Self, Json), Box<Diagnostic>> {
        let text = &odd_spaces::made_plain(text.strip_prefix('\u{feff}').unwrap_or(text));
        let at_its_span = |error: Error| {
            let problem = &error.problems[0];
            let range = problem.span.clone().unwrap_or(0..0);
            Box::new(Diagnostic::in_file(problem, name, text, range, Vec::new()))
        };
        // The positions come first, since that pass enforces the limits.
        let root = positions::find(text).map_err(at_its_span)?;
        let source = Self { name: name.into(), text: text.into(), root };
        match yaml::values(text) {
            Ok(json) => Ok((source, json)),
            Err(error) if error.problems[0].at.is_some() => Err(Box::new(source.locate(&error.problems[0]))),
            Err(error) => Err(at_its_span(error)),
        }
    }

    /// Shows a problem whose place starts at the top of the document.
    pub fn locate(&self, problem: &Problem) -> Diagnostic {
        let Some(place) = &problem.at else { return problem.into() };
        if self.text.is_empty() {
            return problem.into();
        }
        let (position, is_exact) = self.nearest_position(place);
        // A map, a list or an empty value is best shown by its key.
        let shows_key = (place.key && is_exact) || !position.children.is_empty() || position.value.is_empty();
        let mut range = match &position.key {
            Some(key) if shows_key => self.first_line(key),
            _ => self.first_line(&position.value),
        };
        let is_parameter = self.text[range.clone()].trim_start_matches(QUOTES).starts_with('$');
        let mut notes = Vec::new();
        if is_parameter && !problem.message.contains("parameter") {
            notes.push("the value comes from `params`, or from --set".into());
        } else if !shows_key && let Some(span) = &problem.span {
            range = self.span_within(&range, span).unwrap_or(range);
        }
        Diagnostic::in_file(problem, &self.name, &self.text, range, notes)
    }

    /// Follows a place as far as the file has it, and says whether that is all the way.
    fn nearest_position(&self, place: &Place) -> (&Position, bool) {
        let mut position = &self.root;
        for step in &place.path {
            match position.child(step) {
                Some(child) => position = child,
                None => return (position, false),
            }
        }
        (position, true)
    }

    fn first_line(&self, range: &Range<usize>) -> Range<usize> {
        let length = self.text[range.clone()].find(['\r', '\n']).unwrap_or(range.len());
        range.start..range.start + length
    }

    /// Finds a `span` of a setting's text, such as one name in a formula, within the `value` in the file.
    /// That works only if the file spells the text byte for byte, with no parameter, escape or block.
    fn span_within(&self, value: &Range<usize>, span: &Range<usize>) -> Option<Range<usize>> {
        let typed = &self.text[value.clone()];
        if typed.contains(['$', '\\']) || typed.starts_with(['>', '|']) {
            return None;
        }
        let start = value.start + usize::from(typed.starts_with(QUOTES));
        let within = start + span.start..start + span.end;
        let fits = within.end <= value.end && self.text.get(within.clone()).is_some();
        if fits { Some(within) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    fn line_and_column(text: &str, path: &[&str], span: Option<Range<usize>>) -> (usize, usize) {
        let at = Some(Place { path: path.iter().map(ToString::to_string).collect(), key: false });
        let (source, _) = SourceText::parse("p", text).unwrap();
        let location = source.locate(&Problem { at, span, ..Problem::default() }).location.unwrap();
        (location.line, location.column)
    }

    #[test]
    fn finds_values_after_wide_characters_and_inside_quotes() {
        let text = "\u{feff}títle: µε\r\na: { b: [x, \"y + z\"] }\r\n";
        assert_eq!(line_and_column(text, &["a", "b", "0"], None), (2, 10));
        assert_eq!(line_and_column(text, &["a", "b", "1"], Some(4..5)), (2, 18));
        assert_eq!(line_and_column(text, &["a", "missing"], None), (2, 1));
    }

    #[test]
    fn a_mistake_on_a_long_line_shows_only_what_is_round_it() {
        let filler = "é, ".repeat(2000);
        let text = format!("a: 1\nb: {{ c: [{filler}], d: 1, d: 2, e: [{filler}] }}\n");
        let rendered = SourceText::parse("p", &text).unwrap_err().rendered;
        assert!(rendered.len() < 600 && rendered.contains("p:2:6019"), "{rendered}");
        let lines: Vec<&str> = rendered.lines().collect();
        let marked = lines[4].chars().position(|character| character == '^').unwrap();
        assert!(String::from_iter(lines[3].chars().skip(marked)).starts_with("d: 2"), "{rendered}");
    }

    #[test]
    fn a_no_break_space_is_read_as_a_space_or_else_named() {
        let (_, json) = SourceText::parse("p", "a:\u{a0}1\nb: 2").unwrap();
        assert_eq!(json, serde_json::json!({ "a": 1, "b": 2 }));
        let help = SourceText::parse("p", "t: x\u{a0}: y\na:\u{a0}1\nb: 2").unwrap_err().help.unwrap();
        assert!(help.contains("line 2 has a no-break space"), "{help}");
    }

    #[test]
    fn refuses_what_is_past_the_limits() {
        let mut doubling = "a0: &a0 [x, x]\n".to_string();
        for i in 1..40 {
            doubling += &format!("a{i}: &a{i} [*a{0}, *a{0}]\n", i - 1);
        }
        let message = |text: &str| SourceText::parse("p", text).unwrap_err().message;
        assert!(message(&doubling).contains("aliases expand"));
        assert!(message("a: &a [*a]").contains("aliases expand"));
        assert!(message(&format!("{}{}", "[".repeat(100), "]".repeat(100))).contains("nested"));
        assert_eq!(message("a: 1\nb: 2\na: 3"), "`a` is given twice");
    }

    #[test]
    fn random_text_is_read_or_refused_with_a_place() {
        let pieces = [
            "a", "b", "é", ": ", ":", "\n", "  ", "\t", "- ", "[", "]", "{", "}", ",", "\"", "&x ", "*x",
            "|", "#", "<<",
        ];
        let mut random = random::seeded(2);
        let mut texts_read = 0;
        for _ in 0..5000 {
            let length = random.random_range(1..14);
            let text: String = (0..length).map(|_| pieces[random.random_range(0..pieces.len())]).collect();
            match SourceText::parse("p", &text) {
                Ok(_) => {
                    let (line, _) = line_and_column(&text, &["a", "0"], Some(0..1));
                    assert!(line > 0);
                    texts_read += 1;
                }
                Err(diagnostic) => assert!(diagnostic.location.is_some(), "{text:?}"),
            }
        }
        assert!(texts_read > 500);
    }
}
