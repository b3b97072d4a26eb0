//! What all charts share: the settings of the page, and the table that carries the picture.

use pozzolan_figure::theme::MM;
use pozzolan_figure::{Canvas, Figure, Frame, Legend, Panel, Proportion, drawable};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

pub const FIGURE: &[Port] = &[Port::table("figure", "The figure, sized for print.").tagged(Tag::Figure)];

/// The widths in millimetres of a journal's column, of one and a half, and of two.
pub const NARROW: f64 = 90.0;
pub const MEDIUM: f64 = 140.0;
pub const WIDE: f64 = 180.0;

// A doc comment here would become part of every chart's reference page.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Page {
    /// A title above the figure. By default there is none, as in a paper, where the caption does its job.
    title: Option<String>,
    /// The label of the horizontal axis, in place of the name and unit of what it shows.
    x_label: Option<String>,
    /// The label of the vertical axis, in place of the name and unit of what it shows.
    y_label: Option<String>,
    /// The width in millimetres: by default 90, 140 or 180, as the panels need. Text keeps its size.
    #[schemars(range(min = 40, max = 1000))]
    width: Option<f64>,
    /// The height in millimetres. By default it follows from the width and the contents.
    #[schemars(range(min = 30, max = 2000))]
    height: Option<f64>,
}

/// What a chart asks of the page.
pub struct Contents {
    pub description: String,
    /// In millimetres, unless the user gives another.
    pub width: f64,
    pub columns: usize,
    pub proportion: Proportion,
    pub panels: Vec<Panel>,
    pub legend: Legend,
    /// How the data was reduced to fit. Readers find it under the figure, and the user in the run's notes.
    pub reduction: Option<String>,
}

impl Page {
    pub fn x_label(&self, default: String) -> String {
        self.x_label.clone().unwrap_or(default)
    }

    pub fn y_label(&self, default: String) -> String {
        self.y_label.clone().unwrap_or(default)
    }

    pub fn lay_out(&self, contents: Contents, host: Host) -> Result<(Canvas, Vec<Frame>)> {
        let Contents { description, width, columns, proportion, panels, legend, reduction } = contents;
        if let Some(reduction) = &reduction {
            host.note(reduction);
        }
        let figure = Figure {
            title: self.title.clone().unwrap_or_default(),
            description,
            width: self.width.unwrap_or(width) * MM,
            height: self.height.map(|height| height * MM),
            columns,
            proportion,
            panels,
            legend,
            footnote: reduction.unwrap_or_default(),
        };
        figure.lay_out().map_err(|error| match self.height {
            Some(_) => {
                Error::from(error).help("raise `width` or `height`, or leave `height` out").at(at!("height"))
            }
            None => Error::from(error).help("raise `width`").at(at!("width")),
        })
    }
}

/// The width and the number of columns that suit so many panels of about equal sides.
pub fn arrangement(panels: usize) -> (f64, usize) {
    match panels {
        0 | 1 => (NARROW, 1),
        2 | 4 => (WIDE, 2),
        3 | 5 | 6 | 9 => (WIDE, 3),
        _ => (WIDE, 4),
    }
}

/// The rows with a number in each of the named columns. The user is told of the others.
pub fn drawable_rows(columns: &[(&str, &[f64])], host: Host) -> Result<Vec<usize>> {
    let all = columns.first().map_or(0, |(_, values)| values.len());
    let rows: Vec<usize> =
        (0..all).filter(|&row| columns.iter().all(|(_, values)| drawable(values[row]))).collect();
    let lacking = columns.iter().filter(|(_, values)| !values.iter().all(|&value| drawable(value)));
    let lacking = lacking.map(|(name, _)| format!("`{name}`")).collect::<Vec<_>>().join(" or ");
    match (all, rows.len()) {
        (0, _) => bail!("there is nothing to draw: the table has no rows"),
        (_, 0) => bail!("there is nothing to draw: every row lacks a finite {lacking}"),
        (_, kept) if kept < all => {
            host.note(format!(
                "left out {} of {all}, for lack of a finite {lacking}",
                names::count(all - kept, "row")
            ));
        }
        _ => {}
    }
    Ok(rows)
}

pub fn shapes() -> Option<Vec<Shape>> {
    Some(vec![Layout::new([Column::text("svg")]).into()])
}

pub fn outputs(canvas: Canvas) -> Result<Outputs> {
    Ok(vec![Table::new(1).with(Column::text("svg"), vec![canvas.finish()]).into()])
}
