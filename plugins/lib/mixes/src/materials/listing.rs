//! An inventory sums the cost, the CO2 and the volume of a mix over the materials that it lists.
//!
//! A material that it lacks would count for nothing, and a search would then fill every mix with it. So this
//! file compares an inventory's materials with the columns of the mixes, and finds those that are lacking.

use pozzolan_sdk::{Column, ColumnRole, Error, Host, Layout, Result, Signature, Table, names, statistics};

use crate::materials::role::{Measure, Role};
use crate::materials::sums::is_sum_of_some;
use crate::materials::words::{Family, Group, is_of_same_kind};

/// This is the name of an inventory's last output.
pub const VOLUME: &str = "volume";

/// The densities of real materials, in kg/m3, reach from plastics to steel.
const PARTICLE_DENSITIES: std::ops::Range<f64> = 700.0..8500.0;
/// The volume that an inventory misses follows the material that it lacks at least this closely. The value
/// was chosen by trial. A smaller one takes more unnamed columns for materials.
const LEAST_CORRELATION: f64 = 0.7;
/// With fewer mixes, such a correlation could be chance.
const FEWEST_MIXES: usize = 8;
/// A total adds up at least so many materials.
const FEWEST_PARTS: usize = 2;

/// What an inventory's signature tells of it.
pub struct Listing {
    /// The materials have a unit, and what the inventory ignores has none. It is empty while they are
    /// unknown.
    inputs: Layout,
    outputs: Layout,
}

/// Real mixes, by which a doubtful column can be judged.
pub struct Evidence<'a> {
    pub mixes: &'a Table,
    /// What the inventory gives for each, where the mixes have all its inputs.
    pub volumes: Option<Vec<f64>>,
}

/// Whether an inventory counts a column of a mix as it should.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is listed, or a total of what is listed, or no material.
    Sound,
    /// It is a material that counts for nothing.
    Lacking,
    /// It is a material that counts for nothing, unless real mixes show it to be a total.
    LackingUnlessTotal,
    /// It may be a material, and nothing can tell.
    Doubtful,
}

impl Listing {
    /// Returns `None` if the model is no inventory.
    pub fn of(signature: &Signature) -> Option<Self> {
        let ends_in_volume = signature.outputs.last().is_some_and(|output| output.name == VOLUME);
        let has_only_reason = signature.extras.len() == 1 && signature.extra(&ColumnRole::Reason).is_some();
        if !ends_in_volume || !has_only_reason {
            return None;
        }
        Some(Self {
            inputs: Layout::new(signature.inputs.clone()),
            outputs: Layout::new(signature.outputs.clone()),
        })
    }

    /// Says whether the inventory lists a column, as a material or as one to ignore.
    pub fn has(&self, name: &str) -> bool {
        self.inputs.get(name).is_some()
    }

    pub fn materials(&self) -> impl Iterator<Item = &Column> {
        self.inputs.columns.iter().filter(|input| input.unit.is_some())
    }

    /// Says whether the inventory counts a column as it should. Real mixes settle more cases than names do.
    pub fn judge(&self, column: &Column, evidence: Option<&Evidence>) -> Verdict {
        let is_known = self.has(&column.name) || self.outputs.get(&column.name).is_some();
        if is_known || self.inputs.columns.is_empty() {
            return Verdict::Sound;
        }
        match Role::of(column) {
            Role::Material(None) if self.is_per_volume() && measure(column) == Some(Measure::Mass) => {
                // Beside amounts per volume, a plain mass is most likely a specimen's.
                Verdict::Sound
            }
            Role::Material(family) => self.judge_material(column, family, evidence),
            Role::Total(group) if self.parts(group).next().is_none() => Verdict::Lacking,
            Role::Share(Some(family @ (Family::Admixture | Family::Fibre))) if !self.lists(family) => {
                Verdict::Doubtful
            }
            Role::Unclear => evidence.map_or(Verdict::Sound, |evidence| self.judge_unclear(column, evidence)),
            Role::Total(_) | Role::Share(_) | Role::Other => Verdict::Sound,
        }
    }

    /// A column that is named as a material, such as `coarse aggregate`, may be the total of listed ones.
    fn judge_material(
        &self,
        column: &Column,
        family: Option<Family>,
        evidence: Option<&Evidence>,
    ) -> Verdict {
        let group = family.map_or(Group::Everything, Group::Only);
        let parts = self.parts(group).filter(|part| is_of_same_kind(&column.name, &part.name));
        if parts.count() < FEWEST_PARTS || family.is_some_and(|family| !self.lists(family)) {
            return Verdict::Lacking;
        }
        match evidence {
            Some(evidence) if self.is_total(column, group, evidence) => Verdict::Sound,
            Some(_) => Verdict::Lacking,
            None => Verdict::LackingUnlessTotal,
        }
    }

