//! `python.table`: a function from DataFrames to a DataFrame.

use std::collections::HashSet;

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::arrow_schema::DataType;
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::{IntoArray, units};

use crate::interpreter::Installation;
use crate::script::Script;

/// Calls your Python function with a pandas DataFrame for each table, and takes the DataFrame that it returns.
///
/// Any further setting is passed to the function by name, and so is `seed` if it has such a parameter. A frame's units
/// are in `frame.attrs["units"]`. A returned column has the unit in its name, as in `load [kN]`, or else that of the
/// input column of its name. The index becomes columns, unless it is whole numbers without a name.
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
        let (inputs, host) = (task.list::<Table>("data")?, task.host);
        let streams = inputs.iter().map(Table::to_stream).collect::<Result<Vec<_>>>()?;
        let blobs: Vec<&[u8]> = streams.iter().map(Vec::as_slice).collect();
        let ((), returned) = Installation::find(self.script.python.as_ref(), host)?
            .with(self.script.owner(), |python| {
                python.call("table", &self.script.invocation(task.seed), &blobs, host)
            })?;
        let returned = Table::from_stream(&returned.concat())?;
        let columns =
            returned.columns().map(|(column, array)| restore(column, array, &returned, &inputs, host));
        let table = Table::from_columns(returned.rows(), columns.collect::<Result<Vec<_>>>()?);
        host.method(format!(
            "The table {{node}} was computed by the Python function `{}`.",
            self.script.function
        ));
        Ok(vec![table.into()])
    }
}

/// Gives a returned column what pandas has no place for: its unit, and whether its bytes are images.
fn restore(
    column: Column,
    array: &ArrayRef,
    returned: &Table,
    inputs: &[Table],
    host: Host,
) -> Result<(Column, ArrayRef)> {
    let numbers =
        (array.data_type() == &DataType::Float64).then(|| returned.numbers(&column.name)).transpose()?;
    let array = numbers.map_or_else(|| array.clone(), IntoArray::into_array);
    let namesakes = inputs.iter().flat_map(|table| table.columns().map(move |(own, _)| (table, own)));
    let namesakes: Vec<(&Table, Column)> = namesakes.filter(|(_, own)| own.name == column.name).collect();
    let Some((_, first)) = namesakes.first() else {
        let (name, unit) = units::split_heading(&column.name);
        return Ok((Column { name, unit, ..column }, array));
    };
    if first.kind == ColumnKind::Image && array.data_type() == &DataType::Binary {
        return Ok((first.clone(), array));
    }
    let name = &column.name;
    let Some(unit) =
        namesakes.iter().find_map(|(_, own)| own.unit.clone()).filter(|_| column.kind == ColumnKind::Number)
    else {
        return Ok((column, array));
    };
    if let Some(other) =
        namesakes.iter().filter_map(|(_, own)| own.unit.as_ref()).find(|other| **other != unit)
    {
        let error = Error::new(format!("`{name}` is in {unit} in one input, and in {other} in another"));
        return Err(error.help(format!("return it with its unit, as `{name} [{unit}]`")));
    }
    let given = namesakes.iter().flat_map(|(table, _)| table.numbers(name).unwrap_or_default());
    let given: HashSet<u64> = given.map(f64::to_bits).collect();
    if returned.numbers(name)?.iter().any(|value| value.is_finite() && !given.contains(&value.to_bits())) {
        host.note(format!("`{name}` has new values, which are taken to be in {unit} still; else return it as `{name} [UNIT]`"));
    }
    Ok((Column { unit: Some(unit), ..column }, array))
}
