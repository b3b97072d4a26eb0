//! The typeface that text is measured in. Helvetica and Arial have its widths, so an SVG fits in those too.

use std::sync::LazyLock;

use ttf_parser::Face;

/// Liberation Sans, regular and bold.
pub const FILES: [&[u8]; 2] = [
    include_bytes!("../../fonts/LiberationSans-Regular.ttf"),
    include_bytes!("../../fonts/LiberationSans-Bold.ttf"),
];

static FACES: LazyLock<[Face; 2]> =
    LazyLock::new(|| FILES.map(|file| Face::parse(file, 0).expect("a sound font")));

pub fn has(character: char) -> bool {
    FACES[0].glyph_index(character).is_some()
}

/// The width as a share of the font's size. It errs on the wide side for a character from another font.
pub(crate) fn advance(character: char, bold: bool) -> f64 {
    let face = &FACES[usize::from(bold)];
    match (face.glyph_index(character).and_then(|glyph| face.glyph_hor_advance(glyph)), character) {
        (_, '⁰'..='⁻') => 0.45,
        (Some(units), _) => f64::from(units) / f64::from(face.units_per_em()),
        (None, '\u{1f000}'..) => 1.4,
        (None, _) => 1.05,
    }
}
