//! The learner `learn.forest` fits random forests and extra trees.
//!
//! Each tree has a seed of its own, so the trees grow in parallel and do not depend on the number of threads.

mod classes;
mod criterion;
mod grow;
mod out_of_bag;
mod settings;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random;
use pozzolan_sdk::trees::{Ensemble, Tree};
use pozzolan_sdk::{ClassSamples, ClassScores};

use crate::column_share::columns_to_draw;
use crate::fitted::FittedTrees;
use crate::sorted::SortedColumn;
use crate::target::CentredTarget;
use criterion::SquaredError;
use out_of_bag::{OutOfBag, RowError};
pub use settings::Forest;

/// So many trees are grown before their out-of-bag errors are added up and dropped. A larger batch holds
/// more errors in memory, and a smaller one leaves threads idle more often. It changes no result.
const TREES_PER_BATCH: usize = 100;

struct GrownTree {
    tree: Tree,
    /// This holds the tree's error on each row that it did not draw.
    out_of_bag_errors: Vec<RowError>,
}

impl Regressor for Forest {
    const NAME: &str = "learn.forest";
    const PHRASE: &str = "[{extra=false}a random forest{@Breiman}]\
        [{extra=true}an extra-trees ensemble{@Geurts}] of {trees} trees[ of depth {depth} at most]";
    const EXAMPLE: &str = "uses: learn.forest\nwith: { trees: 200, min_leaf: 2, column_share: 0.5 }";
    const EXAMPLE_RESULT: &str = "\
        strength [MPa]\n\
        68.9\n\
        34.5\n\
        … 103 rows";
    const CITATIONS: &[&str] = &[
        "Breiman, L. (2001). Random forests. Machine Learning 45, 5-32.",
        "Geurts, P., Ernst, D. and Wehenkel, L. (2006). Extremely randomized trees. \
         Machine Learning 63, 3-42.",
    ];
    const TARGETS: &[TargetKind] = &[TargetKind::Number, TargetKind::Class];
    type Fitted = FittedTrees;

    fn fit(&self, samples: &Samples, task: &Task) -> Result<FittedTrees> {
        let features = samples.x;
        let target = CentredTarget::new(samples.y)?;
        let columns = SortedColumn::all(features, task.host)?;

        let mut trees = Vec::new();
        let mut out_of_bag = OutOfBag::new(samples.y.len());
        let mut rmse_history = Vec::new();
        for first in (0..self.trees).step_by(TREES_PER_BATCH) {
            let batch_size = TREES_PER_BATCH.min(self.trees - first);
            let batch = task.host.map(batch_size, |i| {
                let seed = random::branch(task.seed, (first + i) as u64);
                Ok(self.grow_tree(features, &columns, &target.deviations, seed))
            })?;
            for grown in batch {
                out_of_bag.add_tree(&grown.out_of_bag_errors);
                rmse_history.push(out_of_bag.rmse());
                trees.push(grown.tree);
            }
        }
        let ensemble = Ensemble::new(features.columns(), target.mean, trees)?;
        Ok(FittedTrees::new(ensemble, "out-of-bag RMSE", &rmse_history))
    }

    fn fit_classes(&self, samples: &ClassSamples, task: &Task) -> Result<ClassScores<FittedTrees>> {
        classes::fit(self, samples, task)
    }
}

impl Forest {
    fn grow_tree(
        &self,
        features: &Matrix,
        columns: &[SortedColumn],
        targets: &[f64],
        seed: u64,
    ) -> GrownTree {
        let mut random = random::seeded(seed);
        let times_drawn = self.draw_rows(targets.len(), &mut random);
        let criterion = SquaredError::new(targets, &times_drawn, self.trees);
        let columns_per_split = columns_to_draw(self.column_share.unwrap_or(1.0), columns.len());
        let tree = grow::tree(self, columns, columns_per_split, criterion, &times_drawn, random);

        let mut out_of_bag_errors = Vec::new();
        for row in 0..targets.len() {
            if times_drawn[row] == 0.0 {
                // A leaf holds only its tree's part of the forest's mean.
                let prediction = tree.value(features.row(row)) * self.trees as f64;
                out_of_bag_errors.push(RowError { row, error: prediction - targets[row] });
            }
        }
        GrownTree { tree, out_of_bag_errors }
    }
}
