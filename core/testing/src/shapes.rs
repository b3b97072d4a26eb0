//! Checks that an output has the columns that its plan foretold.
//!
//! The nodes further on are checked against the plan, so a wrong one lets a mistake pass or refuses a sound
//! pipeline.

use pozzolan_sdk::{Column, Result, Shape, Signature, Value, bail};

/// A plan may leave an output unknown. What it does foretell must be right, but for the columns that the test
/// knows to be `ruled_out` by its data.
pub fn check_shape(port: &str, planned: &Shape, output: &Value, ruled_out: &[String]) -> Result<()> {
    let (mut planned_columns, columns) = match (planned, output) {
        (Shape::Unknown | Shape::Recipe(_), _) => return Ok(()),
        (Shape::Table(layout), Value::Table(table)) => (layout.columns.clone(), table.layout().columns),
        (Shape::Model(signature), Value::Model(model)) => {
            let mut actual = model.signature.clone();
            // A planned signature has no inputs where only the data can tell them.
            if signature.inputs.is_empty() {
                actual.inputs.clear();
            }
            (compared_columns(signature, &actual), compared_columns(&actual, signature))
        }
        _ => bail!("`{port}` is {}, where its plan foretold another kind of value", output.kind().noun()),
    };
    planned_columns.retain(|column| !ruled_out.contains(&column.name));
    let planned_columns = describe_all(&planned_columns);
    let columns = describe_all(&columns);
    if columns != planned_columns {
        bail!("`{port}` has the columns ({columns}), where its plan foretold ({planned_columns})");
    }
    Ok(())
}

/// A signature's inputs and outputs, and those of its extras that the `other` has too. Which extras there
/// are may depend on the data, as an interval does on having enough of it.
fn compared_columns(signature: &Signature, other: &Signature) -> Vec<Column> {
    let mut extras = signature.extras.clone();
    extras.retain(|extra| other.extras.iter().any(|other_extra| other_extra.name == extra.name));
    [signature.inputs.as_slice(), &signature.outputs, &extras].concat()
}

fn describe_all(columns: &[Column]) -> String {
    let descriptions: Vec<String> = columns.iter().map(describe).collect();
    descriptions.join(", ")
}

/// All of a column that a plan must get right, in words.
fn describe(column: &Column) -> String {
    let mut words = format!("{}: {}", column.heading(), column.kind.contents());
    if let Some(role) = &column.role {
        words += &format!(" in the role `{}`", role.name());
        if let Some(owner) = role.of() {
            words += &format!(" of `{owner}`");
        }
    }
    if let Some(units) = &column.row_units {
        let which = if units.is_squared { "squared units" } else { "units" };
        words += &format!(" with {which} in `{}`", units.column);
    }
    words
}
