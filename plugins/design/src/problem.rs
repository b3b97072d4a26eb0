//! A search's settings, checked against the signatures of its models. Nothing here needs a model itself.

use pozzolan_annotations::Front;
use pozzolan_sdk::Place;
use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::prelude::*;

use crate::inputs::{self, Input};
use crate::scope::{Expression, Scope, Source};
use crate::search::DesignSearch;

pub struct Objective {
    pub column: Column,
    /// What fills the column, unless it is an input or a result.
    pub formula: Option<Expression>,
    pub maximize: bool,
}

impl Objective {
    /// Turns a value into one to minimise, and back.
    pub fn oriented(&self, value: f64) -> f64 {
        if self.maximize { -value } else { value }
    }
}

pub struct Constraint {
    pub text: String,
    pub condition: Expression,
    pub place: Place,
}

pub struct Problem {
    /// The variables, and then the fixed inputs.
    pub inputs: Vec<Input>,
    pub scope: Scope,
    /// Those to maximise, and then those to minimise.
    pub objectives: Vec<Objective>,
    pub constraints: Vec<Constraint>,
    pub extrapolate: bool,
    pub reach: f64,
}

impl Problem {
    /// Fails with every mistake in the settings, each at its place.
    pub fn new(settings: &DesignSearch, sources: &[Source]) -> Result<Self> {
        let mut errors = Vec::new();
        let inputs = inputs::resolve(settings, sources, &mut errors);
        let scope = Scope::new(&inputs, sources, &mut errors);

        let mut objectives: Vec<Objective> = Vec::new();
        for (setting, texts) in [("maximize", &settings.maximize), ("minimize", &settings.minimize)] {
            for (place, text) in texts.placed(at!(setting)) {
                match objective(text, setting == "maximize", &scope) {
                    Ok(new) if objectives.iter().any(|other| other.column == new.column) => {
                        errors.push(Error::new(format!("`{text}` is an objective twice")).at(place));
                    }
                    Ok(new) => objectives.push(new),
                    Err(error) => errors.push(error.at(place)),
                }
            }
        }
        if settings.maximize.is_empty() && settings.minimize.is_empty() {
            let error = Error::new("the search has no objective");
            errors.push(error.help("name an output under `maximize` or `minimize`").at(at!().key()));
        }

        let mut constraints = Vec::new();
        for (place, text) in settings.subject_to.placed(at!("subject_to")) {
            match condition(text, &scope) {
                Ok(condition) => constraints.push(Constraint { text: text.trim().into(), condition, place }),
                Err(error) => errors.push(error.at(place)),
            }
        }
        Error::all(errors)?;
        Ok(Self {
            inputs,
            scope,
            objectives,
            constraints,
            extrapolate: settings.extrapolate,
            reach: settings.reach,
        })
    }

    /// Whether an objective or a constraint depends on a column.
    pub fn reads(&self, column: &Column) -> bool {
        let formulas = self.objectives.iter().filter_map(|objective| objective.formula.as_ref());
        formulas.chain(self.constraints.iter().map(|c| &c.condition)).any(|formula| formula.reads(column))
            || self.objectives.iter().any(|objective| objective.column.name == column.name)
    }

    /// The columns of the front. It lacks the distance if no model turns out to have data.
    pub fn layout(&self) -> Layout {
        self.objectives.iter().fold(self.scope.layout.clone(), |layout, o| layout.with(o.column.clone()))
    }

    pub fn annotation(&self) -> Front {
        let objectives = |maximize| {
            self.objectives.iter().filter(|o| o.maximize == maximize).map(|o| o.column.name.clone()).collect()
        };
        let variables = self.inputs.iter().filter(|input| input.is_varied());
        Front {
            variables: variables.map(|input| input.column.name.clone()).collect(),
            maximize: objectives(true),
            minimize: objectives(false),
        }
    }
}

fn objective(text: &str, maximize: bool, scope: &Scope) -> Result<Objective> {
    // Loose matching ignores hyphens, so it would take the formula `-cost` for the column `cost`.
    let name = text.trim();
    let exact = scope.layout.columns.iter().find(|column| column.name == name);
    let loose =
        || scope.column(name.trim_matches('`')).filter(|_| !name.contains('-') || name.starts_with('`'));
    let (column, formula) = match exact.or_else(loose) {
        Some(column) => (column.clone(), None),
        None => {
            let formula = scope.bind(&Formula::parse(text)?)?;
            (formula.bound.column(name), Some(formula))
        }
    };
    match column.kind {
        ColumnKind::Number | ColumnKind::Empty => Ok(Objective { column, formula, maximize }),
        kind => Err(Error::new(format!("an objective is a number, but this gives {}", kind.contents()))
            .help("a condition belongs under `subject_to`")),
    }
}

fn condition(text: &str, scope: &Scope) -> Result<Expression> {
    let condition = scope.bind(&Formula::parse(text)?)?;
    match condition.bound.kind() {
        ColumnKind::Boolean | ColumnKind::Empty => Ok(condition),
        kind => Err(Error::new(format!("a constraint is a condition, but this gives {}", kind.contents()))
            .help(format!("compare it with something, as in `{} <= 1`", text.trim()))),
    }
}
