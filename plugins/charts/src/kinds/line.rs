//! `chart.line` joins a table's rows by lines.
//!
//! It knows the columns of two kinds of history, and so draws those without settings. That of a fit has
//! `metric`, `step` and `value`. That of a search has `generation`, and marks the column that shows its
//! progress.

use std::collections::HashSet;

use pozzolan_contracts::agreed_columns::SEARCH_PROGRESS;
use pozzolan_sdk::{Column, ColumnRole, Unit, names, statistics};

use crate::axes::AxisSettings;
use crate::error_bars::{self, ErrorBars};
use crate::figure::BandSection;
use crate::palette::Palette;
use crate::part::join_headings;
use crate::prelude::*;

// A column is taken to tell curves apart only if they have on average at least so many rows, and if at most
// of its changes `x` falls back to less than this share of its distance from the start. Both were chosen by
// trial: looser values take more columns of measurements for labels.
const FEWEST_ROWS_PER_CURVE: usize = 3;
const RESTART_SHARE: f64 = 0.5;
const BAND_OPACITY: f64 = 0.2;

/// Joins rows by lines, in the table's order: load curves, training curves, a search's convergence.
///
/// The `history` of `model.fit`, with a network's training or a forest's out-of-bag error, and that of
/// `design.search` need no settings. Columns of one unit share a panel. A line has a gap where a value is
/// missing. A column with a lower and an upper end, as from `curve.mean` or `model.predict`, gets a band.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Line {
    /// The column on the horizontal axis. Dates are drawn as the days since the earliest.
    x: Option<ColumnName>,
    /// The column on the vertical axis, or several.
    y: Option<OneOrMany<ColumnName>>,
    /// The columns whose values each get a line. The default is `metric`, or else `specimen`, those that
    /// tell stacked results apart, and one at whose changes `x` starts again.
    series: Option<OneOrMany<ColumnName>>,
    #[serde(flatten)]
    axes: AxisSettings,
    #[serde(flatten)]
    errors: ErrorBars,
    /// Whether each row gets a marker.
    #[serde(default)]
    markers: bool,
}

/// These are the columns on the two axes.
struct DrawnColumns<'a> {
    x: &'a str,
    y: Vec<&'a str>,
}

impl Chart for Line {
    const NAME: &str = "chart.line";
    const INPUTS: &[Port] = &[Port::table(
        "data",
        "A history, or any table if `x` and `y` are set. A column `unit` may give each row's unit of \
         `value`.",
    )];
    const UNIT_COLUMNS: &[UnitColumn] = &[UnitColumn { name: "unit", serves: &["value"] }];
    const EXAMPLE: &str = "uses: chart.line\nin: { data: strength.history }\nwith: { x_label: trees }";
    const EXAMPLE_RESULT: &str = "caption\nRMSE against step.";

    fn check(&self, check: &mut Check) {
        if !self.x.as_ref().is_some_and(|x| holds_dates(&check.layout, x)) {
            check.require_numbers("x", self.x.as_slice());
        }
        check.require_numbers("y", self.y.as_deref().unwrap_or_default());
        check.require_numbers("error", &self.errors.error);
        check.require_columns("series", self.series.as_deref().unwrap_or_default());
        check.require_ok(self.drawn_columns(&check.layout).map(drop));
    }

