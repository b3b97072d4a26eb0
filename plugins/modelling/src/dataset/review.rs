//! Revises the choice of features by the table's values, and groups its rows.

use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{Groups, names};

use super::choice::Choice;
use super::groups::{self, Grouped};
use super::leaks::{self, Suspects};
use super::{labels, results};

/// So many rows show any leak, and more only cost time.
const MOST_COMPARED: usize = 5000;

/// Takes labels and other results out of the features, refuses leaks, and finds each row's group.
pub fn review(choice: &mut Choice, data: &Table, host: Host) -> Result<Grouped> {
    if choice.has_photos {
        return groups::by_keys(data, &choice.group_by, host);
    }
    let sample = data.head(MOST_COMPARED);
    refuse_leaks(choice, &sample)?;
    if !choice.are_listed() {
        leave_out_other_results(choice, &sample)?;
        leave_out_numbered_groups(choice, data)?;
    }
    let grouped = group(choice, data, host)?;
    if choice.features.is_empty() {
        let left_out = names::list(choice.labels.iter().chain(&choice.other_results));
        let error = Error::new(format!(
            "there is no column to learn from: {left_out} only label the rows, or are results"
        ));
        return Err(error.help("list some under `features`").at(at!()));
    }
    Ok(grouped)
}

fn refuse_leaks(choice: &Choice, data: &Table) -> Result<()> {
    let suspects = Suspects { data, features: &choice.features, are_listed: choice.are_listed() };
    let mut leaks = Vec::new();
    let mut messages = Vec::new();
    for feature in
        choice.columns(&choice.features).iter().filter(|feature| !choice.allowed.contains(&feature.name))
    {
        for target in choice.columns(&choice.targets) {
            if let Some(how) = suspects.how_computed(feature, &target)? {
                messages.push(format!("`{}` gives the target `{}` away: {how}", feature.name, target.name));
                leaks.push(feature.name.clone());
                break;
            }
        }
    }
    let remedy = choice.remedy(&leaks);
    Error::all(messages.into_iter().map(|message| Error::new(message).help(&remedy).at(at!())))
}

fn leave_out_other_results(choice: &mut Choice, data: &Table) -> Result<()> {
    let features = choice.columns(&choice.features);
    let doubtful = features
        .iter()
        .filter(|feature| !leaks::is_cause(feature) && !choice.allowed.contains(&feature.name));
    let doubtful: Vec<&Column> = doubtful.collect();
    if features.len() == 1 || doubtful.is_empty() {
        return Ok(());
    }
    let targets = choice.columns(&choice.targets);
    let is_mix = vocabulary::is_of_mixes(&features, &targets);
    let mut recipes = None;
    if is_mix {
        let materials = features.iter().filter(|feature| vocabulary::is_material(feature));
        recipes =
            Some(Groups::of(pozzolan_mixes::by_recipe(&data.select(materials.map(|column| &column.name))?)?));
    }
    for feature in doubtful {
        let mut is_result = results::is_named_as_result(feature, &targets, is_mix);
        for target in &targets {
            is_result |= results::behaves_as_result(data, feature, target, recipes.as_ref())?;
        }
        if is_result {
            choice.features.retain(|name| *name != feature.name);
            choice.other_results.push(feature.name.clone());
        }
    }
    Ok(())
}

/// Of the numbers under `group_by`, the amounts stay features. Those that only count the groups off do not.
fn leave_out_numbered_groups(choice: &mut Choice, data: &Table) -> Result<()> {
    for column in choice.columns(&choice.group_by) {
        let may_be_label =
            column.kind == ColumnKind::Number && column.shown_unit().is_none() && !leaks::is_cause(&column);
        let is_numbering =
            may_be_label && choice.group_by.len() == 1 && labels::counts_off(&data.numbers(&column.name)?);
        if is_numbering || (may_be_label && labels::is_named_as_source(&column)) {
            take_as_label(choice, &column.name);
        }
    }
    Ok(())
}

