//! Boosting for classes minimises the log loss. Each round adds a tree to the score of each class.
//!
//! A row's residual is 1 or 0 less its probability, and its weight is the curvature of its loss. The grower
//! counts in whole numbers, so the weights are scaled up and rounded, and all else is scaled with them.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::Ensemble;
use pozzolan_sdk::{ClassSamples, ClassScores, Link, random, softmax, statistics};

use super::bins::BinnedColumn;
use super::grow::HistogramGrower;
use super::settings::Boosting;
use crate::fitted::FittedTrees;
use crate::target::check_row_count;

/// No curvature is above a half, so a weight fits a byte.
const SCALE: f64 = 256.0;

pub fn fit(boosting: &Boosting, samples: &ClassSamples, task: &Task) -> Result<ClassScores<FittedTrees>> {
    let rows = samples.classes.len();
    check_row_count(rows)?;
    let bin_column = |column: usize| Ok(BinnedColumn::new(&samples.x.column(column), boosting.bins));
    let columns = task.host.map(samples.x.columns(), bin_column)?;
    let scaled = Boosting {
        l1: SCALE * boosting.l1,
        l2: SCALE * boosting.l2,
        min_gain: SCALE * boosting.min_gain,
        min_weight: SCALE * boosting.min_weight.min(rows as f64),
        ..*boosting
    };
    let mut grower = HistogramGrower::new(&scaled, &columns, vec![0.0; rows], task.host);
    let mut random = random::seeded(task.seed);

    let bases = starting_scores(samples);
    let mut scores: Vec<Vec<f64>> = bases.iter().map(|&base| vec![base; rows]).collect();
    let mut probabilities = vec![0.0; rows * samples.class_count];
    let mut trees = vec![Vec::new(); samples.class_count];
    let mut losses = Vec::new();
    // All scores move at once, each as if the others stood still. As in XGBoost, half steps allow for that.
    let damping = if samples.class_count > 2 { 2.0 } else { 1.0 };
    let mut residuals = vec![0.0; rows];
    let mut weights = vec![0; rows];
    update(&mut probabilities, &scores, samples.classes);
    for _ in 0..boosting.trees {
        task.host.proceed()?;
        for class in samples.scored_classes() {
            for (row, of_row) in probabilities.chunks_exact(samples.class_count).enumerate() {
                let probability = of_row[class];
                residuals[row] = SCALE * (f64::from(samples.classes[row] == class) - probability);
                weights[row] = ((SCALE * damping * probability * (1.0 - probability) + 0.5) as u8).max(1);
            }
            trees[class].push(grower.tree_for(&residuals, &weights, &mut scores[class], &mut random)?);
        }
        losses.push(update(&mut probabilities, &scores, samples.classes));
    }

    let mut regressions = Vec::new();
    for class in samples.scored_classes() {
        let ensemble = Ensemble::new(columns.len(), bases[class], std::mem::take(&mut trees[class]))?;
        // The loss is that of all classes together, so only the first has a history.
        regressions.push(FittedTrees::new(ensemble, "training log loss", &std::mem::take(&mut losses)));
    }
    Ok(ClassScores { regressions, link: Link::Logarithms })
}

/// These scores give each class its frequency, and the first is 0.
fn starting_scores(samples: &ClassSamples) -> Vec<f64> {
    let frequency = |class: usize| statistics::mean(samples.indicator(class));
    (0..samples.class_count).map(|class| (frequency(class) / frequency(0)).ln()).collect()
}

/// Works out the probabilities of one row after another from the scores of each class, and returns the log
/// loss.
fn update(probabilities: &mut [f64], scores: &[Vec<f64>], classes: &[usize]) -> f64 {
    let mut loss = 0.0;
    for (row, of_row) in probabilities.chunks_exact_mut(scores.len()).enumerate() {
        for (probability, of_class) in of_row.iter_mut().zip(scores) {
            *probability = of_class[row];
        }
        softmax(of_row);
        loss -= of_row[classes[row]].ln();
    }
    loss / classes.len() as f64
}
