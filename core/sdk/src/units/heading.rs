//! Telling the unit in a heading from the name.

use super::Unit;
use super::abbreviation::abbreviates;

/// Splits `strength [MPa]` or `strength (MPa)` into name and unit. A bracket that is no unit stays in the name.
///
/// `[-]` and `[1]` give [`Unit::ONE`].
pub fn split_heading(heading: &str) -> (String, Option<Unit>) {
    let heading = heading.trim();
    let plain = with_plain_brackets(heading);
    let found = at_the_end(&plain, '[', ']')
        .or_else(|| at_the_end(&plain, '(', ')'))
        .or_else(|| amid(&plain, '[', ']'))
        .or_else(|| amid(&plain, '(', ')'));
    match found {
        Some((name, unit)) => (name, Some(unit)),
        None => (heading.to_string(), None),
    }
}

/// Replaces the full-width brackets of Chinese and Japanese keyboards.
pub fn with_plain_brackets(text: &str) -> String {
    let plain = |c: char| match c {
        '（' => '(',
        '）' => ')',
        '［' | '【' | '〔' => '[',
        '］' | '】' | '〕' => ']',
        other => other,
    };
    text.chars().map(plain).collect()
}

fn at_the_end(heading: &str, open: char, close: char) -> Option<(String, Unit)> {
    let (name, inside) = heading.strip_suffix(close)?.rsplit_once(open)?;
    let name = Some(name.trim_end()).filter(|name| !name.is_empty())?;
    Some((name.to_string(), unit_of(name, inside.trim(), open == '[')?))
}

/// `CO2 (kg/t) - estimated`. Amid a name, only a compound unit is sure to be one.
fn amid(heading: &str, open: char, close: char) -> Option<(String, Unit)> {
    let (before, rest) = heading.split_once(open).filter(|(before, _)| !before.trim().is_empty())?;
    let (inside, after) = rest.split_once(close).filter(|(inside, _)| inside.contains('/'))?;
    let name = format!("{} {}", before.trim_end(), after.trim_start());
    let unit = unit_of(&name, inside.trim(), open == '[')?;
    Some((name, unit))
}

fn unit_of(name: &str, inside: &str, is_square: bool) -> Option<Unit> {
    let is_charge = || ["charge", "rcpt"].iter().any(|stem| name.to_lowercase().contains(stem));
    match inside {
        "-" | "–" => Some(Unit::ONE),
        "1" if is_square => Some(Unit::ONE),
        "D" if is_square => Unit::parse("d"),
        "C" if is_charge() && !name.to_lowercase().contains("temp") => Unit::parse("coulomb"),
        _ => Unit::parse(inside).filter(|unit| !abbreviates(inside, unit, name, is_square)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bracket_that_is_no_unit_stays_in_the_name() {
        assert_eq!(split_heading(" Load (kN) "), ("Load".into(), Unit::parse("kN")));
        assert_eq!(split_heading("CO2 (kg/t) - known"), ("CO2 - known".into(), Unit::parse("kg/t")));
        assert_eq!(split_heading("w/c [-]"), ("w/c".into(), Some(Unit::ONE)));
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

    #[test]
    fn a_bracket_that_abbreviates_the_name_is_no_unit() {
        let headings = "Micro silica (MS)|Microsilica [MS]|Silica fume (MS)|Pond ash (PA)|Polyester fibre (PSF)|\
            Dolomite (DM)|Cementitious materials (CM)|High-range water reducer (HR)|Flow time (FT)|Marble meal (MM)|\
            Tensile strength (ft)|Calcined clay (CC)|Thickness (T)|Limestone (L)|Sand-aggregate ratio (SAR)|\
            Water to cement (W/C)|Slenderness (L/d)|Retained (cum)|Mixing water (MW)|Nano silica (N)";
        for heading in headings.split('|') {
            assert_eq!(split_heading(heading), (heading.into(), None));
        }
    }

    #[test]
    fn a_unit_stays_one_though_its_letters_are_in_the_name() {
        let headings = "Time (ms)=ms|Time (MS)=ms|Mass (g)=g|Duration (d)=d|Days (d)=d|Normal force (N)=N|\
            Voltage (V)=V|Hours (HRS)=h|Minutes (MIN)=min|Maximum (MM)=mm|Peak stress in cube (PSI)=psi|\
            Pressure (PA)=Pa|Slump (CM)=cm|Load (T)=t|Span (ft)=ft|Volume (cum)=m3|Flow (L/h)=L/h|\
            Conductivity (mS/cm)=mS/cm|Charge passed (C)=coulomb|强度（MPa）=MPa|荷重【kN】=kN|Возраст (сут)=d";
        for case in headings.split('|') {
            let (heading, unit) = case.split_once('=').unwrap();
            assert_eq!(
                split_heading(heading).1.map(|unit| unit.to_string()).as_deref(),
                Some(unit),
                "{heading}"
            );
        }
    }
}
