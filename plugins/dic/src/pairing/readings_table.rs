//! This module finds the rows that belong to a frame, in one table of the testing machine's readings.
//!
//! A frame's labels often come from a file's path, where the table's were typed by hand. So labels are
//! compared loosely, and there are checks that no frame gets the readings of another specimen by that.

use std::collections::{HashMap, HashSet};

use pozzolan_sdk::names;
use pozzolan_sdk::prelude::*;

use super::log::Log;

/// The cells of a row's key columns, each [`normalised`].
type Key = Vec<String>;

/// What each column of a table of readings does in the join.
pub struct JoinColumns {
    /// The columns in which a row must agree with the frame.
    pub keys: Vec<String>,
    /// The column in which the rows are interpolated, if they are.
    pub time: Option<Column>,
    /// The columns that are added to the frame.
    pub added: Vec<Column>,
}

/// The table on the port `stages` or `log`, with its rows grouped by their keys.
pub struct ReadingsTable {
    port: &'static str,
    columns: JoinColumns,
    groups: IndexMap<Key, Group>,
    /// For each key [`with_decimals_by_value`], the position of its group, or `None` if several have it.
    groups_by_value: HashMap<Key, Option<usize>>,
    /// For the position of each group that has been used, the first frame that used it.
    first_users: HashMap<usize, FrameKey>,
    /// Each column of text that is no key, with its [`normalised`] cells.
    other_texts: IndexMap<String, HashSet<String>>,
}

/// The rows that have one key.
enum Group {
    /// With no times to interpolate at, a frame must find exactly one row.
    Listed(Table),
    Timed(Log),
}

#[derive(Clone)]
struct FrameKey {
    key: Key,
    /// The key as messages show it, such as `specimen B1, stage 03`.
    shown: String,
}

impl ReadingsTable {
    pub fn new(port: &'static str, table: &Table, columns: JoinColumns) -> Result<Self> {
        if table.rows() == 0 {
            bail!("`{port}` has no rows");
        }
        let groups = grouped_rows(table, &columns)?;
        let mut groups_by_value = HashMap::new();
        for (position, key) in groups.keys().enumerate() {
            let entry = groups_by_value.entry(with_decimals_by_value(key));
            entry.and_modify(|only_group| *only_group = None).or_insert(Some(position));
        }
        let other_texts = other_texts(table, &columns.keys)?;
        Ok(Self { port, columns, groups, groups_by_value, first_users: HashMap::new(), other_texts })
    }

    pub fn is_interpolated(&self) -> bool {
        self.columns.time.is_some()
    }

    /// A frame's row, followed by this table's readings for it.
    pub fn join(&mut self, frame: Table, host: Host) -> Result<Table> {
        let frame_key = FrameKey::of(&frame, &self.columns.keys)?;
        self.check_specimen_column(&frame)?;
        let position = self.claim_group(&frame_key)?;
        let for_key =
            if self.columns.keys.is_empty() { String::new() } else { format!(" for {}", frame_key.shown) };

        match &self.groups[position] {
            Group::Listed(rows) if rows.rows() == 1 => Ok(frame.beside(rows)),
            Group::Listed(rows) => {
                let help = match self.port {
                    "log" => "give both it and each frame a `time`, at which it is then interpolated",
                    _ => "give it one for each frame, or connect it to `log` and give each frame a `time`",
                };
                Err(Error::new(format!("`{}` has {} rows{for_key}", self.port, rows.rows())).help(help))
            }
            Group::Timed(log) if log.is_in_order() => log.join(frame, &for_key, host),
            Group::Timed(_) => {
                let error = Error::new(format!("the times in `log`{for_key} go back"));
                Err(error.help("give both tables a column that tells the tests apart, such as `specimen`"))
            }
        }
    }

    /// The position of a frame's group. Fails if frames with another key have used that group, as when the
    /// specimens `1.1` and `1.10` would both get the only log.
    fn claim_group(&mut self, frame: &FrameKey) -> Result<usize> {
        let port = self.port;
        let by_value = || *self.groups_by_value.get(&with_decimals_by_value(&frame.key))?;
        let Some(position) = self.groups.get_index_of(&frame.key).or_else(by_value) else {
            bail!("`{port}` has no row for {}", frame.shown)
        };
        let first_user = self.first_users.entry(position).or_insert_with(|| frame.clone());
        if first_user.key != frame.key {
            bail!("`{port}` has rows for only one of {} and {}", first_user.shown, frame.shown);
        }
        Ok(position)
    }

