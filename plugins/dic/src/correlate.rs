//! `dic.correlate`: displacement fields from images of a speckled surface.

use pozzolan_contracts::Photo;
use pozzolan_fields::Region;
use pozzolan_imaging::pictures::pixel_size;
use pozzolan_imaging::pictures::{self as pictures, Grey};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::{Place, names};

use crate::correlation::{Displacement, Options, Series};

/// Measures how a speckled surface has moved between a reference image and others, by 2-D subset correlation.
///
/// Each subset is matched with an affine shape, whatever the brightness and the contrast. No seed is needed, and each
/// side of a crack is found on its own. A point is left empty if it does not converge, correlates too weakly, has
/// texture in one direction or on one side only, is five times as uncertain as most, or has left the image. `uncertainty` is the scatter that the images' noise causes.
///
/// Each image on `images` is compared with the reference, and cached, on its own. For a long test in which the pattern
/// changes, connect the frames to `series` instead: whenever one would lose points, the frame before it becomes the
/// reference, and the displacements are added up. A frame there that cannot be used is left empty, with a warning.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Correlate {
    /// The side of a subset in pixels. An even one is raised by 1, to give it a centre.
    #[schemars(range(min = 7, max = 301))]
    subset: usize,
    /// The distance between the points, in pixels. They lie on its multiples.
    #[schemars(range(min = 1, max = 1000))]
    step: usize,
    /// The size of a pixel, in millimetres unless it has a unit. Without it, lengths are in pixels.
    #[schemars(range(min = 0.000_001, max = 1000))]
    scale: Option<Quantity>,
    /// The pixel, as `[column, row]` from 0, at which `x` and `y` are zero. The default is the bottom left one.
    origin: Option<[f64; 2]>,
    #[serde(flatten)]
    region: Region,
    /// The least zero-normalised cross-correlation at which a match counts. One below 0.9 must also be near the
    /// image's median.
    #[schemars(range(min = 0.5, max = 1))]
    least_correlation: f64,
    /// How far a piece of the surface may have moved from the reference, in pixels.
    #[schemars(range(min = 1, max = 1000))]
    search: usize,
}

impl Default for Correlate {
    fn default() -> Self {
        let region = Region::default();
        Self { subset: 31, step: 10, scale: None, origin: None, region, least_correlation: 0.8, search: 200 }
    }
}

