//! The settings that all charts share, and how they turn a drawing into a page.

use crate::figure::Figure;
use crate::figure::theme::MM;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

use crate::chart::Drawing;

/// The widths in millimetres of a journal's column, of one and a half, and of two.
pub const NARROW: f64 = 90.0;
pub const MEDIUM: f64 = 140.0;
pub const WIDE: f64 = 180.0;
/// More would not be legible on a page.
pub const MOST_PANELS: usize = 48;

// A doc comment here would become part of every chart's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Page {
    /// The columns whose values each get a panel. The default is those that tell results apart, such as `target`.
    pub by: Option<OneOrMany<ColumnName>>,
    /// A title above the figure. By default there is none, as in a paper.
    title: Option<String>,
    /// The label of the horizontal axis, in place of the name and unit of what it shows.
    x_label: Option<String>,
    /// The same for the vertical axis.
    y_label: Option<String>,
    /// What to print in place of some names, as in `{ water_binder: w/b }`.
    #[serde(default)]
    labels: IndexMap<String, String>,
    /// The width, in millimetres unless it has a unit: by default 90, 140 or 180, as the panels need.
    /// Text keeps its size.
    #[schemars(range(min = WIDTHS[0], max = WIDTHS[1]))]
    width: Option<Quantity>,
    /// The height, likewise. By default it follows from the width and the contents.
    #[schemars(range(min = HEIGHTS[0], max = HEIGHTS[1]))]
    height: Option<Quantity>,
    /// The resolution of the PNG, in dots per inch.
    #[serde(default = "print_resolution")]
    #[schemars(range(min = 30, max = 1200))]
    pub dpi: u32,
}

/// The least and the greatest size of a figure, in millimetres.
const WIDTHS: [u16; 2] = [40, 1000];
const HEIGHTS: [u16; 2] = [30, 2000];

fn millimetres(name: &str, setting: Option<&Quantity>, [least, most]: [u16; 2]) -> Result<Option<f64>> {
    let Some(setting) = setting else { return Ok(None) };
    let size = setting.in_unit(&Unit::named("mm")).map_err(|error| error.at(at!(name)))?;
    if !(f64::from(least)..=f64::from(most)).contains(&size) {
        return Err(Error::new(format!("`{name}` must be from {least} to {most} mm")).at(at!(name)));
    }
    Ok(Some(size))
}

fn print_resolution() -> u32 {
    300
}

impl Page {
    /// The width and the height in millimetres, where they are set.
    pub fn size(&self) -> Result<[Option<f64>; 2]> {
        let width = millimetres("width", self.width.as_ref(), WIDTHS)?;
        let height = millimetres("height", self.height.as_ref(), HEIGHTS)?;
        Ok([width, height])
    }

    /// A name as it is printed.
    pub fn name(&self, name: &str) -> String {
        self.labels.get(name).map_or(name, String::as_str).into()
    }

    pub fn svg(&self, drawing: Drawing, host: Host) -> Result<String> {
        let Drawing { caption, mut panels, legend, width, columns, proportion, footnotes, .. } = drawing;
        if panels.is_empty() {
            bail!("there is nothing to draw");
        }
        if panels.len() > MOST_PANELS {
            let message = format!(
                "the figure would have {}, and at most {MOST_PANELS} fit",
                names::count(panels.len(), "panel")
            );
            return Err(Error::new(message).help("choose fewer columns or features, or change `by`"));
        }
        for panel in &mut panels {
            for (axis, label) in [(&mut panel.x, &self.x_label), (&mut panel.y, &self.y_label)] {
                label.iter().for_each(|label| axis.label.clone_from(label));
            }
        }
        let [given_width, height] = self.size()?;
        let figure = Figure {
            title: self.title.clone().unwrap_or_default(),
            description: caption,
            width: given_width.unwrap_or(width) * MM,
            height: height.map(|height| height * MM),
            columns,
            proportion,
            panels,
            legend,
            footnotes,
        };
        figure.remarks().into_iter().for_each(|remark| host.note(remark));
        figure.svg().map_err(|error| match height {
            Some(_) => {
                Error::from(error).help("raise `width` or `height`, or leave `height` out").at(at!("height"))
            }
            None => Error::from(error).help("raise `width`").at(at!("width")),
        })
    }
}
