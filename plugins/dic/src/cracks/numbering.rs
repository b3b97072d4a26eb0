//! This module gives a crack the same number in every frame of its specimen, so that its growth can be
//! plotted. Cracks are found afresh in each frame, and are recognised by where they lie.

use std::cmp::Reverse;

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::jumps::Jump;
use super::tracing::Crack;

/// Two jumps in different frames are at the same place if they lie within this many spacings of the points.
/// It was chosen by trial: a larger distance confuses neighbours, and a smaller one renumbers more cracks.
const SAME_PLACE: f64 = 2.0;
/// A crack must share this many places with an earlier one, since a single place may be a crossing.
const FEWEST_SHARED_PLACES: usize = 2;
/// A label does not say whether it tells specimens apart, or the stages of one. These usual names settle
/// that, whatever the label's values are.
const SPECIMEN_LABELS: [&str; 4] = ["specimen", "beam", "sample", "test"];
const STAGE_LABELS: [&str; 7] = ["stage", "file", "time", "date", "frame", "step", "image"];

/// The values of those of a frame's labels that name its specimen.
type Specimen = Vec<Option<String>>;

pub struct NumberedCrack {
    /// Numbers start at 1 for each specimen.
    pub number: usize,
    pub crack: Crack,
}

#[derive(Default)]
pub struct Numbering {
    /// For each specimen, the jumps of its cracks as they were last seen, in the order of their numbers.
    known_cracks: IndexMap<Specimen, Vec<Vec<Jump>>>,
}

impl Numbering {
    /// Numbers the cracks of the frame that has these labels, and returns them by rising number.
    pub fn number(&mut self, labels: &Table, cracks: Vec<Crack>, spacing: f64) -> Vec<NumberedCrack> {
        let known = self.known_cracks.entry(specimen(labels)).or_default();
        let matches = matches(&cracks, known, spacing);

        let mut numbered = Vec::new();
        for (crack, known_position) in cracks.into_iter().zip(matches) {
            let jumps = crack.jumps().copied().collect();
            let position = known_position.unwrap_or(known.len());
            match known.get_mut(position) {
                Some(last_seen) => *last_seen = jumps,
                None => known.push(jumps),
            }
            numbered.push(NumberedCrack { number: position + 1, crack });
        }
        numbered.sort_by_key(|crack| crack.number);
        numbered
    }
}

/// A crack of this frame and a known one that it may be, each by its position.
struct Candidate {
    found: usize,
    known: usize,
    shared_places: usize,
}

/// For each crack, the position of the known one that it is. The pairs that share most places are made first.
fn matches(cracks: &[Crack], known_cracks: &[Vec<Jump>], spacing: f64) -> Vec<Option<usize>> {
    let mut candidates = Vec::new();
    for (found, crack) in cracks.iter().enumerate() {
        let is_on_crack =
            |place: &&Jump| crack.jumps().any(|jump| place.distance_to(jump) < SAME_PLACE * spacing);
        for (known, places) in known_cracks.iter().enumerate() {
            let shared_places = places.iter().filter(is_on_crack).count();
            if shared_places >= FEWEST_SHARED_PLACES {
                candidates.push(Candidate { found, known, shared_places });
            }
        }
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.shared_places));

    let mut matches = vec![None; cracks.len()];
    for Candidate { found, known, .. } in candidates {
        if matches[found].is_none() && !matches.contains(&Some(known)) {
            matches[found] = Some(known);
        }
    }
    matches
}

fn specimen(labels: &Table) -> Specimen {
    let mut specimen = Vec::new();
    for name in labels.layout().names() {
        let cells = labels.texts(name).unwrap_or_default();
        if names_a_specimen(name, &cells) {
            specimen.extend(cells);
        }
    }
    specimen
}

/// A label with no usual name is taken for a specimen's if it is a word. One such as `007` counts frames.
fn names_a_specimen(label: &str, cells: &[Option<String>]) -> bool {
    let label = names::fold(label);
    if SPECIMEN_LABELS.contains(&label.as_str()) {
        return true;
    }
    let is_word = cells.iter().flatten().any(|cell| cell.parse::<f64>().is_err());
    is_word && !STAGE_LABELS.contains(&label.as_str())
}
