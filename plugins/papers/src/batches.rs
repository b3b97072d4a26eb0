//! The specimens of one batch share its weighing and mixing, so they are no independent tests of a mix. This
//! file finds the columns that name the batch.

use pozzolan_mixes::materials::words;
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names};

const BATCH_WORDS: [&str; 5] = ["batch", "batches", "cast", "casting", "pour"];
/// These may stand beside such a word. Any other, as in `batch volume`, makes it a measurement.
const NAMING_WORDS: [&str; 8] = ["id", "no", "nr", "num", "number", "name", "code", "label"];
const MIX_WORDS: [&str; 3] = ["mix", "mixture", "recipe"];
/// A factor with such a word in its name is applied to specimens that are already cast.
const TREATMENT_WORDS: [&str; 9] =
    ["age", "days", "curing", "cure", "temperature", "cycles", "exposure", "immersion", "storage"];

// A doc comment here would become part of each operator's reference page.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct BatchSetting {
    /// The column that names each specimen's batch, or several. The default is one with a name such as
    /// `batch` or `batch no`. With `[]`, every row counts as an independent test.
    batch: Option<OneOrMany<ColumnName>>,
    /// The factors among whose levels one batch is split, such as the age or the curing. This is needed only
    /// where the same batch labels recur at all levels.
    within: Option<OneOrMany<ColumnName>>,
}

impl BatchSetting {
    /// Returns the columns that name the batch. One that is `taken` for another part is none by default.
    pub fn columns(&self, layout: &Layout, taken: &[String]) -> Result<Vec<String>> {
        if let Some(within) = &self.within {
            names_in(layout, within).map_err(|error| error.at(at!("within")))?;
        }
        match &self.batch {
            Some(given) => names_in(layout, given).map_err(|error| error.at(at!("batch"))),
            None => Ok(Vec::from_iter(named_as(&BATCH_WORDS, layout, taken))),
        }
    }

    pub fn is_given(&self) -> bool {
        self.batch.is_some()
    }

    /// Groups the rows by batch. `labels` has the columns that name the batch and the mix.
    ///
    /// Labels may count the batches of each mix from 1, and then recur at all levels of all factors. A batch
    /// is then a label within a mix, and a mix is what the factors tell apart that no batch is split among.
    pub fn groups(&self, data: &Table, labels: &[String], factors: &[String], host: Host) -> Result<Groups> {
        let by_labels = groups_of(data, labels)?;
        let mut between = factors.to_vec();
        if let Some(within) = &self.within {
            let within = names_in(&data.layout(), within)?;
            between.retain(|factor| !within.contains(factor));
            return groups_of(data, &[labels, &between].concat());
        }
        for factor in factors {
            if !varies_within(&levels_of(data, factor)?.of_row, &by_labels) {
                return Ok(by_labels);
            }
        }
        let columns = data.select(factors)?.layout().columns;
        let age = vocabulary::test_age(&columns).map(|age| &age.name);
        between.retain(|factor| {
            Some(factor) != age && !words(factor).iter().any(|word| TREATMENT_WORDS.contains(&word.as_str()))
        });
        if !between.is_empty() {
            host.warn(format!(
                "the same batch labels recur at several levels of {}, and are taken for different batches. \
                 To settle that, list under `within` the factors among whose levels one batch was split, or \
                 set `within: []`",
                names::list(&between)
            ));
        }
        groups_of(data, &[labels, &between].concat())
    }
}

/// Texts that differ only in case or spacing are one level.
pub fn levels_of(data: &Table, name: &str) -> Result<Groups> {
    if data.column(name)?.kind != ColumnKind::Text {
        return data.groups(&[name]);
    }
    Ok(Groups::of(data.texts(name)?.iter().map(|text| text.as_deref().map(names::spelling))))
}

/// Groups the rows by several columns' levels.
pub fn groups_of(data: &Table, columns: &[String]) -> Result<Groups> {
    let by_column: Vec<Groups> = columns.iter().map(|name| levels_of(data, name)).collect::<Result<_>>()?;
    Ok(Groups::of(
        (0..data.rows()).map(|row| Vec::from_iter(by_column.iter().map(|groups| groups.of_row[row]))),
    ))
}

pub fn varies_within(level_of_row: &[usize], groups: &Groups) -> bool {
    groups.of_row.iter().zip(level_of_row).any(|(&group, level)| level_of_row[groups.firsts[group]] != *level)
}

/// Returns these columns' names as the table spells them.
pub fn names_in(layout: &Layout, names: &[ColumnName]) -> Result<Vec<String>> {
    names.iter().map(|name| Ok(layout.column(name)?.name.clone())).collect()
}

/// Returns the column that names the mix, if there is one that is not `taken`.
pub fn mix_column(layout: &Layout, taken: &[String]) -> Option<String> {
    named_as(&MIX_WORDS, layout, taken)
}

fn named_as(subjects: &[&str], layout: &Layout, taken: &[String]) -> Option<String> {
    let is_named_so = |column: &&Column| {
        let mut words = words(&column.name);
        words.retain(|word| word.starts_with(char::is_alphabetic) && !NAMING_WORDS.contains(&word.as_str()));
        let names_subject = matches!(&words[..], [only] if subjects.contains(&only.as_str()));
        names_subject
            && column.shown_unit().is_none()
            && column.kind != ColumnKind::Empty
            && !taken.contains(&column.name)
    };
    layout.columns.iter().find(is_named_so).map(|column| column.name.clone())
}

/// Returns the rows that have a value in each of these columns, and tells the user of the others. A blank
/// batch may mean "as above" or "not known", so it stops the run.
pub fn complete_rows(data: &Table, needed: &[String], batch: &[String], host: Host) -> Result<Table> {
    let mut rows: Vec<usize> = (0..data.rows()).collect();
    for name in needed {
        let Some(gaps) = data.array(name)?.logical_nulls() else { continue };
        let before = rows.len();
        rows.retain(|&row| gaps.is_valid(row));
        if rows.len() < before {
            host.warn(format!("left out {} with no `{name}`", names::count(before - rows.len(), "row")));
        }
    }
    if rows.is_empty() {
        bail!("no row has a value in each of {}", names::list(needed));
    }
    for name in batch {
        let Some(gaps) = data.array(name)?.logical_nulls() else { continue };
        if let Some(row) = rows.iter().find(|&&row| gaps.is_null(row)) {
            let error = Error::new(format!("row {} of the table has no `{name}`", row + 1));
            return Err(
                error.help("fill it in, or set `batch: []` to count every row as an independent test")
            );
        }
    }
    data.take(&rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_known_by_its_name_and_its_volume_is_none() {
        let found = |name: &str| {
            BatchSetting::default().columns(&Layout::new([Column::number(name, None)]), &[]).unwrap()
        };
        for name in ["batch", "Batch No.", "batch_id", "Pour #"] {
            assert_eq!(found(name), [name]);
        }
        assert!(found("batch volume").is_empty());
    }
}
