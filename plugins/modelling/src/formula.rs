//! `model.formula` makes a model that is written down, not fitted.
//!
//! Its payload is the formulas as the user typed them. They are parsed again whenever the model is loaded, so
//! a saved model does not depend on how they are held in memory.

use pozzolan_sdk::formula::{Derivation, Formula};
use pozzolan_sdk::offers::Holding;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units;

/// Makes a model of formulas, such as Abrams' law or a code's equation.
///
/// Its inputs are the names that the formulas use. One that is compared with text, as in `scm == 'GGBFS'`,
/// holds text. It can be predicted with, explained and searched like any other model, and `model.validate`
/// scores it beside the learners. One formula alone may also give text, such as a failure mode.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Formulas {
    /// Each output's name, with its unit in brackets if it has one, and its formula, which may use the
    /// outputs before it.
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
    const EXAMPLE_RESULT: &str = "inputs: water [kg/m3], cement [kg/m3]\noutputs: strength [MPa]";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        Some(vec![self.signature(plan)?.into()])
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let Some(signature) = self.signature(&mut task.plan()) else { bail!("the formulas are not sound") };
        let stored = StoredFormulas { inputs: signature.inputs.clone(), outputs: self.outputs.clone() };
        Ok(vec![Model::new(Self::NAME, signature, &FormulaModel::try_from(stored)?)?.into()])
    }
}

impl Formulas {
    /// Works out the model's inputs and outputs, and notes each mistake in the plan.
    fn signature(&self, plan: &mut Plan) -> Option<Signature> {
        let mut inputs = self.inputs(plan);
        self.set_units(&mut inputs, plan);
        let derivation = Derivation::plan(&self.outputs, Some(&inputs), at!("outputs"), plan)?;
        let has_text = derivation.columns().any(|output| !output.kind.is_numeric());
        if self.outputs.is_empty() || (has_text && self.outputs.len() > 1) {
            let error = Error::new("a model needs outputs that are numbers, or else one that is text");
            plan.problem(at!("outputs"), error);
        }
        // The layout also has a stand-in for a broken formula, so that the nodes which follow can be checked.
        let outputs = derivation.layout.columns[inputs.columns.len()..].iter().map(as_output).collect();
        Some(Signature::new(inputs.columns, outputs))
    }

    /// Returns the names that the formulas use without defining them, in the order in which they first do.
    fn inputs(&self, plan: &mut Plan) -> Layout {
        let mut inputs = Layout::default();
        let mut known: Vec<String> = Vec::new();
        let texts = self.text_names();
        for (heading, text) in &self.outputs {
            // A formula that cannot be parsed is reported when it is bound.
            if let Ok(formula) = Formula::parse(text) {
                for name in formula.names() {
                    if !known.iter().any(|known| known == name) {
                        known.push(name.into());
                        let is_text = texts.iter().any(|text| text == name);
                        inputs = inputs.with(if is_text {
                            Column::text(name)
                        } else {
                            Column::number(name, None)
                        });
                    }
                }
            }
            let (output, _) = units::split_heading(heading);
            if known.contains(&output) {
                let error = Error::new(format!("`{output}` is used before it is defined"));
                plan.problem(at!("outputs", heading).key(), error);
            }
            known.push(output);
        }
        inputs
    }

    /// One name that holds text may show another to do so, so the formulas are gone through until none is
    /// new.
    fn text_names(&self) -> Vec<String> {
        let formulas: Vec<Formula> =
            self.outputs.values().filter_map(|text| Formula::parse(text).ok()).collect();
        let mut texts = Vec::new();
        loop {
            let found_before = texts.len();
            for formula in &formulas {
                formula.collect_text_names(&mut texts);
            }
            if texts.len() == found_before {
                return texts;
            }
        }
    }

    fn set_units(&self, inputs: &mut Layout, plan: &mut Plan) {
        for (name, text) in &self.units {
            let position = inputs.position(name);
            if position.is_none() {
                let error = Error::new(format!("no formula uses `{name}`")).suggest(name, inputs.names());
                plan.problem(at!("units", name).key(), error);
            }
            let unit = Unit::parse(text);
            if unit.is_none() {
                plan.problem(at!("units", name), Error::new(format!("`{text}` is not a unit that is known")));
            }
            if let Some(position) = position {
                inputs.columns[position].unit = unit;
            }
        }
    }
}

/// A formula that gives true or false is a model's output as 1 or 0.
fn as_output(derived: &Column) -> Column {
    if derived.kind == ColumnKind::Text {
        return Column::text(&derived.name);
    }
    Column::number(&derived.name, derived.unit.clone())
}

/// The payload.
#[derive(Clone, Serialize, Deserialize)]
struct StoredFormulas {
    inputs: Vec<Column>,
    outputs: IndexMap<String, FormulaText>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "StoredFormulas", into = "StoredFormulas")]
pub struct FormulaModel {
    stored: StoredFormulas,
    derivation: Derivation,
}

impl TryFrom<StoredFormulas> for FormulaModel {
    type Error = Error;

    fn try_from(stored: StoredFormulas) -> Result<Self> {
        let derivation = Derivation::bind(&stored.outputs, &Layout::new(stored.inputs.clone()))?;
        Ok(Self { stored, derivation })
    }
}

impl From<FormulaModel> for StoredFormulas {
    fn from(model: FormulaModel) -> Self {
        model.stored
    }
}

impl Predictor for FormulaModel {
    const VERSION: u32 = 1;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let outputs: Vec<Column> = self.derivation.columns().map(as_output).collect();
        self.derivation.apply(rows)?.conform(&outputs, host)
    }
}