    fn draw(&self, all_rows: &Part, _: &Task) -> Result<Drawing> {
        let layout = all_rows.table.layout();
        let DrawnColumns { x, y } = self.drawn_columns(&layout)?;
        if is_history_of_fit(all_rows) && all_rows.rows() == 0 {
            bail!("there is nothing to draw: the learner keeps no history");
        }
        let mut all_rows = all_rows.clone();
        let mut x = x.to_string();
        if holds_dates(&layout, &x) {
            (all_rows.table, x) = with_elapsed_days(all_rows.table, &x)?;
        }
        let (all_rows, x) = (&all_rows, x.as_str());
        let data = all_rows.complete_rows(&[x])?;
        let series_columns = data.series_columns(self.series.as_deref(), usual_series_columns(&data, x)?);
        warn_of_lost_series(all_rows, &data, &series_columns, x)?;

        let mut panels = Vec::new();
        let mut palette = Palette::default();
        let mut quantities = Vec::new();
        for part in data.panels(&["target", "output"], &series_columns)? {
            let all_series = part.split(&series_columns)?;
            for group in part.group_by_unit(&y)? {
                let columns = DrawnColumns { x, y: group.iter().map(|&i| y[i]).collect() };
                let quantity = name_of_quantity(&part, &columns.y)?;
                let mut panel = self.empty_panel(&part, &columns, &quantity)?;
                for series in &all_series {
                    self.add_lines(&mut panel, series, &columns, &mut palette)?;
                }
                panels.push(panel);
                if !quantities.contains(&quantity) {
                    quantities.push(quantity);
                }
            }
        }

        let caption = format!("{} against {}.", names::joined(quantities), data.printed(x));
        let mut drawn: Vec<&str> = series_columns.iter().map(String::as_str).collect();
        drawn.push(x);
        let bands: Vec<String> = y.iter().filter_map(|name| band_of(&layout, name)).flatten().collect();
        let ends: Vec<&str> = bands.iter().map(String::as_str).filter(|end| !y.contains(end)).collect();
        drawn.extend(y.into_iter().chain(ends).chain(self.errors.error.iter().map(ColumnName::as_ref)));
        let mut drawing = Drawing::new(&caption, panels, data.plotted(&drawn)?);
        for [lower, upper] in bands.as_chunks().0 {
            let meaning = format!("{} to {}", data.printed(lower), data.printed(upper));
            let meaning = self.errors.label().filter(|_| self.errors.error.is_empty()).unwrap_or(meaning);
            drawing.legend.add(&meaning, Swatch::Patch { color: INK, opacity: BAND_OPACITY });
        }
        self.errors.describe_in(&mut drawing, &data)?;
        palette.name_series_in(&mut drawing);
        Ok(drawing)
    }
}

impl Line {
    /// Gives the user's columns, with those of a history in place of any that are not set.
    fn drawn_columns<'a>(&'a self, layout: &'a Layout) -> Result<DrawnColumns<'a>> {
        let history = history_columns(layout);
        let x = self.x.as_deref().or(history.as_ref().map(|history| history.x));
        let y = match &self.y {
            Some(names) => Some(names.iter().map(AsRef::as_ref).collect()),
            None => history.map(|history| history.y),
        };
        match (x, y) {
            (Some(x), Some(y)) => Ok(DrawnColumns { x, y }),
            _ => Err(Error::new("the table is no history of a fit or a search").help("set `x` and `y`")),
        }
    }

    /// Makes a panel whose axes suit all values of these columns.
    fn empty_panel(&self, part: &Part, columns: &DrawnColumns, quantity: &str) -> Result<Panel> {
        let mut places = Vec::new();
        for y in &columns.y {
            places.extend(part.pairs(columns.x, y)?);
        }
        let x_axis = self.axes.horizontal(&part.label(columns.x)?, &places)?;
        let y_axis = self.axes.vertical(&part.label_as(quantity, columns.y[0])?, &places)?;
        Ok(Panel::new(&part.heading, x_axis, y_axis.about(part.output().unwrap_or_default())))
    }

    /// Draws a line for each column of one series.
    fn add_lines(
        &self,
        panel: &mut Panel,
        series: &Part,
        columns: &DrawnColumns,
        palette: &mut Palette,
    ) -> Result<()> {
        for y in &columns.y {
            // A single column is named by the axis.
            let column_name = if columns.y.len() > 1 { series.printed(y) } else { String::new() };
            let name = join_headings(&series.heading, &column_name);
            let style = if self.markers { palette.marked_line(&name) } else { palette.line(&name) };
            let places = series.pairs(columns.x, y)?;
            if let Some([lower, upper]) = band_of(&series.table.layout(), y) {
                let ends = series.numbers(&lower)?.into_iter().zip(series.numbers(&upper)?);
                let sections =
                    places.iter().zip(ends).map(|(&(x, _), (lower, upper))| BandSection { x, lower, upper });
                let known: Vec<BandSection> =
                    sections.filter(|section| (section.lower + section.upper).is_finite()).collect();
                panel.add(Mark::band(&known, style.color, BAND_OPACITY));
            }
            let position = self.y.iter().flat_map(|names| names.iter()).position(|name| name.as_ref() == *y);
            for (&(x, value), error) in places.iter().zip(self.errors.of(series, position.unwrap_or(0), y)?) {
                // A logarithmic axis has no place for an end at zero or below.
                if drawable(value + error) && (value > error || !self.axes.log_y) {
                    let stroke = Stroke { color: style.color, ..error_bars::STROKE };
                    panel.add(Mark::ErrorBar([(x, value - error), (x, value + error)], stroke));
                }
            }
            panel.add(Mark::Line(places.clone(), style.stroke));
            if self.markers {
                panel.add(Mark::series_markers(&places, style));
            }
        }
        Ok(())
    }
}

