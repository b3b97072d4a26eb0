//! The operator `python.table` calls a function from DataFrames to a DataFrame.
//!
//! pandas has no place for a column's unit or its role, so those are lost on the way through a script. A
//! returned column gets them back from its *namesakes*, the input columns that have its name.

use std::collections::HashSet;

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::arrow_schema::DataType;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, units};

use crate::interpreter::Reply;
use crate::script::Script;

/// Calls your Python function with a pandas DataFrame for each table, and takes the DataFrame that it
/// returns.
///
/// Any further setting is passed to the function by name, and so is `seed` if it has such a parameter. A
/// frame's units are in `frame.attrs["units"]`. A returned column has the unit in its name, as in
/// `load [kN]`, or else that of the input column of its name. The index becomes columns, unless it is whole
/// numbers without a name.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PythonTable {
    #[serde(flatten)]
    script: Script,
}

impl Operator for PythonTable {
    const NAME: &str = "python.table";
    const INPUTS: &[Port] =
        &[Port::table("data", "The function's first arguments, in their order.").many().optional()];
    const OUTPUTS: &[Port] = &[Port::table("data", "What it returns.")];
    const EXAMPLE: &str =
        "uses: python.table\nin: { data: tests }\nwith: { file: methods.py, function: mature, days: 28 }";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        self.script.plan(plan);
        None
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let inputs = task.list::<Table>("data")?;
        let streams = inputs.iter().map(Table::to_stream).collect::<Result<Vec<_>>>()?;
        let installation = self.script.installation(task.host)?;
        let reply: Reply<()> = self.script.call(&installation, "table", &streams, task)?;
        let table = restore_columns(&Table::from_stream(&reply.blobs.concat())?, &inputs, task.host)?;
        task.host.method(format!(
            "The table {{node}} was computed by the Python function `{}`.",
            self.script.function
        ));
        Ok(vec![table.into()])
    }
}

/// A column of one of the input tables.
struct InputColumn<'a> {
    table: &'a Table,
    column: Column,
}

/// Gives the returned columns back what pandas has no place for.
fn restore_columns(returned: &Table, inputs: &[Table], host: Host) -> Result<Table> {
    let mut columns = Vec::new();
    let mut arrays: Vec<ArrayRef> = Vec::new();
    for (column, array) in returned.columns() {
        if array.data_type() == &DataType::Float64 {
            // Making the array anew turns infinity into a missing value, as other operators expect.
            arrays.push(returned.numbers(&column.name)?.into_array());
        } else {
            arrays.push(array.clone());
        }
        columns.push(restore_column(column, array.data_type(), returned, inputs, host)?);
    }

    // A role or a unit may refer to another column, which the script may have dropped.
    let names: HashSet<String> = columns.iter().map(|column| column.name.clone()).collect();
    let columns = columns.iter().map(|column| column.following(|name| names.get(name).cloned()));
    Ok(Table::from_columns(returned.rows(), columns.zip(arrays)))
}

fn restore_column(
    mut column: Column,
    data_type: &DataType,
    returned: &Table,
    inputs: &[Table],
    host: Host,
) -> Result<Column> {
    let namesakes = namesakes(&column.name, inputs);
    let Some(first) = namesakes.first() else {
        let (name, unit) = units::split_heading(&column.name);
        return Ok(Column { name, unit, ..column });
    };
    if first.column.kind == ColumnKind::Image && data_type == &DataType::Binary {
        return Ok(first.column.clone());
    }
    if column.kind == ColumnKind::Number
        && let Some(unit) = common_unit(&namesakes)?
    {
        let name = &column.name;
        if has_new_values(&returned.numbers(name)?, &namesakes) {
            host.note(format!(
                "`{name}` has new values, which are taken to be in {unit} still; else return it as \
                 `{name} [UNIT]`"
            ));
        }
        column.unit = Some(unit);
    }

    // A column that now holds another kind of value means something else. One that is empty has lost its
    // kind.
    let is_alike = |input: &&Column| input.kind == column.kind || column.kind == ColumnKind::Empty;
    let alike: Vec<&Column> = namesakes.iter().map(|input| &input.column).filter(is_alike).collect();
    column.role = agreed(alike.iter().filter_map(|input| input.role.clone()));
    column.row_units = agreed(alike.iter().filter_map(|input| input.row_units.clone()));
    Ok(column)
}

fn namesakes<'a>(name: &str, inputs: &'a [Table]) -> Vec<InputColumn<'a>> {
    let mut namesakes = Vec::new();
    for table in inputs {
        for (column, _) in table.columns() {
            if column.name == name {
                namesakes.push(InputColumn { table, column });
            }
        }
    }
    namesakes
}

/// Returns the unit of those namesakes that have one. If they differ, nothing tells which the script kept.
fn common_unit(namesakes: &[InputColumn]) -> Result<Option<Unit>> {
    let mut units = namesakes.iter().filter_map(|input| input.column.unit.as_ref());
    let Some(unit) = units.next() else { return Ok(None) };
    if let Some(other) = units.find(|&other| other != unit) {
        let name = &namesakes[0].column.name;
        let error = Error::new(format!("`{name}` is in {unit} in one input, and in {other} in another"));
        return Err(error.help(format!("return it with its unit, as `{name} [{unit}]`")));
    }
    Ok(Some(unit.clone()))
}

/// Whether the script computed some of the values, and so may have converted them to another unit.
fn has_new_values(returned: &[f64], namesakes: &[InputColumn]) -> bool {
    let given =
        namesakes.iter().flat_map(|input| input.table.numbers(&input.column.name).unwrap_or_default());
    let given: HashSet<u64> = given.map(f64::to_bits).collect();
    returned.iter().any(|value| value.is_finite() && !given.contains(&value.to_bits()))
}

/// Returns the one value that all are equal to, if there is one.
fn agreed<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    if values.all(|other| other == first) { Some(first) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn predictions() -> Table {
        let strength = Column::number("strength", Unit::parse("MPa"));
        Table::new(1)
            .with(&strength, vec![40.0])
            .with(strength.lower_end(), vec![35.0])
            .with(Column::outside(), vec![false])
            .with(Column::number("rmse", None).with_units_in("unit"), vec![5.0])
            .with("unit", vec!["MPa"])
    }

    /// Returns the table as it comes back from pandas, with nothing but names and values.
    fn stripped(table: &Table) -> Table {
        let columns = table.columns().map(|(column, array)| (Column::from(&*column.name), array.clone()));
        Table::from_columns(table.rows(), columns)
    }

    #[test]
    fn columns_that_pass_through_keep_their_units_roles_and_row_units() {
        let restored = restore_columns(&stripped(&predictions()), &[predictions()], Host::NONE).unwrap();
        assert_eq!(restored.layout(), predictions().layout());
    }

    #[test]
    fn nothing_refers_to_a_dropped_column_and_another_kind_of_value_has_no_role() {
        let kept = predictions().select(["strength_lower", "rmse"]).unwrap();
        let returned = stripped(&kept).with("outside", vec!["yes"]);
        let restored = restore_columns(&returned, &[predictions()], Host::NONE).unwrap();
        let expected = [
            Column::number("strength_lower", Unit::parse("MPa")),
            Column::number("rmse", None),
            Column::text("outside"),
        ];
        assert_eq!(restored.layout().columns, expected);
    }
}
