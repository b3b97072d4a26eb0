//! This lays out the columns of a table of designs, and lists the calls of the models that fill them.
//!
//! A result keeps its short name, such as `strength`, where that is clear. It becomes `node.strength` if an
//! input or another model has that name too, and `case.strength` if it differs between the cases.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, names};

use super::chain::Chain;
use super::input::{Assignment, DesignInput};
use super::model_info::ModelInfo;
use super::namespace::Namespace;
use super::resolve::resolve_inputs;
use super::settings::ProblemSettings;

pub struct DesignColumns {
    /// Its layout has the inputs, each call's results, the derived features and the distance, in that order.
    pub namespace: Namespace,
    /// Each call comes after those that feed it.
    pub calls: Vec<ModelCall>,
    /// These are only the features that an objective or a constraint names.
    pub features: Vec<DerivedFeature>,
    /// This column says how far a design lies from the models' data.
    pub distance: Column,
}

/// A design is evaluated by calling each model once in each case, or once only if the cases do not affect it.
pub struct ModelCall {
    pub model: usize,
    pub case: Option<usize>,
    /// The model's results, under their names in a table of designs: its outputs, and then its extras.
    pub results: Vec<Column>,
    output_count: usize,
}

impl ModelCall {
    pub fn outputs(&self) -> &[Column] {
        &self.results[..self.output_count]
    }

    pub fn extras(&self) -> &[Column] {
        &self.results[self.output_count..]
    }
}

/// A column that a model derives from its inputs, such as a ratio of water to binder.
pub struct DerivedFeature {
    pub model: usize,
    pub column: Column,
}

impl DesignColumns {
    /// Mistakes are added to `errors`.
    pub fn new(
        settings: &ProblemSettings,
        inputs: &[DesignInput],
        models: &[ModelInfo],
        chain: &Chain,
        errors: &mut Vec<Error>,
    ) -> Self {
        // An input that differs between the cases has no one value to show.
        let shown_inputs = inputs.iter().filter(|input| !is_per_case(input));
        let layout = Layout::new(shown_inputs.map(|input| input.column.clone()));
        let are_all_known = models.iter().all(|model| model.signature.is_some());
        let mut builder = Builder {
            inputs,
            models,
            case_names: settings.cases.keys().map(String::as_str).collect(),
            namespace: Namespace::new(layout, are_all_known),
            calls: Vec::new(),
        };

        for &model in &chain.order {
            if let Err(error) = check_listed_once(model, models) {
                errors.push(error);
            }
            if builder.depends_on_case(model, chain) {
                for case in 0..settings.cases.len() {
                    builder.add_call(model, Some(case));
                }
            } else {
                builder.add_call(model, None);
            }
        }

        let Builder { mut namespace, calls, .. } = builder;
        let distance = Column::number(namespace.layout.free_name("distance"), None);
        namespace.layout.columns.push(distance.clone());
        let mut columns = Self { namespace, calls, features: Vec::new(), distance };
        columns.add_named_features(&settings.names_in_formulas(), models);
        columns
    }

    /// Returns the calls of one model, in the order of the cases.
    pub fn calls_of(&self, model: usize) -> impl Iterator<Item = &ModelCall> {
        self.calls.iter().filter(move |call| call.model == model)
    }

    /// Returns the outputs of every call.
    pub fn outputs(&self) -> Vec<&Column> {
        self.calls.iter().flat_map(ModelCall::outputs).collect()
    }

    /// Adds a column for each of the `names` that means a model's derived feature, and nothing else.
    fn add_named_features(&mut self, names: &[String], models: &[ModelInfo]) {
        for (position, model) in models.iter().enumerate() {
            let features = Layout::new(model.features().to_vec());
            let inputs = Layout::new(model.inputs().to_vec());
            for name in names {
                let is_taken = inputs.get(name).is_some() || self.namespace.column(name).is_some();
                if !is_taken && let Some(feature) = features.get(name) {
                    let columns = &mut self.namespace.layout.columns;
                    let before_distance = columns.len() - 1;
                    columns.insert(before_distance, feature.clone());
                    self.features.push(DerivedFeature { model: position, column: feature.clone() });
                }
            }
        }
    }
}

