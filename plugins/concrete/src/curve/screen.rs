//! `curve.screen`: the means of replicates, without the specimens that cannot be trusted.

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::verdicts::{DIMENSIONS, Form, Limits, Specimen, Verdict, judge};
use crate::amount::{Amount, Wanted};

/// Past this many, the warnings of flagged specimens are left to the table.
const MOST_NAMED: usize = 10;

/// Flags implausible specimens and outlying replicates, and gives the means of the others.
///
/// A specimen is flagged, with the reason, if:
///
/// 1. it has no result, a dimension is under 10 mm or over 10 m, its proportions are not those of `form`, or its
///    density is outside `densities`; or its `past_peak`, from `curve.metrics`, is false while most are true;
/// 2. a dimension or its density departs from the median of its replicates, while most of them agree;
/// 3. its result is more than `tolerance` from the median of the replicates that 1 and 2 have left.
///
/// A lone specimen is judged by 1 only. Two are equally far from their median, so both are kept or both are
/// flagged. A group in which cubes and cylinders, or different sizes, remain has no mean. The `note` of the means
/// says when any of this applies.
///
/// Each dimension, and the mass, is a column or a constant with its unit. What is not given is not checked. A row
/// with a `diameter` is a cylinder.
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
    form: Form,
    /// How far a result may be from the median, as a share of it.
    #[serde(default = "percent::<15>")]
    #[schemars(extend("unit" = "1"))]
    tolerance: f64,
    /// How far a dimension may be from a cube's median edge, or from the replicates' median, as a share of it.
    #[serde(default = "percent::<5>")]
    #[schemars(extend("unit" = "1"))]
    size_tolerance: f64,
    /// How far a density may be from the replicates' median, as a share of it.
    #[serde(default = "percent::<10>")]
    #[schemars(extend("unit" = "1"))]
    density_tolerance: f64,
    /// The least and the greatest plausible density, in kg/m3. The default spans foamed to heavyweight concrete.
    #[serde(default = "any_concrete")]
    #[schemars(extend("unit" = "kg/m3"))]
    densities: [f64; 2],
}

fn percent<const N: u8>() -> f64 {
    f64::from(N) / 100.0
}

fn any_concrete() -> [f64; 2] {
    [300.0, 6500.0]
}

/// One set of replicates.
struct Group {
    rows: Vec<usize>,
    specimens: Vec<Specimen>,
    verdict: Verdict,
}

impl Group {
    fn kept(&self) -> impl Iterator<Item = &Specimen> {
        let judged = self.specimens.iter().zip(&self.verdict.reasons);
        judged.filter(|(_, reasons)| self.verdict.alike && reasons.is_empty()).map(|(specimen, _)| specimen)
    }

    fn flagged(&self) -> usize {
        self.verdict.reasons.iter().filter(|reasons| !reasons.is_empty()).count()
    }

    fn mean(&self, of: impl Fn(&Specimen) -> f64) -> f64 {
        pozzolan_sdk::statistics::known_mean(self.kept().map(of))
    }

    /// That of a sample.
    fn deviation(&self) -> f64 {
        pozzolan_sdk::statistics::deviation(&Vec::from_iter(self.kept().map(|specimen| specimen.value)))
    }

    fn note(&self) -> Option<&'static str> {
        match self.kept().count() {
            _ if !self.verdict.alike => Some("no mean: the specimens differ in shape or size"),
            0 => Some("no mean: every specimen is flagged"),
            1 => Some("only one specimen"),
            2 => Some("only two specimens"),
            _ => None,
        }
    }
}

