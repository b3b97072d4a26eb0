//! The text of a pipeline file: its values, and where each one stands.

use std::ops::Range;

use pozzolan_sdk::{Error, Place, Problem, Result, bail};
use saphyr_parser::{Event, Parser};
use serde_json::Value as Json;

use crate::diagnostic::Diagnostic;

pub const MOST_BYTES: u64 = 1 << 20;
const DEEPEST: usize = 32;
/// The size of the document once its aliases are expanded, counting each value and each byte of text.
const MOST_EXPANDED: usize = 4 << 20;

#[derive(Clone, Debug, Default)]
pub struct Source {
    /// The file, as the user named it.
    pub name: String,
    pub text: String,
    root: Spot,
}

/// Where a value stands, and where those inside it do.
#[derive(Clone, Debug, Default)]
struct Spot {
    value: Range<usize>,
    key: Option<Range<usize>>,
    /// By key or by position.
    children: Vec<(String, Spot)>,
}

/// A list or a map whose end has not been reached.
struct Open {
    spot: Spot,
    is_map: bool,
    key: Option<(String, Range<usize>)>,
    anchor: usize,
    expanded_before: usize,
}

impl Source {
    /// Reads the text, and returns its values beside it.
    pub fn parse(name: &str, text: &str) -> Result<(Self, Json), Box<Diagnostic>> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let source = Self { name: name.into(), text: text.into(), root: Spot::default() };
        let located = |error: Error| {
            let problem = &error.problems[0];
            Box::new(Diagnostic::in_file(
                problem,
                name,
                text,
                problem.span.clone().unwrap_or(0..0),
                Vec::new(),
            ))
        };
        // The positions come first, since that pass enforces the limits.
        let source = Self { root: positions(text).map_err(located)?, ..source };
        match values(text) {
            Ok(json) => Ok((source, json)),
            Err(error) if error.problems[0].at.is_some() => Err(Box::new(source.locate(&error.problems[0]))),
            Err(error) => Err(located(error)),
        }
    }

    /// Shows a problem whose place starts at the top of the document.
    pub fn locate(&self, problem: &Problem) -> Diagnostic {
        let Some(place) = problem.at.as_ref().filter(|_| !self.text.is_empty()) else {
            return problem.into();
        };
        let (mut spot, mut reached) = (&self.root, 0);
        for step in &place.path {
            let Some((_, child)) = spot.children.iter().find(|(name, _)| name == step) else { break };
            (spot, reached) = (child, reached + 1);
        }
        let use_key =
            (place.key && reached == place.path.len()) || !spot.children.is_empty() || spot.value.is_empty();
        let mut range = spot.key.clone().filter(|_| use_key).unwrap_or(spot.value.clone());
        range.end = self.text[range.clone()].find(['\r', '\n']).map_or(range.end, |end| range.start + end);
        let typed = &self.text[range.clone()];
        let mut notes = Vec::new();
        if typed.trim_start_matches(['"', '\'']).starts_with('$') && !problem.message.contains("parameter") {
            notes.push("the value comes from `params`, or from --set".into());
        } else if let Some(span) = problem.span.clone().filter(|_| !use_key && !typed.contains(['$', '\\'])) {
            let start = range.start + usize::from(typed.starts_with(['"', '\'']));
            let within = start + span.start..start + span.end;
            if within.end <= range.end
                && self.text.get(within.clone()).is_some()
                && !typed.starts_with(['>', '|'])
            {
                range = within;
            }
        }
        Diagnostic::in_file(problem, &self.name, &self.text, range, notes)
    }
}

fn positions(text: &str) -> Result<Spot> {
    let offsets: Vec<usize> = text.char_indices().map(|(offset, _)| offset).collect();
    let offset = |marker: &saphyr_parser::Marker| offsets.get(marker.index()).copied().unwrap_or(text.len());
    let (mut open, mut root) = (Vec::<Open>::new(), Spot::default());
    let (mut expanded, mut anchored) = (0, std::collections::HashMap::new());
    for event in Parser::new_from_str(text) {
        let (event, span) =
            event.map_err(|error| syntax_error(text, error.info(), offset(error.marker())))?;
        let range = offset(&span.start)..offset(&span.end).max(offset(&span.start));
        let spot = Spot { value: range.clone(), ..Spot::default() };
        let (name, spot) = match event {
            Event::Scalar(value, _, anchor, _) => {
                anchored.insert(anchor, 1 + value.len());
                expanded += 1 + value.len();
                (value.into_owned(), spot)
            }
            Event::Alias(anchor) => {
                expanded += anchored.get(&anchor).unwrap_or(&MOST_EXPANDED);
                (String::new(), spot)
            }
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if open.len() == DEEPEST {
                    return Err(Error::new(format!("this is nested more than {DEEPEST} deep")).span(range));
                }
                let is_map = matches!(event, Event::MappingStart(..));
                open.push(Open { spot, is_map, key: None, anchor, expanded_before: expanded });
                expanded += 1;
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(mut closed) = open.pop() else { continue };
                anchored.insert(closed.anchor, expanded - closed.expanded_before);
                closed.spot.value.end = range.end.max(closed.spot.value.start);
                (String::new(), closed.spot)
            }
            _ => continue,
        };
        if expanded > MOST_EXPANDED {
            return Err(
                Error::new(format!("aliases expand the file past {} MB", MOST_EXPANDED >> 20)).span(range)
            );
        }
        match open.last_mut() {
            None => root = spot,
            Some(parent) if !parent.is_map => {
                parent.spot.children.push((parent.spot.children.len().to_string(), spot))
            }
            Some(parent) => match parent.key.take() {
                None => parent.key = Some((name, spot.value)),
                Some((name, key)) => parent.spot.children.push((name, Spot { key: Some(key), ..spot })),
            },
        }
    }
    repeated_key(&root).map_or(Ok(root), Err)
}

