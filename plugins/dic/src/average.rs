//! `dic.average`: each frame's mean strains, beside its load.

use pozzolan_fields::{Frame, Region, strain};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{deviation, mean};

use crate::pairing::{LOG, Pairing, Readings, STAGES};
use crate::summary::{self, FIELD};

/// Averages each frame's strains over a region, and pairs the frame with the machine's readings.
///
/// The principal and the equivalent strain are found for each point, as in `dic.strain`, and then averaged. Each mean
/// has its standard deviation over the points beside it, and `valid` is the share of the points that have a strain.
///
/// A frame's row of `stages` is the one that agrees with it in every column that both have, such as `specimen` and
/// `stage`. `log` is matched in the same way, and interpolated at the frame's time if both have one. A frame that finds
/// no row, no load or no valid point is an error. With either port connected, all frames are averaged in one task.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Average {
    #[serde(flatten)]
    region: Region,
    #[serde(flatten)]
    pairing: Pairing,
}

fn columns() -> Vec<Column> {
    let spreads = strain::NAMES.map(|name| format!("{name}_std"));
    let ratios = strain::NAMES.into_iter().chain(spreads.iter().map(String::as_str)).chain(["valid"]);
    ratios.map(Column::ratio).chain([Column::number("points", None)]).collect()
}

impl Operator for Average {
    const NAME: &str = "dic.average";
    const INPUTS: &[Port] = &[FIELD.by_part(), STAGES, LOG];
    const OUTPUTS: &[Port] = &[Port::table(
        "averages",
        "For each frame: its readings, `exx`, `eyy`, `exy`, `e1`, `e2` and `equivalent`, each also with `_std`, `valid` \
         and `points`.",
    )];
    const EXAMPLE: &str =
        "uses: dic.average\nin: { field: fields, stages: stages, log: logs }\nwith: { region: y > 120 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let field = pozzolan_fields::planned(plan, &["exx"])?;
        self.region.plan(&field, plan);
        let paired = self.pairing.plan(summary::layout(&field, []), plan)?;
        Some(vec![columns().into_iter().fold(paired, Layout::with).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let readings = self.pairing.readings(task)?;
        task.host.method("The strains in {field} were averaged at each load stage.");
        summary::of_frames(task, |frame| {
            // Taken part by part, a frame is named by the host.
            let named = |error: Error| if readings.is_empty() { error } else { error.context(frame.name()) };
            Ok([self.average(frame, &readings).map_err(named)?])
        })
    }
}

impl Average {
    fn average(&self, frame: &Frame, readings: &Readings) -> Result<Table> {
        let frame = Frame { labels: readings.at(&frame.labels)?, ..self.region.of(frame, "exx")? };
        let [exx, eyy, exy] = ["exx", "eyy", "exy"].map(|name| frame.values(name));
        let all: Vec<[f64; 6]> =
            (0..exx.len()).map(|i| strain::completed([exx[i], eyy[i], exy[i]])).collect();
        let known: [Vec<f64>; 6] =
            std::array::from_fn(|i| all.iter().map(|own| own[i]).filter(|own| own.is_finite()).collect());
        let (means, spreads) =
            (known.iter().map(|own| mean(own.iter().copied())), known.iter().map(|own| deviation(own)));
        let counts = [known[0].len() as f64 / all.len() as f64, all.len() as f64];
        frame.table(&columns(), &[means.chain(spreads).chain(counts).collect::<Vec<_>>()])
    }
}
