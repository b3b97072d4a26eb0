//! `dic.profile` finds the strain over a beam's depth, and fits a plane section to it. In a cracked beam the
//! strain is linear over the depth only on average, so it is first averaged along each level of points.

use pozzolan_fields::FieldQuantity::Exx;
use pozzolan_fields::{Cloud, Frame, Region};
use pozzolan_sdk::Scale;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::statistics::{mean, median};

use crate::lengths::length_column;
use crate::per_frame::{self, FIELD};

/// A level counts if it has this share of the valid points that most levels have, since a few points at a
/// ragged edge say nothing of the mean along it. It was chosen by trial: a larger share drops more levels.
const LEAST_VALID_SHARE: f64 = 0.5;
/// This share of the median variance is added to each level's, so that one very smooth level cannot decide
/// the line alone. It was chosen by trial: a larger share makes the weights more equal.
const VARIANCE_FLOOR: f64 = 0.1;
/// A level's weight is halved at this many times the median distance from the line. It was chosen by trial: a
/// larger number lets stray levels pull harder.
const OUTLIER_DISTANCE: f64 = 3.0;
/// The line is fitted again this many times with new weights. It was chosen by trial: more rounds bring the
/// line closer to where it would settle.
const REWEIGHTING_ROUNDS: usize = 10;
/// These keep the weights finite for a field with no noise at all.
const LEAST_VARIANCE: f64 = 1e-16;
const LEAST_OUTLIER_SCALE: f64 = 1e-12;

/// Fits a plane section to each frame of a beam: its curvature and its neutral axis.
///
/// `exx` is averaged along each level of points, with lost ones interpolated from their neighbours, so that
/// cracks count with their share. A line is fitted through those means. Each level weighs less the more its
/// strain varies, so the smooth compression zone counts most. A level far from the line weighs less too, as
/// where a crack's own points were lost. Take the region where the moment is constant.
///
/// `curvature` is positive where the bottom is stretched, `neutral_axis` is the height above the `soffit` at
/// which the strain is zero, and `misfit` is the weighted root mean square of the levels' distances from the
/// line.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Profile {
    #[serde(flatten)]
    region: Region,
    /// The `y` of the beam's bottom face.
    soffit: Quantity,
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
    const EXAMPLE_RESULT: &str = "\
        specimen,stage,curvature [1/mm],bottom_strain,neutral_axis [mm]\n\
        D8-W0,0,1.22e-6,0.00010,80\n\
        D8-W0,1,6.64e-6,0.00068,103\n\
        … 108 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let field = pozzolan_fields::planned(plan, &[Exx])?;
        self.region.plan(&field, plan);
        plan.check(at!("soffit"), self.soffit(&field));
        let labels = per_frame::label_layout(&field);
        Some(vec![
            per_frame::shape(labels.clone(), section_columns(&field)),
            per_frame::shape(labels, level_columns(&field)),
        ])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        task.host.method(
            "A plane section was fitted to the mean strains over the depth in {field}, by robust weighted \
             least squares.",
        );
        per_frame::run(task, |frame| self.tables(frame))
    }
}

impl Profile {
    fn soffit(&self, field: &Layout) -> Result<f64> {
        self.soffit.in_unit_of(&length_column("y", field))
    }

    /// The frame's rows of `sections` and of `levels`.
    fn tables(&self, frame: &Frame) -> Result<[Table; 2]> {
        let field = frame.points.layout();
        let mut levels = levels(&self.region.crop(frame, Exx.name_in(&field))?);
        if levels.len() < 3 {
            bail!("a profile needs valid points on three levels, and there are {}", levels.len());
        }
        let soffit = self.soffit(&field)?;
        for level in &mut levels {
            level.height -= soffit;
        }

        let PlaneSection { bottom_strain, slope, misfit } = PlaneSection::robust_fit(&levels);
        let curvature = -slope;
        let neutral_axis = -bottom_strain / slope;
        let level_rows: Vec<_> = levels
            .iter()
            .map(|level| [level.height, level.strain, bottom_strain + slope * level.height])
            .collect();
        Ok([
            frame.table(&section_columns(&field), &[[curvature, bottom_strain, neutral_axis, misfit]])?,
            frame.table(&level_columns(&field), &level_rows)?,
        ])
    }
}

fn section_columns(field: &Layout) -> [Column; 4] {
    let per_length = pozzolan_fields::length_unit(field).map(|unit| Unit::ONE.per(&unit));
    [
        Column::number("curvature", per_length),
        Column::ratio("bottom_strain"),
        length_column("neutral_axis", field),
        Column::ratio("misfit"),
    ]
}

