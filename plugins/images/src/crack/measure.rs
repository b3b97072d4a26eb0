//! `crack.measure` gives each crack of a crack map its length, its widths and its severity. The measuring in
//! pixels is done in `size`. This file finds the photo's scale, and makes the table.

use pozzolan_imaging::cracks::Bounds;
use pozzolan_imaging::pictures::{Grey, pixel_size};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

use super::axis;
use super::columns::{box_columns, labels_followed_by, with_boxes};
use super::finder::{Finder, MAPS, MappedPhoto};
use super::size::{Ruler, Size};
use crate::prepare::RESIZED_BY;

/// A crack that measures fewer pixels than this may only be as wide as the photo's blur.
const FINEST_RELIABLE_WIDTH: f64 = 2.0;

/// Measures each crack in a crack map: a row for each, and none for a photo of sound concrete.
///
/// `length` is that of its centre line with all its branches. Its width is taken across that line every two
/// pixels, in the photo itself, between the places where it is half as dark as at its bottom. That is good to
/// a fraction of a pixel, but a crack that is finer than the photo's blur comes out as wide as the blur.
/// Without a photo, the map is measured.
///
/// `max_width` is the greatest median of five or more neighbouring widths, `area` is the length times the
/// `mean_width`, and `direction` is that of its main axis, anticlockwise from the horizontal. Its box is in
/// pixels from the top left.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Measure {
    /// The size of a pixel of the photo as it was read, in millimetres unless it has a unit, or the column
    /// that has it. Without it, sizes are in pixels, and there is no severity.
    scale: Option<ColumnName>,
    /// The greatest widths from which a crack is `moderate`, and `severe`. A finer one is `minor`. Bare
    /// numbers are in millimetres.
    severity: [Quantity; 2],
    #[serde(flatten)]
    finder: Finder,
}

impl Default for Measure {
    fn default() -> Self {
        Self { scale: None, severity: [0.1, 0.3].map(Quantity::from), finder: Finder::default() }
    }
}

impl Operator for Measure {
    const NAME: &str = "crack.measure";
    const INPUTS: &[Port] = &[MAPS];
    const OUTPUTS: &[Port] = &[Port::table(
        "cracks",
        "For each photo and `crack`: `length`, `mean_width`, `max_width`, `area`, `direction`, `severity` \
         and its box.",
    )];
    const EXAMPLE: &str =
        "uses: crack.measure\nin: { data: maps }\nwith: { scale: 0.05, severity: [0.2, 0.4] }";
    const EXAMPLE_RESULT: &str = "\
        file,crack,length [mm],mean_width [mm],max_width [mm],direction [deg],severity";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let limits = plan.check(at!("severity"), self.severity_limits()).unwrap_or_default();
        let layout = self.finder.plan(plan)?;
        match self.scale() {
            Some(Scale::Fixed(size)) => {
                plan.check(at!("scale"), pixel_size(&size));
            }
            Some(Scale::InColumn(name)) => {
                plan.check(at!("scale"), layout.number(name));
            }
            None => {}
        }
        // A table of no cracks gives the columns.
        let no_cracks = Table::new(0).with("crack", Vec::<i64>::new());
        let sizes = self.with_sizes(no_cracks, &[], 1.0, limits).layout().columns;
        Some(vec![labels_followed_by(&layout, sizes.into_iter().chain(box_columns())).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        task.host.method(
            "The cracks in {data} were measured along their centre lines, with widths at half their depth in \
             grey.",
        );
        self.finder.run(self, task, |photo| self.measure(photo, task.host))
    }
}

/// The two meanings of the setting `scale`.
enum Scale<'a> {
    Fixed(Quantity),
    InColumn(&'a str),
}

/// The widths in millimetres from which a crack is moderate, and severe.
#[derive(Clone, Copy, Default)]
struct SeverityLimits {
    moderate: f64,
    severe: f64,
}

impl SeverityLimits {
    fn class_of(self, width: f64) -> &'static str {
        if width >= self.severe {
            "severe"
        } else if width >= self.moderate {
            "moderate"
        } else {
            "minor"
        }
    }
}

struct MeasuredCrack {
    /// The size in pixels.
    size: Size,
    /// The direction in degrees.
    direction: f64,
}

