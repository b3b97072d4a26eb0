//! `table.filter`: the rows for which conditions hold.

use pozzolan_sdk::formula::{Bound, Formula};
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

/// Keeps the rows for which a condition holds.
///
/// A row for which the condition is undefined, as where a cell that it reads is empty, is left out, and a note
/// counts such rows. To keep them, write `missing(x) or x > 0`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// A condition such as `age == 28`, or a list of conditions that must all hold.
    #[serde(rename = "where")]
    conditions: OneOrMany<FormulaText>,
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

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let layout = plan.layout("data");
        for (place, text) in self.conditions.placed(at!("where")) {
            match &layout {
                Some(layout) => plan.check(place, bind(text, layout).map(drop)),
                None => plan.check(place, Formula::parse(text).map(drop)),
            };
        }
        Some(vec![layout?.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        // 1 where all conditions hold, 0 where one fails, and else NaN.
        let mut verdicts = vec![1.0; data.rows()];
        for text in self.conditions.iter() {
            let condition = bind(text, &data.layout())?;
            for conversion in condition.conversions() {
                task.host.note(format!("`{text}` converts {conversion}"));
            }
            for (verdict, holds) in verdicts.iter_mut().zip(condition.numbers(&data)?) {
                if *verdict != 0.0 && holds != 1.0 {
                    *verdict = holds;
                }
            }
        }
        let undefined = verdicts.iter().filter(|verdict| verdict.is_nan()).count();
        if undefined > 0 {
            task.host.note(format!(
                "left out {} for which the condition is undefined",
                names::count(undefined, "row")
            ));
        }
        task.host.method(format!(
            "Of {{data}}, only the rows with {} were kept.",
            names::list(self.conditions.iter())
        ));
        let kept: Vec<usize> = (0..data.rows()).filter(|&row| verdicts[row] == 1.0).collect();
        Ok(vec![if kept.len() == data.rows() { data } else { data.take(&kept)? }.into()])
    }
}

fn bind(text: &str, layout: &Layout) -> Result<Bound> {
    let bound = Formula::parse(text)?.bind(layout)?;
    if !matches!(bound.kind(), ColumnKind::Boolean | ColumnKind::Empty) {
        let error = Error::new(format!("this gives {}, not true or false", bound.kind().contents()));
        return Err(error.help("compare it with something, as in `age == 28`"));
    }
    Ok(bound)
}
