//! `dic.cracks` finds where cracks lie in a displacement field, and how far they have opened at each stage.
//!
//! `jumps` finds the places where the displacement jumps along each line of points, `tracing` links those
//! into cracks, and `numbering` follows the cracks from frame to frame. All three take the cracks to open
//! along x. For cracks that open along y, this file swaps the axes on the way in and on the way out.

mod jumps;
mod numbering;
mod tracing;

use pozzolan_contracts::Photo;
use pozzolan_fields::FieldQuantity::{U, V};
use pozzolan_fields::{Cloud, Frame, Region};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::mean;

use self::jumps::{Jump, Points, Resolution};
use self::numbering::{NumberedCrack, Numbering};
use crate::lengths::{length_column, size_setting};
use crate::per_frame::{self, FIELD};

/// The least opening that counts by default, in a field of lengths and in one of pixels. They were chosen by
/// trial, to lie above the noise of a usual field: smaller ones find finer cracks, and more that are none.
const LEAST_MILLIMETRES: f64 = 0.02;
const LEAST_PIXELS: f64 = 0.2;

/// Finds cracks as jumps in the displacements, and follows each through the stages.
///
/// Along each line of points, a jump is the growth of the distance between valid neighbours beyond the line's
/// usual strain, so it is measured across lost points too. Jumps that stand clear of the noise on at least
/// four neighbouring lines make a crack, and pieces that nearly meet are joined. It keeps its number from
/// stage to stage of one specimen: the frames that agree in `specimen`, and in any other label that is a
/// word. Cracks that are less than about three points or one subset apart count as one, and none is found
/// within two points of the field's edge.
///
/// The opening is taken along the lines, so for a crack that leans by an angle it is the true width times its
/// cosine, plus any slip. `opening` is the greatest along it, after a median over three lines.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Cracks {
    #[serde(flatten)]
    region: Region,
    /// The direction in which the cracks open.
    along: Along,
    /// The least opening that counts. A bare number is in the unit of `x`.
    /// The default is 0.02 mm, or 0.2 pixels.
    #[schemars(range(min = 0))]
    least_opening: Option<Quantity>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Along {
    /// As the upright cracks of a beam do.
    #[default]
    X,
    /// As the level cracks of an upright tie do.
    Y,
}

impl Operator for Cracks {
    const NAME: &str = "dic.cracks";
    const INPUTS: &[Port] = &[FIELD];
    const OUTPUTS: &[Port] = &[
        Port::table(
            "cracks",
            "For each frame and `crack`: its lower or left end at `x` and `y`, its other at `end_x` and \
             `end_y`, the `length` between them, its `opening` and its `mean_opening`.",
        ),
        Port::table(
            "paths",
            "For each frame, `crack` and `branch`, of which 0 is the stem: the `opening` at each `x` and `y` \
             along it.",
        ),
    ];
    const EXAMPLE: &str = "uses: dic.cracks\nin: { field: fields }\nwith: { least_opening: 0.05 }";
    const EXAMPLE_RESULT: &str = "\
        specimen,stage,crack,x [mm],length [mm],opening [mm]\n\
        D8-W0,3,1,509,75,0.18\n\
        D8-W0,3,2,581,60,0.18\n\
        … 204 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let field = pozzolan_fields::planned(plan, &[U, V])?;
        self.region.plan(&field, plan);
        plan.check(at!("least_opening"), self.least_opening(&field));
        let labels = per_frame::label_layout(&field);
        Some(vec![
            per_frame::shape(labels.clone(), crack_columns(&field)),
            per_frame::shape(labels, path_columns(&field)),
        ])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let mut numbering = Numbering::default();
        let mut widest = WidestCrack::default();
        let outputs = per_frame::run(task, |frame| {
            let cracks = self.cracks(frame, &mut numbering)?;
            widest.update(frame, &cracks);
            let field = frame.points.layout();
            let crack_rows: Vec<_> = cracks.iter().map(|crack| self.crack_row(crack)).collect();
            Ok([
                frame.table(&crack_columns(&field), &crack_rows)?,
                frame.table(&path_columns(&field), &self.path_rows(&cracks))?,
            ])
        })?;
        task.host.method("Cracks were found as jumps of the displacements in {field}.");
        task.host.finding(widest.finding);
        Ok(outputs)
    }
}

