//! The names that objectives and constraints may use: the columns of a table of designs.

use pozzolan_mixes::materials::Listing;
use pozzolan_sdk::formula::{Bound, Formula, Miss};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::brief::Brief;
use crate::chain::Chain;
use crate::equations;
use crate::inputs::{self, Input, Rule};

/// A model, as far as it is known.
#[derive(Clone)]
pub struct Source {
    /// Its node's name, or else empty.
    pub label: String,
    pub signature: Option<Signature>,
}

impl Source {
    /// What a message calls the model in that position.
    pub fn title(&self, position: usize) -> String {
        if self.label.is_empty() { format!("model {}", position + 1) } else { format!("`{}`", self.label) }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Column> {
        self.signature.iter().flat_map(|signature| &signature.inputs)
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Column> {
        self.signature.iter().flat_map(|signature| &signature.outputs)
    }

    /// Its outputs, and then its extras but for the [remarks](is_remark).
    pub fn results(&self) -> impl Iterator<Item = &Column> {
        let extras = self.signature.iter().flat_map(|signature| &signature.extras);
        self.outputs().chain(extras.filter(|extra| !is_remark(extra)))
    }

    pub fn takes(&self, name: &str) -> bool {
        let folded = names::fold(name);
        self.inputs().any(|input| names::fold(&input.name) == folded)
    }

    /// An inventory's inputs are the rows of its table, which a check may not know.
    pub fn has_known_inputs(&self) -> bool {
        self.inputs().next().is_some()
    }

    /// Its materials, if it is an inventory.
    pub fn listing(&self) -> Option<Listing> {
        Listing::of(self.signature.as_ref()?)
    }

    /// Formulas and inventories have neither features nor an interval. Only a check, in which models have labels,
    /// goes by that: a run asks the model itself.
    pub fn may_have_data(&self) -> bool {
        let Some(signature) = &self.signature else { return true };
        self.label.is_empty() || !signature.features.is_empty() || !signature.extras.iter().all(is_remark)
    }
}

/// Whether an extra is a text that says why a row has no number. Such rows are no designs, so a front leaves it out.
pub fn is_remark(extra: &Column) -> bool {
    extra.kind == ColumnKind::Text
}

/// Whether an input or another model has the name of one of this model's results.
fn is_shared(name: &str, model: usize, inputs: &[Input], sources: &[Source]) -> bool {
    let others =
        sources.iter().enumerate().filter(|&(i, _)| i != model).flat_map(|(_, other)| other.results());
    let folded = names::fold(name);
    inputs.iter().map(|input| &input.column).chain(others).any(|other| names::fold(&other.name) == folded)
}

/// Whether the names of the models' nodes bear on the result.
pub fn needs_labels(brief: &Brief, sources: &[Source], listed: Option<&Layout>) -> bool {
    let inputs = inputs::resolve(brief, sources, listed, &mut Vec::new());
    let columns = inputs.iter().map(|input| &input.column).chain(sources.iter().flat_map(Source::results));
    let plain = Layout::new(columns.cloned());
    let shares =
        |(i, source): (usize, &Source)| source.results().any(|c| is_shared(&c.name, i, &inputs, sources));
    let names_node = |name: &String| {
        let name = name
            .split_once('.')
            .filter(|(case, _)| brief.cases.contains_key(*case))
            .map_or(name.as_str(), |own| own.1);
        name.contains('.') && plain.get(name).is_none()
    };
    sources.iter().enumerate().any(shares) || brief.mentioned().iter().any(names_node)
}

/// One model in one case, or in all if nothing that they set reaches it.
pub struct Use {
    pub model: usize,
    pub case: Option<usize>,
    /// So many outputs, and then its extras.
    pub columns: Vec<Column>,
    pub outputs: usize,
}

pub struct Scope {
    /// The inputs, each model's results, and the distance.
    pub layout: Layout,
    /// Each comes after those that feed it.
    pub uses: Vec<Use>,
    pub chain: Chain,
    /// The models' derived features that the formulas name, each with its model.
    pub derived: Vec<(usize, Column)>,
    /// The column that says how far a design lies from the data.
    pub distance: Column,
    /// Whether every model's results are known.
    pub complete: bool,
    /// The longer names of results, such as `node.output`, each with that of its column.
    aliases: IndexMap<String, String>,
    /// The short names that are ambiguous, each with a long one.
    shared: Vec<(String, String)>,
}

impl Scope {
    pub fn new(inputs: &[Input], sources: &[Source], cases: &[&String], errors: &mut Vec<Error>) -> Self {
        let (cased, plain): (Vec<&Input>, Vec<&Input>) =
            inputs.iter().partition(|input| matches!(input.rule, Rule::Cases(_)));
        let chain = Chain::new(inputs, sources, errors);
        let mut layout = Layout::new(plain.iter().map(|input| input.column.clone()));
        let mut uses: Vec<Use> = Vec::new();
        let mut aliases = IndexMap::new();
        let mut shared = Vec::new();
        for &model in &chain.order {
            let source = &sources[model];
            if !source.label.is_empty() && sources[..model].iter().any(|other| other.label == source.label) {
                let error = Error::new(format!("{} is listed twice", source.title(model)));
                errors.push(error.at(Place::port("models").join(model)));
            }
            let is_cased = cased.iter().any(|input| source.takes(&input.column.name))
                || uses.iter().any(|earlier| earlier.case.is_some() && chain.feeds(earlier.model, model));
            for case in if is_cased { (0..cases.len()).map(Some).collect() } else { vec![None] } {
                let prefix = case.map_or(String::new(), |case| format!("{}.", cases[case]));
                let mut columns = Vec::new();
                for column in source.results() {
                    let long = format!("{prefix}{}.{}", source.label, column.name);
                    let name = if is_shared(&column.name, model, inputs, sources) {
                        long.clone()
                    } else {
                        prefix.clone() + &column.name
                    };
                    if name != column.name {
                        shared.push((column.name.clone(), name.clone()));
                    }
                    if name != long && !source.label.is_empty() {
                        aliases.insert(long, name.clone());
                    }
                    if !is_cased {
                        aliases.extend(cases.iter().map(|case| (format!("{case}.{name}"), name.clone())));
                    }
                    columns.push(column.renamed(name));
                }
                layout.columns.extend(columns.iter().cloned());
                uses.push(Use { model, case, columns, outputs: source.outputs().count() });
            }
        }
        let distance = Column::number(layout.free_name("distance"), None);
        let complete = sources.iter().all(|source| source.signature.is_some());
        Self {
            layout: layout.with(distance.clone()),
            uses,
            chain,
            derived: Vec::new(),
            distance,
            complete,
            aliases,
            shared,
        }
    }

    /// Adds those of the `names` that mean a model's derived feature, and nothing else.
    pub fn with_features(mut self, names: &[String], sources: &[Source]) -> Self {
        for (model, signature) in
            sources.iter().enumerate().filter_map(|(i, own)| Some((i, own.signature.as_ref()?)))
        {
            let (features, inputs) =
                (Layout::new(signature.features.clone()), Layout::new(signature.inputs.clone()));
            for name in names.iter().filter(|name| inputs.get(name).is_none()) {
                if let Some(feature) = features.get(name).filter(|_| self.column(name).is_none()) {
                    self.layout.columns.push(feature.clone());
                    self.derived.push((model, feature.clone()));
                }
            }
        }
        self
    }

    /// The columns of a table whose designs have been evaluated already.
    pub fn of_table(layout: &Layout) -> Self {
        let mut scope = Self::new(&[], &[], &[], &mut Vec::new());
        scope.layout = layout.clone();
        scope.shared =
            layout.names().filter_map(|name| Some((name.rsplit_once('.')?.1.into(), name.into()))).collect();
        scope
    }

    /// The column that a name means.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.layout.get(name).or_else(|| {
            let alias = names::position(name, self.aliases.keys().map(String::as_str))?;
            self.layout.get(&self.aliases[alias])
        })
    }

    pub fn bind(&self, formula: &Formula) -> Result<Expression> {
        let (mut layout, mut aliases) = (self.layout.clone(), Vec::new());
        let mut unknown = Vec::new();
        for name in formula.names().into_iter().filter(|name| self.layout.get(name).is_none()) {
            if let Some(column) = self.column(name) {
                layout.columns.push(column.renamed(name));
                aliases.push((column.renamed(name), column.name.clone()));
            } else if self.complete {
                unknown.push(name);
            } else {
                layout.columns.push(Column::new(name, ColumnKind::Empty));
            }
        }
        let bound = formula.bind(&layout).map_err(|mut error| {
            // The binder knows where a name stands in the text, but would blame a table.
            for problem in &mut error.problems {
                let blamed = |name: &&&str| {
                    layout.column(name).is_err_and(|e| e.problems[0].message == problem.message)
                };
                if let Some(name) = unknown.iter().find(blamed) {
                    (problem.message, problem.help) = self.explain(name);
                }
            }
            error
        })?;
        Ok(Expression { bound, aliases })
    }

    /// The message and the help for a name that means no column.
    fn explain(&self, name: &str) -> (String, Option<String>) {
        let alike = self.shared.iter().filter(|(short, _)| names::fold(short) == names::fold(name));
        let meanings: Vec<&String> = alike.map(|(_, long)| long).collect();
        if !meanings.is_empty() {
            return (
                format!("several models or cases give `{name}`"),
                Some(format!("write one of {}", names::list(meanings))),
            );
        }
        let long = self.aliases.keys().map(String::as_str).filter(|_| name.contains('.'));
        let help = names::suggestion(name, self.layout.names().chain(long));
        (format!("`{name}` is no variable, fixed input, feature or output of a model"), help)
    }
}

