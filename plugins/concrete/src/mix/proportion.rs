//! The operator `mix.proportion` works out a first trial mix, and the strength that it should aim for.
//!
//! This file reads the settings for each row, and has the target strength. The masses come from
//! [`super::absolute_volume`].

use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::absolute_volume::{Constituent, ConstituentKind, Masses, Specification};
use crate::amount::{Amount, WantedUnit};

const STRESS: WantedUnit = WantedUnit::Assumed("MPa");
const MASS_PER_VOLUME: WantedUnit = WantedUnit::Assumed("kg/m3");
const RATIO: WantedUnit = WantedUnit::Ratio;
/// The target of IS 10262 exceeds the characteristic strength by this many standard deviations.
const USUAL_MARGIN: f64 = 1.65;

/// Works out the target strength and the masses in a cubic metre of a trial mix.
///
/// - `target_strength` is the higher of `fck + margin * deviation` and `fck + least_margin`, as in IS
///   10262:2019.
/// - The binder is `water / water_cement`. It is all `cement`, less the shares that additions replace.
/// - A fibre's mass is its share of the volume times its density.
/// - The aggregates fill the volume that the rest and the air leave, and `fresh_density` is the sum of all
///   masses.
///
/// Each part is worked out if its settings are given. Any value may be a constant, with or without its unit,
/// or a column of `data`, which gives a mix for each row. Shares are written `0.01` or `1 %`. Aggregates are
/// saturated and surface-dry. The ratio of water to cement is yours to choose: it is not derived from the
/// target.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Proportion {
    /// The characteristic strength, in MPa.
    fck: Option<Amount>,
    /// The standard deviation of the strength, in MPa.
    deviation: Option<Amount>,
    /// The number of standard deviations by which the target exceeds `fck`.
    margin: Amount,
    /// The least by which the target exceeds `fck`, in MPa. By default it is the X of IS 10262:2019: 5 up to
    /// M15, 5.5 up to M25, 6.5 up to M60, and 8 above. With a `margin` other than that standard's 1.65, the
    /// default is 0.
    least_margin: Option<Amount>,
    /// The free water, in kg/m3.
    water: Option<Amount>,
    /// The mass of water over that of the binder: the cement and what replaces it.
    water_cement: Option<Amount>,
    /// The cement's particle density, in kg/m3.
    cement_density: Amount,
    /// The air's share of the volume.
    air: Amount,
    /// Each with the `share` of the binder's mass that it replaces, and its `density`.
    additions: IndexMap<String, Material>,
    /// Each with the `share` of the binder's mass that is added, and its `density`.
    admixtures: IndexMap<String, Material>,
    /// Each with its `share` of the concrete's volume, and its `density`.
    fibres: IndexMap<String, Material>,
    /// Each with its `share` of the aggregates' volume, and its `density`. The shares must add up to 1.
    aggregates: IndexMap<String, Material>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Material {
    /// How much of it there is.
    share: Amount,
    /// Its particle density, in kg/m3.
    density: Amount,
}

impl Default for Proportion {
    fn default() -> Self {
        Self {
            fck: None,
            deviation: None,
            margin: USUAL_MARGIN.to_string().as_str().into(),
            least_margin: None,
            water: None,
            water_cement: None,
            cement_density: "3150".into(),
            air: "2 %".into(),
            additions: IndexMap::new(),
            admixtures: IndexMap::new(),
            fibres: IndexMap::new(),
            aggregates: IndexMap::new(),
        }
    }
}

/// A material with its name and the setting that lists it.
struct NamedMaterial<'a> {
    name: &'a str,
    kind: ConstituentKind,
    place: Place,
    material: &'a Material,
}

/// Gives the value that an amount has in each mix.
type ReadAmount<'a> = &'a dyn Fn(&Amount, WantedUnit) -> Result<Vec<f64>>;

impl Operator for Proportion {
    const NAME: &str = "mix.proportion";
    const INPUTS: &[Port] =
        &[Port::table("data", "A row for each mix. Without it, there is one.").optional().traced()];
    const OUTPUTS: &[Port] = &[Port::table("mixes", "The table with the target and the masses.")];
    const EXAMPLE: &str = "\
uses: mix.proportion
with:
  fck: 40 MPa
  deviation: 5 MPa
  water: 160 kg/m3
  water_cement: 0.38
  fibres:
    steel_fibre: { share: 1 %, density: 7850 }
  aggregates:
    fine_aggregate: { share: 0.4, density: 2660 }
    coarse_aggregate: { share: 0.6, density: 2700 }";
    const EXAMPLE_RESULT: &str = "\
        target_strength [MPa],water [kg/m3],cement [kg/m3],steel_fibre [kg/m3],fine_aggregate [kg/m3]\n\
        48.25,160,421,78.5,720";
    const CITATIONS: &[&str] =
        &["IS 10262:2019, Concrete mix proportioning: guidelines. Bureau of Indian Standards."];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout =
            if plan.inputs("data").is_empty() { Some(Layout::default()) } else { plan.layout("data") };
        self.check_amounts(layout.as_ref(), plan);
        check_given_together(("fck", &self.fck), ("deviation", &self.deviation), plan);
        check_given_together(("water", &self.water), ("water_cement", &self.water_cement), plan);
        self.check_columns(plan);

