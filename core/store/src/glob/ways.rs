//! A name may fit its pattern in several *ways*, as `FA_20_28` fits `{mix}_{age}`. This lists them.

use std::collections::HashSet;
use std::ops::Range;

use super::piece::{self, Piece, SEPARATOR};
use super::step::Step;

/// The search for ways is given up after this many, since a long name can have billions.
pub const MOST_WAYS: usize = 1000;

/// The text of each placeholder, in the order in which they first stand in the pattern.
pub type Way = Vec<String>;

/// The steps of a pattern that have placeholders, joined by separators.
#[derive(Clone, Debug)]
pub struct Template {
    /// These pieces stand before the first placeholder.
    opening: Vec<Piece>,
    slots: Vec<Slot>,
}

/// One use of a placeholder, with the pieces from there to the next.
#[derive(Clone, Debug)]
struct Slot {
    placeholder: usize,
    following: Vec<Piece>,
}

impl Template {
    pub fn of(steps: &[Step]) -> Self {
        let mut template = Self { opening: Vec::new(), slots: Vec::new() };
        for step in steps {
            if let Step::Name(name) = step
                && name.has_placeholders()
            {
                for piece in &name.pieces {
                    template.push(piece.clone());
                }
                template.push(Piece::Character(SEPARATOR));
            }
        }
        template
    }

    fn push(&mut self, piece: Piece) {
        match (piece, self.slots.last_mut()) {
            (Piece::Placeholder(placeholder), _) => {
                self.slots.push(Slot { placeholder, following: Vec::new() })
            }
            (piece, Some(slot)) => slot.following.push(piece),
            (piece, None) => self.opening.push(piece),
        }
    }

    /// Whether a placeholder stands twice, and must then match the same text twice.
    pub fn has_repeats(&self) -> bool {
        self.slots.iter().enumerate().any(|(position, slot)| slot.placeholder != position)
    }

    /// Lists the ways in which `names` fit, each of which ends with a separator. A number is cut in two only
    /// if nothing else fits. It is `None` if there are more than [`MOST_WAYS`].
    pub fn ways(&self, names: &str) -> Option<Vec<Way>> {
        let text: Vec<char> = names.chars().collect();
        let mut ways = Vec::new();
        for may_cut_numbers in [false, true] {
            let mut search = Search {
                slots: &self.slots,
                text: &text,
                may_cut_numbers,
                taken: Vec::new(),
                dead_ends: HashSet::new(),
                fits: 0,
                ways: Vec::new(),
            };
            for start in piece::ends(&self.opening, &text, 0) {
                search.continue_at(start);
            }
            if search.fits > MOST_WAYS {
                return None;
            }
            ways = search.ways;
            if !ways.is_empty() {
                break;
            }
        }
        ways.sort();
        ways.dedup();
        Some(ways)
    }
}

struct Search<'a> {
    slots: &'a [Slot],
    text: &'a [char],
    may_cut_numbers: bool,
    /// The slots that are filled so far have taken these parts of the text.
    taken: Vec<Range<usize>>,
    /// The rest of the text does not fit if one of these slots starts at its position.
    dead_ends: HashSet<(usize, usize)>,
    /// This counts the ways, and also those in which a repeated placeholder differs.
    fits: usize,
    ways: Vec<Way>,
}

impl Search<'_> {
    /// Finds the ways in which the next slot starts at that position.
    fn continue_at(&mut self, start: usize) {
        let slot_number = self.taken.len();
        let Some(slot) = self.slots.get(slot_number) else {
            if start == self.text.len() {
                self.fits += 1;
                self.ways.extend(self.way_taken());
            }
            return;
        };
        if self.fits > MOST_WAYS || self.cuts_number(start) || self.dead_ends.contains(&(slot_number, start))
        {
            return;
        }
        let fits_before = self.fits;
        for end in start + 1..=piece::end_of_name(self.text, start) {
            if self.cuts_number(end) {
                continue;
            }
            self.taken.push(start..end);
            for next_start in piece::ends(&slot.following, self.text, end) {
                self.continue_at(next_start);
            }
            self.taken.pop();
        }
        if self.fits == fits_before {
            self.dead_ends.insert((slot_number, start));
        }
    }

    fn cuts_number(&self, position: usize) -> bool {
        let is_digit = |position: usize| self.text.get(position).is_some_and(char::is_ascii_digit);
        !self.may_cut_numbers && position > 0 && is_digit(position - 1) && is_digit(position)
    }

    /// It is `None` if a placeholder that is used again has taken another text.
    fn way_taken(&self) -> Option<Way> {
        let mut way = Way::new();
        for (slot, range) in self.slots.iter().zip(&self.taken) {
            let label = String::from_iter(&self.text[range.clone()]);
            match way.get(slot.placeholder) {
                Some(earlier) if *earlier != label => return None,
                Some(_) => {}
                None => way.push(label),
            }
        }
        Some(way)
    }
}
