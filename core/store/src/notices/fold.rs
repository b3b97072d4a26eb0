//! Many notices of one kind are folded into the first, which then counts the others and names their subjects.

use indexmap::{IndexMap, IndexSet};
use pozzolan_sdk::protocol::{Level, Notice};

use super::kind::{self, BareNames};
use crate::wording::shortened;

/// Up to this many notices of a kind stay whole.
const MOST_UNFOLDED: usize = 6;
/// A folded notice names its subjects in about this many characters, which is some six lines.
pub(super) const SUBJECTS_LENGTH: usize = 700;
const LONGEST_SUBJECT: usize = 120;

/// How many different notices there were of one kind.
#[derive(Clone, Copy)]
pub(super) struct Count {
    pub notices: usize,
    /// Whether the counting was given up at that number.
    pub is_lower_bound: bool,
}

/// Folds the notices of a node. Each kind stays where its first notice was.
pub fn fold(notices: Vec<Notice>, bare_names: &BareNames) -> Vec<Notice> {
    let mut kinds: IndexMap<(Level, String), IndexSet<String>> = IndexMap::new();
    for Notice { level, text } in notices {
        let kind = kind::parse(&text, bare_names).kind;
        kinds.entry((level, kind)).or_default().insert(text);
    }
    let mut folded = Vec::new();
    for ((level, _), texts) in kinds {
        let count = Count { notices: texts.len(), is_lower_bound: false };
        folded.extend(fold_kind(level, Vec::from_iter(texts), count, bare_names));
    }
    folded
}

/// Folds the notices of one kind. `texts` has the first of them, and may be fewer than `count`.
pub(super) fn fold_kind(
    level: Level,
    mut texts: Vec<String>,
    count: Count,
    bare_names: &BareNames,
) -> Vec<Notice> {
    if texts.len() > MOST_UNFOLDED {
        // Findings are the answer, and methods are prose, so the first few of those are still worth reading.
        let shown = if matches!(level, Level::Finding | Level::Method) { MOST_UNFOLDED } else { 1 };
        if level != Level::Method {
            let summary = summary_of_the_rest(&texts, shown, count, bare_names);
            let last_shown = &mut texts[shown - 1];
            let full_stop = if last_shown.ends_with('.') { "." } else { "" };
            *last_shown = format!("{} ({summary}){full_stop}", last_shown.trim_end_matches('.'));
        }
        texts.truncate(shown);
    }
    texts.into_iter().map(|text| Notice { level, text }).collect()
}

/// Says how many notices follow the first `shown`, and names what they are about.
fn summary_of_the_rest(texts: &[String], shown: usize, count: Count, bare_names: &BareNames) -> String {
    let hidden = count.notices - shown;
    let at_least = if count.is_lower_bound { "at least " } else { "" };
    let mut summary = format!("and {at_least}{hidden} more like this");

    // A notice's subject is made of the names in which the notices of its kind differ.
    let names: Vec<Vec<&str>> = texts.iter().map(|text| kind::parse(text, bare_names).names).collect();
    let varies = |slot: &usize| names.iter().any(|other| other.get(*slot) != names[0].get(*slot));
    let varying_slots: Vec<usize> = (0..names[0].len()).filter(varies).collect();
    if varying_slots.is_empty() {
        return summary;
    }

    let mut subjects = IndexSet::new();
    let mut length = 0;
    let mut notices_named = 0;
    for names in &names[shown..] {
        if length > SUBJECTS_LENGTH {
            break;
        }
        let subject = subject(names, &varying_slots);
        if !subjects.contains(&subject) {
            length += subject.len() + ", ".len();
            subjects.insert(subject);
        }
        notices_named += 1;
    }
    summary += &format!(", for {}", Vec::from_iter(subjects).join(", "));
    if notices_named < hidden {
        summary += &format!(" and {} more", hidden - notices_named);
    }
    summary
}

fn subject(names: &[&str], slots: &[usize]) -> String {
    let chosen: Vec<&str> = slots.iter().filter_map(|slot| names.get(*slot).copied()).collect();
    let mut subject = shortened(&chosen.join(" "), LONGEST_SUBJECT);
    // Shortening may have cut off a closing backtick.
    if subject.matches('`').count() % 2 == 1 {
        subject.push('`');
    }
    subject
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warning(text: String) -> Notice {
        Notice { level: Level::Warning, text }
    }

    #[test]
    fn a_few_stay_whole_and_more_fold_into_one_that_names_them() {
        let gaps = |count| (1..=count).map(|i| warning(format!("`g{i}` has {} gaps.", 2 * i)));
        let twice_a_few = gaps(MOST_UNFOLDED).chain(gaps(MOST_UNFOLDED)).collect();
        assert_eq!(fold(twice_a_few, &BareNames::default()).len(), MOST_UNFOLDED);
        let expected = "`g1` has 2 gaps (and 9 more like this, for `g2`, `g3`, `g4`, `g5`, `g6`, `g7`, `g8`, \
                        `g9`, `g10`).";
        assert_eq!(fold(gaps(10).collect(), &BareNames::default()), [warning(expected.into())]);
    }

    #[test]
    fn file_names_with_spaces_fold_across_tasks() {
        let files: Vec<String> =
            "abcdefgh".chars().map(|letter| format!("cube {letter} final.csv")).collect();
        let notices = files.iter().map(|file| warning(format!("{file}: `load` has no unit"))).collect();
        let folded = fold(notices, &files.iter().map(String::as_str).collect());
        assert_eq!(folded.len(), 1);
        assert!(folded[0].text.contains("7 more like this, for cube b final.csv, cube c final.csv"));
    }
}
