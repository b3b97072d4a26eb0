//! This file chooses the terms that a design can test, tests them, and lays out the table of the analysis.

use pozzolan_contracts::agreed_columns::P_VALUE;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::design::Design;
use super::stratum::{self, Squares, Stratum, Term, Type};

/// The work grows with the cube of the terms' degrees of freedom.
const MOST_DEGREES_OF_FREEDOM: usize = 1000;
/// The report's sentences name so many terms each.
const MOST_TERMS_IN_WORDS: usize = 7;
/// A residual below this share of the total is a rounding error.
const ROUNDING: f64 = 1e-24;

/// One row of the table.
#[derive(Default)]
pub struct Effect {
    pub name: String,
    pub squares: Option<Squares>,
    /// This is the error that it is tested against, if it is tested.
    error: Option<Squares>,
    /// This is in per cent of the total sum of squares.
    pub share: f64,
    pub reason: Option<String>,
}

impl Effect {
    fn f(&self) -> f64 {
        self.squares.zip(self.error).map_or(f64::NAN, |(own, error)| own.mean() / error.mean())
    }

    pub fn p(&self) -> f64 {
        let Some((own, error)) = self.squares.zip(self.error) else { return f64::NAN };
        let distribution =
            FisherSnedecor::new(own.degrees_of_freedom as f64, error.degrees_of_freedom as f64);
        distribution.map_or(f64::NAN, |distribution| distribution.sf(self.f()))
    }
}

pub struct Analysis {
    pub effects: Vec<Effect>,
    /// These are the errors between batches and within them. Each is there only if it can test anything.
    pub errors: [Option<Squares>; 2],
    pub units_per_batch: f64,
    /// Interactions of more factors than this were left in the residual.
    pub order: usize,
}

impl Analysis {
    /// Without an `order`, it takes all interactions that the design can test.
    pub fn of(design: &Design, order: Option<usize>, kind: Type, host: Host) -> Result<Self> {
        let strata = Stratum::all(design);
        let factors = design.factors.len();
        let fitted_order = order.map_or_else(|| testable_order(design, &strata), |order| order.min(factors));
        let terms = stratum::terms(factors, fitted_order);
        if size(design, &terms) > MOST_DEGREES_OF_FREEDOM {
            let most = design.factors.iter().max_by_key(|factor| factor.levels()).expect("a factor");
            let error = Error::new(format!(
                "the terms have more than {MOST_DEGREES_OF_FREEDOM} degrees of freedom, with {} levels of \
                 `{}`",
                most.levels(),
                most.name
            ));
            return Err(
                error.help("lower `interactions`, or fit a factor that is measured with `table.regress`")
            );
        }
        let total: f64 = strata.iter().map(Stratum::total).sum();
        let share = |squares: Squares| 100.0 * squares.sum / total;

        let mut analysis = Self {
            effects: Vec::new(),
            errors: [None; 2],
            units_per_batch: strata[0].units_per_batch,
            order: fitted_order,
        };
        for (stratum, usable_error) in strata.iter().zip(&mut analysis.errors) {
            let error = stratum.error(&terms);
            let obstacle = if error.degrees_of_freedom == 0 {
                Some("There are no replicates, so nothing is left to test against.")
            } else {
                (error.sum <= ROUNDING * total)
                    .then_some("The replicates are all equal, so there is no scatter to test against.")
            };
            *usable_error = obstacle.is_none().then_some(error);
            let own: Vec<&Term> = terms.iter().filter(|term| stratum.has(term)).collect();
            let sums = host.map(own.len(), |i| Ok(stratum.squares_of(own[i], &terms, kind)))?;
            for (term, squares) in own.into_iter().zip(sums) {
                let name = design.name_of(term);
                let is_whole = squares.degrees_of_freedom == stratum::degrees_of_freedom(design, term);
                if kind == Type::Three && !is_whole {
                    let error = Error::new(format!(
                        "Type III sums of squares are not defined for `{name}`, since cells are empty"
                    ));
                    return Err(error.help("leave out `type`, or set `interactions: false`").at(at!("type")));
                }
                analysis.effects.push(if squares.degrees_of_freedom == 0 {
                    Effect::untested(name, "It cannot be told from the other terms, since cells are empty.")
                } else {
                    let partly = (!is_whole).then_some("Cells are empty, so only a part of it is tested.");
                    let reason = obstacle.or(partly).map(String::from);
                    Effect {
                        name,
                        squares: Some(squares),
                        error: *usable_error,
                        share: share(squares),
                        reason,
                    }
                });
            }
            let name = if strata.len() > 1 && !stratum.is_within_batches { "batches" } else { "residual" };
            analysis.effects.push(Effect {
                name: name.into(),
                squares: Some(error),
                share: share(error),
                ..Effect::default()
            });
        }
        if order.is_none() {
            // Only the next order is listed, since a fraction of many factors lacks thousands.
            let left_out = stratum::terms(factors, fitted_order + 1)
                .into_iter()
                .filter(|term| term.len() > fitted_order);
            let reason =
                "The design has too few cells or replicates to test it, so it is part of the residual.";
            let residual = analysis.effects.len() - 1;
            analysis.effects.splice(
                residual..residual,
                left_out.map(|term| Effect::untested(design.name_of(&term), reason)),
            );
        }
        Ok(analysis)
    }

