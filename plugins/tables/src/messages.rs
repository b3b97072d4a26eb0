//! Telling the user of groups of rows. `matching` compares two tables.

use std::collections::HashMap;

use pozzolan_sdk::prelude::*;

use crate::cells;

/// The keys of these rows for a reader, each as `mix = A, age = 7`.
pub fn labels(table: &Table, by: &[String], rows: &[usize]) -> Result<Vec<String>> {
    let mut labels = vec![String::new(); rows.len()];
    for (i, name) in by.iter().enumerate() {
        let values = cells::gather(table.array(name)?, rows.iter().copied().map(Some))?;
        let texts = Table::new(rows.len()).with(name.as_str(), values).texts_at(0)?;
        for (label, text) in labels.iter_mut().zip(texts) {
            let separator = if i > 0 { ", " } else { "" };
            label.push_str(&format!("{separator}{name} = {}", text.as_deref().unwrap_or("(empty)")));
        }
    }
    Ok(labels)
}

/// Warns of labels that differ only in case or surrounding spaces, which are most likely one mistyped.
pub fn warn_of_near_labels(keys: &Table, host: Host) -> Result<()> {
    for (column, _) in keys.columns().filter(|(column, _)| column.kind == ColumnKind::Text) {
        let (texts, mut seen) = (keys.texts(&column.name)?, HashMap::new());
        let near = texts.iter().flatten().find_map(|text| {
            let first = *seen.entry(text.trim().to_lowercase()).or_insert(text);
            (first != text).then_some((first, text))
        });
        if let Some((first, second)) = near {
            host.warn(format!("`{}` has both `{first}` and `{second}`, which are kept apart", column.name));
        }
    }
    Ok(())
}
