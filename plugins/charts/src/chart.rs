//! What a kind of figure must say of itself, and the operator that is made from that.

use crate::figure::{Legend, Panel, Proportion};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, Settings};

use crate::files;
use crate::page::{self, Page};
use crate::part::Part;

/// What most charts need.
pub mod prelude {
    pub use crate::figure::theme::{FAINT, INK, MISSING, REFERENCE, SERIES, Style};
    pub use crate::figure::{
        Axis, ColorBar, Legend, Mark, Panel, Proportion, Ramp, Shape, Span, Stroke, Swatch, Xy, drawable,
        number,
    };
    pub use pozzolan_sdk::prelude::{
        ColumnKind, ColumnName, Deserialize, Error, IndexMap, JsonSchema, Layout, OneOrMany, Port, Result,
        Serialize, Table, Task, at, bail,
    };

    pub use super::{Chart, Check, Drawing};
    pub use crate::ledger::Ledger;
    pub use crate::paint::{Paint, Palette};
    pub use crate::part::Part;
}

pub trait Chart: Settings {
    const NAME: &str;
    /// The first is `data`.
    const INPUTS: &[Port];
    const EXAMPLE: &str;
    const CITATIONS: &[&str] = &[];

    /// Notes what the table on `data` lacks.
    fn check(&self, check: &mut Check);

    /// The rows that are drawn, for a chart that need not hold them all.
    fn gather(&self, data: Parts, _: Host) -> Result<Table> {
        data.whole()
    }

    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing>;
}

pub struct Drawing {
    /// What the figure shows, as a paper's caption would say it.
    pub caption: String,
    pub panels: Vec<Panel>,
    /// The numbers behind the marks.
    pub data: Table,
    pub legend: Legend,
    /// In millimetres, unless the user gives another.
    pub width: f64,
    pub columns: usize,
    pub proportion: Proportion,
    /// How the data was reduced to fit. Readers find it under the figure, and the user in the run's notes.
    pub footnotes: Vec<String>,
}

impl Drawing {
    /// With a width and a number of columns that suit so many panels of about equal sides.
    pub fn new(caption: impl Into<String>, panels: Vec<Panel>, data: Table) -> Self {
        let (width, columns) = match panels.len() {
            0 | 1 => (page::NARROW, 1),
            2 | 4 => (page::WIDE, 2),
            3 | 5 | 6 | 9 => (page::WIDE, 3),
            _ => (page::WIDE, 4),
        };
        let (legend, footnotes) = Default::default();
        Self {
            caption: caption.into(),
            panels,
            data,
            legend,
            width,
            columns,
            proportion: Proportion::Ratio(0.78),
            footnotes,
        }
    }

    /// For panels that have up to so many named rows, each of about that height.
    pub fn in_rows(self, rows: usize, pitch: f64) -> Self {
        let (rows, is_alone) = (rows as f64, self.panels.len() == 1);
        Self {
            width: if is_alone { page::MEDIUM } else { page::WIDE },
            columns: if rows < 2.0 && self.panels.len() != 4 { 3 } else { 2 },
            proportion: Proportion::Height((rows * pitch).clamp(30.0, (rows * pitch * 0.7).max(340.0))),
            ..self
        }
    }

    pub fn keyed(self, legend: Legend) -> Self {
        Self { legend, ..self }
    }

    pub fn noted(mut self, footnote: Option<String>) -> Self {
        self.footnotes.extend(footnote);
        self
    }
}

/// The columns of the table on `data`, and the problems found so far.
pub struct Check<'a> {
    pub plan: &'a mut Plan,
    pub layout: Layout,
}

impl Check<'_> {
    pub fn numbers<'n>(&mut self, setting: &str, names: impl IntoIterator<Item = &'n ColumnName>) {
        names.into_iter().for_each(|name| _ = self.plan.check(at!(setting), self.layout.number(name)));
    }

    pub fn columns<'n>(&mut self, setting: &str, names: impl IntoIterator<Item = &'n ColumnName>) {
        names.into_iter().for_each(|name| _ = self.plan.check(at!(setting), self.layout.column(name)));
    }

    /// The table must have the columns that `source` gives.
    pub fn comes_from(&mut self, source: &str, names: &[&str]) {
        let found = names.iter().try_for_each(|name| self.layout.column(name).map(drop));
        self.holds(found.map_err(|error| error.help(format!("connect {source}"))));
    }

    /// Any error without a place of its own is the table's.
    pub fn holds<T>(&mut self, result: Result<T>) {
        self.plan.check(Place::port("data"), result);
    }
}

// The chart's own doc comment becomes that of the operator.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Charted<C> {
    #[serde(flatten)]
    chart: C,
    #[serde(flatten)]
    page: Page,
}

pub const fn entry<C: Chart>() -> Entry {
    Entry::operator::<Charted<C>>().quick()
}

impl<C: Chart> Charted<C> {
    /// The figure as SVG, its caption, and the numbers behind it.
    pub fn svg(&self, task: &Task) -> Result<(String, String, Table)> {
        let data = Part::new(self.chart.gather(task.input("data")?, task.host)?, &self.page, task.host);
        let drawing = self.chart.draw(&data, task)?;
        let (caption, plotted) = (drawing.caption.clone(), drawing.data.clone());
        Ok((self.page.svg(drawing, task.host)?, caption, plotted))
    }
}

impl<C: Chart> Operator for Charted<C> {
    const NAME: &str = C::NAME;
    const INPUTS: &[Port] = C::INPUTS;
    const OUTPUTS: &[Port] = &[
        Port::table("figure", "The figure, sized for print.").tagged(Tag::Figure),
        Port::table("data", "The numbers behind it.").tagged(Tag::Plotted),
    ];
    const EXAMPLE: &str = C::EXAMPLE;
    const CITATIONS: &[&str] = C::CITATIONS;

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        plan.check(at!(), self.page.size());
        if let Some(layout) = plan.layout("data") {
            let mut check = Check { plan, layout };
            self.chart.check(&mut check);
            check.columns("by", self.page.by.iter().flat_map(|by| by.iter()));
        }
        Some(vec![files::layout().into(), Shape::Unknown])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (svg, caption, plotted) = self.svg(task)?;
        Ok(vec![files::table(svg, caption, self.page.dpi, task.host)?.into(), plotted.into()])
    }
}
