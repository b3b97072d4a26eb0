//! A coloring gives each row's point the colour of its value in one column, alike in all panels.
//!
//! Numbers get the colours of a bar, and texts get one colour and marker each, which the legend names.

use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::prelude::*;

use crate::figure::theme::{MISSING, SERIES, SeriesStyle};
use crate::figure::{Color, ColorBar, Legend, Mark, MarkerShape, Panel, Ramp, Span, Swatch, Xy, drawable};
use crate::part::Part;

#[derive(Default)]
pub struct Coloring {
    /// Without a column, all points are alike.
    column: Option<String>,
    /// There is a bar where the column holds numbers.
    pub bar: Option<ColorBar>,
    /// Where it holds none, these are its different texts.
    texts: IndexSet<String>,
    pub legend: Legend,
}

impl Coloring {
    /// Colours by a column of `data`, whose name and unit label the bar.
    pub fn by(data: &Part, column: &str) -> Result<Self> {
        Self::labelled(data, column, &|| data.label(column))
    }

    /// Colours by a column of `data`. The `label` is asked for only if there is a bar.
    pub fn labelled(data: &Part, column: &str, label: &dyn Fn() -> Result<String>) -> Result<Self> {
        if matches!(data.table.column(column)?.kind, ColumnKind::Number | ColumnKind::Empty) {
            Self::by_numbers(data, column, label()?)
        } else {
            Self::by_texts(data, column)
        }
    }

    fn by_numbers(data: &Part, column: &str, label: String) -> Result<Self> {
        let values = data.numbers(column)?;
        let mut legend = Legend::default();
        if !values.iter().all(|&value| drawable(value)) {
            legend.add(&format!("no {}", data.printed(column)), Swatch::circle(MISSING));
        }
        let bar = ColorBar::numbers(label, Span::of(values), Ramp::Rising);
        Ok(Self { column: Some(column.into()), bar: Some(bar), texts: IndexSet::new(), legend })
    }

    fn by_texts(data: &Part, column: &str) -> Result<Self> {
        let texts: IndexSet<String> = data.printed_cells(column)?.into_iter().collect();
        if texts.len() > SERIES.len() {
            let error = Error::new(format!(
                "`{column}` has {} different values, and only {} colours can be told apart",
                texts.len(),
                SERIES.len()
            ));
            let help = "colour by a column of numbers, or one with fewer values";
            return Err(error.help(help).at(at!("color")));
        }
        let mut legend = Legend::default();
        for (index, text) in texts.iter().enumerate() {
            let SeriesStyle { color, shape, .. } = SeriesStyle::nth(index);
            legend.add(&format!("{}: {text}", data.printed(column)), Swatch::Marker(color, shape));
        }
        Ok(Self { column: Some(column.into()), bar: None, texts, legend })
    }

    /// Gives a colour for each row of a part.
    pub fn colors(&self, part: &Part) -> Result<Vec<Color>> {
        let Some(column) = &self.column else { return Ok(vec![SERIES[0]; part.rows()]) };
        match &self.bar {
            Some(bar) => Ok(part.numbers(column)?.into_iter().map(|value| bar.color(value)).collect()),
            None => Ok(part.printed_cells(column)?.iter().map(|text| self.color_of_text(text)).collect()),
        }
    }

    fn color_of_text(&self, text: &str) -> Color {
        self.texts.get_index_of(text).map_or(MISSING, |i| SERIES[i])
    }

    /// Adds a marker for each row of a part, at that row's place.
    pub fn add_dots(&self, panel: &mut Panel, part: &Part, places: &[Xy]) -> Result<()> {
        let points: Vec<(Xy, Color)> = places.iter().copied().zip(self.colors(part)?).collect();
        if self.texts.is_empty() {
            panel.add(Mark::Points(points, MarkerShape::Circle));
            return Ok(());
        }
        for style in (0..self.texts.len()).map(SeriesStyle::nth) {
            let own = points.iter().filter(|(_, color)| *color == style.color);
            panel.add(Mark::Points(own.copied().collect(), style.shape));
        }
        Ok(())
    }
}
