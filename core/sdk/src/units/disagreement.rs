//! One unit for a column whose files give several, and the record that they did.
//!
//! A bare number in a pipeline means the unit of the column that it meets. A new file in another unit may change
//! that unit, so such a column carries a [`Disagreement`], and a bare number that meets it stops the run.

use serde::{Deserialize, Serialize};

use super::{Unit, symbols, units_setting};
use crate::{Column, ColumnKind, Error, Result};

/// These come before all other units of their kind. The rest follow the order of their symbols.
const PREFERRED: [&str; 4] = ["MPa", "kg/m3", "kN", "%"];

/// What the files of a column say of its unit, where they do not all say the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disagreement {
    /// The column's name in the files.
    column: String,
    /// One file for each unit, the preferred unit first. There are at least two.
    witnesses: Vec<Witness>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Witness {
    unit: Option<Unit>,
    file: String,
}

impl Witness {
    fn sort_key(&self) -> impl Ord + use<> {
        let text = self.unit.as_ref().map(Unit::to_string);
        let preferred = PREFERRED.iter().position(|unit| Some(*unit) == text.as_deref());
        let symbols = self.unit.iter().flat_map(Unit::symbols);
        let ranks: Vec<usize> = symbols.map(|(name, _)| symbols::rank(name)).collect();
        (text.is_none(), preferred.unwrap_or(usize::MAX), ranks.is_empty(), ranks, text, self.file.clone())
    }

    /// Whether a number means the same in both, as it does in MPa and N/mm2.
    fn agrees_with(&self, other: &Self) -> bool {
        // Numbers with no unit beside plain ratios are plain ratios.
        let one = Unit::ONE;
        let conversion = self.unit.as_ref().unwrap_or(&one).to(other.unit.as_ref().unwrap_or(&one));
        matches!(conversion, Ok(None))
    }

    fn statement(&self) -> String {
        match &self.unit {
            Some(unit) if *unit == Unit::ONE => format!("is a plain ratio in {}", self.file),
            Some(unit) => format!("is in {unit} in {}", self.file),
            None => format!("has no unit in {}", self.file),
        }
    }
}

/// The unit in which a column is stacked, given each file's name and the column as that file has it.
///
/// The choice depends only on which units there are. It carries a [`Disagreement`] if a number would not mean the
/// same in all the files.
pub fn common_unit<'a>(
    column: &str,
    found: impl IntoIterator<Item = (&'a str, &'a Column)>,
) -> Result<Option<Unit>> {
    // A file with no values in the column has a say only if no other file gives a unit.
    let (mut voters, empty): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|(_, found)| found.kind != ColumnKind::Empty);
    if voters.iter().all(|(_, found)| found.unit.is_none()) {
        voters.extend(empty.into_iter().filter(|(_, found)| found.unit.is_some()));
    }
    let mut inherited = Vec::new();
    let mut all = Vec::new();
    for (file, found) in voters {
        inherited.extend(found.disagreement());
        all.push(Witness { unit: found.settled().unit, file: file.into() });
    }
    all.sort_by_cached_key(Witness::sort_key);
    let Some(Witness { unit: Some(chosen), file: chosen_file }) = all.first().cloned() else {
        return Ok(None);
    };

    let mut witnesses: Vec<Witness> = Vec::new();
    for witness in all {
        if let Some(unit) = &witness.unit {
            let place = || format!("column `{column}` in {} and {chosen_file}", witness.file);
            unit.to_for_column(&chosen, column).map_err(|error| error.context(place()))?;
        }
        // Numbers with no unit are taken to be in the chosen one, which comes first, so they agree with no other.
        let compared = if witness.unit.is_some() { witnesses.len() } else { 1 };
        let is_known = witnesses[..compared].iter().any(|known| known.agrees_with(&witness));
        if !is_known && !witnesses.iter().any(|known| known.unit == witness.unit) {
            witnesses.push(witness);
        }
    }
    if witnesses.len() == 1 {
        return Ok(Some(chosen.with_disagreement(inherited.first().copied().cloned())));
    }
    let disagreement = Disagreement { column: column.into(), witnesses };
    if let Some(bare) = disagreement.witnesses.iter().find(|witness| witness.unit.is_none())
        && (disagreement.witnesses.len() > 2 || !inherited.is_empty())
    {
        let known = inherited.first().copied().unwrap_or(&disagreement);
        let error =
            Error::new(format!("the unit of `{column}` in {} is unclear: {}", bare.file, known.statement()));
        let setting = units_setting(column, &chosen);
        return Err(
            error.help(format!("give the unit of {} to its `table.read`, as in `{setting}`", bare.file))
        );
    }
    Ok(Some(chosen.with_disagreement(Some(disagreement))))
}

impl Disagreement {
    /// What the files say, as a sentence with no full stop.
    fn statement(&self) -> String {
        let statements: Vec<String> = self.witnesses.iter().map(Witness::statement).collect();
        format!("`{}` {}", self.column, statements.join(", but "))
    }

    /// Whether the same files have the same units in both.
    pub(crate) fn has_units_of(&self, other: &Self) -> bool {
        self.witnesses == other.witnesses
    }

    /// The units that a bare number beside a column in `unit` may have meant. There are none if they cannot be
    /// named: where a file gives no unit, or where the column has become another quantity.
    pub(crate) fn candidates(&self, unit: &Unit) -> Vec<&Unit> {
        let nameable = |unit_in_file: &&Unit| **unit_in_file != Unit::ONE && unit_in_file.converts_to(unit);
        let units = self.witnesses.iter().map(|witness| witness.unit.as_ref().filter(nameable));
        units.collect::<Option<_>>().unwrap_or_default()
    }

    /// The error for `subject`, which is unclear. Each of `rewritten` may be written in its place.
    pub fn error(&self, subject: &str, rewritten: &[String]) -> Error {
        let error = Error::new(format!("{subject} is unclear: {}", self.statement()));
        let mut settings = Vec::new();
        for unit in self.witnesses.iter().filter_map(|witness| witness.unit.as_ref()) {
            settings.push(format!("`{}`", units_setting(&self.column, unit)));
        }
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
