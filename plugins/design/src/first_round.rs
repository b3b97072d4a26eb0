//! `design.plan` chooses the first mixes of a lab that has tested none.
//!
//! It draws many castable mixes, and keeps those that lie furthest from each other. Where constraints cut the
//! ranges, that still fills what is left, which a factorial or a Latin hypercube would not.

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::random::{self, RngExt};
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::{names, statistics};

use crate::checks::inventories;
use crate::evaluation::{Evaluator, feasible_rows};
use crate::models::Surrogate;
use crate::problem::{FixedValue, Problem, ProblemSettings, Purpose, Vary};
use crate::setup::{self, Prepared};
use crate::space::{DesignSpace, Extrapolation};

/// Mixes are drawn so many at a time, until that many are feasible or this many rounds have passed.
const DRAWN_AT_ONCE: usize = 2000;
const MOST_ROUNDS: usize = 25;
/// Draws reach this share of a range beyond each end, and are then put at that end. So some mixes lack an
/// addition altogether, and the whole range gets tested.
const OVERHANG: f64 = 0.1;
/// Each chosen mix is offered a better place so many times. Further sweeps seldom move any.
const SWEEPS: usize = 3;

/// Plans a first round of mixes that are spread over some ranges, for a lab with no tests yet.
///
/// The mixes lie as far from each other as the ranges and the constraints allow. They are castable as those
/// of `design.search` are: with a `mix.inventory` among the models, each makes a cubic metre, and the amounts
/// are rounded to what can be weighed. A material whose range starts at 0 is absent, or has at least a tenth
/// of its range. The binder, its shares and the ratio of water may be varied in place of the amounts.
///
/// Nothing is known yet of workability, so keep the water and the plasticizer within ranges that you trust.
/// The order is random: cast the mixes in it, so that a change in the materials is not taken for an effect.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FirstRound {
    /// The inputs to vary, each with `[low, high]`, `{ integer: [low, high] }`, `{ log: [low, high] }` or
    /// `{ choice: [a, b] }`.
    vary: Vary,
    /// The inputs to hold.
    fix: IndexMap<String, FixedValue>,
    /// Conditions that every mix must meet, such as `water / cement <= 0.65`.
    subject_to: OneOrMany<FormulaText>,
    /// The air in a cubic metre. The default is 2 %.
    air: Option<Quantity>,
    /// The number of mixes.
    #[schemars(range(min = 2, max = 200))]
    mixes: usize,
}

impl Default for FirstRound {
    fn default() -> Self {
        Self {
            vary: Vary::default(),
            fix: IndexMap::new(),
            subject_to: OneOrMany::default(),
            air: None,
            mixes: 12,
        }
    }
}

impl Operator for FirstRound {
    const NAME: &str = "design.plan";
    const INPUTS: &[Port] =
        &[Port::model("models", "An inventory, and any formulas that the constraints need.")
            .many()
            .optional()];
    const OUTPUTS: &[Port] =
        &[Port::table("mixes", "A row for each `mix`, in the order of casting.").tagged(Tag::Front)];
    const EXAMPLE: &str = "
uses: design.plan
in: { models: inventory }
with:
  vary:
    binder: [280, 460]
    water_binder: [0.38, 0.6]
    slag_share: [0, 0.5]
    fly_ash_share: [0, 0.3]
    coarse_aggregate: [900, 1100]
    fine_aggregate: [600, 950]
  fix: { superplasticizer: 3 }
  subject_to: [150 <= water <= 200]
  mixes: 8";
    const EXAMPLE_RESULT: &str = "mix,water_binder,cement [kg/m3],water [kg/m3],volume [m3/m3]\n… 8 rows";
    const CITATIONS: &[&str] = &[
        "Johnson, Moore and Ylvisaker (1990). Minimax and maximin distance designs. Journal of Statistical \
         Planning and Inference 26(2), 131-148.",
    ];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let problem = setup::planned_problem(&self.settings(), None, Purpose::Building, plan)?;
        if !problem.has_known_layout() {
            return None;
        }
        let mut layout = problem.layout();
        layout.columns.retain(|column| *column != problem.columns.distance);
        layout.columns.insert(0, mix_column(&problem));
        Some(vec![layout.with_annotation(&problem.front_annotation()).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Prepared { problem, models } = setup::prepare(&self.settings(), None, Purpose::Building, task)?;
        let mixes = self.choose(&problem, &models, task)?;
        task.host.method(format!("{} mixes were spread over the ranges by a maximin design.", mixes.rows()));
        Ok(vec![mixes.into()])
    }
}

impl FirstRound {
    fn settings(&self) -> ProblemSettings {
        ProblemSettings {
            vary: self.vary.clone(),
            fix: self.fix.clone(),
            subject_to: self.subject_to.clone(),
            air: self.air.clone(),
            corrected: false,
            is_first_round: true,
            ..ProblemSettings::default()
        }
    }

