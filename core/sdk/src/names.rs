//! Names as people type and read them: matching them against those that exist, and putting them in messages.

/// A known name is suggested from this likeness on, where 1 means equal. It was chosen by trial: a lower one
/// suggests names that have little to do with the wrong one, and a higher one misses slips in short names.
const LEAST_LIKENESS: f64 = 0.6;
/// A name counts as a part of another only from this length, since most names hold any single letter.
const SHORTEST_PART: usize = 3;
/// Only this many characters of a wrong name are compared, which bounds the time that a suggestion takes.
const MOST_COMPARED: usize = 100;
/// A list in a message is cut short after this many names.
const MOST_LISTED: usize = 30;
/// A message gives this many [`examples`].
pub const MOST_EXAMPLES: usize = 5;

/// A name without its case, spacing, separators and round brackets, so that `Fly Ash` and `fly_ash` compare
/// equal.
pub fn fold(name: &str) -> String {
    // In `w/(c+s)`, the brackets have a meaning.
    let separators = if name.contains(['+', '*', '/', '^']) { "_" } else { "_()" };
    let mut folded = String::with_capacity(name.len());
    for (position, character) in name.char_indices() {
        // A minus at the start is a sign, and separates nothing.
        let is_hyphen = character == '-' && position > 0;
        if !(character.is_whitespace() || separators.contains(character) || is_hyphen) {
            folded.extend(character.to_lowercase());
        }
    }
    folded
}

/// A label in a cell without its case and its extra spaces. Unlike [`fold`], this keeps all signs, since `A+`
/// and `A-` differ.
pub fn spelling(label: &str) -> String {
    Vec::from_iter(label.split_whitespace()).join(" ").to_lowercase()
}

/// Finds `name` among `known`: exactly, or else by the only one that differs in case or spacing alone.
pub fn position<'a>(name: &str, mut known: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    known.clone().position(|other| other == name).or_else(|| position_when_folded(name, &mut known))
}

#[inline(never)]
fn position_when_folded(name: &str, known: &mut dyn Iterator<Item = &str>) -> Option<usize> {
    let folded = fold(name);
    only_position(known, &|other| fold(other) == folded)
}

/// The position of the name that `fits`, unless none or several do.
pub(crate) fn only_position(
    known: &mut dyn Iterator<Item = &str>,
    fits: &dyn Fn(&str) -> bool,
) -> Option<usize> {
    let mut fitting = known.enumerate().filter(|(_, name)| fits(name));
    let (position, _) = fitting.next()?;
    if fitting.next().is_some() { None } else { Some(position) }
}

/// The known name that `wrong` was most likely meant to be. Of equally likely ones, it is the first.
pub fn closest<'a>(wrong: &str, mut known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    closest_among(wrong, &mut known)
}

#[inline(never)]
fn closest_among<'a>(wrong: &str, known: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = fold(&wrong.chars().take(MOST_COMPARED).collect::<String>());
    let mut closest = None;
    let mut best_likeness = 0.0;
    for name in known {
        let likeness = likeness(&wrong, &fold(name));
        if likeness >= LEAST_LIKENESS && likeness > best_likeness {
            closest = Some(name);
            best_likeness = likeness;
        }
    }
    closest
}

/// How alike two folded names are, from 0 to 1.
fn likeness(wrong: &str, known: &str) -> f64 {
    let by_edits = strsim::normalized_damerau_levenshtein(wrong, known);
    let is_long_enough = wrong.len().min(known.len()) >= SHORTEST_PART;
    if is_long_enough && (known.contains(wrong) || wrong.contains(known)) {
        // A part of a name, as `forest` is of `learn.forest`, is always suggested. The edits break ties.
        by_edits.max(LEAST_LIKENESS + by_edits / 10.0)
    } else {
        by_edits
    }
}

/// Copies names of any type, so that the functions below need to be compiled for only one.
fn to_strings<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Vec<String> {
    let mut strings = Vec::new();
    for name in names {
        strings.push(String::from(name.as_ref()));
    }
    strings
}

/// The help line for a name that does not exist. There is none if no names are known.
pub fn suggestion<S: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    suggestion_among(wrong, to_strings(known))
}

#[inline(never)]
fn suggestion_among(wrong: &str, known: Vec<String>) -> Option<String> {
    if known.is_empty() {
        return None;
    }
    Some(match closest(wrong, known.iter().map(String::as_str)) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("choose from {}", list_in_backticks(known)),
    })
}

