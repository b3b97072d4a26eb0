//! `curve.metrics`: strength and ductility from load-deflection records.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::split::{Curves, Splitter};
use crate::response::{Definition, Response, Yield};

/// Finds the peak, yield and ultimate points of each load-deflection curve, in a row for each.
///
/// - `peak_load` is the largest recorded magnitude, never smoothed, and `peak_deflection` the deflection there.
///   `past_peak` says whether the load falls afterwards, by 2 % and its noise. If not, the specimen may have carried more.
/// - `yield_deflection` is where the rising branch first reaches `level`, unless `yield` says otherwise.
/// - `ultimate_deflection` is where the falling branch leaves `level` for good. A record that never falls, or
///   falls only while the deflection runs back, has none.
/// - `ductility` is the ultimate deflection over that at yield.
/// - `stiffness` is the secant to 0.4 of the peak load.
/// - `absorbed_energy` is the area under the curve up to the ultimate, or to the end where there is none.
///   `total_energy` is always the area to the end.
/// - `zero_offset` is the recorded deflection from which the others are measured.
/// - `note` gives the reason for each empty cell, and says what was passed over.
///
/// Rows must be in the order of time. Load and deflection may each be negative; the results are magnitudes. All but
/// the peak load are taken from the envelope, which leaves out unloading, reloading and the platen's return. In a
/// record of 40 readings or more, lone spikes are passed over, for the peak too, and noise is smoothed
/// (Savitzky-Golay). Shares of the peak then refer to the smoothed peak. A filler such as -9999 counts as missing.
///
/// Seating, slack, a preload and an offset zero are corrected alike: the steepest chord over a fifth of the peak
/// load, below 0.6 of it, is extended to zero load. A curve that is steepest at the origin is not shifted.
///
/// Columns that are constant within every curve, such as those from a path or a preamble, are carried along.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metrics {
    /// The column that holds the load.
    #[serde(default = "load")]
    load: ColumnName,
    /// The column that holds the deflection. By default `deflection`; with no such column, only the peak load is
    /// found.
    deflection: Option<ColumnName>,
    /// The columns that tell curves apart. By default each file is a curve, or each `specimen` in it if there is
    /// such a column. `[]` takes the whole table as one.
    by: Option<OneOrMany<ColumnName>>,
    /// The definition of yield.
    #[serde(rename = "yield", default = "at_level")]
    yields: Yield,
    /// The share of the peak load that marks yield and ultimate.
    #[serde(default = "eighty_five_percent")]
    #[schemars(extend("unit" = "1"))]
    level: f64,
    /// Whether to correct the zero of the deflection. If not, it is used as recorded.
    #[serde(default = "pozzolan_sdk::setting::yes")]
    toe: bool,
}

fn load() -> ColumnName {
    "load".into()
}

fn at_level() -> Yield {
    Yield::Level
}

fn eighty_five_percent() -> f64 {
    0.85
}

/// The columns of one table that the settings name.
struct Roles {
    load: Column,
    deflection: Option<Column>,
    by: Vec<String>,
}

impl Operator for Metrics {
    const NAME: &str = "curve.metrics";
    const INPUTS: &[Port] = &[Port::table("data", "The readings of one curve or many.")];
    const OUTPUTS: &[Port] = &[Port::table("metrics", "A row for each curve.")];
    const EXAMPLE: &str = "\
uses: curve.metrics
in: { data: logs }
with: { load: Force, deflection: Stroke, by: specimen, yield: secant }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if !(self.level > 0.0 && self.level < 1.0) {
            let error = Error::new(format!("the level is {}, but must lie between 0 and 1", self.level));
            plan.problem(at!("level"), error.help("it is a share of the peak load, such as 0.85"));
        }
        let layout = plan.layout("data")?;
        let roles = plan.check(at!(), self.roles(&layout))?;
        // Only the readings can tell which columns are constant, so the plan lists all that may be.
        let own = roles.tabulate(&[]).layout();
        let carried = roles.carried(&layout, &own).map(|(_, column)| column);
        Some(vec![Layout::new(carried.chain(own.columns.iter().cloned())).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let parts: Parts = task.input("data")?;
        let (layout, host) = (parts.layout(), task.host);
        host.method(
            "Peak loads were read from the load records in {data}, and deflections from their envelopes.",
        );
        let roles = self.roles(&layout)?;
        let splitter = Splitter {
            load: &roles.load.name,
            deflection: roles.deflection.as_ref().map(|column| column.name.as_str()),
            by: &roles.by,
            by_file: self.by.is_none(),
        };
        let definition = Definition { yields: self.yields, level: self.level, toe: self.toe };
        let curves =
            splitter.map(parts, host, |load, deflection| Response::of(load, deflection, definition))?;

        let own = roles.tabulate(&curves.results);
        let constant = roles.carried(&layout, &own.layout()).filter(|(i, _)| !curves.varies[*i]);
        let labels: Vec<_> =
            constant.map(|(i, column)| (column, curves.firsts.batch().column(i).clone())).collect();
        let labels = Table::from_columns(own.rows(), labels);
        self.disclose(&roles, &curves, &labels, host)?;
        Ok(vec![labels.beside(&own).into()])
    }
}

impl Metrics {
    fn roles(&self, layout: &Layout) -> Result<Roles> {
        let number = |name: &str, setting: &str| layout.number(name).cloned().map_err(|e| e.at(at!(setting)));
        let load = number(&self.load, "load");
        let deflection = self.deflection.as_deref().or(layout.get("deflection").map(|_| "deflection"));
        let deflection = deflection.map(|name| number(name, "deflection")).transpose();
        let by: Vec<Result<&Column>> = match &self.by {
            Some(by) => {
                by.placed(at!("by")).map(|(at, name)| layout.column(name).map_err(|e| e.at(at))).collect()
            }
            None => layout.get("specimen").map(Ok).into_iter().collect(),
        };
        let errors = by.iter().filter_map(|column| column.as_ref().err());
        Error::all(load.as_ref().err().into_iter().chain(deflection.as_ref().err()).chain(errors).cloned())?;
        let by = by.into_iter().flatten().map(|column| column.name.clone()).collect();
        Ok(Roles { load: load?, deflection: deflection?, by })
    }