impl Measure {
    /// A row for each of one photo's cracks.
    fn measure(&self, mut mapped: MappedPhoto, host: Host) -> Result<Table> {
        let photo = mapped.photo.take().map(Grey::of);
        let ruler = Ruler { map: &mapped.map, photo: photo.as_ref() };
        let measured = host.map(mapped.cracks.len(), |i| {
            let crack = &mapped.cracks[i];
            Ok(MeasuredCrack {
                size: Size::of(crack, self.finder.gap, ruler),
                direction: axis::direction(crack),
            })
        })?;
        if self.scale.is_some() && measured.iter().any(|crack| crack.size.mean_width < FINEST_RELIABLE_WIDTH)
        {
            host.note("a crack is under two pixels wide, so its true width may be less");
        }

        let per_pixel = self.length_per_pixel(&mapped.row, host)?;
        let table = self.with_sizes(mapped.crack_rows()?, &measured, per_pixel, self.severity_limits()?);
        let boxes: Vec<Bounds> = mapped.cracks.iter().map(|crack| crack.bounds).collect();
        Ok(with_boxes(table, &boxes))
    }

    /// The setting is a size if it reads as one, with a decimal point or a comma. Otherwise it names a
    /// column.
    fn scale(&self) -> Option<Scale<'_>> {
        let text = self.scale.as_ref()?;
        match Quantity::parse(&text.replace(',', ".")) {
            Some(size) => Some(Scale::Fixed(size)),
            None => Some(Scale::InColumn(text)),
        }
    }

    fn severity_limits(&self) -> Result<SeverityLimits> {
        let millimetres = Unit::named("mm");
        let moderate = self.severity[0].in_unit(&millimetres)?;
        let severe = self.severity[1].in_unit(&millimetres)?;
        if moderate > severe {
            bail!("the limits must rise");
        }
        Ok(SeverityLimits { moderate, severe })
    }

    /// The millimetres in a pixel of a row's photo, after any resizing. With no scale it is 1.
    fn length_per_pixel(&self, row: &Table, host: Host) -> Result<f64> {
        let Some(scale) = self.scale() else { return Ok(1.0) };
        let resized_by = row.numbers(RESIZED_BY).map_or(1.0, |factors| factors[0]);
        if resized_by.is_nan() {
            let error = Error::new("the photo has been squeezed, so it has no one scale");
            return Err(error.help("resize it with `longest`"));
        }
        let as_read = match scale {
            Scale::Fixed(size) => pixel_size(&size)?,
            Scale::InColumn(name) => pixel_size_in_column(row, name, host)?,
        };
        let millimetres = as_read / resized_by;
        if !(millimetres.is_normal() && millimetres > 0.0) {
            return Err(Error::new("the scale must be above zero").at(at!("scale")));
        }
        Ok(millimetres)
    }

    /// Adds the sizes, to a table that has a row for each crack.
    fn with_sizes(
        &self,
        table: Table,
        cracks: &[MeasuredCrack],
        per_pixel: f64,
        limits: SeverityLimits,
    ) -> Table {
        let unit = Unit::named(if self.scale.is_some() { "mm" } else { "px" });
        let length_column = |name: &str| Column::number(name, Some(unit.clone()));
        let scaled = |length: &dyn Fn(&Size) -> f64| -> Vec<f64> {
            cracks.iter().map(|crack| per_pixel * length(&crack.size)).collect()
        };
        let max_widths = scaled(&|size| size.max_width);
        let areas = scaled(&|size| per_pixel * size.length * size.mean_width);
        let directions: Vec<f64> = cracks.iter().map(|crack| crack.direction).collect();

        let table = table
            .with(length_column("length"), scaled(&|size| size.length))
            .with(length_column("mean_width"), scaled(&|size| size.mean_width))
            .with(length_column("max_width"), max_widths.clone())
            .with(Column::number("area", unit.power(2.0)), areas)
            .with(Column::number("direction", Unit::parse("deg")), directions);
        if self.scale.is_none() {
            return table;
        }
        let severities: Vec<&str> = max_widths.into_iter().map(|width| limits.class_of(width)).collect();
        table.with("severity", severities)
    }
}

/// The millimetres in a pixel, from a column that is in a length, in a length per pixel, or has no unit.
fn pixel_size_in_column(row: &Table, name: &str, host: Host) -> Result<f64> {
    let millimetres = Unit::named("mm");
    let wanted_unit = match row.column(name)?.shown_unit() {
        Some(unit) if unit.converts_to(&millimetres) => Some(millimetres),
        Some(_) => Some(millimetres.per(&Unit::named("px"))),
        None => None,
    };
    Ok(row.conform(&[Column::number(name, wanted_unit)], host)?.numbers(name)?[0])
}
