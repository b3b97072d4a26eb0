//! The learner `learn.boosting` fits gradient-boosted trees.
//!
//! Each column is cut into bins once. The trees are then grown one after another, from histograms of the
//! residuals that the earlier trees have left.

mod bins;
mod classes;
mod grow;
mod histogram;
mod settings;
mod split;

use pozzolan_sdk::annotations::Trend;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::trees::Ensemble;
use pozzolan_sdk::{ClassSamples, ClassScores, random, statistics};

use crate::fitted::FittedTrees;
use crate::target::CentredTarget;
use bins::BinnedColumn;
use grow::HistogramGrower;
pub use settings::Boosting;

/// A strength's predictions are bent from this share of the weakest test. That lies below those for the
/// tested mixes, so their SHAP values still add up.
const BEND_IN_WEAKEST_TESTS: f64 = 0.5;

impl Regressor for Boosting {
    const NAME: &str = "learn.boosting";
    const PHRASE: &str =
        "a sum of {trees} gradient-boosted trees of depth {depth}, at a learning rate of {rate}";
    const EXAMPLE: &str = "uses: learn.boosting\nwith: { trees: 300, rate: 0.1, depth: 3 }";
    const EXAMPLE_RESULT: &str = "\
        strength [MPa]\n\
        80\n\
        38\n\
        … 103 rows";
    const CITATIONS: &[&str] =
        &["Chen, T. and Guestrin, C. (2016). XGBoost: a scalable tree boosting system. \
         Proceedings of KDD, 785-794."];
    const TARGETS: &[TargetKind] = &[TargetKind::Number, TargetKind::Class];
    type Fitted = FittedTrees;

    fn fit(&self, samples: &Samples, task: &Task) -> Result<FittedTrees> {
        self.fit_with_trends(samples, &vec![None; samples.x.columns()], task)
    }

    fn fit_classes(&self, samples: &ClassSamples, task: &Task) -> Result<ClassScores<FittedTrees>> {
        classes::fit(self, samples, task)
    }

    fn fit_with_trends(
        &self,
        samples: &Samples,
        trends: &[Option<Trend>],
        task: &Task,
    ) -> Result<FittedTrees> {
        let features = samples.x;
        let target = CentredTarget::new(samples.y)?;
        let bin_column = |column: usize| {
            Ok(BinnedColumn {
                trend: trends[column],
                ..BinnedColumn::new(&features.column(column), self.bins)
            })
        };
        let columns = task.host.map(features.columns(), bin_column)?;

        let mut grower = HistogramGrower::new(self, &columns, target.deviations, task.host);
        let mut random = random::seeded(task.seed);
        let mut trees = Vec::new();
        let mut rmse_history = Vec::new();
        for _ in 0..self.trees {
            task.host.proceed()?;
            trees.push(grower.next_tree(&mut random)?);
            rmse_history.push(grower.rmse());
        }
        let ensemble = Ensemble::new(features.columns(), target.mean, trees)?;
        // A target with trends is a strength. A sum of trees may take a weak mix at an early age below zero.
        let [weakest, _] = statistics::ends(samples.y.iter().copied());
        let stays_positive = weakest > 0.0 && trends.iter().any(Option::is_some);
        let bend = stays_positive.then_some(BEND_IN_WEAKEST_TESTS * weakest);
        Ok(FittedTrees { bend, ..FittedTrees::new(ensemble, "training RMSE", &rmse_history) })
    }
}
