//! This checks that the inventories among the models count every material that a design may hold.
//!
//! An inventory sums the cost, the carbon and the volume of the materials that it lists. One that it lacks
//! would be free and take no room, and a search would use as much of it as it could.

use pozzolan_mixes::materials::{Evidence, Family, Listing, Role, VOLUME, Verdict};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::models::{Surrogate, TestedInputs};
use crate::problem::{Assignment, Problem};

/// Fails for each material that is sure to be lacking, by the models' signatures alone.
pub fn check_signatures(problem: &Problem) -> Result<()> {
    let mut errors = Vec::new();
    for inventory in Inventory::all_in(problem) {
        let mut lacking = inventory.unlisted_columns();
        // Only its rows can tell whether a table of candidates holds any of a material.
        lacking.retain(|unlisted| !unlisted.is_from_candidates);
        lacking.retain(|unlisted| inventory.listing.judge(unlisted.column, None) == Verdict::Lacking);
        if !lacking.is_empty() {
            errors.push(inventory.refusal(&lacking));
        }
    }
    Error::all(errors)
}

/// Fails for each material that is lacking, and warns of the columns that may be one. The models' data and
/// the candidates tell a material from a total of others, such as `binder`.
pub fn check_with_data(
    problem: &Problem,
    models: &[impl Surrogate],
    candidates: Option<&Table>,
    host: Host,
) -> Result<()> {
    let mut errors = Vec::new();
    for inventory in Inventory::all_in(problem) {
        let mut lacking = Vec::new();
        let mut doubtful = Vec::new();
        for unlisted in inventory.unlisted_columns() {
            let name = unlisted.column.name.as_str();
            if unlisted.is_from_candidates
                && candidates.is_some_and(|candidates| holds_none(candidates, name))
            {
                continue;
            }
            match inventory.verdict_on(unlisted.column, models, candidates)? {
                Verdict::Sound => {}
                Verdict::Lacking | Verdict::LackingUnlessTotal => lacking.push(unlisted),
                Verdict::Doubtful => doubtful.push(name),
            }
        }
        if !lacking.is_empty() {
            errors.push(inventory.refusal(&lacking));
        }
        if !doubtful.is_empty() {
            host.warn(Listing::doubt(&doubtful, &inventory.title()));
        }
    }
    Error::all(errors)
}

fn holds_none(mixes: &Table, material: &str) -> bool {
    mixes.numbers(material).is_ok_and(|amounts| !amounts.iter().any(|amount| *amount > 0.0))
}

/// A column of a design that an inventory has no row for. It need not be a material.
struct UnlistedColumn<'a> {
    column: &'a Column,
    place: Place,
    is_from_candidates: bool,
}

struct Inventory<'a> {
    problem: &'a Problem,
    /// This is its position among the models.
    model: usize,
    listing: Listing,
}

impl<'a> Inventory<'a> {
    fn all_in(problem: &'a Problem) -> Vec<Self> {
        let mut inventories = Vec::new();
        for (position, model) in problem.models.iter().enumerate() {
            if let Some(listing) = model.listing() {
                inventories.push(Self { problem, model: position, listing });
            }
        }
        inventories
    }

    fn title(&self) -> String {
        let model = &self.problem.models[self.model];
        if model.label.is_empty() { "the inventory".into() } else { model.title(self.model) }
    }

