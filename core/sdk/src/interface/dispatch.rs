//! Carries out the host's requests to one operator: to plan, to run, to fit, to load a model or to start a
//! search.
//!
//! Settings are checked here on each of those ways in, because another operator, such as a tuner, may have
//! changed them since the host checked the pipeline.

use std::sync::{Mutex, PoisonError};

use indexmap::IndexMap;
use serde_path_to_error::Segment;

use super::entry::Parser;
use super::erased::{ErasedPredictor, ErasedSettings, Parse, ParseError};
use crate::offers::{Call, Holding, Holds, Predict};
use crate::optimizers::searching::{Ask, Best, Tell};
use crate::protocol::{FitReply, FitRequest, PlanReply, PlanRequest, RunRequest, SettingsJson};
use crate::{
    Entry, Error, Host, Model, Outline, Outputs, Plan, Recipe, Result, Search, Shape, Space, Task, Value, at,
    schema,
};

/// A loaded model or a running optimizer.
pub(super) enum Opened {
    Model { predictor: Box<dyn ErasedPredictor>, holds: Option<Holding> },
    Search(Mutex<Box<dyn Search>>),
}

impl Entry {
    pub(super) fn plan(&self, request: PlanRequest) -> PlanReply {
        match self.try_plan(request) {
            Ok(reply) => reply,
            Err(error) => PlanReply { problems: error.problems, ..PlanReply::default() },
        }
    }

    /// Fails if the settings cannot be parsed. Any other problem is in the reply.
    fn try_plan(&self, request: PlanRequest) -> Result<PlanReply> {
        let mut plan = Plan::new(request.inputs, request.file);
        match self.parser {
            Parser::Operator(parse) => {
                let operator = self.checked_settings(parse, request.settings)?;
                let outputs = operator.plan(&mut plan).unwrap_or_default();
                Ok(PlanReply { settings: written_out(&*operator), outputs, problems: plan.into_problems() })
            }
            Parser::Learner(parse) => {
                let learner = self.checked_settings(parse, request.settings)?;
                learner.plan(&mut plan);
                Ok(self.reply_for_recipe(written_out(&*learner), plan))
            }
            Parser::Optimizer(parse) => {
                let optimizer = self.checked_settings(parse, request.settings)?;
                optimizer.plan(&mut plan);
                Ok(self.reply_for_recipe(written_out(&*optimizer), plan))
            }
        }
    }

    /// The one output of a learner or an optimizer is its recipe.
    fn reply_for_recipe(&self, settings: Option<SettingsJson>, plan: Plan) -> PlanReply {
        // One that takes any setting may be tuned on those that the node leaves out, so its shape is unknown.
        let takes_any_setting =
            self.schema().get("additionalProperties").is_some_and(|others| *others == true);
        let mut outputs: Vec<Shape> = Vec::new();
        if !takes_any_setting
            && let Some(settings) = &settings
            && let Some(shape) = plan.shape_of_recipe(settings.clone())
        {
            outputs.push(shape);
        }
        PlanReply { settings, outputs, problems: plan.into_problems() }
    }

    pub(super) fn run(&self, request: RunRequest, host: Host) -> Result<Outputs> {
        let Parser::Operator(parse) = self.parser else { return Err(wrong_use(self.name)) };
        let operator = self.checked_settings(parse, request.settings)?;
        let mut task = Task::new(host, request.seed).with_file(request.file);
        for (port, values) in request.inputs {
            for value in values {
                task = task.with(&port, value);
            }
        }
        let mut plan = task.plan();
        operator.plan(&mut plan);
        plan.verdict()?;
        operator.run(&task)
    }

    pub(super) fn fit(&self, request: FitRequest, host: Host) -> Result<FitReply> {
        let Parser::Learner(parse) = self.parser else { return Err(wrong_use(self.name)) };
        let learner = self.checked_settings(parse, request.learner.settings)?;
        let task = task_of_recipe(request.learner.inputs, request.seed, host)?;
        let mut plan = task.plan();
        learner.plan(&mut plan);
        plan.verdict()?;
        request.data.target_kind().check_taken_by(self.name, self.targets)?;
        learner.fit(&request.data, &task)
    }

