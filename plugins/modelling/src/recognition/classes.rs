//! The scores of a classifier.

use std::collections::{BTreeMap, BTreeSet};

use pozzolan_sdk::offers::Classes;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{Passing, mean};

use super::Verdict;

#[derive(Clone)]
pub struct Guess {
    measured: String,
    predicted: String,
    /// Of each class that the model knows, if it gives any.
    chances: Vec<(String, f64)>,
}

impl Guess {
    fn chance(&self, class: &str) -> f64 {
        let unknown = if self.chances.is_empty() { f64::NAN } else { 0.0 };
        self.chances.iter().find(|own| own.0 == class).map_or(unknown, |own| own.1)
    }
}

/// A measured label that differs from a predicted one only in case is that one.
pub(super) fn guesses(
    measured: &[Option<String>],
    predicted: &[Option<String>],
    chances: Option<&Classes>,
) -> Vec<Verdict> {
    let known = || chances.iter().flat_map(|own| &own.names).chain(predicted.iter().flatten());
    let guess = |(row, (measured, predicted)): (usize, (&Option<String>, &Option<String>))| {
        let own = measured.as_deref().unwrap_or_default();
        let alike = known()
            .find(|name| *name == own)
            .or_else(|| known().find(|name| name.to_lowercase() == own.to_lowercase()));
        let chances = chances
            .iter()
            .flat_map(|all| all.names.iter().cloned().zip(all.probabilities.row(row).iter().copied()))
            .collect();
        Verdict::Class(Guess {
            measured: alike.map_or(own, String::as_str).into(),
            predicted: predicted.clone().unwrap_or_default(),
            chances,
        })
    };
    measured.iter().zip(predicted).enumerate().map(guess).collect()
}

fn classes(all: &[&Guess]) -> Vec<String> {
    Vec::from_iter(
        all.iter().flat_map(|own| [&own.measured, &own.predicted]).cloned().collect::<BTreeSet<_>>(),
    )
}

/// The classes over which precision and the like are averaged.
fn sought(all: &[&Guess]) -> Vec<String> {
    let classes = classes(all);
    pozzolan_imaging::cracks::positive_class(&classes)
        .map_or_else(|| classes.clone(), |own| vec![classes[own].clone()])
}

pub fn meaning(all: &[&Guess]) -> String {
    match &sought(all)[..] {
        [only] => format!("`precision`, `recall`, `f1` and `roc_auc` are those of the class `{only}`"),
        several => {
            format!("`precision`, `recall`, `f1` and `roc_auc` are means over the {} classes", several.len())
        }
    }
}

pub fn scores(all: &[&Guess]) -> Vec<(&'static str, f64)> {
    let count = |test: &dyn Fn(&Guess) -> bool| all.iter().filter(|own| test(own)).count() as f64;
    let of_class = |class: &String| {
        let (truths, found) = (count(&|own| own.measured == *class), count(&|own| own.predicted == *class));
        let (both, cases) = (
            count(&|own| own.measured == *class && own.predicted == *class),
            all.iter().map(|own| (own.measured == *class, own.chance(class))),
        );
        let area = if all.iter().any(|own| own.chances.is_empty()) {
            f64::NAN
        } else {
            Passing::of(cases.collect(), 0.5).roc_auc
        };
        [both / found.max(1.0), both / truths.max(1.0), 2.0 * both / (truths + found), area]
    };
    let each: Vec<[f64; 4]> = sought(all).iter().map(of_class).collect();
    let averaged = |i: usize| mean(each.iter().map(|own| own[i]).filter(|own| own.is_finite()));
    let commonest = classes(all).iter().map(|class| count(&|own| own.measured == *class)).fold(0.0, f64::max);
    let share = |count: f64| count / all.len() as f64;
    let accuracy = share(count(&|own| own.measured == own.predicted));
    vec![
        ("accuracy", accuracy),
        ("baseline_accuracy", share(commonest)),
        ("precision", averaged(0)),
        ("recall", averaged(1)),
        ("f1", averaged(2)),
        ("roc_auc", averaged(3)),
    ]
}

/// The probabilities only break ties.
pub fn error(all: &[&Guess]) -> f64 {
    mean(all.iter().map(|own| {
        f64::from(own.measured != own.predicted) + 1e-4 * (1.0 - own.chance(&own.measured)).max(0.0)
    }))
}

pub fn predictions(table: Table, all: &[&Guess]) -> Table {
    table
        .with("measured", all.iter().map(|own| own.measured.as_str()).collect::<Vec<_>>())
        .with("predicted", all.iter().map(|own| own.predicted.as_str()).collect::<Vec<_>>())
        .with("probability", all.iter().map(|own| own.chance(&own.predicted)).collect::<Vec<_>>())
}

pub fn confusion(all: &[&Guess]) -> Vec<(String, String, f64)> {
    let classes = classes(all);
    let mut counts: BTreeMap<_, f64> =
        classes.iter().flat_map(|a| classes.iter().map(move |b| ((a, b), 0.0))).collect();
    all.iter().for_each(|own| *counts.entry((&own.measured, &own.predicted)).or_default() += 1.0);
    counts.into_iter().map(|((a, b), count)| (a.clone(), b.clone(), count)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Class a has 2 of 3 found and 2 of 2 right, b 1 of 1 and 1 of 2, c 1 of 1 and 1 of 1. Each class's own rows have
    /// the highest chances of it, but for one pair in six for a, and one in four for b.
    #[test]
    fn three_classes_have_the_means_that_counting_gives() {
        let rows = [
            ("a", "a", [0.8, 0.1, 0.1]),
            ("a", "a", [0.6, 0.3, 0.1]),
            ("a", "b", [0.2, 0.7, 0.1]),
            ("b", "b", [0.3, 0.6, 0.1]),
            ("c", "c", [0.1, 0.1, 0.8]),
        ];
        let all = rows.map(|(measured, predicted, chances)| Guess {
            measured: measured.into(),
            predicted: predicted.into(),
            chances: ["a", "b", "c"].map(String::from).into_iter().zip(chances).collect(),
        });
        let due = [
            0.8,
            0.6,
            2.5 / 3.0,
            (2.0 / 3.0 + 2.0) / 3.0,
            (0.8 + 2.0 / 3.0 + 1.0) / 3.0,
            (5.0 / 6.0 + 0.75 + 1.0) / 3.0,
        ];
        assert!(scores(&all.each_ref()).iter().zip(due).all(|(found, due)| (found.1 - due).abs() < 1e-12));
    }
}
