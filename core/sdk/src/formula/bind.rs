//! Checks a formula against a table's columns, and works out its kind, its unit and its conversions.

use std::ops::Range;

use super::kinds::kind_of;
use super::parse::{Expression, Formula, Function, Syntax};
use super::term::Term;
use super::term_unit::{TermUnit, unclear};
use super::unsettled::{Remedy, Unsettled};
use crate::units::Conversion;
use crate::{Column, ColumnKind, Error, Layout, Result, Unit, bail};

/// A formula that can be evaluated on any table with the layout that it was bound to.
#[derive(Clone, Debug)]
pub struct Bound {
    pub(super) root: Step,
    kind: ColumnKind,
    unit: Option<Unit>,
    columns: Vec<String>,
    conversions: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Number(f64),
    Text(String),
    Numbers(String),
    Texts(String),
    Convert(Conversion, Box<Step>),
    Apply(Function, Vec<Step>),
}

impl Bound {
    /// The column that the formula fills.
    pub fn column(&self, name: &str) -> Column {
        Column { unit: self.unit.clone(), ..Column::new(name, self.kind) }
    }

    pub fn kind(&self) -> ColumnKind {
        self.kind
    }

    /// The columns that it reads, spelled as the table spells them.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The conversions that it makes, each as `from psi to MPa`.
    pub fn conversions(&self) -> &[String] {
        &self.conversions
    }
}

/// What a formula's numbers are for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Result,
    /// See [`Derivation::plan_features`](super::Derivation::plan_features).
    Feature,
}

impl Formula {
    pub fn bind(&self, layout: &Layout) -> Result<Bound> {
        self.bind_in(layout, None)
    }

    /// Like [`bind`](Self::bind), with the result converted to `unit`, or declared to be in it where the
    /// formula's own unit is not known.
    pub fn bind_in(&self, layout: &Layout, unit: Option<&Unit>) -> Result<Bound> {
        self.bind_for(Purpose::Result, layout, unit)
    }

    pub(super) fn bind_for(&self, purpose: Purpose, layout: &Layout, unit: Option<&Unit>) -> Result<Bound> {
        let mut binder = Binder {
            layout,
            text: &self.text,
            feature: (purpose == Purpose::Feature && unit.is_none()).then(|| self.root.span.clone()),
            columns: Vec::new(),
            conversions: Vec::new(),
            unsettled: Unsettled::default(),
        };
        let term = binder.term(&self.root).and_then(|term| binder.result(term, unit));
        // Where files disagree, any other complaint about units may only follow from that.
        binder.unsettled.verdict(&self.text)?;
        let term = term?;
        Ok(Bound {
            unit: term.unit.for_column().filter(|_| term.kind != ColumnKind::Boolean),
            root: term.step,
            kind: term.kind,
            columns: binder.columns,
            conversions: binder.conversions,
        })
    }
}

struct Binder<'a> {
    layout: &'a Layout,
    text: &'a str,
    /// The span of the whole formula, if it is a feature that may be shifted or scaled.
    feature: Option<Range<usize>>,
    columns: Vec<String>,
    conversions: Vec<String>,
    unsettled: Unsettled,
}

