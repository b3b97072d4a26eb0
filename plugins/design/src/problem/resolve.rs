//! This matches the inputs that the user has declared with those that the models need.
//!
//! Every input of a model must be varied, fixed, or an output of another model. After a mistake the matching
//! goes on with its best guess, so that each mistake is reported once and causes no further ones.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::chain;
use super::declared::declared_inputs;
use super::input::{Assignment, DesignInput};
use super::model_info::ModelInfo;
use super::physical_limits::check_physical_limits;
use super::settings::ProblemSettings;

/// Returns the inputs of a design, and adds the mistakes in them to `errors`.
pub fn resolve_inputs(
    settings: &ProblemSettings,
    models: &[ModelInfo],
    candidates: Option<&Layout>,
    errors: &mut Vec<Error>,
) -> Vec<DesignInput> {
    let model_inputs = inputs_of_all_models(models, errors);
    let declared = declared_inputs(settings, models, &model_inputs, candidates, errors);
    let mut resolver = Resolver {
        models,
        model_inputs: &model_inputs,
        names_in_formulas: settings.names_in_formulas(),
        takes_any_input: settings.is_first_round,
        unset: unset_inputs(&model_inputs, &declared, models),
        resolved: Vec::new(),
        errors,
    };
    for input in declared {
        resolver.add(input);
    }
    resolver.finish(candidates.is_some())
}

/// Returns the inputs that the user has declared, as the models know them, and the models' inputs that
/// nothing gives a value. Mistakes are passed over, since [`resolve_inputs`] reports them.
pub fn declared_and_unset(
    settings: &ProblemSettings,
    models: &[ModelInfo],
    candidates: Option<&Layout>,
) -> (Vec<DesignInput>, Vec<Column>) {
    let model_inputs = inputs_of_all_models(models, &mut Vec::new());
    let mut declared = declared_inputs(settings, models, &model_inputs, candidates, &mut Vec::new());
    let unset = unset_inputs(&model_inputs, &declared, models).into_iter().cloned().collect();
    for input in &mut declared {
        let column = model_inputs.get(&input.column.name).unwrap_or(&input.column).clone();
        input.adopt(&column).ok();
    }
    (declared, unset)
}

/// Returns the inputs of all the models, each once. Models may differ in an input's unit, as long as the
/// units can be converted.
fn inputs_of_all_models(models: &[ModelInfo], errors: &mut Vec<Error>) -> Layout {
    struct KnownInput {
        column: Column,
        first_model: usize,
    }

    let mut known_inputs: Vec<KnownInput> = Vec::new();
    for (position, model) in models.iter().enumerate() {
        for input in model.inputs() {
            let same_input = known_inputs.iter_mut().find(|known| {
                known.first_model != position && names::fold(&known.column.name) == names::fold(&input.name)
            });
            let Some(known) = same_input else {
                known_inputs.push(KnownInput { column: input.clone(), first_model: position });
                continue;
            };
            if let Err(error) = known.column.conversion_to(input) {
                let first = models[known.first_model].title(known.first_model);
                let context = format!("{first} and {} disagree on an input", model.title(position));
                errors.push(error.context(context).at(Place::port("models").join(position)));
            }
            if known.column.unit.is_none() {
                known.column.unit = input.unit.clone();
            }
        }
    }
    Layout::new(known_inputs.into_iter().map(|known| known.column))
}

/// Returns the models' inputs that are neither declared nor an output of another model.
fn unset_inputs<'a>(
    model_inputs: &'a Layout,
    declared: &[DesignInput],
    models: &[ModelInfo],
) -> Vec<&'a Column> {
    let mut unset = Vec::new();
    for column in &model_inputs.columns {
        let is_declared = declared.iter().any(|input| model_inputs.get(&input.column.name) == Some(column));
        if !is_declared && chain::producers_of(&column.name, models).is_empty() {
            unset.push(column);
        }
    }
    unset
}

struct Resolver<'a> {
    models: &'a [ModelInfo],
    model_inputs: &'a Layout,
    names_in_formulas: Vec<String>,
    /// If so, an input need not be of use to any model.
    takes_any_input: bool,
    /// The models' inputs that nothing gives a value.
    unset: Vec<&'a Column>,
    resolved: Vec<DesignInput>,
    errors: &'a mut Vec<Error>,
}

