//! `learn.prepare`: a feature subset, imputing, outliers and scaling, fitted with the learner that follows.

use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::sorted;
use pozzolan_sdk::{Scale, quantile};

/// Prepares the features for any learner, inside each fit, so that nothing is learned from held-out rows.
///
/// In this order, it keeps the listed `features`, takes logarithms, leaves outliers out of the training rows, fills
/// in missing numbers, and scales. No row is ever left out of a prediction or a score. Text passes unchanged.
///
/// The standard learners need none of this: they take text and missing values as they are, and standardise where
/// they must.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Prepare {
    /// The features to keep, of the dataset's. By default, all.
    features: Option<OneOrMany<ColumnName>>,
    /// Features to replace by their logarithms. A new value counts as at least a tenth of the least that was seen.
    log: OneOrMany<ColumnName>,
    /// Leaves out training rows with a value more than this many standard deviations from the mean, such as 3.
    #[schemars(range(min = 0.1))]
    z_score: Option<f64>,
    /// Leaves out those with a value more than this many interquartile ranges beyond a quartile, such as 1.5. A
    /// column whose quartiles are equal has no outliers.
    #[schemars(range(min = 0.1))]
    iqr: Option<f64>,
    /// The features and targets in which to look for outliers. By default, all that are numbers.
    screen: Option<OneOrMany<ColumnName>>,
    /// What stands in for a missing number.
    impute: Impute,
    /// How the features are scaled.
    scale: Scaling,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Impute {
    /// The median of the training rows.
    #[default]
    Median,
    /// Their mean.
    Mean,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Scaling {
    /// Not at all.
    #[default]
    None,
    /// The training rows span 0 to 1.
    MinMax,
    /// They have a mean of 0 and a standard deviation of 1.
    Standard,
}

/// What becomes of one feature that is a number.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Step {
    /// For a logarithm, the least value to take it of.
    floor: Option<f64>,
    filler: f64,
    scale: Scale,
}

fn logged(mut values: Vec<f64>, floor: Option<f64>) -> Vec<f64> {
    for (value, floor) in values.iter_mut().filter(|value| value.is_finite()).zip(floor.iter().cycle()) {
        *value = value.max(*floor).ln();
    }
    values
}

impl Prepare {
    fn floors(&self, features: &Table) -> Result<IndexMap<String, f64>> {
        let floor = |name: &ColumnName| match sorted(features.numbers(name)?).first() {
            Some(least) if *least <= 0.0 => bail!("`{name}` goes down to {least}, which has no logarithm"),
            least => Ok((features.column(name)?.name, least.map_or(1.0, |least| least / 10.0))),
        };
        self.log.iter().map(floor).collect()
    }

    /// The rows that are no outliers in any of the screened columns.
    fn ordinary(&self, all: &Table, floors: &IndexMap<String, f64>) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..all.rows()).collect();
        let screened = self.screen.as_ref().map_or(Ok(all.clone()), |names| all.select(names.iter()))?;
        for (column, _) in screened.columns().filter(|(column, _)| column.kind == ColumnKind::Number) {
            let values = logged(all.numbers(&column.name)?, floors.get(&column.name).copied());
            let known = sorted(values.iter().copied());
            let scale = Scale::of(&known);
            let [low, high] = [0.25, 0.75].map(|share| quantile(&known, share));
            let fences = [
                (scale.mean, scale.mean, self.z_score.map(|z| z * scale.deviation)),
                (low, high, self.iqr.map(|k| k * (high - low))),
            ];
            let is_outlier = |x: f64| {
                fences.iter().any(|&(low, high, reach)| {
                    reach.is_some_and(|reach| reach > 0.0 && (x < low - reach || x > high + reach))
                })
            };
            rows.retain(|&row| !is_outlier(values[row]));
        }
        if 2 * rows.len() < all.rows() {
            let error = Error::new(format!(
                "{} of the {} rows would be outliers",
                all.rows() - rows.len(),
                all.rows()
            ));
            return Err(error.help("raise the limit, or name fewer columns under `screen`"));
        }
        Ok(rows)
    }

    fn step(&self, values: Vec<f64>, floor: Option<f64>) -> Step {
        let known =
            Some(sorted(logged(values, floor))).filter(|known| !known.is_empty()).unwrap_or(vec![0.0]);
        let (standard, least) = (Scale::of(&known), known[0]);
        let filler = match self.impute {
            Impute::Median => quantile(&known, 0.5),
            Impute::Mean => standard.mean,
        };
        let scale = match self.scale {
            Scaling::None => Scale { mean: 0.0, deviation: 1.0 },
            Scaling::MinMax => Scale { mean: least, deviation: known[known.len() - 1] - least },
            Scaling::Standard => standard,
        };
        Step { floor, filler, scale }
    }
}

fn apply(steps: &IndexMap<String, Option<Step>>, rows: &Table) -> Result<Table> {
    let mut prepared = rows.select(steps.keys())?;
    for (name, step) in steps.iter().filter_map(|(name, step)| Some((name, (*step)?))) {
        let values = logged(rows.numbers(name)?, step.floor).into_iter();
        let values = values.map(|x| step.scale.apply(if x.is_finite() { x } else { step.filler }));
        prepared = prepared.with(name.as_str(), values.collect::<Vec<_>>());
    }
    Ok(prepared)
}

