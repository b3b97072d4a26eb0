//! Gives each of several records in one file the pairs that stand above it, such as its specimen's size.

use pozzolan_sdk::{Column, ColumnKind, IntoArray, Result, Table, arrow_select};

use super::Preamble;
use crate::blocks::Block;
use crate::number::DecimalMark;
use crate::{Account, Options, limits};

impl Preamble<'_> {
    /// Returns the number of each row's record, and the columns that the user has asked for. A pair that
    /// stands only above the first record is the file's, and counts for all.
    pub fn of_each_record(
        mut self,
        block: &Block,
        decimal: Option<DecimalMark>,
        options: &Options,
        account: &mut Account,
    ) -> Result<(Vec<f64>, Table)> {
        let mut by_record = vec![self.add_columns(Table::new(1), decimal, options, account)?];
        let mut record_of_row = Vec::with_capacity(block.rows.len());
        for repeat in block.repeats.iter().filter(|repeat| repeat.starts_record) {
            let start = block.rows_above(repeat.names_row);
            record_of_row.resize(start, by_record.len() - 1);
            self.take_pairs_in(block.rows[start - 1] as usize + 1..repeat.names_row);
            let mut of_record = Account::default();
            by_record.push(self.add_columns(Table::new(1), decimal, options, &mut of_record)?);
            account.notices.append(&mut of_record.notices);
        }
        record_of_row.resize(block.rows.len(), by_record.len() - 1);

        let constants = stack(&by_record)?;
        limits::check_table_size(block.rows.len(), constants.columns().count())?;
        let numbers = record_of_row.iter().map(|record| (record + 1) as f64).collect();
        Ok((numbers, constants.take(&record_of_row)?))
    }
}

/// Stacks tables of one row, by the columns of the first. One whose rows differ in their kind or their unit
/// becomes text.
fn stack(rows: &[Table]) -> Result<Table> {
    let mut stacked = Table::new(rows.len());
    for name in rows[0].layout().names() {
        let columns: Vec<Column> = rows.iter().map(|row| row.column(name)).collect::<Result<_>>()?;
        let mut filled = columns.iter().filter(|column| column.kind != ColumnKind::Empty);
        let first = filled.next().unwrap_or(&columns[0]);
        let is_uniform = filled.all(|column| column == first);
        let arrays: Vec<_> =
            rows.iter().map(|row| row.array(name).map(AsRef::as_ref)).collect::<Result<_>>()?;
        stacked = match arrow_select::concat::concat(&arrays) {
            Ok(values) if is_uniform => stacked.with(first, values),
            _ if is_uniform && first.kind == ColumnKind::Number => {
                let numbers: Vec<f64> =
                    rows.iter().map(|row| Ok(row.numbers(name)?[0])).collect::<Result<_>>()?;
                stacked.with(first, numbers)
            }
            _ => {
                let mut texts = Vec::new();
                for (row, Column { unit, .. }) in rows.iter().zip(&columns) {
                    let unit = unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
                    texts.push(row.texts(name)?.remove(0).map(|text| text + &unit));
                }
                stacked.with(name, texts.into_array())
            }
        };
    }
    Ok(stacked)
}