    /// Only its values can tell what a column is that has no unit and no usual name.
    fn judge_unclear(&self, column: &Column, evidence: &Evidence) -> Verdict {
        if self.is_total(column, Group::Everything, evidence) {
            return Verdict::Sound;
        }
        if fills_missing_volume(column, evidence) {
            return Verdict::Lacking;
        }
        // Where the table gives its materials units, a column without one is something else.
        let has_unit =
            |material: &Column| evidence.mixes.column(&material.name).is_ok_and(|found| found.unit.is_some());
        if self.materials().any(has_unit) { Verdict::Sound } else { Verdict::Doubtful }
    }

    fn lists(&self, family: Family) -> bool {
        self.materials().any(|material| Family::of(&material.name) == Some(family))
    }

    fn is_per_volume(&self) -> bool {
        self.materials().any(|material| measure(material) == Some(Measure::MassPerVolume))
    }

    /// Returns the listed materials that a total of this group may add up.
    fn parts(&self, group: Group) -> impl Iterator<Item = &Column> {
        self.materials().filter(move |material| group.may_hold(&material.name))
    }

    fn is_total(&self, column: &Column, group: Group, evidence: &Evidence) -> bool {
        let in_unit_of_total = |name: &str| {
            let wanted = Column::number(name, column.unit.clone());
            evidence.mixes.conform(&[wanted], Host::NONE).ok()?.numbers(name).ok()
        };
        let parts: Vec<Vec<f64>> =
            self.parts(group).filter_map(|part| in_unit_of_total(&part.name)).collect();
        in_unit_of_total(&column.name).is_some_and(|total| is_sum_of_some(&total, &parts, FEWEST_PARTS))
    }

    /// Returns the error for leaving these materials out, with its remedies. `title` names the inventory.
    pub fn refusal(&self, lacking: &[&str], title: &str) -> Error {
        let sums = names::joined(self.outputs.names().map(|name| format!("`{name}`")));
        let quoted = names::joined(lacking.iter().map(|name| format!("`{name}`")));
        let error =
            Error::new(format!("{title} has no row for {quoted}, which would count for nothing in {sums}"));

        let factors = self.outputs.names().filter(|name| *name != VOLUME).chain(["density"]);
        let mut remedies =
            format!("add a row for {quoted} to its table, with the {}", names::joined(factors));
        for name in lacking {
            if let Some(other) = self.other_spelling(name) {
                remedies += &format!("; or, if its `{other}` is `{name}`, spell the two alike");
            }
        }
        let ignored = self.inputs.columns.iter().filter(|input| input.unit.is_none());
        let ignored = ignored.map(|input| input.name.as_str()).chain(lacking.iter().copied());
        let ignored: Vec<String> = ignored.map(names::in_yaml).collect();
        let line = format!("ignore: [{}]", ignored.join(", "));
        error.help(format!(
            "{remedies}; or, to count it for nothing, write `{line}` under the inventory's `with`"
        ))
    }

    /// Returns the warning for columns that are [doubtful](Verdict::Doubtful).
    pub fn doubt(doubtful: &[&str], title: &str) -> String {
        format!(
            "{title} counts nothing for {}: give any material among these an amount such as kg/m3, and a \
             row in its table",
            names::list(doubtful)
        )
    }

    /// Returns the listed material that may be this one under another name, as `GGBS` is `slag`.
    fn other_spelling(&self, name: &str) -> Option<&str> {
        let listed = || self.materials().map(|material| material.name.as_str());
        match Family::of(name) {
            // A mix commonly has several of these, under much the same names.
            Some(Family::Aggregate | Family::Admixture | Family::Fibre | Family::Addition) => None,
            family @ Some(_) => {
                listed().find(|other| Family::of(other) == family).or_else(|| names::closest(name, listed()))
            }
            None => names::closest(name, listed()),
        }
    }
}

fn measure(column: &Column) -> Option<Measure> {
    Measure::of(column.unit.as_ref()?)
}

