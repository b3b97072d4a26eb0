//! A figure's SVG as PNG and PDF too, in the table that carries all three.

use std::sync::Arc;

use crate::figure::font;
use krilla::Document;
use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use pozzolan_sdk::arrow_array::{ArrayRef, BinaryArray};
use pozzolan_sdk::prelude::*;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{Options, Tree};

const MOST_PIXELS: f32 = 150e6;

pub fn layout() -> Layout {
    let [png, pdf] =
        [("png", ColumnKind::Image), ("pdf", ColumnKind::Other)].map(|(name, kind)| Column::new(name, kind));
    Layout::new([Column::text("svg"), Column::text("caption"), png, pdf])
}

pub fn table(svg: String, caption: String, dpi: u32, host: Host) -> Result<Table> {
    // A point of the figure is then a unit of the tree, as it is of a PDF.
    let mut options = Options { dpi: 72.0, ..Options::default() };
    font::FILES.iter().for_each(|file| options.fontdb_mut().load_font_data(file.to_vec()));
    if svg.chars().any(|character| !character.is_ascii() && !font::has(character)) {
        host.note("the built-in font lacks some characters, so the PNG and the PDF take those from the system's fonts");
        options.fontdb_mut().load_system_fonts();
    }
    let tree = Tree::from_str(&svg, &options)?;
    let files = host.map(2, |i| if i == 0 { png(&tree, dpi) } else { pdf(&tree) })?;
    let bytes = |i: usize| Arc::new(BinaryArray::from_vec(vec![&files[i]])) as ArrayRef;
    let columns = layout().columns;
    Ok(Table::new(1)
        .with(&columns[0], vec![svg])
        .with(&columns[1], vec![caption])
        .with(&columns[2], bytes(0))
        .with(&columns[3], bytes(1)))
}

fn png(tree: &Tree, dpi: u32) -> Result<Vec<u8>> {
    let scale = dpi as f32 / 72.0;
    let [width, height] = [tree.size().width(), tree.size().height()].map(|side| (side * scale).round());
    let too_large = || {
        Error::new(format!("the PNG would have {width} by {height} pixels"))
            .help("lower `dpi`")
            .at(at!("dpi"))
    };
    let fits = width * height <= MOST_PIXELS;
    let mut pixmap =
        fits.then(|| Pixmap::new(width as u32, height as u32)).flatten().ok_or_else(too_large)?;
    pixmap.fill(resvg::tiny_skia::Color::WHITE);
    resvg::render(tree, Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    let colors: Vec<[u8; 3]> = pixmap.data().as_chunks().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();

    let (mut file, per_metre) = (Vec::new(), (f64::from(dpi) / 0.0254).round() as u32);
    let mut encoder = png::Encoder::new(&mut file, pixmap.width(), pixmap.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: per_metre,
        yppu: per_metre,
        unit: png::Unit::Meter,
    }));
    encoder.write_header()?.write_image_data(colors.as_flattened())?;
    Ok(file)
}

/// Its text stays text, in a font that it carries.
fn pdf(tree: &Tree) -> Result<Vec<u8>> {
    let size =
        krilla::geom::Size::from_wh(tree.size().width(), tree.size().height()).expect("the size of a tree");
    let mut document = Document::new();
    let mut page = document.start_page_with(PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(tree, size, SvgSettings::default());
    surface.finish();
    page.finish();
    document.finish().map_err(|error| Error::new(format!("the PDF cannot be written: {error:?}")))
}
