//! Implements `table.stack`, which puts the rows of several tables into one.
//!
//! All is decided from the tables' schemas. Each part is then fitted to the result's columns as it is read.

mod merge;

use pozzolan_sdk::arrow_array::new_null_array;
use pozzolan_sdk::arrow_schema::{DataType, SchemaRef};
use pozzolan_sdk::prelude::*;
use pozzolan_sdk::units::Conversion;
use pozzolan_sdk::{IntoArray, Place, names};

use self::merge::{MergedColumn, merge_columns, renames_by_table};
use crate::{arrays, conversion, lineage};

/// Puts the rows of several tables one after the other.
///
/// Columns are matched by name, regardless of order, case, spacing and brackets round words. Where the tables
/// give a column different units, it is converted to one of them, and a number that meets it later needs its
/// own unit. A column that a table lacks is left empty in its rows, with a note. The tables pass through part
/// by part, so they may be larger than memory. Datasets become plain tables, as each numbers its groups in
/// its own way.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    /// The name of a new first column, which says what node each row comes from.
    source: Option<ColumnName>,
}

/// What one input puts into a column of the result.
#[derive(Clone)]
enum Filling {
    /// The input's name, in every row.
    Label(String),
    Column {
        name: String,
        conversion: Option<Conversion>,
    },
    Empty,
}

/// How the inputs are fitted to the result's columns.
struct Fitting {
    /// The Arrow type of each column.
    types: Vec<DataType>,
    /// For each input, what it puts into each column.
    fillings: Vec<Vec<Filling>>,
}

impl Operator for Stack {
    const NAME: &str = "table.stack";
    const INPUTS: &[Port] = &[Port::table("data", "The tables.").many()];
    const OUTPUTS: &[Port] = &[Port::table("data", "All their rows.")];
    const EXAMPLE: &str = "\
uses: table.stack
in: { data: [tests, front] }
with: { source: origin }";
    const EXAMPLE_RESULT: &str = "\
        origin,cement [kg/m3],strength [MPa],co2 [kg/m3]\n\
        tests,540,79.99,\n\
        tests,540,61.89,";

    fn plan(&self, plan: &mut Plan) -> Option<Vec<Shape>> {
        // The tables whose columns are known are checked against each other, even where others are not.
        let mut layouts = Vec::new();
        for (i, input) in plan.inputs("data").iter().enumerate() {
            if let Shape::Table(layout) = &input.shape {
                let label = if input.label.is_empty() { label_by_position(i) } else { input.label.clone() };
                layouts.push(Layout { label: Some(label), ..layout.clone() });
            }
        }
        let merged = plan.check(Place::port("data"), merge_columns(&layouts))?;
        let layout = plan.check(Place::port("data"), self.result_layout(&merged, &layouts))?;
        if layouts.len() == plan.inputs("data").len() { Some(vec![layout.into()]) } else { None }
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let tables: Vec<Parts> = task.list("data")?;
        let mut layouts: Vec<Layout> = tables.iter().map(Parts::layout).collect();
        let labels = self.labels(&layouts, task.host)?;
        for (layout, label) in layouts.iter_mut().zip(&labels) {
            layout.label = Some(label.clone());
        }
        let merged = merge_columns(&layouts)?;
        let layout = self.result_layout(&merged, &layouts)?;
        let Fitting { types, fillings } = self.fitting(&merged, &tables, &labels, task.host)?;
        for (label, fillings) in labels.iter().zip(&fillings) {
            note_lacking_columns(label, fillings, &layout, task.host);
        }
        if let Some(dataset) = layouts.iter().find(|layout| lineage::is_dataset(layout)) {
            lineage::note_lost_dataset(dataset, &layout, task.host);
        }

        let schema = arrays::schema(&layout, types);
        let result_schema = schema.clone();
        let parts = tables.into_iter().zip(fillings).flat_map(move |(parts, fillings)| {
            let schema = schema.clone();
            parts.map(move |part| fit_part(&part?, &fillings, &schema))
        });
        Ok(vec![Parts::new(result_schema, parts).into()])
    }
}

