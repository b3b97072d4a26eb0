//! `chart.field`: a displacement or strain field as a coloured map.

use image::{GrayImage, Luma, Rgba, RgbaImage, imageops};
use pozzolan_contracts::Photo;
use pozzolan_fields::{Cloud, Frame};
use pozzolan_imaging::pictures::{self as pictures, Grey};
use pozzolan_sdk::Annotation;
use pozzolan_sdk::indexmap::IndexSet;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::ends;
use pozzolan_sdk::{Column, Host, Parts};

use crate::chart::prelude::*;
use crate::explained;
use crate::page::MOST_PANELS;

/// The pixels of all panels' maps together, and likewise of their photos.
const PIXELS: f64 = 500_000.0;
/// Of more frames than this, only the last is drawn.
const MOST_FRAMES: usize = 12;
const CRACK: Stroke = Stroke::solid(INK, 0.45);

/// Draws a field as a coloured map to scale, with a panel for each frame, over its photo if that is connected.
///
/// Lost points are left blank. Panels share one colour scale, which ends at the 1st and 99th percentile unless `range`
/// is set. Of more than 12 frames, only each specimen's last is drawn, for up to 48: `table.filter` chooses
/// others. The map is a picture inside the figure, while all text and lines stay sharp.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Field {
    /// The column that gives the colour. The default is `e1`, or else `exx`, or else `v`.
    value: Option<ColumnName>,
    /// The values at the two ends of the colour scale, such as `[0, 0.002]` or `[0, 2 ‰]`.
    range: Option<[Quantity; 2]>,
}

impl Field {
    fn value(&self, layout: &Layout) -> Result<String> {
        let usual = ["e1", "exx"].into_iter().find(|name| layout.get(name).is_some());
        Ok(layout.number(self.value.as_deref().or(usual).unwrap_or("v"))?.name.clone())
    }

    /// The `range` in the unit of the column that gives the colour.
    fn range(&self, layout: &Layout, value: &str) -> Result<Option<[f64; 2]>> {
        let Some([low, high]) = &self.range else { return Ok(None) };
        let column = layout.column(value)?;
        let low = low.in_unit_of(column)?;
        let high = high.in_unit_of(column)?;
        if low >= high {
            bail!("a range goes from low to high");
        }
        Ok(Some([low, high]))
    }
}

/// What tells the tests apart: `specimen`, or else the labels that are text or come before `stage`.
fn specimen_columns(field: &Layout) -> Vec<String> {
    if let Some(specimen) = field.get("specimen") {
        return vec![specimen.name.clone()];
    }
    let labels = pozzolan_fields::labels(field);
    let stage = labels.iter().position(|own| Some(own) == field.get("stage"));
    let names = |(i, own): &(usize, Column)| {
        own.name != "file" && Some(*i) != stage && (own.kind == ColumnKind::Text || Some(*i) < stage)
    };
    labels.into_iter().enumerate().filter(names).map(|(_, own)| own.name).collect()
}

/// The corners of a picture in the field's coordinates: left and right, bottom and top.
type Extent = [[f64; 2]; 2];

/// Each pixel takes the colour of its nearest point, if one is near.
fn map(
    cloud: &Cloud,
    frame: &Frame,
    [x, y]: Extent,
    pixels: f64,
    color: impl Fn(usize) -> Option<[u8; 4]>,
) -> RgbaImage {
    let pitch = ((x[1] - x[0]) * (y[1] - y[0]) / pixels).sqrt();
    let [width, height] = [x, y].map(|side| ((side[1] - side[0]) / pitch).ceil().clamp(1.0, 4000.0));
    RgbaImage::from_fn(width as u32, height as u32, |i, j| {
        let at = [
            x[0] + (x[1] - x[0]) * (f64::from(i) + 0.5) / width,
            y[1] - (y[1] - y[0]) * (f64::from(j) + 0.5) / height,
        ];
        let gap = |point: usize| (frame.x[point] - at[0]).powi(2) + (frame.y[point] - at[1]).powi(2);
        let nearest = cloud.near(at, 0.75 * cloud.spacing).min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
        Rgba(nearest.and_then(&color).unwrap_or_default())
    })
}

