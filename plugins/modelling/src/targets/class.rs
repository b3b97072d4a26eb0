//! This file has the scores and the tuning loss for a target that is a class.
//!
//! Where there are two classes and one is plainly the one that is sought, such as `crack`, precision and
//! recall are those of that class. Otherwise they are the means over all classes.

use std::collections::{BTreeMap, BTreeSet};

use pozzolan_imaging::cracks::positive_class;
use pozzolan_sdk::offers::{self, Probabilities};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{Passing, known_mean, mean};

use super::categorical::{Categorical, ColumnIn, ConfusionCell, NamedScore};
use super::columns::{self, PREDICTED};
use super::interface::MaskWeights;

/// In the tuning loss, the probabilities weigh so little that they only decide between settings which get
/// equally many rows wrong, for up to 10,000 rows.
const WEIGHT_OF_PROBABILITIES: f64 = 1e-4;

pub struct Classes;

/// How one row was classified.
#[derive(Clone)]
pub struct Classification {
    measured: String,
    predicted: String,
    /// Each class that the model knows with its probability, or none if the model gives none.
    probabilities: Vec<(String, f64)>,
}

impl Classification {
    /// Returns 0 for a class that the model does not know, and NaN if it gives no probabilities.
    fn probability_of(&self, class: &str) -> f64 {
        if self.probabilities.is_empty() {
            return f64::NAN;
        }
        let known = self.probabilities.iter().find(|(name, _)| name == class);
        known.map_or(0.0, |(_, probability)| *probability)
    }
}

impl Categorical for Classes {
    type Comparison = Classification;

    fn extras() -> Vec<Column> {
        vec![Column::number("probability", None)]
    }

    fn compare(measured: ColumnIn, predicted: ColumnIn, _: Host) -> Result<Vec<Classification>> {
        Ok(classifications(
            &measured.table.texts(measured.name)?,
            &predicted.table.texts(predicted.name)?,
            None,
        ))
    }

    fn compare_with_model(measured: ColumnIn, model: &Model, host: Host) -> Result<Vec<Classification>> {
        let Some(offered) = model.ask::<Probabilities>(&model.inputs_of(measured.table, host)?, host)? else {
            return Self::compare_with_prediction(measured, model, host);
        };
        let predicted = offered.likeliest().texts("class")?;
        Ok(classifications(&measured.table.texts(measured.name)?, &predicted, Some(&offered)))
    }

    fn scores(rows: &[Classification]) -> Vec<NamedScore> {
        let by_class: Vec<ClassScores> =
            sought_classes(rows).iter().map(|class| ClassScores::of(class, rows)).collect();
        let mean_over_classes = |score: fn(&ClassScores) -> f64| known_mean(by_class.iter().map(score));
        let right = count(rows, |row| row.measured == row.predicted);
        // The baseline always names the commonest class.
        let class_sizes = all_classes(rows).into_iter().map(|class| count(rows, |row| row.measured == class));
        let commonest = class_sizes.fold(0.0, f64::max);
        vec![
            NamedScore { name: "accuracy", value: right / rows.len() as f64 },
            NamedScore { name: "baseline_accuracy", value: commonest / rows.len() as f64 },
            NamedScore { name: "precision", value: mean_over_classes(|class| class.precision) },
            NamedScore { name: "recall", value: mean_over_classes(|class| class.recall) },
            NamedScore { name: "f1", value: mean_over_classes(|class| class.f1) },
            NamedScore { name: "roc_auc", value: mean_over_classes(|class| class.roc_auc) },
        ]
    }

    fn remark_on_scores(rows: &[Classification]) -> Option<String> {
        let meaning = match &sought_classes(rows)[..] {
            [only] => format!("those of the class `{only}`"),
            several => format!("means over the {} classes", several.len()),
        };
        Some(format!("`precision`, `recall`, `f1` and `roc_auc` are {meaning}"))
    }

    /// The loss is the share of wrong rows.
    fn loss(rows: &[Classification], _: MaskWeights) -> f64 {
        mean(rows.iter().map(|row| {
            // The greater of NaN and zero is zero, so a model without probabilities adds nothing.
            let doubt = (1.0 - row.probability_of(&row.measured)).max(0.0);
            f64::from(row.measured != row.predicted) + WEIGHT_OF_PROBABILITIES * doubt
        }))
    }

    fn with_row_columns(table: Table, rows: &[Classification]) -> Table {
        let predicted = Column::text(PREDICTED);
        table
            .with(
                columns::measured(&predicted),
                rows.iter().map(|row| row.measured.as_str()).collect::<Vec<_>>(),
            )
            .with(predicted, rows.iter().map(|row| row.predicted.as_str()).collect::<Vec<_>>())
            .with(
                "probability",
                rows.iter().map(|row| row.probability_of(&row.predicted)).collect::<Vec<_>>(),
            )
    }

