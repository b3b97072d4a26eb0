//! `dic.average` gives each frame's mean strains beside its load, from which a load-strain curve is drawn.

use pozzolan_fields::FieldQuantity::{self, Exx, Exy, Eyy};
use pozzolan_fields::strain::{self, SurfaceStrain};
use pozzolan_fields::{Frame, Region};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{deviation, mean};

use crate::pairing::{LOG, Pairing, Readings, STAGES};
use crate::per_frame::{self, FIELD};

/// Averages each frame's strains over a region, and pairs the frame with the machine's readings.
///
/// The principal and the equivalent strain are found for each point, as in `dic.strain`, and then averaged.
/// Each mean has its standard deviation over the points beside it, and `valid` is the share of the points
/// that have a strain.
///
/// A frame's row of `stages` is the one that agrees with it in every column that both have, such as
/// `specimen` and `stage`. `log` is matched in the same way, and interpolated at the frame's time if both
/// have one. A frame that finds no row, no load or no valid point is an error. With either port connected,
/// all frames are averaged in one task.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Average {
    #[serde(flatten)]
    region: Region,
    #[serde(flatten)]
    pairing: Pairing,
}

impl Operator for Average {
    const NAME: &str = "dic.average";
    const INPUTS: &[Port] = &[FIELD.by_part(), STAGES, LOG];
    const OUTPUTS: &[Port] = &[Port::table(
        "averages",
        "For each frame: its readings, `exx`, `eyy`, `exy`, `e1`, `e2` and `equivalent`, each also with \
         `_std`, `valid` and `points`.",
    )];
    const EXAMPLE: &str =
        "uses: dic.average\nin: { field: fields, stages: stages, log: logs }\nwith: { region: y > 120 }";
    const EXAMPLE_RESULT: &str = "\
        specimen,stage,load [kN],exx,points\n\
        D8-W0,0,6.324,-0.00007,32\n\
        D8-W0,1,12.794,-0.00021,32\n\
        … 108 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let field = pozzolan_fields::planned(plan, &[Exx])?;
        self.region.plan(&field, plan);
        let labels_and_readings = self.pairing.plan(&field, plan)?;
        Some(vec![per_frame::shape(labels_and_readings, columns())])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let mut readings = self.pairing.readings(task)?;
        task.host.method("The strains in {field} were averaged at each load stage.");
        per_frame::run(task, |frame| match self.average(frame, &mut readings) {
            Ok(averages) => Ok([averages]),
            // With no readings, each part of the field is a task, and the host says which one failed.
            Err(error) if readings.is_empty() => Err(error),
            Err(error) => Err(error.context(frame.name())),
        })
    }
}

impl Average {
    /// The frame's one row, with a value for each of [`columns`].
    fn average(&self, whole_frame: &Frame, readings: &mut Readings) -> Result<Table> {
        let labels = readings.added_to(&whole_frame.labels)?;
        let cropped = self.region.crop(whole_frame, Exx.name_in(&whole_frame.points.layout()))?;
        let frame = Frame { labels, ..cropped };

        let strains =
            SurfaceStrain::from_components(&frame.values(Exx), &frame.values(Eyy), &frame.values(Exy));
        let mut valid_strains = strain::columns_of(&strains);
        for values in &mut valid_strains {
            values.retain(|value| value.is_finite());
        }
        let [valid_exx, ..] = &valid_strains;
        let points = strains.len() as f64;

        let mut row = Vec::new();
        row.extend(valid_strains.iter().map(|values| mean(values.iter().copied())));
        row.extend(valid_strains.iter().map(|values| deviation(values)));
        row.push(valid_exx.len() as f64 / points);
        row.push(points);
        frame.table(&columns(), &[row])
    }
}

/// The means have no roles, since a table of them is no field.
fn columns() -> Vec<Column> {
    let names = FieldQuantity::STRAINS.map(FieldQuantity::name);
    let mut columns = Vec::new();
    columns.extend(names.map(Column::ratio));
    columns.extend(names.map(|name| Column::ratio(format!("{name}_std"))));
    columns.push(Column::ratio("valid"));
    columns.push(Column::number("points", None));
    columns
}