        // The constants alone may already make every mix impossible, so one mix is worked out from those.
        let known_columns = layout.clone().unwrap_or_default();
        let read_constant = |amount: &Amount, unit| Ok(vec![amount.constant_in(&known_columns, unit)]);
        plan.check(at!(), self.proportion(1, &read_constant, &Origins::default(), Host::NONE));

        let mut layout = layout?;
        for column in self.columns() {
            layout = layout.with(column);
        }
        Some(vec![layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, origins) = Origins::take_from(task.optional("data")?.unwrap_or_else(|| Table::new(1)));
        let read = |amount: &Amount, unit| amount.numbers(&data, unit, task.host);
        let added = self.proportion(data.rows(), &read, &origins, task.host)?;
        let layout = data.layout();
        let replaced: Vec<&str> =
            layout.names().filter(|old| added.layout().names().any(|new| new == *old)).collect();
        if !replaced.is_empty() {
            task.host.note(format!("the mix's own values replace those of {}", names::list(replaced)));
        }
        Ok(vec![data.beside(&added).into()])
    }
}

impl Proportion {
    /// Returns all materials, in the order of their columns.
    fn materials(&self) -> Vec<NamedMaterial<'_>> {
        let mut materials = Vec::new();
        for (kind, setting, listed) in [
            (ConstituentKind::Addition, "additions", &self.additions),
            (ConstituentKind::Admixture, "admixtures", &self.admixtures),
            (ConstituentKind::Fibre, "fibres", &self.fibres),
            (ConstituentKind::Aggregate, "aggregates", &self.aggregates),
        ] {
            for (name, material) in listed {
                materials.push(NamedMaterial { name, kind, place: at!(setting, name), material });
            }
        }
        materials
    }

    fn check_amounts(&self, layout: Option<&Layout>, plan: &mut Plan) {
        for (setting, amount, unit) in [
            ("fck", self.fck.as_ref(), STRESS),
            ("deviation", self.deviation.as_ref(), STRESS),
            ("margin", Some(&self.margin), RATIO),
            ("least_margin", self.least_margin.as_ref(), STRESS),
            ("water", self.water.as_ref(), MASS_PER_VOLUME),
            ("water_cement", self.water_cement.as_ref(), RATIO),
            ("cement_density", Some(&self.cement_density), MASS_PER_VOLUME),
            ("air", Some(&self.air), RATIO),
        ] {
            if let Some(amount) = amount {
                amount.plan(layout, unit, at!(setting), plan);
            }
        }
        for NamedMaterial { place, material, .. } in self.materials() {
            material.share.plan(layout, RATIO, place.join("share"), plan);
            material.density.plan(layout, MASS_PER_VOLUME, place.join("density"), plan);
        }
    }

    /// There must be a column to work out, no two may share a name, and each must have what it needs.
    fn check_columns(&self, plan: &mut Plan) {
        let columns = self.columns();
        if columns.is_empty() {
            let error = Error::new("there is nothing to work out");
            plan.problem(at!(), error.help("give `fck` and `deviation`, or `water` and `water_cement`"));
        }
        for NamedMaterial { name, kind, place, .. } in self.materials() {
            if columns.iter().filter(|column| names::fold(&column.name) == names::fold(name)).count() > 1 {
                plan.problem(place.key(), Error::new(format!("the mix has another `{name}`")));
            } else if kind != ConstituentKind::Fibre && self.water.is_none() {
                plan.problem(place.key(), Error::new(format!("`{name}` needs `water` and `water_cement`")));
            }
        }
    }

    /// Returns the columns that the given settings are enough for.
    fn columns(&self) -> Vec<Column> {
        let mass = |name: &str| Column::number(name, Unit::parse("kg/m3"));
        let mut columns = Vec::new();
        if self.fck.is_some() {
            columns.push(Column::number("target_strength", Unit::parse("MPa")));
        }
        if self.water.is_some() {
            columns.extend([mass("water"), mass("cement")]);
        }
        columns.extend(self.materials().iter().map(|material| mass(material.name)));
        if !self.aggregates.is_empty() {
            columns.push(mass("fresh_density"));
        }
        columns
    }

    /// Returns one mix's value for each of the [`columns`](Self::columns).
    fn cells(&self, target_strength: f64, masses: &Masses) -> Vec<f64> {
        let mut cells = Vec::new();
        if self.fck.is_some() {
            cells.push(target_strength);
        }
        if self.water.is_some() {
            cells.extend([masses.water, masses.cement]);
        }
        cells.extend(&masses.constituents);
        if !self.aggregates.is_empty() {
            cells.push(masses.fresh_density());
        }
        cells
    }

    /// Works out the [`columns`](Self::columns) for so many mixes.
    fn proportion(&self, rows: usize, read: ReadAmount, origins: &Origins, host: Host) -> Result<Table> {
        let targets = self.target_strengths(rows, read)?;
        let mut mixes = Vec::new();
        for (row, specification) in self.specifications(rows, read)?.iter().enumerate() {
            match specification.masses() {
                Ok(masses) => mixes.push(self.cells(targets[row], &masses)),
                Err(error) if rows > 1 => return Err(error.context(origins.describe(&[row]))),
                Err(error) => return Err(error),
            }
        }
        let incomplete = mixes.iter().filter(|mix| mix.iter().any(|value| !value.is_finite())).count();
        if incomplete > 0 {
            let incomplete = names::count(incomplete, "row");
            host.warn(format!("a value is missing in {incomplete}, which is left incomplete"));
        }

        let mut table = Table::new(rows);
        for (i, column) in self.columns().into_iter().enumerate() {
            table = table.with(column, mixes.iter().map(|mix| mix[i]).collect::<Vec<f64>>());
        }
        Ok(table)
    }

    fn target_strengths(&self, rows: usize, read: ReadAmount) -> Result<Vec<f64>> {
        let least_margin = self.least_margin.as_ref().map(|amount| read(amount, STRESS)).transpose()?;
        let fck = read_or_nan(&self.fck, STRESS, rows, read)?;
        let deviation = read_or_nan(&self.deviation, STRESS, rows, read)?;
        let margin = read(&self.margin, RATIO)?;
        let target = |row: usize| {
            let least_margin = least_margin.as_ref().map(|margins| margins[row]);
            target_strength(fck[row], deviation[row], margin[row], least_margin)
        };
        Ok((0..rows).map(target).collect())
    }

    fn specifications(&self, rows: usize, read: ReadAmount) -> Result<Vec<Specification>> {
        let water = read_or_nan(&self.water, MASS_PER_VOLUME, rows, read)?;
        let water_cement = read_or_nan(&self.water_cement, RATIO, rows, read)?;
        let air = read(&self.air, RATIO)?;
        let cement_density = read(&self.cement_density, MASS_PER_VOLUME)?;
        let without_constituents = |row: usize| Specification {
            water: water[row],
            water_cement: water_cement[row],
            cement_density: cement_density[row],
            air: air[row],
            constituents: Vec::new(),
        };
        let mut specifications: Vec<Specification> = (0..rows).map(without_constituents).collect();
        for NamedMaterial { kind, material, .. } in self.materials() {
            let shares = read(&material.share, RATIO)?;
            let densities = read(&material.density, MASS_PER_VOLUME)?;
            for (row, specification) in specifications.iter_mut().enumerate() {
                specification.constituents.push(Constituent {
                    kind,
                    share: shares[row],
                    density: densities[row],
                });
            }
        }
        Ok(specifications)
    }
}

