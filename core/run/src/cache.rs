//! This is one study's use of a cache: its lock on the store, and what the store remembers of it.
//!
//! Other runs of the same study, and `gc`, may use the cache at the same time.

use std::fs::File;
use std::time::SystemTime;

use pozzolan_pipeline::Checked;
use pozzolan_sdk::Result;
use pozzolan_store::{Fingerprints, Section, Store};

use crate::memory::{LastOutputs, StudyMemory};
use crate::paths::StudyPaths;
use crate::schedule::Computed;

pub(crate) struct StudyCache {
    pub store: Store,
    pub memory: StudyMemory,
    paths: StudyPaths,
    /// This holds `gc` off, and tells other runs that the files being staged are not left over from a crash.
    lock: Option<File>,
}

impl StudyCache {
    pub fn new(paths: &StudyPaths) -> Self {
        Self {
            store: Store::at(&paths.cache),
            memory: StudyMemory::default(),
            paths: paths.clone(),
            lock: None,
        }
    }

    /// Makes the store ready for a run, and reads what it remembers of the study.
    pub fn enter(&mut self) -> Result<()> {
        // Any earlier lock is held until the new one is, since tasks may still be staging files.
        self.lock = Some(self.store.enter()?);
        self.read_memory();
        Ok(())
    }

    /// Lets `gc` in.
    pub fn leave(&mut self) {
        self.lock = None;
    }

    pub fn read_memory(&mut self) {
        self.memory = StudyMemory::read(&self.store, &self.paths);
    }

    pub fn write_memory(&self) -> Result<()> {
        self.store.put(Section::Studies, self.paths.id(), &self.memory)
    }

    pub fn last_outputs(&self) -> Option<&LastOutputs> {
        self.memory.last_outputs(&self.paths)
    }

    /// Adds a run that `started` then to the memory, which is not written yet.
    pub fn remember(&mut self, checked: &Checked, computed: &Computed, started: SystemTime) {
        // Another run may have ended meanwhile.
        if self.store.was_written_after(Section::Studies, self.paths.id(), started) {
            self.read_memory();
        }
        // Tasks that were in use until now are the first that `gc` should spare.
        for key in self.memory.update(checked, computed, &self.paths) {
            self.store.touch_task(key);
        }
    }

    pub fn read_fingerprints(&self) -> Fingerprints {
        self.store.get(Section::Fingerprints, self.paths.id()).unwrap_or_default()
    }

    pub fn write_fingerprints(&self, fingerprints: &mut Fingerprints) {
        if fingerprints.prepare_to_save() {
            // They only save time, so it is no error if they cannot be kept.
            self.store.put(Section::Fingerprints, self.paths.id(), fingerprints).ok();
        }
    }
}
