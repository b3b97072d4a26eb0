//! `learn.auto` is the default learner: a blend of a smooth model and trees, which suits most lab tables.
//!
//! A mix's strength gets members that obey its laws. A weighted mean of such members obeys them too.
//!
//! The settings of the members were chosen by trial, and the manual's page on performance has their scores.

use pozzolan_mixes::laws::{Dependent, Law, Laws};
use pozzolan_mixes::materials::{Constituents, Part};
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::offers::{Call, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::wire::Packed;
use pozzolan_sdk::{Value, names, quantile, statistics};
use serde_json::{Value as Json, json};

use super::blend::{Blend, BlendModel, NamedLearner, STACKING};
use super::calibrated::PooledModel;

/// Past this many rows, a Gaussian process takes longer than it is worth.
const MOST_ROWS_FOR_PROCESS: usize = 3000;
/// The weights come from so many inner folds. Each further one costs a fit of every member.
const FOLDS: usize = 4;
/// `learn.concrete` has seen other labs, so it starts with all the weight. With so many groups, the lab's own
/// errors count as much as that. With a smaller number, chance would give the trees weight in small labs.
const GROUPS_THAT_THE_PRIOR_IS_WORTH: f64 = 20.0;
/// Each boosted tree sees this share of the columns, but at least so many. With more, they are more alike.
const COLUMN_SHARE: f64 = 0.4;
const FEWEST_COLUMNS: f64 = 3.0;
/// A feature with a long tail spans more than this factor. Over less, its logarithm is nearly a straight
/// line.
const LEAST_SPAN_OF_TAIL: f64 = 10.0;

struct Size {
    trees: usize,
    depth: usize,
}

const FREE_TREES: Size = Size { trees: 1600, depth: 4 };
/// A law forbids many splits, so trees that obey one must go deeper.
const LAWFUL_TREES: Size = Size { trees: 900, depth: 6 };

/// Fits a blend of a smooth model and trees, for those who do not want to choose.
///
/// The smooth model suits few rows and steady laws, and the trees suit many rows and sudden changes. The
/// weights come from held-out groups, as in `learn.blend`, and `model.fit` reports them.
///
/// - **A mix's strength** gets `learn.concrete` and boosted trees, which are also given the binder and the
///   water over it. Both obey the laws of `model.dataset`, so the blend does. The fewer the mixes, the more
///   `learn.concrete` counts.
/// - **Any other target** gets a Gaussian process, boosted trees and 100 extra trees. The process has a
///   `smoothness` of 1.5, and gets the logarithm of any positive feature with a long tail, such as an age.
///   Where the whole dataset has more than 3,000 rows, a linear model takes its place, in every fold as in
///   the saved model.
/// - **A class** gets a forest, extra trees, boosted trees and a logistic regression. The logarithms of their
///   probabilities are weighted as in `learn.calibrated`, which also calibrates them.
///
/// For numbers there are 1,600 boosted trees, or for a mix's strength 900 of depth 6. They have a `rate` of
/// 0.02, and each sees 0.6 of the rows and 0.4 of the columns, but at least three.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Auto {
    /// For a target that is no mix's strength: whether the smooth member is the Gaussian process, and not the
    /// linear model. By default, the size decides.
    gaussian_process: Option<bool>,
}

impl Learner for Auto {
    const NAME: &str = "learn.auto";
    const PHRASE: &str = "a blend of trees and a smooth model, weighted on held-out groups (for a mix's \
        strength, a law of concrete with a Gaussian process)";
    const EXAMPLE: &str = "uses: learn.auto";
    const EXAMPLE_RESULT: &str = "strength [MPa]\n… 103 rows";
    const CITATIONS: &[&str] = &[STACKING];
    const TARGETS: &[TargetKind] = &[TargetKind::Number, TargetKind::Class];
    type Fitted = AutoModel;

