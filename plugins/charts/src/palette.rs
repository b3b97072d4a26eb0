//! A palette gives each series its colour, marker and dashes, alike in every panel, and names it in the
//! legend.

use pozzolan_sdk::indexmap::IndexSet;

use crate::drawing::Drawing;
use crate::figure::theme::SeriesStyle;
use crate::figure::{Fill, Legend, Swatch};

#[derive(Default)]
pub struct Palette {
    /// A series gets its style by its position among these.
    names: IndexSet<String>,
    legend: Legend,
}

impl Palette {
    /// Gives the style of a series that is drawn as a line.
    pub fn line(&mut self, name: &str) -> SeriesStyle {
        self.style(name, |style| Swatch::Line(style.stroke))
    }

    /// Gives the style of a series that is drawn as a line through markers.
    pub fn marked_line(&mut self, name: &str) -> SeriesStyle {
        self.style(name, |style| Swatch::MarkedLine(style.stroke, style.shape))
    }

    /// Gives the style of a series that is drawn as markers.
    pub fn marker(&mut self, name: &str) -> SeriesStyle {
        self.style(name, |style| Swatch::Marker(style.color, style.shape))
    }

    /// Gives the fill of a series that is drawn as bars.
    pub fn fill(&mut self, name: &str) -> Fill {
        self.style(name, |style| Swatch::Bar(style.fill)).fill
    }

    /// A series without a name gets no entry in the legend.
    fn style(&mut self, name: &str, swatch: fn(SeriesStyle) -> Swatch) -> SeriesStyle {
        let (index, _) = self.names.insert_full(name.into());
        let style = SeriesStyle::nth(index);
        if !name.is_empty() && self.can_tell_apart() {
            self.legend.add(name, swatch(style));
        }
        style
    }

    fn can_tell_apart(&self) -> bool {
        self.names.len() <= SeriesStyle::COUNT
    }

    /// Puts the series at the start of a drawing's legend. Where styles repeat, a footnote says so instead.
    pub fn name_series_in(mut self, drawing: &mut Drawing) {
        if self.can_tell_apart() {
            self.legend.append(&drawing.legend);
            drawing.legend = self.legend;
        } else {
            let count = self.names.len();
            drawing.footnotes.push(format!("There are {count} series, which is too many to name."));
        }
    }
}
