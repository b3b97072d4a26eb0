//! Folds many notices of one kind into one, so that they never push out a notice of another kind.

mod kind;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::{IndexMap, IndexSet};
use pozzolan_sdk::protocol::{Level, Notice};

pub use self::kind::BareNames;
use crate::glob::natural_order;
use crate::wording::shortened;

/// Up to this many notices of a kind stay whole.
const FEW: usize = 6;
/// A folded notice names what it stands for in about this many characters, which is some six lines.
const NAMES_LENGTH: usize = 700;
const LONGEST_NAME: usize = 120;

// These three bound a worker's memory, whatever a plugin sends.
const MOST_EXAMPLES: usize = 100;
const MOST_COUNTED: usize = 10_000;
const MOST_KINDS: usize = 1000;

/// Folds the notices of a node. Each kind stays where its first notice was.
pub fn fold(notices: Vec<Notice>, bare_names: &BareNames) -> Vec<Notice> {
    let mut kinds: IndexMap<(Level, String), IndexSet<String>> = IndexMap::new();
    for Notice { level, text } in notices {
        let kind = kind::parse(&text, bare_names).kind;
        kinds.entry((level, kind)).or_default().insert(text);
    }
    let mut folded = Vec::new();
    for ((level, _), texts) in kinds {
        let count = texts.len();
        folded.extend(fold_kind(level, Vec::from_iter(texts), Count::Exact(count), bare_names));
    }
    folded
}

#[derive(Clone, Copy)]
enum Count {
    Exact(usize),
    AtLeast(usize),
}

/// `texts` are the first of the `count` different notices of one kind.
fn fold_kind(level: Level, mut texts: Vec<String>, count: Count, bare_names: &BareNames) -> Vec<Notice> {
    if texts.len() > FEW {
        // Findings are the answer, and methods are prose, so the first few of those are still worth reading.
        let shown = if matches!(level, Level::Finding | Level::Method) { FEW } else { 1 };
        if level != Level::Method {
            let ending = ending_for_the_rest(&texts, shown, count, bare_names);
            let last = &mut texts[shown - 1];
            let full_stop = if last.ends_with('.') { "." } else { "" };
            *last = format!("{} ({ending}){full_stop}", last.trim_end_matches('.'));
        }
        texts.truncate(shown);
    }
    texts.into_iter().map(|text| Notice { level, text }).collect()
}

/// Says how many notices are not `shown`, and names what they are about.
fn ending_for_the_rest(texts: &[String], shown: usize, count: Count, bare_names: &BareNames) -> String {
    let (mut ending, rest) = match count {
        Count::Exact(count) => (format!("and {} more like this", count - shown), count - shown),
        Count::AtLeast(count) => (format!("and at least {} more like this", count - shown), count - shown),
    };
    let names: Vec<Vec<&str>> = texts.iter().map(|text| kind::parse(text, bare_names).names).collect();
    let varies = |slot: &usize| names.iter().any(|other| other.get(*slot) != names[0].get(*slot));
    let varying: Vec<usize> = (0..names[0].len()).filter(varies).collect();
    if varying.is_empty() {
        return ending;
    }

    let mut subjects = IndexSet::new();
    let mut length = 0;
    let mut named = 0;
    for names in &names[shown..] {
        if length > NAMES_LENGTH {
            break;
        }
        let parts: Vec<&str> = varying.iter().filter_map(|&slot| names.get(slot).copied()).collect();
        let mut subject = shortened(&parts.join(" "), LONGEST_NAME);
        if subject.matches('`').count() % 2 == 1 {
            subject.push('`');
        }
        if !subjects.contains(&subject) {
            length += subject.len() + ", ".len();
            subjects.insert(subject);
        }
        named += 1;
    }
    ending += &format!(", for {}", Vec::from_iter(subjects).join(", "));
    if named < rest {
        ending += &format!(" and {} more", rest - named);
    }
    ending
}

