//! Engineers think in a binder content, its shares and a ratio of water, while an inventory needs amounts.
//! Where the user varies the first and a model lacks the second, this file makes a model of the formulas
//! between them.

use pozzolan_mixes::materials::{Constituent, Constituents, GREATEST_DOSE, Part, for_weighing, has_word};
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::names::in_formula;
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;

use crate::models::TestedInputs;
use crate::problem::DesignInput;

/// The amounts that follow from proportions have so many digits, as those that are varied do.
const DIGITS: i32 = 3;

/// This is the inside of the model. Each formula stands under the heading of the amount that it gives.
#[derive(Serialize, Deserialize)]
pub struct Proportions {
    pub formulas: IndexMap<String, FormulaText>,
    /// Whether the amounts are rounded to what can be weighed.
    is_rounded: bool,
}

impl Predictor for Proportions {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, _: Host) -> Result<Table> {
        let derivation = Derivation::bind(&self.formulas, &rows.layout())?;
        let mut amounts = derivation.apply(rows)?.select(derivation.columns().map(|column| &column.name))?;
        for column in derivation.columns().filter(|_| self.is_rounded) {
            let rounded: Vec<f64> = amounts
                .numbers(&column.name)?
                .into_iter()
                .map(|amount| for_weighing(amount, DIGITS))
                .collect();
            amounts = amounts.with(column, rounded);
        }
        Ok(amounts)
    }
}

/// Returns a proportion of mixes that are given by their amounts, if the `variable` is one. `high` is the
/// upper end of its range, which tells a percentage from a fraction.
pub fn of_tested_mixes(variable: &Column, high: f64, mixes: &Table) -> Result<Option<Vec<f64>>> {
    let constituents = Constituents::of(mixes)?;
    let sum = |is_wanted: &dyn Fn(Part) -> bool| -> Result<Vec<f64>> {
        let mut sums = vec![0.0; mixes.rows()];
        for amount in constituents.0.iter().filter(|amount| is_wanted(amount.part) && !amount.is_share()) {
            for (sum, value) in sums.iter_mut().zip(mixes.numbers(&amount.column.name)?) {
                *sum += value;
            }
        }
        Ok(sums)
    };
    let binders = sum(&Part::is_powder)?;
    let waters = sum(&|part| part == Part::Water)?;
    let wanted = Constituents::by_names(std::slice::from_ref(variable)).0.remove(0);
    let (amounts, wholes, factor) = match wanted.part {
        Part::Binder => return Ok(Some(binders)),
        Part::WaterBinder => (waters, binders, 1.0),
        Part::WaterCement => (waters, sum(&|part| part == Part::Cement)?, 1.0),
        Part::Other => return Ok(None),
        _ if wanted.is_share() => {
            let factor = if high > greatest_fraction(wanted.part) { 100.0 } else { 1.0 };
            (sum(&|part| part == wanted.part)?, binders, factor)
        }
        _ => return Ok(None),
    };
    Ok(Some(amounts.into_iter().zip(wholes).map(|(amount, whole)| factor * amount / whole).collect()))
}

/// A share of the binder that exceeds this is a percentage.
fn greatest_fraction(part: Part) -> f64 {
    if part == Part::Plasticizer { GREATEST_DOSE } else { 1.0 }
}

impl Proportions {
    /// What their model is called among a problem's.
    pub const LABEL: &str = "the proportions";

    /// Says whether some amount could follow from the `declared` inputs.
    pub fn are_among(declared: &[DesignInput]) -> bool {
        let columns: Vec<Column> = declared.iter().map(|input| input.column.clone()).collect();
        Constituents::by_names(&columns).0.iter().any(|given| {
            given.is_share() || [Part::Binder, Part::WaterBinder, Part::WaterCement].contains(&given.part)
        })
    }

    /// Returns the formulas for those of the `unset` inputs that follow from the `declared` ones, with the
    /// signature of their model. `tested` tells percentages from fractions where the settings do not.
    pub fn find(
        declared: &[DesignInput],
        unset: &[Column],
        tested: &TestedInputs,
        is_rounded: bool,
    ) -> Result<Option<(Signature, Self)>> {
        let columns: Vec<Column> = declared.iter().map(|input| input.column.clone()).collect();
        let given = Given { constituents: Constituents::by_names(&columns), declared, tested };
        let needed = Constituents::by_names(unset);
        let mut formulas = IndexMap::new();
        for amount in needed.0.iter().filter(|amount| !amount.is_share()) {
            // One share cannot say how much there is of each of two materials.
            if needed.amounts_of(amount.part).count() == 1
                && let Some(formula) = given.formula_for(amount.part)
            {
                formulas.insert(amount.column.heading(), formula.as_str().into());
            }
        }
        if formulas.is_empty() {
            return Ok(None);
        }
        if let (Some(binder), Some(cement)) = (given.amount(Part::Binder), given.amount(Part::Cement)) {
            let error = Error::new(format!(
                "`{binder}` and `{cement}` are both given, and may contradict each other"
            ));
            return Err(error
                .help("leave one out: it follows from the other and the additions")
                .at(at!("vary")));
        }
        let layout = Layout::new(columns);
        let derivation = Derivation::bind(&formulas, &layout).map_err(|error| {
            error.context("in the amounts that follow from the proportions").at(at!("vary"))
        })?;
        let outputs: Vec<Column> = derivation.columns().cloned().collect();
        let (_, sources) = derivation.needed_for(&Vec::from_iter(outputs.iter().map(|output| &output.name)));
        let inputs = sources.iter().filter_map(|name| layout.get(name)).cloned().collect();
        Ok(Some((Signature::new(inputs, outputs), Self { formulas, is_rounded })))
    }
}

