//! This file tells from a column's name and unit what it is: a material, a strength, another test result, or
//! the age at testing.
//!
//! Labs' sheets say this in no other way. The lists of words are read by [`has_word`], and in them a `*`
//! stands for any ending or beginning.

use pozzolan_sdk::{Column, ColumnKind, Unit};

use crate::materials::{
    Family, Group, Role, has_word, is_listed, is_water_ratio, mentions_material, names_a_strength, words,
};
use crate::mix_columns::is_age;

/// These are given as a mass, and yet are no material.
const WEIGHED: &str = "mass weight force peak carbon chloride";

/// These are measured on a mix, besides its strength.
const RESULTS: &str = "slump flow spread modulus upv pulse rebound shrinkage creep permeability rcpt \
     resistivity porosity sorptivity toughness bleeding setting grade crack vebe vee affaissement \
     revenimiento asentamiento abatimento ausbreitma* setzma* 坍落度* 扩展度*";

/// A name with one of these is that of something computed from a quantity. That may be negative where the
/// quantity is not.
const FUNCTIONS: &str = "ln log logarithm sqrt root squared inverse reciprocal exp normalized normalised \
     norm scaled standardized standardised ratio relative per efficiency intensity change difference diff \
     delta gain loss error margin";

const BATCHES: &str = "mix mixture recipe batch pour delivery mischung charge";
/// A time with one of these in its name is no age at testing.
const OTHER_TIMES: &str = "mixing setting vibration heating steam delay funnel flow vebe loading \
     expos* immers* soak* nacl sulfate sulphate acid";

/// Says whether a column's unit converts to one of these.
pub fn is_in(column: &Column, units: &[&str]) -> bool {
    let Some(unit) = &column.unit else { return false };
    units.iter().any(|other| unit.converts_to(&Unit::named(other)))
}

/// Says whether a column is the amount or the share of one of a mix's materials.
pub fn is_material(column: &Column) -> bool {
    let name = &column.name;
    match Role::of(column) {
        Role::Material(Some(_)) | Role::Share(Some(_)) => true,
        Role::Material(None) | Role::Total(Group::Everything) => {
            column.unit.is_some() && (mentions_material(name) || !has_word(name, WEIGHED))
        }
        Role::Total(_) => true,
        Role::Share(None) | Role::Unclear => mentions_material(name) || is_water_ratio(name),
        Role::Other => false,
    }
}

/// Says whether a column is the amount of cement, water or an aggregate, which vary far less than a dose
/// does.
pub fn is_bulk_material(column: &Column) -> bool {
    matches!(
        Role::of(column),
        Role::Material(Some(Family::Cement | Family::Water | Family::Aggregate))
            | Role::Total(
                Group::Binders | Group::Aggregates | Group::Only(Family::Water | Family::Aggregate)
            )
    )
}

/// Says whether a column is the amount of cement, or of a powder that replaces some of it.
pub fn is_binder(column: &Column) -> bool {
    matches!(Role::of(column), Role::Material(Some(family)) if family.is_binder())
}

/// Says whether these columns describe a mix of concrete or mortar.
pub fn describes_mix(columns: &[Column]) -> bool {
    let materials: Vec<&Column> = columns.iter().filter(|column| is_material(column)).collect();
    let has_water_ratio = materials.iter().any(|material| is_water_ratio(&material.name));
    has_water_ratio || (materials.len() >= 2 && materials.into_iter().any(is_typical_of_mixes))
}

/// Says whether a material is a sign of a table of mixes. Fibres, steel and admixtures are not, since a table
/// of beams lists them as often.
fn is_typical_of_mixes(material: &Column) -> bool {
    let family = Family::of(&material.name);
    family.is_some_and(|family| !matches!(family, Family::Fibre | Family::Admixture))
        || is_bulk_material(material)
        || is_in(material, &["kg/m3"])
}

/// Says whether a table is one of mixes: by its materials, or by one of those and what is predicted.
pub fn is_of_mixes(columns: &[Column], targets: &[Column]) -> bool {
    describes_mix(columns) || (columns.iter().any(is_material) && targets.iter().any(is_mix_result))
}

/// Says whether a column is a material's share in percent, by its unit or its name.
pub fn is_percentage_of_material(column: &Column) -> bool {
    let is_percentage = column.heading().contains('%') || has_word(&column.name, "pct percent*");
    is_percentage && is_material(column)
}

