//! The `chart.` operators. Each kind of figure is a file in `kinds`, and the other modules are what they share.

mod chart;
mod compared;
mod explained;
mod figure;
mod files;
mod forms;
mod front;
mod ledger;
mod page;
mod paint;
mod part;
mod samples;
#[cfg(test)]
mod tests;
mod trend;

mod kinds {
    pub mod bar;
    pub mod beeswarm;
    pub mod boxes;
    pub mod correlation;
    pub mod density;
    pub mod dependence;
    pub mod field;
    pub mod histogram;
    pub mod importance;
    pub mod interaction;
    pub mod line;
    pub mod parallel;
    pub mod pareto;
    pub mod pareto_3d;
    pub mod parity;
    pub mod partial_dependence;
    pub mod residuals;
    pub mod scatter;
    pub mod sensitivity;
    pub mod surface;
    pub mod taylor;
    pub mod tornado;
    pub mod violin;
    pub mod waterfall;
}

use pozzolan_sdk::prelude::*;

use self::chart::entry;
use self::kinds::*;

plugin!(
    "charts",
    [
        entry::<bar::Bar>(),
        entry::<beeswarm::Beeswarm>(),
        entry::<boxes::Boxes>(),
        entry::<correlation::Correlation>(),
        entry::<density::Density>(),
        entry::<dependence::Dependence>(),
        entry::<field::Field>(),
        entry::<histogram::Histogram>(),
        entry::<importance::Importance>(),
        entry::<interaction::Interaction>(),
        entry::<line::Line>(),
        entry::<parallel::Parallel>(),
        entry::<pareto::Pareto>(),
        entry::<pareto_3d::Pareto3d>(),
        entry::<parity::Parity>(),
        entry::<partial_dependence::PartialDependence>(),
        entry::<residuals::Residuals>(),
        entry::<scatter::Scatter>(),
        entry::<sensitivity::Sensitivity>(),
        entry::<surface::Surface>(),
        entry::<taylor::Taylor>(),
        entry::<tornado::Tornado>(),
        entry::<violin::Violin>(),
        entry::<waterfall::Waterfall>(),
    ]
);
