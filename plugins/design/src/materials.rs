//! Whether the inventories among the models count every material of a design.

use pozzolan_mixes::materials::{Evidence, Family, Listing, Role, VOLUME, Verdict};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::inputs::Rule;
use crate::problem::Problem;
use crate::surrogate::Surrogate;

/// A column of a design that an inventory has no row for.
struct Unlisted<'a> {
    column: &'a Column,
    place: Place,
    is_from_candidates: bool,
}

struct Inventory<'a> {
    problem: &'a Problem,
    /// Its position among the models.
    model: usize,
    listing: Listing,
}

/// Fails for each material that is sure to be lacking, by the models' signatures alone.
pub fn foresee(problem: &Problem) -> Result<()> {
    let mut errors = Vec::new();
    for inventory in Inventory::all(problem) {
        let mut lacking = inventory.unlisted();
        lacking.retain(|unlisted| {
            // Only its rows can tell whether a table of candidates has any of it.
            !unlisted.is_from_candidates && inventory.listing.judge(unlisted.column, None) == Verdict::Lacking
        });
        errors.extend(inventory.refusal(&lacking));
    }
    Error::all(errors)
}

/// Fails for each material that is lacking, with the models' data to tell totals from materials.
pub fn check(
    problem: &Problem,
    models: &[impl Surrogate],
    candidates: Option<&Table>,
    host: Host,
) -> Result<()> {
    let mut errors = Vec::new();
    for inventory in Inventory::all(problem) {
        let mut lacking = Vec::new();
        let mut doubtful = Vec::new();
        for unlisted in inventory.unlisted() {
            let name = unlisted.column.name.as_str();
            let amounts =
                candidates.filter(|_| unlisted.is_from_candidates).and_then(|table| table.numbers(name).ok());
            if amounts.is_some_and(|amounts| !amounts.iter().any(|amount| *amount > 0.0)) {
                continue;
            }
            match inventory.judge(unlisted.column, models, candidates)? {
                Verdict::Sound => {}
                Verdict::Lacking | Verdict::LackingUnlessTotal => lacking.push(unlisted),
                Verdict::Doubtful => doubtful.push(name),
            }
        }
        errors.extend(inventory.refusal(&lacking));
        if !doubtful.is_empty() {
            host.warn(Listing::doubt(&doubtful, &inventory.title()));
        }
    }
    Error::all(errors)
}

impl<'a> Inventory<'a> {
    fn all(problem: &'a Problem) -> Vec<Self> {
        let sources = problem.sources.iter().enumerate();
        sources
            .filter_map(|(model, source)| Some(Self { problem, model, listing: source.listing()? }))
            .collect()
    }

    fn title(&self) -> String {
        let source = &self.problem.sources[self.model];
        if source.label.is_empty() { "the inventory".into() } else { source.title(self.model) }
    }

    /// The design's inputs that may be above zero, and the outputs of the models that feed it, unless it lists them or
    /// they are accounted for in another way.
    fn unlisted(&self) -> Vec<Unlisted<'a>> {
        let mut unlisted = Vec::new();
        for input in self.problem.inputs.iter().filter(|input| !input.is_always_zero()) {
            if !self.is_split_up(&input.column) {
                let is_from_candidates = matches!(input.rule, Rule::Listed);
                unlisted.push(Unlisted {
                    column: &input.column,
                    place: input.place.clone(),
                    is_from_candidates,
                });
            }
        }
        for (giver, source) in self.problem.sources.iter().enumerate() {
            if self.problem.scope.chain.feeds(giver, self.model) {
                // An output with no unit is as likely a step in a calculation.
                for column in source.outputs().filter(|output| output.shown_unit().is_some()) {
                    let place = Place::port("models").join(giver);
                    unlisted.push(Unlisted { column, place, is_from_candidates: false });
                }
            }
        }
        unlisted.retain(|Unlisted { column, .. }| {
            !self.listing.has(&column.name)
                && !self.is_counted_elsewhere(column)
                && !self.is_stated_total(column)
        });
        unlisted
    }

    /// Whether another model turns it into amounts that are listed, as `binder` into `cement` and `fly_ash`.
    fn is_split_up(&self, column: &Column) -> bool {
        let chain = &self.problem.scope.chain;
        let mut sources = self.problem.sources.iter().enumerate();
        if !sources.any(|(model, source)| chain.feeds(model, self.model) && source.takes(&column.name)) {
            return false;
        }
        match Role::of(column) {
            Role::Material(Some(family)) if column.shown_unit().is_some() => chain
                .links
                .iter()
                .any(|link| link.taker == self.model && Family::of(&link.input) == Some(family)),
            _ => true,
        }
    }

    /// Inventories with no material in common share the mix between them, as one for binders and one for the rest.
    fn is_counted_elsewhere(&self, column: &Column) -> bool {
        Self::all(self.problem).iter().filter(|other| other.model != self.model).any(|other| {
            let is_unknown = other.listing.materials().next().is_none();
            let overlaps = other.listing.materials().any(|material| self.listing.has(&material.name));
            is_unknown || (other.listing.has(&column.name) && !overlaps)
        })
    }

    /// Whether a constraint such as `b == cement + slag` makes it the sum of listed materials.
    fn is_stated_total(&self, column: &Column) -> bool {
        let bare = |text: &str| text.trim_matches([' ', '`', '(', ')']).to_string();
        let states = |total: &str, parts: &str| {
            names::fold(&bare(total)) == names::fold(&column.name)
                && parts.split('+').all(|part| self.listing.has(&bare(part)))
        };
        let constraints = self.problem.goals.constraints.iter();
        let mut equations = constraints.filter_map(|constraint| constraint.text.split_once("=="));
        equations.any(|(left, right)| states(left, right) || states(right, left))
    }

    fn judge(
        &self,
        column: &Column,
        models: &[impl Surrogate],
        candidates: Option<&Table>,
    ) -> Result<Verdict> {
        if Role::of(column) == Role::Other {
            return Ok(Verdict::Sound);
        }
        let mut tables = Vec::new();
        for model in models {
            tables.extend(model.tested()?);
        }
        let Some(mixes) = tables.iter().chain(candidates).find(|table| table.column(&column.name).is_ok())
        else {
            return Ok(self.listing.judge(column, None));
        };
        // Where the mixes lack one of the inventory's inputs, they have no volume to go by.
        let volumes = models[self.model].predict(mixes, false).and_then(|sums| sums.numbers(VOLUME)).ok();
        Ok(self.listing.judge(column, Some(&Evidence { mixes, volumes })))
    }

    fn refusal(&self, lacking: &[Unlisted]) -> Option<Error> {
        let place = lacking.first()?.place.clone();
        let names: Vec<&str> = lacking.iter().map(|unlisted| unlisted.column.name.as_str()).collect();
        Some(self.listing.refusal(&names, &self.title()).at(place))
    }
}
