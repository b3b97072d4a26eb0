//! The results folder. A study replaces or deletes only the files that it wrote itself, and only unedited.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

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
    staging: PathBuf,
    pub snapshot: &'a mut Snapshot,
    /// The study that writes.
    owner: Owner,
    list: List,
    /// The list as its file has it.
    saved: List,
    /// The names of other studies' files, in lower case, since many file systems ignore case.
    taken: HashSet<String>,
    /// The files of this run, with their new content where they have any.
    current: BTreeMap<String, (Entry, Option<Staged>)>,
    /// The files that have the study's name before their own.
    prefixed: Vec<String>,
    pub warnings: Vec<String>,
    _lock: File,
}

impl<'a> Folder<'a> {
    pub fn open(claimant: &Claimant, snapshot: &'a mut Snapshot) -> Result<Self> {
        let path = claimant.results.clone();
        let hidden = path.join(results_list::HIDDEN_FOLDER);
        let staging = hidden.join("staging");
        fs::create_dir_all(&staging).or_cannot("create", &path)?;
        let lock = disk::lock_file(&hidden.join("lock"))?;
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

    /// The hash of a file. `Err` stands for something that is there but is no plain file, or cannot be read.
    fn hash(&mut self, name: &str) -> Result<Option<Digest>, ()> {
        let path = self.path.join(name);
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Ok(metadata) if metadata.is_file() => {
                self.snapshot.fingerprints.of(&path).map(|known| Some(known.digest)).map_err(drop)
            }
            _ => Err(()),
        }
    }

    /// Whether no other study has a name, and no other result of this run. That holds even where the file has
    /// been deleted, since a report still links to it.
    fn is_unclaimed(&self, name: &str) -> bool {
        !self.taken.contains(&name.to_lowercase()) && !self.current.contains_key(name)
    }

    fn is_replaceable(&mut self, name: &str) -> bool {
        match self.hash(name) {
            _ if !self.is_unclaimed(name) => false,
            Ok(None) => true,
            Ok(Some(hash)) => {
                // Writing to one of the study's own inputs would also make `watch` run for ever.
                let is_input = self.snapshot.contains(&self.path.join(name));
                !is_input && self.list.files.get(name).is_some_and(|entry| entry.hashes.contains(&hash))
            }
            Err(()) => false,
        }
    }

