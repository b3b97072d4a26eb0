//! `chart.correlation`: a correlation matrix as a heat map.

use crate::chart::prelude::*;
use crate::forms;

/// Draws a correlation matrix as a heat map, from blue at −1 to red at 1.
///
/// The numbers are printed where they fit. A grey cell has no correlation, as one of its columns does not vary.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Correlation {}

/// The column that names the rows.
fn key(layout: &Layout) -> Result<String> {
    let key = layout
        .columns
        .iter()
        .rfind(|column| column.kind == ColumnKind::Text && column.name.starts_with("column"));
    let missing = || {
        Error::new(format!("{} is no correlation matrix", layout.called()))
            .help("pass it through `table.correlate`")
    };
    key.map(|column| column.name.clone()).ok_or_else(missing)
}

impl Chart for Correlation {
    const NAME: &str = "chart.correlation";
    const INPUTS: &[Port] = &[Port::table("data", "The matrix of `table.correlate`.")];
    const EXAMPLE: &str = "uses: chart.correlation\nin: { data: table_correlate }";

    fn check(&self, check: &mut Check) {
        check.holds(key(&check.layout));
    }

    fn draw(&self, data: &Part, _: &Task) -> Result<Drawing> {
        let (key, parts) = (key(&data.table.layout())?, data.known(&[])?.panels(&[], &[])?);
        let panel = |part: &Part| {
            let columns =
                part.table.texts(&key)?.into_iter().map(|name| part.numbers(&name.unwrap_or_default()));
            let bar = ColorBar::numbers("correlation", Span::of([-1.0, 1.0]), Ramp::Diverging);
            forms::heat_map(&part.heading, part.names(&key)?, columns.collect::<Result<_>>()?, bar, |r| {
                number::fixed(r, 2)
            })
        };
        let drawing = Drawing::new(
            "Correlation of each pair of columns.",
            parts.iter().map(panel).collect::<Result<_>>()?,
            data.table.clone(),
        );
        Ok(forms::in_squares(drawing, parts.iter().map(|part| part.table.rows()).max().unwrap_or(0)))
    }
}
