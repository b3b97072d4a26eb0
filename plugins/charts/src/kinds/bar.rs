//! `chart.bar` draws a bar for each row of any table.

use pozzolan_sdk::names;

use crate::bars::{self, ValueBar};
use crate::order;
use crate::palette::Palette;
use crate::prelude::*;

/// Rows lie 1 apart, and the bars of one row together are this thick.
const GROUP_THICKNESS: f64 = 0.76;

// A row is so many points high for each of its bars, and so many more. Both were chosen by trial.
const HEIGHT_PER_BAR: f64 = 14.0;
const HEIGHT_PER_ROW: f64 = 2.0;

/// Draws a bar for each row, such as each learner's score or each mix's strength.
///
/// Several columns of one unit stand side by side, and those of another unit get a panel of their own.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Bar {
    /// The column that gives the lengths, or several.
    value: OneOrMany<ColumnName>,
    /// The columns that name the bars. The default is those that tell stacked results apart, or else the
    /// first text.
    name: Option<OneOrMany<ColumnName>>,
    /// For each of `value` in turn, the column of its error bars, such as a standard deviation.
    #[serde(default)]
    error: OneOrMany<ColumnName>,
    /// Whether the longest comes first. If not, they keep the table's order.
    #[serde(default)]
    sort: bool,
}

impl Chart for Bar {
    const NAME: &str = "chart.bar";
    const INPUTS: &[Port] = &[Port::table("data", "Any table.")];
    const EXAMPLE: &str =
        "uses: chart.bar\nin: { data: scores }\nwith: { value: [rmse, training_rmse], error: rmse_std }";
    const EXAMPLE_RESULT: &str = "caption\n\"rmse and training_rmse, with bars of ± rmse_std.\"";

    fn check(&self, check: &mut Check) {
        check.require_numbers("value", &self.value);
        check.require_numbers("error", &self.error);
        check.require_columns("name", self.name.as_deref().unwrap_or_default());
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        data.require_rows()?;
        let name_columns = data.series_columns(self.name.as_deref(), usual_name_columns(data));
        let value_columns: Vec<&str> = self.value.iter().map(AsRef::as_ref).collect();
        let mut panels = Vec::new();
        let mut palette = Palette::default();
        let mut most_rows = 0;
        let mut most_bars_in_row = 1;
        for part in data.panels(&["target", "output"], &name_columns)? {
            let rows = self.row_order(&part)?;
            let row_axis = bars::row_axis(row_names(&part, &rows, &name_columns)?)?;
            for group in part.group_by_unit(&value_columns)? {
                let mut panel = Panel::new(&part.heading, self.value_axis(&part, &group)?, row_axis.clone());
                self.add_bars(&mut panel, &part, &rows, &group, &mut palette)?;
                bars::make_room_for_notes(&mut panel);
                panels.push(panel);
                most_rows = most_rows.max(rows.len());
                most_bars_in_row = most_bars_in_row.max(group.len());
            }
        }

        let mut drawn: Vec<&str> = name_columns.iter().map(String::as_str).collect();
        drawn.extend(value_columns);
        drawn.extend(self.error.iter().map(ColumnName::as_ref));
        let mut drawing = Drawing::new(&self.caption(data), panels, data.plotted(&drawn)?);
        drawing.size_for_rows(most_rows, HEIGHT_PER_ROW + HEIGHT_PER_BAR * most_bars_in_row as f64);
        palette.name_series_in(&mut drawing);
        Ok(drawing)
    }
}

impl Bar {
    /// Gives the part's rows in the order in which they are drawn. Sorting puts missing values last.
    fn row_order(&self, part: &Part) -> Result<Vec<usize>> {
        match self.value.first() {
            Some(first) if self.sort => {
                let lengths: Vec<f64> =
                    part.numbers(first)?.iter().map(|value| value.max(f64::MIN)).collect();
                Ok(order::descending(&lengths))
            }
            _ => Ok((0..part.rows()).collect()),
        }
    }

    /// The `group` holds the positions in `value` of the columns that share this axis.
    fn value_axis(&self, part: &Part, group: &[usize]) -> Result<Axis> {
        let names: Vec<String> = group.iter().map(|&i| part.printed(&self.value[i])).collect();
        let label = part.label_as(&names.join(", "), &self.value[group[0]])?;
        Ok(Axis::numbers(label).starting_at_zero())
    }

    /// Gives each row a bar for each column of the `group`, one under the other.
    fn add_bars(
        &self,
        panel: &mut Panel,
        part: &Part,
        rows: &[usize],
        group: &[usize],
        palette: &mut Palette,
    ) -> Result<()> {
        let thickness = GROUP_THICKNESS / group.len() as f64;
        for (place_in_row, &i) in group.iter().enumerate() {
            // A single column is named by the axis, and needs no legend.
            let series = if self.value.len() > 1 { part.printed(&self.value[i]) } else { String::new() };
            let color = palette.fill(&series);
            let values = part.numbers(&self.value[i])?;
            let errors = self.errors(part, i)?;
            for (position, &row) in rows.iter().enumerate() {
                let y = position as f64 - GROUP_THICKNESS / 2.0 + (place_in_row as f64 + 0.5) * thickness;
                ValueBar { value: values[row], error: errors[row], y, thickness, color }.add_to(panel);
            }
        }
        Ok(())
    }

    /// Gives the errors of one of the columns in `value`, in its unit. They are NaN if it has none.
    fn errors(&self, part: &Part, value_index: usize) -> Result<Vec<f64>> {
        let Some(error) = self.error.get(value_index) else { return Ok(vec![f64::NAN; part.rows()]) };
        let wanted = part.table.column(&self.value[value_index])?.renamed(error.to_string());
        part.table.conform(&[wanted], part.host)?.numbers(error)
    }

    fn caption(&self, data: &Part) -> String {
        let values = names::joined(self.value.iter().map(|name| data.printed(name)));
        match self.error.first() {
            Some(error) => format!("{values}, with bars of ± {}.", data.printed(error)),
            None => format!("{values}."),
        }
    }
}

/// Gives the columns that tell stacked results apart, or else the first column of text.
fn usual_name_columns(data: &Part) -> Vec<String> {
    let keys = data.key_columns(&[]);
    if !keys.is_empty() {
        return keys;
    }
    let texts = data.table.layout().columns.into_iter().filter(|column| column.kind == ColumnKind::Text);
    texts.take(1).map(|column| column.name).collect()
}

fn row_names(part: &Part, rows: &[usize], name_columns: &[String]) -> Result<Vec<String>> {
    // Too many rows are refused by their axis, so no time is spent on naming them.
    if name_columns.is_empty() || rows.len() > bars::MOST_ROWS {
        return Ok(rows.iter().map(|row| format!("row {}", row + 1)).collect());
    }
    rows.iter().map(|&row| part.describe_row(row, name_columns)).collect()
}
