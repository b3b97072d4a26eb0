//! `mix.proportion`: a first trial mix, by absolute volume.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::{WATER_DENSITY, check_density};
use crate::amount::{Amount, Wanted};

const STRESS: Wanted = Wanted::Assumed("MPa");
const MASS: Wanted = Wanted::Assumed("kg/m3");
/// The standard deviations by which the target of IS 10262 exceeds the characteristic strength.
const USUAL_MARGIN: f64 = 1.65;

/// Works out the target strength and the masses in a cubic metre of a trial mix.
///
/// - `target_strength` is the higher of `fck + margin * deviation` and `fck + least_margin`, as in IS 10262:2019.
/// - The binder is `water / water_cement`. It is all `cement`, less the shares that additions replace.
/// - A fibre's mass is its share of the volume times its density.
/// - The aggregates fill the volume that the rest and the air leave, and `fresh_density` is the sum of all masses.
///
/// Each part is worked out if its settings are given. Any value may be a constant, with or without its unit, or a
/// column of `data`, which gives a mix for each row. Shares are written `0.01` or `1 %`. Aggregates are saturated
/// and surface-dry. The ratio of water to cement is yours to choose: it is not derived from the target.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Proportion {
    /// The characteristic strength, in MPa.
    fck: Option<Amount>,
    /// The standard deviation of the strength, in MPa.
    deviation: Option<Amount>,
    /// The number of standard deviations by which the target exceeds `fck`.
    margin: Amount,
    /// The least by which the target exceeds `fck`, in MPa. By default it is the X of IS 10262:2019: 5 up to M15, 5.5 up
    /// to M25, 6.5 up to M60, and 8 above. With a `margin` other than that standard's 1.65, the default is 0.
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

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Addition,
    Admixture,
    Fibre,
    Aggregate,
}

#[derive(Clone, Copy)]
struct Dose {
    role: Role,
    share: f64,
    density: f64,
}

/// One mix's requirements, in kg and m3.
struct Brief {
    water: f64,
    water_cement: f64,
    cement_density: f64,
    air: f64,
    doses: Vec<Dose>,
}

impl Brief {
    /// The mass of the cement, and then that of each dose. What depends on a missing value is NaN.
    fn masses(&self) -> Result<Vec<f64>> {
        let all = |role| self.doses.iter().filter(move |dose| dose.role == role);
        let total = |role| all(role).map(|dose| dose.share).sum::<f64>();
        self.doses
            .iter()
            .map(|dose| dose.density)
            .chain([self.cement_density])
            .try_for_each(check_density)?;
        if self.water <= 0.0 || self.water_cement <= 0.0 {
            bail!("`water` and `water_cement` must be above zero");
        }
        let shares = self.doses.iter().map(|dose| (dose.share, dose.role == Role::Fibre));
        for (share, of_volume) in shares.chain([(self.air, true), (total(Role::Addition), false)]) {
            if share < 0.0 || if of_volume { share >= 1.0 } else { share > 1.0 } {
                return Err(Error::new(format!(
                    "a share of {} % is impossible",
                    names::round(100.0 * share)
                ))
                .help("write one percent as `0.01` or `1 %`"));
            }
        }
        if all(Role::Aggregate).next().is_some() && (total(Role::Aggregate) - 1.0).abs() > 1e-6 {
            bail!("the aggregates' shares add up to {}, not 1", names::round(total(Role::Aggregate)));
        }

        let binder = self.water / self.water_cement;
        let cement = binder * (1.0 - total(Role::Addition));
        let mass = |dose: &Dose, room: f64| match dose.role {
            Role::Addition | Role::Admixture => dose.share * binder,
            Role::Fibre => dose.share * dose.density,
            Role::Aggregate => dose.share * room * dose.density,
        };
        let others: f64 = self.doses.iter().map(|dose| mass(dose, 0.0) / dose.density).sum();
        let filled = self.air + self.water / WATER_DENSITY + cement / self.cement_density + others;
        if filled > 1.0 {
            bail!("the paste, the fibres and the air take {} m3 of each m3", names::round(filled));
        }
        Ok([cement].into_iter().chain(self.doses.iter().map(|dose| mass(dose, 1.0 - filled))).collect())
    }
}

/// The X of IS 10262:2019, Table 1, in MPa. A strength between two grades takes that of the higher.
fn factor_x(fck: f64) -> f64 {
    match fck {
        ..=15.0 => 5.0,
        ..=25.0 => 5.5,
        ..=60.0 => 6.5,
        _ => 8.0,
    }
}

/// In MPa. It is NaN if anything that it needs is.
fn target_strength(fck: f64, deviation: f64, margin: f64, least_margin: Option<f64>) -> f64 {
    let least = least_margin.unwrap_or(if margin == USUAL_MARGIN { factor_x(fck) } else { 0.0 });
    let statistical = margin * deviation;
    fck + if least > statistical || least.is_nan() { least } else { statistical }
}