/// Says whether a name says that its column is computed from another quantity, as `ln(moment)` and
/// `fc/cement` do.
pub fn names_a_function(name: &str) -> bool {
    has_word(name, FUNCTIONS) || name.contains(['/', '^', '*', '√'])
}

/// Says whether a column is a strength itself, and not a function of one.
pub fn is_strength(column: &Column) -> bool {
    let name = &column.name;
    let is_stress = is_in(column, &["MPa"]) && !has_word(name, "stress pressure");
    column.kind == ColumnKind::Number && (is_stress || names_a_strength(name)) && !has_word(name, FUNCTIONS)
}

/// Says whether a column is something that is measured on a mix. The strength of a fibre or a cement is not.
pub fn is_mix_result(column: &Column) -> bool {
    let name = &column.name;
    let is_result =
        names_a_strength(name) || has_word(name, RESULTS) || words(name) == ["compaction", "factor"];
    // `cemen_strength_class` is a cement's too, however it is misspelt.
    let is_of_a_constituent = mentions_material(name) || has_word(name, "cem* bar bars rebar* frp parent");
    is_result && !is_of_a_constituent && !has_word(name, "fineness")
}

/// Says whether a column names each row's mix or batch, as `Mix ID` does.
pub fn names_a_batch(column: &Column) -> bool {
    let words = words(&column.name);
    column.shown_unit().is_none()
        && has_word(&column.name, BATCHES)
        && words
            .iter()
            .all(|word| is_listed(word, BATCHES) || is_listed(word, "id no nr number name code label"))
}

/// Returns the column that gives the age at which a specimen was tested, if there is one.
pub fn test_age(columns: &[Column]) -> Option<&Column> {
    let times: Vec<&Column> = columns.iter().filter(|column| may_be_test_age(column)).collect();
    if let [only] = times[..] {
        return Some(only);
    }
    // Of several times, such as those of two kinds of curing, only one that is called so is the age.
    times.into_iter().find(|column| has_word(&column.name, "age"))
}

fn may_be_test_age(column: &Column) -> bool {
    let name = &column.name;
    // A name such as `28 days` heads the results at that age.
    let has_digit = name.contains(|letter: char| letter.is_ascii_digit());
    column.kind == ColumnKind::Number
        && is_age(column)
        && !has_word(name, OTHER_TIMES)
        && !has_word(name, FUNCTIONS)
        && !is_mix_result(column)
        && !has_digit
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::units::split_heading;

    use super::*;

    fn column(heading: &str) -> Column {
        let (name, unit) = split_heading(heading);
        Column::number(name, unit)
    }

    #[track_caller]
    fn assert_tells_apart(test: fn(&Column) -> bool, passing: &[&str], failing: &[&str]) {
        for heading in passing {
            assert!(test(&column(heading)), "{heading}");
        }
        for heading in failing {
            assert!(!test(&column(heading)), "{heading}");
        }
    }

    #[test]
    fn a_material_is_known_by_its_name_or_its_unit() {
        assert_tells_apart(
            is_material,
            &["Cement", "FlyAsh", "coarseagg", "w/c", "SP [%]", "Hüttensand [kg/m3]", "Water [L/m3]"],
            &[
                "displacement",
                "density [kg/m3]",
                "CO2 [kg]",
                "water absorption [%]",
                "fc/cement",
                "steel [MPa]",
            ],
        );
    }

    #[test]
    fn the_properties_of_a_constituent_are_no_results_of_the_mix() {
        assert_tells_apart(
            is_mix_result,
            &["Slump [mm]", "tensile [MPa]", "fc7", "UPV"],
            &["Fiber Tensile Strength [MPa]", "cement grade", "fineness modulus", "temperature"],
        );
    }

    #[test]
    fn the_age_is_told_from_other_times() {
        let age = |headings: &[&str]| {
            let columns: Vec<Column> = headings.iter().map(|heading| column(heading)).collect();
            test_age(&columns).map(|column| column.name.clone())
        };
        assert_eq!(age(&["mixing time [min]", "log_age", "t [d]"]).as_deref(), Some("t"));
        assert_eq!(age(&["water curing [d]", "air curing [d]", "Age"]).as_deref(), Some("Age"));
        assert_eq!(age(&["water curing [d]", "air curing [d]"]), None);
    }
}
