//! Which kinds of value each function takes and gives.

use super::bind::Step;
use super::parse::Function;
use super::term::Term;
use crate::{ColumnKind, Error, Result};

/// Checks the kinds of a function's arguments, and returns that of its result.
pub(super) fn kind_of(function: Function, terms: &mut [Term]) -> Result<ColumnKind> {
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
