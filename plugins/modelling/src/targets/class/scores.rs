//! This file has the scores of classes, each beside that of the classes' frequencies alone.
//!
//! Where there are two classes and one is plainly the one that is sought, such as `crack`, precision and
//! recall are those of that class. Otherwise they are the means over all classes.

use std::collections::BTreeSet;

use pozzolan_imaging::cracks::positive_class;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{Passing, known_mean, mean};
use pozzolan_sdk::{Headline, names};

use super::predictions::{Entry, Predictions, likeliest};
use crate::targets::columns;

/// A class that was given no chance at all counts as having had this one, so that the loss stays finite.
const LEAST_PROBABILITY: f64 = 1e-15;
const HEADLINE: [&str; 8] = [
    "target",
    "accuracy",
    "baseline_accuracy",
    "balanced_accuracy",
    "baseline_balanced_accuracy",
    "log_loss",
    "baseline_log_loss",
    "rows",
];

pub struct Scores {
    pub accuracy: f64,
    balanced_accuracy: f64,
    pub log_loss: f64,
    precision: f64,
    recall: f64,
    f1: f64,
    roc_auc: f64,
}

/// How often each measured class got each prediction.
struct Confusion(Vec<Vec<f64>>);

impl Confusion {
    fn of(predictions: &Predictions, predicted: impl Fn(&Entry) -> usize) -> Self {
        let mut counts = vec![vec![0.0; predictions.names.len()]; predictions.names.len()];
        for entry in &predictions.entries {
            counts[entry.measured][predicted(entry)] += 1.0;
        }
        Self(counts)
    }

    fn right(&self, class: usize) -> f64 {
        self.0[class][class]
    }

    fn measured(&self, class: usize) -> f64 {
        self.0[class].iter().sum()
    }

    fn predicted(&self, class: usize) -> f64 {
        self.0.iter().map(|counts| counts[class]).sum()
    }

    /// Returns the classes that were measured or predicted.
    fn classes(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|&class| self.measured(class) + self.predicted(class) > 0.0).collect()
    }

    /// Returns the classes over which precision and the like are averaged.
    fn sought_classes(&self, names: &[String]) -> Vec<usize> {
        positive_class(names).map_or_else(|| self.classes(), |class| vec![class])
    }

    /// A class that is never predicted, or never measured, scores 0 and is not left out of the mean.
    fn scores(&self, names: &[String]) -> Scores {
        let classes = self.classes();
        let sum =
            |count: fn(&Self, usize) -> f64| classes.iter().map(|&class| count(self, class)).sum::<f64>();
        let sought = self.sought_classes(names);
        let over_sought = |score: &dyn Fn(usize) -> f64| known_mean(sought.iter().map(|&class| score(class)));
        Scores {
            accuracy: sum(Self::right) / sum(Self::measured),
            balanced_accuracy: known_mean(
                classes.iter().map(|&class| self.right(class) / self.measured(class)),
            ),
            log_loss: f64::NAN,
            precision: over_sought(&|class| self.right(class) / self.predicted(class).max(1.0)),
            recall: over_sought(&|class| self.right(class) / self.measured(class).max(1.0)),
            f1: over_sought(&|class| {
                2.0 * self.right(class) / (self.measured(class) + self.predicted(class))
            }),
            roc_auc: f64::NAN,
        }
    }
}

impl Scores {
    pub fn of(predictions: &Predictions) -> Self {
        let Predictions { names, entries, has_probabilities, .. } = predictions;
        let confusion = Confusion::of(predictions, Entry::predicted);
        if !has_probabilities {
            return confusion.scores(names);
        }
        let roc_auc = |class: usize| {
            let cases = entries.iter().map(|entry| (entry.measured == class, entry.probabilities[class]));
            // The area does not depend on the threshold.
            Passing::of(cases.collect(), 0.5).roc_auc
        };
        Self {
            log_loss: log_loss(entries.iter().map(|entry| entry.probabilities[entry.measured])),
            roc_auc: known_mean(confusion.sought_classes(names).into_iter().map(roc_auc)),
            ..confusion.scores(names)
        }
    }

    /// The baseline gives each class its frequency, and names the commonest. Where one class is sought, it
    /// gets its best `f1` by always naming that one.
    pub fn of_baseline(predictions: &Predictions) -> Self {
        let Predictions { names, entries, frequencies, .. } = predictions;
        let commonest =
            Confusion::of(predictions, |entry| likeliest(&frequencies[entry.split])).scores(names);
        let Self { precision, recall, f1, .. } = match positive_class(names) {
            Some(sought) => Confusion::of(predictions, |_| sought).scores(names),
            None => Self { ..commonest },
        };
        let log_loss = log_loss(entries.iter().map(|entry| frequencies[entry.split][entry.measured]));
        Self { log_loss, precision, recall, f1, roc_auc: 0.5, ..commonest }
    }
}

fn log_loss(probabilities: impl Iterator<Item = f64>) -> f64 {
    mean(probabilities.map(|probability| -probability.max(LEAST_PROBABILITY).ln()))
}

