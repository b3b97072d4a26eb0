//! This file makes the two tables of `explain.closed_form`: the formulas with their scores, and their terms
//! with the range over which each holds.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::quantile;
use pozzolan_sdk::statistics::sorted;

use super::law::{Form, Variable};
use super::rounding::WrittenLaw;
use crate::chosen_outputs::ChosenOutputs;
use crate::long_table::{FEATURE, cells, unit_cell};

/// This is the law of one form that comes nearest to one output of the model.
pub struct Approximation {
    pub output: usize,
    pub form: Form,
    pub written: WrittenLaw,
}

pub fn formulas(outputs: &ChosenOutputs, records: &[Approximation]) -> Table {
    outputs
        .add_names_and_units(Table::new(records.len()), &cells(records, |record| record.output))
        .with("form", cells(records, |record| record.form.name()))
        .with("r2", cells(records, |record| record.written.r2))
        .with(outputs.in_unit_of_output("rmse"), cells(records, |record| record.written.rmse))
        .with(outputs.in_unit_of_output("max_error"), cells(records, |record| record.written.max_error))
        .with("formula", cells(records, |record| record.written.text.as_str()))
}

struct TermRow<'a> {
    approximation: &'a Approximation,
    /// The row of a law's constant has none.
    variable: Option<&'a Variable>,
    coefficient: f64,
}

impl TermRow<'_> {
    fn feature(&self) -> &str {
        self.variable.map_or("(constant)", |variable| &variable.column.name)
    }

    fn quantile(&self, share: f64) -> f64 {
        self.variable.map_or(f64::NAN, |variable| quantile(&sorted(variable.values.clone()), share))
    }

    fn unit(&self) -> Option<String> {
        unit_cell(&self.variable?.column)
    }
}

pub fn terms(outputs: &ChosenOutputs, approximations: &[Approximation], variables: &[Variable]) -> Table {
    let mut rows = Vec::new();
    for approximation in approximations {
        let law = &approximation.written.law;
        rows.push(TermRow { approximation, variable: None, coefficient: law.constant });
        for term in &law.terms {
            let variable = Some(&variables[term.variable]);
            rows.push(TermRow { approximation, variable, coefficient: term.coefficient });
        }
    }
    outputs
        .add_names(Table::new(rows.len()), &cells(&rows, |row| row.approximation.output))
        .with("form", cells(&rows, |row| row.approximation.form.name()))
        .with(FEATURE.name, cells(&rows, TermRow::feature))
        .with("coefficient", cells(&rows, |row| row.coefficient))
        .with(FEATURE.in_unit_of_feature("low"), cells(&rows, |row| row.quantile(0.0)))
        .with(FEATURE.in_unit_of_feature("high"), cells(&rows, |row| row.quantile(1.0)))
        .with(FEATURE.unit, cells(&rows, TermRow::unit))
}
