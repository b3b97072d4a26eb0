//! `dic.profile`: the strain over a beam's depth, and the plane section through it.

use pozzolan_fields::{Cloud, Frame, Region};
use pozzolan_sdk::Scale;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::median;

use crate::summary::{self, FIELD};

/// Fits a plane section to each frame of a beam: its curvature and its neutral axis.
///
/// `exx` is averaged along each level of points, with lost ones interpolated from their neighbours, so that cracks
/// count with their share. A line is fitted through those means. Each level weighs less the more its strain varies, so
/// the smooth compression zone counts most. A level far from the line weighs less too, as where a crack's own points were lost. Take
/// the region where the moment is constant.
///
/// `curvature` is positive where the bottom is stretched, `neutral_axis` is the height above the `soffit` at which the
/// strain is zero, and `misfit` is the weighted root mean square of the levels' distances from the line.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Profile {
    #[serde(flatten)]
    region: Region,
    /// The `y` of the beam's bottom face.
    soffit: Quantity,
}

const ROUNDS: usize = 10;

/// A level of points: its height, its mean strain, and the variance along it.
type Level = [f64; 3];

fn columns(field: &Layout) -> [Vec<Column>; 2] {
    let (plain, length) = (Column::ratio, |name| summary::length(name, field));
    let curvature =
        Column::number("curvature", pozzolan_fields::length(field).map(|unit| Unit::ONE.per(&unit)));
    [
        vec![curvature, plain("bottom_strain"), length("neutral_axis"), plain("misfit")],
        vec![length("height"), plain("exx"), plain("fitted")],
    ]
}

fn levels(frame: &Frame) -> Vec<Level> {
    let (strains, x) = (frame.values("exx"), &frame.x);
    let level = |row: Vec<usize>| {
        let known: Vec<usize> = row.iter().copied().filter(|&i| strains[i].is_finite()).collect();
        let filled = |&i: &usize| {
            let next = known.partition_point(|&j| x[j] < x[i]);
            let (a, b) = (*known.get(next.saturating_sub(1))?, known[next.min(known.len() - 1)]);
            let share = if x[b] > x[a] { (x[i] - x[a]) / (x[b] - x[a]) } else { 0.0 };
            Some(if strains[i].is_finite() {
                strains[i]
            } else {
                strains[a] + share * (strains[b] - strains[a])
            })
        };
        let own = Scale::of(&row.iter().map(filled).collect::<Option<Vec<_>>>()?);
        let height = pozzolan_sdk::statistics::mean(row.iter().map(|&i| frame.y[i]));
        Some((known.len(), [height, own.mean, own.deviation.powi(2)]))
    };
    let all: Vec<(usize, Level)> = Cloud::new(x, &frame.y).rows().into_iter().filter_map(level).collect();
    // A few points at a ragged edge say nothing of the mean along their level.
    let usual = median(all.iter().map(|own| own.0 as f64));
    all.into_iter().filter(|own| own.0 as f64 >= 0.5 * usual).map(|own| own.1).collect()
}

/// The strain at a height of zero, its slope, and the misfit.
fn line(levels: &[Level]) -> [f64; 3] {
    let floor = (0.1 * median(levels.iter().map(|own| own[2]))).max(1e-16);
    let usual: Vec<f64> = levels.iter().map(|own| (own[2] + floor).recip()).collect();
    let mut weights = usual.clone();
    for _ in 0..ROUNDS {
        let [bottom, slope, _] = weighted_line(levels, &weights);
        let misses = || {
            levels.iter().zip(&usual).map(|(own, weight)| weight * (own[1] - bottom - slope * own[0]).powi(2))
        };
        // Cauchy's weights, at three times the typical miss.
        let scale = (9.0 * median(misses())).max(1e-12);
        weights = misses().zip(&usual).map(|(miss, weight)| weight / (1.0 + miss / scale)).collect();
    }
    weighted_line(levels, &weights)
}

fn weighted_line(levels: &[Level], weights: &[f64]) -> [f64; 3] {
    let sum = |term: &dyn Fn(&Level) -> f64| {
        levels.iter().zip(weights).map(|(own, weight)| term(own) * weight).sum::<f64>()
    };
    let mean = |term: &dyn Fn(&Level) -> f64| sum(term) / sum(&|_| 1.0);
    let (y, strain) = (mean(&|own| own[0]), mean(&|own| own[1]));
    let slope = mean(&|own| (own[0] - y) * (own[1] - strain)) / mean(&|own| (own[0] - y).powi(2));
    [strain - slope * y, slope, mean(&|own| (own[1] - strain - slope * (own[0] - y)).powi(2)).sqrt()]
}

impl Operator for Profile {
    const NAME: &str = "dic.profile";
    const INPUTS: &[Port] = &[FIELD.by_part()];
    const OUTPUTS: &[Port] = &[
        Port::table("sections", "For each frame: `curvature`, `bottom_strain`, `neutral_axis` and `misfit`."),
        Port::table(
            "levels",
            "For each frame and `height` above the soffit: the mean `exx`, and the line's `fitted`.",
        ),
    ];
    const EXAMPLE: &str = "uses: dic.profile\nin: { field: fields }\nwith: { region: 400 <= x <= 600 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let field = pozzolan_fields::planned(plan, &["exx"])?;
        self.region.plan(&field, plan);
        plan.check(at!("soffit"), self.soffit.in_unit_of(&summary::length("y", &field)));
        Some(columns(&field).map(|own| summary::layout(&field, own).into()).into())
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        task.host.method("A plane section was fitted to the mean strains over the depth in {field}, by robust weighted least squares.");
        summary::of_frames(task, |frame| {
            let mut levels = levels(&self.region.of(frame, "exx")?);
            if levels.len() < 3 {
                bail!("a profile needs valid points on three levels, and there are {}", levels.len());
            }
            let soffit = self.soffit.in_unit_of(&summary::length("y", &frame.points.layout()))?;
            levels.iter_mut().for_each(|level| level[0] -= soffit);
            let ([bottom, slope, misfit], [sections, each]) =
                (line(&levels), columns(&frame.points.layout()));
            let levels: Vec<_> =
                levels.iter().map(|&[y, strain, _]| [y, strain, bottom + slope * y]).collect();
            Ok([
                frame.table(&sections, &[[-slope, bottom, -bottom / slope, misfit]])?,
                frame.table(&each, &levels)?,
            ])
        })
    }
}
