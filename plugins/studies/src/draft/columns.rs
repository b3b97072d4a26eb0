//! This file finds the columns that a model should not learn from, beyond those that `model.dataset` leaves
//! out by itself.
//!
//! A search varies the amounts of a mix, so whatever follows from those must not be an input of its own. And
//! a score is honest only if every input is known before the test.

use pozzolan_mixes::materials::{
    Constituent, Constituents, Family, Part, Role, has_word, is_of_same_kind, is_sum_of_some, names_co2,
};
use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics;

use crate::series::Series;

/// These are set before a mix is tested, though they are no amounts.
const CONDITIONS: &str = "temp* curing cure humidity rh type kind class grade size dmax shape fineness blaine \
    diameter length aspect molarity exposure treatment method supplier brand oven section";
const SUMS: &str = "eco gwp emission* embodied footprint carbon cost costs price energy";
/// A plant notes these of each delivery.
const OF_A_DELIVERY: &str =
    "ticket docket invoice customer client job project truck driver operator technician qty";
/// These are measured on a specimen when it is tested.
const OF_A_SPECIMEN: &str = "load force area weight mass densit* rohdichte failure measurements";
/// A column with no more values than this is taken as set, however few the mixes are.
const FEW_LEVELS: usize = 5;
/// A share follows from an amount if they have at least this correlation.
const CLOSE_CORRELATION: f64 = 0.8;

/// Returns the correlation over the rows that have both values. A constant has none, which gives NaN.
pub fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let pairs = first.iter().zip(second).filter(|(first, second)| first.is_finite() && second.is_finite());
    let (first, second): (Vec<f64>, Vec<f64>) = pairs.unzip();
    statistics::pearson(&first, &second)
}

/// Returns the columns that give how much of a material a mix has, with the totals among them.
pub fn amounts(table: &Table) -> Result<Vec<Constituent>> {
    let mut all = Constituents::of(table)?.0;
    all.retain(|constituent| {
        let Constituent { column, part, .. } = constituent;
        let is_ratio = [Part::WaterBinder, Part::WaterCement].contains(part);
        !constituent.is_share() && !is_ratio && (*part != Part::Other || vocabulary::is_material(column))
    });
    Ok(all)
}

/// Returns the amount that a share or a dose only says again, if there is one.
pub fn amount_behind<'a>(
    table: &Table,
    share: &Column,
    amounts: &'a [Constituent],
) -> Result<Option<&'a Column>> {
    let shares = table.numbers(&share.name)?;
    let family = Family::of(&share.name);
    for Constituent { column, .. } in amounts.iter().filter(|amount| amount.column != *share) {
        let masses = table.numbers(&column.name)?;
        // A rounded share may be 0 for a trace.
        let disagreements =
            shares.iter().zip(&masses).filter(|(share, mass)| (**share > 0.0) != (**mass > 0.0)).count();
        let with_either = shares.iter().zip(&masses).filter(|(share, mass)| share.max(**mass) > 0.0).count();
        let has_zeros = shares.iter().any(|share| *share == 0.0 || share.is_nan());
        let is_close = correlation(&shares, &masses) > CLOSE_CORRELATION;
        // Where a name such as `FA` does not tell the material, it is known by the mixes that lack it.
        let follows = match family.zip(Family::of(&column.name)) {
            Some((of_share, of_amount)) => of_share == of_amount && (is_close || has_zeros),
            None => is_close && has_zeros,
        };
        if follows && with_either > 0 && 10 * disagreements <= with_either {
            return Ok(Some(column));
        }
    }
    Ok(None)
}

/// Says whether a series may be what was measured, so that the user may want it predicted.
pub fn may_be_result(series: &Series, table: &Table, is_of_mixes: bool) -> bool {
    let Some(first) = series.results().find(|member| member.column.kind == ColumnKind::Number) else {
        return false;
    };
    let column = &first.column;
    let [least, most] = statistics::ends(table.numbers(&column.name).unwrap_or_default());
    let is_input = is_known_input(column) || is_age(column) || is_summed(column);
    least < most && !is_bookkeeping(column) && !(is_of_mixes && is_input && !series.has_ages())
}

