//! The operator `curve.metrics` finds strength and ductility in load-deflection records.
//!
//! This file deals with the columns, their units and what the user is told. [`crate::load_deflection`] does
//! the measuring.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::split::{Curves, Splitter};
use crate::load_deflection::{Definitions, Measures, Yield};

/// Finds the peak, yield and ultimate points of each load-deflection curve, in a row for each.
///
/// - `peak_load` is the largest recorded magnitude, never smoothed, and `peak_deflection` the deflection
///   there. `past_peak` says whether the load falls afterwards, by 2 % and its noise. If not, the specimen
///   may have carried more.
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
/// Rows must be in the order of time. Load and deflection may each be negative; the results are magnitudes.
/// All but the peak load are taken from the envelope, which leaves out unloading, reloading and the platen's
/// return. In a record of 40 readings or more, lone spikes are passed over, for the peak too, and noise is
/// smoothed (Savitzky-Golay). Shares of the peak then refer to the smoothed peak. A filler such as -9999
/// counts as missing.
///
/// Seating, slack, a preload and an offset zero are corrected alike: the steepest chord over a fifth of the
/// peak load, below 0.6 of it, is extended to zero load. A curve that is steepest at the origin is not
/// shifted.
///
/// Columns that are constant within every curve, such as those from a path or a preamble, are carried along.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metrics {
    /// The column that holds the load.
    #[serde(default = "default_load")]
    load: ColumnName,
    /// The column that holds the deflection. By default `deflection`; with no such column, only the peak load
    /// is found.
    deflection: Option<ColumnName>,
    /// The columns that tell curves apart. By default each file is a curve, or each `specimen` in it if there
    /// is such a column. `[]` takes the whole table as one.
    by: Option<OneOrMany<ColumnName>>,
    /// The definition of yield.
    #[serde(rename = "yield", default = "default_yield")]
    yield_point: Yield,
    /// The share of the peak load that marks yield and ultimate.
    #[serde(default = "default_level")]
    #[schemars(extend("unit" = "1", "exclusiveMinimum" = 0, "exclusiveMaximum" = 1))]
    level: f64,
    /// Whether to correct the zero of the deflection. If not, it is used as recorded.
    #[serde(default = "pozzolan_sdk::setting::yes")]
    toe: bool,
}

fn default_load() -> ColumnName {
    "load".into()
}

fn default_yield() -> Yield {
    Yield::Level
}

