//! Checks a formula against a table's columns, and works out its kind, its unit and its conversions.

use super::parse::{Expression, Formula, Function, Syntax};
use super::quantity::{Quantity, unclear};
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
        Column { name: name.into(), kind: self.kind, unit: self.unit.clone() }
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

impl Formula {
    pub fn bind(&self, layout: &Layout) -> Result<Bound> {
        self.bind_in(layout, None)
    }

    /// Like [`bind`](Self::bind), with the result converted to `unit`, or declared to be in it where the
    /// formula's own unit is not known.
    pub fn bind_in(&self, layout: &Layout, unit: Option<&Unit>) -> Result<Bound> {
        let mut binder = Binder { layout, columns: Vec::new(), conversions: Vec::new() };
        let term = binder.term(&self.0)?;
        let term = match unit {
            Some(_) if term.kind != ColumnKind::Number => bail!("only numbers can have a unit"),
            // An empirical law makes a stress of a plain ratio. Only to another ratio, such as %, is it converted.
            Some(unit) if term.quantity.unit == Some(Unit::ONE) && !unit.converts_to(&Unit::ONE) => {
                Term { quantity: Quantity::of(Some(unit.clone())), ..term }
            }
            Some(unit) => binder.convert(term, unit)?,
            None => binder.settle(term)?,
        };
        let unit = term.quantity.unit.clone().filter(|_| term.quantity.is_firm()).and_then(Unit::shown);
        Ok(Bound {
            root: term.step,
            kind: term.kind,
            unit,
            columns: binder.columns,
            conversions: binder.conversions,
        })
    }
}

struct Term {
    step: Step,
    kind: ColumnKind,
    quantity: Quantity,
}

impl Term {
    fn new(step: Step, kind: ColumnKind, unit: Option<Unit>) -> Self {
        Self { step, kind, quantity: Quantity::of(unit) }
    }

    fn constant(&self) -> Option<f64> {
        if let Step::Number(value) = self.step { Some(value) } else { None }
    }

    /// The quantity as a factor of a product, in which a bare number or a condition has no unit.
    fn factor(&self) -> Quantity {
        match self.constant() {
            Some(value) => Quantity::number(value),
            None if self.kind == ColumnKind::Boolean => Quantity::of(Some(Unit::ONE)),
            None => self.quantity.clone(),
        }
    }
}

struct Binder<'a> {
    layout: &'a Layout,
    columns: Vec<String>,
    conversions: Vec<String>,
}