/// Says whether a column is a mix's emission, cost or energy. Carbon may also be what its fibres are made of.
fn is_summed(column: &Column) -> bool {
    let is_material = vocabulary::is_material(column) || has_word(&column.name, "fib* nano* black");
    (names_co2(&column.name) || has_word(&column.name, SUMS)) && !is_material
}

fn is_age(column: &Column) -> bool {
    vocabulary::test_age(std::slice::from_ref(column)).is_some()
}

fn is_bookkeeping(column: &Column) -> bool {
    let labels_the_rows = column.unit.is_none() && has_word(&column.name, "idx index serial sl sr fold year")
        || has_word(&column.name, OF_A_DELIVERY);
    let is_label = pozzolan_datasets::is_label(column) || has_word(&column.name, "mark");
    !column.name.chars().any(|sign| sign.is_ascii_digit()) && (labels_the_rows || is_label)
}

fn is_known_input(column: &Column) -> bool {
    let is_measured = vocabulary::is_mix_result(column)
        || has_word(&column.name, "absorption penetration permeab* resistance attack");
    let is_named_so =
        has_word(&column.name, CONDITIONS) || pozzolan_mixes::materials::mentions_material(&column.name);
    let is_abbreviated = Part::of(column) != Part::Other;
    !is_measured && (vocabulary::is_material(column) || is_abbreviated || is_named_so)
}

/// Returns the columns to leave out, each with the reason. `after_target` has those that stand after the
/// target in the lab's sheet.
pub fn to_leave_out(
    table: &Table,
    target: &str,
    after_target: &[String],
) -> Result<IndexMap<String, String>> {
    let mut columns = table.layout().columns;
    let is_of_mixes = vocabulary::describes_mix(&columns);
    columns.retain(|column| column.name != target);
    let amounts = amounts(table)?;
    let is_before_target = |column: &Column| !after_target.contains(&column.name);
    let last_input = columns.iter().rposition(|column| is_known_input(column) && is_before_target(column));
    let mut reasons = IndexMap::new();
    for (position, column) in columns.iter().enumerate() {
        let name = &column.name;
        let is_among_results = !is_known_input(column)
            && column.kind != ColumnKind::Boolean
            && (!is_before_target(column)
                || Some(position) > last_input && !has_levels(table, column, &amounts)?);
        let reason =
            if column.kind == ColumnKind::Number && table.numbers(name)?.iter().all(|value| *value == 0.0) {
                Some("it is 0 in every row".into())
            } else if is_age(column) {
                None
            } else if is_bookkeeping(column) {
                Some("it only labels or counts the rows".into())
            } else if holds_failed_numbers(table, column)? {
                Some("some of its cells are no numbers".into())
            } else if !is_of_mixes {
                None
            } else if let Some(reason) = follows_from_amounts(table, column, &amounts)? {
                Some(reason)
            } else if has_word(name, OF_A_SPECIMEN)
                && !is_known_input(column)
                && !has_word(name, "target nominal")
            {
                Some("it is measured on the specimen".into())
            } else if is_among_results {
                Some("it stands among the results, so it may not be known before the test".into())
            } else {
                None
            };
        reasons.extend(reason.map(|reason| (name.clone(), reason)));
    }
    Ok(reasons)
}

/// Says whether a column takes the same few values again and again, as one that the lab has set does. One
/// that it has measured has another value for nearly every mix, or gaps where it was not measured.
fn has_levels(table: &Table, column: &Column, amounts: &[Constituent]) -> Result<bool> {
    let count_kinds = |table: &Table, names: &[&String]| Ok::<_, Error>(table.groups(names)?.rows().len());
    let cells = table.texts(&column.name)?;
    let filled = table.take(&Vec::from_iter((0..table.rows()).filter(|&row| cells[row].is_some())))?;
    let mut names = vec![&column.name];
    let levels = count_kinds(&filled, &names)?;
    names.extend(amounts.iter().map(|amount| &amount.column.name));
    let has_many_gaps = 4 * filled.rows() < 3 * table.rows();
    Ok(levels <= FEW_LEVELS || !has_many_gaps && 2 * levels <= count_kinds(&filled, &names)?)
}

