//! `image.read`: image files as the rows of a table.

use pozzolan_sdk::prelude::*;

const MOST_BYTES: u64 = 1 << 30;

/// Reads PNG, JPEG, BMP and TIFF images, of 8 or 16 bits, in grey, in colour or with a palette.
///
/// A photo is turned as its EXIF data says. Of a TIFF with several pages, the first is taken. A file that is damaged
/// or cut short is refused, and so is one above 200 megapixels or 1 GB. Each file is read on its own, so a new one
/// costs one task.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// The file, or a pattern such as `photos/*.jpg`. A `{name}` in it matches like `*`, and becomes a column.
    path: Glob,
}

fn table(names: Vec<&str>, sizes: &[[u32; 2]], files: &[Vec<u8>]) -> Table {
    let side = |i: usize| sizes.iter().map(|size| i64::from(size[i])).collect::<Vec<_>>();
    Table::new(names.len())
        .with("file", names)
        .with(Column::number("width", Unit::parse("px")), side(0))
        .with(Column::number("height", Unit::parse("px")), side(1))
        .with(Column::new("image", ColumnKind::Image), pozzolan_pictures::column(files))
}

impl Operator for Read {
    const NAME: &str = "image.read";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] = &[Port::table("images", "Each `file`, with its `width`, `height` and `image`.")];
    const EXAMPLE: &str = "uses: image.read\nwith: { path: \"data/frame_{stage}.png\" }";

    fn plan(&self, _: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![table(Vec::new(), &[], &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let file = task.file()?;
        let read = || {
            if std::fs::metadata(&file.path)?.len() > MOST_BYTES {
                bail!("the file is larger than the limit of 1 GB");
            }
            let bytes = std::fs::read(&file.path)?;
            let picture = pozzolan_pictures::decode(&bytes)?;
            Ok(vec![table(vec![&file.name], &[[picture.width(), picture.height()]], &[bytes]).into()])
        };
        read().map_err(|error| error.context(&file.name))
    }
}
