//! `chart.bar` draws a bar for each row of any table.

use pozzolan_contracts::agreed_columns::{LETTERS, Lettering};
use pozzolan_sdk::{ColumnRole, names};

use crate::bars::{self, ValueBar};
use crate::error_bars::ErrorBars;
use crate::order;
use crate::palette::Palette;
use crate::part::join_headings;
use crate::prelude::*;

/// Rows lie 1 apart, and the bars of one row together are this thick.
const GROUP_THICKNESS: f64 = 0.76;
// A row is so many points high for each of its bars, and so many more. Both were chosen by trial.
const HEIGHT_PER_BAR: f64 = 14.0;
const HEIGHT_PER_ROW: f64 = 2.0;
/// More bars than this in one row mean that a column of measurements was taken for one of names.
const MOST_SERIES: usize = 28;

/// Draws a bar for each row, such as each learner's score or each mix's strength.
///
/// Several columns of one unit stand side by side, and those of another unit get a panel of their own. The
/// `means` of `table.anova` are named by their factors, and get their letters. Each analysis gets a panel.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Bar {
    /// The column that gives the lengths, or several.
    value: OneOrMany<ColumnName>,
    /// The columns that name the bars. The default is those that tell stacked results apart, or else the
    /// first text.
    name: Option<OneOrMany<ColumnName>>,
    /// The column whose values stand side by side under each name, such as the age.
    series: Option<ColumnName>,
    #[serde(flatten)]
    errors: ErrorBars,
    /// The column of text to print after each bar's value.
    letters: Option<ColumnName>,
    /// Whether the longest comes first. If not, they keep the table's order.
    #[serde(default)]
    sort: bool,
}

/// This says where each row of a part is drawn.
struct Places {
    names: Vec<String>,
    /// For each row, this has the position of its name.
    of_row: Vec<usize>,
}

impl Chart for Bar {
    const NAME: &str = "chart.bar";
    const INPUTS: &[Port] = &[Port::table("data", "Any table.")];
    const EXAMPLE: &str =
        "uses: chart.bar\nin: { data: scores }\nwith: { value: [rmse, training_rmse], error: rmse_std }";
    const EXAMPLE_RESULT: &str = "caption\nrmse and training_rmse. Error bars: ± one standard deviation.";