/// The inputs that the user has declared. Its methods return parts of formulas.
struct Given<'a> {
    constituents: Constituents,
    declared: &'a [DesignInput],
    tested: &'a TestedInputs,
}

impl Given<'_> {
    fn formula_for(&self, part: Part) -> Option<String> {
        match part {
            Part::Cement => self.cement(),
            Part::Binder => self.binder(),
            Part::Water => match self.ratio(Part::WaterBinder) {
                Some(ratio) => Some(format!("{ratio} * {}", self.binder()?)),
                None => Some(format!("{} * {}", self.ratio(Part::WaterCement)?, self.cement()?)),
            },
            Part::Plasticizer => Some(format!("{} * {}", self.only_share(part)?, self.binder()?)),
            _ if part.is_powder() => Some(format!("{} * {}", self.only_share(part)?, self.binder()?)),
            _ => None,
        }
    }

    fn amount(&self, part: Part) -> Option<String> {
        self.constituents.amounts_of(part).next().map(|amount| in_formula(&amount.name))
    }

    fn ratio(&self, part: Part) -> Option<String> {
        self.constituents.playing(part).next().map(|ratio| in_formula(&ratio.column.name))
    }

    /// Returns the binder if it is declared, or follows from the water and its ratio.
    fn stated_binder(&self) -> Option<String> {
        let by_water =
            || Some(format!("({} / {})", self.amount(Part::Water)?, self.ratio(Part::WaterBinder)?));
        self.amount(Part::Binder).or_else(by_water)
    }

    /// Returns the cement if it is declared, or follows from the water and its ratio.
    fn stated_cement(&self) -> Option<String> {
        let by_water =
            || Some(format!("({} / {})", self.amount(Part::Water)?, self.ratio(Part::WaterCement)?));
        self.amount(Part::Cement).or_else(by_water)
    }

    fn binder(&self) -> Option<String> {
        let by_cement = || {
            Some(format!(
                "(({}{}) / {})",
                self.stated_cement()?,
                self.additions(" + "),
                self.unreplaced_share()
            ))
        };
        self.stated_binder().or_else(by_cement)
    }

    fn cement(&self) -> Option<String> {
        let by_binder = || {
            Some(format!(
                "({} * {}{})",
                self.stated_binder()?,
                self.unreplaced_share(),
                self.additions(" - ")
            ))
        };
        self.stated_cement().or_else(by_binder)
    }

    /// Returns the additions that are declared by their amounts, each after a sign.
    fn additions(&self, sign: &str) -> String {
        let additions = Part::ADDITIONS.into_iter().flat_map(|part| self.constituents.amounts_of(part));
        additions.map(|addition| format!("{sign}{}", in_formula(&addition.name))).collect()
    }

    fn unreplaced_share(&self) -> String {
        let shares = Part::ADDITIONS.into_iter().flat_map(|part| self.shares(part));
        format!("(1{})", shares.map(|share| format!(" - {share}")).collect::<String>())
    }

    fn only_share(&self, part: Part) -> Option<String> {
        <[String; 1]>::try_from(self.shares(part)).ok().map(|[only]| only)
    }

    fn shares(&self, part: Part) -> Vec<String> {
        let mut shares = Vec::new();
        for (constituent, input) in self.constituents.0.iter().zip(self.declared) {
            if constituent.part == part && constituent.is_share() {
                let divisor = match constituent.column.shown_unit() {
                    Some(_) => " / (100 %)",
                    None if self.is_bare_percentage(constituent, input) => " / 100",
                    None => "",
                };
                shares.push(format!("{}{divisor}", in_formula(&constituent.column.name)));
            }
        }
        shares
    }

    /// Without a unit, the name or the size of the numbers must tell.
    fn is_bare_percentage(
        &self,
        Constituent { column, part, .. }: &Constituent,
        input: &DesignInput,
    ) -> bool {
        let greatest = greatest_fraction(*part);
        let tested = self.tested.ranges(column).unwrap_or_default();
        let mut numbers = input.written_numbers().into_iter().chain(tested.iter().map(|range| range.high));
        let is_called_so = column.name.contains('%') || has_word(&column.name, "pct percent*");
        is_called_so || numbers.any(|number| number > greatest)
    }
}
