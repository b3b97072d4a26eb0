//! Compares a table's files with each other: one may be in another unit than its heading says, or repeat another.

use std::collections::HashMap;

use pozzolan_mixes::vocabulary;
use pozzolan_sdk::origins::{Origin, Origins};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{median, sorted};
use pozzolan_sdk::{names, quantile};

use super::doubts::{Doubt, Fate};
use super::pairs::count_distinct;
use super::places;

/// No two series of one study differ by this factor, where psi and MPa, or grams and kilograms, differ by more.
const OTHER_SCALE: f64 = 50.0;
/// Nor do the strengths of like mixes at like ages by this one, where kgf/cm2 and MPa differ by ten.
const OTHER_SCALE_OF_LIKE_MIXES: f64 = 6.0;
/// A table's strengths in MPa stay below this.
const STRONGEST: f64 = 400.0;
/// The units that a column's values are most often in by mistake.
const LIKELY_UNITS: &[&str] = &[
    "psi", "kgf/cm2", "kPa", "ksi", "MPa", "GPa", "Pa", "g", "kg", "t", "kg/m3", "g/m3", "t/m3", "N", "kN",
    "mm", "cm", "m", "µm", "%",
];
/// A file repeats another if that has this share of its rows, and they are at least three.
const REPEATED: f64 = 0.9;

/// Fails if the values of a column in some rows are on another scale than the rest. `files` has the longest first.
pub fn refuse_other_scales(table: &Table, name: &str, files: &[&Origin], origins: &Origins) -> Result<()> {
    let column = table.column(name)?;
    let is_strength = vocabulary::is_strength(&column);
    let is_bulk = vocabulary::is_bulk_material(&column);
    // One file may well hold the early tests, or the small doses.
    let is_dose = vocabulary::is_material(&column) && !is_bulk && !vocabulary::is_in(&column, &["%"]);
    if column.kind != ColumnKind::Number || pozzolan_mixes::is_age(&column) || is_dose {
        return Ok(());
    }
    let values = table.numbers(name)?;
    let positive =
        |origin: &Origin| sorted(values[origin.rows.clone()].iter().copied().filter(|value| *value > 0.0));
    let usual = positive(files[0]);
    let mut errors = Vec::new();
    for &file in files[1..].iter().filter(|file| !file.file.is_empty()) {
        let found = positive(file);
        if found.len() < 2 || usual.len() < 2 {
            continue;
        }
        let factor = quantile(&found, 0.5) / quantile(&usual, 0.5);
        let size = factor.max(1.0 / factor);
        let is_apart =
            quantile(&found, 0.1) > quantile(&usual, 0.9) || quantile(&found, 0.9) < quantile(&usual, 0.1);
        if !is_apart || size < OTHER_SCALE_OF_LIKE_MIXES {
            continue;
        }
        let is_alike = is_alike_otherwise(table, name, file, files[0])?;
        let is_known_quantity = is_strength || is_bulk;
        let is_other_scale =
            if size >= OTHER_SCALE { is_known_quantity || is_alike } else { is_strength && is_alike };
        if is_other_scale {
            let is_longest_wrong =
                is_strength && factor < 1.0 && in_megapascals(&column, quantile(&usual, 0.5)) > STRONGEST;
            let mut pair = [(file, quantile(&found, 0.5)), (files[0], quantile(&usual, 0.5))];
            if is_longest_wrong {
                pair.reverse();
            }
            errors.push(file_on_other_scale(&column, pair));
        }
    }
    errors.dedup();
    Error::all(errors)?;
    if is_strength || is_bulk { refuse_two_scales(&column, &values, origins) } else { Ok(()) }
}

fn in_megapascals(column: &Column, value: f64) -> f64 {
    let conversion = column.unit.as_ref().and_then(|unit| unit.to(&Unit::named("MPa")).ok().flatten());
    conversion.map_or(value, |conversion| conversion.apply(value))
}

