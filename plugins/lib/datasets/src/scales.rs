//! This file stops a run in which one file, or a run of rows, has its values in another unit than its heading
//! says, such as psi under MPa.
//!
//! No guess could mend that safely, so the error names the likely unit and the line that settles it. The
//! factors here were chosen by trial. Smaller ones find units that lie closer together, and refuse more real
//! series.

use pozzolan_mixes::vocabulary;
use pozzolan_sdk::origins::{Origin, Origins};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::statistics::{median, sorted};
use pozzolan_sdk::{names, quantile};

/// No two series of one study differ by this factor, while psi and MPa, or grams and kilograms, differ by
/// more.
const OTHER_SCALE: f64 = 50.0;
/// Nor do the strengths of like mixes at like ages by this one, while kgf/cm2 and MPa differ by ten.
const OTHER_SCALE_OF_LIKE_MIXES: f64 = 6.0;
/// Two files are alike in a column if their medians lie within this factor, as 7 and 28 days do.
const ALIKE: f64 = 4.0;
/// A unit is named as the likely one if it explains the difference to within this factor.
const GREATEST_MISFIT: f64 = 2.5;
/// A table's strengths in MPa stay below this.
const STRONGEST: f64 = 400.0;
/// A column's values are most often in one of these units by mistake.
const LIKELY_UNITS: &[&str] = &[
    "psi", "kgf/cm2", "kPa", "ksi", "MPa", "GPa", "Pa", "g", "kg", "t", "kg/m3", "g/m3", "t/m3", "N", "kN",
    "mm", "cm", "m", "µm", "%",
];

/// Fails if the values of a column in some rows are on another scale than the rest. `files` has the longest
/// first.
pub fn refuse_other_scales(
    table: &Table,
    column: &Column,
    files: &[&Origin],
    origins: &Origins,
    trusted: &[String],
) -> Result<()> {
    // One file may well hold the early tests, or the small doses.
    let is_dose = is_addition(column) && !vocabulary::is_in(column, &["%"]);
    if column.kind != ColumnKind::Number || pozzolan_mixes::is_age(column) || is_dose {
        return Ok(());
    }
    let values = table.numbers(&column.name)?;
    let keeping = super::doubts::keeping_too(&column.name, trusted);
    let longest = FileValues::new(files[0], &values);
    let mut errors = Vec::new();
    for &file in files[1..].iter().filter(|origin| !origin.file.is_empty()) {
        let other = FileValues::new(file, &values);
        if !is_on_other_scale(table, column, &other, &longest)? {
            continue;
        }
        let is_longest_wrong = vocabulary::is_strength(column)
            && other.median() < longest.median()
            && in_megapascals(column, longest.median()) > STRONGEST;
        errors.push(if is_longest_wrong {
            file_on_other_scale(column, &longest, &other, &keeping)
        } else {
            file_on_other_scale(column, &other, &longest, &keeping)
        });
    }
    errors.dedup();
    Error::all(errors)?;
    if has_known_scale(column) {
        refuse_two_scales(column, &values, origins, &keeping)?;
    }
    Ok(())
}

/// Says whether a column is a material that one series may have much of, and another little or none.
fn is_addition(column: &Column) -> bool {
    vocabulary::is_material(column) && !vocabulary::is_bulk_material(column)
}

/// Says whether a column is a quantity whose real values lie close together in any study.
fn has_known_scale(column: &Column) -> bool {
    vocabulary::is_strength(column) || vocabulary::is_bulk_material(column)
}

fn in_megapascals(column: &Column, value: f64) -> f64 {
    match column.unit.as_ref().map(|unit| unit.to(&Unit::named("MPa"))) {
        Some(Ok(Some(conversion))) => conversion.apply(value),
        _ => value,
    }
}

fn sorted_positive(values: &[f64]) -> Vec<f64> {
    sorted(values.iter().copied().filter(|value| *value > 0.0))
}

/// What one file has in a column.
struct FileValues<'a> {
    origin: &'a Origin,
    /// The values above zero, rising.
    positive: Vec<f64>,
}

impl<'a> FileValues<'a> {
    fn new(origin: &'a Origin, column: &[f64]) -> Self {
        Self { origin, positive: sorted_positive(&column[origin.rows.clone()]) }
    }

    fn median(&self) -> f64 {
        quantile(&self.positive, 0.5)
    }

    /// Says whether nine tenths of its values lie above nine tenths of another file's.
    fn lies_above(&self, other: &Self) -> bool {
        quantile(&self.positive, 0.1) > quantile(&other.positive, 0.9)
    }
}

