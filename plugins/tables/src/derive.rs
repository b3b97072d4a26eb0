//! `table.derive`: new columns from formulas.

use pozzolan_sdk::annotations::Derived;
use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::prelude::*;

/// Adds columns that are computed from the others, row by row.
///
/// Units follow through a formula, and are converted where they differ. A unit after the new name, as in
/// `stress [MPa]`, converts the result to it. A column that already has the name is replaced. Where a result is
/// undefined, the cell is left empty and a warning says so.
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

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        let derivation = Derivation::plan(&self.columns, plan.layout("data").as_ref(), at!("columns"), plan)?;
        Some(vec![derivation.layout.clone().annotated(Derived::KEY, &sources(&derivation)).into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let data: Table = task.input("data")?;
        let derivation = Derivation::bind(&self.columns, &data.layout())?;
        let derived = derivation.apply(&data)?;
        derivation.report(&data, &derived, task.host)?;
        Ok(vec![derived.annotated(Derived::KEY, &sources(&derivation)).into()])
    }
}

/// Lets a dataset further on see that a column is computed from its target.
fn sources(derivation: &Derivation) -> Derived {
    derivation.layout.annotation::<Derived>(Derived::KEY).unwrap_or_default().with(derivation.sources())
}
