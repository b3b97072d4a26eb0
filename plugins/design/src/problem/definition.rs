//! A [`Problem`] puts together all that the settings and the models' signatures say: the inputs of a design,
//! how the models feed each other, the columns of the results, and the objectives and constraints.

use pozzolan_mixes::laws::AgeScale;
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::{Place, names};

use super::chain::Chain;
use super::columns::DesignColumns;
use super::expression::WEIGHING_TOLERANCE;
use super::goals::{self, Constraint, Goals};
use super::input::{Assignment, DesignInput};
use super::model_info::ModelInfo;
use super::resolve::resolve_inputs;
use super::settings::ProblemSettings;

pub struct Problem {
    /// The design variables come first, and then the fixed inputs.
    pub inputs: Vec<DesignInput>,
    pub models: Vec<ModelInfo>,
    pub chain: Chain,
    pub columns: DesignColumns,
    pub goals: Goals,
    /// Whether the designs are mixes that must be castable.
    pub is_castable: bool,
    /// This is the share of air in such a mix, if the user has given it.
    pub air: Option<f64>,
}

impl Problem {
    /// Reads the settings, and adds every mistake in them to `errors`. `candidates` has the columns of a
    /// table of designs to choose from.
    ///
    /// A mistake in the inputs still gives a problem, so that the caller can check it further. A mistake in
    /// the objectives or constraints gives none.
    pub fn new(
        settings: &ProblemSettings,
        models: &[ModelInfo],
        candidates: Option<&Layout>,
        errors: &mut Vec<Error>,
    ) -> Option<Self> {
        let inputs = resolve_inputs(settings, models, candidates, errors);
        let chain = Chain::new(&inputs, models, errors);
        let columns = DesignColumns::new(settings, &inputs, models, &chain, errors);
        for (position, model) in models.iter().enumerate() {
            if let Err(error) = check_outputs_are_numbers(model, position) {
                errors.push(error);
            }
        }
        let air = settings.air.as_ref().map(share_of_air).transpose().unwrap_or_else(|error| {
            errors.push(error.at(at!("air")));
            None
        });
        let mut goals = Goals::new(settings, &columns.namespace).map_err(|error| errors.push(error)).ok()?;
        let is_castable = settings.castable && candidates.is_none() && is_of_a_mix(&inputs, models);
        if is_castable {
            goals.equation_tolerance = WEIGHING_TOLERANCE;
        }
        Some(Self { inputs, models: models.to_vec(), chain, columns, goals, is_castable, air })
    }

    /// Adds a constraint that follows from the setting at `place`.
    pub fn require(&mut self, text: &str, place: Place) -> Result<()> {
        let condition = goals::parse_condition(text, &self.columns.namespace);
        // The text is not the user's, so a position within it would mislead.
        let condition =
            condition.map_err(|error| Error::new(format!("`{text}`: {error}")).at(place.clone()))?;
        self.goals.constraints.push(Constraint { text: text.into(), condition, place });
        Ok(())
    }

    /// Returns the age at which the designs are held in a case, if there is one.
    pub fn age_in_days(&self, case: Option<usize>) -> Option<f64> {
        let columns: Vec<Column> = self.inputs.iter().map(|input| input.column.clone()).collect();
        let age = vocabulary::test_age(&columns)?;
        let input = self.inputs.iter().find(|input| input.column == *age)?;
        Some(AgeScale::of(age).days(input.value_in(case)?.number()?))
    }

    /// Returns the columns of the design variables.
    pub fn variables(&self) -> impl Iterator<Item = &Column> {
        self.inputs.iter().filter(|input| input.is_variable()).map(|input| &input.column)
    }

    /// Adds the inputs that are fixed in all cases to a table of the design variables.
    pub fn with_fixed_inputs(&self, mut designs: Table) -> Table {
        for input in &self.inputs {
            if let Assignment::Fixed(value) = &input.assignment {
                designs = value.fill(&input.column, designs);
            }
        }
        designs
    }

    /// Adds the inputs that one of the cases sets to a table of designs.
    pub fn with_inputs_of_case(&self, mut designs: Table, case: usize) -> Table {
        for input in &self.inputs {
            if let Assignment::PerCase(values) = &input.assignment {
                designs = values[case].fill(&input.column, designs);
            }
        }
        designs
    }

    /// Says whether [`layout`](Self::layout) is known, which needs the signature of every model.
    pub fn has_known_layout(&self) -> bool {
        self.columns.namespace.is_complete
    }

    /// Returns the columns of a table of evaluated designs. The table itself lacks the distance if no model
    /// turns out to have data.
    pub fn layout(&self) -> Layout {
        let mut layout = self.columns.namespace.layout.clone();
        for objective in &self.goals.objectives {
            layout = layout.with(objective.column.clone());
        }
        layout
    }

    /// Returns the annotation that tells charts and `design.pick` which columns were varied and optimised.
    pub fn front_annotation(&self) -> Front {
        let variables = self.variables().map(|column| column.name.clone()).collect();
        let mut front = Front { variables, ..Front::default() };
        for objective in &self.goals.objectives {
            if objective.is_maximized {
                front.maximize.push(objective.name().into());
            } else {
                front.minimize.push(objective.name().into());
            }
        }
        front
    }
}

fn is_of_a_mix(inputs: &[DesignInput], models: &[ModelInfo]) -> bool {
    let inputs: Vec<Column> = inputs.iter().map(|input| input.column.clone()).collect();
    let outputs: Vec<Column> = models.iter().flat_map(ModelInfo::outputs).cloned().collect();
    vocabulary::is_of_mixes(&inputs, &outputs)
}

/// A bare number must be the share itself, and no percentage.
fn share_of_air(air: &Quantity) -> Result<f64> {
    let share = air.in_unit(&Unit::ONE)?;
    if !(0.0..0.5).contains(&share) {
        let error = Error::new(format!("a mix cannot hold {} % of air", names::round(100.0 * share)));
        return Err(error.help("write two percent as `2 %`"));
    }
    Ok(share)
}

fn check_outputs_are_numbers(model: &ModelInfo, position: usize) -> Result<()> {
    let Some(output) = model.outputs().iter().find(|output| !output.kind.is_numeric()) else { return Ok(()) };
    let title = model.title(position);
    let contents = output.kind.contents();
    let message = format!("{title} gives {contents} for `{}`, and a design needs numbers", output.name);
    Err(Error::new(message).at(Place::port("models").join(position)))
}