    /// `name`, or else the study's name before it. A result that once had to give way keeps that longer name,
    /// so that a file which scripts know as one study's does not become another's.
    fn name_among_studies(&self, name: &str, origin: &Origin) -> String {
        let prefixed = self.owner.prefixed(name);
        let has_given_way = self
            .list
            .files
            .get(&prefixed)
            .is_some_and(|entry| entry.study == self.owner.name && entry.origin.node == origin.node);
        if has_given_way || self.taken.contains(&name.to_lowercase()) { prefixed } else { name.into() }
    }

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
                // A file of the user's with exactly this content will do.
                chosen = self.choose(&wanted, |folder, name| {
                    let is_equal = folder.is_unclaimed(name) && folder.hash(name) == Ok(Some(staged.digest));
                    is_equal || folder.is_replaceable(name)
                })?;
                (staged.digest, Some(staged).filter(|staged| self.hash(&chosen) != Ok(Some(staged.digest))))
            }
        };
        self.note_name(name, &wanted, &chosen);
        // It does not become ours by that: a clean data file is written out to the very same bytes.
        let is_listed = self.list.files.get(&chosen).is_some_and(|entry| entry.hashes.contains(&digest));
        if staged.is_some() || is_listed {
            let entry = Entry { hashes: vec![digest], study: self.owner.name.clone(), origin };
            self.current.insert(chosen.clone(), (entry, staged));
        }
        Ok((chosen, digest))
    }

    /// The files that an earlier run of the study wrote for an output.
    pub fn earlier(&self, node: &str, port: &str) -> Vec<(String, Digest)> {
        self.list
            .files_of(&self.owner)
            .filter(|(_, entry)| entry.origin.node == node && entry.origin.port == port)
            .filter_map(|(name, entry)| Some((name.clone(), *entry.hashes.first()?)))
            .collect()
    }

    /// Puts the prepared files in place, and deletes those earlier results of the study that are `obsolete`.
    pub fn commit(&mut self, obsolete: impl Fn(&Origin) -> bool) -> Result<()> {
        let mut current = std::mem::take(&mut self.current);
        // Whenever this is cut short, the list must cover whichever version of a file is there.
        for (name, (entry, _)) in current.iter().filter(|(_, (_, staged))| staged.is_some()) {
            let mut hashes = self.list.files.remove(name).map(|old| old.hashes).unwrap_or_default();
            hashes.extend(&entry.hashes);
            self.list.files.insert(name.clone(), Entry { hashes, ..entry.clone() });
        }
        self.save()?;

        let mut errors = Vec::new();
        for (name, (entry, staged)) in &mut current {
            // The user may have saved over the file while the others were prepared.
            let placed = match staged.take() {
                Some(staged) if self.is_replaceable(name) => staged.keep(&self.path.join(name)),
                Some(_) => Err("it has just been edited").or_cannot("write", &self.path.join(name)),
                None => Ok(()),
            };
            match placed {
                Ok(()) => _ = self.list.files.insert(name.clone(), entry.clone()),
                Err(error) => errors.push(error),
            }
        }

        let gone: Vec<String> = self
            .list
            .files_of(&self.owner)
            .filter(|(name, entry)| !current.contains_key(*name) && obsolete(&entry.origin))
            .map(|(name, _)| name.clone())
            .collect();
        for name in gone {
            let is_plain_name = Path::new(&name).file_name().is_some_and(|last| *last == *name);
            if !(is_plain_name && self.is_replaceable(&name))
                || fs::remove_file(self.path.join(&name)).is_ok()
                || self.hash(&name) == Ok(None)
            {
                self.list.files.remove(&name);
            }
        }
        self.save()?;
        pozzolan_sdk::Error::all(errors)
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

    /// The name that [`put_sealed`](Self::put_sealed) may use for a file that differs from run to run. Such a file
    /// proves by its own seal that it is unedited, so that the list stays the same for the same results.
    pub fn sealed_name(&mut self, name: &str) -> Result<String> {
        let wanted = self.owner.sealed_name(name);
        let chosen =
            self.choose(&wanted, |folder, name| seal::is_free_or_unedited(&folder.path.join(name)))?;
        self.note_name(name, &wanted, &chosen);
        Ok(chosen)
    }

    pub fn put_sealed(&self, name: &str, text: String) -> Result<PathBuf> {
        let path = self.path.join(name);
        Staged::of_bytes(&self.staging, seal::sealed(text).as_bytes())?.keep(&path).map(|()| path)
    }

    /// What the user must know of the names that the files have got.
    pub fn take_warnings(&mut self) -> Vec<String> {
        let warnings = self.warnings.drain(..).map(|text| Notice { level: Level::Warning, text }).collect();
        let folded = notices::fold(warnings, &Default::default());
        let mut warnings: Vec<String> = folded.into_iter().map(|notice| notice.text).collect();
        if self.prefixed.is_empty() {
            return warnings;
        }
        let others = self.list.studies.iter().filter(|owner| **owner != self.owner);
        let others = names::list(others.map(|owner| match &owner.pipeline {
            PipelineLocation::Path(name) | PipelineLocation::FileName(name) => name,
            PipelineLocation::Lost => &owner.name,
        }));
        let others = if others.is_empty() { others } else { format!(" ({others})") };
        let mut prefixed = names::list(self.prefixed.iter().take(MOST_NAMED));
        if self.prefixed.len() > MOST_NAMED {
            prefixed += " and so on";
        }
        warnings.push(format!(
            "another study{others} wrote to {} first, so this study's files are called {prefixed}; \
             --out gives it a folder of its own",
            self.path.display(),
        ));
        warnings
    }
}