impl Operator for Proportion {
    const NAME: &str = "mix.proportion";
    const INPUTS: &[Port] =
        &[Port::table("data", "A row for each mix. Without it, there is one.").optional()];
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
    const CITATIONS: &[&str] =
        &["IS 10262:2019, Concrete mix proportioning: guidelines. Bureau of Indian Standards."];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let alone = plan.inputs("data").is_empty();
        let layout = if alone { Some(Layout::default()) } else { plan.layout("data") };
        for (place, amount, wanted) in self.amounts() {
            amount.plan(layout.as_ref(), wanted, place, plan);
        }
        self.check_choice(plan);
        // The constants alone may already make every mix impossible.
        let known = layout.clone().unwrap_or_default();
        let constant = |amount: &Amount, wanted| Ok(vec![amount.constant_in(&known, wanted)]);
        plan.check(at!(), self.proportion(1, constant, Host::NONE));
        let layout = layout?;
        Some(vec![self.columns().into_iter().fold(layout, Layout::with).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data = task.optional("data")?.unwrap_or_else(|| Table::new(1));
        let layout = data.layout();
        let numbers = |amount: &Amount, wanted| amount.numbers(&data, wanted, task.host);
        let added = self.proportion(data.rows(), numbers, task.host)?;
        let replaced: Vec<&str> =
            layout.names().filter(|old| added.layout().names().any(|new| new == *old)).collect();
        if !replaced.is_empty() {
            task.host.note(format!("the mix's own values replace those of {}", names::list(replaced)));
        }
        Ok(vec![data.beside(&added).into()])
    }
}

impl Proportion {
    fn materials(&self) -> impl Iterator<Item = (Role, Place, &String, &Material)> {
        let lists = [
            (Role::Addition, "additions", &self.additions),
            (Role::Admixture, "admixtures", &self.admixtures),
            (Role::Fibre, "fibres", &self.fibres),
            (Role::Aggregate, "aggregates", &self.aggregates),
        ];
        lists.into_iter().flat_map(|(role, setting, list)| {
            list.iter().map(move |(name, material)| (role, at!(setting, name), name, material))
        })
    }

    fn amounts(&self) -> impl Iterator<Item = (Place, &Amount, Wanted)> {
        let own = [
            ("fck", self.fck.as_ref(), STRESS),
            ("deviation", self.deviation.as_ref(), STRESS),
            ("margin", Some(&self.margin), Wanted::Ratio),
            ("least_margin", self.least_margin.as_ref(), STRESS),
            ("water", self.water.as_ref(), MASS),
            ("water_cement", self.water_cement.as_ref(), Wanted::Ratio),
            ("cement_density", Some(&self.cement_density), MASS),
            ("air", Some(&self.air), Wanted::Ratio),
        ];
        let materials = self.materials().flat_map(|(_, place, _, Material { share, density })| {
            [(place.join("share"), share, Wanted::Ratio), (place.join("density"), density, MASS)]
        });
        own.into_iter()
            .filter_map(|(name, amount, wanted)| Some((at!(name), amount?, wanted)))
            .chain(materials)
    }

    /// Settings that need each other must come together, and each column must have a name of its own.
    fn check_choice(&self, plan: &mut Plan) {
        for (name, given, other, has_other) in [
            ("fck", self.fck.is_some(), "deviation", self.deviation.is_some()),
            ("water", self.water.is_some(), "water_cement", self.water_cement.is_some()),
        ] {
            if given != has_other {
                let (name, other) = if given { (name, other) } else { (other, name) };
                plan.problem(at!(name).key(), Error::new(format!("`{name}` needs `{other}`")));
            }
        }
        let columns = self.columns();
        if columns.is_empty() {
            let error = Error::new("there is nothing to work out");
            plan.problem(at!(), error.help("give `fck` and `deviation`, or `water` and `water_cement`"));
        }
        for (role, place, name, _) in self.materials() {
            if columns.iter().filter(|column| names::fold(&column.name) == names::fold(name)).count() > 1 {
                plan.problem(place.key(), Error::new(format!("the mix has another `{name}`")));
            } else if role != Role::Fibre && self.water.is_none() {
                plan.problem(place.key(), Error::new(format!("`{name}` needs `water` and `water_cement`")));
            }
        }
    }

    fn columns(&self) -> Vec<Column> {
        let target = self.fck.iter().map(|_| Column::number("target_strength", Unit::parse("MPa")));
        let paste = self.water.iter().flat_map(|_| ["water", "cement"]);
        let sum = Some("fresh_density").filter(|_| !self.aggregates.is_empty());
        let masses = paste.chain(self.materials().map(|(_, _, name, _)| name.as_str())).chain(sum);
        target.chain(masses.map(|name| Column::number(name, Unit::parse("kg/m3")))).collect()
    }