    fn check(&self, check: &mut Check) {
        check.require_numbers("value", &self.value);
        check.require_numbers("error", &self.errors.error);
        check.require_columns("name", self.name.as_deref().unwrap_or_default());
        check.require_columns("series", self.series.as_slice());
        check.require_columns("letters", self.letters.as_slice());
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        data.require_rows()?;
        let series_column = self.series.as_ref().map(|name| data.table.column(name)).transpose()?;
        let series_columns = Vec::from_iter(series_column.map(|column| column.name));
        let mut usual_names = usual_name_columns(data);
        usual_names.retain(|name| !series_columns.contains(name));
        let lettering = self.lettering(data)?;
        let analysis_columns = lettering.as_ref().map_or(&[][..], |lettering| &lettering.within);
        // Letters of different analyses do not compare, so each gets a panel if the bars have other names.
        if !data.has_chosen_panels() && usual_names.iter().any(|name| !analysis_columns.contains(name)) {
            usual_names.retain(|name| !analysis_columns.contains(name));
        }
        let mut panel_columns = vec!["target", "output"];
        panel_columns.extend(analysis_columns.iter().map(String::as_str));
        let name_columns = data.series_columns(self.name.as_deref(), usual_names);
        let value_columns: Vec<&str> = self.value.iter().map(AsRef::as_ref).collect();
        let series_names =
            Vec::from_iter(data.split(&series_columns)?.into_iter().map(|series| series.heading));
        if series_names.len() > MOST_SERIES {
            let message = format!(
                "there would be {} bars side by side, and at most {MOST_SERIES} fit",
                series_names.len()
            );
            return Err(Error::new(message).at(at!("series")));
        }

        let mut panels = Vec::new();
        let mut palette = Palette::default();
        let mut most_rows = 0;
        let mut most_bars_in_row = 1;
        for part in data.panels(&panel_columns, &[name_columns.as_slice(), &series_columns].concat())? {
            let places = self.places(&part, &name_columns, &series_columns)?;
            let row_axis = bars::row_axis(places.names.clone())?;
            for group in part.group_by_unit(&value_columns)? {
                let mut panel = Panel::new(&part.heading, self.value_axis(&part, &group)?, row_axis.clone());
                let slots = Vec::from_iter(
                    series_names.iter().flat_map(|series| group.iter().map(move |&i| (series.as_str(), i))),
                );
                self.add_bars(&mut panel, &part, &places, &slots, &mut palette)?;
                panels.push(panel);
                most_rows = most_rows.max(places.names.len());
                most_bars_in_row = most_bars_in_row.max(slots.len());
            }
        }

        let letters = self.letters_column(data);
        let naming_columns = analysis_columns.iter().chain(&name_columns).chain(&series_columns);
        let mut drawn: Vec<&str> = naming_columns.map(String::as_str).collect();
        drawn.extend(value_columns);
        drawn.extend(self.errors.error.iter().map(ColumnName::as_ref).chain(letters.as_deref()));
        let caption = format!("{}.", names::joined(self.value.iter().map(|name| data.printed(name))));
        let mut drawing = Drawing::new(&caption, panels, data.plotted(&drawn)?);
        drawing.size_for_rows(most_rows, HEIGHT_PER_ROW + HEIGHT_PER_BAR * most_bars_in_row as f64);
        self.errors.describe_in(&mut drawing, data)?;
        if let Some(Lettering { within, over }) = &lettering {
            let printed = |names: &[String]| names.iter().map(|name| data.printed(name)).collect();
            drawing.footnotes.push(Lettering { within: printed(within), over: printed(over) }.meaning());
        }
        palette.name_series_in(&mut drawing);
        Ok(drawing)
    }
}

impl Bar {
    /// Tukey's letters go with the mean, which is the column before its deviation, and with no other.
    fn letters_column(&self, data: &Part) -> Option<String> {
        if let Some(given) = &self.letters {
            return Some(given.to_string());
        }
        let layout = data.table.layout();
        let mean =
            layout.columns.iter().find(|column| column.kind == ColumnKind::Number && column.role.is_none());
        let shows_mean = matches!(&self.value[..], [only] if layout.get(only) == mean);
        Some(layout.with_role(&LETTERS.role()).filter(|_| shows_mean)?.name.clone())
    }

    /// Says what the letters mean, if those of Tukey's test are drawn.
    fn lettering(&self, data: &Part) -> Result<Option<Lettering>> {
        let Some(letters) = self.letters_column(data) else { return Ok(None) };
        if data.table.column(&letters)?.role != Some(LETTERS.role()) {
            return Ok(None);
        }
        Ok(Some(data.table.layout().read_annotation()?.unwrap_or_default()))
    }

    /// Without a series, each row has a place of its own. Sorting goes by the first row of each name, and
    /// puts missing values last.
    fn places(&self, part: &Part, name_columns: &[String], series_columns: &[String]) -> Result<Places> {
        let mut rows_by_name: Vec<Vec<usize>> = (0..part.rows()).map(|row| vec![row]).collect();
        if !series_columns.is_empty() {
            rows_by_name = part.table.groups(name_columns)?.rows();
            if part.table.groups(&[name_columns, series_columns].concat())?.firsts.len() < part.rows() {
                let error = Error::new(
                    "several rows have the same name and series, and their bars would hide each other",
                );
                return Err(error
                    .help("average them with `table.group`, or add a column to `name` or `by`")
                    .at(at!("series")));
            }
        }
        let mut order: Vec<usize> = (0..rows_by_name.len()).collect();
        if let Some(first) = self.value.first().filter(|_| self.sort) {
            let values = part.numbers(first)?;
            order = order::descending(&Vec::from_iter(
                rows_by_name.iter().map(|rows| values[rows[0]].max(f64::MIN)),
            ));
        }
        let mut of_row = vec![0; part.rows()];
        for (position, &name) in order.iter().enumerate() {
            for &row in &rows_by_name[name] {
                of_row[row] = position;
            }
        }
        let first_rows = Vec::from_iter(order.iter().map(|&name| rows_by_name[name][0]));
        Ok(Places { names: row_names(part, &first_rows, name_columns)?, of_row })
    }

