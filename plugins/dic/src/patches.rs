//! `dic.patches` turns each frame into a small picture of its strains, since a network needs inputs of one
//! shape with no gaps, whatever the size of the specimen and the spacing of its points.

use pozzolan_fields::FieldQuantity::{Exx, Exy, Eyy};
use pozzolan_fields::{Cloud, Frame, Region, patch};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{ends, known_mean};

use crate::per_frame::{self, FIELD};

/// Resamples each frame on a small grid, as the picture that `learn.encoder` takes.
///
/// The grid spans the region's points, so frames of any size and spacing give patches of one shape. A cell is
/// the mean of its valid points. One that has none takes those around it, or else the mean of its row, or of
/// the patch.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Patches {
    #[serde(flatten)]
    region: Region,
    /// The columns of the field, each of which is a channel.
    channels: OneOrMany<ColumnName>,
    /// The cells along x and along y.
    #[schemars(inner(range(min = 2, max = 256)))]
    size: [usize; 2],
}

impl Default for Patches {
    fn default() -> Self {
        let channels = [Exx, Eyy, Exy].map(|strain| ColumnName::from(strain.name()));
        Self { region: Region::default(), channels: OneOrMany(channels.into()), size: [16, 12] }
    }
}

impl Operator for Patches {
    const NAME: &str = "dic.patches";
    const INPUTS: &[Port] = &[FIELD.by_part()];
    const OUTPUTS: &[Port] = &[Port::table(
        "patches",
        "For each frame, its `patch`: channels of rows of cells, from the top left.",
    )];
    const EXAMPLE: &str =
        "uses: dic.patches\nin: { field: fields }\nwith: { channels: [exx, exy], size: [12, 8] }";
    const EXAMPLE_RESULT: &str = "\
        specimen,stage,patch\n\
        D8-W0,0,[[[…\n\
        … 108 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if self.channels.is_empty() {
            plan.problem(at!("channels"), Error::new("a patch needs a channel"));
        }
        let field = pozzolan_fields::planned(plan, &[])?;
        self.region.plan(&field, plan);
        for (place, name) in self.channels.placed(at!("channels")) {
            plan.check(place, field.number(name));
        }
        Some(vec![per_frame::shape(per_frame::label_layout(&field), [patch_column()])])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        per_frame::run(task, |frame| {
            let patch = self.patch(frame)?;
            Ok([frame.labels.clone().with(patch_column(), patch.column())])
        })
    }
}

fn patch_column() -> Column {
    Column::new("patch", ColumnKind::Other)
}

impl Patches {
    fn patch(&self, frame: &Frame) -> Result<patch::Patches> {
        let [columns, rows] = self.size;
        let mut values = Vec::new();
        for channel in self.channels.iter() {
            let cropped = self.region.crop(frame, channel)?;
            let cells = CellGrid::over(&cropped, columns, rows).resample(&cropped.numbers(channel));
            values.extend(cells.into_iter().map(|cell| cell as f32));
        }
        Ok(patch::Patches { shape: [self.channels.len(), rows, columns], values })
    }
}

/// Equal cells that cover a frame's points, with half a spacing to spare on each side.
struct CellGrid<'a> {
    frame: &'a Frame,
    cloud: Cloud<'a>,
    columns: usize,
    rows: usize,
    left: f64,
    top: f64,
    cell_width: f64,
    cell_height: f64,
}

impl<'a> CellGrid<'a> {
    fn over(frame: &'a Frame, columns: usize, rows: usize) -> Self {
        let cloud = Cloud::new(&frame.x, &frame.y);
        let [left, right] = ends(frame.x.iter().copied());
        let [bottom, top] = ends(frame.y.iter().copied());
        Self {
            frame,
            columns,
            rows,
            left: left - 0.5 * cloud.spacing,
            top: top + 0.5 * cloud.spacing,
            cell_width: (right - left + cloud.spacing) / columns as f64,
            cell_height: (top - bottom + cloud.spacing) / rows as f64,
            cloud,
        }
    }

    /// A value for each cell, row after row from the top, from a value for each point.
    fn resample(&self, values: &[f64]) -> Vec<f64> {
        let mean_of_patch = known_mean(values.iter().copied());
        let mut cells = Vec::new();
        for row in 0..self.rows {
            let means: Vec<f64> =
                (0..self.columns).map(|column| self.cell_mean(values, column, row)).collect();
            let filler = finite_or(known_mean(means.iter().copied()), mean_of_patch);
            cells.extend(means.into_iter().map(|mean| finite_or(mean, filler)));
        }
        cells
    }

    /// The mean of the valid points in a cell, or else of those around it. It is NaN if there are none.
    fn cell_mean(&self, values: &[f64], column: usize, row: usize) -> f64 {
        let x = self.left + (column as f64 + 0.5) * self.cell_width;
        let y = self.top - (row as f64 + 0.5) * self.cell_height;
        let radius = 0.5 * self.cell_width.hypot(self.cell_height) + self.cloud.spacing;
        let is_inside = |point: &usize| {
            2.0 * (self.frame.x[*point] - x).abs() <= self.cell_width
                && 2.0 * (self.frame.y[*point] - y).abs() <= self.cell_height
        };
        let inside = known_mean(self.cloud.near([x, y], radius).filter(is_inside).map(|point| values[point]));
        if inside.is_finite() {
            return inside;
        }
        known_mean(self.cloud.near([x, y], radius).map(|point| values[point]))
    }
}

fn finite_or(value: f64, substitute: f64) -> f64 {
    if value.is_finite() { value } else { substitute }
}