    pub(super) fn start(
        &self,
        recipe: Recipe,
        space: Space,
        seed: u64,
        host: Host,
    ) -> Result<(Opened, Outline)> {
        let Parser::Optimizer(parse) = self.parser else { return Err(wrong_use(self.name)) };
        let optimizer = self.checked_settings(parse, recipe.settings)?;
        let task = task_of_recipe(recipe.inputs, seed, host)?;
        let mut plan = task.plan();
        optimizer.plan(&mut plan);
        plan.verdict()?;
        let search = optimizer.start(space, &task)?;
        let outline = search.outline();
        Ok((Opened::Search(Mutex::new(search)), outline))
    }

    pub(super) fn load(&self, model: &Model) -> Result<Opened> {
        let Some(format) = self.model_format else { return Err(wrong_use(self.name)) };
        let predictor = if model.version <= format.version {
            (format.read)(model)
        } else {
            Err(Error::new(format!("it has version {} of the format, from a later release", model.version)))
        };
        let predictor = predictor.map_err(|error| error.context("the model cannot be loaded"))?;
        Ok(Opened::Model { predictor, holds: format.holds })
    }

    /// The only way from JSON to an operator, so that no settings can pass round the limits in their schema.
    fn checked_settings<T: ?Sized>(&self, parse: Parse<T>, settings: SettingsJson) -> Result<Box<T>> {
        let settings = schema::checked(self.name, self.schema().as_value(), settings)?;
        parse(settings.into()).map_err(placed_error)
    }
}

impl Opened {
    /// Answers a call, or leaves it without a reply if there is no such method.
    pub(super) fn serve(&self, call: &mut Call, host: Host) -> Result<()> {
        match self {
            Self::Model { predictor, holds } => {
                call.answer::<Predict>(|rows| predictor.predict(&rows, host))?;
                predictor.offer(call, host)?;
                // This settles the call, so that a model never claims to hold only what the one inside it
                // does.
                call.consider::<Holds>(|()| Ok(*holds))?;
                if let Some(inner) = predictor.wrapped() {
                    call.forward(inner, &|rows| predictor.rows_for_wrapped(rows, host), host)?;
                }
                Ok(())
            }
            Self::Search(search) => {
                let mut search = search.lock().unwrap_or_else(PoisonError::into_inner);
                call.answer::<Ask>(|()| search.ask())?;
                call.answer::<Tell>(|batch| search.tell(batch))?;
                call.answer::<Best>(|()| search.best())
            }
        }
    }
}

/// The error for an operator that this plugin lacks, or that has another role than the request needs.
pub(super) fn wrong_use(operator: &str) -> Error {
    Error::new(format!("`{operator}` cannot be used in this way"))
}

/// The settings in one spelling and with their defaults.
fn written_out(settings: &dyn ErasedSettings) -> Option<SettingsJson> {
    settings.to_json().and_then(serde_json::from_value).ok()
}

/// Serde's error, at the place of the setting that it is about.
fn placed_error(error: ParseError) -> Error {
    let mut place = at!();
    for segment in error.path() {
        match segment {
            Segment::Seq { index } => place = place.join(index),
            Segment::Map { key } => place = place.join(key),
            Segment::Enum { .. } | Segment::Unknown => {}
        }
    }
    Error::new(error.inner().to_string()).at(place)
}

/// A task whose inputs are the values that are nested in a recipe.
fn task_of_recipe(inputs: IndexMap<String, Vec<Value>>, seed: u64, host: Host) -> Result<Task> {
    let mut task = Task::new(host, seed);
    for (port, values) in inputs {
        for value in values {
            task = task.with(&port, value.map_table(|table| Ok(table.into()))?);
        }
    }
    Ok(task)
}