impl Operator for Correlate {
    const NAME: &str = "dic.correlate";
    const INPUTS: &[Port] = &[
        Port::table("reference", "One image, before loading."),
        Port::table("images", "The images under load.").by_part().optional(),
        Port::table("series", "In place of `images`: the frames of one test, in their order.").optional(),
        Port::table("mask", "One image of the same size, which is dark where nothing is to be measured.")
            .optional(),
    ];
    const OUTPUTS: &[Port] = &[Port::table(
        "field",
        "For each image and point: `x` and `y` (upwards), `u`, `v`, `correlation` and `uncertainty`.",
    )];
    const EXAMPLE: &str = "\
uses: dic.correlate
in: { reference: reference, series: images }
with: { subset: 25, step: 8, scale: 0.2, region: y > 10 }";
    const CITATIONS: &[&str] = &[
        "Pan, Li and Tong (2013). Fast, robust and accurate digital image correlation calculation without redundant \
         computations. Experimental Mechanics 53, 1277-1289.",
        "Pan (2009). Reliability-guided digital image correlation for image deformation measurement. Applied Optics \
         48(8), 1535-1542.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        plan.check(at!("scale"), self.scale.as_ref().map(pixel_size).transpose());
        if plan.inputs("images").is_empty() == plan.inputs("series").is_empty() {
            plan.problem(at!(), Error::new("connect the images under load to either `images` or `series`"));
        }
        for port in ["reference", "images", "series", "mask"] {
            plan.layout(port)
                .and_then(|layout| plan.check(Place::port(port), pictures::column_of(&layout).map(drop)));
        }
        self.region.plan(&self.places(Table::new(0), &[], &Photo::default()).layout(), plan);
        let labels = pictures::labels(&plan.layout("images").or(plan.layout("series"))?);
        let own = self.field(Table::new(0), &[], &Photo::default()).layout().columns;
        Some(vec![Layout::new([labels, own].concat()).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let (host, reference) = (task.host, only(&task.input("reference")?, "reference")?);
        let origin = self.origin.unwrap_or([0.0, reference.height as f64 - 1.0]);
        let photo =
            Photo { scale: self.scale.as_ref().map_or(Ok(1.0), pixel_size)?, origin, subset: self.subset };
        let mask = self.mask(&reference, task.optional("mask")?, &photo)?;
        let (half, &Self { step, least_correlation, search, .. }) = (self.subset / 2, self);
        let series =
            Series::new(&reference, mask.as_ref(), Options { half, step, least_correlation, search })?;
        drop((reference, mask));
        let (port, frames): (_, Parts) = match task.optional("images")? {
            Some(images) => ("images", images),
            None => ("series", task.input("series")?),
        };
        host.method(format!(
            "Displacements in {{{port}}} were measured by digital image correlation, with affine subsets of {} pixels at \
             a step of {step}.",
            2 * half + 1
        ));
        let layout = frames.layout();
        let (image, labels) = (pictures::column_of(&layout)?.name.clone(), pictures::labels(&layout));
        let labels: Vec<String> = labels.into_iter().map(|column| column.name).collect();
        let empty = Table::concat(frames.schema(), &[])?.select(&labels)?;
        let schema = self.field(empty, &[], &photo).batch().schema();
        let mut tracker = Tracker {
            settings: self.clone(),
            series,
            photo,
            image,
            labels,
            is_series: port == "series",
            host,
        };
        let rows = frames.flat_map(|part| match part {
            Ok(part) => (0..part.rows()).map(|row| part.take(&[row])).collect(),
            Err(error) => vec![Err(error)],
        });
        let fields = Parts::new(schema, rows.map(move |row| tracker.follow(&row?)));
        // A series is too large to hold. A single image is finished here, where an error is the task's own.
        Ok(vec![if port == "series" { fields.into() } else { fields.whole()?.into() }])
    }
}

fn name(row: &Table) -> String {
    row.texts("file").ok().and_then(|mut names| names.pop()?).unwrap_or("an image".into())
}

fn only(table: &Table, port: &str) -> Result<Grey> {
    let [file] = pictures::cells(table, &pictures::column_of(&table.layout())?.name)?[..] else {
        return Err(
            Error::new(format!("`{port}` takes one image, not {}", table.rows())).at(Place::port(port))
        );
    };
    let grey = Grey::decode(file).map_err(|error| error.context(name(table)))?;
    if grey.is_blank() && port == "reference" {
        bail!("{}: the reference is blank", name(table));
    }
    Ok(grey)
}

impl Correlate {
    fn length(&self, name: &str) -> Column {
        Column::number(name, Unit::parse(if self.scale.is_some() { "mm" } else { "px" }))
    }

    fn places(&self, table: Table, pixels: &[[i32; 2]], photo: &Photo) -> Table {
        let side = |axis: usize| {
            pixels.iter().map(|pixel| photo.place(pixel.map(f64::from))[axis]).collect::<Vec<_>>()
        };
        table.with(self.length("x"), side(0)).with(self.length("y"), side(1))
    }

    fn field(&self, labels: Table, points: &[([i32; 2], Option<Displacement>)], photo: &Photo) -> Table {
        let each = |value: &dyn Fn(Displacement) -> f64| {
            points.iter().map(|own| own.1.map_or(f64::NAN, value)).collect::<Vec<_>>()
        };
        self.places(labels, &points.iter().map(|own| own.0).collect::<Vec<_>>(), photo)
            .with(self.length("u"), each(&|own| photo.scale * own.by[0]))
            .with(self.length("v"), each(&|own| -photo.scale * own.by[1]))
            .with("correlation", each(&|own| own.correlation))
            .with(self.length("uncertainty"), each(&|own| photo.scale * own.uncertainty))
            .annotated(Photo::KEY, photo)
    }

    /// 1 for the pixels that both the mask's image and the region allow.
    fn mask(&self, reference: &Grey, given: Option<Table>, photo: &Photo) -> Result<Option<Grey>> {
        let (width, height) = (reference.width, reference.height);
        let mut mask = match &given {
            Some(table) => only(table, "mask")?,
            None if self.region.is_everywhere() => return Ok(None),
            None => Grey { width, height, values: vec![1.0; width * height] },
        };
        if let Some(table) = given.filter(|_| (mask.width, mask.height) != (width, height)) {
            bail!(
                "{}: the mask has {} by {} pixels, and the reference {width} by {height}",
                name(&table),
                mask.width,
                mask.height
            );
        }
        let brightest = mask.values.iter().copied().fold(0.0, f32::max);
        for (y, row) in mask.values.chunks_mut(width).enumerate() {
            let pixels: Vec<[i32; 2]> = (0..width as i32).map(|x| [x, y as i32]).collect();
            let inside = self.region.holds(&self.places(Table::new(width), &pixels, photo))?;
            row.iter_mut()
                .zip(inside)
                .for_each(|(value, inside)| *value = f32::from(inside && *value > 0.5 * brightest));
        }
        Ok(Some(mask))
    }
}

/// Turns one image after the other into its field, as the host asks for them.
struct Tracker {
    settings: Correlate,
    series: Series,
    photo: Photo,
    image: String,
    labels: Vec<String>,
    is_series: bool,
    host: Host,
}

impl Tracker {
    fn follow(&mut self, row: &Table) -> Result<Table> {
        let (host, updates) = (self.host, self.series.updates);
        if !self.is_series {
            self.series.forget();
        }
        let frame = Grey::decode(pictures::cells(row, &self.image)?[0]);
        let found = match frame.and_then(|frame| self.series.follow(frame, host)) {
            Err(error) if self.is_series => {
                host.proceed()?;
                host.warn(format!("{} is left empty: {error}", name(row)));
                vec![None; self.series.points.centres.len()]
            }
            found => found?,
        };
        if self.series.updates > updates {
            host.note(format!("the frame before {} became the reference", name(row)));
        }
        let points: Vec<_> = self
            .series
            .points
            .centres
            .iter()
            .zip(found)
            .filter_map(|(at, own)| Some(((*at)?, own)))
            .collect();
        let lost = points.iter().filter(|own| own.1.is_none()).count();
        if 2 * lost > points.len() && lost < points.len() {
            host.note(format!(
                "in {}, {lost} of {} were not found",
                name(row),
                names::count(points.len(), "point")
            ));
        }
        let labels = row.select(&self.labels)?.take(&vec![0; points.len()])?;
        Ok(self.settings.field(labels, &points, &self.photo))
    }
}