impl Binder<'_> {
    fn term(&mut self, expression: &Expression) -> Result<Term> {
        let term = match &expression.syntax {
            Syntax::Number(value) => Ok(Term::new(Step::Number(*value), ColumnKind::Number, None)),
            Syntax::Text(text) => Ok(Term::new(Step::Text(text.clone()), ColumnKind::Text, None)),
            Syntax::Name(name) => self.name(name),
            Syntax::Amount(..) => {
                Err(Error::new("a number can have a unit only where it is compared with a column")
                    .help("write `*` for a product; in a sum, a bare number takes its neighbour's unit"))
            }
            Syntax::Apply(function @ Function::Compare(_), sides)
                if let Some(side) =
                    sides.iter().position(|side| matches!(side.syntax, Syntax::Amount(..))) =>
            {
                let other = self.term(&sides[1 - side]).and_then(|other| self.settle(other))?;
                let amount = self
                    .amount(&sides[side], &other)
                    .map_err(|error| error.span(sides[side].span.clone()))?;
                self.apply(*function, if side == 0 { vec![amount, other] } else { vec![other, amount] })
            }
            Syntax::Apply(function, arguments) => {
                let terms: Vec<Result<Term>> = arguments.iter().map(|argument| self.term(argument)).collect();
                Error::all(terms.iter().filter_map(|term| term.as_ref().err().cloned()))?;
                self.apply(*function, terms.into_iter().flatten().collect())
            }
        };
        term.map_err(|error| error.span(expression.span.clone()))
    }

    /// A number with a unit, as the bare number in the unit of what it is compared with.
    fn amount(&mut self, expression: &Expression, other: &Term) -> Result<Term> {
        let Syntax::Amount(value, unit) = &expression.syntax else { return self.term(expression) };
        if self.layout.names().any(|column| column == unit.to_string()) {
            return Err(Error::new(format!("`{unit}` may be the unit or the column"))
                .help("write `*` for a product, or leave the unit out"));
        }
        let Some(wanted) = other.quantity.unit.as_ref().filter(|_| other.quantity.is_firm()) else {
            let error = Error::new(format!("the other side has no known unit to compare {unit} with"));
            return Err(error.help(
                "give it one (a column under `units`, a formula as `name [unit]`), or leave this one out",
            ));
        };
        // To twelve digits, so that 45 % is 0.45 and not a hair more.
        let converted =
            unit.to(wanted)?.map_or(Ok(*value), |own| format!("{:.11e}", own.apply(*value)).parse())?;
        Ok(Term::new(Step::Number(converted), ColumnKind::Number, None))
    }

    fn name(&mut self, name: &str) -> Result<Term> {
        let exists = self.layout.names().any(|column| column == name);
        let constant = |value, kind| Ok(Term::new(Step::Number(value), kind, None));
        match name {
            "pi" if !exists => return constant(std::f64::consts::PI, ColumnKind::Number),
            "true" | "false" if !exists => return constant(f64::from(name == "true"), ColumnKind::Boolean),
            _ => {}
        }
        let Column { name, kind, unit } = self.layout.column(name)?.clone();
        if !self.columns.contains(&name) {
            self.columns.push(name.clone());
        }
        match kind {
            // Dates are written year first, so they compare rightly as text.
            ColumnKind::Text | ColumnKind::Date => Ok(Term::new(Step::Texts(name), ColumnKind::Text, None)),
            kind if kind.is_numeric() => Ok(Term::new(Step::Numbers(name), kind, unit)),
            kind => bail!("column `{name}` holds {}, which a formula cannot use", kind.contents()),
        }
    }

    fn convert(&mut self, term: Term, to: &Unit) -> Result<Term> {
        let mut step = term.step;
        if let (Some(conversion), Some(from)) = (term.quantity.to(to)?, &term.quantity.unit) {
            let name =
                |unit: &Unit| unit.clone().shown().map_or("a plain ratio".into(), |unit| unit.to_string());
            self.conversions.push(format!("from {} to {}", name(from), name(to)));
            step = Step::Convert(conversion, Box::new(step));
        }
        Ok(Term::new(step, term.kind, Some(to.clone())))
    }

    /// Makes a plain ratio of a product in which different units of one thing cancel, such as mm/m.
    fn settle(&mut self, term: Term) -> Result<Term> {
        if term.quantity.is_disguised_ratio() { self.convert(term, &Unit::ONE) } else { Ok(term) }
    }

    /// Brings terms that are added or compared to one unit, and returns that.
    fn align(&mut self, terms: Vec<Term>) -> Result<(Vec<Term>, Quantity)> {
        let terms = terms.into_iter().map(|term| self.settle(term)).collect::<Result<Vec<_>>>()?;
        let known = || terms.iter().map(|term| &term.quantity).filter(|quantity| quantity.unit.is_some());
        let lead = known().find(|quantity| quantity.is_firm()).or(known().next());
        let lead = lead.cloned().unwrap_or(Quantity::of(None));
        let Some(unit) = &lead.unit else { return Ok((terms, lead)) };
        let mut aligned = Vec::new();
        for term in terms {
            match &term.quantity.unit {
                Some(other) if !other.converts_to(unit) => {
                    let name =
                        |unit: &Unit| unit.clone().shown().map_or("a plain ratio".into(), |u| u.to_string());
                    bail!("{} and {} cannot be added or compared", name(unit), name(other));
                }
                Some(other) if !lead.is_firm() && other.to(unit)?.is_some() => {
                    return Err(unclear(format!("{unit} or {other}")));
                }
                _ => aligned.push(self.convert(term, unit)?),
            }
        }
        Ok((aligned, lead))
    }

    fn apply(&mut self, function: Function, mut terms: Vec<Term>) -> Result<Term> {
        use Function as F;
        let kind = kind_of(function, &mut terms)?;
        let (terms, quantity) = match function {
            F::Add | F::Subtract => {
                refuse_one_beside_a_percentage(&terms)?;
                let (terms, quantity) = self.align(terms)?;
                (terms, quantity.calculated())
            }
            F::Min | F::Max | F::Coalesce => self.align(terms)?,
            F::Compare(_) => (self.align(terms)?.0, Quantity::of(None)),
            F::If => {
                let (branches, quantity) = self.align(terms.split_off(1))?;
                (terms.into_iter().chain(branches).collect(), quantity)
            }
            F::Multiply | F::Divide => {
                let sign = if function == F::Divide { -1.0 } else { 1.0 };
                let quantity = terms[0].factor().times(&terms[1].factor().power(sign));
                (terms, quantity.calculated())
            }
            F::Sin | F::Cos | F::Tan if terms[0].quantity.unit == Unit::parse("deg") => {
                (vec![self.convert(terms.remove(0), &Unit::named("rad"))?], Quantity::of(None))
            }
            _ => {
                let terms = terms.into_iter().map(|term| self.settle(term)).collect::<Result<Vec<_>>>()?;
                let own = &terms[0].quantity;
                let quantity = match (function, terms.get(1).and_then(Term::constant)) {
                    (F::Negate | F::Abs | F::Floor | F::Ceil | F::Round, _) => own.clone(),
                    (F::Sqrt, _) => own.power(0.5),
                    (F::Power, Some(exponent)) => own.power(exponent),
                    _ => Quantity::of(None),
                };
                (terms, quantity)
            }
        };
        let step = Step::Apply(function, terms.into_iter().map(|term| term.step).collect());
        Ok(match step.constant() {
            Some(value) => Term::new(Step::Number(value), kind, None),
            None => Term { step, kind, quantity },
        })
    }
}

