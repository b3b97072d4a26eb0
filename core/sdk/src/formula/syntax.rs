//! A formula as a tree, before its names have been looked up in any table.

use std::ops::Range;

use super::function::Function;
use crate::Unit;

/// A formula whose syntax is sound. [`bind`](Self::bind) checks it against a table.
#[derive(Clone, Debug)]
pub struct Formula {
    pub(super) root: Expression,
    pub(super) text: String,
}

/// A part of a formula, with the bytes of the text that it stands in.
#[derive(Clone, Debug)]
pub(super) struct Expression {
    pub syntax: Syntax,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Syntax {
    Number(f64),
    /// A number with a unit.
    Amount(f64, Unit),
    Text(String),
    /// The name of a column or of a constant.
    Name(String),
    /// An operator or a function, and its arguments.
    Apply(Function, Vec<Expression>),
}

impl Expression {
    /// An operator between two operands.
    pub fn infix(function: Function, left: Self, right: Self) -> Self {
        Self { span: left.span.start..right.span.end, syntax: Syntax::Apply(function, vec![left, right]) }
    }

    /// Whether there is a comparison anywhere in it.
    pub fn has_comparison(&self) -> bool {
        let Syntax::Apply(function, arguments) = &self.syntax else { return false };
        matches!(function, Function::Compare(_)) || arguments.iter().any(Self::has_comparison)
    }

    fn collect_names<'a>(&'a self, names: &mut Vec<&'a str>) {
        match &self.syntax {
            Syntax::Name(name) if !names.contains(&name.as_str()) => names.push(name),
            Syntax::Apply(_, arguments) => {
                for argument in arguments {
                    argument.collect_names(names);
                }
            }
            _ => {}
        }
    }
}

impl Formula {
    /// The names that the formula uses, each once, in the order in which they first appear. The constants
    /// `pi`, `true` and `false` are left out.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.root.collect_names(&mut names);
        names.retain(|name| !matches!(*name, "pi" | "true" | "false"));
        names
    }
}
