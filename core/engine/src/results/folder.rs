//! The results folder. It knows which files Pozzolan wrote, and replaces or deletes only those, and only unedited.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use pozzolan_sdk::{Result, bail};
use serde::{Deserialize, Serialize};

use super::record::RunRecord;
use crate::Digest;
use crate::disk::{self, Doing, Staged};
use crate::survey::Survey;

const FORMAT: u32 = 1;
const OWN: &str = ".pozzolan";
const LIST: &str = "written.json";
pub const REPORT: &str = "report.html";
pub const RECORD: &str = "run.json";

/// Stands in a file that carries its own hash, until [`Folder::put_sealed`] fills that in.
pub const BLANK_SEAL: &str = "seal:0000000000000000000000000000000000000000000000000000000000000000";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct List {
    format: u32,
    files: BTreeMap<String, Entry>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// The hash of the file. While it is being replaced, that of its successor follows.
    hashes: Vec<Digest>,
    #[serde(flatten)]
    origin: Origin,
}

/// Where a result file comes from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The file name of the pipeline among whose `outputs` it is. `None` where it was asked for by name.
    pub pipeline: Option<String>,
    pub node: String,
    pub port: String,
    /// The hash of the value.
    pub value: Digest,
}

impl Origin {
    pub fn value_of(output: Digest) -> Digest {
        Digest::of(&(crate::VERSION, output))
    }
}

/// Whether a folder has the files of an output with that hash.
pub fn holds(folder: &Path, node: &str, port: &str, output: Digest) -> bool {
    let mut files = read_list(folder).unwrap_or_default().files;
    files.retain(|_, entry| entry.origin.node == node && entry.origin.port == port);
    let is_current = |(name, entry): (&String, &Entry)| {
        entry.origin.value == Origin::value_of(output) && folder.join(name).exists()
    };
    !files.is_empty() && files.iter().all(is_current)
}

fn read_list(folder: &Path) -> Option<List> {
    serde_json::from_slice(&fs::read(folder.join(OWN).join(LIST)).ok()?).ok()
}

pub fn is_results(folder: &Path) -> bool {
    folder.join(OWN).join(LIST).exists()
}

/// The names of the files that Pozzolan has written to a folder.
pub fn written(folder: &Path) -> BTreeSet<String> {
    let Some(List { files, .. }) = read_list(folder) else { return BTreeSet::new() };
    files.into_keys().chain([REPORT, RECORD].into_iter().flat_map(|name| candidates(name).take(3))).collect()
}

/// `name`, then the names that stand in for it while a file of the user's has it.
fn candidates(name: &str) -> impl Iterator<Item = String> {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let others = (1..).map(move |n| {
        if n == 1 { format!("{stem}.new.{extension}") } else { format!("{stem}.new{n}.{extension}") }
    });
    std::iter::once(name.to_string()).chain(others)
}

/// Where the digits of the last seal start.
fn seal_position(text: &str) -> Option<usize> {
    text.rfind("seal:").map(|start| start + 5).filter(|start| text.get(*start..start + 64).is_some())
}

/// Writes the hash of a text, taken while its seal is blank, into its seal.
pub fn sealed(mut text: String) -> String {
    if let Some(start) = seal_position(&text) {
        text.replace_range(start..start + 64, &BLANK_SEAL[5..]);
        let digest = Digest::of_bytes(text.as_bytes()).to_string();
        text.replace_range(start..start + 64, &digest);
    }
    text
}

/// An open folder. Nothing in it changes before [`commit`](Self::commit), and other runs wait meanwhile.
pub struct Folder<'a> {
    path: PathBuf,
    staging: PathBuf,
    pub survey: &'a mut Survey,
    list: List,
    /// The files of this run, with their new content where they have any.
    current: BTreeMap<String, (Entry, Option<Staged>)>,
    pub warnings: Vec<String>,
    _lock: File,
}

