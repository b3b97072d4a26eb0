//! A pattern is matched one name of a path at a time. This says whether a name fits its step, or seems meant
//! to.

use pozzolan_sdk::Result;

use super::piece::{self, Piece};

/// What stands between two separators in a pattern.
#[derive(Clone, Debug)]
pub enum Step {
    /// This is `**`, which matches any number of folders.
    AnyDepth,
    Name(NamePattern),
}

#[derive(Clone, Debug)]
pub struct NamePattern {
    /// The name as the user wrote it.
    pub text: String,
    pub pieces: Vec<Piece>,
}

impl Step {
    /// Each new `{name}` in the text is added to `placeholders`.
    pub fn compile(text: &str, placeholders: &mut Vec<String>) -> Result<Self> {
        if text == "**" {
            return Ok(Self::AnyDepth);
        }
        Ok(Self::Name(NamePattern { text: text.into(), pieces: piece::parse(text, placeholders)? }))
    }
}

impl NamePattern {
    pub fn fits(&self, name: &str) -> bool {
        let characters: Vec<char> = name.chars().collect();
        piece::ends(&self.pieces, &characters, 0).last() == Some(&characters.len())
    }

    pub fn has_placeholders(&self) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Placeholder(_)))
    }

    /// Whether a name that does not fit may have been meant to. Words and brackets in a pattern choose files
    /// on purpose, so `stage_{n}.csv` is nearly fitted by `Stage 3.csv`, but not by `load.csv`.
    pub fn is_nearly_fitted_by(&self, name: &str) -> bool {
        let has_brackets = self.pieces.iter().any(|piece| matches!(piece, Piece::Brackets { .. }));
        if has_brackets || !self.has_placeholders() {
            return false;
        }
        let words_of_name = words(name);
        words(&self.fixed_text()).iter().all(|word| words_of_name.contains(word))
    }

    /// Returns the pattern with a space for each wildcard. A single letter after a placeholder is left out,
    /// since it is a unit, as in `{age}d`, which people forget.
    fn fixed_text(&self) -> String {
        let is_letter =
            |i: usize| matches!(self.pieces.get(i), Some(Piece::Character(c)) if c.is_alphabetic());
        let mut text = String::new();
        for (i, piece) in self.pieces.iter().enumerate() {
            let follows_placeholder = i > 0 && matches!(self.pieces[i - 1], Piece::Placeholder(_));
            let is_unit = follows_placeholder && is_letter(i) && !is_letter(i + 1);
            text.push(match piece {
                Piece::Character(character) if !is_unit => *character,
                _ => ' ',
            });
        }
        text
    }
}

/// Returns the runs of letters and the runs of digits in a text, in lower case.
fn words(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.to_lowercase().chars().collect();
    let runs = characters.chunk_by(|left, right| {
        (left.is_alphabetic() && right.is_alphabetic()) || (left.is_numeric() && right.is_numeric())
    });
    runs.filter(|run| run[0].is_alphanumeric()).map(String::from_iter).collect()
}
