//! One operator in a plugin's list: what it declares, and the functions that stand for its type.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};

use super::erased::{self, ErasedLearner, ErasedOperator, ErasedOptimizer, ErasedPredictor, Parse};
use crate::action::Action;
use crate::description::{Description, Role};
use crate::offers::Holding;
use crate::{Learner, Model, Operator, Optimizer, Port, Predictor, Result, Settings, TargetKind};

/// An operator, as [`plugin!`](crate::plugin) lists it.
#[derive(Clone, Copy)]
pub struct Entry {
    pub(super) name: &'static str,
    pub(super) parser: Parser,
    /// It is there if the operator makes models.
    pub(super) model_format: Option<ModelFormat>,
    pub(super) targets: &'static [TargetKind],
    settings_type: TypeId,
    generate_schema: fn(SchemaGenerator) -> Schema,
    inputs: &'static [Port],
    outputs: &'static [Port],
    actions: fn() -> Vec<Action>,
    example: &'static str,
    example_result: &'static str,
    citations: &'static [&'static str],
    phrase: &'static str,
    quick: bool,
    runs_code: bool,
}

/// The function that turns settings into an operator, for each role that one can have.
#[derive(Clone, Copy)]
pub(super) enum Parser {
    Operator(Parse<dyn ErasedOperator>),
    Learner(Parse<dyn ErasedLearner>),
    Optimizer(Parse<dyn ErasedOptimizer>),
}

/// What a [`Predictor`] declares, and the function that reads its payload.
#[derive(Clone, Copy)]
pub(super) struct ModelFormat {
    pub version: u32,
    pub holds: Option<Holding>,
    pub read: fn(&Model) -> Result<Box<dyn ErasedPredictor>>,
}

impl ModelFormat {
    const fn of<P: Predictor>() -> Self {
        Self { version: P::VERSION, holds: P::HOLDS, read: erased::read_predictor::<P> }
    }
}

impl Entry {
    /// An entry that declares nothing but its name and its settings.
    const fn new<S: Settings>(name: &'static str, parser: Parser) -> Self {
        Self {
            name,
            parser,
            model_format: None,
            targets: &[],
            settings_type: TypeId::of::<S>(),
            generate_schema: SchemaGenerator::into_root_schema_for::<S>,
            inputs: &[],
            outputs: &[],
            actions: Vec::new,
            example: "",
            example_result: "",
            citations: &[],
            phrase: "",
            quick: false,
            runs_code: false,
        }
    }

    /// An [`Operator`] that makes no models of its own.
    pub const fn operator<O: Operator>() -> Self {
        Self {
            inputs: O::INPUTS,
            outputs: O::OUTPUTS,
            actions: O::actions,
            example: O::EXAMPLE,
            example_result: O::EXAMPLE_RESULT,
            citations: O::CITATIONS,
            ..Self::new::<O>(O::NAME, Parser::Operator(erased::parse_operator::<O>))
        }
    }

    /// An [`Operator`] that returns models whose inside is a `P`.
    pub const fn model<O: Operator, P: Predictor>() -> Self {
        Self { model_format: Some(ModelFormat::of::<P>()), ..Self::operator::<O>() }
    }

    /// A [`Learner`] or a [`Regressor`](crate::Regressor).
    pub const fn learner<L: Learner>() -> Self {
        Self {
            model_format: Some(ModelFormat::of::<L::Fitted>()),
            targets: L::TARGETS,
            inputs: L::INPUTS,
            example: L::EXAMPLE,
            example_result: L::EXAMPLE_RESULT,
            citations: L::CITATIONS,
            phrase: L::PHRASE,
            ..Self::new::<L>(L::NAME, Parser::Learner(erased::parse_learner::<L>))
        }
    }

    /// An [`Optimizer`].
    pub const fn optimizer<O: Optimizer>() -> Self {
        Self {
            inputs: O::INPUTS,
            example: O::EXAMPLE,
            example_result: O::EXAMPLE_RESULT,
            citations: O::CITATIONS,
            phrase: O::PHRASE,
            ..Self::new::<O>(O::NAME, Parser::Optimizer(erased::parse_optimizer::<O>))
        }
    }

    /// Keeps the operator's tasks off a cluster, and lets `check` run them. See [`Description::quick`].
    pub const fn quick(self) -> Self {
        Self { quick: true, ..self }
    }

    /// Says that its settings or its models hold code. See [`Description::runs_code`].
    pub const fn runs_code(self) -> Self {
        Self { runs_code: true, ..self }
    }

    /// The name that pipelines use.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    pub(super) fn description(&self) -> Description {
        let mut schema = Schema::clone(&self.schema());
        schema.remove("$schema");
        schema.remove("title");
        // The doc comment of the struct of settings documents the operator.
        let documentation = schema.remove("description").unwrap_or_default();
        let role = match self.parser {
            Parser::Operator(_) => Role::Operator,
            Parser::Learner(_) => Role::Learner,
            Parser::Optimizer(_) => Role::Optimizer,
        };
        Description {
            name: self.name.into(),
            role,
            documentation: documentation.as_str().unwrap_or_default().into(),
            inputs: self.inputs.to_vec(),
            outputs: self.outputs.to_vec(),
            settings: schema.to_value(),
            example: self.example.trim().into(),
            example_result: self.example_result.trim().into(),
            citations: self.citations.iter().map(ToString::to_string).collect(),
            phrase: self.phrase.into(),
            quick: self.quick,
            runs_code: self.runs_code,
            targets: self.targets.to_vec(),
            actions: (self.actions)(),
        }
    }

    /// The JSON Schema of the settings. It is kept, since every task and every fit is checked against it.
    pub(super) fn schema(&self) -> Arc<Schema> {
        static SCHEMAS: Mutex<BTreeMap<TypeId, Arc<Schema>>> = Mutex::new(BTreeMap::new());
        let mut schemas = SCHEMAS.lock().unwrap_or_else(PoisonError::into_inner);
        let schema = schemas.entry(self.settings_type).or_insert_with(|| {
            let options = SchemaSettings::draft07().with(|options| options.inline_subschemas = true);
            Arc::new((self.generate_schema)(options.into_generator()))
        });
        schema.clone()
    }
}
