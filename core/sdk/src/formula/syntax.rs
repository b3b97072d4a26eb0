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

    /// Whether it is text in quotes, one of the names `texts`, or a choice among such.
    fn gives_text(&self, texts: &[String]) -> bool {
        match &self.syntax {
            Syntax::Text(_) => true,
            Syntax::Name(name) => texts.contains(name),
            _ => self.alternatives().iter().any(|alternative| alternative.gives_text(texts)),
        }
    }

    /// The arguments of which it gives one.
    fn alternatives(&self) -> &[Self] {
        match &self.syntax {
            Syntax::Apply(Function::If, arguments) => arguments.get(1..).unwrap_or_default(),
            Syntax::Apply(Function::Coalesce, arguments) => arguments,
            _ => &[],
        }
    }

    /// Notes the names that must hold text for this to give text.
    fn take_as_text(&self, texts: &mut Vec<String>) {
        if let Syntax::Name(name) = &self.syntax
            && !texts.contains(name)
        {
            texts.push(name.clone());
        }
        for alternative in self.alternatives() {
            alternative.take_as_text(texts);
        }
    }

    fn collect_text_names(&self, texts: &mut Vec<String>) {
        let Syntax::Apply(function, arguments) = &self.syntax else { return };
        let alike = if matches!(function, Function::Compare(_)) { arguments } else { self.alternatives() };
        if alike.iter().any(|argument| argument.gives_text(texts)) {
            for argument in alike {
                argument.take_as_text(texts);
            }
        }
        for argument in arguments {
            argument.collect_text_names(texts);
        }
    }

    /// Notes each use of a name, in the order of the text.
    fn collect_uses<'a>(&'a self, uses: &mut Vec<(&'a str, Range<usize>)>) {
        match &self.syntax {
            Syntax::Name(name) => uses.push((name, self.span.clone())),
            Syntax::Apply(_, arguments) => {
                for argument in arguments {
                    argument.collect_uses(uses);
                }
            }
            _ => {}
        }
    }
}

impl Formula {
    /// Adds to `texts` the names that the formula compares with text, or lets stand in for text. That tells
    /// their kind where there is no table to look them up in.
    pub fn collect_text_names(&self, texts: &mut Vec<String>) {
        self.root.collect_text_names(texts);
    }

    /// The names that the formula uses, each once, in the order in which they first appear. The constants
    /// `pi`, `true` and `false` are left out.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (name, _) in self.uses() {
            if !names.contains(&name) && !matches!(name, "pi" | "true" | "false") {
                names.push(name);
            }
        }
        names
    }

    /// The formula's text, with other text in place of each name for which `replacement` gives any.
    pub fn with_names_replaced(&self, replacement: impl Fn(&str) -> Option<String>) -> String {
        let mut uses = self.uses();
        uses.sort_by_key(|(_, span)| span.start);
        // A chain such as `a < x < b` uses one name twice.
        uses.dedup();
        let mut text = self.text.clone();
        for (name, span) in uses.into_iter().rev() {
            if let Some(other) = replacement(name) {
                text.replace_range(span, &other);
            }
        }
        text
    }

    fn uses(&self) -> Vec<(&str, Range<usize>)> {
        let mut uses = Vec::new();
        self.root.collect_uses(&mut uses);
        uses
    }
}
