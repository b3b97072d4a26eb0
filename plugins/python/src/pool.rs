//! This file keeps interpreters running between calls, since importing scikit-learn takes longer than most
//! fits.
//!
//! Code can change a package's global settings. So that no result depends on what ran before it, an
//! interpreter is only ever lent to one *owner*: one function of one file, or the code of one fitted model.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pozzolan_sdk::prelude::*;

use crate::installation::Installation;
use crate::interpreter::Interpreter;

/// Interpreters are kept for so many of the latest owners. It was chosen by trial: more hold more memory, and
/// with fewer a study that has many scripts must start Python again and again.
const MOST_OWNERS: usize = 8;

/// These are in the order in which they were given back.
static IDLE: Mutex<Vec<Pooled>> = Mutex::new(Vec::new());

struct Pooled {
    interpreter: Interpreter,
    /// The hash of its owner.
    owner: u64,
}

/// Lends `work` an interpreter that has run no code but the `owner`'s, as that code is now.
pub fn with_interpreter<T>(
    installation: &Installation,
    owner: impl Hash,
    work: impl FnOnce(&mut Interpreter) -> Result<T>,
) -> Result<T> {
    let mut hasher = DefaultHasher::new();
    owner.hash(&mut hasher);
    let owner = hasher.finish();

    let mut interpreter = match take_idle(installation, owner).filter(Interpreter::has_current_modules) {
        Some(interpreter) => interpreter,
        None => Interpreter::start(installation).map_err(|error| {
            Error::new(format!("cannot start {}: {error}", installation.program.display()))
        })?,
    };
    let result = work(&mut interpreter);
    give_back(Pooled { interpreter, owner });
    result
}

fn lock_idle() -> MutexGuard<'static, Vec<Pooled>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes the owner's latest interpreter, after dropping all that have ended or whose packages have changed.
fn take_idle(installation: &Installation, owner: u64) -> Option<Interpreter> {
    let mut idle = lock_idle();
    idle.retain_mut(|pooled| {
        let started_from = pooled.interpreter.installation();
        let is_outdated = started_from.program == installation.program && started_from != installation;
        !is_outdated && pooled.interpreter.is_running()
    });
    let position = idle
        .iter()
        .rposition(|pooled| pooled.owner == owner && pooled.interpreter.installation() == installation)?;
    Some(idle.remove(position).interpreter)
}

fn give_back(returned: Pooled) {
    let mut idle = lock_idle();
    idle.push(returned);
    let mut latest_owners = Vec::new();
    for pooled in idle.iter().rev() {
        if latest_owners.len() < MOST_OWNERS && !latest_owners.contains(&pooled.owner) {
            latest_owners.push(pooled.owner);
        }
    }
    idle.retain(|pooled| latest_owners.contains(&pooled.owner));
}
