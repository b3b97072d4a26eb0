//! What a model may offer by name, beyond its predictions.
//!
//! An offer is a contract between plugins that do not know each other. Anyone may define one. Every table in
//! a request must hold rows of the model's inputs, so that a model which wraps another can pass the request
//! on.

use serde::{Deserialize, Serialize};

pub use super::call::Call;
pub use super::offer::Offer;
use crate::{Matrix, Model, Recipe, Table};

crate::offers! {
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
    /// For each of the [`Tested`] rows, the mean of what was measured for each output.
    Measured = "measured": () => Table;
    /// How far each row of inputs lies from the tested ones, as one column of numbers. At 1, a row is as far
    /// from its nearest tested mix as those commonly are from each other. Above that, it is outside the data.
    Distance = "distance": Table => Table;
    /// The values that count as tested, for each input.
    Ranges = "ranges": () => Vec<TestedValues>;
    /// For each row, the names of the inputs whose values no test had. Such a row is outside the data.
    Beyond = "beyond": Table => Vec<Vec<String>>;
    /// Rows of inputs as the plain numbers that the learner saw.
    Encode = "encode": Table => Encoded;
    /// For a model whose one output is a class: the probability of each, for each row of inputs.
    Probabilities = "probabilities": Table => Classes;
    /// For such a model: the same one as a model of numbers, whose outputs are those probabilities. Its
    /// signature is [`Signature::in_numbers`](crate::Signature::in_numbers).
    InNumbers = "in_numbers": () => Model;
    /// What the model itself keeps of the tests that it was fitted on, apart from the models inside it.
    Holds = "holds": () => Holding;
    /// How the fit went, for each output.
    History = "history": () => Vec<Vec<Trace>>;
    /// What the learner settled on by itself, such as tuned settings: each with its name.
    Choices = "choices": () => Vec<(String, String)>;
    /// How unsure the model is of the true outputs, given two tables of inputs. For each output, a matrix
    /// with a row for each of the first table's: its covariance with each row of the second, and last its own
    /// variance.
    Covariance = "covariance": (Table, Table) => Vec<Matrix>;
    /// For each row of inputs and each output, the variance of one test round the true value.
    Scatter = "scatter": Table => Table;
    /// The outputs for each row of inputs, as if the tests of some groups had not been made. The model keeps
    /// what it has tuned, so this is far quicker than another fit.
    Without = "without": (Table, Vec<u32>) => Table;
}

/// What the tests of a model had for one of its inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestedValues {
    /// The least and the greatest number.
    Numbers([f64; 2]),
    /// Every text, in alphabetical order.
    Texts(Vec<String>),
    /// Nothing is known, as for an image.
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

/// Rows of features as plain numbers.
#[derive(Serialize, Deserialize)]
pub struct Encoded {
    /// The numbers, with a row for each row of features.
    pub x: Matrix,
    /// For each column of `x`, the position of the input that it comes from.
    pub owners: Vec<usize>,
}

/// How likely each class is, for each row.
#[derive(Serialize, Deserialize)]
pub struct Classes {
    /// The names of the classes.
    pub names: Vec<String>,
    /// It has a column for each name.
    pub probabilities: Matrix,
}

impl Classes {
    /// The probabilities of these classes, with a column for each. One that is not known has 0.
    pub fn of(&self, names: &[String]) -> Matrix {
        let positions: Vec<Option<usize>> =
            names.iter().map(|name| self.names.iter().position(|known| known == name)).collect();
        Matrix::from_fn(self.probabilities.rows(), names.len(), |row, class| {
            positions[class].map_or(0.0, |position| self.probabilities.row(row)[position])
        })
    }

    /// Each row's likeliest `class`, and its `probability`. A row without probabilities has neither.
    pub fn likeliest(&self) -> Table {
        let mut classes = Vec::new();
        let mut probabilities = Vec::new();
        for row in self.probabilities.iter_rows() {
            // Of equally likely classes, this finds the last.
            let likeliest = self.names.iter().zip(row).max_by(|(_, left), (_, right)| left.total_cmp(right));
            let likeliest = likeliest.filter(|(_, probability)| !probability.is_nan());
            classes.push(likeliest.map(|(name, _)| name.clone()));
            probabilities.push(likeliest.map_or(f64::NAN, |(_, probability)| *probability));
        }
        Table::new(classes.len()).with("class", classes).with("probability", probabilities)
    }
}

/// A quantity that was followed during a fit, such as the out-of-bag error by the number of trees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    /// The name of the quantity.
    pub metric: String,
    /// The points of the fit at which it was measured, such as numbers of trees or epochs.
    pub steps: Vec<u32>,
    /// Its value at each of those steps.
    pub values: Vec<f64>,
}

impl Trace {
    /// Whether its values are in the target's unit. A learner says so by ending the metric's name in `RMSE`.
    /// All other metrics are plain numbers.
    pub fn is_in_unit_of_target(&self) -> bool {
        self.metric.ends_with("RMSE")
    }
}
