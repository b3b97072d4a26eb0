//! A *survey* tells another operator what `model.dataset` would make of a table, without making the dataset.

use pozzolan_sdk::prelude::*;

use crate::review;
use crate::selection::Selection;
use crate::settings::Dataset;

pub struct Survey {
    pub features: Vec<String>,
    /// The dataset refuses these columns unless they are excluded: they give the target away, or are numbers
    /// that could not be read.
    pub refused: Vec<String>,
    /// These columns are left out as other results of the same tests.
    pub other_results: Vec<String>,
    /// The column that names the paper, the lab or the plant, where the groups are those.
    pub source: Option<String>,
    /// The rows that have a value for the target, and their groups.
    pub rows: usize,
    pub groups: usize,
    /// What a group is, in words.
    pub grouping: String,
}

impl Survey {
    pub fn of(table: &Table, target: &str, excluded: &[String]) -> Result<Self> {
        let names = |names: &[String]| OneOrMany(names.iter().map(|name| name.as_str().into()).collect());
        let settings =
            Dataset { target: names(&[target.into()]), exclude: names(excluded), ..Dataset::default() };
        let task = Task::new(Host::NONE, 0).with("data", table.clone());
        let Some(mut selection) = Selection::new(&settings, &mut task.plan()) else {
            bail!("`{target}` cannot be predicted")
        };
        let mut refused = Vec::new();
        for feature in selection.columns(&selection.features) {
            if review::holds_failed_numbers(table, &feature)? {
                refused.push(feature.name);
            }
        }
        selection.features.retain(|feature| !refused.contains(feature));
        refused.extend(review::leaks(&selection, table)?.into_keys());
        selection.features.retain(|feature| !refused.contains(feature));
        let grouped = review::review(&mut selection, table, Host::NONE).map_err(Error::unplaced)?;

        let measured = table.numbers(target)?;
        let groups: Vec<u32> = (0..table.rows())
            .filter(|&row| measured[row].is_finite())
            .map(|row| grouped.groups[row])
            .collect();
        Ok(Self {
            features: selection.features,
            refused,
            other_results: selection.other_results,
            source: selection.source,
            rows: groups.len(),
            groups: pozzolan_mixes::count_groups(&groups),
            grouping: grouped.grouping,
        })
    }
}
