//! Turns one plugin's library into the Rust source of its entry in the binary.

use std::path::Path;
use std::{fs, io};

use crate::description;

/// This is Zstandard's default. Higher levels save a few megabytes, and take several times as long.
const COMPRESSION_LEVEL: i32 = 3;

/// Returns an `Embedded { .. }` expression. The compressed library is written to `out_folder`.
pub fn entry(name: &str, library: &Path, out_folder: &Path) -> io::Result<String> {
    let bytes = fs::read(library)?;
    let digest = blake3::hash(&bytes).to_hex().to_string();

    // Most builds change few plugins, so a copy that was made from the same bytes is used again.
    let compressed = out_folder.join(format!("{name}.zst"));
    let digest_file = out_folder.join(format!("{name}.digest"));
    let is_current =
        compressed.is_file() && fs::read_to_string(&digest_file).is_ok_and(|last| last == digest);
    if !is_current {
        // The digest is cleared first, so that a build which is interrupted leaves no copy that seems whole.
        fs::write(&digest_file, "")?;
        fs::write(&compressed, zstd::bulk::compress(&bytes, COMPRESSION_LEVEL)?)?;
        fs::write(&digest_file, &digest)?;
    }

    let description = description::of_library(library);
    Ok(format!(
        "Embedded {{ name: {name:?}, digest: {digest:?}, description: {description:?}, \
         compressed: include_bytes!({compressed:?}) }}"
    ))
}
