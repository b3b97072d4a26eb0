//! From a unit as a lab types it to its symbols and their powers.

use unicode_normalization::UnicodeNormalization;

use super::symbols;

type Terms = Vec<(String, i32)>;

/// Anything longer is prose.
const MOST_BYTES: usize = 60;
/// The longest name of a symbol, such as `% by weight of cement`, has this many words.
const MOST_WORDS: usize = 5;
/// These may stand apart from their unit, as in `kilo newton` and `micro_m`.
const PREFIXES: [&str; 7] = ["giga", "mega", "kilo", "centi", "milli", "micro", "nano"];
/// Words for a square or a cube of a length.
const SHORTHANDS: [(&str, &str, i32); 12] = [
    ("cc", "cm", 3),
    ("ccm", "cm", 3),
    ("cum", "m", 3),
    ("cbm", "m", 3),
    ("cft", "ft", 3),
    ("cuft", "ft", 3),
    ("cuyd", "yd", 3),
    ("sqm", "m", 2),
    ("sqcm", "cm", 2),
    ("sqmm", "mm", 2),
    ("sqin", "in", 2),
    ("sqft", "ft", 2),
];

/// `None` means that the text is no unit.
pub fn terms(text: &str) -> Option<Terms> {
    if text.len() > MOST_BYTES {
        return None;
    }
    let text = plain_signs(text.trim());
    // `MPa, megapascals`.
    if let Some((first, again)) = text.split_once(',') {
        return terms(first).filter(|unit| terms(again).as_ref() == Some(unit));
    }
    // Some names of a symbol have a `/` or a `per` in them: `o/oo`, `per cent`.
    let terms = match symbol(&text, false) {
        Some(written) => vec![(written.to_string(), 1)],
        None => quotient(&without_prose(text)?)?,
    };
    is_credible(&terms).then_some(terms)
}

/// Replaces superscripts, full-width letters and signs such as `㎫` by ordinary characters.
fn plain_signs(text: &str) -> String {
    if text.is_ascii() {
        return text.replace("**", "^");
    }
    let text: String = text.replace(['º', '˚'], "°").nfkc().collect();
    text.replace('−', "-").replace(['∕', '⁄'], "/").replace("**", "^")
}

fn without_prose(mut text: String) -> Option<String> {
    for per in [" per ", " Per ", " PER "] {
        text = text.replace(per, "/");
    }
    // `kg in a m^3 mixture`.
    if let Some((above, below)) = text.split_once(" in a ") {
        text = format!("{above}/{}", below.split(' ').next()?);
    }
    // What a mass is a mass of does not change the unit.
    for gas in ["CO2-eq.", "CO2-eq", "CO2 eq.", "CO2 eq", "CO2eq", "CO2-e", "CO2e", "eCO2", "CO2"] {
        text = text.replace(gas, " ");
    }
    Some(text)
}

fn quotient(text: &str) -> Option<Terms> {
    let mut terms = Terms::new();
    for (i, side) in text.split('/').enumerate() {
        let side = side.trim().trim_start_matches('(').trim_end_matches(')');
        if i == 0 && side == "1" {
            continue;
        }
        let is_below = i > 0;
        for (name, power) in product(side, is_below)? {
            terms.push((name, if is_below { -power } else { power }));
        }
    }
    (!terms.is_empty()).then_some(terms)
}

/// The factors on one side of a `/`.
fn product(text: &str, is_below: bool) -> Option<Terms> {
    let words = words(text)?;
    let mut rest = words.as_slice();
    let mut factors = Terms::new();
    while let Some(first) = rest.first() {
        let power_before = match first.to_lowercase().as_str() {
            "sq" | "square" | "кв" => 2,
            "cu" | "cubic" | "куб" => 3,
            _ => 1,
        };
        if power_before > 1 {
            rest = &rest[1..];
        }
        let follows_a_symbol = is_below || !factors.is_empty();
        let (name, power, used) = leading_factor(rest, follows_a_symbol)?;
        rest = &rest[used..];
        let power_after = match rest.first().map(|word| word.to_lowercase()).as_deref() {
            Some("squared") => 2,
            Some("cubed") => 3,
            _ => 1,
        };
        if power_after > 1 {
            rest = &rest[1..];
        }
        factors.push((name.to_string(), power * power_before * power_after));
    }
    (!factors.is_empty()).then_some(factors)
}

