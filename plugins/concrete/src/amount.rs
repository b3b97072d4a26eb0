//! A setting that is either a constant with its unit, such as `150 mm`, or the name of a column.

use std::borrow::Cow;

use pozzolan_sdk::Place;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::units::Conversion;
use schemars::{Schema, SchemaGenerator, json_schema};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Amount(ColumnName);

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Amount".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number"] })
    }
}

impl From<&str> for Amount {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

/// The unit in which an amount is wanted.
#[derive(Clone, Copy)]
pub enum Wanted {
    /// Whatever has no unit is refused, since labs differ by a factor of a thousand.
    Declared(&'static str),
    /// Whatever has no unit is taken to be in this one.
    Assumed(&'static str),
    /// A plain number, or a percentage.
    Ratio,
}

impl Wanted {
    fn unit(self) -> Unit {
        match self {
            Self::Declared(unit) | Self::Assumed(unit) => Unit::named(unit),
            Self::Ratio => Unit::ONE,
        }
    }
}

/// Where an amount's numbers come from.
#[derive(Clone, Debug)]
pub enum Source {
    Constant(f64),
    Column { column: Column, conversion: Option<Conversion>, wanted: Unit },
}

impl Amount {
    /// The number that the text starts with, and the unit after it. `None` means that it is no constant.
    fn constant(&self) -> Option<(f64, Option<Unit>)> {
        Quantity::parse(&self.0).map(|quantity| (quantity.number, quantity.unit))
    }

    pub fn source(&self, layout: &Layout, wanted: Wanted) -> Result<Source> {
        let (text, unit) = (&self.0, wanted.unit());
        let Some((number, given)) = self.constant().filter(|_| layout.get(text).is_none()) else {
            if layout.columns.is_empty() {
                return Err(Error::new(format!("`{text}` is not a number, nor a number with a known unit"))
                    .help("to take it from a column, connect a table to `data`"));
            }
            return Source::column(layout.number(text)?, wanted);
        };
        let number = match (given, wanted) {
            (None, Wanted::Declared(unit)) => {
                return Err(Error::new(format!("`{text}` has no unit"))
                    .help(format!("write it with one, as in `{text} {unit}`")));
            }
            (None, _) => number,
            (Some(given), Wanted::Ratio) if !given.converts_to(&unit) => {
                bail!("`{text}` is not a plain number or a percentage")
            }
            (Some(given), _) => given.to(&unit)?.map_or(number, |conversion| conversion.apply(number)),
        };
        match wanted {
            _ if number < 0.0 => bail!("`{text}` is below zero"),
            Wanted::Declared(_) if number == 0.0 => bail!("`{text}` must be above zero"),
            _ => Ok(Source::Constant(number)),
        }
    }

    /// Notes what is wrong with it. While the columns are unknown, only a constant with a unit can be judged.
    pub fn plan(&self, layout: Option<&Layout>, wanted: Wanted, place: Place, plan: &mut Plan) {
        match layout {
            Some(layout) => _ = plan.check(place, self.source(layout, wanted)),
            None if matches!(self.constant(), Some((_, Some(_)))) => {
                plan.check(place, self.source(&Layout::default(), wanted));
            }
            None => {}
        }
    }

    /// A number for each row.
    pub fn numbers(&self, table: &Table, wanted: Wanted, host: Host) -> Result<Vec<f64>> {
        self.source(&table.layout(), wanted)?.numbers(table, host)
    }

    /// Its number if it is a sound constant, and else NaN.
    pub fn constant_in(&self, layout: &Layout, wanted: Wanted) -> f64 {
        if let Ok(Source::Constant(number)) = self.source(layout, wanted) { number } else { f64::NAN }
    }

    /// The column that it names, as the table spells it.
    pub fn column(&self, layout: &Layout) -> Option<String> {
        layout.get(&self.0).map(|column| column.name.clone())
    }
}

impl Source {
    pub fn column(column: &Column, wanted: Wanted) -> Result<Self> {
        if let (None, Wanted::Declared(unit), ColumnKind::Number) = (&column.unit, wanted, column.kind) {
            let name = &column.name;
            return Err(Error::new(format!("column `{name}` has no unit")).help(format!(
                "declare it, as with `units: {{ {name}: {unit} }}` in `table.read`, or the heading `{name} [{unit}]`"
            )));
        }
        let conversion = column.conversion_to(&Column::number("", Some(wanted.unit())))?;
        Ok(Self::Column { column: column.clone(), conversion, wanted: wanted.unit() })
    }

    /// A number for each row. The user is told of a conversion, and of a unit that had to be assumed.
    pub fn numbers(&self, table: &Table, host: Host) -> Result<Vec<f64>> {
        let (column, conversion, wanted) = match self {
            Self::Constant(number) => return Ok(vec![*number; table.rows()]),
            Self::Column { column, conversion, wanted } => (column, conversion, wanted),
        };
        let (name, numbers) = (&column.name, table.numbers(&column.name)?);
        match &column.unit {
            _ if *wanted == Unit::ONE || column.kind == ColumnKind::Empty => {}
            None => host.note(format!("`{name}` has no unit, and is taken as {wanted}")),
            Some(unit) if conversion.is_some() => {
                host.note(format!("`{name}` was converted from {unit} to {wanted} for the calculation"));
            }
            Some(_) => {}
        }
        Ok(match conversion {
            Some(conversion) => conversion.apply_all(numbers),
            None => numbers,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, wanted: Wanted) -> Result<Vec<f64>, String> {
        let table = Table::new(1)
            .with(Column::number("Breite", Unit::parse("cm")), vec![15.0])
            .with("28 d", vec![3.0])
            .with("bare", vec![1.0]);
        Amount::from(text).numbers(&table, wanted, Host::NONE).map_err(|error| error.to_string())
    }

    #[test]
    fn constants_and_columns_come_to_the_wanted_unit() {
        for text in ["150 mm", "150mm", "0.15 m", "1.5e2 mm", "breite"] {
            assert_eq!(read(text, Wanted::Declared("mm")), Ok(vec![150.0]), "{text}");
        }
        assert_eq!(read("2 %", Wanted::Ratio), Ok(vec![0.02]));
        assert_eq!(read("40", Wanted::Assumed("MPa")), Ok(vec![40.0]));
        assert_eq!(read("28 d", Wanted::Ratio), Ok(vec![3.0]));
    }

    #[test]
    fn a_missing_or_wrong_unit_is_refused_with_the_remedy() {
        for (text, says) in [
            ("150", "`150 mm`"),
            ("bare", "`units: { bare: mm }`"),
            ("150 kN", "cannot be converted"),
            ("0 mm", "above zero"),
            ("-1 mm", "below zero"),
            ("Breit", "did you mean `Breite`"),
            ("1é", "no column"),
        ] {
            let error = read(text, Wanted::Declared("mm")).unwrap_err();
            assert!(error.contains(says), "{error}");
        }
    }
}
