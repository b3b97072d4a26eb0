//! This file splits a column's name into words, and knows the usual words for materials and their properties.
//!
//! Each list of words is one text with spaces between its entries. In an entry, a `*` stands for any ending
//! or beginning.

use pozzolan_sdk::names;

/// The kind of a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Cement,
    Slag,
    FlyAsh,
    SilicaFume,
    /// Any other powder that counts as binder, such as metakaolin or ground limestone.
    Addition,
    Water,
    Admixture,
    Fibre,
    Aggregate,
}

/// The first family that has one of a name's words is the name's, so `silica sand` is an aggregate and
/// `water reducer` an admixture.
const FAMILIES: [(Family, &str); 10] = [
    (
        Family::Admixture,
        "admix* superplast* plastici* sp hrwr* mrwr* wra pce vma aea ae reduc* retard* accelerat* \
         entrainer entraining defoam* activator fließmittel fliessmittel aditivo* adjuvant* \
         减水剂* 外加剂*",
    ),
    (Family::Fibre, "fibre* fiber* microfib* macrofib* pva ppf polypropylene polyethylene"),
    (
        Family::Aggregate,
        "agg* sand sands gravel* coarse* fine fineagg* stone kies nca rca nfa rfa splitt arena grava sable \
         gravier* areia brita granite chippings gravillon* granulat* agregado* \
         砂 石 碎石* 石子* *骨料 *集料",
    ),
    (Family::Slag, "slag* ggbs ggbfs gbfs bfs hüttensand* escoria escória laitier 矿粉* 矿渣*"),
    (Family::FlyAsh, "fly flyash pfa flugasche volante volantes 粉煤灰*"),
    (Family::SilicaFume, "silica* microsilica sf silikastaub silice sílica *sílice 硅灰*"),
    (
        Family::Addition,
        "ash metakaolin mk limestone* pozzolan* filler calcined rha zeolite precursor* pofa kalksteinmehl",
    ),
    (Family::Water, "water wasser agua água eau 水 用水量"),
    (
        Family::Cement,
        "cement cements opc ppc cem clinker gypsum zement* ciment cemento cimento portland 水泥*",
    ),
    (Family::Fibre, "steel"),
];

/// These may be given in a mass per volume, and yet are no material.
const PROPERTIES_BY_MASS: &str = "densit* rohdichte eco gwp emission* embodied footprint air load \
     loss change gain saving delta correction adjustment demand bleed*";
const OTHER_PROPERTIES: &str = "age day days time curing temp* humidity rh moisture absorption \
     size dmax class grade type source modulus fineness blaine gravity sg slump flow cost price energy \
     length diameter width height depth area spacing aspect yield porosity shrinkage strain ph id number no \
     index fold molar* concentration efficiency intensity penetration permeability mpa";
const STRENGTHS: &str = "strength* compressive tensile flexural splitting fc fcm fck fcu fct fctm cs ucs \
     *festigkeit resistencia resistência résistance *强度";
const BINDERS: &str = "binder binders cementitious powder powders bindemittel";
/// These materials, and words for their amounts, belong to no one family. `FA` may be a fly ash or a fine
/// aggregate.
const OTHER_MATERIALS: &str =
    "fa ca scm scms lime clay rubber glass plastic caco nano* recycl* replac* dose dosage";
const RATIOS: &str = "ratio share percent* pct fraction per replac* dose dosage";
/// The capital after one of these goes on with a chemical formula.
const ELEMENTS: &str = "na ca mg si al fe ti";
/// Each entry has the words for one kind of aggregate or of fibre.
const KINDS: [&str; 6] =
    ["rca rfa recycl*", "nca nfa natural", "steel", "pva", "polypropylene", "polyethylene"];

impl Family {
    /// Returns the family of a material, if it has a usual name.
    pub fn of(name: &str) -> Option<Self> {
        let by_words = FAMILIES.iter().find(|(_, words)| has_word(name, words)).map(|(family, _)| *family);
        // ASTM C150 names its cements so.
        let is_portland_type =
            words(name).len() > 1 && words(name).iter().all(|word| is_listed(word, "type i ii iii il v"));
        by_words.or(is_portland_type.then_some(Self::Cement))
    }

    pub fn is_binder(self) -> bool {
        matches!(self, Self::Cement | Self::Slag | Self::FlyAsh | Self::SilicaFume | Self::Addition)
    }
}

/// What a total, such as `binder`, adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Binders,
    /// The binders but the cement.
    Additions,
    Aggregates,
    Only(Family),
    Everything,
}

impl Group {
    /// Returns what a column of that name adds up, if the name is that of a total.
    pub fn of(name: &str) -> Option<Self> {
        let family = Family::of(name);
        let folded = names::fold(name);
        if ["aggregate", "aggregates", "agg"].contains(&folded.as_str()) {
            return Some(Self::Aggregates);
        }
        if family.is_none() {
            if has_word(name, BINDERS) {
                return Some(Self::Binders);
            }
            if ["scm", "scms"].contains(&folded.as_str()) {
                return Some(Self::Additions);
            }
            if has_word(name, "paste mortar") {
                return Some(Self::Everything);
            }
        }
        if has_word(name, "total sum") { Some(family.map_or(Self::Everything, Self::Only)) } else { None }
    }