impl Stack {
    /// What each input is called. Asking the host for the nodes' names makes the cached result depend on
    /// them, so that is done only where they will be shown, in the column `source` or in a message.
    fn labels(&self, layouts: &[Layout], host: Host) -> Result<Vec<String>> {
        let have_same_columns = merge_columns(layouts)
            .is_ok_and(|merged| merged.iter().all(|column| column.is_same_in_all(layouts.len())));
        let names =
            if self.source.is_none() && have_same_columns { Vec::new() } else { host.labels("data")? };
        Ok((0..layouts.len())
            .map(|i| names.get(i).cloned().unwrap_or_else(|| label_by_position(i)))
            .collect())
    }

    fn result_layout(&self, merged: &[MergedColumn], layouts: &[Layout]) -> Result<Layout> {
        let mut layout = Layout::new(merged.iter().map(|merged| merged.column.clone()));
        if let Some(name) = &self.source {
            if let Some(taken) = layout.get(name) {
                return Err(
                    Error::new(format!("a table has a column `{}` already", taken.name)).at(at!("source"))
                );
            }
            layout.columns.insert(0, Column::text(name.to_string()));
        }
        for (input, renames) in layouts.iter().zip(renames_by_table(merged, layouts.len())) {
            layout = lineage::inherit(layout, input, &renames)?;
        }
        Ok(layout)
    }

    /// Chooses each column's type and each input's conversions, and tells the user of the latter.
    fn fitting(
        &self,
        merged: &[MergedColumn],
        tables: &[Parts],
        labels: &[String],
        host: Host,
    ) -> Result<Fitting> {
        let mut types = Vec::new();
        let mut fillings = vec![Vec::new(); tables.len()];
        if self.source.is_some() {
            types.push(DataType::Utf8);
            for (fillings, label) in fillings.iter_mut().zip(labels) {
                fillings.push(Filling::Label(label.clone()));
            }
        }
        for MergedColumn { column, members } in merged {
            let position = types.len();
            for fillings in &mut fillings {
                fillings.push(Filling::Empty);
            }
            let mut member_types = Vec::new();
            let mut is_converted = false;
            for member in members {
                let name = member.column.name.clone();
                let qualifier = format!(" in `{}`", labels[member.table]);
                let conversion = conversion::announced(&member.column, &column.settled(), &qualifier, host)?;
                is_converted |= conversion.is_some();
                member_types.push(tables[member.table].schema().field_with_name(&name)?.data_type());
                fillings[member.table][position] = Filling::Column { name, conversion };
            }
            types.push(arrays::common_type(column.kind, member_types, is_converted));
        }
        Ok(Fitting { types, fillings })
    }
}

/// What a table is called where its node's name is not known.
fn label_by_position(position: usize) -> String {
    format!("table {}", position + 1)
}

fn note_lacking_columns(label: &str, fillings: &[Filling], result: &Layout, host: Host) {
    let lacking = result.names().zip(fillings).filter(|(_, filling)| matches!(filling, Filling::Empty));
    let lacking = names::list(lacking.map(|(name, _)| name));
    if !lacking.is_empty() {
        host.note(format!("`{label}` has no {lacking}, so its rows are empty there"));
    }
}

/// One part of an input as a part of the result.
fn fit_part(part: &Table, fillings: &[Filling], schema: &SchemaRef) -> Result<Table> {
    let mut values = Vec::new();
    for (filling, field) in fillings.iter().zip(schema.fields()) {
        values.push(match filling {
            Filling::Label(label) => vec![label.as_str(); part.rows()].into_array(),
            Filling::Column { name, conversion } => arrays::cast(part, name, *conversion, field.data_type())?,
            Filling::Empty => new_null_array(field.data_type(), part.rows()),
        });
    }
    arrays::with_schema(schema.clone(), part.rows(), values)
}
