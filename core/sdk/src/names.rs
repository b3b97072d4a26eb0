//! Names as people type and read them: matching them against those that exist, and putting them in messages.

/// A name without its case, spacing, separators and round brackets, so that `Fly Ash` and `fly_ash` compare equal.
pub fn fold(name: &str) -> String {
    // In `w/(c+s)`, the brackets have a meaning.
    let signs = if name.contains(['+', '*', '/', '^']) { "_" } else { "_()" };
    // A minus at the start is a sign, and separates nothing.
    let is_separator =
        |&(i, c): &(usize, char)| c.is_whitespace() || signs.contains(c) || (c == '-' && i > 0);
    name.char_indices().filter(|c| !is_separator(c)).flat_map(|(_, c)| c.to_lowercase()).collect()
}

/// Finds `name` among `known`: exactly, or else by the only one that differs in case or spacing alone.
pub fn position<'a>(name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    known.clone().position(|other| other == name).or_else(|| {
        let folded = fold(name);
        let mut alike = known.enumerate().filter(|(_, other)| fold(other) == folded);
        alike.next().filter(|_| alike.next().is_none()).map(|(i, _)| i)
    })
}

/// The known name that `wrong` was most likely meant to be.
pub fn closest<'a>(wrong: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = fold(&wrong.chars().take(100).collect::<String>());
    let likeness = |name: &str| {
        let name = fold(name);
        let edits = strsim::normalized_damerau_levenshtein(&wrong, &name);
        let contained = wrong.len().min(name.len()) >= 3 && (name.contains(&wrong) || wrong.contains(&name));
        if contained { edits.max(0.6 + edits / 10.0) } else { edits }
    };
    let likely = known.map(|name| (name, likeness(name))).filter(|&(_, likeness)| likeness >= 0.6);
    likely.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|(name, _)| name)
}

/// The help line for a name that does not exist.
pub fn suggestion<S: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let known: Vec<S> = known.into_iter().collect();
    match closest(wrong, known.iter().map(S::as_ref)) {
        Some(name) => Some(format!("did you mean `{name}`?")),
        None if known.is_empty() => None,
        None => Some(format!("choose from {}", list(&known))),
    }
}

/// Names in backticks, with commas between them, cut short where there are many.
pub fn list<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 30;
    let names: Vec<String> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..SHOWN].join(", ")),
    }
}

/// `a, b and c`.
pub fn joined<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let items: Vec<S> = items.into_iter().collect();
    match &items.iter().map(S::as_ref).collect::<Vec<_>>()[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        few => few.concat(),
    }
}

/// `1 row`, `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A number for reading, to four significant digits.
pub fn round(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e9).contains(&value.abs()) {
        return format!("{value:.3e}");
    }
    let decimals = (3.0 - value.abs().log10().floor()).clamp(0.0, 8.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_string() }
}

/// A name as it must be written in a list or a map of a pipeline, for a line that the user can paste.
pub fn in_yaml(name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|letter| letter.is_alphanumeric() || " _/·().-".contains(letter))
        && !["true", "false", "null"].contains(&name.to_lowercase().as_str());
    if is_plain { name.into() } else { format!("'{}'", name.replace('\'', "''")) }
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
