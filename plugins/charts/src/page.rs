//! These are the settings that all charts share. They turn a chart's drawing into a figure of a certain size.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::drawing::Drawing;
use crate::figure::theme::POINTS_PER_MM;
use crate::figure::{Figure, script};

/// More panels than this would not be legible on a page.
pub const MOST_PANELS: usize = 48;

// A doc comment here would become part of every chart's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Page {
    /// The columns whose values each get a panel. The default is those that tell results apart, such as
    /// `target`.
    pub by: Option<OneOrMany<ColumnName>>,
    /// A title above the figure. By default there is none, as in a paper.
    title: Option<String>,
    /// The label of the horizontal axis, in place of the name and unit of what it shows.
    x_label: Option<String>,
    /// The same for the vertical axis.
    y_label: Option<String>,
    /// What to print in place of some names, as in `{ water_binder: w/b, strength: "f_{c}" }`. Here and in
    /// the three settings above, `_{…}` is a subscript and `^{…}` a superscript.
    #[serde(default)]
    labels: IndexMap<String, String>,
    /// Whether the panels that show one quantity have the same range on its axis.
    #[serde(default = "pozzolan_sdk::setting::yes")]
    share_axes: bool,
    /// Whether several panels are lettered (a), (b) and so on.
    #[serde(default = "pozzolan_sdk::setting::yes")]
    lettered: bool,
    /// The width, in millimetres unless it has a unit: by default 90, 140 or 180, as the panels need.
    /// Text keeps its size.
    #[schemars(range(min = 40, max = 1000), extend("unit" = "mm"))]
    width: Option<f64>,
    /// The height, likewise. By default it follows from the width and the contents.
    #[schemars(range(min = 30, max = 2000), extend("unit" = "mm"))]
    height: Option<f64>,
    /// The resolution of the PNG, in dots per inch.
    #[serde(default = "print_resolution")]
    #[schemars(range(min = 30, max = 1200))]
    pub dpi: u32,
}

pub fn print_resolution() -> u32 {
    300
}

impl Page {
    /// Gives the user's label for a name, or else the name itself.
    pub fn printed(&self, name: &str) -> String {
        self.labels.get(name).map_or_else(|| name.into(), |label| script::from_label(label))
    }

    pub fn svg(&self, drawing: Drawing, host: Host) -> Result<String> {
        check_panel_count(drawing.panels.len())?;
        let figure = self.figure(drawing);
        for footnote in figure.all_footnotes() {
            host.note(script::plain(&footnote));
        }
        figure.svg().map_err(|too_small| self.with_remedy(too_small.into()))
    }

    fn figure(&self, mut drawing: Drawing) -> Figure {
        for panel in &mut drawing.panels {
            for (axis, label) in [(&mut panel.x, &self.x_label), (&mut panel.y, &self.y_label)] {
                if let Some(label) = label {
                    axis.relabel(script::from_label(label));
                }
            }
        }
        Figure {
            title: script::from_label(self.title.as_deref().unwrap_or_default()),
            description: drawing.caption,
            width: self.width.unwrap_or(drawing.width) * POINTS_PER_MM,
            height: self.height.map(|height| height * POINTS_PER_MM),
            columns: drawing.columns,
            comfortable_width: drawing.comfortable_width,
            proportion: drawing.proportion,
            panels: drawing.panels,
            shares_axes: self.share_axes,
            has_letters: self.lettered,
            legend: drawing.legend,
            footnotes: drawing.footnotes,
        }
    }

    /// Points a figure that is too small at the setting which makes it larger.
    fn with_remedy(&self, error: Error) -> Error {
        if self.height.is_some() {
            error.help("raise `width` or `height`, or leave `height` out").at(at!("height"))
        } else {
            error.help("raise `width`").at(at!("width"))
        }
    }
}

/// Refuses a figure that has no panels, or too many.
pub fn check_panel_count(count: usize) -> Result<()> {
    if count == 0 {
        bail!("there is nothing to draw");
    }
    if count > MOST_PANELS {
        let panels = names::count(count, "panel");
        let error = Error::new(format!("the figure would have {panels}, and at most {MOST_PANELS} fit"));
        return Err(error.help("choose fewer columns or features, or change `by`"));
    }
    Ok(())
}
