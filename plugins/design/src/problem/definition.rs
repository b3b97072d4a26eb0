//! A [`Problem`] puts together all that the settings and the models' signatures say: the inputs of a design,
//! how the models feed each other, the columns of the results, and the objectives and constraints.

use pozzolan_sdk::Place;
use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::prelude::*;

use super::chain::Chain;
use super::columns::DesignColumns;
use super::goals::Goals;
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
        match Goals::new(settings, &columns.namespace) {
            Ok(goals) => Some(Self { inputs, models: models.to_vec(), chain, columns, goals }),
            Err(error) => {
                errors.push(error);
                None
            }
        }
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

fn check_outputs_are_numbers(model: &ModelInfo, position: usize) -> Result<()> {
    let Some(output) = model.outputs().iter().find(|output| !output.kind.is_numeric()) else { return Ok(()) };
    let title = model.title(position);
    let contents = output.kind.contents();
    let message = format!("{title} gives {contents} for `{}`, and a design needs numbers", output.name);
    Err(Error::new(message).at(Place::port("models").join(position)))
}