fn default_level() -> f64 {
    0.85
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
        let layout = plan.layout("data")?;
        let columns = plan.check(at!(), self.find_columns(&layout))?;
        let results = columns.tabulate(&[]).layout();
        // Only the readings can tell which columns are constant, so the plan lists all that may be.
        let labels = columns.possible_labels(&layout, &results).into_iter().map(|(_, column)| column);
        Some(vec![Layout::new(labels.chain(results.columns)).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let parts: Parts = task.input("data")?;
        let layout = parts.layout();
        host.method(
            "Peak loads were read from the load records in {data}, and deflections from their envelopes.",
        );
        let columns = self.find_columns(&layout)?;
        let splitter = Splitter {
            load: &columns.load.name,
            deflection: columns.deflection.as_ref().map(|column| column.name.as_str()),
            by: &columns.by,
            by_file: self.by.is_none(),
        };
        let definitions =
            Definitions { yield_point: self.yield_point, level: self.level, corrects_toe: self.toe };
        let curves = splitter
            .measure_each(parts, host, |load, deflection| Measures::of(load, deflection, definitions))?;

        let results = columns.tabulate(&curves.results);
        let mut constant_columns = Vec::new();
        for (position, column) in columns.possible_labels(&layout, &results.layout()) {
            if !curves.varies[position] {
                constant_columns.push((column, curves.first_rows.batch().column(position).clone()));
            }
        }
        let labels = Table::from_columns(results.rows(), constant_columns);
        columns.report_varying(&curves, host);
        self.report_curves(&columns, &curves, &labels, host)?;
        Ok(vec![labels.beside(&results).into()])
    }
}

impl Metrics {
    /// Finds the columns that the settings name. The error has the mistakes of all the settings.
    fn find_columns(&self, layout: &Layout) -> Result<RecordColumns> {
        let number = |name: &str, setting: &str| layout.number(name).map_err(|error| error.at(at!(setting)));
        let mut errors = Vec::new();

        let load = number(&self.load, "load");
        if let Err(error) = &load {
            errors.push(error.clone());
        }
        let deflection_name = self.deflection.as_deref().unwrap_or("deflection");
        let mut deflection = None;
        if self.deflection.is_some() || layout.get(deflection_name).is_some() {
            match number(deflection_name, "deflection") {
                Ok(column) => deflection = Some(column.clone()),
                Err(error) => errors.push(error),
            }
        }
        let mut by = Vec::new();
        if let Some(chosen) = &self.by {
            for (place, name) in chosen.placed(at!("by")) {
                match layout.column(name) {
                    Ok(column) => by.push(column.name.clone()),
                    Err(error) => errors.push(error.at(place)),
                }
            }
        } else if let Some(specimen) = layout.get("specimen") {
            by.push(specimen.name.clone());
        }

        Error::all(errors)?;
        Ok(RecordColumns { load: load?.clone(), deflection, by })
    }

    /// Tells the user of signs that the curves were told apart wrongly, and of what was done to them.
    fn report_curves(
        &self,
        columns: &RecordColumns,
        curves: &Curves<Measures>,
        labels: &Table,
        host: Host,
    ) -> Result<()> {
        if curves.spanning_files > 0 && !columns.by.is_empty() {
            let joined = names::count(curves.spanning_files, "curve");
            host.warn(format!(
                "rows from several files were joined in {joined}; if they are separate, leave `by` out"
            ));
        }
        if self.by.is_none() && labels.repeats()?.firsts.len() < labels.rows() {
            host.warn("each file is taken as a curve, but no column names it; put `{specimen}` in the path");
        }
        if columns.deflection.is_none() {
            host.note("no `deflection` is named, so only the peak load is found");
        }
        let shifted = curves.results.iter().filter(|measures| measures.zero_offset.abs() > 0.0).count();
        if shifted > 0 {
            let shifted = names::count(shifted, "curve");
            host.note(format!("the zero of the deflection was corrected in {shifted}; see `zero_offset`"));
        }
        Ok(())
    }
}

/// The columns of the table of readings that the settings name.
struct RecordColumns {
    load: Column,
    deflection: Option<Column>,
    by: Vec<String>,
}

impl RecordColumns {
    fn is_reading(&self, column: &Column) -> bool {
        *column == self.load || Some(column) == self.deflection.as_ref()
    }

    /// Returns the columns that label a curve if they are constant in it, each with its position in `layout`.
    /// One that has the name of a result gets another name.
    fn possible_labels(&self, layout: &Layout, results: &Layout) -> Vec<(usize, Column)> {
        let taken = Layout::new(results.columns.iter().chain(&layout.columns).cloned());
        let mut labels = Vec::new();
        for (position, column) in layout.columns.iter().enumerate() {
            if self.is_reading(column) {
                continue;
            }
            let mut label = column.clone();
            if results.names().any(|name| name == column.name) {
                label.name = taken.free_name(&column.name);
            }
            labels.push((position, label));
        }
        labels
    }

    /// Tells the user which columns are left out because they change within a curve. Text that does so gets a
    /// warning, since it may name several curves that were taken for one.
    fn report_varying(&self, curves: &Curves<Measures>, host: Host) {
        let mut texts = Vec::new();
        let mut others = Vec::new();
        for (column, &varies) in curves.first_rows.layout().columns.into_iter().zip(&curves.varies) {
            if !varies || self.is_reading(&column) {
                continue;
            }
            if column.kind == ColumnKind::Text {
                texts.push(column.name);
            } else {
                others.push(column.name);
            }
        }
        if !others.is_empty() {
            host.note(format!("not carried, since they change within a curve: {}", names::list(others)));
        }
        if !texts.is_empty() {
            let texts = names::list(texts);
            host.warn(format!(
                "the text in {texts} changes within a curve; if it names curves, add it to `by`"
            ));
        }
    }

    /// Returns the results with a row for each curve, in the units of the readings.
    fn tabulate(&self, curves: &[Measures]) -> Table {
        let each = |result: fn(&Measures) -> f64| -> Vec<f64> { curves.iter().map(result).collect() };
        let mut table =
            Table::new(curves.len()).with(self.load.renamed("peak_load"), each(|curve| curve.peak_load));
        if let Some(deflection) = &self.deflection {
            let units = DerivedUnits::of(&self.load, deflection);
            let energies = |result: fn(&Measures) -> f64| -> Vec<f64> {
                curves.iter().map(|curve| result(curve) * units.energy_scale).collect()
            };
            let energy_column = |name: &str| Column::number(name, units.energy.clone());
            table = table
                .with(deflection.renamed("peak_deflection"), each(|curve| curve.peak_deflection))
                .with(deflection.renamed("yield_deflection"), each(|curve| curve.yield_deflection))
                .with(deflection.renamed("ultimate_deflection"), each(|curve| curve.ultimate_deflection))
                .with("ductility", each(Measures::ductility))
                .with(Column::number("stiffness", units.stiffness.clone()), each(|curve| curve.stiffness))
                .with(energy_column("absorbed_energy"), energies(|curve| curve.absorbed_energy))
                .with(energy_column("total_energy"), energies(|curve| curve.total_energy))
                .with(deflection.renamed("zero_offset"), each(|curve| curve.zero_offset));
        }
        let past_peak: Vec<bool> = curves.iter().map(|curve| curve.is_past_peak).collect();
        let notes: Vec<Option<String>> = curves.iter().map(joined_notes).collect();
        table.with("past_peak", past_peak).with(Column::text("note").in_role(ColumnRole::Reason), notes)
    }
}

fn joined_notes(curve: &Measures) -> Option<String> {
    if curve.notes.is_empty() { None } else { Some(curve.notes.join("; ")) }
}

/// The units that follow from those of the load and the deflection. They are unknown if either of those is.
struct DerivedUnits {
    stiffness: Option<Unit>,
    energy: Option<Unit>,
    /// It brings a load times a deflection to the unit of the energy.
    energy_scale: f64,
}

impl DerivedUnits {
    /// Energies are in joules where they can be. The area under a stress-strain curve, for one, cannot.
    fn of(load: &Column, deflection: &Column) -> Self {
        let (Some(load), Some(deflection)) = (&load.unit, &deflection.unit) else {
            return Self { stiffness: None, energy: None, energy_scale: 1.0 };
        };
        let stiffness = load.per(deflection).shown();
        let work = load.times(deflection);
        let joule = Unit::named("J");
        match work.to(&joule) {
            Ok(conversion) => {
                let energy_scale = conversion.map_or(1.0, |conversion| conversion.scale);
                Self { stiffness, energy: Some(joule), energy_scale }
            }
            Err(_) => Self { stiffness, energy: Some(work), energy_scale: 1.0 },
        }
    }
}
