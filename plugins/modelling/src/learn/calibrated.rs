//! `learn.calibrated` makes a learner's probabilities hold for new groups. Its model pools those of one
//! learner or of several, so it is also the model of `learn.auto` for classes.

use pozzolan_sdk::offers::{self, Call, Classes, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{ClassLabels, IntoArray, names};

use super::blend::NamedLearner;
use crate::splits::{self, CrossFit};
use crate::targets::class::pooling::{self, Pooling};
use crate::targets::class::predictions::{Predictions, Said};
use crate::targets::class::{CALIBRATED, probability_columns};

/// Calibrates a learner's probabilities, so that of the rows given 80 %, about 80 % have that class.
///
/// The learner predicts grouped folds of the training rows from the others. Each probability over its class's
/// frequency is then raised to the power, and given the bias, with which those predictions have the least log
/// loss. A power below 1 tames a learner that is too sure, and 0 leaves the frequencies alone.
///
/// `model.fit` does this for any other learner of classes than `learn.auto`. `model.validate` calibrates each
/// fold on the others, which takes no further fits. Give it this learner to calibrate wholly inside each fold
/// instead.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Calibrated {
    /// The number of inner folds.
    #[schemars(range(min = 2, max = 100))]
    folds: usize,
}

impl Default for Calibrated {
    fn default() -> Self {
        Self { folds: 5 }
    }
}

impl Learner for Calibrated {
    const NAME: &str = CALIBRATED;
    const PHRASE: &str = "{learner} with its probabilities calibrated on {folds} inner folds of whole groups";
    const INPUTS: &[Port] = &[Port::learner("learner", "A learner of classes.")];
    const EXAMPLE: &str = "uses: learn.calibrated\nin: { learner: boosting }";
    const EXAMPLE_RESULT: &str = "grade\n… 103 rows";
    const CITATIONS: &[&str] = &["Guo, Pleiss, Sun and Weinberger (2017). On calibration of modern neural \
        networks. Proceedings of ICML, 1321-1330."];
    const TARGETS: &[TargetKind] = &[TargetKind::Class];
    type Fitted = PooledModel;

    fn fit(&self, data: &Training, task: &Task) -> Result<PooledModel> {
        let learner: Recipe = task.input("learner")?;
        PooledModel::fit(&[NamedLearner { name: learner.operator.clone(), learner }], data, self.folds, task)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PooledModel {
    classes: Vec<String>,
    /// Each has the name under which its weight is reported.
    members: Vec<(String, Model)>,
    pooling: Pooling,
    /// Whether its outputs are the probabilities of the classes, and not the likeliest class.
    is_in_numbers: bool,
}

impl PooledModel {
    pub fn fit(learners: &[NamedLearner], data: &Training, folds: usize, task: &Task) -> Result<Self> {
        let host = task.host;
        let folds = splits::grouped_folds(data, folds, task.seed)?;
        if folds.is_empty() {
            host.warn(
                "the probabilities are not calibrated, since one group of rows leaves none to hold out",
            );
        }
        let fitted = host.map(learners.len(), |position| {
            let NamedLearner { name, learner } = &learners[position];
            let held_out = Predictions::held_out(CrossFit { learner, data, splits: &folds, task })?;
            Ok(((name.clone(), learner.fit(data, task.seed, host)?), held_out))
        })?;
        let (members, held_out): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();
        let ClassLabels { names, of_row } = ClassLabels::of(&data.targets)?;
        let frequencies = pooling::frequencies(of_row.into_iter(), names.len());
        let pooling = Predictions::pooling(&held_out, &data.groups, frequencies);
        Ok(Self { classes: names, members, pooling, is_in_numbers: false })
    }

    fn probabilities(&self, rows: &Table, host: Host) -> Result<Classes> {
        self.pooling.check(self.members.len().max(1), self.classes.len())?;
        let mut of_members = Vec::new();
        for (_, model) in &self.members {
            of_members.push(Said::by(model, rows, host)?.classes.of(&self.classes));
        }
        Ok(Classes {
            names: self.classes.clone(),
            probabilities: self.pooling.apply(&Vec::from_iter(&of_members)),
        })
    }

    fn first_member(&self) -> Result<&Model> {
        let (_, model) =
            self.members.first().ok_or_else(|| Error::new("the model is damaged: it has no member"))?;
        Ok(model)
    }

    /// Returns the likeliest class and its probability, unless it is in numbers, and then that of each class.
    fn assess(&self, rows: &Table, host: Host) -> Result<Table> {
        let output = &self.first_member()?.signature.outputs[0];
        let classes = self.probabilities(rows, host)?;
        let column = |(class, name): (usize, &String)| {
            (output.probability_of(name), classes.probabilities.column(class).into_array())
        };
        let of_each = Table::from_columns(rows.rows(), self.classes.iter().enumerate().map(column));
        Ok(if self.is_in_numbers { of_each } else { classes.likeliest().beside(&of_each) })
    }

    fn in_numbers(&self) -> Result<Model> {
        let Signature { inputs, outputs, .. } = self.first_member()?.signature.clone();
        let signature = Signature { extras: self.extras(&outputs), ..Signature::new(inputs, outputs) };
        Model::new(CALIBRATED, signature.in_numbers(), &Self { is_in_numbers: true, ..self.clone() })
    }

    fn choices(&self, host: Host) -> Result<Vec<(String, String)>> {
        let mut choices = Vec::new();
        for ((name, model), weight) in self.members.iter().zip(&self.pooling.weights) {
            let topic = if self.members.len() == 1 {
                "power of the calibration".into()
            } else {
                format!("weight of {name}")
            };
            choices.push((topic, names::round(*weight)));
            choices.extend(model.ask::<offers::Choices>(&(), host)?.unwrap_or_default());
        }
        Ok(choices)
    }
}

impl Predictor for PooledModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let assessed = self.assess(rows, host)?;
        if self.is_in_numbers { Ok(assessed) } else { assessed.select(["class"]) }
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Assess>(|rows| self.assess(&rows, host))?;
        call.answer::<offers::Probabilities>(|rows| self.probabilities(&rows, host))?;
        call.answer::<offers::InNumbers>(|()| self.in_numbers())?;
        call.answer::<offers::Choices>(|()| self.choices(host))?;
        match &self.members[..] {
            [(_, only)] => call.pass::<offers::History>(only, host),
            _ => Ok(()),
        }
    }

    fn extras(&self, outputs: &[Column]) -> Vec<Column> {
        outputs.iter().flat_map(|output| probability_columns(output, &self.classes)).collect()
    }
}
