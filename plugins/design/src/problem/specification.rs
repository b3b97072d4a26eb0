//! An engineer asks for a strength class and some exposure classes. This file turns those into constraints.
//!
//! The limits of exposure are the values that EN 206 recommends in its table F.1. Each country sets its own,
//! so the user may connect another table.

use pozzolan_mixes::laws::{STANDARD_AGE, is_mix_strength};
use pozzolan_mixes::materials::{Constituents, Part, has_word};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::definition::Problem;
use super::settings::{ProblemSettings, Purpose, Specimen, StrengthClass};

/// This is the name of the port for the user's table.
pub const LIMITS_PORT: &str = "limits";
/// The lower end of an interval with this coverage is the 5 % fractile.
const COVERAGE_OF_FRACTILE: f64 = 0.9;
/// An experiment is worth making where the model is unsure, so its interval must not count against it. It is
/// asked for a mean of so many MPa above the class, as EN 206 asks of initial production.
const MEAN_OVER_CLASS: f64 = 4.0;
/// Where the ratio may exceed this, silica fume counts only as much as cement against carbonation and frost.
const RATIO_FOR_FULL_SILICA_FUME: f64 = 0.45;
/// No limit on the ratio of water to cement is above this.
const GREATEST_RATIO: f64 = 2.0;

/// Each class has its greatest ratio of water to cement, and its least cement in kg/m3.
const RECOMMENDED_LIMITS: [(&str, f64, f64); 18] = [
    ("X0", f64::NAN, f64::NAN),
    ("XC1", 0.65, 260.0),
    ("XC2", 0.60, 280.0),
    ("XC3", 0.55, 280.0),
    ("XC4", 0.50, 300.0),
    ("XS1", 0.50, 300.0),
    ("XS2", 0.45, 320.0),
    ("XS3", 0.45, 340.0),
    ("XD1", 0.55, 300.0),
    ("XD2", 0.55, 300.0),
    ("XD3", 0.45, 320.0),
    ("XF1", 0.55, 300.0),
    ("XF2", 0.55, 300.0),
    ("XF3", 0.50, 320.0),
    ("XF4", 0.45, 340.0),
    ("XA1", 0.55, 300.0),
    ("XA2", 0.50, 320.0),
    ("XA3", 0.45, 360.0),
];

/// An addition counts as cement with this factor, but only up to this share of the cement's mass (EN 206,
/// 5.2.5.2, for a CEM I).
const COUNTED_ADDITIONS: [(Part, f64, f64); 3] =
    [(Part::FlyAsh, 0.4, 0.33), (Part::SilicaFume, 2.0, 0.11), (Part::Slag, 0.6, 1.0)];

/// Adds the constraint of the setting `class`. `coverage_of` gives that of a model's intervals, if it is
/// known.
pub fn require_class(
    problem: &mut Problem,
    class: &StrengthClass,
    purpose: Purpose,
    coverage_of: impl Fn(usize) -> Option<f64>,
) -> Result<()> {
    let place = at!("class");
    let megapascals = Unit::named("MPa");
    let margin = class.margin.as_ref().map_or(Ok(0.0), |margin| margin.in_unit(&megapascals));
    let margin = margin.map_err(|error| error.at(at!("class", "margin")))?;
    if margin < 0.0 {
        return Err(Error::new("a margin cannot be below 0").at(at!("class", "margin")));
    }
    let least = characteristic_strength(class).map_err(|error| error.at(at!("class", "name")))? + margin;
    if !problem.has_known_layout() {
        return Ok(());
    }
    let (model, strength) = compressive_strength(problem).map_err(|error| error.at(place.clone()))?;
    let unit = if strength.unit.is_some() { " MPa" } else { "" };
    if purpose == Purpose::Experiments {
        return problem.require(
            &format!("{} >= {}{unit}", names::in_formula(&strength.name), least + MEAN_OVER_CLASS),
            place,
        );
    }
    if coverage_of(model).is_some_and(|coverage| coverage != COVERAGE_OF_FRACTILE) {
        let error =
            Error::new("a class is for the 5 % fractile, which is the lower end of an interval of 90 %");
        return Err(error.help("set `coverage: 0.9` on the `model.fit` of the strength").at(place));
    }
    problem.require(&format!("{} >= {least}{unit}", names::in_formula(&strength.lower_end().name)), place)
}

