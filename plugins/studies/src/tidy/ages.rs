//! This file works out each test's age from the dates on which it was cast and tested.

use pozzolan_contracts::dates::in_days;
use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

/// The column of ages that is added to a table.
pub fn column(layout: &Layout) -> Column {
    Column::number(layout.free_name("age"), Unit::parse("d"))
}

/// Returns the name of a column of dates, as the table spells it.
pub fn dates(layout: &Layout, name: &str) -> Result<String> {
    let column = layout.column(name)?;
    if !matches!(column.kind, ColumnKind::Date | ColumnKind::Empty) {
        bail!("`{}` holds {}, not dates", column.name, column.kind.contents());
    }
    Ok(column.name.clone())
}

/// Returns the days from one column of dates to another. A time of day counts only if both have them.
pub fn days_between(sheet: &Table, cast: &str, tested: &str, host: Host) -> Result<Vec<f64>> {
    let mut dates = [in_days(sheet.array(cast)?), in_days(sheet.array(tested)?)];
    let has_times = |days: &Vec<f64>| days.iter().any(|day| day.fract().abs() > 0.0);
    if !dates.iter().all(has_times) {
        for day in dates.iter_mut().flatten() {
            *day = day.floor();
        }
    }
    let [cast_days, tested_days] = dates;
    let mut ages = Vec::new();
    let mut too_early = Vec::new();
    for (row, (cast, tested)) in cast_days.into_iter().zip(tested_days).enumerate() {
        if tested < cast {
            too_early.push(row);
        }
        // A thousandth of a day is about a minute.
        ages.push(if tested < cast { f64::NAN } else { (1000.0 * (tested - cast)).round() / 1000.0 });
    }
    if let Some(first) = too_early.first() {
        host.warn(format!(
            "`{tested}` is before `{cast}` in {}, whose age is left empty. The first is data row {}",
            names::count(too_early.len(), "row"),
            first + 1
        ));
    }
    Ok(ages)
}
