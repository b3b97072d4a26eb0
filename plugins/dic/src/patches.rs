//! `dic.patches`: each frame as a small picture of its strains.

use pozzolan_fields::patch::Patches as Pictures;
use pozzolan_fields::{Cloud, Frame, Region};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{ends, mean};

use crate::summary::{self, FIELD};

/// Resamples each frame on a small grid, as the picture that `learn.encoder` takes.
///
/// The grid spans the region's points, so frames of any size and spacing give patches of one shape. A cell is the mean
/// of its valid points. One that has none takes those around it, or else the mean of its row, or of the patch.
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
        let channels = OneOrMany(["exx", "eyy", "exy"].map(Into::into).into());
        Self { region: Region::default(), channels, size: [16, 12] }
    }
}

impl Patches {
    fn channel(&self, frame: &Frame, cloud: &Cloud, values: &[f64]) -> Vec<f64> {
        let ([columns, rows], [left, right], [bottom, top]) =
            (self.size, ends(frame.x.iter().copied()), ends(frame.y.iter().copied()));
        let (width, height) =
            ((right - left + cloud.spacing) / columns as f64, (top - bottom + cloud.spacing) / rows as f64);
        let known = |points: &mut dyn Iterator<Item = usize>| {
            mean(points.map(|i| values[i]).filter(|own| own.is_finite()))
        };
        let or = |value: f64, other: &dyn Fn() -> f64| if value.is_finite() { value } else { other() };
        let whole = known(&mut (0..values.len()));
        let row = |j: usize| {
            let cell = |i: usize| {
                let x = left - 0.5 * cloud.spacing + (i as f64 + 0.5) * width;
                let y = top + 0.5 * cloud.spacing - (j as f64 + 0.5) * height;
                let near = || cloud.near([x, y], 0.5 * width.hypot(height) + cloud.spacing);
                let is_inside = |&i: &usize| {
                    2.0 * (frame.x[i] - x).abs() <= width && 2.0 * (frame.y[i] - y).abs() <= height
                };
                or(known(&mut near().filter(is_inside)), &|| known(&mut near()))
            };
            let cells: Vec<f64> = (0..columns).map(cell).collect();
            let level = or(mean(cells.iter().copied().filter(|own| own.is_finite())), &|| whole);
            cells.into_iter().map(move |own| if own.is_finite() { own } else { level })
        };
        (0..rows).flat_map(row).collect()
    }
}

fn patch() -> Column {
    Column::new("patch", ColumnKind::Other)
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

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        if self.channels.is_empty() {
            plan.problem(at!("channels"), Error::new("a patch needs a channel"));
        }
        let field = pozzolan_fields::planned(plan, &[])?;
        self.region.plan(&field, plan);
        for (place, name) in self.channels.placed(at!("channels")) {
            plan.check(place, field.number(name));
        }
        Some(vec![summary::layout(&field, [patch()]).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        summary::of_frames(task, |frame| {
            let mut values = Vec::new();
            for name in self.channels.iter() {
                let own = self.region.of(frame, name)?;
                values.extend(
                    self.channel(&own, &Cloud::new(&own.x, &own.y), &own.values(name))
                        .into_iter()
                        .map(|own| own as f32),
                );
            }
            let shape = [self.channels.len(), self.size[1], self.size[0]];
            Ok([frame.labels.clone().with(patch(), Pictures { shape, values }.column())])
        })
    }
}
