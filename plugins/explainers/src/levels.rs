//! The values to which an input is set in turn.

use std::collections::BTreeSet;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::quantile;
use pozzolan_sdk::statistics::sorted;

use crate::probe::Probe;

/// More labels than this name rows, and describe nothing.
const MOST_LABELS: usize = 200;

pub struct Levels {
    pub input: Column,
    /// Rising. For a text, they are NaN.
    pub numbers: Vec<f64>,
    /// Empty for an amount.
    pub labels: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Spacing {
    Even,
    Quantiles,
}

impl Levels {
    /// At most `count` of the input's values in the data, or in the model's own data if it is constant here.
    pub fn of(probe: &Probe, input: &Column, count: usize, spacing: Spacing) -> Result<Self> {
        let own = Self::within(&probe.rows, input, count, spacing)?;
        match &probe.tested {
            Some(tested) if own.numbers.len() < 2 => Self::within(tested, input, count, spacing),
            _ => Ok(own),
        }
    }

    fn within(rows: &Table, input: &Column, count: usize, spacing: Spacing) -> Result<Self> {
        if input.kind == ColumnKind::Text {
            let labels =
                Vec::from_iter(rows.texts(&input.name)?.into_iter().flatten().collect::<BTreeSet<_>>());
            if labels.len() > MOST_LABELS {
                bail!(
                    "`{}` has {} different labels, and the limit is {MOST_LABELS}",
                    input.name,
                    labels.len()
                );
            }
            return Ok(Self { input: input.clone(), numbers: vec![f64::NAN; labels.len()], labels });
        }
        let all = sorted(rows.numbers(&input.name)?);
        let mut numbers = all.clone();
        numbers.dedup();
        if numbers.len() > count {
            let ends = [all[0], all[all.len() - 1]];
            let source = if spacing == Spacing::Even { &ends[..] } else { &all };
            numbers = (0..count).map(|i| quantile(source, i as f64 / (count - 1) as f64)).collect();
            numbers.dedup();
        }
        Ok(Self { input: input.clone(), numbers, labels: Vec::new() })
    }

    pub fn between(input: &Column, ends: [f64; 2], count: usize) -> Self {
        let numbers = (0..count).map(|i| quantile(&ends, i as f64 / (count - 1) as f64)).collect();
        Self { input: input.clone(), numbers, labels: Vec::new() }
    }

    pub fn label(&self, level: usize) -> Option<&str> {
        self.labels.get(level).map(String::as_str)
    }

    /// The rows with the input at one level.
    pub fn set(&self, rows: &Table, level: usize) -> Table {
        match self.label(level) {
            Some(label) => rows.clone().with(&self.input, vec![label; rows.rows()]),
            None => rows.clone().with(&self.input, vec![self.numbers[level]; rows.rows()]),
        }
    }
}
