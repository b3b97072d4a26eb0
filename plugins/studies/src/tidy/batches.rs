//! Batches of different sizes can be compared only by their amounts for a cubic metre. This file computes those.

use pozzolan_mixes::vocabulary;
use pozzolan_sdk::prelude::*;

fn is_weighed(column: &Column) -> bool {
    vocabulary::is_material(column) && vocabulary::is_in(column, &["kg"])
}

fn in_cubic_metre(column: &Column) -> Column {
    Column { unit: Unit::parse("kg/m3"), ..column.clone() }
}

/// Returns the layout that [`per_cubic_metre`] gives.
pub fn layout(sheet: &Layout, volume: &str) -> Result<Layout> {
    let volume = sheet.number(volume)?;
    if !vocabulary::is_in(volume, &["m3"]) {
        return Err(
            Error::new(format!("`{}` is in no unit of volume", volume.name)).help("give it one, such as L")
        );
    }
    let others = sheet.columns.iter().filter(|column| column.name != volume.name);
    Ok(Layout::new(
        others.map(|column| if is_weighed(column) { in_cubic_metre(column) } else { column.clone() }),
    ))
}

pub fn per_cubic_metre(sheet: &Table, volume: &str) -> Result<Table> {
    let numbers_in = |name: &str, unit: &str| {
        let wanted = Column::number(name, Unit::parse(unit));
        sheet.conform(&[wanted], Host::NONE)?.numbers(name)
    };
    let volumes = numbers_in(volume, "m3")?;
    let mut scaled = sheet.select(&Vec::from_iter(layout(&sheet.layout(), volume)?.names()))?;
    for material in sheet.layout().columns.iter().filter(|column| is_weighed(column)) {
        let masses = numbers_in(&material.name, "kg")?.into_iter().zip(&volumes);
        let amounts = masses.map(|(mass, volume)| if *volume > 0.0 { mass / volume } else { f64::NAN });
        scaled = scaled.with(in_cubic_metre(material), Vec::from_iter(amounts));
    }
    Ok(scaled)
}