    /// Returns the design's inputs that may be above zero, and the outputs of the models that feed the
    /// inventory, unless it lists them or they are accounted for in another way.
    fn unlisted_columns(&self) -> Vec<UnlistedColumn<'a>> {
        let mut unlisted = Vec::new();
        for input in &self.problem.inputs {
            if !input.is_always_zero() && !self.is_split_up(&input.column) {
                unlisted.push(UnlistedColumn {
                    column: &input.column,
                    place: input.place.clone(),
                    is_from_candidates: matches!(input.assignment, Assignment::FromCandidates),
                });
            }
        }
        for (producer, model) in self.problem.models.iter().enumerate() {
            if self.problem.chain.feeds(producer, self.model) {
                // An output with no unit is as likely to be a step in a calculation as a material.
                for column in model.outputs().iter().filter(|output| output.shown_unit().is_some()) {
                    let place = Place::port("models").join(producer);
                    unlisted.push(UnlistedColumn { column, place, is_from_candidates: false });
                }
            }
        }
        unlisted.retain(|UnlistedColumn { column, .. }| {
            !self.listing.has(&column.name)
                && !self.is_counted_elsewhere(column)
                && !self.is_stated_total(column)
        });
        unlisted
    }

    /// Says whether another model turns an input into amounts that are listed, as a formula may turn `binder`
    /// into `cement` and `fly_ash`.
    fn is_split_up(&self, input: &Column) -> bool {
        let chain = &self.problem.chain;
        let mut models = self.problem.models.iter().enumerate();
        if !models.any(|(producer, model)| chain.feeds(producer, self.model) && model.takes(&input.name)) {
            return false;
        }
        match Role::of(input) {
            // The amount of a known material may merely enter a formula, as cement does in one for the water.
            // It is split up only if the inventory is fed a material of the same family.
            Role::Material(Some(family)) if input.shown_unit().is_some() => {
                let mut incoming = chain.links.iter().filter(|link| link.consumer == self.model);
                incoming.any(|link| Family::of(&link.input) == Some(family))
            }
            _ => true,
        }
    }

    /// Inventories with no material in common share the mix between them, such as one for the binders and one
    /// for the rest. One whose materials are not known yet may be such a partner.
    fn is_counted_elsewhere(&self, column: &Column) -> bool {
        Self::all_in(self.problem).iter().filter(|other| other.model != self.model).any(|other| {
            let is_unknown = other.listing.materials().next().is_none();
            let overlaps = other.listing.materials().any(|material| self.listing.has(&material.name));
            is_unknown || (other.listing.has(&column.name) && !overlaps)
        })
    }

    /// Says whether a constraint such as `b == cement + slag` makes the column a sum of listed materials.
    fn is_stated_total(&self, column: &Column) -> bool {
        let states_total = |total: &str, sum: &str| {
            names::fold(bare_name(total)) == names::fold(&column.name)
                && sum.split('+').all(|term| self.listing.has(bare_name(term)))
        };
        let constraints = self.problem.goals.constraints.iter();
        let mut equations = constraints.filter_map(|constraint| constraint.text.split_once("=="));
        equations.any(|(left, right)| states_total(left, right) || states_total(right, left))
    }

    /// Decides whether an unlisted column is a material, by the first table of real mixes that has it.
    fn verdict_on(
        &self,
        column: &Column,
        models: &[impl Surrogate],
        candidates: Option<&Table>,
    ) -> Result<Verdict> {
        if Role::of(column) == Role::Other {
            return Ok(Verdict::Sound);
        }
        let tested = TestedInputs::of(models)?;
        let mut tables = tested.tables.iter().chain(candidates);
        let Some(mixes) = tables.find(|table| table.column(&column.name).is_ok()) else {
            return Ok(self.listing.judge(column, None));
        };
        // Where the mixes lack one of the inventory's inputs, they have no volume to go by.
        let volumes = models[self.model].predict(mixes).and_then(|sums| sums.numbers(VOLUME)).ok();
        Ok(self.listing.judge(column, Some(&Evidence { mixes, volumes })))
    }

    /// Returns one error for all the `lacking` materials, at the place of the first. There must be one.
    fn refusal(&self, lacking: &[UnlistedColumn]) -> Error {
        let names: Vec<&str> = lacking.iter().map(|unlisted| unlisted.column.name.as_str()).collect();
        self.listing.refusal(&names, &self.title()).at(lacking[0].place.clone())
    }
}

/// Strips the spaces, backticks and brackets round a name in a formula.
fn bare_name(text: &str) -> &str {
    text.trim_matches([' ', '`', '(', ')'])
}