/// Whether the medians of all other columns are within a factor of four in two files, as 7 and 28 days are.
fn is_alike_otherwise(table: &Table, name: &str, first: &Origin, second: &Origin) -> Result<bool> {
    for (column, _) in
        table.columns().filter(|(column, _)| column.kind == ColumnKind::Number && column.name != name)
    {
        let values = table.numbers(&column.name)?;
        let [a, b] = [first, second].map(|file| median(values[file.rows.clone()].iter().copied()));
        // One file may have an addition that the other lacks.
        let is_addition = vocabulary::is_material(&column) && !vocabulary::is_bulk_material(&column);
        if !is_addition && a.max(b) > 4.0 * a.min(b) && a.min(b) > 0.0 {
            return Ok(false);
        }
    }
    Ok(true)
}

/// `pair` has the file that seems wrong and one that seems right, each with its median.
fn file_on_other_scale(column: &Column, pair: [(&Origin, f64); 2]) -> Error {
    let [(wrong, found), (right, usual)] = pair;
    let name = &column.name;
    let message = format!(
        "`{name}` in {} (data rows 1 to {}) is about {} times that in {}: its median is {}, against {}",
        wrong.file,
        wrong.rows.len(),
        names::round(found / usual),
        right.file,
        column.amount(found),
        column.amount(usual),
    );
    let remedy = match (likely_unit(column, found / usual), &column.unit) {
        (Some(unit), Some(_)) => {
            format!("if its values are in {unit}, make that file's heading `{name} [{unit}]`")
        }
        (Some(unit), None) => {
            format!(
                "if its values are in {unit}, make its heading `{name} [{unit}]`, and the others' `{name} [MPa]`"
            )
        }
        (None, _) => format!("give each file's true unit in its heading, as in `{name} [UNIT]`"),
    };
    Error::new(message)
        .help(format!("{remedy}. If they are right, add `keep_unusual: [{}]`", names::in_yaml(name)))
}

/// The unit in which a column's values would be larger by about this factor.
fn likely_unit(column: &Column, factor: f64) -> Option<&'static str> {
    let assumed = vocabulary::is_strength(column).then(|| Unit::named("MPa"));
    let stated = column.unit.clone().or(assumed)?;
    let misfit = |unit: &'static str| {
        let scale = stated.to(&Unit::named(unit)).ok()??.scale;
        Some(((scale / factor).ln().abs(), unit))
    };
    let (misfit, unit) =
        LIKELY_UNITS.iter().copied().filter_map(misfit).min_by(|a, b| a.0.total_cmp(&b.0))?;
    (misfit < 2.5_f64.ln()).then_some(unit)
}

/// Fails if a column's values fall into two sizeable sets on different scales, as when rows in psi were pasted in.
fn refuse_two_scales(column: &Column, values: &[f64], origins: &Origins) -> Result<()> {
    let positive = sorted(values.iter().copied().filter(|value| *value > 0.0));
    // Fewer are slips, which are left out one by one.
    let fewest = (positive.len() / 50).max(3);
    for border in fewest..=positive.len().saturating_sub(fewest) {
        let (lower, upper) = positive.split_at(border);
        let factor = quantile(upper, 0.5) / quantile(lower, 0.5);
        // The weakest of a real series may be a hundredth of the others, but none is stronger than concrete can be.
        let is_possible =
            vocabulary::is_strength(column) && in_megapascals(column, quantile(upper, 0.5)) < STRONGEST;
        let is_sentinel = upper[0] == upper[upper.len() - 1];
        if upper[0] < 2.0 * lower[border - 1] || factor < OTHER_SCALE || is_possible || is_sentinel {
            continue;
        }
        let rows: Vec<usize> = (0..values.len()).filter(|&row| values[row] >= upper[0]).collect();
        let name = &column.name;
        let error = Error::new(format!(
            "`{name}` in {} is about {} times that in the others: {}",
            names::count(rows.len(), "row"),
            names::round(factor),
            places::describe(origins, &rows),
        ));
        let unit = likely_unit(column, factor).unwrap_or("another unit");
        return Err(error.help(format!(
            "if they are in {unit}, convert them, or move them to a file with that unit in its heading. If they are \
             right, add `keep_unusual: [{}]`",
            names::in_yaml(name)
        )));
    }
    Ok(())
}