fn holds_failed_numbers(table: &Table, column: &Column) -> Result<bool> {
    Ok(column.kind == ColumnKind::Text && pozzolan_datasets::holds_failed_numbers(table, column)?)
}

/// Says whether a column is a ratio such as that of the sand to the binder, in mixes that give both.
fn is_ratio_of_amounts(column: &Column, amounts: &[Constituent]) -> bool {
    let name = &column.name;
    let is_part =
        |amount: &Constituent| amount.part.is_aggregate() && is_of_same_kind(name, &amount.column.name);
    let is_sand_ratio = name.eq_ignore_ascii_case("s/a");
    (is_sand_ratio || Role::of(column) == Role::Share(Some(Family::Aggregate)))
        && (has_word(name, "ratio") || name.contains('/'))
        && amounts.iter().any(is_part)
        && amounts.iter().any(|amount| amount.part.is_powder())
}

/// Says how a column follows from the amounts, if it does.
fn follows_from_amounts(table: &Table, column: &Column, amounts: &[Constituent]) -> Result<Option<String>> {
    if column.kind != ColumnKind::Number {
        return Ok(None);
    }
    let has_amount = |part: Part| amounts.iter().any(|amount| amount.part == part);
    let playing = |part: Part| table.layout().columns.iter().filter(|other| Part::of(other) == part).count();
    let as_amount = amounts.iter().find(|amount| amount.column == *column);
    let part = as_amount.map_or(Part::of(column), |amount| amount.part);
    let role = Role::of(column);
    let mut others = Vec::new();
    for other in amounts.iter().filter(|other| other.column != *column) {
        others.push(table.numbers(&other.column.name)?);
    }
    let is_total = matches!(role, Role::Total(_))
        || part == Part::Binder
        || (role.is_amount() && part != Part::of(column));
    let has_other_shares =
        table.layout().columns.iter().any(|other| Part::ADDITIONS.contains(&Part::of(other)));
    // Every mix has some CO2 and some cost, but few have carbon fibres.
    let has_zeros = table.numbers(&column.name)?.contains(&0.0);
    let reason = match part {
        _ if is_summed(column) && !has_zeros => "it is computed from the amounts",
        Part::WaterBinder | Part::WaterCement
            if has_amount(Part::Water) && (has_amount(Part::Cement) || has_amount(Part::Binder)) =>
        {
            "it follows from the amounts"
        }
        Part::WaterCement if playing(Part::WaterBinder) > 0 => "it follows from the ratio of water to binder",
        Part::Binder if has_amount(Part::Cement) => "it is the total of the cement and its additions",
        Part::Cement if as_amount.is_none() && has_other_shares && !has_amount(Part::Cement) => {
            "it is what the other shares leave"
        }
        Part::WaterBinder | Part::WaterCement => return Ok(None),
        _ if is_ratio_of_amounts(column, amounts) => "it follows from the amounts",
        _ if is_total && is_sum_of_some(&table.numbers(&column.name)?, &others, 2) => {
            "it is the total of other columns"
        }
        _ => {
            let is_dose = matches!(role, Role::Share(_)) && as_amount.is_none()
                || column.unit.is_none() && role.is_amount();
            let masses: Vec<Constituent> = amounts
                .iter()
                .filter(|amount| as_amount.is_none() || amount.column.unit.is_some())
                .cloned()
                .collect();
            let twin = if is_dose { amount_behind(table, column, &masses)? } else { None };
            return Ok(twin.map(|twin| format!("it follows from `{}`", twin.name)));
        }
    };
    Ok(Some(reason.into()))
}
