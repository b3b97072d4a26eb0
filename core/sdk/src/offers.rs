//! What a model may offer by name, beyond its predictions.
//!
//! An offer is a contract between plugins that do not know each other. Anyone may define one. Every table in
//! a request must hold rows of the model's inputs, so that a model which wraps another can pass the request on.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Host, Matrix, Model, Parts, Recipe, Result, Table, abi, wire};

pub trait Offer {
    const NAME: &str;
    type Request: Serialize + DeserializeOwned;
    type Reply: Serialize + DeserializeOwned;
}

/// Declares offers: `Name = "name": Request => Reply;`.
#[macro_export]
macro_rules! offers {
    ($($(#[$doc:meta])* $offer:ident = $name:literal: $request:ty => $reply:ty;)+) => {$(
        $(#[$doc])*
        pub struct $offer;

        impl $crate::offers::Offer for $offer {
            const NAME: &str = $name;
            type Request = $request;
            type Reply = $reply;
        }
    )+};
}

offers! {
    /// The outputs for each row of inputs. Every model has this.
    Predict = "predict": Table => Table;
    /// The outputs followed by the signature's `extras`.
    Assess = "assess": Table => Table;
    /// The share of the tests that its intervals should hold. Their ends are among the signature's `extras`.
    Coverage = "coverage": () => f64;
    /// The signature's `features` for each row of inputs.
    Features = "features": Table => Table;
    /// The model behind the derived columns, whose inputs are this one's features.
    Inner = "inner": () => Model;
    /// The learner that fits such an inner model on the features.
    FittedBy = "fitted_by": () => Recipe;
    /// The distinct rows of inputs that the model was fitted on.
    Tested = "tested": () => Table;
    /// How far each row of inputs lies from the tested ones, as one column of numbers. At 1, a row is as far
    /// from its nearest tested recipe as those commonly are from each other. Above that, it is outside the data.
    Distance = "distance": Table => Table;
    /// The values that count as tested, for each input.
    Ranges = "ranges": () => Vec<TestedValues>;
    /// For each row, the names of the inputs whose values no test had. Such a row is outside the data.
    Beyond = "beyond": Table => Vec<Vec<String>>;
    /// Rows of inputs as the plain numbers that the learner saw.
    Encode = "encode": Table => Encoded;
    /// For a model whose one output is a class: the probability of each, for each row of inputs.
    Probabilities = "probabilities": Table => Classes;
    /// What the model itself keeps of the tests that it was fitted on, apart from the models inside it.
    Holds = "holds": () => Holding;
    /// How the fit went, for each output.
    History = "history": () => Vec<Vec<Trace>>;
    /// What the learner settled on by itself, such as tuned settings: each with its name.
    Choices = "choices": () => Vec<(String, String)>;
    /// How unsure the model is of the true outputs, given two tables of inputs. For each output, a matrix with a
    /// row for each of the first table's: its covariance with each row of the second, and last its own variance.
    Covariance = "covariance": (Table, Table) => Vec<Matrix>;
}

/// What the tests of a model had for one of its inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestedValues {
    /// The least and the greatest number.
    Numbers([f64; 2]),
    /// Every text, in alphabetical order.
    Texts(Vec<String>),
    Unknown,
}

/// What somebody who is sent a model can read of the lab's tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holding {
    /// Only what was fitted, such as coefficients, weights or trees.
    NoRows,
    /// The inputs of some or all tests.
    Inputs,
    /// Those inputs, with numbers from which their results can be worked out.
    InputsAndResults,
}

#[derive(Serialize, Deserialize)]
pub struct Encoded {
    pub x: Matrix,
    /// For each column of `x`, the position of the input that it comes from.
    pub owners: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Classes {
    pub names: Vec<String>,
    /// With a column for each name.
    pub probabilities: Matrix,
}

impl Classes {
    /// Each row's likeliest `class`, and its `probability`.
    pub fn likeliest(&self) -> Table {
        let best = |row: &[f64]| {
            let best = self.names.iter().zip(row).max_by(|a, b| a.1.total_cmp(b.1));
            best.map_or((None, f64::NAN), |(name, probability)| (Some(name.clone()), *probability))
        };
        let (names, probabilities): (Vec<_>, Vec<_>) = self.probabilities.iter_rows().map(best).unzip();
        Table::new(names.len()).with("class", names).with("probability", probabilities)
    }
}

/// A quantity that was followed during a fit, such as the out-of-bag error by the number of trees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub metric: String,
    pub steps: Vec<u32>,
    pub values: Vec<f64>,
}

/// A request to a model, which it may answer. The first method that matches its offer settles it.
pub struct Call<'a> {
    name: &'a str,
    request: &'a mut abi::Message,
    is_settled: bool,
    pub(crate) reply: Option<abi::Message>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(name: &'a str, request: &'a mut abi::Message) -> Self {
        Self { name, request, is_settled: false, reply: None }
    }

    pub fn name(&self) -> &str {
        self.name
    }

    /// Replies with `answer` if the call is for the offer `O`.
    pub fn answer<O: Offer>(&mut self, answer: impl FnOnce(O::Request) -> Result<O::Reply>) -> Result<()> {
        self.consider::<O>(|request| answer(request).map(Some))
    }

    /// Like [`answer`](Self::answer), for a model that may not have the offer after all.
    pub fn consider<O: Offer>(
        &mut self,
        answer: impl FnOnce(O::Request) -> Result<Option<O::Reply>>,
    ) -> Result<()> {
        if self.is_settled || self.name != O::NAME {
            return Ok(());
        }
        self.is_settled = true;
        if let Some(reply) = answer(wire::decode(self.request)?)? {
            self.reply = Some(wire::encode(&reply)?);
        }
        Ok(())
    }

    /// Leaves the offer `O` to another model. To leave it all offers, see
    /// [`Predictor::wrapped`](crate::Predictor::wrapped).
    pub fn pass<O: Offer>(&mut self, model: &Model, host: Host) -> Result<()> {
        self.consider::<O>(|request| model.ask::<O>(&request, host))
    }

    /// Says that this model lacks the offer `O`, though the one that it wraps may have it.
    pub fn withhold<O: Offer>(&mut self) {
        self.is_settled |= self.name == O::NAME;
    }

    /// Passes a call that is not settled on to `model`, with each table of its request changed by `convert`.
    pub(crate) fn forward(
        &mut self,
        model: &Model,
        convert: impl Fn(Table) -> Result<Table>,
        host: Host,
    ) -> Result<()> {
        if self.is_settled {
            return Ok(());
        }
        self.is_settled = true;
        let mut tables = Vec::new();
        for stream in self.request.take_tables() {
            let rows = convert(Parts::import(stream)?.whole()?)?;
            tables.push(Parts::from(model.inputs_of(&rows, host)?).export());
        }
        let mut request = abi::Message::new(str::from_utf8(self.request.json())?.into(), tables);
        self.reply = model.object(host)?.send(self.name, &mut request)?;
        Ok(())
    }
}
