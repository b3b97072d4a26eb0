//! Boosting for classes minimises the log loss. Each round adds a tree to the score of each class.
//!
//! A row's residual is 1 or 0 less its probability, and its weight is the curvature of its loss. The grower
//! counts in whole numbers, so the weights are scaled up and rounded, and all else is scaled with them.

use std::sync::{Mutex, PoisonError};

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, Random};
use pozzolan_sdk::trees::{Ensemble, Tree};
use pozzolan_sdk::{ClassSamples, ClassScores, Link, statistics};

use super::bins::BinnedColumn;
use super::grow::HistogramGrower;
use super::settings::Boosting;
use crate::fitted::FittedTrees;
use crate::target::check_row_count;

/// No curvature is above a half, so a weight fits a byte.
const SCALE: f64 = 256.0;
/// With fewer rows, a tree is grown in less time than a thread takes to start. It changes no result.
const ROWS_WORTH_A_THREAD: usize = 4000;
/// No probability is less, so that a product of so many of them is still a number.
const LEAST_PROBABILITY: f64 = 1e-18;
const FACTORS_IN_A_PRODUCT: usize = 16;

/// The state of one class.
struct Class<'a> {
    /// This has the class's probability in each row. Keeping these, and not the scores, spares an exponential
    /// for each row and round.
    probabilities: Vec<f64>,
    grower: HistogramGrower<'a>,
    random: Random,
    trees: Vec<Tree>,
}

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
    let frequencies =
        Vec::from_iter((0..samples.class_count).map(|class| statistics::mean(samples.indicator(class))));
    let start = |class: usize| Class {
        probabilities: vec![frequencies[class]; rows],
        grower: HistogramGrower::new(&scaled, &columns, vec![0.0; rows], task.host),
        random: random::seeded(random::branch(task.seed, class as u64)),
        trees: Vec::new(),
    };
    let mut classes: Vec<Mutex<Class>> = (0..samples.class_count).map(start).map(Mutex::new).collect();

    // All scores move at once, each as if the others stood still. As in XGBoost, half steps allow for that.
    let damping = if samples.class_count > 2 { 2.0 } else { 1.0 };
    let scored = samples.scored_classes();
    let add_tree = |class: usize, Class { probabilities, grower, random, trees }: &mut Class| {
        let target = |row: usize, probability: f64| {
            let weight = (SCALE * damping * probability * (1.0 - probability) + 0.5).max(1.0);
            (SCALE * (f64::from(samples.classes[row] == class) - probability), weight as u8)
        };
        trees.push(grower.next_tree_for(probabilities, target, random)?);
        Ok(())
    };
    let threads = if rows >= ROWS_WORTH_A_THREAD { task.host } else { Host::NONE };
    let mut losses = Vec::new();
    for _ in 0..boosting.trees {
        task.host.proceed()?;
        threads.map(scored.len(), |i| {
            let class = scored.start + i;
            add_tree(class, &mut classes[class].lock().unwrap_or_else(PoisonError::into_inner))
        })?;
        let states = classes.iter_mut().map(|class| class.get_mut().unwrap_or_else(PoisonError::into_inner));
        losses.push(normalise(states.map(|class| &mut class.probabilities).collect(), samples.classes));
    }

    let mut regressions = Vec::new();
    for (class, frequency) in classes.into_iter().zip(&frequencies).skip(scored.start) {
        let trees = class.into_inner().unwrap_or_else(PoisonError::into_inner).trees;
        let ensemble = Ensemble::new(columns.len(), (frequency / frequencies[0]).ln(), trees)?;
        // The loss is that of all classes together, so only the first has a history.
        regressions.push(FittedTrees::new(ensemble, "training log loss", &std::mem::take(&mut losses)));
    }
    Ok(ClassScores { regressions, link: Link::Logarithms })
}

/// Makes each row's probabilities add up to 1 again, and returns the log loss.
fn normalise(mut by_class: Vec<&mut Vec<f64>>, measured: &[usize]) -> f64 {
    let mut sums = vec![0.0; measured.len()];
    for probabilities in &by_class {
        for (sum, probability) in sums.iter_mut().zip(probabilities.iter()) {
            *sum += probability;
        }
    }
    for probabilities in &mut by_class {
        for (probability, sum) in probabilities.iter_mut().zip(&sums) {
            *probability = (*probability / sum).max(LEAST_PROBABILITY);
        }
    }
    let mut loss = 0.0;
    for (chunk, classes) in measured.chunks(FACTORS_IN_A_PRODUCT).enumerate() {
        let of_measured =
            (chunk * FACTORS_IN_A_PRODUCT..).zip(classes).map(|(row, &class)| by_class[class][row]);
        loss -= of_measured.product::<f64>().ln();
    }
    loss / measured.len() as f64
}
