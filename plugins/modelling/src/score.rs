//! `model.score` measures how well a fitted model, or any column of predictions, matches measurements.
//!
//! This file has the settings, and finds out what kind of target is scored. The scores are in `targets`.

use pozzolan_sdk::prelude::*;

use crate::targets::number::threshold::Thresholds;
use crate::targets::{self, ScoringSettings, Target};

/// Scores a fitted model on a table of tests, or one column of a table against another.
///
/// The scores are those of `model.validate`, and the manual's page on learning defines them. Each output of
/// the model is compared with the column of its name. Rows that lack either value are left out, and rows that
/// the model was fitted on are counted in `seen`: they flatter it. `baseline_rmse` is the score of predicting
/// the mean of `training`, or else that of the scored rows themselves. Scores and thresholds are in the
/// measured column's unit.
///
/// Classes get `accuracy`, `balanced_accuracy` and `log_loss`. They also get `precision`, `recall`, `f1` and
/// `roc_auc`: those of a class with a name such as `crack` or `positive`, or else their means over the
/// classes. Beside each stands that of the classes' frequencies alone, such as `baseline_accuracy`. Masks get
/// `f1`, `iou`, `precision`, `recall` and `accuracy` over the pixels of all photos together, with no
/// tolerance. `box_iou` is the best overlap of each true crack's box with a found one's, weighted by its
/// pixels. Without a model, `mask` is compared with `mask_measured`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Score {
    /// The column of measured values. The default is `measured`, or with a model the name of each output.
    measured: Option<ColumnName>,
    /// The column of predictions, or the one output of the model to score. Without a model, the default is
    /// `predicted`.
    predicted: Option<ColumnName>,
    /// The number of features that `adjusted_r2` counts. The default is the model's.
    features: Option<usize>,
    #[serde(flatten)]
    thresholds: Thresholds,
}

impl Operator for Score {
    const NAME: &str = "model.score";
    const INPUTS: &[Port] = &[
        Port::table("data", "The tests to score on."),
        Port::model("model", "The model. Without one, `data` has the predictions.").optional(),
        Port::table(
            "training",
            "The tests that it was fitted on, whose scores then stand beside the others.",
        )
        .optional(),
    ];
    const OUTPUTS: &[Port] = &[
        Port::table("scores", "A row for each target.").tagged(Tag::Scores),
        Port::table("predictions", "Each row's `measured` and `predicted` value, or a mask's own scores."),
        Port::table(
            "confusion",
            "For classes, masks or a `threshold`: the `count` of each `measured` and `predicted` pair.",
        ),
    ];
    const EXAMPLE: &str = "uses: model.score\nin: { model: strength, data: tests }\nwith: { threshold: 40 }";
    const EXAMPLE_RESULT: &str = "target,rmse [MPa],mae [MPa],r2,coverage,precision,recall\n… 1 row";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let signature = if plan.inputs("model").is_empty() { None } else { Some(plan.signature("model")?) };
        let layout = plan.layout("data")?.with_measurements_as(self.outputs_to_find(signature.as_ref()));
        let target = self.target(&layout, signature.as_ref());
        let tables = target.plan_scoring(&layout, signature.as_ref(), &self.settings(), plan)?;
        Some(tables.in_port_order().map(|table| table.layout().into()).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let model: Option<Model> = task.optional("model")?;
        let signature = model.as_ref().map(|model| &model.signature);
        let data = task.input::<Table>("data")?.with_measurements_as(self.outputs_to_find(signature))?;
        let target = self.target(&data.layout(), signature);
        let tables = target.score(&data, model.as_ref(), &self.settings(), task)?;
        Ok(tables.in_port_order().map(Into::into).into())
    }
}

impl Score {
    fn settings(&self) -> ScoringSettings<'_> {
        ScoringSettings {
            measured: self.measured.as_deref(),
            predicted: self.predicted.as_deref(),
            features: self.features,
            thresholds: &self.thresholds,
        }
    }

    /// Returns the outputs whose test results must be found in the data, unless the user has named those.
    fn outputs_to_find<'a>(&self, model: Option<&'a Signature>) -> &'a [Column] {
        match model {
            Some(signature) if self.measured.is_none() => &signature.outputs,
            _ => &[],
        }
    }

    /// The model's signature declares the kind of target. Without a model, the column of predictions shows
    /// it.
    fn target(&self, data: &Layout, model: Option<&Signature>) -> &'static dyn Target {
        let kind = match model {
            Some(signature) => signature.target_kind(),
            None => TargetKind::of(self.settings().predicted_column(data).cloned().as_slice()),
        };
        targets::of(kind)
    }
}