/// Names in backticks, with commas between them, cut short where there are many.
pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    list_in_backticks(to_strings(names))
}

#[inline(never)]
fn list_in_backticks(names: Vec<String>) -> String {
    let quoted: Vec<String> = names.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
    let listed = quoted.join(", ");
    if names.len() > MOST_LISTED {
        format!("{listed} and {} more", names.len() - MOST_LISTED)
    } else {
        listed
    }
}

/// The items as a sentence lists them: `a, b and c`.
pub fn joined<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    joined_with_and(to_strings(items))
}

#[inline(never)]
fn joined_with_and(mut items: Vec<String>) -> String {
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// The first few of `total` things, with semicolons between them, and how many more there are.
pub fn examples(things: impl IntoIterator<Item = String>, total: usize) -> String {
    let shown = Vec::from_iter(things.into_iter().take(MOST_EXAMPLES)).join("; ");
    match total.saturating_sub(MOST_EXAMPLES) {
        0 => shown,
        more => format!("{shown}; and {more} more"),
    }
}

/// A number with its noun, in the singular or the plural: `1 row`, `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('x') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// A number for reading, to four significant digits. Only a very small or large one gets an exponent.
pub fn round(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e9).contains(&value.abs()) {
        return format!("{value:.3e}");
    }
    let decimals = (3.0 - value.abs().log10().floor()).clamp(0.0, 8.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_string() }
}

/// A column's name as a formula must write it.
pub fn in_formula(name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|letter| letter.is_alphanumeric() || "_.".contains(letter));
    if is_plain { name.into() } else { format!("`{name}`") }
}

/// A name as it must be written in a list or a map of a pipeline, for a line that the user can paste.
pub fn in_yaml(name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|letter| letter.is_alphanumeric() || " _/·().-".contains(letter))
        && !name.ends_with(' ')
        && !["true", "false", "null"].contains(&name.to_lowercase().as_str());
    // In a pipeline, a single `$` before a word would name a parameter.
    let is_word = |rest: &str| rest.starts_with(|next: char| next.is_alphanumeric() || "_{$".contains(next));
    let names_parameter = name.match_indices('$').any(|(position, _)| is_word(&name[position + 1..]));
    let name = if names_parameter { name.replace('$', "$$") } else { name.into() };
    if is_plain {
        name
    } else if name.contains(char::is_control) {
        serde_json::Value::from(name).to_string()
    } else {
        format!("'{}'", name.replace('\'', "''"))
    }
}

/// Names as a list in a pipeline, with its brackets.
pub fn yaml_list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let written: Vec<String> = to_strings(names).iter().map(|name| in_yaml(name)).collect();
    format!("[{}]", written.join(", "))
}

/// A setting that is a map, as in `densities: { water: 1 kg/L }`. The values must be YAML already. Give the
/// entries that the user has too, since a pasted line replaces theirs.
pub fn map_setting<'a>(setting: &str, entries: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let entries = entries.into_iter().map(|(name, value)| format!("{}: {value}", in_yaml(name)));
    format!("{setting}: {{ {} }}", Vec::from_iter(entries).join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_spacing_match_only_where_unambiguous() {
        assert_eq!(position("Fly Ash", ["cement", "fly_ash"].into_iter()), Some(1));
        assert_eq!(position("strength_mean", ["Strength (Mean)"].into_iter()), Some(0));
        assert_eq!(position("w/c+s", ["w/(c+s)"].into_iter()), None);
        assert_eq!(position("x", ["X", "x"].into_iter()), Some(1));
        assert_eq!(position("flyash", ["Fly Ash", "fly_ash"].into_iter()), None);
    }

    #[test]
    fn suggests_a_near_name_or_lists_all() {
        assert_eq!(suggestion("cemnt", ["slag", "cement"]).unwrap(), "did you mean `cement`?");
        assert_eq!(
            suggestion("forest", ["learn.svr", "learn.forest"]).unwrap(),
            "did you mean `learn.forest`?"
        );
        assert_eq!(suggestion("zzz", ["a", "b"]).unwrap(), "choose from `a`, `b`");
    }

    #[test]
    fn rounds_to_four_digits() {
        let rounded = [5.58349, 1200.0, 0.0, -0.012345, 123456.7, 1.5e-7].map(round);
        assert_eq!(rounded, ["5.583", "1200", "0", "-0.01235", "123457", "1.500e-7"]);
    }
}