    /// Refuses a table that calls the specimens' column by another name than the field does. That column
    /// would be no key, and so each specimen's rows would serve all the others.
    fn check_specimen_column(&self, frame: &Table) -> Result<()> {
        let is_specimen = |name: &str| names::fold(name) == "specimen";
        let is_key = |name: &str| self.columns.keys.iter().any(|key| names::fold(key) == names::fold(name));
        for Column { name: in_field, kind, .. } in frame.layout().columns {
            if kind != ColumnKind::Text || is_key(&in_field) {
                continue;
            }
            let label = normalised(frame.texts(&in_field)?[0].as_deref().unwrap_or_default());
            // The text of a table that is not interpolated is shown beside the frame, and may be anything.
            let suspects_any_column = is_specimen(&in_field) && self.is_interpolated();
            for (in_table, labels) in &self.other_texts {
                if (suspects_any_column || is_specimen(in_table)) && labels.contains(&label) {
                    let port = self.port;
                    let message = format!(
                        "`{port}` names the specimens in `{in_table}`, and the field in `{in_field}`"
                    );
                    let help = format!(
                        "put a `table.select` before it, with `rename: {{ {}: {} }}`",
                        names::in_yaml(in_table),
                        names::in_yaml(&in_field)
                    );
                    return Err(Error::new(message).help(help));
                }
            }
        }
        Ok(())
    }
}

impl FrameKey {
    fn of(frame: &Table, key_columns: &[String]) -> Result<Self> {
        let mut phrases = Vec::new();
        for name in key_columns {
            phrases.push(format!("{name} {}", frame.texts(name)?[0].as_deref().unwrap_or("(empty)")));
        }
        Ok(Self { key: key_of_row(frame, 0, key_columns)?, shown: phrases.join(", ") })
    }
}

fn grouped_rows(table: &Table, columns: &JoinColumns) -> Result<IndexMap<Key, Group>> {
    // Grouping the exact cells first is fast, and leaves only a few keys to normalise.
    let mut rows_by_key: IndexMap<Key, Vec<usize>> = IndexMap::new();
    for rows in table.groups(&columns.keys)?.rows() {
        rows_by_key.entry(key_of_row(table, rows[0], &columns.keys)?).or_default().extend(rows);
    }

    let mut groups = IndexMap::new();
    for (key, mut positions) in rows_by_key {
        positions.sort_unstable();
        let rows = table.take(&positions)?;
        let group = match &columns.time {
            Some(time) => Group::Timed(Log::new(&rows, time, &columns.added)?),
            None => Group::Listed(rows.select(columns.added.iter().map(|column| &column.name))?),
        };
        groups.insert(key, group);
    }
    Ok(groups)
}

fn other_texts(table: &Table, key_columns: &[String]) -> Result<IndexMap<String, HashSet<String>>> {
    let mut texts = IndexMap::new();
    for Column { name, kind, .. } in table.layout().columns {
        if kind == ColumnKind::Text && !key_columns.contains(&name) {
            let distinct = table.select([&name])?.take(&table.groups(&[&name])?.firsts)?.texts_at(0)?;
            texts.insert(name, distinct.iter().flatten().map(|cell| normalised(cell)).collect());
        }
    }
    Ok(texts)
}

fn key_of_row(table: &Table, row: usize, key_columns: &[String]) -> Result<Key> {
    let cells = table.cells(row, key_columns)?;
    Ok(cells.iter().map(|cell| normalised(cell.as_deref().unwrap_or_default())).collect())
}

/// A label in a form in which `07` is 7, and case does not count.
fn normalised(cell: &str) -> String {
    match cell.trim().parse::<i64>() {
        Ok(number) => number.to_string(),
        Err(_) => cell.trim().to_lowercase(),
    }
}

/// A key in which `0.50` is 0.5 too. It is tried second, since specimens may be called `1.1` and `1.10`.
fn with_decimals_by_value(key: &[String]) -> Key {
    key.iter().map(|cell| cell.parse::<f64>().map_or(cell.clone(), |number| number.to_string())).collect()
}