impl Cracks {
    fn least_opening(&self, field: &Layout) -> Result<f64> {
        if let Some(least) = size_setting("least_opening", self.least_opening.as_ref(), field)? {
            return Ok(least);
        }
        let Some(unit) = pozzolan_fields::length_unit(field) else { return Ok(LEAST_MILLIMETRES) };
        let usual = Quantity { number: LEAST_MILLIMETRES, unit: Unit::parse("mm") };
        // A field whose unit is no length is in pixels.
        Ok(usual.in_unit(&unit).unwrap_or(LEAST_PIXELS))
    }

    /// The cracks in a frame's region, by rising number.
    fn cracks(&self, whole_frame: &Frame, numbering: &mut Numbering) -> Result<Vec<NumberedCrack>> {
        let field = whole_frame.points.layout();
        let frame = self
            .region
            .crop(whole_frame, U.name_in(&field))
            .map_err(|error| error.context(whole_frame.name()))?;
        let u = frame.values(U);
        let v = frame.values(V);
        let points = match self.along {
            Along::X => Points { x: &frame.x, y: &frame.y, u: &u, v: &v },
            Along::Y => Points { x: &frame.y, y: &frame.x, u: &v, v: &u },
        };

        let cloud = Cloud::new(points.x, points.y);
        let photo = field.read_annotation::<Photo>()?;
        let resolution = Resolution {
            spacing: cloud.spacing,
            subset: photo.map_or(0.0, |photo| photo.scale * photo.subset as f64),
            least_opening: self.least_opening(&field)?,
        };
        let jumps = jumps::on_each_line(&cloud.rows(), points, resolution);
        Ok(numbering.number(&frame.labels, tracing::cracks(jumps, resolution), cloud.spacing))
    }

    /// The `[x, y]` of a jump on the field's axes.
    fn position(&self, jump: &Jump) -> [f64; 2] {
        match self.along {
            Along::X => [jump.x, jump.y],
            Along::Y => [jump.y, jump.x],
        }
    }

    /// A value for each of [`crack_columns`].
    fn crack_row(&self, NumberedCrack { number, crack }: &NumberedCrack) -> [f64; 8] {
        let [x, y] = self.position(crack.start());
        let [end_x, end_y] = self.position(crack.end());
        let length = (end_x - x).hypot(end_y - y);
        let mean_opening = mean(crack.stem.iter().map(|jump| jump.opening));
        [*number as f64, x, y, end_x, end_y, length, crack.greatest_opening(), mean_opening]
    }

    /// A row for each jump, with a value for each of [`path_columns`].
    fn path_rows(&self, cracks: &[NumberedCrack]) -> Vec<[f64; 5]> {
        let mut rows = Vec::new();
        for NumberedCrack { number, crack } in cracks {
            for (branch, path) in crack.paths().enumerate() {
                for jump in path {
                    let [x, y] = self.position(jump);
                    rows.push([*number as f64, branch as f64, x, y, jump.opening]);
                }
            }
        }
        rows
    }
}

fn crack_columns(field: &Layout) -> Vec<Column> {
    let lengths = ["x", "y", "end_x", "end_y", "length", "opening", "mean_opening"];
    let mut columns = vec![Column::number("crack", None)];
    columns.extend(lengths.map(|name| length_column(name, field)));
    columns
}

fn path_columns(field: &Layout) -> Vec<Column> {
    let mut columns = vec![Column::number("crack", None), Column::number("branch", None)];
    columns.extend(["x", "y", "opening"].map(|name| length_column(name, field)));
    columns
}

/// The widest crack of all the frames so far, and the sentence that the report gives about it.
struct WidestCrack {
    opening: Option<f64>,
    finding: String,
}

impl Default for WidestCrack {
    fn default() -> Self {
        Self { opening: None, finding: "No crack was found.".into() }
    }
}

impl WidestCrack {
    fn update(&mut self, frame: &Frame, cracks: &[NumberedCrack]) {
        for NumberedCrack { crack, .. } in cracks {
            let opening = crack.greatest_opening();
            if self.opening.is_none_or(|widest| opening > widest) {
                let amount = length_column("opening", &frame.points.layout()).amount(opening);
                let count = names::count(cracks.len(), "crack");
                self.opening = Some(opening);
                self.finding =
                    format!("The widest crack opens {amount}, in {}, which has {count}.", frame.name());
            }
        }
    }
}
