//! Implements `table.derive`, which adds columns that are computed by formulas.

use pozzolan_sdk::Place;
use pozzolan_sdk::annotations::Derived;
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::prelude::*;

/// Adds columns that are computed from the others, row by row.
///
/// Units follow through a formula, and are converted where they differ. A unit after the new name, as in
/// `stress [MPa]`, converts the result to it. A column that already has the name is replaced. Where a result
/// is undefined, the cell is left empty and a warning says so.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Derive {
    /// Each new column's name and its formula, which may use the columns before it.
    columns: IndexMap<String, FormulaText>,
}

impl Operator for Derive {
    const NAME: &str = "table.derive";
    const INPUTS: &[Port] = &[Port::table("data", "The table.").by_part()];
    const OUTPUTS: &[Port] = &[Port::table("data", "The table with the new columns.")];
    const EXAMPLE: &str = "\
uses: table.derive
in: { data: tests }
with:
  columns:
    binder: cement + slag + fly_ash
    water_binder: water / binder
    in_psi [psi]: strength";
    const EXAMPLE_RESULT: &str = "\
        binder [kg/m3],water_binder,in_psi [psi]\n\
        540,0.30,11602\n\
        540,0.30,8976\n\
        … 1030 rows";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let derivation = Derivation::plan(&self.columns, plan.layout("data").as_ref(), at!("columns"), plan)?;
        let sources = plan.check(Place::port("data"), sources(&derivation))?;
        Some(vec![derivation.layout.with_annotation(&sources).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let derivation = Derivation::bind(&self.columns, &data.layout())?;
        let derived = derivation.apply(&data)?;
        derivation.report(&data, &derived, task.host)?;
        Ok(vec![derived.with_annotation(&sources(&derivation)?).into()])
    }
}

/// What each derived column comes from, so that a dataset further on can see that one is computed from its
/// target.
fn sources(derivation: &Derivation) -> Result<Derived> {
    let earlier: Derived = derivation.layout.read_annotation()?.unwrap_or_default();
    Ok(earlier.with(derivation.sources()))
}
