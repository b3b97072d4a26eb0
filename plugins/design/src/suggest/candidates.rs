//! This pool takes its suggestions from the user's list of candidates, by weighing every one of them.
//!
//! The list may hold mixes that are tested or pending. They are recognised by their amounts, and passed over.

use std::collections::{HashMap, HashSet};

use pozzolan_sdk::arrow_array::{ArrayRef, UInt64Array};
use pozzolan_sdk::origins::Origins;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Place, arrow_select, names};

use super::acquisition::Acquisition;
use super::pool::{Pool, Suggestion};
use crate::models::Surrogate;
use crate::problem::{Problem, check_physical_limits};

/// Every candidate is weighed again for each suggestion, so a longer list would take too long.
const MOST_CANDIDATES: usize = 50_000;

pub struct CandidatePool<'a> {
    problem: &'a Problem,
    designs: Table,
    /// Two rows are the same mix if they agree in these: the variables that some model's data have.
    identifying_columns: Vec<Column>,
    /// There is a [key](mix_keys) for each of the designs.
    keys: Vec<String>,
    tested_keys: HashSet<String>,
    host: Host,
}

impl<'a> CandidatePool<'a> {
    /// `tested` has the tested mixes of each model that has data.
    pub fn new(problem: &'a Problem, candidates: &Table, tested: &[Table], host: Host) -> Result<Self> {
        if !(1..=MOST_CANDIDATES).contains(&candidates.rows()) {
            bail!("there must be from 1 to {MOST_CANDIDATES} candidates, not {}", candidates.rows());
        }
        let variables: Vec<Column> = problem.variables().cloned().collect();
        let designs = problem.with_fixed_inputs(candidates.conform(&variables, host)?);

        let has = |table: &Table, column: &Column| table.layout().get(&column.name).is_some();
        let mut identifying_columns = variables;
        identifying_columns.retain(|column| tested.iter().any(|table| has(table, column)));
        let mut tested_keys = HashSet::new();
        for table in tested {
            if identifying_columns.iter().all(|column| has(table, column)) {
                tested_keys.extend(mix_keys(table, &identifying_columns, Host::NONE)?);
            }
        }

        let keys = mix_keys(&designs, &identifying_columns, Host::NONE)?;
        let tested_count = keys.iter().filter(|key| tested_keys.contains(*key)).count();
        if tested_count > 0 {
            let candidates = names::count(keys.len(), "candidate");
            host.note(format!("{tested_count} of the {candidates} have been tested, and are passed over"));
        }
        Ok(Self { problem, designs, identifying_columns, keys, tested_keys, host })
    }

    /// Returns, for each mix, the row of the same mix among the candidates, or null if it is none of them.
    fn candidate_rows(&self, mixes: &Table) -> Result<UInt64Array> {
        let row_of_key: HashMap<&String, u64> = self.keys.iter().zip(0..).collect();
        let keys = mix_keys(mixes, &self.identifying_columns, self.host)?;
        Ok(keys.iter().map(|key| row_of_key.get(key).copied()).collect())
    }

    /// Returns a variable's values for some mixes. If only the candidates have that column, as they may have
    /// a price, each value comes from the same mix there, or else is empty.
    fn values_for(&self, variable: &Column, mixes: &Table, candidate_rows: &UInt64Array) -> Result<ArrayRef> {
        let of_candidates = self.designs.array(&variable.name)?;
        if let Ok(conformed) = mixes.conform(std::slice::from_ref(variable), Host::NONE) {
            let of_mixes = conformed.batch().column(0);
            if of_mixes.data_type() == of_candidates.data_type() {
                return Ok(of_mixes.clone());
            }
        }
        Ok(arrow_select::take::take(of_candidates, candidate_rows, None)?)
    }
}

impl<M: Surrogate> Pool<M> for CandidatePool<'_> {
    fn as_designs(&self, mixes: &Table) -> Result<Table> {
        let candidate_rows = self.candidate_rows(mixes)?;
        let mut columns = Vec::new();
        for variable in self.problem.variables() {
            columns.push((variable.clone(), self.values_for(variable, mixes, &candidate_rows)?));
        }
        Ok(self.problem.with_fixed_inputs(Table::from_columns(mixes.rows(), columns)))
    }

    /// A list has no bounds, so every tested mix competes with the candidates.
    fn rows_within(&self, mixes: &Table) -> Result<Vec<usize>> {
        Ok((0..mixes.rows()).collect())
    }

    fn sample(&self) -> Table {
        self.designs.clone()
    }

    fn best(&self, acquisition: &Acquisition<M>, taken: &Table, _seed: u64) -> Result<Option<Suggestion>> {
        let taken_keys: HashSet<String> =
            mix_keys(taken, &self.identifying_columns, Host::NONE)?.into_iter().collect();
        let is_new = |key: &String| !taken_keys.contains(key) && !self.tested_keys.contains(key);
        let new_rows: Vec<usize> = (0..self.keys.len()).filter(|&row| is_new(&self.keys[row])).collect();
        let new_designs = self.designs.take(&new_rows)?;

        let values = acquisition.values_of(&new_designs, self.host)?;
        let Some(best) = (0..values.len()).min_by(|&i, &j| values[i].order(&values[j])) else {
            return Ok(None);
        };
        Ok(Some(Suggestion { design: new_designs.take(&[best])?, value: values[best] }))
    }
}

/// Returns a text for each mix that is the same for mixes whose `columns` agree to six digits. The tolerance
/// lets a mix be recognised after a conversion of units.
fn mix_keys(mixes: &Table, columns: &[Column], host: Host) -> Result<Vec<String>> {
    let mixes = mixes.conform(columns, host)?;
    let mut keys = vec![String::new(); mixes.rows()];
    for column in columns {
        let cells: Vec<String> = if column.kind.is_numeric() {
            // Adding zero turns -0 into 0, which would otherwise be written differently.
            mixes.numbers(&column.name)?.into_iter().map(|number| format!("{:.5e},", number + 0.0)).collect()
        } else {
            mixes.texts(&column.name)?.into_iter().map(|text| format!("{text:?},")).collect()
        };
        for (key, cell) in keys.iter_mut().zip(cells) {
            key.push_str(&cell);
        }
    }
    Ok(keys)
}

/// Fails for each column in which a candidate has an impossible value, and names the row with the least.
pub fn check_amounts(problem: &Problem, candidates: &Table, origins: &Origins) -> Result<()> {
    let mut errors = Vec::new();
    for variable in problem.variables().filter(|variable| variable.kind.is_numeric()) {
        // The message shows the value as it stands in the list, so it needs the list's unit.
        let column = Column { unit: candidates.column(&variable.name)?.unit, ..variable.clone() };
        let values = candidates.numbers(&column.name)?;
        let suspects = (0..values.len()).filter(|&row| values[row] <= 0.0);
        if let Some(row) = suspects.min_by(|&i, &j| values[i].total_cmp(&values[j]))
            && let Err(error) = check_physical_limits(&column, &[values[row]], &problem.models)
        {
            errors.push(error.context(format!("the candidate in {}", origins.describe(&[row]))));
        }
    }
    Error::all(errors).map_err(|error| error.at(Place::port("candidates")))
}