    fn fit(&self, data: &Training, task: &Task) -> Result<AutoModel> {
        if data.target_kind() == TargetKind::Class {
            return Ok(AutoModel::Classes(PooledModel::fit(&members_for_classes(data)?, data, FOLDS, task)?));
        }
        let laws = Laws::of(&data.features)?;
        let targets = data.targets.layout();
        let (strengths, others): (Vec<&str>, Vec<&str>) =
            targets.names().partition(|name| laws.strengths.iter().any(|strength| strength == name));
        let only = |names: &[&str]| {
            Ok::<_, Error>(Training { targets: data.targets.select(names)?, ..data.clone() })
        };

        let mut blends = Vec::new();
        if !strengths.is_empty() {
            blends.push(fit_strengths(only(&strengths)?, laws.clone(), task)?);
        }
        if !others.is_empty() {
            let members =
                [self.smooth_member(data)?, boosted_member(data, FREE_TREES)?, extra_trees_member()?];
            blends.push(Blend { folds: FOLDS, ..Blend::default() }.fit_members(
                &members,
                &only(&others)?,
                0.0,
                task,
            )?);
        }
        Ok(AutoModel::Numbers(BlendModel::joined(blends, targets.names())))
    }
}

/// Each kind is stored as it is, and is known by its fields.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum AutoModel {
    Numbers(BlendModel),
    Classes(PooledModel),
}

impl Predictor for AutoModel {
    const VERSION: u32 = BlendModel::VERSION;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        match self {
            Self::Numbers(model) => model.predict(rows, host),
            Self::Classes(model) => model.predict(rows, host),
        }
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        match self {
            Self::Numbers(model) => model.offer(call, host),
            Self::Classes(model) => model.offer(call, host),
        }
    }

    fn extras(&self, outputs: &[Column]) -> Vec<Column> {
        match self {
            Self::Numbers(model) => model.extras(outputs),
            Self::Classes(model) => model.extras(outputs),
        }
    }

    fn upgrade(version: u32, payload: &Packed) -> Result<Self> {
        BlendModel::upgrade(version, payload).map(Self::Numbers)
    }
}

fn members_for_classes(data: &Training) -> Result<[NamedLearner; 4]> {
    let extra_trees = member("learn.forest", json!({ "trees": 150, "extra": true, "column_share": 0.6 }))?;
    Ok([
        member("learn.forest", json!({ "trees": 150 }))?,
        NamedLearner { name: "extra trees".into(), ..extra_trees },
        member("learn.boosting", json!({ "trees": 250, "rate": 0.1 }))?,
        with_logarithms(member("learn.linear", json!({}))?, data)?,
    ])
}

fn fit_strengths(mut data: Training, mut laws: Laws, task: &Task) -> Result<BlendModel> {
    let formulas = binder_formulas(&data.features, &mut laws)?;
    let derived = Derivation::bind(&formulas, &data.features.layout().settled())?.apply(&data.features)?;
    data.features = laws.annotate(derived);
    let members = [member("learn.concrete", json!({}))?, boosted_member(&data, LAWFUL_TREES)?];
    let blend = Blend { folds: FOLDS, ..Blend::default() };
    Ok(blend.fit_members(&members, &data, GROUPS_THAT_THE_PRIOR_IS_WORTH, task)?.of_strengths(formulas))
}

/// Returns formulas for the binder and the water over it, as far as the features give those and lack them.
/// Trees cannot add or divide. The ratio is also added to the `laws`.
fn binder_formulas(features: &Table, laws: &mut Laws) -> Result<IndexMap<String, FormulaText>> {
    let constituents = Constituents::of(features)?;
    let layout = features.layout();
    let powders: Vec<&Column> = [Part::Cement]
        .into_iter()
        .chain(Part::ADDITIONS)
        .flat_map(|part| constituents.amounts_of(part))
        .collect();
    let mut formulas = IndexMap::new();
    let can_be_added =
        powders.iter().all(|powder| powder.unit == powders[0].unit && !powder.name.contains('`'));
    if powders.is_empty() || !can_be_added {
        return Ok(formulas);
    }
    let terms: Vec<String> = powders.iter().map(|powder| names::in_formula(&powder.name)).collect();
    let binder = terms.join(" + ");
    if powders.len() > 1 && constituents.playing(Part::Binder).next().is_none() {
        formulas.insert(layout.free_name("total binder"), binder.as_str().into());
    }
    if let Some(water) = constituents.amounts_of(Part::Water).find(|water| !water.name.contains('`'))
        && constituents.playing(Part::WaterBinder).next().is_none()
    {
        let feature = layout.free_name("water over binder");
        formulas.insert(
            feature.clone(),
            format!("{} / ({binder})", names::in_formula(&water.name)).as_str().into(),
        );
        laws.dependents.push(Dependent { feature, law: Law::Water, trend: Some(Law::Water.trend()) });
    }
    Ok(formulas)
}

