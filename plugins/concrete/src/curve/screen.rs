//! The operator `curve.screen` gives the means of replicates, without the specimens that cannot be trusted.
//!
//! This file reads the specimens from a table and writes the outputs. [`super::flags`] has the rules.

use pozzolan_sdk::names;
use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;

use super::flags::{Criteria, DIMENSIONS, Proportions, Specimen};
use super::replicates::Replicates;
use crate::amount::{Amount, WantedUnit};

const LENGTH: WantedUnit = WantedUnit::Declared("mm");
const MASS: WantedUnit = WantedUnit::Declared("kg");
/// Only so many flagged specimens get a warning each. The output `specimens` has the reasons of all.
const MOST_WARNINGS: usize = 10;

/// Flags implausible specimens and outlying replicates, and gives the means of the others.
///
/// A specimen is flagged, with the reason, if:
///
/// 1. it has no result, a dimension is under 10 mm or over 10 m, its proportions are not those of `form`, or
///    its density is outside `densities`; or its `past_peak`, from `curve.metrics`, is false while most are
///    true;
/// 2. a dimension or its density departs from the median of its replicates, while most of them agree;
/// 3. its result is more than `tolerance` from the median of the replicates that 1 and 2 have left.
///
/// A lone specimen is judged by 1 only. Two are equally far from their median, so both are kept or both are
/// flagged. A group in which cubes and cylinders, or different sizes, remain has no mean. The `note` of the
/// means says when any of this applies.
///
/// Each dimension, and the mass, is a column or a constant with its unit. What is not given is not checked. A
/// row with a `diameter` is a cylinder.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Screen {
    /// The column that holds each specimen's result.
    value: ColumnName,
    /// The columns on which replicates agree, such as the mix and the age.
    by: OneOrMany<ColumnName>,
    /// One side of the loaded face.
    width: Option<Amount>,
    /// Its other side.
    depth: Option<Amount>,
    /// The diameter of a cylinder.
    diameter: Option<Amount>,
    /// The third dimension.
    height: Option<Amount>,
    /// The specimen's mass, which gives its density.
    mass: Option<Amount>,
    /// The proportions to expect.
    #[serde(default)]
    form: Proportions,
    /// How far a result may be from the median, as a share of it.
    #[serde(default = "percent::<15>")]
    #[schemars(extend("unit" = "1", "exclusiveMinimum" = 0, "maximum" = 1))]
    tolerance: f64,
    /// How far a dimension may be from a cube's median edge, or from the replicates' median, as a share of
    /// it.
    #[serde(default = "percent::<5>")]
    #[schemars(extend("unit" = "1", "exclusiveMinimum" = 0, "maximum" = 1))]
    size_tolerance: f64,
    /// How far a density may be from the replicates' median, as a share of it.
    #[serde(default = "percent::<10>")]
    #[schemars(extend("unit" = "1", "exclusiveMinimum" = 0, "maximum" = 1))]
    density_tolerance: f64,
    /// The least and the greatest plausible density, in kg/m3. The default spans foamed to heavyweight
    /// concrete.
    #[serde(default = "densities_of_any_concrete")]
    #[schemars(inner(range(min = 0)), extend("unit" = "kg/m3"))]
    densities: [f64; 2],
}

fn percent<const N: u8>() -> f64 {
    f64::from(N) / 100.0
}

fn densities_of_any_concrete() -> [f64; 2] {
    [300.0, 6500.0]
}

