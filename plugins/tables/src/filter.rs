//! Implements `table.filter`, which keeps the rows for which conditions hold.

use pozzolan_sdk::formula::{Bound, Formula};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

/// Keeps the rows for which a condition holds.
///
/// A row for which the condition is undefined, as where a cell that it reads is empty, is left out, and a
/// note counts such rows. To keep them, write `missing(x) or x > 0`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// A condition such as `age == 28`, or a list of conditions that must all hold.
    #[serde(rename = "where")]
    conditions: OneOrMany<FormulaText>,
}

/// What the conditions say of one row. One that fails decides, even where another is undefined.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Holds,
    Undefined,
    Fails,
}

impl Operator for Filter {
    const NAME: &str = "table.filter";
    const INPUTS: &[Port] = &[Port::table("data", "The table.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table("data", "The rows that are kept.")];
    const EXAMPLE: &str = "\
uses: table.filter
in: { data: tests }
with:
  where: [age == 28, 0.3 <= water / cement <= 0.6]";
    const EXAMPLE_RESULT: &str = "\
        cement [kg/m3],water [kg/m3],age [d],strength [MPa]\n\
        540,162,28,79.99\n\
        540,162,28,61.89\n\
        … 145 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data");
        for (place, text) in self.conditions.placed(at!("where")) {
            if let Some(layout) = &layout {
                plan.check(place, bind_condition(text, layout));
            } else {
                plan.check(place, Formula::parse(text));
            }
        }
        Some(vec![layout?.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let outcomes = self.evaluate(&data, task.host)?;
        let undefined = outcomes.iter().filter(|outcome| **outcome == Outcome::Undefined).count();
        if undefined > 0 {
            let rows = names::count(undefined, "row");
            task.host.note(format!("left out {rows} for which the condition is undefined"));
        }
        let conditions = names::list(self.conditions.iter());
        task.host.method(format!("Of {{data}}, only the rows with {conditions} were kept."));

        let kept_rows: Vec<usize> = (0..data.rows()).filter(|&row| outcomes[row] == Outcome::Holds).collect();
        let kept = if kept_rows.len() == data.rows() { data } else { data.take(&kept_rows)? };
        Ok(vec![kept.into()])
    }
}

impl Filter {
    fn evaluate(&self, data: &Table, host: Host) -> Result<Vec<Outcome>> {
        let mut outcomes = vec![Outcome::Holds; data.rows()];
        for text in self.conditions.iter() {
            let condition = bind_condition(text, &data.layout())?;
            for conversion in condition.conversions() {
                host.note(format!("`{text}` converts {conversion}"));
            }
            // As a number, a condition is 1 where it holds, 0 where it fails, and NaN where it is undefined.
            for (outcome, truth) in outcomes.iter_mut().zip(condition.numbers(data)?) {
                if truth == 0.0 {
                    *outcome = Outcome::Fails;
                } else if truth.is_nan() && *outcome == Outcome::Holds {
                    *outcome = Outcome::Undefined;
                }
            }
        }
        Ok(outcomes)
    }
}

/// Binds a formula to a table's columns, and checks that it gives true or false.
fn bind_condition(text: &str, layout: &Layout) -> Result<Bound> {
    let condition = Formula::parse(text)?.bind(layout)?;
    if !matches!(condition.kind(), ColumnKind::Boolean | ColumnKind::Empty) {
        let error = Error::new(format!("this gives {}, not true or false", condition.kind().contents()));
        return Err(error.help("compare it with something, as in `age == 28`"));
    }
    Ok(condition)
}
