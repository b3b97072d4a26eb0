//! Tells whether a bracket that reads as a unit is only the short form of the name before it, as in
//! `Pond ash (PA)`.
//!
//! No rule can be sure of this. It goes by whether the letters come from the name, and whether the name is
//! that of a quantity which the unit measures.

use super::symbols;
use super::unit::Unit;

/// Labs write these in capitals so often that they are a unit unless they are exactly the name's initials.
const OFTEN_IN_CAPITALS: [&str; 7] = ["mm", "kg", "kn", "mpa", "gpa", "kpa", "psi"];
/// An abbreviation has at most this many letters.
const MOST_LETTERS: usize = 4;

// These are parts of the names of columns that hold each quantity, with spaces between them.
const SIZES: &str = "length span height depth diameter thickness width spacing länge höhe dicke durchmesser";
const MOVEMENTS: &str = "size slump flow spread deflect displace extens elong travel stroke opening cmod \
                         slip dist position radius cover penetration settlement";
const TIMES: &str = "time zeit temp tiempo alter edad idade dauer dura curing period elapsed interval day \
                     hour second minute setting flow funnel vebe \
                     время возраст срок 龄期 材齢 时间";
const FORCES: &str = "load force kraft last carga reaction capacity tension thrust нагрузка сила";
const MASSES: &str = "mass weight gewicht quantity amount qty масса";
const STRESSES: &str = "stress strength pressure modulus yield";
const VOLUMES: &str = "vol liquid litre liter quantity qty";

/// A column's name in lower case.
struct Name(String);

impl Name {
    fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split(|character: char| !character.is_alphabetic()).filter(|word| !word.is_empty())
    }

    /// Whether any of these parts, which have spaces between them, stands anywhere in it.
    fn has(&self, stems: &str) -> bool {
        stems.split_whitespace().any(|stem| self.0.contains(stem))
    }

    fn has_word(&self, known: &[&str]) -> bool {
        self.words().any(|word| known.contains(&word))
    }

    /// Whether its last word is one of these, which have spaces between them.
    fn ends_in(&self, known: &str) -> bool {
        self.words().next_back().is_some_and(|last| known.split_whitespace().any(|word| word == last))
    }

    /// Whether it names a quantity that is measured in `unit`.
    fn suits(&self, unit: &Unit) -> bool {
        match unit.measure().dimension {
            symbols::LENGTH => self.has(SIZES) || self.has(MOVEMENTS),
            symbols::AREA => self.has("area section surface"),
            symbols::VOLUME => self.has(VOLUMES),
            symbols::TIME => self.has(TIMES) || self.has_word(&["t", "age", "âge", "at"]),
            symbols::FORCE => self.has(FORCES),
            symbols::MASS => self.has(MASSES) || self.has(FORCES),
            symbols::STRESS => self.has(STRESSES),
            symbols::TEMPERATURE => self.has("temp curing ambient oven chamber") || self.has_word(&["t"]),
            symbols::POWER => self.has("power leistung heat"),
            symbols::ENERGY => self.has("energ work arbeit tough heat impact moment torque"),
            // The other units that a few letters can spell are those of money and of a sensor's signal.
            _ => self.has("cost price volt spannung signal output input"),
        }
    }

    fn has_initials(&self, letters: &str) -> bool {
        self.words().filter_map(|word| word.chars().next()).eq(letters.chars())
    }

    /// Whether it starts with the first of the letters and has the others in order, as `microsilica` has
    /// `ms`.
    fn spells(&self, letters: &str) -> bool {
        let starts_alike = self.0.chars().next() == letters.chars().next();
        let mut rest = self.0.chars();
        starts_alike && letters.chars().all(|letter| rest.any(|character| character == letter))
    }
}

/// Whether `inside`, which reads as `unit`, stands for the name instead.
pub fn abbreviates(inside: &str, unit: &Unit, name: &str, is_in_square_brackets: bool) -> bool {
    let name = Name(name.to_lowercase());
    // Square brackets are how units are written here, so there the right spelling is always a unit.
    if is_in_square_brackets && (symbols::exact_spelling(inside).is_some() || unit.terms.len() > 1) {
        return false;
    }
    // `W/C` reads as watts per degree, and `L/d` as litres a day.
    if let [above, b'/', below] = inside.as_bytes() {
        let is_ratio =
            name.has("ratio slender aspect") || matches!(inside, "W/C" | "W/F" | "F/C" | "C/W" | "C/F");
        // `m/m` is a true unit, as that of a strain is.
        return is_ratio && above != below;
    }
    if !inside.chars().all(|letter| letter.is_ascii_alphabetic()) || inside.len() > MOST_LETTERS {
        return false;
    }
    if inside.len() == 1 { is_symbol(inside, unit, &name) } else { is_short_form(inside, unit, &name) }
}

/// Whether a lone letter is the symbol of the quantity, as in `Cement (C)` and `Depth (d)`.
fn is_symbol(letter: &str, unit: &Unit, name: &Name) -> bool {
    let is_initial = name.spells(&letter.to_lowercase());
    match letter {
        "C" | "F" | "K" | "W" | "J" | "V" | "T" | "d" | "h" | "s" => !name.suits(unit),
        // A name of one or two letters, as in `N1 (N)`, is itself a symbol, and so is not what `N` is short
        // for.
        "N" => name.has("number count cycles blows") || (is_initial && !name.suits(unit) && name.0.len() > 2),
        "m" => name.ends_in("mass masse weight"),
        "t" => name.ends_in(SIZES) || name.ends_in("time age zeit temperature"),
        "L" | "l" => name.ends_in(SIZES) || (is_initial && !name.suits(unit)),
        _ => false,
    }
}

/// Whether several letters are short for the name, as in `Micro silica (MS)`.
fn is_short_form(letters: &str, unit: &Unit, name: &Name) -> bool {
    let lower = letters.to_lowercase();
    let is_common = OFTEN_IN_CAPITALS.contains(&lower.as_str());
    let is_in_capitals = letters.chars().all(|letter| letter.is_ascii_uppercase());
    if is_in_capitals && name.has_initials(&lower) {
        return true;
    }
    if is_common || name.suits(unit) {
        return false;
    }
    match letters {
        // These are the usual symbols of a tensile strength, a flange's thickness and magnesium.
        "ft" | "Ft" if name.has(STRESSES) => true,
        "tf" if name.has(SIZES) => true,
        "Mg" if name.has("magnes") => true,
        // These spell a cubic metre, a cubic centimetre, a tonne and an ampere. But after a name that does
        // not suit that unit, they more likely mean cumulative, calcined clay, amplitude or the like.
        "cum" | "Cum" | "CUM" | "CC" | "MT" | "Amp" | "amp" => true,
        // A time makes the column an age, which is too much to conclude from `Silica fume (MS)`.
        "MS" | "HR" | "WK" => true,
        _ if is_in_capitals => name.spells(&lower),
        _ => name.has_initials(&lower),
    }
}