/// Returns the strength in MPa that a class such as `C30/37` asks of the lab's specimens.
fn characteristic_strength(class: &StrengthClass) -> Result<f64> {
    let numbers = class.name.trim_start_matches(char::is_alphabetic).split('/');
    let numbers: Option<Vec<f64>> = numbers.map(|number| number.trim().parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[only]) if only > 0.0 => Ok(only),
        Some(&[cylinder, cube]) if 0.0 < cylinder && cylinder < cube => {
            Ok(if class.specimen == Specimen::Cube { cube } else { cylinder })
        }
        _ => Err(Error::new(format!("`{}` is no strength class", class.name)).help(
            "write it as `C30/37`, or with the one strength in MPa that your specimens need, as `M40`",
        )),
    }
}

/// Returns the model of the compressive strength at 28 days, and its column. A model with no age is taken to
/// be for that one.
fn compressive_strength(problem: &Problem) -> Result<(usize, Column)> {
    let mut found = Vec::new();
    for call in &problem.columns.calls {
        let inputs = problem.models[call.model].inputs();
        let is_at_standard_age = vocabulary::test_age(inputs).is_none()
            || problem.age_in_days(call.case).is_some_and(|days| (days - STANDARD_AGE).abs() < 0.5);
        for output in call.outputs() {
            let is_compressive = is_mix_strength(output, inputs)
                && !has_word(&output.name, "tensile flexural splitting bending bond shear fct fctm");
            let has_interval = call.extras().iter().any(|extra| extra.name == output.lower_end().name);
            if is_at_standard_age && is_compressive && has_interval {
                found.push((call.model, output.clone()));
            }
        }
    }
    match found.as_slice() {
        [only] => Ok(only.clone()),
        _ => Err(Error::new(
            "a class needs one fitted model of the compressive strength, with the age fixed at 28 days",
        )
        .help("for another age, write the condition under `subject_to`, as `strength_lower >= 37 MPa`")),
    }
}

/// Adds the constraints of the setting `exposure`. `limits` is the user's table, if there is one.
pub fn require_exposure(
    problem: &mut Problem,
    settings: &ProblemSettings,
    limits: Option<&Table>,
) -> Result<()> {
    let limits = match limits {
        Some(_) if settings.exposure.is_empty() => {
            let error = Error::new("a table of limits is connected, but no class is chosen from it");
            return Err(error.help("add a setting such as `exposure: XC4`").at(Place::port(LIMITS_PORT)));
        }
        Some(table) => read_limits(table).map_err(|error| error.at(Place::port(LIMITS_PORT)))?,
        None => RECOMMENDED_LIMITS
            .into_iter()
            .map(|(class, ratio, cement)| (class.to_string(), [ratio, cement]))
            .collect(),
    };
    let mut greatest_ratio = f64::NAN;
    let mut least_cement = f64::NAN;
    for (place, class) in settings.exposure.placed(at!("exposure")) {
        let Some(position) = names::position(class, limits.keys().map(String::as_str)) else {
            return Err(Error::new(format!("there is no exposure class `{class}`"))
                .suggest(class, limits.keys())
                .at(place));
        };
        // The strictest of the classes counts. `min` and `max` pass over the NaN of a limit that is not set.
        greatest_ratio = greatest_ratio.min(limits[position][0]);
        least_cement = least_cement.max(limits[position][1]);
    }
    if settings.exposure.is_empty() || !problem.has_known_layout() {
        return Ok(());
    }

    let place = at!("exposure");
    // A derived feature is left out, since it may be the total of others.
    let mut columns: Vec<Column> = problem.inputs.iter().map(|input| input.column.clone()).collect();
    columns.extend(problem.columns.outputs().into_iter().cloned());
    let constituents = Constituents::by_names(&columns);
    let (Some(water), Some(cement)) =
        (sum_of(Part::Water, &constituents), sum_of(Part::Cement, &constituents))
    else {
        let error = Error::new("an exposure class needs the amounts of the water and the cement");
        return Err(error.help("write its limits under `subject_to` instead").at(place));
    };
    let is_carbonation_or_frost =
        |class: &String| ["xc", "xf"].iter().any(|kind| names::fold(class).starts_with(kind));
    let halves_silica_fume =
        greatest_ratio > RATIO_FOR_FULL_SILICA_FUME && settings.exposure.iter().any(is_carbonation_or_frost);
    let counted = counted_cement(&cement, &constituents, &settings.efficiency, halves_silica_fume)?;
    if greatest_ratio.is_finite() {
        problem.require(&format!("{water} / ({counted}) <= {greatest_ratio}"), place.clone())?;
    }
    if least_cement.is_finite() {
        let has_unit = constituents.amounts_of(Part::Cement).any(|cement| cement.unit.is_some());
        let unit = if has_unit { " kg/m3" } else { "" };
        problem.require(&format!("{counted} >= {least_cement}{unit}"), place)?;
    }
    Ok(())
}

