//! Subscripts and superscripts travel in ordinary strings, so that a label can be joined, wrapped and
//! shortened like any text. Each such character is moved into one of Unicode's two planes for private use.

use pozzolan_contracts::scripts::{self, Script};

use super::number;

const LOWERED_PLANE: u32 = 0xf0000;
const RAISED_PLANE: u32 = 0x100000;
const PLANE_SIZE: u32 = 0x10000;

/// Reads the `_{…}` and `^{…}` of a label that the user has written.
pub fn from_label(label: &str) -> String {
    let mut text = String::new();
    for run in scripts::runs(label) {
        let plane = match run.script {
            Script::Plain => 0,
            Script::Lowered => LOWERED_PLANE,
            Script::Raised => RAISED_PLANE,
        };
        let moved = |character: char| {
            let can_move = (character as u32) < PLANE_SIZE - 2 && !character.is_control();
            char::from_u32(character as u32 + if can_move { plane } else { 0 })
        };
        text.extend(run.text.chars().filter_map(moved));
    }
    text
}

/// Returns how a character is set, and its plain form. Few fonts have all of Unicode's raised digits, so
/// those are set as superscripts too.
pub fn of(character: char) -> (Script, char) {
    match number::lowered(character) {
        Some(plain) => (Script::Raised, plain),
        None => in_plane(character),
    }
}

fn in_plane(character: char) -> (Script, char) {
    let plain = char::from_u32(character as u32 % PLANE_SIZE).unwrap_or(char::REPLACEMENT_CHARACTER);
    match character as u32 {
        RAISED_PLANE.. => (Script::Raised, plain),
        LOWERED_PLANE.. => (Script::Lowered, plain),
        _ => (Script::Plain, character),
    }
}

/// Writes text for a caption or a file, as in `f_c` and `m^2`.
pub fn plain(text: &str) -> String {
    let mut plain = String::new();
    let mut previous = Script::Plain;
    for (script, character) in text.chars().map(in_plane) {
        match script {
            Script::Lowered if previous != script => plain.push('_'),
            Script::Raised if previous != script => plain.push('^'),
            _ => {}
        }
        plain.push(character);
        previous = script;
    }
    plain
}
