//! Telling the unit in a heading from the name.

use super::Unit;

/// Splits `strength [MPa]` or `strength (MPa)` into name and unit. A bracket that is no unit stays in the name.
pub fn split_heading(heading: &str) -> (String, Option<Unit>) {
    let heading = heading.trim();
    let bracket = |open: char, close: char| {
        let (name, inside) = heading.strip_suffix(close)?.rsplit_once(open)?;
        let name = Some(name.trim_end()).filter(|name| !name.is_empty())?;
        let plain = matches!(inside.trim(), "-" | "–") || (open == '[' && inside.trim() == "1");
        if open == '(' && is_symbol(inside.trim(), name) {
            return None;
        }
        Some((
            name.to_string(),
            if plain {
                None
            } else {
                Some(Unit::parse(if open == '[' && inside == "D" { "d" } else { inside })?)
            },
        ))
    };
    // `CO2 (kg/t) - estimated`. Amid a name, only a compound unit is sure to be one.
    let amid = |(open, close): (char, char)| {
        let (before, rest) = heading.split_once(open).filter(|(before, _)| !before.trim().is_empty())?;
        let (inside, after) = rest.split_once(close).filter(|(inside, _)| inside.contains('/'))?;
        Some((format!("{} {}", before.trim_end(), after.trim_start()), Some(Unit::parse(inside)?)))
    };
    let found = bracket('[', ']')
        .or_else(|| bracket('(', ')'))
        .or_else(|| [('[', ']'), ('(', ')')].into_iter().find_map(amid));
    found.unwrap_or_else(|| (heading.to_string(), None))
}

/// Whether a lone letter in round brackets abbreviates the name, as in `Cement (C)` and `Depth (d)`, and is no unit.
fn is_symbol(letter: &str, name: &str) -> bool {
    const LENGTHS: &str =
        "length span height depth diameter thickness width spacing länge höhe dicke durchmesser";
    const TIMES: &str = "time zeit temp tiempo alter edad idade dauer dura curing period elapsed interval day hour \
 second setting flow funnel vebe";
    let name = name.to_lowercase();
    let words = || name.split(|c: char| !c.is_alphabetic());
    let has = |stems: &str| stems.split(' ').any(|stem| name.contains(stem));
    let ends_in = |known: &str| {
        words().rfind(|word| !word.is_empty()).is_some_and(|last| known.split(' ').any(|word| word == last))
    };
    match letter {
        "C" | "F" | "K" => !has("temp curing ambient oven chamber") && !words().any(|word| word == "t"),
        "W" => !has("power leistung heat"),
        "J" => !has("energ work arbeit tough heat impact"),
        "V" => !has("volt spannung signal output input"),
        "N" => has("number count cycles blows"),
        "m" => ends_in("mass masse weight"),
        "t" => ends_in(LENGTHS) || ends_in("time age zeit"),
        "L" | "l" => ends_in(LENGTHS),
        "d" | "h" | "s" => !has(TIMES) && !words().any(|word| ["t", "age", "âge", "at"].contains(&word)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bracket_that_is_no_unit_stays_in_the_name() {
        assert_eq!(split_heading(" Load (kN) "), ("Load".into(), Unit::parse("kN")));
        assert_eq!(split_heading("CO2 (kg/t) - known"), ("CO2 - known".into(), Unit::parse("kg/t")));
        assert_eq!(split_heading("w/c [-]"), ("w/c".into(), None));
        for heading in
            ["Strength (Mean)", "fc (28-day)", "Mix (M1)", "Cube (1)", "(kN)", "x (A)", "x (N/A)", "a [/]"]
        {
            assert_eq!(split_heading(heading), (heading.into(), None));
        }
    }

    #[test]
    fn a_lone_letter_is_a_unit_only_where_it_suits_the_name() {
        for heading in [
            "Cement (C)",
            "Water (W)",
            "cube (C)",
            "Load (F)",
            "Eff. depth (d)",
            "Span (L)",
            "Deflection (d)",
            "Sand (s)",
            "Blows (N)",
        ] {
            assert_eq!(split_heading(heading), (heading.into(), None));
        }
        for heading in
            ["Temp. (C)", "T1 (K)", "Age (d)", "Water (L)", "Kraft (N)", "Span (m)", "Gravel (g)", "x [C]"]
        {
            assert!(split_heading(heading).1.is_some(), "{heading}");
        }
    }
}
