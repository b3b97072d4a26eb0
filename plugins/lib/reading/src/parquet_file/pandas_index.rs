//! Deals with an index without a name, which pandas saves as a column called `__index_level_0__`.

use pozzolan_sdk::arrow_array::ArrayRef;
use pozzolan_sdk::arrow_array::cast::AsArray;
use pozzolan_sdk::arrow_array::types::Int64Type;
use pozzolan_sdk::{Column, Layout};

use crate::Account;

const LEVEL_PREFIX: &str = "__index_level_";
const NEW_NAME: &str = "index";
/// A filter leaves gaps among the numbers of the rows. Numbers that reach this many times the count of rows
/// are taken for labels instead, such as ages. The value is a judgement: a larger one leaves out more.
const SPARSEST_NUMBERING: usize = 10;

pub fn is_level(name: &str) -> bool {
    name.starts_with(LEVEL_PREFIX) && name.ends_with("__")
}

/// Leaves out an index that only numbers the rows, and gives any other a plain name.
pub fn settle(layout: &mut Layout, arrays: &mut Vec<ArrayRef>, account: &mut Account) {
    let levels: Vec<usize> = (0..arrays.len()).filter(|&i| is_level(&layout.columns[i].name)).collect();
    if let [only] = levels[..]
        && only_numbers_rows(&arrays[only])
    {
        let Column { name, .. } = layout.columns.remove(only);
        arrays.remove(only);
        account.note(format!(
            "pandas' index `{name}` only numbers the rows, and is left out: a named index is kept"
        ));
        return;
    }
    for level in levels {
        let name = layout.free_name(NEW_NAME);
        account.note(format!("pandas' index is read as the column `{name}`"));
        layout.columns[level].name = name;
    }
}

fn only_numbers_rows(index: &ArrayRef) -> bool {
    let Some(numbers) = index.as_primitive_opt::<Int64Type>() else { return false };
    let row_numbers = 0..(SPARSEST_NUMBERING * numbers.len()) as i64;
    numbers.iter().all(|number| number.is_some_and(|number| row_numbers.contains(&number)))
}