/// A formula over a table of designs.
pub struct Expression {
    pub bound: Bound,
    /// Each long name that it uses, with the column that this stands for.
    aliases: Vec<(Column, String)>,
}

impl Expression {
    pub fn reads(&self, column: &Column) -> bool {
        self.bound.columns().contains(&column.name)
            || self.aliases.iter().any(|(_, name)| *name == column.name)
    }

    pub fn numbers(&self, designs: &Table) -> Result<Vec<f64>> {
        self.bound.numbers(&self.aliased(designs)?)
    }

    pub fn misses(&self, designs: &Table) -> Result<Vec<Miss>> {
        let mut misses = self.bound.misses(&self.aliased(designs)?)?;
        if self.bound.is_equation() {
            let each = misses.iter_mut().zip(self.sides(designs)?);
            each.filter(|(_, sides)| equations::is_met(*sides, equations::TOLERANCE))
                .for_each(|(miss, _)| *miss = Miss::default());
        }
        Ok(misses)
    }

    pub fn sides(&self, designs: &Table) -> Result<Vec<[f64; 2]>> {
        self.bound.sides(&self.aliased(designs)?)
    }

    fn aliased(&self, designs: &Table) -> Result<Table> {
        let add = |table: Table, (alias, name): &(Column, String)| {
            Ok(table.with(alias, designs.array(name)?.clone()))
        };
        self.aliases.iter().try_fold(designs.clone(), add)
    }
}