fn is_on_other_scale(
    table: &Table,
    column: &Column,
    file: &FileValues,
    longest: &FileValues,
) -> Result<bool> {
    if file.positive.len() < 2 || longest.positive.len() < 2 {
        return Ok(false);
    }
    let ratio = file.median() / longest.median();
    let factor = ratio.max(1.0 / ratio);
    let is_apart = file.lies_above(longest) || longest.lies_above(file);
    if !is_apart || factor < OTHER_SCALE_OF_LIKE_MIXES {
        return Ok(false);
    }
    let is_alike = is_alike_otherwise(table, &column.name, file.origin, longest.origin)?;
    if factor >= OTHER_SCALE {
        Ok(has_known_scale(column) || is_alike)
    } else {
        Ok(vocabulary::is_strength(column) && is_alike)
    }
}

/// Says whether two files are alike in all columns but the one of that name.
fn is_alike_otherwise(table: &Table, name: &str, first: &Origin, second: &Origin) -> Result<bool> {
    for (column, _) in table.columns() {
        if column.kind != ColumnKind::Number || column.name == name || is_addition(&column) {
            continue;
        }
        let values = table.numbers(&column.name)?;
        let first_median = median(values[first.rows.clone()].iter().copied());
        let second_median = median(values[second.rows.clone()].iter().copied());
        let lesser = first_median.min(second_median);
        if lesser > 0.0 && first_median.max(second_median) > ALIKE * lesser {
            return Ok(false);
        }
    }
    Ok(true)
}

fn file_on_other_scale(column: &Column, wrong: &FileValues, right: &FileValues, keeping: &str) -> Error {
    let name = &column.name;
    let factor = wrong.median() / right.median();
    let message = format!(
        "`{name}` in {} (data rows 1 to {}) is about {} times that in {}: its median is {}, against {}",
        wrong.origin.file,
        wrong.origin.rows.len(),
        names::round(factor),
        right.origin.file,
        column.amount(wrong.median()),
        column.amount(right.median()),
    );
    let remedy = match likely_unit(column, factor) {
        Some(unit) if column.unit.is_some() => {
            format!("if its values are in {unit}, make that file's heading `{name} [{unit}]`")
        }
        Some(unit) => format!(
            "if its values are in {unit}, make its heading `{name} [{unit}]`, and the others' `{name} [MPa]`"
        ),
        None => format!("give each file's true unit in its heading, as in `{name} [UNIT]`"),
    };
    let help = format!("{remedy}. If they are right, add `{keeping}`");
    Error::new(message).help(help)
}

/// Returns the unit in which a column's values would be larger by about this factor. A strength with no unit
/// is taken to be in MPa.
fn likely_unit(column: &Column, factor: f64) -> Option<&'static str> {
    let stated = match &column.unit {
        Some(unit) => unit.clone(),
        None if vocabulary::is_strength(column) => Unit::named("MPa"),
        None => return None,
    };
    let mut likeliest = None;
    let mut least_misfit = GREATEST_MISFIT.ln();
    for &unit in LIKELY_UNITS {
        let Ok(Some(conversion)) = stated.to(&Unit::named(unit)) else { continue };
        let misfit = (conversion.scale / factor).ln().abs();
        if misfit < least_misfit {
            likeliest = Some(unit);
            least_misfit = misfit;
        }
    }
    likeliest
}

/// Fails if a column's values fall into two sizeable sets on different scales, as when rows in psi were
/// pasted in.
fn refuse_two_scales(column: &Column, values: &[f64], origins: &Origins, keeping: &str) -> Result<()> {
    let positive = sorted_positive(values);
    let is_strength = vocabulary::is_strength(column);
    // Fewer than three values, or than one in fifty, are slips, which are left out one by one.
    let fewest = (positive.len() / 50).max(3);
    for border in fewest..=positive.len().saturating_sub(fewest) {
        let (lower, upper) = positive.split_at(border);
        let has_gap = upper[0] >= 2.0 * lower[border - 1];
        let factor = quantile(upper, 0.5) / quantile(lower, 0.5);
        if !has_gap || factor < OTHER_SCALE {
            continue;
        }
        // The weakest of a real series may be a hundredth of the others, but none is stronger than concrete
        // is.
        let is_possible = is_strength && in_megapascals(column, quantile(upper, 0.5)) < STRONGEST;
        let is_sentinel = upper[0] == upper[upper.len() - 1];
        if !is_possible && !is_sentinel {
            let rows: Vec<usize> = (0..values.len()).filter(|&row| values[row] >= upper[0]).collect();
            return Err(rows_on_other_scale(column, &rows, factor, origins, keeping));
        }
    }
    Ok(())
}

fn rows_on_other_scale(
    column: &Column,
    rows: &[usize],
    factor: f64,
    origins: &Origins,
    keeping: &str,
) -> Error {
    let name = &column.name;
    let error = Error::new(format!(
        "`{name}` in {} is about {} times that in the others: {}",
        names::count(rows.len(), "row"),
        names::round(factor),
        origins.describe(rows),
    ));
    let unit = likely_unit(column, factor).unwrap_or("another unit");
    error.help(format!(
        "if they are in {unit}, convert them, or move them to a file with that unit in its heading. If they \
         are right, add `{keeping}`"
    ))
}