/// A hyphen separates words, as in `kN-m`, unless it is the sign of a power.
fn words(text: &str) -> Option<Vec<&str>> {
    let mut words = Vec::new();
    for piece in text.split([' ', '*', '·', '⋅', '∙', '•', '.', '_']).filter(|piece| !piece.is_empty())
    {
        let mut start = 0;
        for (hyphen, _) in piece.match_indices('-') {
            if !piece[hyphen + 1..].starts_with(|c: char| c.is_ascii_digit()) {
                words.push(&piece[start..hyphen]);
                start = hyphen + 1;
            }
        }
        words.push(&piece[start..]);
    }
    // `wt.-%` has a hyphen that joins nothing.
    if words.len() == 3 && words[1].is_empty() && words[2] == "%" {
        words.remove(1);
    }
    words.iter().all(|word| !word.is_empty()).then_some(words)
}

/// The symbol that the most of these words spell, with its power and the number of words that it takes.
fn leading_factor(words: &[&str], follows_a_symbol: bool) -> Option<(&'static str, i32, usize)> {
    for used in (1..=words.len().min(MOST_WORDS)).rev() {
        let has_prefix = used == 2 && PREFIXES.iter().any(|prefix| prefix.eq_ignore_ascii_case(words[0]));
        let phrase = words[..used].join(if has_prefix { "" } else { " " });
        let Some((name, power)) = split_power(&phrase) else { continue };
        if let Some(written) = symbol(name, follows_a_symbol) {
            return Some((written, power, used));
        }
        let shorthand = SHORTHANDS.iter().find(|(word, ..)| word.eq_ignore_ascii_case(name));
        if let Some(&(_, length, own_power)) = shorthand.filter(|_| power == 1) {
            return Some((length, own_power, used));
        }
    }
    None
}

fn symbol(name: &str, follows_a_symbol: bool) -> Option<&'static str> {
    if !follows_a_symbol {
        // `100 kg` is a unit only in a dose, such as `mL/100 kg`.
        return symbols::spelling(name).filter(|_| !name.starts_with("100"));
    }
    // A lone `M3` is a mix, but in `KG/M3` it can only be the metre. So is `S` the second in `KN/S`.
    let written = symbols::spelling(name).filter(|_| name != "S");
    written.or_else(|| symbols::spelling(&name.to_lowercase()))
}

/// `m^-2` and `m-2` are `m` and -2.
fn split_power(factor: &str) -> Option<(&str, i32)> {
    let name = factor.trim_end_matches(|c: char| c.is_ascii_digit());
    if name.len() == factor.len() {
        return Some((factor, 1));
    }
    let name = name.strip_suffix('-').unwrap_or(name);
    let power: i32 = factor[name.len()..].parse().ok()?;
    // `(M1)` and `(L1)` are labels. Nobody writes a first power.
    (power != 0 && power != 1 && power.abs() <= 9).then_some((name.strip_suffix('^').unwrap_or(name), power))
}

/// Some symbols are meant only in one company, and are a slip or a label anywhere else.
fn is_credible(terms: &Terms) -> bool {
    let has = |wanted: &str| terms.iter().any(|(name, _)| name == wanted);
    let is_per_length =
        terms.iter().any(|(name, power)| ["m", "cm"].contains(&name.as_str()) && *power == -1);
    // Outside a viscosity, `mPa` may well be a slip for `MPa`, which is a thousand million times more.
    let is_slip = has("mPa") && !has("s");
    let is_label = (has("S") || has("dS")) && !is_per_length;
    // `T2` and `T-2` name a test or a specimen.
    let is_test_name = matches!(terms.as_slice(), [(name, power)] if name == "t" && *power != 1);
    !is_slip && !is_label && !is_test_name
}
