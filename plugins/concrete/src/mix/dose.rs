//! How a column of a mix gives an ingredient: as a mass or a volume, and for each unit of what.

use pozzolan_mixes::materials::{Family, Group, Measure, Role, has_word};
use pozzolan_sdk::prelude::*;

/// What a dose is relative to.
#[derive(Clone, Debug, PartialEq)]
pub enum Base {
    /// The concrete's volume, in m3.
    Concrete,
    /// The sum of these ingredients, in kg.
    MassOf(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dose {
    /// Whether the amount is in litres, and not in kg.
    pub is_volume: bool,
    /// Turns the column's numbers into that amount for each unit of the base.
    pub scale: f64,
    pub base: Base,
    /// What was taken from convention, for the sheet to say.
    pub convention: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Dose(Dose),
    /// It is no ingredient, such as a temperature, or it says again what another column does.
    Stands,
    /// It is an ingredient whose amount cannot be known, for this reason.
    Unknown(String),
}

/// What `dosed_on` calls the concrete's volume.
pub const VOLUME: &str = "volume";

/// `sheet` has all the ingredients, and `base` is what the user says that this one is dosed on.
pub fn read(column: &Column, sheet: &Layout, base: Option<Base>) -> Result<Reading> {
    let name = &column.name;
    let role = Role::of(column);
    let measure = column.unit.as_ref().and_then(Measure::of);
    if let (Some(unit), Some(Measure::Share | Measure::VolumePerMass)) = (&column.unit, measure) {
        return relative(column, unit, sheet, base);
    }
    if base.is_some() {
        return Err(Error::new(format!("`{}` is no dose in % or for a mass of binder", column.heading()))
            .help("leave it out of `dosed_on`, or give it such a unit"));
    }
    Ok(match (&column.unit, role) {
        (_, Role::Other | Role::Unclear | Role::Share(None | Some(Family::Water))) => Reading::Stands,
        (None, _) => Reading::Unknown(format!("`{name}` has no unit")),
        (Some(unit), _) if measure == Some(Measure::Mass) => {
            Reading::Unknown(format!("`{name}` is in {unit}, for a batch of unknown volume"))
        }
        (Some(unit), _) => {
            let (unit, convention) = with_fluid_ounces(unit, name);
            let is_volume = Measure::of(&unit) == Some(Measure::VolumePerVolume);
            let scale = scale(&unit, if is_volume { "L/m3" } else { "kg/m3" })?;
            Reading::Dose(Dose { is_volume, scale, base: Base::Concrete, convention })
        }
    })
}

/// A dose in percent, or for a mass of binder.
fn relative(column: &Column, unit: &Unit, sheet: &Layout, base: Option<Base>) -> Result<Reading> {
    let name = &column.name;
    let is_ratio_of_amounts = Role::of(column) == Role::Other || is_given_as_amount(column, sheet);
    if base.is_none() && is_ratio_of_amounts {
        return Ok(Reading::Stands);
    }
    let (unit, ounces) = with_fluid_ounces(unit, name);
    let Some(base) = base.or_else(|| usual_base(column, &unit, sheet)) else {
        return Ok(Reading::Unknown(format!(
            "it is not known what `{name}` is a share of; if that is the cement, write `dosed_on: {{ {name}: cement }}`"
        )));
    };
    let is_for_mass = Measure::of(&unit) == Some(Measure::VolumePerMass);
    let (is_volume, scale, of) = match &base {
        Base::Concrete if is_for_mass => bail!("`{}` is for a mass, not for the volume", column.heading()),
        Base::Concrete => (true, scale(&unit, "L/m3")?, "the concrete's volume".to_string()),
        Base::MassOf(parts) if is_for_mass => (true, scale(&unit, "L/kg")?, parts.join(" + ")),
        Base::MassOf(parts) => (false, scale(&unit, "kg/kg")?, parts.join(" + ")),
    };
    let convention =
        Some(ounces.map_or(format!("dosed on {of}"), |ounces| format!("{ounces}, dosed on {of}")));
    Ok(Reading::Dose(Dose { is_volume, scale, base, convention }))
}

/// Fibres are dosed by the concrete's volume, and admixtures by the binder's mass.
fn usual_base(column: &Column, unit: &Unit, sheet: &Layout) -> Option<Base> {
    let written = unit.to_string();
    let family = Family::of(&column.name);
    let says_of_what = written.contains("bwob") || !written.contains('%');
    if written.contains("vol") || (written == "%" && family == Some(Family::Fibre)) {
        return Some(Base::Concrete);
    }
    let amounts = || sheet.columns.iter().filter(|other| is_mass_per_volume(other));
    let with_role = |test: &dyn Fn(Role) -> bool| {
        let names: Vec<String> =
            amounts().filter(|other| test(Role::of(other))).map(|other| other.name.clone()).collect();
        (!names.is_empty()).then_some(Base::MassOf(names))
    };
    if written.contains("bwoc") {
        return with_role(&|role| role == Role::Material(Some(Family::Cement)));
    }
    if !says_of_what && family != Some(Family::Admixture) {
        return None;
    }
    with_role(&|role| role == Role::Total(Group::Binders))
        .or_else(|| with_role(&|role| matches!(role, Role::Material(Some(family)) if family.is_binder())))
}

pub fn is_mass_per_volume(column: &Column) -> bool {
    column.unit.as_ref().and_then(Measure::of) == Some(Measure::MassPerVolume)
}

/// Whether the sheet also has the ingredient in an amount per volume, as `fly_ash [kg/m3]` beside `ash [%]`.
fn is_given_as_amount(share: &Column, sheet: &Layout) -> bool {
    let first_word =
        |name: &str| name.split(|letter: char| !letter.is_alphabetic()).next().map(str::to_lowercase);
    let family = Family::of(&share.name);
    // A mix may have several admixtures or fibres, and then only the name can tell.
    let is_same = |other: &Column| match family {
        None | Some(Family::Admixture | Family::Fibre | Family::Addition) => {
            first_word(&other.name) == first_word(&share.name)
        }
        Some(_) => Family::of(&other.name) == family,
    };
    sheet.columns.iter().any(|other| other.unit.is_some() && Role::of(other).is_amount() && is_same(other))
}

/// Admixtures are liquids, whose ounces are fluid ones. Fibres, pigments and powders are weighed.
fn with_fluid_ounces(unit: &Unit, name: &str) -> (Unit, Option<String>) {
    let written = unit.to_string();
    let is_dry = has_word(name, "pigment* colo* powder* dry")
        || Family::of(name).is_some_and(|family| !matches!(family, Family::Admixture | Family::Water));
    match written.strip_prefix("oz/") {
        Some(below) if !is_dry => (Unit::named(&format!("fl oz/{below}")), Some("US fluid ounces".into())),
        _ => (unit.clone(), None),
    }
}

fn scale(from: &Unit, to: &str) -> Result<f64> {
    Ok(from.to(&Unit::named(to))?.map_or(1.0, |conversion| conversion.scale))
}
