//! The notices of a running task are collected here, in bounded memory, however many a plugin sends.
//!
//! The outcome does not depend on the order in which they came, since threads would change that order.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use pozzolan_sdk::protocol::{Level, Notice};

use super::fold::{Count, fold_kind};
use super::kind::{self, BareNames};
use crate::paths::natural_order;

/// This many texts are kept of each kind, which is more than a folded notice has room to name.
const MOST_EXAMPLES: usize = 100;
/// Beyond this many notices of a kind, the folded one says "at least".
const MOST_COUNTED: usize = 10_000;
/// This many kinds are kept of each level.
const MOST_KINDS: usize = 1000;

#[derive(Default)]
pub struct NoticeCollector {
    kinds_by_level: BTreeMap<Level, BTreeMap<String, NoticesOfKind>>,
    has_dropped_kinds: bool,
}

#[derive(Default)]
struct NoticesOfKind {
    /// These are the first texts in natural order.
    examples: Vec<String>,
    /// Hashes count the different texts. A learner gives the same notice in each fold, and that counts once.
    hashes: HashSet<u64>,
}

impl NoticeCollector {
    pub fn add(&mut self, Notice { level, text }: Notice) {
        let kind = kind::parse(&text, &BareNames::default()).kind;
        let kinds = self.kinds_by_level.entry(level).or_default();
        kinds.entry(kind).or_default().add(text);
        if kinds.len() > MOST_KINDS {
            kinds.pop_last();
            self.has_dropped_kinds = true;
        }
    }

    /// Folds the notices, and sorts them.
    pub fn finish(self) -> Vec<Notice> {
        let mut notices = Vec::new();
        for (level, kinds) in self.kinds_by_level {
            for NoticesOfKind { examples, hashes } in kinds.into_values() {
                let count = Count { notices: hashes.len(), is_lower_bound: hashes.len() >= MOST_COUNTED };
                notices.extend(fold_kind(level, examples, count, &BareNames::default()));
            }
        }
        notices.sort();
        if self.has_dropped_kinds {
            let text = format!("there were more than {MOST_KINDS} kinds of notice, and some are left out");
            notices.push(Notice { level: Level::Warning, text });
        }
        notices
    }
}

impl NoticesOfKind {
    fn add(&mut self, text: String) {
        if self.hashes.len() < MOST_COUNTED {
            let mut hasher = DefaultHasher::new();
            text.hash(&mut hasher);
            self.hashes.insert(hasher.finish());
        }
        let compare = |known: &String| natural_order(known.as_ref(), text.as_ref()).then(known.cmp(&text));
        if let Err(position) = self.examples.binary_search_by(compare) {
            self.examples.insert(position, text);
            self.examples.truncate(MOST_EXAMPLES);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notices::fold::SUBJECTS_LENGTH;

    fn collected(notices: impl Iterator<Item = Notice>) -> Vec<String> {
        let mut collector = NoticeCollector::default();
        for notice in notices {
            collector.add(notice);
        }
        collector.finish().into_iter().map(|notice| notice.text).collect()
    }

    #[test]
    fn a_flood_pushes_out_no_other_kind_in_any_order() {
        let warning = |text: String| Notice { level: Level::Warning, text };
        let mut notices: Vec<Notice> =
            (1..30_000).map(|row| warning(format!("a.csv, row {row}: it is {}", row % 7))).collect();
        notices.push(warning("zero load".into()));
        notices.push(Notice { level: Level::Note, text: "the features are `a`, `b`".into() });

        let texts = collected(notices.iter().cloned());
        assert_eq!(texts, collected(notices.into_iter().rev()));
        let flood = &texts[0];
        assert!(
            flood.starts_with("a.csv, row 1: it is 1 (and at least 9999 more like this, for a.csv, row 2,")
        );
        assert!(flood.len() < 2 * SUBJECTS_LENGTH && flood.ends_with(" more)"));
        assert_eq!(texts[1..], ["zero load", "the features are `a`, `b`"]);
    }
}