impl Resolver<'_> {
    fn add(&mut self, mut input: DesignInput) {
        let written_name = input.column.name.clone();
        let place = input.place.clone();

        if let Some(column) = self.model_inputs.get(&written_name) {
            self.report(input.adopt(column), &place);
        } else {
            let recognised = self.recognise_unknown(&mut input);
            self.report(recognised, &place);
            if !input.is_variable() {
                // A text such as `28 d` has yet to become a number.
                let column = input.column.clone();
                self.report(input.adopt(&column), &place);
            }
        }
        self.report(check_physical_limits(&input.column, &input.written_numbers(), self.models), &place);

        match self.check_is_new(&input, &written_name) {
            Ok(()) => self.resolved.push(input),
            Err(error) => self.errors.push(error.at(place)),
        }
    }

    fn report(&mut self, outcome: Result<()>, place: &Place) {
        if let Err(error) = outcome {
            self.errors.push(error.at(place.clone()));
        }
    }

    /// Fails for an input that no model takes, unless it has another use. One that seems misspelled also
    /// becomes the input that was meant, which is then not reported as missing.
    fn recognise_unknown(&mut self, input: &mut DesignInput) -> Result<()> {
        if matches!(input.assignment, Assignment::FromCandidates) {
            // A further column of the candidates, such as the mix's name, is carried along.
            return Ok(());
        }
        let name = input.column.name.clone();
        let unknown = Error::new(format!("no model has an input `{name}`"));

        let unset_names = self.unset.iter().map(|&column| column.name.as_str());
        if let Some(meant) = names::closest(&name, unset_names) {
            if let Some(column) = self.model_inputs.get(meant) {
                input.column = column.clone();
            }
            self.unset.retain(|column| column.name != input.column.name);
            return Err(unknown.suggest(&name, [meant]));
        }

        let is_in_formula =
            names::position(&name, self.names_in_formulas.iter().map(String::as_str)).is_some();
        let may_be_taken = self.takes_any_input || !self.models.iter().all(ModelInfo::has_known_inputs);
        if is_in_formula || may_be_taken {
            return Ok(());
        }
        Err(unknown.suggest(&name, self.model_inputs.names()))
    }

    fn check_is_new(&self, input: &DesignInput, written_name: &str) -> Result<()> {
        let earlier = self.resolved.iter().find(|earlier| {
            let name = &earlier.column.name;
            // A model may have two inputs that differ only in case, so its names are compared exactly.
            if self.model_inputs.get(name).is_some() {
                *name == input.column.name
            } else {
                names::fold(name) == names::fold(written_name)
            }
        });
        let Some(earlier) = earlier else { return Ok(()) };
        if earlier.is_variable() == input.is_variable() {
            bail!("`{written_name}` is listed twice");
        }
        Err(Error::new(format!("`{written_name}` is both varied and fixed")).help("remove one of the two"))
    }

    /// Reports what the settings lack, and returns the inputs.
    fn finish(mut self, has_candidates: bool) -> Vec<DesignInput> {
        if !self.resolved.iter().any(DesignInput::is_variable) {
            self.errors.push(Error::new("there is nothing to vary").at(at!("vary")));
        }
        // A model whose signature is not known yet may give any of the unset inputs.
        if self.models.iter().all(|model| model.signature.is_some()) {
            for column in self.unset {
                self.errors.push(neither_varied_nor_fixed(column, has_candidates));
                self.resolved.push(DesignInput {
                    column: column.clone(),
                    assignment: Assignment::over_tested_values(),
                    place: at!("vary"),
                });
            }
        }
        self.resolved
    }
}

fn neither_varied_nor_fixed(column: &Column, has_candidates: bool) -> Error {
    let list = if has_candidates { "the candidates" } else { "`vary`" };
    let place = if has_candidates { Place::port("candidates") } else { at!("vary").key() };
    let help =
        format!("add it to {list}, give it a value under `fix`, or add a model that has it as an output");
    Error::new(format!("the input `{}` is neither varied nor fixed", column.name)).help(help).at(place)
}
