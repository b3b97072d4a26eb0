//! `chart.line`: curves through a table's rows.

use crate::chart::prelude::*;

/// Joins rows by lines, in the table's order: load curves, training curves, a search's convergence.
///
/// The `history` of `model.fit`, with a network's training or a forest's out-of-bag error, and that of
/// `design.search` need no settings. Columns of one unit share a panel. A line has a gap where a value is missing.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Line {
    /// The column on the horizontal axis.
    x: Option<ColumnName>,
    /// The column on the vertical axis, or several.
    y: Option<OneOrMany<ColumnName>>,
    /// The columns whose values each get a line. The default is `metric`, or else `specimen`, those that
    /// tell stacked results apart, and one at whose changes `x` starts again.
    series: Option<OneOrMany<ColumnName>>,
    #[serde(flatten)]
    scales: Scales,
    /// Whether each row gets a marker.
    #[serde(default)]
    markers: bool,
}

// A doc comment here would become part of each chart's reference page.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scales {
    /// Whether the horizontal axis is logarithmic.
    log_x: bool,
    /// Whether the vertical one is.
    log_y: bool,
}

impl Scales {
    /// An empty panel for these points, which must suit its axes.
    pub fn panel(&self, heading: &str, labels: [String; 2], points: &[Xy]) -> Result<Panel> {
        let axis =
            |label: &str, values: &mut dyn Iterator<Item = f64>, is_logarithmic: bool, setting: &str| {
                let values: Vec<f64> = values.filter(|&value| drawable(value)).collect();
                match is_logarithmic {
                    true if values.iter().any(|value| *value <= 0.0) => {
                        Err(Error::new(format!("{label} is not always above zero, so it has no logarithm"))
                            .at(at!(setting)))
                    }
                    true => Ok(Axis::logarithmic(label)),
                    false
                        if values.iter().all(|value| value.fract() == 0.0)
                            && values.iter().any(|value| *value != values[0]) =>
                    {
                        Ok(Axis::counts(label))
                    }
                    false => Ok(Axis::numbers(label)),
                }
            };
        let x = axis(&labels[0], &mut points.iter().map(|at| at.0), self.log_x, "log_x")?;
        Ok(Panel::new(heading, x, axis(&labels[1], &mut points.iter().map(|at| at.1), self.log_y, "log_y")?))
    }
}

impl Line {
    fn columns(&self, layout: &Layout) -> Result<(String, Vec<String>)> {
        let best: Vec<&str> = layout.names().filter(|name| name.starts_with("best_")).collect();
        let usual =
            [("step", "value"), ("generation", if let [only] = best[..] { only } else { "hypervolume" })];
        let usual = usual.into_iter().find(|(x, y)| layout.get(x).is_some() && layout.get(y).is_some());
        let x = self.x.as_deref().or(usual.map(|usual| usual.0)).map(String::from);
        let y = self
            .y
            .as_ref()
            .map(|y| y.iter().map(ToString::to_string).collect())
            .or(usual.map(|usual| vec![usual.1.to_string()]));
        x.zip(y)
            .ok_or_else(|| Error::new("the table is no history of a fit or a search").help("set `x` and `y`"))
    }
}

/// The first column that tells curves apart which were laid end to end, such as one taken from the files' names.
fn restarter(data: &Part, x: &str) -> Result<Option<String>> {
    let (layout, places) = (data.table.layout(), data.numbers(x)?);
    let from_start = |row: usize| (places[row] - places[0]).abs();
    let tells_apart = |name: &&str| {
        let cells = data.table.texts(name).unwrap_or_default();
        let changes: Vec<usize> = (1..cells.len()).filter(|&row| cells[row] != cells[row - 1]).collect();
        let labels = cells.iter().collect::<std::collections::HashSet<_>>().len();
        (2..=cells.len() / 3).contains(&labels)
            && labels == changes.len() + 1
            && 2 * changes.iter().filter(|&&row| from_start(row) < 0.5 * from_start(row - 1)).count()
                > changes.len()
    };
    Ok(layout.names().filter(|name| *name != x).find(tells_apart).map(String::from))
}

impl Chart for Line {
    const NAME: &str = "chart.line";
    const INPUTS: &[Port] = &[Port::table("data", "A history, or any table if `x` and `y` are set.")];
    const EXAMPLE: &str = "uses: chart.line\nin: { data: strength.history }\nwith: { x_label: trees }";

    fn check(&self, check: &mut Check) {
        check.numbers("x", &self.x);
        check.numbers("y", self.y.iter().flat_map(|names| names.iter()));
        check.columns("series", self.series.iter().flat_map(|names| names.iter()));
        check.holds(self.columns(&check.layout));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let ((x, ys), is_history) = (self.columns(&data.table.layout())?, data.has("metric"));
        if is_history && data.table.rows() == 0 {
            bail!("there is nothing to draw: the learner keeps no history");
        }
        let (whole, data) = (data, data.known(&[&x])?);
        let mut usual = if is_history { vec!["metric".into()] } else { data.and_choices(&["specimen"]) };
        if usual.is_empty() {
            usual.extend(restarter(&data, &x)?);
        }
        let series = data.series_columns(self.series.as_ref(), usual);
        let drawn: Vec<String> = data.split(&series)?.into_iter().map(|own| own.heading).collect();
        for lost in whole.split(&series)?.iter().filter(|own| !drawn.contains(&own.heading)) {
            data.host.warn(format!("{} has no line, as none of its rows has a `{x}`", lost.heading));
        }
        let (mut panels, mut palette, mut caption) = (Vec::new(), Palette::default(), Vec::new());
        for part in data.panels(&["target", "output"], &series)? {
            let (groups, mut by_unit) = (part.split(&series)?, IndexMap::<_, Vec<&str>>::new());
            for y in &ys {
                by_unit.entry(part.unit(y)?).or_default().push(y);
            }
            for names in by_unit.into_values() {
                let what = match is_history && names == ["value"] {
                    true if part.names("metric")?.iter().all(|metric| metric.ends_with("RMSE")) => {
                        "RMSE".into()
                    }
                    _ => names.iter().map(|name| part.name(name)).collect::<Vec<_>>().join(", "),
                };
                let all = names.iter().map(|y| part.pairs(&x, y)).collect::<Result<Vec<_>>>()?.concat();
                let mut panel = self.scales.panel(
                    &part.heading,
                    [part.label(&x)?, part.label_as(&what, names[0])?],
                    &all,
                )?;
                for (own, y) in groups.iter().flat_map(|own| names.iter().map(move |y| (own, y))) {
                    let words =
                        [own.heading.clone(), if names.len() > 1 { part.name(y) } else { String::new() }];
                    let style = palette.line(
                        &words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(", "),
                    );
                    panel.add(Mark::Line(own.pairs(&x, y)?, style.stroke));
                    if self.markers {
                        panel.add(Mark::Points(
                            own.pairs(&x, y)?.into_iter().map(|at| (at, style.color)).collect(),
                            style.shape,
                        ));
                    }
                }
                panels.push(panel);
                caption.extend(Some(what).filter(|what| !caption.contains(what)));
            }
        }
        let caption = format!("{} against {}.", pozzolan_sdk::names::joined(caption), data.name(&x));
        Ok(palette.key(Drawing::new(caption, panels, data.plotted(series.iter().chain([&x]).chain(&ys))?)))
    }
}
