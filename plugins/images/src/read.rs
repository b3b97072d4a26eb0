//! `image.read`: image files as the rows of a table.

use std::path::Path;

use pozzolan_imaging::pictures;
use pozzolan_sdk::SourceFile;
use pozzolan_sdk::prelude::*;

const MOST_BYTES: u64 = 1 << 30;
const DOCUMENTS: [&str; 10] = ["txt", "md", "csv", "json", "xml", "xmp", "pdf", "docx", "xlsx", "ini"];
const ENDINGS: [&str; 4] = ["", "_mask", "_label", "_gt"];

/// Reads PNG, JPEG, BMP and TIFF images, of 8 or 16 bits, in grey, in colour or with a palette.
///
/// A photo is turned as its EXIF data says. Of a TIFF with several pages, the first is taken. A file that is damaged
/// or cut short is refused, and so is one above 200 megapixels or 1 GB. Each file is read on its own, so a new one
/// costs one task. Notes and spreadsheets among the photos are passed over.
///
/// Labels come from the path, as in `photos/{label}/*.jpg`, or from a table that `table.join` matches on a `{name}`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// The file, or a pattern such as `photos/*.jpg`. A `{name}` in it matches like `*`, and becomes a column.
    #[schemars(extend("counts" = ["age"]))]
    path: Glob,
    /// The folder of the masks, from that of the photo, such as `../masks`. A mask has its photo's name, perhaps with
    /// `_mask`, `_label` or `_gt`, in any of these formats. Its cracks are what differs from its commonest colour.
    masks: Option<String>,
}

fn bytes(path: &Path) -> Result<Vec<u8>> {
    if std::fs::metadata(path)?.len() > MOST_BYTES {
        bail!("the file is larger than the limit of 1 GB");
    }
    Ok(std::fs::read(path)?)
}

/// The photo's mask, as a crack map.
fn mask(photo: &SourceFile, folder: &str, size: [u32; 2], host: Host) -> Result<Vec<u8>> {
    let (own, name) = photo.name.rsplit_once('/').unwrap_or((".", &photo.name));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let extensions =
        || ColumnKind::IMAGE_EXTENSIONS.iter().flat_map(|own| [own.to_string(), own.to_uppercase()]);
    let stems =
        ENDINGS.iter().map(|ending| format!("{stem}{ending}")).chain([name.into(), stem.to_lowercase()]);
    let names = stems
        .flat_map(|stem| extensions().map(move |extension| format!("{own}/{folder}/{stem}.{extension}")));
    // Each name that is tried becomes part of the result's key, so a mask that turns up later is noticed.
    let found = names
        .filter(|other| *other != format!("{own}/./{name}"))
        .find_map(|name| Some((host.file(&name.as_str().into()).ok()?, name)));
    let Some((path, name)) = found else {
        bail!("there is no mask `{stem}.png`, or the like, in `{folder}`")
    };
    let read = || {
        let picture = pictures::decode(&bytes(&path)?)?;
        pozzolan_imaging::cracks::check_size([picture.width(), picture.height()], size)?;
        pictures::png(&crate::mask::marked(picture)?.into())
    };
    read().map_err(|error| error.context(&name))
}

impl Read {
    fn table(&self, names: Vec<&str>, sizes: &[[u32; 2]], files: &[Vec<u8>], masks: &[Vec<u8>]) -> Table {
        let table = pictures::with_sizes(Table::new(names.len()).with("file", names), sizes);
        let table = table.with(Column::new("image", ColumnKind::Image), pictures::column(files));
        if self.masks.is_some() {
            table.with(Column::new("mask", ColumnKind::Image), pictures::column(masks))
        } else {
            table
        }
    }
}

impl Operator for Read {
    const NAME: &str = "image.read";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] =
        &[Port::table("images", "Each `file`, with its `width`, `height`, `image` and any `mask`.")];
    const EXAMPLE: &str = "uses: image.read\nwith: { path: data/train/images/*, masks: ../masks }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        plan.file()?;
        Some(vec![self.table(Vec::new(), &[], &[], &[]).layout().into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let file = task.file()?;
        if file.name.rsplit_once('.').is_some_and(|(_, own)| DOCUMENTS.contains(&own.to_lowercase().as_str()))
        {
            task.host.note("it is no image, and is passed over");
            return Ok(vec![self.table(Vec::new(), &[], &[], &[]).into()]);
        }
        let read = || {
            let bytes = bytes(&file.path)?;
            let size = pictures::decode(&bytes).map(|own| [own.width(), own.height()])?;
            let masks = self
                .masks
                .iter()
                .map(|folder| mask(file, folder, size, task.host))
                .collect::<Result<Vec<_>>>()?;
            Ok(vec![self.table(vec![&file.name], &[size], &[bytes], &masks).into()])
        };
        read().map_err(|error: Error| error.context(&file.name))
    }
}