impl Operator for Screen {
    const NAME: &str = "curve.screen";
    const INPUTS: &[Port] = &[Port::table("data", "A row for each specimen.")];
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

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data");
        for (name, amount) in DIMENSIONS.into_iter().zip(self.dimensions()) {
            amount
                .iter()
                .for_each(|amount| amount.plan(layout.as_ref(), Wanted::Declared("mm"), at!(name), plan));
        }
        if let Some(mass) = &self.mass {
            mass.plan(layout.as_ref(), Wanted::Declared("kg"), at!("mass"), plan);
            let has_section = self.diameter.is_some() || (self.width.is_some() && self.depth.is_some());
            if !has_section || self.height.is_none() {
                let error = Error::new("a density needs the specimen's volume");
                plan.problem(at!("mass"), error.help("give `height`, and `diameter` or `width` and `depth`"));
            }
        }
        for (name, share) in [
            ("tolerance", self.tolerance),
            ("size_tolerance", self.size_tolerance),
            ("density_tolerance", self.density_tolerance),
        ] {
            if !(share > 0.0 && share <= 1.0) {
                let error = Error::new(format!("`{name}` is {share}, but must be above 0 and at most 1"));
                plan.problem(at!(name), error.help("write 15 % as 0.15"));
            }
        }
        if self.densities[0] >= self.densities[1] {
            plan.problem(at!("densities"), Error::new("the least density must come first"));
        }
        let layout = layout?;
        let value = plan.check(at!("value"), layout.number(&self.value));
        let by: Vec<_> =
            self.by.placed(at!("by")).map(|(at, name)| plan.check(at, layout.column(name))).collect();
        let (value, by) = (value?, by.into_iter().collect::<Option<Vec<_>>>()?);
        if by.contains(&value) {
            plan.problem(
                at!("by"),
                Error::new(format!("`{}` is the result, and cannot group it", value.name)),
            );
        }
        let keys = Layout::new(by.into_iter().cloned());
        let (means, specimens) = (self.means(value, &keys, &[]), self.specimens(&layout, &[], 0));
        let beside =
            |layout, added: Table| added.layout().columns.into_iter().fold(layout, Layout::with).into();
        Some(vec![beside(keys, means), beside(layout.clone(), specimens)])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (data, host): (Table, _) = (task.input("data")?, task.host);
        host.method(format!(
            "Replicates of `{}` were averaged, without those that were implausible or over {} % from their median.",
            self.value,
            names::round(100.0 * self.tolerance)
        ));
        let read = |amount: &Option<Amount>, unit| match amount {
            Some(amount) => amount.numbers(&data, Wanted::Declared(unit), host),
            None => Ok(vec![f64::NAN; data.rows()]),
        };
        let dimensions =
            self.dimensions().map(|amount| read(amount, "mm")).into_iter().collect::<Result<Vec<_>>>()?;
        let (values, masses) = (data.numbers(&self.value)?, read(&self.mass, "kg")?);
        // Some machines end every record at its peak.
        let ends =
            data.layout().get("past_peak").map_or(Ok(Vec::new()), |column| data.texts(&column.name))?;
        let says = |end: &Option<String>, word: &str| end.as_deref() == Some(word);
        let most_go_on = 2 * ends.iter().filter(|end| says(end, "true")).count() > ends.len();
        let specimen = |&row: &usize| Specimen {
            is_cut_short: most_go_on && says(&ends[row], "false"),
            value: values[row],
            dimensions: std::array::from_fn(|i| dimensions[i][row]),
            mass: masses[row],
        };
        let columns = self.dimensions().map(|amount| amount.as_ref()?.column(&data.layout()));
        let limits = Limits {
            names: std::array::from_fn(|i| columns[i].as_deref().unwrap_or(DIMENSIONS[i])),
            form: self.form,
            value: self.tolerance,
            size: self.size_tolerance,
            density: self.density_tolerance,
            densities: self.densities,
        };
        let by: Vec<String> = self.by.iter().map(ToString::to_string).collect();
        let group = |rows: Vec<usize>| {
            let specimens: Vec<Specimen> = rows.iter().map(specimen).collect();
            Group { verdict: judge(&specimens, &limits), rows, specimens }
        };
        let groups: Vec<Group> = data.groups(&by)?.rows().into_iter().map(group).collect();
        warn(&data, &groups, host);

