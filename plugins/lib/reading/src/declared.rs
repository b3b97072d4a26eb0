//! The setting `units`, which gives a column the same unit in every file.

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
        let mut values = table.array(name)?.clone();
        if let Some(written) = &column.unit {
            let meant = meaning(written, &wanted);
            if meant != *written && *written != Unit::ONE {
                account.note(format!("`{name}` is taken as {}, and not as {written}", meant.called()));
            }
            if let Some(conversion) = meant.to(&wanted)?.filter(|_| column.kind == ColumnKind::Number) {
                account.note(format!(
                    "`{name}` was converted from {} to {}",
                    meant.called(),
                    wanted.called()
                ));
                values = conversion.apply_all(table.numbers(name)?).into_array();
            }
        }
        table = table.with(Column { unit: Some(wanted), ..column }, values);
    }
    warn_of_tons(&table, options, account);
    Ok(table)
}

fn has_symbol(unit: &Unit, symbols: &[&str]) -> bool {
    unit.symbols().any(|(symbol, _)| symbols.contains(&symbol))
}

/// What the unit that a file has `written` means, given the one that the user wants.
fn meaning(written: &Unit, wanted: &Unit) -> Unit {
    let says_which_ton = has_symbol(written, &["ton"]) && has_symbol(wanted, &["short ton", "long ton"]);
    if says_which_ton {
        return wanted.clone();
    }
    let readings = [written.clone(), written.as_force()];
    readings.into_iter().find(|unit| unit.converts_to(wanted)).unwrap_or_else(|| wanted.clone())
}

fn warn_of_tons(table: &Table, options: &Options, account: &mut Account) {
    let columns = table.layout().columns;
    if !columns.iter().filter_map(|column| column.unit.as_ref()).any(|unit| has_symbol(unit, &US_SYMBOLS)) {
        return;
    }
    for column in columns.iter().filter(|column| !options.units.contains_key(&column.name)) {
        if let Some(unit) = column.unit.as_ref().filter(|unit| has_symbol(unit, &["ton"])) {
            let short = Unit::named(&unit.to_string().replace("ton", "short ton"));
            let setting = units_setting(&column.name, &short);
            account.warn(format!(
                "in `{}`, a ton is taken as 1000 kg; for 2000 lb, set `{setting}`",
                column.name
            ));
        }
    }
}
