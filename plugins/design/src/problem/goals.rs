//! The goals of a problem are its objectives and its constraints. This reads them from the settings
//! `maximize`, `minimize` and `subject_to`.

use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;

use super::expression::{EQUATION_TOLERANCE, Expression};
use super::namespace::Namespace;
use super::settings::ProblemSettings;

pub struct Goals {
    /// Those to maximise come first, and then those to minimise.
    pub objectives: Vec<Objective>,
    pub constraints: Vec<Constraint>,
    /// An equation is met if its sides differ by no more than this share.
    pub equation_tolerance: f64,
}

pub struct Objective {
    pub column: Column,
    /// An objective that is simply an input or a result needs no formula to fill its column.
    pub formula: Option<Expression>,
    pub is_maximized: bool,
}

pub struct Constraint {
    /// This is the condition as the user wrote it.
    pub text: String,
    pub condition: Expression,
    pub place: Place,
}

impl Goals {
    /// Fails with every mistake in the objectives and constraints, each at its place.
    pub fn new(settings: &ProblemSettings, namespace: &Namespace) -> Result<Self> {
        let mut errors = Vec::new();
        let mut objectives: Vec<Objective> = Vec::new();
        for (setting, texts) in [("maximize", &settings.maximize), ("minimize", &settings.minimize)] {
            for (place, text) in texts.placed(at!(setting)) {
                match Objective::new(text, setting == "maximize", namespace) {
                    Ok(objective) if objectives.iter().any(|earlier| earlier.name() == objective.name()) => {
                        errors.push(Error::new(format!("`{text}` is an objective twice")).at(place));
                    }
                    Ok(objective) => objectives.push(objective),
                    Err(error) => errors.push(error.at(place)),
                }
            }
        }
        if settings.maximize.is_empty() && settings.minimize.is_empty() && !settings.is_first_round {
            let error = Error::new("there is no objective");
            errors.push(error.help("name an output under `maximize` or `minimize`").at(at!().key()));
        }

        let mut constraints = Vec::new();
        for (place, text) in settings.subject_to.placed(at!("subject_to")) {
            match parse_condition(text, namespace) {
                Ok(condition) => constraints.push(Constraint { text: text.trim().into(), condition, place }),
                Err(error) => errors.push(error.at(place)),
            }
        }
        Error::all(errors)?;
        Ok(Self { objectives, constraints, equation_tolerance: EQUATION_TOLERANCE })
    }

    pub fn objective_names(&self) -> Vec<&str> {
        self.objectives.iter().map(Objective::name).collect()
    }

    pub fn has_objective(&self, name: &str) -> bool {
        self.objectives.iter().any(|objective| objective.name() == name)
    }

    /// Says whether an objective or a constraint depends on a column.
    pub fn reads(&self, column: &Column) -> bool {
        let formulas = self.objectives.iter().filter_map(|objective| objective.formula.as_ref());
        let conditions = self.constraints.iter().map(|constraint| &constraint.condition);
        formulas.chain(conditions).any(|expression| expression.reads(column))
            || self.has_objective(&column.name)
    }
}

impl Objective {
    fn new(text: &str, is_maximized: bool, namespace: &Namespace) -> Result<Self> {
        let name = text.trim();
        let objective = if let Some(column) = column_named(name, namespace) {
            Self { column: column.clone(), formula: None, is_maximized }
        } else {
            let formula = namespace.parse(text)?;
            Self { column: formula.column(name), formula: Some(formula), is_maximized }
        };
        match objective.column.kind {
            ColumnKind::Number | ColumnKind::Empty => Ok(objective),
            kind => Err(Error::new(format!("an objective is a number, but this gives {}", kind.contents()))
                .help("a condition belongs under `subject_to`")),
        }
    }

    pub fn name(&self) -> &str {
        &self.column.name
    }

    /// Optimizers always minimise. This turns a value into the one that they see, and that one back.
    pub fn oriented(&self, value: f64) -> f64 {
        if self.is_maximized { -value } else { value }
    }
}

/// Returns the column that an objective names, unless the objective is a formula.
fn column_named<'a>(text: &str, namespace: &'a Namespace) -> Option<&'a Column> {
    if let Some(column) = namespace.layout.columns.iter().find(|column| column.name == text) {
        return Some(column);
    }
    // Loose matching ignores hyphens, so it would take the formula `a-b` for a column `ab`.
    if text.contains('-') && !text.starts_with('`') {
        return None;
    }
    namespace.column(text.trim_matches('`'))
}

pub(super) fn parse_condition(text: &str, namespace: &Namespace) -> Result<Expression> {
    let condition = namespace.parse(text)?;
    match condition.kind() {
        ColumnKind::Boolean | ColumnKind::Empty => Ok(condition),
        kind => Err(Error::new(format!("a constraint is a condition, but this gives {}", kind.contents()))
            .help(format!("compare it with something, as in `{} <= 1`", text.trim()))),
    }
}
