//! This plugin holds the `chart.` operators, which draw tables as figures for print.
//!
//! Each kind of chart is a module in `kinds`. It implements `chart::Chart`, and turns a table into panels of
//! marks. `figure` lays those out as SVG, and `operator` makes an operator of the whole. The other modules
//! hold what several kinds share. `inspection` has the two whole pages that a survey of cracks prints.

mod axes;
mod bars;
mod callouts;
mod chart;
mod check;
mod coloring;
mod compared;
mod computed;
mod distribution;
mod drawing;
mod error_bars;
mod explained;
mod figure;
mod files;
mod heat_map;
mod inspection;
mod kinds;
mod objectives;
mod operator;
mod order;
mod page;
mod palette;
mod panels;
mod part;
mod prelude;
mod samples;
#[cfg(test)]
mod tests;
mod trend;
mod units;

use pozzolan_sdk::prelude::*;

use self::kinds::*;
use self::operator::entry;

plugin!(
    "charts",
    [
        entry::<bar::Bar>(),
        entry::<beeswarm::Beeswarm>(),
        entry::<boxes::Boxes>(),
        entry::<confusion::Confusion>(),
        entry::<correlation::Correlation>(),
        entry::<density::Density>(),
        entry::<dependence::Dependence>(),
        entry::<field::Field>(),
        entry::<field::Cracks>(),
        entry::<histogram::Histogram>(),
        entry::<importance::Importance>(),
        entry::<interaction::Interaction>(),
        entry::<line::Line>(),
        entry::<record::Record>(),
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
        Entry::operator::<panels::Panels>().quick(),
        Entry::operator::<inspection::Marker>().quick(),
        Entry::operator::<inspection::Sheet>(),
    ]
);
