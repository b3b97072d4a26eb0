//! `design.pick` chooses one design from a front. It needs no models, because the table already holds their
//! predictions.

use pozzolan_sdk::annotations::Front;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use crate::evaluation::{Evaluation, feasible_rows};
use crate::optimization::{Weights, choose_by_weights};
use crate::problem::{Goals, Namespace, ProblemSettings};

/// Chooses one design from a front, or from any table of them.
///
/// Of the rows that meet `subject_to`, those that no other beats are kept, and each objective is scaled from
/// 0 at their best to 1 at their worst. The choice is the row with the least weighted sum of those.
///
/// - With no settings, the weights are equal. That is the *knee*: the design that lies furthest beyond the
///   straight line between the front's ends, where a further gain in one objective starts to cost much in the
///   other.
/// - `weights` moves the choice towards what matters more.
/// - `minimize: cost` with `subject_to: strength_lower >= 40` gives the cheapest that reaches a strength.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pick {
    /// The columns or formulas to make as high as possible. Without this and `minimize`, the search's
    /// objectives.
    maximize: OneOrMany<FormulaText>,
    /// The columns or formulas to make as low as possible.
    minimize: OneOrMany<FormulaText>,
    /// Conditions that the design must meet.
    subject_to: OneOrMany<FormulaText>,
    /// How much each objective counts, by name, or as a list with those to maximise first.
    weights: Option<Weights>,
}

impl Operator for Pick {
    const NAME: &str = "design.pick";
    const INPUTS: &[Port] = &[Port::table("data", "The designs, such as a search's front.")];
    const OUTPUTS: &[Port] = &[Port::table("design", "The row that is chosen.").tagged(Tag::Front)];
    const EXAMPLE: &str =
        "uses: design.pick\nin: { data: front }\nwith: { minimize: cost, subject_to: strength >= 40 }";
    const EXAMPLE_RESULT: &str = "\
        cement [kg/m3],water [kg/m3],strength [MPa],cost [USD/m3],co2 [kg/m3]\n\
        … 1 row";
    const CITATIONS: &[&str] =
        &["Das (1999). On characterizing the knee of the Pareto curve based on normal-boundary \
         intersection. Structural Optimization 18, 107-115."];

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data")?;
        let goals = plan.check(at!(), self.goals(&layout))?;
        plan.check(at!(), self.weights_for(&goals))?;
        Some(vec![layout.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let goals = self.goals(&data.layout())?;
        let weights = self.weights_for(&goals)?;
        let evaluation = Evaluation::new(&goals, data.clone(), &[], None)?;

        let feasible = feasible_rows(&evaluation.violations());
        let front = evaluation.front_among(&feasible);
        let Some(chosen) = choose_by_weights(&evaluation.objectives_of(&front), &weights) else {
            return Err(nothing_to_choose(&evaluation));
        };
        let row = front[chosen];
        self.announce(row, feasible.len(), &goals, &evaluation.designs, task.host)?;
        Ok(vec![data.take(&[row])?.into()])
    }
}

impl Pick {
    /// Without objectives in the settings, those of the search that made the table are taken.
    fn goals(&self, layout: &Layout) -> Result<Goals> {
        let mut settings = ProblemSettings {
            maximize: self.maximize.clone(),
            minimize: self.minimize.clone(),
            subject_to: self.subject_to.clone(),
            ..ProblemSettings::default()
        };
        if self.maximize.is_empty() && self.minimize.is_empty() {
            let front = layout.read_annotation::<Front>()?.unwrap_or_default();
            settings.maximize = OneOrMany(front.maximize.into_iter().map(FormulaText).collect());
            settings.minimize = OneOrMany(front.minimize.into_iter().map(FormulaText).collect());
        }
        Goals::new(&settings, &Namespace::of_table(layout))
    }

    fn weights_for(&self, goals: &Goals) -> Result<Vec<f64>> {
        match &self.weights {
            Some(weights) => weights.for_objectives(&goals.objective_names()),
            None => Ok(vec![1.0; goals.objectives.len()]),
        }
    }

    /// Tells the user and the report which row was chosen, and what its objectives are.
    fn announce(
        &self,
        row: usize,
        feasible_count: usize,
        goals: &Goals,
        designs: &Table,
        host: Host,
    ) -> Result<()> {
        let mut note = format!("chose row {} of {}", row + 1, names::count(designs.rows(), "design"));
        let mut conditions = String::new();
        if !self.subject_to.is_empty() {
            note += &format!(", of which {feasible_count} meet `subject_to`");
            conditions = format!(" among those with {}", names::list(self.subject_to.iter()));
        }
        host.note(note);

        let mut values = Vec::new();
        for name in goals.objective_names() {
            let value = designs.numbers(name)?[row];
            values.push(format!("`{name}` {}", designs.column(name)?.amount(value)));
        }
        host.finding(format!("The choice{conditions} has {}.", names::joined(values)));
        let objectives = names::list(goals.objective_names());
        host.method(format!("One design was chosen from {{data}} by {objectives}{conditions}."));
        Ok(())
    }
}

/// Returns the error for a table with no feasible row. It says what the closest row misses.
fn nothing_to_choose(evaluation: &Evaluation) -> Error {
    let violations = evaluation.violations();
    match (0..violations.len()).min_by(|&i, &j| violations[i].total_cmp(&violations[j])) {
        Some(closest) => evaluation.explain_failure(closest),
        None => Error::new("the table has no rows"),
    }
}