    fn confusion(rows: &[Classification]) -> Vec<ConfusionCell> {
        let mut counts: BTreeMap<(&str, &str), f64> = BTreeMap::new();
        for row in rows {
            *counts.entry((&row.measured, &row.predicted)).or_default() += 1.0;
        }
        let classes = all_classes(rows);
        let mut cells = Vec::new();
        for measured in &classes {
            for predicted in &classes {
                let count = counts.get(&(measured, predicted)).copied().unwrap_or(0.0);
                cells.push(ConfusionCell { measured: measured.clone(), predicted: predicted.clone(), count });
            }
        }
        cells
    }
}

/// Pairs the measured and the predicted class of each row, with the probabilities if the model has `offered`
/// any.
fn classifications(
    measured: &[Option<String>],
    predicted: &[Option<String>],
    offered: Option<&offers::Classes>,
) -> Vec<Classification> {
    let mut known_classes: Vec<&String> =
        offered.map_or(Vec::new(), |offered| offered.names.iter().collect());
    known_classes.extend(predicted.iter().flatten());
    let mut rows = Vec::new();
    for (row, (measured, predicted)) in measured.iter().zip(predicted).enumerate() {
        let probabilities = match offered {
            Some(offered) => {
                offered.names.iter().cloned().zip(offered.probabilities.row(row).to_vec()).collect()
            }
            None => Vec::new(),
        };
        rows.push(Classification {
            measured: as_known(measured.as_deref().unwrap_or_default(), &known_classes).into(),
            predicted: predicted.clone().unwrap_or_default(),
            probabilities,
        });
    }
    rows
}

/// A measured label that differs from a known class only in case is that class.
fn as_known<'a>(label: &'a str, known_classes: &[&'a String]) -> &'a str {
    if known_classes.iter().any(|class| *class == label) {
        return label;
    }
    let lower_case = label.to_lowercase();
    known_classes.iter().find(|class| class.to_lowercase() == lower_case).map_or(label, |class| class)
}

/// Returns the classes that were measured or predicted, in alphabetical order.
fn all_classes(rows: &[Classification]) -> Vec<String> {
    let classes: BTreeSet<&String> = rows.iter().flat_map(|row| [&row.measured, &row.predicted]).collect();
    classes.into_iter().cloned().collect()
}

/// Returns the classes over which precision and the like are averaged.
fn sought_classes(rows: &[Classification]) -> Vec<String> {
    let classes = all_classes(rows);
    match positive_class(&classes) {
        Some(position) => vec![classes[position].clone()],
        None => classes,
    }
}

fn count(rows: &[Classification], test: impl Fn(&Classification) -> bool) -> f64 {
    rows.iter().filter(|row| test(row)).count() as f64
}

/// How well one class is told from all the others.
struct ClassScores {
    precision: f64,
    recall: f64,
    f1: f64,
    roc_auc: f64,
}

impl ClassScores {
    fn of(class: &str, rows: &[Classification]) -> Self {
        let measured = count(rows, |row| row.measured == class);
        let predicted = count(rows, |row| row.predicted == class);
        let both = count(rows, |row| row.measured == class && row.predicted == class);
        let roc_auc = if rows.iter().any(|row| row.probabilities.is_empty()) {
            f64::NAN
        } else {
            let cases = rows.iter().map(|row| (row.measured == class, row.probability_of(class)));
            // The area does not depend on the threshold.
            Passing::of(cases.collect(), 0.5).roc_auc
        };
        // A class that is never predicted, or never measured, scores 0 and is not left out of the mean.
        Self {
            precision: both / predicted.max(1.0),
            recall: both / measured.max(1.0),
            f1: 2.0 * both / (measured + predicted),
            roc_auc,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(labels: &[&str]) -> Vec<Option<String>> {
        labels.iter().map(|label| Some(label.to_string())).collect()
    }

    /// Class a has 2 of 3 found and 2 of 2 right, b 1 of 1 and 1 of 2, and c 1 of 1 and 1 of 1. Each class is
    /// likeliest in its own rows, but for one pair in six for a, and one in four for b.
    #[test]
    fn three_classes_have_the_means_that_counting_gives() {
        let probabilities =
            [[0.8, 0.1, 0.1], [0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.3, 0.6, 0.1], [0.1, 0.1, 0.8]];
        let offered = offers::Classes {
            names: ["a", "b", "c"].map(String::from).into(),
            probabilities: Matrix::new(5, 3, probabilities.concat()),
        };
        let measured = labels(&["a", "A", "a", "b", "c"]);
        let rows = classifications(&measured, &labels(&["a", "a", "b", "b", "c"]), Some(&offered));
        let expected = [
            ("accuracy", 0.8),
            ("baseline_accuracy", 0.6),
            ("precision", 2.5 / 3.0),
            ("recall", (2.0 / 3.0 + 2.0) / 3.0),
            ("f1", (0.8 + 2.0 / 3.0 + 1.0) / 3.0),
            ("roc_auc", (5.0 / 6.0 + 0.75 + 1.0) / 3.0),
        ];
        for (found, (name, value)) in Classes::scores(&rows).into_iter().zip(expected) {
            assert_eq!(found.name, name);
            assert!((found.value - value).abs() < 1e-12, "{name} is {}", found.value);
        }
    }
}