    /// Tells the user how the curves were told apart, and what was left out.
    fn disclose(&self, roles: &Roles, curves: &Curves<Response>, labels: &Table, host: Host) -> Result<()> {
        let layout = curves.firsts.layout();
        let varying =
            layout.columns.iter().zip(&curves.varies).filter(|(c, varies)| **varies && !roles.reads(c));
        let (texts, others): (Vec<_>, Vec<_>) =
            varying.map(|(c, _)| c).partition(|c| c.kind == ColumnKind::Text);
        let list = |columns: &[&Column]| names::list(columns.iter().map(|column| &column.name));
        if !others.is_empty() {
            host.note(format!("not carried, since they change within a curve: {}", list(&others)));
        }
        if !texts.is_empty() {
            let texts = list(&texts);
            host.warn(format!(
                "the text in {texts} changes within a curve; if it names curves, add it to `by`"
            ));
        }
        if curves.joined > 0 && !roles.by.is_empty() {
            let joined = names::count(curves.joined, "curve");
            host.warn(format!(
                "rows from several files were joined in {joined}; if they are separate, leave `by` out"
            ));
        }
        if self.by.is_none() && labels.repeats()?.firsts.len() < labels.rows() {
            host.warn("each file is taken as a curve, but no column names it; put `{specimen}` in the path");
        }
        if roles.deflection.is_none() {
            host.note("no `deflection` is named, so only the peak load is found");
        }
        let shifted = curves.results.iter().filter(|response| response.zero_offset.abs() > 0.0).count();
        if shifted > 0 {
            let shifted = names::count(shifted, "curve");
            host.note(format!("the zero of the deflection was corrected in {shifted}; see `zero_offset`"));
        }
        Ok(())
    }
}

impl Roles {
    fn reads(&self, column: &Column) -> bool {
        *column == self.load || Some(column) == self.deflection.as_ref()
    }

    /// The position of each column that may be carried, and the column under a name that `own` does not have.
    fn carried<'a>(
        &'a self,
        layout: &'a Layout,
        own: &Layout,
    ) -> impl Iterator<Item = (usize, Column)> + use<'a> {
        let (own, taken) = (own.clone(), Layout::new([&own.columns[..], &layout.columns].concat()));
        let others = layout.columns.iter().enumerate().filter(|(_, column)| !self.reads(column));
        others.map(move |(i, column)| match own.names().any(|name| name == column.name) {
            true => (i, column.renamed(taken.free_name(&column.name))),
            false => (i, column.clone()),
        })
    }

    fn tabulate(&self, responses: &[Response]) -> Table {
        let each = |value: &dyn Fn(&Response) -> f64| responses.iter().map(value).collect::<Vec<_>>();
        let mut table =
            Table::new(responses.len()).with(self.load.renamed("peak_load"), each(&|r| r.peak_load));
        if let Some(deflection) = &self.deflection {
            let units = self.load.unit.as_ref().zip(deflection.unit.as_ref());
            let stiffness = units.and_then(|(load, deflection)| load.per(deflection).shown());
            let (work, joule) = (units.map(|(load, deflection)| load.times(deflection)), Unit::named("J"));
            let (energy, scale) = match work.as_ref().map(|work| work.to(&joule)) {
                Some(Ok(conversion)) => (Some(joule), conversion.map_or(1.0, |conversion| conversion.scale)),
                _ => (work, 1.0),
            };
            table = table
                .with(deflection.renamed("peak_deflection"), each(&|r| r.peak_deflection))
                .with(deflection.renamed("yield_deflection"), each(&|r| r.yield_deflection))
                .with(deflection.renamed("ultimate_deflection"), each(&|r| r.ultimate_deflection))
                .with("ductility", each(&Response::ductility))
                .with(Column::number("stiffness", stiffness), each(&|r| r.stiffness))
                .with(Column::number("absorbed_energy", energy.clone()), each(&|r| r.absorbed_energy * scale))
                .with(Column::number("total_energy", energy), each(&|r| r.total_energy * scale))
                .with(deflection.renamed("zero_offset"), each(&|r| r.zero_offset));
        }
        let note = |response: &Response| Some(response.notes.join("; ")).filter(|note| !note.is_empty());
        table
            .with("past_peak", responses.iter().map(|r| r.is_past_peak).collect::<Vec<_>>())
            .with("note", responses.iter().map(note).collect::<Vec<_>>())
    }
}