/// Reads an amount, or gives NaN for each row if it is not set.
fn read_or_nan(amount: &Option<Amount>, unit: WantedUnit, rows: usize, read: ReadAmount) -> Result<Vec<f64>> {
    match amount {
        Some(amount) => read(amount, unit),
        None => Ok(vec![f64::NAN; rows]),
    }
}

/// Of two settings, each with its name, both must be given or neither.
fn check_given_together(first: (&str, &Option<Amount>), second: (&str, &Option<Amount>), plan: &mut Plan) {
    for ((name, amount), (other_name, other_amount)) in [(first, second), (second, first)] {
        if amount.is_some() && other_amount.is_none() {
            plan.problem(at!(name).key(), Error::new(format!("`{name}` needs `{other_name}`")));
        }
    }
}

/// Returns the target strength in MPa. It is NaN if anything that it needs is.
fn target_strength(fck: f64, deviation: f64, margin: f64, least_margin: Option<f64>) -> f64 {
    let default_least = if margin == USUAL_MARGIN { factor_x(fck) } else { 0.0 };
    let least = least_margin.unwrap_or(default_least);
    let statistical = margin * deviation;
    // `f64::max` would pass over a missing value.
    let greater = if least > statistical || least.is_nan() { least } else { statistical };
    fck + greater
}

/// Returns the X of IS 10262:2019, Table 1, in MPa. A strength between two grades takes that of the higher.
fn factor_x(fck: f64) -> f64 {
    match fck {
        ..=15.0 => 5.0,
        ..=25.0 => 5.5,
        ..=60.0 => 6.5,
        _ => 8.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_is_the_higher_of_the_two_that_is_10262_gives() {
        for (fck, deviation, expected) in [
            (40.0, 5.0, 48.25),
            (70.0, 6.0, 79.9),
            (15.0, 2.0, 20.0),
            (20.0, 2.0, 25.5),
            (30.0, 3.0, 36.5),
            (60.0, 3.0, 66.5),
            (65.0, 3.0, 73.0),
        ] {
            assert!((target_strength(fck, deviation, USUAL_MARGIN, None) - expected).abs() < 1e-12, "M{fck}");
        }
        assert_eq!(target_strength(30.0, 2.0, 1.5, None), 33.0);
        assert_eq!(target_strength(30.0, 2.0, 1.5, Some(4.0)), 34.0);
        assert!(target_strength(30.0, f64::NAN, USUAL_MARGIN, None).is_nan());
    }
}
