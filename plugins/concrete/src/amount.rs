//! An amount is a setting that is either a constant with its unit, such as `150 mm`, or the name of a column.
//!
//! Either way an operator gets a number for each row, in the unit that its formulas are written for.

use std::borrow::Cow;

use pozzolan_sdk::prelude::*;
use pozzolan_sdk::setting::Quantity;
use pozzolan_sdk::units::{Conversion, units_setting};
use pozzolan_sdk::{Place, names};
use schemars::{Schema, SchemaGenerator, json_schema};

/// The setting as the user wrote it. Only a table's columns can tell whether it is a name or a constant.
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

/// The unit in which an operator wants an amount, and what it does with one that has no unit.
#[derive(Clone, Copy)]
pub enum WantedUnit {
    /// An amount without a unit is refused, since the habits of labs differ by a factor of a thousand.
    Declared(&'static str),
    /// An amount without a unit is taken to be in this one.
    Assumed(&'static str),
    /// The amount is a plain number or a percentage.
    Ratio,
}

impl WantedUnit {
    fn unit(self) -> Unit {
        match self {
            Self::Declared(unit) | Self::Assumed(unit) => Unit::named(unit),
            Self::Ratio => Unit::ONE,
        }
    }
}

/// Where an amount's numbers come from in one table.
#[derive(Clone, Debug)]
pub enum AmountSource {
    /// The number is already in the wanted unit.
    Constant(f64),
    Column {
        column: Column,
        conversion: Option<Conversion>,
        wanted: Unit,
    },
}

impl Amount {
    /// Finds out what the text means in a table. A column wins over a constant, as one may be called `28 d`.
    pub fn source(&self, layout: &Layout, wanted: WantedUnit) -> Result<AmountSource> {
        let text = &self.0;
        if layout.get(text).is_none()
            && let Some(quantity) = Quantity::parse(text)
        {
            return self.convert_constant(quantity, wanted).map(AmountSource::Constant);
        }
        if layout.columns.is_empty() {
            return Err(Error::new(format!("`{text}` is not a number, nor a number with a known unit"))
                .help("to take it from a column, connect a table to `data`"));
        }
        AmountSource::column(layout.number(text)?, wanted)
    }

    fn convert_constant(&self, quantity: Quantity, wanted: WantedUnit) -> Result<f64> {
        let text = &self.0;
        let mut number = quantity.number;
        if let Some(given) = &quantity.unit {
            if matches!(wanted, WantedUnit::Ratio) && !given.converts_to(&Unit::ONE) {
                bail!("`{text}` is not a plain number or a percentage");
            }
            if let Some(conversion) = given.to(&wanted.unit())? {
                number = conversion.apply(number);
            }
        } else if let WantedUnit::Declared(unit) = wanted {
            return Err(Error::new(format!("`{text}` has no unit"))
                .help(format!("write it with one, as in `{text} {unit}`")));
        }

        if number < 0.0 {
            bail!("`{text}` is below zero");
        }
        // The constants that must declare their unit are a specimen's dimensions and its mass.
        if number == 0.0 && matches!(wanted, WantedUnit::Declared(_)) {
            bail!("`{text}` must be above zero");
        }
        Ok(number)
    }

    /// Notes what is wrong with the amount. While the table's columns are unknown, only a constant with a
    /// unit is checked, because any other text may turn out to name a column.
    pub fn plan(&self, layout: Option<&Layout>, wanted: WantedUnit, place: Place, plan: &mut Plan) {
        if let Some(layout) = layout {
            plan.check(place, self.source(layout, wanted));
        } else if Quantity::parse(&self.0).is_some_and(|quantity| quantity.unit.is_some()) {
            plan.check(place, self.source(&Layout::default(), wanted));
        }
    }

    /// Returns a number for each row, in the wanted unit.
    pub fn numbers(&self, table: &Table, wanted: WantedUnit, host: Host) -> Result<Vec<f64>> {
        self.source(&table.layout(), wanted)?.numbers(table, host)
    }

    /// Returns the number if the amount is a valid constant, and else NaN.
    pub fn constant_in(&self, layout: &Layout, wanted: WantedUnit) -> f64 {
        match self.source(layout, wanted) {
            Ok(AmountSource::Constant(number)) => number,
            _ => f64::NAN,
        }
    }

    /// Returns the amount as a pipeline must write it.
    pub fn in_yaml(&self) -> String {
        names::in_yaml(&self.0)
    }

    /// Returns the column that the amount names, as the table spells it.
    pub fn column(&self, layout: &Layout) -> Option<String> {
        layout.get(&self.0).map(|column| column.name.clone())
    }
}

impl AmountSource {
    /// Checks that a column can be brought to the wanted unit.
    pub fn column(column: &Column, wanted: WantedUnit) -> Result<Self> {
        let lacks_unit = column.kind == ColumnKind::Number && column.unit.is_none();
        if lacks_unit && let WantedUnit::Declared(unit) = wanted {
            let name = &column.name;
            let setting = units_setting(name, &wanted.unit());
            return Err(Error::new(format!("column `{name}` has no unit")).help(format!(
                "declare it, as with `{setting}` in `table.read`, or the heading `{name} [{unit}]`"
            )));
        }
        let conversion = column.conversion_to(&Column::number("", Some(wanted.unit())))?;
        Ok(Self::Column { column: column.clone(), conversion, wanted: wanted.unit() })
    }

    /// Returns a number for each row. The user is told of a conversion, and of a unit that was assumed.
    pub fn numbers(&self, table: &Table, host: Host) -> Result<Vec<f64>> {
        let (column, conversion, wanted) = match self {
            Self::Constant(number) => return Ok(vec![*number; table.rows()]),
            Self::Column { column, conversion, wanted } => (column, conversion, wanted),
        };
        let name = &column.name;
        let numbers = table.numbers(name)?;
        if *wanted != Unit::ONE && column.kind != ColumnKind::Empty {
            match &column.unit {
                None => host.note(format!("`{name}` has no unit, and is taken as {wanted}")),
                Some(unit) if conversion.is_some() => {
                    host.note(format!("`{name}` was converted from {unit} to {wanted} for the calculation"));
                }
                Some(_) => {}
            }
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

    fn read(text: &str, wanted: WantedUnit) -> Result<Vec<f64>, String> {
        let table = Table::new(1)
            .with(Column::number("Breite", Unit::parse("cm")), vec![15.0])
            .with("28 d", vec![3.0])
            .with("bare", vec![1.0]);
        Amount::from(text).numbers(&table, wanted, Host::NONE).map_err(|error| error.to_string())
    }

    #[test]
    fn constants_and_columns_come_to_the_wanted_unit() {
        for text in ["150 mm", "150mm", "0.15 m", "1.5e2 mm", "breite"] {
            assert_eq!(read(text, WantedUnit::Declared("mm")), Ok(vec![150.0]), "{text}");
        }
        assert_eq!(read("2 %", WantedUnit::Ratio), Ok(vec![0.02]));
        assert_eq!(read("40", WantedUnit::Assumed("MPa")), Ok(vec![40.0]));
        assert_eq!(read("28 d", WantedUnit::Ratio), Ok(vec![3.0]));
    }

    #[test]
    fn a_missing_or_wrong_unit_is_refused_with_the_remedy() {
        for (text, expected) in [
            ("150", "`150 mm`"),
            ("bare", "`units: { bare: mm }`"),
            ("150 kN", "cannot be converted"),
            ("0 mm", "above zero"),
            ("-1 mm", "below zero"),
            ("Breit", "did you mean `Breite`"),
            ("1é", "no column"),
        ] {
            let error = read(text, WantedUnit::Declared("mm")).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