fn repeated_key(spot: &Spot) -> Option<Error> {
    let mut seen = std::collections::HashSet::new();
    spot.children.iter().find_map(|(name, child)| match &child.key {
        Some(key) if !seen.insert(name) => {
            Some(Error::new(format!("`{name}` is given twice")).span(key.clone()))
        }
        _ => repeated_key(child),
    })
}

fn syntax_error(text: &str, message: &str, offset: usize) -> Error {
    let error = Error::new(format!("this is not valid YAML: {message}")).span(offset..offset);
    let line = text[text[..offset].rfind('\n').map_or(0, |end| end + 1)..].lines().next().unwrap_or_default();
    match line {
        _ if line.trim_start_matches(' ').starts_with('\t') => error.help("indent with spaces, not tabs"),
        _ if line.contains(['{', '[', '*', '`']) => error
            .help("close each bracket, and put quotes round a path or a name that has { [ * ` or a comma"),
        _ => error,
    }
}

/// Reads YAML that is within the limits.
fn values(text: &str) -> Result<Json> {
    let read =
        serde_yaml::from_str(text).and_then(|mut yaml: serde_yaml::Value| yaml.apply_merge().map(|()| yaml));
    let yaml = read.map_err(|error| {
        syntax_error(text, &error.to_string(), {
            text.floor_char_boundary(error.location().map_or(0, |location| location.index()))
        })
    })?;
    to_json(yaml, &Place::default())
}

/// Reads a value that was given on the command line.
pub fn lone_value(text: &str) -> Result<Json> {
    positions(text).and_then(|_| values(text)).map_err(Error::unplaced)
}

fn to_json(yaml: serde_yaml::Value, place: &Place) -> Result<Json> {
    use serde_yaml::Value as Yaml;
    let convert = || match yaml {
        Yaml::Number(number) if !number.is_finite() => bail!("`{number}` is not a number that can be used"),
        Yaml::Tagged(tagged) => bail!("YAML tags such as `{}` have no meaning here", tagged.tag),
        Yaml::Sequence(items) => {
            items.into_iter().enumerate().map(|(i, item)| to_json(item, &place.join(i))).collect()
        }
        Yaml::Mapping(entries) => {
            let entry = |(key, value)| {
                let key = match to_json(key, place)? {
                    Json::String(key) => key,
                    Json::Array(_) | Json::Object(_) => bail!("a key must be a name"),
                    scalar => scalar.to_string(),
                };
                let value = to_json(value, &place.join(&key))?;
                Ok((key, value))
            };
            entries.into_iter().map(entry).collect::<Result<_>>().map(Json::Object)
        }
        scalar => Ok(serde_json::to_value(scalar)?),
    };
    convert().map_err(|error: Error| error.at(place.clone()))
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::random::{self, RngExt};

    use super::*;

    fn position(text: &str, path: &[&str], span: Option<Range<usize>>) -> (usize, usize) {
        let at = Some(Place { path: path.iter().map(ToString::to_string).collect(), key: false });
        let diagnostic =
            Source::parse("p", text).unwrap().0.locate(&Problem { at, span, ..Problem::default() });
        diagnostic.location.map(|location| (location.line, location.column)).unwrap()
    }

    #[test]
    fn finds_values_after_wide_characters_and_inside_quotes() {
        let text = "\u{feff}títle: µε\r\na: { b: [x, \"y + z\"] }\r\n";
        assert_eq!(position(text, &["a", "b", "0"], None), (2, 10));
        assert_eq!(position(text, &["a", "b", "1"], Some(4..5)), (2, 18));
        assert_eq!(position(text, &["a", "missing"], None), (2, 1));
    }

    #[test]
    fn refuses_what_is_past_the_limits() {
        let mut bomb = "a0: &a0 [x, x]\n".to_string();
        (1..40).for_each(|i| bomb += &format!("a{i}: &a{i} [*a{0}, *a{0}]\n", i - 1));
        let message = |text: &str| Source::parse("p", text).unwrap_err().message;
        assert!(message(&bomb).contains("aliases expand"));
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
        let (mut random, mut read) = (random::seeded(2), 0);
        for _ in 0..5000 {
            let text: String = (0..random.random_range(1..14))
                .map(|_| pieces[random.random_range(0..pieces.len())])
                .collect();
            match Source::parse("p", &text) {
                Ok(_) => read += usize::from(position(&text, &["a", "0"], Some(0..1)).0 > 0),
                Err(diagnostic) => assert!(diagnostic.location.is_some(), "{text:?}"),
            }
        }
        assert!(read > 500);
    }
}