    /// Says which terms are significant at that level.
    pub fn in_words(&self, value: &str, level: f64) -> Option<String> {
        let describe = |effect: &Effect| {
            let p = effect.p();
            let p = if p < 0.001 { "p < 0.001".into() } else { format!("p = {p:.3}") };
            let share = if effect.share < 1.0 { "under 1".into() } else { format!("{:.0}", effect.share) };
            format!("`{}` ({p}, {share} % of the variance)", effect.name)
        };
        let tested = self.effects.iter().filter(|effect| !effect.p().is_nan());
        let (mut significant, others): (Vec<&Effect>, Vec<&Effect>) =
            tested.partition(|effect| effect.p() < level);
        significant.sort_by(|first, second| second.share.total_cmp(&first.share));
        let listed = |effects: &[&Effect]| {
            let further = effects.len().saturating_sub(MOST_TERMS_IN_WORDS);
            let further = (further > 0).then(|| names::count(further, "further term"));
            names::joined(effects.iter().copied().take(MOST_TERMS_IN_WORDS).map(describe).chain(further))
        };
        let mut sentences = Vec::new();
        if !significant.is_empty() {
            sentences.push(format!("`{value}` depends significantly on {}.", listed(&significant)));
        }
        if !others.is_empty() {
            sentences.push(format!("`{value}` is not shown to depend on {}.", listed(&others)));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }
}

impl Effect {
    fn untested(name: String, reason: &str) -> Self {
        Self { name, share: f64::NAN, reason: Some(reason.into()), ..Self::default() }
    }
}

fn size(design: &Design, terms: &[Term]) -> usize {
    terms.iter().fold(0, |sum: usize, term| sum.saturating_add(stratum::degrees_of_freedom(design, term)))
}

/// Returns the most factors that an interaction may have, so that an error is left to test against, and no
/// main effect is lost in the interactions of the others, as it is in an orthogonal array.
fn testable_order(design: &Design, strata: &[Stratum]) -> usize {
    let factors = design.factors.len();
    let main_effects = stratum::terms(factors, 1);
    let is_testable = |terms: &[Term]| {
        let keeps_main_effects = |stratum: &Stratum| {
            let freedom =
                |term: &Term, among: &[Term]| stratum.squares_of(term, among, Type::Two).degrees_of_freedom;
            main_effects
                .iter()
                .filter(|term| stratum.has(term))
                .all(|term| freedom(term, terms) == freedom(term, &main_effects))
        };
        size(design, terms) <= MOST_DEGREES_OF_FREEDOM
            && strata
                .iter()
                .all(|stratum| stratum.error(terms).degrees_of_freedom > 0 && keeps_main_effects(stratum))
    };
    (2..=factors).rfind(|&order| is_testable(&stratum::terms(factors, order))).unwrap_or(1)
}

pub fn table(effects: &[Effect], value: &Column) -> Table {
    let squared = |name: &str| Column::number(name, value.unit.as_ref().and_then(|unit| unit.power(2.0)));
    let each = |number: &dyn Fn(&Effect) -> f64| Vec::from_iter(effects.iter().map(number));
    let of_squares = |number: fn(Squares) -> f64| each(&|effect| effect.squares.map_or(f64::NAN, number));
    Table::new(effects.len())
        .with("term", Vec::from_iter(effects.iter().map(|effect| effect.name.as_str())))
        .with("df", of_squares(|squares| squares.degrees_of_freedom as f64))
        .with(squared("sum_of_squares"), of_squares(|squares| squares.sum))
        .with(squared("mean_square"), of_squares(Squares::mean))
        .with("f", each(&Effect::f))
        .with(P_VALUE.of_kind(ColumnKind::Number), each(&Effect::p))
        .with(Column::number("share", Unit::parse("%")), each(&|effect| effect.share))
        .with(Column::reason(), Vec::from_iter(effects.iter().map(|effect| effect.reason.clone())))
}
