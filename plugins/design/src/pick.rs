//! `design.pick`: one design from a front.

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::names;
use pozzolan_sdk::pareto::non_dominated;
use pozzolan_sdk::prelude::*;

use crate::brief::Brief;
use crate::problem::Goals;
use crate::scope::Scope;
use crate::weights::{self, Weights};

/// Chooses one design from a front, or from any table of them.
///
/// Of the rows that meet `subject_to`, those that no other beats are kept, and each objective is scaled from 0 at
/// their best to 1 at their worst. The choice is the row with the least weighted sum of those.
///
/// - With no settings, the weights are equal. That is the *knee*: the design that lies furthest beyond the straight
///   line between the front's ends, where a further gain in one objective starts to cost much in the other.
/// - `weights` moves the choice towards what matters more.
/// - `minimize: cost` with `subject_to: strength_lower >= 40` gives the cheapest that reaches a strength.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pick {
    /// The columns or formulas to make as high as possible. Without this and `minimize`, the search's objectives.
    maximize: OneOrMany<FormulaText>,
    /// The columns or formulas to make as low as possible.
    minimize: OneOrMany<FormulaText>,
    /// Conditions that the design must meet.
    subject_to: OneOrMany<FormulaText>,
    /// How much each objective counts, by name, or as a list with those to maximise first.
    weights: Option<Weights>,
}

impl Pick {
    fn goals(&self, layout: &Layout) -> Result<(Goals, Vec<f64>)> {
        let (maximize, minimize, subject_to) =
            (self.maximize.clone(), self.minimize.clone(), self.subject_to.clone());
        let mut brief = Brief { maximize, minimize, subject_to, ..Brief::default() };
        if brief.maximize.is_empty() && brief.minimize.is_empty() {
            let Front { maximize, minimize, .. } = layout.annotation(Front::KEY).unwrap_or_default();
            [brief.maximize, brief.minimize] =
                [maximize, minimize].map(|names| OneOrMany(names.into_iter().map(FormulaText).collect()));
        }
        let goals = Goals::new(&brief, &Scope::of_table(layout))?;
        let weights = self
            .weights
            .as_ref()
            .map_or(Ok(vec![1.0; goals.objectives.len()]), |weights| weights.of(goals.names()))?;
        Ok((goals, weights))
    }
}

impl Operator for Pick {
    const NAME: &str = "design.pick";
    const INPUTS: &[Port] = &[Port::table("data", "The designs, such as a search's front.")];
    const OUTPUTS: &[Port] = &[Port::table("design", "The row that is chosen.").tagged(Tag::Front)];
    const EXAMPLE: &str =
        "uses: design.pick\nin: { data: front }\nwith: { minimize: cost, subject_to: strength >= 40 }";
    const CITATIONS: &[&str] =
        &["Das (1999). On characterizing the knee of the Pareto curve based on normal-boundary \
         intersection. Structural Optimization 18, 107-115."];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data")?;
        plan.check(at!(), self.goals(&layout))?;
        Some(vec![layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let (goals, weights) = self.goals(&data.layout())?;
        let trial = goals.judge(data.clone(), &[], None)?;
        let (violations, rows) = (trial.violations(), 0..data.rows());
        let feasible: Vec<usize> = rows.clone().filter(|&row| violations[row] == 0.0).collect();
        let objectives: Vec<&[f64]> = feasible.iter().map(|&row| trial.objectives.row(row)).collect();
        let front = non_dominated(&objectives);
        let Some(chosen) =
            weights::choose(&front.iter().map(|&i| objectives[i]).collect::<Vec<_>>(), &weights)
        else {
            let closest = rows.min_by(|&a, &b| violations[a].total_cmp(&violations[b]));
            return Err(closest.map_or_else(|| Error::new("the table has no rows"), |row| trial.failure(row)));
        };
        let row = feasible[front[chosen]];
        let among = if self.subject_to.is_empty() {
            String::new()
        } else {
            format!(", of which {} meet `subject_to`", feasible.len())
        };
        task.host.note(format!("chose row {} of {}{among}", row + 1, names::count(data.rows(), "design")));
        let stated = |name: &str| {
            Ok(format!("`{name}` {}", trial.designs.column(name)?.amount(trial.designs.numbers(name)?[row])))
        };
        let stated = names::joined(goals.names().map(stated).collect::<Result<Vec<_>>>()?);
        let limits = if self.subject_to.is_empty() {
            String::new()
        } else {
            format!(" among those with {}", names::list(self.subject_to.iter()))
        };
        task.host.finding(format!("The choice{limits} has {stated}."));
        task.host.method(format!(
            "One design was chosen from {{data}} by {}{limits}.",
            names::list(goals.names())
        ));
        Ok(vec![data.take(&[row])?.into()])
    }
}
