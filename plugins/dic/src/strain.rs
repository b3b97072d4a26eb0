//! `dic.strain`: strains from displacements.

use pozzolan_fields::strain::{self, Tensor};
use pozzolan_fields::{Cloud, Frame};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;

use crate::summary::{self, FIELD};

/// A window that is wider than this many spacings was given in another unit.
const WIDEST: f64 = 100.0;
const CHUNK: usize = 4096;

/// Finds the strain at each point, from planes that are fitted to the displacements around it.
///
/// The points may lie on a grid or be scattered. A wider window gives less noise and less detail, and changing it does
/// not correlate the images again. A crack shows as a band of high strain as wide as the window. A lost point, or one
/// with fewer than four valid neighbours, stays empty.
///
/// `exy` is the tensor shear, `e1` and `e2` are the principal strains, and `equivalent` is von Mises's at constant
/// volume, `sqrt(4/3 (e1² + e1 e2 + e2²))`. Any strains that the field had are replaced.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Strain {
    /// The diameter of the circle around each point. A bare number is in the unit of `x`.
    /// The default is 4.5 times the points' spacing.
    #[schemars(range(min = 0))]
    window: Option<Quantity>,
    /// The measure of strain.
    tensor: Tensor,
}

impl Operator for Strain {
    const NAME: &str = "dic.strain";
    const INPUTS: &[Port] = &[FIELD.by_part()];
    const OUTPUTS: &[Port] =
        &[Port::table("field", "The field with `exx`, `eyy`, `exy`, `e1`, `e2` and `equivalent`.")];
    const EXAMPLE: &str = "uses: dic.strain\nin: { field: measured }\nwith: { window: 60 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = pozzolan_fields::planned(plan, &["u", "v"])?;
        plan.check(at!("window"), self.window(&layout));
        Some(vec![strain::NAMES.iter().fold(layout, |layout, name| layout.with(Column::ratio(*name))).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        summary::of_frames(task, |frame| {
            Ok([strain::added(frame.points.clone(), &self.of(frame, task.host)?)])
        })
    }
}

impl Strain {
    fn window(&self, field: &Layout) -> Result<Option<f64>> {
        summary::size("window", self.window.as_ref(), field)
    }

    pub fn of(&self, frame: &Frame, host: Host) -> Result<Vec<[f64; 3]>> {
        let (cloud, u, v) = (Cloud::new(&frame.x, &frame.y), frame.values("u"), frame.values("v"));
        let given = self.window(&frame.points.layout())?;
        let window = given.unwrap_or(4.5 * cloud.spacing);
        if !(2.0 - 1e-9..=WIDEST).contains(&(window / cloud.spacing)) {
            let spacing = names::round(cloud.spacing);
            let error = Error::new(format!(
                "the window must be from 2 to {WIDEST} times the points' spacing of {spacing}"
            ));
            return Err(error.at(at!("window")));
        }
        let strain = |i: usize| {
            let planes = (u[i] + v[i])
                .is_finite()
                .then(|| cloud.planes([frame.x[i], frame.y[i]], window / 2.0, [&u, &v], 5));
            planes.flatten().map_or([f64::NAN; 3], |planes| self.tensor.of(planes))
        };
        let chunk = |i: usize| Ok((i * CHUNK..u.len().min((i + 1) * CHUNK)).map(strain).collect::<Vec<_>>());
        let kind = if self.tensor == Tensor::Lagrange { "Green-Lagrange" } else { "Small" };
        let size = given.map_or("4.5 point spacings".into(), |own| {
            summary::length("x", &frame.points.layout()).amount(own)
        });
        host.method(format!(
            "{kind} strains were found from planes fitted to {{field}} in circles of {size} across."
        ));
        Ok(host.map(u.len().div_ceil(CHUNK), chunk)?.concat())
    }
}