/// Says whether the listed materials take up less volume where there is more of the column, and as much less
/// as a real material would leave them.
fn fills_missing_volume(column: &Column, evidence: &Evidence) -> bool {
    let Some(volumes) = &evidence.volumes else { return false };
    let Ok(amounts) = evidence.mixes.numbers(&column.name) else { return false };
    let pairs = amounts.into_iter().zip(volumes.iter().copied());
    let (amounts, volumes): (Vec<f64>, Vec<f64>) =
        pairs.filter(|(amount, volume)| amount.is_finite() && volume.is_finite()).unzip();
    if amounts.len() < FEWEST_MIXES {
        return false;
    }
    let correlation = statistics::pearson(&amounts, &volumes);
    let slope = correlation * statistics::deviation(&volumes) / statistics::deviation(&amounts);
    let density = -1.0 / slope;
    correlation <= -LEAST_CORRELATION && PARTICLE_DENSITIES.contains(&density)
}

/// Fails if the model is an inventory, and the `mixes` hold some of a material that it lacks. `sums` are its
/// outputs for them.
pub fn check_mixes(model: &Signature, mixes: &Table, sums: &Table, host: Host) -> Result<()> {
    const TITLE: &str = "the inventory";
    let Some(listing) = Listing::of(model) else { return Ok(()) };
    let evidence = Evidence { mixes, volumes: sums.numbers(VOLUME).ok() };
    let layout = mixes.layout();
    let mut lacking = Vec::new();
    let mut doubtful = Vec::new();
    for column in &layout.columns {
        let amounts = mixes.numbers(&column.name).unwrap_or_default();
        if !amounts.iter().any(|amount| *amount > 0.0) {
            continue;
        }
        match listing.judge(column, Some(&evidence)) {
            Verdict::Sound => {}
            Verdict::Lacking | Verdict::LackingUnlessTotal => lacking.push(column.name.as_str()),
            Verdict::Doubtful => doubtful.push(column.name.as_str()),
        }
    }
    if !lacking.is_empty() {
        return Err(listing.refusal(&lacking, TITLE));
    }
    if !doubtful.is_empty() {
        host.warn(Listing::doubt(&doubtful, TITLE));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use pozzolan_sdk::Unit;

    use super::*;

    fn amount(name: &str) -> Column {
        Column::number(name, Unit::parse("kg/m3"))
    }

    fn listing(materials: &[&str]) -> Listing {
        let inputs = materials.iter().copied().map(amount).collect();
        let signature = Signature::new(inputs, vec![amount("co2"), Column::number(VOLUME, None)]);
        Listing::of(&Signature { extras: vec![Column::reason()], ..signature }).unwrap()
    }

    #[test]
    fn without_mixes_only_what_cannot_be_a_total_is_lacking() {
        let listing = listing(&["cement", "GGBS", "water", "NCA", "RCA"]);
        for (name, expected) in [
            ("fly_ash", Verdict::Lacking),
            ("slag", Verdict::Lacking),
            ("coarse_aggregate", Verdict::LackingUnlessTotal),
            ("B", Verdict::LackingUnlessTotal),
            ("binder", Verdict::Sound),
            ("density", Verdict::Sound),
            ("Cement", Verdict::Sound),
        ] {
            assert_eq!(listing.judge(&amount(name), None), expected, "{name}");
        }
        let refusal = listing.refusal(&["slag"], "it").to_string();
        assert!(refusal.contains("if its `GGBS` is `slag`"), "{refusal}");
        assert!(refusal.contains("`ignore: [slag]`"), "{refusal}");
    }

    #[test]
    fn mixes_tell_a_total_and_a_material_from_other_bare_numbers() {
        let by_mix = |value: fn(f64) -> f64| (0..10).map(|mix| value(f64::from(mix))).collect::<Vec<_>>();
        let mixes = Table::new(10)
            .with("a", by_mix(|mix| 300.0 - 10.0 * mix))
            .with("b", by_mix(|mix| 50.0 + mix * mix))
            .with("both", by_mix(|mix| 350.0 - 10.0 * mix + mix * mix))
            .with("third", by_mix(|mix| 20.0 * mix))
            .with("oven", by_mix(|mix| 20.0 + mix % 3.0));
        let evidence = Evidence { mixes: &mixes, volumes: Some(by_mix(|mix| 1.0 - 20.0 * mix / 2500.0)) };
        let verdicts = ["both", "third", "oven"]
            .map(|name| listing(&["a", "b"]).judge(&Column::number(name, None), Some(&evidence)));
        assert_eq!(verdicts, [Verdict::Sound, Verdict::Lacking, Verdict::Doubtful]);
    }
}