impl Operator for Screen {
    const NAME: &str = "curve.screen";
    const INPUTS: &[Port] = &[Port::table("data", "A row for each specimen.").traced()];
    const OUTPUTS: &[Port] = &[
        Port::table(
            "means",
            "A row for each group: the mean, `std`, the numbers `kept` and `flagged`, a `note`.",
        ),
        Port::table(
            "specimens",
            "Every specimen, with its `deviation` from the median, `flagged` and `reason`.",
        ),
    ];
    const EXAMPLE: &str = "\
uses: curve.screen
in: { data: peaks }
with:
  value: peak_load
  by: [mix, age]
  width: width
  depth: length
  height: height
  mass: mass
  densities: [2000, 2600]";
    const EXAMPLE_RESULT: &str = "\
        mix,age,peak_load [kN],std [kN],kept,density [kg/m3]\n\
        M01,7,961,8.5,3,2376\n\
        M01,28,1295,47.4,3,2377\n\
        … 24 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data");
        self.check_measurements(layout.as_ref(), plan);
        let layout = layout?;

        let result = plan.check(at!("value"), layout.number(&self.value));
        let mut keys = Vec::new();
        for (place, name) in self.by.placed(at!("by")) {
            keys.push(plan.check(place, layout.column(name)).cloned());
        }
        let result = result?;
        let keys = Layout::new(keys.into_iter().collect::<Option<Vec<Column>>>()?);
        if keys.columns.contains(result) {
            let error = Error::new(format!("`{}` is the result, and cannot group it", result.name));
            plan.problem(at!("by"), error);
        }

        let group_columns = self.group_columns(result, &keys, &[]);
        let specimen_columns = self.specimen_columns(&layout, &[], 0);
        Some(vec![shape_beside(keys, &group_columns), shape_beside(layout, &specimen_columns)])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let host = task.host;
        let (data, origins) = Origins::take_from(task.input("data")?);
        host.method(format!(
            "Replicates of `{}` were averaged, without those that were implausible or over {} % from their \
             median.",
            self.value,
            names::round(100.0 * self.tolerance)
        ));
        let by: Vec<String> = self.by.iter().map(ToString::to_string).collect();
        let groups = self.screen_groups(&data, &by, host)?;
        warn_of_flagged(&data, &origins, &groups, host);
        warn_of_unlike(&groups, host);

        let first_rows: Vec<usize> = groups.iter().map(|group| group.rows[0]).collect();
        // Starting from a new table leaves behind the annotations, which describe the specimens.
        let keys = Table::new(groups.len()).beside(&data.select(&by)?.take(&first_rows)?);
        let group_columns = self.group_columns(&data.column(&self.value)?, &keys.layout(), &groups);
        let specimen_columns = self.specimen_columns(&data.layout(), &groups, data.rows());
        Ok(vec![keys.beside(&group_columns).into(), data.beside(&specimen_columns).into()])
    }
}

impl Screen {
    /// Returns the settings in the order of [`DIMENSIONS`].
    fn dimensions(&self) -> [&Option<Amount>; 4] {
        [&self.width, &self.depth, &self.diameter, &self.height]
    }

    /// Checks the settings for the dimensions, the mass and the density.
    fn check_measurements(&self, layout: Option<&Layout>, plan: &mut Plan) {
        for (setting, amount) in DIMENSIONS.into_iter().zip(self.dimensions()) {
            if let Some(amount) = amount {
                amount.plan(layout, LENGTH, at!(setting), plan);
            }
        }
        if let Some(mass) = &self.mass {
            mass.plan(layout, MASS, at!("mass"), plan);
            let has_section = self.diameter.is_some() || (self.width.is_some() && self.depth.is_some());
            if !has_section || self.height.is_none() {
                let error = Error::new("a density needs the specimen's volume");
                plan.problem(at!("mass"), error.help("give `height`, and `diameter` or `width` and `depth`"));
            }
        }
        let [least_density, greatest_density] = self.densities;
        if least_density >= greatest_density {
            plan.problem(at!("densities"), Error::new("the least density must come first"));
        }
    }

    fn screen_groups(&self, data: &Table, by: &[String], host: Host) -> Result<Vec<Replicates>> {
        let specimens = self.read_specimens(data, host)?;
        // A reason calls a dimension by its column, where it has one.
        let layout = data.layout();
        let columns = self.dimensions().map(|amount| amount.as_ref()?.column(&layout));
        let [least_density, greatest_density] = self.densities;
        let criteria = Criteria {
            dimension_names: std::array::from_fn(|i| columns[i].as_deref().unwrap_or(DIMENSIONS[i])),
            proportions: self.form,
            result_tolerance: self.tolerance,
            size_tolerance: self.size_tolerance,
            density_tolerance: self.density_tolerance,
            least_density,
            greatest_density,
        };
        let rows_of_groups = data.groups(by)?.rows();
        Ok(rows_of_groups.into_iter().map(|rows| Replicates::screen(rows, &specimens, &criteria)).collect())
    }

    fn read_specimens(&self, data: &Table, host: Host) -> Result<Vec<Specimen>> {
        let read = |amount: &Option<Amount>, unit: WantedUnit| match amount {
            Some(amount) => amount.numbers(data, unit, host),
            None => Ok(vec![f64::NAN; data.rows()]),
        };
        let widths = read(&self.width, LENGTH)?;
        let depths = read(&self.depth, LENGTH)?;
        let diameters = read(&self.diameter, LENGTH)?;
        let heights = read(&self.height, LENGTH)?;
        let results = data.numbers(&self.value)?;
        let masses = read(&self.mass, MASS)?;
        let is_cut_short = records_cut_short(data)?;
        let specimen = |row: usize| Specimen {
            result: results[row],
            width: widths[row],
            depth: depths[row],
            diameter: diameters[row],
            height: heights[row],
            mass: masses[row],
            is_cut_short: is_cut_short[row],
        };
        Ok((0..data.rows()).map(specimen).collect())
    }

