//! Objectives and constraints may name the columns of a table of designs, and may also give a result a longer
//! name than its column has, such as `node.output`. This finds the column that each name means.

use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::expression::{Alias, Expression};

pub struct Namespace {
    pub layout: Layout,
    /// This is false while a model's signature is unknown. Any name may then be one of its results.
    pub is_complete: bool,
    /// Each longer name of a result leads to the name of its column.
    aliases: IndexMap<String, String>,
    ambiguous_names: Vec<AmbiguousName>,
}

/// A short name such as `strength`, with one of the columns that it could mean, such as `late.strength`.
struct AmbiguousName {
    short_name: String,
    column_name: String,
}

impl Namespace {
    pub fn new(layout: Layout, is_complete: bool) -> Self {
        Self { layout, is_complete, aliases: IndexMap::new(), ambiguous_names: Vec::new() }
    }

    /// Returns the names of a table whose designs have been evaluated already.
    pub fn of_table(layout: &Layout) -> Self {
        let mut namespace = Self::new(layout.clone(), true);
        for name in layout.names() {
            if let Some((_, short_name)) = name.rsplit_once('.') {
                namespace.add_ambiguous_name(short_name, name);
            }
        }
        namespace
    }

    /// Lets formulas call a column by another name.
    pub fn add_alias(&mut self, alias: String, column_name: &str) {
        self.aliases.insert(alias, column_name.into());
    }

    /// Notes a column to suggest when a formula uses `short_name`, which no column has.
    pub fn add_ambiguous_name(&mut self, short_name: &str, column_name: &str) {
        let name = AmbiguousName { short_name: short_name.into(), column_name: column_name.into() };
        self.ambiguous_names.push(name);
    }

    /// Returns the column that a name or an alias means, regardless of case and spacing.
    pub fn column(&self, name: &str) -> Option<&Column> {
        if let Some(column) = self.layout.get(name) {
            return Some(column);
        }
        let alias = names::position(name, self.aliases.keys().map(String::as_str))?;
        self.layout.get(&self.aliases[alias])
    }

    /// Parses a formula, and checks its names and units.
    pub fn parse(&self, text: &str) -> Result<Expression> {
        let formula = Formula::parse(text)?;
        let mut layout = self.layout.clone();
        let mut aliases = Vec::new();
        let mut unknown_names = Vec::new();
        for name in formula.names() {
            if self.layout.get(name).is_some() {
                continue;
            }
            if let Some(column) = self.column(name) {
                layout.columns.push(column.renamed(name));
                aliases.push(Alias { column: column.renamed(name), stands_for: column.name.clone() });
            } else if self.is_complete {
                unknown_names.push(name);
            } else {
                layout.columns.push(Column::new(name, ColumnKind::Empty));
            }
        }
        match formula.bind(&layout) {
            Ok(bound) => Ok(Expression::new(bound, aliases)),
            Err(error) => Err(self.reword_unknown_names(error, &unknown_names, &layout)),
        }
    }

    /// Binding knows where an unknown name stands in the text, but says that a table lacks the column. The
    /// user has given no table, so this keeps the position and replaces the words.
    fn reword_unknown_names(&self, mut error: Error, unknown_names: &[&str], layout: &Layout) -> Error {
        for problem in &mut error.problems {
            let culprit = unknown_names.iter().find(|name| {
                layout.column(name).is_err_and(|missing| missing.problems[0].message == problem.message)
            });
            let Some(name) = culprit else { continue };
            let meanings = self.meanings_of(name);
            if meanings.is_empty() {
                problem.message =
                    format!("`{name}` is no variable, fixed input, feature or output of a model");
                problem.help = self.suggestion_for(name);
            } else {
                problem.message = format!("several models or cases give `{name}`");
                problem.help = Some(format!("write one of {}", names::list(meanings)));
            }
        }
        error
    }

    fn meanings_of(&self, short_name: &str) -> Vec<&str> {
        let folded = names::fold(short_name);
        let matching = self.ambiguous_names.iter().filter(|name| names::fold(&name.short_name) == folded);
        matching.map(|name| name.column_name.as_str()).collect()
    }

    /// Aliases are suggested only to somebody who has tried to write one.
    fn suggestion_for(&self, unknown_name: &str) -> Option<String> {
        let mut known: Vec<&str> = self.layout.names().collect();
        if unknown_name.contains('.') {
            known.extend(self.aliases.keys().map(String::as_str));
        }
        names::suggestion(unknown_name, known)
    }
}
