//! Binds a statistic such as `mean(strength)` to a table's columns, which gives its result a kind and a unit.

use pozzolan_contracts::agreed_columns::DEVIATION;
use pozzolan_sdk::IntoArray;
use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::formula::{Bound, Formula};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::{self, Conversion};

use super::statistic::{Statistic, StatisticCall};

/// What a statistic is taken of.
enum Argument {
    Rows,
    Column(String),
    Formula(Bound),
}

/// A statistic of a column or a formula, bound to a table's columns.
pub struct Aggregate {
    pub statistic: Statistic,
    /// The column that it fills.
    pub column: Column,
    argument: Argument,
    /// What the argument's values are.
    pub argument_kind: ColumnKind,
    /// Converts a coefficient of variation, to per cent for instance.
    pub ratio_conversion: Option<Conversion>,
}

impl Aggregate {
    /// The number of rows, in a column of that name.
    pub fn row_count(name: &str) -> Self {
        Self {
            statistic: Statistic::Count,
            column: Column::number(name, None),
            argument: Argument::Rows,
            argument_kind: ColumnKind::Number,
            ratio_conversion: None,
        }
    }

    /// A statistic of the column `values`, in a column of that name.
    pub fn of_column(statistic: Statistic, values: &Column, name: &str) -> Result<Self> {
        let column = statistic.result_column(values)?.renamed(name);
        Ok(Self {
            statistic,
            column: if statistic == Statistic::Std { column.in_role(DEVIATION.role()) } else { column },
            argument: Argument::Column(values.name.clone()),
            argument_kind: values.kind,
            ratio_conversion: None,
        })
    }

    /// The aggregate for one entry of a setting, such as `scatter [%]: cov(strength)`.
    pub fn bind(heading: &str, text: &str, layout: &Layout) -> Result<Self> {
        let (name, unit) = units::split_heading(heading);
        let call = StatisticCall::parse(text)?;
        // Where the statistic keeps the unit, it is the values that are converted.
        if call.statistic.keeps_unit() {
            return Self::bind_call(&call, &name, unit, layout);
        }
        let mut aggregate = Self::bind_call(&call, &name, None, layout)?;
        if let Some(unit) = unit {
            if call.statistic == Statistic::Count || !Unit::ONE.converts_to(&unit) {
                bail!("this statistic is a plain number, and cannot be in {unit}");
            }
            aggregate.ratio_conversion = Unit::ONE.to(&unit)?;
            aggregate.column.unit = Some(unit);
        }
        Ok(aggregate)
    }

    /// Binds a call whose argument is converted to `unit`, if that is given.
    fn bind_call(call: &StatisticCall, name: &str, unit: Option<Unit>, layout: &Layout) -> Result<Self> {
        let statistic = call.statistic;
        let argument = call.padded_argument.trim();
        if statistic == Statistic::Count && matches!(argument, "" | "*") {
            return Ok(Self::row_count(name));
        }
        if argument.is_empty() {
            bail!("this statistic needs a column, as in `mean(strength)`");
        }
        // Names match loosely, but `a - b` is a difference even where a column `ab` exists.
        let column = layout.get(argument).filter(|column| column.name == argument || !argument.contains('-'));
        let formula = match column {
            Some(column) if unit.is_none() => return Self::of_column(statistic, column, name),
            // A column without values needs no conversion.
            Some(column) if column.kind == ColumnKind::Empty => {
                return Self::of_column(statistic, &Column { unit, row_units: None, ..column.clone() }, name);
            }
            Some(column) => Formula::parse(&format!("`{}`", column.name))?,
            None => Formula::parse(&call.padded_argument)?,
        };
        let formula = formula.bind_in(layout, unit.as_ref())?;
        let of_result = Self::of_column(statistic, &formula.column(argument), name)?;
        Ok(Self { argument: Argument::Formula(formula), ..of_result })
    }

    /// The columns that it reads.
    pub fn sources(&self) -> &[String] {
        match &self.argument {
            Argument::Rows => &[],
            Argument::Column(name) => std::slice::from_ref(name),
            Argument::Formula(formula) => formula.columns(),
        }
    }

    /// The column of text whose cells it passes on unchanged, as `first(unit)` does.
    pub fn picked_text(&self) -> Option<&str> {
        match &self.argument {
            Argument::Column(name) if self.column.kind == ColumnKind::Text => Some(name),
            _ => None,
        }
    }

    /// The conversions that its formula makes, each as `from psi to MPa`.
    pub fn conversions(&self) -> &[String] {
        match &self.argument {
            Argument::Formula(formula) => formula.conversions(),
            Argument::Rows | Argument::Column(_) => &[],
        }
    }

    /// The argument's value in each row of a table.
    pub fn argument_values(&self, table: &Table) -> Result<ArrayRef> {
        match &self.argument {
            Argument::Rows => Ok(vec![true; table.rows()].into_array()),
            Argument::Column(name) => table.array(name).cloned(),
            Argument::Formula(formula) => formula.evaluate(table),
        }
    }
}