    fn choose(&self, problem: &Problem, models: &[impl Surrogate], task: &Task) -> Result<Table> {
        let host = task.host;
        inventories::check_with_data(problem, models, None, host)?;
        let space = DesignSpace::new(problem, models, Extrapolation::Allowed, host)?;
        let evaluator = Evaluator::for_ranges(problem, models, None, &space, host)?;
        let feasible = draw_feasible(&evaluator, &space, task)?;
        if feasible.rows() < self.mixes {
            let found = names::count(feasible.rows(), "mix");
            host.warn(format!("the ranges and the constraints leave room for only {found}"));
        }
        // The feasible points are in the order in which they were drawn, which is random.
        let mut chosen = spread(&feasible, self.mixes.min(feasible.rows()));
        chosen.sort_unstable();
        let designs = evaluator.evaluate_fully(&space.designs(&feasible.take(&chosen)))?.designs;
        let designs =
            designs.select(designs.layout().names().filter(|name| *name != problem.columns.distance.name))?;
        let numbers: Vec<i64> = (1..=chosen.len() as i64).collect();
        let mixes = Table::new(chosen.len()).with(mix_column(problem), numbers).beside(&designs);
        Ok(mixes.with_annotation(&problem.front_annotation()))
    }
}

fn mix_column(problem: &Problem) -> Column {
    Column::number(problem.layout().free_name("mix"), None).in_role(ColumnRole::Label)
}

/// Returns distinct feasible points, or says why there is none.
fn draw_feasible(evaluator: &Evaluator<impl Surrogate>, space: &DesignSpace, task: &Task) -> Result<Matrix> {
    let mut random = random::seeded(task.seed);
    let mut coordinates = Vec::new();
    let mut count = 0;
    for round in 1..=MOST_ROUNDS {
        task.host.proceed()?;
        let mut points = Matrix::from_fn(DRAWN_AT_ONCE, space.dimensions(), |_, _| {
            random.random_range(-OVERHANG..1.0 + OVERHANG).clamp(0.0, 1.0)
        });
        evaluator.repair(&mut points, space)?;
        let designs = space.designs(&points);
        let violations = evaluator.evaluate(&designs)?.violations();
        let feasible = feasible_rows(&violations);
        // Points that give the same whole numbers or choices are one mix.
        coordinates.extend(space.nearest_points(&designs.take(&feasible)?)?.values());
        count += feasible.len();
        if count >= DRAWN_AT_ONCE {
            break;
        }
        if count == 0 && round == MOST_ROUNDS {
            let [least, _] = statistics::ends(violations.iter().copied());
            let closest = violations.iter().position(|violation| *violation == least).unwrap_or_default();
            return Err(evaluator.explain_failure(&designs.take(&[closest])?)?);
        }
    }
    Ok(Matrix::new(count, space.dimensions(), coordinates).distinct().0)
}

/// Returns `count` rows whose points lie far from each other. Each is in turn put where it is furthest from
/// all the others.
fn spread(points: &Matrix, count: usize) -> Vec<usize> {
    let squared_distances_from = |from: usize| -> Vec<f64> {
        let squared =
            |point: &[f64]| point.iter().zip(points.row(from)).map(|(x, y)| (x - y) * (x - y)).sum();
        points.iter_rows().map(squared).collect()
    };
    let mut chosen = vec![0; count];
    let mut distances = vec![squared_distances_from(0); count];
    for place in (0..count).cycle().take((1 + SWEEPS) * count) {
        let mut gaps = vec![f64::MAX; points.rows()];
        for (_, from_other) in distances.iter().enumerate().filter(|(other, _)| *other != place) {
            for (gap, distance) in gaps.iter_mut().zip(from_other) {
                *gap = gap.min(*distance);
            }
        }
        chosen[place] = (0..gaps.len()).max_by(|&i, &j| gaps[i].total_cmp(&gaps[j])).unwrap_or_default();
        distances[place] = squared_distances_from(chosen[place]);
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_points_in_a_square_take_its_corners_and_its_centre() {
        let grid = Matrix::from_fn(121, 2, |row, axis| [row % 11, row / 11][axis] as f64 / 10.0);
        let mut chosen = spread(&grid, 5);
        chosen.sort_unstable();
        assert_eq!(chosen, [0, 10, 60, 110, 120]);
    }
}
