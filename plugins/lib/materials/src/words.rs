//! What the words in a column's name say of it. In each list, a `*` stands for any ending.

use pozzolan_sdk::names;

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
        "admix* superplast* plastici* sp hrwr* mrwr* wra pce vma aea ae reduc* retard* accelerat* entrainer \
         entraining defoam* activator",
    ),
    (Family::Fibre, "fibre* fiber* microfib* macrofib* pva polypropylene polyethylene"),
    (Family::Aggregate, "agg* sand sands gravel* coarse* fine fineagg* stone nca rca nfa rfa"),
    (Family::Slag, "slag* ggbs ggbfs gbfs bfs"),
    (Family::FlyAsh, "fly flyash pfa"),
    (Family::SilicaFume, "silica* microsilica sf"),
    (Family::Addition, "ash metakaolin mk limestone* pozzolan* filler calcined rha zeolite"),
    (Family::Water, "water wasser"),
    (Family::Cement, "cement cements opc ppc cem clinker gypsum zement"),
    (Family::Fibre, "steel"),
];

/// What may be given in a mass per volume, and yet is no material.
const PROPERTIES_BY_MASS: &str = "densit* rohdichte unit co2* eco2* gwp emission* embodied footprint air load loss \
     change gain delta correction adjustment demand bleed*";
const OTHER_PROPERTIES: &str = "age day days time curing temp* humidity rh moisture absorption strength fc fck fcm \
     size dmax class grade type source modulus fineness blaine gravity slump flow cost price energy length \
     diameter width height depth area spacing aspect yield porosity shrinkage strain ph id number index fold";
const RATIOS: &str = "ratio share percent* pct fraction per replac* dose dosage wc wb wcm";

impl Family {
    pub fn of(name: &str) -> Option<Self> {
        FAMILIES.iter().find(|(_, words)| has_word(name, words)).map(|(family, _)| *family)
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
    pub fn of(name: &str) -> Option<Self> {
        let family = Family::of(name);
        let folded = names::fold(name);
        if ["aggregate", "aggregates", "agg"].contains(&folded.as_str()) {
            return Some(Self::Aggregates);
        }
        if family.is_none() {
            if has_word(name, "binder binders cementitious powder powders bindemittel") {
                return Some(Self::Binders);
            }
            if ["scm", "scms"].contains(&folded.as_str()) {
                return Some(Self::Additions);
            }
            if has_word(name, "paste mortar") {
                return Some(Self::Everything);
            }
        }
        has_word(name, "total sum").then(|| family.map_or(Self::Everything, Self::Only))
    }

    /// Whether the material of that name may be one of its parts. One whose name is not known may be.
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

/// Whether a name has one of the `words`, which have spaces between them. `FlyAsh2` has `fly` and `ash`.
pub fn has_word(name: &str, words: &str) -> bool {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if follows_lower_case && letter.is_uppercase() {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|letter: char| !letter.is_alphanumeric()).any(|word| {
        words.split_whitespace().any(|known| match known.strip_suffix('*') {
            Some(start) => word.starts_with(start),
            None => word.trim_end_matches(char::is_numeric) == known,
        })
    })
}

/// Whether it names something like a density or an emission, whose unit may be that of a material.
pub fn is_property_by_mass(name: &str) -> bool {
    let is_entrainer = has_word(name, "air") && Family::of(name) == Some(Family::Admixture);
    let is_whole_name = ["carbon", "volume", "mass", "weight"].contains(&names::fold(name).as_str());
    is_whole_name || (has_word(name, PROPERTIES_BY_MASS) && !is_entrainer)
}

pub fn is_property(name: &str) -> bool {
    is_property_by_mass(name) || has_word(name, OTHER_PROPERTIES)
}

pub fn is_ratio(name: &str) -> bool {
    let before_brackets = name.split(['(', '[']).next().unwrap_or(name);
    let is_water_over_binder = has_word(name, "water") && has_word(name, "cement* binder powder solid* cm");
    before_brackets.contains('/') || name.contains('%') || has_word(name, RATIOS) || is_water_over_binder
}
