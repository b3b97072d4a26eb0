//! This splits the names of a pattern's files into their *labels*, one for each placeholder.
//!
//! The names that fit in only one way show what each placeholder holds. A name that fits in several is split
//! in the way that agrees best with those. If no way beats all the others, the name is unsettled.

use std::collections::HashSet;

use super::ways::{Template, Way};

/// A name that has been settled is evidence for the others in the next round.
const ROUNDS: usize = 3;
/// `FA_20_28` starts with the mix `FA` by chance. It takes this many more known labels in a row to count.
const TELLING_LEAD: usize = 2;

/// How one name was split.
#[derive(Clone, Debug, PartialEq)]
pub enum Split {
    /// It fits in only one way.
    Plain(Way),
    /// It fits in several ways, and the other names speak only for this one.
    Settled(Way),
    /// The other names speak more for this way than for any other, but also against it.
    Likely(Way),
    /// The other names do not decide between its ways.
    Unsettled,
}

impl Split {
    pub fn into_way(self) -> Option<Way> {
        match self {
            Self::Plain(way) | Self::Settled(way) | Self::Likely(way) => Some(way),
            Self::Unsettled => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum LabelKind {
    Number,
    Date,
    Words,
}

impl LabelKind {
    const ALL: [Self; 3] = [Self::Number, Self::Date, Self::Words];

    fn of(label: &str) -> Self {
        let is_digits = |group: &&str| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit());
        let around_mark: Vec<&str> = label.strip_prefix('-').unwrap_or(label).split(['.', ',']).collect();
        if around_mark.len() <= 2 && around_mark.iter().all(is_digits) {
            return Self::Number;
        }
        let groups: Vec<&str> = label.split(['-', '.', '_']).collect();
        let lengths: Vec<usize> = groups.iter().map(|group| group.len()).collect();
        let is_date = matches!(lengths[..], [4, 2, 2] | [2, 2, 4]) && groups.iter().all(is_digits);
        if is_date { Self::Date } else { Self::Words }
    }
}

/// What the names show of one placeholder.
#[derive(Default)]
struct Evidence {
    /// Whether the placeholder's own name says that it holds numbers, as `frame` does.
    is_count: bool,
    /// These labels stand in names whose split is known. They are in lower case.
    known: HashSet<String>,
    /// For each kind, this counts the names that fit in only one way, and have such a label.
    plain_names: [usize; 3],
    /// For each kind, this counts the names that have such a label in any of their ways.
    possible_names: [usize; 3],
}

impl Evidence {
    /// `labels` has the placeholder's label in each way of one name.
    fn count_name<'a>(&mut self, labels: impl ExactSizeIterator<Item = &'a String>) {
        let is_plain = labels.len() == 1;
        let kinds: Vec<LabelKind> = labels.map(|label| LabelKind::of(label)).collect();
        for kind in LabelKind::ALL.into_iter().filter(|kind| kinds.contains(kind)) {
            self.possible_names[kind as usize] += 1;
            self.plain_names[kind as usize] += usize::from(is_plain);
        }
    }

    /// Returns the kind that the labels have, if the names agree on one. There are `names` in all.
    fn expected_kind(&self, names: usize) -> Option<LabelKind> {
        if self.is_count {
            return Some(LabelKind::Number);
        }
        let of_majority = |counts: &[usize; 3], total: usize| {
            LabelKind::ALL.into_iter().find(|kind| 2 * counts[*kind as usize] > total)
        };
        let in_plain_names = of_majority(&self.plain_names, self.plain_names.iter().sum());
        // Almost any name can be split into words, so only a number or a date is telling.
        let possible = of_majority(&self.possible_names, names).filter(|kind| *kind != LabelKind::Words);
        if in_plain_names == Some(LabelKind::Words) && possible.is_some() {
            return None;
        }
        in_plain_names.or(possible)
    }

    fn knows(&self, label: &str) -> bool {
        self.known.contains(&label.to_lowercase())
    }

    /// Whether a label is a known one with something added, as `2_again` is.
    fn knows_start_of(&self, label: &str) -> bool {
        let mut separators = label.match_indices(|character: char| !character.is_alphanumeric());
        separators.any(|(end, _)| self.knows(&label[..end]))
    }
}

/// How well one way of a name agrees with the other names.
#[derive(Clone, Copy, Default)]
struct Agreement {
    known_labels: usize,
    /// This many labels from the left are known. People add to a name at its end, so such a row is telling.
    leading_known_labels: usize,
    /// This counts the labels of another kind than expected, and a count that is no number twice.
    misfits: usize,
}

impl Agreement {
    fn of(way: &Way, evidence: &[Evidence], names: usize) -> Self {
        let mut agreement = Self::default();
        for (position, (label, evidence)) in way.iter().zip(evidence).enumerate() {
            let is_known = evidence.knows(label);
            let is_last = position + 1 == way.len();
            agreement.known_labels += usize::from(is_known);
            if agreement.leading_known_labels == position
                && (is_known || (is_last && evidence.knows_start_of(label)))
            {
                agreement.leading_known_labels += 1;
            }
            if !is_known && evidence.expected_kind(names).is_some_and(|kind| kind != LabelKind::of(label)) {
                agreement.misfits += if evidence.is_count { 2 } else { 1 };
            }
        }
        agreement
    }

    /// Counts the three signs that speak for this way rather than the other.
    fn signs_against(&self, other: &Self) -> usize {
        usize::from(self.known_labels > other.known_labels)
            + usize::from(self.leading_known_labels >= other.leading_known_labels + TELLING_LEAD)
            + usize::from(self.misfits < other.misfits)
    }