/// Adds the columns of scores to a table that has a row for each of the `parts`.
pub fn with_scores(mut table: Table, target: &str, parts: &[Predictions]) -> Table {
    type Score = fn(&Scores) -> f64;
    let columns: [(&str, Score); 7] = [
        ("accuracy", |scores| scores.accuracy),
        ("balanced_accuracy", |scores| scores.balanced_accuracy),
        ("log_loss", |scores| scores.log_loss),
        ("precision", |scores| scores.precision),
        ("recall", |scores| scores.recall),
        ("f1", |scores| scores.f1),
        ("roc_auc", |scores| scores.roc_auc),
    ];
    let own: Vec<Scores> = parts.iter().map(Scores::of).collect();
    let baselines: Vec<Scores> = parts.iter().map(Scores::of_baseline).collect();
    table = table.with("target", vec![target; parts.len()]);
    for (name, score) in columns {
        table = table
            .with(name, Vec::from_iter(own.iter().map(score)))
            .with(format!("baseline_{name}").as_str(), Vec::from_iter(baselines.iter().map(score)));
    }
    table.with("rows", Vec::from_iter(parts.iter().map(|part| distinct_rows(part) as i64)))
}

/// Returns the scores of all entries together, as a table of one row. Only those of held-out rows can name a
/// winner.
pub fn table(target: &str, predictions: &Predictions, is_held_out: bool) -> Table {
    let least = is_held_out.then(|| "log_loss".into());
    with_scores(Table::new(1), target, std::slice::from_ref(predictions))
        .with_annotation(&Headline { columns: HEADLINE.map(String::from).into(), least })
}

fn distinct_rows(predictions: &Predictions) -> usize {
    BTreeSet::from_iter(predictions.entries.iter().map(|entry| entry.row)).len()
}

pub fn confusion(predictions: &Predictions) -> Table {
    let confusion = Confusion::of(predictions, Entry::predicted);
    let classes = confusion.classes();
    let names = Vec::from_iter(classes.iter().map(|&class| predictions.names[class].as_str()));
    columns::confusion(&names, |measured, predicted| confusion.0[classes[measured]][classes[predicted]])
}

/// Tells the user how often the class is right, what the scores mean, and where they are poor.
pub fn tell_user(target: &str, predictions: &Predictions, host: Host) {
    let [own, baseline] = [Scores::of, Scores::of_baseline].map(|scores| scores(predictions));
    host.finding(format!(
        "`{target}` is predicted rightly for {:.0} % of {}. Always naming the commonest class would give \
         {:.0} %.",
        100.0 * own.accuracy,
        names::count(distinct_rows(predictions), "row"),
        100.0 * baseline.accuracy
    ));
    let confusion = Confusion::of(predictions, Entry::predicted);
    let meaning = match confusion.sought_classes(&predictions.names)[..] {
        [only] => format!("those of the class `{}`", predictions.names[only]),
        ref several => format!("means over the {} classes", several.len()),
    };
    host.note(format!("`precision`, `recall`, `f1` and `roc_auc` are {meaning}"));

    let is_no_better = if predictions.has_probabilities {
        own.log_loss >= baseline.log_loss
    } else {
        own.accuracy <= baseline.accuracy
    };
    let missed =
        Vec::from_iter(confusion.classes().into_iter().filter(|&class| confusion.predicted(class) == 0.0));
    if is_no_better {
        host.warn(format!("`{target}` is predicted no better than by how often each class occurs"));
    } else if !missed.is_empty() {
        let missed = names::list(missed.iter().map(|&class| &predictions.names[class]));
        host.warn(format!("`{target}` is never predicted to be {missed}: go by the probabilities"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Class a has 2 of 3 found and 2 of 2 right, b 1 of 1 and 1 of 2, and c 1 of 1 and 1 of 1. Each class is
    /// likeliest in its own rows, but for one pair in six for a, and one in four for b.
    #[test]
    fn three_classes_have_the_scores_that_counting_gives() {
        let given = [[0.8, 0.1, 0.1], [0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.3, 0.6, 0.1], [0.1, 0.1, 0.8]];
        let entry = |row: usize| Entry {
            row,
            split: 0,
            measured: [0, 0, 0, 1, 2][row],
            probabilities: given[row].into(),
        };
        let predictions = Predictions {
            names: ["a", "b", "c"].map(String::from).into(),
            entries: (0..5).map(entry).collect(),
            frequencies: vec![vec![0.5, 0.25, 0.25]],
            has_probabilities: true,
        };
        let scores = table("mode", &predictions, true);
        for (name, expected) in [
            ("accuracy", 0.8),
            ("baseline_accuracy", 0.6),
            ("balanced_accuracy", (2.0 / 3.0 + 2.0) / 3.0),
            ("baseline_balanced_accuracy", 1.0 / 3.0),
            ("log_loss", -f64::ln(0.8 * 0.6 * 0.2 * 0.6 * 0.8) / 5.0),
            ("baseline_log_loss", 7.0 * 2_f64.ln() / 5.0),
            ("precision", 2.5 / 3.0),
            ("recall", (2.0 / 3.0 + 2.0) / 3.0),
            ("f1", (0.8 + 2.0 / 3.0 + 1.0) / 3.0),
            ("baseline_f1", 0.75 / 3.0),
            ("roc_auc", (5.0 / 6.0 + 0.75 + 1.0) / 3.0),
        ] {
            let found = scores.numbers(name).unwrap()[0];
            assert!((found - expected).abs() < 1e-12, "{name} is {found}");
        }
    }
}
