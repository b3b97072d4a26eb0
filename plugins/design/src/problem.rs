//! A brief, checked against the signatures of its models. Nothing here needs a model itself.

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::formula::Formula;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use crate::brief::Brief;
use crate::inputs::{self, Input, Rule};
use crate::materials;
use crate::scope::{Expression, Scope, Source};

/// The most variables that a sentence lists.
const MOST_LISTED: usize = 12;
/// The distance beyond which a design is outside the data.
pub const EDGE: f64 = 1.0;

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

pub struct Goals {
    /// Those to maximise, and then those to minimise.
    pub objectives: Vec<Objective>,
    pub constraints: Vec<Constraint>,
}

impl Goals {
    pub fn new(settings: &Brief, scope: &Scope) -> Result<Self> {
        let mut errors = Vec::new();
        let mut objectives: Vec<Objective> = Vec::new();
        for (setting, texts) in [("maximize", &settings.maximize), ("minimize", &settings.minimize)] {
            for (place, text) in texts.placed(at!(setting)) {
                match objective(text, setting == "maximize", scope) {
                    Ok(new) if objectives.iter().any(|other| other.column == new.column) => {
                        errors.push(Error::new(format!("`{text}` is an objective twice")).at(place));
                    }
                    Ok(new) => objectives.push(new),
                    Err(error) => errors.push(error.at(place)),
                }
            }
        }
        if settings.maximize.is_empty() && settings.minimize.is_empty() {
            let error = Error::new("there is no objective");
            errors.push(error.help("name an output under `maximize` or `minimize`").at(at!().key()));
        }

        let mut constraints = Vec::new();
        for (place, text) in settings.subject_to.placed(at!("subject_to")) {
            match condition(text, scope) {
                Ok(condition) => constraints.push(Constraint { text: text.trim().into(), condition, place }),
                Err(error) => errors.push(error.at(place)),
            }
        }
        Error::all(errors).map(|()| Self { objectives, constraints })
    }

    /// Those of the objectives.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.objectives.iter().map(|objective| objective.column.name.as_str())
    }

    /// Whether an objective or a constraint depends on a column.
    pub fn reads(&self, column: &Column) -> bool {
        let formulas = self.objectives.iter().filter_map(|objective| objective.formula.as_ref());
        formulas.chain(self.constraints.iter().map(|c| &c.condition)).any(|formula| formula.reads(column))
            || self.objectives.iter().any(|objective| objective.column.name == column.name)
    }
}

pub struct Problem {
    /// The variables, and then the fixed inputs.
    pub inputs: Vec<Input>,
    pub sources: Vec<Source>,
    pub scope: Scope,
    pub goals: Goals,
}

impl Problem {
    /// Fails with every mistake in the settings, each at its place.
    pub fn new(brief: &Brief, sources: &[Source], listed: Option<&Layout>) -> Result<Self> {
        let mut errors = Vec::new();
        let inputs = inputs::resolve(brief, sources, listed, &mut errors);
        let scope = Scope::new(&inputs, sources, &Vec::from_iter(brief.cases.keys()), &mut errors)
            .with_features(&brief.mentioned(), sources);
        for (model, source) in sources.iter().enumerate() {
            if let Some(output) = source.outputs().find(|output| !output.kind.is_numeric()) {
                let gives =
                    format!("{} gives {} for `{}`", source.title(model), output.kind.contents(), output.name);
                let error = Error::new(format!("{gives}, and a design needs numbers"));
                errors.push(error.at(Place::port("models").join(model)));
            }
        }
        let goals = match Goals::new(brief, &scope) {
            Ok(goals) => goals,
            Err(error) => {
                errors.push(error);
                return Err(Error {
                    problems: errors.into_iter().flat_map(|error| error.problems).collect(),
                });
            }
        };
        let problem = Self { inputs, sources: sources.into(), scope, goals };
        errors.extend(materials::foresee(&problem).err());
        Error::all(errors).map(|()| problem)
    }

    /// Adds the inputs that are fixed for all cases to the variables.
    pub fn with_fixed(&self, varied: Table) -> Table {
        self.inputs.iter().fold(varied, |table, input| match &input.rule {
            Rule::Fixed(value) => value.added(&input.column, table),
            _ => table,
        })
    }

    pub fn in_case(&self, inputs: &Table, case: Option<usize>) -> Table {
        self.inputs.iter().fold(inputs.clone(), |table, input| match (&input.rule, case) {
            (Rule::Cases(values), Some(case)) => values[case].added(&input.column, table),
            _ => table,
        })
    }

    /// The columns of the front. It lacks the distance if no model turns out to have data.
    pub fn layout(&self) -> Layout {
        self.goals
            .objectives
            .iter()
            .fold(self.scope.layout.clone(), |layout, o| layout.with(o.column.clone()))
    }

    pub fn annotation(&self) -> Front {
        let objectives = |maximize| {
            self.goals
                .objectives
                .iter()
                .filter(|o| o.maximize == maximize)
                .map(|o| o.column.name.clone())
                .collect()
        };
        let variables = self.inputs.iter().filter(|input| input.is_varied());
        Front {
            variables: variables.map(|input| input.column.name.clone()).collect(),
            maximize: objectives(true),
            minimize: objectives(false),
            series: None,
        }
    }

    /// The objectives and the constraints, in words.
    pub fn aim(&self) -> String {
        let Goals { objectives, constraints } = &self.goals;
        let aim = |own: &Objective| {
            format!("the {} `{}`", if own.maximize { "greatest" } else { "least" }, own.column.name)
        };
        let limits = names::joined(constraints.iter().map(|constraint| format!("`{}`", constraint.text)));
        names::joined(objectives.iter().map(aim))
            + if limits.is_empty() { "" } else { ", subject to " }
            + &limits
    }

    /// How many of the designs lie outside the models' data.
    pub fn count_outside(&self, designs: &Table) -> usize {
        let distances = designs.numbers(&self.scope.distance.name).unwrap_or_default();
        distances.into_iter().filter(|distance| *distance > EDGE).count()
    }

    /// What a table of designs offers, and whether that rests on the data.
    pub fn summary(&self, designs: &Table) -> Result<String> {
        let offer = self.offer(designs)?;
        Ok(match self.count_outside(designs) {
            0 => offer,
            all if all == designs.rows() => format!("{offer} These predictions are from outside the data."),
            some => format!("{offer} The predictions for {some} of them are from outside the data."),
        })
    }

    fn offer(&self, designs: &Table) -> Result<String> {
        let range = |Objective { column, .. }: &Objective| {
            let [least, most] = pozzolan_sdk::statistics::ends(designs.numbers(&column.name)?);
            let from = if least < most { format!("from {} to", names::round(least)) } else { "of".into() };
            Ok(format!("`{}` {from} {}", column.name, column.amount(most)))
        };
        let ranges = self.goals.objectives.iter().map(range).collect::<Result<Vec<_>>>()?;
        let found =
            format!("{}, with a predicted {}", names::count(designs.rows(), "design"), names::joined(ranges));
        let amount = |Input { column, .. }: &Input| {
            let text = || designs.texts(&column.name).ok()?.pop()?;
            let value = designs
                .numbers(&column.name)
                .map_or_else(|_| text().unwrap_or_default(), |own| column.amount(own[0]));
            format!("`{}` {value}", column.name)
        };
        let varied = Vec::from_iter(self.inputs.iter().filter(|input| input.is_varied()));
        Ok(match designs.rows() == 1 && varied.len() <= MOST_LISTED {
            true => format!("{found}: {}.", names::joined(varied.into_iter().map(amount))),
            false => found + ".",
        })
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
