//! This file reads the design of an experiment from its table: the levels of the factors, and the *units*
//! that count as independent tests. A unit is a row, or the mean of a batch's specimens at the same levels.

use std::collections::HashSet;

use pozzolan_sdk::Groups;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::mean;

use crate::batches::{levels_of, varies_within};

pub struct Factor {
    pub name: String,
    /// For each level, the first row that has it. Numbers rise, and texts are in the table's order.
    pub first_rows: Vec<usize>,
    /// The level of each row.
    of_row: Vec<usize>,
    /// Whether one batch is tested at several of its levels, as at several ages.
    pub is_within_batches: bool,
}

impl Factor {
    fn of(data: &Table, name: &str) -> Result<Self> {
        let groups = levels_of(data, name)?;
        let mut order: Vec<usize> = (0..groups.firsts.len()).collect();
        if data.column(name)?.kind == ColumnKind::Number {
            let numbers = data.numbers(name)?;
            order.sort_by(|&a, &b| numbers[groups.firsts[a]].total_cmp(&numbers[groups.firsts[b]]));
        }
        if order.len() < 2 {
            let error = Error::new(format!("`{name}` is the same in every row, so it has no effect to test"));
            return Err(error.help("take it out of `factors`").at(at!("factors")));
        }
        let mut level_of_group = vec![0; order.len()];
        for (level, &group) in order.iter().enumerate() {
            level_of_group[group] = level;
        }
        Ok(Self {
            name: name.into(),
            first_rows: order.iter().map(|&group| groups.firsts[group]).collect(),
            of_row: groups.of_row.iter().map(|&group| level_of_group[group]).collect(),
            is_within_batches: false,
        })
    }

    pub fn levels(&self) -> usize {
        self.first_rows.len()
    }
}

#[derive(Clone)]
pub struct Observation {
    /// It has one for each factor.
    pub levels: Vec<usize>,
    pub batch: usize,
    pub value: f64,
}

/// What is known of the batches.
#[derive(Clone, Copy, PartialEq)]
pub enum Batching {
    /// No column names them, and each row is a unit.
    Unknown,
    /// Each mix was cast once, so its specimens are the only replicates, and each row is a unit.
    OneForEachMix,
    /// Some mixes were cast several times. There are so many batches in all.
    Several(usize),
}

pub struct Design {
    pub factors: Vec<Factor>,
    pub units: Vec<Observation>,
    pub batching: Batching,
}

impl Design {
    pub fn of(data: &Table, value: &str, factors: &[String], batches: Option<&Groups>) -> Result<Self> {
        let factors: Vec<Factor> =
            factors.iter().map(|name| Factor::of(data, name)).collect::<Result<_>>()?;
        let unit = |(row, value): (usize, f64)| Observation {
            levels: factors.iter().map(|factor| factor.of_row[row]).collect(),
            batch: row,
            value,
        };
        let units = data.numbers(value)?.into_iter().enumerate().map(unit).collect();
        let mut design = Self { factors, units, batching: Batching::Unknown };
        if let Some(batches) = batches {
            design.take_batches(batches);
        }
        Ok(design)
    }

    fn take_batches(&mut self, batches: &Groups) {
        let is_within: Vec<bool> =
            self.factors.iter().map(|factor| varies_within(&factor.of_row, batches)).collect();
        let mix_of = |row: usize| {
            Vec::from_iter(
                self.units[row]
                    .levels
                    .iter()
                    .zip(&is_within)
                    .filter(|(_, within)| !**within)
                    .map(|(level, _)| level),
            )
        };
        if HashSet::<Vec<&usize>>::from_iter(batches.firsts.iter().map(|&row| mix_of(row))).len()
            == batches.firsts.len()
        {
            self.batching = Batching::OneForEachMix;
            return;
        }
        for (factor, is_within) in self.factors.iter_mut().zip(is_within) {
            factor.is_within_batches = is_within;
        }
        let sets =
            Groups::of(self.units.iter().zip(&batches.of_row).map(|(unit, batch)| (batch, &unit.levels)));
        let mean_of_set = |rows: Vec<usize>| Observation {
            levels: self.units[rows[0]].levels.clone(),
            batch: batches.of_row[rows[0]],
            value: mean(rows.iter().map(|&row| self.units[row].value)),
        };
        self.units = sets.rows().into_iter().map(mean_of_set).collect();
        self.batching = Batching::Several(batches.firsts.len());
    }

    /// Names a term, as in `fly ash × age`.
    pub fn name_of(&self, term: &[usize]) -> String {
        Vec::from_iter(term.iter().map(|&factor| self.factors[factor].name.as_str())).join(" × ")
    }

    pub fn is_within_batches(&self, term: &[usize]) -> bool {
        term.iter().any(|&factor| self.factors[factor].is_within_batches)
    }

    /// Returns the first combination of levels that no unit has, if there is one.
    pub fn empty_cell(&self) -> Option<Vec<usize>> {
        let filled: HashSet<&Vec<usize>> = self.units.iter().map(|unit| &unit.levels).collect();
        let mut cell = vec![0; self.factors.len()];
        while filled.contains(&cell) {
            // This counts up, with the last factor as the last digit.
            let factor = (0..cell.len()).rfind(|&factor| cell[factor] + 1 < self.factors[factor].levels())?;
            cell[factor] += 1;
            cell[factor + 1..].fill(0);
        }
        Some(cell)
    }

    /// Puts levels of these factors in words, as in `fly ash = 25, age = 7`.
    pub fn describe(&self, data: &Table, factors: &[usize], levels: &[usize]) -> Result<String> {
        let mut parts = Vec::new();
        for (&factor, &level) in factors.iter().zip(levels) {
            let Factor { name, first_rows, .. } = &self.factors[factor];
            let cell = data.cells(first_rows[level], &[name])?.remove(0).unwrap_or_default();
            parts.push(if factors.len() == 1 { cell } else { format!("{name} = {cell}") });
        }
        Ok(parts.join(", "))
    }
}
