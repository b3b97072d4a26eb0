//! Mixes are compared by their masses in a cubic metre. This file computes those for batches of different
//! sizes, and for liquids that are given by their volume.

use pozzolan_mixes::materials::Measure;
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
    let volumes = numbers_in(sheet, volume, "m3")?;
    let mut scaled = sheet.select(Vec::from_iter(layout(&sheet.layout(), volume)?.names()))?;
    for material in sheet.layout().columns.iter().filter(|column| is_weighed(column)) {
        let masses = numbers_in(sheet, &material.name, "kg")?.into_iter().zip(&volumes);
        let amounts = masses.map(|(mass, volume)| if *volume > 0.0 { mass / volume } else { f64::NAN });
        scaled = scaled.with(in_cubic_metre(material), Vec::from_iter(amounts));
    }
    Ok(scaled)
}

/// Returns the column of a liquid as it is once [`with_weighed`] has turned it into a mass.
pub fn weighed(sheet: &Layout, liquid: &str) -> Result<Column> {
    let liquid = sheet.number(liquid)?;
    if liquid.unit.as_ref().and_then(Measure::of) != Some(Measure::VolumePerVolume) {
        bail!("`{}` is in no unit such as L/m3 or gal/yd3", liquid.name);
    }
    Ok(in_cubic_metre(liquid))
}

pub fn with_weighed(sheet: Table, liquid: &str) -> Result<Table> {
    let column = weighed(&sheet.layout(), liquid)?;
    let litres = numbers_in(&sheet, &column.name, "L/m3")?;
    Ok(sheet.with(column, litres))
}

fn numbers_in(sheet: &Table, name: &str, unit: &str) -> Result<Vec<f64>> {
    sheet.conform(&[Column::number(name, Unit::parse(unit))], Host::NONE)?.numbers(name)
}
