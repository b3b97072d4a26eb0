//! Chooses the one unit in which a column is stacked, when its files give several.
//!
//! The choice does not depend on the order of the files. Where a number would not mean the same in all of
//! them, the unit carries a [`Disagreement`].

use super::symbols;
use super::unit::{Disagreement, Unit, UnitInFile, units_setting};
use crate::{Column, ColumnKind, Error, Result};

/// These come before all other units of their kind. The rest follow the order of their symbols.
const PREFERRED: [&str; 4] = ["MPa", "kg/m3", "kN", "%"];

/// The least of these belongs to the unit that is chosen. The fields are compared in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Preference {
    has_no_unit: bool,
    position_in_preferred: usize,
    is_plain_ratio: bool,
    ranks_of_symbols: Vec<usize>,
    spelling: Option<String>,
    file: String,
}

impl UnitInFile {
    fn preference(&self) -> Preference {
        let spelling = self.unit.as_ref().map(Unit::to_string);
        let preferred = PREFERRED.iter().position(|unit| Some(*unit) == spelling.as_deref());
        let ranks: Vec<usize> = match &self.unit {
            Some(unit) => unit.symbols().map(|(symbol, _)| symbols::rank(symbol)).collect(),
            None => Vec::new(),
        };
        Preference {
            has_no_unit: self.unit.is_none(),
            position_in_preferred: preferred.unwrap_or(usize::MAX),
            is_plain_ratio: ranks.is_empty(),
            ranks_of_symbols: ranks,
            spelling,
            file: self.file.clone(),
        }
    }

    /// Whether a number means the same in both, as it does in MPa and N/mm2.
    fn agrees_with(&self, other: &Self) -> bool {
        // Numbers with no unit beside plain ratios are plain ratios.
        let one = Unit::ONE;
        let conversion = self.unit.as_ref().unwrap_or(&one).to(other.unit.as_ref().unwrap_or(&one));
        matches!(conversion, Ok(None))
    }
}

/// The unit in which a column is stacked, given each file's name and the column as that file has it.
///
/// The choice depends only on which units there are. It carries a [`Disagreement`] if a number would not mean
/// the same in all the files.
pub fn common_unit<'a>(
    column: &str,
    found: impl IntoIterator<Item = (&'a str, &'a Column)>,
) -> Result<Option<Unit>> {
    choose_unit(column, found.into_iter().collect())
}

#[inline(never)]
fn choose_unit(column: &str, found: Vec<(&str, &Column)>) -> Result<Option<Unit>> {
    let found = files_that_count(found);
    // A column that has been stacked before may bring a disagreement with it.
    let inherited = found.iter().find_map(|(_, column)| column.disagreement());
    let mut files = Vec::new();
    for (file, column) in &found {
        files.push(UnitInFile { unit: column.unit.as_ref().map(Unit::settled), file: file.to_string() });
    }
    files.sort_by_cached_key(UnitInFile::preference);
    let Some(UnitInFile { unit: Some(chosen), file: chosen_file }) = files.first().cloned() else {
        return Ok(None);
    };
    for UnitInFile { unit, file } in &files {
        if let Some(unit) = unit
            && let Err(error) = unit.to_for_column(&chosen, column)
        {
            return Err(error.context(format!("column `{column}` in {file} and {chosen_file}")));
        }
    }

    let files = one_file_for_each_unit(files);
    if files.len() == 1 {
        return Ok(Some(chosen.with_disagreement(inherited.cloned())));
    }
    let disagreement = Disagreement { column: column.into(), files };
    // A file with no unit is taken to be in that of the others, which it cannot be if they have several.
    let others_disagree = disagreement.files.len() > 2 || inherited.is_some();
    if others_disagree && let Some(bare) = disagreement.files.iter().find(|file| file.unit.is_none()) {
        let statement = inherited.unwrap_or(&disagreement).statement();
        let error = Error::new(format!("the unit of `{column}` in {} is unclear: {statement}", bare.file));
        let setting = units_setting(column, &chosen);
        return Err(
            error.help(format!("give the unit of {} to its `table.read`, as in `{setting}`", bare.file))
        );
    }
    Ok(Some(chosen.with_disagreement(Some(disagreement))))
}

/// A file with no values in the column counts only if no other file gives a unit.
fn files_that_count<'a>(found: Vec<(&'a str, &'a Column)>) -> Vec<(&'a str, &'a Column)> {
    let (mut counted, empty): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|(_, column)| column.kind != ColumnKind::Empty);
    if counted.iter().all(|(_, column)| column.unit.is_none()) {
        counted.extend(empty.into_iter().filter(|(_, column)| column.unit.is_some()));
    }
    counted
}

/// The first of the files in which a number means the same. The first of all has the chosen unit.
fn one_file_for_each_unit(files: Vec<UnitInFile>) -> Vec<UnitInFile> {
    let mut distinct: Vec<UnitInFile> = Vec::new();
    for file in files {
        // Numbers with no unit are taken to be in the chosen one, so they can agree with no other.
        let comparable = if file.unit.is_some() { &distinct[..] } else { &distinct[..1] };
        let is_known = comparable.iter().any(|known| known.agrees_with(&file))
            || distinct.iter().any(|known| known.unit == file.unit);
        if !is_known {
            distinct.push(file);
        }
    }
    distinct
}

#[cfg(test)]
mod tests {
    use super::*;

    fn common(units: &[&str]) -> Result<Unit> {
        let column = |unit: &&str| Column::number("x", Unit::from_setting(unit).ok());
        let columns: Vec<Column> = units.iter().map(column).collect();
        Ok(common_unit("x", ["a.csv", "b.csv", "c.csv"].into_iter().zip(&columns))?.unwrap())
    }

    #[test]
    fn the_choice_does_not_depend_on_the_order() {
        for (preferred, other) in [
            ("MPa", "psi"),
            ("d", "h"),
            ("kg/m3", "lb/yd3"),
            ("kN", "T"),
            ("mm", "in"),
            ("%", "1"),
            ("°C", "°F"),
        ] {
            for units in [[preferred, other], [other, preferred]] {
                let unit = common(&units).unwrap();
                assert_eq!(unit.to_string(), preferred);
                assert!(unit.disagreement().is_some());
            }
        }
    }

    #[test]
    fn spellings_of_one_unit_agree() {
        assert!(common(&["N/mm2", "MPa"]).unwrap().disagreement().is_none());
        assert!(common(&["", "mm/mm", "1"]).unwrap().disagreement().is_none());
    }

    #[test]
    fn a_file_with_no_unit_cannot_choose_between_two() {
        assert!(common(&["", "psi"]).unwrap().disagreement().is_some());
        let error = common(&["psi", "", "MPa"]).unwrap_err().to_string();
        assert!(error.contains("in b.csv is unclear") && error.contains("`units: { x: MPa }`"), "{error}");
    }
}
