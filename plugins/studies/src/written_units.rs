//! People write a unit after a name in many ways, as in `Cement, kg/m3` and `strength_MPa`. The reader takes
//! only one in brackets at the end, since it cannot know what the name means. This file finds the others.

use pozzolan_sdk::{Column, Unit};

/// No name of a column ends in one of these unless it is meant as its unit. Any unit with a slash is sure
/// too.
const SURE_UNITS: [&str; 12] =
    ["mpa", "psi", "ksi", "gpa", "kn", "mm", "kg", "%", "days", "°c", "kgm3", "cm"];
const SEPARATORS: [char; 5] = [' ', ',', '_', '-', ':'];

/// Splits a name into the rest and the unit that is written in it, if there is one.
pub fn split(name: &str) -> Option<(String, Unit)> {
    at_the_end(name).or_else(|| in_brackets(name))
}

/// Returns the columns with the units that are written in their names.
pub fn apply(columns: &[Column]) -> Vec<Column> {
    let with_unit = |column: &Column| match split(&column.name) {
        Some((name, unit)) if column.unit.is_none() => Column { name, unit: Some(unit), ..column.clone() },
        _ => column.clone(),
    };
    columns.iter().map(with_unit).collect()
}

fn at_the_end(name: &str) -> Option<(String, Unit)> {
    let cuts = name.match_indices(SEPARATORS).map(|(position, _)| position);
    cuts.chain(name.strip_suffix('%').map(str::len)).find_map(|position| {
        let (rest, written) = name.split_at(position);
        let rest = rest.trim_end_matches(SEPARATORS).trim_end_matches(" /").trim_end_matches(" in");
        let unit = sure_unit(written.trim_start_matches(SEPARATORS))?;
        // `28 days` and `gravel 20 mm` are names.
        let follows_number = rest.ends_with(|last: char| last.is_ascii_digit())
            && (unit.is_time() || unit.converts_to(&Unit::named("mm")) || unit.converts_to(&Unit::ONE));
        // In `SSA_m2_kg`, it is only the end of a unit.
        let follows_unit = ["_m2", "_m3", "_cm2", "_per"].iter().any(|start| rest.ends_with(start));
        if rest.is_empty() || follows_number || follows_unit { None } else { Some((rest.into(), unit)) }
    })
}

fn in_brackets(name: &str) -> Option<(String, Unit)> {
    let (before, rest) = name.split_once(['(', '['])?;
    let (inside, after) = rest.split_once([')', ']'])?;
    let rest = format!("{} {}", before.trim(), after.trim()).trim().to_string();
    Some((rest, sure_unit(inside)?)).filter(|(rest, _)| !rest.is_empty())
}

fn sure_unit(written: &str) -> Option<Unit> {
    let folded = written.to_lowercase();
    if ["kgm3", "kg_m3"].contains(&folded.as_str()) {
        return Unit::parse("kg/m3");
    }
    // `w/c` and `s/a` are ratios, though each letter is a unit too.
    let is_compound = written.split_once('/').is_some_and(|(above, below)| above.len() + below.len() > 3);
    let is_of_a_mix =
        ["kg", "lb", "l", "n", "kn", "g", "ml"].iter().any(|mass| folded.starts_with(&format!("{mass}/")));
    if SURE_UNITS.contains(&folded.as_str()) || (is_compound && is_of_a_mix) {
        Unit::parse(written)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sure_unit_is_taken_from_a_name() {
        let heading = |name| split(name).map(|(rest, unit)| format!("{rest} [{unit}]"));
        for (name, expected) in [
            ("Cement, kg/m3", "Cement [kg/m3]"),
            ("Fly ash in kg/m³", "Fly ash [kg/m3]"),
            ("fc_28_MPa", "fc_28 [MPa]"),
            ("Slag%", "Slag [%]"),
            ("Strength (MPa) at 28 days", "Strength at 28 days [MPa]"),
        ] {
            assert_eq!(heading(name).as_deref(), Some(expected));
        }
        for name in ["28 days", "gravel 20 mm", "ratio w/c", "ratio w/cm", "Depth d", "mm", "SSA_m2_kg"] {
            assert_eq!(heading(name), None);
        }
    }
}
