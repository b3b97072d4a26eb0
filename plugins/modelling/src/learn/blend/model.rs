//! This file is the model of `learn.blend` and `learn.auto`: the members' models, each with its weights.

use pozzolan_sdk::formula::Derivation;
use pozzolan_sdk::offers::{self, Call, Holding};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::wire::Packed;
use pozzolan_sdk::{IntoArray, names};

#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub name: String,
    /// Its weight for each target.
    pub weights: Vec<f64>,
    /// A member without any weight is not kept.
    pub model: Option<Model>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct BlendModel {
    pub(super) targets: Vec<String>,
    /// For each target, whether it is kept from going below zero. The earliest saved blends do not say.
    #[serde(default, rename = "positive")]
    pub(super) floors: Vec<bool>,
    pub(super) members: Vec<Member>,
    /// The members take these columns beside the blend's inputs. Version 1 has none.
    #[serde(default)]
    pub(super) derive: IndexMap<String, FormulaText>,
    /// For these targets each member is kept from going below zero, so that one positive member makes the
    /// blend positive. Version 1 has none.
    #[serde(default)]
    pub(super) strengths: Vec<String>,
}

impl BlendModel {
    /// Returns the same blend as one of mixes' strengths, for inputs that lack what these formulas give.
    pub fn of_strengths(self, formulas: IndexMap<String, FormulaText>) -> Self {
        Self { derive: formulas, strengths: self.targets.clone(), ..self }
    }

    /// Makes one blend of several that have different targets. `order` lists all those.
    pub fn joined<'a>(blends: Vec<Self>, order: impl Iterator<Item = &'a str>) -> Self {
        let mut joined = Self { targets: order.map(String::from).collect(), ..Self::default() };
        joined.floors.resize(joined.targets.len(), false);
        for blend in blends {
            let positions: Vec<usize> = (0..joined.targets.len())
                .filter(|&position| blend.targets.contains(&joined.targets[position]))
                .collect();
            for (&position, floor) in positions.iter().zip(blend.floors) {
                joined.floors[position] = floor;
            }
            for member in blend.members {
                let mut weights = vec![0.0; joined.targets.len()];
                for (&position, &weight) in positions.iter().zip(&member.weights) {
                    weights[position] = weight;
                }
                joined.members.push(Member { weights, ..member });
            }
            joined.derive.extend(blend.derive);
            joined.strengths.extend(blend.strengths);
        }
        joined
    }

    /// Lists the members' weights, followed by what they have settled on.
    fn choices(&self, host: Host) -> Result<Vec<(String, String)>> {
        let mut choices = Vec::new();
        let mut of_members = Vec::new();
        for Member { name, weights, model } in &self.members {
            for (weight, target) in weights.iter().zip(&self.targets) {
                if self.targets.len() == 1 {
                    choices.push((format!("weight of {name}"), names::round(*weight)));
                } else if *weight > 0.0 {
                    choices.push((format!("weight of {name} for {target}"), names::round(*weight)));
                }
            }
            if let Some(model) = model {
                of_members.extend(model.ask::<offers::Choices>(&(), host)?.map(|settled| (name, settled)));
            }
        }
        of_members.retain(|(_, settled)| !settled.is_empty());
        let are_several = of_members.len() > 1;
        for (name, settled) in of_members {
            for (choice, value) in settled {
                choices.push((if are_several { format!("{choice} in {name}") } else { choice }, value));
            }
        }
        Ok(choices)
    }
}

impl Predictor for BlendModel {
    const VERSION: u32 = 2;
    const HOLDS: Option<Holding> = Some(Holding::NoRows);

    fn predict(&self, rows: &Table, host: Host) -> Result<Table> {
        let rows = Derivation::bind(&self.derive, &rows.layout().settled())?.apply(rows)?;
        let mut sums_by_target = vec![vec![0.0; rows.rows()]; self.targets.len()];
        for Member { weights, model, .. } in &self.members {
            let Some(model) = model else { continue };
            let predicted = model.predict(&rows, host)?;
            for ((sums, &weight), target) in sums_by_target.iter_mut().zip(weights).zip(&self.targets) {
                // A member need not predict a target for which it has no weight.
                if weight > 0.0 {
                    let is_strength = self.strengths.contains(target);
                    for (sum, value) in sums.iter_mut().zip(predicted.numbers(target)?) {
                        *sum += if is_strength && value < 0.0 { 0.0 } else { weight * value };
                    }
                }
            }
        }

        let mut columns = Vec::new();
        for (position, mut sums) in sums_by_target.into_iter().enumerate() {
            if self.floors.get(position) == Some(&true) {
                for sum in sums.iter_mut().filter(|sum| **sum < 0.0) {
                    *sum = 0.0;
                }
            }
            columns.push((Column::number(&self.targets[position], None), sums.into_array()));
        }
        Ok(Table::from_columns(rows.rows(), columns))
    }

    /// A blend wraps no single model, so it passes no offer on.
    fn offer(&self, call: &mut Call, host: Host) -> Result<()> {
        call.answer::<offers::Choices>(|()| self.choices(host))
    }

    fn upgrade(_version: u32, payload: &Packed) -> Result<Self> {
        payload.unpack()
    }
}
