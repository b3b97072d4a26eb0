//! Applies the setting `units`, which gives a column the same unit in every file.

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::units::units_setting;
use pozzolan_sdk::{Column, ColumnKind, IntoArray, Result, Table, Unit};

use crate::{Account, Options};

/// In a file that has any of these, a ton may well be the short ton of 2000 lb.
const US_SYMBOLS: [&str; 12] = ["$", "USD", "lb", "lbf", "oz", "psi", "ksi", "in", "ft", "yd", "pcf", "pcy"];

/// Converts each column under `units` to its unit, or declares that where the file gives none that converts.
pub fn apply(mut table: Table, options: &Options, account: &mut Account) -> Result<Table> {
    for (name, unit) in &options.units {
        let column = match table.column(name) {
            Ok(column) => column,
            Err(error) => {
                account.warn(format!("`units`: {error}"));
                continue;
            }
        };
        let wanted = Unit::from_setting(unit)?;
        let values = values_in_unit(&table, name, &wanted, account)?;
        // A column that has one unit no longer takes each row's from another column.
        table = table.with(Column { unit: Some(wanted), row_units: None, ..column }, values);
    }
    warn_of_tons(&table, options, account);
    Ok(table)
}

/// A column's values in the wanted unit. The user is told of each change of meaning or of size.
fn values_in_unit(table: &Table, name: &str, wanted: &Unit, account: &mut Account) -> Result<ArrayRef> {
    let column = table.column(name)?;
    if let Some(written) = &column.unit {
        let meant = meant_unit(written, wanted);
        if meant != *written && *written != Unit::ONE {
            account.note(format!("`{name}` is taken as {}, and not as {written}", meant.called()));
        }
        if let Some(conversion) = meant.to(wanted)?
            && column.kind == ColumnKind::Number
        {
            account.note(format!("`{name}` was converted from {} to {}", meant.called(), wanted.called()));
            return Ok(conversion.apply_all(table.numbers(name)?).into_array());
        }
    }
    Ok(table.array(name)?.clone())
}

/// What the unit that a file has `written` means, given the one that the user wants.
fn meant_unit(written: &Unit, wanted: &Unit) -> Unit {
    let says_which_ton = has_symbol(written, &["ton"]) && has_symbol(wanted, &["short ton", "long ton"]);
    if says_which_ton {
        return wanted.clone();
    }
    if written.converts_to(wanted) {
        return written.clone();
    }
    // Labs write `kg/cm2` for a stress, and mean the weight of that mass.
    let as_force = written.as_force();
    if as_force.converts_to(wanted) { as_force } else { wanted.clone() }
}

fn has_symbol(unit: &Unit, symbols: &[&str]) -> bool {
    unit.symbols().any(|(symbol, _)| symbols.contains(&symbol))
}

/// Warns where a ton is taken as metric in a file that has US units, unless the user has settled it.
fn warn_of_tons(table: &Table, options: &Options, account: &mut Account) {
    let columns = table.layout().columns;
    let mut units = columns.iter().filter_map(|column| column.unit.as_ref());
    if !units.any(|unit| has_symbol(unit, &US_SYMBOLS)) {
        return;
    }
    for Column { name, unit, .. } in &columns {
        if let Some(unit) = unit
            && has_symbol(unit, &["ton"])
            && !options.units.contains_key(name)
        {
            let with_short_ton = Unit::named(&unit.to_string().replace("ton", "short ton"));
            let setting = units_setting(name, &with_short_ton);
            account.warn(format!("in `{name}`, a ton is taken as 1000 kg; for 2000 lb, set `{setting}`"));
        }
    }
}
