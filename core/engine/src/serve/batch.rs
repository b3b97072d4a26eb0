//! A design as the masses to weigh out for a given volume.

use pozzolan_sdk::{Column, ColumnKind, Error, Host, Result, Table, Unit, bail};

/// A row for each of the design's `ingredients`. Those that are no mass per volume stand as they are.
pub fn sheet(design: &Table, ingredients: &[String], litres: f64) -> Result<Table> {
    if !(litres > 0.0 && litres <= 1e9) {
        bail!("the volume must be above 0 litres, and up to a million m3");
    }
    let (mut names, mut amounts, mut units, mut masses) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (i, (column, _)) in
        design.columns().enumerate().filter(|(_, (own, _))| ingredients.contains(&own.name))
    {
        let per_volume = Column::number(&column.name, Unit::parse("kg/m3"));
        let is_mass = column.kind == ColumnKind::Number && column.unit.is_some();
        let converted = design.conform(&[per_volume], Host::NONE).ok().filter(|_| is_mass);
        masses.push(
            converted
                .map_or(Ok(f64::NAN), |own| own.numbers(&column.name).map(|own| own[0] * litres / 1000.0))?,
        );
        let is_number = column.kind == ColumnKind::Number;
        amounts.push(if is_number { design.numbers(&column.name)?[0] } else { f64::NAN });
        units.push(if is_number {
            column.unit.map(|unit| unit.to_string())
        } else {
            design.texts_at(i)?.remove(0)
        });
        names.push(column.name);
    }
    if masses.iter().all(|mass| mass.is_nan()) {
        return Err(Error::new("the design has no amounts in a mass per volume")
            .help("give its ingredients a unit such as kg/m3"));
    }
    masses.push(masses.iter().filter(|mass| !mass.is_nan()).sum());
    names.push(format!("total for {litres} L"));
    amounts.push(f64::NAN);
    units.push(None);
    // To a milligram, which no balance in a concrete lab beats.
    let [masses, amounts] =
        [masses, amounts].map(|all| all.iter().map(|own| (own * 1e6).round() / 1e6).collect::<Vec<_>>());
    Ok(Table::new(names.len())
        .with("ingredient", names)
        .with(Column::number("weigh", Unit::parse("kg")), masses)
        .with("design", amounts)
        .with("unit or choice", units))
}