impl Auto {
    fn smooth_member(&self, data: &Training) -> Result<NamedLearner> {
        let smooth = if self.gaussian_process.unwrap_or(data.rows() <= MOST_ROWS_FOR_PROCESS) {
            member("learn.gaussian_process", json!({ "smoothness": 1.5 }))?
        } else {
            member("learn.linear", json!({}))?
        };
        with_logarithms(smooth, data)
    }
}

/// Gives a learner the logarithm of each feature that has a long tail.
fn with_logarithms(smooth: NamedLearner, data: &Training) -> Result<NamedLearner> {
    let layout = data.features.layout();
    let long_tailed: Vec<&str> =
        layout.names().filter(|name| data.features.numbers(name).is_ok_and(has_long_tail)).collect();
    let mut prepared = member("learn.prepare", json!({ "log": long_tailed }))?.learner;
    prepared.inputs.insert("learner".into(), vec![Value::Learner(smooth.learner)]);
    Ok(NamedLearner { name: smooth.name, learner: prepared })
}

fn boosted_member(data: &Training, Size { trees, depth }: Size) -> Result<NamedLearner> {
    let columns = data.features.columns().count() as f64;
    let column_share = (FEWEST_COLUMNS / columns).clamp(COLUMN_SHARE, 1.0);
    member(
        "learn.boosting",
        json!({
            "trees": trees,
            "depth": depth,
            "rate": 0.02,
            "row_share": 0.6,
            "column_share": column_share,
        }),
    )
}

fn extra_trees_member() -> Result<NamedLearner> {
    member("learn.forest", json!({ "trees": 100, "extra": true }))
}

fn member(operator: &str, settings: Json) -> Result<NamedLearner> {
    let learner = Recipe { settings: serde_json::from_value(settings)?, ..Recipe::new(operator) };
    Ok(NamedLearner { name: operator.into(), learner })
}

/// Says whether positive numbers span a wide factor, and their logarithms lie more evenly round the median
/// than they do themselves.
fn has_long_tail(values: Vec<f64>) -> bool {
    let values = statistics::sorted(values);
    let least = quantile(&values, 0.0);
    let median = quantile(&values, 0.5);
    let greatest = quantile(&values, 1.0);
    let lopsidedness = |low: f64, middle: f64, high: f64| ((middle - low) / (high - low) - 0.5).abs();
    least > 0.0
        && greatest > LEAST_SPAN_OF_TAIL * least
        && lopsidedness(least.ln(), median.ln(), greatest.ln()) < lopsidedness(least, median, greatest)
}

/// Gives each `learn.auto` in a learner the members that suit a dataset of that many rows. A fold has fewer
/// rows, and would otherwise be scored with other members than are saved.
pub fn choose_members(learner: &mut Recipe, rows: usize) {
    if learner.operator == Auto::NAME {
        let setting = learner.settings.entry("gaussian_process").or_insert(Json::Null);
        if setting.is_null() {
            *setting = (rows <= MOST_ROWS_FOR_PROCESS).into();
        }
    }
    for nested in learner.inputs.values_mut().flatten() {
        if let Value::Learner(nested) = nested {
            choose_members(nested, rows);
        }
    }
}