    /// Says whether the material of that name may be one of its parts. One whose name is not known may be.
    pub fn may_hold(self, name: &str) -> bool {
        let Some(family) = Family::of(name) else { return true };
        match self {
            Self::Binders => family.is_binder(),
            Self::Additions => family.is_binder() && family != Family::Cement,
            Self::Aggregates => family == Family::Aggregate,
            // A blended cement is the sum of its clinker and its additions.
            Self::Only(Family::Cement) => family.is_binder(),
            Self::Only(only) => family == only,
            Self::Everything => true,
        }
    }
}

/// Returns a name's words in lower case. `CuringAge`, `curing_age` and `fc28` have two each, and `GGBS` and
/// `NaOH` one.
pub fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_alphanumeric() {
            let starts_word = !previous.is_alphanumeric()
                || previous.is_numeric() != letter.is_numeric()
                || (previous.is_lowercase()
                    && letter.is_uppercase()
                    && !words.last().is_some_and(|word| is_listed(word, ELEMENTS)));
            match words.last_mut() {
                Some(word) if !starts_word => word.extend(letter.to_lowercase()),
                _ => words.push(letter.to_lowercase().collect()),
            }
        }
        previous = letter;
    }
    words
}

/// Says whether a word is in a list that has spaces between its entries.
pub fn is_listed(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|entry| matches_entry(word, entry))
}

fn matches_entry(word: &str, entry: &str) -> bool {
    if let Some(start) = entry.strip_suffix('*') {
        word.starts_with(start)
    } else if let Some(end) = entry.strip_prefix('*') {
        word.ends_with(end)
    } else {
        word == entry
    }
}

/// Says whether one of a name's words [is listed](is_listed).
pub fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_listed(word, list))
}

/// Says whether a name has `CO2` in it. A carbonate, such as `CaCO3`, is something else.
pub fn names_co2(name: &str) -> bool {
    words(name).windows(2).any(|pair| pair[0].ends_with("co") && is_listed(&pair[1], "2 ₂"))
}

/// Says whether a name is that of an alkali which activates a binder.
pub fn names_an_activator(name: &str) -> bool {
    has_word(name, "naoh koh hydroxide silicate waterglass activator*")
        || words(name).concat().contains("na2sio3")
}

pub fn names_a_strength(name: &str) -> bool {
    has_word(name, STRENGTHS)
}

/// Says whether a name mentions a material, as `cement`, `fibre length` and `aggregate source` do.
pub fn mentions_material(name: &str) -> bool {
    Family::of(name).is_some()
        || has_word(name, BINDERS)
        || has_word(name, OTHER_MATERIALS)
        || names_an_activator(name)
}

/// Says whether `part` may be one of the materials that `total` adds up, as far as their kinds go. A total of
/// recycled aggregates has no natural one among its parts.
pub fn is_of_same_kind(total: &str, part: &str) -> bool {
    KINDS.iter().all(|kind| !has_word(total, kind) || has_word(part, kind))
}

/// Says whether it is the short name of a ratio of water to binder, such as `w/c`.
pub fn is_water_ratio(name: &str) -> bool {
    // Without their slash, the Romance languages' ratios could be anything.
    let is_romance = is_listed(name.to_lowercase().trim(), "a/c a/mc a/agl e/c e/l");
    is_romance || is_listed(&words(name).concat(), "wc wb wcm wcr wz wcratio wbratio wcmratio")
}

/// Says whether it names something like a density or an emission, whose unit may be that of a material.
pub fn is_property_by_mass(name: &str) -> bool {
    let is_entrainer = has_word(name, "air") && Family::of(name) == Some(Family::Admixture);
    let is_whole_name = ["carbon", "volume", "mass", "weight"].contains(&names::fold(name).as_str());
    let is_unit_weight = has_word(name, "unit") && has_word(name, "weight wt mass");
    is_whole_name
        || is_unit_weight
        || names_co2(name)
        || (has_word(name, PROPERTIES_BY_MASS) && !is_entrainer)
}

/// Says whether it names a property of a material, of a specimen or of a test, and so is no amount.
pub fn is_property(name: &str) -> bool {
    // Alone, `FM` is a German superplasticizer.
    let is_fineness_modulus = has_word(name, "fm") && words(name).len() > 1;
    is_fineness_modulus
        || is_property_by_mass(name)
        || has_word(name, OTHER_PROPERTIES)
        || names_a_strength(name)
}

/// Says whether it names a ratio or a relative dose.
pub fn is_ratio(name: &str) -> bool {
    // A slash within brackets is part of a unit.
    let before_brackets = name.split(['(', '[']).next().unwrap_or(name);
    let is_water_over_binder = has_word(name, "water") && has_word(name, "cement* binder powder solid* cm");
    // One after a digit parts the sieves of an aggregate, as in `sand 0/4`.
    let has_slash =
        before_brackets.split_once('/').is_some_and(|(before, _)| !before.ends_with(char::is_numeric));
    has_slash || name.contains('%') || has_word(name, RATIOS) || is_water_over_binder || is_water_ratio(name)
}