/// The reference image, made smaller, and where it lies.
fn backdrop(photos: &Table, field: &Layout, pixels: f64) -> Result<(Vec<u8>, Extent)> {
    let lacking = || Error::new("only a field of `dic.correlate` says where it lies on its photo");
    let photo: Photo = field.annotation(Photo::KEY).ok_or_else(lacking)?;
    let [file] = pictures::cells(photos, &pictures::column_of(&photos.layout())?.name)?[..] else {
        bail!("`photo` takes one image, the reference, not {}", photos.rows());
    };
    let grey = Grey::decode(file)?;
    let (brightest, size) =
        (grey.values.iter().copied().fold(1e-6, f32::max), [grey.width, grey.height].map(|own| own as f64));
    let whole = GrayImage::from_fn(size[0] as u32, size[1] as u32, |x, y| {
        Luma([(255.0 * grey.row(y as usize)[x as usize] / brightest) as u8])
    });
    let [width, height] =
        size.map(|side| (side * (pixels / (size[0] * size[1])).sqrt().min(1.0)).ceil() as u32);
    let (first, last) = (photo.place([-0.5; 2]), photo.place(size.map(|side| side - 0.5)));
    Ok((
        pictures::png(&imageops::thumbnail(&whole, width, height).into())?,
        [[first[0], last[0]], [last[1], first[1]]],
    ))
}

fn picture(png: Vec<u8>, [x, y]: Extent, panel: &mut Panel) {
    panel.x.include(x);
    panel.y.include(y);
    panel.add(Mark::drawn(move |canvas, frame| {
        canvas.picture(&png, frame.at(x[0], y[1]).across_to(frame.at(x[1], y[0])))
    }));
}

impl Chart for Field {
    const NAME: &str = "chart.field";
    const INPUTS: &[Port] = &[
        Port::table("data", "A field, from `dic.read`, `dic.correlate` or `dic.strain`."),
        Port::table("photo", "The reference image of `dic.correlate`, to draw it over.").optional(),
        Port::table("cracks", "The `paths` of `dic.cracks`, to draw on it.").optional(),
    ];
    const EXAMPLE: &str =
        "uses: chart.field\nin: { data: strains, photo: reference }\nwith: { value: exx, range: [0, 0.01] }";

    fn check(&self, check: &mut Check) {
        check.comes_from("`dic.read` or `dic.correlate`", &["x", "y"]);
        check.holds(
            self.value(&check.layout)
                .map_err(|error| if self.value.is_some() { error.at(at!("value")) } else { error }),
        );
        if let Ok(value) = self.value(&check.layout) {
            check.plan.check(at!("range"), self.range(&check.layout, &value));
        }
    }

    fn gather(&self, data: Parts, host: Host) -> Result<Table> {
        let (schema, mut first, mut last, mut count) =
            (data.schema().clone(), Vec::new(), IndexMap::new(), 0);
        let (by, mut specimens) = (specimen_columns(&data.layout()), IndexSet::new());
        for frame in pozzolan_fields::frames(data) {
            let Frame { labels, points, .. } = frame?;
            count += 1;
            first.extend((count <= MOST_FRAMES).then(|| points.clone()));
            let (specimen, _) = specimens.insert_full(labels.cells(0, &by)?);
            if specimen < MOST_PANELS {
                last.insert(specimen, points);
            }
        }
        if count > MOST_FRAMES {
            let which = match (specimens.len(), pozzolan_sdk::names::list(&by)) {
                (1, _) => String::new(),
                (all, by) if all > MOST_PANELS => {
                    format!(" for each {by}, and for {MOST_PANELS} of those {all}")
                }
                (_, by) => format!(" for each {by}"),
            };
            host.note(format!("of {count} frames, only the last is drawn{which}"));
            first = last.into_values().collect();
        }
        Table::concat(&schema, &first)
    }

