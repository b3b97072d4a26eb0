//! `dic.gauge` reads a virtual extensometer or deflection gauge from a field. Comparing it with a real gauge
//! is the usual way to check a DIC measurement.

use pozzolan_fields::FieldQuantity::{U, V};
use pozzolan_fields::{Cloud, Frame};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::root_mean_square;

use crate::lengths::{length_column, size_setting};
use crate::pairing::{LOG, Pairing, Readings, STAGES};
use crate::per_frame::{self, FIELD};

/// The default radius around each place, in spacings of the points. It was chosen by trial: a larger one
/// gives less noise, but takes in more of any crack nearby.
const USUAL_RADIUS: f64 = 2.5;
/// A plane needs three points. With one more, it no longer passes through the noise of each.
const FEWEST_POINTS: usize = 4;

/// An `[x, y]` in the unit of the field's positions.
type Point = [f64; 2];
/// A place as it is typed, such as `[500, 75]` or `[0.5 m, 75 mm]`.
type TypedPoint = [Quantity; 2];

/// Reads an extensometer between two places, or the deflection at one, from each frame's displacements.
///
/// With `from` and `to`, `elongation` is the change of their distance, and `strain` is that over the
/// distance. With `at`, `dic_deflection` is how far that place has moved down, less the movement of the line
/// through the `supports`. Each displacement comes from a plane through the valid points around its place,
/// and is empty if there are too few.
///
/// Frames are paired with `stages` and `log` as in `dic.average`. `measured` names a real gauge among those
/// readings, and `difference` is the virtual one less that.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Gauge {
    /// One end of an extensometer, as `[x, y]`. Bare numbers are in the unit of `x`.
    from: Option<TypedPoint>,
    /// Its other end.
    to: Option<TypedPoint>,
    /// The place of a deflection gauge.
    at: Option<TypedPoint>,
    /// Two places whose own movement is taken off the deflection.
    supports: Option<[TypedPoint; 2]>,
    /// The radius around each place. The default is 2.5 times the points' spacing.
    #[schemars(range(min = 0))]
    radius: Option<Quantity>,
    /// The column of `stages` or `log` to compare with: a length, or for an extensometer also a strain.
    measured: Option<ColumnName>,
    #[serde(flatten)]
    pairing: Pairing,
}

impl Operator for Gauge {
    const NAME: &str = "dic.gauge";
    const INPUTS: &[Port] = &[FIELD, STAGES, LOG];
    const OUTPUTS: &[Port] =
        &[Port::table("readings", "For each frame: the machine's readings, and the gauge's.")];
    const EXAMPLE: &str = "\
uses: dic.gauge
in: { field: fields, stages: stages, log: logs }
with: { at: [500, 75], measured: deflection }";
    const EXAMPLE_RESULT: &str = "\
        specimen,stage,load [kN],deflection [mm],dic_deflection [mm]\n\
        D8-W0,0,6.324,0.0968,0.0969\n\
        D8-W0,1,12.794,0.4896,0.4886\n\
        … 108 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let field = pozzolan_fields::planned(plan, &[U, V]);
        plan.check(at!(), self.placement(field.as_ref()));
        let field = field?;
        plan.check(at!("radius"), self.given_radius(&field));
        let labels_and_readings = self.pairing.plan(&field, plan)?;
        let columns = plan.check(at!("measured"), self.columns(&field, &labels_and_readings))?;
        Some(vec![per_frame::shape(labels_and_readings, columns.all)])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let mut readings = self.pairing.readings(task)?;
        let mut comparison = Comparison::default();
        let outputs = per_frame::run(task, |frame| {
            let row = self.row(frame, &mut readings, &mut comparison, task.host);
            Ok([row.map_err(|error| error.context(frame.name()))?])
        })?;
        if let Some(measured) = &self.measured {
            comparison.report(measured, task.host);
        }
        Ok(outputs)
    }
}

/// The kind of gauge, and where it reads.
enum Placement {
    Extensometer { from: Point, to: Point },
    Deflection { at: Point, supports: Option<[Point; 2]> },
}

struct GaugeColumns {
    /// The gauge's readings, followed by `difference` if there is a real gauge.
    all: Vec<Column>,
    /// The position of the reading that a real gauge is compared with.
    compared: usize,
}

impl Gauge {
    /// With no `field`, only the choice of settings is checked, and units are passed over.
    fn placement(&self, field: Option<&Layout>) -> Result<Placement> {
        match (&self.at, &self.from, &self.to, &self.supports) {
            (Some(at), None, None, None) => {
                Ok(Placement::Deflection { at: point_setting("at", at, field)?, supports: None })
            }
            (Some(at), None, None, Some([left, right])) => {
                let left = point_setting("supports", left, field)?;
                let right = point_setting("supports", right, field)?;
                if field.is_some() && left[0] == right[0] {
                    bail!("the supports must differ in x");
                }
                Ok(Placement::Deflection {
                    at: point_setting("at", at, field)?,
                    supports: Some([left, right]),
                })
            }
            (None, Some(from), Some(to), None) => {
                let from = point_setting("from", from, field)?;
                let to = point_setting("to", to, field)?;
                if field.is_some() && from == to {
                    bail!("`from` and `to` must differ");
                }
                Ok(Placement::Extensometer { from, to })
            }
            _ => bail!("set either `from` and `to`, or `at` with any `supports`"),
        }
    }

    fn given_radius(&self, field: &Layout) -> Result<Option<f64>> {
        size_setting("radius", self.radius.as_ref(), field)
    }