/// The rows of each file that repeats an earlier one of `files`, in all the columns of `table`.
pub fn repeated_rows(table: &Table, files: &[&Origin], host: Host) -> Result<Vec<Doubt>> {
    let mut doubts = Vec::new();
    if files.len() < 2 {
        return Ok(doubts);
    }
    let test_of_row = same_tests(table)?;
    let mut first_file: HashMap<usize, &str> = HashMap::new();
    for file in files.iter().filter(|file| !file.file.is_empty()) {
        let repeats: Vec<usize> =
            file.rows.clone().filter(|&row| first_file.contains_key(&test_of_row[row])).collect();
        let different = pozzolan_sdk::Groups::of(repeats.iter().map(|&row| test_of_row[row])).firsts.len();
        if different >= 3 && repeats.len() as f64 >= REPEATED * file.rows.len() as f64 {
            let original = first_file[&test_of_row[repeats[0]]];
            host.warn(format!(
                "{} repeats {original} in {} of its {}, which are fitted and scored only once",
                file.file,
                repeats.len(),
                names::count(file.rows.len(), "row"),
            ));
            let reason = format!("a repeat of a row in {original}");
            doubts.extend(repeats.iter().map(|&row| Doubt {
                row,
                column: None,
                reason: reason.clone(),
                fate: Fate::RowLeftOut,
            }));
        }
        for row in file.rows.clone() {
            first_file.entry(test_of_row[row]).or_insert(&file.file);
        }
    }
    Ok(doubts)
}

/// Numbers the rows, with one number for those that agree but for the rounding that a change of unit brings.
fn same_tests(table: &Table) -> Result<Vec<usize>> {
    /// A share of each column's greatest value.
    const ROUNDING: f64 = 0.001;
    /// A copy lies among so many neighbours in the most varied column.
    const NEIGHBOURS: usize = 30;
    let mut numbers = Vec::new();
    let mut texts = Vec::new();
    for column in table.layout().columns {
        if column.kind == ColumnKind::Number {
            numbers.push(table.numbers(&column.name)?);
        } else {
            texts.push(column.name);
        }
    }
    let exact = table.repeats()?;
    let Some(key) = numbers.iter().max_by_key(|values| count_distinct(values)) else {
        return Ok(exact.of_row);
    };
    let labels = table.groups(&texts)?.of_row;
    let greatest =
        |values: &Vec<f64>| values.iter().fold(0.0, |greatest: f64, value| greatest.max(value.abs()));
    let slacks: Vec<f64> = numbers.iter().map(|values| ROUNDING * greatest(values)).collect();
    let agree = |a: usize, b: usize| {
        let is_close = |(values, slack): (&Vec<f64>, &f64)| {
            (values[a] - values[b]).abs() <= *slack || (values[a].is_nan() && values[b].is_nan())
        };
        labels[a] == labels[b] && numbers.iter().zip(&slacks).all(is_close)
    };
    let mut order = exact.firsts.clone();
    order.sort_by(|&a, &b| key[a].total_cmp(&key[b]));
    // Each row is compared with the first of each test, so the close readings of a log do not chain into one.
    let mut firsts: Vec<usize> = Vec::new();
    let mut first_of = vec![0; order.len()];
    for row in order {
        let twin = firsts.iter().rev().take(NEIGHBOURS).copied().find(|&first| agree(row, first));
        first_of[exact.of_row[row]] = twin.unwrap_or(row);
        if twin.is_none() {
            firsts.push(row);
        }
    }
    Ok(exact.of_row.iter().map(|&distinct| first_of[distinct]).collect())
}