/// The notices of a running task, in bounded memory. What it gives does not depend on the order in which they
/// came, which threads would change.
#[derive(Default)]
pub struct Tally {
    levels: BTreeMap<Level, BTreeMap<String, Alike>>,
    /// The levels that had more than [`MOST_KINDS`] kinds.
    overflowed: BTreeSet<Level>,
}

/// The notices of one kind.
#[derive(Default)]
struct Alike {
    /// The first, in natural order.
    examples: Vec<String>,
    /// A learner gives the same notice in each fold, which counts once.
    hashes: HashSet<u64>,
}

impl Tally {
    pub fn add(&mut self, Notice { level, text }: Notice) {
        let kinds = self.levels.entry(level).or_default();
        kinds.entry(kind::parse(&text, &BareNames::default()).kind).or_default().add(text);
        if kinds.len() > MOST_KINDS {
            kinds.pop_last();
            self.overflowed.insert(level);
        }
    }
}

impl Alike {
    fn add(&mut self, text: String) {
        if self.hashes.len() < MOST_COUNTED {
            let mut hasher = DefaultHasher::new();
            text.hash(&mut hasher);
            self.hashes.insert(hasher.finish());
        }
        let order = |known: &String| natural_order(known.as_ref(), text.as_ref()).then(known.cmp(&text));
        if let Err(place) = self.examples.binary_search_by(order) {
            self.examples.insert(place, text);
            self.examples.truncate(MOST_EXAMPLES);
        }
    }
}

impl IntoIterator for Tally {
    type Item = Notice;
    type IntoIter = std::vec::IntoIter<Notice>;

    /// The folded notices, sorted.
    fn into_iter(self) -> Self::IntoIter {
        let mut notices = Vec::new();
        for (level, kinds) in self.levels {
            for Alike { examples, hashes } in kinds.into_values() {
                let counted = hashes.len();
                let count =
                    if counted < MOST_COUNTED { Count::Exact(counted) } else { Count::AtLeast(counted) };
                notices.extend(fold_kind(level, examples, count, &BareNames::default()));
            }
        }
        notices.sort();
        if !self.overflowed.is_empty() {
            let text = format!("there were more than {MOST_KINDS} kinds of notice, and some are left out");
            notices.push(Notice { level: Level::Warning, text });
        }
        notices.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warning(text: String) -> Notice {
        Notice { level: Level::Warning, text }
    }

    fn tallied(notices: impl Iterator<Item = Notice>) -> Vec<String> {
        let mut tally = Tally::default();
        notices.for_each(|notice| tally.add(notice));
        tally.into_iter().map(|notice| notice.text).collect()
    }

    #[test]
    fn a_few_stay_whole_and_more_fold_into_one_that_names_them() {
        let gaps = |count| (1..=count).map(|i| warning(format!("`g{i}` has {} gaps.", 2 * i)));
        assert_eq!(tallied(gaps(FEW).chain(gaps(FEW))).len(), FEW);
        let expected = "`g1` has 2 gaps (and 9 more like this, for `g2`, `g3`, `g4`, `g5`, `g6`, `g7`, `g8`, \
                        `g9`, `g10`).";
        assert_eq!(tallied(gaps(10)), [expected]);
    }

    #[test]
    fn a_flood_pushes_out_no_other_kind_in_any_order() {
        let mut notices: Vec<Notice> =
            (1..30_000).map(|row| warning(format!("a.csv, row {row}: it is {}", row % 7))).collect();
        notices.push(warning("zero load".into()));
        notices.push(Notice { level: Level::Note, text: "the features are `a`, `b`".into() });
        let texts = tallied(notices.iter().cloned());
        assert_eq!(texts, tallied(notices.into_iter().rev()));
        assert!(
            texts[0]
                .starts_with("a.csv, row 1: it is 1 (and at least 9999 more like this, for a.csv, row 2,")
        );
        assert!(texts[0].len() < 2 * NAMES_LENGTH && texts[0].ends_with(" more)"));
        assert_eq!(texts[1..], ["zero load", "the features are `a`, `b`"]);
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
