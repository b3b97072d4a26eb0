//! `learn.prepare` selects features, takes logarithms, leaves outliers out, fills gaps and scales, and then
//! fits another learner.
//!
//! Papers often do all that to the whole table first, so their test rows help to make the model. Here it is
//! learned within each fit. This file learns it, and `model` applies it.

mod model;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::sorted;
use pozzolan_sdk::{Scale, quantile};

use self::model::{PreparedModel, Transform, Transforms, logarithms_above};

/// Prepares the features for any learner, inside each fit, so that nothing is learned from held-out rows.
///
/// In this order, it keeps the listed `features`, takes logarithms, leaves outliers out of the training rows,
/// fills in missing numbers, and scales. No row is ever left out of a prediction or a score. Text passes
/// unchanged.
///
/// The standard learners need none of this: they take text and missing values as they are, and standardise
/// where they must.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Prepare {
    /// The features to keep, of the dataset's. By default, all.
    features: Option<OneOrMany<ColumnName>>,
    /// Features to replace by their logarithms. A new value counts as at least a tenth of the least that was
    /// seen.
    log: OneOrMany<ColumnName>,
    /// Leaves out training rows with a value more than this many standard deviations from the mean, such as
    /// 3.
    #[schemars(range(min = 0.1))]
    z_score: Option<f64>,
    /// Leaves out those with a value more than this many interquartile ranges beyond a quartile, such as 1.5.
    /// A column whose quartiles are equal has no outliers.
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

impl Learner for Prepare {
    const NAME: &str = "learn.prepare";
    const PHRASE: &str = "{learner} on features that are prepared within each fit[, without training rows \
        beyond a z-score of {z_score}][, without those beyond {iqr} interquartile ranges]";
    const INPUTS: &[Port] = &[Port::learner("learner", "The learner that gets the prepared rows.")];
    const EXAMPLE: &str = "\
uses: learn.prepare
in: { learner: svr }
with: { features: [water_binder, log_age, slag], iqr: 1.5, screen: strength, scale: min_max }";
    const EXAMPLE_RESULT: &str = "strength [MPa]\n… 103 rows";
    const TARGETS: &[TargetKind] = TargetKind::ALL;
    type Fitted = PreparedModel;

    fn plan(&self, plan: &mut Plan) {
        if self.features.as_ref().is_some_and(|features| features.is_empty()) {
            plan.problem(at!("features"), Error::new("no feature is left"));
        }
        if self.screen.is_some() && !self.looks_for_outliers() {
            plan.problem(at!("screen"), Error::new("`screen` needs `z_score` or `iqr`"));
        }
    }

    fn fit(&self, data: &Training, task: &Task) -> Result<PreparedModel> {
        let features = select_or_all(&data.features, &self.features)
            .map_err(|error| error.context("among the dataset's features"))?;
        let floors = self.floors_of_logarithms(&features)?;
        let rows = self.rows_without_outliers(&features.clone().beside(&data.targets), &floors)?;
        let kept = Training { features, ..data.clone() }.take(&rows)?;

        let mut transforms = Transforms::new();
        for (Column { name, kind, .. }, _) in kept.features.columns() {
            let mut transform = None;
            if kind.is_numeric() {
                transform = Some(self.transform(kept.features.numbers(&name)?, floors.get(&name).copied()));
            }
            transforms.insert(name, transform);
        }
        let prepared = Training { features: model::apply(&transforms, &kept.features)?, ..kept };
        let inner = task.input::<Recipe>("learner")?.fit(&prepared, task.seed, task.host)?;
        let outliers = if self.looks_for_outliers() { Some(data.rows() - rows.len()) } else { None };
        Ok(PreparedModel { transforms, outliers, inner })
    }
}

impl Prepare {
    fn looks_for_outliers(&self) -> bool {
        self.z_score.is_some() || self.iqr.is_some()
    }

    /// Returns, for each feature under `log`, the least value to take the logarithm of.
    fn floors_of_logarithms(&self, features: &Table) -> Result<IndexMap<String, f64>> {
        let mut floors = IndexMap::new();
        for name in self.log.iter() {
            let floor = match sorted(features.numbers(name)?).first() {
                Some(least) if *least <= 0.0 => {
                    bail!("`{name}` goes down to {least}, which has no logarithm")
                }
                Some(least) => least / 10.0,
                None => 1.0,
            };
            floors.insert(features.column(name)?.name, floor);
        }
        Ok(floors)
    }