/// Returns a formula for the amount of all the materials that play a part, if any does.
fn sum_of(part: Part, constituents: &Constituents) -> Option<String> {
    let mut amounts: Vec<&Column> = constituents.amounts_of(part).collect();
    // Beside a cement, the clinker says what kind of cement that is.
    if amounts.iter().any(|amount| has_word(&amount.name, "cement")) {
        amounts.retain(|amount| !has_word(&amount.name, "clinker"));
    }
    let terms: Vec<String> = amounts.into_iter().map(|amount| names::in_formula(&amount.name)).collect();
    match terms.as_slice() {
        [] => None,
        [only] => Some(only.clone()),
        _ => Some(format!("({})", terms.join(" + "))),
    }
}

/// Returns a formula for the cement with what counts of its additions.
fn counted_cement(
    cement: &str,
    constituents: &Constituents,
    efficiencies: &IndexMap<String, f64>,
    halves_silica_fume: bool,
) -> Result<String> {
    let additions: Vec<&Column> =
        Part::ADDITIONS.into_iter().flat_map(|part| constituents.amounts_of(part)).collect();
    let names = additions.iter().map(|addition| addition.name.as_str());
    let mut stated = vec![None; additions.len()];
    for (name, efficiency) in efficiencies {
        let Some(position) = names::position(name, names.clone()) else {
            let error = Error::new(format!("`{name}` is no addition of the mix")).suggest(name, names);
            return Err(error.at(at!("efficiency", name).key()));
        };
        stated[position] = Some(*efficiency);
    }

    let mut formula = cement.to_string();
    for (addition, stated) in additions.into_iter().zip(stated) {
        let usual = COUNTED_ADDITIONS.into_iter().find(|(part, ..)| *part == Part::of(addition));
        let (part, mut efficiency, most) = usual.unwrap_or((Part::Addition, 0.0, 1.0));
        if part == Part::SilicaFume && halves_silica_fume {
            efficiency /= 2.0;
        }
        let efficiency = stated.unwrap_or(efficiency);
        if efficiency > 0.0 {
            formula +=
                &format!(" + {efficiency} * min({}, {most} * {cement})", names::in_formula(&addition.name));
        }
    }
    Ok(formula)
}

fn read_limits(table: &Table) -> Result<IndexMap<String, [f64; 2]>> {
    let wanted = [
        Column::text("class"),
        Column::number("water_cement", None),
        Column::number("cement", Unit::parse("kg/m3")),
    ];
    let help = "head its columns `class`, `water_cement` and `cement [kg/m3]`";
    table.layout().supplies(&wanted[1..]).map_err(|error| error.help(help))?;
    let table = table.conform(&wanted, Host::NONE)?;
    let ratios = table.numbers("water_cement")?;
    if let Some(ratio) = ratios.iter().find(|ratio| **ratio > GREATEST_RATIO) {
        return Err(Error::new(format!("{ratio} is no ratio of water to cement"))
            .help("write it as a fraction, as 0.55"));
    }
    let limits = ratios.into_iter().zip(table.numbers("cement")?);
    Ok(table
        .texts("class")?
        .into_iter()
        .zip(limits)
        .filter_map(|(class, (ratio, cement))| Some((class?, [ratio, cement])))
        .collect())
}
