//! Finds the test results for a model's outputs in a table that may already hold predictions.
//!
//! In the output of `model.predict`, `strength` is the prediction, and the test result stands beside it in
//! the role [`Measured`](ColumnRole::Measured). An operator that went by the name alone would compare the
//! model with itself, and find no error.

use crate::{Column, ColumnRole, Layout, Result, Table};

impl Layout {
    /// The same layout, in which each of a model's `outputs` names its test results, wherever the table has
    /// those beside a prediction.
    pub fn with_measurements_as(&self, outputs: &[Column]) -> Self {
        let mut layout = self.clone();
        for (measured, name) in self.measurements(outputs) {
            layout = layout.with(measured.renamed(name));
        }
        layout
    }

    /// Lists the columns of test results, each with the name of the prediction that it belongs to.
    fn measurements<'a>(&'a self, outputs: &'a [Column]) -> Vec<(&'a Column, &'a str)> {
        let mut found = Vec::new();
        for output in outputs {
            if let Some(measured) = self.with_role(&ColumnRole::Measured { of: output.name.clone() }) {
                found.push((measured, self.get(&output.name).unwrap_or(output).name.as_str()));
            }
        }
        found
    }
}

impl Table {
    /// See [`Layout::with_measurements_as`].
    pub fn with_measurements_as(&self, outputs: &[Column]) -> Result<Self> {
        let mut table = self.clone();
        for (measured, name) in self.layout().measurements(outputs) {
            table = table.with(measured.renamed(name), self.array(&measured.name)?.clone());
        }
        Ok(table)
    }
}
