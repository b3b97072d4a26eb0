//! Giving series their looks, and points their colours.

use crate::figure::Color;
use pozzolan_sdk::indexmap::IndexSet;

use crate::chart::prelude::*;

/// Gives each name the same look in every panel.
#[derive(Default)]
pub struct Palette {
    names: IndexSet<String>,
    legend: Legend,
}

impl Palette {
    pub fn style(&mut self, name: &str, swatch: fn(Style) -> Swatch) -> Style {
        let style = Style::of(self.names.insert_full(name.into()).0);
        if !name.is_empty() && self.names.len() <= Style::COUNT {
            self.legend.add(name, swatch(style));
        }
        style
    }

    pub fn line(&mut self, name: &str) -> Style {
        self.style(name, |style| Swatch::Line(style.stroke))
    }

    pub fn marker(&mut self, name: &str) -> Style {
        self.style(name, |style| Swatch::Marker(style.color, style.shape))
    }

    /// Puts its entries before those of the drawing's own legend.
    pub fn key(self, mut drawing: Drawing) -> Drawing {
        match self.names.len() {
            ..=Style::COUNT => drawing.legend = self.legend.followed_by(drawing.legend),
            all => drawing.footnotes.push(format!("There are {all} series, which is too many to name.")),
        }
        drawing
    }
}

/// Colours by one column, alike in all panels.
pub struct Paint {
    column: Option<String>,
    pub bar: Option<ColorBar>,
    /// The different texts, where the column holds no numbers.
    names: IndexSet<String>,
    pub legend: Legend,
}

impl Paint {
    /// `label` is for the key. With no column, all points are alike.
    pub fn by(data: &Part, column: Option<&str>, label: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let mut paint = Self {
            column: column.map(String::from),
            bar: None,
            names: IndexSet::new(),
            legend: Legend::default(),
        };
        let Some(name) = column else { return Ok(paint) };
        if matches!(data.table.column(name)?.kind, ColumnKind::Number | ColumnKind::Empty) {
            let values = data.numbers(name)?;
            if !values.iter().all(|&value| drawable(value)) {
                paint.legend.add(format!("no {}", data.name(name)), Swatch::Marker(MISSING, Shape::Circle));
            }
            paint.bar = Some(ColorBar::numbers(label(name)?, Span::of(values), Ramp::Rising));
            return Ok(paint);
        }
        paint.names = data.names(name)?.into_iter().collect();
        if paint.names.len() > SERIES.len() {
            let (count, most) = (paint.names.len(), SERIES.len());
            let error = Error::new(format!(
                "`{name}` has {count} different values, and only {most} colours can be told apart"
            ));
            return Err(error
                .help("colour by a column of numbers, or one with fewer values")
                .at(at!("color")));
        }
        for (value, color) in paint.names.iter().zip(SERIES) {
            paint.legend.add(format!("{}: {value}", data.name(name)), Swatch::Marker(color, Shape::Circle));
        }
        Ok(paint)
    }

    /// One for each row.
    pub fn colors(&self, part: &Part) -> Result<Vec<Color>> {
        Ok(match (&self.column, &self.bar) {
            (None, _) => vec![SERIES[0]; part.table.rows()],
            (Some(name), Some(bar)) => {
                part.numbers(name)?.into_iter().map(|value| bar.color(value)).collect()
            }
            (Some(name), None) => part
                .names(name)?
                .iter()
                .map(|own| self.names.get_index_of(own).map_or(MISSING, |i| SERIES[i]))
                .collect(),
        })
    }

    pub fn dots(&self, part: &Part, places: Vec<Xy>) -> Result<Mark> {
        Ok(Mark::Points(places.into_iter().zip(self.colors(part)?).collect(), Shape::Circle))
    }
}