/// Returns the columns with the lower and the upper end of a column's band, if it has both.
fn band_of(layout: &Layout, name: &str) -> Option<[String; 2]> {
    let of = layout.get(name)?.name.clone();
    let lower = layout.with_role(&ColumnRole::Lower { of: of.clone() })?;
    Some([lower.name.clone(), layout.with_role(&ColumnRole::Upper { of })?.name.clone()])
}

fn holds_dates(layout: &Layout, name: &str) -> bool {
    layout.get(name).is_some_and(|column| column.kind == ColumnKind::Date)
}

/// Adds the days since the earliest of some dates, and returns that column's name too.
fn with_elapsed_days(table: Table, dates: &str) -> Result<(Table, String)> {
    let days = table.days(dates)?;
    let [start, _] = statistics::ends(days.iter().copied());
    let earliest = table.texts(dates)?.into_iter().flatten().min().unwrap_or_default();
    let name = format!("time since {}", earliest.replace('T', " "));
    let elapsed = Vec::from_iter(days.into_iter().map(|day| day - start));
    Ok((table.with(Column::number(&name, Unit::parse("d")), elapsed), name))
}

/// Gives the columns to draw if the table is the history of a fit or of a search.
fn history_columns(layout: &Layout) -> Option<DrawnColumns<'_>> {
    if layout.get("step").is_some() && layout.get("value").is_some() {
        return Some(DrawnColumns { x: "step", y: vec!["value"] });
    }
    layout.get("generation")?;
    Some(DrawnColumns { x: "generation", y: vec![&SEARCH_PROGRESS.find(layout)?.name] })
}

fn is_history_of_fit(data: &Part) -> bool {
    data.has("metric")
}

/// Names what the vertical axis shows. In a history, `value` would say nothing, so it is named by the last
/// word of the metrics if they share it, as `training RMSE` and `validation RMSE` do.
fn name_of_quantity(part: &Part, y_columns: &[&str]) -> Result<String> {
    if is_history_of_fit(part) && y_columns == ["value"] {
        let metrics = part.printed_cells("metric")?;
        let mut last_words = metrics.iter().map(|metric| metric.rsplit(' ').next().unwrap_or_default());
        if let Some(first) = last_words.next()
            && last_words.all(|word| word == first)
        {
            return Ok(first.into());
        }
    }
    let names: Vec<String> = y_columns.iter().map(|name| part.printed(name)).collect();
    Ok(names.join(", "))
}

fn usual_series_columns(data: &Part, x: &str) -> Result<Vec<String>> {
    if is_history_of_fit(data) {
        return Ok(vec!["metric".into()]);
    }
    let keys = data.key_columns(&["specimen"]);
    if !keys.is_empty() {
        return Ok(keys);
    }
    let positions = data.numbers(x)?;
    for name in data.table.layout().names() {
        if name != x && tells_curves_apart(&data.table.texts(name).unwrap_or_default(), &positions) {
            return Ok(vec![name.into()]);
        }
    }
    Ok(Vec::new())
}

/// Tells whether a column labels curves that were laid end to end, as one from the files' names does. Each of
/// its values must then have one run of rows, and `x` must start again where most of those runs begin.
fn tells_curves_apart(cells: &[Option<String>], x: &[f64]) -> bool {
    let changes: Vec<usize> = (1..cells.len()).filter(|&row| cells[row] != cells[row - 1]).collect();
    let labels = cells.iter().collect::<HashSet<_>>().len();
    let has_one_run_each = labels == changes.len() + 1;
    if !has_one_run_each || !(2..=cells.len() / FEWEST_ROWS_PER_CURVE).contains(&labels) {
        return false;
    }
    let from_start = |row: usize| (x[row] - x[0]).abs();
    let restarts = changes.iter().filter(|&&row| from_start(row) < RESTART_SHARE * from_start(row - 1));
    2 * restarts.count() > changes.len()
}

/// Warns of each series that has lost all its rows for lack of an `x`, since the figure cannot show that.
fn warn_of_lost_series(all_rows: &Part, kept_rows: &Part, series_columns: &[String], x: &str) -> Result<()> {
    let kept: Vec<String> =
        kept_rows.split(series_columns)?.into_iter().map(|series| series.heading).collect();
    for series in all_rows.split(series_columns)? {
        if !kept.contains(&series.heading) {
            all_rows.host.warn(format!("{} has no line, as none of its rows has a `{x}`", series.heading));
        }
    }
    Ok(())
}