    fn beats(&self, other: &Self) -> bool {
        self.signs_against(other) > other.signs_against(self)
    }
}

/// Splits each of the names. `counts` says for each placeholder whether its name shows it to hold numbers.
pub fn split_all(template: &Template, names: &[&str], counts: &[bool]) -> Vec<Split> {
    let mut evidence: Vec<Evidence> =
        counts.iter().map(|&is_count| Evidence { is_count, ..Evidence::default() }).collect();
    let mut splits = vec![Split::Unsettled; names.len()];
    let mut open = Vec::new();
    for (i, name) in names.iter().enumerate() {
        let Some(mut ways) = template.ways(name) else { continue };
        for (position, evidence) in evidence.iter_mut().enumerate() {
            evidence.count_name(ways.iter().map(|way| &way[position]));
        }
        if ways.len() == 1 {
            learn(&ways[0], &mut evidence);
            splits[i] = Split::Plain(ways.remove(0));
        } else {
            open.push(i);
        }
    }

    for _ in 0..ROUNDS {
        // The ways are listed again, since those of a million names would not fit in memory.
        for &i in &open {
            splits[i] = choose(template.ways(names[i]).unwrap_or_default(), &evidence, names.len());
        }
        let open_before = open.len();
        for &i in &open {
            if let Split::Settled(way) = &splits[i] {
                learn(way, &mut evidence);
            }
        }
        open.retain(|&i| !matches!(splits[i], Split::Settled(_)));
        if open.len() == open_before {
            break;
        }
    }
    splits
}

fn learn(way: &Way, evidence: &mut [Evidence]) {
    for (label, evidence) in way.iter().zip(evidence) {
        evidence.known.insert(label.to_lowercase());
    }
}

/// Takes the way that beats every other, if there is one.
fn choose(mut ways: Vec<Way>, evidence: &[Evidence], names: usize) -> Split {
    let mut rivals: Vec<Agreement> = ways.iter().map(|way| Agreement::of(way, evidence, names)).collect();
    if rivals.is_empty() {
        return Split::Unsettled;
    }
    let mut best = 0;
    for (position, rival) in rivals.iter().enumerate() {
        if rival.beats(&rivals[best]) {
            best = position;
        }
    }
    let winner = rivals.swap_remove(best);
    if !rivals.iter().all(|rival| winner.beats(rival)) {
        return Split::Unsettled;
    }
    let way = ways.swap_remove(best);
    let is_disputed = rivals.iter().any(|rival| rival.signs_against(&winner) > 0);
    if is_disputed { Split::Likely(way) } else { Split::Settled(way) }
}

#[cfg(test)]
mod tests {
    use super::super::step::Step;
    use super::*;

    /// Says how the last of the names is split. A `?` marks a way that is only likely.
    fn last_split(pattern: &str, names: &[&str]) -> String {
        let mut placeholders = Vec::new();
        let template = Template::of(&[Step::compile(pattern, &mut placeholders).unwrap()]);
        let counts: Vec<bool> = placeholders.iter().map(|name| name == "age" || name == "frame").collect();
        let names: Vec<String> = names.iter().map(|name| format!("{name}/")).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        match split_all(&template, &names, &counts).pop().unwrap() {
            Split::Plain(way) | Split::Settled(way) => way.join(" "),
            Split::Likely(way) => way.join(" ") + "?",
            Split::Unsettled => "unsettled".into(),
        }
    }

    #[test]
    fn the_other_names_settle_a_split_or_leave_it_open() {
        let cubes = "{mix}_{age}_{cube}";
        let cases: &[(&str, &[&str], &str)] = &[
            (cubes, &["REF_28_1", "FA_20_28_1"], "FA_20 28 1"),
            (cubes, &["FA_28_1", "FA_20_28_1"], "FA_20 28 1"),
            (cubes, &["FA_28_1", "FA_20_28_1", "FA_20_56_1"], "FA_20 56 1"),
            (cubes, &["FA_20_28_1"], "FA_20 28 1"),
            (cubes, &["REF_28_1", "REF_28_2", "REF_28_2_1"], "REF 28 2_1?"),
            (cubes, &["REF_28_1", "REF_28_2", "REF_2_1", "REF_28_2_1"], "unsettled"),
            (cubes, &["REF_28_1", "REF_28_1_again"], "REF 28 1_again"),
            ("{mix}_{age}", &["REF_28", "REF_28_2"], "REF 28_2?"),
            ("{mix}_{age}", &["FA_28", "FA_20_28"], "FA_20 28"),
            ("{specimen}_{frame}", &["beam_A_001"], "beam_A 001"),
            ("{specimen}_{frame}", &["beam_001", "beam_A_001"], "beam_A 001"),
            ("{specimen}_{frame}", &["1_2_001"], "1_2 001"),
            ("{specimen}_{shot}", &["beam_A_001", "beam_A_002"], "beam_A 002"),
            ("{place}_{date}", &["north_wall_2026-03-01"], "north_wall 2026-03-01"),
            ("{mix}{age}d", &["REF28d"], "REF 28"),
            ("*{cube}", &["cube12"], "12"),
            ("{mix}_{curing}", &["FA_hot_water"], "unsettled"),
            ("{mix}_{curing}", &["REF_hot_water", "REF_air", "FA_hot_water"], "FA hot_water"),
            ("{mix}_{mix}", &["A_1_A_1"], "A_1"),
        ];
        for (pattern, names, expected) in cases {
            assert_eq!(last_split(pattern, names), *expected, "{pattern} {names:?}");
        }
    }

    #[test]
    fn a_name_with_billions_of_ways_is_unsettled_at_once() {
        assert_eq!(last_split("{a}{b}*{c}{d}*{e}{f}{g}", &[&"x".repeat(250)]), "unsettled");
    }
}
