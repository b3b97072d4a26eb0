//! This is what can be known of a model without asking it anything: its node's name and its signature.

use pozzolan_mixes::materials::Listing;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

#[derive(Clone)]
pub struct ModelInfo {
    /// The name of the model's node. A check always has it, but in a run it is empty unless it is needed.
    pub label: String,
    /// A check may lack the signature, as for a model that is yet to be loaded from a file.
    pub signature: Option<Signature>,
}

impl ModelInfo {
    /// Returns what a message calls the model, which stands at `position` in the list of models.
    pub fn title(&self, position: usize) -> String {
        if self.label.is_empty() { format!("model {}", position + 1) } else { format!("`{}`", self.label) }
    }

    pub fn inputs(&self) -> &[Column] {
        self.signature.as_ref().map_or(&[], |signature| &signature.inputs)
    }

    pub fn outputs(&self) -> &[Column] {
        self.signature.as_ref().map_or(&[], |signature| &signature.outputs)
    }

    /// Returns the columns that the model's learner sees. Only a fitted model has any.
    pub fn features(&self) -> &[Column] {
        self.signature.as_ref().map_or(&[], |signature| &signature.features)
    }

    fn extras(&self) -> &[Column] {
        self.signature.as_ref().map_or(&[], |signature| &signature.extras)
    }

    /// Returns the columns that the model adds to a table of designs: its outputs, and then those of its
    /// extras that are no [remarks](is_remark).
    pub fn results(&self) -> impl Iterator<Item = &Column> {
        self.outputs().iter().chain(self.extras().iter().filter(|extra| !is_remark(extra)))
    }

    /// Returns the [`results`](Self::results), with a role on each end of an interval and on the flag for
    /// rows outside the data.
    ///
    /// A signature may leave these roles to the extras' usual names. A table of designs cannot, because it
    /// may rename an output and not its ends.
    pub fn results_with_roles(&self) -> Vec<Column> {
        let Some(signature) = &self.signature else { return Vec::new() };
        let mut roles = vec![ColumnRole::Outside];
        for output in &signature.outputs {
            roles.push(ColumnRole::Lower { of: output.name.clone() });
            roles.push(ColumnRole::Upper { of: output.name.clone() });
        }

        let mut results: Vec<Column> = self.results().cloned().collect();
        for role in roles {
            if let Some(extra) = signature.extra(&role)
                && let Some(result) = results.iter_mut().find(|result| result.name == extra.name)
            {
                result.role = Some(role);
            }
        }
        results
    }

    /// Says whether the model has an input of that name, regardless of case and spacing.
    pub fn takes(&self, name: &str) -> bool {
        let folded = names::fold(name);
        self.inputs().iter().any(|input| names::fold(&input.name) == folded)
    }

    /// An inventory's inputs are the rows of its table of materials, which a check may not have read.
    pub fn has_known_inputs(&self) -> bool {
        !self.inputs().is_empty()
    }

    /// Returns the model's materials, if it is an inventory.
    pub fn listing(&self) -> Option<Listing> {
        Listing::of(self.signature.as_ref()?)
    }

    /// Says whether the model may have been fitted on data.
    ///
    /// Formulas and inventories have neither features nor an interval. Only a check goes by that, and it is
    /// known by the label. A run asks the model itself.
    pub fn may_have_data(&self) -> bool {
        self.signature.is_none()
            || self.label.is_empty()
            || !self.features().is_empty()
            || !self.extras().iter().all(is_remark)
    }
}

/// Says whether an extra is a remark in words, such as the reason why a row has no number. Such a row is
/// never a feasible design, so the tables of designs leave remarks out.
pub fn is_remark(extra: &Column) -> bool {
    extra.kind == ColumnKind::Text
}