        let keys = data.select(&by)?.take(&groups.iter().map(|group| group.rows[0]).collect::<Vec<_>>())?;
        let keys = Table::new(keys.rows()).beside(&keys);
        let means = self.means(&data.column(&self.value)?, &keys.layout(), &groups);
        let specimens = self.specimens(&data.layout(), &groups, data.rows());
        Ok(vec![keys.beside(&means).into(), data.beside(&specimens).into()])
    }
}

impl Screen {
    fn dimensions(&self) -> [&Option<Amount>; 4] {
        [&self.width, &self.depth, &self.diameter, &self.height]
    }

    /// The columns to set beside the groups' `keys`.
    fn means(&self, value: &Column, keys: &Layout, groups: &[Group]) -> Table {
        let taken = keys.clone().with(value.clone());
        let number = |name, unit| Column::number(taken.free_name(name), unit);
        let each = |of: &dyn Fn(&Group) -> f64| groups.iter().map(of).collect::<Vec<_>>();
        let mut table = Table::new(groups.len())
            .with(value, each(&|group| group.mean(|specimen| specimen.value)))
            .with(number("std", value.unit.clone()), each(&Group::deviation))
            .with(number("kept", None), each(&|group| group.kept().count() as f64))
            .with(number("flagged", None), each(&|group| group.flagged() as f64));
        if self.mass.is_some() {
            table = table.with(number("density", Unit::parse("kg/m3")), each(&|g| g.mean(Specimen::density)));
        }
        table.with(Column::text(taken.free_name("note")), groups.iter().map(Group::note).collect::<Vec<_>>())
    }

    /// The columns to set beside those of the specimens, which have `layout`.
    fn specimens(&self, layout: &Layout, groups: &[Group], rows: usize) -> Table {
        let (mut densities, mut deviations, mut reasons) =
            (vec![0.0; rows], vec![0.0; rows], vec![None; rows]);
        for Group { rows, specimens, verdict } in groups {
            for ((&row, specimen), why) in rows.iter().zip(specimens).zip(&verdict.reasons) {
                densities[row] = specimen.density();
                deviations[row] = 100.0 * (specimen.value - verdict.median) / verdict.median.abs();
                reasons[row] = Some(why.join("; ")).filter(|why| !why.is_empty());
            }
        }
        let mut table = Table::new(rows);
        if self.mass.is_some() {
            table = table.with(Column::number(layout.free_name("density"), Unit::parse("kg/m3")), densities);
        }
        table
            .with(Column::number(layout.free_name("deviation"), Unit::parse("%")), deviations)
            .with(
                layout.free_name("flagged").as_str(),
                reasons.iter().map(Option::is_some).collect::<Vec<_>>(),
            )
            .with(Column::text(layout.free_name("reason")), reasons)
    }
}

fn warn(data: &Table, groups: &[Group], host: Host) {
    let labels = data.texts("specimen").unwrap_or_default();
    let judged = groups.iter().flat_map(|group| group.rows.iter().zip(&group.verdict.reasons));
    let mut flagged = judged.filter(|(_, reasons)| !reasons.is_empty());
    for (&row, reasons) in flagged.by_ref().take(MOST_NAMED) {
        let label = labels.get(row).cloned().flatten().map_or(String::new(), |label| format!(" (`{label}`)"));
        host.warn(format!("row {}{label} is kept out of the means: {}", row + 1, reasons.join("; ")));
    }
    if let more @ 1.. = flagged.count() {
        host.warn(format!("{more} more are flagged; the output `specimens` has every reason"));
    }
    if let mixed @ 1.. = groups.iter().filter(|group| !group.verdict.alike).count() {
        let mixed = names::count(mixed, "group");
        host.warn(format!(
            "no mean for {mixed} of different shapes or sizes; add to `by` what tells them apart"
        ));
    }
}