    /// Returns the columns to set beside the groups' `keys`, under names that those do not have.
    fn group_columns(&self, result: &Column, keys: &Layout, groups: &[Replicates]) -> Table {
        let taken = keys.clone().with(result.clone());
        // The result's role or row units may refer to a column that the means do not have.
        let mean = result.following(|name| taken.get(name).map(|column| column.name.clone()));
        let number = |name: &str, unit: Option<Unit>| Column::number(taken.free_name(name), unit);
        let each = |statistic: fn(&Replicates) -> f64| -> Vec<f64> { groups.iter().map(statistic).collect() };
        let mut table = Table::new(groups.len())
            .with(&mean, each(Replicates::mean_result))
            .with(mean.renamed(taken.free_name("std")), each(Replicates::standard_deviation))
            .with(number("kept", None), each(|group| group.kept().len() as f64))
            .with(number("flagged", None), each(|group| group.flagged_count() as f64));
        if self.mass.is_some() {
            table = table.with(number("density", Unit::parse("kg/m3")), each(Replicates::mean_density));
        }
        let notes: Vec<Option<&str>> = groups.iter().map(Replicates::note).collect();
        table.with(Column::text(taken.free_name("note")).in_role(ColumnRole::Reason), notes)
    }

    /// Returns the columns to set beside the table of specimens, under names that its `layout` does not have.
    fn specimen_columns(&self, layout: &Layout, groups: &[Replicates], rows: usize) -> Table {
        let mut densities = vec![0.0; rows];
        let mut deviations = vec![0.0; rows];
        let mut reasons = vec![None; rows];
        for group in groups {
            for (i, &row) in group.rows.iter().enumerate() {
                densities[row] = group.specimens[i].density();
                deviations[row] = group.flags.percent_from_median(&group.specimens[i]);
                if !group.flags.reasons[i].is_empty() {
                    reasons[row] = Some(group.flags.reasons[i].join("; "));
                }
            }
        }
        let is_flagged: Vec<bool> = reasons.iter().map(Option::is_some).collect();

        let mut table = Table::new(rows);
        if self.mass.is_some() {
            table = table.with(Column::number(layout.free_name("density"), Unit::parse("kg/m3")), densities);
        }
        let mut reason = Column::reason();
        reason.name = layout.free_name(&reason.name);
        table
            .with(Column::number(layout.free_name("deviation"), Unit::parse("%")), deviations)
            .with(layout.free_name("flagged").as_str(), is_flagged)
            .with(reason, reasons)
    }
}

/// Returns the shape that [`Table::beside`] gives.
fn shape_beside(mut layout: Layout, added: &Table) -> Shape {
    for (column, _) in added.columns() {
        layout = layout.with(column);
    }
    layout.into()
}

/// Returns, for each row, whether `past_peak` says that its record ends before the load falls. Some machines
/// end every record at its peak, so that counts only where most records go on.
fn records_cut_short(data: &Table) -> Result<Vec<bool>> {
    let Ok(column) = data.column("past_peak") else { return Ok(vec![false; data.rows()]) };
    let cells = data.texts(&column.name)?;
    let going_on = cells.iter().filter(|cell| cell.as_deref() == Some("true")).count();
    let most_go_on = 2 * going_on > cells.len();
    Ok(cells.iter().map(|cell| most_go_on && cell.as_deref() == Some("false")).collect())
}

fn warn_of_flagged(data: &Table, origins: &Origins, groups: &[Replicates], host: Host) {
    let labels = data.texts("specimen").unwrap_or_default();
    let all = groups.iter().flat_map(|group| group.rows.iter().zip(&group.flags.reasons));
    let flagged: Vec<_> = all.filter(|(_, reasons)| !reasons.is_empty()).collect();
    for &(&row, reasons) in flagged.iter().take(MOST_WARNINGS) {
        let label = match labels.get(row) {
            Some(Some(label)) => format!(" (`{label}`)"),
            _ => String::new(),
        };
        let place = origins.describe(&[row]);
        host.warn(format!("{place}{label} is kept out of the means: {}", reasons.join("; ")));
    }
    if flagged.len() > MOST_WARNINGS {
        let more = flagged.len() - MOST_WARNINGS;
        host.warn(format!("{more} more are flagged; the output `specimens` has every reason"));
    }
}

fn warn_of_unlike(groups: &[Replicates], host: Host) {
    let unlike = groups.iter().filter(|group| !group.flags.are_alike).count();
    if unlike > 0 {
        let unlike = names::count(unlike, "group");
        host.warn(format!(
            "no mean for {unlike} of different shapes or sizes; add to `by` what tells them apart"
        ));
    }
}
