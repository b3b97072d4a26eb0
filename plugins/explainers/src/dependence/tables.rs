//! The curves and surfaces of `explain.dependence` are lists of points. This file defines those, and turns
//! them into the operator's three tables.

use pozzolan_sdk::prelude::*;

use super::levels::Level;
use crate::chosen_outputs::ChosenOutputs;
use crate::long_table::{FEATURE, FeatureColumns, OTHER_FEATURE, cells, numbering, unit_cell};

/// This is a prediction with one input at a level, or on a surface with two.
pub struct Point<'a> {
    pub output: usize,
    pub levels: Vec<Level<'a>>,
    pub prediction: f64,
}

/// This point's prediction is a mean over rows.
pub struct MeanPoint<'a> {
    pub point: Point<'a>,
    /// This share of those rows lies outside the model's data. It is NaN where that is not known.
    pub outside_share: f64,
}

/// This point's prediction is that of a single row.
pub struct IndividualPoint<'a> {
    pub point: Point<'a>,
    /// The rows that keep their curves are counted from 0.
    pub curve: usize,
}

/// Each of these lists becomes the output port of its name.
#[derive(Default)]
pub struct DependencePoints<'a> {
    pub curves: Vec<MeanPoint<'a>>,
    pub individual: Vec<IndividualPoint<'a>>,
    pub surfaces: Vec<MeanPoint<'a>>,
}

impl DependencePoints<'_> {
    pub fn curves_table(&self, outputs: &ChosenOutputs) -> Table {
        let table = along_one_input(outputs, &cells(&self.curves, |mean| &mean.point));
        with_outside_shares(table, &self.curves)
    }

    pub fn individual_table(&self, outputs: &ChosenOutputs) -> Table {
        along_one_input(outputs, &cells(&self.individual, |individual| &individual.point))
            .with(numbering("curve"), cells(&self.individual, |individual| individual.curve as f64 + 1.0))
    }

    pub fn surfaces_table(&self, outputs: &ChosenOutputs) -> Table {
        let points = cells(&self.surfaces, |mean| &mean.point);
        let mut table = with_outputs(outputs, &points);
        table = with_levels(table, &FEATURE, &cells(&points, |point| point.levels[0]));
        table = with_levels(table, &OTHER_FEATURE, &cells(&points, |point| point.levels[1]));
        table = with_predictions(table, outputs, &points);
        with_outside_shares(table, &self.surfaces)
    }
}

fn along_one_input(outputs: &ChosenOutputs, points: &[&Point]) -> Table {
    let levels = cells(points, |point| point.levels[0]);
    let table = with_levels(with_outputs(outputs, points), &FEATURE, &levels)
        .with(FEATURE.label, cells(&levels, |level| level.label));
    with_predictions(table, outputs, points)
}

fn with_outputs(outputs: &ChosenOutputs, points: &[&Point]) -> Table {
    outputs.add_names_and_units(Table::new(points.len()), &cells(points, |point| point.output))
}

fn with_levels(table: Table, columns: &FeatureColumns, levels: &[Level]) -> Table {
    table
        .with(columns.name, cells(levels, |level| level.input.name.as_str()))
        .with(columns.in_unit_of_feature(columns.value), cells(levels, |level| level.number))
        .with(columns.unit, cells(levels, |level| unit_cell(level.input)))
}

fn with_predictions(table: Table, outputs: &ChosenOutputs, points: &[&Point]) -> Table {
    table.with(outputs.in_unit_of_output("prediction"), cells(points, |point| point.prediction))
}

fn with_outside_shares(table: Table, means: &[MeanPoint]) -> Table {
    // This is the mean of a model's flag over the rows, so it has the flag's role but holds numbers.
    let column = Column { kind: ColumnKind::Number, ..Column::outside() };
    table.with(column, cells(means, |mean| mean.outside_share))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_surface_says_where_the_unit_of_each_number_stands() {
        let columns =
            vec![Column::number("cost", Unit::parse("USD")), Column::number("co2", Unit::parse("kg"))];
        let layout = DependencePoints::default().surfaces_table(&ChosenOutputs { columns }).layout();
        for (numbers, units) in
            [("value", "unit"), ("other_value", "other_unit"), ("prediction", "output_unit")]
        {
            assert_eq!(layout.column(numbers).unwrap().row_units.as_ref().unwrap().column, units);
        }
        let outside = layout.column("outside").unwrap();
        assert_eq!(outside.role, Some(ColumnRole::Outside));
        assert_eq!(outside.row_units, None);
    }
}
