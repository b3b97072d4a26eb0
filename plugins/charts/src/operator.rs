//! This file makes an operator of each kind of chart, with the settings and outputs that all charts share.
//!
//! The operator's type differs for each kind, so whatever is generic over it is compiled two dozen times. It
//! is therefore only a shell, and the work is done in [`Steps`], which is compiled once.

use pozzolan_sdk::prelude::*;

use crate::chart::Chart;
use crate::check::Check;
use crate::drawing::Drawing;
use crate::figure::script;
use crate::files;
use crate::page::Page;
use crate::part::Part;
use crate::units::{self, UnitColumn};

// This has no doc comment, so that the chart's becomes that of the operator.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct ChartOperator<C> {
    #[serde(flatten)]
    chart: C,
    #[serde(flatten)]
    page: Page,
}

pub const fn entry<C: Chart>() -> Entry {
    Entry::operator::<ChartOperator<C>>().quick()
}

impl<C: Chart> ChartOperator<C> {
    pub fn steps(&self) -> Steps<'_> {
        Steps { chart: &self.chart, unit_columns: C::UNIT_COLUMNS, page: &self.page }
    }
}

impl<C: Chart> Operator for ChartOperator<C> {
    const NAME: &str = C::NAME;
    const INPUTS: &[Port] = C::INPUTS;
    const OUTPUTS: &[Port] = &[
        Port::table("figure", "The figure, sized for print.").tagged(Tag::Figure),
        Port::table("data", "The numbers behind it.").tagged(Tag::Plotted),
    ];
    const EXAMPLE: &str = C::EXAMPLE;
    const EXAMPLE_RESULT: &str = C::EXAMPLE_RESULT;
    const CITATIONS: &[&str] = C::CITATIONS;

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(self.steps().plan(plan))
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        self.steps().run(task)
    }
}

/// This has the methods of a [`Chart`] without its constants, which a trait object cannot have.
trait AnyChart {
    fn check(&self, check: &mut Check);
    fn gather(&self, data: Parts, host: Host) -> Result<Table>;
    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing>;
}

impl<C: Chart> AnyChart for C {
    fn check(&self, check: &mut Check) {
        Chart::check(self, check);
    }

    fn gather(&self, data: Parts, host: Host) -> Result<Table> {
        Chart::gather(self, data, host)
    }

    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing> {
        Chart::draw(self, data, task)
    }
}

/// These are the steps that every chart goes through, whatever its kind.
pub struct Steps<'a> {
    chart: &'a dyn AnyChart,
    unit_columns: &'a [UnitColumn],
    page: &'a Page,
}

/// This is a finished figure, before it is also saved as PNG and PDF.
pub struct Rendered {
    pub svg: String,
    pub caption: String,
    pub plotted: Table,
}

impl Steps<'_> {
    pub fn plan(&self, plan: &mut Plan) -> Vec<Shape> {
        if let Some(layout) = plan.layout("data") {
            let mut check = Check { plan, layout };
            self.chart.check(&mut check);
            check.require_columns("by", self.page.by.as_deref().unwrap_or_default());
        }
        vec![files::layout().into(), Shape::Unknown]
    }

    pub fn render(&self, task: &Task) -> Result<Rendered> {
        let table = self.chart.gather(task.input("data")?, task.host)?;
        let table = units::mark_columns(table, self.unit_columns)?;
        let drawing = self.chart.draw(&Part::new(table, self.page, task.host), task)?;
        let caption = script::plain(&drawing.caption);
        let plotted = drawing.plotted.clone();
        Ok(Rendered { svg: self.page.svg(drawing, task.host)?, caption, plotted })
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Rendered { svg, caption, plotted } = self.render(task)?;
        let figure = files::table(svg, caption, self.page.dpi, task.host)?;
        Ok(vec![figure.into(), plotted.into()])
    }
}