struct Builder<'a> {
    inputs: &'a [DesignInput],
    models: &'a [ModelInfo],
    case_names: Vec<&'a str>,
    namespace: Namespace,
    calls: Vec<ModelCall>,
}

impl Builder<'_> {
    /// Says whether an input that the cases set reaches the model, directly or through another model.
    fn depends_on_case(&self, model: usize, chain: &Chain) -> bool {
        let mut inputs_of_cases = self.inputs.iter().filter(|input| is_per_case(input));
        inputs_of_cases.any(|input| self.models[model].takes(&input.column.name))
            || self.calls.iter().any(|earlier| earlier.case.is_some() && chain.feeds(earlier.model, model))
    }

    fn add_call(&mut self, model: usize, case: Option<usize>) {
        let results = self.models[model].results_with_roles();
        let mut new_names = Vec::new();
        for result in &results {
            new_names.push(self.name_result(&result.name, model, case));
        }

        // The ends of an interval must belong to their output under its new name.
        let new_name_of = |name: &str| {
            let position = results.iter().position(|result| result.name == name)?;
            Some(new_names[position].clone())
        };
        let mut renamed = Vec::new();
        for (result, name) in results.iter().zip(&new_names) {
            renamed.push(Column { name: name.clone(), ..result.following(new_name_of) });
        }

        self.namespace.layout.columns.extend(renamed.iter().cloned());
        let output_count = self.models[model].outputs().len();
        self.calls.push(ModelCall { model, case, results: renamed, output_count });
    }

    /// Returns the name of a result's column, and tells the namespace of its other names.
    fn name_result(&mut self, short_name: &str, model: usize, case: Option<usize>) -> String {
        let label = &self.models[model].label;
        let prefix = case.map_or(String::new(), |case| format!("{}.", self.case_names[case]));
        let long_name = format!("{prefix}{label}.{short_name}");
        let name = if is_shared(short_name, model, self.inputs, self.models) {
            long_name.clone()
        } else {
            format!("{prefix}{short_name}")
        };

        if name != short_name {
            self.namespace.add_ambiguous_name(short_name, &name);
        }
        if name != long_name && !label.is_empty() {
            self.namespace.add_alias(long_name, &name);
        }
        if case.is_none() {
            // The result is the same in every case, so a formula may ask for it in any of them.
            for case_name in &self.case_names {
                self.namespace.add_alias(format!("{case_name}.{name}"), &name);
            }
        }
        name
    }
}

fn is_per_case(input: &DesignInput) -> bool {
    matches!(input.assignment, Assignment::PerCase(_))
}

fn check_listed_once(position: usize, models: &[ModelInfo]) -> Result<()> {
    let model = &models[position];
    if !model.label.is_empty() && models[..position].iter().any(|earlier| earlier.label == model.label) {
        let error = Error::new(format!("{} is listed twice", model.title(position)));
        return Err(error.at(Place::port("models").join(position)));
    }
    Ok(())
}

/// Says whether an input, or a result of another model, has the name of a result of `model`.
fn is_shared(name: &str, model: usize, inputs: &[DesignInput], models: &[ModelInfo]) -> bool {
    let folded = names::fold(name);
    let has_the_name = |column: &Column| names::fold(&column.name) == folded;
    let mut other_models = (0..models.len()).filter(|other| *other != model);
    inputs.iter().any(|input| has_the_name(&input.column))
        || other_models.any(|other| models[other].results().any(has_the_name))
}

/// Says whether the names of the models' nodes bear on the result: because a column is named after a node, or
/// a formula names one.
pub fn needs_node_names(
    settings: &ProblemSettings,
    models: &[ModelInfo],
    candidates: Option<&Layout>,
) -> bool {
    let inputs = resolve_inputs(settings, models, candidates, &mut Vec::new());
    for (position, model) in models.iter().enumerate() {
        if model.results().any(|result| is_shared(&result.name, position, &inputs, models)) {
            return true;
        }
    }

    let results = models.iter().flat_map(ModelInfo::results);
    let short_names = Layout::new(inputs.iter().map(|input| &input.column).chain(results).cloned());
    settings.names_in_formulas().iter().any(|name| {
        let without_case = match name.split_once('.') {
            Some((case, rest)) if settings.cases.contains_key(case) => rest,
            _ => name,
        };
        without_case.contains('.') && short_names.get(without_case).is_none()
    })
}
