//! A model may have several outputs, such as a cost and a CO2, of which the user chooses some to explain.
//!
//! This file predicts those, and makes the columns that are in their units. If they share a unit, it stands
//! in the column's heading. Otherwise the table gets a column `output_unit`.

use pozzolan_sdk::prelude::*;

use crate::long_table::{cells, unit_cell};

const OUTPUT_UNIT: &str = "output_unit";

/// For each chosen output, this holds a prediction for each row. A missing one is NaN.
pub type Predictions = Vec<Vec<f64>>;

pub fn has_every_output(predictions: &Predictions, row: usize) -> bool {
    predictions.iter().all(|output| output[row].is_finite())
}

pub fn has_any_output(predictions: &Predictions, row: usize) -> bool {
    predictions.iter().any(|output| output[row].is_finite())
}

/// An explainer refers to an output by its position in here.
#[derive(Clone)]
pub struct ChosenOutputs {
    pub columns: Vec<Column>,
}

impl ChosenOutputs {
    pub fn count(&self) -> usize {
        self.columns.len()
    }

    pub fn predict(&self, model: &Model, rows: &Table, host: Host) -> Result<Predictions> {
        self.numbers_in(&model.predict(rows, host)?)
    }

    /// Picks these outputs from a table that a model has given.
    pub fn numbers_in(&self, predicted: &Table) -> Result<Predictions> {
        let numbers = |output: &Column| match predicted.numbers(&output.name) {
            // A model that was fitted again on fewer rows may not know a rare class.
            Err(_) if output.class().is_some() => Ok(vec![0.0; predicted.rows()]),
            found => found,
        };
        self.columns.iter().map(numbers).collect()
    }

    fn units_differ(&self) -> bool {
        self.columns.windows(2).any(|pair| pair[0].unit != pair[1].unit)
    }

    fn first_unit(&self) -> Option<Unit> {
        self.columns.first()?.unit.clone()
    }

    /// Returns a column of numbers in the unit of each row's output. Its table must come from
    /// [`add_names_and_units`](Self::add_names_and_units).
    pub fn in_unit_of_output(&self, name: &str) -> Column {
        if self.units_differ() {
            Column::number(name, None).with_units_in(OUTPUT_UNIT)
        } else {
            Column::number(name, self.first_unit())
        }
    }

    /// This is like [`in_unit_of_output`](Self::in_unit_of_output), for numbers in the square of that unit.
    pub fn in_squared_unit_of_output(&self, name: &str) -> Column {
        if self.units_differ() {
            Column::number(name, None).with_squared_units_in(OUTPUT_UNIT)
        } else {
            Column::number(name, self.first_unit().and_then(|unit| unit.power(2.0)))
        }
    }

    /// Adds the column `output`, given the position of each row's output.
    pub fn add_names(&self, table: Table, output_of_row: &[usize]) -> Table {
        table.with("output", cells(output_of_row, |&output| self.columns[output].name.as_str()))
    }

    /// Adds the column `output`, and `output_unit` too if the outputs have different units.
    pub fn add_names_and_units(&self, table: Table, output_of_row: &[usize]) -> Table {
        let table = self.add_names(table, output_of_row);
        if !self.units_differ() {
            return table;
        }
        table.with(OUTPUT_UNIT, cells(output_of_row, |&output| unit_cell(&self.columns[output])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_units(units: &[&str]) -> ChosenOutputs {
        ChosenOutputs { columns: units.iter().map(|&unit| Column::number(unit, Unit::parse(unit))).collect() }
    }

    #[test]
    fn a_shared_unit_stands_in_the_heading() {
        let outputs = in_units(&["MPa", "MPa"]);
        assert_eq!(outputs.in_unit_of_output("shap"), Column::number("shap", Unit::parse("MPa")));
        assert!(outputs.add_names_and_units(Table::new(2), &[0, 1]).column(OUTPUT_UNIT).is_err());
    }

    #[test]
    fn different_units_stand_in_a_column_to_which_the_numbers_point() {
        let outputs = in_units(&["MPa", "mm"]);
        let table = outputs.add_names_and_units(Table::new(2), &[1, 0]);
        let plain = outputs.in_unit_of_output("shap").row_units.unwrap();
        assert_eq!(table.texts(&plain.column).unwrap(), [Some("mm".into()), Some("MPa".into())]);
        assert!(!plain.is_squared);
        assert!(outputs.in_squared_unit_of_output("mse_rise").row_units.unwrap().is_squared);
    }
}