impl Learner for Prepare {
    const NAME: &str = "learn.prepare";
    const PHRASE: &str = "{learner} on features that are prepared within each fit[, without training rows beyond a z-score \
         of {z_score}][, without those beyond {iqr} interquartile ranges]";
    const INPUTS: &[Port] = &[Port::learner("learner", "The learner that gets the prepared rows.")];
    const EXAMPLE: &str = "\
uses: learn.prepare
in: { learner: svr }
with: { features: [water_binder, log_age, slag], iqr: 1.5, screen: strength, scale: min_max }";
    const TARGETS: &[TargetKind] = TargetKind::ALL;
    type Fitted = Prepared;

    fn plan(&self, plan: &mut Plan) {
        if self.features.as_ref().is_some_and(|features| features.is_empty()) {
            plan.problem(at!("features"), Error::new("no feature is left"));
        }
        if self.z_score.or(self.iqr).is_none() && self.screen.is_some() {
            plan.problem(at!("screen"), Error::new("`screen` needs `z_score` or `iqr`"));
        }
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<Prepared> {
        let chosen = self
            .features
            .as_ref()
            .map_or(Ok(data.features.clone()), |names| data.features.select(names.iter()));
        let features = chosen.map_err(|error| error.context("among the dataset's features"))?;
        let floors = self.floors(&features)?;
        let rows = self.ordinary(&features.clone().beside(&data.targets), &floors)?;
        let (left_out, kept) = (data.rows() - rows.len(), Training { features, ..data.clone() }.take(&rows)?);
        let step = |(column, _): (Column, _)| {
            let values = column.kind.is_numeric().then(|| kept.features.numbers(&column.name)).transpose()?;
            let step = values.map(|values| self.step(values, floors.get(&column.name).copied()));
            Ok((column.name, step))
        };
        let steps = kept.features.columns().map(step).collect::<Result<_>>()?;
        let prepared = Training { features: apply(&steps, &kept.features)?, ..kept };
        let inner = task.input::<Recipe>("learner")?.fit(&prepared, task.seed, task.host)?;
        Ok(Prepared { steps, outliers: self.z_score.or(self.iqr).map(|_| left_out), inner })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Prepared {
    /// For each feature that is kept.
    steps: IndexMap<String, Option<Step>>,
    /// How many training rows were left out, if any were looked for.
    outliers: Option<usize>,
    inner: Model,
}

impl Predictor for Prepared {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        self.inner.predict(&apply(&self.steps, rows)?, host)
    }

    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        let prepared = |rows: &Table| apply(&self.steps, rows);
        call.pass::<offers::History>(&self.inner, host)?;
        call.pass::<pozzolan_sdk::trees::Trees>(&self.inner, host)?;
        call.consider::<offers::Encode>(|rows| {
            let Some(mut encoded) = self.inner.ask::<offers::Encode>(&prepared(&rows)?, host)? else {
                return Ok(None);
            };
            let layout = rows.layout();
            let position = |owner: &usize| {
                layout
                    .names()
                    .position(|name| Some(name) == self.steps.get_index(*owner).map(|step| step.0.as_str()))
            };
            let Some(owners) = encoded.owners.iter().map(position).collect() else { return Ok(None) };
            encoded.owners = owners;
            Ok(Some(encoded))
        })?;
        call.consider::<offers::Covariance>(|(rows, others)| {
            self.inner.ask::<offers::Covariance>(&(prepared(&rows)?, prepared(&others)?), host)
        })?;
        call.answer::<offers::Choices>(|()| {
            let own = self.outliers.map(|count| ("outliers left out".to_string(), count.to_string()));
            Ok(own
                .into_iter()
                .chain(self.inner.ask::<offers::Choices>(&(), host)?.into_iter().flatten())
                .collect())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_rows_get_the_training_rows_filler_and_scale() {
        let settings = Prepare { impute: Impute::Mean, scale: Scaling::MinMax, ..Prepare::default() };
        let steps = [("x".to_string(), Some(settings.step(vec![2.0, f64::NAN, 3.0, 10.0], None)))].into();
        let unseen = Table::new(3).with("y", vec![0.0; 3]).with("x", vec![f64::NAN, 2.0, 18.0]);
        assert_eq!(Matrix::from_table(&apply(&steps, &unseen).unwrap()).unwrap().values(), [0.375, 0.0, 2.0]);
    }

    #[test]
    fn each_rule_finds_its_outliers_and_a_rare_ingredient_is_none() {
        let table = Table::new(6)
            .with("y", vec![1.0, 2.0, 3.0, 4.0, 5.0, 20.0])
            .with("slag", vec![9.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        let kept = |z_score, iqr| {
            Prepare { z_score, iqr, ..Prepare::default() }.ordinary(&table, &IndexMap::new()).unwrap()
        };
        assert_eq!(kept(None, Some(1.5)), [0, 1, 2, 3, 4]);
        assert_eq!((kept(Some(3.0), None).len(), kept(Some(2.0), None)), (6, vec![1, 2, 3, 4]));
    }
}
