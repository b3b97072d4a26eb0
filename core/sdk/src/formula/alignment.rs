//! The rules for terms that are added or compared: which unit they are brought to, and which are refused
//! because their meaning is unclear.

use super::term::Term;
use super::term_unit::TermUnit;
use crate::{ColumnKind, Error, Result, Unit};

/// The unit that terms are brought to: the first that is surely known, of a column rather than of a number.
pub(super) fn leading_unit(terms: &[Term]) -> TermUnit {
    let with_units = terms.iter().filter(|term| term.known_unit().is_some());
    let lead =
        with_units.min_by_key(|term| (term.is_amount(), must_yield(term, terms), !term.unit.is_sure()));
    lead.map_or(TermUnit::UNKNOWN, |term| term.unit.clone())
}

/// A ratio's coefficient may have the unit of any other term, so a term with a ratio in it leads only those
/// that convert to its unit.
fn must_yield(term: &Term, terms: &[Term]) -> bool {
    let Some(unit) = term.known_unit() else { return false };
    term.unit.has_ratio_column()
        && terms.iter().filter_map(Term::known_unit).any(|other| !other.converts_to(unit))
}

/// A number with a unit can be converted only to a unit that is surely known.
pub(super) fn refuse_amount_beside_unknown_unit(terms: &[Term], lead: &TermUnit) -> Result<()> {
    let Some(amount) = terms.iter().find(|term| term.is_amount()) else { return Ok(()) };
    let columns: Vec<&Term> =
        terms.iter().filter(|term| !term.is_constant() && term.kind != ColumnKind::Empty).collect();
    if columns.is_empty() || (lead.is_sure() && columns.iter().any(|term| term.unit.is_sure())) {
        return Ok(());
    }
    let unit = amount.known_unit().map(Unit::called).unwrap_or_default();
    Err(Error::new(format!("the other side has no known unit to convert {unit} to"))
        .help("give it one (a column under `units`, a formula as `name [unit]`), or leave this one out")
        .span(amount.span.clone()))
}

/// In `1 - share`, the 1 may be the whole or one per cent.
pub(super) fn refuse_one_beside_a_percentage(terms: &[Term]) -> Result<()> {
    let is_percent = |unit: &Unit| matches!(unit.to(&Unit::named("%")), Ok(None));
    let is_percentage = |term: &Term| term.unit.is_sure() && term.known_unit().is_some_and(is_percent);
    if terms.iter().any(is_percentage) && terms.iter().any(|term| term.bare_number() == Some(1.0)) {
        return Err(Error::new("it is unclear whether this 1 is the whole, or 1 %")
            .help("write `100 % - x`, or `1 - x / 100`"));
    }
    Ok(())
}

/// Beside a column in °F, `+ 5 °C` may add 9 or 41.
pub(super) fn refuse_temperature_on_another_scale(terms: &[Term]) -> Result<()> {
    if terms.iter().any(Term::is_amount)
        && let (Some(left), Some(right)) = (terms[0].known_unit(), terms[1].known_unit())
        && matches!(left.to(right), Ok(Some(conversion)) if conversion.shift != 0.0)
    {
        let message = format!("in a sum of {left} and {right}, the number may be a temperature or a rise");
        return Err(Error::new(message).help("write it in the column's unit"));
    }
    Ok(())
}
