//! Text is measured in Liberation Sans, which is built in, so that a layout is the same on every machine.
//!
//! Helvetica and Arial have the same widths, so an SVG also fits where it is shown in one of those.

use std::sync::LazyLock;

use ttf_parser::Face;

pub static REGULAR_FILE: &[u8] = include_bytes!("../../fonts/LiberationSans-Regular.ttf");
pub static BOLD_FILE: &[u8] = include_bytes!("../../fonts/LiberationSans-Bold.ttf");

static REGULAR: LazyLock<Face> = LazyLock::new(|| parse(REGULAR_FILE));
static BOLD: LazyLock<Face> = LazyLock::new(|| parse(BOLD_FILE));

// Some characters are not drawn with a glyph of this font, so their widths are estimates, as shares of the
// font's size. They err on the wide side: too large a width wastes room, and too small a one lets texts
// collide.
const EMOJI_WIDTH: f64 = 1.4;
const OTHER_WIDTH: f64 = 1.05;

const FIRST_EMOJI: char = '\u{1f000}';

fn parse(file: &'static [u8]) -> Face<'static> {
    Face::parse(file, 0).expect("a sound font")
}

pub fn has_glyph(character: char) -> bool {
    REGULAR.glyph_index(character).is_some()
}

/// Gives the width of a character as a share of the font's size.
pub(super) fn advance(character: char, bold: bool) -> f64 {
    let face: &Face = if bold { &BOLD } else { &REGULAR };
    match face.glyph_index(character).and_then(|glyph| face.glyph_hor_advance(glyph)) {
        Some(units) => f64::from(units) / f64::from(face.units_per_em()),
        None if character >= FIRST_EMOJI => EMOJI_WIDTH,
        None => OTHER_WIDTH,
    }
}