impl Binder<'_> {
    /// The whole formula, in the unit that is asked for.
    fn result(&mut self, term: Term, wanted: Option<&Unit>) -> Result<Term> {
        let Some(wanted) = wanted else { return self.settle(term) };
        if term.kind != ColumnKind::Number {
            bail!("only numbers can have a unit");
        }
        // An empirical law makes a stress of a plain ratio. Only to another ratio, such as %, is it converted.
        if term.unit.unit == Some(Unit::ONE) && !wanted.converts_to(&Unit::ONE) {
            return Ok(Term { unit: TermUnit::of(Some(wanted.clone())), ..term });
        }
        self.convert(term.yielding_to(wanted), wanted)
    }

    fn term(&mut self, expression: &Expression) -> Result<Term> {
        let span = expression.span.clone();
        let term = match &expression.syntax {
            Syntax::Number(value) => Ok(Term::new(Step::Number(*value), ColumnKind::Number, None)),
            Syntax::Text(text) => Ok(Term::new(Step::Text(text.clone()), ColumnKind::Text, None)),
            Syntax::Name(name) => self.name(name),
            Syntax::Amount(value, unit) => self.amount(*value, unit, &self.text[span.clone()]),
            Syntax::Apply(function, arguments) => {
                let terms: Vec<Result<Term>> = arguments.iter().map(|argument| self.term(argument)).collect();
                Error::all(terms.iter().filter_map(|term| term.as_ref().err().cloned()))?;
                self.apply(*function, terms.into_iter().flatten().collect(), &span)
            }
        };
        let term = term.map_err(|error| error.span(span.clone()))?;
        Ok(Term { span, ..term })
    }

    fn amount(&self, value: f64, unit: &Unit, typed: &str) -> Result<Term> {
        let last_word = typed.trim_end_matches(')').split_whitespace().next_back().unwrap_or_default();
        if self.layout.names().any(|column| column == last_word && column == unit.to_string()) {
            return Err(Error::new(format!("`{unit}` may be the unit or the column"))
                .help("write `*` for a product, or spell the unit out, as in `28 days`"));
        }
        Ok(Term::new(Step::Number(value), ColumnKind::Number, Some(unit.clone())))
    }

    fn name(&mut self, name: &str) -> Result<Term> {
        let exists = self.layout.names().any(|column| column == name);
        let constant = |value, kind| Ok(Term::new(Step::Number(value), kind, None));
        match name {
            "pi" if !exists => return constant(std::f64::consts::PI, ColumnKind::Number),
            "true" | "false" if !exists => return constant(f64::from(name == "true"), ColumnKind::Boolean),
            _ => {}
        }
        let Column { name, kind, unit, .. } = self.layout.column(name)?.clone();
        if !self.columns.contains(&name) {
            self.columns.push(name.clone());
        }
        match kind {
            // Dates are written year first, so they compare rightly as text.
            ColumnKind::Text | ColumnKind::Date => Ok(Term::new(Step::Texts(name), ColumnKind::Text, None)),
            kind if kind.is_numeric() => {
                Ok(Term { unit: TermUnit::of_column(unit), ..Term::new(Step::Numbers(name), kind, None) })
            }
            kind => bail!("column `{name}` holds {}, which a formula cannot use", kind.contents()),
        }
    }

    /// Notes a term that depends on a disagreement between files, and has no unit that could say how.
    fn require_firm(&mut self, term: &mut Term) {
        if !term.unit.is_firm() && term.unit.disagreement().is_some() {
            self.unsettled.add(&term.span, &term.unit, Remedy::None);
            term.unit = TermUnit::of(None);
        }
    }

    fn convert(&mut self, mut term: Term, to: &Unit) -> Result<Term> {
        self.require_firm(&mut term);
        let step = match (term.unit.to(to)?, &term.unit.unit, term.step) {
            (Some(conversion), _, Step::Number(value)) => Step::Number(conversion.apply_to_typed(value)),
            (Some(conversion), Some(from), step) => {
                self.conversions.push(format!("from {} to {}", from.called(), to.called()));
                Step::Convert(conversion, Box::new(step))
            }
            (_, _, step) => step,
        };
        Ok(Term { step, unit: TermUnit::of(Some(to.clone())), ..term })
    }

    /// Makes a plain ratio of a product in which different units of one thing cancel, such as mm/m.
    fn settle(&mut self, mut term: Term) -> Result<Term> {
        self.require_firm(&mut term);
        if term.unit.is_disguised_ratio() { self.convert(term, &Unit::ONE) } else { Ok(term) }
    }

    fn settle_all(&mut self, terms: Vec<Term>) -> Result<Vec<Term>> {
        terms.into_iter().map(|term| self.settle(term)).collect()
    }

    /// Brings terms that are added or compared to one unit, and returns that.
    fn align(&mut self, terms: Vec<Term>) -> Result<(Vec<Term>, TermUnit)> {
        let terms = self.settle_all(terms)?;
        let lead = leading_unit(&terms);
        refuse_amount_beside_unknown_unit(&terms, &lead)?;
        let Some(unit) = &lead.unit else { return Ok((terms, lead)) };
        let mut aligned = Vec::new();
        for term in terms {
            let term = term.yielding_to(unit);
            match &term.unit.unit {
                Some(other) if term.is_amount() => _ = other.to(unit)?,
                Some(other) if !other.converts_to(unit) => {
                    bail!("{} and {} cannot be added or compared", unit.called(), other.called());
                }
                Some(other) if !lead.is_firm() && other.to(unit)?.is_some() => {
                    return Err(unclear(format!("{unit} or {other}")));
                }
                Some(_) => {}
                None => self.assume(&term, &lead),
            }
            aligned.push(self.convert(term, unit)?);
        }
        Ok((aligned, lead))
    }

    /// Notes a term that has no unit, if the files disagree on the one that it would take from `lead`.
    fn assume(&mut self, term: &Term, lead: &TermUnit) {
        // A logarithm, which counts as a plain ratio, has its zero where the unit puts it. So has a temperature.
        let zero_moves = lead.unit.as_ref().is_some_and(|unit| unit.is_temperature() || *unit == Unit::ONE);
        match term.bare_number() {
            Some(0.0) if !zero_moves => {}
            Some(_) => self.unsettled.add(&term.span, lead, Remedy::GiveUnit),
            None if term.kind == ColumnKind::Empty => {}
            None => self.unsettled.add(&term.span, lead, Remedy::None),
        }
    }

    fn apply(&mut self, function: Function, mut terms: Vec<Term>, span: &Range<usize>) -> Result<Term> {
        use Function as F;
        let kind = kind_of(function, &mut terms)?;
        let are_bare = terms.iter().all(|term| term.bare_number().is_some());
        let (terms, unit) = match function {
            F::Add | F::Subtract => {
                refuse_one_beside_a_percentage(&terms)?;
                refuse_temperature_on_another_scale(&terms)?;
                let (terms, unit) = self.align(terms)?;
                (terms, unit.calculated())
            }
            F::Min | F::Max | F::Coalesce => self.align(terms)?,
            F::Compare(_) => (self.align(terms)?.0, TermUnit::of(None)),
            F::If => {
                let (branches, unit) = self.align(terms.split_off(1))?;
                (terms.into_iter().chain(branches).collect(), unit)
            }
            F::Multiply | F::Divide => self.product(function, terms)?,
            F::Sin | F::Cos | F::Tan if terms[0].is_angle() => {
                (vec![self.convert(terms.remove(0), &Unit::named("rad"))?], TermUnit::of(None))
            }
            F::Missing => (terms, TermUnit::of(None)),
            _ => {
                let terms = self.settle_all(terms)?;
                let unit = self.unit_of_function(function, &terms, span);
                (terms, unit)
            }
        };
        let step = Step::Apply(function, terms.into_iter().map(|term| term.step).collect());
        let step = step.constant().map_or(step, Step::Number);
        let unit = if are_bare { TermUnit::of(None) } else { unit };
        Ok(Term { step, kind, unit, span: span.clone() })
    }

    fn product(&mut self, function: Function, mut terms: Vec<Term>) -> Result<(Vec<Term>, TermUnit)> {
        // In `age / 1 d`, the divisor says in which unit the number is wanted.
        if function == Function::Divide
            && terms[1].is_amount()
            && let (Some(from), Some(to)) = (terms[0].unit.unit.clone(), terms[1].unit.unit.clone())
            && from.converts_to(&to)
        {
            let unit = terms[0].unit.as_plain_number();
            terms[0].unit = TermUnit::of(Some(from));
            let dividend = self.convert(terms.remove(0), &to)?;
            terms.insert(0, dividend);
            return Ok((terms, unit));
        }
        let mut factors = Vec::new();
        for term in terms {
            // `10 % * cement` is in the unit of `cement`.
            let is_share = term.is_amount() && term.unit.unit.iter().all(|unit| unit.converts_to(&Unit::ONE));
            factors.push(if is_share { self.convert(term, &Unit::ONE)? } else { term });
        }
        let sign = if function == Function::Divide { -1.0 } else { 1.0 };
        let unit = factors[0].factor().times(&factors[1].factor().power(sign));
        Ok((factors, unit.calculated()))
    }

    /// The unit of a function that neither adds nor multiplies its arguments.
    fn unit_of_function(&mut self, function: Function, terms: &[Term], span: &Range<usize>) -> TermUnit {
        use Function as F;
        let argument = &terms[0].unit;
        let exponent = terms.get(1).and_then(Term::bare_number);
        let unit = match (function, exponent) {
            (F::Negate | F::Abs | F::Floor | F::Ceil | F::Round, _) => argument.clone(),
            (F::Sqrt, _) => argument.power(0.5),
            (F::Power, Some(exponent)) => argument.power(exponent),
            _ => TermUnit::of(None),
        };
        if matches!(function, F::Floor | F::Ceil | F::Round) {
            self.unsettled.add(span, argument, Remedy::None);
            return unit;
        }
        if unit.unit.is_some() {
            return unit;
        }
        let only_shifts_or_scales =
            matches!((function, exponent), (F::Ln | F::Log10 | F::Sqrt, _) | (F::Power, Some(_)));
        if only_shifts_or_scales
            && self.feature.as_ref() == Some(span)
            && let Some(disagreement) = argument.disagreement()
        {
            return TermUnit::of(Some(Unit::ONE.with_disagreement(Some(disagreement.clone()))));
        }
        // The base of a power needs brackets once it is a quotient.
        let remedy = if function == F::Power { Remedy::DivideInBrackets } else { Remedy::Divide };
        for term in terms {
            self.unsettled.add(&term.span, &term.unit, remedy);
        }
        TermUnit::of(None)
    }
}

