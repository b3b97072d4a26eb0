//! The operator traits without their constants and associated types, so that they can be trait objects.
//!
//! This file holds all that a plugin compiles for each of its operators, beyond the operator's own code.

use serde_json::Value as Json;

use crate::offers::Call;
use crate::protocol::FitReply;
use crate::wire::Packed;
use crate::{
    Host, Learner, Model, Operator, Optimizer, Outputs, Plan, Predictor, Result, Search, Settings, Shape,
    Space, Table, Task, Training,
};

/// Why settings could not be deserialised, with the path to the one at fault.
pub(super) type ParseError = serde_path_to_error::Error<serde_json::Error>;

/// A function that deserialises the settings of one operator.
pub(super) type Parse<T> = fn(Json) -> Result<Box<T>, ParseError>;

/// What all operators have in common, once their settings are parsed.
pub(super) trait ErasedSettings {
    fn to_json(&self) -> serde_json::Result<Json>;
}

impl<S: Settings> ErasedSettings for S {
    fn to_json(&self) -> serde_json::Result<Json> {
        serde_json::to_value(self)
    }
}

pub(super) trait ErasedOperator: ErasedSettings {
    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>>;
    fn run(&self, task: &Task) -> Result<Outputs>;
}

impl<O: Operator> ErasedOperator for O {
    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Operator::plan(self, plan)
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        Operator::run(self, task)
    }
}

pub(super) fn parse_operator<O: Operator>(settings: Json) -> Result<Box<dyn ErasedOperator>, ParseError> {
    Ok(Box::new(serde_path_to_error::deserialize::<_, O>(settings)?))
}

pub(super) trait ErasedLearner: ErasedSettings {
    fn plan(&self, plan: &mut Plan);
    fn fit(&self, data: &Training, task: &Task) -> Result<FitReply>;
}

impl<L: Learner> ErasedLearner for L {
    fn plan(&self, plan: &mut Plan) {
        Learner::plan(self, plan);
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<FitReply> {
        let fitted = Learner::fit(self, data, task)?;
        let extras = fitted.extras(&data.targets.layout().columns);
        Ok(FitReply { version: L::Fitted::VERSION, payload: Packed::new(&fitted)?, extras })
    }
}

pub(super) fn parse_learner<L: Learner>(settings: Json) -> Result<Box<dyn ErasedLearner>, ParseError> {
    Ok(Box::new(serde_path_to_error::deserialize::<_, L>(settings)?))
}

pub(super) trait ErasedOptimizer: ErasedSettings {
    fn plan(&self, plan: &mut Plan);
    fn start(&self, space: Space, task: &Task) -> Result<Box<dyn Search>>;
}

impl<O: Optimizer> ErasedOptimizer for O {
    fn plan(&self, plan: &mut Plan) {
        Optimizer::plan(self, plan);
    }

    fn start(&self, space: Space, task: &Task) -> Result<Box<dyn Search>> {
        Ok(Box::new(Optimizer::start(self, space, task)?))
    }
}

pub(super) fn parse_optimizer<O: Optimizer>(settings: Json) -> Result<Box<dyn ErasedOptimizer>, ParseError> {
    Ok(Box::new(serde_path_to_error::deserialize::<_, O>(settings)?))
}

pub(super) trait ErasedPredictor: Send + Sync {
    fn predict(&self, rows: &Table, host: Host) -> Result<Table>;
    fn offer(&self, call: &mut Call, host: Host) -> Result<()>;
    fn wrapped(&self) -> Option<&Model>;
    fn rows_for_wrapped(&self, rows: Table, host: Host) -> Result<Table>;
}

impl<P: Predictor> ErasedPredictor for P {
    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        Predictor::predict(self, rows, host)
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        Predictor::offer(self, call, host)
    }

    fn wrapped(&self) -> Option<&Model> {
        Predictor::wrapped(self)
    }

    fn rows_for_wrapped(&self, rows: Table, host: Host) -> Result<Table> {
        Predictor::rows_for_wrapped(self, rows, host)
    }
}

/// Reads the payload of a model that has the version of `P`, or an earlier one.
pub(super) fn read_predictor<P: Predictor>(model: &Model) -> Result<Box<dyn ErasedPredictor>> {
    let predictor: Result<P> = if model.version == P::VERSION {
        model.payload.unpack()
    } else {
        P::upgrade(model.version, &model.payload)
    };
    Ok(Box::new(predictor?))
}