fn level_columns(field: &Layout) -> [Column; 3] {
    [length_column("height", field), Column::ratio("exx"), Column::ratio("fitted")]
}

/// One horizontal row of points.
struct Level {
    height: f64,
    /// The mean of `exx` along it.
    strain: f64,
    /// The variance of `exx` along it.
    variance: f64,
    valid_points: usize,
}

/// The frame's levels from the bottom, without those that have too few valid points.
fn levels(frame: &Frame) -> Vec<Level> {
    let strains = frame.values(Exx);
    let rows = Cloud::new(&frame.x, &frame.y).rows();
    let mut levels: Vec<Level> = rows.iter().filter_map(|row| Level::of(frame, &strains, row)).collect();
    let usual_points = median(levels.iter().map(|level| level.valid_points as f64));
    levels.retain(|level| level.valid_points as f64 >= LEAST_VALID_SHARE * usual_points);
    levels
}

impl Level {
    /// The level of these points, which run from the left. There is none if they are all lost.
    fn of(frame: &Frame, strains: &[f64], row: &[usize]) -> Option<Self> {
        let valid: Vec<usize> = row.iter().copied().filter(|&point| strains[point].is_finite()).collect();
        if valid.is_empty() {
            return None;
        }
        let filled: Vec<f64> =
            row.iter().map(|&point| filled_strain(&frame.x, strains, &valid, point)).collect();
        let scale = Scale::of(&filled);
        Some(Self {
            height: mean(row.iter().map(|&point| frame.y[point])),
            strain: scale.mean,
            variance: scale.deviation.powi(2),
            valid_points: valid.len(),
        })
    }
}

/// A point's strain. A lost point's is interpolated between the `valid` points on each side, or is that of
/// the nearest one at an end of the row.
fn filled_strain(x: &[f64], strains: &[f64], valid: &[usize], point: usize) -> f64 {
    if strains[point].is_finite() {
        return strains[point];
    }
    let next = valid.partition_point(|&other| x[other] < x[point]);
    let left = valid[next.saturating_sub(1)];
    let right = valid[next.min(valid.len() - 1)];
    let share = if x[right] > x[left] { (x[point] - x[left]) / (x[right] - x[left]) } else { 0.0 };
    strains[left] + share * (strains[right] - strains[left])
}

/// A straight line of strain over height.
struct PlaneSection {
    /// The strain at a height of zero.
    bottom_strain: f64,
    slope: f64,
    /// The weighted root mean square of the levels' distances from the line.
    misfit: f64,
}

impl PlaneSection {
    /// Fits by iteratively reweighted least squares. Each level weighs the inverse of its variance, times
    /// Cauchy's weight for its distance from the last line.
    fn robust_fit(levels: &[Level]) -> Self {
        let floor = (VARIANCE_FLOOR * median(levels.iter().map(|level| level.variance))).max(LEAST_VARIANCE);
        let precisions: Vec<f64> = levels.iter().map(|level| (level.variance + floor).recip()).collect();
        let mut section = Self::weighted_fit(levels, &precisions);
        for _ in 0..REWEIGHTING_ROUNDS {
            let weights = section.cauchy_weights(levels, &precisions);
            section = Self::weighted_fit(levels, &weights);
        }
        section
    }

    fn cauchy_weights(&self, levels: &[Level], precisions: &[f64]) -> Vec<f64> {
        let residual = |level: &Level| level.strain - self.bottom_strain - self.slope * level.height;
        let squares: Vec<f64> = levels
            .iter()
            .zip(precisions)
            .map(|(level, precision)| precision * residual(level).powi(2))
            .collect();
        let scale = (OUTLIER_DISTANCE.powi(2) * median(squares.iter().copied())).max(LEAST_OUTLIER_SCALE);
        squares.iter().zip(precisions).map(|(square, precision)| precision / (1.0 + square / scale)).collect()
    }

    fn weighted_fit(levels: &[Level], weights: &[f64]) -> Self {
        let total_weight: f64 = weights.iter().sum();
        let weighted_mean = |term: &dyn Fn(&Level) -> f64| {
            levels.iter().zip(weights).map(|(level, weight)| term(level) * weight).sum::<f64>() / total_weight
        };
        let height = weighted_mean(&|level| level.height);
        let strain = weighted_mean(&|level| level.strain);
        let covariance = weighted_mean(&|level| (level.height - height) * (level.strain - strain));
        let slope = covariance / weighted_mean(&|level| (level.height - height).powi(2));
        let mean_square =
            weighted_mean(&|level| (level.strain - strain - slope * (level.height - height)).powi(2));
        Self { bottom_strain: strain - slope * height, slope, misfit: mean_square.sqrt() }
    }
}