impl<'a> Folder<'a> {
    pub fn open(survey: &'a mut Survey) -> Result<Self> {
        let path = &survey.results.clone();
        let staging = path.join(OWN).join("staging");
        fs::create_dir_all(&staging).doing("create", path)?;
        let lock = disk::lock_file(&path.join(OWN).join("lock"))?;
        if lock.lock().is_ok() {
            disk::empty(&staging);
        }
        let list = read_list(path).unwrap_or_default();
        if list.format > FORMAT {
            bail!("{} was written by a later release; choose another folder with --out", path.display());
        }
        let (current, warnings) = Default::default();
        Ok(Self { path: path.into(), staging, survey, list, current, warnings, _lock: lock })
    }

    /// The hash of a file. `Err` stands for something that is there but is no plain file, or cannot be read.
    fn hash(&mut self, name: &str) -> Result<Option<Digest>, ()> {
        let path = self.path.join(name);
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Ok(metadata) if metadata.is_file() => {
                self.survey.fingerprints.of(&path).map(|known| Some(known.digest)).map_err(drop)
            }
            _ => Err(()),
        }
    }

    fn is_replaceable(&mut self, name: &str) -> bool {
        let is_ours =
            |list: &List, hash| list.files.get(name).is_some_and(|entry| entry.hashes.contains(&hash));
        // Writing to one of the study's own inputs would also make `watch` run for ever.
        let is_input = self.survey.has(&self.path.join(name));
        self.hash(name).is_ok_and(|hash| hash.is_none_or(|hash| !is_input && is_ours(&self.list, hash)))
    }

    fn choose(&mut self, name: &str, mut fits: impl FnMut(&mut Self, &str) -> bool) -> Result<String> {
        let Some(chosen) = candidates(name).take(100).find(|candidate| fits(self, candidate)) else {
            bail!("cannot write {}: something else has that name", self.path.join(name).display());
        };
        Ok(chosen)
    }

    fn warn_if_displaced(&mut self, name: &str, chosen: &str) {
        if chosen != name {
            let path = self.path.join(name);
            let what = "has been edited, is an input, or was not written by Pozzolan, so it is left alone";
            self.warnings.push(format!("{} {what}; the current result is {chosen}", path.display()));
        }
    }

    /// Prepares a result file, unless it is there already, and returns the name that it gets and its hash.
    pub fn put(
        &mut self,
        name: &str,
        origin: Origin,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<(String, Digest)> {
        let mut chosen = self.choose(name, Self::is_replaceable)?;
        let same = self
            .list
            .files
            .get(&chosen)
            .filter(|entry| entry.origin.value == origin.value && entry.hashes.len() == 1);
        let (digest, staged) = match same.map(|entry| entry.hashes[0]) {
            Some(digest) if self.hash(&chosen) == Ok(Some(digest)) => (digest, None),
            _ => {
                let staged =
                    Staged::write(&self.staging, write).map_err(|error| error.context(name))?.synced()?;
                // A file with exactly this content will do, whoever wrote it.
                let fits = |this: &mut Self, name: &str| {
                    this.hash(name) == Ok(Some(staged.digest)) || this.is_replaceable(name)
                };
                chosen = self.choose(name, fits)?;
                (staged.digest, Some(staged).filter(|staged| self.hash(&chosen) != Ok(Some(staged.digest))))
            }
        };
        self.warn_if_displaced(name, &chosen);
        let listed = self.list.files.get(&chosen);
        if let Some(other) =
            listed.and_then(|entry| entry.origin.pipeline.as_ref()).filter(|_| staged.is_some())
            && origin.pipeline.as_ref().is_some_and(|own| own != other)
        {
            self.warnings
                .push(format!("{chosen} replaces the result of {other}; --out keeps two pipelines apart"));
        }
        // It does not become ours by that: a clean data file is written out to the very same bytes.
        if staged.is_some() || listed.is_some_and(|entry| entry.hashes.contains(&digest)) {
            self.current.insert(chosen.clone(), (Entry { hashes: vec![digest], origin }, staged));
        }
        Ok((chosen, digest))
    }

    /// The files that an earlier run wrote for an output.
    pub fn earlier(&self, node: &str, port: &str) -> Vec<(String, Digest)> {
        let files = self
            .list
            .files
            .iter()
            .filter(|(_, entry)| entry.origin.node == node && entry.origin.port == port);
        files.filter_map(|(name, entry)| Some((name.clone(), *entry.hashes.first()?))).collect()
    }

    /// Puts the prepared files in place, and deletes those earlier results that are `obsolete`.
    pub fn commit(&mut self, obsolete: impl Fn(&Origin) -> bool) -> Result<()> {
        let mut current = std::mem::take(&mut self.current);
        // Whenever this is cut short, the list must cover whichever version of a file is there.
        let mut ahead = self.list.clone();
        for (name, (entry, _)) in current.iter().filter(|(_, (_, staged))| staged.is_some()) {
            let before = self.list.files.get(name).into_iter().flat_map(|old| old.hashes.clone());
            ahead.files.insert(
                name.clone(),
                Entry { hashes: before.chain(entry.hashes.clone()).collect(), ..entry.clone() },
            );
        }
        self.save(ahead)?;
        let (mut list, mut errors) = (self.list.clone(), Vec::new());
        for (name, (entry, staged)) in &mut current {
            // The user may have saved over the file while the others were prepared.
            let placed = match staged.take() {
                Some(staged) if self.is_replaceable(name) => staged.keep(&self.path.join(name)),
                Some(_) => Err("it has just been edited").doing("write", &self.path.join(name)),
                None => Ok(()),
            };
            match placed {
                Ok(()) => _ = list.files.insert(name.clone(), entry.clone()),
                Err(error) => errors.push(error),
            }
        }
        let gone =
            list.files.iter().filter(|(name, entry)| !current.contains_key(*name) && obsolete(&entry.origin));
        for name in gone.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            let is_plain_name = Path::new(&name).file_name().is_some_and(|last| *last == *name);
            if !(is_plain_name && self.is_replaceable(&name))
                || fs::remove_file(self.path.join(&name)).is_ok()
                || self.hash(&name) == Ok(None)
            {
                list.files.remove(&name);
            }
        }
        self.save(list)?;
        pozzolan_sdk::Error::all(errors)
    }

    fn save(&mut self, list: List) -> Result<()> {
        let list = List { format: FORMAT, ..list };
        if list != self.list {
            Staged::of_bytes(&self.staging, &serde_json::to_vec_pretty(&list)?)?
                .keep(&self.path.join(OWN).join(LIST))?;
            self.list = list;
        }
        Ok(())
    }

    fn is_sealed(&self, name: &str) -> bool {
        match fs::read_to_string(self.path.join(name)) {
            Ok(text) => seal_position(&text).is_some() && sealed(text.clone()) == text,
            Err(error) => error.kind() == std::io::ErrorKind::NotFound,
        }
    }

    /// The record of the last run that wrote here.
    pub fn last_record(&self) -> Option<RunRecord> {
        RunRecord::read(&self.path.join(candidates(RECORD).take(100).find(|name| self.is_sealed(name))?)).ok()
    }

    /// The name that [`put_sealed`](Self::put_sealed) may use for a file that differs from run to run. Such a file
    /// proves by its own seal that it is unedited, so that the list stays the same for the same results.
    pub fn sealed_name(&mut self, name: &str) -> Result<String> {
        let chosen = self.choose(name, |this, name| this.is_sealed(name))?;
        self.warn_if_displaced(name, &chosen);
        Ok(chosen)
    }

    pub fn put_sealed(&self, name: &str, text: String) -> Result<PathBuf> {
        let path = self.path.join(name);
        Staged::of_bytes(&self.staging, sealed(text).as_bytes())?.keep(&path).map(|()| path)
    }
}