    /// The `group` holds the positions in `value` of the columns that share this axis.
    fn value_axis(&self, part: &Part, group: &[usize]) -> Result<Axis> {
        let names: Vec<String> = group.iter().map(|&i| part.printed(&self.value[i])).collect();
        let label = part.label_as(&names.join(", "), &self.value[group[0]])?;
        Ok(Axis::numbers(label).about(part.output().unwrap_or_default()).starting_at_zero())
    }

    /// Gives each name a bar in each slot, one under the other. A slot is a series and a position in `value`.
    fn add_bars(
        &self,
        panel: &mut Panel,
        part: &Part,
        places: &Places,
        slots: &[(&str, usize)],
        palette: &mut Palette,
    ) -> Result<()> {
        let thickness = GROUP_THICKNESS / slots.len() as f64;
        let series_columns = Vec::from_iter(self.series.as_ref().map(ToString::to_string));
        let series_of_row: Vec<String> =
            (0..part.rows()).map(|row| part.describe_row(row, &series_columns)).collect::<Result<_>>()?;
        let letters = self.letters_column(part).map(|name| part.table.texts(&name)).transpose()?;
        for (slot, &(series, i)) in slots.iter().enumerate() {
            // A single column is named by the axis, and needs no legend.
            let column = if self.value.len() > 1 { part.printed(&self.value[i]) } else { String::new() };
            let fill = palette.fill(&join_headings(series, &column));
            let values = part.numbers(&self.value[i])?;
            let errors = self.errors.of(part, i, &self.value[i])?;
            for row in (0..part.rows()).filter(|&row| series_of_row[row] == series) {
                let y = places.of_row[row] as f64 - GROUP_THICKNESS / 2.0 + (slot as f64 + 0.5) * thickness;
                let letters = letters.as_ref().and_then(|letters| letters[row].clone());
                ValueBar { value: values[row], error: errors[row], y, thickness, fill, letters }
                    .add_to(panel);
            }
        }
        Ok(())
    }
}

/// Gives the columns that tell stacked results apart, with the factors of an analysis of variance, or else
/// the first column of text.
fn usual_name_columns(data: &Part) -> Vec<String> {
    let layout = data.table.layout();
    let mut keys = data.key_columns(&[]);
    if layout.with_role(&LETTERS.role()).is_some() {
        let factors = layout.columns.iter().filter(|column| column.role == Some(ColumnRole::Label));
        keys.extend(Vec::from_iter(
            factors.map(|column| column.name.clone()).filter(|name| !keys.contains(name)),
        ));
    }
    if !keys.is_empty() {
        return keys;
    }
    let texts = layout.columns.into_iter().filter(|column| column.kind == ColumnKind::Text);
    texts.take(1).map(|column| column.name).collect()
}

fn row_names(part: &Part, rows: &[usize], name_columns: &[String]) -> Result<Vec<String>> {
    // Too many rows are refused by their axis, so no time is spent on naming them.
    if name_columns.is_empty() || rows.len() > bars::MOST_ROWS {
        return Ok(rows.iter().map(|row| format!("row {}", row + 1)).collect());
    }
    rows.iter().map(|&row| part.describe_row(row, name_columns)).collect()
}
