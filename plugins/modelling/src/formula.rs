//! `model.formula`: a model that is written down, not fitted.

use pozzolan_sdk::formula::{Derivation, Formula};
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units;

/// Makes a model of formulas, such as Abrams' law or a code's equation.
///
/// Its inputs are the names that the formulas use. It can be predicted with, explained and searched like any other.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Formulas {
    /// Each output's name, with its unit in brackets if it has one, and its formula, which may use the outputs
    /// before it.
    outputs: IndexMap<String, FormulaText>,
    /// The units in which the formulas expect their inputs. Data in other units is converted to these.
    #[serde(default)]
    units: IndexMap<String, String>,
}

impl Operator for Formulas {
    const NAME: &str = "model.formula";
    const INPUTS: &[Port] = &[];
    const OUTPUTS: &[Port] = &[Port::model("model", "The formulas as a model.")];
    const EXAMPLE: &str = "\
uses: model.formula
with:
  outputs:
    strength [MPa]: 96.5 / 8.2^(water / cement)
  units: { water: kg/m3, cement: kg/m3 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![self.signature(plan)?.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let signature =
            self.signature(&mut task.plan()).ok_or_else(|| Error::new("the formulas are not sound"))?;
        let stored = Stored { inputs: signature.inputs.clone(), outputs: self.outputs.clone() };
        Ok(vec![Model::new(Self::NAME, signature, &FormulaModel::try_from(stored)?)?.into()])
    }
}

impl Formulas {
    fn signature(&self, plan: &mut Plan) -> Option<Signature> {
        let (mut inputs, mut defined) = (Layout::default(), Layout::default());
        for (heading, text) in &self.outputs {
            for name in Formula::parse(text).iter().flat_map(Formula::names) {
                if defined.names().chain(inputs.names()).all(|known| known != name) {
                    inputs = inputs.with(Column::number(name, None));
                }
            }
            let name = units::split_heading(heading).0;
            if defined.names().chain(inputs.names()).any(|known| known == name) {
                plan.problem(
                    at!("outputs", heading).key(),
                    Error::new(format!("`{name}` is used before it is defined")),
                );
            }
            defined = defined.with(Column::number(name, None));
        }
        for (name, text) in &self.units {
            let input = inputs
                .get(name)
                .ok_or_else(|| Error::new(format!("no formula uses `{name}`")).suggest(name, inputs.names()));
            let unit =
                Unit::parse(text).ok_or_else(|| Error::new(format!("`{text}` is not a unit that is known")));
            if let (Some(input), unit) =
                (plan.check(at!("units", name).key(), input.cloned()), plan.check(at!("units", name), unit))
            {
                inputs = inputs.with(Column { unit, ..input });
            }
        }
        let derivation = Derivation::plan(&self.outputs, Some(&inputs), at!("outputs"), plan)?;
        if self.outputs.is_empty() || derivation.columns().any(|output| !output.kind.is_numeric()) {
            plan.problem(
                at!("outputs"),
                Error::new("a model needs at least one output, and each must be a number"),
            );
        }
        let outputs = derivation.layout.columns[inputs.columns.len()..]
            .iter()
            .map(|o| Column::number(&o.name, o.unit.clone()));
        Some(Signature::new(inputs.columns.clone(), outputs.collect()))
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    inputs: Vec<Column>,
    outputs: IndexMap<String, FormulaText>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct FormulaModel {
    stored: Stored,
    derivation: Derivation,
}

impl TryFrom<Stored> for FormulaModel {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        Ok(Self {
            derivation: Derivation::bind(&stored.outputs, &Layout::new(stored.inputs.clone()))?,
            stored,
        })
    }
}

impl From<FormulaModel> for Stored {
    fn from(model: FormulaModel) -> Self {
        model.stored
    }
}

impl Predictor for FormulaModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let outputs: Vec<Column> =
            self.derivation.columns().map(|o| Column::number(&o.name, o.unit.clone())).collect();
        self.derivation.apply(rows)?.conform(&outputs, host)
    }
}
