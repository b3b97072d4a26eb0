//! This file revises the selection of features by the table's values, and groups its rows.
//!
//! The two go together: a column that turns out to name the paper or the mix makes the groups, and is then no
//! feature.

use std::collections::HashSet;

use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names};

use super::groups::{self, Grouped};
use super::leaks::LeakSearch;
use super::selection::Selection;
use super::{labels, mix_names, results, sources};

/// So many rows show any leak, and more only cost time.
const MOST_COMPARED: usize = 5000;
/// Up to so many different texts may be kinds of something, even in a table that has few more rows.
const MOST_KINDS: usize = 10;

/// Takes labels and other results out of the features, refuses leaks, and finds each row's group.
pub fn review(selection: &mut Selection, data: &Table, host: Host) -> Result<Grouped> {
    if selection.has_photos {
        return groups::by_keys(data, &selection.group_by, host);
    }
    refuse_failed_numbers(selection, data)?;
    refuse_leaks(selection, data)?;
    if !selection.are_features_listed() {
        leave_out_other_results(selection, &data.head(MOST_COMPARED))?;
        leave_out_numbered_groups(selection, data)?;
    }
    let grouped = group(selection, data, host)?;
    if selection.features.is_empty() {
        let left_out = names::list(selection.labels.iter().chain(&selection.other_results));
        let message =
            format!("there is no column to learn from: {left_out} only label the rows, or are results");
        return Err(Error::new(message).help("list some under `features`").at(at!()));
    }
    Ok(grouped)
}

/// Says whether a column of text is one of numbers that could not be read. A few texts under a unit, such as
/// the sizes `100x200` and `150x300`, are kinds of something.
pub fn holds_failed_numbers(data: &Table, column: &Column) -> Result<bool> {
    if column.kind != ColumnKind::Text || column.shown_unit().is_none() {
        return Ok(false);
    }
    let texts: HashSet<String> = data.texts(&column.name)?.into_iter().flatten().collect();
    Ok(texts.len() > MOST_KINDS || texts.iter().any(|text| text.replace(',', ".").parse::<f64>().is_ok()))
}

/// Such a column must pass neither for a label nor for a class.
fn refuse_failed_numbers(selection: &Selection, data: &Table) -> Result<()> {
    let mut errors = Vec::new();
    for column in selection.columns(&[selection.targets.as_slice(), &selection.features].concat()) {
        if holds_failed_numbers(data, &column)? {
            let name = names::in_yaml(&column.name);
            let error = Error::new(format!(
                "`{}` has a unit, but many of its cells are no numbers",
                column.heading()
            ));
            errors.push(error.at(at!()).help(format!(
                "mend them, or on `table.read` set `types: {{ {name}: number }}` to leave them empty, or \
                 `types: {{ {name}: text }}` if they name kinds"
            )));
        }
    }
    Error::all(errors)
}

/// Returns each feature whose values show it to be computed from a target, with a sentence that says how.
pub fn leaks(selection: &Selection, data: &Table) -> Result<IndexMap<String, String>> {
    let data = &data.head(MOST_COMPARED);
    let search =
        LeakSearch { data, features: &selection.features, are_listed: selection.are_features_listed() };
    let mut leaks = IndexMap::new();
    for feature in selection.columns(&selection.features) {
        if selection.allowed.contains(&feature.name) {
            continue;
        }
        for target in selection.numeric_targets() {
            if let Some(how) = search.how_computed(&feature, &target)? {
                let message = format!("`{}` gives the target `{}` away: {how}", feature.name, target.name);
                leaks.insert(feature.name.clone(), message);
                break;
            }
        }
    }
    Ok(leaks)
}

fn refuse_leaks(selection: &Selection, data: &Table) -> Result<()> {
    let leaks = leaks(selection, data)?;
    let remedy = selection.remedy(&Vec::from_iter(leaks.keys().cloned()));
    Error::all(leaks.into_values().map(|message| Error::new(message).help(&remedy).at(at!())))
}

fn leave_out_other_results(selection: &mut Selection, data: &Table) -> Result<()> {
    let features = selection.columns(&selection.features);
    let mut doubtful = features.clone();
    doubtful.retain(|feature| !results::is_cause(feature) && !selection.allowed.contains(&feature.name));
    if features.len() == 1 || doubtful.is_empty() {
        return Ok(());
    }
    let targets = selection.columns(&selection.targets);
    let is_of_mixes = vocabulary::is_of_mixes(&features, &targets);
    let mut mixes = None;
    if is_of_mixes {
        let materials = features.iter().filter(|feature| vocabulary::is_material(feature));
        let materials = data.select(materials.map(|column| &column.name))?;
        mixes = Some(Groups::of(pozzolan_mixes::by_mix(&materials)?));
    }
    for feature in doubtful {
        let mut is_result = results::is_named_as_result(&feature, &targets, is_of_mixes);
        for target in selection.numeric_targets() {
            is_result |= results::behaves_as_result(data, &feature, &target, mixes.as_ref())?;
        }
        if is_result {
            selection.features.retain(|name| *name != feature.name);
            selection.other_results.push(feature.name);
        }
    }
    Ok(())
}

