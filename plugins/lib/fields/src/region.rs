//! The part of a field that an operator looks at.

use pozzolan_sdk::formula::{Bound, Formula};
use pozzolan_sdk::prelude::*;

use crate::Frame;

// A doc comment here would become part of each operator's reference page.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Region {
    /// A condition on `x` and `y`, such as `350 <= x <= 650`, or a list of them. The default is everywhere.
    region: OneOrMany<FormulaText>,
}

fn bind(text: &str, layout: &Layout) -> Result<Bound> {
    let bound = Formula::parse(text)?.bind(layout)?;
    if bound.kind() != ColumnKind::Boolean {
        return Err(Error::new("a region is a condition").help("write one such as `350 <= x <= 650`"));
    }
    Ok(bound)
}

impl Region {
    pub fn is_everywhere(&self) -> bool {
        self.region.is_empty()
    }

    pub fn plan(&self, layout: &Layout, plan: &mut Plan) {
        for (place, text) in self.region.placed(at!("region")) {
            plan.check(place, bind(text, layout));
        }
    }

    /// Whether each point lies in it.
    pub fn holds(&self, points: &Table) -> Result<Vec<bool>> {
        let mut inside = vec![true; points.rows()];
        for text in self.region.iter() {
            let verdicts = bind(text, &points.layout())?.numbers(points)?;
            inside.iter_mut().zip(verdicts).for_each(|(inside, verdict)| *inside &= verdict == 1.0);
        }
        Ok(inside)
    }

    /// The frame's points that lie in it, of which one must have a value for `needed`.
    pub fn of(&self, frame: &Frame, needed: &str) -> Result<Frame> {
        let inside = self.holds(&frame.points)?;
        let own = frame.take(&Vec::from_iter((0..inside.len()).filter(|&row| inside[row])))?;
        if own.x.is_empty() {
            let [x, y] = [&frame.x, &frame.y].map(|side| {
                pozzolan_sdk::statistics::ends(side.iter().copied()).map(pozzolan_sdk::names::round)
            });
            let extent =
                format!("the field has x from {} to {}, and y from {} to {}", x[0], x[1], y[0], y[1]);
            return Err(Error::new("no point lies in the region").help(extent).at(at!("region")));
        }
        if !own.values(needed).iter().any(|value| value.is_finite()) {
            bail!("none of the {} points in the region has a valid `{needed}`", own.x.len());
        }
        Ok(own)
    }
}
