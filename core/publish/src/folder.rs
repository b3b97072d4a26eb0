//! Changes the results folder, which users and other studies write to as well.
//!
//! A study replaces or deletes only the files that it wrote itself, and only if they are unedited. It knows
//! them by their hashes on the folder's hidden list. Where a name is not free, the result gets another.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use pozzolan_sdk::protocol::{Level, Notice};
use pozzolan_sdk::{Result, bail, names};
use pozzolan_store::disk::{self, OrCannot, Staged};
use pozzolan_store::results_list::{self, Entry, List, Origin, Owner, PipelineLocation};
use pozzolan_store::{Digest, Snapshot, notices};

use crate::claim::Claimant;
use crate::record::RunRecord;
use crate::seal;

/// A warning names so many of the files that have the study's name in front.
const MOST_NAMED: usize = 6;

/// An open folder. Nothing in it changes before [`commit`](Self::commit), and other runs wait meanwhile.
pub struct Folder<'a> {
    pub path: PathBuf,
    /// New files are written here first, and then renamed into place.
    staging: PathBuf,
    pub snapshot: &'a mut Snapshot,
    /// The study that writes.
    owner: Owner,
    list: List,
    /// The list as its file has it.
    saved: List,
    /// The names of other studies' files, in lower case, since many file systems ignore case.
    taken: HashSet<String>,
    /// The files of this run, under their names.
    current: BTreeMap<String, PreparedFile>,
    /// The files whose names have got the study's name in front.
    prefixed: Vec<String>,
    pub warnings: Vec<String>,
    _lock: File,
}

struct PreparedFile {
    entry: Entry,
    /// This is `None` if the folder has the right content already.
    new_content: Option<Staged>,
}

/// What has a given name in the folder.
#[derive(PartialEq)]
enum OnDisk {
    Nothing,
    File(Digest),
    /// Something is there, but it is no plain file, or cannot be read.
    Other,
}

impl<'a> Folder<'a> {
    pub fn open(claimant: &Claimant, snapshot: &'a mut Snapshot) -> Result<Self> {
        let path = claimant.results.clone();
        let hidden = path.join(results_list::HIDDEN_FOLDER);
        let staging = hidden.join("staging");
        fs::create_dir_all(&staging).or_cannot("create", &path)?;
        let lock = disk::lock_file(&hidden.join("lock"))?;
        // Where the file system has no locks, the staged files may be those of a run that is still at work.
        if lock.lock().is_ok() {
            disk::empty(&staging);
        }
        let saved = List::read(&path).unwrap_or_default();
        if saved.format > results_list::FORMAT {
            bail!("{} was written by a later release; choose another folder with --out", path.display());
        }
        let mut list = saved.clone();
        let owner = claimant.enter(&mut list);
        let others = list.files.iter().filter(|(_, entry)| entry.study != owner.name);
        Ok(Self {
            taken: others.map(|(name, _)| name.to_lowercase()).collect(),
            path,
            staging,
            snapshot,
            owner,
            list,
            saved,
            current: BTreeMap::new(),
            prefixed: Vec::new(),
            warnings: Vec::new(),
            _lock: lock,
        })
    }