/// Of the numbers under `group_by`, the amounts stay features. Those that only count the groups off do not.
fn leave_out_numbered_groups(selection: &mut Selection, data: &Table) -> Result<()> {
    for column in selection.columns(&selection.group_by) {
        if !labels::is_bare_number(&column) || results::is_cause(&column) {
            continue;
        }
        let is_numbering = selection.group_by.len() == 1 && labels::counts_off(&data.numbers(&column.name)?);
        if is_numbering || labels::is_named_as_source(&column) {
            take_as_label(selection, &column.name);
        }
    }
    Ok(())
}

/// Leaves out the texts that are new in most rows, from which nothing can be learned.
fn leave_out_row_names(selection: &mut Selection, data: &Table, host: Host) -> Result<()> {
    for Column { name, kind, .. } in selection.columns(&selection.features) {
        if kind != ColumnKind::Text {
            continue;
        }
        let different = data.groups(&[&name])?.firsts.len();
        if different <= MOST_KINDS || 2 * different <= data.rows() {
            continue;
        }
        take_as_label(selection, &name);
        if !selection.features.contains(&name) {
            host.warn(format!(
                "`{name}` has {different} different texts in {} rows, so it only tells them apart and is no \
                 feature",
                data.rows()
            ));
        }
    }
    Ok(())
}

/// Makes a feature a label, unless the user has asked for it.
fn take_as_label(selection: &mut Selection, name: &str) {
    if selection.are_features_listed() || selection.allowed.iter().any(|allowed| allowed == name) {
        return;
    }
    if let Some(position) = selection.features.iter().position(|feature| feature == name) {
        selection.labels.push(selection.features.remove(position));
    }
}

/// Groups the rows by the first of these that there is: `group_by`, the paper or the lab, and the mix.
fn group(selection: &mut Selection, data: &Table, host: Host) -> Result<Grouped> {
    let mut candidates = data.layout().columns;
    candidates.retain(|column| may_name_groups(column, selection));
    let amounts = if candidates.is_empty() { Table::new(data.rows()) } else { amounts(selection, data)? };
    let sources = sources::find(data, &candidates, &amounts)?;
    if selection.group_by.is_empty() {
        for source in &sources {
            take_as_label(selection, source);
        }
    }
    leave_out_row_names(selection, data, host)?;

    let source_among_features = sources.iter().find(|source| selection.features.contains(source));
    if !selection.group_by.is_empty() {
        let is_grouped_by_source = selection.group_by.iter().any(|key| sources.contains(key));
        if !is_grouped_by_source {
            if let Some(source) = source_among_features.or(sources.first()) {
                warn_of_shared_source(source, selection, host);
            }
        } else if let [only] = &selection.group_by[..] {
            selection.source = Some(only.clone());
        }
        return groups::by_keys(data, &selection.group_by, host);
    }
    if let Some(source) = source_among_features {
        warn_of_shared_source(source, selection, host);
    } else if let Some(source) = sources.first() {
        selection.source = Some(source.clone());
        return groups::by_source(data, source);
    }

    candidates.retain(|column| !sources.contains(&column.name));
    let mix_names = mix_names::find(data, &candidates, &amounts)?;
    for mix_name in &mix_names {
        if mix_name.is_redundant {
            take_as_label(selection, &mix_name.column);
        }
    }
    groups::by_mix(&inputs(selection, data)?, &mix_names)
}

/// Says whether a column may name the source or the mix. One that is no feature may do so too.
fn may_name_groups(column: &Column, selection: &Selection) -> bool {
    let name = &column.name;
    let may_hold_names = column.kind == ColumnKind::Text || labels::is_bare_number(column);
    let plays_other_part = selection.targets.contains(name)
        || selection.other_results.contains(name)
        || selection.folds.as_ref() == Some(name)
        || column.role == Some(ColumnRole::Place);
    may_hold_names && !plays_other_part && !selection.is_derived(name) && !results::is_cause(column)
}

/// Warns that the tests of one paper or lab will be on both sides of a split.
fn warn_of_shared_source(source: &String, selection: &Selection, host: Host) {
    let mut settings = format!("`group_by: {}`", names::in_yaml(source));
    if selection.are_features_listed() && selection.features.contains(source) {
        let others = selection.features.iter().filter(|feature| *feature != source);
        settings += &format!(" and `features: {}`", names::yaml_list(others));
    }
    host.warn(format!(
        "the scores hold only for new mixes from the papers or labs that `{source}` already has. For an \
         unseen one, write {settings}"
    ));
}

/// Returns the measured columns that the features come from.
fn inputs(selection: &Selection, data: &Table) -> Result<Table> {
    data.select(selection.sources_of(&selection.features))
}

/// Returns those of the inputs that are amounts in a mix.
fn amounts(selection: &Selection, data: &Table) -> Result<Table> {
    let inputs = inputs(selection, data)?;
    let mut columns = inputs.select(pozzolan_mixes::mix_columns(&inputs)?)?.layout().columns;
    columns.retain(|column| column.kind == ColumnKind::Number && !labels::is_named_as_source(column));
    inputs.select(columns.iter().map(|column| &column.name))
}