    fn columns(&self, field: &Layout, labels_and_readings: &Layout) -> Result<GaugeColumns> {
        let mut all = if self.at.is_some() {
            vec![length_column("dic_deflection", field)]
        } else {
            // The machine's log may have a `strain` too.
            vec![length_column("elongation", field), Column::ratio(labels_and_readings.free_name("strain"))]
        };
        let Some(measured) = &self.measured else { return Ok(GaugeColumns { all, compared: 0 }) };

        let measured = labels_and_readings.number(measured)?;
        let compared = all.iter().position(|reading| measured.conversion_to(reading).is_ok()).unwrap_or(0);
        // If no reading has a unit that fits, this says so for the first.
        measured.conversion_to(&all[compared])?;
        all.push(all[compared].renamed("difference"));
        Ok(GaugeColumns { all, compared })
    }

    /// The frame's one row of the result.
    fn row(
        &self,
        frame: &Frame,
        readings: &mut Readings,
        comparison: &mut Comparison,
        host: Host,
    ) -> Result<Table> {
        let frame = Frame { labels: readings.added_to(&frame.labels)?, ..frame.clone() };
        let columns = self.columns(&frame.points.layout(), &frame.labels.layout())?;
        let mut row = self.read(&frame)?;
        if row[0].is_nan() {
            host.warn(format!("{} has too few valid points at the gauge", frame.name()));
        }
        if let Some(name) = &self.measured {
            let compared = &columns.all[columns.compared];
            let measured =
                frame.labels.conform(&[compared.renamed(name.to_string())], host)?.numbers(name)?[0];
            let difference = row[columns.compared] - measured;
            comparison.add(compared, difference);
            row.push(difference);
        }
        frame.table(&columns.all, &[row])
    }

    /// The deflection, or else the elongation and the strain.
    fn read(&self, frame: &Frame) -> Result<Vec<f64>> {
        let field = frame.points.layout();
        let displacements = Displacements::new(frame, self.given_radius(&field)?);
        match self.placement(Some(&field))? {
            Placement::Deflection { at, supports } => Ok(vec![displacements.deflection(at, supports)?]),
            Placement::Extensometer { from, to } => {
                let [from_u, from_v] = displacements.at(from)?;
                let [to_u, to_v] = displacements.at(to)?;
                let [span_x, span_y] = [to[0] - from[0], to[1] - from[1]];
                let gauge_length = span_x.hypot(span_y);
                let elongation = (span_x + to_u - from_u).hypot(span_y + to_v - from_v) - gauge_length;
                Ok(vec![elongation, elongation / gauge_length])
            }
        }
    }
}

/// A typed place in the unit of the field's positions. With no field, its numbers are taken as they are.
fn point_setting(setting: &str, [x, y]: &TypedPoint, field: Option<&Layout>) -> Result<Point> {
    let Some(field) = field else { return Ok([x.number, y.number]) };
    let position = length_column("x", field);
    let convert = |typed: &Quantity| typed.in_unit_of(&position).map_err(|error| error.at(at!(setting)));
    Ok([convert(x)?, convert(y)?])
}

/// A frame's displacements, to be read at any place among its points.
struct Displacements<'a> {
    frame: &'a Frame,
    cloud: Cloud<'a>,
    u: Vec<f64>,
    v: Vec<f64>,
    radius: f64,
}

impl<'a> Displacements<'a> {
    fn new(frame: &'a Frame, given_radius: Option<f64>) -> Self {
        let cloud = Cloud::new(&frame.x, &frame.y);
        let radius = given_radius.unwrap_or(USUAL_RADIUS * cloud.spacing);
        Self { frame, cloud, u: frame.values(U), v: frame.values(V), radius }
    }

    /// The `[u, v]` of a place. It is NaN where too many points are lost, and an error outside the field.
    fn at(&self, place: Point) -> Result<[f64; 2]> {
        if self.cloud.near(place, self.radius).next().is_none() {
            return Err(
                Error::new(format!("no point lies near {place:?}")).help(self.frame.extent_in_words())
            );
        }
        match self.cloud.planes(place, self.radius, [&self.u, &self.v], FEWEST_POINTS) {
            Some([u, v]) => Ok([u.value, v.value]),
            None => Ok([f64::NAN; 2]),
        }
    }

    /// How far a place has moved down, from the line through any supports.
    fn deflection(&self, place: Point, supports: Option<[Point; 2]>) -> Result<f64> {
        let mut chord_v = 0.0;
        if let Some([left, right]) = supports {
            let share = (place[0] - left[0]) / (right[0] - left[0]);
            let [_, left_v] = self.at(left)?;
            let [_, right_v] = self.at(right)?;
            chord_v = (1.0 - share) * left_v + share * right_v;
        }
        let [_, v] = self.at(place)?;
        Ok(chord_v - v)
    }
}

/// The differences between the virtual gauge and the real one, over all frames so far.
#[derive(Default)]
struct Comparison {
    /// The column of the virtual gauge, once a frame has had both readings.
    column: Option<Column>,
    differences: Vec<f64>,
}

impl Comparison {
    fn add(&mut self, column: &Column, difference: f64) {
        if difference.is_finite() {
            self.column = Some(column.clone());
            self.differences.push(difference);
        }
    }

    fn report(&self, measured: &str, host: Host) {
        let Some(column) = &self.column else { return };
        let name = &column.name;
        let typical = column.amount(root_mean_square(self.differences.iter().copied()));
        let frames = names::count(self.differences.len(), "frame");
        host.finding(format!(
            "`{name}` differs from the measured `{measured}` by {typical} (RMS over {frames})."
        ));
    }
}