/// In `1 - share`, the 1 may be the whole or one per cent.
fn refuse_one_beside_a_percentage(terms: &[Term]) -> Result<()> {
    let is_percentage = |term: &Term| term.quantity.is_firm() && term.quantity.unit == Unit::parse("%");
    if terms.iter().any(is_percentage) && terms.iter().any(|term| term.constant() == Some(1.0)) {
        return Err(
            Error::new("it is unclear whether this 1 is the whole, or 1 %").help("write `1 - x / 100`")
        );
    }
    Ok(())
}

/// Checks the kinds of a function's arguments, and returns that of its result.
fn kind_of(function: Function, terms: &mut [Term]) -> Result<ColumnKind> {
    use ColumnKind::{Boolean, Empty, Number, Text};
    use Function as F;
    let condition = |term: &Term| match term.kind {
        Boolean | Empty => Ok(()),
        kind => Err(Error::new(format!("a condition is due here, but this gives {}", kind.contents()))
            .help("compare it with something, as in `x > 0`")),
    };
    let common = |terms: &mut [Term]| {
        if terms.iter().all(|term| term.kind != Text) {
            return Ok(if terms.iter().all(|term| term.kind == Boolean) { Boolean } else { Number });
        }
        for term in terms {
            match (&term.step, term.kind) {
                (Step::Numbers(name), Empty) => term.step = Step::Texts(name.clone()),
                (_, Text) => {}
                _ => {
                    return Err(
                        Error::new("text and numbers cannot be mixed here").help("`number(x)` reads text")
                    );
                }
            }
        }
        Ok(Text)
    };
    match function {
        F::And | F::Or | F::Not => terms.iter().try_for_each(condition).map(|()| Boolean),
        F::Compare(_) => common(terms).map(|_| Boolean),
        F::If => condition(&terms[0]).and_then(|()| common(&mut terms[1..])),
        F::Coalesce => common(terms),
        F::Missing => Ok(Boolean),
        F::Number => Ok(Number),
        _ => match terms.iter().find(|term| term.kind == Text).map(|term| &term.step) {
            Some(Step::Texts(name)) => Err(Error::new(format!("column `{name}` holds text, not numbers"))
                .help("look for a cell that is no number, or read the text with `number(x)`")),
            Some(_) => {
                Err(Error::new("text cannot be calculated with").help("put a column's name in backticks"))
            }
            None => Ok(Number),
        },
    }
}
