//! `chart.correlation` draws the matrix of `table.correlate` as a heat map.
//!
//! That matrix has a row and a column for each correlated column, and a column of text that names the rows.

use pozzolan_contracts::agreed_columns::CORRELATED_COLUMN;

use crate::heat_map::{self, HeatMap};
use crate::prelude::*;

/// Draws a correlation matrix as a heat map, from blue at −1 to red at 1.
///
/// The numbers are printed where they fit, and else a minus marks the negative ones. A grey cell has no
/// correlation, as one of its columns does not vary.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Correlation {}

impl Chart for Correlation {
    const NAME: &str = "chart.correlation";
    const INPUTS: &[Port] = &[Port::table("data", "The matrix of `table.correlate`.")];
    const EXAMPLE: &str = "uses: chart.correlation\nin: { data: table_correlate }";
    const EXAMPLE_RESULT: &str = "caption\nCorrelation of each pair of columns.";

    fn check(&self, check: &mut Check) {
        check.require_ok(name_column(&check.layout));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let name_column = name_column(&data.table.layout())?;
        data.require_rows()?;
        let mut panels = Vec::new();
        let mut most_names = 0;
        for part in data.panels(&[], &[])? {
            // The matrix is symmetric, so the column of each name also gives its row.
            let mut values = Vec::new();
            for name in part.table.texts(&name_column)? {
                values.push(part.numbers(&name.unwrap_or_default())?);
            }
            let heat_map = HeatMap {
                names: part.printed_cells(&name_column)?,
                values,
                color_bar: ColorBar::numbers("correlation", Span::of([-1.0, 1.0]), Ramp::Diverging),
                format: Box::new(|_, correlation| number::fixed(correlation, 2)),
            };
            panels.push(heat_map.panel(&part.heading)?);
            most_names = most_names.max(part.rows());
        }
        let mut drawing = Drawing::new("Correlation of each pair of columns.", panels, data.table.clone());
        heat_map::size_for_names(&mut drawing, most_names);
        Ok(drawing)
    }
}

/// Finds the column that names the rows.
fn name_column(layout: &Layout) -> Result<String> {
    match CORRELATED_COLUMN.find(layout).filter(|column| column.kind == ColumnKind::Text) {
        Some(column) => Ok(column.name.clone()),
        None => {
            let error = Error::new(format!("{} is no correlation matrix", layout.called()));
            Err(error.help("pass it through `table.correlate`"))
        }
    }
}
