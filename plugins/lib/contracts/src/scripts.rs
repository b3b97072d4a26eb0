//! Figures and printed tables share how a label asks for subscripts and superscripts, as in `f_{c}` and
//! `m^{2}`, and how units are set.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Script {
    Plain,
    Lowered,
    Raised,
}

/// A run is some text in one script.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub script: Script,
    pub text: String,
}

/// Splits a label into runs, none of which is empty. Without its braces, `_` or `^` is an ordinary character.
pub fn runs(label: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    let mut add =
        |script, text: &str| runs.extend((!text.is_empty()).then(|| Run { script, text: text.into() }));
    let mut rest = label;
    while let Some(start) = ["_{", "^{"].iter().filter_map(|opening| rest.find(opening)).min()
        && let Some((inside, after)) = rest[start + 2..].split_once('}')
    {
        add(Script::Plain, &rest[..start]);
        add(if rest[start..].starts_with('_') { Script::Lowered } else { Script::Raised }, inside);
        rest = after;
    }
    add(Script::Plain, rest);
    runs
}

/// Writes a unit as it is set in print, such as `kg/m³` for `kg/m3`.
pub fn unit(unit: &str) -> String {
    let mut printed = String::new();
    let mut follows_letter = false;
    for character in unit.replace("CO2", "CO₂").chars() {
        printed.push(match character {
            '2' if follows_letter => '²',
            '3' if follows_letter => '³',
            other => other,
        });
        follows_letter = character.is_alphabetic();
    }
    printed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_braces_make_a_script() {
        let found = runs("water_binder f_{c,28}^{2} x^{");
        let texts = Vec::from_iter(found.iter().map(|run| (run.script, run.text.as_str())));
        use Script::{Lowered, Plain, Raised};
        assert_eq!(texts, [(Plain, "water_binder f"), (Lowered, "c,28"), (Raised, "2"), (Plain, " x^{")]);
    }
}