/// Makes a feature a label, unless the user has asked for it.
fn take_as_label(choice: &mut Choice, name: &str) {
    let is_wanted = choice.are_listed() || choice.allowed.iter().any(|allowed| allowed == name);
    if let Some(position) = choice.features.iter().position(|feature| feature == name).filter(|_| !is_wanted)
    {
        choice.labels.push(choice.features.remove(position));
    }
}

/// The measured columns that the features come from.
fn inputs(choice: &Choice, data: &Table) -> Result<Table> {
    data.select(choice.derivation.needed_for(&choice.features).1)
}

/// Those of the inputs that are amounts in a recipe.
fn amounts(choice: &Choice, data: &Table) -> Result<Table> {
    let inputs = inputs(choice, data)?;
    let mut columns = inputs.select(pozzolan_mixes::recipe_columns(&inputs)?)?.layout().columns;
    columns.retain(|column| column.kind == ColumnKind::Number && !labels::is_named_as_source(column));
    inputs.select(columns.iter().map(|column| &column.name))
}

fn group(choice: &mut Choice, data: &Table, host: Host) -> Result<Grouped> {
    // Any column may name the source or the mix, also one that is no feature.
    let mut candidates = data.layout().columns;
    candidates.retain(|column| {
        let name = &column.name;
        let may_be_name = column.kind == ColumnKind::Text
            || (column.kind == ColumnKind::Number && column.shown_unit().is_none());
        let has_other_role = choice.targets.contains(name)
            || choice.other_results.contains(name)
            || choice.folds.as_ref() == Some(name);
        let is_derived = choice.derivation.columns().any(|derived| derived.name == *name);
        may_be_name && !has_other_role && !is_derived && !leaks::is_cause(column)
    });
    let amounts = if candidates.is_empty() { Table::new(data.rows()) } else { amounts(choice, data)? };
    let sources = groups::sources(data, &candidates, &amounts)?;
    if choice.group_by.is_empty() {
        sources.iter().for_each(|source| take_as_label(choice, source));
    }
    leave_out_row_names(choice, data, host)?;

    let shared = sources.iter().find(|source| choice.features.contains(source));
    let is_grouped_by_source = choice.group_by.iter().any(|key| sources.contains(key));
    if let Some(source) = shared.or(sources.first().filter(|_| !choice.group_by.is_empty()))
        && !is_grouped_by_source
    {
        host.warn(format!(
            "the scores hold only for new mixes from the papers or labs that `{source}` already has. For an unseen one, \
             make it no feature and write `group_by: {}`",
            names::in_yaml(source)
        ));
    }
    if !choice.group_by.is_empty() {
        if let [key] = choice.group_by.as_slice()
            && is_grouped_by_source
        {
            choice.source = Some(key.clone());
        }
        return groups::by_keys(data, &choice.group_by, host);
    }
    if let (Some(source), None) = (sources.first(), shared) {
        choice.source = Some(source.clone());
        let grouping = format!("equal `{source}`, so the scores are for an unseen paper, lab or plant");
        return Ok(Grouped { groups: groups::by_source(data, source)?.numbers(), grouping });
    }
    candidates.retain(|column| !sources.contains(&column.name));
    let mix_names = groups::mix_names(data, &candidates, &amounts)?;
    for name in mix_names.iter().filter(|name| name.is_redundant) {
        take_as_label(choice, &name.column);
    }
    groups::by_recipe(&inputs(choice, data)?, &mix_names)
}

/// Leaves out the texts that are new in most rows, from which nothing can be learned.
fn leave_out_row_names(choice: &mut Choice, data: &Table, host: Host) -> Result<()> {
    for column in choice.columns(&choice.features).iter().filter(|column| column.kind == ColumnKind::Text) {
        let name = &column.name;
        let different = data.groups(&[name])?.firsts.len();
        if different > 10 && 2 * different > data.rows() {
            take_as_label(choice, name);
            if !choice.features.contains(name) {
                host.warn(format!(
                    "`{name}` has {different} different texts in {} rows, so it only tells them apart and is no feature",
                    data.rows()
                ));
            }
        }
    }
    Ok(())
}
