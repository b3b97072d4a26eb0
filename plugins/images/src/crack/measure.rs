//! `crack.measure`: each crack's length, widths and severity.

use pozzolan_imaging::pictures::{Grey, pixel_size};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

use super::size::{Ruler, Size};
use super::{Finder, MAPS, axis, box_columns, labels, with_boxes};

const SEVERITIES: [&str; 3] = ["minor", "moderate", "severe"];

/// Measures each crack in a crack map: a row for each, and none for a photo of sound concrete.
///
/// `length` is that of its centre line with all its branches. Its width is taken across that line every two pixels, in
/// the photo itself, between the places where it is half as dark as at its bottom. That is good to a fraction of a pixel,
/// but a crack that is finer than the photo's blur comes out as wide as the blur. Without a photo, the map is measured.
///
/// `max_width` is the greatest median of five or more neighbouring widths, `area` is the length times the `mean_width`,
/// and `direction` is that of its main axis, anticlockwise from the horizontal. Its box is in pixels from the top left.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Measure {
    /// The size of a pixel of the photo as it was read, in millimetres unless it has a unit, or the column that has
    /// it. Without it, sizes are in pixels, and there is no severity.
    scale: Option<ColumnName>,
    /// The greatest widths from which a crack is `moderate`, and `severe`. A finer one is `minor`. Bare numbers are
    /// in millimetres.
    severity: [Quantity; 2],
    #[serde(flatten)]
    finder: Finder,
}

impl Default for Measure {
    fn default() -> Self {
        Self { scale: None, severity: [0.1, 0.3].map(Quantity::from), finder: Finder::default() }
    }
}

impl Measure {
    fn constant(&self) -> Option<Quantity> {
        Quantity::parse(&self.scale.as_ref()?.replace(',', "."))
    }

    /// The limits of severity in millimetres.
    fn limits(&self) -> Result<[f64; 2]> {
        let millimetres = Unit::named("mm");
        let moderate = self.severity[0].in_unit(&millimetres)?;
        let severe = self.severity[1].in_unit(&millimetres)?;
        if moderate > severe {
            bail!("the limits must rise");
        }
        Ok([moderate, severe])
    }

    fn scale(&self, row: &Table, host: Host) -> Result<f64> {
        let Some(name) = &self.scale else { return Ok(1.0) };
        let per_pixel = |unit: &Unit| {
            if unit.converts_to(&Unit::named("mm")) {
                Unit::named("mm")
            } else {
                Unit::named("mm").per(&Unit::named("px"))
            }
        };
        let own = || {
            Ok::<_, Error>(
                row.conform(
                    &[Column::number(name.to_string(), row.column(name)?.shown_unit().map(per_pixel))],
                    host,
                )?
                .numbers(name)?[0],
            )
        };
        let resized = row.numbers(crate::prepare::RESIZED).map_or(1.0, |own| own[0]);
        if resized.is_nan() {
            return Err(Error::new("the photo has been squeezed, so it has no one scale")
                .help("resize it with `longest`"));
        }
        Some(self.constant().map_or_else(own, |scale| pixel_size(&scale))? / resized)
            .filter(|own| own.is_normal() && *own > 0.0)
            .ok_or_else(|| Error::new("the scale must be above zero").at(at!("scale")))
    }

    fn with_sizes(&self, table: Table, sizes: &[(Size, f64)], scale: f64, limits: [f64; 2]) -> Table {
        let unit = Unit::named(if self.scale.is_some() { "mm" } else { "px" });
        let (length, each) = (
            |name| Column::number(name, Some(unit.clone())),
            |of: &dyn Fn(&Size) -> f64| sizes.iter().map(|own| scale * of(&own.0)).collect::<Vec<_>>(),
        );
        let table = table
            .with(length("length"), each(&|own| own.length))
            .with(length("mean_width"), each(&|own| own.mean_width))
            .with(length("max_width"), each(&|own| own.max_width))
            .with(Column::number("area", unit.power(2.0)), each(&|own| scale * own.length * own.mean_width))
            .with(
                Column::number("direction", Unit::parse("deg")),
                sizes.iter().map(|own| own.1).collect::<Vec<_>>(),
            );
        let severity = |width: f64| SEVERITIES[limits.iter().filter(|limit| width >= **limit).count()];
        if self.scale.is_none() {
            table
        } else {
            table.with("severity", each(&|own| own.max_width).into_iter().map(severity).collect::<Vec<_>>())
        }
    }
}

impl Operator for Measure {
    const NAME: &str = "crack.measure";
    const INPUTS: &[Port] = &[MAPS];
    const OUTPUTS: &[Port] = &[Port::table(
        "cracks",
        "For each photo and `crack`: `length`, `mean_width`, `max_width`, `area`, `direction`, `severity` and its box.",
    )];
    const EXAMPLE: &str =
        "uses: crack.measure\nin: { data: maps }\nwith: { scale: 0.05, severity: [0.2, 0.4] }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let limits = plan.check(at!("severity"), self.limits()).unwrap_or_default();
        let layout = self.finder.plan(plan)?;
        match (&self.scale, self.constant()) {
            (_, Some(_)) => _ = plan.check(at!("scale"), self.scale(&Table::new(1), Host::NONE)),
            (Some(name), _) => _ = plan.check(at!("scale"), layout.number(name)),
            _ => {}
        }
        let own = self
            .with_sizes(Table::new(0).with("crack", Vec::<i64>::new()), &[], 1.0, limits)
            .layout()
            .columns;
        Some(vec![own.into_iter().chain(box_columns()).fold(labels(&layout), Layout::with).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        task.host.method("The cracks in {data} were measured along their centre lines, with widths at half their depth in grey.");
        self.finder.each(self, task, |row, mut scene| {
            let photo = scene.photo.take().map(Grey::of);
            let (ruler, all) = (Ruler { map: &scene.map, photo: photo.as_ref() }, &scene.cracks);
            let sizes = task.host.map(all.len(), |i| {
                Ok((ruler.measure(&all[i], self.finder.gap), axis::direction(&all[i])))
            })?;
            if self.scale.is_some() && sizes.iter().any(|own| own.0.mean_width < 2.0) {
                task.host.note("a crack is under two pixels wide, so its true width may be less");
            }
            Ok(with_boxes(
                self.with_sizes(scene.rows()?, &sizes, self.scale(row, task.host)?, self.limits()?),
                &all.iter().map(|own| own.bounds).collect::<Vec<_>>(),
            ))
        })
    }
}