    /// The [`columns`](Self::columns) of so many mixes. `numbers` gives an amount for each.
    fn proportion(
        &self,
        rows: usize,
        numbers: impl Fn(&Amount, Wanted) -> Result<Vec<f64>>,
        host: Host,
    ) -> Result<Table> {
        let read = |amount: Option<&Amount>, wanted| match amount {
            Some(amount) => numbers(amount, wanted),
            None => Ok(vec![f64::NAN; rows]),
        };
        let least_margins = self.least_margin.as_ref().map(|amount| numbers(amount, STRESS)).transpose()?;
        let (fck, deviation) = (read(self.fck.as_ref(), STRESS)?, read(self.deviation.as_ref(), STRESS)?);
        let (water, ratio) =
            (read(self.water.as_ref(), MASS)?, read(self.water_cement.as_ref(), Wanted::Ratio)?);
        let (margin, air) = (read(Some(&self.margin), Wanted::Ratio)?, read(Some(&self.air), Wanted::Ratio)?);
        let cement_density = read(Some(&self.cement_density), MASS)?;
        let mut materials = Vec::new();
        for (role, _, _, Material { share, density }) in self.materials() {
            materials.push((role, read(Some(share), Wanted::Ratio)?, read(Some(density), MASS)?));
        }

        let mut mixes: Vec<Vec<f64>> = Vec::new();
        for row in 0..rows {
            let doses = materials.iter().map(|m| Dose { role: m.0, share: m.1[row], density: m.2[row] });
            let brief = Brief {
                water: water[row],
                water_cement: ratio[row],
                cement_density: cement_density[row],
                air: air[row],
                doses: doses.collect(),
            };
            let in_row = |e: Error| if rows > 1 { e.context(format!("row {}", row + 1)) } else { e };
            let masses = [vec![water[row]], brief.masses().map_err(in_row)?].concat();
            let least_margin = least_margins.as_ref().map(|margins| margins[row]);
            let target = self
                .fck
                .as_ref()
                .map(|_| target_strength(fck[row], deviation[row], margin[row], least_margin));
            let shown = &masses[if self.water.is_some() { 0 } else { 2 }..];
            let sum = Some(masses.iter().sum()).filter(|_| !self.aggregates.is_empty());
            mixes.push(target.into_iter().chain(shown.iter().copied()).chain(sum).collect());
        }
        if let gaps @ 1.. = mixes.iter().filter(|mix| mix.iter().any(|value| !value.is_finite())).count() {
            host.warn(format!(
                "a value is missing in {}, which is left incomplete",
                names::count(gaps, "row")
            ));
        }
        let values = |i: usize| mixes.iter().map(|mix| mix[i]).collect::<Vec<_>>();
        let columns = self.columns().into_iter().enumerate();
        Ok(columns.fold(Table::new(rows), |table, (i, column)| table.with(column, values(i))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn brief(doses: &[(Role, f64, f64)]) -> Brief {
        let doses = doses.iter().map(|&(role, share, density)| Dose { role, share, density }).collect();
        Brief { water: 160.0, water_cement: 0.4, cement_density: 3150.0, air: 0.02, doses }
    }

    #[test]
    fn a_mix_fills_one_cubic_metre() {
        let brief = brief(&[
            (Role::Addition, 0.25, 2220.0),
            (Role::Admixture, 0.01, 1200.0),
            (Role::Fibre, 0.002, 1300.0),
            (Role::Aggregate, 0.4, 2660.0),
            (Role::Aggregate, 0.6, 2700.0),
        ]);
        let masses = brief.masses().unwrap();
        assert_eq!(masses[..4], [300.0, 100.0, 4.0, 2.6]);
        let volumes: Vec<f64> =
            masses[1..].iter().zip(&brief.doses).map(|(m, dose)| m / dose.density).collect();
        assert!((0.02 + 0.16 + 300.0 / 3150.0 + volumes.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        assert!((volumes[3] / volumes[4] - 0.4 / 0.6).abs() < 1e-12);
    }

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

    #[test]
    fn an_impossible_mix_is_refused() {
        for (dose, says) in [
            ((Role::Fibre, 1.0, 7850.0), "`1 %`"),
            ((Role::Fibre, 0.9, 7850.0), "of each m3"),
            ((Role::Fibre, 0.01, 7.85), "g/cm3"),
            ((Role::Addition, 20.0, 2220.0), "2000 %"),
            ((Role::Aggregate, 0.4, 2660.0), "add up to 0.4"),
        ] {
            assert!(brief(&[dose]).masses().unwrap_err().to_string().contains(says), "{says}");
        }
    }
}