    fn draw(&self, data: &Part, task: &Task) -> Result<Drawing> {
        let (layout, cracks) = (data.table.layout(), task.optional::<Table>("cracks")?);
        let (value, mut labels): (_, Vec<String>) = (
            self.value(&layout)?,
            pozzolan_fields::labels(&layout).into_iter().map(|own| own.name).collect(),
        );
        if labels.len() > 1 && data.has("stage") {
            labels.retain(|name| name != "file");
        }
        let by: Vec<&str> = labels.iter().map(String::as_str).collect();
        let parts = data.known(&["x", "y"])?.panels(&by, &[])?;
        let paths = cracks
            .map(|cracks| data.with(cracks).split(&[&by[..], &["crack", "branch"]].concat()))
            .transpose()?
            .unwrap_or_default();
        let values = parts.iter().map(|part| part.numbers(&value)).collect::<Result<Vec<_>>>()?;
        let span = self
            .range(&layout, &value)?
            .map_or_else(|| explained::without_tails(&values.concat(), 100), Span::of);
        let is_signed = self.range.is_none()
            && span.low().abs().min(span.high()) > 0.25 * span.low().abs().max(span.high())
            && span.low() < 0.0;
        let even = span.low().abs().max(span.high());
        let (span, ramp) =
            if is_signed { (Span::of([-even, even]), Ramp::Diverging) } else { (span, Ramp::Rising) };
        let (bar, pixels) = (ColorBar::numbers(data.label(&value)?, span, ramp), PIXELS / parts.len() as f64);
        let photo =
            task.optional::<Table>("photo")?.map(|photos| backdrop(&photos, &layout, pixels)).transpose()?;
        let (mut panels, mut legend, opacity) =
            (Vec::new(), Legend::default(), if photo.is_some() { 180 } else { 255 });
        for (part, values) in parts.iter().zip(&values) {
            let frame = Frame::new(Table::new(1), part.table.clone())?;
            let cloud = Cloud::new(&frame.x, &frame.y);
            let margin = cloud.spacing.max(1e-6) / 2.0;
            let extent = [&frame.x, &frame.y]
                .map(|side| ends(side.iter().flat_map(|own| [own - margin, own + margin])));
            let color = |point: usize| {
                let [_, red, green, blue] =
                    bar.color(Some(values[point]).filter(|own| own.is_finite())?).0.to_be_bytes();
                Some([red, green, blue, opacity])
            };
            let mut panel = Panel::new(
                &part.heading,
                Axis::numbers(part.label("x")?).tight(),
                Axis::numbers(part.label("y")?).tight(),
            );
            photo.iter().cloned().for_each(|(png, extent)| picture(png, extent, &mut panel));
            picture(pictures::png(&map(&cloud, &frame, extent, pixels, color).into())?, extent, &mut panel);
            for crack in
                paths.iter().filter(|own| by.iter().all(|name| own.subject(name) == part.subject(name)))
            {
                panel
                    .add(Mark::Line(crack.pairs("x", "y")?, Stroke::solid(crate::figure::Color::WHITE, 0.9)));
                panel.add(Mark::Line(crack.pairs("x", "y")?, CRACK));
                legend.add("crack", Swatch::Line(CRACK));
            }
            panel.bar = Some(bar.clone());
            panels.push(panel);
        }
        let [width, height] = [|own: &Panel| own.x.reach(), |own: &Panel| own.y.reach()]
            .map(|reach| ends(panels.iter().flat_map(reach)));
        panels.iter_mut().for_each(|panel| (panel.x.include(width), panel.y.include(height)).0);
        let ratio = ((height[1] - height[0]) / (width[1] - width[0])).clamp(0.05, 4.0);
        let columns =
            ((panels.len() as f64 * ratio / 0.9).sqrt().ceil() as usize).clamp(1, panels.len().min(4));
        let tables: Vec<Table> = parts
            .iter()
            .map(|part| part.plotted(labels.iter().map(String::as_str).chain(["x", "y", &value])))
            .collect::<Result<_>>()?;
        let drawing = Drawing::new(
            format!("The field of {}.", data.name(&value)),
            panels,
            Table::concat(tables[0].batch().schema_ref(), &tables)?,
        );
        let rows = drawing.panels.len().div_ceil(columns) as f64;
        let width = (40.0 + 190.0 * columns as f64 / (rows * ratio).max(1.0) * 0.8).min(crate::page::WIDE);
        Ok(Drawing { width, columns, proportion: Proportion::Ratio(ratio), ..drawing }.keyed(legend))
    }
}
