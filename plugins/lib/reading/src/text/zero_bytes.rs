//! Tells what the zero bytes in a file mean.
//!
//! A binary file has them all over. A text file has one long run of them where the power failed before its
//! last lines were on the disk, and some exports pad their cells with one or two.

use pozzolan_sdk::{Error, Result, names};

use crate::Account;

/// A text may always have this many runs of them in its start, however short it is.
const TOLERATED_RUNS: usize = 10;
/// A shorter run is padding, and stands for no lost line.
const SHORTEST_LOSS: usize = 8;

/// Whether the start of a file has them as binary data does.
pub fn are_scattered(start: &[u8]) -> bool {
    let runs = start.split(|byte| *byte != 0).filter(|run| !run.is_empty());
    let bytes: usize = runs.clone().map(<[u8]>::len).sum();
    runs.count() > TOLERATED_RUNS && 4 * bytes > start.len()
}

pub fn refuse_nothing_else(start: &[u8]) -> Result<()> {
    if !start.is_empty() && start.iter().all(|byte| *byte == 0) {
        let error = Error::new("it is not text: it starts with nothing but zero bytes");
        return Err(error.help("a power cut or a broken copy leaves such a file, so fetch it again"));
    }
    Ok(())
}

/// Warns of the long runs, where lines have been lost.
pub fn warn_of_runs(text: &str, account: &mut Account) {
    let Some(first_zero) = text.find('\0') else { return };
    let Some(offset) = text[first_zero..].find(&"\0".repeat(SHORTEST_LOSS)) else { return };
    let (before, after) = text.split_at(first_zero + offset);
    let mut runs = after.split(|character| character != '\0').filter(|run| run.len() >= SHORTEST_LOSS);
    let length = runs.next().map_or(0, str::len);
    let others = match runs.count() {
        0 => String::new(),
        count => format!(", and more in {}", names::count(count, "other place")),
    };
    account.warn(format!(
        "{length} zero bytes stand in line {}{others}. What was written there is lost, as after a power cut: \
         check the readings next to them",
        before.matches('\n').count() + 1
    ));
}