/// The unit that terms are brought to: the first that is surely known, of a column rather than of a number.
fn leading_unit(terms: &[Term]) -> TermUnit {
    let known = terms.iter().filter(|term| term.unit.unit.is_some());
    // A ratio's coefficient may have the unit of any other term, so the ratio leads only those that it converts to.
    let yields = |term: &Term| {
        let fits = |other: &Term| other.unit.unit.iter().zip(&term.unit.unit).all(|(a, b)| a.converts_to(b));
        term.unit.has_ratio_column() && !terms.iter().all(fits)
    };
    let lead = known.min_by_key(|term| (term.is_amount(), yields(term), !term.unit.is_firm()));
    lead.map_or(TermUnit::of(None), |term| term.unit.clone())
}

/// A number with a unit can be converted only to a unit that is surely known.
fn refuse_amount_beside_unknown_unit(terms: &[Term], lead: &TermUnit) -> Result<()> {
    let Some(amount) = terms.iter().find(|term| term.is_amount()) else { return Ok(()) };
    let columns = || terms.iter().filter(|term| !term.is_constant() && term.kind != ColumnKind::Empty);
    if columns().next().is_none() || (lead.is_firm() && columns().any(|term| term.unit.is_firm())) {
        return Ok(());
    }
    let unit = amount.unit.unit.as_ref().map(Unit::called).unwrap_or_default();
    Err(Error::new(format!("the other side has no known unit to convert {unit} to"))
        .help("give it one (a column under `units`, a formula as `name [unit]`), or leave this one out")
        .span(amount.span.clone()))
}