    /// Returns the rows that are no outliers in any of the screened columns. `table` has the features and the
    /// targets.
    fn rows_without_outliers(&self, table: &Table, floors: &IndexMap<String, f64>) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..table.rows()).collect();
        for (Column { name, kind, .. }, _) in select_or_all(table, &self.screen)?.columns() {
            if kind != ColumnKind::Number {
                continue;
            }
            let values = logarithms_above(floors.get(&name).copied(), table.numbers(&name)?);
            for fences in self.fences(&sorted(values.iter().copied())) {
                rows.retain(|&row| !fences.exclude(values[row]));
            }
        }
        if 2 * rows.len() < table.rows() {
            let outliers = table.rows() - rows.len();
            let error = Error::new(format!("{outliers} of the {} rows would be outliers", table.rows()));
            return Err(error.help("raise the limit, or name fewer columns under `screen`"));
        }
        Ok(rows)
    }

    /// Returns the fences of each rule that is in use, given a column's sorted values.
    fn fences(&self, sorted: &[f64]) -> Vec<Fences> {
        let mut all = Vec::new();
        if let Some(z_score) = self.z_score {
            let Scale { mean, deviation } = Scale::of(sorted);
            all.push(Fences { low: mean, high: mean, reach: z_score * deviation });
        }
        if let Some(multiple) = self.iqr {
            let low = quantile(sorted, 0.25);
            let high = quantile(sorted, 0.75);
            all.push(Fences { low, high, reach: multiple * (high - low) });
        }
        all
    }

    /// Learns what becomes of a feature from its values in the training rows.
    fn transform(&self, values: Vec<f64>, floor: Option<f64>) -> Transform {
        let mut known = sorted(logarithms_above(floor, values));
        if known.is_empty() {
            known.push(0.0);
        }
        let standard = Scale::of(&known);
        let filler = match self.impute {
            Impute::Median => quantile(&known, 0.5),
            Impute::Mean => standard.mean,
        };
        let scale = match self.scale {
            Scaling::None => Scale { mean: 0.0, deviation: 1.0 },
            Scaling::MinMax => Scale { mean: known[0], deviation: known[known.len() - 1] - known[0] },
            Scaling::Standard => standard,
        };
        Transform { floor, filler, scale }
    }
}

/// A value is an outlier if it lies more than `reach` below `low` or above `high`.
struct Fences {
    low: f64,
    high: f64,
    reach: f64,
}

impl Fences {
    /// A column that is mostly one value, such as a rare ingredient, has no reach and so no outliers.
    fn exclude(&self, value: f64) -> bool {
        self.reach > 0.0 && (value < self.low - self.reach || value > self.high + self.reach)
    }
}

fn select_or_all(table: &Table, names: &Option<OneOrMany<ColumnName>>) -> Result<Table> {
    match names {
        Some(names) => table.select(names.iter()),
        None => Ok(table.clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_rows_get_the_training_rows_filler_and_scale() {
        let settings = Prepare { impute: Impute::Mean, scale: Scaling::MinMax, ..Prepare::default() };
        let transform = settings.transform(vec![2.0, f64::NAN, 3.0, 10.0], None);
        let unseen = Table::new(3).with("sand", vec![0.0; 3]).with("slag", vec![f64::NAN, 2.0, 18.0]);
        let prepared = model::apply(&[("slag".into(), Some(transform))].into(), &unseen).unwrap();
        assert_eq!(Matrix::from_table(&prepared).unwrap().values(), [0.375, 0.0, 2.0]);
    }

    #[test]
    fn each_rule_finds_its_outliers_and_a_rare_ingredient_is_none() {
        let table = Table::new(6)
            .with("strength", vec![1.0, 2.0, 3.0, 4.0, 5.0, 20.0])
            .with("slag", vec![9.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        let kept = |z_score, iqr| {
            let settings = Prepare { z_score, iqr, ..Prepare::default() };
            settings.rows_without_outliers(&table, &IndexMap::new()).unwrap()
        };
        assert_eq!(kept(None, Some(1.5)), [0, 1, 2, 3, 4]);
        assert_eq!(kept(Some(3.0), None), [0, 1, 2, 3, 4, 5]);
        assert_eq!(kept(Some(2.0), None), [1, 2, 3, 4]);
    }
}
