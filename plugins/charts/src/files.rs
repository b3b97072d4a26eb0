//! This file turns a figure's SVG into a PNG and a PDF, and makes the table that carries all three.

use std::sync::Arc;

use image::RgbImage;
use krilla::Document;
use krilla::geom::Size;
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use pozzolan_sdk::arrow_array::{ArrayRef, BinaryArray};
use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::prelude::*;
use resvg::tiny_skia::{Color, Pixmap, Transform};
use resvg::usvg::fontdb::Database;
use resvg::usvg::{Options, Tree};
use ttf_parser::Face;

use crate::figure::font;

const POINTS_PER_INCH: f32 = 72.0;
const METRES_PER_INCH: f64 = 0.0254;
/// At four bytes each, so many pixels take 600 MB while they are drawn.
const MOST_PIXELS: f32 = 150e6;
/// A warning names at most so many of the characters that cannot be drawn.
const MOST_CHARACTERS_NAMED: usize = 8;

pub fn layout() -> Layout {
    Layout::new([
        Column::text("svg"),
        Column::text("caption"),
        Column::new("png", ColumnKind::Image),
        Column::new("pdf", ColumnKind::Other),
    ])
}

/// Makes a table of one row, with the columns of [`layout`].
pub fn table(svg: String, caption: String, dpi: u32, host: Host) -> Result<Table> {
    let tree = parse(&svg, host)?;
    // The two files are made side by side, if a second thread is free.
    let files = host.map(2, |i| if i == 0 { png(&tree, dpi) } else { pdf(std::slice::from_ref(&tree)) })?;
    let columns = layout().columns;
    Ok(Table::new(1)
        .with(&columns[0], vec![svg])
        .with(&columns[1], vec![caption])
        .with(&columns[2], binary_cell(&files[0]))
        .with(&columns[3], binary_cell(&files[1])))
}

fn binary_cell(file: &[u8]) -> ArrayRef {
    Arc::new(BinaryArray::from_vec(vec![file]))
}

/// Reads the SVG with the built-in font. The system's fonts differ between machines, so they are loaded only
/// for characters that it lacks.
pub fn parse(svg: &str, host: Host) -> Result<Tree> {
    // At this resolution a point of the figure is a unit of the tree, as it is of a PDF.
    let mut options = Options { dpi: POINTS_PER_INCH, ..Options::default() };
    options.fontdb_mut().load_font_data(font::REGULAR_FILE.to_vec());
    options.fontdb_mut().load_font_data(font::BOLD_FILE.to_vec());
    let lacking: IndexSet<char> =
        svg.chars().filter(|&character| !character.is_ascii() && !font::has_glyph(character)).collect();
    if !lacking.is_empty() {
        options.fontdb_mut().load_system_fonts();
        let undrawable = in_no_font(&options.fontdb, lacking);
        if undrawable.is_empty() {
            host.note(
                "the built-in font lacks some characters, so the PNG and the PDF take those from the \
                 system's fonts",
            );
        } else {
            let examples = String::from_iter(undrawable.iter().take(MOST_CHARACTERS_NAMED));
            host.warn(format!(
                "no font on this computer has some characters, such as `{examples}`, so the PNG and the PDF \
                 show empty boxes: install a font that has them, or replace the names with `labels`"
            ));
        }
    }
    Ok(Tree::from_str(svg, &options)?)
}

/// Keeps those of the characters that none of the fonts has.
fn in_no_font(fonts: &Database, mut characters: IndexSet<char>) -> IndexSet<char> {
    for info in fonts.faces() {
        if characters.is_empty() {
            break;
        }
        fonts.with_face_data(info.id, |file, index| {
            if let Ok(face) = Face::parse(file, index) {
                characters.retain(|&character| face.glyph_index(character).is_none());
            }
        });
    }
    characters
}

/// The file states its resolution, so that a word processor shows it at the figure's true size.
fn png(tree: &Tree, dpi: u32) -> Result<Vec<u8>> {
    let pixmap = rasterize(tree, dpi)?;
    let per_metre = (f64::from(dpi) / METRES_PER_INCH).round() as u32;
    let resolution = png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter };

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, pixmap.width(), pixmap.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_pixel_dims(Some(resolution));
    encoder.write_header()?.write_image_data(&pixmap)?;
    Ok(file)
}

pub fn rasterize(tree: &Tree, dpi: u32) -> Result<RgbImage> {
    let scale = dpi as f32 / POINTS_PER_INCH;
    let width = (tree.size().width() * scale).round();
    let height = (tree.size().height() * scale).round();
    let too_large = || {
        let error = Error::new(format!("the PNG would have {width} by {height} pixels"));
        error.help("lower `dpi`").at(at!("dpi"))
    };
    if width * height > MOST_PIXELS {
        return Err(too_large());
    }
    let mut pixmap = Pixmap::new(width as u32, height as u32).ok_or_else(too_large)?;
    pixmap.fill(Color::WHITE);
    resvg::render(tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    let (with_alpha, _) = pixmap.data().as_chunks();
    let pixels: Vec<[u8; 3]> = with_alpha.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    RgbImage::from_raw(pixmap.width(), pixmap.height(), pixels.into_flattened()).ok_or_else(too_large)
}

/// The text stays text, in a font that the file carries.
pub fn pdf(pages: &[Tree]) -> Result<Vec<u8>> {
    let mut document = Document::new();
    for tree in pages {
        let size = Size::from_wh(tree.size().width(), tree.size().height()).expect("the size of a tree");
        let mut page = document.start_page_with(PageSettings::new(size));
        let mut surface = page.surface();
        surface.draw_svg(tree, size, SvgSettings::default());
        surface.finish();
        page.finish();
    }
    document.finish().map_err(|error| Error::new(format!("the PDF cannot be written: {error:?}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_that_no_font_has_are_found() {
        let mut fonts = Database::new();
        fonts.load_font_data(font::REGULAR_FILE.to_vec());
        assert_eq!(String::from_iter(in_no_font(&fonts, "σ剪Ж切".chars().collect())), "剪切");
    }
}
