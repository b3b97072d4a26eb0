//! Downloads ResNet-18's weights from the Hugging Face hub, once for each user.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use pozzolan_sdk::prelude::*;
use sha2::{Digest, Sha256};

const REPOSITORY: &str = "timm/resnet18.a1_in1k";
const REVISION: &str = "491b427b45c94c7fb0e78b5474cc919aff584bbf";
pub const FILE: &str = "model.safetensors";
const SHA256: &str = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612";
/// The file has 47 MB.
const MOST_BYTES: u64 = 100 << 20;

fn is_right(bytes: &[u8]) -> bool {
    format!("{:x}", Sha256::digest(bytes)) == SHA256
}

pub fn fetch() -> Result<PathBuf> {
    let folder = dirs::cache_dir()
        .ok_or_else(|| Error::new("there is no cache folder for this user"))?
        .join("pozzolan/weights");
    let path = folder.join("resnet18.safetensors");
    if !std::fs::read(&path).is_ok_and(|bytes| is_right(&bytes)) {
        download(&folder, &path).map_err(|error| {
            Error::new(format!("the weights `{REPOSITORY}` cannot be downloaded from Hugging Face: {error}"))
                .help(format!(
                    "connect to the network once, or put its `{FILE}` in a folder and name that in `weights`"
                ))
        })?;
    }
    Ok(path)
}

fn download(folder: &Path, path: &Path) -> Result<()> {
    let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    let agent = ureq::builder().timeout_read(Duration::from_secs(120)).build();
    let reply =
        agent.get(&format!("{}/{REPOSITORY}/resolve/{REVISION}/{FILE}", hub.trim_end_matches('/'))).call()?;
    let mut bytes = Vec::new();
    reply.into_reader().take(MOST_BYTES).read_to_end(&mut bytes)?;
    if !is_right(&bytes) {
        bail!("what arrived is another file");
    }
    std::fs::create_dir_all(folder)?;
    let mut staged = tempfile::NamedTempFile::new_in(folder)?;
    staged.write_all(&bytes)?;
    staged.persist(path)?;
    Ok(())
}