/// In `1 - share`, the 1 may be the whole or one per cent.
fn refuse_one_beside_a_percentage(terms: &[Term]) -> Result<()> {
    let is_percent = |unit: &Unit| matches!(unit.to(&Unit::named("%")), Ok(None));
    let is_percentage = |term: &Term| term.unit.is_firm() && term.unit.unit.as_ref().is_some_and(is_percent);
    if terms.iter().any(is_percentage) && terms.iter().any(|term| term.bare_number() == Some(1.0)) {
        return Err(Error::new("it is unclear whether this 1 is the whole, or 1 %")
            .help("write `100 % - x`, or `1 - x / 100`"));
    }
    Ok(())
}

/// Beside a column in °F, `+ 5 °C` may add 9 or 41.
fn refuse_temperature_on_another_scale(terms: &[Term]) -> Result<()> {
    if terms.iter().any(Term::is_amount)
        && let (Some(a), Some(b)) = (&terms[0].unit.unit, &terms[1].unit.unit)
        && matches!(a.to(b), Ok(Some(conversion)) if conversion.shift != 0.0)
    {
        return Err(Error::new(format!(
            "in a sum of {a} and {b}, the number may be a temperature or a rise"
        ))
        .help("write it in the column's unit"));
    }
    Ok(())
}