    fn on_disk(&mut self, name: &str) -> OnDisk {
        let path = self.path.join(name);
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => OnDisk::Nothing,
            Ok(metadata) if metadata.is_file() => match self.snapshot.fingerprints.of(&path) {
                Ok(fingerprint) => OnDisk::File(fingerprint.digest),
                Err(_) => OnDisk::Other,
            },
            _ => OnDisk::Other,
        }
    }

    fn has_content(&mut self, name: &str, hash: Digest) -> bool {
        self.on_disk(name) == OnDisk::File(hash)
    }

    fn is_listed(&self, name: &str, hash: Digest) -> bool {
        self.list.files.get(name).is_some_and(|entry| entry.hashes.contains(&hash))
    }

    /// Whether no other study has a name, and no other result of this run. That holds even where the file has
    /// been deleted, since a report still links to it.
    fn is_unclaimed(&self, name: &str) -> bool {
        !self.taken.contains(&name.to_lowercase()) && !self.current.contains_key(name)
    }

    fn is_replaceable(&mut self, name: &str) -> bool {
        if !self.is_unclaimed(name) {
            return false;
        }
        match self.on_disk(name) {
            OnDisk::Nothing => true,
            OnDisk::File(hash) => {
                // Writing to one of the study's inputs would also make `watch` run for ever.
                let is_input = self.snapshot.contains(&self.path.join(name));
                !is_input && self.is_listed(name, hash)
            }
            OnDisk::Other => false,
        }
    }

    /// Gives `name`, with the study's name before it if another study has it. A result that once had to give
    /// way keeps that longer name, so that a file which scripts know as one study's does not become
    /// another's.
    fn name_among_studies(&self, name: &str, origin: &Origin) -> String {
        let prefixed = self.owner.prefixed(name);
        let has_given_way = self
            .list
            .files
            .get(&prefixed)
            .is_some_and(|entry| entry.study == self.owner.name && entry.origin.node == origin.node);
        if has_given_way || self.taken.contains(&name.to_lowercase()) { prefixed } else { name.into() }
    }

    /// Chooses the first that fits of `name` and its stand-ins, such as `scores.new.csv`.
    fn choose(&mut self, name: &str, mut fits: impl FnMut(&mut Self, &str) -> bool) -> Result<String> {
        let Some(chosen) = results_list::stand_ins(name).find(|candidate| fits(self, candidate)) else {
            bail!("cannot write {}: something else has that name", self.path.join(name).display());
        };
        Ok(chosen)
    }

    /// Notes how a file got its name. Another study can turn `plain` into `wanted`, and a file of the user's
    /// can turn that into `chosen`.
    fn note_name(&mut self, plain: &str, wanted: &str, chosen: &str) {
        if wanted != plain {
            self.prefixed.push(chosen.into());
        }
        if chosen != wanted {
            let path = self.path.join(wanted);
            let what = "has been edited, is an input, or was not written by this study, so it is left alone";
            self.warnings.push(format!("`{}` {what}; the current result is {chosen}", path.display()));
        }
    }

    /// Prepares a result file, unless it is there already, and returns the name that it gets and its hash.
    pub fn put(
        &mut self,
        name: &str,
        origin: Origin,
        write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<(String, Digest)> {
        let wanted = self.name_among_studies(name, &origin);
        let mut chosen = self.choose(&wanted, Self::is_replaceable)?;
        let mut new_content = None;
        let hash = match self.hash_if_up_to_date(&chosen, &origin) {
            Some(hash) => hash,
            None => {
                let staged =
                    Staged::write(&self.staging, write).map_err(|error| error.context(name))?.synced()?;
                let hash = staged.digest;
                // A file of the user's with exactly this content will do.
                chosen = self.choose(&wanted, |folder, name| {
                    let is_equal = folder.is_unclaimed(name) && folder.has_content(name, hash);
                    is_equal || folder.is_replaceable(name)
                })?;
                if !self.has_content(&chosen, hash) {
                    new_content = Some(staged);
                }
                hash
            }
        };
        self.note_name(name, &wanted, &chosen);
        // An equal file of the user's stays off the list. It may be a clean data file, which is written out
        // to the very same bytes, and must never be deleted as an old result.
        if new_content.is_some() || self.is_listed(&chosen, hash) {
            let entry = Entry { hashes: vec![hash], study: self.owner.name.clone(), origin };
            self.current.insert(chosen.clone(), PreparedFile { entry, new_content });
        }
        Ok((chosen, hash))
    }

    /// Gives the hash of a file that was written from the same value, and has not changed since.
    fn hash_if_up_to_date(&mut self, name: &str, origin: &Origin) -> Option<Digest> {
        let entry = self.list.files.get(name)?;
        let [hash] = entry.hashes[..] else { return None };
        if entry.origin.value == origin.value && self.has_content(name, hash) { Some(hash) } else { None }
    }

    /// Gives the names and hashes of the files that an earlier run of the study wrote for an output.
    pub fn earlier_files(&self, node: &str, port: &str) -> IndexMap<String, Digest> {
        self.list
            .files_of(&self.owner)
            .filter(|(_, entry)| entry.origin.node == node && entry.origin.port == port)
            .filter_map(|(name, entry)| Some((name.clone(), *entry.hashes.first()?)))
            .collect()
    }

    /// Puts the prepared files in place, and deletes those earlier results of the study that are obsolete.
    pub fn commit(&mut self, is_obsolete: impl Fn(&Origin) -> bool) -> Result<()> {
        let mut prepared = std::mem::take(&mut self.current);
        self.list_both_versions(&prepared)?;

        let mut errors = Vec::new();
        for (name, file) in &mut prepared {
            if let Err(error) = self.place(name, file) {
                errors.push(error);
            }
        }

        let obsolete: Vec<String> = self
            .list
            .files_of(&self.owner)
            .filter(|(name, entry)| !prepared.contains_key(*name) && is_obsolete(&entry.origin))
            .map(|(name, _)| name.clone())
            .collect();
        for name in obsolete {
            self.remove(&name);
        }
        self.save()?;
        pozzolan_sdk::Error::all(errors)
    }

    /// Saves the new hashes beside the old ones. Wherever the commit is then cut short, the list covers
    /// whichever version of a file is there.
    fn list_both_versions(&mut self, prepared: &BTreeMap<String, PreparedFile>) -> Result<()> {
        for (name, file) in prepared.iter().filter(|(_, file)| file.new_content.is_some()) {
            let mut hashes = self.list.files.remove(name).map(|old| old.hashes).unwrap_or_default();
            hashes.extend(&file.entry.hashes);
            self.list.files.insert(name.clone(), Entry { hashes, ..file.entry.clone() });
        }
        self.save()
    }

    fn place(&mut self, name: &str, file: &mut PreparedFile) -> Result<()> {
        if let Some(staged) = file.new_content.take() {
            let path = self.path.join(name);
            // The user may have saved over the file while the others were prepared.
            if !self.is_replaceable(name) {
                return Err("it has just been edited").or_cannot("write", &path);
            }
            staged.keep(&path)?;
        }
        self.list.files.insert(name.into(), file.entry.clone());
        Ok(())
    }

    /// Takes a result off the list, and deletes its file if that is unedited.
    fn remove(&mut self, name: &str) {
        // Others may write to the list, so a name that leads out of the folder deletes nothing.
        let is_plain_name = Path::new(name).file_name().is_some_and(|last| last == name);
        if is_plain_name && self.is_replaceable(name) {
            let deleted = fs::remove_file(self.path.join(name));
            if deleted.is_err() && self.on_disk(name) != OnDisk::Nothing {
                // The file stays on the list, so that the next run tries again.
                return;
            }
        }
        self.list.files.remove(name);
    }

    fn save(&mut self) -> Result<()> {
        self.list.format = results_list::FORMAT;
        if self.list != self.saved {
            let json = serde_json::to_vec_pretty(&self.list)?;
            Staged::of_bytes(&self.staging, &json)?.keep(&results_list::path(&self.path))?;
            self.saved = self.list.clone();
        }
        Ok(())
    }

    /// The record of the study's last run that wrote here.
    pub fn last_record(&self) -> Option<RunRecord> {
        RunRecord::last_of(&self.owner, &self.path)
    }

    /// Chooses the name for [`put_sealed`](Self::put_sealed). A file that differs from run to run proves by
    /// its seal that it is unedited, so that the list stays the same for the same results.
    pub fn sealed_name(&mut self, name: &str) -> Result<String> {
        let wanted = self.owner.sealed_name(name);
        let chosen =
            self.choose(&wanted, |folder, name| seal::is_free_or_unedited(&folder.path.join(name)))?;
        self.note_name(name, &wanted, &chosen);
        Ok(chosen)
    }

    pub fn put_sealed(&self, name: &str, text: String) -> Result<PathBuf> {
        let path = self.path.join(name);
        Staged::of_bytes(&self.staging, seal::sealed(text).as_bytes())?.keep(&path)?;
        Ok(path)
    }

    /// Gives what the user must know of the names that the files have got.
    pub fn take_warnings(&mut self) -> Vec<String> {
        let warnings = self.warnings.drain(..).map(|text| Notice { level: Level::Warning, text }).collect();
        let folded = notices::fold(warnings, &Default::default());
        let mut warnings: Vec<String> = folded.into_iter().map(|notice| notice.text).collect();
        if !self.prefixed.is_empty() {
            warnings.push(self.shared_folder_warning());
        }
        warnings
    }

    fn shared_folder_warning(&self) -> String {
        let others = self.list.studies.iter().filter(|owner| **owner != self.owner);
        let mut others = names::list(others.map(|owner| match &owner.pipeline {
            PipelineLocation::Path(name) | PipelineLocation::FileName(name) => name,
            PipelineLocation::Lost => &owner.name,
        }));
        if !others.is_empty() {
            others = format!(" ({others})");
        }
        let mut prefixed = names::list(self.prefixed.iter().take(MOST_NAMED));
        if self.prefixed.len() > MOST_NAMED {
            prefixed += " and so on";
        }
        format!(
            "another study{others} wrote to {} first, so this study's files are called {prefixed}; \
             --out gives it a folder of its own",
            self.path.display(),
        )
    }
}
