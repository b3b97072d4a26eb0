//! What follows when the files of a column disagree on its unit.
//!
//! A bare number in a pipeline means the unit of the column that it meets. A new file in another unit may
//! change that unit, so such a column carries a [`Disagreement`], and a bare number that meets it stops the
//! run. The error names the files, and gives a line that settles the matter.

use super::unit::{Disagreement, Unit, UnitInFile, units_setting};
use crate::Error;

impl UnitInFile {
    /// The end of a sentence about a column: `is in MPa in ours.csv`.
    fn statement(&self) -> String {
        match &self.unit {
            Some(unit) if *unit == Unit::ONE => format!("is a plain ratio in {}", self.file),
            Some(unit) => format!("is in {unit} in {}", self.file),
            None => format!("has no unit in {}", self.file),
        }
    }
}

impl Disagreement {
    /// What the files say, as a sentence with no full stop.
    pub(super) fn statement(&self) -> String {
        let statements: Vec<String> = self.files.iter().map(UnitInFile::statement).collect();
        format!("`{}` {}", self.column, statements.join(", but "))
    }

    /// Whether the same files have the same units in both.
    pub(crate) fn has_units_of(&self, other: &Self) -> bool {
        self.files == other.files
    }

    /// The units that a bare number beside a column in `unit` may have meant.
    ///
    /// There are none if they cannot all be named: where a file gives no unit, or where the column has become
    /// another quantity.
    pub(crate) fn candidates(&self, unit: &Unit) -> Vec<&Unit> {
        let mut candidates = Vec::new();
        for file in &self.files {
            match &file.unit {
                Some(candidate) if *candidate != Unit::ONE && candidate.converts_to(unit) => {
                    candidates.push(candidate);
                }
                _ => return Vec::new(),
            }
        }
        candidates
    }

    /// The error for `subject`, which is unclear. Each of `rewritten` may be written in its place.
    pub fn error(&self, subject: &str, rewritten: &[String]) -> Error {
        let error = Error::new(format!("{subject} is unclear: {}", self.statement()));
        let units = self.files.iter().filter_map(|file| file.unit.as_ref());
        let settings: Vec<String> =
            units.map(|unit| format!("`{}`", units_setting(&self.column, unit))).collect();
        if rewritten.is_empty() {
            let settings = settings.join(" or ");
            return error
                .help(format!("give `table.read` the unit that the pipeline means, as in {settings}"));
        }
        let rewritten: Vec<String> = rewritten.iter().map(|text| format!("`{text}`")).collect();
        let setting = settings.first().cloned().unwrap_or_default();
        error.help(format!("write {}; or give `table.read` the setting {setting}", rewritten.join(" or ")))
    }
}
