//! Reads the pictures out of outputs that are tagged as figures or as galleries.
//!
//! The columns that such a table has are part of what its [`Tag`](pozzolan_sdk::Tag) promises, so they are
//! looked up only where an operator has declared that tag.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use pozzolan_sdk::{Result, Table};
use pozzolan_store::{Stack, Store};

/// The column that holds a figure's drawing, and the extension of its file.
pub const SVG: &str = "svg";
/// The columns in which a figure may have the same drawing as bytes. Each is also the extension of its file.
pub const BINARY_FORMATS: [&str; 2] = ["png", "pdf"];
const CAPTION: &str = "caption";

/// One row of a table that is tagged as a figure.
pub struct Picture {
    /// The choices, such as a learner, that set it apart from the other rows.
    pub choices: Vec<String>,
    pub svg: String,
    pub caption: String,
    /// The same drawing in other formats, each after its extension.
    pub files: Vec<(&'static str, Vec<u8>)>,
}

/// Reads the pictures of a table that is tagged as a figure. Rows that have no drawing are passed over.
pub fn figures(stack: &Stack, store: &Store) -> Result<Vec<Picture>> {
    let table = stack.read(store).whole()?;
    let choices = (0..stack.choice_columns).map(|i| table.texts_at(i)).collect::<Result<Vec<_>>>()?;
    let captions = table.texts(CAPTION).unwrap_or_default();
    let mut pictures = Vec::new();
    for (row, svg) in table.texts(SVG)?.into_iter().enumerate() {
        let Some(svg) = svg else { continue };
        pictures.push(Picture {
            choices: choices.iter().filter_map(|column| column[row].clone()).collect(),
            svg,
            caption: captions.get(row).cloned().flatten().unwrap_or_default(),
            files: binary_files(&table, row),
        });
    }
    Ok(pictures)
}

fn binary_files(figures: &Table, row: usize) -> Vec<(&'static str, Vec<u8>)> {
    let mut files = Vec::new();
    for format in BINARY_FORMATS {
        if let Ok(array) = figures.array(format)
            && let Some(cells) = array.as_binary_opt::<i32>()
            && cells.is_valid(row)
        {
            files.push((format, cells.value(row).to_vec()));
        }
    }
    files
}

/// A gallery has each of its pictures in two sizes.
#[derive(Clone, Copy)]
pub(crate) enum Size {
    Full,
    Thumbnail,
}

/// One row of a table that is tagged as a gallery.
pub(crate) struct Photo {
    pub caption: String,
    pub jpeg: Vec<u8>,
}

impl Photo {
    /// The name that starts the caption, without its extension.
    pub fn stem(&self) -> &str {
        let name = self.caption.split(':').next().unwrap_or_default();
        name.rsplit_once('.').map_or(name, |(stem, _)| stem)
    }
}

/// Reads a gallery one part at a time, since all its photos together may not fit in memory.
pub(crate) fn gallery(stack: &Stack, store: &Store, size: Size) -> impl Iterator<Item = Result<Vec<Photo>>> {
    stack.read(store).map(move |part| photos(&part?, size))
}

fn photos(part: &Table, size: Size) -> Result<Vec<Photo>> {
    let column = match size {
        Size::Full => "picture",
        Size::Thumbnail => "thumbnail",
    };
    let cells = part.array(column)?.as_binary_opt::<i64>().into_iter().flatten();
    let mut photos = Vec::new();
    for (caption, cell) in part.texts(CAPTION)?.into_iter().zip(cells) {
        if let Some(jpeg) = cell {
            photos.push(Photo { caption: caption.unwrap_or_default(), jpeg: jpeg.to_vec() });
        }
    }
    Ok(photos)
}
